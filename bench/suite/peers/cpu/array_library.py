"""Library calls that order, sum, select or make elements."""

import cv2
import numpy as np
from numba import prange

from .for_numba import par, seq
from .inputs import Array, F, Peers, U, noise, photo
from .recurrences import keep


def lib_sort(n: int) -> Peers:
    v = noise([n], 1)
    yield "numpy", lambda: np.sort(v)


def lib_median(n: int) -> Peers:
    v = noise([n], 1)
    yield "numpy", lambda: np.median(v)

    def select() -> float:
        p = np.partition(v, n // 2)
        return p[n // 2] if n % 2 else (p[n // 2] + p[: n // 2].max()) / 2

    yield "numpy-partition", select


@seq
def running(v: Array, out: Array) -> Array:
    t = F(0)
    for i in range(len(v)):
        t += v[i]
        out[i] = t
    return out


def lib_cumsum(n: int) -> Peers:
    v = noise([n], 1) - F(0.5)
    out = np.empty_like(v)
    yield "numpy", lambda: np.cumsum(v, out=out)
    yield "numba", lambda: running(v, out)


def lib_cumsum2d(n: int) -> Peers:
    a = noise([n, n], 1)
    t, out, s = np.empty_like(a), np.empty_like(a), np.empty((n + 1, n + 1), F)
    yield "numpy", lambda: np.cumsum(np.cumsum(a, 0, out=t), 1, out=out)
    yield "opencv", lambda: cv2.integral(a, s, cv2.CV_32F)[1:, 1:]


@par
def column_sums(a: Array) -> Array:
    parts = np.zeros((8, a.shape[1]), F)
    for p in prange(8):
        t = parts[p]
        for i in range(p * len(a) // 8, (p + 1) * len(a) // 8):
            row = a[i]
            for j in range(len(t)):
                t[j] += row[j]
    return parts


@par
def row_sums(a: Array, out: Array) -> Array:
    for i in prange(len(a)):
        t = F(0)
        for j in range(a.shape[1]):
            t += a[i, j]
        out[i] = t
    return out


@par
def channel_sums(v: Array, out: Array) -> None:
    for i in prange(len(out)):
        out[i] = v[U(3 * i)] + v[U(3 * i + 1)] + v[U(3 * i + 2)]


def lib_sum0(n: int) -> Peers:
    a = noise([n, n], 1)
    yield "numpy", lambda: a.sum(0)
    yield "numba", lambda: column_sums(a).sum(0)


def lib_sum1(n: int) -> Peers:
    a = noise([n, n], 1)
    out = np.empty(n, F)
    yield "numpy", lambda: a.sum(1)
    yield "numba", lambda: row_sums(a, out)


def lib_sum2(n: int) -> Peers:
    im = photo(n, n, 3)
    out = np.empty((n, n), F)
    yield "numba", lambda: (channel_sums(im.ravel(), out.ravel()), out)[1]


def lib_mask_select(n: int) -> Peers:
    v = noise([n], 1)
    out = np.empty_like(v)
    yield "numpy", lambda: v[v > 0.5]
    yield "numba", lambda: out[: keep(v, out)]


@par
def zero_above(v: Array, out: Array) -> Array:
    for i in prange(len(v)):
        out[i] = v[i]
    for i in prange(len(v)):
        out[i] = F(0) if out[i] > F(0.5) else out[i]
    return out


def lib_mask_assign(n: int) -> Peers:
    v = noise([n], 1)
    out = np.empty_like(v)

    def run() -> Array:
        w = v.copy()
        w[w > 0.5] = 0
        return w

    yield "numpy", run
    yield "numba", lambda: zero_above(v, out)


def lib_randn(n: int) -> Peers:
    rng, out = np.random.default_rng(1), np.empty(n, F)
    yield "numpy", lambda: rng.standard_normal(dtype=F, out=out)
    yield "opencv", lambda: cv2.randn(out, 0, 1)  # type: ignore[call-overload]
