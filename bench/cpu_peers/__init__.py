"""One module for each peer. A function named after a workload takes its inputs and returns the work."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Work = Callable[[], Any]

DIFFUSION_STEPS = 500
MANDELBROT_SIDE = 2048
