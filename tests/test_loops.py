"""How host loops run: the verdicts of --explain, and that compiled loops mean what interpreted ones do."""

# The table has one program a line.
# ruff: noqa: E501

import re

import numpy as np
import pytest

ALWAYS = ("--disable-pass", "loop-costs", "--verify-ir")
DATA = "n = 80; x = mod((0..n-1) * 7, 11) * 1.0; y = zeros(n); a = reshape(mod((0..n*n-1) * 5, 13) * 1.0, n, n); b = zeros(n,n)\n"


def verdict(stderr, line):
    found = re.findall(rf"script\.q:{line}: ((?:parallel|serial|interpreted): .*)", stderr)
    assert len(found) == 1, stderr
    return found[0]


# The loop on the last line that starts with `for`, `while` or `repeat`, and what --explain must say of it.
LOOPS = {
    "flat_index": ("u = zeros(n*n)\nfor i = 0..n-1; for j = 0..n-1; u[i*n+j] = a[j,i]; end; end\nprint u", r"parallel.*\[80,80\]"),
    "overlapping_rows": ("u = zeros(n*n)\nfor i = 0..9; for j = 0..9; u[i*9+j] = a[j,i]; end; end\nprint u", r"serial.*`u\[i\*9\+j\]`"),
    "odd_from_even": ("for i = 0..38; x[2*i+1] = x[2*i] + x[2*i+2]; end\nprint x", "parallel"),
    "disjoint_halves": ("for i = 0..39; x[i] = x[i+40]; end\nprint x", "parallel"),
    "halves_that_touch": ("for i = 0..40; x[i] = x[i+39]; end\nprint x", "serial"),
    "reversal_by_swaps": ("for i = 0..n/2-1; t = x[i]; x[i] = x[n-1-i]; x[n-1-i] = t; end\nprint x", "parallel(?!.*checks)"),
    "transpose_in_place": ("for i = 0..n-1; for j = 0..i-1; t = a[i,j]; a[i,j] = a[j,i]; a[j,i] = t; end; end\nprint a", "parallel"),
    "wrapped_write": ("z : 'circular = y\nfor i = 0..n; z[i] = i; end\nprint y", "serial"),
    "wrapping_mode_inside": ("z : 'circular = y\nfor i = 0..n-1; z[i] = i; end\nprint y", "parallel"),
    "guarded_neighbours": ("for i = 0..n-1; if i > 0 && i != n-1; y[i] = x[i-1] + x[i+1]; end; end\nprint y", "parallel(?!.*checks)"),
    "clipped_window": ("for i = 0..n-1; for k = max(0,i-2)..min(n-1,i+2); y[i] += x[k] * x[k-i+2]; end; end\nprint y", "parallel(?!.*checks)"),
    "running_index": ("u = zeros(n*n); k = 0\nfor i = 0..n-1; for j = 0..n-1; u[k] = a[j,i]; k += 1; end; end\nprint u, k", r"parallel.*\[80,80\]"),
    "compaction": ("k = 0\nfor i = 0..n-1; if x[i] > 4; y[k] = i; k += 1; end; end\nprint y, k", "parallel.*scans `k`"),
    "columns_outside": ("for j = 0..59; for i = 0..n-1; b[i,j] = a[i,j] + j; end; end\nprint b", r"parallel.*\[80,60\]"),
    "recurrence_down_columns": ("for i = 1..n-1; for j = 0..n-1; a[i,j] += a[i-1,j]; end; end\nprint a", r"serial: runs in parallel.*\[80\]"),
    "histogram_spelt_out": ("for i = 0..n-1; y[x[i]] = y[x[i]] + 1; end\nprint y", "parallel.*atomic updates of `y`"),
    "two_operators": ("for i = 0..n-1; y[x[i]] += 1; y[3] ^^= i; end\nprint y", "serial"),
    "vector_sum": ("s = 0\nfor i = 0..n-1; s = s + a[i,0..2]; end\nprint s", "parallel.*reduces `s`"),
    "int_or_scalar_terms": ("s = 0; t = 0\nfor i = 0..n-1; t = t + (x[i] > 4 ? x[i] : 1); if x[i] > 4; s += x[i]; else; s += 1; end; end\nprint s, t", "serial"),
    "zero_or_scalar_terms": ("s = 0; t = 0\nfor i = 0..n-1; t = t + (x[i] > 4 ? x[i] : 0); s += x[i] > 99 ? x[i] : 0; end\nprint s, t, type(s)", "parallel"),
    "product_of_floats": ("p = 1.0\nfor i = 0..n-1; p *= x[i] > 4 ? 2.0 : 0.5; end\nprint p", "serial.*the product `p`"),
    "product_of_ints": ("p = 1\nfor i = 0..n-1; p *= 2 * int(x[i]) + 1; end\nprint p", "parallel"),
    "found_in_a_triangle": ("found = 0; lost = 5\nfor i = 0..n-1; for j = 0..i; if a[i,j] > 9; found = 1; end; if a[i,j] > 999; lost = 0; end; end; end\nprint found, lost", r"parallel.*\[80,80\]"),
    "all_flag": ("ok = n > 0\nfor i = 0..n-1; ok = x[i] >= 0 && ok; end\nprint ok", "parallel"),
    "sum_of_pixels": ("for i = 0..n-4; t = 0; for k = 0..2; t += a[i+k, 0..2]; end; y[i] = t[1] + norm(t); end\nprint y", "parallel(?!.*checks remain)"),
    "complex_sum": ("s = 1i\nfor i = 0..n-1; s += complex(x[i], i); end\nprint s", "parallel"),
    "last_by_choice": ("t = -1\nfor i = 0..n-1; t = x[i] == 3 ? i : t; end\nprint t", "parallel"),
    "last_double": ("for i = 0..n-1; if x[i] == 3; t = double(i) / 8; end; end\nprint t", "parallel"),
    "never_assigned": ("t = [1, 2]; u = t\nfor i = 0..n-1; if x[i] < 0; t = t + 0.5; end; end\nt[0] = 7; print t, u", "parallel"),
    "argmin_in_a_nest": ("lo = inf\nfor j = 0..n-1; for i = 1..n-1; if a[i,j] < lo; lo = a[i,j]; at = [i, j]; end; end; end\nprint lo, at", "parallel.*searches for `lo`"),
    "records_are_counted": ("hi = -1; c = 0\nfor i = 0..n-1; if x[i] > hi; hi = x[i]; c += 1; end; end\nprint hi, c", "parallel.*scans `hi`"),
    "scratch_partly_used": ("w = ones(9)\nfor i = 0..n-1; w[0] = x[i]; for k = 1..4; w[k] = w[k-1] + k; end; y[i] = w[4]; end\nprint w, y", "parallel.*its own `w`"),
    "scratch_read_first": ("w = ones(2)\nfor i = 0..n-1; w[0] = x[i]; y[i] = w[0] + w[1]; w[1] = i; end\nprint w, y", "serial"),
    "row_of_local_array": ("for i = 0..n-1; w = uninit(1); for j = 0..n-1; if j == 0; w[0] = 0; end; w[0] += a[i,j]; b[i,j] = w[0]; end; end\nprint b", r"parallel.*\[80\]"),
    "whole_rows": ("for i = 0..n-1; b[i,:] = a[i,:] * 2 + x; end\nprint b", "parallel"),
    "over_a_vector": ("s = 0\nfor v = x; s += v * v; end\nprint s, v", "parallel"),
    "fractional_step": ("s = 0\nfor t = 0..0.25..20; s += t; end\nprint s, t", "parallel"),
    "user_function": ("gain = 3; f = v -> v * gain\nfor i = 0..n-1; y[i] = f(x[i]); end\nprint y", "parallel"),
    "function_reads_the_counter": ("function v = f(); v = x[i]; end\nfor i = 0..n-1; y[i] = f(); end\nprint y", "parallel"),
    "function_writes": ("function [] = put(v, i); v[i] = v[i-1] / 2 + 1; end\nfor i = 1..n-1; put(y, i); end\nprint y", r"serial.*`v\[i\]` \(line 2\).*`v\[i-1\]`"),
    "while": ("v = 27; c = 0\nwhile v != 1; v = mod(v, 2) ? 3*v + 1 : shr(v, 1); c += 1; end\nprint c", "serial: native"),
    "repeat": ("v = 1\nrepeat; v *= 3; until v > 1000\nprint v", "serial: native"),
    "return": ("function k = find3(v); k = -1\nfor i = 0..numel(v)-1; if v[i] == 3; k = i; return; end; end\nk = -2; end\nprint find3(x), find3(y)", "serial: native"),
    "string_result": ('word = "none"\nfor i = 0..n-1; if x[i] == 3; word = "some"; end; end\nprint word', "interpreted|parallel"),
    "prints": ("for i = 0..2; print i; end", "interpreted: it prints"),
    "swaps_arrays": ("for t = 1..3; for i = 1..n-2; y[i] = x[i-1] + x[i+1]; end; z = x; x = y; y = z; end\nprint x, y", "serial: runs the loop on line 2 in parallel"),
    "literal_widens": ("v = [0, 0]\nfor i = 0..n-1; v[mod(i, 2)] += 0.5; end\nprint v", "parallel"),
    "literal_stays_int": ("v = [0, 0]\nfor i = 0..9; if i > 99; v[0] = 0.5; end; end\nprint type(v)", "interpreted"),
    "second_name": ("p = x[0..1]; q = p\nfor i = 0..3; q[0] = i; y[i] = p[0]; if i == 2; p = [9, 9]; end; end\nprint y", "interpreted"),
    "shared_through_a_call": ("function w = same(v); w = v; end\nfor i = 0..9; v = [1, 2]; w = same(v); v[0] = i; y[i] = w[0]; end\nprint y", "interpreted.*second name"),
    "shared_through_a_choice": ("for i = 0..9; v = [1, 2]; w = i > 3 ? v : [3, 4]; v[0] = i; y[i] = w[0]; end\nprint y", "interpreted.*second name"),
    "number_or_vector": ("for i = 0..9; if i > 5; t = 7; else; t = [1, 2]; end; y[i] = numel(t); end\nprint y", "parallel"),
    "slice_keeps_its_type": ("u = vec[int](n)\nfor i = 0..70; v = u[i..i+1]; v[0] = 0.5; w = [i, 0]; w[0] = 0.5; y[i] = v[0] + 3 * w[0]; end\nv[1] = 1.5; w[1] = 1.5; print v, w, y", "parallel"),
    "median_filter": ("a[9,9] = nan\nfor i = 1..n-3; for j = 1..n-3; b[i,j] = median(a[i-1..i+1, j-1..j+1]) + median(a[i, j-1..j+2]); end; end\nprint b", "parallel"),
    "sorted_rows": ("a[9,3] = nan\nfor i = 0..n-1; b[i,0..10] = sort(a[i,0..10]); end\nprint b", "parallel"),
    "failed_assertion": ('try\nfor i = 0..n-1; assert(x[i] < 10, "too big"); end\ncatch e; print e; endtry', "parallel"),
    "random_numbers": ("seed(3); f = () -> rand() + rand(2)[1]\nfor i = 0..n-1; for j = 0..n-1; b[i,j] = floor(99 * f()); end; end\nprint b, rand()", r"parallel.*\[80,80\]"),
    "random_numbers_at_times": ("seed(3)\nfor i = 0..n-1; if rand() < 0.5; y[i] = round(3 * randn()); end; end\nprint y, rand()", "serial.*`rand`"),
    "long_operations_in_order": ("for t = 1..3; a[0..9,:] = a[1..10,:] + 1; end\nprint a", "interpreted|serial: runs"),
    "read_by_the_next_round": ("k = 0; for t = 0..2; print k\nfor i = 0..n-1; k = i + t; end\nend", None),
    "read_by_catch": ('try\nfor i = 0..n-1; k = x[i]; end\nerror("stop"); catch; print k; endtry', "parallel|serial"),
    "error_is_caught": ("s = 0; try\nfor i = 0..n-1; s += i; y[i] = x[2*i]; end\ncatch e; print e; endtry; print s, i, y", "parallel"),
    "unset_variable": ("try\nfor i = 0..n-1; if i > 0; t = i; end; y[i] = t; end\ncatch e; print e; endtry", "serial"),
}  # fmt: skip


