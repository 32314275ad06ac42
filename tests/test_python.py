import gc
import multiprocessing
import pickle
import re
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import test_dicom
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from python_package import qc
from scipy import ndimage

PROGRAM = """
gain = 2
table = [1.0, 2.0]
kept = object()
function [s:scalar] = __kernel__ blur(x:mat'mirror, y:mat, pos:ivec2)
    y[pos] = gain * (x[pos + [0, -1]] + x[pos] + x[pos + [0, 1]])
    s += x[pos]
end
function [] = __kernel__ add(x, y, pos:int)
    y[pos] = y[pos] + x[pos]
end
function [a, b] = swap(x, y)
    a = y; b = x
end
function [] = keep(x)
    kept.x = x
end
function [] = square(x)
    x *= x
end
function [] = multiply(x, y)
    x *= y
end
function [] = wait_for(flags)
    flags[0] = 1
    while flags[1] == 0; pause(0.001); end
end
same = x -> x
duplicate = x -> copy(x)
kind = x -> type(x)
at = (x, i) -> x[i]
adder = n -> (x -> x + n)
apply = (f, x) -> f(x)
"""


@pytest.fixture(scope="module")
def m():
    return qc.loads(PROGRAM, "program.q", device="cpu")


def image(shape=(6, 9)):
    return np.random.default_rng(1).integers(0, 99, shape).astype(np.float32)


def blurred(x, gain=2):
    return gain * ndimage.correlate1d(x, [1, 1, 1], mode="mirror")


def test_a_kernel_writes_to_the_callers_array(device):
    m = qc.loads(PROGRAM, device=device)
    x, y = image(), image()
    for _ in range(2):
        assert qc.parallel_do(x.shape, x, y, m.blur) == x.sum()
        assert_array_equal(y, blurred(x))
        x += 1


def unaligned(x):
    return np.frombuffer(bytearray(b"." + x.tobytes()), x.dtype, offset=1).reshape(x.shape)


def in_records(x):
    records = np.zeros(x.shape, [("value", x.dtype), ("flag", "u1")])
    records["value"] = x
    return records["value"]


LAYOUTS = [np.asfortranarray, lambda x: x.copy()[::-1, ::-1], lambda x: x.repeat(2, 1)[:, ::2], unaligned]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_read_and_written(m, layout):
    x, y = layout(image()), layout(image())
    qc.parallel_do(x.shape, x, y, m.blur)
    assert_array_equal(y, blurred(np.array(x, np.float32)))


@pytest.mark.parametrize("layout", [in_records, lambda x: x.astype(">f4")])
def test_what_dlpack_cannot_describe_is_read(m, layout):
    assert_array_equal(m.duplicate(layout(image())), image())
    with pytest.raises(qc.Error, match="read-only"):
        qc.parallel_do((6, 9), image(), layout(image()), m.blur)


@pytest.mark.parametrize("dtype", "? i1 u1 i2 u2 i4 u4 i8 u8 f4 f8 c8 c16".split())
def test_element_types_are_kept(m, dtype):
    x = image().astype(dtype)
    assert_array_equal(m.duplicate(x.T), x.T, strict=True)


def test_any_byte_but_zero_is_true(m):
    mask = np.array([255, 0, 1, 255], np.uint8).view(bool)
    assert (m.sum(mask), m.sum(mask[::3])) == (3, 2)


def test_another_librarys_array_is_read_only(m):
    class Foreign:
        def __dlpack__(self, **options):
            return image().__dlpack__(**options)

        def __dlpack_device__(self):
            return 1, 0

    assert_array_equal(m.duplicate(Foreign()), image())
    with pytest.raises(qc.Error, match="read-only"):
        qc.parallel_do((6, 9), image(), Foreign(), m.blur)


def test_pytorch_tensors(m):
    torch = pytest.importorskip("torch", reason="PyTorch is too large to be a requirement")
    x, y = torch.tensor(image()), torch.zeros(9, 6).T
    qc.parallel_do(x.shape, x, y, m.blur)
    assert_array_equal(y, blurred(image()))
    assert torch.equal(m.duplicate(y), y)
    conjugate = torch.complex(x, x).conj()
    refused = dict(
        detach=x.clone().requires_grad_(),
        resolve_conj=conjugate,
        resolve_neg=conjugate.imag,
        dense=x.to_sparse(),
    )
    for advice, tensor in refused.items():
        with pytest.raises(TypeError, match=advice):
            m.duplicate(tensor)


