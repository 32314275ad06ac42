"""Installs the build into a scratch folder, and uses it as its users would."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import QC, ROOT


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", Path(QC).parents[1], "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_command_runs_from_anywhere(prefix, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin/qc")
    run(tmp_path / "link", "--device", "cpu", prefix / "share/doc/qc/examples/filter.q", cwd=tmp_path)
    assert list(tmp_path.glob("*.png"))


def test_the_library_exports_what_the_header_declares(prefix):
    exported = run("nm", "-D", "--defined-only", "--format=just-symbols", prefix / "lib/libqc.so").split()
    assert set(exported) == set(re.findall(r"\b(qc_\w+)\(", (prefix / "include/qc.h").read_text()))


def test_a_c_program_finds_and_uses_the_library(prefix, tmp_path):
    run("cmake", "-S", ROOT / "tests/embed", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert "qc " + run(tmp_path / "api") == run(QC, "--version")


def test_the_man_page_has_an_entry_for_each_option(prefix):
    entries = re.findall(r"\.TP\n(.*)", (prefix / "share/man/man1/qc.1").read_text().replace("\\-", "-"))
    options = re.findall(r"^  (-\S+)", run(QC, "--help") + run(QC, "compile", "--help"), re.MULTILINE)
    assert "--device" in options
    assert [option for option in options if not any(option in entry for entry in entries)] == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--expl", ["--explain"]),
        ("--device c", ["cpu", "cuda"]),
        ("compile --target op", ["opencl"]),
        ("com", ["compile"]),
        ("run c", ["c at.q"]),
        ("a.q cat", ["cat.png"]),
    ],
)
def test_completion(prefix, tmp_path, line, expected):
    (tmp_path / "c at.q").touch()
    (tmp_path / "cat.png").touch()
    script = '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _qc; printf "%s\\n" "${COMPREPLY[@]}"'
    completion = prefix / "share/bash-completion/completions/qc"
    assert run("bash", "-c", script, completion, QC, *line.split(), cwd=tmp_path).splitlines() == expected


def test_octave_calls_qc_on_column_major_arrays(prefix, tmp_path):
    example = prefix / "share/doc/qc/examples/octave"
    env = os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{prefix}/lib"}
    flags = run("pkg-config", "--cflags", "--libs", "qc", env=env).split()
    run("mkoctfile", "--mex", example / "qc_mex.c", *flags, cwd=tmp_path)
    (tmp_path / "f.q").write_text("function [] = spoil(x); x[0, 0] = 1; end\npart = (x, n) -> x[:, 0..n, :]")
    script = """emboss
        x = uint8(reshape(1:24, 2, 4, 3));
        assert(qc_mex("f.q", "part", x, 1), x(:, 1:2, :));
        clear qc_mex
        try qc_mex("f.q", "spoil", zeros(2)); catch disp(lasterr); end"""
    output = run("octave", "--no-gui", "-qf", "--path", example, "--eval", script, cwd=tmp_path, env=env)
    assert float(re.search(r"conv2: (\S+)", output)[1]) < 1e-3
    assert re.search("f.q:1:.*read-only", output)
