"""Instances, arrays of them and cell matrices, in all that surrounds the language."""

import ctypes
import json
import re
import subprocess

import numpy as np
import pytest
import scipy.io
from conftest import ROOT
from embed.opencl_host import launch
from numpy.testing import assert_array_equal

PARTICLES = ROOT / "tests/embed/particles.q"
CLASSES = PARTICLES.read_text() + "type node : mutable class\n value : int\n next : ^node\nend\n"
PARTICLE = np.dtype([("mass", "f4"), ("v", "f4", 2), ("at", [("x", "f4"), ("y", "f4")]), ("hits", "i4")])
GRAVITY, DT = np.float32([2, -8]), 0.5


def swarm(n=301):
    """Particles and their drag, of numbers on which float32 is exact."""
    numbers = np.random.default_rng(0).integers(1, 5, (7, n))
    p = np.zeros(n, PARTICLE)
    for column, values in zip(columns(p).values(), numbers, strict=False):
        column[:] = values
    return p, numbers[6].astype(np.float32)


def columns(p):
    v, at = p["v"], p["at"]
    names = "mass v[0] v[1] at.x at.y hits".split()
    return dict(zip(names, [p["mass"], v[:, 0], v[:, 1], at["x"], at["y"], p["hits"]], strict=True))


def stepped(p, drag):
    p = p.copy()
    p["hits"] += 1
    p["v"] = p["v"] * drag[:, None] + GRAVITY * DT
    p["at"]["x"] += p["v"][:, 0] * DT
    p["at"]["y"] += p["v"][:, 1] * DT
    return p, (p["mass"] * (p["v"] ** 2).sum(1) / 2).sum()


def manifest(qc, text):
    (qc.folder / "k.q").write_text(text)
    qc("compile", "--manifest", "k.q")
    return json.loads((qc.folder / "k.json").read_text())["kernels"]


def arrays_of(kernel):
    arrays = [each for each in kernel["arguments"] if each["role"].startswith("array")]
    return {each["name"]: (each["type"], len(each["shape"])) for each in arrays}


def values_of(kernel):
    values = [each for each in kernel["parameters"] if each["is"] == "value"]
    return {each["of"]: (each["type"], each.get("fixed")) for each in values}


def test_an_opencl_host_launches_a_particle_kernel(qc):
    [kernel] = manifest(qc, CLASSES)
    p, drag = swarm()
    arrays = {f"p.{name}": column.copy() for name, column in columns(p).items()}
    world = {"w.gravity": GRAVITY, "w.dt": DT, "w.drag": drag}
    outputs = launch((qc.folder / "k.cl").read_bytes(), kernel, p.shape, **arrays, **world)
    expected, energy = stepped(p, drag)
    assert outputs["total"] == energy
    assert_array_equal(list(arrays.values()), list(columns(expected).values()))


def test_c_passes_the_fields_in_the_order_of_their_class(qc, tmp_path):
    qc("compile", "--target", "object", "-o", "k.o", PARTICLES)
    (tmp_path / "k.c").write_text('#include "k.h"\nvoid* const entry = (void*)k_step;\n')
    subprocess.run("cc -shared -fPIC -o k.so k.c k.o -lm".split(), cwd=tmp_path, check=True)
    step = ctypes.CFUNCTYPE(ctypes.c_int)(
        ctypes.c_void_p.in_dll(ctypes.CDLL(tmp_path / "k.so"), "entry").value
    )
    p, drag = swarm()
    arrays, total = [column.copy() for column in columns(p).values()], ctypes.c_float()

    def passed(*arrays):
        return [part for x in arrays for part in (ctypes.c_void_p(x.ctypes.data), len(x))]

    assert (
        step(len(p), *passed(*arrays, GRAVITY), ctypes.c_float(DT), *passed(drag), ctypes.byref(total)) == 0
    )
    expected, energy = stepped(p, drag)
    assert total.value == energy
    assert_array_equal(arrays, list(columns(expected).values()))


JOB = """type job : mutable class
    gain : scalar
    source : mat
    target
    shape : function
end
"""


def test_fields_are_followed_through_constructors_methods_and_named_arguments(qc):
    [kernel] = manifest(
        qc,
        JOB
        + """function j = job(n : int)
            j = job(source := zeros(n, n), gain := 2)
        end
        function [] = run(self : job, unused = 0, bias = 0)
            parallel_do(size(self.source), __kernel__ (pos) -> _
                self.target[pos[0], pos[1], 1] = self.shape(self.gain * self.source[pos]) + bias)
        end
        j = job(int(toc()))
        alias = j
        alias.target = cube[uint8](9, 9, 2)
        alias.shape = __device__ (x) -> sqrt(x)
        j.run(bias := 7)""",
    )
    assert arrays_of(kernel) == {"self.source": ("float32", 2), "self.target": ("uint8", 3)}
    assert values_of(kernel) == {"self.gain": ("float32", None), "bias": ("int32", 7)}
    assert "sqrt" in (qc.folder / "k.cl").read_text()


