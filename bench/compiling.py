"""Times programs that are long or hard to compile, from an empty cache, and ten times as much source."""

import argparse
import math
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent

ROW_SLICES = """
x = ones(256, 256); y = zeros(256, 256)
for i = 1..254; y[i,:] = (x[i-1,:] + x[i,:] + x[i+1,:]) / 3; end
"""
ELIMINATION = """
n = 300; a = ones(n, n) + eye(n)
for k = 0..n-2
    for i = k+1..n-1; a[i,k..n-1] -= a[i,k] / a[k,k] * a[k,k..n-1]; end
end
"""
BLOCK_DCT = """
x = rand(512, 512); y = zeros(512, 512)
c = cos(pi / 16 * reshape(0..15, [16, 1]) * reshape((0..15) + 0.5, [1, 16]))
for i = 0..16..511
    for j = 0..16..511; y[i..i+15, j..j+15] = c * x[i..i+15, j..j+15] * transpose(c); end
end
"""
STRINGS = """
function total = count(name)
    total = 0
    for i = 1..200000; if name == "name7"; total += i; end; end
end
for k = 1..200; t = count(sprintf("name%d", k)); end
"""
LONGEST_CHAIN = 1000  # Of `elseif`s, and of terms in a sum; the parser has limits for both.


def kernel(body: str, mode: str = "mirror", before: str = "") -> str:
    return f"""{before}function [] = __kernel__ k(x:mat'{mode}, w:mat, y:mat, pos:ivec2)
v = x[pos]; t = 0.0
{body}end
parallel_do([2, 64], ones(200, 200), ones(128, 128), zeros(2, 64), k)
"""


def lines(count: int, template: str, separator: str = "\n", first: int = 0) -> str:
    """In the template, k and l run over a square."""
    side = math.isqrt(first + count) + 1
    items = (template.format(i=i, j=i + 1, k=i // side, l=i % side) for i in range(first, first + count))
    return separator.join(items) + "\n"


def chains(count: int, start: str, template: str, separator: str, end: str = "") -> str:
    firsts = range(0, count, LONGEST_CHAIN)
    return "".join(start + lines(min(count - i, LONGEST_CHAIN), template, separator, i) + end for i in firsts)


def taps(mode: str, weight: str = "w[{k},{l}]") -> Callable[[int], str]:
    return lambda n: kernel(lines(n, f"t += {weight} * x[pos+[{{k}},{{l}}]]") + "y[pos] = t\n", mode)


def host_taps(count: int) -> str:
    body = lines(count, "t += {j}.5 * x[i+{k},j+{l}]")
    start = "x : mat'mirror = ones(200, 200); y = zeros(200, 200)\n"
    return f"{start}for i = 0..199\nfor j = 0..199\nt = 0.0\n{body}y[i,j] = t\nend\nend\n"


def in_a_row(statement: str) -> Callable[[int], str]:
    return lambda n: kernel(lines(n, f"if v > {{i}}; {statement}; end") + "y[pos] += t\n")


def elseifs(statement: str) -> Callable[[int], str]:
    return lambda n: kernel(chains(n, "", f"if v < {{i}}; {statement}", "\nelse", "end\n") + "y[pos] += t\n")


def doubling_calls(depth: int) -> str:
    functions = "f0 = x -> x * 0.5 + 1\n" + lines(depth, "f{j} = x -> f{i}(f{i}(x))")
    return kernel(f"y[pos] = f{depth}(v)\n", before=functions)


def long_vectors(count: int) -> str:
    return kernel("u = v * (1..32)\n" + lines(count, "u = u * 0.5 + {j}") + "y[pos] = sum(u)\n")


VARIABLE = "v{j} = v{i} * 0.5; if v{i} > {i}; v{j} += 1; end"
COPY = "y[pos] = x[pos+[{k},{l}]]"
# What is timed, for which count, and its source for any count.
GROWING: list[tuple[str, int, Callable[[int], str]]] = [
    ("taps, `'mirror`", 1200, taps("mirror")),
    ("taps, `'safe`", 1200, taps("safe")),
    ("taps, `'checked`", 1200, taps("checked")),
    ("taps with literal weights", 1200, taps("mirror", "{j}.5")),
    ("taps in host loops", 1200, host_taps),
    (
        "taps in long expressions",
        1200,
        lambda n: kernel(chains(n, "y[pos] += ", "{j}.5 * x[pos+[{k},{l}]]", " + ")),
    ),
    ("`if`s", 1000, in_a_row("t += {i}")),
    ("`if`s that load and store", 1000, in_a_row(COPY)),
    ("`elseif`s", 1000, elseifs("t += {i}")),
    ("`elseif`s that load and store", 1000, elseifs(COPY)),
    ("variables in a kernel", 1000, lambda n: kernel(f"v0 = v\n{lines(n, VARIABLE)}y[pos] = v{n}\n")),
    (
        "functions that a kernel calls",
        1000,
        lambda n: kernel(
            lines(n, "v = f{i}(v)") + "y[pos] = v\n",
            before=lines(n, "function y = f{i}(x); y = x / {j}; end"),
        ),
    ),
    ("variables in a script", 1000, lambda n: "v0 = 1\n" + lines(n, VARIABLE)),
    (
        "nested calls in a script",
        1000,
        lambda n: f"f{n} = x -> x\n" + lines(n, "function y = f{i}(x); y = f{j}(x); end") + "y = f0(1)\n",
    ),
    ("variables at the prompt", 5000, lambda n: lines(n, "v{i} = {i}")),
    ("vector statements of 64 operations", 1500, long_vectors),
]
SINGLE = {
    "a loop over row slices, 256²": ROW_SLICES,
    "elimination by row slices, 300²": ELIMINATION,
    "a DCT of 16×16 blocks": BLOCK_DCT,
    "a loop that compares 200 strings": STRINGS,
}
REFUSED = {
    "refusing 2³⁰ inlined calls": doubling_calls(30),
    "refusing 1,000,000 operations": long_vectors(16_000),
}


def measure(
    qc: Path, device: str, source: str, at_prompt: bool = False, status: int = 0
) -> tuple[float, float]:
    """Seconds of processor time and peak MB."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "long.q")
        script.write_text(source)
        command = [str(qc.resolve()), "--device", device, *[str(script)] * (not at_prompt)]
        environment = os.environ | {"QC_CACHE_DIR": folder, "POCL_CACHE_DIR": folder}
        with (
            script.open() as text,
            subprocess.Popen(
                command,
                env=environment,
                text=True,
                stdin=text,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            ) as process,
        ):
            assert process.stdout
            output = process.stdout.read()
            _, ended, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(ended) == status, output[:1000]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qc", type=Path, default=HERE.parent / "build/bin/qc")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", default="", help="the rows that have this text")
    options = parser.parse_args()
    print("| program | s | MB | ten times the source: time | memory |\n|---|--:|--:|--:|--:|")
    for what, count, source in GROWING:
        if options.only in what:
            (seconds, peak), (longer, larger) = (
                measure(options.qc, options.device, source(n), "prompt" in what) for n in (count, 10 * count)
            )
            ratios = f"{longer / seconds:.1f} × | {larger / peak:.1f} ×"
            print(f"| {count:,} {what} | {seconds:.2f} | {peak:.0f} | {ratios} |", flush=True)
    for what, text in (SINGLE | REFUSED).items():
        if options.only in what:
            seconds, peak = measure(options.qc, options.device, text, status=int(what in REFUSED))
            print(f"| {what} | {seconds:.2f} | {peak:.0f} | | |", flush=True)


if __name__ == "__main__":
    main()
