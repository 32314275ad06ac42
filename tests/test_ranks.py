"""Arrays of 5 and 6 dimensions in the library, in loops and in kernels, against NumPy."""

import numpy as np
import pytest
from library_checks import Checks, sample


@pytest.mark.parametrize("shape", [(2, 3, 2, 4, 5), (3, 2, 2, 3, 2, 4)])
@pytest.mark.parametrize("is_fused", [False, True])
def test_library(qc, device, monkeypatch, shape, is_fused):
    if is_fused and device == "opencl" and len(shape) == 5:
        pytest.skip("slow to compile")
    if is_fused:
        monkeypatch.setenv("QC_SMALL_THRESHOLDS", "1")
    x, last = sample(shape), len(shape) - 1
    order = [int(d) for d in np.roll(range(len(shape)), 2)]
    checks = Checks()
    checks.let(x=x)
    checks.equal(f"x - mean(x, {last}) .* maxdim(x, 1)", x - x.mean(-1)[..., None] * x.max(1)[:, None])
    checks.equal("x[1, :, :, [2, 0], " + ", ".join(["1..-1..0"] * (last - 3)) + "]", slices(x))
    checks.equal("find(x > 4)", np.argwhere(x > 4))
    checks.equal("x[x > 4]", x[x > 4])
    if not is_fused:
        checks.equal(f"shuffledims(x, {order})", x.transpose(order))
        checks.equal("transpose(x)", x.swapaxes(0, 1))
        checks.equal("horzcat(x, 2 * x)", np.concatenate([x, 2 * x], 1))
        checks.equal(f"circshift(x, 1, {last})", np.roll(x, 1, -1))
        checks.equal(f"repmat(x, {[1] * last + [2]})", np.tile(x, 2))
        checks.equal(f"median(x, {last})", np.median(x, -1, keepdims=True))
        checks.equal("argmax(x, 4)", x.argmax(4, keepdims=True))
        checks.equal('imresize(x, [1, 1], "nearest")', x[shape[0] // 2, shape[1] // 2][None, None])
    checks.run(qc, device)


def slices(x):
    return np.flip(x[1][:, :, [2, 0]][(..., *[slice(2)] * (x.ndim - 4))], range(3, x.ndim - 1))


def test_a_nest_of_six_loops_is_one_grid(qc, device, monkeypatch):
    monkeypatch.setenv("QC_SMALL_THRESHOLDS", "1")
    x = sample((2, 3, 4, 3, 5, 6))
    loops = "".join(f"for {name} = 0..size(x, {d})-1; " for d, name in enumerate("abcdef"))
    checks = Checks()
    checks.let(x=x)
    checks.do("y = zeros(size(x)); w : 'circular = x")
    checks.do(loops + "y[a,b,c,d,e,f] = w[a+1,b,c,d,e-1,f+2] + e; " + "end; " * 6)
    checks.equal("y", np.roll(x, (-1, 1, -2), (0, 4, 5)) + np.arange(5)[:, None])
    checks.run(qc, device)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ('imwrite("a.png", x)', "rows, columns and channels"),
        ('csvwrite("a.csv", x)', "[2,2,1,1,3]"),
        ("imshow(x)", "an image"),
        ("plot(x)", "a vec or a mat"),
        ("det(x)", "a matrix"),
        ("diag(x)", "[2,2,1,1,3]"),
        ("horzcat(x, eye(2))", "cannot join"),
        ("psnr(x, eye(2))", "equal sizes"),
        ("print x[0, 0, 0, 0]", "needs 5 indices"),
    ],
)
def test_the_last_dimensions_are_not_overlooked(qc, statement, message):
    assert message in qc.script(f"x = ones(2, 2, 1, 1, 3)\n{statement}", status=1).stderr
