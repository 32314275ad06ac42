"""The inputs and the checksum of _work.q."""

from typing import Any

import cupy as cp
import torch
from torch import Tensor

SCRAMBLE = """__device__ int scramble(unsigned i, unsigned salt) {
    unsigned h = (i + salt * 1000003u) * 1103515245u;
    h = (h ^ h >> 15) * 739982445u; h = (h ^ h >> 12) * 695872825u; return (h ^ h >> 15) & 0xFFFFFF; }"""


def fill(sizes: tuple[int, ...], body: str, kind: str = "float32", **numbers: int) -> Tensor:
    y = cp.empty(sizes, kind)
    parameters = ", ".join(f"int32 {k}" for k in numbers)
    cp.ElementwiseKernel(parameters, f"{kind} y", body, preamble=SCRAMBLE)(*numbers.values(), y)
    return torch.as_tensor(y)


def noise(sizes: tuple[int, ...], salt: int) -> Tensor:
    return fill(sizes, "y = scramble(i, salt) / 16777216.f", salt=salt)


def photo(h: int, w: int, channels: int, salt: int = 1) -> Tensor:
    body = """int k = i % ch, c = i / ch % w, r = i / ch / w;
        y = (48 * abs((r & 511) - 256) + 96 * abs(((c + 90 * k + 50 * salt) & 511) - 256)
             + 256 * ((r ^ c) & 64) + (scramble(i, salt) >> 11)) / 65536.f"""
    return fill((h, w, channels), body, w=w, ch=channels, salt=salt).squeeze(2)


def pixels(n: int, channels: int) -> Tensor:
    return (photo(n, n, channels) * 256).to(torch.uint8)


def checksum(y: Any) -> float:
    y = torch.as_tensor(y).reshape(-1)
    return float(
        (y.abs() if y.is_complex() else y.float().abs())
        .mul(fill(y.shape, "y = 1 + (scramble(i, s) >> 21)", s=99))
        .sum(dtype=torch.float64)
    )
