"""Host loops that `qc compile` exports, launched from their manifests and headers alone."""

import json
import subprocess

import numpy as np
import pytest
from embed.opencl_host import launch
from numpy.testing import assert_allclose, assert_array_equal

RANDOM = np.random.default_rng(5)
FINE = {"fault": None}


def export(qc, text, *flags):
    """The file's kernels by name, each as a function that launches it."""
    (qc.folder / "s.q").write_text(text)
    qc("compile", "--manifest", "--verify-ir", *flags, "s.q")
    source = (qc.folder / "s.cl").read_bytes()

    def launcher(kernel):
        def run(grid=None, /, **inputs):
            return launch(source, kernel, grid, **inputs)

        run.manifest = kernel
        return run

    return {
        each["name"]: launcher(each) for each in json.loads((qc.folder / "s.json").read_text())["kernels"]
    }


def whole(*shape):
    return RANDOM.integers(0, 100, shape).astype(np.float32)


def names(kernel):
    return [each["name"] for each in kernel.manifest["parameters"]]


def test_a_filter_with_a_sum_needs_only_its_arrays(qc):
    kernels = export(
        qc,
        """function [] = main()
            im = imread("absent.tif"); y = zeros(size(im)); dim = size(im)
            s = 0; r = 1; mask = ones(2*r+1, 2*r+1)
            for m = 0..dim[0]-1
                for n = 0..dim[1]-1
                    s += im[m,n,1]
                    if m >= r && n >= r && m < size(im,0)-r && n < size(im,1)-r
                        a = [0.0, 0.0, 0.0]
                        for k = -r..r
                            for l = -r..r; a += mask[r+k,r+l] * im[m+k,n+l,0..2]; end
                        end
                        y[m,n,0..2] = a
                    end
                end
            end
        end""",
    )
    (blur,) = kernels.values()
    assert list(kernels) == ["main_loop4"] and names(blur) == ["im_size0", "im_size1", "im_size2"]
    assert [(loop["variable"], loop["line"]) for loop in blur.manifest["loops"]] == [("m", 4), ("n", 5)]
    assert "faults" not in [each["role"] for each in blur.manifest["arguments"]]
    im, mask = whole(37, 70, 3), whole(3, 3)
    y, expected = np.zeros_like(im), np.zeros_like(im)
    expected[1:-1, 1:-1] = sum(mask[k, j] * im[k : 35 + k, j : 68 + j] for k in range(3) for j in range(3))
    assert blur(im=im, y=y, mask=mask) == {"s": im[..., 1].sum(), "fault": None}
    assert_array_equal(y, expected)


