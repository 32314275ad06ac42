"""The doc comments in stdlib/: complete, true, and the same as the page made from them."""

import re

import pytest
from conftest import ROOT

PAGE = (ROOT / "docs/library.md").read_text()
SECTIONS = dict(re.findall(r"^### ([^\n]*)\n(.*?)(?=^#|\Z)", PAGE, re.M | re.S))


def test_the_page_is_current(qc):
    assert qc("-e", 'printf("%s", _library_page())').stdout == PAGE


def test_each_public_function_has_one_doc(qc):
    source = "".join(path.read_text() for path in (ROOT / "stdlib").rglob("*.q"))
    public = re.findall(r"^function .*? ([a-z]\w*)\(", source, re.M)
    public += qc("-e", "print _native_names()").stdout.split()
    public += ["parallel_do", "serial_do", "max_block_size", "shared", "shared_zeros"]
    refused = {"build_stp", "build_energyweighted_dst2d"}
    assert sorted(", ".join(SECTIONS).split(", ")) == sorted(set(public) - refused)


@pytest.mark.parametrize("names", SECTIONS)
def test_the_example_prints_what_it_shows(qc, names):
    example = re.findall(r"^    (.*)$", SECTIONS[names], re.M)
    code = "\n".join(line[2:] for line in example if line.startswith("> "))
    assert set(names.split(", ")) <= set(re.findall(r"\w+", code))
    shown = [line for line in example if not line.startswith("> ")]
    assert qc.script(code, device="reference").stdout.splitlines() == shown


def test_help_gives_one_doc_or_lists_all_names(qc):
    text = qc("-e", 'help("fliplr")').stdout
    assert text.startswith("fliplr(x)\nflipud(x)\n\nReverses")
    assert set(", ".join(SECTIONS).split(", ")) <= set(qc("-e", "help()").stdout.split())
