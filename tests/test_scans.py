"""Scans and what is built on them, against NumPy: running values in host loops, split ranges, `cumsum` and masks."""

# The tables have one program a line.
# ruff: noqa: E501

import re

import numpy as np
import pytest

N = 600_011
DATA = f"""n = {N}
v = int(mod(int64(0..n-1) * (0..n-1), 1009)) - 500; x = v * 1.0; y = zeros(n); k = 0
"""
V = np.arange(N) ** 2 % 1009 - 500
KEPT = V[V > 100]


def padded(values):
    return np.concatenate([values, np.zeros(N - len(values))])


def results(qc, script, device, *flags, **options):
    """What the script leaves in `y`, what it prints, and what --explain says of its loops."""
    run = qc.script(script + '\nsave("y.npy", y)', "--explain", *flags, device=device, **options)
    verdicts = "\n".join(re.findall(r"script\.q:\d+: ((?:parallel|serial|interpreted): .*)", run.stderr))
    return np.load(qc.folder / "y.npy"), run.stdout.split(), verdicts


@pytest.fixture
def compiled(device):
    if device == "reference":
        pytest.skip("it interprets every loop")
    return device


# A loop, what it leaves in `y` and in `k`, and its verdict.
SCANS = {
    "running_sum": ("for i = 0..n-1; k += v[i]; y[i] = mod(k, 4096); end", np.fmod(V.cumsum(), 4096), V.sum(), "parallel.*scans `k`"),
    "in_memory": ("y = v; for i = 1..n-1; y[i] += y[i-1]; end", V.cumsum(), 0, "parallel.*runs of"),
    "running_maximum": ("for i = 0..n-1; e = v[i] + shr(i, 8); if e > k; k = e; end; y[i] = k; end", np.maximum.accumulate(np.maximum(V + np.arange(N) // 256, 0)), (V + np.arange(N) // 256).max(), "parallel.*scans `k`"),
    "compaction": ("for i = 0..n-1; if x[i] > 100; y[k] = x[i]; k += 1; end; end", padded(KEPT), len(KEPT), "parallel.*scans `k`(?!.*checks)"),
    "in_place": ("y = x; for i = 0..n-1; if y[i] > 100; y[k] = y[i]; k += 1; end; end", np.concatenate([KEPT, V[len(KEPT):]]), len(KEPT), "parallel.*scans `k`"),
    "by_rows": ("for i = 0..599; for j = 0..999; if x[1000*i+j] > 100; y[k] = j; k += 1; end; end; end", padded(np.flatnonzero(V[:600_000] > 100) % 1000), (V[:600_000] > 100).sum(), "parallel.*scans `k`"),
    "expansion": ("c = 2 * (v > 300) + (v > 400); for i = 0..n-1; for r = 1..c[i]; if r > 1; y[k] = i; k += 1; end; end; end", padded(np.repeat(np.arange(N), 1 * (V > 300) + (V > 400))), (V > 300).sum() + (V > 400).sum(), "parallel.*scans `k`.*checks"),
    "feedback": ("for i = 0..n-1; if x[i] > 100 && k < 70000; y[k] = x[i]; k += 1; end; end", padded(KEPT[:70000]), 70000, "serial"),
}  # fmt: skip


@pytest.mark.parametrize("name", SCANS)
def test_scan(qc, name):
    loop, y, k, verdict = SCANS[name]
    got, printed, verdicts = results(qc, f"{DATA}{loop}\nprint k", "cpu")
    np.testing.assert_array_equal(got, y)
    assert printed == [str(k)]
    assert re.match(verdict, verdicts)


def test_a_full_array_stops_a_compaction_where_it_would_in_order(qc, compiled):
    loop = "y = zeros(70000)\ntry; for i = 0..n-1; if x[i] > 100; y[k] = x[i]; k += 1; end; end\ncatch e; print e; endtry"
    y, printed, _ = results(qc, f"{DATA}{loop}\nprint i, k", compiled)
    np.testing.assert_array_equal(y, KEPT[:70000])
    assert printed[:2] + printed[-2:] == ["index", "[70000]", str(np.flatnonzero(V > 100)[70000]), "70000"]


def test_a_running_sum_overflows_only_if_it_would_in_order(qc):
    loop = (
        "x[:] = 0; x[[0, 1]] = -2.0^126; x[300000..300003] = 2.0^126; x[300004..300005] = -2.0^126; k = 0.0\n"
    )
    y, _, _ = results(qc, DATA + loop + "for i = 0..n-1; k += x[i]; y[i] = k; end", "cpu")
    assert np.isfinite(y).all()
    assert y[300003] == 2.0**127


@pytest.mark.parametrize(
    ("term", "terms"), [("abs(x[i]) / 8", abs(V) / 8), ("abs(x[i])", abs(V)), ("1.0 * (x[i] > 0)", V > 0)]
)
def test_a_running_sum_of_floats_rounds_as_in_order(qc, compiled, term, terms):
    y, _, verdicts = results(qc, DATA + f"k = 0.0; for i = 0..n-1; k += {term}; y[i] = k; end", compiled)
    np.testing.assert_array_equal(y, np.add.accumulate(terms.astype(np.float32)))
    assert "interpreted" not in verdicts


def test_floyd_warshall_keeps_its_order_around_negative_cycles(qc, compiled):
    """Row and column k then change in step k, and later elements must see that."""
    n = 12
    d = np.arange(n * n).reshape(n, n) * 37 % 41 - 3.0
    for k, i, j in np.ndindex(n, n, n):
        d[i, j] = max(min(d[i, j], d[i, k] + d[k, j]), -99999)
    script = f"""n = {n}; y = reshape(mod((0..n*n-1) * 37, 41) - 3.0, n, n)
for k = 0..n-1; for i = 0..n-1; for j = 0..n-1
    y[i,j] = max(min(y[i,j], y[i,k] + y[k,j]), -99999)
end; end; end"""
    y, _, verdicts = results(
        qc, script, compiled, "--disable-pass", "loop-costs", env={"QC_SMALL_THRESHOLDS": "1"}
    )
    np.testing.assert_array_equal(y, d)
    assert re.match("serial: runs in parallel.*splits the loops", verdicts)


def test_gauss_jordan_splits_its_rows(qc):
    script = """n = 700; a = reshape(mod((0..n*n-1) * 37, 41) / 41, n, n) + n * eye(n); y = horzcat(a, eye(n))
for k = 0..n-1
    y[k,:] = y[k,:] / y[k,k]
    for i = 0..n-1
        if i != k; f = y[i,k]; for j = 0..2*n-1; y[i,j] -= f * y[k,j]; end; end
    end
end"""
    y, _, verdicts = results(qc, script, "cpu")
    a = np.arange(490_000).reshape(700, 700) * 37 % 41 / 41 + 700 * np.eye(700)
    np.testing.assert_allclose(y[:, 700:], np.linalg.inv(a), atol=1e-7)
    assert re.match("serial: runs the loop on line 4 in parallel", verdicts)


def test_integral_image(qc, compiled):
    loop = "for i = 0..599; r = 0; for j = 0..999; r += v[1000*i+j]; y[i+1,j+1] = y[i,j+1] + r; end; end"
    y, _, verdicts = results(qc, f"{DATA}y = mat[int](601, 1001)\n{loop}", compiled)
    np.testing.assert_array_equal(y[1:, 1:], V[:600_000].reshape(600, 1000).cumsum(0).cumsum(1))
    assert ("a first launch tabulates `r`" in verdicts) == (compiled != "cpu")


CUBE = V[:600_000].reshape(40, 50, 300)
MASKS = {
    "select": ("y = x[x > 100]", KEPT),
    "expression": ("m = v > 100; y = 1 + x[m] .* v[m] - x[m]", 1 + KEPT * KEPT - KEPT),
    "nothing": ("y = [numel(x[x > 999]), size(find(x > 999))]", [0, 0, 2]),
    "complex_cube": ("c = reshape(v[0..599999], 40, 50, 300); y = imag(complex(1, c)[c > 7])", CUBE[CUBE > 7]),
    "find": ("y = find(reshape(v[0..599999], 40, 50, 300) > 400)", np.argwhere(CUBE > 400)),
    "assign": ("y[x > 100] = 1..sum(x > 100); y[x > 100] += x[x > 100]", np.where(V > 100, (V > 100).cumsum() + V, 0)),
}  # fmt: skip


def test_large_masks(qc, compiled):
    lines = [f'y = zeros(n); {text}; save("{name}.npy", y)' for name, (text, _) in MASKS.items()]
    run = qc.script(DATA + "\n".join([*lines, "x[x > 100] = [1, 2, 3]"]), device=compiled, status=1)
    for name, (_, expected) in MASKS.items():
        np.testing.assert_array_equal(np.load(qc.folder / f"{name}.npy"), expected, name)
    assert f"size [1,3] does not fit in a place of size [1,{len(KEPT)}]" in run.stderr


def test_long_cumsums_are_as_accurate_as_singles_can_be(qc, compiled):
    shapes = {
        "line": ([600_000], 1),
        "rows": ([600, 1000], 1),
        "columns": ([600, 1000], 0),
        "few_columns": ([50, 4000, 3], 1),
    }
    lines = [
        f'save("{name}.npy", cumsum(reshape(x[0..599999], {shape}), {d}))'
        for name, (shape, d) in shapes.items()
    ]
    qc.script(
        DATA + "\n".join(["x = abs(x) / 7", *lines, 'save("x.npy", x); save("v.npy", cumsum(v))']),
        device=compiled,
    )
    x = np.load(qc.folder / "x.npy")[:600_000].astype(np.float64)
    for name, (shape, d) in shapes.items():
        got = np.load(qc.folder / f"{name}.npy")
        assert got.dtype == np.float32
        np.testing.assert_allclose(
            got, x.reshape(shape).cumsum(min(d, len(shape) - 1)), rtol=1e-7, err_msg=name
        )
    np.testing.assert_array_equal(np.load(qc.folder / "v.npy"), V.cumsum())


def test_a_compaction_keeps_the_order_of_running_sums_inside_it(qc):
    script = """x = ones(4000, 1000); x[:, 0] = 2^24; y = zeros(4000, 1000); c = int(mod(0..3999, 2)); k = 0
    for i = 0..3999
        if c[i] > 0; s = 0.0; for j = 0..999; s += x[i,j]; y[k,j] = s; end; k += 1; end
    end"""
    y, _, verdicts = results(qc, script, "cpu")
    assert "scans `k`" in verdicts
    np.testing.assert_array_equal(y[:2000], 2**24)
