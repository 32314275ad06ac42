"""Times the suite's workloads beside their peers, prints tables and can draw the README's chart.

qc and the peers take turns, and each keeps its best median of all rounds. Every run of qc starts with an
empty cache. A ratio is qc's time over the fastest peer's. The status is 1 if a workload failed, was stopped,
or has another checksum than a peer.
"""

import argparse
import importlib.util
import os
import re
import sys
from contextlib import closing
from pathlib import Path

from suite_results import Result, cells, draw_chart, load, print_report, save
from suite_runs import FOLDER, Failure, Peers, run_qc

GPU_SIZES = {
    name: int(size) for name, size in map(str.split, (FOLDER / "gpu-sizes.tsv").read_text().splitlines())
}
# By the workload with which each starts in that file.
GROUPS = {"harris": "pipelines", "matmul": "loops", "lib_sort": "library", "fib": "host"}


def group_of(name: str) -> str:
    names = list(GPU_SIZES)
    return [group for first, group in GROUPS.items() if names.index(first) <= names.index(name)][-1]


def usual_size(name: str, kind: str) -> int:
    if kind == "gpu":
        return GPU_SIZES[name]
    return int(re.findall(r"main\(n:int = (\d+)\)", (FOLDER / f"{name}.q").read_text())[0])


def chosen(words: list[str]) -> dict[str, int | None]:
    """The workloads that the words name, each with the size that was given for it."""
    sizes: dict[str, int | None] = {}
    for word in words or GROUPS.values():
        wanted, _, size = word.partition(":")
        names = [name for name in GPU_SIZES if wanted in (name, group_of(name))]
        if not names or not re.fullmatch(r"([1-9]\d*)?", size):
            raise ValueError(f"no such workload, group or size: {word}")
        sizes.update(dict.fromkeys(names, int(size) if size else None))
    return sizes


def take_turn(results: list[Result], peers: Peers, args: argparse.Namespace) -> None:
    """One workload: its peers, and then qc on each device where it has had no trouble."""
    name, size = results[0].name, results[0].size
    peer_runs = {} if args.no_peers else peers.run(name, size, args.peer_timeout)
    for result in results:
        run = None
        try:
            if not result.trouble:
                run = run_qc(args.qc.resolve(), result.device, name, size, args.timeout)
        except Failure as failure:
            result.trouble = str(failure)
        result.add(run, peer_runs)
        print("; ".join(f"{title}: {text}" for title, text in cells(result).items() if text), file=sys.stderr)


def measure(kind: str, devices: list[str], args: argparse.Namespace, done: list[Result]) -> None:
    turns = [
        [Result(device, group_of(name), name, size or usual_size(name, kind)) for device in devices]
        for name, size in args.workloads.items()
    ]
    with closing(Peers(kind)) as peers:
        for results in turns * args.rounds:
            take_turn(results, peers, args)
            done += [result for result in results if result not in done]
            if args.save:
                save(done, args.save)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench suite", description=__doc__)
    groups = ", ".join(GROUPS.values())
    parser.add_argument("workloads", nargs="*", help=f"NAME, NAME:SIZE or a group ({groups}); by default all")
    parser.add_argument("--qc", type=Path, default=FOLDER.parent.parent / "build/bin/qc")
    parser.add_argument("--devices", nargs="+", default=["cpu"], help="cpu, cuda[:N] or opencl[:N]")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one run of qc")
    parser.add_argument("--peer-timeout", type=float, default=180, help="seconds for one workload's peers")
    parser.add_argument("--no-peers", action="store_true", help="time only qc")
    parser.add_argument("--save", type=Path, help="where to keep the results, after each workload")
    parser.add_argument("--load", type=Path, nargs="+", help="report saved results, and measure nothing")
    parser.add_argument("--chart", type=Path, help="where to write the chart, as SVG")
    args = parser.parse_args()
    try:
        args.workloads = chosen(args.workloads)
        args.saved = load(args.load or [])
    except (ValueError, OSError) as error:
        parser.error(str(error))
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    needs_gpu_peers = not args.load and not args.no_peers and set(args.devices) != {"cpu"}
    if needs_gpu_peers and not all(map(importlib.util.find_spec, ("cupy", "torch"))):
        parser.error("the GPU's peers need CuPy and PyTorch; --no-peers times only qc")
    if not args.load and not os.access(args.qc, os.X_OK):
        parser.error(f"cannot run {args.qc}")
    return args


def main() -> int:
    args = parse_arguments()
    results = [result for name in args.workloads for result in args.saved if result.name == name]
    for kind in ("cpu", "gpu"):
        devices = [device for device in args.devices if (device == "cpu") == (kind == "cpu")]
        if devices and not args.load:
            measure(kind, devices, args, results)
    print_report(results)
    if args.chart and results:
        draw_chart(results, args.chart)
    return int(any(result.trouble for result in results))


if __name__ == "__main__":
    sys.exit(main())
