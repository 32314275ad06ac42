"""`load` of .mat, .npz and HDF5 files that SciPy, NumPy and h5py wrote. Values come back by `save`."""

import io
import os
import pty
import re
import struct
import subprocess
import time
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from conftest import QC

MATLAB_FILES = Path(scipy.io.__file__).parent / "matlab/tests/data"
BLOCKS = pytest.mark.parametrize("small", ["0", "1"], ids=["whole", "in blocks"])
SHAPES = [(300,), (1, 70), (70, 1), (9, 11), (2, 150), (70, 3, 2), (2, 3, 1, 4, 2, 5), (0, 3)]
DTYPES = "? i1 u2 >i2 >u4 i8 f2 >f2 f4 >f8 c8 >c16".split()


def sample(dtype, shape):
    values = np.random.default_rng(1).integers(0, 2 if dtype == "?" else 100, shape)
    return (values + 1j * values[::-1] if "c" in dtype else values).astype(dtype)


def samples():
    return {
        f"v{i}_{j}": sample(dtype, shape) for i, dtype in enumerate(DTYPES) for j, shape in enumerate(SHAPES)
    }


def as_held(array):
    return array.astype(np.float32 if array.dtype.char == "e" else array.dtype.newbyteorder("="))


def assert_loads(qc, name, expected, small):
    """Goes through .npy, which keeps each type and rank."""
    saves = "".join(f'save("{key}.npy", o.{key})\n' for key in expected)
    assert qc.script(f'o = load("{name}")\n{saves}', env={"QC_SMALL_THRESHOLDS": small}).stderr == ""
    for key, array in expected.items():
        np.testing.assert_array_equal(np.load(qc.folder / f"{key}.npy"), as_held(array), key, strict=True)


def plain(value):
    """What loadmat gave, as lists and dictionaries, in the forms that qc has."""
    if scipy.sparse.issparse(value):
        return plain(value.toarray())
    if value.dtype.names:
        items = [[(name, plain(item[name])) for name in value.dtype.names] for item in value.ravel("F")]
        return items[0] if len(items) == 1 else items
    if value.dtype.kind == "U":
        return value.tolist() if value.size > 1 else "".join(value.ravel())
    if value.dtype == object:
        return [plain(item) for item in value.ravel("F") if item is not None]
    return value.shape, value.tolist()


def contents(path):
    return [(name, plain(value)) for name, value in scipy.io.loadmat(path).items() if name[0] != "_"]


def loaded(qc, name, *arguments):
    run = qc("-e", 'save("out.mat", load(' + ", ".join(f'"{text}"' for text in (name, *arguments)) + "))")
    return dict(contents(qc.folder / "out.mat")), run.stderr


def number(value):
    return (1, 1), [[value]]


def error_of(qc, name, variable=""):
    message = qc("-e", f'load("{name}", "{variable}")', status=1).stderr.splitlines()[0]
    assert f'cannot read "{name}"' in message
    return message


def test_the_files_of_each_matlab_agree_with_scipy(qc):
    skipped = ("testfunc", "testobject", "testhdf5")
    files = [file for file in sorted(MATLAB_FILES.glob("test*.mat")) if not file.name.startswith(skipped)]
    files += [
        MATLAB_FILES / f"{name}.mat" for name in ("big_endian", "logical_sparse", "miuint32_for_miint32")
    ]
    assert len(files) > 80
    script = "".join(f'o = object(); o.x = load("{file}"); save("{file.name}", o)\n' for file in files)
    assert qc.script(script).stderr == ""
    for file in files:
        expected = contents(file)
        assert contents(qc.folder / file.name) == [
            ("x", expected if len(expected) > 1 else expected[0][1])
        ], file


@BLOCKS
@pytest.mark.parametrize("options", [{}, {"do_compression": True}, {"format": "4"}], ids=str)
def test_mat_arrays(qc, options, small):
    arrays = {key: as_held(array) for key, array in samples().items() if array.ndim > 1}
    if "format" in options:
        arrays = {
            key: x.astype("c16" if x.dtype.kind == "c" else "f8") for key, x in arrays.items() if x.ndim == 2
        }
    scipy.io.savemat(qc.folder / "a.mat", arrays, **options)
    assert_loads(qc, "a.mat", {key: x[0] if len(x) == 1 else x for key, x in arrays.items()}, small)


