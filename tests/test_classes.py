"""Whole programs with classes against NumPy, and what their loops and kernels become."""

import heapq
import os
import re

import numpy as np
import pytest
from conftest import ROOT

# Real sizes are 10 or more.
SCALE = int(os.environ.get("QC_TEST_SCALE", "1"))
COMPILE = ("--disable-pass", "loop-costs", "--explain")


def run(qc, device, text, *flags, **arrays):
    """Loads the arrays into variables, and gives what the script leaves in `result`, and its messages."""
    for name, array in arrays.items():
        np.save(qc.folder / f"{name}.npy", array)
    loads = "; ".join(f'{name} = load("{name}.npy")' for name in arrays)
    done = qc.script(f'{loads}\n{text}\nsave("result.npy", result)', *flags, device=device)
    return np.load(qc.folder / "result.npy"), done.stderr


def uniform(*shape):
    return np.random.default_rng(shape).random(shape, dtype=np.float32)


def assert_compiled(device, messages, pattern):
    assert device == "reference" or re.search(pattern, messages), messages


def test_nbody_example_follows_numpy(qc, device):
    n = 40 if device == "reference" else 700 * min(SCALE, 4)
    start = uniform(n, 7)
    result, messages = run(
        qc,
        device,
        f"""import "{ROOT}/examples/nbody.q"
        stars = vec[particle](size(start, 0))
        stars.position = start[:, 0..2]
        stars.velocity = start[:, 3..5]
        stars.mass = start[:, 6] / numel(stars)
        leapfrog(stars, 0.01, 3)
        result = stars.position""",
        *COMPILE,
        start=start,
    )
    x, v, mass = start[:, :3].astype(float), start[:, 3:6].astype(float), start[:, 6] / n
    for _ in range(3):
        x = x + 0.005 * v
        d = x[None] - x[:, None]
        v = v + 0.01 * (d * (mass * ((d**2).sum(2) + 0.05**2) ** -1.5)[..., None]).sum(1)
        x = x + 0.005 * v
    np.testing.assert_allclose(result, x, atol=1e-6)
    assert_compiled(device, messages, "in parallel")


def test_nbody_example_keeps_its_energy(qc):
    output = qc("--device", "cpu", ROOT / "examples/nbody.q", "stars.png", 300, 50).stdout
    before, after = map(float, re.findall(r"-[\d.]+", output))
    assert after == pytest.approx(before, rel=1e-3)


def test_ray_tracer(qc, device):
    side = 24 * SCALE
    balls = uniform(12, 5) * np.float32([4, 4, 2, 0.6, 1]) + np.float32([-2, -2, 5, 0.3, 0])
    result, _ = run(
        qc,
        device,
        f"""type sphere : class
            centre : vec3
            radius : scalar
            albedo : scalar
        end
        type hit : mutable class
            distance : scalar
            ball : sphere
        end
        type scene : class
            spheres : vec[sphere]
            light : vec3
        end
        function t = __device__ meet(self : sphere, direction : vec3)
            along = dotprod(self.centre, direction)
            gap = self.radius^2 - dotprod(self.centre, self.centre) + along^2
            t = gap < 0 ? inf : along - sqrt(gap)
        end
        function nearest = __device__ trace(self : scene, direction : vec3)
            nearest = hit(distance := inf)
            for k = 0..numel(self.spheres)-1
                t = self.spheres[k].meet(direction)
                if t < nearest.distance
                    nearest.distance = t
                    nearest.ball = self.spheres[k]
                end
            end
        end
        world = scene(vec[sphere](12), [0.6, 0.0, -0.8])
        for k = 0..11
            world.spheres[k] = sphere(balls[k, 0..2], balls[k, 3], balls[k, 4])
        end
        result = zeros({side}, {side})
        function [] = __kernel__ render(image : mat, world : scene, pos : ivec2)
            ray = [pos[0] / {side} - 0.5, pos[1] / {side} - 0.5, 1]
            ray /= norm(ray)
            h = world.trace(ray)
            if h.distance < inf
                normal = (h.distance * ray - h.ball.centre) / h.ball.radius
                image[pos] = h.ball.albedo * dotprod(normal, world.light)
            end
        end
        parallel_do(size(result), result, world, render)""",
        balls=balls,
    )
    rays = np.dstack([*(np.indices((side, side)) / side - 0.5), np.ones((side, side))])
    rays /= np.linalg.norm(rays, axis=2, keepdims=True)
    centres, radii, albedos = balls[:, :3].astype(float), balls[:, 3], balls[:, 4]
    along = rays @ centres.T
    gap = radii**2 - (centres**2).sum(1) + along**2
    t = np.where(gap < 0, 1e9, along - np.sqrt(abs(gap)))
    k, distance = t.argmin(2), t.min(2)
    shade = albedos[k] * ((distance[..., None] * rays - centres[k]) @ [0.6, 0, -0.8]) / radii[k]
    # Where a ray grazes a sphere, rounding decides.
    is_clear = (abs(gap) > 1e-3).all(2)
    assert (distance < 1e9).mean() > 0.2
    np.testing.assert_allclose(result[is_clear], np.where(distance < 1e9, shade, 0)[is_clear], atol=2e-3)


