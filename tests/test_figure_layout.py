"""What is drawn around and beside the data: titles, colour bars, logarithmic axes and panels."""

import re

import numpy as np
import pytest
from matplotlib import colormaps
from PIL import Image
from scipy import ndimage
from test_figures import pixels, where

RED, BLUE, INK = (255, 0, 0), (0, 0, 255), (34, 34, 34)
SWATCHES = "red = zeros(30, 40, 3); red[:, :, 0] = 255; blue = red[:, :, [1, 1, 0]]\n"


def figures(qc, script, *flags):
    names = re.findall(r"wrote (\S+)", qc.script(SWATCHES + script, *flags, device="reference").stderr)
    return [pixels(qc.folder / name) for name in names]


def box(image, colour):
    """The top, bottom, left and right of the pixels of a colour."""
    rows, columns = where(image, colour)
    return rows.min(), rows.max() + 1, columns.min(), columns.max() + 1


def has(image, colour):
    return len(where(image, colour)[0]) > 20


def marks(image):
    """The centres of the red markers, from the left."""
    labels, count = ndimage.label(image[..., 0].astype(int) - image[..., 1] > 100, np.ones((3, 3)))
    return np.array(
        sorted(ndimage.center_of_mass(labels > 0, labels, range(1, count + 1)), key=lambda at: at[1])
    )