@pytest.mark.parametrize("name", LOOPS)
def test_loop(qc, name):
    text, expected = LOOPS[name]
    script = DATA + text
    run = qc.script(script, "--explain", *ALWAYS)
    assert run.stdout == qc.script(script, device="reference").stdout
    line = max(k for k, text in enumerate(script.splitlines(), 1) if re.match("for|while|repeat", text))
    if expected:
        assert re.match(expected, verdict(run.stderr, line))
    else:
        assert f"script.q:{line}:" not in run.stderr


def test_small_loops_are_interpreted_and_long_ones_compiled(qc):
    script = """s = 0
for i = 1..100; s += i; end
k = 0
while k < 30000000; k += 3 + (s == -1); s = xor(s, k); end
print s"""
    run = qc.script(script, "--explain")
    assert int(run.stdout) == 5050 ^ np.bitwise_xor.reduce(np.arange(3, 30000001, 3))
    assert verdict(run.stderr, 2).startswith("interpreted: there is too little work")
    assert verdict(run.stderr, 4).startswith("serial: native")


def test_time_steps_launch_their_inner_loops(qc):
    script = """n = 300; u = zeros(n,n); v = zeros(n,n); u[150,150] = 4^5
for t = 1..5
    for i = 1..n-2; for j = 1..n-2; v[i,j] = (u[i-1,j] + u[i+1,j] + u[i,j-1] + u[i,j+1]) / 4; end; end
    for i = 1..n-2; for j = 1..n-2; u[i,j] = v[i,j]; end; end
end
print u[150,151], u[155,150]"""
    run = qc.script(script, "--explain")
    assert run.stdout.split() == ["100", "1"]  # Walks of 5 steps on a grid.
    assert verdict(run.stderr, 2).startswith("serial: runs the loops on line 3 and line 4 in parallel")


