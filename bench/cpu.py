"""Times the workloads on the CPU beside their peers, prints a table and can draw a chart.

Each peer runs in a process of its own on qc's inputs, and must reach qc's result before it is timed. All take
turns for several rounds and keep their best median, since a shared machine has slow spells.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import chart
import numpy as np

HERE = Path(__file__).resolve().parent
LIBRARIES = {"opencv": "OpenCV", "halide": "Halide", "taichi": "Taichi", "numba": "Numba", "numpy": "NumPy"}
PEERS = LIBRARIES | {"c": "hand-tuned", "floor": "floor"}

# A multiple of one peer's time or, with None, of the best library's.
TARGETS: dict[str, tuple[float, str | None]] = {
    "filter11": (1.15, "c"),
    "filter11_loops": (1.15, "c"),
    "conv3": (1.25, "floor"),
    "gauss9": (0.5, "opencv"),
    "median3": (0.8, "opencv"),
    "sum": (0.5, "numpy"),
    "histogram": (0.6, "opencv"),
    "warp": (1, None),
    "bilateral": (1, None),
    "mandelbrot": (1, None),
    "diffusion": (1, None),
    "expression": (1, None),
}
SIDES = {"filter11": 2048, "filter11_loops": 2048, "bilateral": 2048, "mandelbrot": 2048, "diffusion": 256}

Times = dict[str, dict[str, float]]  # By peer, then by workload.


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, text=True, check=True).stdout


def time_qc(qc: Path, folder: Path) -> float:
    folder.mkdir(exist_ok=True)
    name = folder.name
    ms = float(output_of(qc, "--device", "cpu", f"{name}.q", str(SIDES.get(name, 4096)), folder))
    if name == "filter11_loops":  # It convolves where the peers correlate.
        np.save(folder / "1.npy", np.load(folder / "1.npy")[::-1, ::-1])
    return ms


def measure(qc: Path, names: list[str], peers: list[str], rounds: int) -> Times:
    best: Times = {who: {} for who in ["qc", *peers]}
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, name) for name in names]
        for who in list(best) * rounds:
            if who == "qc":
                times = {folder.name: time_qc(qc, folder) for folder in folders}
            else:
                times = json.loads(
                    output_of(sys.executable, "-m", "cpu_peers", who, *folders).splitlines()[-1]
                )
            best[who] = {name: min(ms, best[who].get(name, ms)) for name, ms in times.items()}
    return best


def best_library(times: Times, name: str) -> str:
    rivals = [peer for peer in LIBRARIES if name in times.get(peer, {})]
    return min(rivals, key=lambda peer: times[peer][name], default="")


def print_table(times: Times) -> None:
    print("| ms | " + " | ".join(PEERS.get(peer, peer) for peer in times) + " | ratio | target |")
    print("|---" + "|--:" * len(times) + "|---|---|")
    for name, ms in times["qc"].items():
        cells = [f"{column[name]:.1f}" if name in column else "" for column in times.values()]
        factor, peer = TARGETS[name][0], TARGETS[name][1] or best_library(times, name)
        if peer in times:
            ratio = ms / times[peer][name]
            cells += [f"{ratio:.2f} × {PEERS[peer]}", f"{factor:g}, {'met' if ratio <= factor else 'missed'}"]
        print(f"| {name} | " + " | ".join(cells) + " |")


def draw_chart(times: Times, path: Path) -> None:
    best = {name: best_library(times, name) for name in times["qc"]}
    bars = {
        name: chart.Bar(times[peer][name] / times["qc"][name], LIBRARIES[peer]) for name, peer in best.items()
    }
    chart.draw({"cpu": bars}, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"by default all of: {', '.join(TARGETS)}")
    parser.add_argument("--qc", type=Path, default=HERE.parent / "build/bin/qc")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="where to write the chart, as SVG")
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(TARGETS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    times = measure(args.qc.resolve(), args.workloads or list(TARGETS), args.peers, args.rounds)
    print_table(times)
    if args.chart:
        draw_chart(times, args.chart)


if __name__ == "__main__":
    main()