@pytest.mark.parametrize("walk", ["kernel", "loops"])
def test_statistics_of_labels(qc, device, walk):
    shape = (37 * SCALE, 41 * SCALE)
    image = (uniform(*shape) * 16).astype(np.int32)
    labels = (uniform(shape[0], shape[1], 1)[..., 0] * 23).astype(np.int32)
    body = """k = labels[i, j]; all[k].area += 1; all[k].total += image[i, j]
              all[k].box.low __= [i, j]; all[k].box.high ^^= [i, j]"""
    walks = {
        "kernel": f"parallel_do(size(image), __kernel__ (pos : ivec2) -> ([i, j] = pos; {body}))",
        "loops": f"for i = 0..size(image, 0)-1; for j = 0..size(image, 1)-1; {body}; end; end",
    }
    result, messages = run(
        qc,
        device,
        f"""type bounds : mutable class
            low : ivec2
            high : ivec2
        end
        type region : mutable class
            area : int
            total : int64
            box : bounds
        end
        all = vec[region](23)
        all.box.low = 1000000
        {walks[walk]}
        result = horzcat(transpose(all.area), transpose(all.total), all.box.low, all.box.high)""",
        *COMPILE,
        image=image,
        labels=labels,
    )
    places = [np.argwhere(labels == k) for k in range(23)]
    expected = [[len(at), image[tuple(at.T)].sum(), *at.min(0), *at.max(0)] for at in places]
    np.testing.assert_array_equal(result, expected)
    assert_compiled(device, messages, r": (kernel|parallel): ")


def test_shortest_paths_with_a_heap_of_instances(qc, device):
    side = 20 * SCALE
    cost = (1 + 9 * uniform(side, side)).astype(np.int32)
    result, messages = run(
        qc,
        device,
        """type entry : class
            key : int
            at : ivec2
        end
        type heap : mutable class
            items : vec[entry]
            n : int
        end
        function [] = push(self : heap, e : entry)
            i = self.n
            self.n += 1
            while i > 0 && self.items[(i - 1) / 2].key > e.key
                self.items[i] = self.items[(i - 1) / 2]
                i = int((i - 1) / 2)
            end
            self.items[i] = e
        end
        function top = pop(self : heap)
            top = self.items[0]
            self.n = self.n - 1
            last = self.items[self.n]
            i = 0
            while 2 * i + 1 < self.n
                child = 2 * i + 1
                if child + 1 < self.n && self.items[child + 1].key < self.items[child].key; child += 1; end
                if self.items[child].key >= last.key; break; end
                self.items[i] = self.items[child]
                i = child
            end
            self.items[i] = last
        end
        steps = [[0, 1], [1, 0], [0, -1], [-1, 0]]
        result = mat[int](size(cost)) - 1
        open = heap(vec[entry](4 * numel(cost)))
        open.push(entry(0, [0, 0]))
        while open.n > 0
            e = open.pop()
            if result[e.at] >= 0; continue; end
            result[e.at] = e.key
            for k = 0..3
                next = e.at + steps[k, 0..1]
                if all(next >= 0) && all(next < size(cost)) && result[next] < 0
                    open.push(entry(at := next, key := e.key + cost[next]))
                end
            end
        end""",
        *COMPILE,
        cost=cost,
    )
    expected, heap = np.full(cost.shape, -1), [(0, 0, 0)]
    while heap:
        key, i, j = heapq.heappop(heap)
        if expected[i, j] < 0:
            expected[i, j] = key
            for at in ((i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1)):
                if min(at) >= 0 and max(at) < side:
                    heapq.heappush(heap, (key + cost[at], *at))
    np.testing.assert_array_equal(result, expected)
    assert_compiled(device, messages, r"script.q:\d+: serial: native code")
    assert device == "reference" or "interpreted" not in messages


