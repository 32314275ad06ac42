"""Stencils that are repeated over a grid."""

from collections.abc import Callable

import numpy as np
from numba import prange

from .. import Work
from .for_numba import par
from .inputs import Array, F, Peers, noise


@par
def jacobi_sweep(a: Array, b: Array) -> None:
    n = len(a)
    for i in prange(1, n - 1):
        p, q, r, o = a[i - 1], a[i], a[i + 1], b[i]
        for j in range(n - 2):
            o[j + 1] = F(0.2) * (q[j + 1] + q[j] + q[j + 2] + r[j + 1] + p[j + 1])


@par
def heat_sweep(a: Array, b: Array) -> None:
    n = len(a)
    e, two = F(0.125), F(2)
    for i in prange(1, n - 1):
        for j in range(1, n - 1):
            q, o, up, dn, left, r = a[i, j], b[i, j], a[i - 1, j], a[i + 1, j], a[i, j - 1], a[i, j + 1]
            for k in range(n - 2):
                v = q[k + 1]
                o[k + 1] = (
                    e * (dn[k + 1] - two * v + up[k + 1])
                    + e * (r[k + 1] - two * v + left[k + 1])
                    + e * (q[k + 2] - two * v + q[k])
                    + v
                )


def sweeps(start: Array, sweep: Callable[[Array, Array], None]) -> Work:
    a, b = np.empty_like(start), np.empty_like(start)

    def run() -> Array:
        a[:] = start
        b[:] = start
        for _ in range(20):
            sweep(a, b)
            sweep(b, a)
        return a

    return run


def jacobi2d(n: int) -> Peers:
    yield "numba", sweeps(noise([n, n], 1), jacobi_sweep)


jacobi2d_slices = jacobi2d


def heat3d(n: int) -> Peers:
    yield "numba", sweeps(noise([n, n, n], 1), heat_sweep)


heat3d_slices = heat3d


@par
def fdtd(ex0: Array, ey0: Array, hz0: Array, steps: int) -> Array:
    ex, ey, hz = ex0.copy(), ey0.copy(), hz0.copy()
    nx, ny = hz.shape
    for t in range(steps):
        for j in range(ny):
            ey[0, j] = t
        for i in prange(nx):
            h, e = hz[i], ex[i]
            if i > 0:
                g, p = ey[i], hz[i - 1]
                for j in range(ny):
                    g[j] -= F(0.5) * (h[j] - p[j])
            for j in range(ny - 1):
                e[j + 1] -= F(0.5) * (h[j + 1] - h[j])
        for i in prange(nx - 1):
            h, e, g, d = hz[i], ex[i], ey[i], ey[i + 1]
            for j in range(ny - 1):
                h[j] -= F(0.7) * (e[j + 1] - e[j] + d[j] - g[j])
    return hz


def fdtd2d(n: int) -> Peers:
    ex, ey, hz = (noise([n, n], s) for s in (1, 2, 3))
    yield "numba", lambda: fdtd(ex, ey, hz, 40)
