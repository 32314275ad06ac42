"""'linear and 'cubic against dense weight matrices, in the interpreter, in compiled loops and in kernels."""

import itertools

import numpy as np
import pytest
from library_checks import Checks, sample
from scipy import ndimage

PADDING = {"safe": "constant", "mirror": "reflect", "symmetric": "symmetric", "circular": "wrap"}
PADDING["clamped"] = "edge"
FORMS = list(itertools.product(["linear", "cubic"], PADDING))


def weights(places, extent, kind="linear", mode="clamped"):
    """A row for each place, and a column for each element."""
    d = np.abs(np.subtract.outer(places, np.arange(-40, extent + 40)))
    keys = np.where(d < 1, 1.5 * d**3 - 2.5 * d**2 + 1, (d < 2) * (-0.5 * d**3 + 2.5 * d**2 - 4 * d + 2))
    spikes = np.pad(np.eye(extent), [(40, 40), (0, 0)], PADDING[mode])
    return (keys if kind == "cubic" else np.maximum(1 - d, 0)) @ spikes


def test_the_weights_are_those_of_scipy():
    x, places = sample((7,)), sample((50,)) * 3
    expected = ndimage.map_coordinates(x, [places], order=1, mode="mirror")
    np.testing.assert_allclose(weights(places, 7, mode="mirror") @ x, expected)


PROGRAM = """
function [looped, launched, sliced, added, scattered, listed] = all_ways(x:mat'{kind}'{mode}, ys, xs, v)
    looped = zeros(size(v))
    launched = zeros(size(v))
    back : '{kind}'{mode} = zeros(size(x))
    for i = 0..numel(ys)-1
        for j = 0..numel(xs)-1
            looped[i, j] = x[ys[i], xs[j]]
            back[ys[i], xs[j]] += v[i, j]
        end
    end
    added = back
    back = zeros(size(x))
    parallel_do(size(v), __kernel__ (pos:ivec2) -> launched[pos] = x[[ys[pos[0]], xs[pos[1]]]])
    parallel_do(size(v), __kernel__ (pos:ivec2) -> back[ys[pos[0]], xs[pos[1]]] += v[pos])
    scattered = back
    sliced = x[ys, xs]
    back = zeros(size(x))
    back[ys, xs] += v
    listed = back
end
"""


@pytest.mark.parametrize(("kind", "mode"), FORMS[::2])
def test_reads_and_their_adjoints(qc, device, monkeypatch, kind, mode):
    # This compiles the loops and the slices too, which would take PoCL long.
    monkeypatch.setenv("QC_SMALL_THRESHOLDS", str(int(device != "opencl")))
    x, ys, xs = sample((5, 7), "int16"), sample((9,)) * 2 + 2, sample((21,)) * 3 + 3
    v, rows, columns = sample((9, 21)), weights(ys, 5, kind, mode), weights(xs, 7, kind, mode)
    checks = Checks(PROGRAM.format(kind=kind, mode=mode))
    checks.let(x=x, ys=ys, xs=xs, v=v)
    checks.do("[a, b, c, d, e, f] = all_ways(x, ys, xs, v)")
    for name in "abc":
        checks.equal(name, rows @ x @ columns.T)
    for name in "def":
        checks.equal(name, rows.T @ v @ columns)
    checks.run(qc, device)


def test_forms_of_indices(qc, device):
    x, line, image = sample((4, 5, 3)), sample((6,)), np.abs(sample((7, 9)))
    z = sample((6,), "complex64")
    checks = Checks()
    checks.let(a=x, b=line, image=image, c=z)
    checks.do("x : 'linear = a; line : 'linear = b; z : 'cubic'clamped = c; y = zeros(3, 4, 3)")
    checks.equal("x[1.5, :, 0..1]", (x[1, :, :2] + x[2, :, :2]) / 2)
    checks.equal("x[[3, 0], 2, 0..0.25..2]", x[[3, 0], 2] @ weights(np.arange(9) / 4, 3).T)
    checks.equal("x[[0.5], 1, [1.5]]", [[x[:2, 1, 1:].mean()]])
    checks.equal("line[image]", np.interp(image, np.arange(6), line))
    checks.equal("z[[0.25, 4.5]]", weights([0.25, 4.5], 6, "cubic") @ z)
    checks.equal("x[x > 0]", x[x > 0])
    checks.do("parallel_do([3, 4], __kernel__ (pos:ivec2) -> y[pos[0], pos[1], :] = x[pos[0]/2, 1.25, :])")
    expected = np.einsum("ia,b,abc->ic", weights([0, 0.5, 1], 4), weights(1.25, 5), x)
    checks.equal("y", np.repeat(expected[:, None], 4, 1))
    checks.run(qc, device)


def test_types_and_taps_of_weight_zero(qc, device):
    script = """
        d : 'linear = double([1, 1 + 2^-20]) + double(2)^-40
        whole : 'linear = [16777217, 3]
        printf("%s %.17g %s %d", type(d[0.5]), d[0.5], type(whole[0.5]), whole[0])
        holes : 'cubic'checked = [1, inf, 5, nan]
        back : 'cubic'checked = zeros(4)
        y = zeros(4)
        parallel_do(4, __kernel__ (pos:int) -> y[pos] = holes[1.0 * pos])
        parallel_do(4, __kernel__ (pos:int) -> back[1.0 * pos] += holes[pos])
        print y, back, holes[0.0..3.0]
        counts : 'linear = [0, 0, 0]
        counts[0.25] += 1
        counts[4 / 2] = 7
        print counts"""
    run = qc.script(script, "--check", device=device)
    assert run.stdout.splitlines() == [
        f"double {1 + 2**-21 + 2**-40:.17g} scalar 16777217",
        " ".join(["[1,inf,5,nan]"] * 3),
        "[0.75,0.25,7]",
    ]
    assert run.stderr == ""


