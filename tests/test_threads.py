"""What the threads of one launch on the cpu device share. `./dev sanitize thread` runs these under TSan."""

import pytest

COUNT = 3_000_000


def run(qc, kernel, launch, **options):
    script = f"function {kernel}\nend\nfor round = 1..3\n{launch}\nend\n"
    return qc.script(script, "--threads", 4, **options)


def test_outputs_and_histograms_gather_every_position(qc):
    kernel = "[s:int64] = __kernel__ k(h:ivec, pos:int)\n s += pos; h[mod(pos, 3)] += 1"
    launch = f"h = vec[int](3); s = parallel_do({COUNT}, h, k); print s, h"
    assert run(qc, kernel, launch).stdout == f"{COUNT * (COUNT - 1) // 2} [1000000,1000000,1000000]\n" * 3


def test_printed_lines_stay_whole(qc):
    kernel = '[] = __kernel__ k(pos:int)\n if mod(pos, 1000) == 0; print "at", pos; end'
    lines = run(qc, kernel, f"parallel_do({COUNT}, k)").stdout.splitlines()
    assert sorted(lines) == sorted([f"at {position}" for position in range(0, COUNT, 1000)] * 3)


@pytest.mark.parametrize("size", [5, COUNT // 2])
def test_the_first_of_many_faults_is_reported(qc, size):
    kernel = "[] = __kernel__ k(x:vec'checked, pos:int)\n x[pos] = 1"
    stderr = run(qc, kernel, f"parallel_do({COUNT}, zeros({size}), k)", status=1).stderr
    assert f"index [{size}] is outside `x`" in stderr


def test_strips_share_nothing_but_their_results(qc):
    kernel = "[] = __kernel__ k(a:mat'clamped, b:mat, pos:ivec2)\n b[pos] = a[pos + [1,0]] + a[pos - [2,0]]"
    launch = """u = ones(1500, 2000); v = uninit(size(u)); u[0, 0] = 1
        parallel_do(size(u), u, v, k); parallel_do(size(u), v, u, k); print sum(u + v)"""
    assert run(qc, kernel, launch).stdout == "18000000\n" * 3
