"""Checks that CuPy and PyTorch arrays are used in place, and times a call from Python.

usage: python3 bench/python_arrays.py      (with the package qc installed; it skips a library that is absent)
"""

import importlib.util
import resource
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import qc

PROGRAM = """
function [] = __kernel__ smooth(x:mat'clamped, y:mat, pos:ivec2)
    y[pos] = x[pos + [0, -1]] + x[pos] + x[pos + [0, 1]]
end
increment = __kernel__ (x:mat, pos:ivec2) -> x[pos] = x[pos] + 1
twice = x -> 2 * x
function [] = mark(x); x[0, 1] = 77; end
function [] = nothing(x); end
"""


def microseconds(action: Callable[[], Any], count: int = 200) -> float:
    for _ in range(3):
        action()
    return min(timeit.repeat(action, number=count, repeat=20)) / count * 1e6


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def check(
    name: str, device: str, make: Callable[[Any], Any], zeros: Callable[[Any], Any], fetch: Any
) -> None:
    m = qc.loads(PROGRAM, device=device)
    source = np.random.default_rng(1).integers(0, 99, (67, 131)).astype(np.float32)
    padded = np.pad(source, [(0, 0), (1, 1)], "edge")
    x = make(source)
    for y in [zeros((67, 131)), zeros((131, 67)).T, zeros((68, 131))[1:], zeros((67, 262))[:, ::2]]:
        qc.parallel_do(x.shape, x, y, m.smooth)
        assert np.array_equal(fetch(y), padded[:, :-2] + source + padded[:, 2:])
    doubled = m.twice(x)
    assert type(doubled) is type(x) and str(doubled.device) == str(x.device)
    assert np.array_equal(fetch(doubled), 2 * source)
    m.mark(x)
    assert float(x[0, 1]) == 77 and float(x[0, 2]) == source[0, 2]

    small = zeros((4, 4))
    call = microseconds(lambda: m.nothing(small))
    launch = microseconds(lambda: qc.parallel_do((4, 4), small, m.increment))
    result = microseconds(lambda: m.twice(small))
    print(f"{name} on {device}: a call {call:.1f} us, a launch {launch:.1f} us, a new array {result:.1f} us")
    if device == "cpu":
        return
    large = zeros((16384, 16384))
    qc.parallel_do((4, 4), large[:64], m.increment)
    before = peak_megabytes()
    time = microseconds(lambda: qc.parallel_do(large.shape, large, m.increment), 1)
    growth = peak_megabytes() - before
    print(f"  1 GiB in place: {time:.0f} us, and the host's memory grew by {growth} MiB")
    assert float(large[-1, -1]) == 23 and growth < 512


def check_stream_order(stream: Any, zeros: Callable[[Any], Any]) -> None:
    """The default stream does not wait for `stream`, so only qc can keep the order."""
    m = qc.loads(PROGRAM, device="cuda")
    with stream:
        x = zeros((8192, 8192))
        for done in range(1, 4):
            for _ in range(200):
                x += 1
            doubled = m.twice(x)
            assert float(doubled.min()) == float(doubled.max()) == 400 * done
    print("  a call follows the work of the current stream")


def main() -> None:
    check("NumPy", "cpu", np.array, lambda shape: np.zeros(shape, np.float32), np.asarray)
    has_cuda = "cuda:0" in qc.devices()
    if has_cuda and importlib.util.find_spec("cupy"):
        import cupy

        zeros = partial(cupy.zeros, dtype=np.float32)
        check("CuPy", "cuda", cupy.array, zeros, cupy.asnumpy)
        check_stream_order(cupy.cuda.Stream(non_blocking=True), zeros)
    if importlib.util.find_spec("torch"):
        import torch

        for device in ["cpu", "cuda"] if has_cuda else ["cpu"]:
            make, zeros = partial(torch.tensor, device=device), partial(torch.zeros, device=device)
            check("PyTorch", device, make, zeros, lambda tensor: tensor.cpu().numpy())
        if has_cuda:
            check_stream_order(torch.cuda.stream(torch.cuda.Stream()), zeros)


if __name__ == "__main__":
    main()
