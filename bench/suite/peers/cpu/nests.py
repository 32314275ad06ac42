"""Loop nests whose outer iterations are independent."""

import cv2
import halide as hl
import numpy as np
import scipy.sparse
from numba import prange

from .for_halide import LANES, c, ci, co, f32, func, i32, realise, total, x, xi, xo, y, yi, yo
from .for_numba import par
from .inputs import Array, F, Peers, U, noise, photo, scramble


@par
def ikj(a: Array, b: Array, out: Array) -> Array:
    for i in prange(a.shape[0]):
        out[i] = 0
        for k in range(a.shape[1]):
            for j in range(b.shape[1]):
                out[i, j] += a[i, k] * b[k, j]
    return out


def matmul(n: int) -> Peers:
    a, b = noise([n, n], 1), noise([n, n], 2)
    out = np.empty_like(a)
    yield "numba", lambda: ikj(a, b, out)
    yield "openblas", lambda: np.matmul(a, b, out=out)


lib_matprod = matmul


def conv_layer(n: int) -> Peers:
    im, w, bias = noise([n + 2, n + 2, 64], 1), noise([3, 3, 64, 64], 2) - F(0.5), noise([64], 3)
    r = hl.RDom([(0, 64), (0, 3), (0, 3)])
    conv = func((c, x, y), hl.Buffer(bias)[c])
    conv[c, x, y] += hl.Buffer(w)[c, r.x, r.y, r.z] * hl.Buffer(im)[r.x, x + r.y, y + r.z]
    out = func((c, x, y), hl.max(conv[c, x, y], 0))
    wide, tall = (4, 5) if LANES == 16 else (2, 6)
    out.tile(c, x, co, xo, ci, xi, wide * LANES, tall).vectorize(ci, LANES).unroll(ci).unroll(xi).parallel(y)
    conv.compute_at(out, co).vectorize(c, LANES).unroll(c).unroll(x)
    conv.update().reorder(c, x, y, r.x, r.y, r.z).vectorize(c, LANES).unroll(c).unroll(x).unroll(r.x, 2)
    yield "halide", realise(out, np.empty((n, n, 64), F))


@par
def pull(p: Array, mass: Array, acc: Array) -> Array:
    px, py, pz = p[:, 0].copy(), p[:, 1].copy(), p[:, 2].copy()
    for i in prange(len(p)):
        ax = ay = az = F(0)
        for j in range(len(p)):
            dx, dy, dz = px[j] - px[i], py[j] - py[i], pz[j] - pz[i]
            r2 = dx * dx + dy * dy + dz * dz + F(0.01)
            s = mass[j] / (r2 * np.sqrt(r2))
            ax += s * dx
            ay += s * dy
            az += s * dz
        acc[i, 0] = ax
        acc[i, 1] = ay
        acc[i, 2] = az
    return acc


def nbody(n: int) -> Peers:
    p, mass = noise([n, 3], 1), noise([n], 2)
    acc = np.empty_like(p)
    yield "numba", lambda: pull(p, mass, acc)


