"""`qc lsp`, message by message. In the texts, ‸ is the cursor and «» mark the expected ranges."""

import json
import random
import re
import sys

import pytest
from conftest import QC, ROOT

sys.path.insert(0, str(ROOT / "bench"))
from lsp_client import Client, framed

URI = "untitled:Untitled-1"
CLASSES = """type point : class
    x : scalar  % To the right.
    y : scalar
end
% A line.
type segment : mutable class
    first : point
    next : ^segment
end
type dot : point
function n = norm2(self : point, power = 2)
    n = self.x^power + self.y^power
end
function p = origin()
    p = point(0, 0)
end
"""


@pytest.fixture
def fresh():
    client = Client(QC, "--stdio")
    yield client
    client.process.kill()


@pytest.fixture(scope="module")
def server():
    client = Client(QC)
    client.start()
    yield client
    assert client.stop() == 0


def plain(text):
    return re.sub("[‸«»]", "", text)


def position(before):
    lines = re.split("\r\n|\r|\n", plain(before))
    return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}


def marked(text):
    spans = (match.span() for match in re.finditer("«.*?»", text, re.S))
    return [{"start": position(text[:start]), "end": position(text[:end])} for start, end in spans]


def ask(client, method, text, uri=URI):
    client.edit(uri, plain(text))
    return client.ask(method, uri, **position(text.partition("‸")[0]))


def settle(client):
    """The answer to any request comes after the checks of what went before it."""
    assert client.reply("nothing")["error"]["code"] == -32601


@pytest.mark.parametrize(
    "text",
    [
        'print "é😀", «nmae»',
        '\ufeffprint "😀", «nmae»\r\n\tprint "😀😀", «other»\r\n',
        "% old Mac\rprint «nmae»\r",
        "x = «(»1 +\nif 1\nend",
        'import «"missing.q"»',
        "x = 1 «×» 2",
        "x = 1 +«»",
        "",
    ],
)
def test_ranges(server, text):
    assert [problem["range"] for problem in server.edit(URI, plain(text))] == marked(text)


def test_diagnostics_are_those_of_qc_check(server, qc):
    files = sorted((ROOT / "tests/mistakes").glob("*.q"))
    said = qc("check", *files, status=1).stderr
    for file in files:
        expected = re.findall(rf"^{re.escape(str(file))}:(\d+):\d+: (error|warning): (.*)", said, re.M)
        found = [
            (str(each["range"]["start"]["line"] + 1), ["error", "warning"][each["severity"] - 1], first_line)
            for each in server.edit(file.as_uri(), file.read_bytes().decode(errors="replace"))
            if not re.match(r"\S+\.q:\d+: ", first_line := each["message"].split("\n")[0])
        ]
        assert found == expected, file
        server.send("textDocument/didClose", {"textDocument": {"uri": file.as_uri()}})
        assert server.receive()["params"]["diagnostics"] == []


def test_the_program_is_not_run(server, tmp_path):
    assert server.edit(URI, f'print 1\ncsvwrite("{tmp_path}/x.csv", [1])\nwhile 1; end\nexit(3)') == []
    assert not list(tmp_path.iterdir())


def test_imports_come_from_buffers_and_then_from_disk(fresh, tmp_path):
    folder = tmp_path / "ö %41+#"
    folder.mkdir()
    main, middle, deep = (folder / name for name in ("main.q", "middle.q", "deep.q"))
    middle.write_text('import "deep.q"')
    deep.write_bytes(b"\xef\xbb\xbfgain = nmae % gr\xf6\xdfer\r\n")
    fresh.start(folder.as_uri())
    text = 'x = 1\nimport «"middle.q"»\nprint ‸gain'
    for uri in URI, main.as_uri():
        [problem] = fresh.edit(uri, plain(text))
        assert [problem["range"]] == marked(text) and problem["message"].startswith("deep.q:1: ")
        place = {"uri": deep.as_uri(), "range": marked("gain = «nmae»")[0]}
        assert problem["relatedInformation"][0]["location"] == place
    assert ask(fresh, "definition", text) == [{"uri": deep.as_uri(), "range": marked("«gain»")[0]}]
    assert ask(fresh, "definition", 'import "mid‸dle.q"')[0]["uri"] == middle.as_uri()

    fresh.edit(deep.as_uri(), 'import "new.q"')
    fresh.edit((folder / "new.q").as_uri(), "gain = 2")
    settle(fresh)
    assert fresh.diagnostics[main.as_uri()] == []
    fresh.send("textDocument/didClose", {"textDocument": {"uri": deep.as_uri()}})
    settle(fresh)
    assert len(fresh.diagnostics[main.as_uri()]) == 1
    deep.write_text('import "main.q"')
    fresh.send("workspace/didChangeWatchedFiles", {"changes": [{"uri": deep.as_uri(), "type": 2}]})
    settle(fresh)
    assert "import cycle" in fresh.diagnostics[main.as_uri()][0]["message"]
    assert ask(fresh, "definition", text, main.as_uri()) == []


