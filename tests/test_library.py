"""The library against NumPy and SciPy."""

import numpy as np
import pytest
from conftest import DEVICES
from library_checks import Checks, sample
from scipy import ndimage, signal

PAD_MODES = {
    "zero": "constant",
    "mirror": "reflect",
    "symmetric": "symmetric",
    "circular": "wrap",
    "clamped": "edge",
}
SHAPES = [(1,), (7,), (0,), (1, 1), (5, 1), (5, 7), (0, 3), (3, 0), (5, 7, 3), (2, 3, 1, 2)]
EVERY_INPUT = [sample(shape) for shape in SHAPES] + [
    sample((4, 5), dtype) for dtype in ["uint8", "int32", "complex64"]
]


def as_matrix(x):
    return x.reshape(1, -1) if x.ndim == 1 else x


def like(x, y):
    """A vec stays one while it has one row."""
    return y.ravel() if x.ndim == 1 and y.ndim == 2 and y.shape[0] == 1 else y


def exact(x):
    return x.astype(np.int64) if x.dtype.kind in "iu" else x


def first_long_axis(x):
    return next((d for d, n in enumerate(as_matrix(x).shape) if n != 1), 0)


def each_channel(function, x):
    m = as_matrix(x) * 1.0
    planes = m.reshape(*m.shape[:2], -1)
    y = np.stack([function(planes[:, :, c]) for c in range(planes.shape[2])], axis=2)
    return like(x, y.reshape(*y.shape[:2], *m.shape[2:]))


def rearranging(checks, x):
    m = as_matrix(x)
    checks.equal("transpose(x)", m.swapaxes(0, 1))
    checks.equal("fliplr(x)", like(x, m[:, ::-1]))
    checks.equal("flipud(x)", like(x, m[::-1]))
    checks.equal("circshift(x, [-8, 2])", like(x, np.roll(m, (-8, 2), (0, 1))))
    checks.equal("circshift(x, 3)", like(x, np.roll(m, 3, first_long_axis(x))))
    checks.equal("fftshift2(x)", like(x, np.fft.fftshift(m, (0, 1))))
    checks.equal("repmat(x, 2, 3)", np.tile(m, (2, 3) + (1,) * (m.ndim - 2)))
    order = [*range(1, m.ndim), 0]
    checks.equal(f"shuffledims(x, {order})", m.transpose(order))
    checks.equal("squeeze(x)", np.atleast_1d(x.squeeze()))
    checks.equal("find(x)", np.argwhere(m))
    if x.size:
        checks.equal("horzcat(x, [], x / 2)", like(x, np.hstack([m, m / 2])))
        checks.equal("vertcat(x, x, x)", np.vstack([m, m, m]))


def reducing(checks, x):
    m = exact(as_matrix(x))
    checks.equal("sum(x)", m.sum())
    checks.equal("[any(x), all(x)]", [m.any(), m.all()])
    checks.equal("dotprod(x, x)", (m * m).sum())
    checks.equal("cumsum(x)", like(x, m.cumsum(first_long_axis(x))))
    for d in range(m.ndim):
        checks.equal(f"sum(x, {d})", like(x, m.sum(d, keepdims=True)))
        checks.equal(f"prod(x, {d})", like(x, m.prod(d, keepdims=True)))
        checks.equal(f"cumprod(x, {d})", like(x, m.cumprod(d)))
    if x.size:
        checks.equal("mean(x, 1)", like(x, m.mean(1, keepdims=True)))
        checks.equal("mean(x)", m.mean())
        checks.equal("std(x)", m.std(ddof=int(x.size > 1)))
        checks.equal("var(x)", m.var(ddof=int(x.size > 1)))
        checks.equal("norm(x)", np.linalg.norm(m, 2 if m.ndim == 2 else None))
    if x.size and x.dtype.kind != "c":
        checks.equal("[min(x), max(x), median(x)]", [m.min(), m.max(), np.median(m)])
        checks.equal("mindim(x, 0)", like(x, m.min(0, keepdims=True)))
        checks.equal("maxdim(x, 1)", like(x, m.max(1, keepdims=True)))
        checks.equal("sort(x)", like(x, np.sort(m, first_long_axis(x))))
        checks.equal("sort(x, 1)", like(x, np.sort(m, 1)))


