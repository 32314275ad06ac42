"""Least squares, resizing and morphology where rounding, NaN or a large size could spoil them."""

import numpy as np
import pytest
from library_checks import Checks, sample


def computed(qc, formula, *flags, device="cpu", **arrays):
    for name, array in arrays.items():
        np.save(qc.folder / f"{name}.npy", array)
    loads = "".join(f'{name} = load("{name}.npy")\n' for name in arrays)
    assert qc.script(f'{loads}save("y.npy", {formula})', *flags, device=device).stderr == ""
    return np.load(qc.folder / "y.npy")


@pytest.mark.parametrize("dtype", ["float32", "complex64", "int32", "float64"])
@pytest.mark.parametrize("repeats", [1, 3000])
def test_a_parabola_over_years(qc, dtype, repeats):
    t = np.tile(np.arange(1990, 2021), repeats)
    a = np.vander(t, 3) * (1j if dtype == "complex64" else 1)
    x = np.array([[1, 2], [-4000, -8001], [4000000, 8002000]])
    got = computed(qc, "lsolve(a, b)", a=a.astype(dtype), b=(a @ x).astype(dtype))
    np.testing.assert_allclose(got, x, rtol=1e-6)


def test_a_cubic_over_years_in_double(qc):
    t = np.arange(1990.0, 2021)
    got = computed(qc, "lsolve(a, b)", "--double", a=np.vander(t, 4), b=(t - 2000) ** 3)
    np.testing.assert_allclose(got, [1, -6e3, 12e6, -8e9], rtol=1e-6)


def test_a_wide_system_has_the_solution_of_least_norm(qc):
    a = np.vander(np.arange(1990.0, 2021), 3).T
    b = np.array([1.0, 2, 3])
    exact = np.linalg.lstsq(a, b)[0]
    got = computed(qc, "lsolve(a, b)", a=np.float32(a), b=np.float32(b))
    np.testing.assert_allclose(got, exact, atol=1e-4 * abs(exact).max())


def test_dependent_columns_give_the_solution_of_least_norm(qc):
    checks = Checks()
    for a in [np.array([[1.0, 1024], [2, 2048], [3, 3072]]), np.array([[1, 1e-30], [2, 0], [3, -1e-30]])]:
        checks.let(a=a)
        checks.equal("lsolve(a, [1, 5, 2])", np.linalg.lstsq(a, [1, 5, 2])[0])
    checks.run(qc, "reference")


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_resizing_to_the_same_size_changes_nothing(qc, device, dtype):
    x = np.random.default_rng(0).normal(size=(7, 6001, 2)).astype(dtype)
    x.flat[::13] = np.resize([np.nan, np.inf, -np.inf, 3e38, -3e38], x.flat[::13].size)
    np.testing.assert_array_equal(computed(qc, "imresize(x, 1)", device=device, x=x), x, strict=True)


def test_a_pixel_of_weight_0_takes_no_part(qc, device):
    text = "print imresize([1, nan, 3], [1, 9]), imresize([inf, inf, 3, -inf], [1, 8])"
    text += "; print imresize([nan, 2, inf, nan, 5, inf], [1, 2]), imresize([-3e38, 3e38], [1, 1])"
    assert qc.script(text, device=device).stdout.split() == [
        "[1,1,nan,nan,nan,nan,nan,3,3]",
        "[inf,inf,inf,inf,inf,-inf,-inf,-inf]",
        "[2,5]",
        "[0]",
    ]


@pytest.mark.parametrize(
    ("old", "new"), [(499999, 499998), (3, 700001), (9000001, 7000003), (17000001, 1001), (1001, 17000001)]
)
def test_places_are_exact_in_long_rows(qc, old, new):
    x = np.random.default_rng(0).integers(0, 256, old, np.uint8)
    twice_places = (2 * np.arange(new) + 1) * old
    nearest = computed(qc, f'imresize(x, [1, {new}], "nearest")', x=x)
    assert np.array_equal(nearest, x[twice_places // (2 * new)])
    exact = np.interp(twice_places / (2 * new) - 0.5, np.arange(old), x)
    assert abs(computed(qc, f"imresize(x, [1, {new}])", x=x) - exact).max() < 1e-4


def test_a_factor_gives_the_right_size(qc):
    sizes = [(30, 0.1, 3), (30, 0.11, 4), (20000001, 1, 20000001), (20000001, 0.25, 5000001), (9, "1/3", 3)]
    calls = [f'print numel(imresize(vec[uint8]({n}), {factor}, "nearest"))' for n, factor, _ in sizes]
    assert qc.script("\n".join(calls)).stdout.split() == [str(size) for _, _, size in sizes]


def test_resizing_float32_needs_no_doubles(qc):
    ir = qc.script("y = imresize(ones(40, 30), 1.3)", "--dump-ir", "--no-cache")
    assert "f32" in ir.stdout + ir.stderr and "f64" not in ir.stdout + ir.stderr


def test_morphology_keeps_nan_only_where_there_is_nothing_else(qc, device):
    text = """x = double([nan, nan, nan, inf, 5])
        print imerode(x, ones(3)), imdilate(-x, ones(3)), imclose([nan, nan], ones(3))
        print imerode([nan, 2], [1, 0, 0]), imdilate(uint8([1, 2]), [1, 0, 0])"""
    assert qc.script(text, device=device).stdout.split() == [
        "[nan,nan,inf,5,5]",
        "[nan,nan,-inf,-5,-5]",
        "[nan,nan]",
        "[inf,nan]",
        "[2,0]",
    ]


def test_meshgrid(qc):
    checks = Checks()
    for xs, ys in [((3,), (3,)), ((4, 1), (1, 2)), ((1,), (3,)), ((3,), (1,)), ((1,), (1,)), ((0,), (2,))]:
        a, b = sample(xs, "int32"), sample(ys)
        checks.let(a=a, b=b)
        checks.do("[x, y] = meshgrid(a, b); [u, v] = meshgrid(b)")
        for name, grid in zip("xyuv", [*np.meshgrid(a, b), *np.meshgrid(b, b)], strict=True):
            checks.equal(name, grid)
    checks.do("[x, y] = meshgrid(0..1); x -= 0.5; y[0, 0] = 0.5")
    checks.equal("x + y", [[0, 0.5], [0.5, 1.5]])
    checks.equal("meshgrid(7, 1..2)", [[7], [7]])
    checks.run(qc, "reference", "--check")
