import builtins

import numpy as np

from . import DIFFUSION_STEPS, Array, Work


def conv3(x: Array, mask: Array) -> Work:
    n = len(x)

    def work() -> Array:
        padded = np.pad(x, 1)
        terms = (mask[2 - k, 2 - j] * padded[k : k + n, j : j + n] for k in range(3) for j in range(3))
        return builtins.sum(terms, np.zeros_like(x))

    return work


def sum(x: Array) -> Work:
    return x.sum


def histogram(image: Array) -> Work:
    return lambda: [np.bincount(image[:, :, c].ravel(), minlength=256) for c in range(3)]


def expression(a: Array, b: Array) -> Work:
    return lambda: (np.sqrt(a**2 + b**2) * (a > 0.5)).sum()


def diffusion(start: Array) -> Work:
    def work() -> Array:
        u = start
        for _ in range(DIFFUSION_STEPS):
            p = np.pad(u, 1, mode="edge")
            u = u + 0.2 * (p[1:-1, 2:] + p[1:-1, :-2] + p[2:, 1:-1] + p[:-2, 1:-1] - 4 * u)
        return u

    return work
