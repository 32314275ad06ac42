"""What the .q files write as loops."""

import cupy as cp
import cupyx.scipy.sparse
import torch
import torch.nn.functional as fn
from torch import Tensor

from .inputs import fill, noise, pixels
from .kinds import Peers, compiled, floor, literal


def jacobi2d(n: int) -> Peers:
    sweep = literal(
        "const float* a, float* b",
        """if (i < 1 || j < 1 || i > rows - 2 || j > columns - 2) return;
        int p = i * columns + j; b[p] = 0.2f * (a[p] + a[p-1] + a[p+1] + a[p+columns] + a[p-columns]);""",
    )
    start = noise((n, n), 1)

    def run() -> Tensor:
        a, b = start.clone(), start.clone()
        for _ in range(20):
            sweep(n, n, a, b)
            sweep(n, n, b, a)
        return a

    return {"literal CUDA": run}


jacobi2d_slices = jacobi2d


def heat3d(n: int) -> Peers:
    sweep = literal(
        "const float* a, float* b",
        """int n = columns, z = i / n, y = i % n, p = i * n + j;
        if (min(z, min(y, j)) < 1 || max(z, max(y, j)) > n - 2) return;
        b[p] = 0.125f * (a[p+n*n] + a[p-n*n] + a[p+n] + a[p-n] + a[p+1] + a[p-1] - 6 * a[p]) + a[p];""",
    )
    start = noise((n, n, n), 1)

    def run() -> Tensor:
        a, b = start.clone(), start.clone()
        for _ in range(20):
            sweep(n * n, n, a, b)
            sweep(n * n, n, b, a)
        return a

    return {"literal CUDA": run}


heat3d_slices = heat3d


def matmul(n: int) -> Peers:
    a, b = noise((n, n), 1), noise((n, n), 2)
    return {"cuBLAS": lambda: a @ b}


lib_matprod = matmul


def conv_layer(n: int) -> Peers:
    x = noise((1, n + 2, n + 2, 64), 1).permute(0, 3, 1, 2)
    w = (noise((3, 3, 64, 64), 2) - 0.5).permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
    bias = noise((64,), 3)
    return {"cuDNN": lambda: fn.conv2d(x, w, bias).relu_().permute(0, 2, 3, 1)}


def nbody(n: int) -> Peers:
    pull = literal(
        "const float* p, const float* mass, float* out",
        """float a[3] = {}, own[3] = {p[3*j], p[3*j+1], p[3*j+2]};
        for (int k = 0; k < columns; ++k) {
            float x = p[3*k] - own[0], y = p[3*k+1] - own[1], z = p[3*k+2] - own[2];
            float r = x*x + y*y + z*z + 0.01f;
            float f = mass[k] / (r * sqrtf(r)); a[0] += f * x; a[1] += f * y; a[2] += f * z; }
        for (int c = 0; c < 3; ++c) out[3*j+c] = a[c];""",
    )
    p, mass, out = noise((n, 3), 1), noise((n,), 2), torch.empty(n, 3)
    return {"literal CUDA": lambda: (pull(1, n, p, mass, out), out)[1]}


def kmeans(n: int) -> Peers:
    return compiled(
        lambda p, c: ((p[:, None] - c) ** 2).sum(2).argmin(1), noise((n, 16), 1), noise((32, 16), 2)
    )


def integral(n: int) -> Peers:
    x = pixels(n, 1)
    return {
        "PyTorch": lambda: fn.pad(x.cumsum(1, dtype=torch.int32).cumsum(0, dtype=torch.int32), (1, 0, 1, 0))
    }


def floyd(n: int) -> Peers:
    relax = literal(
        "float* d, int k", "d[i*columns+j] = fminf(d[i*columns+j], d[i*columns+k] + d[k*columns+j]);"
    )
    lengths = (noise((n, n), 1) * 1024).floor() + 1

    def run() -> Tensor:
        d = lengths.clone()
        for k in range(n):
            relax(n, n, d, k)
        return d

    return {"literal CUDA": run}


def softmax(n: int) -> Peers:
    x = noise((n, 1000), 1) * 8
    return {"PyTorch": lambda: x.softmax(1)}


softmax_arrays = softmax


def compact(n: int) -> Peers:
    x = noise((n,), 1)
    return {"PyTorch": lambda: x[x > 0.5]}


lib_mask_select = compact


def transpose(n: int) -> Peers:
    x = noise((n, n), 1)
    return compiled(lambda x: x.T.contiguous(), x) | floor(x, x)


def spmv(n: int) -> Peers:
    starts = fn.pad(((noise((n,), 1) * 32).int() + 4).cumsum(0, dtype=torch.int32), (1, 0))
    rows = torch.arange(n, dtype=torch.int32).repeat_interleave(starts.diff())
    columns = (rows + fill(rows.shape, "y = (scramble(i, s) & 8191) - 4096", "int32", s=2)) % n
    a = cupyx.scipy.sparse.csr_matrix(
        tuple(map(cp.asarray, (noise(rows.shape, 3), columns, starts))), shape=(n, n)
    )
    x = cp.asarray(noise((n,), 4))
    return {"cuSPARSE": lambda: a @ x}
