"""CSV, .npy and .mat against NumPy and SciPy, and what any write promises."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from conftest import QC

NAN = np.nan
TABLE = [[1.5, -2, 3000], [0.25, 5, 6]]
SAME_TABLE = {
    "plain": "1.5,-2,3000\n0.25,5,6\n",
    "BOM, CRLF, no last break": "\ufeff1.5,-2,3000\r\n0.25,5,6",
    "CR": "1.5,-2,3000\r0.25,5,6\r",
    "semicolons": "a;b;c\n1,5;-2;3000\n0,25;5;6\n",
    "semicolons and points": "1.5;-2;3000\n0.25;5;6\n",
    "tabs": "a b\tc\td\n1,5\t-2\t3000\n0,25\t5\t6\n",
    "aligned": "  1.5   -2  3e3\n  .25\t +5  6D0  \n",
    "padded": "1.5 , -2 ,\t3000\n0.25, 5, 6\n",
    "titles": "Run 3 of 2024\nExposure,10\n\nx,y,z\n1.5,-2,3000\n0.25,5,6\n",
    "empty rows": "\n1.5,-2,3000\n,,\n \n0.25,5,6\n\n",
    "comments": "# made by hand\n1.5,-2,3000\n% 1,2,3\n0.25,5,6\n",
    "trailing delimiter": "1.5,-2,3000,\n0.25,5,6,\n",
    "quotes": '"a, ""b""","c\nd",e\n"1.5","-2","3,000"\n"0.25",5,6\n',
    "quoted decimal commas": '"1,5",-2,3000\n"0,25",5,6\n',
    "grouped": "sep=;\n1,5;\u22122;3.000\n0,25;5;6\n",
    "grouped by spaces": "1,5;-2;3\u00a0000\n0,25;5;6\n",
    "UTF-16": "x\ty\tz\r\n1.5\t-2\t3000\r\n0.25\t5\t6\r\n".encode("utf-16"),
    "Latin-1": "µm,°C,é\n1.5,-2,3000\n0.25,5,6\n".encode("latin-1"),
}


def run_csvread(qc, text, arguments="", **options):
    (qc.folder / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return qc("-e", f'save("out.npy", csvread("t.csv"{arguments}))', **options)


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        *[pytest.param(text, "", TABLE, id=name) for name, text in SAME_TABLE.items()],
        ("1,,3\n#N/A,nan,-Inf\n", "", [[1, NAN, 3], [NAN, NAN, -np.inf]]),
        ("a,b,c\n1,2,\n", "", [[1, 2, NAN]]),
        ("value\n1.5\n2\n", "", [[1.5], [2]]),
        ("1,5\n2,25\n", "", [[1, 5], [2, 25]]),
        ("1,5\n2\n", ', "decimal comma"', [[1.5], [2]]),
        ("1,125;2,500\n", "", [[1.125, 2.5]]),
        ("1.125;2.500\n", ', "decimal comma"', [[1125, 2500]]),
        ("1.125;2.500\n", ', "decimal point"', [[1.125, 2.5]]),
        ("nm,400,500\nleaf,1,2\nsky,3,4\n", ", 1, 1", [[1, 2], [3, 4]]),
        ("", "", np.zeros((0, 0))),
    ],
)
def test_csvread(qc, text, arguments, expected):
    run_csvread(qc, text, arguments)
    np.testing.assert_array_equal(np.load(qc.folder / "out.npy"), np.float32(expected), strict=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1.125;2.500\n", '"1.125" (line 1, column 1) is ambiguous'),
        ("7\t1,234\n", '"1,234" (line 1, column 2) is ambiguous'),
        ("weight\n1,5\n2,25\n", "two columns, or one number with a decimal comma"),
        ("1,5;2\n2.5;3\n", '"2.5" (line 2, column 1) is not a number in a file with decimal commas'),
        ("1,2,3\n\n4,5\n", "line 3 has 2 fields, but line 1 has 3"),
        ("1,2O,3\n4,5,6\n", '"2O" (line 1, column 2) is not a number'),
        ("1,x,\n4,5,6\n", '"x" (line 1, column 2) is not a number'),
        ("l,2,3\n4,5,\n", '"l" (line 1, column 1) is not a number'),
        ("1,2\n#DIV/0!,4\n", '"#DIV/0!" (line 2, column 1) is not a number'),
        ("day,n\n2024-01-02,4\n", '"2024-01-02" (line 2, column 1) is not a number'),
        (b"PK\3\4", "workbook"),
    ],
)
def test_csvread_names_the_cause(qc, text, cause):
    assert cause in run_csvread(qc, text, status=1).stderr


