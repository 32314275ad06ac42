"""What no implementation avoids: the multiply-adds alone, or one copy by NumPy. Nothing is checked."""

import ctypes

import numpy as np

from . import Array, Work
from .with_c import library


def filter11(image: Array, mask: Array) -> Work:
    multiply_adds = library().multiply_adds
    multiply_adds.restype = None
    return lambda: multiply_adds(ctypes.c_long(image.size * mask.size))


def copy(x: Array, *_: Array) -> Work:
    y = np.empty_like(x)
    return lambda: np.copyto(y, x)


conv3 = gauss9 = median3 = warp = copy