def test_two_instances_do_not_share_what_is_assigned_to_their_fields(qc):
    [kernel] = manifest(
        qc,
        JOB
        + """a = job(); b = job(); a.source = zeros(5, 5); b.source = ones(5, 5); c = copy(a)
        parallel_do([5, 5], __kernel__ (pos) -> a.source[pos] = b.source[pos] + c.source[pos])""",
    )
    assert set(arrays_of(kernel)) == {"a.source", "b.source", "c.source"}


def test_a_number_of_a_constant_instance_is_a_parameter_unless_it_gives_a_size(qc):
    [kernel] = manifest(
        qc,
        """type setup : class; n : int; gain : scalar; end
        s = setup(3, 0.5); y = zeros(99)
        parallel_do(99, __kernel__ (pos) -> y[pos] = s.gain * sum(ones(s.n)))""",
    )
    assert values_of(kernel) == {"s.n": ("int32", 3), "s.gain": ("float32", None)}


def test_a_generic_function_gets_a_kernel_for_each_type(qc):
    kernels = manifest(
        qc,
        """function y = doubled[T](x : vec[T])
            y = vec[T](numel(x))
            parallel_do(numel(x), __kernel__ (pos) -> y[pos] = T(2) * x[pos])
        end
        a = 1; a = b = vec[int16](99)
        doubled(a); doubled(vec[double](99))""",
    )
    assert [arrays_of(kernel)["y"] for kernel in kernels] == [("int16", 1), ("float64", 1)]


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (
            "j : job, pos : int) -> j.target[pos] = 1",
            "field `target` of `job` cannot be inferred.*`target : mat`",
        ),
        ("p, pos : int) -> p[pos].gain = 1", r"type of `p` cannot be inferred.*`p : vec\[some_class\]`"),
    ],
)
def test_what_cannot_be_inferred_is_asked_for(qc, kernel, message):
    (qc.folder / "k.q").write_text(f"{JOB}k = __kernel__ ({kernel}")
    assert re.search(message, qc("compile", "k.q", status=1).stderr, re.S)
    assert qc("check", "k.q").stderr == ""


def test_check_follows_a_tree_that_doubles(qc):
    (qc.folder / "k.q").write_text(
        "type pair : class; a; b; end\nt = pair(1, 2)\n"
        + "for i = 1..9; t = pair(t, t); end\n" * 20
        + "u = copy(t)"
    )
    assert qc("check", "k.q", timeout=120).stderr == ""


def test_check_looks_into_a_kernel_of_instances(qc):
    (qc.folder / "k.q").write_text(
        CLASSES + "p = vec[particle](9)\nparallel_do(9, __kernel__ (pos) -> p[pos].mas = 1)"
    )
    assert "`mas`" in qc("check", "k.q", status=1).stderr


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("print particle(1, hits := 2)", "particle(mass=1,v=[0,0],at=point(x=0,y=0),hits=2)"),
        (
            'print sprintf("%s|%d", point(1, 2), nullptr), num2str(node(3))',
            "point(x=1,y=2)|nullptr node(value=3,next=nullptr)",
        ),
        ("p = mat[point](2, 1); p[1, 0] = point(1, 2); print p", "[[point(x=0,y=0)],\n [point(x=1,y=2)]]"),
        ("print vec[point](0)", "[]"),
        (
            "a = node(1); a.next = node(2, a); print a; a.next = nullptr",
            "node(value=1,next=node(value=2,next=...))",
        ),
        (
            "a = nullptr; for i = 1..99999; a = node(0, a); end; print a",
            "node(value=0,next=" * 64 + "..." + ")" * 64,
        ),
        ("a = node(1, node(2)); print `a, a'", "`node(value=1,next=node(value=2,next=nullptr)),node(...)'"),
        ('c = reshape(`1, 2, 3, "a", 5, 6\', 2, 3); print c', "``1,2,3',\n `\"a\",5,6''"),
        ("print transpose(reshape(`1, 2, 3, 4, 5, 6', 2, 3))", "``1,4',\n `2,5',\n `3,6''"),
        ("print lincell(copy(reshape(`1, 2, 3, 4', 2, 2))), size(copy(cell(2, 3)))", "`1,2,3,4' [2,3]"),
        (
            'c = reshape(`"1", "2", "3", "4"\', 2, 2); print size(strtrim(c)), str2double(c)',
            "[2,2] [[1,2],\n [3,4]]",
        ),
        ('p = vec[point](2); print fieldnames(p), isfield(p, "y"), isfield(p, "z")', '`"x","y"\' 1 0'),
        ('print type(vec[point](2), "vec[point]"), type(point(), "point"), fieldnames(nullptr)', "1 1 `'"),
        (
            "p = vec[point](6); p[4] = point(7); q = reshape(p, 2, []); p[4] = point(); print q.x",
            "[[0,0,0],\n [0,7,0]]",
        ),
    ],
    ids=range(14),
)
def test_printing_and_the_library(qc, code, text):
    assert qc.script(CLASSES + code).stdout == text + "\n"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("repmat(vec[point](2), 2)", "not a vec[point] of size [1,2]"),
        ("horzcat(cell(2, 2), 1)", "not a cell of size [2,2]"),
        ("reshape(cell(2, 2), 3)", "they have 4 and 3 elements"),
        ('imwrite("a.tif", cell(2, 2))', "one row of images"),
        ('t = object(); t.c = cell(2, 2); writetable("a.csv", t)', "must be a vector"),
        ('writetable("a.csv", mat[point](2, 2))', "must be a vector"),
        ('writetable("a.csv", nullptr)', "must be a table"),
        ('volwrite("a.tif", zeros(2, 2, 2), vec[point](2))', "not a vec[point]"),
    ],
)
def test_the_library_refuses_what_would_lose_something(qc, code, message):
    assert message in qc.script(CLASSES + code, status=1).stderr


