"""A write to a PyTorch tensor raises its version. Tested with a stand-in, and with PyTorch if present."""

import importlib.util
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from python_package import qc

PROGRAM = """
type holder : mutable class
    x : vec
end
kept = object()
double_all = __kernel__ (x:vec, y:vec, pos:int) -> y[pos] = 2 * x[pos]
function [] = store(x, y); y[1] = x[0]; end
function [] = scale(x, y); y *= x; end
function [] = loop(x, y); for i = 0..numel(y) - 1; y[i] = x[i] + 1; end; end
function [] = launch(x, y); parallel_do(numel(y), x, y, double_all); end
function [] = in_cell(c); store(c[0], c[1]); end
function [] = in_object(o); store(o.x, o.y); end
function [] = in_instance(x, h); store(x, h.x); end
function [] = give_up(x, y); launch(x, y); error("half way"); end
function [] = spin(x, y); store(x, y); while 1; pause(0.001); end; end
function [] = keep(x); kept.x = x; end
function [] = write_kept(); kept.x[0] = 9; end
function [a, b, c] = read(x, y)
    a = x; b = `sort(y), y'; c = sum(x .* y) + sum(abs(fft1(x))) + max(y[1..2])
end
"""


class StandIn:
    """As much of torch.Tensor as qc asks for."""

    __torch_dispatch__ = None
    requires_grad = False
    is_conj = is_neg = is_inference = lambda self: False

    def __init__(self, array, base=None):
        self.array, self.base, self._version = array, base or self, 0
        self.__dlpack_device__ = array.__dlpack_device__

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __getitem__(self, index):
        return StandIn(self.array[index], self.base)

    def tolist(self):
        return self.array.tolist()

    def increment_version(self):
        self.base._version += 1


def stand_in():
    sys.modules["torch"] = SimpleNamespace(
        Tensor=StandIn,
        from_dlpack=lambda capsule: capsule,
        autograd=SimpleNamespace(graph=SimpleNamespace(increment_version=StandIn.increment_version)),
    )
    return lambda: StandIn(np.arange(1, 9, dtype="f4"))


def check_versions(new, device):
    m = qc.loads(PROGRAM, device=device)

    def in_instance(x, y):
        holder = m.holder([0.0])
        holder.x = y
        m.in_instance(x, holder)

    def give_up(x, y):
        with pytest.raises(qc.Error, match="half way"):
            m.give_up(x, y)

    def interrupt(x, y):
        def when_written():
            while y.tolist()[1] != 1:
                time.sleep(0.001)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=when_written, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            m.spin(x, y)

    writes = [
        *(m.store, m.scale, m.loop, m.launch, in_instance, give_up),
        lambda x, y: qc.parallel_do(8, x, y, m.double_all),
        lambda x, y: m.store(y=y, x=x),
        lambda x, y: m.launch(x[::2], y[::2]),
        lambda x, y: m.launch(x[2:], y[2:]),
        lambda x, y: m.in_cell([x, y]),
        lambda x, y: m.in_object({"x": x, "y": y}),
        *([interrupt] if device == "cpu" else []),
    ]
    for number, write in enumerate(writes):
        x, y = new(), new()
        write(x, y)
        assert (y.tolist() != x.tolist(), y._version > 0, x._version) == (True, True, 0), number

    x, y = new(), new()
    m.read(x, y)
    m.read(x[::2], y[::2])
    m.keep(x)
    m.write_kept()
    m.kept = y
    with pytest.raises(qc.Error, match="left unchanged"):
        m.store(x[:4], x[1:5])
    assert (x._version, y._version, x.tolist()) == (0, 0, new().tolist())


def test_versions_of_a_stand_in():
    # In a process of its own, since qc looks PyTorch up only once.
    subprocess.run([sys.executable, __file__], check=True, timeout=120)


@pytest.fixture(params=["cpu", "cuda"])
def place(request):
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is too large to be a requirement")
    import torch

    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA device")
    return torch, request.param


def test_versions_of_real_tensors(place):
    torch, device = place
    check_versions(lambda: torch.arange(1.0, 9.0, device=device), device)


def test_backward_refuses_values_that_qc_has_written(place):
    torch, device = place
    m = qc.loads(PROGRAM, device=device)
    weights = torch.ones(4, device=device, requires_grad=True)
    x = torch.arange(4.0, device=device)
    loss = (weights * weights * x).sum()
    m.read(x, weights.detach())
    loss.backward()
    assert weights.grad.tolist() == [0, 2, 4, 6]
    # The last passes the same elements twice, under two versions.
    for write in [lambda: m.launch(x, weights.detach()), lambda: m.launch(x.data, x)]:
        loss = (weights * weights * x).sum()
        write()
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()


def test_an_inference_tensor_is_written(place):
    torch, device = place
    m = qc.loads(PROGRAM, device=device)
    with torch.inference_mode():
        x = torch.ones(2, device=device)
        m.launch(x, x)
    m.launch(x, x)
    assert x.tolist() == [4, 4]


if __name__ == "__main__":
    check_versions(stand_in(), "cpu")
