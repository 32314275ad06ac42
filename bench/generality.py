"""Shows that the filter's speed is general. Each form is held against the longer of two times: its
multiply-adds at the rate that qc reaches on filter11, and NumPy's copy of its data. The target is 1.5."""

import argparse
import itertools
import statistics
import timeit
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cpu import HERE, output_of

MODES = ["mirror", "safe", "symmetric", "circular", "clamped"]


def copy_ms(count: int) -> float:
    source, target = np.ones(count, np.float32), np.ones(count, np.float32)
    return 1000 * statistics.median(timeit.repeat(lambda: np.copyto(target, source), number=1, repeat=9))


def forms() -> Iterator[tuple[int, int, int, str, str, str]]:
    # The cycles have different lengths, so the forms meet in many combinations.
    sides, orders = itertools.cycle([2048, 2047, 2501, 1999]), itertools.cycle(["rows", "columns"])
    modes, elements = itertools.cycle(MODES), itertools.cycle(["scalar"] * 5 + ["uint8"] * 2)
    for radius, channels in itertools.product(range(1, 9), [1, 3, 4]):
        yield radius, channels, next(sides), next(modes), next(orders), next(elements)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qc", type=Path, default=HERE.parent / "build/bin/qc")
    parser.add_argument("--cpu-target", default="native")
    parser.add_argument("--rounds", type=int, default=3, help="each form keeps its best median")
    args = parser.parse_args()
    run = [args.qc.resolve(), "--device", "cpu", "--cpu-target", args.cpu_target]
    commands = [("filter11.q",), *(("any_filter.q", *map(str, form)) for form in forms())]
    rounds = [[float(output_of(*run, *command)) for command in commands] for _ in range(args.rounds)]
    filter11_ms, *times = np.min(rounds, axis=0)
    ms_per_product = filter11_ms / (2048 * 2048 * 3 * 121)

    print("| radius | channels | side | mode | outer loop | input | ms | ratio |")
    print("|--:|--:|--:|---|---|---|--:|--:|")
    for form, ms in zip(forms(), times, strict=True):
        radius, channels, side, *_ = form
        count = side * side * channels
        bound = max(count * (2 * radius + 1) ** 2 * ms_per_product, copy_ms(count))
        print(f"| {' | '.join(map(str, form))} | {ms:.1f} | {ms / bound:.2f} |")


if __name__ == "__main__":
    main()
