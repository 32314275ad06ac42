#!/usr/bin/env python3
"""Checks imread against FOLDER/expected.tsv.

Each row names a file and gives its rows, cols and channels, the mean of its values, their mean weighted
by 1 + (3*y + 5*x + 7*c) mod 11, and a relative tolerance for both.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

QC = os.environ.get("QC", Path(__file__).resolve().parent.parent / "build/bin/qc")
SCRIPT = """function [] = main(path, out)
    save(out, imread(path))
end
"""
# Means hardly notice a flip or swapped channels, so these pairs must also agree pixel by pixel.
TWINS = {f"jpeg/hopper_orientation_{n}.jpg": "jpeg/hopper.jpg" for n in range(2, 9)} | {
    "jpeg/chelsea_progressive_420.jpg": "photos/chelsea.png"
}
TWIN_TOLERANCE = 5


def imread(path, scratch):
    command = [QC, "--device", "reference", scratch / "read.q", path, scratch / "image.npy"]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode:
        raise ValueError(run.stderr.strip())
    return np.atleast_3d(np.load(scratch / "image.npy"))


def check(row, folder, scratch):
    image = imread(folder / row["file"], scratch)
    shape = tuple(int(row[name]) for name in ("rows", "cols", "channels"))
    if image.shape != shape:
        raise ValueError(f"the size is {image.shape}, not {shape}")
    y, x, c = np.ogrid[: shape[0], : shape[1], : shape[2]]
    weights = 1 + (3 * y + 5 * x + 7 * c) % 11
    for name, values in (("mean", image), ("weighted", image * weights)):
        got = values.mean(dtype=float)
        if not np.isclose(got, float(row[name]), rtol=float(row["tolerance"])):
            raise ValueError(f"{name} is {got}, not {row[name]}")
    if twin := TWINS.get(row["file"]):
        difference = np.abs(image - imread(folder / twin, scratch)).mean()
        if difference >= TWIN_TOLERANCE:
            raise ValueError(f"pixels differ from {twin} by {difference:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    rows = list(csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "read.q").write_text(SCRIPT)
        for row in rows:
            try:
                check(row, folder, Path(scratch))
            except ValueError as error:
                failures += 1
                print(f"{row['file']}: {error}")
    print(f"{len(rows) - failures} of {len(rows)} images read as expected")
    sys.exit(failures > 0 or not rows)


if __name__ == "__main__":
    main()
