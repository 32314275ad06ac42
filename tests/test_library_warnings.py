"""The library warns where data is lost or a form is ambiguous: once for a place, and with a fix."""

import re
import subprocess

import numpy as np
import pytest
from conftest import QC
from PIL import Image

WARNINGS = {
    'imwrite("a.png", [[0, 256]])': '"uint16"',
    'imwrite("a.tif", [[-1, 70000]])': '"int"',
    'imwrite("a.jpg", [[0, 511.5]])': '"single"',
    'imwrite("a.tif", double([[nan, inf]]))': '"double"',
    'imwrite("a.tif", `eye(2), uint16(300 * eye(2))\')': '"uint16"',
    'imwrite("a.png", [[nan, 0.5]])': "255 * x",
    'imwrite("a.bmp", eye(70) > 0)': "255 * x",
    "cumsum(eye(2))": "cumsum(x, 1)",
    "cumprod(uint8(eye(3)))": "cumprod(x, 0)",
    "gaussian_filter(eye(9), 1, 5)": "gaussian_filter(x, sigma)",
    'gaussian_filter(eye(9), 1, [0, 7], "zero")': "gaussian_filter(x, sigma)",
    "lsolve(ones(3, 2), ones(3, 2))": "columns",
    "lsolve(complex(ones(2, 3), 1), [1, 1])": "rows",
    "lsolve(zeros(3, 2), [1, 2, 3])": "columns",
    "lsolve([[1, 1], [1, 1.0000001]], [1, 2])": "depend",
}
QUIET = """
imwrite("a.png", [[-300, 255]]); imwrite("a.png", [[511.0, nan]]); imwrite("a.png", zeros(2, 2))
imwrite("a.png", [[-0.5, 1]]); imwrite("a.png", eye(2), "uint8"); imwrite("a.png", [[999]], "uint8")
imwrite("a.pbm", eye(2)); imwrite("a.tif", `eye(2), 9 * eye(2)'); imread("a.tif", "pages")
cumsum(1..3); cumsum(ones(3, 1)); cumprod(ones(1, 3)); cumsum(5); cumsum(eye(2), 0)
gaussian_filter(eye(9), 9); gaussian_filter(eye(9), 1, [4, 4]); gaussian_filter(eye(9), 1, "zero")
lsolve([[1, 2, 3], [1, 0, 1]], [1, 2]); lsolve(zeros(0, 2), zeros(0, 1)); lsolve(eye(3, 2), zeros(3, 0))
"""
IMAGEJ = "ImageJ=1.54f\n"


@pytest.mark.parametrize(("call", "fix"), WARNINGS.items())
def test_each_place_warns_once(qc, call, fix):
    errors = qc.script(f"for k = 0..2\n  {call}\nend\nf = () -> {call}\nf(); f()", device="reference").stderr
    assert re.findall(r"script.q:(\d+):\d+: warning", errors) == ["2", "4"]
    assert fix in re.findall(r"fix: .*", errors)[0]


def test_two_calls_on_a_line_are_two_places(qc):
    assert qc.script("print cumsum(eye(2)) + cumprod(eye(2))").stderr.count("warning:") == 2


def test_ordinary_uses_are_quiet(qc):
    assert qc.script(QUIET, device="reference").stderr == ""


def test_a_long_pause_warns_before_it_waits():
    with subprocess.Popen([QC, "-e", "pause(100)"], stderr=subprocess.PIPE, text=True) as run:
        first_line = run.stderr.readline()
        run.kill()
    assert "warning: `pause` waits 100 seconds" in first_line


def read_tiff(qc, mode="L", arguments="", **options):
    image = Image.fromarray(np.uint8([[1, 2]])).convert(mode)
    image.save(qc.folder / "a.tif", **options)
    return qc.script(f'imread("a.tif"{arguments})').stderr


def test_imread_warns_of_what_it_leaves_out_or_applies(qc):
    second = {"save_all": True, "append_images": [Image.new("L", (2, 1))]}
    assert '"pages"' in read_tiff(qc, **second)
    assert "first page" in read_tiff(qc, arguments=', "pages"', description=IMAGEJ + "images=3\n")
    assert "colour table" in read_tiff(qc, "P", description=IMAGEJ)
    assert re.search("(?s)inversion.*volread", read_tiff(qc, description=IMAGEJ, tiffinfo={262: 0}))
    assert re.search("first page.*colour table", read_tiff(qc, "P", description=IMAGEJ, **second))


def test_imread_is_quiet_about_ordinary_files(qc):
    assert read_tiff(qc, "P") == ""
    assert read_tiff(qc, tiffinfo={262: 0}) == ""
    assert read_tiff(qc, description=IMAGEJ + "images=1\n") == ""
    assert read_tiff(qc, save_all=True, append_images=[Image.new("L", (1, 1))], tiffinfo={254: 1}) == ""


def test_a_damaged_second_page_does_not_spoil_the_first(qc):
    qc.script('imwrite("a.tif", `7 * ones(1, 2), ones(1, 2)\')')
    path = qc.folder / "a.tif"
    path.write_bytes(path.read_bytes()[:-100])
    assert qc.script('print imread("a.tif")').stdout == "[[7,7]]\n"


@pytest.mark.parametrize(
    ("body", "advises_update"),
    [
        ("h[int(x[pos])] = h[int(x[pos])] + 1", True),
        ("k = int(x[pos])\nc = h[k]\nh[k] = c + 2", True),
        ("h[0] = max(h[0], x[pos])", True),
        ("h[pos] = h[pos] + h[pos - 1]", False),
    ],
)
@pytest.mark.parametrize("flags", [["--check"], []])
def test_a_race_of_reading_and_writing_back_advises_an_update(qc, body, advises_update, flags):
    text = f"function [] = __kernel__ f(x, h, pos : int)\n{body}\nend\nparallel_do(4, zeros(4), zeros(4), f)"
    fix = re.search("fix: .*", qc.script(text, *flags, status=len(flags)).stderr)[0]
    assert ("+=" in fix) == advises_update
