"""However a filter is written, it gives NumPy's result, and its interior is the plain nest."""

import re
import sys

import numpy as np
import pytest
from conftest import ROOT

sys.path.append(str(ROOT / "bench"))
from filter_spellings import SPELLINGS, WALKS, write_script

NAMES = list(SPELLINGS)


def run(qc, names, walk, *flags, device="cpu", shape=(23, 150), radius=3):
    script = write_script(qc.folder, [(name, walk) for name in names], shape, radius, rounds=0)
    result = qc("--device", device, "--disable-pass", "loop-costs", *flags, script)
    errors = {name: float(error) for name, error, _ in map(str.split, result.stdout.splitlines())}
    assert {name for name in names if not errors[name] < 1e-5} == set()
    return result.stderr


# Each spelling runs as a kernel, and in one of the other walks.
@pytest.mark.parametrize("walk", WALKS)
def test_the_interior_is_two_plain_loops(qc, walk):
    names = NAMES if walk == "kernel" else NAMES[list(WALKS).index(walk) - 1 :: len(WALKS) - 1]
    dump = run(qc, names, walk, "--dump-ir", "--schedule", "rows=2,columns=2")
    interiors = [text for text in re.findall(r"after interior:\n(.*?)\nafter ", dump, re.S) if "@w" in text]
    assert len(interiors) == len(names)
    for name, text in zip(names, interiors, strict=True):
        assert re.search(r"grid \[\S+, \S+\]", text), name
        nest = re.split(r"\n  (?=%|store|if|for)", text)
        nest = next(part for part in nest if re.match(r"(\S+(, \S+)* = )?for ", part))
        spans = [int(last) - int(first) for first, last in re.findall(r"for (-?\d+), (-?\d+)", nest)]
        assert spans == [6, 6], name
        assert not re.search(r"\b(if|while|min|max|abs|rem|div)\b", nest), name
        assert all("inside=" in line for line in re.findall(r"load .*'(?!unchecked).*", nest)), name


@pytest.mark.parametrize(("shape", "radius"), [((5, 4), 3), ((40, 41), 9)])
def test_images_with_little_or_no_interior(qc, shape, radius):
    run(qc, NAMES[radius % 2 :: 2], "kernel", "--schedule", "rows=1,columns=1", shape=shape, radius=radius)


def test_on_a_gpu_schedule(qc, device):
    if device in ("reference", "cpu"):
        pytest.skip("not a GPU schedule")
    names = ["clipped_ranges", "mirrored_by_hand", "while_loops"] if device == "opencl" else NAMES
    assert "interior split" in run(
        qc, names, "flat_kernel", "--explain", "--schedule", "rows=2", device=device
    )


@pytest.mark.parametrize("channels", [5, 16, 31])
@pytest.mark.parametrize(
    "body",
    [
        "y[i, j, :] = x[i, j-1, :] + x[i+1, j, :]",
        "for c = 0..size(x,2)-1; y[i,j,c] = x[i,j-1,c] + x[i+1,j,c]; end",
    ],
)
def test_many_channels_are_folded_into_the_row(qc, channels, body):
    x = np.random.default_rng(0).random((9, 40, channels), np.float32)
    np.save(qc.folder / "x.npy", x)
    script = f"""
        function [] = __kernel__ k(x:cube'circular, y:cube, pos:ivec2)
            [i, j] = pos
            {body}
        end
        x = load("x.npy"); y = uninit(size(x))
        parallel_do(size(x, 0..1), x, y, k)
        save("y.npy", y)
    """
    assert "channels folded" in qc.script(script, "--explain").stderr
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), np.roll(x, 1, 1) + np.roll(x, -1, 0))


def test_a_wide_window_keeps_its_register_tile(qc):
    assert re.search(
        r"[2-9]x\d vectors", run(qc, ["plain"], "kernel", "--explain", shape=(90, 300), radius=40)
    )


@pytest.mark.parametrize("exponent", [5, 8, 16, -2, -7, 17, 31, -20])
def test_whole_powers_of_either_sign(qc, exponent):
    special = [0, -0.0, np.inf, -np.inf, np.nan, 1e20, -1e-20, 1e-45]
    x = np.float32([*special, *np.random.default_rng(0).uniform(-3, 3, 1000)])
    np.save(qc.folder / "x.npy", x)
    script = f"""x = load("x.npy"); y = zeros(numel(x))
        parallel_do(numel(x), __kernel__ (pos:int) -> y[pos] = x[pos]^({exponent}))
        save("y.npy", y)"""
    dump = qc.script(script, "--dump-ir").stderr
    assert ("= pow" in dump) == (not 0 < exponent <= 16)
    with np.errstate(all="ignore"):
        expected = np.float32(np.float64(x) ** exponent)
    np.testing.assert_allclose(np.load(qc.folder / "y.npy"), expected, rtol=1e-6, atol=2e-45)


def test_a_rounded_mean_of_pixels_needs_no_floats(qc):
    x = np.random.default_rng(0).integers(0, 256, (3, 500), np.uint8)
    np.save(qc.folder / "x.npy", x)
    script = """x = load("x.npy"); y = vec[uint8](500)
        parallel_do(500, __kernel__ (pos:int) -> y[pos] = (x[0,pos] + 4 * x[1,pos] + x[2,pos]) / 6)
        save("y.npy", y)"""
    assert "f32" not in qc.script(script, "--dump-ir").stderr.rpartition("after accumulate")[2]
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), np.floor(np.dot([1, 4, 1], x) / 6 + 0.5))