@pytest.mark.parametrize(
    ("written", "items"),
    [
        ("lo..hi", lambda lo, hi: range(lo, hi + 1)),
        ("lo..3..hi", lambda lo, hi: range(lo, hi + 1, 3)),
        ("hi..-2..lo", lambda lo, hi: range(hi, lo - 1, -2)),
        ("max(lo,9)..int(hi/2)", lambda lo, hi: range(max(lo, 9), hi // 2 + 1)),
    ],
)
def test_the_grid_follows_from_the_bounds(qc, written, items):
    text = f"function [] = f(y : vec, lo : int, hi : int)\n for i = {written}; y[i] = i; end\nend"
    kernel = export(qc, text)["f_loop2"]
    for lo, hi in [(5, 190), (7, 6)]:
        y, expected = np.zeros(200, np.float32), np.zeros(200)
        expected[items(lo, hi)] = items(lo, hi)
        assert kernel(y=y, lo=lo, hi=hi) == FINE
        assert_array_equal(y, expected)


def test_the_kernel_checks_its_indices_and_a_grid_that_has_no_formula(qc):
    kernel = export(
        qc, "function [] = f(x : vec, y : vec)\n for i = 0..numel(x)/2-1\n y[i] = x[2*i]\n end\nend"
    )["f_loop2"]
    x, y = whole(11), whole(5)
    assert "count" not in kernel.manifest["loops"][0]
    assert kernel([5], x=x, y=y) == FINE
    assert_array_equal(y, x[:10:2])
    assert kernel([4], x=x, y=y) == {"fault": 2}
    assert kernel([5], x=x, y=y[:4]) == {"fault": 3}


def test_a_time_step_loop_gives_the_nests_in_it(qc):
    kernels = export(
        qc,
        """u = load("u.npy"); v = copy(u)
        for t = 1..100
            for i = 1..size(u,0)-2
                v[i,:] = u[i-1,:] + u[i+1,:] + t
            end
            [u, v] = `v, u'
        end""",
    )
    assert list(kernels) == ["loop3"]
    u, v = whole(20, 33), np.zeros((20, 33), np.float32)
    assert kernels["loop3"](u=u, v=v, t=4) == FINE
    assert_array_equal(v[1:-1], u[:-2] + u[2:] + 4)
    assert not v[[0, -1]].any()


def test_a_histogram_and_each_kind_of_result(qc):
    (kernel,) = export(
        qc,
        """function [h, top, last, pair] = f(x : mat[uint8])
            h = vec[int](256); top = 0; last = -1.0; pair = [0.0, 0.0]; total = double(0)
            [M, N] = size(x)
            for m = 0..M-1
                for n = 0..N-1
                    h[x[m,n]] += 1
                    top = max(top, x[m,n]); total += x[m,n]
                    pair = pair + [m, n]
                    if x[m,n] == 7; last = m + 0.5; end
                end
            end
        end""",
    ).values()
    x, h = whole(50, 61).astype(np.uint8), np.zeros(256, np.int32)
    pair = np.zeros(2, np.float32)
    outputs = kernel(x=x, h=h, pair=pair)
    assert_array_equal(h, np.bincount(x.ravel(), minlength=256))
    assert (outputs["top"], outputs["total"]) == (x.max(), x.sum())
    assert outputs["last"] == np.nonzero(x == 7)[0][-1] + 0.5
    assert outputs["pair"] == [each.sum() for each in np.indices(x.shape)]
    assert kernel(x=x * 0, h=h, pair=pair)["last"] is None


@pytest.mark.parametrize(("test", "sign", "which"), [(">", 1, 0), (">=", 1, -1), ("<", -1, 0)])
def test_a_search_has_a_second_kernel_for_the_place(qc, test, sign, which):
    kernels = export(
        qc,
        f"""function [best, at] = f(x : vec)
            best = {-sign} * inf; at = -1
            for i = 0..numel(x)-1; if x[i] {test} best; best = x[i]; at = i; end; end
        end""",
    )
    x = whole(1000)
    extreme = sign * (sign * x).max()
    assert kernels["f_loop3"](x=x)["best"] == extreme
    assert kernels["f_loop3_where"](x=x, best=extreme)["at"] == np.flatnonzero(x == extreme)[which]


def test_flat_indices_columns_and_promises(qc):
    kernels = export(
        qc,
        """function [] = f(x : mat, flat : vec, order : ivec)
            [m, n] = size(x)
            for j = 0..n-1; for i = 0..m-1; flat[i*n + j] = x[i,j]; end; end
            for i = 1..m-1; for j = 0..n-1; x[i,j] += x[i-1,j]; end; end
            {!parallel for}
            for i = 0..numel(order)-1; flat[order[i]] = i; end
        end""",
    )
    x, flat = whole(9, 40), whole(360)
    assert kernels["f_loop3"](x=x, flat=flat) == FINE
    assert_array_equal(flat, x.ravel())
    assert [loop["variable"] for loop in kernels["f_loop3"].manifest["loops"]] == ["i", "j"]
    assert kernels["f_loop4"](x=x) == FINE
    assert_array_equal(x, flat.reshape(9, 40).cumsum(0))
    order = RANDOM.permutation(360).astype(np.int32)
    assert kernels["f_loop6"](flat=flat, order=order) == FINE
    assert_array_equal(flat, np.argsort(order))


def test_a_functions_loop_serves_other_sizes_than_its_callers(qc):
    kernel = export(
        qc,
        """function c = times(a, b, gain)
            c = zeros(size(a,0), size(b,1))
            for i = 0..size(a,0)-1
                for j = 0..size(b,1)-1; c[i,j] = gain * sum(a[i,:] .* transpose(b[:,j])); end
            end
        end
        n = 500
        print times(rand(n, n), rand(n, n), 2.0)""",
    )["times_loop3"]
    a, b, c = whole(7, 20), whole(20, 33), whole(7, 33)
    assert kernel(a=a, b=b, c=c, gain=0.5) == FINE
    assert_allclose(c, a @ b / 2)


SERIAL = {
    "x[i] = x[i-1] + 1": "may be the same element",
    "x[i] = x[i+k]": "may be the same element",
    "x[i*k] = i": "may be the same element",
    "x[int(x[i])] = i": "may be the same element",
    "for j = 0..k; x[i*k + j] = x[i*k + j] * 2 + 1; x[0] = 1; end": "may be the same element",
    "s = s / 2 + x[i]": "`s`",
    "print x[i]": "it prints",
}


@pytest.mark.parametrize("body", SERIAL)
def test_a_loop_that_may_need_its_order_is_refused_with_the_reason(qc, body):
    text = f"function s = f(x : vec, k : int)\n s = 0\n for i = 1..numel(x)-1; {body}; end\nend"
    (qc.folder / "s.q").write_text(text)
    message = qc("compile", "s.q", status=1).stderr
    assert "s.q:3" in message and SERIAL[body] in message
    assert not (qc.folder / "s.cl").exists()


def test_rows_that_overlap_keep_their_order(qc):
    text = """function [] = f(u : vec, m : int, n : int)
        for i = 0..m-1
            for j = 0..n; u[i*n + j] = i; end
        end
    end"""
    kernels = export(qc, text)
    assert [[loop["variable"] for loop in each.manifest["loops"]] for each in kernels.values()] == [["j"]]


def test_two_names_of_one_array_are_seen(qc):
    text = """function [] = shift(x, y)
        for i = 1..numel(x)-1; y[i] = x[i-1]; end
    end
    a = rand(999); shift(a, a)"""
    (qc.folder / "s.q").write_text(text)
    assert "same element" in qc("compile", "s.q", status=1).stderr


MIXED = """x = rand(300); y = zeros(300)
for i = 0..299; y[i] = 2 * x[i]; end
for i = 1..299; x[i] = x[i-1] / 2; end
function t = helper(v); t = 0; for k = 1..99; t += v * k; end; end
parallel_do(300, __kernel__ (pos : int) -> y[pos] = helper(x[pos]))
"""


def test_loops_follow_the_kernels_and_explain_names_the_rest(qc):
    assert list(export(qc, MIXED)) == ["lambda", "loop2"]
    assert qc("compile", "s.q").stderr == ""
    assert qc("compile", "--explain", "s.q").stderr.startswith("s.q:3: serial: ")


@pytest.mark.parametrize("target", ["cuda", "llvm", "ir"])
def test_each_target_has_the_loops(qc, target):
    (qc.folder / "s.q").write_text(MIXED)
    assert "loop2" in qc("compile", "--target", target, "-o", "-", "s.q").stdout


def test_c_calls_a_loop_without_a_grid(qc):
    (qc.folder / "s.q").write_text(
        """function [s, last] = f(x : vec, y : vec, lo : int)
            s = 0; last = 0
            for i = lo..2..numel(x)-1
                y[i] = 2 * x[i]; s += x[i]
                if x[i] == 5; last = i; end
            end
        end"""
    )
    (qc.folder / "main.c").write_text(
        r"""#include "s.h"
        int main(void) {
          float x[100], y[100] = {0}, s = 1000;
          int32_t last = -1;
          for (int i = 0; i < 100; ++i) x[i] = (float)i;
          printf("%d ", s_f_loop3(x, 100, y, 100, 10, &s, &last));
          printf("%g %d %g %g ", s, last, y[98], y[99]);
          printf("%d ", s_f_loop3(x, 100, y, 100, 200, &s, &last));
          printf("%d ", s_f_loop3(x, 100, x, 100, 0, &s, &last));
          printf("%d %g ", s_f_loop3(x, 100, y, 50, 0, &s, &last), s);
          s_f_loop3(x, 100, y, 100, 1, &s, &last);
          printf("%d", last);
        }"""
    )
    qc("compile", "--target", "object", "s.q")
    command = "cc -std=c99 -Wall -Wextra -Werror -pedantic main.c s.o -lm"
    subprocess.run(command.split(), cwd=qc.folder, check=True)
    total = 1000 + sum(range(10, 100, 2))
    assert subprocess.check_output(qc.folder / "a.out", text=True) == f"0 {total} -1 196 0 0 -1 4 {total} 5"
