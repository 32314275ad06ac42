import os
import signal
import time

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from python_package import qc
from scipy import ndimage

map_kernel = pytest.importorskip("qc.dask").map_kernel

MODES = dict(safe="constant", mirror="mirror", symmetric="reflect", circular="wrap", clamped="nearest")
FILTER = """
function [s:scalar] = __kernel__ {mode}(x:mat'{mode}, w:mat, y:mat, pos:ivec2)
    total = 0.0
    for k = 0..size(w, 0) - 1
        for l = 0..size(w, 1) - 1
            total += w[k, l] * x[pos + [k - 3, l - 1]]
        end
    end
    y[pos] = total
    s += x[pos]
end
"""
PROGRAM = """function [] = __kernel__ warp(x:mat, d:mat, y:mat, pos:ivec2)
    y[pos] = x[pos[0] + int(d[pos]), pos[1]]
end
next = __kernel__ (x:mat'checked, y:mat, pos:ivec2) -> y[pos] = x[pos + [1, 0]]
scatter = __kernel__ (x:mat, y:mat, pos:ivec2) -> (y[pos] += 1; y[pos + [1, 0]] += x[pos])
own = zeros(3)
private = __kernel__ (x:mat, y:mat, pos:ivec2) -> own[0] += x[pos]
plain = (x, p) -> x[p]
function [top:scalar, n:ivec2, found:int] = __kernel__ survey(x:mat, bins:vec[int], pos:ivec2)
    bins[int(x[pos])] += 1
    top ^^= x[pos]
    n += pos
    if x[pos] < 0; found = 100 * pos[0] + pos[1]; end
end
""" + "".join(FILTER.format(mode=mode) for mode in MODES)

# Uneven, and some smaller than the halo.
CHUNKS = ((2, 1, 9, 1, 7), (5, 1, 7))
WEIGHTS = np.arange(21, dtype=np.float32).reshape(7, 3)