def test_a_loop_that_would_wrap_has_no_rounds(qc, device):
    script = """starts = int([2147483646, 5, -2147483647]); y = vec[int](3)
        function [] = __kernel__ count(pos:int)
            rounds = 0
            for i = starts[pos]..starts[pos] + 6; rounds += 1; end
            y[pos] = rounds
        end
        parallel_do(3, count)
        print y"""
    assert qc.script(script, device=device).stdout == "[0,7,7]\n"


@pytest.mark.parametrize("features", [4, 7, 16])
def test_a_point_is_loaded_once_for_all_centres(qc, features):
    random = np.random.default_rng(0)
    points, centres = random.random((333, features), np.float32), random.random((9, features), np.float32)
    np.save(qc.folder / "points.npy", points)
    np.save(qc.folder / "centres.npy", centres)
    script = """points = load("points.npy"); centres = load("centres.npy"); labels = vec[int](333)
        for i = 0..size(points, 0)-1
            best = inf
            for c = 0..size(centres, 0)-1
                distance = 0.0
                for f = 0..size(points, 1)-1; distance += (points[i, f] - centres[c, f])^2; end
                if distance < best; best = distance; labels[i] = c; end
            end
        end
        save("labels.npy", labels)"""
    dump = qc.script(script, "--dump-ir", "--disable-pass", "loop-costs").stderr
    loop = re.search(r"after interior:\n.*? = for (.*?)\n  }", dump, re.S)[1]
    assert not re.search(r"@points|@labels|\bif\b", loop)
    distances = ((points[:, None] - centres) ** 2).sum(2)
    np.testing.assert_array_equal(np.load(qc.folder / "labels.npy"), distances.argmin(1))


@pytest.mark.parametrize(("reduction", "expected"), [("sum", np.sum), ("mean", np.mean), ("max", np.max)])
def test_a_block_that_is_cut_short_at_the_edges(qc, reduction, expected):
    x = np.random.default_rng(0).random((200, 300), np.float32)
    np.save(qc.folder / "x.npy", x)
    script = f"""x = load("x.npy"); [m, n] = size(x); y = zeros(m, n); r = 2
        for p = 0..m-1
            for q = 0..n-1
                block = x[max(p-r, 0)..min(p+r, m-1), max(q-r, 0)..min(q+r, n-1)]
                y[p, q] = {reduction}(block)
            end
        end
        save("y.npy", y)"""
    assert re.search(r"grid of \[200,300\].*interior without", qc.script(script, "--explain").stderr)
    blocks = [expected(x[max(p - 2, 0) : p + 3, max(q - 2, 0) : q + 3]) for p, q in np.ndindex(x.shape)]
    np.testing.assert_allclose(np.load(qc.folder / "y.npy").ravel(), blocks, rtol=1e-5)


def test_offsets_from_a_table_load_whole_vectors(qc):
    x = np.random.default_rng(0).random((20, 150), np.float32)
    np.save(qc.folder / "x.npy", x)
    script = """x : mat'circular = load("x.npy"); y = zeros(size(x)); shifts = int(mod(7 * (0..39), 200) - 60)
        function [] = __kernel__ gather(pos:ivec2)
            total = 0.0
            for t = 0..39; total += x[pos + [1, shifts[t]]]; end
            y[pos] = total
        end
        parallel_do(size(x), gather)
        save("y.npy", y)"""
    dump = qc.script(script, "--dump-ir").stderr
    assert re.search(
        r"all_agree \S+\n[^\n]* = if [^}]*load @x",
        dump.partition("after boundaries")[2].partition("after ")[0],
    )
    expected = sum(np.roll(x, (-1, 60 - 7 * t % 200), (0, 1)) for t in range(40))
    np.testing.assert_allclose(np.load(qc.folder / "y.npy"), expected, rtol=1e-5)


@pytest.mark.parametrize("side", [256, 255, 384])
def test_a_mask_wraps_an_index_only_on_a_power_of_two(qc, side):
    script = f"""x = 1.0 * (0..{side - 1}); y = zeros({side})
        parallel_do({side}, {side}, __kernel__ (n:int, pos:int) -> y[pos] = x[and(pos - 2, n - 1)])
        save("y.npy", y)"""
    interior = qc.script(script, "--dump-ir").stderr.rpartition("after interior")[2].partition("after ")[0]
    assert "@x" in interior and " and " not in interior
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), (np.arange(side) - 2) & (side - 1))


def test_a_loop_that_counts_down_runs_forwards_unless_its_order_shows(qc):
    script = """n = 100000; x = 1.0 * (0..n-1); y = zeros(n); seen = -1
        for i = n-1..-1..2; y[i] = 2 * x[i-2]; end
        for i = n-1..-1..2; if mod(x[i], 7) == 3; seen = i; end; end
        print y[1], y[3], y[n-1], seen"""
    result = qc.script(script, "--dump-ir", "--disable-pass", "loop-costs")
    assert result.stdout == "0 2 199994 3\n"
    interiors = re.findall(r"after interior:\nkernel loop.*?\n}", result.stderr, re.S)
    assert [bool(re.search(r"= sub \S+ %\d+\n", text)) for text in interiors] == [False, True]
