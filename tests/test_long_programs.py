"""Long programs compute what short ones do, and the code made for them stays in proportion."""

import numpy as np
import pytest
from scipy import ndimage

SCIPY_MODES = {"safe": "constant", "mirror": "mirror"}
SMALL = {"QC_SMALL_THRESHOLDS": "1"}


def taps(weights):
    k0, l0 = np.array(weights.shape) // 2
    return "".join(f"t += {w} * x[pos + [{k - k0},{j - l0}]]\n" for (k, j), w in np.ndenumerate(weights))


def program(body, mode="mirror"):
    return f"""function [s:scalar] = __kernel__ k(x:mat'{mode}, y:mat, pos:ivec2)
t = 0.0
{body}y[pos] = t; s += x[pos]
end
x = load("x.npy"); y = zeros(size(x))
print parallel_do(size(x), x, y, k)
save("y.npy", y)
"""


def image(qc):
    x = np.random.default_rng(0).integers(0, 16, (45, 131)).astype(np.float32)
    np.save(qc.folder / "x.npy", x)
    return x


@pytest.mark.parametrize("mode", SCIPY_MODES)
@pytest.mark.parametrize(
    ("side", "env", "effort"),
    [
        (3, {}, {"vectors of"}),
        (11, {}, {"vectors of", "border without vectors"}),
        (41, {}, {"vectors of", "border without vectors", "compiled quickly"}),
        (15, SMALL, {"compiled quickly"}),
    ],
)
def test_effort_follows_the_number_of_taps(qc, mode, side, env, effort):
    x, weights = image(qc), np.random.default_rng(side).integers(1, 9, (side, side))
    run = qc.script(program(taps(weights), mode), "--explain", "--verify-ir", env=env)
    expected = ndimage.correlate(x, weights, mode=SCIPY_MODES[mode])
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), expected)
    assert float(run.stdout) == x.sum()
    steps = ("vectors of", "border without vectors", "compiled quickly")
    assert {step for step in steps if step in run.stderr} == effort


@pytest.mark.parametrize("env", [{}, SMALL])
def test_a_long_kernel_reports_its_first_fault(qc, env):
    image(qc)
    body = "".join(f"t += x[pos + [0,{j}]]\n" for j in range(200))
    error = qc.script(program(body, "checked"), status=1, env=env).stderr
    assert "script.q:134:" in error and "index [0,131] is outside `x`" in error


def test_many_variables_and_branches(qc):
    x = image(qc)
    steps = "".join(f"v{i + 1} = v{i} + 1; if v{i} > {i % 50}; v{i + 1} -= 3; end\n" for i in range(600))
    arms = "else".join(f"if v600 == {i}; t = x[pos + [0,1]] + {i}\n" for i in range(-100, 200))
    qc.script(program(f"v0 = x[pos]\n{steps}{arms}end\n", "safe"), "--verify-ir")
    v = x
    for i in range(600):
        v = v + 1 - 3 * (v > i % 50)
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), np.pad(x[:, 1:], ((0, 0), (0, 1))) + v)


@pytest.mark.parametrize("target", ["llvm", "opencl", "cuda"])
def test_generated_text_is_in_proportion(qc, target):
    def length(side):
        source = program(taps(np.full((side, side), 3))).replace('load("x.npy")', "rand(500, 500)")
        (qc.folder / "long.q").write_text(source)
        return qc("compile", "long.q", "--target", target, "-o", "-").stdout.count("\n")

    assert length(50) < 12 * length(16)


def test_a_prompt_keeps_thousands_of_variables(qc):
    entries = [f"v{i} = {i}" for i in range(3000)] + ["lost = 1; break", "new = 2", "lost = 3"]
    run = qc(stdin="\n".join([*entries, "print v0 + v1234 + v2999, new, lost\n"]), status=1)
    assert run.stdout == "4233 2 3\n"
