"""`--check-nan` stops at the operation that makes a NaN, and at nothing else."""

import re

import pytest

VALUES = """\
type body : mutable class; mass : scalar; v : vec2; end
zero = 0.0; big = inf; x = [4.0, 0.0, -1.0]; ends = [inf, -inf, 1.0]; holed = [nan, inf, -inf]
m = [[1.0, inf], [2.0, -inf]]; line : vec'linear = ends; p = vec[body](3); p[1].mass = inf
"""
KERNEL = """\
twice = __device__ (v) -> v - v
function [s] = __kernel__ k(y, bytes : vec[uint8], pos : int)
    {}
end
parallel_do(3, copy(ends), vec[uint8](3), k)
"""


def run(qc, text, status):
    return qc.script(VALUES + text, "--check-nan", "--verify-ir", device="reference", status=status)


def complaint(qc, text):
    """The line after VALUES, counted from 1, and the message."""
    line, message = re.match(r"script\.q:(\d+):\d+: error: (.*)", run(qc, text, 1).stderr).groups()
    return int(line) - VALUES.count("\n"), message


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("0 / 0", "`/` makes a NaN out of 0 and 0"),
        ("max(big - big, 0)", "`-` makes a NaN out of inf and inf"),
        ("big *= zero", "`*` makes a NaN out of inf and 0"),
        ("int(zero / zero)", "`/` makes a NaN out of 0 and 0"),
        ("(-8) ^ 0.5", "`^` makes a NaN out of -8 and 0.5"),
        ("lerp(0, big, 0)", "`lerp` makes a NaN out of 0, inf and 0"),
        ("f = asin; f(2)", "`asin` makes a NaN out of 2"),
        ("complex(big, 1) - complex(big, -2)", "`-` makes a NaN out of inf+1i and inf-2i"),
        ("sum(sqrt(x) > 0)", "`sqrt` makes a NaN out of -1 at element 2"),
        ("holed - holed", "`-` makes a NaN out of inf and inf at element 1"),
        ("y = ones(300, 200); y[7, 9] = 0; y ./ y", "`/` makes a NaN out of 0 and 0 at element [7,9]"),
        ("x[x <= 0] ./ 0", "`/` makes a NaN out of 0 and 0 at element 0"),
        ("x >= -1 ? log(x) : 0", "`log` makes a NaN out of -1 at element 2"),
        ("x /= x", "`/` makes a NaN out of 0 and 0 at element 1"),
        ("ends[1] += big", "`+` makes a NaN out of -inf and inf"),
        ("p[1].mass -= big", "`-` makes a NaN out of inf and inf"),
        ("sum(ends)", "`sum` makes a NaN out of numbers from -inf to inf"),
        ("mean([])", "`mean` makes a NaN out of an empty array"),
        ("m[0, 0] = nan; sum(m, 0)", "`sum` makes a NaN out of numbers from -inf to inf at element [0,1]"),
        ("m[0, 0] = nan; m * eye(2)", "`*` makes a NaN out of numbers from -inf to 2 at element [1,0]"),
        ("line[0.5]", "`'linear` makes a NaN out of numbers from -inf to inf"),
        ("line[0.5] += big", "`+` makes a NaN out of numbers from -inf to inf at element 1"),
        ("dotprod(ends, x)", "`dotprod` makes a NaN out of numbers from -inf to inf"),
        ("cumsum(ends)", "`cumsum` makes a NaN out of numbers from -inf to inf at element 1"),
    ],
)
def test_host_code(qc, code, message):
    assert complaint(qc, code) == (1, message)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("y[pos] = max(x[pos] / x[pos], 0)", "`/` makes a NaN out of 0 and 0 at position 1"),
        ("if pos == 2; unused = 0.0 / 0.0; end", "`/` makes a NaN out of 0 and 0 at position 2"),
        ("bytes[int(x[pos] / x[pos])] += 1", "`/` makes a NaN out of 0 and 0 at position 1"),
        ("y[pos] = sum(sqrt([1, x[pos]]))", "`sqrt` makes a NaN out of -1 at position 2"),
        ("v = log(ones(40) * x[pos])", "`log` makes a NaN out of -1 at position 2"),
        ("z = complex(y[pos], -1) - big", "`-` makes a NaN out of inf-1i and inf at position 0"),
        ("y[pos] += big", "`+` makes a NaN out of -inf and inf at position 1"),
        ("bytes[pos] /= x[pos]", "`/` makes a NaN out of 0 and 0 at position 1"),
        ("v = [big, 1]; v[pos] *= 0", "`*` makes a NaN out of inf and 0 at position 0"),
        ("p[pos].mass *= 0", "`*` makes a NaN out of inf and 0 at position 1"),
        ("s += y[pos]", "`+` makes a NaN out of inf and -inf at position 1"),
        ("y[pos] = sum(ends)", "`sum` makes a NaN out of numbers from -inf to inf at position 0"),
        ("v = m * eye(2)", "`*` makes a NaN out of numbers from -inf to inf at position 0"),
        ("y[pos] = line[pos / 2]", "`'linear` makes a NaN out of numbers from -inf to inf at position 1"),
        (
            "v = linspace(-big, big, 3)",
            "`linspace` makes a NaN out of numbers from -inf to inf at position 0",
        ),
    ],
)
def test_kernels(qc, code, message):
    assert complaint(qc, KERNEL.format(code)) == (3, message)


