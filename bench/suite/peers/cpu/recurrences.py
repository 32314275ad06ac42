"""Loops in which a step needs the one before."""

import cv2
import numba
import numpy as np
from numba import prange

from .for_numba import par, seq
from .inputs import Array, F, Peers, U, noise, photo, pixels


@par
def iir(im: Array, out: Array, a: np.float32) -> Array:
    h, w, _ = im.shape
    b = F(1) - a
    flat, src = out.reshape(h, w * 3), im.reshape(h, w * 3)
    for part in prange(2):
        lo, hi = part * w * 3 // 2, (part + 1) * w * 3 // 2
        flat[0, lo:hi] = src[0, lo:hi]
        for i in range(1, h):
            o, p, s = flat[i, lo:hi], flat[i - 1, lo:hi], src[i, lo:hi]
            for j in range(hi - lo):
                o[j] = b * p[j] + a * s[j]
        for i in range(h - 2, -1, -1):
            o, p = flat[i, lo:hi], flat[i + 1, lo:hi]
            for j in range(hi - lo):
                o[j] = b * p[j] + a * o[j]
    for i in prange(h):
        o = flat[i]
        r, g, u = o[0], o[1], o[2]
        for j in range(1, w):
            k = U(3 * j)
            r = b * r + a * o[k]
            g = b * g + a * o[k + U(1)]
            u = b * u + a * o[k + U(2)]
            o[k] = r
            o[k + U(1)] = g
            o[k + U(2)] = u
        for j in range(w - 2, -1, -1):
            k = U(3 * j)
            r = b * r + a * o[k]
            g = b * g + a * o[k + U(1)]
            u = b * u + a * o[k + U(2)]
            o[k] = r
            o[k + U(1)] = g
            o[k + U(2)] = u
    return out


def iir_blur(n: int) -> Peers:
    im = photo(n, n, 3)
    out = np.empty_like(im)
    yield "numba", lambda: iir(im, out, F(0.1))


@par
def equalise(im: Array, out: Array) -> Array:
    h, w = im.shape
    counts = np.zeros((8, 4, 256), np.int32)
    for part in prange(8):
        mine = counts[part]
        v = im[part * h // 8 : (part + 1) * h // 8].ravel()
        for j in range(v.size // 4):
            for k in range(4):
                mine[k, v[U(4 * j + k)]] += 1
        for j in range(v.size // 4 * 4, v.size):
            mine[0, v[j]] += 1
    curve = np.empty(256, np.uint8)
    run = 0
    for k in range(256):
        for part in range(8):
            for lane in range(4):
                run += counts[part, lane, k]
        curve[k] = int(run * 255.0 / (h * w) + 0.5)
    for i in prange(h):
        for j in range(w):
            out[i, j] = curve[im[i, j]]
    return out


def hist_eq(n: int) -> Peers:
    im = pixels(n, 1)
    dst = np.empty_like(im)
    yield "numba", lambda: equalise(im, dst)
    yield "opencv", lambda: cv2.equalizeHist(im, dst)


@seq
def summed(im: Array, s: Array) -> Array:
    for i in range(im.shape[0]):
        row = np.int32(0)
        for j in range(im.shape[1]):
            row += im[i, j]
            s[i + 1, j + 1] = s[i, j + 1] + row
    return s


def integral(n: int) -> Peers:
    im = pixels(n, 1)
    s = np.zeros((n + 1, n + 1), np.int32)
    yield "numba", lambda: summed(im, s)
    yield "opencv", lambda: cv2.integral(im, s, cv2.CV_32S)


@seq
def table(a: Array, b: Array, score: Array) -> Array:
    for j in range(len(b) + 1):
        score[0, j] = -2 * j
    for i in range(len(a)):
        above, row = score[i], score[i + 1]
        left = -2 * (i + 1)
        row[0] = left
        for j in range(len(b)):
            left = max(max(above[j] + (3 if a[i] == b[j] else -1), above[j + 1] - 2), left - 2)
            row[j + 1] = left
    return score


def needleman(n: int) -> Peers:
    a, b = ((noise([n], s) * 4).astype(np.int32) for s in (1, 2))
    score = np.zeros((n + 1, n + 1), np.int32)
    yield "numba", lambda: table(a, b, score)


def shortest(lengths: Array) -> Array:
    d = lengths.copy()
    n = len(d)
    via = np.empty(n, F)
    for k in range(n):
        for j in range(n):
            via[j] = d[k, j]
        for i in prange(n):
            row = d[i]
            first = row[k]
            for j in range(n):
                v = first + via[j]
                row[j] = v if v < row[j] else row[j]
    return d


paths, paths_in_order = par(shortest), numba.njit(fastmath=True)(shortest)


def floyd(n: int) -> Peers:
    lengths = np.floor(noise([n, n], 1) * 1024) + 1
    yield "numba", lambda: paths(lengths)
    yield "numba-one-thread", lambda: paths_in_order(lengths)


@seq
def keep_as_written(v: Array, out: Array) -> Array:
    count = 0
    for i in range(len(v)):
        if v[i] > 0.5:
            out[count] = v[i]
            count += 1
    return out


@par
def keep(v: Array, out: Array) -> int:
    """Counts each part, then stores without a branch."""
    n = len(v)
    ends = np.zeros(17, np.int64)
    for p in prange(16):
        part = v[p * n // 16 : (p + 1) * n // 16]
        count = 0
        for i in range(len(part)):
            count += part[i] > F(0.5)
        ends[p + 1] = count
    for p in range(16):
        ends[p + 1] += ends[p]
    for p in prange(16):
        k, last, at = U(ends[p]), U(ends[p + 1]), U(p * n // 16)
        while k < last:
            out[k] = v[at]
            k += U(v[at] > F(0.5))
            at += U(1)
    return ends[16]


def compact(n: int) -> Peers:
    v = noise([n], 1)
    out = np.zeros(n, F)
    yield "numba-as-written", lambda: keep_as_written(v, out)
    yield "numba", lambda: (keep(v, out), out)[1]
