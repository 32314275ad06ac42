"""Runs programs in several ways and finds those whose output differs from the reference device's."""

import re
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from .arrays import PRELUDE
from .forms import HOST, KERNEL, PLAIN
from .tree import shrink

REGISTRY = Path(__file__).parents[2] / "compiler/support/pass_registry.cpp"
OPTIONAL_PASSES = re.findall(r'\{"([\w-]+)",\s*"\w+",\s*Optional,', REGISTRY.read_text())
STAGES = 7
CPU_SCHEDULES = {
    "lanes": [1, 2, 4, 8, 16, 32],
    "rows": [1, 2, 3, 4],
    "columns": [1, 2, 3, 4],
    "patch": [0, 5, 16],
    "team": [0, 1, 1],
}
GPU_SCHEDULES = {
    "flat": [0, 1],
    "width": [1, 4, 8, 32],
    "height": [1, 2, 4],
    "columns": [1, 2, 3, 4],
    "rows": [1, 2, 3, 4],
    "unroll": [0, 200],
    "border": [0, 1],
    "waves": [1, 8],
    "halves": [0, 1, 2],
    "readable": [0, 1],
}
# PoCL takes minutes to compile the barriers of these.
GROUP_SCHEDULES = GPU_SCHEDULES | {"team": [0, 4, 8, 32, 64], "depth": [1, 2, 4], "stage": [2, 8, 16]}
CPU_TARGETS = {"avx512": "avx512f", "avx2": "avx2", "sse4": "sse4_2"}
SCHEDULES = {"opencl": GPU_SCHEDULES, "cuda": GROUP_SCHEDULES, "oclgrind": GROUP_SCHEDULES}
WAYS = ["interpreter", "passes", "loops", "cpu", "opencl", "cuda", "oclgrind"]


@dataclass(frozen=True)
class Way:
    flags: tuple
    form: int = KERNEL
    wrapper: tuple = ()

    @property
    def on_host(self):
        return self.form == HOST


def cpu_targets():
    features = Path("/proc/cpuinfo").read_text().split()
    return ["native"] + [target for target, feature in CPU_TARGETS.items() if feature in features]


def choose_ways(name, random):
    """The settings that one of WAYS stands for in a batch."""
    if name == "interpreter":
        return [Way(("--device", "reference"), HOST)]
    disabled = [
        word
        for optional in OPTIONAL_PASSES
        if random.random() < 0.07
        for word in ("--disable-pass", optional)
    ]
    if name == "passes":
        return [
            Way(("--check", "--verify-ir", "--schedule", f"passes={n + 1}", *disabled)) for n in range(STAGES)
        ]
    device = {"loops": "cpu", "oclgrind": "opencl"}.get(name, name)
    flags = ["--device", device, "--verify-ir"]
    flags += ["--disable-pass", "loop-costs"] * (name == "loops")
    if device == "cpu":
        flags += ["--cpu-target", random.choice(cpu_targets()), "--threads", random.choice("123")]
    if random.random() < 0.6:
        settings = [
            f"{key}={random.choice(values)}"
            for key, values in SCHEDULES.get(name, CPU_SCHEDULES).items()
            if random.random() < 0.6
        ]
        flags += ["--schedule", ",".join(settings)] * bool(settings)
    form = HOST if name == "loops" else KERNEL
    return [Way((*flags, *disabled), form, ("oclgrind", "--data-races") * (name == "oclgrind"))]


def script(programs, form=KERNEL):
    return PRELUDE + "".join(program.text(form) for program in programs)


@dataclass(frozen=True)
class Judge:
    qc: str
    flags: tuple = ()  # For every run, the reference device's too.

    def outputs(self, programs, way):
        """What each program prints, by seed."""
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "fuzz.q").write_text(script(programs, way.form))
            command = [*way.wrapper, self.qc, "--no-cache", *self.flags, *way.flags, "fuzz.q"]
            try:
                run = subprocess.run(
                    command, cwd=folder, capture_output=True, text=True, timeout=60 + 30 * len(programs)
                )
                trouble = run.returncode and f"failed with status {run.returncode}: {first_error(run.stderr)}"
                if way.wrapper and (
                    fault := re.search(
                        r"^.*(data race|Invalid read|Invalid write|divergence).*", run.stderr, re.M
                    )
                ):
                    trouble = f"failed under Oclgrind: {fault[0]}"
            except subprocess.TimeoutExpired:
                trouble = "failed to end"
        if not trouble:
            pieces = re.split(r"^case (\d+)\n", run.stdout, flags=re.M)
            return {int(seed): text for seed, text in zip(pieces[1::2], pieces[2::2], strict=True)}
        if len(programs) == 1:
            return {programs[0].seed: trouble}
        half = len(programs) // 2
        return self.outputs(programs[:half], way) | self.outputs(programs[half:], way)

    def expected(self, programs):
        return self.outputs(programs, Way(("--check", "--verify-ir"), PLAIN))

    def differences(self, programs, way, expected):
        """How each program that goes wrong does so, by seed."""
        programs = [program for program in programs if not (way.on_host and program.block)]
        found = self.outputs(programs, way) if programs else {}
        return {
            seed: words for seed, text in found.items() if (words := difference(expected[seed], text, way))
        }

    def shrink(self, program, way, most_runs=40):
        """A smaller program that goes wrong in the same way. With no way, the reference device rejects it."""

        def faults(candidates):
            expected = self.expected(candidates)
            if not way:
                return {seed: text for seed, text in expected.items() if not is_valid(text)}
            return self.differences([c for c in candidates if is_valid(expected[c.seed])], way, expected)

        symptom = lambda words: re.sub(r"[\d.,\[\]-]+|nan|inf|`.*?`", "", words)[:30]  # noqa: E731
        original = symptom(faults([program]).get(program.seed, ""))

        def first_failing(bodies):
            # Seeds tell the candidates apart; these all give the same data.
            candidates = [
                replace(program, seed=program.seed + 100 * i, body=body) for i, body in enumerate(bodies)
            ]
            found = faults(candidates)
            kept = (
                i for i, c in enumerate(candidates) if c.seed in found and symptom(found[c.seed]) == original
            )
            return next(kept, None)

        return replace(program, body=shrink(program.body, first_failing, 12, most_runs))


def first_error(messages):
    return next((line for line in messages.splitlines() if "error" in line), messages[-200:])


def is_valid(output):
    """The only error that a generated program may have is a failed assert, or an index outside its array."""
    return not output.startswith("failed") and not re.search("error:(?!.* is outside)|'unchecked", output)


def difference(expected, found, way):
    if expected == found:
        return None
    if found.startswith("failed"):
        return found
    # Host code may evaluate the two sides of a statement in another order.
    if way.on_host and "error:" in expected and "error:" in found and is_valid(found):
        return None
    if expected == re.sub(r"\bjob\.", "", found):  # An error names an array by the instance that holds it.
        return None
    if "error:" in expected + found:
        return f"{found.splitlines()[-1][:300]} instead of {expected.splitlines()[-1][:300]}"
    for number, lines in enumerate(zip(expected.splitlines(), found.splitlines(), strict=False), 1):
        for item, (wanted, got) in enumerate(
            zip(*(line.strip("[]").split(",") for line in lines), strict=False)
        ):
            if wanted != got:
                return f"output line {number}, item {item} is {got} instead of {wanted}"
    return "the output has another length"
