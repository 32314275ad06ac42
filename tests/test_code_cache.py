"""What the cpu device keeps between runs, and how it cuts a long kernel in two."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import QC
from scipy import ndimage

SQUARES = "y = zeros(5); parallel_do(5, y, __kernel__ (y:vec, pos:int) -> y[pos] = pos^2); print y"
OUT_OF_BOUNDS = """function [] = __kernel__ shift(x:vec'checked, pos:int)
    x[pos] = 1
{gap}    x[pos + 3] = 2
end
parallel_do(5, zeros(7), shift)"""
BLUR = """function [s:scalar] = __kernel__ blur(x:mat'mirror, y:mat, pos:ivec2)
    total = 0.0
    for k = -5..5; for l = -5..5; total += x[pos + [k, l]]; end; end
    y[pos] = total
    s += total
end
x = load("x.npy"); y = uninit(size(x))
s = parallel_do(size(x), x, y, blur)
save("y.npy", y)
print s == sum(y)"""


@pytest.fixture(autouse=True)
def entries(tmp_path, monkeypatch):
    """Empties the cache, and gives a function that reads it."""
    monkeypatch.setenv("QC_CACHE_DIR", str(tmp_path / "cache"))
    return lambda: {path.name: path.read_bytes() for path in (tmp_path / "cache").glob("*.qc-cache")}


@pytest.fixture
def installed(tmp_path):
    """A copy of qc that a test may change, and a function that runs it."""
    prefix = tmp_path / "prefix"
    shutil.copytree(Path(QC).resolve().parent.parent / "lib/qc", prefix / "lib/qc")
    (prefix / "bin").mkdir()
    shutil.copy(QC, prefix / "bin/qc")
    command = [prefix / "bin/qc", "--device", "cpu", "-e", SQUARES]
    return prefix, lambda: subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_second_run_needs_no_code_generator(installed):
    prefix, run = installed
    assert run() == "[0,1,4,9,16]\n"
    (prefix / "lib/qc/llvm.so").unlink()
    assert run() == "[0,1,4,9,16]\n"


def test_another_build_does_not_take_the_code(installed, entries):
    prefix, run = installed
    run()
    program = prefix / "bin/qc"
    notes = subprocess.run(["readelf", "-n", program], capture_output=True, text=True, check=True).stdout
    build_id = bytes.fromhex(notes.split("Build ID:")[1].split()[0])
    program.write_bytes(program.read_bytes().replace(build_id, build_id[::-1]))
    run()
    assert len(entries()) == 2


def test_small_thresholds_have_code_of_their_own(qc, entries):
    for setting in "01":
        qc.script(SQUARES, env={"QC_SMALL_THRESHOLDS": setting})
    assert len(entries()) == 2


def test_an_error_in_cached_code_names_the_line_where_it_now_stands(qc, entries):
    assert "script.q:3:" in qc.script(OUT_OF_BOUNDS.format(gap=""), status=1).stderr
    before = entries()
    assert "script.q:7:" in qc.script("\n\n" + OUT_OF_BOUNDS.format(gap="\n\n"), status=1).stderr
    assert entries() == before != {}


@pytest.mark.parametrize(("flag", "shown"), [("--dump-ir", "after tile:"), ("--time-passes", ": tile ")])
def test_the_passes_of_cached_code_can_be_watched(qc, flag, shown):
    qc.script(SQUARES)
    assert shown in qc.script(SQUARES, flag).stderr


def test_a_long_kernel_is_compiled_in_halves_whatever_the_number_of_threads(qc, entries):
    x = np.random.default_rng(1).integers(0, 9, (70, 150)).astype(np.float32)
    np.save(qc.folder / "x.npy", x)
    made = []
    for threads in ("1", "2"):
        qc("cache", "clear")
        for _ in ("cold", "warm"):
            assert qc.script(BLUR, "--threads", threads).stdout == "1\n"
            assert np.array_equal(
                np.load(qc.folder / "y.npy"), ndimage.convolve(x, np.ones((11, 11)), mode="mirror")
            )
        made.append(entries())
    assert made[0] == made[1]
    assert max(entry.count(b"\x7fELF") for entry in made[0].values()) == 2
