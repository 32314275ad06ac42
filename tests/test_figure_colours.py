"""Colour maps, labels in colour, and the warning of a picture that is almost black."""

import re

import numpy as np
import pytest
from matplotlib import colormaps
from matplotlib.colors import hsv_to_rgb
from test_figures import pixels

RAMP = np.linspace(0, 1, 256)
FORMULAS = {
    "hot": np.stack([RAMP * 8 / 3, RAMP * 8 / 3 - 1, 4 * RAMP - 3], axis=1),
    "jet": np.stack(
        [np.interp(RAMP, np.array([-1, 1, 3, 5]) / 8 + at, [0, 1, 1, 0]) for at in (0.5, 0.25, 0)], axis=1
    ),
    "hsv": hsv_to_rgb(np.stack([RAMP, RAMP**0, RAMP**0], axis=1)),
}
VIRIDIS = np.round(255 * colormaps["viridis"](RAMP)[:, :3])
RED, GREEN, BLUE, BLACK, WHITE = [255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0], [255, 255, 255]


def shown(qc, script):
    """The first row of pixels of each figure."""
    names = re.findall(r"wrote (\S+)", qc.script(script, device="reference").stderr)
    return [pixels(qc.folder / name)[0].tolist() for name in names]


def test_named_maps(qc):
    exact = ["viridis", "magma", "inferno", "plasma", "gray"]
    names = [*exact, "turbo", *FORMULAS]
    rows = shown(qc, "\n".join(f'imshow(0..255); colormap("{name}")' for name in names))
    for name, row in zip(names, rows, strict=True):
        expected = FORMULAS[name].clip(0, 1) if name in FORMULAS else colormaps[name](RAMP)[:, :3]
        assert np.abs(row - 255 * expected).max() <= (0.501 if name in exact else 1.6), name


def test_coolwarm_meets_the_published_points(qc):
    (row,) = shown(qc, 'imshow(0..32, []); colormap(colormap("coolwarm", 33))')
    assert np.abs(row - 255 * colormaps["coolwarm"].resampled(33)(np.arange(33))[:, :3]).max() < 1


def test_each_row_of_a_matrix_takes_an_equal_share(qc):
    values = "[-inf, 0, 0.33, 0.34, 0.66, 0.67, 1, inf, nan], [0, 1]"
    rows = shown(qc, f"imshow({values}); colormap(eye(3)); imshow({values}); colormap(uint8(255 * eye(3)))")
    assert rows == [[RED, RED, RED, GREEN, GREEN, BLUE, BLUE, BLUE, BLACK]] * 2


def test_a_map_reaches_only_its_own_imshow(qc):
    script = """colormap(eye(3)); x = [0, 100, 255]; imshow(x)
        imshow(x); map = colormap("hot")
        imshow(x); x[:] = 0; colormap(flipud(colormap("viridis", 2))); clim([0, 150])
        imshow([7, 7], []); colormap(eye(3))"""
    high, low = VIRIDIS[-1].tolist(), VIRIDIS[0].tolist()
    assert shown(qc, script) == [[RED, GREEN, BLUE], [0, 100, 255], [high, low, low], [GREEN, GREEN]]


def test_labels_in_colour(qc):
    calls = {
        'label2rgb([0, 1, 2, 3, 4], eye(3), "k")': [BLACK, RED, GREEN, BLUE, RED],
        'label2rgb(uint8([0, 1, 9]), "viridis")': [WHITE, VIRIDIS[0].tolist(), VIRIDIS[-1].tolist()],
        'labeloverlay([100, 100], [0, 1], "Colormap", [1, 0, 0])': [[100] * 3, [178, 50, 50]],
        'labeloverlay([0.2, 1.1], [1, 0], "transparency", 0.8, "Colormap", [0, 0, 1])': [[41, 41, 92], WHITE],
        "labeloverlay(uint16([500, 1300, 4500]), [0, 0, 0])": [BLACK, [51] * 3, WHITE],
        "labeloverlay(reshape([9, 80, 200], [1, 1, 3]), [0])": [[9, 80, 200]],
    }
    assert shown(qc, "\n".join(f"imshow({call})" for call in calls)) == list(calls.values())


def test_default_colours_tell_labels_apart_and_stay_with_a_label(qc):
    many, one = shown(qc, "imshow(label2rgb(0..300)); imshow(label2rgb([7, 2000000000]))")
    assert len(set(map(tuple, many))) == 301 and one[0] == many[7]
    assert np.abs(np.diff(many, axis=0)).max(axis=1).min() > 100


def test_an_overshoot_warns_with_fixes_that_work(qc):
    setup = 'x = [[0, 0.2, 1, 1.25]]; path = "a.png"\n'
    errors = qc.script(setup + "imshow(x)\nimwrite(path, x)").stderr
    assert errors.count("almost black") == 2 and "1.25" in errors
    assert pixels(qc.folder / "script-figure-1.png").max() == 1
    fixes = re.findall(r"`(\w+\(.*?\))`", errors)
    assert shown(qc, setup + "\n".join(fixes)) == [[0, 51, 255, 255], [0, 41, 204, 255]]
    assert pixels(qc.folder / "a.png").tolist() == [[0, 51, 255, 255]]
    assert "warning" not in qc.script(setup + "\n".join(fixes)).stderr


def test_only_a_stray_value_warns(qc):
    stray = [
        "[0, 0.5, 1.02]",
        "[-0.3, 0.5, 1.9]",
        "[0.1, 0.2, 0.3, nan, 3.5]",
        "[0.5, 1, inf]",
        "1.1 * ones(2, 2, 3)",
    ]
    fine = ["[0, 1, 1.005]", "uint8([0, 1, 3])", "[0.0, 1, 2]", "[0.5, 2.5, 3.5]", "[0.5, 0, 0, 0, 0, 200]"]
    fine += ["[0.5, 9.5]", "zeros(2, 2)", "[nan, inf]", "[0, 0.5, 1.2], [0, 255]"]
    errors = qc.script("\n".join(f"imshow({x})" for x in stray + fine), device="reference").stderr
    assert re.findall(r":(\d+):1: warning", errors) == ["1", "2", "3", "4", "5"]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('colormap("parula")', "take one of viridis"),
        ("colormap(eye(4))", "three columns"),
        ("colormap([0.5, 1.5, 0])", "in 0..1"),
        ('colormap("hot", 0)', "count of colours"),
        ("colormap(jet)", 'colormap("viridis")'),
        ('colorbar("southoutside")', "always at the right"),
        ("clim([0, 1])", "needs a picture"),
        ("label2rgb([0, 0.5])", "whole numbers from 0, not 0.5"),
        ("label2rgb([-1, nan])", "not -1"),
        ("label2rgb(zeros(2, 2, 3))", "one slice"),
        ("labeloverlay(eye(3), eye(2))", "[3,3] and [2,2]"),
        ("labeloverlay(eye(2), eye(2), 0.3)", '"Transparency"'),
    ],
)
def test_names_the_mistake(qc, script, cause):
    assert cause in qc("-e", script, status=1).stderr
