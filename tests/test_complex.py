"""Complex functions against NumPy, near the ends of the range of each type."""

import numpy as np
import pytest

FUNCTIONS = {
    f"{name}(z)": getattr(np, name) for name in "exp sinh cosh tanh sin cos tan sqrt log abs".split()
}
FUNCTIONS["sign(z)"] = lambda z: np.where(z == 0, 0, z / abs(z))
SIZES = {
    np.complex64: [0, 3e-42, 1e-30, 1e-7, 0.6, 0.8, 1, 1.5707964, 4, 20, 45, 89, 90, 100, 1e10, 1e25, 3e38],
    np.complex128: [0, 3e-320, 1e-200, 1e-9, 0.6, 1, np.pi / 2, 4, 20, 360, 710, 711, 1e10, 1e200, 1.7e308],
}
EXPONENTS = [0, 1, 2, 3, 7, 12, 127, 128, 131, -1, -2, -5, -130]


def plane(sizes, dtype):
    parts = np.array([*sizes, *(-size for size in sizes if size)])
    return (parts[:, None] + 1j * parts).ravel().astype(dtype)


def results(qc, device, formulas, **arrays):
    """Each formula computed by a kernel, item by item."""
    lines = []
    for name, array in arrays.items():
        np.save(qc.folder / f"{name}.npy", array)
        lines.append(f'all_{name} = load("{name}.npy")')
    items = "; ".join(f"{name} = all_{name}[pos]" for name in arrays)
    stores = "; ".join(f"y[{k}, pos] = {formula}" for k, formula in enumerate(formulas))
    lines.append(f"y = repmat(all_z, {len(formulas)}, 1)")
    lines.append(f"parallel_do(numel(all_z), __kernel__ (pos : int) -> ({items}; {stores}))")
    qc.script("\n".join([*lines, 'save("y.npy", y)']), device=device)
    return np.load(qc.folder / "y.npy").reshape(len(formulas), -1)


def assert_close(got, exact, units, label, *inputs):
    """Within so many roundings of the magnitude; a part that overflows must be that infinity."""
    limits = np.finfo(got.dtype)
    rounded = exact.astype(got.dtype)
    margin = units * (limits.eps * np.minimum(abs(exact), limits.max) + limits.smallest_normal)
    good = np.ones(got.shape, bool)
    for part in np.real, np.imag:
        good &= (part(got) == part(rounded)) | (abs(part(got) - part(exact)) <= margin)
    wrong = [(*(x[k] for x in inputs), got[k], rounded[k]) for k in np.flatnonzero(~good)]
    assert not wrong, f"{label}: {len(wrong)} wrong, such as {wrong[:4]}"


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("dtype", SIZES)
def test_functions(qc, device, dtype):
    z = plane(SIZES[dtype], dtype)
    for (formula, exact), got in zip(FUNCTIONS.items(), results(qc, device, FUNCTIONS, z=z), strict=True):
        assert_close(got, exact(z.astype(np.clongdouble)), 8, formula, z)


@pytest.mark.parametrize("dtype", SIZES)
def test_division(qc, device, dtype):
    values = plane(SIZES[dtype][:3] + [1, 3] + SIZES[dtype][-2:], dtype)
    z, w = (grid.ravel() for grid in np.meshgrid(values, values[values != 0]))
    exact = z.astype(np.clongdouble) / w
    fits = np.isfinite(exact.astype(dtype))
    z, w = z[fits], w[fits]
    assert_close(results(qc, device, ["z / w"], z=z, w=w)[0], exact[fits], 4, "z / w", z, w)


def test_whole_powers(qc, device):
    bases = plane([0, 0.6, 0.8, 1, 1.25], np.complex64)[1:]
    z, n = (grid.ravel() for grid in np.meshgrid(bases, np.int32(EXPONENTS)))
    exact = z.astype(np.clongdouble) ** n
    for got in results(qc, device, ["z ^ n", "z ^ scalar(n)", "z ^ complex(n)"], z=z, n=n):
        assert_close(got, exact, 2 + 2 * abs(n), "z ^ n", z, n)


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        ("(1+1i) ^ 8", "16+0i"),
        ("complex(-2) ^ 3", "-8+0i"),
        ("2i ^ -2", "-0.25+0i"),
        ("complex(-1) ^ 2000000001", "-1+0i"),
        ("1i ^ 1000003", "0-1i"),
        ("complex(0) ^ 0", "1+0i"),
        ("complex(0) ^ 2.5", "0+0i"),
        ("isinf(complex(0) ^ -1)", "1"),
        ("isinf((1+1i) / complex(0))", "1"),
        ("(1+1i) / complex(inf, 1)", "0+0i"),
        ("exp(complex(200))", "inf+0i"),
        ("exp(complex(-inf, inf))", "0+0i"),
        ("sqrt(complex(-1, inf))", "inf+infi"),
        ("sqrt(complex(-inf, 1))", "0+infi"),
        ("tanh(complex(-inf, 1))", "-1+0i"),
        ("log(complex(0))", "-inf+0i"),
        ("1-2i", "1-2i"),
        ("[1-2i, conj(complex(3)), complex(nan, -inf)]", "[1-2i,3+0i,nan-infi]"),
        ("[[1, 2], [3, 4]]", "[[1,2],\n [3,4]]"),
    ],
)
def test_the_host_and_a_kernel_print_the_exact_value(qc, formula, text):
    run = qc.script(f"print {formula}\nparallel_do(1, __kernel__ (pos : int) -> (print {formula}))")
    assert run.stdout.replace("-0+", "0+") == f"{text}\n{text}\n"
