"""What `assert` and `assert_close` accept, and what they say when they fail."""

import json
import re

import pytest


def notes(run):
    return re.findall(r"note: (.* is (?:false|true).*)", run.stderr)


HOST = {
    "a == b": ["3 == 4 is false"],
    "a < b && b < 2 && never()": ["4 < 2 is false"],
    "a > b || a + 1 != b": ["3 > 4 is false", "4 != 4 is false"],
    "(a > b || a < b) && a >= 5": ["3 >= 5 is false"],
    "!(a <= b)": ["3 <= 4 is true"],
    "1 + 2 ^ -23 == 1": ["1.0000001 == 1 is false"],
    "single(0.1) == double(1) / 10": ["0.10000000149011612 == 0.1 is false"],
    '"ab" + "c" == "abd"': ['"abc" == "abd" is false'],
    "v == [1, 5, 6]": ["[1,2,3] == [1,5,6] is false for 2 of 3 elements, first at [1]: 2 == 5"],
    "all(m < [99, 99, 20])": [
        "a mat[int] of size [10,3] < [99,99,20] is false for 4 of 30 elements, first at [6,2]: 20 < 20"
    ],
    "!any(v > 2)": ["[1,2,3] > 2 is true for 1 of 3 elements, first at [2]: 3 > 2"],
    "v < 2 || v > 2": [
        "[1,2,3] < 2 is false for 1 of 3 elements, first at [1]: 2 < 2",
        "[1,2,3] > 2 is false for 1 of 3 elements, first at [1]: 2 > 2",
    ],
    "v - 3": ["[-2,-1,0] is false for 1 of 3 elements, first at [2]"],
    "isempty(v)": [],
}


@pytest.mark.parametrize("condition", HOST)
def test_assert_shows_what_it_compared(qc, condition):
    run = qc.script(f"a = 3; b = 4; v = [1, 2, 3]; m = reshape(0..29, 10, 3)\nassert({condition})", status=1)
    assert run.stderr.startswith("script.q:2:1: error: assertion failed\n")
    assert notes(run) == HOST[condition]


def test_catch_gets_only_the_message(qc, device):
    script = """try; assert(1 == 2); catch e; print e; end
        try; assert(1 == 2, "at %d", 7); catch e; print e; end
        try; parallel_do(1, __kernel__ (pos) -> assert(pos == 2, "no")); catch e; print e; end"""
    shown = "assertion failed\nassertion failed: at 7\nassertion failed: no\n"
    assert qc.script(script, device=device).stdout == shown


@pytest.mark.parametrize("call", ["{}", "parallel_do(1, __kernel__ (pos) -> {})"])
def test_each_operand_is_evaluated_once_and_in_order(qc, call):
    script = "function y = __device__ f(n); print n; y = n; end\n"
    run = qc.script(
        script + call.format("assert(f(1) > f(2) || f(3) < f(4) && f(5) == f(6) && f(7))"), status=1
    )
    assert run.stdout.split() == list("123456")
    assert notes(run) == ["1 > 2 is false", "5 == 6 is false"]


def test_the_users_own_functions_win(qc):
    script = (
        "function y = all(x); y = 1; end\nassert(all([1, 2] == 3))\nassert = x -> print x\nassert(1 == 2)"
    )
    assert qc.script(script).stdout == "0\n"


@pytest.mark.parametrize(
    ("condition", "note"),
    [
        ("pos[0] >= 0 && x[pos] < 1.25 && pos[1] < 3", "1.5 < 1.25 is false"),
        ("pos != [9, 2]", "[0,2] != [9,2] is false"),
    ],
)
def test_assert_in_a_kernel(qc, device, condition, note):
    script = f"x = ones(2, 3); x[1, 1] = 1.5\nparallel_do(size(x), __kernel__ (pos) -> assert({condition}))"
    run = qc.script(script, device=device, status=1)
    assert "script.q:2:" in run.stderr and notes(run) == [note]


