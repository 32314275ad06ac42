"""Peers in Halide with schedules written by hand, Numba, OpenCV, NumPy and SciPy.

They get their outputs allocated beforehand and their sizes as constants, as an expert would arrange. Most
Halide pipelines extend only the input, not each stage, so a few pixels at the border differ from qc's.
"""

import ctypes

M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8

# Before any library is loaded: freed memory is reused, as in qc.
libc = ctypes.CDLL(None)
libc.mallopt(M_MMAP_MAX, 0)
libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
libc.mallopt(M_ARENA_MAX, 1)
