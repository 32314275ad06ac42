"""The GPU schedules, forced on small arrays and compared with NumPy.

They run on the opencl and cuda devices among QC_TEST_DEVICES, and under Oclgrind, which sees the races and
overruns that a CPU hides.
"""

import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import DEVICES, QC

GPUS = [device for device in DEVICES if device.startswith(("opencl", "cuda"))]
VECTORS = "width=8,height=2,rows=2,columns=4,unroll=2000,border=1,waves=1"
ROWS = "width=16,height=2,rows=3,columns=1,unroll=1,border=0,waves=0"
RANDOM = np.random.default_rng(7)


@pytest.fixture(params=[*GPUS, "oclgrind"])
def run(request, qc):
    """Runs a script that sees the given arrays as variables, and returns its output and the arrays."""

    def run_script(text, *flags, status=0, **arrays):
        for name, array in arrays.items():
            np.save(qc.folder / f"{name}.npy", array)
        loads = "; ".join(f'{name} = load("{name}.npy")' for name in arrays)
        saves = "; ".join(f'save("{name}.npy", {name})' for name in arrays)
        (qc.folder / "script.q").write_text(f"{loads}\n{text}\n{saves}\n")
        flags = ("--verify-ir", *flags, "script.q")
        if request.param == "oclgrind":
            done = under_oclgrind(qc.folder, flags, status)
        else:
            done = qc("--device", request.param, *flags, status=status)
        return done, {name: np.load(qc.folder / f"{name}.npy") for name in arrays}

    if request.param == "oclgrind" and not shutil.which("oclgrind"):
        pytest.skip("Oclgrind is not installed")
    return run_script


