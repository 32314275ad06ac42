"""What a worker process does: check a batch, or shrink a failure. Both write failing programs to files."""

import os
import tempfile
import time
from collections import Counter
from dataclasses import replace

from .judge import Judge, OutOfTime, choose_flags
from .programs import BATCH, generate, script

SHRINKING_SECONDS = 120  # Each try at a program that does not end takes half a minute.


def batches(first, count):
    """They start at multiples of BATCH, so that a seed has the same options in every run."""
    starts = range(first - first % BATCH, first + count, BATCH)
    return [range(max(start, first), min(start + BATCH, first + count)) for start in starts]


def judge_for(arguments, seeds):
    flags = choose_flags(arguments.device, seeds[0] // BATCH)
    return Judge(os.path.abspath(arguments.qc), *flags, arguments.deadline)


def write(arguments, name, judge, programs, words):
    arguments.out.mkdir(parents=True, exist_ok=True)
    path = arguments.out / f"{name}.q"
    path.write_text(f"% {judge.command()}\n% {words}\n{script(programs)}")
    return path


def check_batch(arguments, seeds):
    """The Fault of each seed, or None where it agrees, and counts of fusions. Empty if time ran out."""
    judge, programs = (
        judge_for(arguments, seeds),
        [generate(seed, arguments.pipelines, arguments.classes) for seed in seeds],
    )
    try:
        faults = judge.faults(programs)
    except OutOfTime:
        return {}, Counter()
    for program in programs:
        if program.seed in faults:
            write(arguments, program.seed, judge, [program], faults[program.seed])
    fusions = Counter(kind for kinds in judge.fusions.values() for kind in kinds)
    fusions["pipelines"] = sum(program.is_pipeline for program in programs)
    return {seed: faults.get(seed) for seed in seeds}, fusions


def shrink_failure(arguments, seeds, seed):
    judge = judge_for(arguments, seeds)
    deadline = min(judge.deadline, time.time() + SHRINKING_SECONDS)
    try:
        with tempfile.TemporaryDirectory() as cache:
            shrunk = replace(judge, cache=cache, deadline=deadline).shrink(
                generate(seed, arguments.pipelines, arguments.classes)
            )
    except OutOfTime:
        return f"seed {seed}: no time was left to shrink it"
    if shrunk:
        program, fault = shrunk
        return f"seed {seed}: shrunk in {write(arguments, seed, judge, [program], fault)}"
    programs = [
        generate(earlier, arguments.pipelines, arguments.classes) for earlier in range(seeds[0], seed + 1)
    ]
    path = write(arguments, f"{seed}_batch", judge, programs, f"case {seed} is right when it runs alone")
    return f"seed {seed}: right when it runs alone; its batch is in {path}"
