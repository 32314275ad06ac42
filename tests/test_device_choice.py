"""What `auto` and a named device do on machines with awkward drivers."""

import numpy as np
import pytest

pytest_plugins = ["mock_drivers"]

# An update shows if a launch that a GPU refused has run twice.
SQUARES = """
y = vec[int](1200)
parallel_do(1200, __kernel__ (pos:int) -> y[pos] += pos * pos)
print sum(y)
"""
TOTAL = f"{sum(i * i for i in range(1200))}\n"


def launches(machine):
    return [line for line in machine.log if line.startswith("launch")]


def passed_over(machine, device, reason):
    """`auto` does without the device, the list says why, and naming it is an error."""
    run = machine.run(SQUARES)
    assert run.stdout == TOTAL and not launches(machine)
    assert reason in run.stderr
    assert reason in machine.devices()[device]
    assert reason in machine.run(SQUARES, device, status=1).stderr


def test_a_busy_card_is_passed_over(machine):
    passed_over(machine.with_cuda(busy=1), "cuda:0", "could not open the device: busy or unavailable")


def test_the_next_card_stands_in_for_a_busy_one(machine):
    assert "device: moves to cuda:1" in machine.with_cuda(cards=2, busy=1).run(SQUARES).stderr
    assert set(launches(machine)) == {"launch on card 1"}


def test_opencl_stands_in_for_cuda(machine):
    run = machine.with_cuda(busy=1).with_opencl().run(SQUARES)
    assert run.stdout == TOTAL and "device: moves to opencl:0" in run.stderr and launches(machine)


def test_a_driver_that_does_not_start_is_named(machine):
    passed_over(machine.with_cuda(init=803), "cuda", "CUDA could not start: mock failure (error 803)")


def test_a_driver_without_cards_is_no_fault(machine):
    assert "device:" not in machine.with_cuda(init=100).run(SQUARES).stderr
    assert list(machine.devices()) == ["cpu", "reference"]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"architecture": 37}, "NVRTC 13.0 does not compile for sm_37"),
        ({"architecture": 37}, "`pip install nvidia-cuda-nvrtc-cu11` installs one"),
        ({"driver": 10020}, "NVRTC 13.0 is too new for the driver, which has CUDA 10.2"),
        ({"driver": 10020}, "install a newer driver"),
    ],
)
def test_an_nvrtc_that_does_not_suit_is_passed_over(machine, settings, reason):
    passed_over(machine.with_cuda(**settings), "cuda:0", reason)


@pytest.mark.parametrize(
    ("installed", "settings", "code"),
    [
        ((12, 13), {}, "sm_90 by NVRTC 13"),
        ((11, 12, 13), {"architecture": 61}, "sm_61 by NVRTC 12"),
        ((12, 13), {"driver": 12020}, "sm_90 by NVRTC 12"),
        ((11, 12, 13), {"driver": 11080, "architecture": 89}, "sm_86 by NVRTC 11"),
    ],
)
def test_the_nvrtc_suits_the_card_and_the_driver(machine, installed, settings, code):
    assert machine.with_cuda(installed, **settings).run(SQUARES).stdout == TOTAL
    assert {line for line in machine.log if line.startswith("load")} == {f"load {code}"}


@pytest.mark.parametrize(
    ("variable", "value", "folder"),
    [
        ("PATH", "bin", "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib"),
        ("PYTHONPATH", "", "nvidia/cu12/lib"),
        ("HOME", "", ".local/lib/python3.11/site-packages/nvidia/cuda_nvrtc/lib"),
        ("CUDA_HOME", "", "lib64"),
        ("CONDA_PREFIX", "", "lib"),
    ],
)
def test_the_nvrtc_of_pip_or_of_another_toolkit_is_found(machine, variable, value, folder):
    prefix = machine.qc.folder / "my [env] {a,b}*"
    (prefix / "bin").mkdir(parents=True)
    machine.with_cuda(architecture=70).with_nvrtc(12, prefix / folder).env[variable] = str(prefix / value)
    assert machine.run(SQUARES).stdout == TOTAL
    assert "load sm_70 by NVRTC 12" in machine.log


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"version": "OpenCL 1.1 Mesa"}, "its driver has OpenCL 1.1, and qc needs 1.2"),
        ({"available": 0}, "its driver says that it is not available"),
        ({"compiler": 0}, "its driver has no compiler"),
        ({"context": -5}, "OpenCL could not open the device: error -5"),
    ],
)
def test_an_unusable_opencl_gpu_is_passed_over(machine, settings, reason):
    passed_over(machine.with_opencl(**settings), "opencl:0", reason)


