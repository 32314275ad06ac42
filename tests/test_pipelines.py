"""The graph of launches: what is fused and what is not, and that no program can tell."""

import re
import subprocess

import numpy as np
import pytest
from conftest import DEVICES, QC
from scipy import ndimage

SMALL = {"QC_SMALL_THRESHOLDS": "1"}
FUSING = [device for device in DEVICES if device != "reference"]
MODES = {
    "mirror": "mirror",
    "symmetric": "reflect",
    "clamped": "nearest",
    "safe": "constant",
    "circular": "wrap",
}

STENCILS = """
function [] = __kernel__ across(x:mat'clamped, t:mat, pos:ivec2)
    {guard}
    t[pos] = x[pos + [0,-1]] + 2*x[pos + [0,2]]
end
function [] = __kernel__ down(t:mat'{mode}, y:mat, pos:ivec2)
    y[pos] = t[pos + [-3,0]] - 3*t[pos + [2,1]]
end
function [y, z] = work(x)
    t = {maker}(size(x))
    y = {result}
    parallel_do(size(x), x, t, across)
    {between}
    parallel_do(size(x), t, y, down)
    z = {kept}
end
"""


def picture(shape=(43, 37)):
    return np.random.default_rng(0).integers(0, 100, shape).astype(np.float32)


def run(qc, functions, x, *flags, device="cpu", env=SMALL):
    """The two results of `work(x)`, which must be the same at each of three calls, and the explanation."""
    np.save(qc.folder / "x.npy", x)
    script = f"""{functions}
        for round = 0..2
            [y, z] = work(load("x.npy"))
            tic()
            save(sprintf("y%d.npy", round), y)
            save(sprintf("z%d.npy", round), 1 * z + zeros(1))
        end"""
    messages = qc.script(script, "--explain", "--verify-ir", *flags, device=device, env=env).stderr
    y, z = ([np.load(qc.folder / f"{name}{turn}.npy") for turn in range(3)] for name in "yz")
    for turn in (0, 1):
        np.testing.assert_array_equal(y[turn], y[2])
        np.testing.assert_array_equal(z[turn], z[2])
    return y[2], z[2], messages


def run_stencils(qc, mode="mirror", device="cpu", shape=(43, 37), env=SMALL, **changes):
    x = picture(shape)
    parts = {"maker": "uninit", "result": "uninit(size(x))", "guard": "", "between": "", "kept": "0"}
    y, z, messages = run(qc, STENCILS.format(mode=mode, **parts | changes), x, device=device, env=env)
    return ndimage.correlate1d(x, [0, 1, 0, 0, 2], mode="nearest"), y, z, messages


def down(t, mode="mirror"):
    mask = np.zeros((7, 3))
    mask[0, 1], mask[5, 2] = 1, -3
    return ndimage.correlate(t, mask, mode=MODES[mode])


def is_tiled(messages, launches):
    return re.search(rf"pipeline: .*: {launches} launches.* in (\d+ strips|tiles)", messages) is not None


@pytest.mark.parametrize("device", FUSING)
@pytest.mark.parametrize("mode", MODES)
def test_each_stage_keeps_its_boundary_mode(qc, mode, device):
    t, y, _, messages = run_stencils(qc, mode, device)
    np.testing.assert_array_equal(y, down(t, mode))
    assert is_tiled(messages, 2) or mode == "circular"


def test_arrays_of_real_size_are_fused_at_the_first_call(qc):
    t, y, _, messages = run_stencils(qc, shape=(1531, 1403), env={})
    np.testing.assert_array_equal(y, down(t))
    assert re.search(r"script.q:14: pipeline: lines 12, 14: 2 launches, in \d+ strips", messages)


def test_rows_that_are_written_one_by_one_do_not_keep_waiting(qc):
    script = """y = zeros(900, 900)
        for i = 1..899
            parallel_do(900, y, i, __kernel__ (y:mat, i:int, pos:int) -> y[i,pos] = y[i-1,pos] + pos)
        end
        z = y + 1
        w = z * 2
        print w[899, 3]"""
    run = qc.script(script, "--explain", device="cpu")
    assert run.stdout == f"{(899 * 3 + 1) * 2}\n"
    assert not re.search(r"script.q:[56]: not fused: with line 3", run.stderr)


def test_a_busy_stage_prefetches_and_a_copy_does_not(qc):
    script = "x = ones(900, 900); y = x + 0; parallel_do(size(x), __kernel__ (pos:ivec2) -> y[pos] = {})"
    for value, prefetches in [("exp(sin(x[pos]))", True), ("x[pos]", False)]:
        dump = qc.script(script.format(value), "--dump-ir", device="cpu").stderr
        assert ("prefetch @ahead" in dump) == prefetches