@pytest.mark.parametrize(("shape", "factor"), [((2, 3), 170), ((300, 401), 1), ((150, 2101), 1)])
def test_a_title_leaves_each_pixel_as_it_is(qc, shape, factor):
    source = np.random.default_rng(1).integers(0, 256, (*shape, 3), "uint8")
    source[..., 0], source[..., 1] = 255, source[..., 1] // 4
    Image.fromarray(source).save(qc.folder / "in.png")
    (image,) = figures(qc, 'imshow(imread("in.png")); title("Näher")')
    rows, columns = np.nonzero((image[..., 0] == 255) & (image[..., 1] < 64))
    inside = image[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    assert np.array_equal(inside, source.repeat(factor, 0).repeat(factor, 1))
    assert has(image[: rows.min()], INK) and not has(image[rows.max() + 1 :], INK)


def test_titles_wrap_stay_text_and_may_come_first(qc):
    script = f"""imshow(red); title("σ <b>"); imshow(red); title("σ")
        figure(); title("σ"); imshow(red)
        imshow(red); title("{"many words " * 12}"); imshow(red); title("{"W" * 3000}")"""
    tagged, short, ahead, long, endless = figures(qc, script)
    assert np.array_equal(short, ahead) and not np.array_equal(short, tagged)
    assert box(short, RED)[0] + 30 < box(long, RED)[0] < box(endless, RED)[0] < 160
    for image in (long, endless):
        top, _, left, right = box(image, INK)
        assert image.shape[1] == short.shape[1] and top > 0 and left > 0 and right < image.shape[1]


def test_a_colour_bar_shows_the_map_with_ticks_at_their_values(qc):
    image, off = figures(
        qc,
        'imshow(zeros(300, 300), [0, 9]); colormap("plasma"); colorbar(); clim([-0.5, 9.5])\n'
        'imshow(eye(2)); colorbar(); colorbar("off")',
    )
    assert off.shape == (2, 2)
    rows, columns = np.nonzero(np.ptp(image, axis=2) > 50)
    bar = image[rows.min() + 1 : rows.max() + 1, columns.max() - 3]
    expected = 255 * colormaps["plasma"](1 - (np.arange(1, 300) + 0.5) / 300)[:, :3]
    assert np.abs(bar - expected).max() < 0.51
    ticks = np.nonzero(image[:, columns.max() + 3, 0] < 128)[0] - rows.min()
    assert ticks == pytest.approx(15 + 30 * np.arange(10), abs=1)


def test_a_colour_bar_without_a_scale_warns(qc):
    errors = qc.script(SWATCHES + "imshow(red); colorbar()\nplot([1, 2]); colorbar()").stderr
    assert errors.count("no colour bar is drawn") == 2


def test_imagesc_places_pixels_at_their_coordinates_and_keeps_a_map(qc):
    script = """colormap([[0, 0, 1], [1, 1, 1]]); imagesc([10, 40], [5, 6], [[9, 9, 9, 9], [9, 9, -3, 9]])
        hold("on"); plot(30, 6, "ro"); hold("off")
        imagesc([[1, 2]]); figure(); imagesc([[1, 2]])"""
    marked, kept, fresh = figures(qc, script)
    top, bottom, left, right = box(marked, BLUE)
    assert marks(marked)[0] == pytest.approx([(top + bottom) / 2, (left + right) / 2], abs=2)
    assert has(kept, BLUE) and not has(fresh, BLUE) and has(fresh, (253, 231, 37))


def test_logarithmic_axes_space_powers_evenly(qc):
    script = """even = [1, 2, 3, 5]; powers = 10 .^ even; plot(even, even, "ro")
        semilogx(powers, even, "ro"); semilogy(even, powers / 1e9, "ro"); loglog(powers, powers .^ 2, "ro")
        semilogy(even[0..1], powers[0..1], "ro"); hold("on"); plot(even[2..3], powers[2..3], "ro")"""
    for image in figures(qc, script):
        at = marks(image)
        assert (at - at[0]) / (at[-1] - at[0]) == pytest.approx(np.c_[[0, 0.25, 0.5, 1]] * [1, 1], abs=0.005)


def test_values_without_a_logarithm_are_left_out_with_a_fix(qc):
    setup = "y = [1, 0, -5, nan, 100]\n"
    errors = qc.script(setup + 'semilogy(y, "ro")\nsemilogx(y)').stderr
    assert re.findall(r"leaves out (\d)", errors) == ["2", "1"]
    assert len(marks(pixels(qc.folder / "script-figure-1.png"))) == 2
    floor, x = re.findall(r"fix: .*?`(.*?)`", errors)
    assert "warning" not in qc.script(f"{setup}semilogy({floor})\nsemilogx({x}, y)").stderr


def test_limits(qc):
    (image,) = figures(qc, 'semilogy([1, 2, 30], [10, 100, 1], "ro"); xlim([0, 4]); ylim([1, 1000])')
    rows, columns = np.nonzero((image == 90).all(axis=2))
    top, right = np.bincount(rows)[:250].argmax(), columns.max()
    left = np.bincount(columns)[:400].argmax()
    bottom = 250 + np.bincount(rows)[250:].argmax()
    shares = (marks(image) - [top, left]) / [bottom - top, right - left]
    assert shares == pytest.approx(np.array([[2 / 3, 1 / 4], [1 / 3, 1 / 2]]), abs=0.005)


def test_awkward_data_still_gives_axes(qc):
    values = [
        "[7, 7]",
        "[nan, inf]",
        "[0, -1]",
        "[1e-320, 2e-320]",
        "[-1e308, 1e308]",
        "[1e-300, 1e308]",
        "[1, 1 + 1e-15]",
    ]
    script = "\n".join(f'imagesc({x}); colorbar("a"); loglog({x}, {x})' for x in values)
    images = figures(qc, script + "\nimagesc(int8(ones(9000, 1))); colorbar()", "--double")
    assert len(images) == 2 * len(values) + 1
    assert all(has(image, INK) and max(image.shape) < 2500 for image in images)


def test_panels_count_from_one_along_the_rows(qc):
    script = """subplot(2, 2, 2); imshow(red); subplot(223); imshow(blue); figure()
        subplot(2, 2, [3, 4]); plot([1, 1], "b"); xlabel("x")
        subplot(2, 2, 1); imshow(red); title("A"); sgtitle("All")"""
    grid, joined = figures(qc, script)
    rows, columns = np.array(grid.shape[:2]) // 2
    assert box(grid, RED)[1] < rows < box(grid, BLUE)[0] and box(grid, BLUE)[3] < columns < box(grid, RED)[2]
    _, bottom, _, right = box(joined, RED)
    top, _, left, far = box(joined, BLUE)
    assert bottom < top and right < joined.shape[1] / 2 and far - left > 0.75 * joined.shape[1]


def test_drawing_again_loses_nothing(qc):
    script = """for x = `red, blue'
            subplot(1, 2, 1); imshow(x); subplot(1, 2, 2); imshow(x)
        end
        subplot(1, 2, 1); imshow(red)
        imshow(blue); subplot(1, 3, 1); imshow(red)"""
    images = figures(qc, script)
    colours = [(has(image, RED), has(image, BLUE)) for image in images]
    assert colours == [(True, False), (False, True), (True, True), (False, True), (True, False)]
    assert images[3].shape == (30, 40, 3)


def test_each_panel_has_its_own_map_and_hold(qc):
    script = """subplot(1, 3, 1); imagesc(eye(2)); colormap([1, 0, 0]); hold("on")
        subplot(1, 3, 2); imagesc(eye(2)); colormap([0, 0, 1])
        subplot(1, 3, 3); plot([1, 2]); plot([2, 1])"""
    panels, alone = figures(qc, script)
    assert box(panels, RED)[3] < box(panels, BLUE)[2] and alone.shape == (500, 800, 3)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("for k = 0..1; subplot(1, 2, k); end", "subplot(1, 2, k + 1)"),
        ("subplot(2, 2, 5)", "counts from 1 to 4"),
        ("subplot(0, 2, 1)", "rows and columns"),
        ("subplot(2, 2)", "as in `subplot(1, 2, 1)`"),
        ('imshow(eye(2)); hold("on"); loglog([1, 2], [1, 2])', "over a picture"),
        ("imagesc([1, 2, 3], [0, 1], eye(2))", "coordinates of the columns"),
        ("plot([1, 2]); xlim([2, 1])", "low below high"),
    ],
)
def test_names_the_mistake(qc, script, cause):
    assert cause in qc("-e", script, status=1).stderr
