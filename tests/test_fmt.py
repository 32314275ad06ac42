"""`qc fmt` gives one style, and changes nothing but white space."""

import os
import random
import re
import resource
import shutil
import subprocess

import pytest
from conftest import QC, ROOT

# Each is in style, as docs/formatting.md describes it.
STYLED = {
    "declarations": """\
#!/usr/bin/env qc
{!author name="A  B"}
import "a  b.q"

type node : mutable class
    items : vec[^node]
    next : ^node
endtype
type image : cube[uint8]'mirror

function [a, b:int] = __device__ f[T](x:'mirror, g:[(int, ??) -> int], n:int = -5, ...rest)
    y : mat'linear'safe = x
    int k = g(x:scalar, gain := n > 0 ? 1 : -1)
end
function y:mat = g()
endfunction
reduction (x) -> f(x) = g(x) where x > 0
""",
    "operators": """\
y = -x[i + 1, :, j] * !a - -2^-n + b .^ 2 ./ c
y = x[0..2*n-1, -r..-1..f(a + 1)+1]
y = 0..a .* b - 1 == (0..n - -1)
y = [1. ^ 2, 1. .. 3, 0 .. .5, a - b, - -a]
least __= o.end.x[0](1)
c = `1, "a  ,b", `-2''
p = "X:\\out\\"  % A path.
print (a), -b
print(a)
print -1
repeat(3)
repeat (a)
until -a
""",
    "blocks": """\
if (a)
    % Inside.
    b; c;

elseif !a; print "b"
else if b
        c
    end
end
{!parallel for}
for i = 0..3; for j = 0..3
        x[i, j] = 0
end; end
match x with
% The first.
| -1 -> print "a"
| 2 ->
    a = 1
    b = 2
| _ -> if a
        b
    end
endmatch
try
    while 1; break; end
catch message
    %{
  kept   as it is
    %}
end
""",
    "continued lines": """\
if a &&
        b
    total = first(a,
                  % Why.
                  b) +
            second
    y[0] =
        1
end
parallel_do(n, __kernel__ (x) ->
                x[0] = 1,
            3)
f = x -> (
    y = x
        + 2
    y
)
g = (x, y) -> (print x;
               x + 1)
kind = a ? 1 :
       b ? 2 :
           3
print "é", f(a,
             b),
      c
z = a _  % Why.
    + b _

z = x[0..n -
      1]
""",
    "matrices and comments": """\
k = [[ -1, 0,   1],  % Top.
     [-20, 0,   2],  % Middle.
     [  1, 0, 1.5]]
k = [
    [ 1, -1],
    [-1,  1]
]
k = [[cos(a), -1],
     [1, a]]
k = [[1, -1], [-1, 1]]

a = "é"   %one
bcd = 12  %%  two
""",
}

BOM = b"\xef\xbb\xbf"
WORD = re.compile(
    rb"""%\{[ \t\r]*\n.*?%\}[^\n]* | [%\#][^\n]* | "X:[^"\n]*\\" | "(?:\\[^\n]|[^"\\\n])*"
    | \{!(?:"[^"]*"|\{[^}]*\}|[^"{}])*\} | cube\{.\} | __= | \w+(?=__=) | [A-Za-z_]\w* | 0[xX]\w+
    | (?:\d+(?:\.\d+|\.(?![.*/^]))?|\.\d+)(?:[eE][-+]?\d+)?[ijb]?
    | \.\.\.? | -> | && | \|\| | \?\? | \^\^= | \.[*/^]=? | [-+*/^|&~=!<>:]= | \n | [\x80-\xff]+ | \S""",
    re.S | re.X,
)


def lines_of_words(text):
    """Each line that is not blank, as the tokens and comments on it."""
    lines = [[]]
    for word in WORD.findall(text.removeprefix(BOM)):
        if word == b"\n":
            lines.append([])
        else:
            lines[-1].append(word.rstrip())
    return [line for line in lines if line]


def may_touch(previous, word):
    return previous in b"\n , ; ( [ = == && ->".split(b" ") or word in b"\n , ; ) ] = ==".split(b" ")