def filtering(checks, x):
    k = sample((4, 3))
    checks.let(x=x, k=k)
    if not x.size:
        for call in ["imfilter(x, k)", 'conv2(x, k, "same")', "gaussian_filter(x, 1)", "immedfilt(x, 1)"]:
            checks.equal(call, x)
        return

    def check(call, function):
        checks.equal(call, each_channel(function, x))

    def correlate(p):
        return signal.correlate(p, k, "valid")

    for ours, mode in PAD_MODES.items():
        check(f'imfilter(x, k, "{ours}")', lambda p, m=mode: correlate(np.pad(p, [(1, 2), (1, 1)], m)))
        check(f'bound_extension(x, 2, 9, "{ours}")', lambda p, m=mode: np.pad(p, [(2, 2), (9, 9)], m))
    check("imfilter(x, k, [3, 0])", lambda p: correlate(np.pad(p, [(3, 0), (0, 2)])))
    check("conv2(x, k)", lambda p: signal.convolve2d(p, k))
    check('conv2(x, k, "same")', lambda p: signal.convolve2d(p, k)[2:, 1:][: len(p), : p.shape[1]])
    check('conv2(x, k, "valid")', lambda p: signal.convolve2d(p, k)[3 : len(p), 2 : p.shape[1]])
    check("gaussian_filter(x, 1.2)", lambda p: ndimage.gaussian_filter(p, 1.2, mode="mirror"))
    check(
        'gaussian_filter(x, [0.7, 1.5], [0, 3], "clamped")',
        lambda p: ndimage.gaussian_filter(p, [0.7, 1.5], [0, 3], mode="nearest"),
    )


def ranking(checks, x):
    if not x.size or x.dtype.kind == "c":
        return
    k = np.array([[1, 1, 0], [0, 1, 0], [0, 1, 1], [1, 0, 0], [0, 0, 0]], dtype=np.int32)
    checks.let(x=x, k=k)

    def erode(p):
        return ndimage.grey_erosion(p, footprint=k, mode="constant", cval=np.inf)

    def dilate(p):
        return ndimage.grey_dilation(p, footprint=k, mode="constant", cval=-np.inf)

    def median(p, r):
        squares = np.lib.stride_tricks.sliding_window_view(np.pad(p, r, "reflect"), (2 * r + 1,) * 2)
        return np.median(squares, (2, 3))

    for radius in [0, 1, 2, 6]:
        checks.equal(f"immedfilt(x, {radius})", each_channel(lambda p, r=radius: median(p, r), x))
    checks.equal("imhist(x)", np.bincount(np.floor(x.ravel() + 0.5).clip(0, 255).astype(int), minlength=256))
    checks.equal("imerode(x, k)", each_channel(erode, x))
    checks.equal("imdilate(x, k)", each_channel(dilate, x))
    checks.equal("imopen(x, k)", each_channel(lambda p: dilate(erode(p)), x))
    checks.equal("imclose(x, k)", each_channel(lambda p: erode(dilate(p)), x))


def resizing(checks, x):
    if not x.size:
        return

    def zoom(area, order):
        def part(p):
            return ndimage.zoom(p, np.divide(area, p.shape), order=order, mode="nearest", grid_mode=True)

        # SciPy drops grid_mode for complex input.
        return each_channel(lambda p: part(p.real) + 1j * part(p.imag), x)

    checks.equal("imresize(x, [9, 3])", zoom([9, 3], 1))
    checks.equal('imresize(x, [9, 3], "nearest")', zoom([9, 3], 0))
    checks.equal("imresize(x, 1.5)", zoom(np.ceil(1.5 * np.array(as_matrix(x).shape[:2])), 1))


