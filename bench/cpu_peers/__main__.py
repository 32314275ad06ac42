"""Checks one peer's results against qc's and times it: python -m cpu_peers PEER FOLDER..."""

import importlib
import json
import statistics
import sys
import time
from pathlib import Path

import numpy as np

from . import Array, Work

WARM_UP_SECONDS = 0.5


def median_ms(work: Work) -> float:
    # A pool's threads take a while to spread over the cores.
    warm = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm:
        work()
    times: list[float] = []
    while len(times) < 9 and (len(times) < 3 or sum(times) < 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def agrees(name: str, result: Array, expected: Array) -> bool:
    close = np.isclose(result.reshape(expected.shape), expected, rtol=1e-4, atol=1e-5)
    # An escape time is chaotic on the set's edge, where a fused multiply-add changes it.
    return bool(close.mean() > 0.99 if name == "mandelbrot" else close.all())


def main() -> None:
    peer = importlib.import_module(f".with_{sys.argv[1]}", __package__)
    times = {}
    for folder in map(Path, sys.argv[2:]):
        prepare = getattr(peer, folder.name.removesuffix("_loops"), None)
        if prepare is None:
            continue
        *inputs, expected = (np.load(path) for path in sorted(folder.glob("*.npy")))
        work = prepare(*inputs)
        result = work()
        result = result.to_numpy() if hasattr(result, "to_numpy") else result
        if result is not None and not agrees(folder.name, np.asarray(result), expected):
            sys.exit(f"{sys.argv[1]} and qc disagree on {folder.name}")
        times[folder.name] = median_ms(work)
    print(json.dumps(times))


main()
