"""Filters, morphology and Fourier transforms in three and more dimensions, against NumPy and SciPy."""

import re

import numpy as np
import pytest
import tifffile
from conftest import ROOT
from scipy import ndimage, signal
from skimage import restoration
from test_library_windows import SMALL, assert_exact, extreme, image, results

EXAMPLE = ROOT / "examples/richardson_lucy.q"


def assert_close(qc, expected, *flags, tolerance=2e-6, **options):
    """Returns what qc wrote to stderr."""
    got, stderr = results(qc, expected, *flags, **options)
    for (formula, want), y in zip(expected.items(), got, strict=True):
        assert (y.shape, y.dtype) == (want.shape, want.dtype), formula
        scale = 1e-8 if np.finfo(y.dtype).bits == 64 else 1
        bound = tolerance * scale * np.abs(want).max(initial=0)
        np.testing.assert_allclose(y, want, atol=bound, rtol=0, err_msg=formula)
    return stderr


def ball(radius):
    return np.linalg.norm(np.indices([2 * radius + 1] * 3) - radius, axis=0) <= radius


def test_gaussians(qc, device):
    x, series = image((7, 9, 20), "uint16"), image((2, 3, 1, 4, 5, 6), "float64")

    def blurred(x, sigma, dtype=np.float32, mode="mirror", **options):
        return dtype(ndimage.gaussian_filter(np.float64(x), sigma, mode=mode, **options))

    expected = {
        "gaussian_filter(x, [0.5, 0, 2])": blurred(x, [0.5, 0, 2]),
        "gaussian_filter(x, [0, 0, 0])": np.float32(x),
        'gaussian_filter(x, 0.5, [0, 0, 1], "circular")': blurred(x, 0.5, order=[0, 0, 1], mode="wrap"),
        "gaussian_filter(x, [0.5, 0])": blurred(x, [0.5, 0, 0]),
        "gaussian_filter(s, [0, 0.5, 0, 0, 0, 0.25])": blurred(series, [0, 0.5, 0, 0, 0, 0.25], np.float64),
    }
    assert_close(qc, expected, device=device, x=x, s=series)


