"""Pipelines whose stages have different sizes."""

import math
from typing import Any

import cv2
import halide as hl
import numpy as np

from .for_halide import (
    LANES,
    c,
    edge,
    f32,
    func,
    i32,
    realise,
    total,
    x,
    xi,
    y,
    yi,
    yo,
    z,
)
from .inputs import Array, F, Peers, photo


def bilateral_grid(n: int) -> Peers:
    im = photo(n, n, 1)
    src = hl.Buffer(im)
    r = hl.RDom([(0, 8), (0, 8)])
    px, py = x * 8 + r.x - 4, y * 8 + r.y - 4
    v = hl.clamp(edge(im)[px, py], 0, 1)
    inside = f32((px >= 0) & (px < n) & (py >= 0) & (py < n))
    hist = func((x, y, z, c), f32(0))
    hist[x, y, i32(v * 10 + f32(0.5)), c] += hl.mux(c, [v * inside, inside])

    def five(at: Any) -> Any:
        return at(-2) + 4 * at(-1) + 6 * at(0) + 4 * at(1) + at(2)

    bz = func((x, y, z, c), five(lambda k: hist[x, y, z + k, c]))
    bx = func((x, y, z, c), five(lambda k: bz[x + k, y, z, c]))
    by = func((x, y, z, c), five(lambda k: bx[x, y + k, z, c]))
    zv = hl.clamp(src[x, y], 0, 1) * 10
    zi = i32(zv)
    xf, yf = f32(x % 8) / 8, f32(y % 8) / 8

    def plane(k: Any) -> Any:
        return hl.lerp(
            hl.lerp(by[x / 8, y / 8, k, c], by[x / 8 + 1, y / 8, k, c], xf),
            hl.lerp(by[x / 8, y / 8 + 1, k, c], by[x / 8 + 1, y / 8 + 1, k, c], xf),
            yf,
        )

    at = func((x, y, c), hl.lerp(plane(zi), plane(zi + 1), zv - zi))
    out = func((x, y), at[x, y, 0] / at[x, y, 1])
    bz.compute_root().reorder(c, z, x, y).parallel(y, 8).vectorize(x, 8).unroll(c)
    hist.compute_at(bz, y).vectorize(x, 8)
    hist.update().reorder(c, r.x, r.y, x, y).unroll(c)
    for s in bx, by:
        s.compute_root().reorder(c, x, y, z).parallel(z).vectorize(x, LANES).unroll(c)
    out.parallel(y, 16).vectorize(x, 8)
    yield "halide", realise(out, np.empty_like(im))


def pyramid_blend(n: int) -> Peers:
    ims = [photo(n, n, 1, s) for s in (1, 2, 3)]

    def within(f: Any, m: Any) -> Any:
        return hl.BoundaryConditions.repeat_edge(f, [(0, m), (0, m)])

    def five(at: Any) -> Any:
        return (at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0)) * f32(1 / 16)

    def two(v: Any, at: Any) -> Any:
        return hl.select(
            v % 2 == 0,
            (at(v / 2 - 1) + 6 * at(v / 2) + at(v / 2 + 1)) * f32(1 / 8),
            (at(v / 2) + at(v / 2 + 1)) * f32(0.5),
        )

    def down(f: Any, m: int) -> Any:
        p = within(f, m)
        t = func((x, y), five(lambda k: p[x, 2 * y + k]))
        g = func((x, y), five(lambda k: t[2 * x + k, y]))
        g.compute_root().split(y, yo, yi, 16).parallel(yo).vectorize(x, LANES)
        t.compute_at(g, yi).vectorize(x, LANES)
        return g

    def blend(a: Any, b: Any, mask: Any, m: int, levels: int) -> Any:
        if levels == 1:
            return (
                func((x, y), mask[x, y] * a[x, y] + (1 - mask[x, y]) * b[x, y])
                .compute_root()
                .vectorize(x, LANES)
            )
        sa, sb = down(a, m), down(b, m)
        coarse = blend(sa, sb, down(mask, m), m // 2, levels - 1)
        wide = []

        def up(f: Any) -> Any:
            p = within(f, m // 2)
            t = func((x, y), two(x, lambda i: p[i, y]))
            wide.append(t)
            return two(y, lambda i: t[x, i])

        out = func(
            (x, y), up(coarse) + mask[x, y] * (a[x, y] - up(sa)) + (1 - mask[x, y]) * (b[x, y] - up(sb))
        )
        out.compute_root().bound(x, 0, m).bound(y, 0, m).split(y, yo, y, 32).split(y, y, yi, 2)
        out.reorder(yi, x, y, yo).unroll(yi).vectorize(x, LANES).parallel(yo)
        for t in wide:
            t.store_at(out, yo).compute_at(out, y)
            t.split(x, x, xi, 2, hl.TailStrategy.RoundUp).unroll(xi).vectorize(x, LANES)
        return out

    first, second, weights = (func((x, y), hl.Buffer(im)[x, y]) for im in ims)
    yield "halide", realise(blend(first, second, weights, n, 6), np.empty((n, n), F))

    def cv(a: Array, b: Array, mask: Array, levels: int) -> Array:
        if levels == 1:
            return b + mask * (a - b)
        sa, sb, sm = (cv2.pyrDown(v, borderType=cv2.BORDER_REPLICATE) for v in (a, b, mask))
        la, lb = cv2.subtract(a, cv2.pyrUp(sa)), cv2.subtract(b, cv2.pyrUp(sb))
        return cv2.pyrUp(cv(sa, sb, sm, levels - 1)) + lb + mask * (la - lb)

    yield "opencv", lambda: cv(ims[0], ims[1], ims[2], 6)


def lanczos(n: int) -> Peers:
    im = photo(n, n, 3)
    m = n * 2 // 5
    scale = n / m
    taps = math.ceil(6 * scale)
    centre = (np.arange(m) + 0.5) * scale - 0.5
    first = np.ceil(centre - 3 * scale).astype(np.int32)
    t = (first[:, None] + np.arange(taps) - centre[:, None]) / scale
    w = np.where(abs(t) < 3, np.sinc(t) * np.sinc(t / 3), 0)
    w = (w / w.sum(1, keepdims=True)).astype(F)
    src, weights, starts = hl.Buffer(im.reshape(n, 3 * n)), hl.Buffer(w), hl.Buffer(first)

    def start(v: Any) -> Any:
        return hl.clamp(starts[v], -taps, n)

    rows = func(
        (x, y),
        total(
            weights[k, y] * src[hl.clamp(hl.likely(x), 0, 3 * n - 1), hl.clamp(start(y) + k, 0, n - 1)]
            for k in range(taps)
        ),
    )
    # One pixel is one vector of four, whose last lane is dropped.
    pixel = func((c, x, y), total(weights[k, x] * rows[3 * (start(x) + k) + c, y] for k in range(taps)))
    out = func((c, x, y), pixel[c, x, y])
    out.bound(c, 0, 3).unroll(c).vectorize(x, LANES).split(y, yo, yi, 16).parallel(yo)
    rows.compute_at(out, yi).vectorize(x, 2 * LANES)
    pixel.compute_at(out, yi).bound(c, 0, 4).vectorize(c)
    yield "halide", realise(out, np.empty((m, m, 3), F))
