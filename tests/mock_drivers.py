"""Builds the drivers of tests/drivers, and makes machines of them."""

import subprocess

import pytest
from conftest import ROOT

# As NVIDIA's releases have them.
ARCHITECTURES = {
    11: "50,52,60,61,70,75,80,86",
    12: "50,52,60,61,70,75,80,86,89,90",
    13: "75,80,86,89,90,100,120",
}
NVRTC_FILES = {11: "libnvrtc.so.11.2", 12: "libnvrtc.so.12", 13: "libnvrtc.so.13"}


def build(source, output, *flags):
    flags = ["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", *flags]
    subprocess.run(["cc", *flags, ROOT / "tests/drivers" / source, "-o", output], check=True)


@pytest.fixture(scope="session")
def built_drivers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drivers")
    build("cuda.c", folder / "libcuda.so.1", "-Wl,-soname,libcuda.so.1")
    build("opencl.c", folder / "opencl.so")
    for major, architectures in ARCHITECTURES.items():
        build("nvrtc.c", folder / NVRTC_FILES[major], f"-DMAJOR={major}", f"-DARCHITECTURES={architectures}")
    return folder


class Machine:
    """Has no GPU until it is given one. Under its small thresholds, any work repays starting that."""

    def __init__(self, qc, built):
        self.qc, self.built = qc, built
        self.libraries = qc.folder / "libraries"
        self.libraries.mkdir()
        self.env = {
            "LD_LIBRARY_PATH": str(self.libraries),
            "OCL_ICD_VENDORS": str(self.libraries),
            "MOCK_LOG": str(qc.folder / "log"),
            "QC_CACHE_DIR": str(qc.folder / "cache"),
            "QC_SMALL_THRESHOLDS": "1",
        }

    def set(self, **settings):
        self.env |= {f"MOCK_{name.upper()}": str(value) for name, value in settings.items()}
        return self

    def with_usual_thresholds(self):
        del self.env["QC_SMALL_THRESHOLDS"]
        return self

    def with_nvrtc(self, major, folder=None):
        (folder or self.libraries).mkdir(parents=True, exist_ok=True)
        ((folder or self.libraries) / NVRTC_FILES[major]).symlink_to(self.built / NVRTC_FILES[major])
        return self

    def with_cuda(self, nvrtcs=(13,), **settings):
        (self.libraries / "libcuda.so.1").symlink_to(self.built / "libcuda.so.1")
        for major in nvrtcs:
            self.with_nvrtc(major)
        if nvrtcs:
            (self.libraries / "libnvrtc.so").symlink_to(NVRTC_FILES[max(nvrtcs)])
        return self.set(**settings)

    def with_opencl(self, **settings):
        self.env |= {"OCL_ICD_VENDORS": "pocl.icd", "LD_PRELOAD": str(self.built / "opencl.so")}
        self.env["ASAN_OPTIONS"] = "exitcode=99:use_sigaltstack=0:verify_asan_link_order=0:detect_leaks=0"
        return self.set(**settings)

    def run(self, script, device="auto", status=0):
        return self.qc.script(script, "--explain", device=device, status=status, env=self.env)

    def devices(self):
        return dict(line.split(maxsplit=1) for line in self.qc("devices", env=self.env).stdout.splitlines())

    @property
    def log(self):
        file = self.qc.folder / "log"
        return file.read_text().splitlines() if file.exists() else []


@pytest.fixture
def machine(qc, built_drivers):
    return Machine(qc, built_drivers)
