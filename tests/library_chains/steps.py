"""Library calls, each with its meaning in NumPy and SciPy and a bound on the rounding error that it adds."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, ndimage, signal

SINGLE, DOUBLE = 2.0**-23, 2.0**-52
SCIPY_MODES = {
    "zero": "constant",
    "mirror": "mirror",
    "symmetric": "reflect",
    "circular": "wrap",
    "clamped": "nearest",
}
PAD_MODES = {
    "zero": "constant",
    "mirror": "reflect",
    "symmetric": "symmetric",
    "circular": "wrap",
    "clamped": "edge",
}


@dataclass(frozen=True)
class Image:
    values: np.ndarray  # In double precision.
    epsilon: float  # Of qc's arithmetic on it.
    error: float = 0  # How far any of qc's elements may be from these.

    @property
    def peak(self):
        return float(abs(self.values).max())

    def moved(self, values):
        return replace(self, values=values)

    def computed(self, values, gain=1, roundings=4):
        """`gain` bounds the sum of the magnitudes of the weights that make one element."""
        return Image(values, self.epsilon, gain * (self.error + roundings * self.epsilon * self.peak))


@dataclass(frozen=True)
class Step:
    text: str  # An expression of `x`.
    apply: Callable[[Image], Image]
    needs_real: bool = False
    needs_exact: bool = False  # It has jumps, so no error bound survives it.


def each_channel(function, x):
    if x.dtype.kind == "c":
        return each_channel(function, x.real) + 1j * each_channel(function, x.imag)
    return function(x) if x.ndim == 2 else np.dstack([function(x[:, :, c]) for c in range(x.shape[2])])


def padded(x, rows, columns, mode):
    return np.pad(x, [rows, columns] + [(0, 0)] * (x.ndim - 2), PAD_MODES[mode])


def random_mask(random, values):
    rows, columns = random.choice([(3, 3), (1, 5), (5, 1), (2, 2), (4, 3), (5, 5), (1, 1), (7, 2), (6, 7)])
    return np.array([[random.choice(values) for _ in range(columns)] for _ in range(rows)])


def linear_filter(text, mask, function):
    gain = abs(mask).sum()
    return Step(text, lambda x: x.computed(each_channel(function, x.values), gain, mask.size + 1))


def imfilter(random):
    mask, mode = random_mask(random, [-0.25, 0.0, 0.125, 0.25, 0.5]), random.choice(list(PAD_MODES))
    centre = [random.randrange(n) for n in mask.shape]
    margins = [(c, n - 1 - c) for c, n in zip(centre, mask.shape, strict=True)]
    text = f'imfilter(x, {mask.tolist()}, {centre}, "{mode}")'
    return linear_filter(text, mask, lambda p: signal.correlate2d(padded(p, *margins, mode), mask, "valid"))


def conv2(random):
    mask, shape = random_mask(random, [-0.25, 0.125, 0.5]), random.choice(["full", "same"])

    def convolve(p):
        full, (top, left) = signal.convolve2d(p, mask), np.array(mask.shape) // 2
        return full if shape == "full" else full[top : top + p.shape[0], left : left + p.shape[1]]

    return linear_filter(f'conv2(x, {mask.tolist()}, "{shape}")', mask, convolve)


def gaussian_filter(random):
    sigma = [random.choice([0.75, 1.0, 2.5]) for _ in range(2)]
    order, mode = random.choice([[0, 0], [0, 0], [0, 1], [2, 0]]), random.choice(list(SCIPY_MODES))

    def blur(p):
        return ndimage.gaussian_filter(p, sigma, order, mode=SCIPY_MODES[mode])

    text = f'gaussian_filter(x, {sigma}, {order}, "{mode}")'
    return Step(text, lambda x: x.computed(each_channel(blur, x.values), 1 + max(order), 30))


def resampled(x, axis, extent, method):
    twice_places = (2 * np.arange(extent) + 1) * x.shape[axis]
    if method == "nearest":
        return x.take(twice_places // (2 * extent), axis)
    first, rest = np.divmod(twice_places - extent, 2 * extent)
    weight = (rest / (2 * extent)).reshape([-1 if d == axis else 1 for d in range(x.ndim)])
    return (1 - weight) * x.take(first, axis, mode="clip") + weight * x.take(first + 1, axis, mode="clip")


def imresize(random):
    factor, method = random.choice([0.25, 0.5, 0.75, 1, 1.25]), random.choice(["nearest", "bilinear"])

    def apply(x):
        y = x.values
        for axis in 0, 1:
            y = resampled(y, axis, int(np.ceil(factor * y.shape[axis])), method)
        return x.moved(y) if method == "nearest" else x.computed(y)

    return Step(f'imresize(x, {factor}, "{method}")', apply)


def morphology(random):
    mask = random_mask(random, random.choice([[0, 1, 1], [0, 1, 1, 1, 1, 1], [1]]))
    mask = np.ones((15, 2), int) if random.random() < 0.15 else mask
    centre = tuple((n - 1) // 2 for n in mask.shape)
    mask[centre] = 1

    def extreme(x, sign):
        y, wide = x, np.pad(sign * x, [(7, 7)] * 2 + [(0, 0)] * (x.ndim - 2), constant_values=np.inf)
        for top, left in 7 + sign * (np.argwhere(mask) - centre):
            y = sign * np.minimum(sign * y, wide[top : top + x.shape[0], left : left + x.shape[1]])
        return y

    name, signs = random.choice(
        [("imerode", [1]), ("imdilate", [-1]), ("imopen", [1, -1]), ("imclose", [-1, 1])]
    )

    def apply(x):
        for sign in signs:
            x = x.moved(extreme(x.values, sign))
        return x

    return Step(f"{name}(x, {mask.tolist()})", apply, needs_real=True)


def immedfilt(random):
    r = random.choice([1, 1, 2, 4])

    def median(p):
        return ndimage.median_filter(np.pad(p, r, "reflect"), 2 * r + 1)[r:-r, r:-r]

    return Step(f"immedfilt(x, {r})", lambda x: x.moved(each_channel(median, x.values)), needs_real=True)


def rearrangement(random):
    shifts, mode = [random.randint(-40, 40) for _ in range(2)], random.choice(list(PAD_MODES))
    text, function = random.choice(
        [
            ("transpose(x)", lambda x: x.swapaxes(0, 1)),
            ("fliplr(x)", np.fliplr),
            ("flipud(x)", np.flipud),
            (f"circshift(x, {shifts})", lambda x: np.roll(x, shifts, (0, 1))),
            ("fftshift2(x)", lambda x: np.fft.fftshift(x, (0, 1))),
            (f'bound_extension(x, 2, 3, "{mode}")', lambda x: padded(x, (2, 2), (3, 3), mode)),
            ("vertcat(x, flipud(x))", lambda x: np.vstack([x, x[::-1]])),
        ]
    )
    return Step(text, lambda x: x.moved(function(x.values)))


def reduction(random):
    d, name = random.randrange(2), random.choice(["sum", "mean", "cumsum"])

    def apply(x):
        y = x.values.cumsum(d) if name == "cumsum" else getattr(x.values, name)(d, keepdims=True)
        return x.computed(y, 1 if name == "mean" else x.values.shape[d], 16)

    return Step(f"{name}(x, {d})", apply)


def ordering(random):
    d = random.randrange(2)
    name, function = random.choice(
        [
            ("mindim", lambda x: x.min(d, keepdims=True)),
            ("maxdim", lambda x: x.max(d, keepdims=True)),
            ("sort", lambda x: np.sort(x, d)),
            ("median", lambda x: np.median(x, d, keepdims=True)),
        ]
    )
    if name == "median":
        return Step(f"median(x, {d})", lambda x: x.computed(function(x.values)), needs_real=True)
    return Step(f"{name}(x, {d})", lambda x: x.moved(function(x.values)), needs_real=True)


def fourier(random):
    def forward(x):
        return x.computed(fft.fft2(x.values, axes=(0, 1)) / np.prod(x.values.shape[:2]), 1, 30)

    def inverse(x):
        return x.computed(fft.ifft2(x.values, axes=(0, 1)), 1, 30)

    def there_and_back(x):
        return x.computed(x.values + 0j, 1, 60)

    return random.choice(
        [
            Step("fft2(x) / size(x, 0) / size(x, 1)", forward),
            Step("ifft2(x)", inverse),
            Step("ifft2(fft2(x))", there_and_back),
        ]
    )


def elementwise(random):
    def centred(x):
        return x.computed(x.values - x.values.mean(0, keepdims=True), 2, 16)

    def to_bytes(x):
        return Image(np.floor(x.values + 0.5).clip(0, 255), SINGLE)

    return random.choice(
        [
            Step("0.5 * x + 0.25 * x", lambda x: x.computed(0.75 * x.values)),
            Step("x - fliplr(x)", lambda x: x.computed(x.values - np.fliplr(x.values), 2)),
            Step("x - mean(x, 0)", centred),
            Step("abs(x)", lambda x: x.computed(abs(x.values))),
            Step("real(x)", lambda x: x.moved(x.values.real)),
            Step(
                "max(x, flipud(x))", lambda x: x.moved(np.maximum(x.values, x.values[::-1])), needs_real=True
            ),
            Step("double(x)", lambda x: replace(x, epsilon=DOUBLE), needs_real=True),
            Step("uint8(x)", to_bytes, needs_real=True, needs_exact=True),
            Step(
                "x > 100", lambda x: Image(1.0 * (x.values > 100), SINGLE), needs_real=True, needs_exact=True
            ),
        ]
    )


MAKERS = [imfilter, conv2, gaussian_filter, imresize, morphology, immedfilt, reduction, ordering, fourier]
MAKERS += [imfilter, imresize, rearrangement, rearrangement, elementwise, elementwise]