def test_import_folders(tmp_path):
    (tmp_path / "far.q").write_text("gain = 2")
    client = Client(QC, "-I", str(tmp_path))
    client.start()
    assert "gain = 2" in ask(client, "hover", 'import "far.q"\nprint ‸gain')["contents"]["value"]
    assert client.diagnostics[URI] == [] and client.stop() == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y = «imfil‸ter»(", "imfilter(x, mask[, centre][, mode])\n```\n\nCorrelates"),
        ('import "dtcwt.q"\n«dtcwt2d‸»(', "w = dtcwt2d(x, first, later, scales)"),
        (
            "% Two\n% lines.\nfunction y = f(x, % why\n  n)\nend\n«‸f»(",
            "function y = f(x, n)\n```\n\nTwo\nlines.",
        ),
        ("function y = mean(x)\nend\n«mean‸»(", "function y = mean(x)"),
        ("function f(x : cube'mirror)\n  y = «‸x»[", "x : cube'mirror\n```\n\nA parameter of `f`."),
        ("x = 1\nx : vec = [1]\nprint «‸x»\nx : mat", "x : vec\n"),
        ("parallel_do(3, __kernel__ (pos : int) -> y[«‸pos»", "The position in the grid"),
        ("x : mat'«cir‸cular»", "Wraps around"),
        ("«whi‸le» 1", "as long as"),
        (
            CLASSES + "«segm‸ent»(",
            "mutable class\n    first : point\n    next : ^segment\nend\n```\n\nA line.",
        ),
        (CLASSES + "origin().«x‸» +", "x : scalar\n```\n\nA field of `point`. To the right."),
        ("% me‸an", None),
        ('"me‸an"', None),
    ],
)
def test_hover(server, text, expected):
    found = ask(server, "hover", text)
    if expected:
        assert expected in found["contents"]["value"] and [found["range"]] == marked(text)
    else:
        assert found is None


@pytest.mark.parametrize(
    ("text", "present", "absent"),
    [
        (
            "top = 1\nfunction r = f(p)\n  [a, b] = size(p)\n  for i = 0..‸\nfunction g(q)\nend",
            "top r p a b i f g",
            "q",
        ),
        (
            "function f(p)\n  inner = 1\nend\nprint im‸",
            "imfilter sin pi parallel_do while f",
            "p inner im dtcwt2d",
        ),
        ("parallel_do(9, y, __kernel__ (v : vec, pos) -> v[‸", "v pos", ""),
        ("f = (v) -> v\ng = w -> (u = w; u)\n‸", "f g", "v w u"),
        ("try\ncatch why\n  print ‸", "why", ""),
        ('import "dtcwt.q"\n‸', "dtcwt2d", ""),
        (CLASSES + "function f(a : ‸", "point dot cube ivec2", "sin origin"),
        ("y = c ? a : ‸", "sin y", ""),
    ],
)
def test_completion_of_names(server, text, present, absent):
    labels = [offer["label"] for offer in ask(server, "completion", text)]
    assert set(present.split()) <= set(labels) and not set(absent.split()) & set(labels)
    assert len(set(labels)) == len(labels)


POINT = "x y norm2"
MODES = "safe mirror symmetric circular clamped checked unchecked linear cubic const"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("p = point(1, 2)\np.‸", POINT),
        ("p = origin()\nprint(p.no‸", POINT),
        ("function f(s : segment)\n  s.next.next.first.‸\nend", POINT),
        ("function f(d : dot)\n  if d.‸", POINT),
        ("all = vec[segment](3)\nall[0].‸", "first next"),
        ("function f(all : vec[point]'const)\n  for p = all\n    copy(p).‸", POINT),
        ("o = object()\no.gain = 1\no.gain = 2\nother.level = 1\no.‸", "gain"),
        ("a = b\nb = a\na.‸", ""),
        ("function f(x : mat'‸", MODES),
        ("x : 'linear'mi‸", MODES),
        *((text, "") for text in ["% a‸", "%{\n‸\n%}", 'x = "a‸"', 'x = "a.‸', "x = 1.‸", "c = `1'‸"]),
    ],
)
def test_completion_after_a_sign(server, text, expected):
    assert [offer["label"] for offer in ask(server, "completion", CLASSES + text)] == expected.split()


