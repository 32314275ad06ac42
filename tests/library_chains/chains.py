"""Makes a random chain of library calls from a seed, runs it on several images, and compares the results."""

import subprocess
from dataclasses import dataclass
from random import Random

import numpy as np

from .steps import DOUBLE, MAKERS, SINGLE, Image, Step

TYPES = ["float32"] * 4 + ["float64", "uint8", "uint16", "int16", "int32", "complex64"]
SMALL_EXTENTS = [1, 2, 3, 7, 9, 16, 17, 33, 64, 65, 100]
LARGE_AREAS = [(1080, 1920), (4096, 512), (515, 4099), (1451, 1447), (70001, 31), (3, 700001)]
LARGE_BYTES = 8 << 20


@dataclass
class Chain:
    steps: list[Step]
    inputs: list[np.ndarray]
    expected: list[Image]

    def script(self):
        """The steps share one variable, so that each drops its input and launches may fuse."""
        lines = [
            "function y = chain(x)",
            *(f"    x = {step.text}" for step in self.steps),
            "    y = x",
            "end",
        ]
        # Nothing is saved before all is launched, so that launches for several sizes wait together.
        for k, x in enumerate(self.inputs):
            lines.append(f'y{k} = chain(load("x{k}.npy"))  % {x.dtype}{list(x.shape)}')
        lines += [f'save("y{k}.npy", y{k})' for k in range(len(self.inputs))]
        return "\n".join(lines) + "\n"


def random_input(random, dtype, channels, large):
    shape = [*(random.choice(LARGE_AREAS) if large else random.choices(SMALL_EXTENTS, k=2)), *channels]
    while large and np.prod(shape) * np.dtype(dtype).itemsize < LARGE_BYTES:
        shape[0] += shape[0] // 4 + 1
    numbers = np.random.default_rng(random.getrandbits(32))
    x = numbers.integers(0 if dtype.startswith("u") else -100, 256, shape)
    if dtype == "complex64":
        x = x + 1j * numbers.integers(-100, 100, shape)
    return (x if "int" in dtype else x / 2).astype(dtype)


def takes(step, image):
    return not (step.needs_real and image.values.dtype.kind == "c") and not (step.needs_exact and image.error)


def generate(seed, large):
    random = Random(seed)
    dtype, channels = random.choice(TYPES), random.choice([(), (), (3,), (3,), (2,), (4,)])
    sizes = [large, False, large and random.random() < 0.3]
    random.shuffle(sizes)
    inputs = [random_input(random, dtype, channels, is_large) for is_large in sizes]
    images = [
        Image(x.astype(np.result_type(x, float)), DOUBLE if dtype == "float64" else SINGLE) for x in inputs
    ]
    steps, length = [], random.randint(2, 5)
    while len(steps) < length:
        # A step that repeats launches one kernel on its own result.
        step = steps[-1] if steps and random.random() < 0.2 else random.choice(MAKERS)(random)
        if all(takes(step, image) for image in images):
            steps.append(step)
            images = [step.apply(image) for image in images]
    return Chain(steps, inputs, images)


def difference(got, expected):
    if got.shape != expected.values.shape:
        return f"the size is {got.shape}, not {expected.values.shape}"
    wrong = ~(abs(got - expected.values) <= expected.error)
    if not wrong.any():
        return None
    first = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    return (
        f"{wrong.sum()} wrong; {first} is {got[first]}, not {expected.values[first]} ± {expected.error:.2g}"
    )


def fault(chain, qc, device, folder):
    """What is wrong with qc's run of the chain in that folder, or None."""
    (folder / "chain.q").write_text(chain.script())
    for k, x in enumerate(chain.inputs):
        np.save(folder / f"x{k}.npy", x)
    command = [qc, "--device", device, "chain.q"]
    try:
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    except subprocess.TimeoutExpired:
        return "it does not end"
    if run.returncode or run.stderr:
        return f"status {run.returncode}: {run.stderr[:500]}"
    for k, expected in enumerate(chain.expected):
        if words := difference(np.load(folder / f"y{k}.npy"), expected):
            return f"y{k}: {words}"
    return None
