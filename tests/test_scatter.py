"""Updates that positions scatter over an array, compared with NumPy's ufunc.at."""

import numpy as np
import pytest
from conftest import DEVICES

SMALL = {"QC_SMALL_THRESHOLDS": "1"}
UFUNCS = {
    "+=": np.add,
    "-=": np.subtract,
    "*=": np.multiply,
    "^^=": np.fmax,
    "__=": np.fmin,
    "|=": np.bitwise_or,
    "&=": np.bitwise_and,
    "~=": np.bitwise_xor,
}
REAL_UPDATES = ["+=", "-=", "^^=", "__="]


def run(qc, text, *flags, device="cpu", env=None, **arrays):
    """Returns what the script said on stderr, and the arrays as it left them."""
    for name, array in arrays.items():
        np.save(qc.folder / f"{name}.npy", array)
    loads = "\n".join(f'{name} = load("{name}.npy")' for name in arrays)
    saves = "\n".join(f'save("{name}.npy", {name})' for name in arrays)
    done = qc.script(
        f"{loads}\n{text}\n{saves}\n", "--explain", "--verify-ir", *flags, device=device, env=env
    )
    return done.stderr, {name: np.load(qc.folder / f"{name}.npy") for name in arrays}


def draw_offsets(random, count, size):
    """Strewn all over, in a band that moves along, or mostly on one element."""
    strewn = random.integers(0, size, count)
    band = np.clip(np.arange(count) * size // count + random.integers(-3, 4, count), 0, size - 1)
    return [strewn, band, np.where(random.random(count) < 0.8, size - 1, strewn)][random.integers(3)]


def draw_target(random, name, count):
    """Returns an update as a template of its position, the arrays that it uses, and the result."""
    dtype = np.dtype(random.choice(["f4", "f8", "i4", "u4", "i8", "u8"]))
    update = random.choice(REAL_UPDATES if dtype.kind == "f" else list(UFUNCS))
    shape = [(5,), (29,), (1000,), (4, 7), (33, 19), (9, 5, 3), (3, 4, 5, 6)][random.integers(7)]
    target = random.integers(-99, 99, shape).astype(dtype)
    values = random.integers(-99, 99, count).astype(dtype)
    if dtype.kind == "f" and update in ("^^=", "__="):
        target[random.random(shape) < 0.3] = np.nan
        values[random.random(count) < 0.3] = np.nan
    indices = np.unravel_index(draw_offsets(random, count, target.size), shape)
    expected = target.copy()
    UFUNCS[update].at(expected, indices, values)
    arrays = {f"{name}{d}": index.astype(np.int32) for d, index in enumerate(indices)}
    line = f"{name}[{', '.join(f'{index}[{{0}}]' for index in arrays)}] {update} {name}v[{{0}}]"
    return line, arrays | {name: target, f"{name}v": values}, expected


@pytest.mark.parametrize(
    ("device", "seed"),
    [
        (device, seed)
        for device in DEVICES
        if device != "reference"
        for seed in range(4 if device == "cpu" else 2)
    ],
)
def test_random_scatters(qc, device, seed):
    random = np.random.default_rng(seed)
    count = 50_000 if device == "cpu" else 2000
    targets = {name: draw_target(random, name, count) for name in "abcde"}
    body = "\n".join(line.format("pos") for line, _, _ in targets.values())
    kernel = f"function [] = __kernel__ scatter(pos:int)\n{body}\nend\nparallel_do({count}, scatter)"
    text = kernel if seed % 2 else f"for pos = 0..{count - 1}\n{body}\nend"
    arrays = {name: array for _, own, _ in targets.values() for name, array in own.items()}
    flags = ["--schedule", "lanes=8"] if device == "cpu" and seed > 1 else []
    flags += ["--schedule", "fast=1,waves=1"] if device != "cpu" else []
    messages, after = run(qc, text, *flags, device=device, env=SMALL, **arrays)
    assert ("pages of its own" if device == "cpu" else "cached in shared memory") in messages
    for name, (_, _, expected) in targets.items():
        np.testing.assert_array_equal(after[name], expected, err_msg=text)


@pytest.mark.parametrize("device", [device for device in DEVICES if device not in ("cpu", "reference")])
@pytest.mark.parametrize(("dtype", "halves"), [("i4", 1), ("i4", 2), ("f4", 2), ("f8", 1)])
def test_counts_of_16_bits_overflow_exactly(qc, device, dtype, halves):
    """The hot bins share words on PoCL and on a GPU. That has many groups, each of which must overflow."""
    random = np.random.default_rng(2)
    count, bins = (60_000_000 if "cuda" in device else 3_000_000), 70_000
    hot = [3, 3 + 8192, 3 + 32_768]
    x = np.where(random.random(count) < 0.9, random.choice(hot, count), random.integers(0, bins, count))
    x[: count // 4] = 3
    start = np.full(bins, 1e-30 if dtype[0] == "f" else -5, dtype)
    text = "parallel_do(numel(x), __kernel__ (pos:int) -> h[x[pos]] += 1)"
    flags = ["--schedule", f"fast=1,halves={halves},waves=1"]
    messages, after = run(qc, text, *flags, device=device, x=x.astype(np.int32), h=start)
    assert "counted in 16 bits" in messages
    counts = np.bincount(x, minlength=bins)
    np.testing.assert_allclose(after["h"], start + counts, rtol=1e-5 if dtype == "f4" else 0)


@pytest.mark.parametrize(
    ("bins", "count", "remark"),
    [
        (65_536, 1 << 20, "a histogram for each thread"),
        (1_000_003, 1 << 20, "pages of its own"),
        (4_000_000, 30_000, "pages of its own"),
    ],
)
def test_the_size_of_a_histogram_picks_its_copies(qc, bins, count, remark):
    x = np.random.default_rng(1).integers(0, bins, count).astype(np.int32)
    text = "parallel_do(numel(x), __kernel__ (pos:int) -> h[x[pos]] += 1)"
    messages, after = run(qc, text, x=x, h=np.ones(bins, np.int32))
    assert remark in messages
    np.testing.assert_array_equal(after["h"], np.bincount(x, minlength=bins) + 1)


def test_one_kernel_serves_histograms_that_grow(qc):
    text = """function [] = __kernel__ count(h:ivec, pos:int)
            h[x[pos]] += 1
        end
        for k = 0..numel(sizes)-1
            h = vec[int](sizes[k]); parallel_do(numel(x), h, count); totals[k] = sum(h .* (0..sizes[k]-1))
        end"""
    x = np.random.default_rng(2).integers(0, 65_536, 20_000).astype(np.uint16)
    sizes = np.int32([65_536, 65_535, 5000, 131_072, 131_073, 9000, 3])
    _, after = run(qc, text, x=x, sizes=sizes, totals=np.zeros(len(sizes), np.int64))
    np.testing.assert_array_equal(after["totals"], [x[x < size].sum() for size in sizes])


def test_complex_sums_and_untouched_zeros(qc):
    random = np.random.default_rng(3)
    x = random.integers(0, 150, 40_000).astype(np.int32) * 2
    z = (random.integers(-9, 9, x.size) + 1j * random.integers(-9, 9, x.size)).astype(np.complex64)
    text = "parallel_do(numel(x), __kernel__ (pos:int) -> (c[x[pos]] += z[pos]; r[x[pos]] += 1))"
    _, after = run(
        qc, text, env=SMALL, x=x, z=z, c=np.zeros(300, np.complex64), r=np.full(300, -0.0, np.float32)
    )
    np.testing.assert_array_equal(after["c"], np.bincount(x, z.real, 300) + 1j * np.bincount(x, z.imag, 300))
    np.testing.assert_array_equal(np.signbit(after["r"]), np.arange(300) % 2 == 1)


@pytest.mark.parametrize("env", [{}, SMALL])
def test_updates_that_no_copy_can_merge(qc, env):
    x = np.random.default_rng(4).integers(0, 400, 100_000).astype(np.int32)
    text = "parallel_do(numel(x), __kernel__ (pos:int) -> h[x[pos]] += 1)"
    messages, after = run(qc, text, env=env, x=x, h=np.zeros(400, np.uint8))
    assert ("on one thread unless" in messages) == (env != SMALL)
    np.testing.assert_array_equal(after["h"], np.minimum(np.bincount(x), 255))


@pytest.mark.parametrize("target", ["native", "avx2", "sse4"])
@pytest.mark.parametrize("step", [8, 1.5])
def test_data_picks_from_short_records(qc, target, step):
    """With the shorter step, the lanes span more records than a few vectors hold."""
    random = np.random.default_rng(5)
    grid = random.random((3, 70, 5), np.float32)
    k = random.integers(-2, 7, (3, 100)).astype(np.int32)
    text = f"""function [] = __kernel__ pick(pos:ivec2)
            y[pos] = grid[pos[0], int(pos[1] / {step}), k[pos] + 1]
        end
        parallel_do(size(y), pick)"""
    flags = ("--cpu-target", target, "--time-passes")
    messages, after = run(qc, text, *flags, grid=grid, k=k, y=np.ones(k.shape, np.float32))
    rows, columns = np.indices(k.shape)
    picked = grid[rows, (columns / step).astype(int), np.clip(k + 1, 0, 4)]
    assert "records" in messages
    np.testing.assert_array_equal(after["y"], np.where((k >= -1) & (k < 4), picked, 0))


@pytest.mark.parametrize(
    ("dtype", "size"), [("u1", 256), ("i1", 256), ("i2", 128), ("u2", 64), ("f4", 32), ("i4", 64)]
)
def test_a_small_table_is_kept_in_registers(qc, dtype, size):
    random = np.random.default_rng(6)
    table = random.integers(-40_000, 40_000, size).astype(dtype)
    x = random.integers(0, 256, (5, 211)).astype(np.uint8)
    text = f"parallel_do(size(x), __kernel__ (pos:ivec2) -> y[pos] = table[and(x[pos], {size - 1})])"
    flags = ("--schedule", "lanes=16", "--time-passes")
    messages, after = run(qc, text, *flags, table=table, x=x, y=np.zeros(x.shape))
    assert "records" in messages
    np.testing.assert_array_equal(after["y"], table[x & (size - 1)])
