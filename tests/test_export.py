"""Kernels in programs that have neither qc nor LLVM."""

import json
import subprocess

import numpy as np
import pytest
from conftest import ROOT
from embed.opencl_host import launch
from numpy.testing import assert_array_equal

FOLDER = ROOT / "tests/embed"


@pytest.mark.parametrize("compiler", ["cc -std=c99 -O2", "c++ -fopenmp -x c++"])
def test_plain_c_calls_an_object_file(qc, tmp_path, compiler):
    qc("compile", "--target", "object", "-o", "kernels.o", FOLDER / "kernels.q")
    flags = "-x none kernels.o -I. -Wall -Wextra -Werror -pedantic -lm".split()
    subprocess.run([*compiler.split(), FOLDER / "object.c", *flags], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out", text=True) == '100% "at" 255\n'


def test_an_opencl_host_follows_the_manifest(qc, tmp_path):
    qc("compile", "--manifest", "-o", "k.cl", FOLDER / "kernels.q")
    source = (tmp_path / "k.cl").read_bytes()
    kernels = {each["name"]: each for each in json.loads((tmp_path / "k.json").read_text())["kernels"]}

    x = np.random.default_rng(1).integers(0, 200, (71, 45, 3)).astype(np.float32)
    y = np.zeros_like(x)
    outputs = launch(source, kernels["blur"], x.shape[:2], x=x, y=y, offset=0.5)
    padded = np.pad(x, [(1, 0), (0, 1), (0, 0)], "reflect")
    assert_array_equal(y, 2 * (padded[:-1, :-1] + padded[1:, 1:]) + 0.5)
    assert outputs == {"s": x[..., 0].sum(), "top": x[..., 1].max(), "fault": None}

    values, bins = x.astype(np.uint8).ravel(), np.zeros(200, np.int32)
    assert launch(source, kernels["count"], values.shape, x=values, bins=bins) == {"fault": None}
    assert_array_equal(bins, np.bincount(values))
    assert launch(source, kernels["count"], values.shape, x=values, bins=bins[:199]) == {"fault": 10}


def test_the_cuda_manifest_names_each_entry_and_argument(qc, tmp_path):
    qc("compile", "--target", "cuda", "--manifest", "-o", "k.cu", FOLDER / "kernels.q")
    kernels = json.loads((tmp_path / "k.json").read_text())["kernels"]
    assert len(kernels) == 4
    for kernel in kernels:
        signature = (tmp_path / "k.cu").read_text().split(kernel["entry"] + "(")[1].split(")")[0]
        assert len(signature.split(",")) == len(kernel["arguments"])


@pytest.mark.parametrize(
    "flags", ["--target object -o -", "--manifest -o -", "--manifest --target ir", "--target object -o k.h"]
)
def test_a_second_file_needs_a_place_of_its_own(qc, tmp_path, flags):
    assert "error" in qc("compile", *flags.split(), FOLDER / "kernels.q", status=2).stderr
    assert not list(tmp_path.iterdir())
