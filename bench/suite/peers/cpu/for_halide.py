"""What the Halide peers share. Halide's first index is an array's last."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import halide as hl

from .. import Work
from .inputs import Array

LANES = 16 if "avx512f" in Path("/proc/cpuinfo").read_text() else 8
x, y, z, c, xo, xi, yo, yi, co, ci = (hl.Var(v) for v in "x y z c xo xi yo yi co ci".split())
f32, i32, u16 = hl.f32, hl.i32, hl.u16


def func(args: Any, value: Any) -> Any:
    f = hl.Func()
    f[args] = value
    return f


def edge(a: Array) -> Any:
    return hl.BoundaryConditions.repeat_edge(hl.Buffer(a))


def edge_rgb(a: Array) -> Any:
    return hl.BoundaryConditions.repeat_edge(
        hl.Buffer(a), [(hl.Expr(), hl.Expr()), (0, a.shape[1]), (0, a.shape[0])]
    )


def realise(f: Any, out: Array) -> Work:
    for d, (extent, stride) in enumerate(zip(out.shape[::-1], out.strides[::-1], strict=True)):
        f.output_buffer().dim(d).set_bounds(0, extent).set_stride(stride // out.itemsize)
    target = hl.Buffer(out)
    f.compile_jit()
    return lambda: (f.realize(target), out)[1]


def total(terms: Iterable[Any]) -> Any:
    terms = list(terms)
    return sum(terms[1:], terms[0])


def strips(out: Any, rows: int, lanes: int, *stages: Any) -> None:
    """Parallel strips of rows; each stage slides down the strip in a ring of rows."""
    out.split(y, yo, yi, rows).parallel(yo).vectorize(x, lanes)
    for s in stages:
        s.store_at(out, yo).compute_at(out, yi).vectorize(x, lanes)


def luminance(src: Any) -> Any:
    return func((x, y), f32(0.299) * src[0, x, y] + f32(0.587) * src[1, x, y] + f32(0.114) * src[2, x, y])
