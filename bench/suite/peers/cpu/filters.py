"""Chains of filters that keep an image's size."""

from typing import Any

import cv2
import halide as hl
import numpy as np

from .. import Work
from .for_halide import (
    LANES,
    c,
    edge,
    edge_rgb,
    f32,
    func,
    luminance,
    realise,
    strips,
    total,
    u16,
    x,
    xi,
    xo,
    y,
    yi,
    yo,
)
from .inputs import Array, F, Peers, photo, pixels


def harris(n: int) -> Peers:
    im = photo(n, n, 3)
    g = luminance(edge_rgb(im))
    k = f32(1 / 12)
    gx = func(
        (x, y),
        (
            g[x + 1, y - 1]
            - g[x - 1, y - 1]
            + 2 * (g[x + 1, y] - g[x - 1, y])
            + g[x + 1, y + 1]
            - g[x - 1, y + 1]
        )
        * k,
    )
    gy = func(
        (x, y),
        (
            g[x - 1, y + 1]
            - g[x - 1, y - 1]
            + 2 * (g[x, y + 1] - g[x, y - 1])
            + g[x + 1, y + 1]
            - g[x + 1, y - 1]
        )
        * k,
    )

    def box(a: Any, b: Any) -> Any:
        return total(a[x + i, y + j] * b[x + i, y + j] for i in (-1, 0, 1) for j in (-1, 0, 1))

    sxx, syy, sxy = box(gx, gx), box(gy, gy), box(gx, gy)
    out = func((x, y), sxx * syy - sxy * sxy - f32(0.04) * (sxx + syy) * (sxx + syy))
    strips(out, 64, LANES, g, gx, gy)
    gx.compute_with(gy, x)
    yield "halide", realise(out, np.empty((n, n), F))
    yield (
        "opencv",
        lambda: cv2.cornerHarris(
            cv2.cvtColor(im, cv2.COLOR_RGB2GRAY), 3, 3, 0.04, borderType=cv2.BORDER_REPLICATE
        ),
    )


harris_arrays = harris


def unsharp(n: int) -> Peers:
    im = photo(n, n, 3)
    src = hl.Buffer(im)
    taps = np.exp(-(np.arange(7) ** 2) / (2 * 1.5**2))
    taps /= 2 * taps.sum() - taps[0]
    g = luminance(edge_rgb(im))
    by = func(
        (x, y),
        total([f32(taps[0]) * g[x, y]] + [f32(taps[k]) * (g[x, y - k] + g[x, y + k]) for k in range(1, 7)]),
    )
    bx = total(
        [f32(taps[0]) * by[x, y]] + [f32(taps[k]) * (by[x - k, y] + by[x + k, y]) for k in range(1, 7)]
    )
    ratio = func((x, y), (2 * g[x, y] - bx) / (g[x, y] + f32(0.01)))
    out = func((c, x, y), src[c, x, y] * ratio[x, y])
    out.bound(c, 0, 3).unroll(c)
    strips(out, 128, LANES, g, by, ratio)
    yield "halide", realise(out, np.empty_like(im))


def stencil_chain(n: int) -> Peers:
    im = photo(n, n, 1)
    w = (np.arange(25).reshape(5, 5) + 1).astype(F) / F(325)
    s = hl.Buffer(im)
    for _ in range(2):  # eight stages at a time, in overlapping tiles
        stages = [func((x, y), hl.BoundaryConditions.repeat_edge(s, [(0, n), (0, n)])[x, y])]
        for _ in range(8):
            p = stages[-1]
            stages.append(
                func(
                    (x, y),
                    total(
                        f32(float(w[j + 2, i + 2])) * p[x + i, y + j]
                        for j in range(-2, 3)
                        for i in range(-2, 3)
                    ),
                )
            )
        s = stages[-1]
        s.compute_root().tile(x, y, xo, yo, x, y, 320, 160).parallel(yo)
        stages[0].compute_at(s, xo).vectorize(x, LANES)
        for t in stages[1:-1]:
            t.compute_at(s, xo)
        for t in stages[1:]:
            t.tile(x, y, xi, yi, LANES, 4).vectorize(xi).unroll(yi)
    yield "halide", realise(s, np.empty_like(im))
    a, b = np.empty_like(im), np.empty_like(im)

    def run() -> Array:
        for k in range(16):
            cv2.filter2D(
                im if k == 0 else (b, a)[k % 2], -1, w, (a, b)[k % 2], borderType=cv2.BORDER_REPLICATE
            )
        return b

    yield "opencv", run