def test_values_cross_both_ways(m):
    for value in [3, 2**40, 2**63, 0.5, 1 - 2j, "é\udce9", ["a", 1], {"a": {"b": 2}}]:
        assert m.same(value) == value
    assert_array_equal(m.same([[1, 2], [3, 4.5]]), [[1, 2], [3, 4.5]])
    assert m.same(np.uint8(7)) == m.same(np.array(7.0)) == 7
    assert m.same(np.zeros((0, 3))).shape == (0, 3)
    assert m.swap(1, "a") == ("a", 1)
    assert m.apply(m.adder(2), 3) == 5
    assert m.square(np.eye(2)) is None
    assert qc.loads("f = x -> x / 3", double=True).f(1.0) == 1 / 3
    assert_allclose(m.gaussian_filter(image(), 1), ndimage.gaussian_filter(image(), 1, mode="mirror"), 1e-5)


def test_what_cannot_cross_is_refused(m):
    for value in [{1}, np.zeros(2, np.float16), np.array(["a"]), np.ma.masked_array([1], [True])]:
        with pytest.raises(TypeError, match="qc"):
            m.same(value)
    with pytest.raises(ValueError, match="6 dimensions"):
        m.same(np.zeros((1,) * 7))
    with pytest.raises(ValueError, match="another"):
        m.apply(qc.loads("f = x -> x").f, 1)
    with pytest.raises(OverflowError):
        m.same(2**64)


def test_neither_side_keeps_a_hold_on_the_other(m):
    x = image()
    assert m.same(x) is x
    m.keep(x)
    x[:] = 0
    assert_array_equal(m.kept["x"], image())
    m.table[0] = 9
    assert m.table[0] == 1
    result = qc.loads(PROGRAM).duplicate(image((300, 300)))
    gc.collect()
    assert_array_equal(result, image((300, 300)))


def test_an_update_that_replaces_the_elements_reaches_the_caller(m):
    x = image((3, 3))
    m.square(x)
    assert_array_equal(x, image((3, 3)) @ image((3, 3)))
    with pytest.raises(qc.Error, match="cannot change its size"):
        m.multiply(x, image((3, 2)))


def test_overlapping_arguments(m):
    x = np.arange(6, dtype=np.float32)
    qc.parallel_do(6, x, x[:], m.add)
    assert_array_equal(x, [0, 2, 4, 6, 8, 10])
    qc.parallel_do(3, x[::2], x[1::2], m.add)
    assert_array_equal(x, [0, 2, 4, 10, 8, 18])
    assert m.dotprod(x[:2], x[1:3]) == 8
    for target in [x[1:], np.lib.stride_tricks.as_strided(x[5:], (5,), (0,))]:
        with pytest.raises(qc.Error, match="overlaps"):
            qc.parallel_do(5, x[:5], target, m.add)
    assert_array_equal(x, [0, 2, 4, 10, 8, 18])


def test_a_read_only_mapping_is_read_but_not_written(m, tmp_path):
    np.save(tmp_path / "x.npy", image())
    x = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert m.sum(x) == image().sum()
    with pytest.raises(qc.Error, match="read-only"):
        qc.parallel_do(x.shape, image(), x, m.blur)


def test_errors_name_the_line(m, tmp_path):
    with pytest.raises(qc.Error, match=r"program.q:\d+:\d+: error: index .*7") as caught:
        m.at([1, 2], 7)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.file == "program.q" and PROGRAM.splitlines()[error.line - 1].startswith("at =")
    with pytest.raises(qc.Error, match=r"exit\(3\)"):
        m.exit(3)
    with pytest.raises(qc.Error, match="takes 2 arguments"):
        qc.parallel_do(3, m.add)
    with pytest.raises(qc.Error, match=r"program.q:\d+:.*takes 2 arguments"):
        m.swap(1)
    with pytest.raises(qc.Error, match="<string>:2:"):
        qc.loads("x = 1\ny = )")
    with pytest.raises(qc.Error, match="no device"):
        qc.loads("", device="abacus")
    with pytest.raises(FileNotFoundError):
        qc.load(tmp_path / "missing.q")
    assert not hasattr(m, "missing")


