"""--explain says where a large array leaves the GPU, and why."""

import pytest
from conftest import DEVICES

pytestmark = pytest.mark.skipif("opencl" not in DEVICES, reason="needs the opencl device")

FILL = """function [] = __kernel__ fill(x:mat, pos:ivec2); x[pos] = pos[0] + pos[1]; end
x = uninit(1024, 512)
for round = 1..2
    parallel_do(size(x), x, fill)
    {}
end
"""


def copies(qc, statement, *flags, device="opencl"):
    run = qc.script(FILL.format(statement), *flags, device=device)
    return [line for line in run.stderr.splitlines() if ": host: " in line]


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("print sum(x), x[3, 4]", None),
        ('save("x.npy", x)', None),
        ("y = lsolve(x, ones(1024, 1))", "`lsolve` works on the CPU"),
        (
            "s = 0.0; for k = 0..numel(x)-1; s = sin(s) * x[int(k / 512), mod(k, 512)]; end; print s",
            "this loop runs on the CPU",
        ),
        ("y = prod(x)", "`prod` works on the CPU"),
        ('for k = 0..99; t = sprintf("%g", x[k, k]); end', "interpreted code goes through it piece by piece"),
        ("x[[1, 5, 1], :] = x[0..2, :] + x[3..5, :]", "this statement is interpreted"),
    ],
)
def test_each_copy_is_explained_once(qc, statement, reason):
    start = "script.q:5: host: copies 2 MiB of an array of size [1024,512] from the GPU, as "
    lines = copies(qc, statement, "--explain")
    assert [line.startswith(start + reason) for line in lines] == ([True] if reason else []), lines


def test_nothing_is_said_unasked_or_on_the_cpu(qc):
    statement = 'for k = 0..99; t = sprintf("%g", x[k, k]); end'
    assert copies(qc, statement) == copies(qc, statement, "--explain", device="cpu") == []
