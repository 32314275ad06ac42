"""What each elementwise function and reduction means, in Python's exact integers and fractions.

A meaning takes Python numbers. `Types` says which types they stand for.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

ORDER = "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64".split()


def limits(kind):
    return int(np.iinfo(kind).min), int(np.iinfo(kind).max)


def saturated(value, kind):
    low, high = limits(kind)
    return 0 if value != value else min(max(value, low), high)


def wrapped(value, kind):
    low, high = limits(kind)
    return (value - low) % (high - low + 1) + low


def away(x):
    return x if isinstance(x, int) or not math.isfinite(x) else math.copysign(math.floor(abs(x) + 0.5), x)


def stored(x, kind):
    return int(saturated(x if kind == "int32" else away(x), kind))


@dataclass(frozen=True)
class Types:
    kinds: tuple

    @property
    def common(self):
        return max(*self.kinds, "int32", key=ORDER.index)

    @property
    def whole(self):
        return "int" in self.common

    @property
    def real(self):
        return "float32" if self.whole else self.common

    def floats(self, function):
        """`function` in the float type in which the arguments meet."""
        return lambda *numbers: float(function(*(np.dtype(self.real).type(x) for x in numbers)))

    def either(self, on_integers, on_floats):
        return on_integers if self.whole else self.floats(on_floats)


def truncated_remainder(a, b):
    return 0 if b == 0 else int(math.copysign(1, a)) * (abs(a) % abs(b))


def mirrored(i, n):
    period = 2 * (max(n, 1) - 1)
    return 0 if period == 0 else min(i % period, period - i % period)


def shifted(types, left):
    kind = Types(types.kinds[:1]).common
    width = np.iinfo(kind).bits

    def shift(a, n):
        if not 0 <= n < width:
            return 0 if left or a >= 0 else -1
        return wrapped(a << n, kind) if left else a >> n

    return shift


def power(types):
    # NumPy takes a square root for one exponent of 0.5, which differs from C at -inf.
    plain = types.floats(lambda a, b: np.power([a, a], [b, a])[0])

    def raised(a, b):
        return -plain(abs(a), b) if a < 0 and b % 2 == 1 else plain(abs(a), b)

    return lambda a, b: raised(a, b) if isinstance(b, int) else plain(a, b)


def quotient(types, rounding):
    divide = types.floats(np.divide)
    if not types.whole:
        return lambda a, b: rounding(divide(a, b)) if math.isfinite(divide(a, b)) else divide(a, b)
    return lambda a, b: rounding(Fraction(a, b)) if b else divide(a, b)


def next_power(types, x):
    x = x if types.whole else saturated(float(np.ceil(x)), "int64")
    return saturated(1 << max(int(x) - 1, 0).bit_length(), "uint64" if "uint64" in types.kinds else "int64")


def elementwise(types):
    """By the text of a call on `a` and `b`."""
    t = types
    common, unsigned = t.common, [Types((kind,)).common.startswith("u") for kind in t.kinds]
    signed_mix = "int64" if len(set(unsigned)) > 1 else common
    fit = lambda x: saturated(x, common)  # noqa: E731
    if len(t.kinds) == 1:
        plain = "sqrt exp exp2 log log2 log10 sin cos tan sinh cosh tanh isnan isinf isfinite".split()
        meanings = {name: t.floats(getattr(np, name)) for name in plain}
        meanings |= {f"a{name}": t.floats(getattr(np, f"arc{name}")) for name in ("sin", "cos", "tan")}
        meanings |= {kind: lambda x, kind=kind: stored(x, kind) for kind in ORDER[:8]}
        meanings |= {name: lambda x: float(np.float32(x)) for name in ("scalar", "float", "single")}
        meanings |= {name: lambda x: x for name in ("real", "conj")}
        meanings |= {
            "int": lambda x: stored(x, "int32"),
            "double": float,
            "erf": t.floats(math.erf),
            "rsqrt": t.floats(lambda x: 1 / np.sqrt(x)),
            "abs": t.either(lambda x: wrapped(abs(x), common), abs),
            "sign": t.either(lambda x: (x > 0) - (x < 0), np.sign),
            "floor": t.either(int, np.floor),
            "ceil": t.either(int, np.ceil),
            "round": away,
            "frac": t.floats(lambda x: x - np.floor(x)),
            "saturate": t.floats(lambda x: np.fmin(np.fmax(x, 0), 1)),
            "imag": lambda x: 0,
            "angle": t.floats(lambda x: np.arctan2(0 * abs(np.nan_to_num(x)), x)),
            "not": lambda x: wrapped(~x, common) if t.whole else ~stored(x, "int32"),
        }
        return {f"{name}(a)": meaning for name, meaning in meanings.items()}

    floor, trunc = quotient(t, math.floor), quotient(t, math.trunc)
    meanings = {
        "pow(a, b)": power(t),
        "atan2(a, b)": t.floats(np.arctan2),
        "min(a, b)": t.either(lambda a, b: min(fit(a), fit(b)), np.fmin),
        "max(a, b)": t.either(lambda a, b: max(fit(a), fit(b)), np.fmax),
        "clamp(a, b)": t.either(
            lambda a, b: min(max(fit(a), 0), fit(b)), lambda a, b: np.fmin(np.fmax(a, 0), b)
        ),
        "lerp(a, b, 0.5)": t.floats(lambda a, b: a + (b - a) / 2),
        "imag(complex(a, b))": t.floats(lambda a, b: b),
        "floor(a / b)": lambda a, b: float(np.dtype(t.real).type(floor(a, b))),
        "ceil(a / b)": lambda a, b: float(np.dtype(t.real).type(quotient(t, math.ceil)(a, b))),
        "int(a / b)": lambda a, b: int(saturated(trunc(a, b), "int32")),
        "idiv(a, b)": lambda a, b: (
            int(saturated(floor(a, b), signed_mix if t.whole else "int32")) if b else 0
        ),
    }
    if not t.whole:
        return meanings | {"mod(a, b)": t.floats(np.fmod)}
    # A divisor beyond the signed range saturates beside a signed dividend.
    divisor = lambda b: b if unsigned[0] else saturated(b, "int64")  # noqa: E731
    return meanings | {
        "mod(a, b)": lambda a, b: truncated_remainder(a, divisor(b)),
        "periodize(a, b)": lambda a, b: a % abs(divisor(b)) if b else 0,
        "mirror_ext(a, b)": lambda a, b: mirrored(a, saturated(b, "int64")),
        "and(a, b)": lambda a, b: fit(a) & fit(b),
        "or(a, b)": lambda a, b: fit(a) | fit(b),
        "xor(a, b)": lambda a, b: fit(a) ^ fit(b),
        "shl(a, b)": shifted(t, left=True),
        "shr(a, b)": shifted(t, left=False),
    }


def root(square):
    scale = Fraction(2) ** ((square.numerator.bit_length() - square.denominator.bit_length()) // 2)
    return Fraction(math.sqrt(square / scale**2)) * scale


def reductions(kind):
    """By the text of a call on `v`, whose items are finite. An integer result is exact."""
    whole = "int" in kind

    def total(value):
        return wrapped(int(value), "int64") if whole else value

    def variance(v):
        return sum((x - sum(v) / len(v)) ** 2 for x in v) / (len(v) - 1)

    def pick(choose):
        return lambda v: int(choose(v)) if whole else choose(v)

    return {
        "sum(v)": lambda v: total(sum(v)),
        "prod(v)": lambda v: total(math.prod(v)),
        "mean(v)": lambda v: sum(v) / len(v),
        "var(v)": variance,
        "std(v)": lambda v: root(variance(v)),
        "norm(v)": lambda v: root(sum(x * x for x in v)),
        "min(v)": pick(min),
        "max(v)": pick(max),
        "any(v)": lambda v: int(any(v)),
        "all(v)": lambda v: int(all(v)),
        "median(v)": lambda v: sum(sorted(v)[(len(v) - 1) // 2 : len(v) // 2 + 1]) / (2 - len(v) % 2),
    }
