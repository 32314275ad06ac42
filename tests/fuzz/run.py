#!/usr/bin/env python3
"""Builds the libFuzzer programs in build/fuzz and runs each for a while, starting from small valid files."""

import argparse
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import mrcfile
import nibabel
import numpy as np
import scipy.io
import tifffile
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/fuzz"
READERS = ["bmp", "pnm", "csv", "npy", "mat", "tiff", "volume", "dicom", "source"]
PIXELS = np.arange(60, dtype=np.uint8).reshape(4, 5, 3) * 4


def write_tiff_seeds(folder):
    lengths = {"axes": "ZYX", "unit": "um", "spacing": 2, "PhysicalSizeX": 0.5, "PhysicalSizeXUnit": "nm"}
    kinds = [
        {"imagej": True, "metadata": lengths},
        {"imagej": True, "truncate": True, "byteorder": ">"},
        {"ome": True, "metadata": lengths},
        {"metadata": lengths, "bigtiff": True, "compression": "lzw"},
        {"metadata": None, "volumetric": True, "tile": (2, 16, 16), "compression": "zlib"},
    ]
    for number, options in enumerate(kinds):
        path = folder / f"{number}.tif"
        tifffile.imwrite(path, PIXELS, photometric="minisblack", **options)
        with tifffile.TiffFile(path) as file:
            path.with_suffix(".txt").write_text(file.pages.first.description)


def write_dicom_seeds(folder):
    """Two frames of 2 by 3 bytes: plain, as runs, and as fragments of JPEG."""

    def fragments(*parts):
        items = b"".join(struct.pack("<HHI", 0xFFFE, 0xE000, len(part)) + part for part in (b"", *parts))
        return struct.pack("<i", -1) + items + struct.pack("<HHI", 0xFFFE, 0xE0DD, 0)

    runs = struct.pack("<16I", 1, 64, *[0] * 14) + b"\xfd\7\1ab\x80"
    jpeg = b"\xff\xd8\xff\xe0"
    kinds = {
        0: struct.pack("<I", 12) + bytes(12),
        3: fragments(runs, runs),
        1: fragments(jpeg, b"more", jpeg),
    }
    for flags, pixels in kinds.items():
        (folder / str(flags)).write_bytes(bytes([1, 2, 3, 1, 0, flags, 0, 0, 0]) + pixels)


def write_seeds(reader, folder):
    if reader in ("bmp", "pnm"):
        for mode in ("1", "L", "RGB"):
            Image.fromarray(PIXELS).convert(mode).save(folder / f"{mode}.{reader}")
    elif reader == "npy":
        for number, array in enumerate(
            [PIXELS, PIXELS.T.astype(">f8"), np.float16(1), PIXELS[0] > 9, ["é", ""]]
        ):
            np.save(folder / str(number), array)
    elif reader == "tiff":
        write_tiff_seeds(folder)
    elif reader == "dicom":
        write_dicom_seeds(folder)
    elif reader == "mat":
        for file in (Path(scipy.io.__file__).parent / "matlab/tests/data").glob("*.mat"):
            shutil.copy(file, folder)
    elif reader == "volume":
        for number, array in enumerate([PIXELS, PIXELS.astype(">i2"), np.complex64([PIXELS, PIXELS])]):
            mrcfile.write(folder / f"{number}.mrc", array, overwrite=True)
            nibabel.Nifti1Image(array, None).to_filename(folder / f"{number}.nii")
        nibabel.Nifti2Image(PIXELS, None).to_filename(folder / "packed.nii.gz")
    elif reader == "csv":
        tables = ["a,b\r\n1.5,-2e3\r\n", '"x;y";z\n1.234,5;\n', "# c\n1\tNA\n3\t4\n", "1 2\n3 inf\n"]
        tables += ["Title,\n\nid,name\n1,'007\n2,=x\nnote\n", "1name\0SEPT2\0 a\0-1\0\0b;c"]
        for number, table in enumerate(tables):
            (folder / f"{number}.csv").write_text(table)
    else:
        for script in [*ROOT.glob("examples/**/*.q"), *ROOT.glob("tests/cases/**/*.q")]:
            shutil.copy(script, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=READERS, metavar="|".join(READERS))
    parser.add_argument("--seconds", type=int, default=600, help="for each reader")
    args = parser.parse_args()
    compilers = ["-DCMAKE_C_COMPILER=clang", "-DCMAKE_CXX_COMPILER=clang++"]
    subprocess.run(
        ["cmake", "-S", ROOT, "-B", BUILD, "-G", "Ninja", "-DQC_FUZZERS=ON", *compilers], check=True
    )
    for reader in args.readers:
        subprocess.run(["cmake", "--build", BUILD, "-j2", "--target", f"fuzz_{reader}"], check=True)
        corpus = BUILD / "corpus" / reader
        corpus.mkdir(parents=True, exist_ok=True)
        write_seeds(reader, corpus)
        limits = [f"-max_total_time={args.seconds}", "-max_len=2048", "-timeout=60", "-print_funcs=0"]
        if subprocess.run([BUILD / f"bin/fuzz_{reader}", corpus, *limits], cwd=BUILD).returncode:
            sys.exit(f"{reader}: the input that fails is in {BUILD}")


if __name__ == "__main__":
    main()
