"""Slices and named ranges in loops and kernels: their values, and that they become loops."""

# The tables have one program a line.
# ruff: noqa: E501

import re

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

ALWAYS = ("--disable-pass", "loop-costs", "--verify-ir")
ROWS, WIDTH = 70, 41
DATA = f"n = {WIDTH}; a = reshape(mod((0..{ROWS}*n-1) * 5, 13) * 1.0, {ROWS}, n); b = zeros(size(a))\n"


def data(rows=ROWS, width=WIDTH):
    return (np.arange(rows * width) * 5 % 13.0).reshape(rows, width)


def numbers(text):
    return np.array(re.findall(r"-?(?:inf|[\d.]+(?:e[-+]\d+)?)", text), float)


def compiles(stderr):
    return len(re.findall(r"^loop\d+: simplify", stderr, re.M))


def kernel_after(stderr, name):
    return stderr.partition(f"after {name}:\n")[2].partition("\nafter ")[0]


# The body of a loop over i = 1..68, the same for NumPy, and what --explain must say.
BODIES = {
    "rows": ("b[i,:] = (a[i-1,:] + a[i+1,:]) / 2", "b[i] = (a[i-1] + a[i+1]) / 2", r"parallel.*\[68,41\](?!.*checks)"),
    "named": ("t = a[i-1,:] + 1; b[i,:] = t .* t", "b[i] = (a[i-1] + 1)**2", r"parallel.*\[68,41\]"),
    "triangle": ("b[i,i..n-1] = a[i,0..n-1-i] + (i..n-1)", "b[i,i:] = a[i,:max(n-i,0)] + np.arange(i, n)", r"parallel.*\[68,40\]"),
    "named_range": ("m = 1..n-2; b[i,m] = a[i,m+1] - a[i,n-1-m]", "b[i,1:-1] = a[i,2:] - a[i,-2:0:-1]", r"parallel.*\[68,39\](?!.*checks)"),
    "argument": ("b[i,0] = ((u, v) -> sum((u - v).^2))(a[i,:], a[0,:])", "b[i,0] = ((a[i] - a[0])**2).sum()", "parallel"),
    "shift": ("a[i,1..n-1] = a[i,0..n-2]", "a[i,1:] = a[i,:-1].copy()", "parallel"),
    "reversal": ("a[i,:] = a[i,n-1..-1..0]", "a[i] = a[i,::-1].copy()", "parallel"),
    "halves": ("a[i,0..19] += a[i,21..n-1]", "a[i,:20] += a[i,21:]", r"parallel.*\[68,20\]"),
    "row_from_column": ("a[5,:] = a[0..n-1,7] + i", "a[5] = a[:n,7] + i", "serial"),
    "overlap_of_changing_length": ("a[i,1..min(i,n-1)] = a[i,0..min(i,n-1)-1]", "k = min(i, n-1); a[i,1:k+1] = a[i,:k].copy()", None),
    "swap": ("t = a[i,:]; a[i,:] = b[i,:]; b[i,:] = t", "a[i], b[i] = b[i].copy(), a[i].copy()", "parallel"),
    "written_in_a_later_round": ("t = a[i,:]; for k = 1..2; b[i,:] += t; a[i,:] = k; end", "b[i] += 2 * a[i]; a[i] = 2", "parallel"),
    "written_by_a_call": ("b[i,:] = a[i,:] + (k -> (a[k,3] = 99; 1))(i)", "b[i] = a[i] + 1; a[i,3] = 99", None),
    "second_name": ("t = a[i,:]; u = t; u[2] = -1; b[i,:] = t", "b[i] = a[i]; b[i,2] = -1", "parallel"),
    "by_path": ("t = a[i,:]; if i > 9; t = -t; end; b[i,:] = t", "b[i] = -a[i] if i > 9 else a[i]", None),
    "length_one_repeats": ("b[i,:] = a[i,:] + a[i,0..(i < 9 ? n-1 : 0)]", "b[i] = a[i] + (a[i] if i < 9 else a[i,0])", None),
    "sum_gives_a_size": ("b[i,0] = numel(zeros(sum(1..5)))", "b[i,0] = 15", "parallel"),
    "mean_and_max": ("b[i,0] = mean(a[0..i,0]) * (i+1) + max(a[0..i,1])", "b[i,0] = a[:i+1,0].sum() + a[:i+1,1].max()", "parallel"),
}  # fmt: skip


