"""Times the workloads on `cpu` with 1, 2, 4, ... threads, and the hand-tuned filter likewise.

A shared host is slow for seconds at a time, so workloads and counts take turns for several rounds, and each
keeps its best time. It needs only Python, NumPy and gcc.
"""

import argparse
import ctypes
import os
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
from cpu_peers import with_c

HERE = Path(__file__).resolve().parent
WORKLOADS = (
    "filter11 conv3 gauss9 median3 sum histogram warp bilateral mandelbrot diffusion expression".split()
)
FILTER_SIDE = 2048


def time_qc(qc: Path, name: str, threads: int, cores: set[int]) -> float:
    script = HERE / f"{name}.q" if name in WORKLOADS else HERE / "suite" / f"{name}.q"
    command = [str(qc), "--device", "cpu", "--threads", str(threads), str(script)]
    os.sched_setaffinity(0, cores)  # OpenMP has bound this thread to one.
    return float(subprocess.check_output(command).split()[0])


def time_hand_tuned(threads: int) -> float:
    random = np.random.default_rng(1)
    image = random.random((FILTER_SIDE, FILTER_SIDE, 3), np.float32)
    work = with_c.filter11(image, random.random((11, 11), np.float32))
    with_c.library().omp_set_num_threads(ctypes.c_int(threads))
    times: list[float] = []
    end = time.perf_counter() + 0.5
    while (start := time.perf_counter()) < end or len(times) < 9:
        work()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[-9:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help="of bench/ or bench/suite, or hand_tuned")
    parser.add_argument("--qc", type=Path, default=HERE.parent / "build/bin/qc")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--least", type=int, default=1, help="the fewest threads to try")
    args = parser.parse_args()
    cores = os.sched_getaffinity(0)
    counts = sorted({min(args.least << power, len(cores)) for power in range(12)})
    names = args.workloads or ["hand_tuned", *WORKLOADS]
    best = {name: dict.fromkeys(counts, float("inf")) for name in names}
    for count in counts * args.rounds:
        for name, times in best.items():
            ms = time_hand_tuned(count) if name == "hand_tuned" else time_qc(args.qc, name, count, cores)
            times[count] = min(times[count], ms)
    print("| workload |", *(f"{count}, ms |" for count in counts), "speed-up |")
    print("|---|" + "--:|" * (len(counts) + 1))
    for name, times in best.items():
        speed_up = times[counts[0]] / times[counts[-1]]
        print(f"| {name} |", *(f"{ms:.3g} |" for ms in times.values()), f"{speed_up:.1f} |")


if __name__ == "__main__":
    main()
