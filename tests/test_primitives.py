"""Each function of the compiler's table, on extreme values: interpreted, fused, in a loop and in a kernel."""

import itertools
import math
import re
import sys
from fractions import Fraction

import numpy as np
import pytest
from primitive_meanings import Types, elementwise, limits, next_power, reductions

SMALL = {"QC_SMALL_THRESHOLDS": "1"}
SINGLES = ["int8", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
PAIRS = [(kind, kind) for kind in ("uint8", "int32", "int64", "uint64", "float32", "float64")]
PAIRS += [
    ("int32", "uint32"),
    ("uint32", "int16"),
    ("uint64", "int32"),
    ("int32", "uint64"),
    ("float32", "int32"),
]
# PoCL takes long to compile, so it gets these alone.
ON_OPENCL = [("float32",), ("int32", "int32"), ("uint64", "int32")]

# On `v`, which is [3, -1, 2] times `k`, and `m`, which is [v, 2 * v].
OTHERS = {
    "dotprod(v, transpose(v))": lambda k: 14 * k * k,
    "sum(size(m) .* [10, 1]) + 100 * size(v, 0)": lambda k: 123,
    "numel(m) + 10 * ndims(m) + 100 * ndims(k)": lambda k: 26,
    "isempty(v[1..0]) + 2 * isempty(v) + 4 * isscalar(v[0..0]) + 8 * isscalar(v)": lambda k: 5,
    "copy(m)[1, 2] + reshape(m, 3, 2)[1, 1]": lambda k: 10 * k,
    "sort(v)[1]": lambda k: 2 * k,
    "argmin(v) + 10 * argmax(m) + 100 * argmin(m) + argmax(k)": lambda k: 431,
    "sum(zeros(2, 2)) + sum(ones(2, 3)) + numel(uninit(2)) + ones()": lambda k: 9,
    "ndims(vec(1, 3)[:]) + numel(mat(2, 3)) + numel(cube(2, 2, 2)) + sum(ivec(2))": lambda k: 15,
    "abs(sum(cvec(2))) + numel(cmat(1, 2)) + numel(ccube(1, 2, 2))": lambda k: 6,
    "abs(sum(czeros(2))) + numel(czeros(2, 3))": lambda k: 6,
    "all(rand(3) < 1) + all(isfinite(randn(2)))": lambda k: 2,
}
# The cases try these, which give no value, run only in blocks, or are the library's own.
ELSEWHERE = "print disp error assert shared shared_zeros _wrap_to_int64"


def extremes(kind):
    if "int" in kind:
        low, high = limits(kind)
        values = [0, 1, -1, 2, -7, 5, 33, 5000, 19999999, -19999999, 2**24 + 1, 2**30 + 1, low + 1, high]
        return sorted({value for value in values if low <= value <= high})
    info = np.finfo(kind)
    values = [0, 1, -1, 0.5, -2.5, 7, 2**24, 3e9, float(info.max) / 4, -float(info.max) / 4, float(info.tiny)]
    return [float(np.dtype(kind).type(value)) for value in (*values, math.inf, -math.inf, math.nan)]


def run_each_way(qc, device, setup, bodies, whole):
    """The results of `bodies`, which read item i, and of the array expressions `whole`, by the way."""
    count = range(len(bodies))
    fresh = "".join(f"y{k} = copy(r{k}); y{k}[:] = 1\n" for k in count)
    stores = "".join(f"    y{k}[i] = {body}\n" for k, body in enumerate(bodies))

    def saved(name, way):
        return "".join(f'save("{way}{k}.npy", {name}{k})\n' for k in count)

    script = setup + "".join(f"r{k} = {text}\n" for k, text in enumerate(whole)) + saved("r", "array")
    script += f"{fresh}for i = 0..n-1\n{stores}end\n{saved('y', 'loop')}"
    script += f"{fresh}function [] = __kernel__ each(pos : int)\n    i = pos\n{stores}end\n"
    script += f"parallel_do(n, each)\n{saved('y', 'kernel')}"
    run = qc.script(script, "--explain", device=device, env=SMALL)
    line = script[: script.rindex("for i = 0..n-1\n")].count("\n") + 1
    verdict = "interpreted" if device == "reference" else "parallel"
    assert f"script.q:{line}: {verdict}" in run.stderr, run.stderr[-2000:]
    assert (": fused" in run.stderr) == (device != "reference")
    ways = ("array", "loop", "kernel")
    return {way: [np.load(qc.folder / f"{way}{k}.npy").ravel() for k in count] for way in ways}


def agrees(found, wanted, kind):
    if "float" not in kind.name:
        return int(found) == wanted
    with np.errstate(over="ignore"):
        is_huge = isinstance(wanted, Fraction) and abs(wanted) > sys.float_info.max
        rounded = kind.type(math.inf if is_huge else float(wanted))
    if not np.isfinite(rounded) or not np.isfinite(found):
        return str(abs(rounded)) == str(abs(found)) and not (found < 0 < wanted or wanted < 0 < found)
    return abs(float(found) - float(rounded)) <= 8 * np.finfo(kind).eps * abs(rounded) + np.finfo(kind).tiny


def faults(results, meanings, inputs):
    found = []
    for k, (text, meaning) in enumerate(meanings.items()):
        with np.errstate(all="ignore"):
            wanted = [meaning(*arguments) for arguments in inputs]
        for way, arrays in results.items():
            found += [
                f"{text} in the {way} is {value} for input {i}, {inputs[i]}, not {right}"[:200]
                for i, (value, right) in enumerate(zip(arrays[k], wanted, strict=True))
                if not agrees(value, right, arrays[k].dtype)
            ][:2]
    return found


def load(qc, name, values, kind):
    np.save(qc.folder / f"{name}.npy", np.array(values, kind))
    return f'{name} = load("{name}.npy")\n'


@pytest.mark.parametrize("kinds", [(kind,) for kind in SINGLES] + PAIRS, ids="-".join)
def test_elementwise(qc, device, kinds):
    if device.startswith("opencl") and kinds not in ON_OPENCL:
        pytest.skip("slow to compile")
    types = Types(kinds)
    meanings = elementwise(types)
    if len(kinds) == 1:
        meanings["nextpow2(a)"] = lambda x: next_power(types, x)
    inputs = list(itertools.product(*map(extremes, kinds))) * (4 if len(kinds) == 1 else 1)
    setup = "".join(
        load(qc, name, column, kind)
        for name, column, kind in zip("ab", zip(*inputs, strict=True), kinds, strict=False)
    )
    bodies = [re.sub(r"\b([ab])\b", r"\1[i]", text) for text in meanings]
    results = run_each_way(qc, device, setup + "n = numel(a)\n", bodies, list(meanings))
    assert not faults(results, meanings, inputs)


def extreme_rows(kind):
    if "int" in kind:
        low, high = limits(kind)
        rows = [
            [high] * 4,
            [high, high - 2, high - 4, high - 10],
            [low, high, 0, 1],
            [low, low, low + 1, low],
        ]
        return [*rows, [3, 4, 0, 0], [high, high, low + 1, low + 2], [0] * 4, [1, 2, 3, 5]]
    big, small = 2.0 ** (np.finfo(kind).maxexp - 1), float(np.finfo(kind).tiny) * 4
    near = 2.0 ** (np.finfo(kind).nmant + 1)
    rows = [[big] * 4, [big, big, -big, -big / 2], [3 * small, 4 * small, 0, 0], [big, big, small, small]]
    rows += [
        [small, small, big, big],
        [big, big, 0, 1],
        [near, near, near, near + 2],
        [big**0.5, -(big**0.5)] * 2,
    ]
    return [*rows, [0] * 4, [1, 2, 3, 5.5]]


@pytest.mark.parametrize("kind", SINGLES)
def test_reductions(qc, device, kind):
    if device.startswith("opencl") and (kind,) not in ON_OPENCL:
        pytest.skip("slow to compile")
    rows = np.array(extreme_rows(kind), kind).tolist()
    meanings = reductions(kind)
    bodies = [text.replace("(v)", "(x[i, :])") for text in meanings]
    whole = [
        "[" + ", ".join(body.replace("[i,", f"[{i},") for i in range(len(rows))) + "]" for body in bodies
    ]
    results = run_each_way(qc, device, load(qc, "x", rows, kind) + "n = size(x, 0)\n", bodies, whole)
    inputs = [([Fraction(item) for item in row],) for row in rows]
    assert not faults(results, meanings, inputs)

    along = {name: name for name in ("sum", "prod", "mean", "var", "std", "any", "all", "median")}
    along |= {"mindim": "min", "maxdim": "max"}
    lines = "".join(f'save("{name}.npy", {name}(transpose(x), 0))\n' for name in along)
    qc.script(f'x = load("x.npy")\n{lines}', device=device, env=SMALL)
    results = {"dimension": [np.load(qc.folder / f"{name}.npy").ravel() for name in along]}
    assert not faults(results, {name: meanings[f"{of}(v)"] for name, of in along.items()}, inputs)


def test_the_other_functions(qc, device):
    define = "k = scale[i]; v = [3, -1, 2] * k; m = [v, 2 * v]"
    functions = "".join(
        f"function y = f{n}(i)\n    {define}\n    y = {text}\nend\n" for n, text in enumerate(OTHERS)
    )
    scales = list(range(1, 41))
    whole = [f"0 * scale + [{', '.join(f'f{n}({i})' for i in range(40))}]" for n in range(len(OTHERS))]
    setup = functions + load(qc, "scale", scales, "float32") + "n = 40\n"
    results = run_each_way(qc, device, setup, [f"f{n}(i)" for n in range(len(OTHERS))], whole)
    assert not faults(results, OTHERS, [(k,) for k in scales])


def test_no_row_of_the_table_is_left_out(qc):
    texts = [
        *elementwise(Types(("int32",))),
        *elementwise(Types(("int32", "int32"))),
        *reductions("int32"),
        *OTHERS,
    ]
    tried = set(re.findall(r"\w+", " ".join([*texts, ELSEWHERE, "nextpow2 mindim maxdim"])))
    assert set(qc("-e", "print _primitive_names()").stdout.split()) <= tried
