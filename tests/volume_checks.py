"""What the tests of volread and volwrite share. One qc process does many files."""

import re
from typing import NamedTuple

import numpy as np

TYPE_NAMES = {"int32": "int", "float32": "single", "float64": "double"}


class Read(NamedTuple):
    values: np.ndarray
    axes: str
    spacing: list
    unit: str

    def check(self, values, axes, spacing=None, unit=""):
        assert (self.values.shape, self.axes, self.unit) == (values.shape, axes, unit)
        np.testing.assert_array_equal(self.values, values)
        np.testing.assert_allclose(self.spacing, spacing or [1] * len(axes), rtol=1e-6)


def pattern(shape, dtype=np.int16):
    """Random values over the whole range of the type."""
    random = np.random.default_rng(sum(shape))
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return random.integers(limits.min, limits.max, shape, dtype.newbyteorder("="), True).astype(dtype)
    values = random.normal(0, 100, shape)
    return (values + 1j * values[::-1] if dtype.kind == "c" else values).astype(dtype)


def volread(qc, files, warnings=()):
    """`files` has the element type to ask for, by name, or is a list of names to read as doubles."""
    types = files if isinstance(files, dict) else dict.fromkeys(files, np.float64)
    lines = []
    for number, (name, dtype) in enumerate(types.items()):
        word = TYPE_NAMES.get(np.dtype(dtype).name, np.dtype(dtype).name)
        lines.append(f'[x, info] = volread("{name}", "{word}"); save("{number}.npy", x)')
        lines.append('print info.axes, "|", info.spacing, "|", info.unit')
    run = qc.script("\n".join(lines))
    found = re.findall("warning: .*", run.stderr)
    assert len(found) == len(warnings) and all(map(re.search, warnings, found)), run.stderr
    assert warnings or not run.stderr
    results = {}
    for number, (name, line) in enumerate(zip(types, run.stdout.splitlines(), strict=True)):
        axes, spacing, unit = line.split("|")
        numbers = [float(text) for text in spacing.strip("[]").split(",")]
        results[name] = Read(np.load(qc.folder / f"{number}.npy"), axes, numbers, unit)
    return results


def check_refused(qc, statements):
    """Each statement must fail with a message that matches its pattern, and print nothing else."""
    run = qc("--device", "cpu", stdin="".join(f"{statement}\n" for statement in statements), status=1)
    errors = re.findall("error: (.*)", run.stderr)
    assert len(errors) == len(statements), run.stderr
    for error, expected in zip(errors, statements.values(), strict=True):
        assert re.search(expected, error), error
    assert not run.stdout
    assert len(run.stderr.splitlines()) <= 4 * len(errors), run.stderr


def check_unreadable(qc, causes):
    check_refused(
        qc, {f'volread("{name}")': f'^cannot read "{name}": .*{cause}' for name, cause in causes.items()}
    )
