"""Runs the cases on Mesa's rusticl, a second OpenCL compiler, which has no doubles and wants small groups.

A fixed quarter of them, unless QC_TEST_RUSTICL is `all`.
"""

import os
import re
import zlib

import pytest
import test_cases

LEFT_OUT = {
    "kernels/complex_updates_are_atomic": "llvmpipe ends a loop after 65,535 rounds",
    "volumes/bad_arguments_are_errors": "it catches the error that says what the device lacks",
}
NAMES = sorted(f"{path.parent.name}/{path.stem}" for path in test_cases.CASES.glob("*/[!_]*.q"))
SHARE = 1 if os.environ.get("QC_TEST_RUSTICL") == "all" else 4


@pytest.fixture(autouse=True)
def only_rusticl(monkeypatch):
    monkeypatch.setenv("RUSTICL_ENABLE", "llvmpipe")
    monkeypatch.setenv("OCL_ICD_VENDORS", "rusticl.icd")


def test_the_device_is_rusticl(qc):
    assert re.search(r"^opencl:0 +llvmpipe", qc("devices").stdout, re.M)


@pytest.mark.parametrize("name", [name for name in NAMES if zlib.crc32(name.encode()) % SHARE == 0])
def test_case(qc, name):
    if name in LEFT_OUT:
        pytest.skip(LEFT_OUT[name])
    try:
        test_cases.test_case(qc, "opencl", test_cases.CASES / f"{name}.q", "0")
    except AssertionError as failure:
        if "which opencl:0 does not have" not in str(failure):
            raise
        pytest.skip("it needs doubles or atomics of 64 bits")
