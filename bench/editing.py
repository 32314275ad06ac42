"""Times `qc lsp` on a file of 2,000 lines, from sending a change or a request to having the answer."""

import argparse
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lsp_client import Client

HERE = Path(__file__).resolve().parent
URI = "untitled:editing"
# What is typed into the last stage, and a part of the message that it must get.
EDITS = {
    "a correct file": ("y = y * 2", None),
    "an unknown name": ("y = backgrund", "backgrund"),
    "a bracket left open": ("y = imfilter(y, ", "never closed"),
    "a missing `end`": ("if strongest > 1", "has no `end`"),
    "a fault inside a kernel": ("parallel_do(9, __kernel__ () -> v = [1, 2] + [1, 2, 3])", "[1,3]"),
}


def source(typed: str) -> str:
    stage = (HERE / "editing.q").read_text(encoding="utf-8")
    stages = "".join(re.sub(r"(?<=[_ ])N\b", str(n), stage) for n in range(2000 // stage.count("\n") + 1))
    before, last, after = stages.rpartition("    densest = 0.0\n")
    return f"image = rand(512, 512)\n{before}    {typed}\n{last}{after}"


def cpu_ms(client: Client) -> float:
    threads = Path(f"/proc/{client.process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e6


def row(client: Client, what: str, action: Callable[[], object], rounds: int) -> None:
    times, used = [], cpu_ms(client)
    for _ in range(rounds):
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    used = (cpu_ms(client) - used) / rounds
    print(f"| {what} | {statistics.median(times):.0f} | {max(times):.0f} | {used:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qc", type=Path, default=HERE.parent / "build/bin/qc")
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    client = Client(options.qc)
    client.start()
    text = source("")
    print(f"{len(text.splitlines())} lines, {text.count('__kernel__')} kernels\n")
    print("| what | median ms | worst ms | processor ms |\n|---|---|---|---|")
    row(client, "the first check, on opening", partial(client.edit, URI, text), 1)
    memory = client.resident_mb()
    for what, (typed, expected) in EDITS.items():
        row(client, f"checking {what}", partial(client.edit, URI, source(typed)), options.rounds)
        found = [problem["message"] for problem in client.diagnostics[URI]]
        assert expected in found[0] if expected else not found, found
    client.edit(URI, text := source("y = measure_0(y, "))
    line = text.splitlines().index("    y = measure_0(y, ")
    for method, column in {"completion": 21, "signatureHelp": 21, "hover": 9, "documentSymbol": 0}.items():
        assert client.ask(method, URI, line, column)
        row(
            client,
            f"`{method}` in a broken file",
            partial(client.ask, method, URI, line, column),
            options.rounds,
        )
    print(f"\nmemory: {memory:.0f} MB after the first check, {client.resident_mb():.0f} MB at the end")
    client.stop()


if __name__ == "__main__":
    main()
