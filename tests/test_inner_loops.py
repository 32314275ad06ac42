"""Long loops inside a position, and products, compared with NumPy. docs/inner-loops.md says what they get."""

import numpy as np
import pytest
from conftest import DEVICES
from differential.compare import cpu_targets
from test_gpu import under_oclgrind

RANDOM = np.random.default_rng(15)
OCLGRIND = pytest.param(("oclgrind",), marks=pytest.mark.unsanitized)
WAYS = [("cpu",), OCLGRIND] + [("cpu", "--cpu-target", "avx2")] * ("avx2" in cpu_targets())
WAYS += [(device,) for device in DEVICES if device.startswith("cuda")]


@pytest.fixture(params=WAYS, ids=" ".join)
def run(request, qc):
    """Runs a script on the given arrays, with `on_gpu` as a GPU's schedule. Gives the run and the arrays."""
    device, *flags = request.param

    def run_script(text, on_gpu, status=0, **arrays):
        for name, array in arrays.items():
            np.save(qc.folder / f"{name}.npy", array)
        loads = "; ".join(f'{name} = load("{name}.npy")' for name in arrays)
        saves = "; ".join(f'save("{name}.npy", {name})' for name in arrays)
        (qc.folder / "script.q").write_text(f"{loads}\n{text}\n{saves}\n")
        words = [*flags, *("--schedule", on_gpu) * (device != "cpu"), "--disable-pass", "loop-costs"]
        words += ["--explain", "--verify-ir", "script.q"]
        if device == "oclgrind":
            done = under_oclgrind(qc.folder, words, status)
        else:
            done = qc("--device", device, *words, status=status)
        return done, {name: np.load(qc.folder / f"{name}.npy") for name in arrays}

    return run_script


def has_team(done):
    return "vectors along inner loops" in done.stderr or "threads share the loops" in done.stderr


def whole_numbers(*shape, below=10):
    return RANDOM.integers(0, below, shape).astype(np.float32)


def test_a_row_softmax_shares_its_three_loops(run):
    x = RANDOM.random((70, 203), np.float32)
    text = """
    for i = 0..size(x, 0)-1
        top = -inf
        for j = 0..size(x, 1)-1; top = max(top, x[i, j]); end
        total = 0.0
        for j = 0..size(x, 1)-1; y[i, j] = exp(x[i, j] - top); total += y[i, j]; end
        for j = 0..size(x, 1)-1; y[i, j] /= total; end
    end"""
    done, found = run(text, "team=16,depth=4", x=x, y=np.zeros_like(x))
    assert has_team(done)
    np.testing.assert_allclose(found["y"], np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)


def test_searches_keep_their_ties_and_skip_nan(run):
    x = whole_numbers(6, 150, below=4)
    x[x == 2] = np.nan
    text = """
    function [] = __kernel__ k(x:mat, at:mat, pos:int)
        low = inf; high = -inf; first = -1; last = -1
        for j = 0..size(x, 1)-1
            if x[pos, j] < low; low = x[pos, j]; first = j; end
        end
        for j = 0..size(x, 1)-1
            if x[pos, j] >= high; high = x[pos, j]; last = j; end
        end
        at[pos, 0..1] = [first, last]
    end
    parallel_do(size(x, 0), x, at, k)"""
    done, found = run(text, "team=8,depth=2", x=x, at=np.zeros((6, 2), np.float32))
    assert has_team(done)
    np.testing.assert_array_equal(found["at"].T, [np.nanargmin(x, 1), 149 - np.nanargmax(x[:, ::-1], 1)])


APPEND = """
function [] = __kernel__ k(x:mat, y:mat'checked, pos:int)
    count = 0
    for j = 0..size(x, 1)-1
        if x[pos, j] > 4; y[pos, count] = x[pos, j]; count += 1; end
    end
end
parallel_do(size(x, 0), x, y, k)"""


def test_each_row_appends_in_order(run):
    x = whole_numbers(4, 333)
    done, found = run(APPEND, "team=32,depth=2", x=x, y=np.zeros_like(x))
    assert has_team(done)
    for row, kept in zip(x, found["y"], strict=True):
        np.testing.assert_array_equal(kept[kept > 0], row[row > 4])
        assert not kept[(row > 4).sum() :].any()


def test_the_first_round_to_fail_is_reported(run):
    x = np.full((4, 333), 9, np.float32)
    x[0] = 0
    done, _ = run(APPEND, "team=32", status=1, x=x, y=np.zeros((4, 101), np.float32))
    assert "[1,101]" in done.stderr


