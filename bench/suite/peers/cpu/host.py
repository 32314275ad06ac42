"""Interpreted code."""

from typing import Any

from .inputs import Peers


def fib(n: int) -> Peers:
    def f(k: int) -> int:
        return k if k < 2 else f(k - 1) + f(k - 2)

    yield "cpython", lambda: f(n)


def strings(n: int) -> Peers:
    def names() -> int:
        cell: list[Any] = [None] * n
        for i in range(n):
            cell[i] = "frame%d" % (i % 1000) + ".png"  # noqa: UP031 (as sprintf in strings.q)
        count = 0
        for i in range(n):
            if cell[i] == "frame7.png":
                count += 100
            else:
                count += len(cell[i])
        return count

    yield "cpython", names
