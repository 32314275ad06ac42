"""Runs one workload of the suite, in qc or in its peers, and gives up on it after a time."""

import json
import os
import select
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

FOLDER = Path(__file__).resolve().parent / "suite"
# Those of qc, of NVIDIA's driver and of PoCL.
CACHES = ("QC_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR")

PeerRuns = dict[str, tuple[float, float]]  # By peer: ms and checksum.


class Failure(Exception):
    pass


@dataclass
class Run:
    ms: float
    checksum: float
    first_ms: float
    peak_mb: float  # Of the host's memory.


def has_output(stream: IO[bytes], seconds: float) -> bool:
    """Whether it gives something, or ends, within that time."""
    return bool(select.select([stream], [], [], seconds)[0])


def run_qc(qc: Path, device: str, name: str, argument: int | Path, seconds: float) -> Run:
    command = [str(qc), "--device", device, f"{name}.q", str(argument)]
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {cache: f"{scratch}/{cache}" for cache in CACHES}
        # OpenBLAS chooses its own kernels, for qc and its peers alike.
        for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
            environment.pop(name, None)
        with subprocess.Popen(command, cwd=FOLDER, env=environment, stdout=subprocess.PIPE) as process:
            assert process.stdout
            if not has_output(process.stdout, seconds):  # A workload prints only at its end.
                process.kill()
                raise Failure(f"stopped after {seconds:g} s")
            words = process.stdout.read().split()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode or len(words) != 3:
        raise Failure(f"failed with status {process.returncode}")
    ms, checksum, first_ms = map(float, words)
    return Run(ms, checksum, first_ms, usage.ru_maxrss / 1024)


class Peers:
    """One process serves all workloads, since its libraries are slow to load. It is replaced if it hangs."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.process: subprocess.Popen[bytes] | None = None

    def run(self, name: str, size: int, seconds: float) -> PeerRuns:
        command, pipe = [sys.executable, "-m", "peers", self.kind], subprocess.PIPE
        if not self.process or self.process.poll() is not None:
            self.process = subprocess.Popen(command, cwd=FOLDER, stdin=pipe, stdout=pipe, bufsize=0)
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(f"{name} {size}\n".encode())
        is_ready = has_output(self.process.stdout, seconds)
        if is_ready and (answer := self.process.stdout.readline()):
            return json.loads(answer)
        print(f"the peers of {name} {'failed' if is_ready else 'were stopped'}", file=sys.stderr)
        self.close()
        return {}

    def close(self) -> None:
        if self.process:
            with self.process:
                self.process.kill()
        self.process = None
