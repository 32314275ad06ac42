"""Launches kernels on Dask arrays, which may be larger than memory and spread over machines."""

import operator
import pickle
import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate, product
from typing import Any

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph

from qc import Error, Function, _Dims
from qc._windows import Box, Chunked, Graph, crop, ranges_between
from qc.lib import _native

__all__ = ["map_kernel"]

_COMBINE = {
    "add": np.add,
    "mul": np.multiply,
    "min": np.fmin,
    "max": np.fmax,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
_FAN_IN = 8
_KEPT_JOBS = 4
_of_thread = threading.local()


@dataclass(frozen=True)
class _Job:
    """What a worker needs to prepare the launch again."""

    name: str
    pickled: bytes
    seed: int

    def split(self) -> Any:
        splits = vars(_of_thread).setdefault("splits", {})
        if self.name not in splits:
            if len(splits) == _KEPT_JOBS:
                del splits[next(iter(splits))]
            splits[self.name] = _native.Split(*pickle.loads(self.pickled))
            splits[self.name].seed = self.seed
        return splits[self.name]


def _run(
    box: Box, kept: dict[int, Box], small: Sequence[Any], job: _Job, arrays: list[Any]
) -> dict[Any, Any]:
    """Gives the written part of each array by its number, and under None the share of the outputs."""
    updates = [np.empty(shape, dtype) for shape, dtype in small]
    share = job.split().run(box, arrays + updates)
    written: dict[Any, Any] = {number: crop(part, arrays[number]) for number, part in kept.items()}
    return written | dict(enumerate(updates, len(arrays))) | {None: share}


def _outputs(job: _Job, shares: list[Any]) -> list[Any]:
    return _shaped(job.split().results(shares))


def _shaped(results: Any) -> list[Any]:
    return [array[0] if is_number else array for array, is_number in zip(*results, strict=True)]


def _fold(combine: str, arrays: list[Any]) -> Any:
    return reduce(_COMBINE[combine.lower()], arrays)


class _Launch:
    """Builds the graph: one task for each box of the grid, and the arrays that take their results."""

    def __init__(self, dims: _Dims, arguments: Sequence[Any], kernel: Function, chunks: Any) -> None:
        self.name = f"{kernel._name}-{uuid.uuid4().hex}"
        self.graph: Graph = {}
        self.arguments = [_localised(argument) for argument in arguments]
        distinct = {id(argument): argument for argument in self.arguments if isinstance(argument, da.Array)}
        self.large = [Chunked(x, f"halo{i}-{self.name}", self.graph) for i, x in enumerate(distinct.values())]
        has_block = np.ndim(dims) == 2
        grid = tuple(map(operator.index, np.atleast_2d(dims)[0]))
        sizes = self._grid_chunks(grid, chunks)
        recipe = [
            [d for d, each in enumerate(sizes) if len(each) > 1],
            kernel,
            [_stand_in(x) if isinstance(x, da.Array) else x for x in self.arguments],
            [self._describe(each.array) for each in self.large],
        ]
        self.split = _native.Split(dims if has_block else grid, *recipe)
        block = self.split.block()
        self.graph[f"job-{self.name}"] = _Job(
            self.name, pickle.dumps([[grid, block], *recipe]), self.split.seed
        )
        cuts = [
            sorted({0, extent, *(cut - cut % step for cut in accumulate(each))})
            for extent, step, each in zip(grid, block, sizes, strict=True)
        ]
        self.targets = sorted(self.split.targets())
        self.updated = [place for place, _, combine in self.split.targets() if combine]
        if not all(isinstance(self.arguments[place], np.ndarray) for place in self.updated):
            raise TypeError("an array that the kernel writes is a Dask or a NumPy array")
        self.written: list[list[tuple[Box, Any]]] = [[] for _ in self.large]
        self.keys = [self._add_box(i, box) for i, box in enumerate(product(*map(ranges_between, cuts)))]

    def _grid_chunks(self, grid: tuple[int, ...], chunks: Any) -> Any:
        if chunks is None:
            like = [each.array for each in self.large if each.array.shape[: len(grid)] == grid]
            chunks = max(like, key=lambda x: x.npartitions).chunks[: len(grid)] if like else "auto"
        return da.core.normalize_chunks(chunks, grid, dtype=np.complex128)

    def _describe(self, array: da.Array) -> Any:
        places = [place for place, argument in enumerate(self.arguments) if argument is array]
        return places, array.shape, [d for d, count in enumerate(array.numblocks) if count > 1]

    def _add_box(self, index: int, box: Box) -> Any:
        key = (self.name, index)
        targets = [self.arguments[place] for place, _, _ in self.targets]
        windows, kept = [], {}
        for number, (ranges, origins, written) in enumerate(self.split.needs(box)):
            chunked = self.large[number]
            windows.append(chunked.window(ranges, any(chunked.array is target for target in targets)))
            if written:
                kept[number] = tuple((a - o, b - o) for (a, b), o in zip(written, origins, strict=True))
                self.written[number].append((written, key))
        small = [(self.arguments[place].shape, self.arguments[place].dtype) for place in self.updated]
        self.graph[key] = partial(_run, box, kept, small), f"job-{self.name}", windows
        return key

    def _add_large(self, name: str, array: da.Array, access: str) -> Any:
        """The written boxes become chunks; what lies between them comes from the argument."""
        number = next(i for i, each in enumerate(self.large) if each.array is array)
        chunked, writers = self.large[number], dict(self.written[number])
        overlap = len(writers) < len(self.written[number])
        ranges = []
        for d, own_cuts in enumerate(chunked.cuts):
            spans = {box[d] for box in writers}
            ends = {end for span in spans for end in span}
            ends |= {cut for cut in own_cuts if not any(start < cut < stop for start, stop in spans)}
            ranges.append(ranges_between(sorted(ends)))
            overlap = overlap or not spans <= set(ranges[-1])
        if overlap:
            raise Error(
                f"{access} from different chunks of the grid may meet; let each position gather its own "
                "element, or pass an array that is only updated, such as a histogram, as a NumPy array"
            )
        for cell in product(*map(enumerate, ranges)):
            index, box = zip(*cell, strict=True)
            self.graph[(name, *index)] = (
                (operator.itemgetter(number), writers[box])
                if box in writers
                else chunked.window([[each] for each in box], False)
            )
        return tuple(tuple(stop - start for start, stop in each) for each in ranges)

    def _take(self, name: str, number: int | None) -> list[Any]:
        """A task for one item of each box's result, so that the rest need not wait in memory."""
        taken = {(f"share-{name}", i): (operator.itemgetter(number), key) for i, key in enumerate(self.keys)}
        self.graph.update(taken)
        return list(taken)

    def _add_small(self, name: str, place: int, combine: str) -> Any:
        array = self.arguments[place]
        keys = self._take(name, len(self.large) + self.updated.index(place))
        while len(keys) > _FAN_IN:
            level = {
                (f"fold-{name}", len(keys), i): (partial(_fold, combine), keys[i : i + _FAN_IN])
                for i in range(0, len(keys), _FAN_IN)
            }
            self.graph.update(level)
            keys = list(level)
        self.graph[(name,) + (0,) * array.ndim] = partial(_fold, combine), [array.copy(), *keys]
        return array.shape

    def results(self) -> list[da.Array]:
        made = []
        for place, access, combine in self.targets:
            name, array = f"argument{place}-{self.name}", self.arguments[place]
            chunks = (
                self._add_small(name, place, combine) if combine else self._add_large(name, array, access)
            )
            made.append((name, chunks, array))
        outputs = f"outputs-{self.name}"
        self.graph[outputs] = _outputs, f"job-{self.name}", self._take(outputs, None)
        for i, start in enumerate(_shaped(self.split.results([]))):
            name = f"output{i}-{self.name}"
            self.graph[(name,) + (0,) * start.ndim] = operator.itemgetter(i), outputs
            made.append((name, start.shape, start))
        sources: list[Any] = [each.array for each in self.large]
        graph = HighLevelGraph.from_collections(self.name, self.graph, sources)
        return [_array(graph, self.name, *each) for each in made]


def _array(graph: HighLevelGraph, layer: str, name: str, chunks: Any, like: Any) -> da.Array:
    """Dask wants an array's chunks in a layer of its name."""
    chunks = da.core.normalize_chunks(chunks, like.shape)
    indices = product(*(range(len(each)) for each in chunks))
    aliases: Graph = {(f"qc-{name}", *index): (name, *index) for index in indices}
    graph = HighLevelGraph(
        {**graph.layers, f"qc-{name}": aliases}, {**graph.dependencies, f"qc-{name}": {layer}}
    )
    return da.Array(graph, f"qc-{name}", chunks, meta=_stand_in(like))


def _stand_in(array: Any) -> Any:
    return np.empty((0,) * array.ndim, array.dtype.newbyteorder("="))


def _localised(argument: Any) -> Any:
    """A Dask array of no dimensions, such as an earlier launch's output, is computed now."""
    if not isinstance(argument, da.Array):
        return argument
    if np.isnan(argument.size):
        raise ValueError("the chunk sizes of an array are unknown: call its compute_chunk_sizes() first")
    return argument.compute() if argument.ndim == 0 or argument.size == 0 else argument


def map_kernel(dims: _Dims, *arguments_and_kernel: Any, chunks: Any = None) -> Any:
    """As qc.parallel_do, but lazy, and with Dask arrays among the arguments.

    No argument is changed. It returns a new Dask array for each argument that the kernel writes, then one for
    each output; several come as a tuple. `chunks` cuts the grid, by default as an array of its size is cut.
    """
    if not arguments_and_kernel or not isinstance(arguments_and_kernel[-1], Function):
        raise TypeError("the last argument of a launch is a kernel of a qc module")
    results = _Launch(dims, arguments_and_kernel[:-1], arguments_and_kernel[-1], chunks).results()
    return results[0] if len(results) == 1 else tuple(results) or None