@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
def test_csvwrite_loses_no_digit(qc, dtype):
    matrix = (np.random.default_rng(2).normal(size=(4, 3)) * [1e-9, 1, 1e17]).astype(dtype)
    np.save(qc.folder / "in.npy", matrix)
    qc("-e", 'csvwrite("t.csv", load("in.npy"))')
    np.testing.assert_array_equal(np.loadtxt(qc.folder / "t.csv", dtype, delimiter=","), matrix)


def sample(dtype, shape=(2, 3, 4)):
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape) % 7 * 3
    return np.asarray(values * (1 - 2j) if np.dtype(dtype).kind == "c" else values).astype(dtype)


DTYPES = "? i1 u1 i2 u2 i4 u4 i8 u8 f4 f8 c8 c16".split()


@pytest.mark.parametrize(
    "array",
    [
        *[sample(dtype) for dtype in DTYPES],
        *[np.asfortranarray(sample(">" + dtype, (2, 3, 4, 5))) for dtype in ("i2", "f2", "f8", "c8")],
        *[sample("f4", shape) for shape in ((), (1,), (0,), (3, 0), (1, 5))],
    ],
    ids=lambda array: f"{array.dtype.str}{array.shape}",
)
def test_npy_round_trip(qc, array):
    np.save(qc.folder / "in.npy", array)
    qc("-e", 'save("out.npy", load("in.npy"))')
    dtype = np.float32 if array.dtype.char == "e" else array.dtype.newbyteorder("=")
    np.testing.assert_array_equal(np.load(qc.folder / "out.npy"), array.astype(dtype), strict=True)


@pytest.mark.parametrize("options", [{}, {"do_compression": True}])
def test_mat_round_trip(qc, options):
    variables = {f"v{number}": sample(dtype) for number, dtype in enumerate(DTYPES)}
    variables |= {"empty": np.zeros((0, 3)), "one": 2.5, "column": sample("f8", (4, 1)), "text": "café"}
    variables |= {"nested": {"a": np.array([1.0, 2]), "c": np.array([3.0, "b"], dtype=object)}}
    scipy.io.savemat(qc.folder / "in.mat", variables, **options)
    script = 'm = load("in.mat"); print m.v9[0, 1, 2], m.text, m.nested.c[1]; save("out.mat", m)'
    assert qc("-e", script).stdout == "18 café b\n"
    before, after = (scipy.io.loadmat(qc.folder / name) for name in ("in.mat", "out.mat"))
    for name in variables:
        assert repr(after[name]) == repr(before[name])


@pytest.mark.parametrize("version", ["4", "5"])
def test_a_lone_or_named_variable_is_its_value(qc, version):
    scipy.io.savemat(qc.folder / "a.mat", {"m": np.array([[1.0, 2], [3, 4]])}, format=version)
    scipy.io.savemat(qc.folder / "b.mat", {"n": 1.0, "s": scipy.sparse.eye(2, 3, 1)}, format=version)
    run = qc("-e", 'print load("a.mat")[0, :], load("b.mat", "s")[1, :]; load("b.mat", "z")', status=1)
    assert run.stdout == "[1,2] [0,0,1]\n"
    assert "no variable z; it has n, s" in run.stderr


