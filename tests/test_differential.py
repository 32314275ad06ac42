"""A short, seeded run of the differential fuzzer; `./dev fuzz` runs it for long."""

import os
import subprocess
import sys

import pytest
from conftest import DEVICES, QC, ROOT


def fuzz(folder, way, count, *more, qc=QC):
    options = ["--qc", qc, "--ways", way, "--count", count, "--out", folder, "--jobs", 1, "--shrink", 1]
    command = [sys.executable, "-m", "tests.differential", *map(str, [*options, *more])]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("way", "count"),
    [("interpreter", 100), ("passes", 100), ("loops", 40), ("cpu", 100), ("opencl", 12), ("cuda", 40)],
)
def test_random_kernels_agree_with_the_reference_device(tmp_path, way, count):
    if way in ("cpu", "opencl", "cuda") and not any(device.startswith(way) for device in DEVICES):
        pytest.skip(f"{way} is not under test")
    count //= 5 if "ASAN_OPTIONS" in os.environ else 1
    run = fuzz(tmp_path, way, count)
    assert run.stdout.startswith(f"0 failed; programs run: {count} reference"), run.stdout + run.stderr


def spoiled(folder, script):
    wrong = folder / "wrong-qc"
    wrong.write_text(f"#!/bin/sh\n{script}\nexec '{QC}' \"$@\"\n")
    wrong.chmod(0o755)
    return wrong


@pytest.mark.unsanitized
def test_a_fault_in_classes_that_all_devices_share_is_found(tmp_path):
    wrong = spoiled(tmp_path, r"sed -i 's/\(\.[abcd]\) = /\1 += /' fuzz.q")
    run = fuzz(tmp_path, "passes", 5, "--classes", 1, "--shrink", 0, qc=wrong)
    assert " instead of " in run.stdout


@pytest.mark.unsanitized
def test_a_wrong_boundary_mode_is_found_and_shrunk(tmp_path):
    wrong = spoiled(tmp_path, """case "$*" in *--device*) sed -i "s/'mirror/'symmetric/g" fuzz.q ;; esac""")
    run = fuzz(tmp_path, "interpreter", 40, "--classes", 0, qc=wrong)
    assert run.returncode == 1
    seed = run.stdout.split()[1].rstrip(",")
    kernel = (tmp_path / f"{seed}.q").read_text().partition("__kernel__")[2].partition("_do(")[0]
    assert "'mirror" in kernel
    assert len(kernel.splitlines()) < 14
