"""Whole-array expressions run as one kernel and agree with NumPy."""

import numpy as np
import pytest

H, W = 601, 703
SETUP = 'a = load("a.npy"); b = load("b.npy"); u = load("u.npy"); c = load("c.npy"); v = load("v.npy")\n'


@pytest.fixture(scope="module")
def inputs():
    random = np.random.default_rng(1)
    return {
        "a": random.integers(-50, 50, (H, W)).astype(np.float32),
        "b": random.integers(1, 9, (H, W)).astype(np.float32),
        "u": random.integers(0, 256, (H, W)).astype(np.uint8),
        "c": random.integers(0, 9, (H, W, 3)).astype(np.float32),
        "v": random.integers(0, 9, W).astype(np.float32),
    }


def stored(x, where, value):
    x = x.copy()
    x[where] = value
    return x


def run_lines(qc, device, inputs, lines):
    """Each line leaves its result in `y`. Returns the results, and the numbers of the lines that fused."""
    for name, array in inputs.items():
        np.save(qc.folder / f"{name}.npy", array)
    script = SETUP + "".join(f'{line}\nsave("y{i}.npy", y)\n' for i, line in enumerate(lines))
    explained = qc.script(script, "--explain", device=device).stderr
    fused = {i for i in range(len(lines)) if f"script.q:{2 * i + 2}: fused" in explained}
    return [np.load(qc.folder / f"y{i}.npy") for i in range(len(lines))], fused


def check(qc, device, inputs, expected):
    results, fused = run_lines(qc, device, inputs, list(expected))
    for (line, want), got in zip(expected.items(), results, strict=True):
        np.testing.assert_allclose(np.squeeze(got), np.squeeze(want), rtol=1e-6, err_msg=line)
    assert fused == (set() if device == "reference" else set(range(len(expected))))


def test_operators_slices_and_broadcasts(qc, device, inputs):
    a, b, u, c, v = inputs.values()
    check(qc, device, inputs, {
        "y = sqrt(a.^2 + b.^2) .* (a > 0.5) + (u > 99 ? b : -1)":
            np.hypot(a, b) * (a > 0.5) + np.where(u > 99, b, -1),
        "y = a[2..600, :] - a[0..598, 702..-1..0] + v - a[1..599, 3]":
            a[2:] - a[:-2, ::-1] + v - a[1:-1, 3:4],
        "y = c .* b + c[:, :, [2, 0, 1]] + (0..702)":
            c * b[..., None] + c[..., [2, 0, 1]] + np.arange(W)[:, None],
        "y = uint8(u * 1.25 - 20.1)": np.clip(np.round(u * 1.25 - 20.1), 0, 255),
        "y = complex(a, b) * 2i + 1": (a + 1j * b) * 2j + 1,
        "m : 'mirror = a; s : 'safe = a; y = m[-1..599, :] + s[1..601, -2..700] + s[-1, :]":
            np.pad(a, ((1, 0), (0, 0)), "reflect")[:-1] + np.pad(a, ((0, 1), (2, 0)))[1:, :-2],
    })  # fmt: skip


def test_stores_read_the_right_side_first(qc, device, inputs):
    a, b, u, _, v = inputs.values()
    check(qc, device, inputs, {
        "y = copy(a); y[y < 0] = 0": np.maximum(a, 0),
        "y = copy(u); y[a > b] += 200": np.where(a > b, np.minimum(u.astype(int) + 200, 255), u),
        "y = copy(a); same = y; same -= same[0, :] + v": a - (a[0] + v),
        "y = copy(a); y[1..600, :] += 2 * y[0..599, :]": stored(a, np.s_[1:], a[1:] + 2 * a[:-1]),
        "y = a > 0; y += b / 2": (a > 0) + b / 2,
    })  # fmt: skip


def test_masks_and_lookups(qc, device, inputs):
    a, b, u, _, v = inputs.values()
    check(qc, device, inputs, {
        "y = copy(a); y[a < 0] = 2 * y[a < 0] + b[a < 0]": np.where(a < 0, 2 * a + b, a),
        "y = a[a < 0] * b[a < 0] + 1": (a * b + 1)[a < 0],
        "y = copy(a); y[b > 4] = sort(a[b > 4]) + 1": stored(a, b > 4, np.sort(a[b > 4]) + 1),
        "y = [sum(a[b > 6]), mean(a[u]), min(abs(a[a != 0])), numel(a[a > 50])]":
            [a[b > 6].sum(), a[u != 0].mean(dtype=float), 1, 0],
        "y = v[u] + v[a + 50.5]": v[u] + v[(a + 50).astype(int)],
        "w : 'clamped = v; y = w[a] + 1": v[np.maximum(a, 0).astype(int)] + 1,
    })  # fmt: skip


def test_a_lookup_outside_is_an_error(qc):
    run = qc.script("table = ones(9); at = zeros(900, 900); at[70, 5] = 9\nprint sum(table[at])", status=1)
    assert "index [9] is outside `table`" in run.stderr


def test_closing_reductions(qc, device, inputs):
    a, b, u, c, _ = (x.astype(float) for x in inputs.values())
    check(qc, device, inputs, {
        "y = sum(a .* b + 100)": (a * b + 100).sum(),
        "y = sum(u * 1000) - 50000000000": (u * 1000).sum() - 5e10,
        "y = mean(c[:, :, 1])": c[..., 1].mean(),
        "y = [min(a - b), max(u), any(a > 49), all(b > 0)]": [(a - b).min(), u.max(), 0, 1],
        "y = prod(u == 7 && a == 3 ? 2.0 : 1)": 2.0 ** ((u == 7) & (a == 3)).sum(),
        "y = [max(a * nan), max(a > 0 ? nan : a)]": [np.nan, 0],
    })  # fmt: skip


def test_changing_numbers_and_sizes_compile_once(qc):
    run = qc.script("for k = 1..5\n  print sum(ones(700 + k, 700) * k + 1)\nend", "--trace", "t.json")
    assert run.stdout.split() == [str((700 + k) * 700 * (k + 1)) for k in range(1, 6)]
    assert (qc.folder / "t.json").read_text().count('"cat":"compile","dur"') == 1


def test_small_expressions_are_not_compiled(qc):
    run = qc.script("x = [1, 2, 3]\nprint sum(x .* x + 1)", "--explain")
    assert (run.stdout, run.stderr) == ("17\n", "")
