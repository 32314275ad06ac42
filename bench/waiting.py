"""Measures start-up, compile time, the cost of a launch, peak memory, and how time grows with the input."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent

LAUNCHES = """
k = __kernel__ (y:vec, pos:int) -> y[pos] = pos
y = zeros(16)
parallel_do(16, y, k)
tic()
for i = 1..100000; parallel_do(16, y, k); end
print toc() / 100
"""
ALLOCATIONS = "x = rand(256, 256); for i = 1..{}; y = x + i; end"
LIVE_ARRAYS = "x = rand(8192, 8192); for i = 1..5; y = gaussian_filter(x, 1.0); end"
LINE = "x = x + sqrt({0}) * 0.5; if x > {0}; x -= 1; end\n"


class Runner:
    def __init__(self, qc: Path, folder: Path) -> None:
        self.command, self.folder = [str(qc.resolve()), "--device", "cpu"], folder

    def run(self, *arguments: str) -> tuple[float, float, str]:
        """Milliseconds, peak MB and output."""
        environment = os.environ | {"QC_CACHE_DIR": str(self.folder / "cache")}
        start = time.perf_counter()
        with subprocess.Popen(
            [*self.command, *arguments], cwd=self.folder, env=environment, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        ) as process:  # fmt: skip
            assert process.stdout
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, output
        return 1000 * (time.perf_counter() - start), usage.ru_maxrss / 1024, output

    def ms(self, *arguments: str) -> float:
        return statistics.median(self.run(*arguments)[0] for _ in range(9))

    def source_ms(self, lines: int) -> float:
        (self.folder / "long.q").write_text("x = 0\n" + "".join(map(LINE.format, range(lines))))
        return self.ms("long.q")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qc", type=Path, default=HERE.parent / "build/bin/qc")
    with tempfile.TemporaryDirectory() as folder:
        qc = Runner(parser.parse_args().qc, Path(folder))
        qc.run("-e", 'imwrite("photo.tif", 255 * gaussian_filter(rand(512, 512, 3), 1.0))')
        example, filter11 = [str(HERE.parent / "examples/filter.q"), "photo.tif"], str(HERE / "filter11.q")
        few, many = (qc.run("-e", ALLOCATIONS.format(count))[1] for count in (1000, 100_000))
        small, large = (float(qc.run(filter11, side)[2]) for side in ("1000", "3162"))
        rows = {
            "`qc -e 'print 1'`": f"{qc.ms('-e', 'print 1'):.1f} ms",
            "`examples/filter.q`, 512² RGB, empty cache": f"{qc.ms('--no-cache', *example):.0f} ms",
            "the same again": f"{qc.ms(*example):.0f} ms",
            "a launch of a compiled kernel": f"{float(qc.run('-e', LAUNCHES)[2]):.2f} µs",
            "peak memory with up to 1024 MB of live arrays": f"{qc.run('-e', LIVE_ARRAYS)[1]:.0f} MB",
            "peak memory over 1,000 and 100,000 allocating rounds": f"{few:.0f} and {many:.0f} MB",
            "ten times the pixels": f"{large / small:.1f} × the time",
            "ten times the source lines": f"{qc.source_ms(10_000) / qc.source_ms(1000):.1f} × the time",
        }
    print("| what | measured |\n|---|---|")
    for what, measured in rows.items():
        print(f"| {what} | {measured} |")


if __name__ == "__main__":
    main()