@pytest.mark.parametrize(
    ("device", "settings", "reason", "detail"),
    [
        ("cuda", {}, "CUDA could not launch a kernel", "(error 701)"),
        ("cuda", {"full": 1}, "out of memory on cuda:0", "the device has 1024.0 MiB"),
        ("cuda", {"compile": 7}, "the compiler of cuda:0 refused", "the status 7, and no log"),
        ("opencl", {"build": -6}, "the compiler of opencl:0 refused", "the error -6, and no log"),
        ("opencl", {"allocation": 256}, "out of memory on opencl:0", "in one piece"),
    ],
)
def test_the_cpu_takes_a_launch_that_the_gpu_refuses(machine, device, settings, reason, detail):
    getattr(machine, f"with_{device}")(**settings)
    run = machine.run(SQUARES)
    assert run.stdout == TOTAL and f"script.q:3: host: runs on the CPU: {reason}" in run.stderr
    assert detail in machine.run(SQUARES, device, status=1).stderr


def test_a_refused_kernel_tries_the_gpu_again_ever_more_seldom(machine):
    script = (
        "y = zeros(1200); k = __kernel__ (pos:int) -> y[pos] += 1\n"
        + "parallel_do(1200, k); print y[7]\n" * 20
    )
    assert machine.with_cuda().run(script).stdout.split() == [str(count + 1) for count in range(20)]
    assert 5 <= len(launches(machine)) <= 8


def test_the_results_of_a_queue_that_has_failed_are_not_used(machine):
    script = """
        y = zeros(1200)
        parallel_do(1200, __kernel__ (pos:int) -> y[pos] = 1)
        try; tic(); catch message; print "caught"; end
        print y[2]"""
    run = machine.with_opencl(finish=-5).run(script, status=1)
    assert run.stdout == "caught\n" and "could not copy from the device: error -5" in run.stderr


@pytest.mark.parametrize("settings", [{}, {"full": 1}])
def test_the_library_and_pipelines_do_without_a_gpu_that_refuses(machine, settings):
    x = np.random.default_rng(1).random((48, 40), np.float32)
    np.save(machine.qc.folder / "x.npy", x)
    script = """
        x = load("x.npy")
        for round = 1..3
            a = x + 1; b = imfilter(a, ones(3, 1)); a = 0
            y = cumsum(sort(b, 1), 1) + real(ifft2(fft2(x) * 2)) + x * (transpose(x) * x)
        end
        save("y.npy", y)"""
    assert "moves to cuda:0" in machine.with_cuda(**settings).run(script).stderr
    padded = np.pad(x + 1.0, ((1, 1), (0, 0)))
    expected = np.sort(padded[:-2] + padded[1:-1] + padded[2:], 1).cumsum(1) + 2 * x + x @ (x.T @ x)
    np.testing.assert_allclose(np.load(machine.qc.folder / "y.npy"), expected, rtol=1e-5)


def test_a_kernel_with_doubles_runs_on_the_host_if_the_gpu_has_none(machine):
    x = np.random.default_rng(2).random((30, 20))
    np.save(machine.qc.folder / "big.npy", x)
    script = SQUARES + 'x = single(load("big.npy"))\nprint numel(x)\nsave("y.npy", x + 1)'
    run = machine.with_opencl(doubles=0).run(script)
    assert "host: runs on the CPU: this kernel needs doubles, which opencl:0 does not have" in run.stderr
    assert launches(machine)
    np.testing.assert_array_equal(np.load(machine.qc.folder / "y.npy"), x.astype(np.float32) + 1)
    assert machine.devices()["opencl:0"].endswith("has no doubles")
    assert "needs doubles" in machine.run(script, "opencl", status=1).stderr


def test_a_gpu_without_doubles_is_passed_over_if_all_scalars_are_doubles(machine):
    run = machine.qc.script(
        SQUARES, "--double", "--explain", device="auto", env=machine.with_opencl(doubles=0).env
    )
    assert run.stdout == TOTAL and "which --double needs" in run.stderr and not launches(machine)


