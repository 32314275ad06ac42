"""The inputs and the checksum of _work.q."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import Work

Array = NDArray[Any]
Peers = Iterator[tuple[str, Work]]

F, U = np.float32, np.uint64


def scramble(count: int, salt: int) -> Array:
    h = (np.arange(count, dtype=np.uint32) + np.uint32(salt * 1000003)) * np.uint32(1103515245)
    h ^= h >> 15
    h *= np.uint32(739982445)
    h ^= h >> 12
    h *= np.uint32(695872825)
    h ^= h >> 15
    return (h & 0xFFFFFF).view(np.int32)


def noise(sizes: list[int], salt: int) -> Array:
    return (scramble(math.prod(sizes), salt).astype(F) / F(2**24)).reshape(sizes)


def photo(h: int, w: int, channels: int, salt: int = 1) -> Array:
    i, j, k = (a.astype(np.int32) for a in np.ogrid[:h, :w, :channels])
    v: Array = (scramble(h * w * channels, salt) >> 11).reshape(h, w, channels)
    v += 48 * abs((i & 511) - 256)
    v += 96 * abs(((j + 90 * k + 50 * salt) & 511) - 256)
    v += 256 * ((i ^ j) & 64)
    v = v.astype(F) / F(65536)
    return v.reshape(h, w) if channels == 1 else v


def pixels(n: int, channels: int, top: int = 256) -> Array:
    return (photo(n, n, channels) * top).astype(np.uint8 if top == 256 else np.uint16)


def checksum(y: Any) -> float:
    y = np.ravel(y)
    return float(np.sum(abs(y) * (1 + (scramble(y.size, 99) >> 21)).astype(F), dtype=np.float64))