def test_reads_version_7_3_as_matlab_writes_it(qc):
    path = Path(scipy.io.__file__).parent / "matlab/tests/data/testhdf5_7.4_GLNX86.mat"
    qc("-e", f'save("out.npy", load("{path}"))')
    np.testing.assert_allclose(np.load(qc.folder / "out.npy"), np.arange(9) * np.pi / 4)


def test_notices_a_flipped_bit_in_a_compressed_mat(qc):
    path = qc.folder / "a.mat"
    scipy.io.savemat(
        path, {"x": np.frombuffer(np.random.default_rng(3).bytes(999), "u1")}, do_compression=True
    )
    data = bytearray(path.read_bytes())
    data[-100] ^= 1
    path.write_bytes(data)
    assert "damaged" in qc("-e", 'load("a.mat")', status=1).stderr


def test_an_object_with_one_field_stays_an_object(qc):
    assert qc("-e", 'o = object(); o.a = 3; save("o.mat", o); print load("o.mat").a').stdout == "3\n"


@pytest.mark.skipif(not shutil.which("octave"), reason="needs Octave")
def test_mat_round_trip_with_octave(qc):
    qc("-e", 'o = object(); o.m = [[1.5, 2, 3], [4, 5, 6]]; o.s = "é!"; save("a.mat", o)')
    commands = "load a.mat; m = m(2, :) * 2i; s = [s 'x']; save -v7 b.mat m s; save text.mat m"
    subprocess.run(["octave", "--no-gui", "--norc", "--eval", commands], cwd=qc.folder, check=True)
    assert qc("-e", 'o = load("b.mat"); print imag(o.m), o.s').stdout == "[8,10,12] é!x\n"
    assert "save -v7" in qc("-e", 'load("text.mat")', status=1).stderr


def test_load_and_save_name_the_cause(qc):
    np.save(qc.folder / "deep.npy", np.zeros((1, 2, 1, 2, 2, 1, 2)))
    np.save(qc.folder / "pickle.npy", np.array([{}]))
    qc("-e", 'save("cut.npy", ones(50)); save("cut.mat", ones(50))')
    for name in ("cut.npy", "cut.mat"):
        os.truncate(qc.folder / name, 300)
    causes = {
        'load("deep.npy")': "the limit is 6",
        'load("pickle.npy")': "pickled",
        'load("cut.npy")': "truncated",
        'load("cut.mat")': "truncated",
        'load("none.npy")': "No such file",
        'load(".")': "Is a directory",
        'save("a.txt", 1)': "must be .npy or .mat",
        'save("none/a.npy", 1)': "No such file",
    }
    for script, cause in causes.items():
        assert cause in qc("-e", script, status=1).stderr


@pytest.mark.parametrize("call", ['csvwrite("a.csv"', 'save("a.npy"', 'save("a.mat"', 'imwrite("a.tif"'])
def test_a_failed_write_keeps_the_old_file(tmp_path, call):
    old = tmp_path / call.split('"')[1]
    old.write_text("old")
    run = subprocess.run(
        [QC, "-e", f"{call}, ones(90, 90))"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert run.returncode == 1 and f'cannot write "{old.name}": File too large' in run.stderr
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


def test_writing_follows_links_and_keeps_permissions(qc):
    target = qc.folder / "target.csv"
    (qc.folder / "link.csv").symlink_to(target.name)
    qc("-e", 'csvwrite("link.csv", 1)')
    target.chmod(0o640)
    qc("-e", 'csvwrite("~/link.csv", [2, 3])', env={"HOME": str(qc.folder)})
    assert target.read_text() == "2,3\n" and target.stat().st_mode & 0o777 == 0o640


def test_standard_streams_serve_as_files(tmp_path):
    script = 'print "before"; csvwrite("/dev/stdout", csvread("/dev/stdin")); print "after"'
    with open(tmp_path / "log", "w") as log:
        subprocess.run([QC, "-e", script], input=b"1;2,5\n", stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "before\n1,2.5\nafter\n"
