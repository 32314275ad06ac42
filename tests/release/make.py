"""Fills this folder from a release: python3 make.py SOURCE BUILD, with its checkout and its build folder."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from contents import ARRAYS, IMAGES, PAGES, TABLE, type_name

HERE = Path(__file__).resolve().parent
PICKLE = """
import pickle, numpy as np, qc
m = qc.loads('''
gain = 2
weights = [0, 0, 0]
label = "none"
function [s:scalar] = __kernel__ weigh(x:vec, y:vec, pos:int)
    y[pos] = gain * weights[mod(pos, 3)] * x[pos]
    s += y[pos]
end
function y = third(x); y = gain * x / 3; end
''', "weights.q", device="cpu", double=True)
m.gain, m.weights, m.label = 5, np.array([0.5, 1.5, 2.5]), "set from Python"
open("module.pickle", "wb").write(pickle.dumps((m, m.third), 4))
"""


def case_digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def copy_programs(source):
    folder = HERE / "programs"
    folder.mkdir(exist_ok=True)
    shutil.copy(source / "runtime/api/qc.h", folder)
    for name in ("api.c", "object.c", "check.h", "kernels.q", "opencl_host.py"):
        shutil.copy(source / "tests/embed" / name, folder)
    for page in ("python", "dask"):
        example = re.search("```python\n(.*?)```", (source / f"docs/{page}.md").read_text(), re.S)[1]
        (folder / f"{page}_example.txt").write_text(example)


def list_cases(source):
    cases = source / "tests/cases"
    paths = sorted(path for path in cases.rglob("*") if path.is_file())
    (HERE / "cases.txt").write_text("".join(f"{case_digest(p)} {p.relative_to(cases)}\n" for p in paths))


def write_files(build, inputs):
    def given(array):
        path = inputs / f"{len(list(inputs.iterdir()))}.npy"
        np.save(path, array)
        return f'load("{path}")'

    def run(*command, **options):
        subprocess.run(command, cwd=folder, check=True, **options)

    folder = HERE / "written"
    folder.mkdir(exist_ok=True)
    lines = [f'imwrite("{name}", {given(x)}, "{type_name(x)}")' for name, x in IMAGES.items()]
    lines += [f'imwrite("pages.tif", `{given(PAGES[0])}, {given(PAGES[1])}\', "uint16")']
    lines += [f'csvwrite("table.csv", {given(TABLE)})', 'o = object(); o.label = "text"']
    lines += [f'o.of_{name} = {given(x)}; save("{name}.npy", o.of_{name})' for name, x in ARRAYS.items()]
    run(build / "bin/qc", "--device", "cpu", "--double", "-e", "\n".join([*lines, 'save("all.mat", o)']))
    shutil.copy(HERE / "programs/kernels.q", folder)
    run(build / "bin/qc", "compile", "--manifest", "kernels.q")
    (folder / "kernels.q").unlink()
    run(sys.executable, "-c", PICKLE, env=os.environ | {"PYTHONPATH": str(build / "python")})


if __name__ == "__main__":
    source, build = (Path(argument).resolve() for argument in sys.argv[1:])
    copy_programs(source)
    list_cases(source)
    with tempfile.TemporaryDirectory() as scratch:
        write_files(build, Path(scratch))