@pytest.mark.parametrize("name", BODIES)
def test_slices_in_a_loop(qc, name):
    body, python, expected = BODIES[name]
    run = qc.script(f"{DATA}for i = 1..{ROWS - 2}; {body}; end\nprint a, b", "--explain", *ALWAYS)
    scope = {"np": np, "n": WIDTH, "a": data(), "b": np.zeros((ROWS, WIDTH))}
    for scope["i"] in range(1, ROWS - 1):
        exec(python, scope)
    np.testing.assert_allclose(numbers(run.stdout), np.ravel([scope["a"], scope["b"]]), rtol=1e-6)
    assert not expected or re.search(r"script\.q:2: " + expected, run.stderr), run.stderr


@pytest.mark.parametrize(
    "right, index",
    [("a[i,3..n+2] + a[i+99,:]", "[1,41]"), ("a[i+2,:]", "[70,0]"), ("a[i,n-3..-1..-2]", "[1,-1]")],
)
def test_a_slice_outside_names_its_first_index(qc, right, index):
    run = qc.script(f"{DATA}for i = 1..{ROWS - 2}; b[i,:] = {right}; end", *ALWAYS, status=1)
    assert f"index {index} is outside `a`" in run.stderr


def test_one_compile_serves_every_length(qc):
    script = """function [] = smooth(x, y)
    for i = 1..size(x,0)-2; y[i,:] = x[i-1,:] + x[i+1,:]; end
end
for n = [200, 256, 257, 1025, 4096]
    y = zeros(70, n); smooth(ones(70, n), y); print sum(y)
end"""
    run = qc.script(script, "--time-passes", *ALWAYS)
    assert list(numbers(run.stdout)) == [2 * 68 * n for n in (200, 256, 257, 1025, 4096)]
    assert compiles(run.stderr) <= 2


def test_a_long_sum_is_accurate(qc):
    script = "x = ones(70, 8000) / 10; s = zeros(70)\nfor i = 0..69; s[i] = sum(x[i,:]); end\nprint s[9]"
    run = qc.script(script, "--explain")
    assert "script.q:2: parallel" in run.stderr
    assert float(run.stdout) == pytest.approx(800, rel=2e-6)


def test_a_size_that_keeps_changing_stops_compiling(qc):
    script = """s = 0
for k = 40..99
    if k < 0; print k; end
    for i = 1..1500; t = ones(k); t[mod(i, k)] = 2; s += int(sum(t)); end
end
print s"""
    run = qc.script(script, "--time-passes")
    assert int(run.stdout) == sum(1500 * (k + 1) for k in range(40, 100))
    assert compiles(run.stderr) <= 12


def test_strings_need_code_only_for_new_answers(qc):
    script = """function s = score(word, other)
    s = 0
    for i = 1..100; s += (word == "w3" ? 2 : 1) + 10 * (word == other); end
end
for k = 0..9; print score(sprintf("w%d", k), "w7"); end"""
    run = qc.script(script, "--time-passes", *ALWAYS)
    assert list(numbers(run.stdout)) == [100, 100, 100, 200, 100, 100, 100, 1100, 100, 100]
    assert compiles(run.stderr) == 3


WINDOWS = {
    "sliced": ("y[pos] = sum(w .* x[p-3..p+3, q-3..q+3])", lambda t, w: (t * w).sum((2, 3))),
    "patch": ("t = x[p-3..p+3, q-3..q+3]; y[pos] = sum(w .* t) - t[3,3]", lambda t, w: (t * w).sum((2, 3)) - t[..., 3, 3]),
    "rows": ("s = 0.0; for k = ks; s += dotprod(w[k+3,:], x[p+k, q-3..q+3]); end; y[pos] = s", lambda t, w: (t * w).sum((2, 3))),
    "named_range": ("y[pos] = max(w .* x[p+ks, q-ks])", lambda t, w: (t[..., ::-1] * w).max((2, 3))),
}  # fmt: skip


