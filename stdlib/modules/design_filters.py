"""Writes the tables of wavelet filters beside this file, from their published designs."""

import itertools
import textwrap
from collections.abc import Iterator
from math import comb
from pathlib import Path

import numpy as np

NOTICE = "% Written by design_filters.py."


def factors(moments: int, common: np.ndarray) -> Iterator[np.ndarray]:
    """Each shortest f with that many zeros at -1 for which f * common is orthonormal to its even shifts.

    The first has minimum phase.
    """
    flat = np.array([comb(moments, k) for k in range(moments + 1)], float)
    known = np.convolve(flat, common)
    power = np.convolve(known, known[::-1])
    count = len(power) - 2
    even_lags = np.array([np.convolve(power, unit)[1::2] for unit in np.eye(count)]).T
    roots = np.roots(np.linalg.solve(even_lags, np.eye(count)[count // 2]))
    inside = [root for root in roots if abs(root) < 1 and root.imag >= 0]
    for powers in itertools.product([1, -1], repeat=len(inside)):
        zeros = [root**sign for root, sign in zip(inside, powers, strict=True)]
        f = np.convolve(flat, np.poly(zeros + [np.conj(z) for z in zeros if z.imag != 0]).real)
        yield f * np.sqrt(2) / (f.sum() * common.sum())


def asymmetry(h: np.ndarray) -> float:
    """How far the phase is from a line, where the filter passes."""
    angles = np.linspace(0, 0.9 * np.pi, 200)
    phase = np.unwrap(np.angle(np.polyval(h, np.exp(1j * angles))))
    return float(np.abs(phase - angles * phase[-1] / angles[-1]).max())


def most_symmetric(moments: int, common: np.ndarray, late: bool) -> np.ndarray:
    """Of that factor and its mirror image, the one with more weight in the later or the earlier half."""
    f = min(factors(moments, common), key=asymmetry)
    is_late = np.average(np.arange(len(f)), weights=f**2) > (len(f) - 1) / 2
    return f if is_late == late else f[::-1]


def hilbert_pair(moments: int, degree: int) -> np.ndarray:
    """The second filter is the first through Thiran's all-pass filter for a delay of half a sample."""
    delay = np.array([comb(2 * degree + 1, 2 * k + 1) for k in range(degree + 1)], float)
    f = most_symmetric(moments, delay, late=True)
    return np.array([np.convolve(f, delay), np.convolve(f, delay[::-1])])


def literal(taps: np.ndarray) -> str:
    """In the style of `qc fmt`."""
    if taps.ndim > 1:
        return f"[{', '.join(map(literal, taps))}]"
    items = textwrap.fill(", ".join(map(str, (taps.round(14) + 0).tolist())), 116)
    return f"[\n{textwrap.indent(items, '    ')}\n]"


def assignment(target: str, taps: np.ndarray) -> str:
    return f"{target} = {literal(taps)}"


def daubechies_file() -> Iterator[str]:
    yield "% Extremal-phase and least asymmetric filters: I. Daubechies, Ten Lectures on Wavelets, 1992."
    yield NOTICE
    for n in range(1, 11):
        yield assignment(f"db{n}", next(factors(n, np.ones(1))))
    for n in range(4, 11):
        # By custom, sym7 faces the other way.
        yield assignment(f"sym{n}", most_symmetric(n, np.ones(1), late=n != 7))


def hilbert_pairs_file() -> Iterator[str]:
    yield "% I. W. Selesnick, The design of approximate Hilbert transform pairs of wavelet bases, 2002."
    yield "% Item [K-1, L-1] has K vanishing moments, and an all-pass filter of degree L."
    yield NOTICE
    yield "filtercoeff_selcw = cell(5, 5)"
    for row, column in itertools.product(range(5), repeat=2):
        yield assignment(f"filtercoeff_selcw[{row}, {column}]", hilbert_pair(row + 1, column + 1))


if __name__ == "__main__":
    for name, lines in [("_daubechies.q", daubechies_file()), ("_hilbert_pairs.q", hilbert_pairs_file())]:
        Path(__file__).with_name(name).write_text("\n".join(lines) + "\n")
