"""The cpu device: right under every schedule and target, with the structure that makes it fast."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage, special

SCIPY_MODES = {
    "safe": "constant",
    "mirror": "mirror",
    "symmetric": "reflect",
    "circular": "wrap",
    "clamped": "nearest",
}

FILTER = """
function [s:scalar] = __kernel__ blur(x:cube'{mode}, w:mat, y:cube, r:int, pos:ivec2)
    s += x[pos[0], pos[1], 1]
    total = [0.0, 0.0, 0.0]
    for {outer} = -r..r
        for {inner} = -r..r
            total += w[k+r, l+r] * x[pos[0]{sign}k, pos[1]{sign}l, 0..2]
        end
    end
    y[pos[0], pos[1], :] = total
end
x = load("x.npy")
w = load("w.npy")
y = uninit(size(x))
s = parallel_do(size(x, 0..1), x, w, y, int((size(w, 0) - 1) / 2), blur)
save("y.npy", y)
printf("%.9g\\n", s)
"""


def run_filter(qc, *flags, mode="mirror", radius=3, shape=(37, 131, 3), order="kl", sign="+"):
    random = np.random.default_rng(radius)
    x = random.random(shape, dtype=np.float32)
    w = random.random((2 * radius + 1,) * 2, dtype=np.float32)
    np.save(qc.folder / "x.npy", x)
    np.save(qc.folder / "w.npy", w)
    run = qc.script(
        FILTER.format(mode=mode, outer=order[0], inner=order[1], sign=sign), "--verify-ir", *flags
    )
    mask = (w if sign == "+" else w[::-1, ::-1])[:, :, None]
    expected = ndimage.correlate(x.astype(float), mask.astype(float), mode=SCIPY_MODES[mode])
    np.testing.assert_allclose(np.load(qc.folder / "y.npy"), expected, rtol=1e-5)
    assert float(run.stdout) == pytest.approx(x[:, :, 1].sum(dtype=float), rel=1e-6)
    return run


@pytest.mark.parametrize("mode", SCIPY_MODES)
@pytest.mark.parametrize(("radius", "order", "sign"), [(1, "kl", "+"), (3, "lk", "+"), (8, "kl", "-")])
def test_filter_is_folded_blocked_and_split(qc, mode, radius, order, sign):
    said = run_filter(qc, "--explain", mode=mode, radius=radius, order=order, sign=sign).stderr
    for step in ("vectors of", "channels folded", "in registers", "interior without boundary code"):
        assert step in said


@pytest.mark.parametrize(
    ("target", "flag", "lanes"), [("sse4", "sse4_2", 4), ("avx2", "avx2", 8), ("avx512", "avx512vl", 16)]
)
@pytest.mark.parametrize("mode", ["mirror", "circular", "safe"])
def test_each_target(qc, target, flag, lanes, mode):
    if flag not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"this processor has no {target}")
    assert f"vectors of {lanes}," in run_filter(qc, "--explain", "--cpu-target", target, mode=mode).stderr


@pytest.mark.parametrize(
    "schedule", ["rows=1,columns=1", "rows=3,columns=2", "lanes=1,rows=9", "lanes=32,rows=2"]
)
def test_each_schedule(qc, schedule):
    run_filter(qc, "--schedule", schedule)


def test_interior_has_no_boundary_arithmetic(qc):
    dump = run_filter(qc, "--dump-ir").stderr
    interior, general = re.findall(r"after boundaries:\n(.*?)(?=\nafter )", dump, re.S)
    assert re.search(r"\b(if|min|select)\b", general, re.I)
    assert not re.search(r"\b(if|min|allagree)\b", interior, re.I)


def test_rows_share_their_loads(qc):
    dump = run_filter(qc, "--dump-ir", "--schedule", "rows=2,columns=1").stderr
    tile = re.search(r"after tile:\n(.*?)\nafter ", dump, re.S)[1]
    general = re.findall(r"after boundaries:\n(.*?)(?=\nafter )", dump, re.S)[1]
    loads = [len(re.findall(r"(?i)load\b.*\bx\b", text)) for text in (tile, general)]
    # One for the first round, the shared rounds and the last, and one a row for the sum. The border has each
    # twice, as it may wrap or not, and again for a single row.
    assert loads == [5 + 2 * 5 + 4, 4]


@pytest.mark.parametrize("order", ["lk", "kl"])
def test_a_sum_walks_along_rows_in_either_loop_order(qc, order):
    dump = run_filter(qc, "--dump-ir", order=order).stderr
    before, after = (
        re.search(rf"after {name}:\n(.*?)\nafter ", dump, re.S)[1] for name in ("own-elements", "interchange")
    )
    counters = [re.findall(r"for .*\|%([kl])\b", text) for text in (before, after)]
    assert counters == [list(order), ["k", "l"]]


def test_a_recurrence_keeps_its_loop_order(qc):
    x = np.random.default_rng(0).integers(0, 9, (9, 40), dtype=np.int32)
    np.save(qc.folder / "x.npy", x)
    qc.script("""
        function [] = __kernel__ hash(x:mat[int]'safe, y:mat[int], pos:ivec2)
            total = 0
            for l = 0..4
                for k = 0..4
                    total = 2 * total + x[pos + [k, l]]
                end
            end
            y[pos] = total
        end
        x = load("x.npy")
        y = mat[int](9, 40)
        parallel_do([9, 40], x, y, hash)
        save("y.npy", y)
    """)
    weights = 2 ** np.arange(24, -1, -1).reshape(5, 5).T
    expected = ndimage.correlate(x, weights, mode="constant", origin=-2)
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), expected)


@pytest.mark.parametrize(("mode", "padding"), [("mirror", "reflect"), ("safe", "constant")])
def test_a_warp_prefetches_rows_that_it_will_need(qc, mode, padding):
    random = np.random.default_rng(0)
    x, shift = random.random((70, 601), dtype=np.float32), random.integers(-60, 60, (70, 601), dtype=np.int32)
    np.save(qc.folder / "x.npy", x)
    np.save(qc.folder / "shift.npy", shift)
    script = f"""
        function [] = __kernel__ warp(x:mat'{mode}, shift:mat[int]'unchecked, y:mat, pos:ivec2)
            y[pos] = x[pos[0] + shift[pos], pos[1]]
        end
        y = uninit(70, 601)
        parallel_do(size(y), load("x.npy"), load("shift.npy"), y, warp)
        save("y.npy", y)
    """
    dump = qc.script(script, "--dump-ir", "--verify-ir").stderr
    assert "prefetch @x" in dump.rpartition("after accumulate")[2]
    rows, columns = np.indices(x.shape)
    expected = np.pad(x, ((60, 60), (0, 0)), padding)[rows + shift + 60, columns]
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), expected)


def test_a_sum_is_the_same_on_any_number_of_threads(qc):
    sums = {run_filter(qc, "--threads", threads, shape=(300, 401, 3)).stdout for threads in "125"}
    assert len(sums) == 1


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_strided_flipped_and_stretched_accesses(qc, channels):
    x = np.random.default_rng(0).random((5, 203, channels), dtype=np.float32)
    np.save(qc.folder / "x.npy", x)
    qc.script("""
        x = load("x.npy")
        last = size(x, 2) - 1
        function [] = __kernel__ shuffle(x:cube, y:cube, z:cube, pos:ivec2)
            y[pos[0], pos[1], :] = x[pos[0], pos[1], last..-1..0] * x[pos[0], pos[1], 0]
            z[pos[0], pos[1], 1] = x[pos[0], 202 - pos[1], 0] + x[pos[0], shr(pos[1], 1), 1]
        end
        y = uninit(size(x))
        z = zeros(size(x))
        parallel_do([5, 203], x, y, z, shuffle)
        save("y.npy", y)
        save("z.npy", z)
    """)
    z = np.zeros_like(x)
    z[:, :, 1] = x[:, ::-1, 0] + x[:, np.arange(203) // 2, 1]
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), x[:, :, ::-1] * x[:, :, :1])
    np.testing.assert_array_equal(np.load(qc.folder / "z.npy"), z)


@pytest.mark.parametrize(
    ("formula", "exact", "low", "high"),
    [
        ("exp(v)", np.exp, -110, 95),
        ("exp2(v)", np.exp2, -155, 135),
        ("log(v)", np.log, 0.2, 3),
        ("log2(v)", np.log2, 0.2, 3),
        ("sin(v)", np.sin, -2e5, 2e5),
        ("cos(v)", np.cos, -7, 7),
        ("v ^ 2.5", lambda v: v**2.5, -1, 1e4),
        ("v ^ 0.5", lambda v: np.power(v, np.full_like(v, 0.5)), -1, 1e4),
        ("v ^ -0.5", lambda v: v**-0.5, -1, 1e4),
        ("v ^ 1.5", lambda v: v**1.5, -1, 1e4),
        ("0.5 ^ v", lambda v: 0.5**v, -140, 160),
    ],
)
def test_vector_math_is_within_two_units_in_the_last_place(qc, formula, exact, low, high):
    random = np.random.default_rng(0)
    any_bits = random.integers(0, 2**32, 50_000, dtype=np.uint32).view(np.float32)
    edges = [0, -0.0, 1, 2, 1024, 1e-42, np.inf, -np.inf, np.nan]
    x = np.concatenate([random.uniform(low, high, 100_000).astype(np.float32), any_bits, np.float32(edges)])
    np.save(qc.folder / "x.npy", x)
    qc.script(f"""
        x = load("x.npy")
        f = __device__ (v) -> {formula}
        parallel_do(numel(x), x, __kernel__ (x:vec, pos:int) -> x[pos] = f(x[pos]))
        save("y.npy", x)
    """)
    with np.errstate(all="ignore"):
        expected, got = exact(x.astype(float)), np.load(qc.folder / "y.npy").ravel()
        finite = np.isfinite(expected.astype(np.float32))
        np.testing.assert_array_equal(got[~finite], expected.astype(np.float32)[~finite])
        units = abs(got - expected)[finite] / np.spacing(abs(expected[finite]).astype(np.float32))
    assert units.max() <= 2


def test_vector_mod_is_exact(qc):
    random = np.random.default_rng(0)
    any_bits = random.integers(0, 2**32, (2, 20_000), dtype=np.uint32).view(np.float32)
    divisors = random.uniform(-9, 9, 50_000).astype(np.float32)
    near_multiples = [divisors * random.integers(-(2**25), 2**25, 50_000), divisors]
    small = [divisors * random.integers(-9, 9, 50_000), divisors]
    edges = np.reshape(np.meshgrid(*[[0, -0.0, 3, -6, 1e-42, np.inf, -np.inf, np.nan]] * 2), (2, -1))
    with np.errstate(all="ignore"):
        x = np.hstack([any_bits, near_multiples, small, edges]).astype(np.float32)
        expected = np.fmod(*x)
    np.save(qc.folder / "x.npy", x)
    qc.script('x = load("x.npy"); save("y.npy", mod(x[0, :], x[1, :]))')
    got = np.load(qc.folder / "y.npy")
    np.testing.assert_array_equal(got, expected)
    np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(expected[got == 0]))


@pytest.mark.parametrize("target", ["native", "sse4"])
@pytest.mark.parametrize("element", [np.float32, np.float64])
def test_other_functions_use_the_vector_library(qc, element, target):
    functions = {"tan": np.tan, "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan, "sinh": np.sinh}
    functions |= {"cosh": np.cosh, "tanh": np.tanh, "erf": special.erf, "exp": np.exp, "log": np.log}
    edges = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan]
    x = np.concatenate([edges, np.random.default_rng(0).uniform(-3, 3, 5000)]).astype(element)
    np.save(qc.folder / "x.npy", x)
    items = ", ".join(f"{function}(x[pos])" for function in functions)
    name = "double" if element is np.float64 else "scalar"
    (qc.folder / "all.q").write_text(f"""
        x : vec[{name}] = load("x.npy")
        y : mat[{name}] = mat[{name}](numel(x), 11)
        parallel_do(numel(x), __kernel__ (pos:int) -> y[pos, 0..10] = [{items}, atan2(x[pos], x[pos] - 1)])
        save("y.npy", y)
    """)
    qc("--device", "cpu", "--cpu-target", target, "all.q")
    with np.errstate(all="ignore"):
        expected = [*(function(x.astype(float)) for function in functions.values()), np.arctan2(x, x - 1.0)]
    got = np.load(qc.folder / "y.npy").T
    np.testing.assert_allclose(got, expected, rtol=5 * np.finfo(element).eps)
    np.testing.assert_array_equal(got[:9, 0], np.array(expected)[:9, 0].astype(element))
    assert "_ZGV" in qc("compile", "--target", "llvm", "--cpu-target", target, "-o", "-", "all.q").stdout


@pytest.mark.parametrize("flags", [[], ["--double"], ["--cpu-target", "sse4"]])
def test_diagonals_and_powers_of_ten_fall_in_their_own_bins(qc, flags):
    script = """
        y = zeros(100, 4)
        function [] = __kernel__ bins(pos:int)
            k = pos + 1
            y[pos, 0..2] = floor([atan2(k, k), atan2(-k, k), atan2(k, 0)] / (pi / 4))
            y[pos, 3] = floor(log10(10 ^ mod(pos, 10)))
        end
        parallel_do(100, bins)
        save("y.npy", y)
    """
    qc.script(script, *flags)
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), [[1, -1, 2, i % 10] for i in range(100)])


def test_branches_that_store_to_one_pixel_share_the_store(qc):
    x = np.random.default_rng(0).random((7, 53), dtype=np.float32)
    np.save(qc.folder / "x.npy", x)
    script = """
        function [] = __kernel__ colour(x:mat, y:cube, pos:ivec2)
            v = x[pos]
            if v < 0.3
                y[pos[0], pos[1], :] = [v, 0, 0]
            elseif v < 0.6
                y[pos[0], pos[1], :] = [0, v, 0]
            else
                y[pos[0], pos[1], 2] = 9
                y[pos[0], pos[1], :] = [0, 1, v]
            end
        end
        y = uninit(7, 53, 3)
        parallel_do([7, 53], load("x.npy"), y, colour)
        save("y.npy", y)
    """
    dump = qc.script(script, "--dump-ir", "--verify-ir").stderr
    assert re.search(r"after merge-stores:\n(.*?)\nafter ", dump, re.S)[1].count("store @y") == 4
    low, high = x < 0.3, x >= 0.6
    expected = np.dstack([x * low, np.where(high, 1, x * ~low), x * high])
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), expected)


WINDOW = """
function [] = __kernel__ window(x:mat[uint8]'mirror, y:mat[uint8], pos:ivec2)
    t = 0
    for k = -{radius}..{radius}
        for l = -{radius}..{radius}
            t {update} x[pos + [k, l]]
        end
    end
    y[pos] = {result}
end
x = uint8(load("x.npy"))
y = mat[uint8](size(x))
parallel_do(size(x), x, y, window)
save("y.npy", y)
"""


@pytest.mark.parametrize(
    ("radius", "update", "result", "lanes", "expected"),
    [
        (1, "^^=", "t", 16, lambda windows: windows.max((2, 3))),
        (2, "+=", "t / 25", 8, lambda windows: (windows.sum((2, 3)) + 12) // 25),
        (7, "+=", "shr(t, 8)", 8, lambda windows: windows.sum((2, 3)) >> 8),
        (8, "+=", "int(t / 289)", 4, lambda windows: windows.sum((2, 3)) // 289),
    ],
)
def test_bytes_stay_in_lanes_as_narrow_as_their_range(qc, radius, update, result, lanes, expected):
    x = np.random.default_rng(radius).integers(0, 256, (40, 150), dtype=np.uint8)
    x[10:30, 50:100] = 255
    np.save(qc.folder / "x.npy", x)
    script = WINDOW.format(radius=radius, update=update, result=result)
    assert f"vectors of {lanes}," in qc.script(script, "--explain", "--cpu-target", "sse4").stderr
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, radius, "reflect"), (2 * radius + 1,) * 2)
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), expected(windows))


def test_code_for_a_deep_cube_is_not_used_for_three_channels(qc):
    launch = "parallel_do([9, 70, {0}], ones(9, 70, {0}), zeros(9, 70, {0}), shift)\n"
    kernel = "function [] = __kernel__ shift(x, y, pos : ivec3); y[pos] = x[pos + [0, 1, 0]]; end\n"
    dumped = qc.script(kernel + launch.format(100) + launch.format(3), "--dump-ir").stderr
    assert "kernel shift grid [$grid0, $grid1, 3]" in dumped
