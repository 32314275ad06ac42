"""Image pipelines."""

import math

import cupy as cp
import cupyx.scipy.ndimage as ndi
import torch
from torch import Tensor

from .inputs import photo, pixels
from .kinds import Peers, compiled, floor


def shifted(x: Tensor, i: int, j: int) -> Tensor:
    """x[pos + [i, j]] of a 'clamped image."""
    h, w = x.shape
    return x[(torch.arange(h) + i).clamp(0, h - 1)[:, None], (torch.arange(w) + j).clamp(0, w - 1)]


def grey(x: Tensor) -> Tensor:
    return 0.299 * x[..., 0] + 0.587 * x[..., 1] + 0.114 * x[..., 2]


def harris(n: int) -> Peers:
    def response(x: Tensor) -> Tensor:
        g, near = grey(x), (-1, 0, 1)
        gx = sum((2 - abs(k)) * (shifted(g, k, 1) - shifted(g, k, -1)) for k in near) / 12
        gy = sum((2 - abs(k)) * (shifted(g, 1, k) - shifted(g, -1, k)) for k in near) / 12
        xx, yy, xy = (sum(shifted(p, i, j) for i in near for j in near) for p in (gx * gx, gy * gy, gx * gy))
        return xx * yy - xy * xy - 0.04 * (xx + yy) ** 2

    x = photo(n, n, 3)
    return compiled(response, x) | floor(x, x[..., 0])


harris_arrays = harris


def unsharp(n: int) -> Peers:
    taps = [math.exp(-((k / 1.5) ** 2) / 2) for k in range(-6, 7)]

    def sharpen(x: Tensor) -> Tensor:
        g = grey(x)
        down = sum(t / sum(taps) * shifted(g, k - 6, 0) for k, t in enumerate(taps))
        blurred = sum(t / sum(taps) * shifted(down, 0, k - 6) for k, t in enumerate(taps))
        return x * ((2 * g - blurred) / (g + 0.01))[..., None]

    x = photo(n, n, 3)
    return compiled(sharpen, x) | floor(x, x)


def hist_eq(n: int) -> Peers:
    x = pixels(n, 1)
    look_up = torch.compile(lambda curve, x: curve[x.int()])
    return {
        "torch.compile": lambda: look_up(
            (x.view(-1).bincount(minlength=256).cumsum(0) * 255.0 / n**2).round().byte(), x
        )
    }


def max_filter(n: int) -> Peers:
    x = cp.asarray(photo(n, n, 1))
    return {"CuPy": lambda: ndi.maximum_filter(x, 53, mode="nearest")}
