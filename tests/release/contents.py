"""What the files in written/ hold."""

import numpy as np

ROWS, COLUMNS = 5, 7
RAMP = np.arange(ROWS * COLUMNS * 4).reshape(ROWS, COLUMNS, 4)
INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
QC_NAMES = {"int32": "int", "float32": "single", "float64": "double"}


def samples(dtype, channels=1):
    """Reaches far into the type's range, and is exact as a double."""
    ramp = RAMP[..., 0] if channels == 1 else RAMP[..., :channels]
    dtype = np.dtype(dtype)
    if dtype.kind in "fc":
        return ((ramp - 60) / 7 * (1 + 2j if dtype.kind == "c" else 1)).astype(dtype)
    step = 2 ** (min(8 * dtype.itemsize, 48) - 8) + (dtype.itemsize > 1)
    return ((ramp - (70 if dtype.kind == "i" else 0)) * step).astype(dtype)


def images():
    kinds = [("tif", dtype, [1, 3]) for dtype in [*INTEGERS, "float32", "float64"]]
    kinds += [("png", dtype, [1, 2, 3, 4]) for dtype in ("uint8", "uint16")]
    kinds += [(kind, dtype, [n]) for kind, n in (("pgm", 1), ("ppm", 3)) for dtype in ("uint8", "uint16")]
    kinds += [("bmp", "uint8", [1, 3, 4]), ("jpg", "uint8", [1, 3])]
    found = {f"{dtype}_{n}.{kind}": samples(dtype, n) for kind, dtype, counts in kinds for n in counts}
    return found | {"bits.pbm": (RAMP[..., 0] % 3 > 0).astype(np.uint8) * 255}


IMAGES = images()
PAGES = [samples("uint16"), samples("uint16", 3)]
TABLE = samples("float64")
ARRAYS = {dtype: samples(dtype, 2) for dtype in [*INTEGERS, "float32", "float64", "complex64", "complex128"]}


def type_name(array):
    return QC_NAMES.get(array.dtype.name, array.dtype.name)
