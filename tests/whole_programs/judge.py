"""Runs programs in the interpreter and on a device, compares what they print, and shrinks failures."""

import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from random import Random

from ..differential.compare import cpu_targets, first_error
from ..differential.tree import shrink
from .programs import script
from .scope import block

SWITCH = "QC_SMALL_THRESHOLDS"
# What --explain says of a program in which launches were fused, and in which way.
FUSIONS = {"fused": ": pipeline: "} | {way: f": pipeline: .*{way}" for way in ("inlined", "strips", "tiles")}


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Fault:
    kind: str  # "rejected" by the interpreter; "failed"; or "differs".
    words: str

    def __str__(self):
        verdict = (
            "is rejected by the interpreter (a bug of the generator, or of code that all devices share)"
            if self.kind == "rejected"
            else self.kind
        )
        return f"{verdict}: {self.words}"

    def symptom(self):
        """What must stay the same while a program shrinks."""
        if self.kind == "differs":
            return self.kind
        return self.kind + re.sub(r"\S*\d\S*|`.*?`", "", self.words)[:40]


def choose_flags(device, batch):
    """Those for both runs, and those for the run under test."""
    random = Random(f"flags {batch}")
    common = ("--double",) * (random.random() < 0.1)
    flags = ("--device", device, "--explain", "--threads", random.choice("12334"))
    flags += ("--cpu-target", random.choice(["native", *cpu_targets()]))
    return common, flags + ("--verify-ir",) * (random.random() < 0.1)


@dataclass(frozen=True)
class Judge:
    qc: str
    common: tuple
    flags: tuple
    deadline: float
    # Storing an entry takes time for each one already there, so only shrinking gains from a cache.
    cache: str = ""
    fusions: dict = field(default_factory=dict)  # By seed: the keys of FUSIONS that its run showed.

    def command(self):
        return " ".join([f"{SWITCH}=1 qc", *self.common, *self.flags])

    def run(self, programs, flags):
        """What qc prints, and what went wrong if anything did."""
        env = {name: value for name, value in os.environ.items() if name != SWITCH}
        env |= {"QC_CACHE_DIR": self.cache, "OPENBLAS_NUM_THREADS": "1"} | (
            {SWITCH: "1"} if flags is self.flags else {}
        )
        is_quick = flags is not self.flags or "cpu" in flags
        patience, left = 30 + (3 if is_quick else 30) * len(programs), self.deadline - time.time()
        if left <= 0:
            raise OutOfTime
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "fuzz.q").write_text(script(programs))
            command = [self.qc, *["--no-cache"] * (not self.cache), *self.common, *flags, "fuzz.q"]
            try:
                run = subprocess.run(
                    command, cwd=folder, env=env, capture_output=True, timeout=min(patience, left)
                )
            except subprocess.TimeoutExpired as expired:
                if left < patience:
                    raise OutOfTime from None
                return (expired.stdout or b"").decode(errors="replace"), "does not end"
        messages = run.stderr.decode(errors="replace")
        if flags is self.flags:
            for seed, text in by_seed(r"^.*warning: case (\d+)\n", messages).items():
                self.fusions[seed] = [kind for kind, words in FUSIONS.items() if re.search(words, text)]
        messages = re.sub(r"(?m)^(.*warning|\S+:\d+: (?!error)[a-z ]+: ).*\n", "", messages)
        trouble = run.returncode and f"status {run.returncode}: {first_error(messages).strip()}"
        return run.stdout.decode(errors="replace"), trouble

    def outputs(self, programs, flags):
        """By seed: what each program prints, or the Fault that ended it."""
        results = {}
        while programs:
            text, trouble = self.run(programs, flags)
            found = by_seed(r"^case (\d+)\n", text)
            if not found and len(programs) > 1:  # The script was refused as a whole.
                half = len(programs) // 2
                return results | self.outputs(programs[:half], flags) | self.outputs(programs[half:], flags)
            started = max(len(found), 1)
            if trouble or len(found) < len(programs):
                found[programs[started - 1].seed] = Fault("failed", trouble or "ends early")
            results |= found
            programs = programs[started:]
        return results

    def faults(self, programs, oracle=("--device", "reference")):
        expected = self.outputs(programs, oracle)
        faults = {
            seed: replace(out, kind="rejected") for seed, out in expected.items() if isinstance(out, Fault)
        }
        valid = [program for program in programs if program.seed not in faults]
        for seed, found in self.outputs(valid, self.flags).items():
            if fault := found if isinstance(found, Fault) else difference(expected[seed], found):
                faults[seed] = fault
        return faults

    def shrink(self, program):
        """The smallest program found that goes wrong in the same way, and how; None if it is right alone."""
        fault = self.faults([program]).get(program.seed)
        if not fault:
            return None
        symptom = fault.symptom()

        def accepts(body):
            nonlocal program, fault
            candidate = replace(program, body=body)
            # --check refuses a candidate that has gained a race, or reads what nothing wrote.
            found = self.faults([candidate], ("--check",)).get(program.seed)
            if found and found.symptom() == symptom:
                program, fault = candidate, found
            return program is candidate

        def drop_statements(length):
            for end in range(len(program.body.children), 0, -length):
                kept = program.body.children
                accepts(block(kept[: max(end - length, 0)] + kept[end:]))

        try:
            for length in (8, 3, 1):
                drop_statements(length)
            shrink(program.body, lambda bodies: 0 if accepts(bodies[0]) else None, width=1, most_runs=200)
            drop_statements(1)
        except OutOfTime:
            pass
        return program, fault


def by_seed(heading, text):
    pieces = re.split(heading, text, flags=re.M)
    return {int(seed): piece for seed, piece in zip(pieces[1::2], pieces[2::2], strict=True)}


def difference(expected, found):
    if expected == found:
        return None
    # A sum's order decides the sign of a zero, which only sprintf shows.
    expected, found = (re.sub(r"-0(?![\d.])", "0", text).replace("\n ", "") for text in (expected, found))
    for wanted, got in zip_longest(expected.splitlines(), found.splitlines(), fillvalue="nothing"):
        if wanted != got:
            at = len(os.path.commonprefix([wanted, got]))
            head, start = (wanted[:24] + " ... ", at - 12) if at > 50 else ("", 0)
            return Fault("differs", f"{head}`{got[start : at + 30]}` instead of `{wanted[start : at + 30]}`")
    return None
