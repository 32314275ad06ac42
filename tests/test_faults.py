"""The limits and faults of docs/correctness.md that are not those of source text or of a file format."""

import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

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
    "rank": ("zeros(1, 1, 1, 1, 1, 1, 1)", "at most 6 dimensions"),
    "extent": ("zeros(2147483648)", "2147483647"),
    "bytes": ("zeros(100000, 100000, 1000)", "16 TiB"),
    "overflow": ("zeros(65536, 65536, 65536, 65536)", "16 TiB"),
    "grid_rank": (launch("[1, 1, 1, 1, 1, 1, 1]"), "6"),
    "grid_extent": (launch("2147483648"), "2147483647"),
    "grid_positions": (launch("[65536, 65536, 65536, 65536]"), "2^62"),
    "block": ("parallel_do([[2048], [2048]], __kernel__ (blkpos : int) -> print blkpos)", "1024"),
    "host_calls": ("function y = f(x); y = f(x) + 1; end; f(1)", "the limit is 20000"),
    "kernel_calls": (calls(70, "f(x) + 1"), "the limit is 64"),
    "kernel_size": (calls(40, "f(f(x))"), "the limit is 100000 operators"),
    "kernel_size_that_folds": (calls(40, "f(x) + f(x)"), "the limit is 100000 operators"),
    "local_array": (launch(1, "print zeros(100000)[pos]"), "the limit is 256 KiB"),
}


# ASan cannot unwind a stack as deep as that of the recursion.
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.unsanitized] * (name == "host_calls")) for name in LIMITS]
)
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
    assert {path.suffix or path.name for path in tmp_path.iterdir()} == {".qc-cache", "qc-tally"}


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


def with_arrays(count, length, maker="zeros"):
    """Each position of two blocks keeps `count` arrays across a barrier. The sum of y is 2048 * count."""
    names = [f"t{i}" for i in range(count)]
    return f"""function [] = __kernel__ keep(y : vec, pos : int, blkpos : int)
        {"; ".join(f"{t} = {maker}({length}); {t}[mod(blkpos, {length})] = 1" for t in names)}
        syncthreads
        {"; ".join(f"y[pos] += {t}[mod(pos, 1024) - int(y[pos] < 0)]" for t in names)}
    end
    y = zeros(2048); parallel_do([[2048], [1024]], y, keep); print sum(y)"""


@pytest.mark.parametrize(
    ("count", "length", "maker"), [(1, 17000, "zeros"), (12, 1024, "zeros"), (40, 65536, "shared")]
)
def test_large_arrays_are_kept_across_a_barrier(qc, device, count, length, maker):
    assert qc.script(with_arrays(count, length, maker), device=device).stdout == f"{2048 * count}\n"


def many_arrays(count):
    lines = [f"t{i} = zeros(65536); t{i}[pos] = {i}" for i in range(count)]
    lines += [f"y[pos] += t{i}[int(x[pos])]" for i in range(count)]
    return "function [] = __kernel__ many(x : vec, y : vec, pos : int)\n" + "\n".join(lines) + "\nend\n"


def test_many_local_arrays(qc):
    script = many_arrays(300) + "y = zeros(8); parallel_do(8, 1.0 * (0..7), y, many); print min(y), max(y)"
    assert qc.script(script).stdout.split() == [str(sum(range(300)))] * 2


def test_an_object_file_keeps_large_arrays_off_the_stack(qc):
    (qc.folder / "k.q").write_text(many_arrays(40))
    (qc.folder / "main.c").write_text(
        """#include "k.h"
        int main(void) { float x[] = {0, 1}, y[2] = {0}; return k_many(2, x, 2, y, 2) || y[1] != 780; }"""
    )
    qc("compile", "--target", "object", "k.q")
    subprocess.run("cc main.c k.o -lm && ulimit -s 256 && ./a.out", shell=True, cwd=qc.folder, check=True)