def test_ranges_of_floats_need_no_doubles(machine):
    script = """
        y = vec[int](8)
        function [] = __kernel__ count(step:scalar, pos:int)
            for t = 0..step..pos
                y[pos] += 1
            end
            for t = floor(pos * step * 5)..7
                y[pos] += 100
            end
        end
        parallel_do(8, 0.1, count)
        print y"""
    counts = [10 * i + 1 + 100 * (8 - i // 2) for i in range(8)]
    assert machine.with_opencl(doubles=0).run(script, "opencl").stdout == f"{counts}\n".replace(" ", "")


BLOCKS = """
y = vec[int](512)
function [] = __kernel__ count(pos:int, blkdim:int)
    syncthreads
    y[pos] += blkdim
end
"""


def test_groups_keep_to_what_the_driver_allows_a_kernel(machine):
    assert machine.with_opencl(kernel_threads=16).run(SQUARES, "opencl").stdout == TOTAL
    assert set(launches(machine)) == {"launch of 16 threads"}


@pytest.mark.parametrize("device", ["opencl", "auto"])
def test_the_default_block_and_the_library_do_with_smaller_groups(machine, device):
    script = BLOCKS + "parallel_do(512, count)\nprint min(y), max(y), sort(mod(0..1199, 7))[[171, 172]]"
    assert machine.with_opencl(kernel_threads=16).run(script, device).stdout == "16 16 [0,1]\n"


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"kernel_threads": 16}, "in blocks of at most 16 positions"),
        ({"device_threads": 64}, "is 64 positions"),
    ],
)
def test_the_cpu_takes_a_block_that_is_too_large_for_the_gpu(machine, settings, reason):
    script = SQUARES + BLOCKS + "parallel_do([[512], [256]], count)\nprint min(y), max(y)"
    assert machine.with_opencl(**settings).run(script).stdout == TOTAL + "256 256\n"
    assert reason in machine.run(script, "opencl", status=1).stderr


def test_the_largest_block_does_not_change_with_the_device(machine):
    script = "print max_block_size(512)" + SQUARES + BLOCKS + "parallel_do(512, count)\nprint max(y)"
    assert machine.with_opencl(device_threads=64).run(script).stdout == f"64\n{TOTAL}64\n"


@pytest.mark.unsanitized
@pytest.mark.parametrize(("frames", "moves"), [(1, False), (4, True)])
def test_a_loop_that_only_a_gpu_runs_in_parallel_counts_too(machine, frames, moves):
    script = f"""
        n = 1500; s = mat[int](n + 1, n + 1)
        function [] = integrate()
            for i = 0..n-1
                row = 0
                for j = 0..n-1
                    row += mod(i + j, 3) + mod(i * j, 2)
                    s[i+1, j+1] = s[i, j+1] + row
                end
            end
        end
        for frame = 1..{frames}; tic(); integrate(); end
        print s[n, n]"""
    assert machine.with_cuda().with_usual_thresholds().run(script).stdout == f"{1500**2 + 750**2}\n"
    assert bool(launches(machine)) == moves


FILTER = """
x = ones({side}, {side}); y = uninit(size(x))
function [] = __kernel__ blur(x:mat'mirror, pos:ivec2)
    total = 0.0
    for i = -{radius}..{radius}
        for j = -{radius}..{radius}
            total += x[pos + [i, j]]
        end
    end
    y[pos] = total
end
for frame = 1..{frames}
    parallel_do(size(x), x, blur)
    print y[0, 0]
    {pause}
end
"""


@pytest.mark.parametrize(
    ("side", "radius", "frames", "pause", "moves"),
    [
        (512, 5, 1, "", False),
        (64, 1, 300, "tic()", False),
        (2048, 3, 4, "", False),
        (2048, 3, 2, "tic()", False),
        (2048, 3, 4, "tic()", True),
        (1024, 40, 1, "", True),
    ],
)
@pytest.mark.unsanitized
def test_a_gpu_starts_only_for_work_that_repays_it(machine, side, radius, frames, pause, moves):
    script = FILTER.format(side=side, radius=radius, frames=frames, pause=pause)
    machine.with_cuda().with_usual_thresholds()
    run = machine.qc.script(script, "--threads", 1, device="auto", env=machine.env)
    assert run.stdout == f"{(2 * radius + 1) ** 2}\n" * frames
    assert ("cuInit" in machine.log) == moves
