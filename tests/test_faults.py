"""The limits and faults of docs/correctness.md that are not those of source text or of a file format."""

import os
import signal
import subprocess

import pytest
from conftest import QC

SQUARES = "y = zeros(5); parallel_do(5, __kernel__ (pos : int) -> y[pos] = pos * pos); print y"
WRITERS = ['imwrite("{}.png"', 'imwrite("{}.tif"', 'csvwrite("{}.csv"', 'save("{}.npy"', 'save("{}.mat"']


def calls(depth, body):
    """A kernel that calls f<depth>, where each function is `body` with f as the one before."""
    lines = ["function y = __device__ f0(x); y = sin(x); end"]
    lines += [
        f"function y = __device__ f{i + 1}(x); y = {body.replace('f', f'f{i}')}; end" for i in range(depth)
    ]
    return "\n".join([*lines, f"y = zeros(2); parallel_do(2, __kernel__ (pos) -> y[pos] = f{depth}(pos))"])


def launch(grid, body="print pos"):
    return f"parallel_do({grid}, __kernel__ (pos) -> {body})"


LIMITS = {
    "rank": ("zeros(1, 1, 1, 1, 1)", "at most 4 dimensions"),
    "extent": ("zeros(2147483648)", "2147483647"),
    "bytes": ("zeros(100000, 100000, 1000)", "16 TiB"),
    "overflow": ("zeros(65536, 65536, 65536, 65536)", "16 TiB"),
    "grid_rank": (launch("[1, 1, 1, 1, 1]"), "4"),
    "grid_extent": (launch("2147483648"), "2147483647"),
    "grid_positions": (launch("[65536, 65536, 65536, 65536]"), "2^62"),
    "block": ("parallel_do([[2048], [2048]], __kernel__ (blkpos : int) -> print blkpos)", "1024"),
    "host_calls": ("function y = f(x); y = f(x) + 1; end; f(1)", "the limit is 20000"),
    "kernel_calls": (calls(70, "f(x) + 1"), "the limit is 64"),
    "kernel_size": (calls(40, "f(f(x))"), "the limit is 100000 operators"),
    "kernel_size_that_folds": (calls(40, "f(x) + f(x)"), "the limit is 100000 operators"),
    "local_array": (launch(1, "print zeros(100000)[pos]"), "the limit is 256 KiB"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_each_limit_is_stated(qc, name):
    script, limit = LIMITS[name]
    assert limit in qc.script(script, status=1, timeout=60).stderr.splitlines()[0]


@pytest.fixture
def read_only(tmp_path):
    """Runs code beside a folder `locked`. Root gives up its right to write there."""
    (tmp_path / "locked").mkdir(mode=0o500)
    prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    if subprocess.run([*prefix, "test", "!", "-w", tmp_path / "locked"]).returncode != 0:
        pytest.skip("this user may write anywhere")
    env = os.environ | {"QC_CACHE_DIR": str(tmp_path / "locked")}
    command = [*prefix, QC, "--device", "cpu", "-e"]
    return lambda code: subprocess.run(
        [*command, code], cwd=tmp_path, env=env, capture_output=True, text=True
    )


@pytest.mark.parametrize("writer", WRITERS)
def test_an_unwritable_folder_is_named(read_only, writer):
    run = read_only(writer.format("locked/out") + ", ones(2, 2))")
    assert run.returncode == 1
    assert 'cannot write "locked/out.' in run.stderr and "Permission denied" in run.stderr


@pytest.mark.parametrize("writer", WRITERS)
def test_a_missing_folder_is_named(qc, writer):
    assert 'cannot write "none/out.' in qc("-e", writer.format("none/out") + ", ones(2, 2))", status=1).stderr
    assert not list(qc.folder.iterdir())


def test_a_read_only_cache_is_done_without(tmp_path, read_only):
    run = read_only(SQUARES)
    assert (run.stdout, run.stderr) == ("[0,1,4,9,16]\n", "")
    assert not list((tmp_path / "locked").iterdir())


@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_a_damaged_cache_is_replaced(qc, device):
    env = {"QC_CACHE_DIR": str(qc.folder / "cache")}
    qc.script(SQUARES, device=device, env=env)
    entries = list((qc.folder / "cache").glob("*.qc-cache"))
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-40] + bytes(range(40)))
    damaged = [entry.read_bytes() for entry in entries]
    assert qc.script(SQUARES, device=device, env=env).stdout == "[0,1,4,9,16]\n"
    assert [entry.read_bytes() for entry in entries] != damaged


def test_runs_share_a_cold_cache(tmp_path):
    env = os.environ | {"QC_CACHE_DIR": str(tmp_path)}
    command = [QC, "--device", "cpu", "-e", SQUARES]
    runs = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) for _ in range(6)]
    assert [run.communicate(timeout=120)[0] for run in runs] == ["[0,1,4,9,16]\n"] * 6
    assert {path.suffix for path in tmp_path.iterdir()} == {".qc-cache"}


def test_without_opencl_the_default_device_still_runs(qc):
    run = qc.script(SQUARES, device="auto", env={"OCL_ICD_VENDORS": str(qc.folder)})
    assert (run.stdout, run.stderr) == ("[0,1,4,9,16]\n", "")


def test_a_failed_device_compile_shows_its_log(qc, pocl):
    env = {"POCL_EXTRA_BUILD_FLAGS": "-Dfloat=no_such_type"}
    message = qc.script(SQUARES, "--no-cache", device="opencl", status=1, env=env).stderr
    assert "no_such_type" in message[message.index("script.q:1:") :]


def test_ctrl_c_stops_an_endless_kernel(device):
    script = """function [] = __kernel__ spin(x : vec, pos : int); while x[0] >= 0; x[pos + 1] += 1; end; end
        x = -ones(65); parallel_do(64, x, spin); x[0] = 1
        warning("ready"); parallel_do(64, x, spin); print x[1]"""
    with subprocess.Popen([QC, "--device", device, "-e", script], stderr=subprocess.PIPE, text=True) as run:
        assert "ready" in run.stderr.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(timeout=0.2)
        run.send_signal(signal.SIGINT)
        assert run.wait(timeout=30) == 130 and run.stderr.read().endswith("qc: interrupted\n")


def test_strings_stay_text(qc, device):
    text = r"%s %n {} {0} */ \" ); ??/ $(touch made) `touch made` '"
    script = f"""parallel_do(1, __kernel__ (pos : int) -> print "{text}", pos)
        printf("%s", "{text}")
        parallel_do(1, __kernel__ (pos : int) -> assert(pos > 0, "{text}"))"""
    run = qc.script(script, device=device, status=1)
    shown = text.replace("\\", "")
    assert run.stdout == f"{shown} 0\n{shown}\n"
    assert run.stderr.splitlines()[0].endswith(f"assertion failed: {shown}")


def test_file_names_stay_names(qc):
    name = "-a b;$(touch made)%s{}*"
    (qc.folder / f"{name}.q").write_text(
        f'csvwrite("{name}.csv", [1, 2]); print csvread("{name}.csv")\n{SQUARES}'
    )
    assert qc("--device", "cpu", f"./{name}.q").stdout.split() == ["[[1,2]]", "[0,1,4,9,16]"]
    assert sorted(path.name for path in qc.folder.iterdir()) == [f"{name}.csv", f"{name}.q"]