def test_a_file_with_imports_and_variables_survives_pickling(tmp_path):
    (tmp_path / "program.q").write_text(PROGRAM)
    (tmp_path / "top.q").write_bytes(
        b'\xef\xbb\xbfimport "program.q"\r\nn = 1\r\nfunction [] = __kernel__ f(y, pos); y[pos] = n; end'
    )
    m = qc.load(tmp_path / "top.q")
    m.n = 5
    y = np.zeros(2, np.float32)
    qc.serial_do(2, y, pickle.loads(pickle.dumps(m.f)))
    assert_array_equal(y, [5, 5])
    assert {"n", "f", "blur", "imfilter"} <= set(dir(m))
    with pytest.raises(TypeError, match="cannot pickle"):
        pickle.dumps(m.adder(1))


def test_quasars_meanings_survive_pickling():
    text = "function y = f(x); y = cumsum(x); end"
    x = np.array([[1, 2], [10, 20]], np.float32)
    for m in [qc.loads(text, quasar=True), qc.loads('import "Quasar.Runtime.dll"\n' + text)]:
        for module in [m, pickle.loads(pickle.dumps(m))]:
            assert_array_equal(module.f(x), x.cumsum(1))
    assert_array_equal(qc.loads(text).f(x), x.cumsum(0))


def test_an_assigned_name_has_its_new_meaning():
    m = qc.loads("f = x -> x + 1; g = x -> x + 2")
    assert m.f(0) == 1
    for value in [m.g, m.abs]:
        m.f = value
        assert m.f(-5) == value(-5)


def test_python_runs_and_sees_the_memory_during_a_call(m):
    flags = np.zeros(2, np.int32)
    thread = threading.Thread(target=m.wait_for, args=[flags], daemon=True)
    thread.start()
    while flags[0] == 0 and thread.is_alive():
        pass
    assert thread.is_alive()
    flags[1] = 1
    thread.join()


def words_after_ctrl_c(script):
    """What the script prints, if it is interrupted once it has warned "now"."""
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen([sys.executable, "-c", script], preexec_fn=restore, **pipes) as process:
        assert "now" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        return process.communicate(timeout=60)[0].split()


def test_ctrl_c_stops_a_call_and_output_is_in_order():
    script = """import qc
m = qc.loads('function [] = spin(); print "two"; warning("now"); while true; end; end')
print("one")
try: m.spin()
except KeyboardInterrupt: print(m.abs(-3))"""
    assert words_after_ctrl_c(script) == ["one", "two", "3"]


def test_ctrl_c_leaves_lent_arrays_with_the_writes_so_far():
    script = """import numpy, qc
m = qc.loads('function [] = spin(x, y); x += 1; y += 2; warning("now"); while true; end; end', device="cpu")
x, y = numpy.zeros((2, 2000, 2000), numpy.float32)
try: m.spin(x, y[:, ::2])
except KeyboardInterrupt: print(x.min(), y[:, ::2].min(), y[:, 1::2].max())"""
    assert words_after_ctrl_c(script) == ["1.0", "2.0", "0.0"]


def in_forked_child(action):
    child = multiprocessing.get_context("fork").Process(target=action, daemon=True)
    child.start()
    child.join(120)
    return child.exitcode


def test_a_forked_child_goes_on(m):
    x = image((1000, 1000))

    def work():
        for module in [m, qc.loads(PROGRAM)]:
            y = np.empty_like(x)
            qc.parallel_do(x.shape, x, y, module.blur)
            assert_array_equal(y, blurred(x))

    work()
    assert in_forked_child(work) == 0


def test_a_call_may_itself_fork_to_read_dicom(m, tmp_path):
    test_dicom.save(tmp_path / "scan.dcm", test_dicom.image(test_dicom.STACK))
    assert_array_equal(m.volread(str(tmp_path / "scan.dcm")), test_dicom.STACK)


def test_a_forked_child_is_refused_opencl():
    m = qc.loads(PROGRAM, device="opencl")

    def work():
        with pytest.raises(qc.Error, match="spawn"):
            m.same(1)

    assert in_forked_child(work) == 0


@pytest.mark.parametrize("page", ["python.md", "dask.md"])
def test_the_example_of_the_manual(page):
    names = {}
    exec(re.search("```python(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1], names)
    assert_allclose(names["total"], names["y"].sum(dtype=np.float64), 1e-3)
