"""Each elementwise function beside NumPy and SciPy, on odd, one-element and empty arrays."""

import numpy as np
import pytest
from scipy import special

SAME_NAME = "abs sign sqrt exp exp2 log log2 log10 sin cos tan sinh cosh tanh floor ceil real imag conj angle"
FORMULAS = {f"{name}(x)": lambda x, y, name=name: getattr(np, name)(x) for name in SAME_NAME.split()} | {
    "rsqrt(x)": lambda x, y: 1 / np.sqrt(x),
    "asin(x)": lambda x, y: np.arcsin(x),
    "acos(x)": lambda x, y: np.arccos(x),
    "atan(x)": lambda x, y: np.arctan(x),
    "atan2(x, y)": np.arctan2,
    "erf(x)": lambda x, y: special.erf(x),
    "pow(y, x)": lambda x, y: y**x,
    "round(x)": lambda x, y: np.trunc(x + np.copysign(0.5, x)),
    "frac(x)": lambda x, y: x % 1,
    "mod(x, y)": np.fmod,
    "periodize(x, y)": np.mod,
    "mirror_ext(int(4*x), 3)": lambda x, y: np.pad(np.arange(3), 20, "reflect")[(4 * x).astype(int) + 20],
    "min(x, y)": np.fmin,
    "max(x, y)": np.fmax,
    "clamp(x, y)": lambda x, y: np.clip(x, 0, y),
    "lerp(x, y, 0.25)": lambda x, y: 0.75 * x + 0.25 * y,
    "saturate(x)": lambda x, y: np.clip(x, 0, 1),
    "isnan(sqrt(x))": lambda x, y: x < 0,
    "isinf(1 / floor(x))": lambda x, y: np.floor(x) == 0,
    "isfinite(1 / floor(x))": lambda x, y: np.floor(x) != 0,
    "nextpow2(100 * y)": lambda x, y: 2 ** np.ceil(np.log2(100 * y)),
    "abs(complex(x, y))": np.hypot,
    "float(int(x))": lambda x, y: np.trunc(x),
}


@pytest.mark.parametrize("shape", [(7, 13), (1, 1), (0, 3)])
def test_elementwise_functions(qc, shape):
    random = np.random.default_rng(0)
    x, y = (random.uniform(*limits, shape).astype(np.float32) for limits in ((-3, 3), (0.5, 2)))
    np.save(qc.folder / "x.npy", x)
    np.save(qc.folder / "y.npy", y)
    saves = [f'save("{i}.npy", {formula})' for i, formula in enumerate(FORMULAS)]
    qc.script("\n".join(['x = load("x.npy"); y = load("y.npy")', *saves]))
    for i, (formula, exact) in enumerate(FORMULAS.items()):
        with np.errstate(invalid="ignore"):
            expected = exact(x.astype(float), y.astype(float)).astype(float)
        got = np.load(qc.folder / f"{i}.npy").astype(float)
        np.testing.assert_allclose(got, expected, rtol=1e-6, atol=1e-6, err_msg=formula, strict=True)