def test_a_total_overflows_only_if_it_does_in_order(run):
    x = np.tile(np.float32([2.0**127, -(2.0**127)]), (3, 100))
    text = """
    function [] = __kernel__ k(x:mat, y:vec, pos:int)
        total = 0.0
        for j = 0..size(x, 1)-1; total += x[pos, j]; end
        y[pos] = total
    end
    parallel_do(numel(y), x, y, k)"""
    done, found = run(text, "team=16", x=x, y=np.ones(3, np.float32))
    assert has_team(done)
    np.testing.assert_array_equal(found["y"], 0)


@pytest.mark.parametrize("attribute", ["{!serial for}\n", ""])
def test_sums_that_must_keep_their_order_round_as_in_order(qc, attribute):
    x = RANDOM.random((64, 3000), np.float32)
    np.save(qc.folder / "x.npy", x)
    read = "" if attribute else "y[i, j] = total"
    text = f"""x = load("x.npy"); y = zeros(size(x))
    for i = 0..63
        total = 0.0
        {attribute}for j = 0..2999; total += x[i, j]; {read}
        end
        y[i, 2999] = total
    end
    save("y.npy", y)"""
    qc.script(text, "--disable-pass", "loop-costs")
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy")[:, -1], np.add.accumulate(x, 1)[:, -1])


@pytest.mark.parametrize("distance", [0, 1, -1, -300])
def test_a_distance_that_only_the_run_knows(run, distance):
    x = whole_numbers(3, 600)
    text = f"""
    function [] = __kernel__ k(x:mat, d:int, pos:int)
        for j = 300..size(x, 1)-2; x[pos, j] = x[pos, j + d] + 1; end
    end
    parallel_do(3, x, {distance}, k)"""
    _, found = run(text, "team=8", x=x)
    for j in range(300, 599):
        x[:, j] = x[:, j + distance] + 1
    np.testing.assert_array_equal(found["x"], x)


@pytest.mark.parametrize("right", ["b[k, j]", "t[j, k]"])
def test_a_product_is_tiled_whichever_way_its_operand_lies(run, right):
    a, b = whole_numbers(29, 70), whole_numbers(70, 83)
    text = f"""
    for i = 0..size(c, 0)-1
        for j = 0..size(c, 1)-1
            for k = 0..size(a, 1)-1; c[i, j] += a[i, k] * {right}; end
        end
    end"""
    arrays = {"a": a, "b": b, "t": b.T.copy(), "c": np.ones((29, 83), np.float32)}
    done, found = run(text, "stage=16,width=4,height=2,rows=4,columns=4", **arrays)
    assert "in panels of columns" in done.stderr or "through shared memory" in done.stderr
    np.testing.assert_array_equal(found["c"], a @ b + 1)


@pytest.mark.parametrize("shrink", [0.5, 2.5, 9])
def test_resampling_by_a_table_at_any_scale(qc, shrink):
    x, weights = whole_numbers(30, 900, 3), whole_numbers(100, 7)
    first = (np.arange(100) * shrink).astype(np.int32) - 3
    for name, array in {"x": x, "weights": weights, "first": first}.items():
        np.save(qc.folder / f"{name}.npy", array)
    qc.script("""
    function [] = __kernel__ resample(x:cube'clamped, first:vec[int], weights:mat, y:cube, pos:ivec3)
        total = 0.0
        for k = 0..size(weights, 1)-1; total += weights[pos[1], k] * x[pos[0], first[pos[1]] + k, pos[2]]; end
        y[pos] = total
    end
    y = zeros(30, 100, 3)
    parallel_do(size(y), load("x.npy"), load("first.npy"), load("weights.npy"), y, resample)
    save("y.npy", y)""")
    taps = x[:, np.clip(first[:, None] + np.arange(7), 0, 899)]
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), np.einsum("ijkc,jk->ijc", taps, weights))


@pytest.mark.unsanitized
def test_a_gpu_joins_the_launches_of_a_row(qc, monkeypatch):
    x = RANDOM.random((40, 11), np.float32)
    np.save(qc.folder / "x.npy", x)
    (qc.folder / "script.q").write_text("""
    function y = softmax(x)
        e = exp(x - maxdim(x, 1))
        y = e ./ sum(e, 1)
    end
    save("y.npy", softmax(load("x.npy")))""")
    monkeypatch.setenv("QC_SMALL_THRESHOLDS", "1")
    done = under_oclgrind(qc.folder, ["--explain", "--schedule", "team=4", "script.q"], 0)
    assert "4 launches, joined by rows" in done.stderr
    np.testing.assert_allclose(
        np.load(qc.folder / "y.npy"), np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5
    )


