"""Exports random nests, launches each from its manifest, and compares the result with the interpreter's.

QC_LOOP_SEEDS=100:200 tries other seeds.
"""

import json
import subprocess

import numpy as np
import pytest
from conftest import QC
from embed.opencl_host import launch
from scipy.io import loadmat
from test_loops_random import SEEDS, SIZE, Nest

pytestmark = pytest.mark.usefixtures("pocl")

NESTS = 24
SHAPES = {"a": (SIZE, SIZE), "b": (SIZE, SIZE), "u": SIZE**2, "v": SIZE**2, "im": (SIZE, SIZE, 3), "h": 7}
SHAPES |= {"w": 3, "q": 3}
NUMBERS = {
    "n": SIZE,
    "half": SIZE // 2,
    "c": 0,
    "at": -1,
    "k": 0,
    "s": 3.0,
    "hi": -2.0,
    "t": 1.0,
    "best": 3.0,
}
TOTALS = {"s": np.add, "c": np.add, "hi": np.maximum}
RANKS = {1: "vec", 2: "mat", 3: "cube"}


def inputs(seed):
    random = np.random.default_rng(seed)
    arrays = {name: random.integers(-5, 18, shape).astype(np.float32) for name, shape in SHAPES.items()}
    return arrays | {"p": random.integers(0, 18, SIZE**2, np.int32)}


def source(seed, arrays):
    """The nest starts on line 3."""
    nest = Nest(seed)
    parameters = [f"{name} : {RANKS[x.ndim]}{'[int]' * (x.dtype == np.int32)}" for name, x in arrays.items()]
    parameters += [f"{name} : {'int' if type(x) is int else 'scalar'}" for name, x in NUMBERS.items()]
    mode, alias = nest.pick(["mirror", "circular", "safe", "clamped"]), nest.pick("abb")
    lines = [f"function [s, c, hi] = f({', '.join(parameters)})", f"m : '{mode} = {alias}"]
    lines += [*nest.loop("ijl"[: nest.pick([1, 2, 2, 3])]), "end"]
    return "\n".join([*lines, "function y = twice(x); y = 2 * x; if y > 9; y -= 7; end; end\n"])


def interpreted(qc, text, arrays):
    """None if the nest fails."""
    for name, array in arrays.items():
        np.save(qc.folder / f"{name}.npy", array)
    given = [*(f"o.{name}" for name in arrays), *map(str, NUMBERS.values())]
    text += "o = object()\n" + "".join(f'o.{name} = load("{name}.npy")\n' for name in arrays)
    text += f"try; [o.s, o.c, o.hi] = f({', '.join(given)}); catch; print 0; end\n"
    if qc.script(text + 'save("left.mat", o)', device="reference").stdout:
        return None
    return loadmat(qc.folder / "left.mat", squeeze_me=True)


def exported(qc, text):
    """The kernel of the whole nest, if there is one and a host can work out its grid."""
    (qc.folder / "k.q").write_text(text)
    done = subprocess.run(
        [QC, "compile", "--manifest", "--verify-ir", "k.q"], cwd=qc.folder, capture_output=True
    )
    if done.returncode != 0:
        assert b"no parallel loop" in done.stderr, text
        return None
    kernel = json.loads((qc.folder / "k.json").read_text())["kernels"][0]
    return (
        kernel if kernel["name"] == "f_loop3" and all("count" in each for each in kernel["loops"]) else None
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_an_exported_nest_does_what_the_interpreter_does(qc, seed):
    launched = 0
    for nest in range(1000 * seed, 1000 * seed + NESTS):
        arrays = inputs(nest)
        text = source(nest, arrays)
        kernel = None if "rand()" in text else exported(qc, text)
        if not kernel:
            continue
        expected = interpreted(qc, text, arrays)
        aliased = arrays["a" if "= a\n" in text else "b"]
        outputs = launch((qc.folder / "k.cl").read_bytes(), kernel, **arrays, **NUMBERS, m=aliased)
        launched += 1
        assert (outputs["fault"] is None) == (expected is not None), text
        for name in ["a", "u", "im", "h", "w"] if expected else []:
            assert np.array_equal(arrays[name], expected[name]), f"{name} of\n{text}"
        for name, combine in TOTALS.items() if expected else []:
            total = combine(NUMBERS[name], outputs[name]) if name in outputs else NUMBERS[name]
            assert total == expected[name], f"{name} of\n{text}"
    assert launched > 0
