"""Measures start-up, compile time, the cost of a launch, peak memory, and how time grows with the input."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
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
FILTER_IN_PYTHON = """
import cv2
import numpy as np
image = cv2.imread("{picture}").astype(np.float32) / 255
out = cv2.filter2D(image, -1, np.ones((11, 11), np.float32) / 121)
print(image[:, :, 0].sum())
cv2.imwrite("figure.png", (255 * out).astype(np.uint8))
"""
# The name that the Quasar tutorial's scripts read.
PICTURE = "lena_big.tif"


class Runner:
    def __init__(self, qc: Path, folder: Path) -> None:
        self.command, self.folder = [str(qc.resolve()), "--device", "cpu"], folder

    def run(self, *arguments: str) -> tuple[float, float, str]:
        return self.run_process(*self.command, *arguments)

    def run_process(self, *command: str) -> tuple[float, float, str]:
        """Milliseconds, peak MB and output."""
        environment = os.environ | {"QC_CACHE_DIR": str(self.folder / "cache")}
        start = time.perf_counter()
        with subprocess.Popen(
            command, cwd=self.folder, env=environment, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        ) as process:  # fmt: skip
            assert process.stdout
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, output
        return 1000 * (time.perf_counter() - start), usage.ru_maxrss / 1024, output

    def ms(self, *arguments: str) -> float:
        return statistics.median(self.run(*arguments)[0] for _ in range(9))

    def filter_ms(self, *script: str) -> list[float]:
        """From an empty cache, from a full one, and for the same job in Python. They take turns."""
        rounds = []
        for _ in range(15):
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
            cold, warm = (self.run(*script)[0] for _ in range(2))
            peer = self.run_process(sys.executable, "-c", FILTER_IN_PYTHON.format(picture=PICTURE))[0]
            rounds.append((cold, warm, peer))
        return [statistics.median(times) for times in zip(*rounds, strict=True)]

    def source_ms(self, lines: int) -> float:
        (self.folder / "long.q").write_text("x = 0\n" + "".join(map(LINE.format, range(lines))))
        return self.ms("long.q")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qc", type=Path, default=HERE.parent / "build/bin/qc")
    parser.add_argument(
        "--script", type=Path, help=f"an 11×11 filter of {PICTURE}, in place of examples/filter.q"
    )
    options = parser.parse_args()
    script = (
        [str(options.script.resolve())]
        if options.script
        else [str(HERE.parent / "examples/filter.q"), PICTURE]
    )
    with tempfile.TemporaryDirectory() as folder:
        qc = Runner(options.qc, Path(folder))
        qc.run("-e", f'imwrite("{PICTURE}", 255 * gaussian_filter(rand(512, 512, 3), 1.0))')
        cold, warm, peer = qc.filter_ms(*script)
        few, many = (qc.run("-e", ALLOCATIONS.format(count))[1] for count in (1000, 100_000))
        small, large = (float(qc.run(str(HERE / "filter11.q"), side)[2]) for side in ("1000", "3162"))
        rows = {
            "`qc -e 'print 1'`": f"{qc.ms('-e', 'print 1'):.1f} ms",
            "an 11×11 filter of a 512² RGB file, in Python with OpenCV": f"{peer:.0f} ms",
            "the same in qc, empty cache": f"{cold:.0f} ms, {cold / peer:.2f} × Python",
            "the same again": f"{warm:.0f} ms, {warm / peer:.2f} × Python",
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
