"""Reports of `--check` and `qc check` that need many short programs; cases/checks has the rest."""

import re

import pytest

HALF_WRITTEN = "x = uninit(3, 3); x[0..1, :] = [[2, 1, 0], [1, 3, 1]]\n"


@pytest.mark.parametrize(
    "use",
    [
        "fft2(x)",
        "ifft1(x[2, :])",
        "inv(x)",
        "svd(x)",
        "lsolve(eye(3), x)",
        "x * eye(3)",
        "sum(x)",
        "max(x)",
        "median(x)",
        "sort(x[2, :])",
        "argmin(x, 0)",
        "find(x)",
        "cumsum(x)",
        "imfilter(x, ones(3, 3))",
        'imwrite("x.png", x)',
        'save("x.npy", x)',
        'csvwrite("x.csv", x)',
    ],
)
def test_the_library_reports_unwritten_elements(qc, use):
    message = qc.script(HALF_WRITTEN + use, "--check", status=1, device="reference").stderr
    assert message.startswith("script.q:2:") and "uninitialised" in message


def test_the_library_may_measure_and_copy_unwritten_elements(qc):
    script = HALF_WRITTEN + "y = reshape(copy(x), 9); print size(x), numel(y), sum(y[0..5]), type(x)"
    assert qc.script(script, "--check", device="reference").stdout == "[3,3] 9 8 mat\n"


@pytest.mark.parametrize(
    ("loop", "here", "other"),
    [
        ("for i = 10..19; x[i, 0] = x[i-1, 0]; end", "i=11", "i=10"),
        ("for i = 30..-3..3; x[i, 0] = x[i+3, 0]; end", "i=27", "i=30"),
        ("for t = 2..0.5..9; x[t, 0] = 1; end", "t=2.5", "t=2"),
        ("for k = [7, 5, 9, 5]; x[k, 0] += x[7, 0]; end", "k=5", "k=7"),
        (
            "for m = 4..9\n{!parallel for}\nfor n = 2..8; x[m, n] = x[m, n-1]; end; end",
            "m=4, n=3",
            "m=4, n=2",
        ),
    ],
)
def test_a_race_in_a_loop_names_the_values_of_its_variables(qc, loop, here, other):
    script = f"x = ones(40, 40)\n{{!parallel for}}\n{loop}\nprint sum(x)"
    message = qc.script(script, "--check", status=1, device="reference").stderr
    assert f": iteration {here} " in message and f", and iteration {other} " in message


def checked(qc, body, launch, status):
    (qc.folder / "k.q").write_text(f"function [] = __kernel__ k(x, y, pos : int)\n{body}\nend\n{launch}")
    return qc("check", "k.q", status=status).stderr


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("x[pos] = [1, 2] + [1, 2, 3]", "the sizes [1,2] and [1,3] do not match"),
        ("x[pos] = 2i * y", "a complex number is used where a real one is needed"),
        ("x[pos] = sum(zeros(pos))", "must be known at launch"),
        ("x[pos] = fft1(x)", "a kernel cannot call `fft1`"),
    ],
)
def test_qc_check_finds_type_errors_in_kernels(qc, body, message):
    launch = "parallel_do(4, zeros(4), 2, k)"
    assert message in checked(qc, body, launch, 1)
    assert "k.q:2:" in checked(qc, body, f"try; {launch}; catch; end", 0)


@pytest.mark.parametrize(
    "body", ["x[pos] = y", "x[pos] = sum(zeros(y[0]))", "x[pos] = y(pos)", "x[pos] = y.gain", "x[pos] = x[:]"]
)
def test_qc_check_does_not_blame_a_kernel_for_what_only_a_run_can_tell(qc, body):
    assert checked(qc, body, 'parallel_do(4, load("x.npy"), load("y.mat"), k)', 0) == ""


DROPS = """\
type body : mutable class; mass : scalar; v : vec2; end
captured = zeros(4); p = vec[body](4)
function [] = __device__ put(target, i); target[i] = 1; end
function [] = __kernel__ k(y : vec, m : mat, line : vec'linear, empty : vec, pos : int)
    {}
end
for launch = 1..2; parallel_do(4, zeros(4), zeros(4, 3), zeros(4), zeros(0), k); end
"""


@pytest.mark.parametrize(
    ("write", "index", "array", "position"),
    [
        ("y[pos + 2] = 1", "[4]", "y", 2),
        ("y[pos - 1] += 1", "[-1]", "y", 0),
        ("y[pos + 1] /= 2", "[4]", "y", 3),
        ("y[9] += 1", "[9]", "y", 0),
        ("m[pos, 0..3] = 1", "[0,3]", "m", 0),
        ("m[[pos, pos]] = 1", "[3,3]", "m", 3),
        ("m[pos, 0, pos] = 1", "[1,0,1]", "m", 1),
        ("empty[pos] = 1", "[0]", "empty", 0),
        ("line[pos + 0.5] += 1", "[4]", "line", 3),
        ("v = [1, 2, 3]; v[pos] = 0; y[pos] = sum(v)", "[3]", "v", 3),
        ("p[pos + 1].mass = 1", "[4]", "p", 3),
        ("p[pos + 1].v[1] += 1", "[4]", "p", 3),
        ("p[pos + 1] = body(1, [2, 3])", "[4]", "p", 3),
        ("p[pos].v[pos] = 1", "[2]", "v", 2),
        ("captured[2 * pos] = 1", "[4]", "captured", 2),
        ("put(y, pos + 3)", "[4]", "target", 1),
        ("s = shared(3); s[pos] = 1", "[3]", "s", 3),
    ],
)
def test_a_dropped_write_warns_once(qc, write, index, array, position):
    stderr = qc.script(DROPS.format(write), "--check", device="reference").stderr
    [warning] = re.findall(r"warning: (.*)", stderr)
    assert warning.startswith(f"index {index} is outside `{array}`")
    assert warning.endswith(f"so the write of position {position} is dropped")


def test_writes_that_are_not_dropped_or_are_the_librarys_are_silent(qc):
    script = DROPS.format("line[pos * 1.0] += 1; if pos < 3; y[pos + 1] = m[pos, 7]; end")
    script += "x = rand(7, 5); imresize(x, 1.5); imdilate(x, ones(3, 3)); bwlabel(x > 0.5); imhist(300 * x)"
    assert qc.script(script, "--check", device="reference").stderr == ""
