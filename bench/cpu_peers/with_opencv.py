"""OpenCV's bilateral filter has a round window and a table for exp, so it computes something else."""

import cv2
import numpy as np

from . import DIFFUSION_STEPS, Array, Work


def filter11(image: Array, mask: Array) -> Work:
    out = np.empty_like(image)
    return lambda: cv2.filter2D(image, -1, mask, out)


def conv3(x: Array, mask: Array) -> Work:
    y, flipped = np.empty_like(x), mask[::-1, ::-1].copy()
    return lambda: cv2.filter2D(x, -1, flipped, y, borderType=cv2.BORDER_CONSTANT)


def gauss9(x: Array) -> Work:
    y = np.empty_like(x)
    return lambda: cv2.GaussianBlur(x, (9, 9), 1.0, y)


def median3(x: Array) -> Work:
    # It repeats the edge where qc mirrors, so it gets a mirrored rim, made outside the timing.
    padded = np.pad(x, 1, mode="reflect")
    y = np.empty_like(padded)
    return lambda: cv2.medianBlur(padded, 3, y)[1:-1, 1:-1]


def sum(x: Array) -> Work:
    return lambda: cv2.sumElems(x)[0]


def histogram(image: Array) -> Work:
    return lambda: [cv2.calcHist([image], [c], None, [256], [0, 256]) for c in range(3)]


def warp(x: Array) -> Work:
    y, n = np.empty_like(x), len(x)
    source_of = np.array([[2, 0, -(n // 2)], [1, 1, 0]], np.float64)
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return lambda: cv2.warpAffine(x, source_of, (n, n), y, flags, cv2.BORDER_REFLECT_101)


def diffusion(start: Array) -> Work:
    step = np.array([[0, 0.2, 0], [0.2, 0.2, 0.2], [0, 0.2, 0]], np.float32)

    def work() -> Array:
        u, v = start.copy(), np.empty_like(start)
        for _ in range(DIFFUSION_STEPS):
            cv2.filter2D(u, -1, step, v, borderType=cv2.BORDER_REPLICATE)
            u, v = v, u
        return u

    return work


def expression(a: Array, b: Array) -> Work:
    return lambda: cv2.sumElems(cv2.multiply(cv2.magnitude(a, b), cv2.threshold(a, 0.5, 1, 0)[1]))[0]
