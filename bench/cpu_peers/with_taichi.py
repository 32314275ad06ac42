"""Taichi reads a kernel's annotations as its own types, so kernels here use fields and have none."""

from typing import Any

import numpy as np
import taichi as ti

from . import DIFFUSION_STEPS, MANDELBROT_SIDE, Array, Work

ti.init(arch=ti.cpu, log_level=ti.ERROR)


def field(array: Array) -> Any:
    made = ti.field({"float32": ti.f32, "uint8": ti.u8, "int32": ti.i32}[array.dtype.name], array.shape)
    made.from_numpy(array)
    return made


def filling(out: Any, kernel: Any) -> Work:
    compiled = ti.kernel(kernel)
    return lambda: (compiled(), ti.sync(), out)[2]


@ti.func
def near(i: int, n: int) -> int:
    return ti.min(abs(i), 2 * n - 2 - abs(i))


def filter11(image: Array, mask: Array) -> Work:
    x, w, y, n = field(image), field(mask), field(image), len(image)

    def kernel():  # type: ignore[no-untyped-def]
        for i, j in ti.ndrange(n, n):
            total = ti.Vector([0.0, 0.0, 0.0])
            for k in range(11):
                for m in ti.static(range(11)):
                    for c in ti.static(range(3)):
                        total[c] += w[k, m] * x[near(i + k - 5, n), near(j + m - 5, n), c]
            for c in ti.static(range(3)):
                y[i, j, c] = total[c]

    return filling(y, kernel)


def conv3(source: Array, mask: Array) -> Work:
    x, w, y, n = field(source), field(mask), field(source), len(source)

    def kernel():  # type: ignore[no-untyped-def]
        for i, j in y:
            total = 0.0
            for k, m in ti.static(ti.ndrange((-1, 2), (-1, 2))):
                if 0 <= i + k < n and 0 <= j + m < n:
                    total += w[1 - k, 1 - m] * x[i + k, j + m]
            y[i, j] = total

    return filling(y, kernel)


def warp(source: Array) -> Work:
    x, y, n = field(source), field(source), len(source)

    def kernel():  # type: ignore[no-untyped-def]
        for i, j in y:
            y[i, j] = x[near((i + j) % (2 * n - 2), n), near((2 * j - n // 2) % (2 * n - 2), n)]

    return filling(y, kernel)


def bilateral(source: Array) -> Work:
    x, y, n = field(source), field(source), len(source)

    def kernel():  # type: ignore[no-untyped-def]
        for i, j in y:
            total, weights = 0.0, 0.0
            for k, m in ti.static(ti.ndrange((-3, 4), (-3, 4))):
                v = x[near(i + k, n), near(j + m, n)]
                w = ti.exp(-(k * k + m * m) / 8 - (v - x[i, j]) ** 2 / 0.02)
                total += w * v
                weights += w
            y[i, j] = total / weights

    return filling(y, kernel)


def mandelbrot() -> Work:
    n = MANDELBROT_SIDE
    y = field(np.zeros((n, n), np.float32))

    def kernel():  # type: ignore[no-untyped-def]
        for i, j in y:
            cx, cy, zx, zy, steps = 3 * j / n - 2, 3 * i / n - 1.5, 0.0, 0.0, 0
            while steps < 256 and zx * zx + zy * zy < 4:
                zx, zy, steps = zx * zx - zy * zy + cx, 2 * zx * zy + cy, steps + 1
            y[i, j] = steps

    return filling(y, kernel)


def diffusion(start: Array) -> Work:
    first, second, last = field(start), field(start), len(start) - 1

    @ti.kernel
    def two_steps():  # type: ignore[no-untyped-def]
        for u, v in ti.static([(first, second), (second, first)]):
            for i, j in v:
                across = u[i, ti.min(j + 1, last)] + u[i, ti.max(j - 1, 0)]
                down = u[ti.min(i + 1, last), j] + u[ti.max(i - 1, 0), j]
                v[i, j] = u[i, j] + 0.2 * (across + down - 4 * u[i, j])

    def work() -> Any:
        first.from_numpy(start)
        for _ in range(DIFFUSION_STEPS // 2):
            two_steps()
        ti.sync()
        return first

    return work


def expression(first: Array, second: Array) -> Work:
    a, b, total = field(first), field(second), ti.field(ti.f64, 1)

    def kernel():  # type: ignore[no-untyped-def]
        total[0] = 0
        for i in range(a.shape[0]):
            row = 0.0
            for j in range(a.shape[1]):
                row += ti.sqrt(a[i, j] ** 2 + b[i, j] ** 2) * (a[i, j] > 0.5)
            total[0] += row

    return filling(total, kernel)