HOST = """
import ctypes, sys, threading
library = ctypes.CDLL(sys.argv[1], ctypes.RTLD_LOCAL)
library.qc_create.restype, library.qc_error.restype = ctypes.c_void_p, ctypes.c_char_p
def run():
    context = ctypes.c_void_p(library.qc_create())
    library.qc_set_option(context, b"device", b"cpu")
    library.qc_load_text(context, b"program.q", sys.argv[2].encode())
    print(library.qc_error(context).decode().partition("\\n")[0], end="")
    library.qc_destroy(context)
threading.stack_size(32768)
threading.Thread(target=run).start()
"""
LIBQC = Path(QC).parents[1] / "lib/libqc.so"


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("script", "output"),
    [
        (with_arrays(2, 2000), "4096"),
        (f"print {'(' * 100}1{')' * 100}, det(eye(300) * eye(300))", "1 1"),
        ("function y = f(x); y = f(x) + 1; end; f(1)", "program.q:1:.*error:.*"),
    ],
    ids=["kernel", "libraries", "recursion"],
)
def test_a_thread_with_a_small_stack(script, output):
    assert re.fullmatch(
        output, subprocess.check_output([sys.executable, "-c", HOST, LIBQC, script]).decode().strip()
    )


@pytest.mark.unsanitized
def test_a_host_without_libm_opens_the_library_locally(tmp_path):
    (tmp_path / "host.c").write_text(
        """#include <dlfcn.h>
        #include <stdio.h>
        int main(int count, char** words) {
          void* qc = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
          void* context = ((void* (*)(void))dlsym(qc, "qc_create"))();
          ((int (*)(void*, char*, char*))dlsym(qc, "qc_load_text"))(context, "program.q", words[2]);
          fputs(((char* (*)(void*))dlsym(qc, "qc_error"))(context), stdout);
        }"""
    )
    subprocess.run(["cc", "host.c", "-ldl"], cwd=tmp_path, check=True)
    script = """function [] = __kernel__ k(y, pos : int)
            y[pos] = mod(y[pos] + 7.5, pos + 2.5) + tan(y[pos]) + atan2(y[pos], 1) + (y[pos] + 1) ^ (pos / 3)
        end
        for launch = `serial_do, parallel_do'
            y = zeros(64); z = vec[double](64); launch(64, y, k); launch(64, z, k); print y[1], z[1]
        end"""
    env = os.environ | {"QC_DEVICE": "cpu"}
    assert subprocess.check_output([tmp_path / "a.out", LIBQC, script], env=env, text=True) == "1.5 1.5\n" * 2


def test_more_threads_than_cores_is_quiet(qc):
    script = (
        "x = zeros(2000, 2000); parallel_do(size(x), __kernel__ (pos : ivec2) -> x[pos] = 1); print sum(x)"
    )
    run = qc.script(script, "--threads", 1024)
    assert (run.stdout, run.stderr) == ("4000000\n", "")


HUNGRY = {
    "fft": "x = abs(fft1(ones(2 ^ 22))[0]) == 2 ^ 22",
    "prime_fft": "x = abs(fft1(ones(1000003))[0]) > 1000000",
    "product": "x = (ones(1500, 1500) * ones(1500, 1500))[7, 7] == 1500",
    "inverse": "x = inv(2 * eye(900))[7, 7] == 0.5",
    "svd": "[u, s, v] = svd(eye(500)); x = s[7, 7] == 1",
    "threads": "y = zeros(3000, 3000); parallel_do(size(y), __kernel__ (pos) -> y[pos] = 1); x = y[7, 7]",
    "local_arrays": with_arrays(1, 9000).replace("print sum(y)", "x = y[7]"),
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", HUNGRY)
def test_a_memory_cap_gives_an_error_that_can_be_caught(name):
    script = f"try\n{HUNGRY[name]}\nprint x\ncatch message\nprint message\nend"

    def outcome(mebibytes):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))

        command = [QC, "--device", "cpu", "--threads", "2", "-e", script]
        run = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit, timeout=120)
        assert (run.returncode, run.stderr) == (0, ""), mebibytes
        return run.stdout.partition(":")[0].strip()

    assert {outcome(cap) for cap in [*range(80, 800, 60), 1100, 1500]} == {"out of memory", "1"}


@pytest.mark.unsanitized
@pytest.mark.parametrize("mebibytes", range(300, 1400, 180))
def test_a_memory_cap_on_opencl_gives_an_error_or_the_result(pocl, mebibytes):
    command = ["prlimit", f"--as={mebibytes << 20}", QC, "--device", "opencl", "--no-cache", "-e", SQUARES]
    run = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert run.stdout == "[0,1,4,9,16]\n" or (run.returncode == 1 and "out of memory" in run.stderr)