def element(kind, data):
    return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)


def matrix(matlab_class, extents, name, *parts):
    size = element(5, np.int32(extents).tobytes()) if extents else b""
    flags = element(6, struct.pack("<II", matlab_class, 0))
    return element(14, flags + size + element(1, name.encode()) + b"".join(parts))


def fields(**values):
    names = b"".join(name.encode().ljust(8, b"\0") for name in values)
    return struct.pack("<HHi", 5, 4, 8), element(1, names), *values.values()


def double(value, name=""):
    return matrix(6, (1, 1), name, element(2, bytes([value])))


def opaque(class_name, name=""):
    return matrix(17, None, name, element(1, b"MCOS"), element(1, class_name.encode()), double(0))


def write_mat(path, *variables, deflated=False):
    if deflated:
        variables = [struct.pack("<II", 15, len(data)) + data for data in map(zlib.compress, variables)]
    path.write_bytes(b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM" + b"".join(variables))


@pytest.mark.parametrize("deflated", [False, True])
def test_matlab_objects_are_left_out_by_name(qc, deflated):
    handle = matrix(16, (1, 1), "", matrix(2, (1, 1), "", *fields(a=double(1))))
    old = matrix(3, (1, 1), "", element(1, b"inline"), *fields(a=double(1)))
    row = fields(when=opaque("datetime"), n=double(4))
    write_mat(
        qc.folder / "a.mat",
        opaque("table", "t"),
        matrix(2, (1, 1), "s", *fields(f=handle, z=double(1), old=old, a=double(2))),
        matrix(1, (1, 2), "c", opaque("string"), double(3)),
        matrix(2, (1, 3), "rows", *row, *row[2:] * 2),
        double(0),
        deflated=deflated,
    )
    values, warning = loaded(qc, "a.mat")
    assert list(values.items()) == [
        ("s", [("z", number(1)), ("a", number(2))]),
        ("c", [((0, 0), []), number(3)]),
        ("rows", [[("n", number(4))]] * 3),
    ]
    assert (
        "leaves out t (a MATLAB table), s.f (a function handle), s.old (a MATLAB inline), "
        "c[0] (a MATLAB string), rows[0].when (a MATLAB datetime) and 2 like it\n"
    ) in warning
    assert "cannot hold t (a MATLAB table)" in error_of(qc, "a.mat", "t")


def test_what_is_left_out_is_an_error_only_if_nothing_remains(qc):
    assert "sqr (a function handle)" in error_of(qc, MATLAB_FILES / "sqr.mat")
    write_mat(qc.folder / "none.mat", opaque("string", "a"), opaque("string", "b"))
    assert "a (a MATLAB string), b (" in error_of(qc, "none.mat")
    write_mat(qc.folder / "one.mat", double(1, "x"), opaque("string", "a"), double(2, "x"))
    assert loaded(qc, "one.mat", "x") == ({"x": number(2)}, "")
    assert qc("-e", 'print load("one.mat").x').stdout == "2\n"


def test_text_and_sparse_matrices_of_scipy(qc):
    huge = scipy.sparse.csc_matrix((2**31 - 1, 2**13))
    variables = {"rows": np.array(["aé😀", "xyz"]), "line": "π😀", "sparse": scipy.sparse.eye(2, 3, 1) * 2j}
    scipy.io.savemat(qc.folder / "a.mat", variables | {"huge": huge, "deep": np.ones((2,) * 7)})
    run = qc("-e", 'o = load("a.mat"); print o.rows[0], o.rows[1], o.line, imag(o.sparse[1, :])')
    assert run.stdout == "aé😀 xyz π😀 [0,0,2]\n"
    assert "more than this machine's memory), deep (7 dimensions: the limit is 6)" in run.stderr


def test_a_logical_sparse_matrix_as_octave_writes_it(qc):
    rows, starts = (element(5, np.int32(numbers).tobytes()) for numbers in ([0, 0], [0, 1, 2]))
    write_mat(qc.folder / "a.mat", matrix(0x209, (1, 2), "x", rows, starts, element(9, np.ones(2).tobytes())))
    assert qc("-e", 'print load("a.mat")').stdout == "[1,1]\n"


def test_damaged_mat_files(qc):
    nested = double(1)
    for _ in range(200):
        nested = matrix(1, (1, 1), "x", nested)
    for variable, cause in [
        (matrix(6, (40000, 40000), "x", element(9, bytes(16))), "1600000000 elements has data for 2 (in x)"),
        (matrix(6, (2**14, 2**14), "x", struct.pack("<II", 9, 2**31)), "claims more"),
        (matrix(1, (2**30, 2), "x", double(1)), "claims more"),
        (nested, "nested too deeply"),
    ]:
        write_mat(qc.folder / "a.mat", variable, deflated=True)
        assert cause in error_of(qc, "a.mat")
    assert "truncated" in error_of(qc, MATLAB_FILES / "debigged_m4.mat")


def test_save_keeps_the_order_of_fields(qc):
    qc("-e", 'o = object(); o.z = 1; o.s = object(); o.s.y = 2; o.s.b = 3; o.a = 4; save("o.mat", o)')
    inner = [("y", number(2)), ("b", number(3))]
    assert contents(qc.folder / "o.mat") == [("z", number(1)), ("s", inner), ("a", number(4))]


class Mat73(h5py.File):
    """Lays values out as MATLAB does."""

    def __init__(self, path):
        super().__init__(path, "w", userblock_size=512)
        self.path = path

    def __exit__(self, *_):
        self.close()
        with open(self.path, "r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")

    def put(self, name, matlab_class, data=None, chunks=None, **attributes):
        made = (
            self.create_group(name) if data is None else self.create_dataset(name, data=data.T, chunks=chunks)
        )
        made.attrs["MATLAB_class"] = np.bytes_(matlab_class)
        for key, value in attributes.items():
            made.attrs[f"MATLAB_{key}"] = value
        return made

    def references(self, *values):
        first = len(self.require_group("#refs#"))
        made = [self.put(f"#refs#/{first + i}", *value).ref for i, value in enumerate(values)]
        return np.array([made], h5py.ref_dtype)


@BLOCKS
def test_arrays_of_version_7_3(qc, small):
    arrays = {
        "a": sample("f4", (9, 11, 5)),
        "b": sample("u2", (2, 3, 1, 4, 2, 5)),
        "c": sample("c16", (9, 7)),
    }
    arrays |= {"row": sample("f8", (90,)), "truth": sample("?", (40, 9)), "empty": np.zeros((0, 3), "i2")}
    with Mat73(qc.folder / "a.mat") as file:
        file.put("a", "single", arrays["a"], chunks=(2, 4, 3))
        file.put("b", "uint16", arrays["b"])
        file.put("c", "double", arrays["c"].view([("real", "f8"), ("imag", "f8")]))
        file.put("row", "double", arrays["row"][None])
        file.put("truth", "logical", np.uint8(arrays["truth"]))
        file.put("empty", "int16", np.uint64([0, 3]), empty=1)
    assert_loads(qc, "a.mat", arrays, small)


def test_other_values_of_version_7_3(qc):
    def chars(*rows):
        return "char", np.array([np.frombuffer(row.encode("utf-16le"), "u2") for row in rows])

    one, two = (("double", np.float64([[value]])) for value in (1, 2))
    order = np.empty(3, h5py.vlen_dtype("S1"))
    order[:] = [np.frombuffer(name, "S1") for name in (b"z", b"when", b"a")]
    with Mat73(qc.folder / "a.mat") as file:
        file.put("cell", "cell", file.references(one, chars("é"), ("string", np.uint32([[1]]))))
        file.put("f", "function_handle")
        file.put("lines", *chars("πx", "ab"))
        file.put("none", "cell", np.uint64([0, 0]), empty=1)
        file.put("rows", "struct")["n"] = file.references(one, two)
        file.put("s", "struct").attrs.create("MATLAB_fields", order)
        file.put("s/z", *one), file.put("s/a", *two), file.put("s/when", "datetime", np.uint32([[1]]))
        sparse = file.put("sparse", "double", sparse=2)
        sparse["data"], sparse["ir"], sparse["jc"] = [5.0, 6], [1, 0], [0, 1, 1, 2]
        file.put("zeros", "double", sparse=2)["jc"] = [0, 0]
    values, warning = loaded(qc, "a.mat")
    assert values == {
        "cell": [number(1), "é", ((0, 0), [])],
        "lines": ["πx", "ab"],
        "none": [],
        "rows": [[("n", number(1))], [("n", number(2))]],
        "s": [("z", number(1)), ("a", number(2))],
        "sparse": ((2, 3), [[0, 0, 6], [5, 0, 0]]),
        "zeros": ((2, 1), [[0], [0]]),
    }
    assert "cell[2] (a MATLAB string), f (a function handle), s.when (a MATLAB datetime)\n" in warning


@BLOCKS
@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
def test_npz_arrays(qc, write, small):
    arrays = samples() | {"number": np.array(2.5)}
    arrays |= {f"{key}f": np.array(array, order="F") for key, array in arrays.items()}
    write(qc.folder / "a.npz", **arrays)
    assert_loads(qc, "a.npz", arrays, small)


def test_npz_of_strings_and_of_what_qc_cannot_hold(qc):
    words = np.array([["a", "bé"], ["", "d"]], ">U3", order="F")
    unheld = {"meta": {"a": 1}, "records": np.zeros(2, "i4,f4"), "day": np.datetime64("2020-01-01")}
    np.savez(qc.folder / "a.npz", words=words, **unheld, name="π", raw=b"xy")
    with zipfile.ZipFile(qc.folder / "a.npz", "a") as archive:
        archive.writestr("notes.txt", "")
    values, warning = loaded(qc, "a.npz")
    assert list(values.items()) == [("words", ["a", "bé", "", "d"]), ("name", "π"), ("raw", "xy")]
    assert "meta (pickled Python objects), records (records with named fields), day (dates" in warning
    assert "notes.txt (not a .npy file)" in warning
    assert "cannot hold meta" in error_of(qc, "a.npz", "meta")
    assert "no variable x; it has words, meta, records" in error_of(qc, "a.npz", "x")


def test_damaged_npz_files(qc):
    path = qc.folder / "a.npz"
    np.savez(path, **{"bad": np.zeros(999), "in/good": 7})
    data = bytearray(path.read_bytes())
    data[5000] ^= 1
    path.write_bytes(data)
    assert "CRC error (in bad)" in error_of(qc, "a.npz")
    assert loaded(qc, "a.npz", "in/good") == ({"x": number(7)}, "")
    os.truncate(path, 5000)
    assert "truncated" in error_of(qc, "a.npz")
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 2}
    )
    for name, cause in [("x.npy", "8000000000000 more bytes"), ("sheet.xml", "has no .npy files")]:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, header.getvalue())
        assert cause in error_of(qc, "a.npz")


