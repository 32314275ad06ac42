"""The choice of device, as a Python program meets it."""

import os
import subprocess
import sys
from textwrap import dedent

from python_package import FOLDER

pytest_plugins = ["mock_drivers"]

START = """
import ctypes, numpy as np, qc
m = qc.loads("f = x -> x * 2 + 1")
"""


def run(machine, program):
    env = os.environ | machine.env | {"PYTHONPATH": str(FOLDER)}
    return subprocess.check_output([sys.executable, "-c", START + dedent(program)], env=env, text=True)


def test_a_call_leaves_the_current_context_as_it_was(machine):
    program = """
        driver, found = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        m = qc.loads("f = n -> sum(ones(n, n) * 2)")
        for context in (None, 7):
            driver.cuCtxSetCurrent(ctypes.c_void_p(context))
            total = m.f(100)
            driver.cuCtxGetCurrent(ctypes.byref(found))
            print(total, found.value)"""
    assert run(machine.with_cuda(), program) == "20000.0 None\n20000.0 7\n"
    assert "launch on card 0" in machine.log


def test_light_work_on_the_callers_arrays_stays_on_the_cpu(machine):
    program = """
        x = np.ones((4096, 4096), np.float32)
        print({float(m.f(x)[5, 5]) for _ in range(20)}, repr(m).split()[-1])"""
    assert run(machine.with_cuda().with_usual_thresholds(), program) == "{3.0} cpu>\n"
    assert not machine.log


def test_a_forked_child_stays_on_the_cpu_if_its_parent_has_started_a_gpu(machine):
    program = """
        import os
        other = qc.loads("", device="cuda")
        if os.fork() == 0:
            print(m.sum(m.f(m.ones(300, 300))), m.sum(m.rand(300, 300)) > 0, repr(m).split()[-1], flush=True)
            os._exit(0)
        os.wait()"""
    assert run(machine.with_cuda(), program) == "270000.0 True cpu>\n"


def test_threads_may_use_all_cores_although_the_first_caller_was_bound_to_one(machine):
    program = """
        import os, threading
        def bound():
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
            m.f(m.rand(2000, 2000))
        thread = threading.Thread(target=bound)
        thread.start()
        thread.join()
        m.f(m.rand(2000, 2000))
        tasks = set(map(int, os.listdir("/proc/self/task"))) - {thread.native_id}  # It outlives join().
        print(len({frozenset(os.sched_getaffinity(task)) for task in tasks}))"""
    assert run(machine.with_usual_thresholds(), program) == "1\n"
