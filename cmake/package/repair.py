"""`auditwheel repair`, for a machine that has less than manylinux takes for granted."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from auditwheel import policy
from auditwheel.libc import Libc
from auditwheel.main import main

# A bare Debian has no X11, GLib or Expat. These it has, and GPU drivers need them in its own versions.
HOST_LIBRARIES = {"libc.so.6", "libm.so.6", "libresolv.so.2", "libgcc_s.so.1", "libstdc++.so.6"}


def narrow_policies(folder: Path) -> None:
    # auditwheel has no option for this, which is why requirements.txt pins its version.
    policies = json.loads(policy._POLICY_JSON_MAP[Libc.GLIBC].read_text())
    for each in policies:
        each["lib_whitelist"] = sorted(HOST_LIBRARIES.intersection(each["lib_whitelist"]))
    (folder / "policies.json").write_text(json.dumps(policies))
    policy._POLICY_JSON_MAP[Libc.GLIBC] = folder / "policies.json"


def prefer_openblas(folder: Path) -> None:
    # LAPACKE asks for these two, and OpenBLAS already holds all that is in them.
    openblas = subprocess.check_output(["pkg-config", "--variable=libdir", "openblas"], text=True).strip()
    for name in ("libblas.so.3", "liblapack.so.3"):
        (folder / name).symlink_to(Path(openblas, "libopenblas.so.0"))
    os.environ["AUDITWHEEL_LD_LIBRARY_PATH"] = str(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        narrow_policies(Path(scratch))
        prefer_openblas(Path(scratch))
        sys.argv.insert(1, "repair")
        sys.exit(main())
