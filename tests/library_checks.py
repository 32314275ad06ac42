"""Compares many .q expressions with NumPy values in one run of qc."""

import json
import re

import numpy as np

TYPE_NAMES = {"float32": "single", "float64": "double", "int32": "int"}


def literal(array):
    """The .q text of a NumPy array. Floats become `scalar`."""
    if array.dtype.kind == "c":
        return f"complex({literal(array.real)}, {literal(array.imag)})"
    name = "scalar" if array.dtype.kind == "f" else TYPE_NAMES.get(array.dtype.name, array.dtype.name)
    return f"reshape({name}({array.ravel().tolist()}), {list(array.shape)})"


def sample(shape, dtype="float32", seed=0):
    """Values that float32 holds exactly, with some ties."""
    random = np.random.default_rng([seed, *shape])
    if dtype == "complex64":
        return sample(shape, seed=seed) + 1j * sample(shape, seed=seed + 1)
    if dtype == "float32":
        return random.integers(-40, 41, shape) / 8
    return random.integers(max(np.iinfo(dtype).min, -200), 200, shape).astype(dtype)


def parse(text):
    return np.array([float(item) for item in re.findall(r"[^\s,\[\]]+", text)])


class Checks:
    def __init__(self, preamble=""):
        self.lines = [preamble]
        self.expected = []
        self.inputs = {}

    def let(self, **arrays):
        self.lines += [f"{name} = {literal(array)}" for name, array in arrays.items()]
        self.inputs = {name: f"{array.dtype}{list(array.shape)}" for name, array in arrays.items()}

    def do(self, statement):
        self.lines.append(statement)

    def equal(self, expression, expected):
        """The expression has the values of `expected`, and also its rank and size."""
        self.lines.append(f"report({expression})")
        self.expected.append((f"{expression} of {self.inputs}", np.asarray(expected)))

    def run(self, qc, device, *flags, tolerance=2e-5):
        report = 'report = y -> printf("%d|%d|%.17g|%.17g;", ndims(y), size(y), real(y), imag(y))'
        output = qc.script("\n".join([report, *self.lines]), *flags, device=device).stdout
        for (label, want), record in zip(self.expected, output.split(";")[:-1], strict=True):
            rank, size, real, imag = record.split("|")
            assert json.loads(size)[len(json.loads(size)) - int(rank) :] == list(want.shape), label
            scale = np.abs(want[np.isfinite(want)].astype(complex)).max(initial=1)
            for got, part in [(real, want.real), (imag, want.imag)]:
                np.testing.assert_allclose(
                    parse(got), part.ravel().astype(float), rtol=0, atol=tolerance * scale, err_msg=label
                )
