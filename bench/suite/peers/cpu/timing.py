"""Times peers as _work.q times qc: two calls, and then the median of nine, or of fewer if they are slow."""

import gc
import statistics
import time
from collections.abc import Iterator
from typing import Any

from .. import Work, peers_of
from . import array_library, filters, host, image_library, libc, nests, recurrences, resampling, time_steps
from .inputs import checksum

MODULES = [filters, resampling, recurrences, time_steps, nests, image_library, array_library, host]


def median_ms(work: Work) -> tuple[float, Any]:
    work()
    result = work()
    times: list[float] = []
    while len(times) < 9 and sum(times) < 1:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times), result


def measure(name: str, size: int) -> Iterator[tuple[str, float, float]]:
    for peer, work in peers_of(name, size, MODULES) or ():
        ms, result = median_ms(work)
        yield peer, ms, checksum(result)


def release_memory() -> None:
    gc.collect()
    libc.malloc_trim(0)