OVERLOADS = "function f(a)\nend\nfunction f(a : vec[int], b = [1, 2], ...more)\nend\n"


@pytest.mark.parametrize(
    ("text", "count", "active"),
    [
        ("imfilter(‸", 1, "x"),
        ('imfilter(sum(x, 1), [1, 2], "a,b", ‸)', 1, "mode"),
        ("imfilter(x, [1, ‸", 1, "mask"),
        ("imfilter(x,\n    ‸\nend", 1, "mask"),
        ("imfilter(\n    x, ‸", 1, "mask"),
        ("imfilter(x, sqrt(‸))", 1, "x"),
        ("parallel_do(n, a, b, ‸", 1, "arguments..."),
        (OVERLOADS + "f(‸", 2, "a"),
        (OVERLOADS + "f(‸1, 2)", 2, "a : vec[int]"),
        (OVERLOADS + "f(1, 2, 3, ‸", 2, "...more"),
        (OVERLOADS + "f(1, b := ‸", 2, "b = [1, 2]"),
        ('function g(a = "😀,)", b)\nend\ng(1, ‸', 1, "b"),
        ("g = (u, v) -> u\ng(1, ‸", 1, "v"),
        (CLASSES + "point(1, ‸", 1, "y : scalar"),
        (CLASSES + "origin().norm2(‸", 1, "power = 2"),
        *((text, 0, None) for text in ["sqrt(1)‸", "sqrt(1\nx = ‸", "function f(a, ‸", "unknown(‸"]),
    ],
)
def test_signatures(server, text, count, active):
    found = ask(server, "signatureHelp", text)
    assert len(found["signatures"] if found else []) == count
    if found:
        signature = found["signatures"][found["activeSignature"]]
        start, end = signature["parameters"][found["activeParameter"]]["label"]
        assert signature["label"].encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le") == active


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffprint "😀"; «x» = 1\r\nx = 2\r\nprint "😀", ‸x +',
        "x = 1\nfunction f(«x»)\n  x = 2\n  print ‸x\nend",
        "function f()\n  print ‸x\nend\n«x» = 1",
        "«x» = 1\nfunction f()\n  x = ‸x + 1\nend",
        "function f(x)\n  g = «x» -> x‸ + 1\nend",
        "function f(«x»)\n  g = map(x -> x, ‸x)\nend",
        "function [a, «b» : int] = f()\n  ‸b = 1\nend",
        "[a, «b»] = size(x)\nfor i = 0..‸b",
        "‸f(1)\nfunction «f»(a)\nend\nfunction «f»(a, b)\nend",
        "function f(a, «gain» = 1)\nend\nf(1, ga‸in := 2)",
        "function y = f[«T»](x : vec[‸T])",
        "type «p» : class\nend\nfunction f(x : ‸p)",
        "type p : class\n  x : int\nend\ntype q : class\n  «x» : int\nend\nx = q(1)\nx.‸x",
        "type p : class\n  «x» : int\nend\nunknown.‸x",
        "function f()\n  size = ‸size(x)\nend",
    ],
)
def test_definition(server, text):
    assert ask(server, "definition", text) == [{"uri": URI, "range": each} for each in marked(text)]


def test_outline_with_a_missing_end_a_broken_head_and_many_errors(server):
    text = """«limit = 3»
limit = 4
«type point : class
    x : scalar
end»
«function first(a)
    if a
        function inner()
        end
end»
«function second(a,
    b = 1»
function
«function __kernel__ third(pos)
end»
"""
    found = ask(server, "documentSymbol", text + "print 'text'\n" * 60)
    assert [symbol["range"] for symbol in found] == marked(text)
    assert [
        (each["name"], each["kind"], [child["name"] for child in each["children"]]) for each in found
    ] == [
        ("limit", 13, []),
        ("point", 5, ["x"]),
        ("first", 12, ["inner"]),
        ("second", 12, []),
        ("third", 12, []),
    ]


