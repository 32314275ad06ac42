"""Compares random chains of library calls on images with NumPy and SciPy.

With QC_SMALL_THRESHOLDS=1 in the environment, small images take the paths of large ones.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from .chains import fault, generate


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python3 -m tests.library_chains", description=__doc__)
    parser.add_argument("--qc", default=os.environ.get("QC", "build/bin/qc"), help="the program to test")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seed", type=int, default=0, help="of the first chain")
    parser.add_argument("--count", type=int, default=200, help="how many chains")
    parser.add_argument("--large", action="store_true", help="give each chain an image of 8 MiB or more")
    parser.add_argument("--out", type=Path, help="where to keep failing chains with their inputs")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    failures = 0
    for seed in range(arguments.seed, arguments.seed + arguments.count):
        chain = generate(seed, arguments.large)
        with tempfile.TemporaryDirectory() as folder:
            if words := fault(chain, os.path.abspath(arguments.qc), arguments.device, Path(folder)):
                failures += 1
                print(f"seed {seed}: {words}\n{chain.script()}", flush=True)
                if arguments.out:
                    shutil.copytree(folder, arguments.out / str(seed), dirs_exist_ok=True)
    print(f"{arguments.count - failures} of {arguments.count} chains agree")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