@pytest.mark.parametrize("name", WINDOWS)
def test_a_window_is_a_nest_of_loops(qc, device, name):
    body, expected = WINDOWS[name]
    script = f"""{DATA}ks = -3..3
function [] = __kernel__ filter(x:mat'mirror, w, y, pos:ivec2); [p, q] = pos; {body}; end
parallel_do(size(a), a, a[0..6,0..6], b, filter)
print b"""
    run = qc.script(script, "--dump-ir", "--explain", device=device)
    windows = sliding_window_view(np.pad(data(), 3, "reflect"), (7, 7))
    np.testing.assert_array_equal(numbers(run.stdout), expected(windows, data()[:7, :7]).ravel())
    if device != "reference":
        code = kernel_after(run.stderr[run.stderr.index("kernel filter") :], "promote")
        assert 1 <= code.count("load @x") <= 3
        assert set(re.findall(r"(?:load|store) @(\w+)", code)) == {"x", "w", "y"}
    if device == "cpu":
        assert re.search(r"script\.q:\d: kernel: .*vectors in registers", run.stderr)


def test_a_sum_in_a_loop_still_survives_overflow(qc, device):
    script = """x = ones(2, 5); x[1,:] = [1, 1, -1, -1, 0.5] * 2.0^127; y = zeros(3)
function [] = __kernel__ total(x, y, pos:int); s = 0.0; for k = 0..1; s += sum(x[k,:]); end; y[pos] = s / 2.0^126; end
parallel_do(3, x, y, total)
print y"""
    assert qc.script(script, device=device).stdout == "[1,1,1]\n"


@pytest.mark.parametrize(
    "launch",
    [
        "for i = 0..3; for j = 0..1; block(a, C, b, [i, j]); end; end",
        "parallel_do([4, 2], a, C, b, __kernel__ (a, C, b, pos:ivec2) -> block(a, C, b, pos))",
    ],
)
def test_a_block_transform_stays_rolled(qc, launch):
    script = f"""{DATA}C = a[0..15,0..15] - 6
function [] = block(x, C, y, at); m = 16*at[0]..16*at[0]+15; n = 16*at[1] + (0..15); y[m,n] = C * x[m,n] * transpose(C); end
{launch}
print b[48..63,16..31]"""
    run = qc.script(script, "--dump-ir", *ALWAYS)
    c = data()[:16, :16] - 6
    np.testing.assert_array_equal(numbers(run.stdout), (c @ data()[48:64, 16:32] @ c.T).ravel())
    assert (
        0
        < max(
            len(part.partition("\nafter ")[0].splitlines()) for part in run.stderr.split("after promote:")[1:]
        )
        < 150
    )


def test_a_named_range_is_a_slice_until_it_is_written(qc):
    script = """n = 70000; u = mod(0..n-1, 7) * 1.0; m = 1..n-2; v = zeros(n)
v[m] = u[m+1] - u[2*(m-1) - (m-1)] + u[n-1-m]
print sum(v .* u)
m[5] = 1
print sum(u[m+1] .* (m < 9)), type(m + 1), (m * 2000000000)[0..2]
parallel_do(1, m, v, __kernel__ (m, v, pos:int) -> (m[0] = 4; v[0] = 0))
print u[m][0]"""
    u, m = np.arange(70000) % 7, np.arange(1, 69999)
    lines = qc.script(script).stdout.splitlines()
    assert float(lines[0]) == ((u[m + 1] - u[m - 1] + u[69999 - m]) * u[m]).sum()
    m[5] = 1
    assert lines[1] == f"{(u[m + 1] * (m < 9)).sum()} ivec [2000000000,-294967296,1705032704]"
    assert lines[2] == "4"
