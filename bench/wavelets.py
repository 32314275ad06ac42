"""Times `build_dwt` on the CPU beside PyWavelets' periodised transform of the same float32 image.

Both must agree. They take turns for several rounds, and keep the best of their median times.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pywt

FOLDER = Path(__file__).resolve().parent
TARGET = 3


def median_ms(work: Callable[[], object]) -> float:
    return 1000 * statistics.median(timeit.repeat(work, number=1, repeat=5))


def run_both(qc: Path, name: str, side: int, scales: int) -> tuple[list[float], bool]:
    """The forward and inverse times of qc, then those of PyWavelets; and whether the results agree."""
    with tempfile.TemporaryDirectory() as folder:
        command = [qc, "--device", "cpu", FOLDER / "wavelets.q", folder, side, scales, name]
        output = subprocess.check_output([str(word) for word in command])
        x, *results = (np.load(f"{folder}/{k}.npy") for k in range(3 * scales + 3))
    w = pywt.wavedec2(x, name, "periodization", scales)
    expected = [x, *(band for details in w[:0:-1] for band in details), w[0]]
    agrees = all(np.allclose(a, b, rtol=1e-5, atol=1e-5) for a, b in zip(results, expected, strict=True))
    forward = median_ms(lambda: pywt.wavedec2(x, name, "periodization", scales))
    inverse = median_ms(lambda: pywt.waverec2(w, name, "periodization"))
    return [*map(float, output.split()), forward, inverse], agrees


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qc", type=Path, default=FOLDER.parent / "build/bin/qc")
    parser.add_argument("--side", type=int, default=2048, help="of the image")
    parser.add_argument("--scales", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    print("| transform | qc, ms | PyWavelets, ms | times as fast | target |")
    print("|---|--:|--:|--:|---|")
    for name in ("db2", "db4", "db8"):
        runs = [run_both(args.qc, name, args.side, args.scales) for _ in range(args.rounds)]
        if not all(agrees for _, agrees in runs):
            sys.exit(f"the results differ for {name}")
        best = np.min([times for times, _ in runs], axis=0)
        for way, ms, peer_ms in zip(("forward", "inverse"), best[:2], best[2:], strict=True):
            verdict = f"{TARGET}, {'met' if peer_ms >= TARGET * ms else 'missed'}"
            print(
                f"| {name}, {way} | {ms:.1f} | {peer_ms:.1f} | {peer_ms / ms:.1f} | {verdict} |", flush=True
            )


if __name__ == "__main__":
    main()
