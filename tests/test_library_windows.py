"""The algorithms for large masks, squares and transforms, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import fft, ndimage, signal

SMALL = {"QC_SMALL_THRESHOLDS": "1"}


def results(qc, formulas, *flags, device="cpu", env=None, **arrays):
    """The value of each formula, and what qc wrote to stderr."""
    for name, array in arrays.items():
        np.save(qc.folder / f"{name}.npy", array)
    lines = [f'{name} = load("{name}.npy")' for name in arrays]
    lines += [f'save("result{i}.npy", {formula})' for i, formula in enumerate(formulas)]
    run = qc.script("\n".join(lines), *flags, device=device, env=env)
    return [np.load(qc.folder / f"result{i}.npy") for i in range(len(formulas))], run.stderr


def assert_exact(qc, expected, **options):
    got, _ = results(qc, expected, **options)
    for (formula, want), y in zip(expected.items(), got, strict=True):
        np.testing.assert_array_equal(y, want, err_msg=formula, strict=True)


def image(shape, dtype):
    random = np.random.default_rng(shape)
    if np.dtype(dtype).kind == "f":
        return random.standard_normal(shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def each_channel(function, x):
    return function(x) if x.ndim == 2 else np.dstack([function(x[:, :, c]) for c in range(x.shape[2])])


def disc(radius):
    return np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius


def extreme(x, mask, centre, sign):
    """Erosion if `sign` is 1 and dilation if it is -1, by their definition."""
    limits = (np.inf, -np.inf) if x.dtype.kind == "f" else (np.iinfo(x.dtype).max, np.iinfo(x.dtype).min)
    y, is_set = np.full_like(x, limits[sign < 0]), np.zeros(x.shape, bool)
    for offset in sign * (np.argwhere(mask) - centre):
        to, source = (
            tuple(
                slice(max(-s * o, 0), max(n - max(s * o, 0), 0))
                for o, n in zip(offset, x.shape, strict=False)
            )
            for s in (1, -1)
        )
        y[to] = np.where(is_set[to], (np.fmin if sign > 0 else np.fmax)(y[to], x[source]), x[source])
        is_set[to] = True
    return y


MASKS = {
    "box": (np.ones((18, 23)), [8, 11]),
    "row": (np.ones((1, 300)), [0, 20]),
    "column": (np.ones((30, 1)), [29, 0]),
    "tall": (np.ones((61, 2)), [30, 0]),
    "above": (np.ones((23, 3)), [27, 1]),
    "beside": (np.ones((6, 7)), [-3, 12]),
    "disc": (disc(11), [11, 11]),
    "ring": (disc(9) & ~np.pad(disc(6), 3), [9, 9]),
    "cross": (np.add.outer(np.arange(41) == 20, np.arange(40) == 7), [20, 19]),
    "slope": (np.eye(12), [5, 5]),
    "specks": (image((8, 9), "float32") > 0, [3, 4]),
    "dot": (np.pad([[1]], 3), [3, 3]),
    "nothing": (np.zeros((6, 6)), [2, 2]),
    "far": (np.ones((6, 6)), [1000, -1000]),
}


def with_holes(x):
    x[:14, :20], x[20, 30], x[25, 5] = np.nan, np.inf, -np.inf
    return x


@pytest.mark.parametrize(
    "x", [image((37, 150, 3), "uint8"), with_holes(image((40, 45), "float32"))], ids=["bytes", "floats"]
)
def test_morphology_by_runs(qc, x):
    expected = {
        f"{function}(x, {name}, {centre})": extreme(x, mask, centre, sign)
        for name, (mask, centre) in MASKS.items()
        for function, sign in [("imerode", 1), ("imdilate", -1)]
    }
    assert_exact(qc, expected, x=x, **{name: np.float32(mask) for name, (mask, _) in MASKS.items()})


def test_morphology_by_runs_on_each_device(qc, device):
    x, masks = image((12, 21, 2), "int16"), {"box": np.ones((3, 3)), "cross": np.float64(disc(1))}
    expected = {f"imerode(x, {name})": extreme(x, mask, [1, 1], 1) for name, mask in masks.items()}
    assert_exact(qc, expected, device=device, env=SMALL, x=x, **masks)


def test_a_large_box_takes_few_launches(qc):
    script = "y = imerode(mat[uint8](300, 300), ones(201, 201))"
    rows = [line.split() for line in qc.script(script, "--profile").stderr.splitlines()]
    launches = {row[-1]: row[1] for row in rows if row and row[-1].startswith("_extreme_")}
    assert launches == {
        "_extreme_of_eight_rows": "1",
        "_extreme_of_eight_windows": "1",
        "_extreme_of_taps": "4",
    }


def median(x, radius):
    def of_plane(plane):
        squares = np.lib.stride_tricks.sliding_window_view(
            np.pad(plane, radius, "reflect"), [2 * radius + 1] * 2
        )
        return np.sort(squares.reshape(*plane.shape, -1))[:, :, 2 * radius * (radius + 1)]

    return each_channel(of_plane, x)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int32", "uint64", "float32", "float64"])
@pytest.mark.parametrize("env", [None, SMALL], ids=["usual", "small"])
def test_medians_by_ranks(qc, dtype, env):
    arrays = {"x": image((45, 70, 2), dtype), "row": image((1, 90), dtype), "narrow": image((50, 3), dtype)}
    arrays["x"][10:35, 20:60] //= 64
    expected = {f"immedfilt({name}, {r})": median(x, r) for name, x in arrays.items() for r in (10, 17)}
    assert_exact(qc, expected, env=env, **arrays)


def test_medians_of_bytes_by_bits(qc, device):
    x = image((9, 70, 2), "uint8")
    assert_exact(qc, {f"immedfilt(x, {r})": median(x, r) for r in (2, 8)}, device=device, x=x)
    assert_exact(qc, {"immedfilt(x, 2)": median(x, 2)}, device=device, env=SMALL, x=x)


def test_a_median_beside_nan_is_a_value_of_the_square(qc):
    x = with_holes(image((40, 45), "float32"))
    (y,), _ = results(qc, ["immedfilt(x, 5)"], x=x)
    is_near = ndimage.maximum_filter(np.isnan(x), 11, mode="mirror")
    np.testing.assert_array_equal(y[~is_near], median(x, 5)[~is_near])
    squares = np.lib.stride_tricks.sliding_window_view(np.pad(x, 5, "reflect"), [11, 11])
    assert ((squares == y[:, :, None, None]).any((2, 3)) | (np.isnan(y) & is_near)).all()


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16", "complex64"])
@pytest.mark.parametrize(
    "shape", [(301, 230), (40, 45, 38), (1, 70001), (70000, 1), (9, 1, 100, 81)], ids=str
)
def test_transforms_in_threads(qc, shape, dtype):
    x = image(shape, "float64") + 1j * image(shape, "int8") / 99
    x = (x if "complex" in dtype else 9 * x.real).astype(dtype)
    first = next(d for d, n in enumerate(shape) if n > 1)
    axes = {1: [first], 2: [0, 1], 3: list(range(min(3, x.ndim)))}
    formulas = [f"{name}{n}(x)" for name in ("fft", "ifft") for n in axes]
    expected = [f(x.astype(complex), axes=a) for f in (fft.fftn, fft.ifftn) for a in axes.values()]
    got, _ = results(qc, formulas, x=x)
    for formula, y, want in zip(formulas, got, expected, strict=True):
        tolerance = 1e-14 if dtype in ("float64", "complex128") else 1e-6
        np.testing.assert_allclose(y, want, atol=tolerance * abs(want).max(), rtol=0, err_msg=formula)


@pytest.mark.parametrize(
    ("shape", "dtype"), [((32, 15), "complex64"), ((4, 4, 3), "float64"), ((17, 4), "int8")]
)
def test_transforms_by_kernels(qc, pocl, shape, dtype):
    x = image(shape, "int8").astype(dtype) * (1 + 2j if dtype == "complex64" else 1)
    (y, back), profile = results(qc, ["fft2(x)", "ifft2(x)"], "--profile", device="opencl", env=SMALL, x=x)
    for got, want in (y, fft.fft2(x + 0.0j, axes=(0, 1))), (back, fft.ifft2(x + 0.0j, axes=(0, 1))):
        np.testing.assert_allclose(got, want, atol=8 * np.finfo(got.dtype).eps * abs(want).max())
    assert ("_merge_transforms" in profile) == (17 not in shape)


def test_a_product_by_a_kernel(qc, device):
    a, b = np.float32(image((19, 13), "int8")), np.float32(image((13, 22), "int8"))
    assert_exact(qc, {"a * b": a @ b}, device=device, env=SMALL, a=a, b=b)


def assert_as_accurate_as_sums(qc, x, mask, mode="zero", **options):
    """Returns the names of the kernels that ran."""
    (y,), profile = results(qc, [f'imfilter(x, k, "{mode}")'], "--profile", x=x, k=mask, **options)
    margins = [((n - 1) // 2, n // 2) for n in mask.shape]
    padding = {"zero": "constant", "mirror": "reflect", "circular": "wrap"}[mode]

    def correlate(x, mask):
        return each_channel(lambda p: signal.correlate2d(np.pad(p, margins, padding), mask, "valid"), x)

    want = correlate(np.float64(x), np.float64(mask))
    is_finite = np.isfinite(want)
    np.testing.assert_array_equal(y[~is_finite], want[~is_finite])
    terms = correlate(abs(np.float64(x)), abs(np.float64(mask)))[is_finite]
    assert (abs(y[is_finite] - want[is_finite]) <= 1e-6 * terms).all()
    return {line.split()[-1] for line in profile.splitlines() if line}


def test_a_large_mask_goes_through_transforms(qc):
    x, mask = image((420, 430), "uint8"), np.float32(image((51, 50), "int8") // 32)
    (y,), profile = results(qc, ['conv2(x, k, "valid")'], "--profile", x=x, k=mask)
    np.testing.assert_array_equal(y, signal.fftconvolve(np.float64(x), np.float64(mask), "valid").round())
    assert "_cut_tiles" in profile and "_weighted_sums" not in profile


@pytest.mark.parametrize("mode", ["zero", "mirror", "circular"])
def test_transforms_of_tiles_keep_nan_and_zeros_in_place(qc, mode):
    x = image((40, 47, 3), "float32")
    x[:15, :20], x[30, 30, 0], x[20, 46, 1], x[20:28, :9, 2] = 0, np.nan, np.inf, 1e-12
    kernels = assert_as_accurate_as_sums(qc, x, image((7, 4), "float32"), mode, env=SMALL)
    assert "_sum_doubtful" in kernels and "_weighted_sums" not in kernels


@pytest.mark.parametrize("case", ["bright pixel", "overflow", "nan in the mask", "doubles"])
def test_plain_sums_where_transforms_would_be_worse(qc, case):
    x, mask = image((30, 33), "float64" if case == "doubles" else "float32"), image((6, 5), "float32") / 4
    x[9, 9] = {"bright pixel": 1e20, "overflow": 3e38}.get(case, 1)
    mask[1, 2] = np.nan if case == "nan in the mask" else 1
    assert "_weighted_sums" in assert_as_accurate_as_sums(qc, x, mask, env=SMALL)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_resizing_in_bands(qc, dtype):
    x, sizes = image((50, 90, 3), dtype), [(83, 131), (50, 90), (23, 41), (7, 400), (333, 9)]
    got, _ = results(qc, [f"imresize(x, {list(size)})" for size in sizes], x=x)
    for (rows, columns), y in zip(sizes, got, strict=True):
        want = ndimage.zoom(
            np.float64(x), (rows / 50, columns / 90, 1), order=1, mode="nearest", grid_mode=True
        )
        np.testing.assert_allclose(y, want, atol=1e-6 * abs(x).max())


def test_rows_read_at_the_same_columns_are_permuted_where_those_lie_near(qc):
    script = """x = load("x.npy"); columns = load("columns.npy"); y = zeros(numel(columns))
        function [] = __kernel__ add_up(y, x:'unchecked, columns, pos:int)
            total = 0.0
            for i = 0..size(x, 0)-1; total += x[i, columns[pos]]; end
            y[pos] = total
        end
        parallel_do(numel(y), y, x, columns, add_up); save("y.npy", y)"""
    x = np.float32(image((70, 200), "int8"))
    columns = np.int32([*range(199, -1, -2), *np.arange(300) * 2 // 3, *image((77,), "uint8") % 200])
    np.save(qc.folder / "x.npy", x)
    np.save(qc.folder / "columns.npy", columns)
    run = qc.script(script, "--dump-ir", "--no-cache")
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), x[:, columns].sum(0))
    assert "permute" in run.stdout + run.stderr


def test_the_general_version_of_a_kernel_still_folds_channels(qc):
    script = "x = cube[uint8](40, 50, 3)\n" + "".join(f"y = imerode(x, ones({n}, 3))\n" for n in range(9, 17))
    script += "y = imerode(x, ones(7, 6)); y = imerode(x, ones(5, 6))"
    run = qc.script(script, "--dump-ir", "--no-cache")
    last = [
        line for line in (run.stdout + run.stderr).splitlines() if line.startswith("kernel _extreme_of_taps")
    ][-1]
    assert "3*" in last