@BLOCKS
def test_hdf5_arrays(qc, small):
    arrays = samples()
    with h5py.File(qc.folder / "a.h5", "w", userblock_size=1024) as file:
        for key, array in list(arrays.items()):
            file[key] = array
            if array.size:
                chunks = tuple(n // 3 + 1 for n in array.shape)
                file.create_dataset(f"{key}c", data=array, chunks=chunks, compression="gzip", shuffle=True)
                arrays[f"{key}c"] = array
        file["number"] = arrays["number"] = np.array(3, ">i2")
        file["null"], arrays["null"] = h5py.Empty("f4"), np.float32([])
        file["colour"] = np.array([7, 1], h5py.enum_dtype({"red": 1, "blue": 7}, ">i2"))
        arrays["colour"] = np.int16([7, 1])
        file.create_dataset("gaps", (6,), "i4", chunks=(2,), fillvalue=9)[2:4] = 1
        arrays["gaps"] = np.int32([9, 9, 1, 1, 9, 9])
    assert_loads(qc, "a.h5", arrays, small)


def test_hdf5_groups_strings_and_links(qc):
    with h5py.File(qc.folder / "other.h5", "w") as file:
        file["entry/data/x"] = 5
    with h5py.File(qc.folder / "a.h5", "w", track_order=True) as file:
        file["z/b/c"] = 1
        file["z/b/up"], file["z/b/root"] = file["z"], h5py.SoftLink("/")
        file["same"] = h5py.SoftLink("/z/b/c")
        file["name"], file["names"], file["fixed"] = "é", ["a", ""], np.array([b"abc", b"d"])
        file["far"] = h5py.ExternalLink("other.h5", "/entry/data/x")
        file["lost"], file["loop"] = h5py.ExternalLink("none.h5", "/x"), h5py.SoftLink("/loop")
        file["records"], file["type"] = np.zeros(2, "i4,f4"), np.dtype("f4")
        file.create_dataset("packed", data=np.zeros(99), compression="lzf")
        file.create_dataset("huge", (2**24,) * 2, "u1", chunks=(9, 9))
        for name, source in [("joined", "a.h5"), ("gone", "none.h5")]:
            layout = h5py.VirtualLayout((1,), "i8")
            layout[:] = h5py.VirtualSource(source, "part", (1,))
            file.create_virtual_dataset(name, layout)
        file["part"] = [8]
    values, warning = loaded(qc, "a.h5")
    assert list(values.items()) == [
        ("z", [("b", [("c", number(1))])]),
        ("same", number(1)),
        ("name", "é"),
        ("names", ["a", ""]),
        ("fixed", ["abc", "d"]),
        ("far", number(5)),
        ("joined", number(8)),
        ("part", number(8)),
    ]
    for part in "z.b.up (|z.b.root (|/x in none.h5|loop (|records (|lzf|huge (|source none.h5".split("|"):
        assert part in warning
    assert "HDF5-DIAG" not in warning
    calls = '"other.h5")', '"a.h5", "z/b/c")', '"a.h5", "/z/b/up/b/c")', '"other.h5", "entry/").data.x'
    run = qc("-e", "print " + ", ".join(f"load({call}" for call in calls))
    assert (run.stdout, run.stderr) == ("5 1 1 5\n", "")
    assert "no variable z/b/d; b has c, up/, root/" in error_of(qc, "a.h5", "z/b/d")
    assert "filter 32000, lzf" in error_of(qc, "a.h5", "packed")


def test_a_dataset_that_is_too_new_spoils_no_other(qc):
    with h5py.File(qc.folder / "a.h5", "w", libver="latest") as file:
        file["x"], file["mask"] = [1.5, 2.5], [True, False]
    run = qc("-e", 'all = load("a.h5"); print all.x, isfield(all, "mask")')
    # Whether it is too new depends on the versions of the two libraries.
    assert (run.stdout, "leaves out mask" in run.stderr) in [
        ("[1.5,2.5] 0\n", True),
        ("[1.5,2.5] 1\n", False),
    ]


def test_damaged_hdf5_files(qc):
    path = qc.folder / "a.h5"
    with h5py.File(path, "w") as file:
        offset = (
            file.create_dataset("g/x", data=np.arange(999), compression="gzip")
            .id.get_chunk_info(0)
            .byte_offset
        )
        file["y"] = np.zeros(777)
    data = bytearray(path.read_bytes().replace(struct.pack("<Q", 777), struct.pack("<Q", 10**9)))
    data[offset + 50] ^= 1
    path.write_bytes(data)
    assert "(in g.x)" in error_of(qc, "a.h5")
    # HDF5 1.14 notices it before qc does.
    assert re.search("claims more|invalid dataset size", error_of(qc, "a.h5", "y"))
    os.truncate(path, 3000)
    run = qc("-e", 'load("a.h5")', status=1)
    assert "truncated" in run.stderr and "HDF5-DIAG" not in run.stderr
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (777,), "u1", chunks=(7,))
    path.write_bytes(path.read_bytes().replace(struct.pack("<Q", 777), struct.pack("<Q", 10**9), 1))
    assert re.search("claims more|greater than maxdim", error_of(qc, "a.h5"))


def test_a_long_read_shows_progress_on_a_terminal(tmp_path):
    file = io.BytesIO()
    np.savez(file, x=np.zeros(2_000_000, "u1"))
    terminal, its_end = pty.openpty()
    command = [QC, "-e", 'x = load("/dev/stdin")']
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=its_end, stderr=its_end) as run:
        run.stdin.write(file.getvalue()[:-1])  # More than a pipe holds, so qc has begun.
        run.stdin.flush()
        time.sleep(0.6)
        run.communicate(file.getvalue()[-1:])
    os.close(its_end)
    assert run.returncode == 0 and b"stdin (MB) [####" in os.read(terminal, 4096)
    os.close(terminal)