@pytest.fixture(scope="module")
def m():
    return qc.loads(PROGRAM, "program.q", device="cpu")


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = dict(
        threads_per_worker=1, memory_limit="256MiB", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with (
        dask.config.set({"temporary-directory": str(tmp_path_factory.mktemp("dask"))}),
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def image(shape=(20, 13)):
    return np.random.default_rng(1).integers(0, 50, shape).astype(np.float32)


def chunked(x, chunks=CHUNKS):
    return da.from_array(x, chunks)


@pytest.mark.parametrize("mode", MODES)
def test_each_mode_applies_at_the_true_edges_on_a_cluster(m, client, mode):
    x = chunked(image())
    y, s = client.gather(client.compute(map_kernel(x.shape, x, WEIGHTS, da.empty_like(x), getattr(m, mode))))
    assert_array_equal(y, ndimage.correlate(image(), WEIGHTS, mode=MODES[mode]))
    assert s == image().sum()


def test_six_dimensions_and_interpolation():
    text = "f = __kernel__ (x:cube{6}'linear'circular, y:cube{6}, pos:ivec6) -> "
    m = qc.loads(text + "y[pos] = x[pos + [1, 0, 0, 0, 0, 0.5]]", device="cpu")
    x = image((4, 2, 3, 1, 5, 6))
    expected = (np.roll(x, -1, 0) + np.roll(x, (-1, -1), (0, 5))) / 2
    chunks = chunked(x, (2, 2, 2, 1, 5, 3))
    assert_array_equal(map_kernel(x.shape, chunks, da.empty_like(chunks), m.f), expected)
    y = np.zeros_like(x, order="F")
    m.parallel_do(x.shape, x, y, m.f)
    assert_array_equal(y, expected)


def test_a_chunk_needs_only_its_neighbours(m):
    seen = set()

    def note(chunk, block_id):
        seen.add(block_id)
        return chunk

    x = da.ones((50, 50), dtype=np.float32, chunks=10).map_blocks(note, meta=image((0, 0)))
    y, _ = map_kernel(x.shape, x, WEIGHTS, da.empty_like(x), m.circular)
    assert_array_equal(y.blocks[0, 2], WEIGHTS.sum())
    assert seen == {(row, column) for row in (4, 0, 1) for column in (1, 2, 3)}


def test_a_halo_larger_than_the_array(device):
    m = qc.loads(PROGRAM, device=device)
    x = chunked(image((2, 9)), (1, 2))
    y, _ = map_kernel(x.shape, x, WEIGHTS, da.empty_like(x), m.circular)
    assert_array_equal(y, ndimage.correlate(image((2, 9)), WEIGHTS, mode="wrap"))


@pytest.mark.parametrize(
    "body",
    [
        "y[pos] = 100 * pos[0] + pos[1] + size(x, 0) * numel(y)",
        "y[pos] = x[2 * pos[1], size(x, 1) - 1 - pos[0]]",
        "y[pos] = x[pos + [-2, 2]] + plain(x, pos + [-3, 3])",
        "y[pos] = x[pos[0] + int(clamp(x[pos] - 25, -2, 3)), int(floor(pos[1] * 0.7))]",
        "d = [-2, 0, 3]; for k = 0..2; y[pos] += x[pos[0] + d[k], pos[1]]; end",
        "d = x[pos] - 25; if d > 3; d = 3; elseif d < -2; d = -2; end; y[pos] = x[pos[0] + d, pos[1]]",
        "k = -2; while k < 2; y[pos] += x[pos + k]; k += 1; end",
        "y[2 * pos[1] + 1, pos[0] - 1] = x[pos]",
        "y[pos] = x[pos[0] + int(4 * rand()), pos[1]] + rand()",
        "y[pos] = x[mirror_ext(pos[0] - 4, size(x, 0)), periodize(pos[1] - 2, size(x, 1))]",
    ],
)
def test_results_equal_those_of_one_launch(body):
    text = (
        f"plain = (x, p) -> x[p]\nfunction [] = __kernel__ k(x:mat'circular, y:mat, pos:ivec2); {body}; end"
    )
    expected = -image()
    qc.parallel_do((20, 13), image(), expected, qc.loads(text, device="reference").k)
    y = map_kernel((20, 13), chunked(image()), chunked(-image(), 6), qc.loads(text, device="reference").k)
    assert_array_equal(y, expected)


def test_blocks_stay_whole_and_an_array_may_be_its_own_target():
    m = qc.loads("""function [] = __kernel__ k(x:vec, y:vec, pos:int, blkpos:int, blkidx:int)
        tile = shared(4); tile[blkpos] = x[pos]; syncthreads
        y[pos] = tile[3 - blkpos] + 100 * blkidx
    end""")
    source = image(24)
    x = chunked(source, 7).persist()
    expected = source.reshape(6, 4)[:, ::-1].ravel() + 100 * (np.arange(24) // 4)
    assert_array_equal(map_kernel([[24], [4]], x, x, m.k), expected)
    assert_array_equal(x, image(24))


def test_outputs_and_histograms_count_each_position_once(m):
    x = image()
    x[11, 6] = -5
    bins, top, n, found = dask.compute(*map_kernel(x.shape, chunked(x), np.ones(50, np.int32), m.survey))
    assert_array_equal(bins, 1 + np.bincount(x[x >= 0].astype(int)))
    assert_array_equal(n, np.indices(x.shape).sum((1, 2)))
    assert (top, found) == (x.max(), 1106)


def test_what_cannot_be_cut_is_refused_by_name(m):
    x, y = chunked(image()), chunked(image())
    with pytest.raises(qc.Error, match=r"program.q:2:\d+: .*`x` cannot be bounded in dimension 0"):
        map_kernel(x.shape, x, x, y, m.warp)
    with pytest.raises(qc.Error, match="program.q:5: the writes to `y`"):
        map_kernel(x.shape, x, y, m.scatter)
    with pytest.raises(qc.Error, match="program.q:7:.*`own`"):
        map_kernel(x.shape, x, y, m.private)
    with pytest.raises(qc.Error, match="`y`, which is not a Dask array"):
        map_kernel(x.shape, x, image(), m.next)
    with pytest.raises(qc.Error, match=r"index \[20,0\] is outside `x`, whose size is \[20,13\]"):
        map_kernel(x.shape, x, y, m.next)[:, 0].compute()


def test_an_array_of_four_times_the_memory_goes_through_although_a_worker_dies(m, client):
    side = 23200
    x = da.ones((side, side), dtype=np.float32, chunks=(1450, 1450))
    assert x.nbytes >= 4 * sum(each["memory_limit"] for each in client.scheduler_info()["workers"].values())
    y, s = map_kernel(x.shape, x, np.ones((7, 1), np.float32), da.empty_like(x), m.safe)
    pids = client.run(os.getpid)
    futures = client.compute([y.sum(dtype=np.float64), s])
    while sum(map(len, client.has_what().values())) < 20 and not futures[0].done():
        time.sleep(0.05)
    assert not futures[0].done()
    os.kill(next(iter(pids.values())), signal.SIGKILL)
    total, s = (future.result(timeout=600) for future in futures)
    assert total == (7 * side - 2 * (1 + 2 + 3)) * (side - 1)
    assert_allclose(s, side**2, 1e-7)
