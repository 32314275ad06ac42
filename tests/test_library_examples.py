"""The programs in examples/ against independent results."""

import re

import numpy as np
import pytest
from conftest import ROOT
from library_checks import Checks, sample
from PIL import Image
from scipy import ndimage, signal
from skimage import transform

EXAMPLES = ROOT / "examples"
GREY = sample((13, 21), "uint8").astype(float)


def neighbours(x, radius, mode="reflect"):
    """Each offset of a square with the image shifted by it."""
    padded = np.pad(x, radius, mode)
    for i, j in np.ndindex(2 * radius + 1, 2 * radius + 1):
        yield i - radius, j - radius, padded[i : i + len(x), j : j + x.shape[1]]


def weighted_mean(pairs):
    return sum(w * v for w, v in pairs) / sum(w for w, _ in pairs)


def bilateral(x):
    return weighted_mean(
        [(np.exp(-(i * i + j * j) / 4.5 - (v - x) ** 2 / 3200), v) for i, j, v in neighbours(x, 3)]
    )


def nonlocal_means(x):
    wide = np.pad(x, 3, "reflect")
    pairs = []
    for _, _, v in neighbours(wide, 2):
        excess = np.maximum(ndimage.uniform_filter((v - wide) ** 2, 3) - 2 * 40**2, 0)
        pairs.append((np.exp(-excess / 24**2), v))
    return weighted_mean(pairs)[3:-3, 3:-3]


def diffusion(x):
    for _ in range(3):
        steps = [v - x for i, j, v in neighbours(x, 1, "edge") if abs(i) + abs(j) == 1]
        x = x + 0.2 * sum(d / (1 + (d / 30) ** 2) for d in steps)
    return x


def total_variation(f):
    p, u = np.zeros((2, *f.shape)), f
    for _ in range(10):
        g = np.stack([np.diff(u, axis=0, append=u[-1:]), np.diff(u, axis=1, append=u[:, -1:])]) / 20
        p = (p - g / 4) / (1 + np.hypot(*g) / 4)
        u = f - 20 * (np.diff(p[0], axis=0, prepend=0) + np.diff(p[1], axis=1, prepend=0))
    return u


def wiener(x):
    """The regularised least-squares solution, with the blur as a dense matrix."""
    spikes = np.eye(x.size).reshape(-1, *x.shape)
    blur = np.stack([ndimage.convolve(spike, MASK, mode="wrap").ravel() for spike in spikes], axis=1)
    return np.linalg.solve(blur.T @ blur + 0.5 * np.eye(x.size), blur.T @ x.ravel()).reshape(x.shape)


