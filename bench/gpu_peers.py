"""The workloads in CuPy, PyTorch and CUDA C, for gpu.py. A sum is brought to the host, as qc's is."""

import statistics
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np
import torch
from cupyx.scipy import ndimage
from torch.nn import functional

Peers = dict[str, Callable[[], object]]

torch.backends.cudnn.benchmark = True
torch.backends.cudnn.allow_tf32 = False


def median_ms(work: Callable[[], object]) -> float:
    wait = cp.cuda.Stream.null.synchronize
    times = []
    for _ in range(3 + 9):
        wait()
        start = time.perf_counter()
        work()
        wait()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[3:])


@cache
def kernel(name: str) -> Any:
    return cp.RawModule(code=Path(__file__).with_suffix(".cu").read_text()).get_function(name)


def literal(name: str, n: int, *arrays: Any) -> Callable[[], object]:
    function, arguments = kernel(name), (*arrays, np.int32(n))
    return lambda: function((n // 32, n // 8), (32, 8), arguments)


def random(*shape: int) -> Any:
    return cp.random.default_rng().random(shape, dtype=cp.float32)


def compiled(function: Callable[..., Any], *arrays: Any) -> Callable[[], Any]:
    fast, tensors = torch.compile(function), [torch.from_dlpack(array) for array in arrays]
    return lambda: fast(*tensors)


def filter11(n: int) -> Peers:
    x, y, mask = random(n, n, 3), random(n, n, 3), random(11, 11)
    by_value = np.array([(mask.get().ravel(),)], dtype=[("at", np.float32, (121,))])[0]
    planes = torch.from_dlpack(x).permute(2, 0, 1)[None].contiguous()
    masks = torch.from_dlpack(mask)[None, None].repeat(3, 1, 1, 1)
    tuned, arguments = kernel("filter11_tuned"), (x, y, by_value, np.int32(n))
    return {
        "hand-tuned": lambda: tuned((n * 3 // 32, n // 32), (32, 4), arguments),
        "CuPy": lambda: ndimage.correlate(x, mask[:, :, None], output=y, mode="mirror"),
        "PyTorch": lambda: functional.conv2d(
            functional.pad(planes, (5,) * 4, mode="reflect"), masks, groups=3
        ),
    }


def beside_copy(n: int, filter_into: Callable[[Any, Any], object]) -> Peers:
    x, y = random(n, n), random(n, n)
    return {"copy": lambda: cp.copyto(y, x), "CuPy": lambda: filter_into(x, y)}


def conv3(n: int) -> Peers:
    mask = random(3, 3)
    image, weights = torch.from_dlpack(random(1, 1, n, n)), torch.from_dlpack(mask)[None, None]
    peers = beside_copy(n, lambda x, y: ndimage.convolve(x, mask, output=y, mode="constant"))
    return peers | {"PyTorch": lambda: functional.conv2d(image, weights, padding=1)}


def gauss9(n: int) -> Peers:
    return beside_copy(n, lambda x, y: ndimage.gaussian_filter(x, 1.0, output=y, mode="mirror"))


def median3(n: int) -> Peers:
    return beside_copy(n, lambda x, y: ndimage.median_filter(x, 3, output=y, mode="mirror"))


def total(n: int) -> Peers:
    x = random(n, n)
    tensor = torch.from_dlpack(x)
    return {"CuPy": lambda: float(x.sum()), "PyTorch": lambda: float(tensor.sum())}


def histogram(n: int) -> Peers:
    x = cp.random.default_rng().integers(0, 256, (n, n, 3), dtype=cp.uint8)
    tensor = torch.from_dlpack(x)
    return {
        "CuPy": lambda: [cp.bincount(x[:, :, c].ravel(), minlength=256) for c in range(3)],
        "PyTorch": lambda: [torch.bincount(tensor[:, :, c].reshape(-1), minlength=256) for c in range(3)],
    }


def warp(n: int) -> Peers:
    def gather(x: Any, rows: Any, columns: Any) -> Any:
        def mirror(i: Any) -> Any:
            return n - 1 - abs(i % (2 * n - 2) - (n - 1))

        return x[mirror(rows + columns), mirror(2 * columns - n // 2)]

    x, y = random(n, n), random(n, n)
    rows, columns = cp.arange(n, dtype=cp.int32)[:, None], cp.arange(n, dtype=cp.int32)[None, :]
    return {
        "CUDA": literal("warp", n, x, y),
        "CuPy": lambda: gather(x, rows, columns),
        "torch.compile": compiled(gather, x, rows, columns),
    }


def bilateral(n: int) -> Peers:
    def smooth(x: Any, padded: Any, exp: Callable[[Any], Any]) -> Any:
        total = weights = 0
        for row in range(7):
            for column in range(7):
                v = padded[row : row + n, column : column + n]
                w = exp(-((row - 3) ** 2 + (column - 3) ** 2) / 8 - (v - x) ** 2 / 0.02)
                total, weights = total + w * v, weights + w
        return total / weights

    def in_torch(x: Any) -> Any:
        return smooth(x, functional.pad(x[None], (3,) * 4, mode="reflect")[0], torch.exp)

    x, y = random(n, n), random(n, n)
    return {
        "CUDA": literal("bilateral", n, x, y),
        "CuPy": lambda: smooth(x, cp.pad(x, 3, mode="reflect"), cp.exp),
        "torch.compile": compiled(in_torch, x),
    }


def mandelbrot(n: int) -> Peers:
    """Arrays cannot stop early, so only CUDA competes."""
    return {"CUDA": literal("mandelbrot", n, random(n, n))}


def diffusion(n: int) -> Peers:
    u, v = random(n, n), random(n, n)
    steps = [literal("relax", n, u, v), literal("relax", n, v, u)] * 250
    return {"CUDA": lambda: [step() for step in steps]}


def expression(n: int) -> Peers:
    a, b = random(n, n), random(n, n)
    in_torch = compiled(lambda a, b: (torch.sqrt(a**2 + b**2) * (a > 0.5)).sum(), a, b)
    return {
        "CuPy": lambda: float((cp.sqrt(a**2 + b**2) * (a > 0.5)).sum()),
        "torch.compile": lambda: float(in_torch()),
    }


PEERS: dict[str, Callable[[int], Peers]] = {
    "filter11": filter11,
    "filter11_loops": filter11,
    "conv3": conv3,
    "gauss9": gauss9,
    "median3": median3,
    "sum": total,
    "histogram": histogram,
    "warp": warp,
    "bilateral": bilateral,
    "mandelbrot": mandelbrot,
    "diffusion": diffusion,
    "expression": expression,
}


def measure(name: str, side: int, with_torch_compile: bool) -> dict[str, float]:
    peers = PEERS[name](side)
    return {
        peer: median_ms(work) for peer, work in peers.items() if with_torch_compile or peer != "torch.compile"
    }
