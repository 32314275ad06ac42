"""Library calls on images."""

import math

import cv2
import numpy as np
import scipy.fft

from .inputs import Array, F, Peers, noise, photo, pixels


def lib_fft2(n: int) -> Peers:
    a = ((noise([n, n], 1) - F(0.5)) + 1j * (noise([n, n], 2) - F(0.5))).astype(np.complex64)
    yield "scipy", lambda: scipy.fft.fft2(a, workers=-1)
    yield "opencv", lambda: cv2.dft(a.view(F).reshape(n, n, 2)).view(np.complex64)[:, :, 0]


def lib_imresize(n: int) -> Peers:
    im = photo(n, n, 3)
    m = math.ceil(1.5 * n)
    dst = np.empty((m, m, 3), F)
    yield "opencv", lambda: cv2.resize(im, (m, m), dst)


def median_blur(im: Array, radius: int) -> Peers:
    dst = np.empty_like(im)
    yield "opencv", lambda: cv2.medianBlur(im, 2 * radius + 1, dst)


def lib_medfilt1(n: int) -> Peers:
    return median_blur(pixels(n, 3), 1)


def lib_medfilt2(n: int) -> Peers:
    return median_blur(photo(n, n, 1), 2)


def lib_medfilt7(n: int) -> Peers:
    return median_blur(pixels(n, 1), 7)


def lib_erode_square(n: int) -> Peers:
    im = pixels(n, 1)
    dst = np.empty_like(im)
    yield "opencv", lambda: cv2.erode(im, np.ones((15, 15), np.uint8), dst)


def lib_erode_disc(n: int) -> Peers:
    im = pixels(n, 1)
    dst = np.empty_like(im)
    i, j = np.ogrid[-7:8, -7:8]
    disc = (i * i + j * j <= 49).astype(np.uint8)
    yield "opencv", lambda: cv2.erode(im, disc, dst)


def gauss(im: Array, sigma: float) -> Peers:
    dst = np.empty_like(im)
    side = 2 * int(4 * sigma + 0.5) + 1
    yield "opencv", lambda: cv2.GaussianBlur(im, (side, side), sigma, dst)


def lib_gauss1(n: int) -> Peers:
    return gauss(photo(n, n, 3), 1.0)


def lib_gauss10(n: int) -> Peers:
    return gauss(photo(n, n, 1), 10.0)


def lib_conv31(n: int) -> Peers:
    im, mask = photo(n, n, 1), noise([31, 31], 2)[::-1, ::-1].copy()
    dst = np.empty_like(im)
    yield "opencv", lambda: cv2.filter2D(im, -1, mask, dst, borderType=cv2.BORDER_CONSTANT)