def transforming(checks, x):
    m = as_matrix(x)
    for name, axes in [("1", [first_long_axis(x)]), ("2", [0, 1]), ("3", range(min(m.ndim, 3)))]:
        checks.equal(f"fft{name}(x)", like(x, np.fft.fftn(m, axes=axes)) if x.size else x)
        checks.equal(f"ifft{name}(x)", like(x, np.fft.ifftn(m, axes=axes)) if x.size else x)


GROUPS = [rearranging, reducing, filtering, ranking, resizing, transforming]


def compare(group, inputs):
    checks = Checks()
    for x in inputs:
        checks.let(x=x)
        group(checks, x)
    return checks


@pytest.mark.parametrize("group", GROUPS)
def test_odd_empty_and_tiny_sizes_and_other_types(qc, group):
    compare(group, EVERY_INPUT).run(qc, "reference", "--check")


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize("compiled", [name for name in DEVICES if name != "reference"])
def test_compiled_devices(qc, group, compiled):
    # OpenCL takes up to a second for each kernel.
    more = [sample((0, 3)), sample((7,)), sample((4, 37), "uint8"), sample((4, 5), "complex64")]
    compare(group, [sample((6, 19, 3)), *(more if compiled == "cpu" else [])]).run(qc, compiled)


@pytest.mark.parametrize("group", GROUPS)
def test_double_precision(qc, group):
    compare(group, [sample((5, 7))]).run(qc, "reference", "--double", tolerance=1e-12)


def test_long_lines_are_summed_and_scanned_without_drift(qc, device):
    checks = Checks("x = ones(2, 70001) * 0.1")
    tenth = float(np.float32(0.1))
    checks.equal("sum(x, 1)", np.full((2, 1), 70001 * tenth))
    checks.equal("cumsum(x, 1)[1, [0, 63, 64, 4096, 70000]]", np.array([1, 64, 65, 4097, 70001]) * tenth)
    checks.run(qc, device, tolerance=2e-6)


def test_nan_and_extreme_values(qc):
    checks = Checks("x = [[nan, 2, -inf], [nan, nan, 1]]")
    checks.equal("mindim(x, 0)", [[np.nan, 2, -np.inf]])
    checks.equal("maxdim(x, 1)", [[2], [1]])
    checks.equal("sort(x, 1)", [[-np.inf, 2, np.nan], [1, np.nan, np.nan]])
    checks.equal("[median(x), mean([]), var([]), prod([]), norm([])]", [np.nan, np.nan, np.nan, 1, 0])
    checks.equal("[norm([3e30, 4e30]) / 1e30, norm([3e-30, 4e-30]) * 1e30]", [5, 5])
    for values in [[np.inf, -np.inf, np.inf, 1, 2, -np.inf, np.inf], [2**31 - k for k in [4, 1, 3, 2, 5]]]:
        for radius in [2, 6]:
            windows = np.lib.stride_tricks.sliding_window_view(
                np.pad(values, radius, "reflect"), 2 * radius + 1
            )
            middles = np.sort(windows)[:, radius].tolist()
            checks.equal(f"all(immedfilt({values}, {radius}) == {middles})", 1)
    checks.run(qc, "cpu")


def test_made_arrays(qc):
    checks = Checks()
    for n in [0, 1, 4]:
        checks.equal(f"eye({n})", np.eye(n))
        checks.equal(f"eye([{n}, 3])", np.eye(n, 3))
        checks.equal(f"diag(1..{n})", np.diag(np.arange(1, n + 1)))
    checks.equal("linspace(-1, 2, 7)", np.linspace(-1, 2, 7))
    checks.equal("linspace(0, 1i)", np.linspace(0, 1j, 100))
    checks.equal("horzcat(linspace(3, 5, 0), linspace(3, 5, 1))", [5])
    checks.equal("repmat(7, [1, 2, 3])", np.full((1, 2, 3), 7))
    checks.equal("horzcat(zeros(0, 3), [], zeros(0, 2))", np.zeros((0, 5)))
    checks.equal("vertcat([], zeros(0, 3), [1, 2])", [1, 2])
    for made in ["repmat(0, 1, 2)", "horzcat([1], 2)", "cumsum([1, 2])", "imhist(0)", "fliplr([1, 2])"]:
        checks.do(f"y = {made}; y[0] = 0.5")
        checks.equal("y[0]", 0.5)
    checks.equal("horzcat([1, 2] > 1, uint8(200), -300)", [0, 1, 200, -300])
    checks.run(qc, "cpu")


