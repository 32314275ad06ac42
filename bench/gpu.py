"""Times the workloads on an NVIDIA GPU beside their peers, and says which targets are met.

qc and the peers are timed alike: a host clock around one call and a wait for the device, and the median of 9
after a warm-up. The peers need CuPy and PyTorch; without them only qc's times are printed.
"""

import argparse
import importlib.util
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass
class Workload:
    side: int
    factor: float  # The target is this many times the peer's time...
    peer: str | None  # ...or, with None, the best peer's.
    opencl_factor: float | None = None


WORKLOADS = {
    "filter11": Workload(4096, 1.15, "hand-tuned", 1.3),
    "filter11_loops": Workload(4096, 1.15, "hand-tuned", 1.3),
    "conv3": Workload(8192, 1.3, "copy"),
    "gauss9": Workload(8192, 2.5, "copy"),
    "median3": Workload(8192, 2, "copy"),
    "sum": Workload(8192, 1.1, "CuPy"),
    "histogram": Workload(8192, 0.1, "PyTorch"),
    "warp": Workload(4096, 1, None),
    "bilateral": Workload(2048, 1, None),
    "mandelbrot": Workload(2048, 1, None),
    "diffusion": Workload(256, 1, None),
    "expression": Workload(4096, 1, None),
}


def time_qc(qc: str, device: str, name: str, side: int) -> float:
    command = [qc, "--device", device, str(HERE / f"{name}.q"), str(side)]
    return float(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout)


def time_peers(name: str, side: int, with_torch_compile: bool) -> dict[str, float]:
    if not all(map(importlib.util.find_spec, ("cupy", "torch"))):
        return {}
    import gpu_peers

    return gpu_peers.measure(name, side, with_torch_compile)


def verdict(workload: Workload, device: str, ms: float, peers: dict[str, float]) -> str:
    if not peers:
        return ""
    peer = workload.peer or min(peers, key=peers.__getitem__)
    factor = (
        workload.opencl_factor if device.startswith("opencl") and workload.opencl_factor else workload.factor
    )
    ratio = ms / peers[peer]
    return f"{ratio:.2f} x {peer}, target {factor:g}: {'met' if ratio <= factor else 'MISSED'}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"by default all of: {', '.join(WORKLOADS)}")
    parser.add_argument("--qc", default=str(HERE.parent / "build/bin/qc"))
    parser.add_argument("--devices", nargs="+", default=["cuda", "opencl"])
    parser.add_argument(
        "--no-torch-compile", action="store_true", help="leave out the slowest peer to prepare"
    )
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")

    for name in args.workloads or WORKLOADS:
        workload = WORKLOADS[name]
        peers = time_peers(name, workload.side, not args.no_torch_compile)
        print(f"{name} ({workload.side}): " + ", ".join(f"{peer} {ms:.3f}" for peer, ms in peers.items()))
        for device in args.devices:
            ms = time_qc(args.qc, device, name, workload.side)
            print(f"  {device:8}{ms:8.3f} ms  {verdict(workload, device, ms, peers)}", flush=True)


if __name__ == "__main__":
    main()