# None of these ends in a lifetime unless it is stopped.
AGES = "for i = 0..2000000000; for j = 0..2000000000; y[pos] += x[0]; end; end"
ENDLESS = "while x[0] >= 0; y[pos] += 1; end"
FAIL = "y[pos] += x[1000 + pos]"
# A grid, a body, and the position that is reported.
FAILING = {
    "own_loops": (64, AGES.replace("x[0]", "x[1000 + pos + j]"), 0),
    "one_goes_on": (64, f"if pos == 5; {FAIL}; {AGES}; end", 5),
    "all_later_fail": (64, f"if pos >= 5; {FAIL}; {AGES}; end", 5),
    "later_ones_spin": (64, f"if pos == 5; {FAIL}; end; if pos > 5; {ENDLESS}; end", 5),
    "other_threads_spin": (100000, f"if pos == 0; {FAIL}; else; {AGES}; end", 0),
    "an_earlier_one_fails_later": (
        64,
        "if pos == 2; for i = 0..99999; y[pos] += x[i < 99999 ? 0 : 1002]; end; end\n"
        f"if pos == 9; {FAIL}; {AGES}; end",
        2,
    ),
    "after_a_barrier": ("[[64], [32]]", f"syncthreads; if pos == 5; {FAIL}; {AGES}; end", 5),
    "with_local_arrays": (
        64,
        f"t = zeros(500); t[pos] = 1; if t[5]; {FAIL}; end; if pos > 4; {AGES}; end",
        5,
    ),
}


@pytest.mark.parametrize("name", FAILING)
def test_a_kernel_that_has_failed_stops(qc, device, name):
    grid, body, position = FAILING[name]
    script = f"""function [] = __kernel__ k(x : vec'checked, y : vec, pos : int)\n{body}\nend
        parallel_do({grid}, ones(64), zeros(100000), k)"""
    assert (
        f"index [{1000 + position}] is outside"
        in qc.script(script, device=device, status=1, timeout=60).stderr
    )


@pytest.mark.parametrize("launcher", ["parallel_do", "serial_do"])
def test_a_vast_grid_stops_at_its_first_fault(qc, device, launcher):
    kernel = "__kernel__ (x : mat'checked, pos : ivec2) -> x[pos * min(pos[0], 1)] = 1"
    script = f"{launcher}([2000000000, 100000], zeros(9, 900), {kernel})"
    assert "index [1,900] is outside" in qc.script(script, device=device, status=1).stderr


def test_the_first_fault_may_lie_in_a_later_block(qc, device):
    script = """function [] = __kernel__ k(x : mat'checked, y : mat, pos : ivec2)
        syncthreads; y[pos] = x[pos[0] * 8 + pos[1] > 5 ? pos + 100 : pos]\nend
        parallel_do([[8, 8], [4, 4]], ones(8, 8), zeros(8, 8), k)"""
    assert "index [100,106] is outside" in qc.script(script, device=device, status=1).stderr


def test_a_block_that_has_failed_stops_at_a_barrier(qc):
    script = """function [] = __kernel__ k(x : vec, pos : int)
        while x[0] >= 0; assert(pos != 0, "at 0"); syncthreads; end\nend
        parallel_do([[4096], [64]], ones(1), k)"""
    assert "at 0" in qc.script(script, status=1, timeout=60).stderr


def test_a_compiled_loop_that_has_failed_stops(qc, device):
    script = """x = ones(100); y = zeros(100000)
        {!parallel for}
        for p = 0..99999
            t = 0.0; for i = 0..2000000000; for j = 0..2000000000; t += x[j]; end; end; y[p] = t
        end"""
    assert "index [100]" in qc.script(script, device=device, status=1, timeout=60).stderr


@pytest.mark.parametrize("device", ["reference", "cpu"])
@pytest.mark.parametrize(
    "script",
    [
        launch("[2000000000, 2000000000]"),
        launch("[2000000000, 2000000000]").replace("parallel", "serial"),
        launch(100000, "(while true; print pos; end)"),
        "parallel_do([[64], [8]], __kernel__ (pos) -> (while true; print pos; syncthreads; end))",
        "for i = 0..2000000000; for j = 0..2000000000; print i, j; end; end",
    ],
)
def test_printing_to_a_closed_pipe_stops(device, script):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([QC, "--device", device, "-e", script], **pipes) as run:
        run.stdout.read(1 << 20)
        run.stdout.close()
        try:
            assert run.wait(timeout=60) == 1 and "cannot write to standard output" in run.stderr.read()
        finally:
            run.kill()
