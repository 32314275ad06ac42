"""The text that `qc compile` writes is for people: short, with their names, and right."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT
from embed.opencl_host import launch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from test_compile import assert_valid_opencl, compiled

BLUR = """function [] = main(path : string)
    photo = imread(path)
    mask = ones(11, 11) / 121
    soft = uninit(size(photo))
    function [blue : scalar] = __kernel__ blur(photo : cube'mirror, mask : mat, pos : ivec2)
        blue += photo[pos[0], pos[1], 2]
        colour = [0.0, 0.0, 0.0]
        for dy = -5..5
            for dx = -5..5
                colour += mask[dy + 5, dx + 5] * photo[pos[0] + dy, pos[1] + dx, 0..2]
            end
        end
        soft[pos[0], pos[1], 0..2] = colour
    end
    print parallel_do(size(photo, 0..1), photo, mask, blur)
end
"""
SHIFT = "function [] = __kernel__ shift(x : vec'{}, y : vec, by : int, pos : int); y[pos] = x[pos + by]; end"
PADDINGS = {"mirror": "reflect", "symmetric": "symmetric", "circular": "wrap", "clamped": "edge"}


def code_of(text):
    return [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith("//")]


def exported(qc, text):
    (qc.folder / "k.q").write_text(text)
    qc("compile", "--manifest", "k.q")
    return qc.folder


def kernel_in(folder):
    return (folder / "k.cl").read_bytes(), json.loads((folder / "k.json").read_text())["kernels"][0]


def check_blur(folder):
    """Its sizes have both a border and an interior."""
    random = np.random.default_rng(2)
    photo, mask = random.random((19, 77, 3), np.float32), random.random((11, 11), np.float32)
    soft = np.zeros_like(photo)
    outputs = launch(*kernel_in(folder), photo.shape[:2], photo=photo, mask=mask, soft=soft)
    assert_allclose(soft, ndimage.correlate(photo, mask[..., None], mode="mirror"), rtol=1e-5)
    assert_allclose(outputs["blue"], photo[..., 2].sum(), rtol=1e-6)


@pytest.mark.parametrize("target", ["opencl", "cuda"])
def test_a_filter_is_short_and_has_no_numbered_temporaries(qc, target):
    lines = code_of(compiled(qc, BLUR, "--target", target).stdout)
    code = "\n".join(lines)
    assert len(lines) <= 120 and max(map(len, lines)) <= 120
    assert re.findall(r"\w+_\d+\b", code) == []
    assert "colour1 += mask_value * photo[photo_pixel * photo_size2 + 1];" in code
    assert "mirror(pos1 + dx, photo_size1)" in code
    assert "pos0 >= 5 && pos0 + 5 < photo_size0" in code
    assert not re.search(r"[(&|] ?\d+L? [<>]", code)


def test_only_the_helpers_that_are_used_are_there(qc):
    text = compiled(qc, BLUR).stdout
    assert re.findall(r"^static inline \w+ (\w+)", text, re.M) == ["mirror", "lost_in_sum"]
    assert not re.search(r"#|NVIDIA|asm", text)


def test_a_comment_quotes_the_line_that_follows_it(qc):
    text = compiled(qc, BLUR).stdout
    assert re.search(r"// 8: for dy = -5\.\.5\n *for \(int dy = -5; dy <= 5; \+\+dy\)", text)
    assert not re.search(r"// \d+:.*\n *if \(is_interior", text)


def test_the_filter_is_right(qc):
    check_blur(exported(qc, BLUR))


@pytest.mark.unsanitized
@pytest.mark.parametrize("more", [[], ["--uninitialized", "--build-options", "-cl-opt-disable"]])
def test_the_filter_is_clean_under_oclgrind(qc, more):
    """Oclgrind cannot follow unwritten values through what its own optimiser emits."""
    log = exported(qc, BLUR) / "oclgrind.log"
    program = "import pathlib, sys, test_readable; test_readable.check_blur(pathlib.Path(sys.argv[1]))"
    checks = ["--data-races", "--inst-counts", "--log", log, *more]
    command = ["oclgrind", *checks, sys.executable, "-c", program, qc.folder]
    done = subprocess.run(command, cwd=ROOT / "tests", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "blur_kernel" in done.stdout
    assert log.read_text() == ""


@pytest.mark.parametrize("mode", PADDINGS)
def test_each_mode_is_a_helper_of_its_name(qc, mode):
    source, kernel = kernel_in(exported(qc, SHIFT.format(mode)))
    assert re.search(rf"x\[{mode}\(", source.decode())
    for length in (1, 2, 7):
        x, y = np.arange(1, length + 1, dtype=np.float32), np.zeros(length + 60, np.float32)
        launch(source, kernel, y.shape, x=x, y=y, by=-30)
        assert_array_equal(y, np.pad(x, 30, PADDINGS[mode]))


def test_a_variable_may_have_the_name_of_a_helper(qc):
    script = """function [] = __kernel__ k(x : vec'mirror, inside : vec, pos : int)
        mirror = x[pos - 1]
        inside[pos + 1] = mirror * mirror + x[pos + 2]
    end"""
    assert_valid_opencl(compiled(qc, script).stdout)
