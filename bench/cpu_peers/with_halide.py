"""Each pipeline has a schedule written by hand. Halide's first index is an array's last."""

from typing import Any

import halide as hl
import numpy as np

from . import DIFFUSION_STEPS, MANDELBROT_SIDE, Array, Work

LANES = hl.get_host_target().natural_vector_size(hl.Float(32))
x, y, xi, yi, strip = (hl.Var(name) for name in ("x", "y", "xi", "yi", "strip"))


def func(value: Any) -> Any:
    made = hl.Func()
    made[x, y] = value
    return made


def by_strips(result: Any, vectors: int = 2) -> Any:
    return result.split(y, strip, y, 32).parallel(strip).vectorize(x, vectors * LANES)


def filling(out: Array, result: Any) -> Work:
    compiled, buffer = result.compile_to_callable([]), hl.Buffer(out)
    return lambda: (compiled(buffer), out)[1]


def mirror(i: Any, n: int) -> Any:
    folded = hl.max(i, -i)
    return hl.clamp(hl.min(folded, 2 * n - 2 - folded), 0, n - 1)


def filter11(image: Array, mask: Array) -> Work:
    n = len(image)
    source, w, r = hl.Buffer(image.reshape(n, 3 * n)), hl.Buffer(mask), hl.RDom([(0, 11), (0, 11)])
    column = hl.select((x >= 0) & (x < 3 * n), hl.likely(x), mirror(x / 3, n) * 3 + x % 3)
    padded, total = func(source[hl.clamp(column, 0, 3 * n - 1), mirror(y, n)]), func(hl.f32(0))
    total[x, y] += w[r.x, r.y] * padded[x + 3 * (r.x - 5), y + r.y - 5]
    result, rows = func(total[x, y]), LANES // 4
    result.tile(x, y, xi, yi, 4 * LANES, rows).vectorize(xi, LANES).unroll(xi).unroll(yi)
    result.split(y, strip, y, 32 // rows).parallel(strip)
    total.compute_at(result, x).vectorize(x, LANES).unroll(x).unroll(y)
    total.update().reorder(x, y, r.x, r.y).vectorize(x, LANES).unroll(x).unroll(y).unroll(r.x)
    padded.compute_at(result, strip).vectorize(x, LANES)
    return filling(np.empty((n, 3 * n), np.float32), result)


def conv3(source: Array, mask: Array) -> Work:
    padded, w = hl.BoundaryConditions.constant_exterior(hl.Buffer(source), 0), hl.Buffer(mask)
    total = sum(w[1 - m, 1 - k] * padded[x + m, y + k] for k in (-1, 0, 1) for m in (-1, 0, 1))
    return filling(np.empty_like(source), by_strips(func(total)))


def gauss9(source: Array) -> Work:
    weights = np.exp(-0.5 * np.arange(-4, 5) ** 2)
    taps = list(enumerate(map(hl.f32, weights / weights.sum()), -4))
    padded = hl.BoundaryConditions.mirror_interior(hl.Buffer(source))
    down = func(sum(w * padded[x, y + k] for k, w in taps))
    result = by_strips(func(sum(w * down[x + k, y] for k, w in taps)))
    down.compute_at(result, y).vectorize(x, LANES)
    return filling(np.empty_like(source), result)


def median3(source: Array) -> Work:
    def middle(a: Any, b: Any, c: Any) -> Any:
        return hl.max(hl.min(a, b), hl.min(hl.max(a, b), c))

    padded = hl.BoundaryConditions.mirror_interior(hl.Buffer(source))
    columns = [[padded[x + m, y + k] for k in (-1, 0, 1)] for m in (-1, 0, 1)]
    low, high = hl.max(*(hl.min(*c) for c in columns)), hl.min(*(hl.max(*c) for c in columns))
    median = middle(low, middle(*(middle(*c) for c in columns)), high)
    return filling(np.empty_like(source), by_strips(func(median)))


def warp(source: Array) -> Work:
    padded = hl.BoundaryConditions.mirror_interior(hl.Buffer(source))
    result = func(padded[2 * x - len(source) // 2, x + y])
    result.tile(x, y, xi, yi, 64, 64).parallel(y).vectorize(xi, LANES)
    return filling(np.empty_like(source), result)


def bilateral(source: Array) -> Work:
    padded = func(hl.BoundaryConditions.mirror_interior(hl.Buffer(source))[x, y])
    r, sums = hl.RDom([(-3, 7), (-3, 7)]), func((hl.f32(0), hl.f32(0)))
    v = padded[x + r.x, y + r.y]
    difference = v - padded[x, y]
    w = hl.exp(-hl.f32(r.x * r.x + r.y * r.y) / 8 - difference * difference / hl.f32(0.02))
    sums[x, y] = (sums[x, y][0] + w * v, sums[x, y][1] + w)
    result = by_strips(func(sums[x, y][0] / sums[x, y][1]))
    sums.compute_at(result, x).vectorize(x).update().vectorize(x)
    padded.compute_at(result, strip).vectorize(x, LANES)
    return filling(np.empty_like(source), result)


def mandelbrot() -> Work:
    # Halide has no loop that ends early, so every point takes all 256 steps.
    n, r = MANDELBROT_SIDE, hl.RDom([(0, 256)])
    state = func((hl.f32(0), hl.f32(0), hl.f32(0)))
    zx, zy, steps = (state[x, y][i] for i in range(3))
    goes_on = zx * zx + zy * zy < 4
    moved = (zx * zx - zy * zy + (3 * hl.f32(x) / n - 2), 2 * zx * zy + (3 * hl.f32(y) / n - 1.5))
    counted = steps + hl.select(goes_on & (r.x >= 0), hl.f32(1), hl.f32(0))
    state[x, y] = (hl.select(goes_on, moved[0], zx), hl.select(goes_on, moved[1], zy), counted)
    result = by_strips(func(state[x, y][2]), 4)
    state.compute_at(result, x).vectorize(x).update().vectorize(x)
    return filling(np.empty((n, n), np.float32), result)


def diffusion(start: Array) -> Work:
    source = hl.ImageParam(hl.Float(32), 2)
    u = hl.BoundaryConditions.repeat_edge(source)
    around = u[x + 1, y] + u[x - 1, y] + u[x, y + 1] + u[x, y - 1]
    # At this size Halide's thread pool costs more than it gains.
    step = (
        func(u[x, y] + hl.f32(0.2) * (around - 4 * u[x, y])).vectorize(x, LANES).compile_to_callable([source])
    )
    first = np.empty_like(start)
    buffers = hl.Buffer(first), hl.Buffer(np.empty_like(start))

    def work() -> Array:
        first[:] = start
        for i in range(DIFFUSION_STEPS):
            step(buffers[i % 2], buffers[1 - i % 2])
        return first

    return work


def expression(first: Array, second: Array) -> Work:
    a, b, n = hl.Buffer(first), hl.Buffer(second), len(first)
    r, partial = hl.RDom([(0, n // LANES)]), func(hl.f32(0))
    p, q = a[r.x * LANES + x, y], b[r.x * LANES + x, y]
    partial[x, y] += hl.sqrt(p * p + q * q) * hl.f32(p > 0.5)
    result = by_strips(func(partial[x, y]), 1).bound(x, 0, LANES)
    partial.compute_at(result, x).vectorize(x).update().vectorize(x)
    fill = filling(np.empty((n, LANES), np.float32), result)
    return lambda: fill().sum()
