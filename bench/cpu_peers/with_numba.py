from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import float32, prange

from . import DIFFUSION_STEPS, MANDELBROT_SIDE, Array, Work

parallel = numba.njit(parallel=True, fastmath=True, error_model="numpy")


def filling(out: Array, kernel: Callable[..., None], *inputs: Any) -> Work:
    compiled = parallel(kernel)
    return lambda: (compiled(*inputs, out), out)[1]


@numba.njit(inline="always")
def near(i: int, n: int) -> int:
    """Mirrors an index that is less than one length outside."""
    return min(abs(i), 2 * n - 2 - abs(i))


def filter11(image: Array, mask: Array) -> Work:
    def kernel(x: Array, w: Array, y: Array) -> None:
        n = len(x)
        for i in prange(n):
            for j in range(n):
                r = g = b = float32(0)
                for k in range(11):
                    for m in range(11):
                        row, column = near(i + k - 5, n), near(j + m - 5, n)
                        r += w[k, m] * x[row, column, 0]
                        g += w[k, m] * x[row, column, 1]
                        b += w[k, m] * x[row, column, 2]
                y[i, j, 0], y[i, j, 1], y[i, j, 2] = r, g, b

    return filling(np.empty_like(image), kernel, image, mask)


def conv3(x: Array, mask: Array) -> Work:
    def kernel(x: Array, w: Array, y: Array) -> None:
        n = len(x)
        for i in prange(n):
            for j in range(n):
                total = float32(0)
                for k in range(-1, 2):
                    for m in range(-1, 2):
                        if 0 <= i + k < n and 0 <= j + m < n:
                            total += w[1 - k, 1 - m] * x[i + k, j + m]
                y[i, j] = total

    return filling(np.empty_like(x), kernel, x, mask)


def sum(x: Array) -> Work:
    @parallel
    def total(x: Array) -> float:
        s = 0.0
        for i in prange(len(x)):
            s += x[i]
        return s

    return lambda: total(x.ravel())


def histogram(image: Array) -> Work:
    @parallel
    def count(pixels: Array, parts: int) -> Array:
        bins = np.zeros((parts, 3, 256), np.int32)
        for part in prange(parts):
            for i in range(len(pixels) * part // parts, len(pixels) * (part + 1) // parts):
                for c in range(3):
                    bins[part, c, pixels[i, c]] += 1
        return bins.sum(axis=0)

    return lambda: count(image.reshape(-1, 3), numba.get_num_threads())


def warp(x: Array) -> Work:
    def kernel(x: Array, y: Array) -> None:
        n = len(x)
        for i in prange(n):
            for j in range(n):
                y[i, j] = x[near((i + j) % (2 * n - 2), n), near((2 * j - n // 2) % (2 * n - 2), n)]

    return filling(np.empty_like(x), kernel, x)


def bilateral(x: Array) -> Work:
    def kernel(x: Array, y: Array) -> None:
        n = len(x)
        for i in prange(n):
            for j in range(n):
                total = weights = float32(0)
                for k in range(-3, 4):
                    for m in range(-3, 4):
                        v = x[near(i + k, n), near(j + m, n)]
                        w = np.exp(-float32(k * k + m * m) / float32(8) - (v - x[i, j]) ** 2 / float32(0.02))
                        total += w * v
                        weights += w
                y[i, j] = total / weights

    return filling(np.empty_like(x), kernel, x)


def mandelbrot() -> Work:
    def kernel(y: Array) -> None:
        n = len(y)
        for i in prange(n):
            for j in range(n):
                cx, cy = float32(3 * j / n - 2), float32(3 * i / n - 1.5)
                zx, zy, steps = float32(0), float32(0), 0
                while steps < 256 and zx * zx + zy * zy < float32(4):
                    zx, zy, steps = zx * zx - zy * zy + cx, float32(2) * zx * zy + cy, steps + 1
                y[i, j] = steps

    return filling(np.empty((MANDELBROT_SIDE, MANDELBROT_SIDE), np.float32), kernel)


def diffusion(start: Array) -> Work:
    @parallel
    def diffuse(u: Array) -> Array:
        v, last = np.empty_like(u), len(u) - 1
        for _ in range(DIFFUSION_STEPS):
            for i in prange(last + 1):
                above, row, below = u[max(i - 1, 0)], u[i], u[min(i + 1, last)]
                for j in range(last + 1):
                    around = row[min(j + 1, last)] + row[max(j - 1, 0)] + below[j] + above[j]
                    v[i, j] = row[j] + float32(0.2) * (around - float32(4) * row[j])
            u, v = v, u
        return u

    return lambda: diffuse(start.copy())


def expression(a: Array, b: Array) -> Work:
    @parallel
    def total(a: Array, b: Array) -> float:
        s = 0.0
        for i in prange(len(a)):
            s += np.sqrt(a[i] ** 2 + b[i] ** 2) * float32(a[i] > 0.5)
        return s

    return lambda: total(a.ravel(), b.ravel())