def test_check_does_not_see_taps_of_weight_zero(qc):
    script = """
        x : 'cubic'clamped = uninit(6)
        places = [0.0, 1.0, 2.0]
        x[0..2] = 1
        parallel_do(3, __kernel__ (pos:int) -> x[places[pos]] = 2 * x[places[pos]])
        parallel_do(3, __kernel__ (pos:int) -> x[places[pos]] += pos)
        {!parallel for}
        for i = 0..2
            x[places[i]] = 2 * x[places[i]]
        end
        print x[places]"""
    run = qc.script(script, "--check")
    assert (run.stdout, run.stderr) == ("[4,6,8]\n", "")


def test_a_large_lookup_is_one_kernel(qc, monkeypatch):
    monkeypatch.setenv("QC_SMALL_THRESHOLDS", "1")
    table, places = sample((4,), "uint8"), sample((7, 9)) * 2
    checks = Checks()
    checks.let(table=table, places=places)
    for kind, mode in FORMS[1::2]:
        checks.do(f"x : '{kind}'{mode} = table")
        checks.equal("x[places]", weights(places, 4, kind, mode) @ table)
    checks.do("x : 'linear = [1, 3, nan, 5]")
    checks.equal("x[[0, 0.25, 0.5, 1, 1.5, 2, 3]]", [1, 1.5, 2, 3, np.nan, np.nan, 5])
    checks.run(qc, "cpu")
    script = "x : 'linear = [1, 2, 4]; y = x[2 * rand(7, 9)]\ny = x[0..0.25..2.25]"
    stderr = qc.script(script, "--explain", device="cpu", status=1).stderr
    assert stderr.count(":1: fused") <= 3 and "index [3] is outside `x`" in stderr


def test_a_volume_is_read_in_slabs(qc, monkeypatch):
    monkeypatch.setenv("QC_SMALL_THRESHOLDS", "1")
    x, a, b = sample((2, 3, 4, 5), "int16"), sample((23,)), sample((17,))
    checks = Checks()
    checks.let(v=x, a=a, b=b)
    checks.do("x : 'linear'mirror = v")
    matrices = [weights(places, extent, mode="mirror") for places, extent in [(1.25, 3), (a, 4), (b, 5)]]
    checks.equal("x[:, 1.25, a, b]", np.einsum("tzyx,z,ay,bx->tab", x, *matrices))
    checks.run(qc, "reference")


def test_a_spread_that_fails_adds_nothing(qc):
    script = "x : 'linear = zeros(2, 2)\ntry\nx[[0, 0.5], [0.5, 1.5]] += 1\ncatch\nprint sum(x)\nend"
    assert qc.script(script).stdout == "0\n"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("x[0.5] *= 2", "only `+=` can write between the elements of `x`"),
        ("x[[1.0, 1.5]] = 2", "only `+=`"),
        ("for i = 0..99999; x[i / 99998] = 1; end", "only `+=`"),
        ("parallel_do(3, __kernel__ (pos:int) -> x[pos / 2] = 1); print x", "only `+=`"),
        ("print x[2.5]", "outside `x`"),
        ("x[[0.5, 1.5]] += [1, 2, 3]", "does not fit"),
        ("y : 'linear'cubic = x", "`'cubic` contradicts `'linear`"),
        (
            "if x[0] > 0; x : 'cubic = x; end; print x[0.5]",
            "interpolation or boundary mode of `x` here depends",
        ),
    ],
)
def test_mistakes(qc, statement, message):
    assert message in qc.script(f"x : 'linear = zeros(3)\n{statement}", status=1).stderr


def test_an_interpolated_loop_runs_in_parallel(qc):
    script = "x : 'cubic'mirror = rand(300, 300); y = zeros(300, 300)\n"
    script += "for i = 0..299; for j = 0..299; y[i, j] = x[i + j / 3, j * 0.9]; end; end"
    assert "parallel" in qc.script(script, "--explain").stderr


def test_resizing_every_dimension(qc, device):
    checks = Checks()
    for shape, target, dtype in [((4, 6, 5), (9, 6, 3), "uint8"), ((3, 2, 4, 5), (2, 5, 4, 11), "complex64")]:
        x = sample(shape, dtype)
        checks.let(x=x)
        for method, kind in [("bilinear", "linear"), ("cubic", "cubic"), ("nearest", None)]:
            y = x
            for d, (old, new) in enumerate(zip(shape, target, strict=True)):
                centres = (np.arange(new) + 0.5) * old / new
                matrix = weights(centres - 0.5, old, kind) if kind else np.eye(old)[centres.astype(int)]
                y = np.moveaxis(np.tensordot(matrix, y, (1, d)), 0, d)
            checks.equal(f'imresize(x, {list(target)}, "{method}")', y)
    checks.equal('imresize([1, inf, nan], [1, 3], "cubic")', [1, np.inf, np.nan])
    checks.equal('imresize([1, inf, 3], [1, 9], "cubic")[[1, 7]]', [1, 3])
    checks.equal("imresize(ones(3, 5, 4), [3, 5, 4] / 2)", np.ones((2, 3, 2)))
    checks.equal("imresize(ones(3, 5), [3, 5] / 2)", np.ones((2, 3)))
    checks.equal("imresize(ones(2, 3, 4), [5, 0, 2])", np.ones((5, 0, 2)))
    checks.run(qc, device)
