"""Runs each program in cases/, which states what it expects in its comments.

    %> 1 2.5 word    the next values on stdout; brackets, commas and line breaks do not count
    %? REGEX         stderr matches, with FILE for the file's name; after %?! it must not
    %exit 1          the exit status, if not 0
    %flags --check   options for qc
    %args a b        arguments for main
    %devices cpu     only these devices, or with !cpu all others
    %tolerance 1e-4  for numbers with a point or an exponent, relative to max(1, |expected|); 1e-5 by default

A file whose name starts with _ is only imported. Each case runs with the usual and the small thresholds.
"""

import os
import re
import shlex
import zlib
from collections import defaultdict
from pathlib import Path

import pytest
from conftest import INSTALLED_POCL

CASES = Path(__file__).parent / "cases"
WORD = re.compile(r"(?P<number>[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)|-?[^\W\d]\w*")


class Case:
    def __init__(self, path):
        self.lines = defaultdict(list)
        for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines():
            directive, _, rest = line.strip().partition(" ")
            self.lines[directive].append(rest.strip())

    def words(self, directive, default=()):
        return shlex.split(" ".join(self.lines[directive])) or list(default)

    def runs_on(self, device):
        kind = device.partition(":")[0]
        listed = self.words("%devices")
        only = [name for name in listed if not name.startswith("!")]
        return f"!{kind}" not in listed and (not only or kind in only)

    def expected_values(self):
        tolerance = float(self.words("%tolerance", ["1e-5"])[0])
        words = [match[0] for match in WORD.finditer(" ".join(self.lines["%>"]))]
        return [
            pytest.approx(value, rel=tolerance, abs=tolerance) if isinstance(value, float) else value
            for value in map(parse, words)
        ]


def parse(word):
    if not WORD.fullmatch(word)["number"]:
        return word
    return int(word) if word.lstrip("+-").isdigit() else float(word)


def as_parameter(path):
    # ASan cannot unwind a stack as deep as that of the recursion.
    is_long = path.parent.name in ("exact", "large") or path.stem == "error_endless_recursion"
    return pytest.param(path, id=f"{path.parent.name}/{path.stem}", marks=[pytest.mark.unsanitized] * is_long)


@pytest.mark.parametrize("path", [as_parameter(path) for path in sorted(CASES.glob("*/[!_]*.q"))])
@pytest.mark.parametrize(
    "small", [pytest.param("0", marks=pytest.mark.unsanitized), "1"], ids=["usual", "small_thresholds"]
)
def test_case(qc, device, path, small):
    case = Case(path)
    if not case.runs_on(device):
        pytest.skip(f"not for {device}")
    # PoCL takes minutes over them all, so unless the devices are named it gets a fixed share.
    lot = zlib.crc32(path.name.encode())
    is_in_share = path.parent.name != "large" and lot % 8 == 0
    if small == "1" and device == "opencl" and "QC_TEST_DEVICES" not in os.environ and not is_in_share:
        pytest.skip("slow to compile")
    status = int(case.words("%exit", ["0"])[0])
    flags = case.words("%flags")
    environment = {"QC_SMALL_THRESHOLDS": small}
    if small == "0" and lot % 16 == 1:
        environment |= INSTALLED_POCL
    run = qc("--device", device, *flags, path, *case.words("%args"), status=status, env=environment)

    assert [parse(match[0]) for match in WORD.finditer(run.stdout)] == case.expected_values()
    if small == "1" and "--explain" in flags:
        return  # The thresholds decide what there is to explain.
    for directive, wanted in (("%?", True), ("%?!", False)):
        for pattern in case.lines[directive]:
            found = re.search(pattern.replace("FILE", re.escape(path.name)), run.stderr)
            assert bool(found) == wanted, f"{directive} {pattern}\n{run.stderr}"