@pytest.mark.parametrize(
    ("shape", "mode", "reason"),
    [
        ((1531, 1403), "circular", "a row may read any row of the other's result"),
        ((800, 700), "mirror", "their arrays stay in the cache anyway"),
    ],
)
def test_explain_says_why_a_boundary_stayed(qc, shape, mode, reason):
    t, y, _, messages = run_stencils(qc, mode, shape=shape, env={})
    np.testing.assert_array_equal(y, down(t, mode))
    assert f"script.q:14: not fused: with line 12, as {reason}" in messages
    assert "pipeline" not in messages


@pytest.mark.parametrize("device", FUSING)
def test_a_fill_that_is_overwritten_does_not_run(qc, device):
    t, y, _, messages = run_stencils(qc, device=device, maker="ones")
    np.testing.assert_array_equal(y, down(t))
    assert is_tiled(messages, 2)


@pytest.mark.parametrize("device", FUSING)
def test_what_the_producer_leaves_is_kept(qc, device):
    t, y, _, _ = run_stencils(qc, device=device, maker="ones", guard="if pos[1] > 20; return; end")
    t[:, 21:] = 1
    np.testing.assert_array_equal(y, down(t))


@pytest.mark.parametrize("device", FUSING)
def test_an_array_that_is_still_wanted_is_written_on_the_way(qc, device):
    t, y, kept, messages = run_stencils(qc, device=device, kept="t")
    np.testing.assert_array_equal(y, down(t))
    np.testing.assert_array_equal(kept, t)
    assert is_tiled(messages, 2)


@pytest.mark.parametrize("device", FUSING)
def test_a_result_may_replace_the_input(qc, device):
    t, y, _, _ = run_stencils(qc, device=device, result="x")
    np.testing.assert_array_equal(y, down(t))


@pytest.mark.parametrize("device", FUSING)
def test_writes_between_the_launches_keep_their_order(qc, device):
    t, y, _, _ = run_stencils(qc, device=device, between="x[5, 5] = 1e6; t[9, 9] = 0")
    t[9, 9] = 0
    np.testing.assert_array_equal(y, down(t))


@pytest.mark.parametrize("device", FUSING)
def test_a_reduction_closes_a_group(qc, device):
    t, y, total, messages = run_stencils(qc, device=device, kept="sum(abs(y))")
    assert total == abs(down(t)).sum()
    np.testing.assert_array_equal(y, down(t))
    assert is_tiled(messages, 3)


@pytest.mark.parametrize("device", FUSING)
def test_expressions_loops_and_the_library_join_one_group(qc, device):
    functions = """function [y, z] = work(x)
            grey = x[:,:,0] + 2 * x[:,:,2]
            edges = imfilter(grey, [[1, 0, -1], [2, 0, -2], [1, 0, -1]], "clamped")
            t = uninit(size(grey))
            for i = 0..size(t, 0)-1
                for j = 0..size(t, 1)-1
                    t[i, j] = abs(edges[i, j]) - grey[i, j]
                end
            end
            y = x .* t
            z = 0
        end"""
    x = picture((43, 37, 3))
    y, _, messages = run(qc, functions, x, device=device)
    grey = x[..., 0] + 2 * x[..., 2]
    edges = ndimage.correlate(grey, [[1, 0, -1], [2, 0, -2], [1, 0, -1]], mode="nearest")
    np.testing.assert_array_equal(y, x * (abs(edges) - grey)[..., None])
    assert re.search(r"pipeline: lines 2, 3, 5, 10: \d launches, inlined into \d, in ", messages)