def test_random_numbers_do_not_depend_on_where_they_are_made(qc, device):
    checks = Checks()
    for name, mean, deviation in [("rand", 0.5, 12**-0.5), ("randn", 0, 1)]:
        checks.do(f"seed(3); few = {name}(5, 10); seed(3); many = {name}(7000, 10)")
        checks.equal("max(abs(few - many[0..4, :])) < 1e-5", 1)
        checks.equal(f"[abs(mean(many) - {mean}), abs(std(many) - {deviation})] < 0.015", [1, 1])
        checks.equal(f"all(few == {name}(5, 10))", 0)
    checks.equal("[sum(ones(300, 300)), sum(zeros(300, 300)), all(copy(many) == many)]", [90000, 0, 1])
    checks.run(qc, device)


def test_colours(qc, device):
    rgb = np.array([[[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255], [5, 5, 5]]], dtype=np.uint8)
    checks = Checks()
    checks.let(x=rgb)
    checks.equal("rgb2gray(x)", rgb @ [0.298936, 0.587043, 0.114021])
    checks.equal("rgb2gray(x[:, :, 0])", rgb[:, :, 0])
    # The usual CIE values of the sRGB primaries, and the linear foot of both curves.
    lab = [[53.241, 80.092, 67.203], [87.735, -86.183, 83.179], [32.297, 79.188, -107.860], [100, 0, 0]]
    checks.equal("rgb2lab(x)", [[*lab, [5 / 255 / 12.92 * 24389 / 27, 0, 0]]])
    checks.equal("psnr(x, uint8(x / 2))", 10 * np.log10(255**2 / np.mean((rgb // 2.0) ** 2)))
    checks.run(qc, device)


@pytest.mark.parametrize("dtype", ["float32", "int32", "complex64"])
def test_linear_algebra(qc, dtype):
    checks = Checks("adjoint = m -> conj(transpose(m))")
    for n in [0, 1, 5]:
        a, b = sample((n, n), dtype), sample((n, 2))
        checks.let(a=a, b=b)
        checks.equal("det(a)", np.linalg.det(a))
        checks.equal("logdet(a)", np.linalg.slogdet(a)[1])
        checks.equal("trace(a)", np.trace(a))
        checks.equal("inv(a)", np.linalg.inv(a))
        checks.equal("lsolve(a, b)", np.linalg.solve(a, b))
        checks.equal("lsolve(a, reshape(b[:, 0], size(b, 0)))", np.linalg.solve(a, b[:, 0]))
        checks.do("h = a + adjoint(a); [v, d] = symeig(h)")
        checks.equal("d", np.linalg.eigvalsh(a + a.conj().T))
        checks.equal("v * diag(d) * adjoint(v)", a + a.conj().T)
    for shape in [(1, 1), (3, 5), (5, 3), (0, 2)]:
        a, b = sample(shape, dtype), sample((shape[0], 2))
        checks.let(a=a, b=b)
        checks.do("[u, s, v] = svd(a)")
        checks.equal("svd(a)", np.linalg.svd(a, compute_uv=False))
        checks.equal("u * s * adjoint(v)", a)
        checks.equal("v * adjoint(v)", np.eye(shape[1]))
        checks.equal("lsolve(a, b)", np.linalg.pinv(a) @ b)
    for rows, inner, columns in [(2, 0, 3), (3, 4, 5), (67, 71, 69)]:
        a, b = sample((rows, inner), dtype), sample((inner, columns), dtype)
        checks.let(a=a, b=b)
        checks.equal("a * b", a @ b)
        checks.equal(f"a * ones({inner})", a.sum(1))
    checks.run(qc, "reference")


def test_formats_agree_with_c(qc):
    cases = [
        ("%5d|%-5d|%05d|%+d", (42, 42, -42, 7)),
        ("%x %X %#x %o %c", (255, 255, 255, 8, 65)),
        ("%.3e %10.2f %g %g %G", (12345.5, 2.5, 0.0001220703125, 1048576.0, 2.0**-40)),
        ("%*d %.*f %ld %%", (4, 1, 1, 0.75, 5000000000)),
        ("%6s|%-6s|%.2s|", ("ab", "cd", "efgh")),
    ]
    calls = [f'printf("{text}", {str(list(values))[1:-1]})'.replace("'", '"') for text, values in cases]
    assert qc.script("\n".join(calls)).stdout.splitlines() == [text % values for text, values in cases]


@pytest.mark.unsanitized
def test_values_that_hold_themselves(qc):
    assert qc.script("c = `1, 2'; c[1] = c; print c").stdout == "`1,...'\n"
    first_line = qc.script("\nc = cell(1); c[0] = c; copy(c)\n", status=1).stderr.splitlines()[0]
    assert first_line.startswith("script.q:2:")
    assert "holds itself" in first_line
    assert "in a circle" in qc.script('o = object(); o.o = o; save("a.mat", o)', status=1).stderr


BAD_CALLS = {
    'printf("%n", 1)': "no known conversion",
    'printf("%d %d", 1)': "needs more values",
    'printf("%d", 1, 2)': "room for 1 of the 2",
    'printf("%99999999999d", 1)': "up to 9999",
    "zeros(2.5)": "whole number",
    "zeros(-1, 2)": "negative",
    "rand(1e9, 1e9)": "too large",
    "zeros(1, 1, 1, 1, 1, 1, 1)": "at most 6",
    "mat(3)": "2 dimensions",
    "cell(-1)": "a cell holds",
    "reshape(1..6, [4, 2])": "6 and 8 elements",
    "[m, n] = size(zeros(2, 3, 4))": "does not fit in 2",
    "sum(eye(2), 7)": "dimension from 0 to 5",
    "cumsum(eye(2), -1)": "no dimension -1",
    "max([])": "empty",
    "mindim(zeros(0, 2), 0)": "empty",
    "sort([1i, 2])": "must be real",
    "dotprod([1, 2], [1, 2, 3])": "equal sizes",
    "horzcat(eye(2), eye(3))": "[2,2] and [3,3]",
    "shuffledims(eye(2), [1, 1])": "each dimension",
    "repmat(1, -1, 2)": "not negative",
    'imfilter(eye(3), 1, "replicate")': '"clamped", not "replicate"',
    'imfilter("cat.png", 1)': "cat.png",
    "imfilter(eye(3), ones(3, 3, 3))": "a mask is",
    'conv2(eye(3), 1, "some")': '"same"',
    "gaussian_filter(eye(3), -1)": "not negative",
    "immedfilt(eye(3), -1)": "radius",
    'imresize(eye(3), 2, "bicubic")': '"bilinear"',
    "psnr(eye(2), [1, 2])": "equal sizes",
    "inv(ones(2, 2))": "singular",
    "inv(ones(2, 3))": "square",
    "svd([[nan, 1], [1, 1]])": "NaN",
    "symeig([[1, 2], [3, 4]])": "symmetric",
    "ones(2, 3) * ones(2, 3)": "[2,3] and [2,3]",
    "toc()": "`tic`",
    'assert([1, 0], "at %d", 1)': "assertion failed: at 1",
    'help("zeroes")': "no function `zeroes`",
}


@pytest.mark.parametrize(("call", "message"), BAD_CALLS.items())
def test_bad_input_is_reported_at_the_call(qc, call, message):
    first_line = qc.script(f"\n{call}\n", status=1).stderr.splitlines()[0]
    assert first_line.startswith("script.q:2:")
    assert message in first_line


def test_a_nearly_singular_matrix_gives_a_warning(qc):
    assert "nearly singular" in qc.script("inv([[1, 1], [1, 1.0000001]])").stderr
