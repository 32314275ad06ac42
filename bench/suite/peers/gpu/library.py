"""Library calls."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cupy as cp
import cupyx.scipy.ndimage as ndi
import cupyx.scipy.signal
import torch
import torch.nn.functional as fn
from torch import Tensor

from .inputs import noise, photo, pixels
from .kinds import Peers


def library(make: Callable[[int], Tensor], **peers: Callable[[Any], Any]) -> Callable[[int], Peers]:
    """A library call on one input; a peer named CuPy gets a CuPy array."""

    def prepare(n: int) -> Peers:
        x = make(n)
        return {peer: partial(f, cp.asarray(x) if peer == "CuPy" else x) for peer, f in peers.items()}

    return prepare


def vector(n: int) -> Tensor:
    return noise((n,), 1)


def square(n: int) -> Tensor:
    return noise((n, n), 1)


disc = cp.add.outer(cp.arange(-7, 8) ** 2, cp.arange(-7, 8) ** 2) <= 49
lib_sort = library(vector, CuPy=cp.sort, PyTorch=lambda x: x.sort()[0])
lib_median = library(vector, CuPy=cp.median, PyTorch=torch.median)
lib_cumsum = library(lambda n: vector(n) - 0.5, CuPy=cp.cumsum, PyTorch=lambda x: x.cumsum(0))
lib_cumsum2d = library(square, PyTorch=lambda x: x.cumsum(0).cumsum(1))
lib_fft2 = library(lambda n: torch.complex(square(n) - 0.5, noise((n, n), 2) - 0.5), PyTorch=torch.fft.fft2)
lib_imresize = library(
    lambda n: photo(n, n, 3),
    PyTorch=lambda x: fn.interpolate(x[None].permute(0, 3, 1, 2), scale_factor=1.5, mode="bilinear").permute(
        0, 2, 3, 1
    ),
)
lib_medfilt1 = library(lambda n: pixels(n, 3), CuPy=lambda x: ndi.median_filter(x, (3, 3, 1), mode="mirror"))
lib_medfilt2 = library(lambda n: photo(n, n, 1), CuPy=lambda x: ndi.median_filter(x, 5, mode="mirror"))
lib_medfilt7 = library(lambda n: pixels(n, 1), CuPy=lambda x: ndi.median_filter(x, 15, mode="mirror"))
lib_erode_square = library(lambda n: pixels(n, 1), CuPy=lambda x: ndi.minimum_filter(x, 15, mode="nearest"))
lib_erode_disc = library(
    lambda n: pixels(n, 1), CuPy=lambda x: ndi.minimum_filter(x, footprint=disc, mode="nearest")
)
lib_gauss1 = library(
    lambda n: photo(n, n, 3), CuPy=lambda x: ndi.gaussian_filter(x, (1, 1, 0), mode="mirror")
)
lib_gauss10 = library(lambda n: photo(n, n, 1), CuPy=lambda x: ndi.gaussian_filter(x, 10, mode="mirror"))
lib_conv31 = library(
    lambda n: photo(n, n, 1),
    CuPy=lambda x: cupyx.scipy.signal.fftconvolve(x, cp.asarray(noise((31, 31), 2)), "same"),
)
lib_sum0 = library(square, PyTorch=lambda x: x.sum(0))
lib_sum1 = library(square, PyTorch=lambda x: x.sum(1))
lib_sum2 = library(lambda n: photo(n, n, 3), PyTorch=lambda x: x.sum(2))
lib_mask_assign = library(vector, PyTorch=lambda x: x.masked_fill(x > 0.5, 0))
lib_randn = library(vector, PyTorch=torch.randn_like)