@pytest.mark.parametrize("last", ["16", "rounds - 1"])
def test_products_of_any_length_one_after_another(run, last):
    a, b = whole_numbers(9, 17), whole_numbers(17, 20)
    text = f"""
    function [] = __kernel__ k(a:mat, b:mat, c:mat, pos:ivec2)
        rounds = 0; s = 0.0
        for t = 0..size(a, 1)-1; rounds += a[0, t] >= 0; end
        for j = 0..{last}; s += a[pos[0], j] * b[j, pos[1]]; end
        for j = 0..{last}; s += 2 * a[pos[0], j] * b[j, pos[1]]; end
        c[pos] = s
    end
    parallel_do(size(c), a, b, c, k)"""
    _, found = run(
        text, "stage=16,width=4,height=4,rows=2,columns=2", a=a, b=b, c=np.zeros((9, 20), np.float32)
    )
    np.testing.assert_array_equal(found["c"], 3 * a @ b)


def test_a_place_under_a_further_condition_is_not_the_winner_of_a_search(run):
    x = np.tile(np.arange(200, 0, -1, dtype=np.float32), (70, 1))
    text = """
    for i = 0..size(x, 0)-1
        best = inf; at = -1
        for j = 0..size(x, 1)-1
            d = x[i, j]; ok = d > 50
            if ok; if d < best; at = j; end; end
            if d < best; best = d; end
        end
        y[i] = at
    end"""
    _, found = run(text, "team=8", x=x, y=np.zeros(70, np.float32))
    np.testing.assert_array_equal(found["y"], 149)


@pytest.mark.unsanitized
def test_a_gpu_gives_teams_to_rows_but_not_to_long_filters(qc):
    (qc.folder / "script.q").write_text("""
    function [] = __kernel__ smooth(x:mat'mirror, y:mat, pos:ivec2)
        total = 0.0
        for k = -15..15; total += x[pos[0], pos[1] + k]; end
        y[pos] = total
    end
    function [] = __kernel__ rows(x:mat, y:mat, pos:int)
        total = 0.0
        for k = 0..size(x, 1)-1; total += x[pos, k]; end
        y[pos, 0] = total
    end
    x = ones(128, 130); y = zeros(128, 130)
    parallel_do(size(y), x, y, smooth)
    parallel_do(128, x, y, rows)""")
    lines = under_oclgrind(qc.folder, ["--explain", "script.q"], 0).stderr.splitlines()
    assert ["share the loops" in line for line in lines if ": kernel:" in line] == [False, True]


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("count", "element", "is_shared"),
    [(130, "x[0, k]", True), (1024, "x[0, k]", False), (130, "x[k, pos]", False)],
    ids=["few_positions", "enough_positions", "loads_would_lie_apart"],
)
def test_a_half_idle_gpu_shares_long_loops(qc, count, element, is_shared):
    (qc.folder / "script.q").write_text(f"""
    function [] = __kernel__ pairs(x:mat, n:int, y:vec, pos:int)
        total = 0.0
        if pos == 30
            for k = 0..n-1; total += abs({element} - pos); end
        end
        y[pos] = total
    end
    y = zeros({count})
    parallel_do({count}, zeros(9, 50), 2048, y, pairs)
    print y[30]""")
    done = under_oclgrind(qc.folder, ["--explain", "script.q"], 0)
    assert int(done.stdout) == 30 * 2048
    assert ("share the loops" in done.stderr) == is_shared


@pytest.mark.unsanitized
@pytest.mark.parametrize(("totals", "depth"), [(2, 4), (3, 2)])
def test_a_team_with_many_totals_takes_fewer_rounds_at_once(qc, totals, depth):
    (qc.folder / "script.q").write_text(f"""
    function [] = __kernel__ moments(x:mat, y:vec, pos:int)
        total = zeros({totals})
        for k = 0..size(x, 1)-1; total += (x[pos, k] + 1) * (1..{totals}); end
        y[pos] = sum(total)
    end
    y = zeros(8)
    parallel_do(8, zeros(8, 2048), y, moments)
    print y[7]""")
    done = under_oclgrind(qc.folder, ["--dump-ir", "script.q"], 0)
    assert int(done.stdout) == 2048 * sum(range(totals + 1))
    # The loop stands twice, and each has one more load for the rounds that are left over.
    assert done.stderr.split("after team-steps")[-1].count("load @x[") == 2 * (depth + 1)


@pytest.mark.parametrize("team", [8, 32, 128])
def test_the_code_for_warps_is_valid_without_a_gpu(qc, team):
    (qc.folder / "script.q").write_text("x = zeros(40, 900); y = zeros(40, 900)" + APPEND)
    flags = ["--target", "cuda", "--verify-ir", "--schedule", f"team={team},depth=2", "-o", "-"]
    assert "= warp_tally(" in qc("compile", *flags, "script.q").stdout
