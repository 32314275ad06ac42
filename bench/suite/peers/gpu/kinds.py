"""The kinds of peer that several workloads have."""

from collections.abc import Callable

import cupy as cp
import torch
from torch import Tensor

from .. import Work

Peers = dict[str, Work]


def compiled(f: Callable[..., Tensor], *arguments: Tensor) -> Peers:
    g = torch.compile(f, dynamic=False)
    return {"torch.compile": lambda: g(*arguments)}


def literal(parameters: str, body: str) -> Callable[..., None]:
    """A kernel as a CUDA beginner writes it: a thread for each (i, j), no tuning."""
    kernel = cp.RawKernel(
        f"""extern "C" __global__ void k(int rows, int columns, {parameters}) {{
        int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
        if (i >= rows || j >= columns) return; {body} }}""",
        "k",
    )

    def launch(rows: int, columns: int, *arguments: Tensor | int) -> None:
        block = (32, 8) if rows > 1 else (128, 1)
        values = (cp.asarray(a) if torch.is_tensor(a) else cp.int32(a) for a in (rows, columns, *arguments))
        kernel((-(-columns // block[0]), -(-rows // block[1])), block, tuple(values))

    return launch


def floor(source: Tensor, result: Tensor) -> Peers:
    """One copy that moves as many bytes as reading the source and writing the result."""
    a = torch.empty((source.nbytes + result.numel() * result.element_size()) // 2, dtype=torch.uint8)
    b = torch.empty_like(a)
    return {"floor": lambda: b.copy_(a)[:1]}