def warp(x):
    i, j = np.indices(x.shape)
    return np.pad(x, 50, "reflect")[50 + i + j, 50 + 2 * j - x.shape[1] // 2]


def mandelbrot(_):
    i, j = np.indices((12, 24))
    c = -2.25 + 0.75j + (j - 1j * i) / 8
    z, steps = c, np.zeros(c.shape)
    for _ in range(9):
        inside = z.real**2 + z.imag**2 <= 4
        z, steps = np.where(inside, z * z + c, z), steps + inside
    return steps


def sobel(x):
    return np.hypot(ndimage.sobel(x, 0, mode="nearest"), ndimage.sobel(x, 1, mode="nearest"))


MASK = sample((3, 3))
CALLS = {
    "bilateral": ("bilateral(x, 1.5, 40)", bilateral),
    "conv2": ("convolve3x3(x, k)", lambda x: signal.convolve2d(x, MASK, "same")),
    "diffusion": ("diffuse(x, 30, 3)", diffusion),
    "mandelbrot": ("mandelbrot(12, 24, 9)", mandelbrot),
    "nonlocal_means": ("nonlocal_means(x, 40, 1, 2)", nonlocal_means),
    "sobel": ("sobel(x)", sobel),
    "tiled_product": ("tiled_product(x, transpose(x)[:, 0..4], 4)", lambda x: x @ x.T[:, :5]),
    "total_variation": ("denoise_tv(x, 20, 10)", total_variation),
    "warp": ("warp(reshape(x, size(x), 1))[:, :, 0]", warp),
    "wiener": ("wiener(x, k, 0.5)", wiener),
}


@pytest.mark.parametrize("name", CALLS)
def test_result(qc, device, name):
    call, expected = CALLS[name]
    checks = Checks(f'import "{name}.q"')
    checks.let(x=GREY, k=MASK)
    checks.equal(call, expected(GREY))
    checks.run(qc, device, "-I", EXAMPLES)


@pytest.mark.parametrize(
    "name", ["bilateral", "diffusion", "nonlocal_means", "total_variation", "wavelet_denoising", "wiener"]
)
def test_restoration_improves_the_drawn_picture(qc, name):
    output = qc("--device", "cpu", EXAMPLES / f"{name}.q", "", "out.png").stdout
    before, after = map(float, re.findall(r"([\d.]+) dB", output))
    assert after > before + 3
    assert Image.open(qc.folder / "out.png").size == (512, 384)


@pytest.mark.parametrize("name", ["conv2", "filter", "mandelbrot", "sobel", "warp"])
def test_a_picture_is_shown_without_arguments(qc, name):
    qc("--device", "cpu", EXAMPLES / f"{name}.q")
    assert np.array(Image.open(qc.folder / f"{name}-figure-1.png")).std() > 10


def test_tomography(qc, device):
    image, degrees = np.pad(GREY[:, :13], 6), np.arange(10) * 18.0
    sinogram = transform.radon(image, degrees).T
    other = sample(sinogram.shape)
    checks = Checks('import "tomography.q"')
    checks.let(x=image, s=sinogram, other=other)
    checks.do("angles = (0..9) * pi / 10")
    checks.equal("project(x, angles)", sinogram)
    checks.equal("filtered_back_projection(s, angles)", transform.iradon(sinogram.T, degrees))
    checks.equal("sum(x .* project_adjoint(other, angles))", np.sum(sinogram * other))
    checks.run(qc, device, "-I", EXAMPLES, tolerance=1e-4)


@pytest.mark.unsanitized
def test_tomography_improves_with_rounds(qc):
    output = qc("--device", "cpu", EXAMPLES / "tomography.q", "", "out.tif").stdout
    before, after = map(float, re.findall(r"([\d.]+) dB", output))
    assert after > before + 3 > 20
    assert Image.open(qc.folder / "out.tif").size == (256, 256)


def test_filter(qc, device):
    image = sample((9, 37, 3), "uint8")
    Image.fromarray(image).save(qc.folder / "in.png")
    output = qc("--device", device, EXAMPLES / "filter.q", "in.png", "out.png").stdout
    assert re.findall(r"\d+", output) == [str(image[:, :, 2].sum())] * 2
    expected = ndimage.correlate(image.astype(float), np.ones((11, 11, 1)) / 121, mode="mirror")
    assert np.abs(np.array(Image.open(qc.folder / "out.png")) - expected).max() < 0.501


def test_histogram_goes_on_after_a_bad_file(qc, device):
    folder = qc.folder / "my photos"
    folder.mkdir()
    images = {"colour.bmp": sample((31, 50, 3), "uint8"), "grey.bmp": sample((7, 5), "uint8")}
    for name, image in images.items():
        Image.fromarray(image).save(folder / name)
    (folder / "100%.bmp").write_text("BM and then nothing")
    paths = [folder / name for name in ["colour.bmp", "100%.bmp", "grey.bmp"]]
    run = qc("--device", device, EXAMPLES / "histogram.q", *paths, status=1)
    assert run.stdout == "50:31\n5:7\n"
    assert "100%.bmp" in run.stderr
    for name, image in images.items():
        planes = np.broadcast_to(np.atleast_3d(image), (*image.shape[:2], 3))
        counts = np.stack([np.bincount(planes[:, :, c].ravel(), minlength=256) for c in range(3)], axis=1)
        expected = 255 * (255 - np.arange(256)[:, None, None] < counts * 256 // counts.max())
        np.testing.assert_array_equal(Image.open(folder / f"hist_{name}"), expected)