def under_oclgrind(folder, arguments, status):
    log = folder / "oclgrind.log"
    command = [
        "oclgrind",
        "--data-races",
        "--uninitialized",
        "--log",
        log,
        QC,
        "--device",
        "opencl",
        *arguments,
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    assert not log.read_text()
    return done


def correlate(x, mask, mode):
    r = len(mask) // 2
    padded = np.pad(x, [(r, r), (r, r)] + [(0, 0)] * (x.ndim - 2), mode)
    return sum(m * padded[i : i + x.shape[0], j : j + x.shape[1]] for (i, j), m in np.ndenumerate(mask))


@pytest.mark.parametrize(
    ("schedule", "columns", "mode", "numpy_mode"),
    [(VECTORS, 28, "safe", "constant"), (ROWS, 23, "mirror", "reflect")],
    ids=["vectors", "rows"],
)
def test_filter_is_right_in_the_interior_and_at_the_border(run, schedule, columns, mode, numpy_mode):
    x, mask = RANDOM.random((19, columns, 3), np.float32), RANDOM.random((5, 5), np.float32)
    done, after = run(
        f"""function [s:scalar] = __kernel__ blur(x:cube'{mode}, mask, y, pos:ivec2)
            s += x[pos[0], pos[1], 1]
            total = [0.0, 0.0, 0.0]
            for k = -2..2; for l = -2..2
                total += mask[k+2, l+2] * x[pos[0]+k, pos[1]+l, 0..2]
            end; end
            y[pos[0], pos[1], 0..2] = total
        end
        print parallel_do(size(x, 0..1), x, mask, y, blur)""",
        *("--explain", "--schedule", schedule),
        x=x,
        mask=mask,
        y=np.full_like(x, np.nan),
    )
    np.testing.assert_allclose(after["y"], correlate(x, mask, numpy_mode), rtol=1e-5)
    assert float(done.stdout) == pytest.approx(x[:, :, 1].sum(dtype=float), rel=1e-6)
    for step in ("channels folded", "`mask` passed in parameters", "interior split", "positions a thread"):
        assert step in done.stderr
    assert ("vector loads" in done.stderr) == (schedule == VECTORS)


def test_vector_accesses_keep_the_order_of_a_position(run):
    x = RANDOM.integers(0, 100, 333).astype(np.int16)
    _, after = run(
        "parallel_do(333, __kernel__ (pos:int) -> "
        "(x[pos] = x[pos] + 1; y[pos] = x[pos]; x[pos] = 2 * x[pos]))",
        *("--schedule", VECTORS),
        x=x,
        y=np.zeros(333),
    )
    np.testing.assert_array_equal(after["y"], x + 1)
    np.testing.assert_array_equal(after["x"], 2 * (x + 1))


def test_histograms_are_privatised(run):
    x = RANDOM.integers(0, 9, (21, 40)).astype(np.uint8)
    done, after = run(
        """function [] = __kernel__ count(pos:ivec2)
            counts[x[pos]] += 1
            last[x[pos]] ^^= pos[0] * 40 + pos[1]
        end
        parallel_do(size(x), count)""",
        *("--explain", "--schedule", VECTORS),
        x=x,
        counts=np.full(10, 0.5, np.float32),
        last=np.full(10, -1, np.int32),
    )
    np.testing.assert_array_equal(after["counts"], np.bincount(x.ravel(), minlength=10) + 0.5)
    np.testing.assert_array_equal(after["last"], [np.flatnonzero(x == v).max(initial=-1) for v in range(10)])
    assert done.stderr.count("privatised in shared memory") == 2


def test_a_private_histogram_keeps_nans_and_zeros_apart(run):
    done, after = run(
        "parallel_do([4, 40], __kernel__ (pos:ivec2) -> (top[1] ^^= x[0]; sums[1] += x[1]))",
        *("--explain", "--schedule", VECTORS),
        x=np.float32([-np.inf, 0]),
        top=np.float32([np.nan, np.nan]),
        sums=np.float32([-0.0, -0.0]),
    )
    np.testing.assert_array_equal(after["top"], [np.nan, -np.inf])
    np.testing.assert_array_equal(np.signbit(after["sums"]), [True, False])
    assert done.stderr.count("privatised in shared memory") == 2


def test_updates_of_every_element_type_are_atomic(run):
    types = ["int8", "uint8", "int16", "uint16", "uint32", "int64", "uint64", "float32", "float64"]
    updates = "; ".join(f"a_{name}[mod(pos, 3)] += 1; a_{name}[3] ^^= mod(pos, 100)" for name in types)
    _, after = run(
        f"parallel_do(600, __kernel__ (pos:int) -> ({updates}))",
        **{f"a_{name}": np.zeros(5, name) for name in types},
    )
    for name in types:
        assert list(after[f"a_{name}"]) == [127 if name == "int8" else 200] * 3 + [99, 0]


def test_arithmetic_has_no_undefined_corners(run):
    x = np.array([np.nan, np.inf, -np.inf, 2**31, -2.5, 1e19, 3, 7], np.float32)
    n = np.array([-(2**31), 2**31 - 1, -(2**31), 5, -7, 0, 1, 1], np.int32)
    d = np.array([-1, 1, 0, 0, 2, -1, 1, 1], np.int32)
    _, after = run(
        """function [] = __kernel__ corners(pos:int)
            y[0, pos] = int(x[pos])
            y[1, pos] = int64(x[pos])
            y[2, pos] = mod(n[pos], d[pos])
            y[3, pos] = n[pos] + d[pos] > n[pos]
            y[4, pos] = abs(n[pos])
            for i = 2147483646..max(n[pos], 2147483645); y[5, pos] += 1; end
            z[0, pos] = 1 / x[pos]
            z[1, pos] = sqrt(x[pos])
        end
        parallel_do(8, corners)""",
        x=x,
        n=n,
        d=d,
        y=np.zeros((6, 8), np.int64),
        z=np.zeros((2, 8), np.float32),
    )
    assert after["y"].tolist() == [
        [0, 2**31 - 1, -(2**31), 2**31 - 1, -2, 2**31 - 1, 3, 7],
        [0, 2**63 - 1, -(2**63), 2**31, -3, 2**63 - 1, 3, 7],
        [0, 0, 0, 0, -1, 0, 0, 0],
        [1, 0, 0, 0, 1, 0, 1, 1],
        [-(2**31), 2**31 - 1, -(2**31), 5, 7, 0, 1, 1],
        [0, 2, 0, 0, 0, 0, 0, 0],
    ]
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(after["z"], [1 / x, np.sqrt(x)])


def test_lines_are_printed_and_the_first_fault_is_reported(run):
    done, _ = run(
        """function [] = __kernel__ look(x:vec'checked, pos:int)
            if pos < 3; print "at", pos, x[pos]; end
            assert(x[pos] < 9, "too large")
        end
        parallel_do(900, x, look)""",
        status=1,
        x=np.array([0.5, 1.5, 2.5, 3], np.float32),
    )
    assert done.stdout == "at 0 0.5\nat 1 1.5\nat 2 2.5\n"
    assert "index [4] is outside `x`" in done.stderr or "index 4 is outside `x`" in done.stderr


def test_local_arrays_larger_than_the_chip_move_to_device_memory(run):
    done, after = run(
        """function [] = __kernel__ spill(pos:int, blkpos:int)
            mine = uninit(3000)
            ours = shared(4, 15000)
            for i = 0..pos; mine[2999 - i] = i; end
            ours[blkpos, 14999] = mine[2999 - pos]
            syncthreads
            y[pos] = ours[3 - blkpos, 14999]
        end
        parallel_do([[8], [4]], spill)""",
        "--explain",
        y=np.zeros(8, np.float32),
    )
    assert list(after["y"]) == [3, 2, 1, 0, 7, 6, 5, 4]
    assert done.stderr.count("kept in device memory") == 2


@pytest.mark.parametrize("device", GPUS)
def test_tuning_leaves_the_data_alone_and_is_remembered(qc, device):
    script = """x = zeros(6, 50)
        for i = 1..3; parallel_do(size(x), x, __kernel__ (x, pos:ivec2) -> x[pos] = 2 * x[pos] + 1); end
        print x[0, 0], x[5, 49]"""
    flags = ("--time-passes", "--schedule", "rows=2,tune=1")
    first, second = (qc.script(script, *flags, device=device) for _ in range(2))
    assert first.stdout == second.stdout == "7 7\n"
    assert first.stderr.count("--schedule") == 2
    assert "--schedule" not in second.stderr


def test_groups_fit_a_device_with_low_limits(qc, pocl):
    script = """function [s:int] = __kernel__ count(pos:ivec2); s += pos[1]; end
        print parallel_do([70, 100], count), prod(max_block_size([64, 64]))"""
    done = qc.script(
        script, "--schedule", "width=64,height=4", device="opencl", env={"POCL_MAX_WORK_GROUP_SIZE": "32"}
    )
    assert done.stdout == f"{70 * sum(range(100))} 32\n"


def test_an_absent_device_gives_one_message(qc):
    script = "parallel_do(1, __kernel__ (pos:int) -> print pos)"
    for device in ("cuda:99", "opencl:99"):
        assert qc.script(script, device=device, status=1).stderr.count("error: there is no") == 1
    done = qc.script(script, device="opencl", status=1, env={"OCL_ICD_VENDORS": str(qc.folder)})
    assert "there is no OpenCL device" in done.stderr


def test_a_full_device_evicts_arrays_and_then_says_what_does_not_fit(qc, pocl):
    # PoCL then has 1024 MiB, and each array takes 229.
    script = """function [] = __kernel__ mark(x, value, pos:int); x[pos] = value; end
        arrays = cell(5)
        for i = 0..4; arrays[i] = uninit(60000000); parallel_do(9, arrays[i], i + 1, mark); end
        for i = 0..4; print arrays[i][8]; end
        parallel_do(9, __kernel__ (pos:int) -> arrays[0][pos] = arrays[1][pos] + arrays[2][0] +
            arrays[3][0] + arrays[4][0])"""
    done = qc.script(script, device="opencl", status=1, env={"POCL_MEMORY_LIMIT": "1"})
    assert done.stdout.split() == ["1", "2", "3", "4", "5"]
    assert re.search(r"out of memory on opencl:0: an array needs 228.9 MiB .* 1024.0 MiB", done.stderr)


@pytest.mark.parametrize("device", GPUS)
def test_the_host_reads_and_writes_parts_of_an_array_on_the_device(qc, device):
    script = """x = uninit(1000, 1000)
        function [s:scalar] = __kernel__ row(pos:int); s += x[5, pos]; end
        parallel_do(size(x), __kernel__ (pos:ivec2) -> x[pos] = pos[1])
        x[5, 3] = -1000
        print x[999, 998], x[5, 2..4], parallel_do(1000, row)
        for i = 0..999; x[5, i] = 2; tic(); end
        print parallel_do(1000, row), x[6, 6]"""
    assert qc.script(script, device=device).stdout == f"998 [2,-1000,4] {sum(range(1000)) - 1003}\n2000 6\n"


def test_division_by_a_constant_is_correctly_rounded(run):
    x = RANDOM.integers(0, 2**32, 400, np.uint32).view(np.float32)
    x[:6] = [0.0, -0.0, np.inf, 1e-45, 3e38, -1e-38]
    _, after = run(
        "parallel_do(400, __kernel__ (pos:int) -> (y[0, pos] = x[pos] / 0.02; y[1, pos] = x[pos] / -255))",
        *("--schedule", ROWS),
        x=x,
        y=np.zeros((2, 400), np.float32),
    )
    with np.errstate(all="ignore"):
        expected = np.array([x / np.float32(0.02), x / np.float32(-255)])
    np.testing.assert_array_equal(after["y"], expected)
    np.testing.assert_array_equal(np.signbit(after["y"][:, :6]), np.signbit(expected[:, :6]))


@pytest.mark.parametrize("device", GPUS)
def test_whole_powers_and_logarithms_are_exact(qc, device):
    script = """y = zeros(3, 10)
        parallel_do(10, __kernel__ (pos:int) -> y[0..2, pos] = [2^pos, 3^pos, log10(10^pos)])
        print y"""
    printed = [float(word) for word in re.findall(r"[\d.]+", qc.script(script, device=device).stdout)]
    assert printed == [2**k for k in range(10)] + [3**k for k in range(10)] + list(range(10))


@pytest.mark.parametrize("device", GPUS)
def test_a_negated_operand_of_max_keeps_its_sign(qc, device):
    script = """function [s:int] = __kernel__ largest(x:vec[int], n:int, pos:int)
            for i = 0..x[0]; if x[i + pos] != 0; s ^^= max(-n, x[i + 1]); end; end
        end
        x = vec[int](99) - 7; x[0] = 20
        print parallel_do(9, x, 3, largest)"""
    assert qc.script(script, device=device).stdout == "-3\n"


def test_a_barrier_in_a_loop_waits_for_updates_of_shared_floats(run):
    _, after = run(
        """function [] = __kernel__ tally(pos:int, blkpos:int)
            rounds = shared(30)
            total = shared_zeros(30)
            rounds[blkpos] = 2
            syncthreads
            seen = 0
            for i = 1..mod(int(rounds[0]), 4)
                total[1] += 1.0
                syncthreads
                now = total[1]
                syncthreads
                seen = 3 * seen + xor(int(now), int(64 * now))
            end
            y[pos] = seen
        end
        parallel_do([[60], [30]], tally)""",
        y=np.zeros(60, np.float32),
    )
    assert list(after["y"]) == [3 * (30 ^ 64 * 30) + (60 ^ 64 * 60)] * 60


def test_many_outputs_beside_a_group_for_each_tile(qc, pocl):
    """Their running values alone outgrow a thread's room, but so many groups cannot share device memory."""
    script = """function [a, b, c, d, e, f] = __kernel__ k(pos : ivec2)
            v = double(pos[0]); a += v; b += v; c += v; d += v; e += v; f += 16 * v
        end
        [a, _, _, _, _, f] = parallel_do([40, 30], k); print [a, f]"""
    flags = ("--schedule", "waves=0", "--explain")
    run = qc.script(script, *flags, device="opencl", env={"QC_SMALL_THRESHOLDS": "1"})
    assert "kept in device memory" not in run.stderr
    assert run.stdout == f"[{780 * 30},{780 * 30 * 16}]\n"


@pytest.mark.parametrize("device", GPUS)
def test_the_greater_of_a_distance_and_another_value(qc, device):
    x = RANDOM.integers(0, 32, (2, 500)).astype(np.uint8)
    np.save(qc.folder / "x.npy", x)
    script = """x = load("x.npy"); y = vec[int](500)
        parallel_do(500, __kernel__ (pos:int) -> y[pos] = max(x[0, pos] - 20, abs(x[1, pos] - 16)))
        save("y.npy", y)"""
    qc.script(script, device=device)
    wide = x.astype(int)
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), np.maximum(wide[0] - 20, abs(wide[1] - 16)))


def test_a_large_histogram_is_cached(run):
    """Bins 5 and 4100 share a slot."""
    x = RANDOM.choice([0, 5, 4100, 9999], (21, 40)).astype(np.int32)
    done, after = run(
        "parallel_do(size(x), __kernel__ (pos:ivec2) -> (counts[x[pos]] += 1; sums[x[pos]] += pos[0]))",
        *("--explain", "--schedule", VECTORS),
        x=x,
        counts=np.ones(10_000, np.int32),
        sums=np.zeros(10_000, np.float32),
    )
    np.testing.assert_array_equal(after["counts"], np.bincount(x.ravel()) + 1)
    np.testing.assert_array_equal(after["sums"], np.bincount(x.ravel(), np.repeat(np.arange(21), 40)))
    assert done.stderr.count("cached in shared memory") == 2
