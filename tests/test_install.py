"""Installs the build into a scratch folder, and uses it as its users would."""

import os
import re
import shutil
import subprocess
import sys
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


def smoke(prefix, folder, **env):
    """Gives what the script that checks packages writes to stderr."""
    samples = ROOT / "tests/packaged"
    command = [prefix / "bin/qc", "--device", "cpu", samples / "smoke.q", samples]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | env, capture_output=True, text=True, timeout=600
    )
    assert done.stdout == "all is well\n", done.stderr
    return done.stderr


def test_packaging_tools_can_see_each_library_that_qc_opens(prefix, tmp_path):
    log = smoke(prefix, tmp_path, LD_DEBUG="files")
    opened = set(re.findall(rf"file=(\S+) .*dynamically loaded by {prefix}/", log))
    assert {f"{prefix}/lib/qc/{name}.so" for name in ("fftw", "fftwf", "openblas", "lapacke")} <= opened
    # The rest belong to the C library, which no package carries.
    others = {name for name in opened if not name.startswith(f"{prefix}/lib/qc/")}
    assert [name for name in others if not re.match(r"lib(m|mvec|gcc_s)\.so|/.*/gconv/", name)] == []


@pytest.mark.parametrize("name", ["fftw", "openblas", "lapacke", "edit"])
def test_a_large_library_is_needed_by_a_plugin_and_not_at_the_start(prefix, name):
    needed = rf"NEEDED.*\[lib{name}"
    assert re.search(needed, run("readelf", "-d", *prefix.glob("lib/qc/*.so")))
    assert f"lib{name}" not in run("ldd", prefix / "bin/qc", prefix / "lib/libqc.so")


def test_a_carried_font_serves_a_machine_without_fonts(prefix, tmp_path):
    copy = shutil.copytree(prefix, tmp_path / "copy", copy_function=os.link)
    (copy / "lib/qc/carried").mkdir()
    shutil.copy("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf", copy / "lib/qc/carried")
    assert "Fontconfig" not in smoke(copy, tmp_path, FONTCONFIG_FILE=str(tmp_path / "none.conf"))


def test_the_notice_names_what_is_carried_and_what_is_built_in(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(ROOT / "cmake/package"), *sys.path])
    from notice import notice

    fftw = Path("/usr/lib/x86_64-linux-gnu/libfftw3.so.3").resolve().name.replace(".", "-0123abcd.", 1)
    (tmp_path / fftw).touch()
    text = notice(Path(QC).parents[1], ["qc"], tmp_path, ["nanobind"])
    assert re.search(rf"^libfftw3-double3 \S+, source fftw3=\S+: {fftw}$", text, re.M)
    assert re.search(r"^llvm-19-dev .*: headers, static libraries$", text, re.M)
    assert re.search(r"^libcli11-dev .*: headers$", text, re.M)
    assert "libgtest-dev" not in text
    for words in ("Matteo Frigo", "Wenzel Jakob", "GNU GENERAL PUBLIC LICENSE\n"):
        assert words in text


def test_the_library_exports_what_the_header_declares(prefix):
    exported = run("nm", "-D", "--defined-only", "--format=just-symbols", prefix / "lib/libqc.so").split()
    assert set(exported) == set(re.findall(r"\b(qc_\w+)\(", (prefix / "include/qc.h").read_text()))


def test_a_c_program_finds_and_uses_the_library(prefix, tmp_path):
    run("cmake", "-S", ROOT / "tests/embed", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert "qc " + run(tmp_path / "api", cwd=tmp_path) == run(QC, "--version")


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


@pytest.fixture(scope="module")
def octave(prefix):
    example = prefix / "share/doc/qc/examples/octave"
    env = os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{prefix}/lib"}
    flags = run("pkg-config", "--cflags", "--libs", "qc", env=env).split()
    run("mkoctfile", "--mex", example / "qc_mex.c", *flags, cwd=example)
    return lambda script, cwd: run(
        "octave", "--no-gui", "-qf", "--path", example, "--eval", script, cwd=cwd, env=env
    )


def test_octave_calls_qc_on_column_major_arrays(octave, tmp_path):
    (tmp_path / "f.q").write_text("function [] = spoil(x); x[0, 0] = 1; end\npart = (x, n) -> x[:, 0..n, :]")
    script = """emboss
        x = uint8(reshape(1:24, 2, 4, 3));
        assert(qc_mex("f.q", "part", x, 1), x(:, 1:2, :));
        clear qc_mex
        try qc_mex("f.q", "spoil", zeros(2)); catch disp(lasterr); end"""
    output = octave(script, tmp_path)
    assert float(re.search(r"conv2: (\S+)", output)[1]) < 1e-3
    assert re.search("f.q:1:.*read-only", output)


def test_octave_gets_a_result_in_ans(octave, tmp_path):
    (tmp_path / "f.q").write_text(
        'function [a, b] = two(); a = 6; b = 7; end\nfunction [] = none(); print "ran"; end\n'
        "function y = unset(); if 0; y = 1; end; end\nroots = x -> complex(x, 2 * x)"
    )
    script = """qc_mex("f.q", "two"); assert(ans, 6);
        qc_mex("f.q", "none"); qc_mex("f.q", "unset"); qc_mex("f.q", "object"); assert(ans, 6);
        qc_mex("f.q", "roots", [1 2; 3 4]); assert(ans, [1 2; 3 4] * (1 + 2i));
        qc_mex("f.q", "roots", 0.1); assert(ans, 0.1 + 0.2i);"""
    assert octave(script, tmp_path) == "ran\n"


def test_octaves_numbers_keep_their_value(octave, tmp_path):
    (tmp_path / "f.q").write_text("same = x -> x\ndivide = (a, b) -> a / b\nkind = x -> type(x)")
    script = """integers = {intmax("int32"), intmin("int64") + 1, intmax("uint64"), true};
        for x = [{pi, 2^24 + 1, 1e300, single(0.1)}, integers]
            assert(qc_mex("f.q", "same", x{1}) == x{1});
        end
        assert(qc_mex("f.q", "divide", 1, 3), 1 / 3);
        assert(qc_mex("f.q", "numel", 1:3), 3);
        disp(qc_mex("f.q", "kind", single(1)))"""
    assert octave(script, tmp_path) == "scalar\n"


def test_octave_runs_the_file_as_it_is_now(octave, tmp_path):
    for folder, text in [("a", "1"), ("b", "2")]:
        (tmp_path / folder).mkdir()
        program = f'\ufeffimport "g.q"\r\nprint "loading"\r\nf = () -> g() + {text}\r\n'
        (tmp_path / folder / "f.q").write_text(program)
        (tmp_path / folder / "g.q").write_text("function y = g(); y = 10; end")
    script = """function save_as(name, text); file = fopen(name, "w"); fputs(file, text); fclose(file); end
        f = @() disp(qc_mex("f.q", "f"));
        cd a; f(); f(); cd ../b; f();
        save_as("g.q", "function y = g(); y = 20; end"); f();
        save_as("f.q", "f = () -> 5"); f();
        delete f.q; try f(); catch disp("gone"); end"""
    assert octave(script, tmp_path).split() == "loading 11 11 loading 12 loading 22 5 gone".split()