def nlmeans(n: int) -> Peers:
    im = photo(n, n, 1)
    dx, dy = hl.Var("dx"), hl.Var("dy")
    r = hl.RDom([(-3, 7), (-3, 7)])
    src = func((x, y), edge(im)[x, y])
    t = src[x, y] - src[x + dx, y + dy]
    d = func((x, y, dx, dy), t * t)
    e = func((x, y, dx, dy), total(d[x, y + k, dx, dy] for k in range(-3, 4)))
    w = hl.fast_exp(total(e[x + k, y, r.x, r.y] for k in range(-3, 4)) * f32(-1 / (49 * 0.12**2)))
    acc = func((x, y), (f32(0), f32(0)))
    acc[x, y] = (acc[x, y][0] + w * src[x + r.x, y + r.y], acc[x, y][1] + w)
    out = func((x, y), acc[x, y][0] / acc[x, y][1])
    out.tile(x, y, xo, yo, x, y, 128, 16).parallel(yo).vectorize(x, LANES)
    src.compute_at(out, xo).vectorize(x, LANES)
    acc.compute_at(out, xo).vectorize(x, LANES)
    acc.update().reorder(x, y, r.x, r.y).vectorize(x, LANES)
    e.compute_at(acc, r.x).tile(x, y, xi, yi, LANES, 8, hl.TailStrategy.RoundUp).vectorize(xi).unroll(yi)
    yield "halide", realise(out, np.empty_like(im))


def by_doubling(f: Any, side: int, axis: int, op: Any, stages: list[Any]) -> Any:
    """The extreme over a window in log2(side) steps."""

    def at(g: Any, k: Any) -> Any:
        return g[x + k, y] if axis == 0 else g[x, y + k]

    span = 1
    while 4 * span <= side:
        f = func((x, y), op(op(at(f, 0), at(f, span)), op(at(f, 2 * span), at(f, 3 * span))))
        span *= 4
        stages.append(f)
    value = at(f, side - span - side // 2)
    for k in range(0, side - span, span):
        value = op(value, at(f, k - side // 2))
    return func((x, y), value)


def square_extreme(im: Array, side: int, op: Any) -> Work:
    stages: list[Any] = []
    down = by_doubling(edge(im), side, 1, op, stages)
    stages.append(down)
    out = by_doubling(down, side, 0, op, stages)
    strips(out, 256, LANES * 4 // im.itemsize, *stages)
    return realise(out, np.empty_like(im))


def max_filter(n: int) -> Peers:
    im = photo(n, n, 1)
    dst = np.empty_like(im)
    yield "halide-log-steps", square_extreme(im, 53, hl.max)
    yield "opencv", lambda: cv2.dilate(im, np.ones((53, 53), np.uint8), dst)


def demosaic(n: int) -> Peers:
    im = pixels(n, 1, 4096)
    dst = np.empty((n, n, 3), np.uint16)
    p = func((x, y), hl.BoundaryConditions.mirror_interior(hl.Buffer(im))[x, y])

    def r(i: Any, j: Any) -> Any:
        return p[x + i, y + j]

    here, across, upright = r(0, 0), (r(-1, 0) + r(1, 0) + 1) >> 1, (r(0, -1) + r(0, 1) + 1) >> 1
    cross, corners = (
        (r(-1, 0) + r(1, 0) + r(0, -1) + r(0, 1) + 2) >> 2,
        (r(-1, -1) + r(1, -1) + r(-1, 1) + r(1, 1) + 2) >> 2,
    )

    def pick(a: Any, b: Any, d: Any, e: Any) -> Any:
        return hl.select(y % 2 == 0, hl.select(x % 2 == 0, a, b), hl.select(x % 2 == 0, d, e))

    out = func(
        (c, x, y),
        hl.mux(
            c,
            [
                pick(here, across, upright, corners),
                pick(cross, here, here, cross),
                pick(corners, upright, across, here),
            ],
        ),
    )
    out.bound(c, 0, 3).unroll(c).split(y, yo, y, 32).split(y, y, yi, 2).unroll(yi).vectorize(
        x, 2 * LANES
    ).parallel(yo)
    p.store_at(out, yo).compute_at(out, y).vectorize(x, 2 * LANES)
    yield "halide", realise(out, dst)
    yield "opencv", lambda: cv2.cvtColor(im, cv2.COLOR_BayerRGGB2RGB, dst)


def blur_u16(n: int) -> Peers:
    im = pixels(n, 1, 4096)
    src = edge(im)
    t = func((x, y), (src[x - 1, y] + src[x, y] + src[x + 1, y] + 1) / 3)
    out = func((x, y), (t[x, y - 1] + t[x, y] + t[x, y + 1] + 1) / 3)
    strips(out, 64, 2 * LANES, t)
    dst = np.empty_like(im)
    yield "halide", realise(out, dst)
    yield "opencv", lambda: cv2.blur(im, (3, 3), dst, borderType=cv2.BORDER_REPLICATE)


def blur_u8(n: int) -> Peers:
    im = pixels(n, 3)
    dst = np.empty_like(im)
    src = edge(im.reshape(n, 3 * n))
    t = func((x, y), u16(src[x - 3, y]) + 2 * u16(src[x, y]) + u16(src[x + 3, y]))
    out = func((x, y), hl.u8((t[x, y - 1] + 2 * t[x, y] + t[x, y + 1] + 8) >> 4))
    strips(out, 64, 4 * LANES, t)
    run = realise(out, dst.reshape(n, 3 * n))
    yield "halide", lambda: (run(), dst)[1]
    yield "opencv", lambda: cv2.GaussianBlur(im, (3, 3), 0, dst)