def mangled(text, seed):
    """With other white space, wherever the language gives it no meaning."""
    choose = random.Random(seed).choice
    text = text.removeprefix(BOM)
    parts, previous, end, gap = [], b"\n", 0, b""
    for match in WORD.finditer(text):
        word, touches = match[0], match.start() == end
        if previous in (b"+", b"-") and gap:  # `[a -b]` is refused.
            gap = b" "
        elif touches and (previous in (b"'", b"repeat", b"try") or (previous, word) == (b"]", b"[")):
            gap = b""
        elif touches or (may_touch(previous, word) and previous != b"_"):
            gap = choose([b"", b"", b" ", b"\t"])
        else:
            gap = choose([b" ", b"\t", b"     "])
        blank_lines = choose([b"", b"\n", b"\n \n"]) if previous == word == b"\n" else b""
        parts += [blank_lines, gap, word]
        previous, end = word, match.end()
    return b"".join(parts)


def fmt(text, *flags, status=0):
    run = subprocess.run([QC, "fmt", *flags, "-"], input=text, capture_output=True, check=False)
    assert run.returncode == status, run.stderr
    return run.stdout


@pytest.mark.parametrize("name", STYLED)
def test_any_spacing_gives_the_style(name):
    styled = STYLED[name].encode()
    assert fmt(styled).decode() == STYLED[name]
    for seed in range(3):
        assert fmt(mangled(styled, seed)).decode() == STYLED[name]


def test_the_manual():
    _, before, after = re.findall(rb"```\n(.*?)```", (ROOT / "docs/formatting.md").read_bytes(), re.S)
    assert fmt(before) == after


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b"", b""),
        (b"\n \n", b""),
        (b"\n\nif a\n\n\tb\n\n\n\tc\n\nend\n\n", b"if a\n    b\n\n    c\nend\n"),
        (b"% Not its help.\n\n\nfunction f()\nend", b"% Not its help.\n\nfunction f()\nend\n"),
        (b"if a\nb _\n\n\nend", b"if a\n    b _\n\nend\n"),
        (b"x=1./y+2.^z", b"x = 1 ./ y + 2 .^ z\n"),
        (BOM + b"a=1 % b \r\n%{\r\n c\r\n%}\r\nd=_\r\n2", b"a = 1  % b\n%{\n c\n%}\nd = _\n    2\n"),
        (b"% a\rb=1\r", b"% a\nb = 1\n"),
        (b'a=`"\xe9\t\r\0 "\xb4%\xff\0\xa0\n', b'a = `"\xe9\t\r\0 "\xb4  %\xff\0\xa0\n'),
        (b"f(a,\n" + b"b" * 90 + b"(c,\nd))", b"f(a,\n  " + b"b" * 90 + b"(c,\n      d))\n"),
        (b"reduction x -> f(x) = y -> (else; if)\nb", b"reduction x -> f(x) = y -> (else; if)\nb\n"),
    ],
)
def test_texts_as_they_are_saved(text, expected):
    assert fmt(text) == expected == fmt(expected)


def check_folder(qc, originals):
    """Formats copies of these files, and returns the new texts of those that parse."""
    texts = {f"{number}.q": path.read_bytes() for number, path in enumerate(originals)}
    for folder in ("plain", "mangled"):
        (qc.folder / folder).mkdir()
        for name, text in texts.items():
            (qc.folder / folder / name).write_bytes(text if folder == "plain" else mangled(text, name))
    errors = qc("fmt", "plain", "mangled", status=1).stderr
    broken = set(re.findall(r"^plain/(\d+\.q):\d+:\d+: error", errors, re.M))
    assert "left as it is" not in errors
    assert qc("fmt", "--check", "plain", status=1).stdout == ""
    results = {}
    for path, (name, text) in zip(originals, texts.items(), strict=True):
        result = (qc.folder / "plain" / name).read_bytes()
        if name in broken:
            assert result == text and ("mistakes" in path.parts or b"\n%exit 1" in text), path
        else:
            assert lines_of_words(result) == lines_of_words(text), path
            assert (qc.folder / "mangled" / name).read_bytes() == result, path
            results[path] = result
    return results


