"""Times peers as _work.q times qc: a host clock around one call and the wait for the device."""

import gc
import statistics
import time
from collections.abc import Iterator
from typing import Any

import cupy as cp
import torch

from .. import Work, peers_of
from . import library, loops, pipelines
from .inputs import checksum


def median_ms(work: Work) -> tuple[float, Any]:
    times = []
    for _ in range(2 + 9):
        torch.cuda.synchronize()
        start = time.perf_counter()
        result = work()
        torch.cuda.synchronize()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[2:]), result


def measure(name: str, size: int) -> Iterator[tuple[str, float, float]]:
    for peer, work in (peers_of(name, size, [pipelines, loops, library]) or {}).items():
        ms, result = median_ms(work)
        yield peer, ms, checksum(result)


def release_memory() -> None:
    gc.collect()
    cp.get_default_memory_pool().free_all_blocks()
    torch.cuda.empty_cache()
