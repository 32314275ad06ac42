"""The manual's snippets print what the pages say."""

import json
import re
import textwrap

import pytest
from conftest import ROOT

SNIPPET = re.compile(r"```q\n(.*?)```\n```output\n(.*?)```", re.S)


def snippets(page):
    text = (ROOT / "docs" / page).read_text()
    found = SNIPPET.findall(text)
    assert len(found) == text.count("```q\n") > 0
    return found


def test_tutorial(qc, device):
    code, output = map("".join, zip(*snippets("tutorial.md"), strict=True))
    assert qc.script(code, device=device).stdout == output


def test_tutorial_at_the_prompt_and_through_the_tools(qc):
    code, output = map("".join, zip(*snippets("tutorial.md"), strict=True))
    assert qc("--device", "reference", stdin=code).stdout == output
    assert qc.script(code, "--check").stdout == output
    assert qc("check", "script.q").stderr == ""
    assert "blur_colour" in qc("compile", "script.q", "-o", "-").stdout


def test_segmentation(qc):
    code, output = map("".join, zip(*snippets("segmentation.md"), strict=True))
    assert qc.script(code).stdout == output


def test_the_code_that_the_page_on_compiling_shows(qc):
    page = (ROOT / "docs/compiling.md").read_text()
    kernel, code = re.search(r"This kernel:\s+```\n(.*?)```.*?```c\n(.*?)```", page, re.S).groups()
    (qc.folder / "smooth.q").write_text(kernel)
    assert textwrap.indent(code, "  ") in qc("compile", "-o", "-", "smooth.q").stdout


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_each_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|^    .*?$|`[^`\n]*`", "", page.read_text(), flags=re.S | re.M)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def examples(pages, marks=()):
    return [
        pytest.param(code, output, id=f"{page}-{number}", marks=marks)
        for page in pages.split()
        for number, (code, output) in enumerate(snippets(f"{page}.md"))
    ]


@pytest.mark.parametrize(
    ("code", "output"),
    examples("language classes from-matlab array-expressions sorting files volumes tables wavelets filters")
    + examples("loops inner-loops pipelines", pytest.mark.unsanitized),
)
def test_example(qc, code, output):
    assert qc.script(code).stdout == output


def scopes(line):
    """Applies the TextMate grammar's one-line patterns: the earliest match wins, then the first listed."""
    grammar = json.loads((ROOT / "editors/quasar.tmLanguage.json").read_text())
    rules = [rule for rule in grammar["patterns"] if "match" in rule]
    pattern = re.compile("|".join(f"(?P<r{i}>{rule['match']})" for i, rule in enumerate(rules)))
    return [
        (match[0], rules[int(match.lastgroup[1:])]["name"].split(".")[0]) for match in pattern.finditer(line)
    ]


def test_highlighting_splits_words_as_the_lexer_does():
    assert scopes("for i = 0..1./x[.5] % end") == [
        ("for", "keyword"),
        ("=", "keyword"),
        ("0", "constant"),
        ("..", "keyword"),
        ("1", "constant"),
        ("./", "keyword"),
        (".5", "constant"),
        ("% end", "comment"),
    ]
    assert scopes("match = x : cube{4}'mirror") == [
        ("=", "keyword"),
        (":", "keyword"),
        ("cube{4}", "support"),
        ("'mirror", "storage"),
    ]


def test_highlighting_knows_every_keyword():
    keywords = re.findall(r"^[A-Z]+ +: '(\w\w+)'", (ROOT / "grammar/QLexer.g4").read_text(), re.M)
    assert len(keywords) >= 20
    assert [word for word in keywords if [text for text, _ in scopes(word)] != [word]] == []
