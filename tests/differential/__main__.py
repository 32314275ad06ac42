"""Compares random kernels on the reference device with the same kernels run in other ways."""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from .class_programs import generate_with_classes
from .compare import WAYS, Judge, choose_ways, is_valid, script
from .forms import HOST, PLAIN
from .programs import generate

BATCH = 20  # Programs in one run of qc.


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("--qc", default=os.environ.get("QC", "build/bin/qc"), help="the program to test")
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--count", type=int, default=2000, help="how many programs")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS[:5], help="what to compare")
    parser.add_argument(
        "--classes", type=float, default=0.15, metavar="SHARE", help="of the programs, from 0 to 1"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument(
        "--out", type=Path, default=Path("build/differential"), help="where failing programs go"
    )
    parser.add_argument("--shrink", type=int, default=3, metavar="N", help="shrink the first N failures")
    return parser.parse_args()


def program_for(seed, class_share):
    has_classes = Random(f"kind {seed}").random() < class_share
    return generate_with_classes(seed) if has_classes else generate(seed)


def run_batch(arguments, seeds):
    """Returns how many programs ran in each way, and the failures."""
    random = Random(f"batch {seeds[0]}")
    judge = Judge(os.path.abspath(arguments.qc), ("--double",) * (random.random() < 0.1))
    programs = [program_for(seed, arguments.classes) for seed in seeds]
    expected = judge.expected(programs)
    failures = {
        p.seed: (judge, p, None, expected[p.seed]) for p in programs if not is_valid(expected[p.seed])
    }
    counts = Counter(reference=len(programs))
    for name in arguments.ways:
        remaining = {program.seed: program for program in programs if program.seed not in failures}
        ways = choose_ways(name, Random(f"{name} {seeds[0]}"))
        counts[name] = sum(not (ways[0].on_host and program.block) for program in remaining.values())
        for way in ways:
            for seed, words in judge.differences(list(remaining.values()), way, expected).items():
                failures.setdefault(seed, (judge, remaining[seed], way, words))
    return counts, list(failures.values())


def report(arguments, failure, shrink):
    judge, program, way, words = failure
    flags = " ".join(judge.flags + (way.flags if way else ("--check",)))
    print(
        f"seed {program.seed}, {'as loops, ' * bool(way and way.on_host)}{flags}: {words.strip()}", flush=True
    )
    if shrink:
        program = judge.shrink(program, way)
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / f"{program.seed}.q").write_text(f"%flags {flags}" + script([program]))
    if way and way.on_host:
        (arguments.out / f"{program.seed}_loops.q").write_text(f"%flags {flags}" + script([program], HOST))
    if program.around.definitions:
        (arguments.out / f"{program.seed}_plain.q").write_text("%flags --check" + script([program], PLAIN))


def main():
    arguments = parse_arguments()
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    batches = [seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)]
    counts, failed = Counter(), 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for batch_counts, failures in pool.map(lambda batch: run_batch(arguments, batch), batches):
            counts += batch_counts
            for failure in failures:
                report(arguments, failure, failed < arguments.shrink)
                failed += 1
    print(f"{failed} failed; programs run: " + ", ".join(f"{count} {name}" for name, count in counts.items()))
    return int(failed > 0)


sys.exit(main())