def convolved(x, mask, shape):
    """As MATLAB's convn, with the sums in double."""
    rank = max(x.ndim, mask.ndim)
    x, mask = (a.reshape(a.shape + (1,) * (rank - a.ndim)) for a in (x, mask))
    full = signal.convolve(1.0 * x.astype(np.result_type(x, np.float64)), mask, method="direct")
    cuts = {
        "full": [slice(None)] * rank,
        "same": [slice(k // 2, k // 2 + n) for n, k in zip(x.shape, mask.shape, strict=True)],
        "valid": [slice(k - 1, n) for n, k in zip(x.shape, mask.shape, strict=True)],
    }
    return full[tuple(cuts[shape])].astype(np.result_type(x, np.float32))


@pytest.mark.parametrize(
    ("sizes", "mask_sizes", "dtype", "shape"),
    [
        ((4, 5, 6, 2), (2, 3, 4), "int16", "same"),
        ((5, 4), (2, 1, 3), "complex64", "full"),
        ((3, 2, 3, 2, 3, 4), (2, 1, 2, 2, 1, 3), "float64", "valid"),
    ],
    ids=str,
)
def test_convolution_by_sums(qc, device, sizes, mask_sizes, dtype, shape):
    x, mask = image(sizes, "int8").astype(dtype), np.float32(image(mask_sizes, "int8"))
    assert_exact(qc, {f'convn(x, k, "{shape}")': convolved(x, mask, shape)}, device=device, x=x, k=mask)


@pytest.mark.parametrize(
    ("sizes", "mask_sizes"),
    [((9, 21, 14), (4, 3, 5)), ((5, 6, 7, 3), (7, 6, 2)), ((5, 4, 6, 7), (3, 2, 3, 4))],
    ids=str,
)
def test_convolution_by_transforms_is_exact_for_whole_numbers(qc, sizes, mask_sizes):
    x, mask = image(sizes, "uint8"), np.float32(image(mask_sizes, "int8"))
    expected = {f'convn(x, k, "{shape}")': convolved(x, mask, shape) for shape in ("full", "same")}
    profile = assert_close(qc, expected, "--profile", tolerance=0, env=SMALL, x=x, k=mask)
    assert "_cut_tiles" in profile and "_weighted_sums" not in profile


def test_transforms_of_a_volume_keep_nan_and_zeros_in_place(qc):
    x, mask = image((14, 15, 16), "float32"), image((3, 4, 5), "float32")
    x[:5, :6], x[10, 10, 10], x[9:, :5, :6] = 0, np.nan, 1e-12
    (y,), profile = results(
        qc, ['imfilter(x, k, [2, 0, 1], "symmetric")'], "--profile", env=SMALL, x=x, k=mask
    )
    padded = np.pad(np.float64(x), [(2, 0), (0, 3), (1, 3)], "symmetric")
    want, terms = (signal.correlate(f(padded), f(mask), "valid", "direct") for f in (np.positive, np.abs))
    np.testing.assert_array_equal(np.isnan(y), np.isnan(want))
    assert not (abs(y - want) > 1e-6 * terms).any()
    assert "_sum_doubtful" in profile and "_weighted_sums" not in profile


def test_slabs_and_padding_change_nothing(qc):
    x, mask = image((31, 9, 12), "uint8"), np.float32(image((4, 2, 3), "int8"))
    expected = {
        "gaussian_filter(x, [0.5, 0, 0.5])": ndimage.gaussian_filter(
            np.float32(x), [0.5, 0, 0.5], mode="mirror"
        ),
        "gaussian_filter(x, [0, 0.5, 0])": ndimage.gaussian_filter(np.float32(x), [0, 0.5, 0], mode="mirror"),
        'convn(x, k, "full")': convolved(x, mask, "full"),
        "scalar(immedfilt(x, [1, 1, 1]))": np.float32(ndimage.median_filter(x, 3, mode="mirror")),
        "scalar(imerode(x, k > 0))": np.float32(extreme(x, mask > 0, [1, 0, 1], 1)),
    }
    profile = assert_close(qc, expected, "--profile", env=SMALL, x=x, k=mask)
    assert "_extend" in profile and "_place_slab" in profile


MASKS = {
    "few": (image((2, 3, 3), "int8") > 0, [1, 0, 2]),
    "box": (np.ones((21, 4, 19)), [10, 1, 9]),
    "ball": (ball(5), [5, 5, 5]),
    "pillar": (np.ones((30, 1, 1)), [3, 0, 0]),
    "beside": (image((3, 4, 5), "int8") > 0, [-2, 1, 7]),
}


@pytest.mark.parametrize(("sizes", "dtype"), [((23, 12, 40), "float32"), ((4, 9, 7, 2), "uint16")], ids=str)
def test_morphology(qc, sizes, dtype):
    x = image(sizes, dtype)
    expected = {
        f"{function}(x, {name}, {centre})": extreme(x, mask, centre, sign)
        for (name, (mask, centre)), (function, sign) in zip(
            MASKS.items(), [("imerode", 1), ("imdilate", -1)] * 3, strict=False
        )
    }
    assert_exact(qc, expected, x=x, **{name: np.float32(mask) for name, (mask, _) in MASKS.items()})


def test_opening_on_each_device(qc, device):
    x, mask = image((5, 6, 9), "int8"), ball(1)
    eroded = ndimage.minimum_filter(x, footprint=mask, mode="constant", cval=127)
    expected = {"imopen(x, k)": ndimage.maximum_filter(eroded, footprint=mask, mode="constant", cval=-128)}
    assert_exact(qc, expected, device=device, env=SMALL, x=x, k=np.uint8(mask))


def test_results_of_comparisons(qc):
    x = image((5, 6, 9), "uint8") > 60
    expected = {
        "imerode(x, k)": np.int32(ndimage.binary_erosion(x, ball(1), border_value=1)),
        "imdilate(x, ones(3, 3))": np.int32(ndimage.binary_dilation(x, np.ones((3, 3, 1)))),
        **medians(x, [1, 1, 1], [1, 1], [0, 2], [4, 4, 4]),
    }
    assert_exact(qc, expected, device="reference", x=x, k=ball(1))


def medians(x, *all_radii, name="x"):
    def median(radii):
        radii = [*radii, *[0] * (x.ndim - len(radii))]
        windows = np.lib.stride_tricks.sliding_window_view(
            np.pad(x, [(r, r) for r in radii], "reflect"), [2 * r + 1 for r in radii]
        )
        values = np.sort(windows.reshape(*x.shape, -1))
        return values[..., values.shape[-1] // 2]

    return {f"immedfilt({name}, {radii})": median(radii) for radii in all_radii}


def test_medians_by_kernels(qc, device):
    arrays = {
        "a": image((4, 5, 19), "uint8"),
        "b": image((2, 3, 5, 6), "int32"),
        "c": image((5, 4, 7), "float64"),
    }
    arrays["d"] = image((3, 4, 5), "int64")
    radii = {"a": [1, 2, 0], "b": [0, 1, 0, 1], "c": [0, 0, 2], "d": [1, 0, 1]}
    expected = {
        call: y for name, x in arrays.items() for call, y in medians(x, radii[name], name=name).items()
    }
    assert_exact(qc, expected, device=device, **arrays)


@pytest.mark.parametrize(("dtype", "env"), [("uint16", None), ("float32", SMALL)])
def test_medians_by_ranks(qc, dtype, env):
    x, series = image((6, 35, 37), dtype), image((3, 4, 2, 9), dtype)
    expected = medians(x, [2, 3, 4], [7, 1, 3], [0, 0, 45], [1, 30]) | medians(series, [1, 2, 3, 2], name="s")
    assert_exact(qc, expected, env=env, x=x, s=series)


def spectra(x, name):
    double = np.float64(x)
    reals, complexes = (np.float64, np.complex128) if x.dtype == np.float64 else (np.float32, np.complex64)
    d = max(x.ndim - 2, 1)
    return {
        f"rfftn({name})": complexes(np.fft.rfftn(double)),
        f"irfftn(rfftn({name}), size({name}))": reals(x),
        f"ifft1({name}, {d})": complexes(np.fft.ifft(double, axis=min(d, x.ndim - 1))),
    }


@pytest.mark.parametrize("dtype", ["float32", "float64", "uint16"])
def test_transforms_on_the_host(qc, dtype):
    shapes = [(1,), (17,), (6, 1), (1, 2), (37, 41, 47), (3, 1, 2, 5, 7, 4), (2, 3, 4, 5, 1)]
    arrays = {f"x{i}": image(shape, dtype) for i, shape in enumerate(shapes)}
    expected = {formula: y for name, x in arrays.items() for formula, y in spectra(x, name).items()}
    assert_close(qc, expected, **arrays)


def test_transforms_on_each_device(qc, device):
    arrays = {"x": image((4, 4, 9), "float32"), "prime": image((2, 17, 2, 2, 17), "float32")}
    expected = spectra(arrays["x"], "x") | spectra(arrays["prime"], "prime")
    expected["fftshift(prime)"] = np.fft.fftshift(arrays["prime"])
    expected["ifftshift(prime)"] = np.fft.ifftshift(arrays["prime"])
    assert_close(qc, expected, device=device, env=SMALL, **arrays)


def test_the_inverse_of_any_spectrum_is_numpys_and_leaves_it_alone(qc, device):
    f = np.complex64(image((4, 4, 5), "float32") + 1j * image((4, 4, 5), "int8") / 99)
    expected = {
        f"irfftn(f, {sizes})": np.float32(np.fft.irfftn(np.complex128(f), sizes, (0, 1, 2)))
        for sizes in ([4, 4, 8], [4, 4, 9], [2, 4, 16])
    }
    expected["fft3(ifft3(f))"] = expected["f"] = f
    assert_close(qc, expected, device=device, env=SMALL, f=f)


def test_mistakes_are_named(qc):
    mistakes = {
        "gaussian_filter(ones(2, 2, 2, 2), [1, 1, 1])": "one for each dimension of the size [2,2,2,2]",
        "gaussian_filter(v, [1, 1], [0, 0, 1])": "as many orders as sigmas",
        "immedfilt(v, [1, 0.5, 1])": "whole",
        "immedfilt(v, [2000, 2000, 2000])": "2^31",
        "imerode(v, ones(3, 3, 3), [1, 1])": "3 whole numbers",
        "conv2(v, v)": "`convn`",
        'convn(v, v, "some")': "`convn`",
        "fft1(v, 6)": "dimension",
        "rfftn(complex(v, v))": "real",
        "irfftn(rfftn(v), [3, 4])": "a size for each dimension",
        "irfftn(rfftn(v), [3, -4, 5])": "negative",
    }
    script = "".join(f"try; y = {call}; catch message; print message; end\n" for call in mistakes)
    lines = qc.script("v = ones(3, 4, 5)\n" + script).stdout.splitlines()
    for line, words in zip(lines, mistakes.values(), strict=True):
        assert words in line


@pytest.mark.parametrize("psf_sizes", [(4, 5, 3), (9, 2, 6)], ids=str)
def test_richardson_lucy_agrees_with_scikit_image(qc, device, psf_sizes):
    volume, psf = np.float32(image((7, 12, 11), "uint8")), abs(image(psf_sizes, "float32"))
    np.save(qc.folder / "volume.npy", volume)
    np.save(qc.folder / "psf.npy", psf)
    script = (
        'import "richardson_lucy.q"\nsave("y.npy", richardson_lucy(load("volume.npy"), load("psf.npy"), 4))'
    )
    qc.script(script, "-I", EXAMPLE.parent, device=device)
    want = restoration.richardson_lucy(np.float64(volume), np.float64(psf), 4, clip=False)
    np.testing.assert_allclose(np.load(qc.folder / "y.npy"), want, atol=1e-5 * want.max())


def test_richardson_lucy_on_files(qc):
    volume, psf = image((5, 8, 9), "uint16"), image((3, 3, 5), "uint8")
    tifffile.imwrite(qc.folder / "in.tif", volume, photometric="minisblack")
    tifffile.imwrite(qc.folder / "psf.tif", psf, photometric="minisblack")
    qc("--device", "cpu", EXAMPLE, "in.tif", "psf.tif", "out.tif", 3)
    want = restoration.richardson_lucy(np.float64(volume), psf / psf.sum(), 3, clip=False)
    np.testing.assert_allclose(tifffile.imread(qc.folder / "out.tif"), want, atol=1e-5 * want.max())


@pytest.mark.unsanitized
def test_richardson_lucy_sharpens_the_drawn_volume(qc):
    before, after = map(float, re.findall(r"([\d.]+) dB", qc("--device", "cpu", EXAMPLE).stdout))
    assert after > before + 3
