"""Programs written against the release keep working, and what it stored still opens. See docs/releases.md."""

import json
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import QC, ROOT
from numpy.testing import assert_allclose, assert_array_equal

FOLDER = ROOT / "tests/release"
PROGRAMS, WRITTEN = FOLDER / "programs", FOLDER / "written"
LIBRARIES = Path(QC).parents[1] / "lib"
sys.path.insert(0, str(FOLDER))

from contents import ARRAYS, IMAGES, PAGES, TABLE, type_name  # noqa: E402
from make import case_digest  # noqa: E402


def test_its_cases_are_unchanged():
    digests = dict(line.split()[::-1] for line in (FOLDER / "cases.txt").read_text().splitlines())
    paths = {name: ROOT / "tests/cases" / name for name in digests}
    assert len(digests) == 207
    assert [name for name, p in paths.items() if not p.exists() or case_digest(p) != digests[name]] == []


def run_c(folder, *arguments):
    subprocess.run(["cc", "-std=gnu99", *arguments], cwd=folder, check=True)
    return subprocess.check_output(folder / "a.out", text=True)


@pytest.mark.unsanitized
def test_its_c_program_and_header_fit_the_library(qc):
    linking = [LIBRARIES / "libqc.so.0", f"-Wl,-rpath,{LIBRARIES}", "-pthread"]
    assert "qc " + run_c(qc.folder, f"-I{PROGRAMS}", PROGRAMS / "api.c", *linking) == qc("--version").stdout


def test_its_c_program_fits_a_new_object_file(qc):
    qc("compile", "--target", "object", "-o", "kernels.o", PROGRAMS / "kernels.q")
    assert run_c(qc.folder, "-I.", PROGRAMS / "object.c", "kernels.o", "-lm") == '100% "at" 255\n'


@pytest.mark.parametrize("is_new", [False, True])
def test_its_opencl_host_follows_its_manifest_and_a_new_one(qc, pocl, is_new):
    qc("compile", "--manifest", "-o", "kernels.cl", PROGRAMS / "kernels.q")
    folder = qc.folder if is_new else WRITTEN
    launch = runpy.run_path(PROGRAMS / "opencl_host.py")["launch"]
    source = (folder / "kernels.cl").read_bytes()
    kernels = {each["name"]: each for each in json.loads((folder / "kernels.json").read_text())["kernels"]}

    x = np.arange(31 * 45 * 3, dtype=np.float32).reshape(31, 45, 3) % 101
    y = np.zeros_like(x)
    outputs = launch(source, kernels["blur"], x.shape[:2], x=x, y=y, offset=0.5)
    padded = np.pad(x, [(1, 0), (0, 1), (0, 0)], "reflect")
    assert_array_equal(y, 2 * (padded[:-1, :-1] + padded[1:, 1:]) + 0.5)
    assert outputs == {"s": x[..., 0].sum(), "top": x[..., 1].max(), "fault": None}
    values, bins = x.astype(np.uint8).ravel(), np.zeros(100, np.int32)
    assert launch(source, kernels["count"], values.shape, x=values, bins=bins) == {"fault": 10}


def fields(node, path=""):
    if isinstance(node, list):
        return set().union(*(fields(item, path) for item in node))
    if isinstance(node, dict):
        return set().union(*(fields(value, f"{path}/{key}") for key, value in node.items()))
    return {(path, type(node))}


def test_a_new_manifest_has_all_its_fields(qc):
    qc("compile", "--manifest", "-o", "kernels.cl", PROGRAMS / "kernels.q")
    old, new = (json.loads((folder / "kernels.json").read_text()) for folder in (WRITTEN, qc.folder))
    assert fields(old) <= fields(new) and old["format"] == new["format"]
    assert [each["entry"] for each in old["kernels"]] == [each["entry"] for each in new["kernels"]]


@pytest.fixture
def package():
    return pytest.importorskip("python_package").qc


def example(page):
    names = {}
    exec((PROGRAMS / f"{page}_example.txt").read_text(), names)
    return names


@pytest.mark.unsanitized
def test_its_python_example(package):
    names = example("python")
    padded = np.pad(names["x"], [(0, 0), (1, 1)], "reflect").astype(float)
    y = (padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]) / 3
    assert_allclose(names["y"], y, atol=1e-6)
    assert_allclose(names["z"], (y - y.mean()) * 2, atol=1e-5)
    assert_allclose(names["total"], names["x"].sum(dtype=float), 1e-6)


@pytest.mark.unsanitized
def test_its_dask_example(package, capsys):
    example("dask")
    assert eval(capsys.readouterr().out, {"np": np}) == (1, 4000 * 4000)


