"""Sorting, quantiles and their kin against NumPy, on random data and on lines that take each way."""

import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import QC

SMALL = {"QC_SMALL_THRESHOLDS": "1"}
KINDS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
SEED = int(os.environ.get("QC_ORDER_SEED", "0"))

# A shape and a dimension. With the small thresholds: networks, a thread for a line, and all for one.
SHORT = [
    ((3, 150), 0),
    ((40, 4), 1),
    ((70, 17), 1),
    ((3, 7, 11), 1),
    ((40, 39), 0),
    ((30, 37), 1),
    ((70, 3), 0),
]
SHORT += [((1, 700), 1)]
# With the usual ones.
LONG = [((6, 12000), 0), ((150, 500), 1), ((2, 3000, 40), 1), ((1, 150001), 1), ((70000, 2), 0)]
# On a GPU: bitonic, and by digits with several spans.
ON_A_GPU = [((150, 30), 1), ((9000, 2), 0)]


def draw(random, kind, shape):
    """Any bits, a few values, or runs in order; floats get zeros of both signs, infinities and a few NaNs."""
    count = int(np.prod(shape))
    values = random.integers(0, 256, count * np.dtype(kind).itemsize, "uint8").view(kind)
    if "float" in kind:
        values[np.isnan(values)] = -0.0
        special = random.random(count) < 0.1
        values[special] = random.choice([0.0, -0.0, np.inf, -np.inf, 1.5], special.sum())
    style = random.integers(4)
    if style == 0:
        values = random.choice(values[: random.integers(1, 6)], count)
    elif style == 1:
        values = np.resize(np.sort(values[: count // 3 + 1])[::-1], count)
    if "float" in kind:
        values[random.integers(0, count, random.integers(3))] = random.choice([np.nan, -np.nan])
    return values.reshape(shape)


def quantile(x, q, axis):
    """NumPy's, in long doubles and without the NaN that it makes beside an infinity."""
    line = np.sort(x, axis).astype(np.longdouble)
    place = q * (line.shape[axis] - 1)
    low, high, last = (line.take([k], axis) for k in (int(place), int(np.ceil(place)), -1))
    with np.errstate(invalid="ignore"):
        between = np.where(low == high, low, (1 - place % 1) * low + place % 1 * high)
    return np.where(np.isnan(last), np.nan, between).astype("float64" if x.dtype == "float64" else "float32")


def first_extreme(x, axis, pick):
    return (x == pick.reduce(x, axis, keepdims=True)).argmax(axis, keepdims=True).astype("int32")


def check(qc, device, arrays, calls, env=None, run=None):
    """Each call is the index of an array, which is `x` in its text, and the result."""
    script = ""
    for k, array in enumerate(arrays):
        np.save(qc.folder / f"x{k}.npy", array)
        script += f'x = load("x{k}.npy")\n'
        script += "".join(f'save("y{n}.npy", {text})\n' for n, (i, text, _) in enumerate(calls) if i == k)
    run(script) if run else qc.script(script, device=device, env=env)
    for n, (k, text, wanted) in enumerate(calls):
        found, label = np.load(qc.folder / f"y{n}.npy"), f"{text} of {arrays[k].dtype}{arrays[k].shape}"
        assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype), label
        rounding = 2 * np.finfo(found.dtype).eps if "quantile" in text else 0
        if rounding:
            np.testing.assert_allclose(
                found,
                wanted,
                rtol=rounding,
                atol=1e-44 if arrays[k].dtype.kind == "f" else 1e-12,
                err_msg=label,
            )
        else:
            np.testing.assert_array_equal(found, wanted, err_msg=label)


def ordering_calls(random, arrays, lines):
    calls = []
    for k, (x, (_, d)) in enumerate(zip(arrays, lines, strict=True)):
        q = random.choice([0, 1, 0.03, 0.9, 0.375])
        calls += [
            (k, f"sort(x, {d})", np.sort(x, d)),
            (k, f"argsort(x, {d})", np.argsort(x, d, kind="stable").astype("int32")),
            (k, f"median(x, {d})", quantile(x, 0.5, d)),
            (k, f"quantile(x, {q}, {d})", quantile(x, q, d)),
        ]
    return calls


def random_for(*names):
    return np.random.default_rng([SEED, *"".join(names).encode()])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", ["short", "long"])
def test_lines_on_the_host(qc, kind, size):
    random = random_for(kind, size)
    lines = SHORT * 4 if size == "short" else LONG
    arrays = [draw(random, kind, shape) for shape, _ in lines]
    check(qc, "cpu", arrays, ordering_calls(random, arrays, lines), SMALL if size == "short" else None)


@pytest.mark.parametrize("kind", ["float32", "int8", "float64"])
def test_lines_on_a_gpu(qc, device, kind):
    if not device.startswith(("opencl", "cuda")):
        pytest.skip("not a GPU")
    if kind != "float32" and "QC_TEST_DEVICES" not in os.environ:
        pytest.skip("slow to compile")
    random = random_for(kind)
    lines = ON_A_GPU * 3
    arrays = [draw(random, kind, shape) for shape, _ in lines]
    # PoCL would compile each kernel a second time, for the size of its groups.
    env = SMALL | {"POCL_WORK_GROUP_SPECIALIZATION": "0"}
    check(qc, device, arrays, ordering_calls(random, arrays, lines), env)


@pytest.mark.parametrize("kind", KINDS)
def test_large_arrays_stay_on_a_real_gpu(qc, device, kind):
    if not re.search(rf"^{device}(:0)? .*\((GPU|sm_)", qc("devices").stdout, re.M):
        pytest.skip("not a real GPU")

    def run(script):
        script = script.replace('.npy")\n', '.npy"); parallel_do(1, x, send)\n')
        send = "function [s : int] = __kernel__ send(x, pos : int); s += x[0, 0, 0] > 0; end\n"
        assert "argsort" in qc.script(send + script, "--profile", device=device).stderr

    random = random_for(kind)
    lines = [((6, 12000), 0), ((70, 2000), 1), ((2, 5000, 12), 1), ((1, 1500001), 1)]
    arrays = [draw(random, kind, shape) for shape, _ in lines]
    check(qc, device, arrays, ordering_calls(random, arrays, lines), run=run)


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
@pytest.mark.unsanitized
def test_the_gpu_kernels_have_no_race(qc):
    def run(script):
        (qc.folder / "script.q").write_text(script)
        command = ["oclgrind", "--data-races", QC, "--device", "opencl", "--profile", "script.q"]
        done = subprocess.run(command, cwd=qc.folder, env=os.environ | SMALL, capture_output=True, text=True)
        assert done.returncode == 0 and "Work-item" not in done.stderr and "Entity" not in done.stderr, (
            done.stderr
        )
        assert "argsort" in done.stderr

    random = random_for("races")
    lines = [((20, 50), 0), ((1, 1000), 1)]
    arrays = [draw(random, "int16", shape) for shape, _ in lines]
    check(qc, "opencl", arrays, ordering_calls(random, arrays, lines), run=run)


@pytest.mark.parametrize("kind", ["uint8", "int64", "float32"])
@pytest.mark.parametrize("env", [None, SMALL], ids=["usual", "small_thresholds"])
def test_extremes_and_distinct_values(qc, device, kind, env):
    if device.startswith("opencl") and (kind != "float32" or not env):
        pytest.skip("slow to compile")
    random = random_for(kind)
    arrays = [draw(random, kind, (4, 9, 5)) for _ in range(4)]
    if kind == "float32":
        arrays[0][:, 0, 0] = arrays[0][1, :, 2] = arrays[1][:] = np.nan
    calls = []
    dimensions = [1] if device.startswith("opencl") else [0, 1, 2]
    for k, x in enumerate(arrays):
        for name, pick in [("argmin", np.fmin), ("argmax", np.fmax)]:
            calls += [(k, f"{name}(x, {d})", first_extreme(x, d, pick)) for d in dimensions]
            calls.append((k, f"[{name}(x)]", first_extreme(x.ravel(), 0, pick)))
        calls.append((k, "unique(x)", np.unique(x)))
        for qs in ([0.25, 0.5], [1, 0.1, 0, 0.5, 0.7, 0.2, 0.99]):
            calls.append((k, f"quantile(x, {qs})", np.concatenate([quantile(x.ravel(), q, 0) for q in qs])))
        for name, fold in [("any", np.any), ("all", np.all)]:
            calls += [
                (k, f"int({name}(x, {d}))", fold(x, d, keepdims=True).astype("int32")) for d in dimensions
            ]
    check(qc, device, arrays, calls, env)


@pytest.mark.parametrize("kind", ["uint8", "int32", "float32", "float64"])
@pytest.mark.parametrize("env", [None, SMALL], ids=["usual", "small_thresholds"])
def test_histcounts_has_the_edges_of_numpy(qc, device, kind, env):
    if device.startswith("opencl") and kind != "float32":
        pytest.skip("slow to compile")
    random = random_for(kind)
    x = random.integers(-30, 300, (20, 50)) / (10 if "float" in kind else 1)
    x = x.clip(0, 255).astype(kind) if kind == "uint8" else x.astype(kind)
    ranges = [
        (30, -1, 2),
        (7, 0.3, 25.5),
        (256, 0, 255),
        (1000, 0, 10),
        (3, 5, 5),
        (9, 0.1, 1),
        (2, -1e30, 1e30),
    ]
    calls = [
        (0, f"histcounts(x, {n}, [{lo}, {hi}])", np.histogram(x, n, (lo, hi))[0].astype("int32"))
        for n, lo, hi in ranges
    ]
    check(qc, device, [x], calls, env)


def test_sort_puts_negative_zero_first(qc, device):
    script = "x = zeros(50); x[0..2..49] = -1; x = x * 0\nprint sum(1 / sort(x)[0..24]), 1 / median(x)"
    assert qc.script(script, device=device, env=SMALL if device == "cpu" else None).stdout == "-inf inf\n"


def test_extremes_and_positions_in_compiled_code(qc, device):
    x = draw(random_for("compiled"), "float32", (40, 3, 20))
    x[3] = np.nan
    np.save(qc.folder / "x.npy", x)
    body = "p = ind2pos([3, 20], argmax(x[i, :, :])); "
    body += "y[i, :] = [p[0], p[1], pos2ind([3, 20], p), argmin(x[i, :, 7])]"
    script = f"""x = load("x.npy"); y = mat[int](40, 4)
        for i = 0..39; {body}; end
        save("loop.npy", y); y[:, :] = -1
        function [] = __kernel__ each(pos : int); i = pos; {body}; end
        parallel_do(40, each); save("kernel.npy", y)"""
    run = qc.script(script, "--explain", device=device, env=SMALL)
    assert device == "reference" or "script.q:2: parallel" in run.stderr
    flat = first_extreme(x.reshape(40, 60), 1, np.fmax)
    wanted = np.hstack([flat // 20, flat % 20, flat, first_extreme(x[:, :, 7], 1, np.fmin)])
    for way in ("loop", "kernel"):
        np.testing.assert_array_equal(np.load(qc.folder / f"{way}.npy"), wanted)


def test_the_types_of_results_are_known_without_running(qc):
    (qc.folder / "script.q").write_text(
        """x = mat[uint8](9, 9); y = zeros(9)
        i = argmin(x); q = quantile(x, 0.3); order = argsort(x, 1); values = unique(x); middles = median(x, 0)
        parallel_do(9, __kernel__ (pos) -> y[pos] = i + q + order[pos, 0] + values[pos] + middles[0, pos])"""
    )
    text = qc("compile", "-o", "-", "script.q").stdout
    for parameter in (
        "int i",
        "float q",
        "int* restrict order",
        "uchar* restrict values",
        "float* restrict middles",
    ):
        assert parameter in text


def test_a_few_elements_need_no_device_or_module(qc):
    script = (
        "x = [3, 1, 2]; print sort(x), argsort(x), median(x), argmin(x), histcounts(x, 2, [0, 4]), unique(x)"
    )
    run = qc("-e", script, env={"LD_DEBUG": "files"})
    assert run.stdout == "[1,2,3] [1,2,0] 2 1 [1,2] [1,2,3]\n"
    assert "lib/qc/" not in run.stderr


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("argmin([])", "empty array"),
        ("argmax(zeros(0, 2), 0)", "empty along dimension 0"),
        ("argsort([1i, 2])", "must be real"),
        ("median(eye(2), -1)", "must be a dimension"),
        ("quantile([1, 2], nan)", "from 0 to 1"),
        ("quantile(eye(2), [0.1, 0.2], 0)", "one number"),
        ("histcounts([1], 0, [0, 2])", "number of bins"),
        ("histcounts([1], 2, [2, 0])", "finite and ascending"),
        ("histcounts([1], 2, [0, inf])", "finite and ascending"),
        ("histcounts([1], 2, 5)", "a range"),
        ("ind2pos([3, 4], 12)", "below the product"),
        ("pos2ind([3, 4], [1, 2, 3])", "an item for each size"),
        ("pos2ind([3, 4], [1, 4])", "inside the sizes"),
    ],
)
def test_bad_arguments(qc, call, message):
    errors = qc.script(f"print {call}", status=1).stderr
    assert errors.startswith("script.q:1:") and message in errors