@pytest.mark.parametrize(
    ("text", "new"),
    [
        ('a = 1\n«b="😀"\n\n\n\nif a\nc=2\n»end\n', 'b = "😀"\n\nif a\n    c = 2\n'),
        ('\ufeff«a=1\r\nb = "😀"»', 'a = 1\r\nb = "😀"\r\n'),
        ("a = 1\r\n", None),
        ("a=(", None),
    ],
)
def test_formatting(server, text, new):
    assert ask(server, "formatting", text) == [{"range": each, "newText": new} for each in marked(text)]


def test_a_change_may_have_a_range(server):
    server.edit(URI, 'print "😀", nmae\n')
    changes = [{"range": marked('print "😀", «nmae»')[0], "text": "pi"}]
    server.send("textDocument/didChange", {"textDocument": {"uri": URI}, "contentChanges": changes})
    assert server.receive()["params"]["diagnostics"] == []


def test_any_text_and_any_place_get_an_answer(server):
    generator = random.Random(1)
    words = re.findall(r"\w+|\S|\n", CLASSES + OVERLOADS) + [
        *"`'\"😀\r\ufeff",
        "->",
        ":=",
        "if",
        "until",
        "import",
    ]
    texts = [" ".join(generator.choices(words, k=generator.randrange(30))) for _ in range(100)]
    for text in [*texts, "(" * 300, "x = 1\0"]:
        assert isinstance(ask(server, "documentSymbol", text), list)
        for method in "hover", "completion", "signatureHelp", "definition", "formatting":
            server.ask(method, URI, generator.randrange(-1, 4), generator.randrange(-1, 50))


def test_bad_messages_get_errors_and_the_server_goes_on(fresh):
    def code(raw):
        fresh.write(raw)
        return fresh.receive()["error"]["code"]

    fresh.send("textDocument/didOpen", {"textDocument": {"uri": URI, "text": "("}})
    assert fresh.reply("shutdown")["error"]["code"] == -32002
    fresh.start()
    for header in b"Content-Length: -1", b"Content-Length: 99999999999999999999999", b"Hello":
        assert code(header + b"\r\n\r\n") == -32700
    assert code(b'Content-Length: 2\r\n\r\n{"cut": "short"}') == -32700
    for body in "[]", "3", '{"id": 1}', '{"id": {}, "method": "x"}', '{"method": 1}':
        assert code(framed(body)) == -32600
    assert code(b"Content-Type: any\r\n" + framed('{"id": "a", "method": "x"}')) == -32601
    for params in [], {"textDocument": {"uri": 1}}, {"textDocument": {"uri": "file:///closed.q"}}:
        assert fresh.reply("textDocument/hover", params)["error"]["code"] == -32602
    fresh.send("textDocument/didChange", {"textDocument": {"uri": URI}, "contentChanges": [{"text": ""}]})
    fresh.send("$/cancelRequest", {"id": 1})
    fresh.write(framed('{"id": 1, "result": null}'))
    assert fresh.reply("initialize")["error"]["code"] == -32600
    assert fresh.diagnostics == {} and fresh.edit(URI, "(")
    assert fresh.reply("shutdown")["result"] is None
    assert fresh.reply("textDocument/hover")["error"]["code"] == -32600
    fresh.send("exit")
    assert fresh.process.wait() == 0 and fresh.output.read() == b""


@pytest.mark.parametrize("sent", ["", "Content-Length: 9\r\n\r\n{", framed('{"method": "exit"}').decode()])
def test_an_end_without_shutdown_is_a_failure(qc, sent):
    assert qc("lsp", stdin=sent, status=1).stdout == ""


def test_of_changes_that_wait_only_the_last_is_checked(fresh):
    fresh.start()
    fresh.edit(URI, "")
    changes = (
        {"textDocument": {"uri": URI, "version": n}, "contentChanges": [{"text": "("}]} for n in range(9)
    )
    fresh.write(
        b"".join(framed(json.dumps({"method": "textDocument/didChange", "params": c})) for c in changes)
    )
    assert fresh.receive()["params"]["version"] == 8


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_edits(fresh):
    text = (ROOT / "bench/editing.q").read_text()
    fresh.start()
    sizes = []
    for n in range(150):
        ask(fresh, "hover", f"image = rand({n}, 9)\n{text}" + "(" * (n % 2))
        sizes.append(fresh.resident_mb())
    assert sizes[-1] - sizes[30] < 1