def test_dual_numbers_with_generic_functions(qc, device):
    x = uniform(30 * SCALE, 33 * SCALE) + 0.5
    result, messages = run(
        qc,
        device,
        """type dual : mutable class
            value : scalar
            slope : scalar
        end
        function y = times(a : dual, b : dual)
            y = dual(a.value * b.value, a.slope * b.value + a.value * b.slope)
        end
        function y = times(a : scalar, b : scalar); y = a * b; end
        function y = sine(self : dual); y = dual(sin(self.value), cos(self.value) * self.slope); end
        function y = power[T](x : T, n : int)
            y : T = x
            for k = 2..n; y = times(y, x); end
        end
        function y = like[T](x : mat[T]); y = mat[T](size(x)); end
        points = mat[dual](size(x))
        points.value = x
        points.slope = 1
        images = like(points)
        for i = 0..size(x, 0)-1
            for j = 0..size(x, 1)-1
                images[i, j] = times(power(points[i, j], 3).sine(), dual(power(x[i, j], n := 2)))
            end
        end
        result = images.slope""",
        *COMPILE,
        x=x,
    )
    x = x.astype(float)
    np.testing.assert_allclose(result, np.cos(x**3) * 3 * x**4, atol=2e-5)
    assert_compiled(device, messages, r"parallel: the loops")


PARTICLE = "type particle : mutable class; mass : scalar; v : vec2; id : int; end\n"


def test_a_kernel_reads_only_the_fields_that_it_uses(qc):
    kernel = "__kernel__ (p : vec[particle], y : vec, pos : int) -> (q = p[pos]; y[pos] = q.v[1])"
    text = f"{PARTICLE}parallel_do(64, vec[particle](64), zeros(64), {kernel})"
    (qc.folder / "script.q").write_text(text)
    code = qc("compile", "script.q", "-o", "-").stdout
    assert set(re.findall(r"\b(p_\w+)\[", code)) == {"p_v_1"}


def test_check_tells_the_fields_apart(qc):
    launch = "parallel_do(8, __kernel__ (pos : int) -> (q = p[7 - pos]; {}))"
    script = PARTICLE + "p : 'checked = vec[particle](8); " + launch
    assert qc.script(script.format("p[pos].id = int(q.mass)"), "--check").stderr == ""
    assert "race on `p[" in qc.script(script.format("p[pos].id = q.id"), "--check", status=1).stderr
    outside = qc.script(script.format("p[pos + 1].id = 1"), "--check", status=1).stderr
    assert "index [8] is outside `p`" in outside


@pytest.mark.parametrize(
    ("loop", "verdict", "output"),
    [
        ("q = p[i]; q.move(i); p[i] = q", "parallel", "4950 0 0"),
        ("s.id += 1; twin.id += 2", "parallel", "0 300 0"),
        ("s = particle(id := s.id + i)", "parallel", "0 4950 0"),
        ("a = particle(); b = a; b.id = i; p[i] = a", "interpreted: it changes `b`", "4950 0 0"),
        ("s = particle(id := i); twin = s", "interpreted: it makes", "0 99 99"),
        ("if i == 200; twin = particle(); end; s.id += 1; p[i] = twin", "interpreted", "5050 100 100"),
    ],
)
def test_a_compiled_loop_keeps_the_sharing_of_the_host(qc, loop, verdict, output):
    done = qc.script(
        f"""{PARTICLE}function [] = move(self : particle, by); self.id += by; end
        p = vec[particle](100); s = particle(); twin = s
        for i = 0..99; {loop}; end
        total = s.id; s.mass = total
        print sum(p.id), total, {"twin.mass" if "twin = " in loop else "0"}""",
        *COMPILE,
    )
    assert done.stdout == output + "\n"
    assert f"script.q:4: {verdict}" in done.stderr


def test_a_long_list_is_freed_without_recursion(qc):
    text = """type node : class; next : ^node; end
    head = nullptr; for i = 1..400000; head = node(head); end
    print head == head, head == head.next; head = 0"""
    assert qc.script(text).stdout == "1 0\n"
