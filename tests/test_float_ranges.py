"""A kernel counts a range of float32s without doubles, and must get what doubles give."""

import numpy as np

COUNT = """
r = load("ranges.npy"); y = vec[int](size(r, 1))
function [] = __kernel__ count(pos:int)
    n = 0
    for t = r[0, pos]..r[1, pos]..r[2, pos]
        n += 1
    end
    for t = r[0, pos]..r[2, pos]
        n += 10000
    end
    y[pos] = n
end
parallel_do(numel(y), count)
save("y.npy", y)
"""


def length(first, step, last):
    first, step, last = (np.float64(x) for x in (first, step, last))
    slack = np.minimum(np.maximum(abs(first), abs(last)) * 2.0**-22 / abs(step), 0.25)
    return np.maximum(np.floor((last - first) / step + slack) + 1, 0)


def test_ends_within_a_few_roundings_of_an_item(qc, device):
    random, count = np.random.default_rng(3), 5000
    first = (random.integers(-500, 500, count) / random.choice([1, 3, 10, 1000], count)).astype(np.float32)
    step = (random.choice([-1, 1], count) / random.choice([1, 3, 8, 10, 700], count)).astype(np.float32)
    last = (first + np.float64(step) * random.integers(-2, 200, count)).astype(np.float32)
    last += np.spacing(last) * random.integers(-6, 7, count).astype(np.float32) * (last != 0)
    np.save(qc.folder / "ranges.npy", [first, step, last])
    qc.script(COUNT, device=device)
    expected = length(first, step, last) + 10000 * length(first, 1, last)
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), expected)