@par
def nearest(points: Array, centres: Array, labels: Array) -> Array:
    n = len(points)
    for block in prange((n + 255) // 256):
        lo = block * 256
        m = min(256, n - lo)
        t, best, at = np.empty((16, 256), F), np.full(256, F(1e30)), labels[lo : lo + m]
        for i in range(m):
            for f in range(16):
                t[f, i] = points[U(lo + i), f]
        for k in range(len(centres)):
            centre = centres[k]
            for i in range(m):
                d = F(0)
                for f in range(16):
                    e = t[f, i] - centre[f]
                    d += e * e
                at[i] = k if d < best[i] else at[i]
                best[i] = min(best[i], d)
    return labels


def kmeans(n: int) -> Peers:
    points, centres = noise([n, 16], 1), noise([32, 16], 2)
    labels = np.empty(n, np.int32)
    yield "numba", lambda: nearest(points, centres, labels)
    t = func((x, c), hl.Buffer(points)[c, x])
    r = hl.RDom([(0, 32)])
    at = hl.Buffer(centres)
    best = func(x, hl.argmin(r, total((t[x, k] - at[k, r.x]) * (t[x, k] - at[k, r.x]) for k in range(16)))[0])
    best.split(x, xo, x, 1024).parallel(xo).split(x, x, xi, LANES).vectorize(xi)
    t.compute_at(best, x).vectorize(x).unroll(c)
    yield "halide", realise(best, labels)


@par
def smear(sinogram: Array, cosines: Array, sines: Array, image: Array) -> Array:
    n = len(image)
    views, width = sinogram.shape
    for i in prange(n):
        row = np.zeros(n, F)
        for a in range(views):
            s, step = sinogram[a], cosines[a]
            base = F(i - n / 2) * sines[a] + F(width / 2) - F(n / 2) * step
            for j in range(n):
                t = F(np.int32(j)) * step + base
                k = np.uint32(t)
                low = s[k]
                row[j] += low + (t - F(k)) * (s[np.uint32(k + np.uint32(1))] - low)
        image[i] = row
    return image


def backproject(n: int) -> Peers:
    width = n * 3 // 2
    sinogram = photo(360, width, 1)
    angles = np.arange(360) * np.pi / 360
    cosines, sines, image = np.cos(angles).astype(F), np.sin(angles).astype(F), np.empty((n, n), F)
    yield "numba", lambda: smear(sinogram, cosines, sines, image)
    r = hl.RDom([(0, 360)])
    s = hl.Buffer(sinogram)
    t = f32(x - n // 2) * hl.Buffer(cosines)[r.x] + f32(y - n // 2) * hl.Buffer(sines)[r.x] + f32(width / 2)
    k = hl.unsafe_promise_clamped(i32(t), 0, width - 2)
    out = func((x, y), hl.sum(hl.lerp(s[k, r.x], s[k + 1, r.x], t - k)))
    out.parallel(y).vectorize(x, LANES)
    yield "halide", realise(out, image)


@par
def csr(starts: Array, columns: Array, values: Array, v: Array, out: Array) -> Array:
    for i in prange(len(out)):
        t = F(0)
        for k in range(U(starts[i]), U(starts[i + 1])):
            t += values[k] * v[np.uint32(columns[k])]
        out[i] = t
    return out


def spmv(n: int) -> Peers:
    counts = (noise([n], 1) * 32).astype(np.int32) + 4
    starts = np.concatenate([[0], counts.cumsum()]).astype(np.int32)
    nnz = int(starts[n])
    columns = (
        (np.repeat(np.arange(n, dtype=np.int32), counts) + (scramble(nnz, 2) & 8191) - 4096) % n
    ).astype(np.int32)
    values, v, out = noise([nnz], 3), noise([n], 4), np.empty(n, F)
    a = scipy.sparse.csr_array((values, columns, starts), (n, n))
    yield "numba", lambda: csr(starts, columns, values, v, out)
    yield "scipy", lambda: a @ v


def softmax(n: int) -> Peers:
    a = noise([n, 1000], 1) * 8
    src = hl.Buffer(a)
    r = hl.RDom([(0, 125)])
    lanes = hl.RDom([(0, 8)])
    tops = func((x, y), hl.maximum(src[r.x * 8 + x, y]))
    top = func(y, hl.maximum(tops[lanes.x, y]))
    e = func((x, y), hl.exp(src[x, y] - top[y]))
    sums = func((x, y), hl.sum(e[r.x * 8 + x, y]))
    scale = func(y, 1 / hl.sum(sums[lanes.x, y]))
    out = func((x, y), e[x, y] * scale[y])
    out.split(y, yo, y, 50).parallel(yo).vectorize(x, LANES)
    for s in tops, top, e, sums, scale:
        s.compute_at(out, y)
    tops.vectorize(x, 8)
    sums.vectorize(x, 8)
    e.vectorize(x, LANES)
    yield "halide", realise(out, np.empty_like(a))


softmax_arrays = softmax


def transpose(n: int) -> Peers:
    a = noise([n, n], 1)
    dst = np.empty_like(a)
    block = func((x, y), hl.Buffer(a)[x, y])
    turned = func((x, y), block[y, x])
    out = func((x, y), turned[x, y])
    out.tile(x, y, xo, yo, x, y, 32, 32).tile(x, y, xi, yi, 8, 8).vectorize(xi).unroll(yi).parallel(yo)
    block.compute_at(out, x).vectorize(x).unroll(y)
    turned.compute_at(out, x).vectorize(x).unroll(y)
    yield "halide", realise(out, dst)
    yield "opencv", lambda: cv2.transpose(a, dst)
