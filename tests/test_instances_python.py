"""Instances, arrays of them and cell matrices, in the Python package."""

import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from python_package import qc as package
from qc.dask import map_kernel
from test_instances_outside import CLASSES, DT, GRAVITY, PARTICLE, stepped, swarm


@pytest.fixture
def m(device):
    more = """type bag : dynamic class; n : int; end
        type speed : class; x : scalar; y : scalar; end
        function [] = push(self : particle, by = 1.0, times = 1); self.v[1] += by * times; self.hits += 1; end
        function [] = tag(b); b.name = "new"; end
        function [] = link(a, b); a.next = b; end
        function y = first(p : vec[speed]); y = type(p); end
        same = x -> x; kind = x -> type(x); equal = (a, b) -> a == b; corner = c -> c[1, 0]
        none = nullptr; chain = node(1, node(2)); points = mat[point](2, 3); grid = cell(2, 2)
        points[1, 2] = point(3, 4); grid[1, 0] = "a"
        """
    return package.loads(CLASSES + more, device=device)


def test_python_launches_a_particle_kernel_in_place(m):
    p, drag = swarm()
    expected, energy = stepped(p, drag)
    assert package.parallel_do(len(p), p, m.world(GRAVITY, drag=drag, dt=DT), m.step) == energy
    assert_array_equal(p, expected)
    assert_array_equal(m.same(p[::-2]), expected[::-2])
    p.flags.writeable = False
    with pytest.raises(package.Error, match="read-only"):
        package.parallel_do(len(p), p, m.world(), m.step)


def test_python_sees_what_a_call_does_to_an_instance(m):
    q = m.particle(2, at=m.point(y=1))
    assert repr(q.at) == "point(x=0.0, y=1.0)" and q.at == m.point(0, 1) != m.speed(0, 1)
    m.push(q, times=3)
    assert (q.hits, list(q.v), m.energy(q)) == (1, [0, 3], 9)
    q.mass = 4
    assert m.energy(q) == 18
    assert m.equal(q, q) and not m.equal(q, m.copy(q)) and m.same(q) is q
    head, tail = m.node(1), m.node(2)
    m.link(head, tail)
    assert head.next is tail
    b = m.bag(3)
    m.tag(b)
    assert vars(b) == vars(m.copy(b)) == {"n": 3, "name": "new"}


def test_values_keep_their_kind_in_python_and_in_a_pickle(m):
    for each in (m, pickle.loads(pickle.dumps(m))):
        assert each.none is None and each.kind(None) == "nullptr"
        assert each.chain == each.node(1, each.node(2, None))
        assert each.points.shape == (2, 3) and each.points[1, 2].item() == (3, 4)
        assert each.grid[1, 0] == each.corner(each.grid) == "a"
    assert m.first(m.points[0]) == "vec[speed]"


def test_python_is_told_what_does_not_fit(m):
    wrong = {
        "no class has just z": np.zeros(2, [("z", "f4")]),
        "cannot tell whether": m.points,
        "needs the dtype": np.zeros(2, [("mass", "f8"), *PARTICLE.descr[1:]]),
        "one record": swarm()[0][0],
        "comes from a class": package.Instance(x=1),
    }
    for message, value in wrong.items():
        with pytest.raises(TypeError, match=message):
            m.same(value)
    q = m.point()
    q.z = 1
    with pytest.raises(package.Error, match="`z`"):
        m.same(q)
    with pytest.raises(package.Error, match="`mas`"):
        m.particle(mas=1)
    with pytest.raises(package.Error, match="no class `node`"):
        package.loads("f = x -> x").f(m.chain)


def test_dask_takes_an_instance():
    m = package.loads(
        CLASSES + "k = __kernel__ (x : vec, by : point, pos : int) -> x[pos] = x[pos] * by.x + by.y"
    )
    x = da.arange(100, chunks=30, dtype=np.float32)
    assert_array_equal(map_kernel(100, x, m.point(2, 1), m.k), np.arange(100) * 2 + 1)
    p = swarm()[0]
    with pytest.raises(package.Error, match=r"writes to `p\."):
        map_kernel(len(p), p, m.world(), m.step)