@pytest.mark.unsanitized
def test_its_pickle(package):
    module, third = pickle.loads((WRITTEN / "module.pickle").read_bytes())
    x, y = np.arange(9.0), np.zeros(9)
    total = package.parallel_do(9, x, y, module.weigh)
    assert_array_equal(y, 5 * np.tile([0.5, 1.5, 2.5], 3) * x)
    assert (total, third(1.0), module.label) == (y.sum(), 5 / 3, "set from Python")


def values(qc, expressions):
    qc.script("\n".join(f'save("{i}.npy", {each})' for i, each in enumerate(expressions)), "--double")
    return [np.load(qc.folder / f"{i}.npy") for i in range(len(expressions))]


def test_its_images(qc):
    plain = values(qc, [f'imread("{WRITTEN / name}")' for name in IMAGES])
    typed = values(qc, [f'imread("{WRITTEN / name}", "{type_name(x)}")' for name, x in IMAGES.items()])
    for (name, expected), scalars, elements in zip(IMAGES.items(), plain, typed, strict=True):
        if name == "uint8_1.bmp":  # It has a palette.
            expected = np.dstack([expected] * 3)
        assert (scalars.shape, elements.dtype) == (expected.shape, expected.dtype), name
        assert_allclose(scalars, expected, rtol=0, atol=3 if name.endswith("jpg") else 0, err_msg=name)
        assert_array_equal(elements, scalars, name)
    pages = values(qc, [f'imread("{WRITTEN}/pages.tif", "pages")[{i}]' for i in range(len(PAGES))])
    for page, expected in zip(pages, PAGES, strict=True):
        assert_array_equal(page, expected)


def test_its_data_files(qc):
    expected = {f'csvread("{WRITTEN}/table.csv")': TABLE}
    for name, array in ARRAYS.items():
        expected[f'load("{WRITTEN / name}.npy")'] = expected[f'load("{WRITTEN}/all.mat", "of_{name}")'] = (
            array
        )
    for (expression, array), found in zip(expected.items(), values(qc, expected), strict=True):
        assert_array_equal(found, array, expression, strict=True)
    assert qc.script(f'o = load("{WRITTEN}/all.mat"); print o.label').stdout == "text\n"


SCRIPT = """import "shape.q"
function [] = main(n : int, word)
    y = zeros(n); parallel_do(n, __kernel__ (pos : int) -> y[pos] = shape(pos)); print y, word
end"""
RUN_FLAGS = [
    *(
        "",
        "run",
        "--check",
        "--explain",
        "--profile",
        "--trace t.json",
        "--threads 1",
        "--no-cache",
        "--double",
    ),
    *("--device auto", "--device cpu", "--device reference", "--dump-ir", "--verify-ir", "--time-passes"),
    *("--disable-pass jam", "--schedule rows=2,columns=4", "--cpu-target native"),
]


@pytest.mark.parametrize("flags", RUN_FLAGS)
def test_its_flags(qc, flags):
    (qc.folder / "imports").mkdir()
    (qc.folder / "imports/shape.q").write_text("function y = __device__ shape(x); y = x * x; end")
    (qc.folder / "s.q").write_text(SCRIPT)
    run = qc(*flags.split(), "-I", "imports", "s.q", 4, "--word", env={"QC_DEVICE": "cpu"})
    assert run.stdout == "[0,1,4,9] --word\n"


@pytest.mark.parametrize(
    ("flags", "made"),
    [
        ("", "k.cl"),
        ("--target opencl --double -I .", "k.cl"),
        ("--target cuda --manifest", "k.cu k.json"),
        ("--target llvm -o out", "out"),
        ("--target ir -o -", ""),
        *((f"--target object --cpu-target {name}", "k.h k.o") for name in ("avx512", "avx2", "sse4")),
    ],
)
def test_its_flags_for_compile(qc, flags, made):
    (qc.folder / "k.q").write_text("function [] = __kernel__ k(y : vec, pos : int); y[pos] = pos; end")
    assert bool(qc("compile", *flags.split(), "k.q").stdout) == (not made)
    assert {path.name for path in qc.folder.iterdir()} == {"k.q", *made.split()}


def test_its_other_commands_and_statuses(qc):
    (qc.folder / "s.q").write_text("x = 6")
    assert qc("-i", "s.q", stdin="x * 7\n").stdout == "42\n"
    assert qc("-e", 'import "s.q"; print 1', env={"QC_PATH": str(qc.folder)}).stdout == "1\n"
    assert qc("check", "s.q").stderr == "" and "cpu" in qc("devices").stdout
    cache = {"QC_CACHE_DIR": str(qc.folder / "cache")}
    assert cache["QC_CACHE_DIR"] in qc("cache", env=cache).stdout
    qc("cache", "clear", env=cache)
    assert qc("--help").stdout == qc("-h").stdout
    for status, arguments in {1: ["-e", "missing"], 2: ["--no-such-option"], 7: ["-e", "exit(7)"]}.items():
        qc(*arguments, status=status)
