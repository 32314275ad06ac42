"""`qc compile`: the text that it writes, and what it infers without running the script."""

import ctypes
import ctypes.util
import re
import subprocess

import pytest
from conftest import QC, ROOT

FILTER = """function [] = main(gain:scalar)
    image = imread("absent.tif") / 255
    r = 2
    mask = ones(2*r+1, 2*r+1) / 25
    out = uninit(size(image))
    function [s:scalar] = __kernel__ blur(image:cube'mirror, mask:mat, pos:ivec2)
        s += image[pos[0], pos[1], 0]
        total = [0.0, 0.0, 0.0]
        for k = -r..r
            for l = -r..r
                total += mask[k+r, l+r] * image[pos[0]+k, pos[1]+l, 0..2]
            end
        end
        out[pos[0], pos[1], 0..2] = gain * total
    end
    print parallel_do(size(image, 0..1), image, mask, blur)
end
"""

# Each kind of atomic, a fault, a printed line, shared memory and a vector access.
EVERYTHING = """function [least:int64, p:double] = __kernel__ mixed(a:vec[int8], b:vec[uint16]'checked,
    c:vec[uint64], pos:int)
    a[pos / 2] += 1; b[0] *= 2; c[0] += 1; c[1] ^^= pos
    least __= int64(sqrt(pos)); p *= 0.5
    print pos, 0.5
end
function [] = __kernel__ tile(x:vec, pos:int, blkpos:int)
    part = shared_zeros(2)
    part[mod(blkpos, 2)] += x[pos]
    syncthreads
    x[pos] = part[0]
end
function [] = __kernel__ scale(x:vec[double], y:vec[int8], pos:int)
    y[pos] = 2 * x[pos]
end
"""


def compiled(qc, text, *flags, **options):
    (qc.folder / "script.q").write_text(text)
    return qc("compile", "-o", "-", *flags, "script.q", **options)


def assert_valid_opencl(text):
    command = ["clang", "-x", "cl", "-cl-std=CL1.2", "-fsyntax-only", "-Werror", "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def assert_valid_cuda():
    name = ctypes.util.find_library("nvrtc")
    if not name:
        pytest.skip("NVRTC is not installed, so the CUDA text was not compiled")
    nvrtc = ctypes.CDLL(name)

    def check(text):
        program, size = ctypes.c_void_p(), ctypes.c_size_t()
        assert (
            nvrtc.nvrtcCreateProgram(ctypes.byref(program), text.encode(), b"kernel.cu", 0, None, None) == 0
        )
        status = nvrtc.nvrtcCompileProgram(program, 0, None)
        nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
        log = ctypes.create_string_buffer(size.value)
        nvrtc.nvrtcGetProgramLog(program, log)
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
        assert status == 0, log.value.decode()

    return check


def test_the_file_is_written_beside_the_script_with_no_image_or_device(qc):
    (qc.folder / "filter.q").write_text(FILTER)
    assert qc("compile", "filter.q", env={"OCL_ICD_VENDORS": str(qc.folder)}).stdout == ""
    text = (qc.folder / "filter.cl").read_text()
    assert_valid_opencl(text)
    assert "__kernel void blur_kernel(" in text
    assert "`r` is 2" in text and "const int r" not in text
    assert "const float gain" in text
    assert re.search(r"out: float(\[\w+\]){3}, written", text)
    assert "// 11: total += mask[k+r, l+r]" in text
    assert "for (int k = -2; k <= 2; ++k)" in text
    assert "local size" in text


def test_every_helper_is_valid_opencl(qc):
    assert_valid_opencl(compiled(qc, EVERYTHING, "--schedule", "columns=4,vectors=2").stdout)


def test_every_helper_is_valid_cuda(qc, assert_valid_cuda):
    assert_valid_cuda(
        compiled(qc, EVERYTHING + FILTER, "--target", "cuda", "--schedule", "columns=4,vectors=2").stdout
    )


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(ROOT.glob("tests/cases/*/*.q")) if b"__kernel__" in path.read_bytes()],
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_the_cuda_text_of_a_case_compiles(path, assert_valid_cuda):
    done = subprocess.run(
        [QC, "compile", "--target", "cuda", "-o", "-", path], capture_output=True, text=True
    )
    if done.returncode == 1 and b"%exit 1" in path.read_bytes():
        pytest.skip("the case is of an error")
    assert done.returncode == 0, done.stderr
    assert_valid_cuda(done.stdout)


def test_llvm_and_ir_targets_hold_each_kernel(qc):
    text = compiled(qc, EVERYTHING, "--target", "llvm").stdout
    assert subprocess.run(["llvm-as-19", "-disable-output"], input=text, text=True).returncode == 0
    assert "@scale_kernel(" in text
    assert re.findall(r"^kernel (\w+)", compiled(qc, EVERYTHING, "--target", "ir").stdout, re.M) == [
        "mixed",
        "tile",
        "scale",
    ]


def test_a_value_that_changes_becomes_a_parameter(qc):
    text = compiled(
        qc,
        """y = vec[uint8](9); fixed = 3; growing = 1; chosen = 1
        if rand() > 0.5; chosen = 2; end
        for i = 1..4
            parallel_do(9, __kernel__ (pos) -> y[pos] = fixed + growing + chosen + i)
            growing /= 2
        end""",
    ).stdout
    assert text.count("__kernel void") == 1
    assert re.findall(r"`(\w+)` is \d", text) == ["fixed"]
    for parameter in ("uchar* restrict y", "const float growing", "const int chosen", "const int i"):
        assert parameter in text


def test_each_way_of_launching_gets_a_kernel(qc):
    text = compiled(
        qc,
        """function [] = fill(y, value); parallel_do(size(y), y, value,
            __kernel__ (y, value, pos) -> y[pos] = value); end
        fill(zeros(9, 9), 1.5); fill(zeros(9, 9), 2.5); fill(cube[int](9, 9, 9), 1)""",
    ).stdout
    assert re.findall(r"__global (\w+)\* restrict y", text) == ["float", "int"]


def test_an_unknown_type_is_assumed_until_it_is_declared(qc):
    script = 'k{} = load("k.npy")\nfunction [] = __kernel__ f(y:vec, pos:int)\n y[pos] = k\nend\n'
    assert "`k : scalar` is assumed" in compiled(qc, script.format("")).stdout
    assert "const int k" in compiled(qc, script.format(" : int")).stdout


def test_the_users_names_and_text_stay_harmless(qc):
    script = """function [] = __kernel__ kernel(float4:vec, M_PI:vec, __x:scalar, pos:int)
        local = M_PI[pos] + __x % ends in a backslash \\
        float4[pos] = local * local % a trigraph ??/
    end"""
    assert_valid_opencl(compiled(qc, script).stdout)


def test_the_script_is_never_overwritten(qc):
    assert "no kernel" in compiled(qc, "print 1", status=1).stderr
    (qc.folder / "filter.q").write_text(FILTER)
    qc("compile", "-o", "./filter.q", "filter.q", status=1)
    assert (qc.folder / "filter.q").read_text() == FILTER


def test_a_result_that_every_return_assigns_needs_no_check(qc):
    script = """function y = __device__ f(v)
            if v > 3; y = 1; return; end
            if v < 0; y = 2; return; elseif v == 1; y = 4; return; end
            y = v
        end
        function [] = __kernel__ k(x : vec, pos : int); x[pos] = f(x[pos]); end"""
    (qc.folder / "k.q").write_text(script)
    code = qc("compile", "--target", "ir", "-o", "-", "k.q").stdout
    assert "store" in code and "fault" not in code