@pytest.mark.parametrize("shape", ["300,400", "400,300"])
def test_first_error_is_that_of_the_first_iteration(qc, device, shape):
    script = f"""x = ones({shape}); y = zeros(size(x))
for m = 0..size(x,1)-1
    for n = 0..size(x,0)-1
        y[m,n] = 2 * x[m,n]
    end
end"""
    index = "[300,0]" if shape == "300,400" else "[0,300]"
    run = qc.script(script, device=device, status=1)
    assert f"script.q:4:22: error: index {index} is outside `x`, whose size is [{shape}]" in run.stderr


@pytest.mark.parametrize(
    "body, message",
    [
        ("x[i] = x[i-1] + 1", "race"),
        ("s = 2*s + x[i]", "reads the `s`"),
        ("if x[i] > 9; break; end", "decides whether there is a next"),
    ],
)
def test_check_reports_a_false_assertion(qc, body, message):
    script = f"{DATA}s = 0\n{{!parallel for}}\nfor i = 1..n-1; {body}; end\nprint s, i, x"
    run = qc.script(script, "--check", status=1)
    assert message in run.stderr and "{!parallel for}" in run.stderr


def test_check_accepts_a_true_assertion(qc):
    script = f"{DATA}s = 0\n{{!parallel for}}\nfor i = 0..n-1; y[mod(3*i, n)] = i; s += i; end\nprint y[3], s"
    assert qc.script(script, "--check").stdout.split() == ["1", "3160"]


