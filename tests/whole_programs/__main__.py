"""Compares random programs in the interpreter with the same programs on a device, under small thresholds."""

import argparse
import math
import os
import sys
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from pathlib import Path

from .jobs import batches, check_batch, shrink_failure
from .judge import FUSIONS

PROGRESS_SECONDS = 15


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./dev fuzz programs", description=__doc__)
    parser.add_argument("--qc", default=os.environ.get("QC", "build/bin/qc"), help="the program to test")
    parser.add_argument("--device", default="cpu", help="cpu, opencl[:N], cuda[:N] or auto")
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--count", type=int, default=2000, help="how many programs")
    parser.add_argument(
        "--pipelines", type=float, default=0.5, metavar="SHARE", help="of the programs, from 0 to 1"
    )
    parser.add_argument(
        "--classes", type=float, default=0.3, metavar="SHARE", help="of those that are not pipelines"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument(
        "--out", type=Path, default=Path("build/whole_programs"), help="where failing programs go"
    )
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop after this long")
    parser.add_argument("--shrink", type=int, default=5, metavar="N", help="shrink the first N failures")
    arguments = parser.parse_args()
    if not os.access(arguments.qc, os.X_OK):
        parser.error(f"cannot run {arguments.qc}")
    if arguments.seed < 0 or arguments.jobs < 1:
        parser.error("--seed must be at least 0, and --jobs at least 1")
    if not (0 <= arguments.pipelines <= 1 and 0 <= arguments.classes <= 1):
        parser.error("--pipelines and --classes must be from 0 to 1")
    return arguments


def summary(totals, start):
    counts = ", ".join(f"{totals[kind]} {kind}" for kind in ("agree", "differs", "failed", "rejected"))
    return f"{totals.total()} programs in {time.time() - start:.0f} s: {counts}"


def fusion_summary(fusions, count):
    shares = (
        f"{fusions[kind]} {kind} ({fusions[kind] / max(count, 1):.0%})" for kind in ["pipelines", *FUSIONS]
    )
    return f"of all programs: {', '.join(shares)}"


def fuzz(arguments, totals, fusions, start):
    waiting = [(check_batch, seeds) for seeds in batches(arguments.seed, arguments.count)][::-1]
    running, to_shrink, last_progress = {}, arguments.shrink, start
    with ProcessPoolExecutor(arguments.jobs) as pool:
        while running or (waiting and time.time() < arguments.deadline):
            while waiting and len(running) < arguments.jobs and time.time() < arguments.deadline:
                job, *parameters = waiting.pop()
                running[pool.submit(job, arguments, *parameters)] = job, parameters[0]
            for future in wait(running, PROGRESS_SECONDS, FIRST_COMPLETED).done:
                job, seeds = running.pop(future)
                if job is shrink_failure:
                    print(future.result(), flush=True)
                    continue
                faults, fused = future.result()
                fusions.update(fused)
                for seed, fault in faults.items():
                    totals[fault.kind if fault else "agree"] += 1
                    if fault:
                        print(f"seed {seed} {fault}", flush=True)
                        waiting += [(shrink_failure, seeds, seed)] * (to_shrink > 0)
                        to_shrink -= 1
            if time.time() - last_progress >= PROGRESS_SECONDS:
                last_progress = time.time()
                print("so far,", summary(totals, start), flush=True)


def main():
    arguments, totals, fusions, start = parse_arguments(), Counter(), Counter(), time.time()
    arguments.deadline = start + arguments.seconds
    try:
        fuzz(arguments, totals, fusions, start)
    finally:
        print(fusion_summary(fusions, totals.total()))
        print(summary(totals, start))
    return int(totals["agree"] < totals.total() or not totals)


if __name__ == "__main__":
    sys.exit(main())