def test_a_table_of_instances(qc):
    qc.script(
        CLASSES + 'p = vec[particle](2); p[1] = particle(1, [2, 3], point(4, 5), 6); writetable("p.csv", p)'
    )
    assert (qc.folder / "p.csv").read_text().split() == [
        "mass,v[0],v[1],at.x,at.y,hits",
        "0,0,0,0,0,0",
        "1,2,3,4,5,6",
    ]


def test_mat_files(qc):
    printed = qc.script(
        CLASSES
        + """o = object(); o.list = node(1, node(2)); o.p = vec[particle](3)
        o.p[1] = particle(1, [2, 3], point(4, 5), 6)
        o.c = reshape(`0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11', 2, 3, 2)
        save("o.mat", o); save("p.mat", o.p)
        c = load("o.mat").c
        print size(c), lincell(c), load("p.mat").at.y"""
    ).stdout
    assert printed == "[2,3,2] `0,1,2,3,4,5,6,7,8,9,10,11' [0,5,0]\n"
    o = scipy.io.loadmat(qc.folder / "o.mat", simplify_cells=True)
    assert_array_equal(o["c"], np.arange(12).reshape(2, 3, 2))
    assert_array_equal(o["p"]["v"], [[0, 0], [2, 3], [0, 0]])
    assert_array_equal(o["p"]["at"]["x"], [0, 4, 0])
    assert o["list"]["next"]["value"] == 2 and o["list"]["next"]["next"].size == 0


def test_a_cell_array_of_another_writer_stays_flat(qc):
    scipy.io.savemat(qc.folder / "c.mat", {"c": np.arange(6).reshape(2, 3).astype(object)})
    printed = qc.script('c = load("c.mat"); print c; print transpose(reshape(c, 3, 2))').stdout
    assert printed == "`0,3,1,4,2,5'\n``0,1,2',\n `3,4,5''\n"


def test_the_prompt(qc):
    entries = """% A place.
        type point : mutable class
            x : scalar
        end
        function y = twice(self : point); y = 2 * self.x; end
        point(4)
        help point
        vec[point](1000)
        cell(2, 2)
        type point : class
            x : int
            name : string
        endtype
        a = point(2, "b")
        a
        :vars
        """
    lines = qc(stdin=re.sub(r"(?m)^ {8}", "", entries)).stdout.splitlines()
    assert lines[:4] == [
        "point(x=4)",
        "mutable class point(x : scalar), defined at <input 1>:2",
        " A place.",
        "methods: twice",
    ]
    assert lines[4:26] == [
        "vec[point] of size [1,1000]",
        *(f"  [{i}] = point(x=0)" for i in range(20)),
        "  ...",
    ]
    assert lines[26:31] == ["cell of size [2,2]", *(f"  [{i},{j}] = []" for i in (0, 1) for j in (0, 1))]
    assert lines[31:35] == ["point with 2 fields", "  .x = 2", '  .name = "b"', "a      point with 2 fields"]
    assert "point  class point(x : int, name : string)" in lines