def test_a_table_of_rows_is_launched_step_by_step(qc):
    energy = np.random.default_rng(0).integers(0, 99, (40, 3000)).astype(np.float32)
    np.save(qc.folder / "e.npy", energy)
    script = """y = load("e.npy"); n = size(y, 1)
        for i = 1..size(y, 0)-1
            for j = 0..n-1
                y[i,j] += min(min(y[i-1,max(j-1,0)], y[i-1,min(j+1,n-1)]), y[i-1,j])
            end
        end
        save("y.npy", y)"""
    messages = qc.script(script, "--explain", device="cpu").stderr
    assert "runs in parallel the loop on line 3 as a grid of [3000]" in messages
    for i in range(1, len(energy)):
        above = np.pad(energy[i - 1], 1, "edge")
        energy[i] += np.minimum(np.minimum(above[:-2], above[2:]), above[1:-1])
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), energy)


@pytest.mark.parametrize(("width", "verdict"), [(12_000, "native code in order"), (600_000, "in parallel")])
def test_a_row_must_be_long_to_repay_being_judged_at_each_step(qc, width, verdict):
    script = f"""y = zeros(6, {width}); weights = [0, 3, 500, 7, 90, 2]
        for i = 1..5
            w = weights[i]
            y[i,0] = 0
            for j = 1..{width - 1}
                y[i,j] = j < w ? y[i-1,j] : max(y[i-1,j], y[i-1,j-w] + i)
            end
        end
        print y[5,4], y[5,12], y[5,{width - 1}]"""
    run = qc.script(script, "--explain", device="cpu")
    assert verdict in run.stderr
    assert run.stdout == "5 9 15\n"


def test_a_branch_that_is_not_taken_neither_fails_nor_stores(qc):
    x = np.random.default_rng(1).random(300_000, np.float32)
    level, kept = np.float32(0), []
    for item in x:
        level = level * np.float32(0.5) + item
        kept += [level] * bool(level > 1)
    np.save(qc.folder / "x.npy", np.append(x, np.zeros(9, np.float32) - 5))
    script = """x = load("x.npy"); y = zeros({}); k = 0; level = 0.0
        for i = 0..numel(x)-1
            level = 0.5 * level + x[i]
            if level > 1; y[k] = level; k += 1; end
        end
        save("y.npy", y)"""
    assert "masked" in qc.script(script.format(len(kept)), "--dump-ir", device="cpu").stderr
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), kept)
    failed = qc.script(script.format(len(kept) - 1), device="cpu", status=1)
    assert "script.q:4" in failed.stderr
    assert f"[{len(kept) - 1}]" in failed.stderr