def test_a_device_function_is_named_by_its_own_line(qc):
    found = complaint(qc, KERNEL.format("y[pos] = twice(y[pos])"))
    assert found == (1, "`-` makes a NaN out of inf and inf at position 0")


def test_a_position_has_all_its_coordinates(qc):
    code = "parallel_do([3, 4], __kernel__ (pos : ivec2) -> (r = sqrt(4 - pos[0] - pos[1])))"
    assert complaint(qc, code) == (1, "`sqrt` makes a NaN out of -1 at position [2,3]")


@pytest.mark.parametrize("attribute", ["", "{!parallel for}"])
def test_a_loop_names_its_iteration(qc, attribute):
    code = (
        f"y = zeros(90, 80)\n{attribute}\nfor i = 0..89; for j = 0..79\ny[i, j] = log(50 - i - j)\nend; end"
    )
    stderr = run(qc, code, 1).stderr
    assert "script.q:7:11: error: `log` makes a NaN out of -1\n" in stderr
    assert re.findall(r"note: in iteration (.*)", stderr) == ["j=51", "i=0"]


def test_a_parallel_loop_runs_once_and_is_still_checked_for_races(qc):
    loop = "y = ones(9); s = 0; o = object(); o.n = 0\n{!parallel for}\nfor i = 0..8; %s; end\n"
    code = loop % "y[i] += i; s += y[i]; o.n += 1" + "print sum(y), s, o.n"
    assert run(qc, code, 0).stdout == "45 45 9\n"
    assert "race on `y[0]`" in complaint(qc, loop % "y[mod(i, 2)] = i")[1]
    assert complaint(qc, loop % "s += ends[mod(i, 3)]") == (3, "`+` makes a NaN out of inf and -inf")


def test_what_makes_no_nan_of_numbers_is_silent(qc):
    (qc.folder / "holes.csv").write_text("1,,3\n4,5,6\n")
    host = """
        print nan + 1, sqrt(holed[0]), sum(holed), cumsum(holed)[2], 1 / zero, idiv(0, 0)
        print csvread("holes.csv")[0, 1], str2double("none"), size(copy(uninit(2, 2)))
        print x > 0 ? log(x) * 0 : 1, x <= 0 ? 1 : x ./ x, x >= 0 && sqrt(x) > 1, zero != 0 ? 1 / zero * 0 : 5
        print line[0.0], norm([0, 0]), prod([1e30, 1e30, 0]), imresize(m, [2, 2])[0, 0]
        print complex(1, 1) / complex(big, 0)
    """
    body = """
        total = 0.0
        for i = 0..3
            if zero != 0; total += zero / zero + 0.0 / 0.0; end
        end
        v = [x[pos], 1]
        y[pos] = total + sum(v > 0 ? log(v) * 0 : 1) + min(holed[0] * 2, line[2.0]) + norm([zero, zero])
        s += holed[pos]
        dropped : 'safe = y
        dropped[9] *= big
    """
    result = run(qc, host + KERNEL.format(body), 0)
    assert result.stderr == ""
    expected = "nan nan nan nan inf 0  nan nan 2 2  0 1 1 1 1 1 1 0 0 5  inf 0 0 1 0+0i"
    assert re.sub(r"[][,]", " ", result.stdout).split() == expected.split()
