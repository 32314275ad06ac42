"""Looks for cliffs: the cost of a multiply-add from 1 to 16 channels, and from radius 1 to 64.
The target is that no step costs more than 1.5 times the one before."""

import argparse
import itertools
from pathlib import Path

from cpu import HERE, output_of

SIDE = 1024
SERIES = {
    "channels": [(3, channels) for channels in range(1, 17)],
    "radius": [(radius, 1) for radius in range(1, 65)],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qc", type=Path, default=HERE.parent / "build/bin/qc")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--side", type=int, default=SIDE)
    parser.add_argument("--rounds", type=int, default=3, help="each form keeps its best median")
    args = parser.parse_args()

    def picoseconds(radius: int, channels: int) -> float:
        form = map(str, [radius, channels, args.side, "mirror", "rows", "scalar"])
        ms = float(output_of(args.qc.resolve(), "--device", args.device, "any_filter.q", *form))
        return float(1e9 * ms / (args.side**2 * channels * (2 * radius + 1) ** 2))

    for name, forms in SERIES.items():
        rounds = [[picoseconds(*form) for form in forms] for _ in range(args.rounds)]
        costs = [min(times) for times in zip(*rounds, strict=True)]
        step, at = max(
            (later / earlier, i) for i, (earlier, later) in enumerate(itertools.pairwise(costs), 2)
        )
        print(f"{name} 1 to {len(costs)}, ps for a multiply-add: {' '.join(f'{cost:.3g}' for cost in costs)}")
        print(f"the greatest step is {step:.2f}, to {at}")


if __name__ == "__main__":
    main()