@pytest.mark.parametrize("device", FUSING)
def test_a_group_halves_and_doubles(qc, device):
    functions = """function [y, z] = work(x)
            a = x + 1
            small = uninit(shr(size(x) + 1, 1))
            halve = __kernel__ (u:mat'mirror, v, pos:ivec2) -> v[pos] = u[2*pos] - u[2*pos + [1,-1]]
            parallel_do(size(small), a, small, halve)
            y = uninit(size(x))
            function [] = __kernel__ double_it(u:mat'clamped, v, pos:ivec2)
                v[pos] = u[int(pos[0]/2) + 1, int(pos[1]/2)] + mod(pos[1], 2)
            end
            parallel_do(size(y), small, y, double_it)
            z = 0
        end"""
    x = picture((45, 71))
    y, _, messages = run(qc, functions, x, device=device)
    small = x[::2, ::2] - np.pad(x, 1, "reflect")[2::2, :-2:2]
    i, j = np.indices(x.shape)
    np.testing.assert_array_equal(y, small[np.minimum(i // 2 + 1, 22), j // 2] + j % 2)
    assert is_tiled(messages, 3)
    assert ("columns in pairs" in messages) == (device == "cpu")


@pytest.mark.parametrize("device", FUSING)
def test_inlining_keeps_the_rounding_of_each_store(qc, device):
    functions = """function [y, z] = work(x)
            bytes = mat[uint8](size(x))
            parallel_do(size(x), x, bytes, __kernel__ (u, v, pos:ivec2) -> v[pos] = 3.5 * u[pos] - 40.25)
            tenth = 0.1 * bytes
            y = tenth - x
            z = 0
        end"""
    x = picture()
    y, _, messages = run(qc, functions, x, device=device)
    tenth = np.float32(0.1) * np.clip(np.floor(3.5 * x - 40.25 + 0.5), 0, 255)
    np.testing.assert_array_equal(y, tenth - x)
    assert "3 launches, inlined into one" in messages


def test_two_buffers_may_take_turns(qc):
    functions = """function [u, v] = work(u)
            v = uninit(size(u))
            step = __kernel__ (a:mat'mirror, b, pos:ivec2) -> b[pos] = a[pos + [1,0]] - a[pos + [-1,1]]
            for t = 1..2
                parallel_do(size(u), u, v, step)
                parallel_do(size(u), v, u, step)
            end
        end"""
    versions = [picture((90, 11))]
    u, v, messages = run(qc, functions, versions[0])
    for _ in range(4):
        versions.append(ndimage.correlate(versions[-1], [[0, 0, -1], [0, 0, 0], [0, 1, 0]], mode="mirror"))
    np.testing.assert_array_equal(u, versions[4])
    np.testing.assert_array_equal(v, versions[3])
    assert is_tiled(messages, "[34]")


def test_a_plan_is_not_reused_for_another_reach(qc):
    script = """function y = work(x, k)
            t = x + 1
            y = uninit(size(x))
            shift = __kernel__ (u:mat'clamped, v, k:int, pos:ivec2) -> v[pos] = u[pos + [k, 0]]
            parallel_do(size(x), t, y, k, shift)
        end
        x = load("x.npy")
        for k = [1, 1, 1, 7, -5, 1]; y = work(x, k); print y[20, 3], y[41, 0]; end"""
    x = picture()
    np.save(qc.folder / "x.npy", x)
    expected = [f"{x[20 + k, 3] + 1:g} {x[min(41 + k, 42), 0] + 1:g}" for k in (1, 1, 1, 7, -5, 1)]
    assert qc.script(script, env=SMALL).stdout.splitlines() == expected


def test_a_waiting_launch_is_no_second_name_for_its_array(qc):
    script = """function y = doubled(x); y = uint8(2 * x); end
        function y = halved(x:mat); x[0, 0] = 0.5; y = x[0, 0]; end
        print halved(doubled(ones(40, 30)))"""
    assert qc.script(script, env=SMALL).stdout == qc.script(script, device="reference").stdout == "0.5\n"


@pytest.mark.parametrize("flag", ["--profile", "--disable-pass=graph"])
def test_each_launch_can_run_by_itself(qc, flag):
    functions = STENCILS.format(mode="safe", maker="uninit", result="x + 0", guard="", between="", kept=0)
    _, _, messages = run(qc, functions, picture(), flag)
    assert "pipeline" not in messages
    assert flag != "--profile" or re.search(r" 3 .*script.q:2  across", messages)


@pytest.mark.unsanitized
def test_dead_arrays_are_never_allocated(qc):
    """Each stage has 128 MB, and all twelve are in use at the last line."""
    names = [f"t{k}" for k in range(12)]
    stages = "\n".join(f"{name} = x + {k}" for k, name in enumerate(names))
    script = f"""function y = work(x)\n{stages}\ny = {" + ".join(names)}\nend
        y = work(ones(4096, 8192))
        print y[7, 7]"""
    (qc.folder / "script.q").write_text(script)
    launcher = (
        "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    )
    command = ["python3", "-c", launcher, QC, "--device", "cpu", qc.folder / "script.q"]
    value, kilobytes = subprocess.run(command, capture_output=True, check=True).stdout.split()
    assert value == b"78" and int(kilobytes) < 3 * 128 * 1024


def test_a_graph_may_hold_only_launches_that_do_nothing(qc):
    script = "x = ones(90, 70); tic(); parallel_do(size(x), __kernel__ (pos:ivec2) -> (t = x[pos])); print 7"
    assert qc.script(script, env={"QC_SMALL_THRESHOLDS": "1"}).stdout == "7\n"
