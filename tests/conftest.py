import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
QC = os.environ.get("QC", str(ROOT / "build/bin/qc"))
DEVICES = os.environ.get("QC_TEST_DEVICES", "reference cpu opencl").split()
# The environment that undoes `lean_pocl`.
INSTALLED_POCL = {
    "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""),
    "POCL_WORK_GROUP_SPECIALIZATION": os.environ.get("POCL_WORK_GROUP_SPECIALIZATION", "1"),
}


class Qc:
    """Runs the built program in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *args, status=0, env=None, stdin="", timeout=300):
        run = subprocess.run(
            [QC, *map(str, args)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
        assert run.returncode == status, run.stderr
        return run

    def script(self, text, *flags, device="cpu", **options):
        (self.folder / "script.q").write_text(text)
        return self("--device", device, *flags, "script.q", **options)


def pytest_configure(config):
    config.addinivalue_line("markers", "unsanitized: limits memory, makes a cycle or is too slow under ASan")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["QC_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def lean_pocl():
    """Uses what tests/lean_pocl made, and has it compile a kernel once rather than for each size of group."""
    if folder := os.environ.get("QC_LEAN_POCL"):
        paths = [f"{folder}/lib/pocl", os.environ.get("LD_LIBRARY_PATH")]
        os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))
        os.environ["POCL_WORK_GROUP_SPECIALIZATION"] = "0"


@pytest.fixture
def qc(tmp_path):
    return Qc(tmp_path)


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param


@pytest.fixture
def pocl(qc):
    if not re.search(r"^opencl:0 .*not a GPU", qc("devices").stdout, re.M):
        pytest.skip("the first OpenCL device is not PoCL")