@pytest.mark.unsanitized
def test_every_script_of_the_repository(qc):
    folders = ["bench", "examples", "stdlib", "tests"]
    results = check_folder(qc, sorted(path for folder in folders for path in (ROOT / folder).rglob("*.q")))
    assert len(results) > 400
    cases = shutil.copytree(ROOT / "tests/cases/language", qc.folder / "language")
    for path, result in results.items():
        if path.parent == ROOT / "tests/cases/language":
            command = [QC, "--device", "reference", path.name]
            before = subprocess.run(command, cwd=cases, capture_output=True, check=False)
            (cases / path.name).write_bytes(result)
            after = subprocess.run(command, cwd=cases, capture_output=True, check=False)
            assert (after.returncode, after.stdout) == (before.returncode, before.stdout), path


def write(qc, name, text="a=1"):
    path = qc.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_folders_and_check(qc):
    changed = [write(qc, name) for name in ("lib/a b.q", "lib/deep/é.q", "script")]
    others = [write(qc, name) for name in ("lib/notes.txt", "lib/.cache/c.q", "outside/d.q")]
    styled = write(qc, "lib/styled.q", "a = 1\n")
    os.utime(styled, (1, 1))
    (qc.folder / "lib/link").symlink_to("../outside")
    for words in (["fmt", "--check"], ["--check", "fmt"]):
        assert qc(*words, "lib", "script", status=1).stdout == "lib/a b.q\nlib/deep/é.q\nscript\n"
    assert {path.read_text() for path in changed} == {"a=1"}
    assert qc("fmt", "lib", "script").stdout == ""
    assert {path.read_text() for path in changed} == {"a = 1\n"}
    assert {path.read_text() for path in others} == {"a=1"}
    assert styled.stat().st_mtime == 1
    assert qc("fmt", "--check", "lib", "script").stdout == ""
    assert fmt(b"a=1", "--check", status=1) == b"<stdin>\n"
    assert fmt(b"a = 1\n", "--check") == b""


def test_links_and_permissions_stay(qc):
    target = write(qc, "target.q")
    target.chmod(0o750)
    (qc.folder / "link.q").symlink_to("target.q")
    qc("fmt", "link.q")
    assert (qc.folder / "link.q").is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("a = 1\n", 0o750)


def test_a_failed_write_loses_nothing(qc):
    path = write(qc, "a.q", "a=1\n" * 100)
    run = subprocess.run(
        [QC, "fmt", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
        check=False,
    )
    assert run.returncode == 1 and b"cannot write" in run.stderr
    assert list(qc.folder.iterdir()) == [path] and path.read_text() == "a=1\n" * 100


def test_bad_files_are_reported_and_left_alone(qc):
    broken, good = write(qc, "broken.q", "\ufeffx=[1 -2]\nif x"), write(qc, "good.q")
    (qc.folder / "wide.q").write_text("a=1", encoding="utf-16")
    errors = qc("fmt", "broken.q", "missing.q", "wide.q", "good.q", status=1).stderr
    assert errors.startswith(qc("broken.q", status=1).stderr)
    assert "cannot read missing.q" in errors and "wide.q is saved as UTF-16" in errors
    assert (broken.read_text(), good.read_text()) == ("\ufeffx=[1 -2]\nif x", "a = 1\n")
    assert fmt(b"x = (", status=1) == b""
    qc("fmt", status=2)


def test_a_result_that_would_read_differently_is_refused(qc):
    # With a line break after it, the `_` would continue the line.
    path = write(qc, "a.q", "a=_")
    assert "would not be the same program" in qc("fmt", "a.q", status=1).stderr
    assert path.read_text() == "a=_"


def test_a_script_called_fmt_still_runs(qc):
    script = "function [] = main(...words)\nprint numel(words)\nend"
    write(qc, "fmt", script)
    other = write(qc, "fmt.q", script)
    assert qc("fmt").stdout == qc("--device", "reference", "fmt").stdout == qc("fmt.q").stdout == "0\n"
    assert qc("fmt", "a.png").stdout == qc("run", "fmt", "fmt.q").stdout == qc("fmt.q", "fmt").stdout == "1\n"
    qc("fmt", "fmt.q")
    assert "\n    print" in other.read_text()
