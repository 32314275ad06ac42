"""Dask tasks that gather a window of a chunked array: some ranges of each dimension, laid end to end."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, product
from typing import Any

import dask.array as da
import numpy as np

Range = tuple[int, int]
Box = tuple[Range, ...]
Graph = dict[Any, Any]


def ranges_between(cuts: Sequence[int]) -> list[Range]:
    return list(zip(cuts[:-1], cuts[1:], strict=True))


def crop(box: Box, array: Any) -> Any:
    """A copy unless it is everything, so that a small part keeps no large chunk in memory."""
    part = np.asanyarray(array)[tuple(slice(*ends) for ends in box)]
    return part if part.size == array.size else part.copy()


def _join(counts: Sequence[int], is_written: bool, parts: list[Any]) -> Any:
    if any(np.ma.isMaskedArray(part) for part in parts):
        raise TypeError("qc would ignore the mask of a masked array: pass dask.array.ma.filled(x)")
    if len(parts) == 1:
        return parts[0].astype(parts[0].dtype.newbyteorder("="), order="C", copy=is_written)
    for count in reversed(counts[1:]):
        parts = [parts[start : start + count] for start in range(0, len(parts), count)]
    return np.block(parts)


class Chunked:
    def __init__(self, array: da.Array, name: str, graph: Graph) -> None:
        self.array = array
        self.cuts = [[0, *accumulate(sizes)] for sizes in array.chunks]
        self._name = name
        self._graph = graph

    def window(self, ranges: Sequence[Sequence[Range]], is_written: bool) -> Any:
        """A task that gives the window. One that `is_written` is never a chunk's own memory."""
        pieces = [list(self._pieces(cuts, wanted)) for cuts, wanted in zip(self.cuts, ranges, strict=True)]
        parts = [self._part(*zip(*piece, strict=True)) for piece in product(*pieces)]
        return partial(_join, [len(each) for each in pieces], is_written), parts

    @staticmethod
    def _pieces(cuts: list[int], ranges: Sequence[Range]) -> Iterator[tuple[int, Range]]:
        for start, stop in ranges:
            while start < stop:
                chunk = bisect_right(cuts, start) - 1
                end = min(stop, cuts[chunk + 1])
                yield chunk, (start - cuts[chunk], end - cuts[chunk])
                start = end

    def _part(self, index: tuple[int, ...], box: Box) -> Any:
        """A halo is cut in a task of its own, so that only it travels to another worker."""
        task = partial(crop, box), (self.array.name, *index)
        if all(ends == (0, sizes[i]) for ends, sizes, i in zip(box, self.array.chunks, index, strict=True)):
            return task
        key = (self._name, *index, *(end for ends in box for end in ends))
        self._graph[key] = task
        return key
