"""Checks an installed wheel, from the command and from Python. It needs nothing else.

python smoke.py [DEVICE...]
"""

import os
import pty
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import qc

HERE = Path(__file__).resolve().parent
COMMAND = [sys.executable, "-m", "qc"]
HOST_LIBRARIES = r"ld-linux|lib(c|m|resolv|gcc_s|stdc\+\+)\.so|linux-vdso"


def check_libraries():
    """The loader finds everything in the package, also where the machine has the same libraries."""
    package = Path(qc.__file__).resolve().parent
    binaries = [package / "bin/qc", *package.glob("lib/*.so"), *package.glob("lib/qc/*.so")]
    found = re.findall(r"\t(\S+) => (.*)", subprocess.check_output(["ldd", *binaries], text=True))
    foreign = {name for name, path in found if not path.startswith(str(package))}
    assert len(found) > 100 and all(re.match(HOST_LIBRARIES, name) for name in foreign), foreign


def check_command(device):
    done = subprocess.run(
        [*COMMAND, "--device", device, HERE / "smoke.q", HERE], capture_output=True, text=True
    )
    complaints = re.sub(r"wrote .*\n", "", done.stderr)
    assert (done.returncode, done.stdout, complaints) == (0, "all is well\n", ""), done


def check_python(device):
    module = qc.load(HERE / "smoke.q", device=device)
    module.main(str(HERE))
    x = np.random.default_rng(0).random((300, 300), dtype=np.float32)
    y = np.empty_like(x)
    qc.parallel_do(x.shape, x, y, module.blur)
    np.testing.assert_allclose(y[20, 30], x[15:26, 25:36].mean(), rtol=1e-4)
    np.testing.assert_allclose(module.fft2(x), np.fft.fft2(x), atol=0.1)
    np.testing.assert_allclose(module.svd(x)[:5], np.linalg.svd(x)[1][:5], rtol=1e-4)


def check_prompt():
    """Ctrl-A goes to the start of the line, which takes a line editor."""
    terminal, slave = pty.openpty()
    env = os.environ | {"TERM": "xterm", "XDG_STATE_HOME": os.getcwd(), "QC_GRAPHICS": "sixel"}
    with subprocess.Popen(COMMAND, stdin=slave, stdout=slave, stderr=slave, env=env) as prompt:
        os.close(slave)
        for keys, answer in [(b"", b"qc> "), (b"111\x016*\r", b"666"), (b"imshow(eye(9))\r", b"\x1bP")]:
            os.write(terminal, keys)
            shown = b""
            while answer not in shown:
                shown += os.read(terminal, 4096)
            assert b"terminal" not in shown, shown  # libedit's complaint about missing terminfo
        prompt.kill()


def main():
    signal.alarm(300)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["QC_CACHE_DIR"] = scratch
        check_libraries()
        check_prompt()
        for device in sys.argv[1:] or ["cpu"]:
            check_command(device)
            check_python(device)
    print(f"qc {qc.__version__} works in Python {sys.version.split()[0]}")


if __name__ == "__main__":
    main()
