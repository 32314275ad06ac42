"""Tables, folders and text files as people have them. Each test runs many files through one process."""

import csv
import io
import json
import math
import random
import re

import numpy as np
from test_manual import snippets

NAN = math.nan

# Prints a table as JSON, or the error; the marker keeps the warnings of the files apart.
SHOW = r"""
quoted = s -> "\"" + strrep(strrep(s, "\\", "\\\\"), "\"", "\\\"") + "\""
function [] = show(t)
    columns = cell(0)
    for name = fieldnames(t)
        items = cell(0)
        for item = t[name]
            text = type(item, "string") ? quoted(item) : strrep(sprintf("%.17g", item), "nan", "NaN")
            items = lincell(items, strrep(text, "inf", type(item, "string") ? "inf" : "Infinity"))
        end
        columns = lincell(columns, quoted(name) + ":[" + strjoin(items, ",") + "]")
    end
    writetext("shown" + num2str(numel(dir("shown*"))), "{" + strjoin(columns, ",") + "}")
end
"""


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def shown(qc, number):
    return json.loads((qc.folder / f"shown{number}").read_bytes(), strict=False, parse_int=float)


def plain(table):
    """Compares in order, and with NaN equal to itself."""
    return repr([(k, [x if isinstance(x, str) else float(x) for x in v]) for k, v in table.items()])


def read_all(qc, files, reader="readtable({})"):
    """For each file, or pair of a file and further arguments: the table or the error, and the warning."""
    lines = []
    for number, file in enumerate(files):
        content, arguments = file if isinstance(file, tuple) else (file, "")
        write(qc.folder / f"{number}.csv", content)
        call = reader.format(f'"{number}.csv"{arguments}')
        lines.append(f'try; show({call}); catch e; writetext("shown{number}", quoted(e)); end')
    stderr = qc.script(SHOW + "\n".join(lines), device="reference").stderr
    warnings = dict(re.findall(r'warning: in "(\d+)\.csv", (.*)', stderr))
    return [(shown(qc, number), warnings.get(str(number), "")) for number in range(len(files))]


