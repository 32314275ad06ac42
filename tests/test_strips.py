"""Stencil fusion: two kernels run strip by strip when nothing else sees the array between them."""

import numpy as np
import pytest
from scipy import ndimage

SHAPE = (1531, 1403)

PIPELINE = """
function [] = __kernel__ across(x:mat'clamped, t:mat, pos:ivec2)
    {guard}
    t[pos] = x[pos + [0,-1]] + 2*x[pos + [0,2]]
end
function [] = __kernel__ down(t:mat'{mode}, y:mat, pos:ivec2)
    y[pos] = t[pos + [-3,0]] - 3*t[pos + [2,1]]
end
function [y, kept] = pipeline(x)
    t = {maker}(size(x))
    y = {result}
    parallel_do(size(x), x, t, across)
    {between}
    parallel_do(size(x), t, y, down)
    kept = {kept}
end
x = load("x.npy") + 0
[y, kept] = pipeline(x)
x[7, 7] = x[7, 7]
save("y.npy", y)
print sum(kept)
"""


def run_pipeline(qc, mode="mirror", **changes):
    x = np.random.default_rng(0).integers(0, 100, SHAPE).astype(np.float32)
    np.save(qc.folder / "x.npy", x)
    parts = {
        "maker": "uninit",
        "result": "uninit(size(x))",
        "guard": "",
        "between": "",
        "kept": "0",
    } | changes
    run = qc.script(PIPELINE.format(mode=mode, **parts), "--explain")
    t = ndimage.correlate1d(x, [0, 1, 0, 0, 2], mode="nearest")
    return t, np.load(qc.folder / "y.npy"), "strip by strip" in run.stderr, float(run.stdout)


def down(t, mode="mirror"):
    mask = np.zeros((7, 3))
    mask[0, 1], mask[5, 2] = 1, -3
    return ndimage.correlate(t, mask, mode=mode)


@pytest.mark.parametrize(
    ("mode", "scipy_mode"),
    [
        ("mirror", "mirror"),
        ("symmetric", "reflect"),
        ("clamped", "nearest"),
        ("safe", "constant"),
        ("circular", "wrap"),
    ],
)
def test_each_mode(qc, mode, scipy_mode):
    t, y, fused, _ = run_pipeline(qc, mode)
    np.testing.assert_array_equal(y, down(t, scipy_mode))
    assert fused == (mode != "circular")


def test_an_array_that_is_overwritten_may_have_held_anything(qc):
    t, y, fused, _ = run_pipeline(qc, maker="ones")
    np.testing.assert_array_equal(y, down(t))
    assert fused


def test_what_the_producer_leaves_is_kept(qc):
    t, y, _, _ = run_pipeline(qc, maker="ones", guard="if pos[1] > 900; return; end")
    t[:, 901:] = 1
    np.testing.assert_array_equal(y, down(t))


def test_an_array_that_is_used_later_is_made_whole(qc):
    t, y, fused, total = run_pipeline(qc, kept="t")
    np.testing.assert_array_equal(y, down(t))
    assert total == pytest.approx(t.sum(dtype=float), rel=1e-6)
    assert not fused


def test_a_result_may_replace_the_input(qc):
    t, y, _, _ = run_pipeline(qc, result="x")
    np.testing.assert_array_equal(y, down(t))


def test_writes_between_the_launches_keep_their_order(qc):
    t, y, _, _ = run_pipeline(qc, between="x[5, 5] = 1e6; t[9, 9] = 0")
    t[9, 9] = 0
    np.testing.assert_array_equal(y, down(t))