def test_assert_in_a_compiled_loop(qc):
    script = "x = 2 * (0..999)\nfor i = 0..999\n    assert(x[i] >= 0 && x[i] < 700)\nend"
    run = qc.script(script, "--explain", "--disable-pass", "loop-costs", status=1)
    assert "script.q:2: parallel" in run.stderr and "script.q:3:5: error" in run.stderr
    assert notes(run) == ["700 < 700 is false"]


def test_an_exported_kernels_faults_carry_no_values(qc):
    (qc.folder / "k.q").write_text("function [] = __kernel__ k(x : vec, pos : int); assert(x[pos] < 1); end")
    qc("compile", "--manifest", "k.q")
    sites = json.loads((qc.folder / "k.json").read_text())["kernels"][0]["sites"]
    assert ["assertion failed"] in [site["text"] for site in sites]


CLOSE = {
    "1.000001, 1": None,
    "1e6 + 1, 1e6": None,
    "double(1) / 3, 1 / 3": None,
    "[nan, inf, -inf], [nan, inf, -inf]": None,
    "ones(3, 4), 1": None,
    "[1, 2], [[1, 2]]": None,
    "zeros(0, 3), zeros(0, 3)": None,
    "uint8([3, 250]), uint8([4, 249]), 1": None,
    "101, 100, 0, 0.02": None,
    "[1, 2] > 1, [0, 1]": None,
    "[1 + 2i, nan], [1 + 2.000001i, nan]": None,
    "1.001, 1": "the value is 1.001 instead of 1 (off by 0.00100005, with 2e-05 allowed)",
    "1 + double(2) ^ -30, 1": "the value is 1.0000000009313226 instead of 1 (off by 9.31323e-10, with 2e-10",
    "1000001, 1000000": "(off by 1, with 0 allowed)",
    "[[1, 2.5], [3, 6]], [[1, 2], [3, 4]]": "2 of 4 elements differ; the worst, at [1,1], is 6 instead of 4",
    "[1001, 0.5], [1000, 0], 0, 0.01": "1 of 2 elements differ; the worst, at [1], is 0.5 instead of 0",
    "[9, nan], [1, 2]": "2 of 2 elements differ; the worst, at [1], is nan instead of 2",
    "1, nan": "is 1 instead of nan",
    "1e38, inf, 1, 1": "is 1e+38 instead of inf",
    "-inf, inf": "is -inf instead of inf",
    "3 + 4i, 0": "is 3+4i instead of 0 (off by 5,",
    "uint32(1), uint32(3), 1": "(off by 2,",
    "2147483647, -2147483647, 2": "(off by 4.29497e+09,",
    "uint64(0) - uint64(1), -1, 1": "is 18446744073709551615 instead of -1",
    "9007199254740995, 9007199254740992, 2": "(off by 3,",
    "[1, 2], [[1], [2]]": "the size is [1,2] instead of [2,1]",
    "1, [1, 1]": "the size is [1,1] instead of [1,2]",
    "[], 1": "the size is",
    '"a", "a"': "not a value of type string",
    "1, 1, -1": "a number from 0 up, not -1",
    '1, 1, "loose"': "a number from 0 up, not loose",
}


def test_assert_close(qc):
    script = "\n".join(f'try; assert_close({each}); print "ok"; catch e; print e; end' for each in CLOSE)
    lines = qc.script(script).stdout.splitlines()
    found = dict(zip(CLOSE, lines, strict=True))
    assert {each: line for each, line in found.items() if (CLOSE[each] or "ok") not in line} == {}


def test_assert_close_of_large_arrays_is_placed_at_the_call(qc, device):
    script = """x = ones(300, 400, 3); y = copy(x); assert_close(x, y); y[7, 8, 2] = 3; y[0, 0, 0] = 2
        assert_close(y, x)"""
    first = qc.script(script, device=device, status=1).stderr.splitlines()[0]
    assert first.startswith("script.q:2:9: error: assert_close failed: 2 of 360000 elements differ")
    assert "at [7,8,2], is 3 instead of 1" in first