CLEAN = "name,area µm²,n\nbig cell,1234.5,3\nb,-0.25,\nc,7,12\n"
TABLE = {"name": ["big cell", "b", "c"], "area µm²": [1234.5, -0.25, 7], "n": [3, NAN, 12]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = [
    CLEAN,
    CLEAN.rstrip(),
    *[CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", ",\n", ",,\r\n", "\n\n")],
    *[CLEAN.replace(",", delimiter) for delimiter in (";", "\t", "|", ", ", " , ")],
    *[CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")],
    ("\ufeff" + CLEAN).encode("utf-16-be"),
    EUROPEAN,
    EUROPEAN.replace(";", "\t"),
    EUROPEAN.replace("1234", "1.234"),
    EUROPEAN.replace("1234", "1\u00a0234").encode("cp1252"),
    "sep=;\n" + EUROPEAN,
    "Run 3, day 2\n" + EUROPEAN,
    CLEAN.replace("1234.5", '"1,234.5"'),
    CLEAN.replace("1234.5", '"1234,5"').replace("-0.25", '"\u22120,25"'),
    CLEAN.replace(",\n", ",NA\n"),
    CLEAN.replace(",3\n", ",3,\n"),
    CLEAN + ",,\n,,\n\n",
    CLEAN.replace("\nb", "\n,,\n# checked, twice\nb") + "# end\n",
    "".join(",".join(f'"{field}"' for field in line.split(",")) + "\n" for line in CLEAN.splitlines()),
    *[
        title + CLEAN
        for title in (
            "Plate 7\n",
            "Plate 7,,\n,,\n",
            "Exposure,10\nGain,2\nOperator,me\nLens,40x\nBinning,2\n\n",
            "Exposure,10,\n",
            "Cells of A, B, C, D, and E\n",
            "# a,b,c\n% made by hand\n",
            "#made,by,hand\n",
            "Sample,Sizes,\n",
            "Lab,Room,Bench\n\n",
        )
    ],
    ("name,area µm²,n\n" + CLEAN, ", 1"),
    (CLEAN, ', "decimal point"'),
    f"```csv\n{CLEAN}```\n",
]


def test_a_table_reads_the_same_however_it_was_saved(qc):
    for file, (table, warning) in zip(SAME, read_all(qc, SAME), strict=True):
        assert (plain(table) if isinstance(table, dict) else table, warning) == (plain(TABLE), ""), file


# The file, the table, and a part of the warning.
TABLES = [
    ("a,b\n", {"a": [], "b": []}, ""),
    ("Title,,\na,b,c\n", {"a": [], "b": [], "c": []}, ""),
    (" ,a,a,a_1,\n1,2,3,4,5\n", {"column0": [1], "a": [2], "a_2": [3], "a_1": [4], "column4": [5]}, ""),
    ('a,b\r\n"x,""y""\r\nz"," s "\r\n', {"a": ['x,"y"\nz'], "b": [" s "]}, ""),
    ('size,n\n5" disk,1\n"odd,2\n', {"size": ['5" disk', '"odd'], "n": [1, 2]}, ""),
    ("a;b\nx, y;z\nu;v, w\n", {"a": ["x, y", "u"], "b": ["z", "v, w"]}, ""),
    ("By,me,\n\na,b,c\nx,y,z\n", {"a": ["x"], "b": ["y"], "c": ["z"]}, ""),
    (",name\na,x\n", {"column0": ["a"], "name": ["x"]}, ""),
    ('value\n1.5\n""\n\n2\n', {"value": [1.5, NAN, 2]}, ""),
    ("Title\n\nvalue\n1\n2\n", {"value": [1, 2]}, ""),
    ("value\n1,5\n2\n3\n4\n", {"value": [1.5, 2, 3, 4]}, ""),
    (("value\n1,5\n2,25\n", ', "decimal comma"'), {"value": [1.5, 2.25]}, ""),
    ("name\nbig cell\ncell 2\n", {"name": ["big cell", "cell 2"]}, ""),
    ("  x   y\n 1,5  2,5\n 3,5\t4,5\n", {"x": [1.5, 3.5], "y": [2.5, 4.5]}, ""),
    ("# x y\n1 2\n3 4\n", {"x": [1, 3], "y": [2, 4]}, ""),
    ("# x,y\n1,2\n# 5,6\n3,4\n", {"# x": [1, 3], "y": [2, 4]}, ""),
    ("%Area,n\n1,2\n", {"%Area": [1], "n": [2]}, ""),
    ("#,n\n1,2\n", {"#": [1], "n": [2]}, ""),
    ("id,n\n#1,2\n% of all,3\n", {"id": ["#1", "% of all"], "n": [2, 3]}, ""),
    ("zoom,NA\n10,0.3\n", {"zoom": [10], "NA": [0.3]}, ""),
    ("a,b\n#DIV/0!,x\n2,NA\n", {"a": ["#DIV/0!", "2"], "b": ["x", "NA"]}, ""),
    ("a,b,c,d\n2024-01-31,5%,007,'007\n", {"a": ["2024-01-31"], "b": ["5%"], "c": [7], "d": ["007"]}, ""),
    ("a;b;c\nv1;1.2;0,5\nv2;x;1.250\n", {"a": ["v1", "v2"], "b": ["1.2", "x"], "c": [0.5, 1250]}, ""),
    ("a;b\n1.125;948\n2.500;1046\n", {"a": [1.125, 2.5], "b": [948, 1046]}, ""),
    (("a;b\n1.125;1\n", ', "decimal comma"'), {"a": [1125], "b": [1]}, ""),
    ("land,2020,2021\nx,1,2\n", {"land": ["x"], "2020": [1], "2021": [2]}, ""),
    (",0,1\n0,5,6\n", {"column0": [0], "0": [5], "1": [6]}, ""),
    (("400,500\n1,2\n", ", 0"), {"400": [1], "500": [2]}, ""),
    ("id\n9007199254740992\n1e30\n", {"id": [2**53, 1e30]}, ""),
    ("```\r\nn\r\n1\r\n2\r\n```", {"n": [1, 2]}, ""),
    ('my name\nsay "hi"\n', {"my name": ['say "hi"']}, ""),
    ("a,b\n#N/D,1\n2,3\n", {"a": [NAN, 2], "b": [1, 3]}, ""),
    ("clone,x\n2D3,1.5D+02\n1d1,2D-1\n", {"clone": ["2D3", "1d1"], "x": [150, 0.2]}, ""),
    ('"a b" "c"\n"x" "y z"\n', {"a b": ["x"], "c": ["y z"]}, ""),
    (
        "id,,,size\nA,x,u,big\nB,y,v,small\n",
        {"A": "B", "x": "y", "u": "v", "big": ["small"]},
        "line 1 may be",
    ),
    ((",,n\nA,x,NA\nB,y,3\n", ", 0"), {"column0": "AB", "column1": "xy", "n": [NAN, 3]}, ""),
    (",,n\nA,x,NA\nB,y,3\n", {"A": "B", "x": "y", "NA": [3]}, "line 1 may be the header"),
    ("id\n1\n9007199254740993\n", {"id": ["1", "9007199254740993"]}, "more digits than a double"),
    ("1,2\n3,4\n", {"column0": [1, 3], "column1": [2, 4]}, "line 1 looks like data"),
    ("a.tif,9,2\nb.tif,3,4\n", {"column0": ["a.tif", "b.tif"], "column1": [9, 3], "column2": [2, 4]}, "data"),
    ("1,oops\n3,4\n", {"1": [3], "oops": [4]}, "line 1 has numbers"),
    ("a,b\n,mm\n1,2\n", {"a": [NAN, 1], "b": ["mm", "2"]}, "line 2 looks like units"),
    ("a,b\n1,(2.5)\n2,3\n", {"a": [1, 2], "b": ["(2.5)", "3"]}, '"(2.5)" (line 2, column "b")'),
    ("a;b\n1,5;1\n2.5;2\n", {"a": ["1,5", "2.5"], "b": [1, 2]}, '"2.5" (line 3'),
    ("a,b\n1,2\nSource: me\n", {"a": [1], "b": [2]}, '"Source: me" (line 3)'),
    ("a,b\n1,2\n,\nSource: me,\n", {"a": [1], "b": [2]}, '"Source: me" (line 4)'),
    ("a,b\nw,x\n\ny,z\nu,1\nv,t\n", {"a": [*"wyuv"], "b": [*"xz1t"]}, ""),
    ("a,b\n1,2\na,b\n3,4\n", {"a": [*"1a3"], "b": [*"2b4"]}, "repeats the header"),
    ("a,b\nx,1\n\ny,\nz,3\n", {"a": ["x", "y", "z"], "b": [1, NAN, 3]}, ""),
    ("a,b\nx,1\ny,2\nTotal,3\n", {"a": ["x", "y", "Total"], "b": [1, 2, 3]}, '"Total" (line 4)'),
    ("7,8\na,b,c\n1,2,3\n", {"a": [1], "b": [2], "c": [3]}, "line 1 has numbers, but is skipped"),
    ("n\nжук\n".encode("cp1251"), {"n": ["æóê"]}, "not Unicode"),
    ("a,b\n" + "1,2\n" * 17000 + "1,0.5\n", {"a": [1] * 17001, "b": [2] * 17000 + [0.5]}, ""),
]


def test_readtable_and_its_warnings(qc):
    results = read_all(qc, [file for file, _, _ in TABLES])
    for (file, expected, cause), (table, warning) in zip(TABLES, results, strict=True):
        assert (plain(table) if isinstance(table, dict) else table) == plain(expected), file
        assert cause in warning if cause else not warning, file


def test_readtable_names_the_cause(qc):
    causes = {
        "": "no header and no rows",
        b"PK\3\4": "workbook",
        b"\x1f\x8b\x08": "compressed",
        "a,b\n".encode("utf-16-le"): "UTF-16 with no byte order mark",
        "a,b,c\n1,2,3\n4,5\n6,7,8\n": "line 3 has 2 fields, but the table has 3",
        "a,b\n1,2\n3,4,5\n": "line 3 has 3 fields",
        "a,b,\n1,2,\n3,x,y,\n": "line 3 has 4 fields",
        "a,b,c\n1,2\n3,4\n": "line 2 has 2 fields",
        '"x" "y"\n"1" 1.5 "a"\n"2" NA "b"\n': "line 2 has 3 fields",
        "version https://git-lfs.github.com/spec/v1\nsize 12\n": "Git LFS pointer",
        "weight\n1,5\n2,25\n": "the header on line 1 has 1",
        "year;n\n2024;1.234\n": '"1.234" (line 2, column "n") is ambiguous',
        "a;b\n1.125;948\n500;1046\n": "ambiguous",
        'a,b\n"1,2",1.125\n': '"1.125" (line 2, column "b") is ambiguous',
        "a,b\n1,2\n\nc,d\n3,4\n": "both line 1 and, after a blank one, line 4",
        "Title\n\nname\nx\n": "both line 1 and, after a blank one, line 3",
    }
    for (file, cause), (error, _) in zip(causes.items(), read_all(qc, list(causes)), strict=True):
        assert cause in error and error.startswith('cannot read "'), file


def test_csvread_drops_no_first_row_without_a_word(qc):
    errors = ["#DIV/0!\n1\n", "#REF!,#REF!\n1,2\n", "x,y\n#NAME?,\n1,2\n", "#¡DIV/0!;1\n1;2\n"]
    errors += ["Err:502\n1\n", "#####,1\n1,2\n", "x y\n#DIV/0! #NUM!\n1 2\n"]
    warned = ["oops,2,\n1,2,3\n", ",2,oops,\n1,2,3,4\n", "x,y\noops,\n1,2\n", "x\noops\n1\n", "1O\n2\n"]
    warned += ["***,***\n1,2\n", "#REF!,oops\n1,2\n"]
    quiet = ["x\n1\n", "Title\n\nx\n1\n", "a,a\nx,y\n1,2\n", "Run 3\n1,2,3\n", "Title,\n1,2\n", "#! x\n1,2\n"]
    results = iter(read_all(qc, errors + warned + quiet, "(x -> object())(csvread({}))"))
    for file in errors:
        assert "is not a number" in next(results)[0], file
    for file in warned:
        assert "skipped as a heading" in next(results)[1], file
    for file in quiet:
        assert next(results) == ({}, ""), file


RISKY = ["=1+1", "+1", "-x", "@a", " =1", "\t=1", "007", "1e3", "1,5", "NA", "nan", "#N/A", "#REF!", "TRUE"]
RISKY += ["1-2", "3/4", "12:30", "50%", "SEPT2", "1 Mar", "'=1", "''7", "'", " "]
ORDINARY = [
    "a.tif",
    "A1",
    "it's",
    "'tis",
    'say "hi"',
    "x, y",
    "a;b",
    "a|b",
    "two\nlines",
    "cr\r\nlf",
    " pad ",
]
ORDINARY += ["#1", "% done", "2024-01-31", "sep=;", '"', "cell 2", "Total"]


def test_written_text_stays_text_and_reads_back(qc):
    generator = random.Random(1)
    words = [*RISKY, *ORDINARY, "", "é"]
    tables = [{"t": RISKY}, {"t": ORDINARY, "u": ORDINARY}, dict.fromkeys(words, [""])]
    tables.append({"```": ["```"]})
    for width in (1, 2, 3) * 15:
        rows = generator.randint(1, 3)
        tables.append({name: generator.choices(words, k=rows) for name in generator.sample(words, width)})

    def literal(text):
        parts = (json.dumps(part, ensure_ascii=False) for part in text.split("\r"))
        return ' + sprintf("%c", 13) + '.join(parts)

    script = SHOW
    for number, table in enumerate(tables):
        script += "t = object()\n"
        for name, items in table.items():
            script += f"t[{literal(name)}] = lincell({', '.join(map(literal, items))})\n"
        path = f'"{number}.{"tsv" if number % 4 == 3 else "csv"}"'
        script += f"writetable({path}, t); show(readtable({path}))\n"
    assert qc.script(script, device="reference").stderr == ""
    for number, table in enumerate(tables):
        assert plain(shown(qc, number)) == plain(table)

    def python_reads(name):
        return list(csv.reader(io.StringIO((qc.folder / name).read_bytes().decode(), newline="")))

    assert python_reads("0.csv") == [["t"], *(["'" + text] for text in RISKY)]
    assert python_reads("1.csv") == [["t", "u"], *([text, text] for text in ORDINARY)]
    assert python_reads("2.csv")[0][0] == "\ufeff'=1+1"


def test_numbers_keep_every_digit(qc):
    doubles = np.random.default_rng(4).integers(0, 2**64, 300, dtype=np.uint64).view(np.float64)
    doubles[:7] = [NAN, np.inf, -np.inf, 1.125, 1e20 / 3, 2.0**70, 5e-324]
    np.save(qc.folder / "x.npy", doubles)
    script = (
        't = object(); t.x = load("x.npy"); writetable("t.csv", t); save("y.npy", readtable("t.csv").x)\n'
    )
    script += 't = object(); t.z = [0.1, 2]; t.b = transpose(uint8([1, 255])); t.c = `"a", 2.5\'\n'
    script += 't.i = int64([1, 0]) + 9007199254740992; writetable("/dev/stdout", t)'
    assert qc.script(script).stdout == "z,b,c,i\n0.1,1,a,9007199254740993\n2,255,2.5,9007199254740992\n"
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), doubles, strict=True)
    np.testing.assert_array_equal(np.loadtxt(qc.folder / "t.csv", skiprows=1), doubles)


def test_bad_calls_name_the_cause_and_keep_the_old_file(qc):
    write(qc.folder / "t.csv", "old")
    causes = {
        'writetable("t.csv", t)': "no columns",
        't.a = [1, 2]; t.b = [1]; writetable("t.csv", t)': 'column "b" has 1 items, but "a" has 2',
        't.b = ones(2, 2); writetable("t.csv", t)': "must be a vector",
        't.b = [1i, 2]; writetable("t.csv", t)': "complex",
        't.b = cell(2); writetable("t.csv", t)': 'item 0 of the column "b"',
        'writetable("t.xlsx", t)': "no workbooks",
        'writetable("t.csv", ones(2))': "must be a table",
        'mkdir("t.csv/x")': 'cannot make the folder "t.csv/x"',
        'mkdir("t.csv")': 'cannot make the folder "t.csv"',
        'readtext("none")': 'cannot read "none": No such file',
        'readraw("t.csv", "uint16", [1], 2)': "3 bytes, but [1] elements of uint16 from offset 2 need 4",
        'readraw("t.csv", "uint8", [30000, 30000])': "it has 3 bytes",
        'readraw("t.csv", "word", [1])': "an element type",
        'readraw("t.csv", "uint8", [1], -1)': "0 or more",
        'readraw(".", "uint8", [1])': "directory",
        'strsplit("a", "")': "a separator",
        "strjoin(`1')": "only strings",
        "fieldnames(1)": "an object",
    }
    script = "t = object()\n" + "".join(f"try; {call}; catch e; print e; end\n" for call in causes)
    for cause, line in zip(causes.values(), qc.script(script).stdout.splitlines(), strict=True):
        assert cause in line
    assert (qc.folder / "t.csv").read_text() == "old"


def test_dir(qc):
    names = "a010 a9 a1 a01 B é1 .hidden x[1]y x1y s/t/a2 s-2/a3 s/a4 .git/a5".split()
    for name in names:
        write(qc.folder / "r [1]" / name, "")
    write(qc.folder / "r 1/other", "")
    (qc.folder / "r [1]/s/loop").symlink_to("..")
    patterns = {
        "": "B a01 a1 a9 a010 s s-2 x1y x[1]y é1",
        "?1": "a1 é1",
        ".*": ".git .hidden",
        "a[2-9]": "a9",
        "x[1]*": "x[1]y",
        "*/": "s/ s-2/",
        "**/a[2-5]": "s/a4 s/t/a2 s-2/a3",
        "*/t/a2": "s/t/a2",
        "B": "B",
        "*.tif": "",
    }
    script = "".join(
        f'print strrep(strjoin(dir("~/r [1]/{p}")), "{qc.folder}/r [1]/", "")\n' for p in patterns
    )
    run = qc.script(
        script + 'mkdir(""); print exist(""), exist("~"), dir("")[0]', env={"HOME": str(qc.folder)}
    )
    assert run.stdout.splitlines() == [*patterns.values(), "0 1 r 1"] and run.stderr == ""
    run = qc("-e", 'print numel(dir("missing/*.tif"))')
    assert run.stdout == "0\n" and 'cannot list "missing": No such file' in run.stderr


def test_text_and_raw_files(qc):
    text = "é\nb\n"
    forms = [text.encode("utf-8-sig"), text.encode("utf-16"), "é\r\nb\r\n", "é\rb\r"]
    for number, form in enumerate(forms):
        write(qc.folder / f"{number}.txt", form)
    write(qc.folder / "long", (text * 30000).encode("utf-16"))
    write(qc.folder / "bytes", b"\xe9\0\x81")
    volume = np.arange(24, dtype="<f8").reshape(2, 3, 4) / 3
    write(qc.folder / "v.raw", b"odd" + volume.tobytes() + b"more")
    script = 'for path = dir("*.txt"); print readtext(path) == "é\\nb\\n"; end\n'
    script += 'writetext("copy", readtext("bytes") + readtext("long"))\n'
    script += 'save("v.npy", readraw("v.raw", "double", [2, 3, 4], 3))'
    assert qc.script(script).stdout == "1\n" * len(forms)
    assert (qc.folder / "copy").read_bytes() == b"\xe9\0\x81" + text.encode() * 30000
    np.testing.assert_array_equal(np.load(qc.folder / "v.npy"), volume, strict=True)


def test_strings_follow_matlab(qc):
    script = (
        'print strrep("2222", "22", "*"), strrep("ab", "", "x"), strtrim(`" a", "b\\n"\'), strfind("a", "")\n'
    )
    script += 'print str2double(`"1,200.5", "1,5", "100 200", "+1d2", "0x10"\')'
    assert qc.script(script).stdout == '*** ab `"a","b"\' []\n[1200.5,nan,nan,100,nan]\n'


def test_the_prompt_shows_a_table_as_one(qc):
    wide = [letter * 24 for letter in "xyz"]
    rows = "".join(f"é{k},{k * 50},1,2,3\n" for k in range(11))
    write(qc.folder / "t.csv", ",".join(["well", "n", *wide]) + "\n" + rows)
    lines = qc(stdin='readtable("t.csv")\n').stdout.splitlines()
    assert lines[0].endswith("table with 11 rows and 5 columns")
    assert lines[1] == f"  well    n  {wide[0]}  {wide[1]}"
    assert lines[3] == f"  é1     50  {1:24}  {2:24}"
    assert lines[12:] == ["  ...", f"  and {wide[2]}"]


def test_the_manual_page(qc):
    code, output = map("".join, zip(*snippets("tables.md"), strict=True))
    run = qc.script(code)
    assert (run.stdout, run.stderr) == (output, "")


def test_a_kernel_reads_a_column_by_name(qc, device):
    script = 'o = object(); o["2θ"] = [1.5, 2, 3]; o["a gain"] = 4; y = zeros(3)\n'
    script += 'parallel_do(3, __kernel__ (pos:int) -> y[pos] = o["2θ"][pos] * o["a gain"]); print y'
    assert qc.script(script, device=device).stdout == "[6,8,12]\n"
