"""The filter tuned by hand, in hand_tuned.c."""

import ctypes
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from . import Array, Work


@cache
def library() -> ctypes.CDLL:
    flags = ["-O2", "-march=native", "-ffp-contract=fast", "-fopenmp", "-shared", "-fPIC"]
    with tempfile.TemporaryDirectory() as folder:
        built = f"{folder}/hand_tuned.so"
        subprocess.run(["gcc", *flags, Path(__file__).with_name("hand_tuned.c"), "-o", built], check=True)
        os.environ["OMP_PROC_BIND"] = "true"
        return ctypes.CDLL(built)


def filter11(image: Array, mask: Array) -> Work:
    out = np.empty_like(image)
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (image, mask, out)]
    return lambda: (library().filter11(*pointers, *image.shape[:2]), out)[1]
