"""What qc says about typical mistakes, what `qc check` finds, and the limits on source text."""

import re
import resource
import subprocess
from pathlib import Path

import pytest
from conftest import QC, ROOT

MISTAKES = sorted((Path(__file__).parent / "mistakes").glob("*.q"))


def write(qc, text, name="script.q"):
    path = qc.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def error_lines(run):
    return [int(line) for line in re.findall(r"^script\.q:(\d+):\d+: error", run.stderr, re.M)]


@pytest.mark.parametrize("path", MISTAKES, ids=lambda path: path.stem)
def test_full_message(qc, path):
    """Each file ends with its whole message, in comment lines that start with `%|`."""
    text = path.read_text()
    expected = "".join(line[3:] for line in text.splitlines(keepends=True) if line.startswith("%| "))
    assert qc("--device", "reference", write(qc, text), status=1).stderr == expected


def test_every_syntax_error_is_reported_and_nothing_runs(qc):
    lines = [
        'print "ran"',
        "for i = 1:3",
        "    y = (1 + 2",
        "    if y = 2",
        "        z = [1 2]",
        "    end",
        "    f = x -> (a = * 2; a)",
        "end",
        "v : vec'miror = y",
        "match y with",
        "| 1 2 -> print 1",
        "| 2 -> print 'two'",
        "end",
        "end",
    ]
    run = qc(write(qc, "\n".join(lines)), status=1)
    assert error_lines(run) == [2, 3, 4, 5, 7, 9, 11, 12, 14]
    assert run.stdout == ""


def test_no_message_is_antlrs_whichever_word_is_missing(qc):
    words = (
        "function [ a , b : int ] = f ( x : vec [ int ] 'mirror , n = 1 ) ; "
        "[ a , b ] = x ; for i = 0 .. n ; if x [ i , : ] > 1 ? 2 : 3 ; "
        "a += ` 1 ' ; else ; print a , b ; end ; end ; "
        "match a with | 1 -> g = __device__ ( y ) -> ( y ; - y ^ 2 ) | _ -> a . p = 1 ; end ; "
        "repeat ; try ; b = 1 ; catch e ; end ; until b ; end"
    ).split()
    assert qc("check", write(qc, " ".join(words))).stderr == ""
    names = [write(qc, " ".join(words[:i] + words[i + 1 :]), f"{i}.q") for i in range(len(words))]
    messages = re.findall(r"error: (.*)", qc("check", *names, status=1).stderr)
    assert len(messages) > len(words) / 2
    assert not [
        text
        for text in messages
        if re.search(r"mismatch|viable|extraneous|EOF|[A-Z_]{5}|[^`]``$|itself", text)
    ]


@pytest.mark.parametrize(
    ("text", "feature"),
    [
        ("reduction x -> twice(x) = 2 * x; print twice(1)", "`reduction`"),
        ('frm = form("title")', "forms"),
        ('v = vidopen("a.mp4")', "video"),
    ],
)
def test_missing_features_are_named(qc, text, feature):
    run = qc(write(qc, text), status=1)
    assert error_lines(run) == [1]
    assert feature in run.stderr.splitlines()[0] and "not part of qc" in run.stderr


KERNEL = "parallel_do(2, ones(2), __kernel__ (x, pos : int) -> x[pos] = {})"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('imwrite(eye(2), "a.png")', "write `imwrite(path, x[, type])`"),
        ("max(eye(2), [], 1)", "takes 1 or 2 arguments, not 3"),
        ("std(eye(2), 0, 1)", 'help("std")'),
        ("repmat(1, 2, 3, 4)", "`repmat(x, counts)` or `repmat(x, rows, columns)`"),
        ("[m, i] = max([1, 2])", "`argmax(x)`"),
        ("x = [1, 2]; x[0] = []", "deletes nothing"),
        ("y[0] = 1", "`y = zeros(n)`"),
        ("o.a = 1", "`o = object()`"),
        ("print 2 * rand", "`rand()`"),
        ("print ones(2, 2, 3) .* [1, 2, 3]", "`reshape(v, 1, 1, [])`"),
        ("a = eye(2).'", "`transpose(x)`"),
        ("for (i = 0..2); end", "has no brackets"),
        ("f = n -> n < 2 ? 1 : n * f(n - 1); f(3)", "only a `function` can call itself"),
        ('help("length")', "`numel(x)`"),
        ('csvwrite("a.csv", eye(2)); csvread("a.csv", 0, 2)', "no line has more than the 2 columns"),
        ("num2str(1, -1)", "a number of digits"),
        ("reshape(1..8, [], [], [2, 2])", "cannot reshape"),
        ("clear all", "starts afresh"),
        ("[a, b] = ndgrid(0..2, 0..2)", "`[B, A] = meshgrid(b, a)`"),
        ("print 7 // 2", "`idiv(a, b)`"),
        (KERNEL.format("length(x)"), "`numel(x)`"),
        (KERNEL.format("blkpos"), "a parameter of that name"),
        (KERNEL.format("cumsum(x)[0]"), "a kernel cannot call `cumsum`"),
        ("function y = __kernel__ k(x, pos); y[pos] = x[pos]; end", "pass the array as an argument"),
    ],
)
def test_a_matlab_habit_gets_advice(qc, text, advice):
    assert advice in qc.script(text, device="reference", status=1).stderr


def test_caret_follows_tabs_and_wide_characters(qc):
    run = qc(write(qc, b'\tx = "' + "é図".encode() + b'\xe9\x1b" + $'), status=1)
    assert run.stderr.splitlines() == [
        "script.q:1:15: error: unexpected `$`",
        '  \tx = "é図\ufffd\ufffd" + $',
        "  \t" + " " * 14 + "^",
    ]


def test_long_line_is_cut_around_the_caret(qc):
    _, line, caret = qc(write(qc, "x = " + "1 + " * 300 + "$" + " + 1" * 300), status=1).stderr.splitlines()
    assert len(line) < 130 and line.startswith("  ...") and line.endswith("...")
    assert line[caret.index("^")] == "$"


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        pytest.param("x = " + "(" * 100_000 + "1" + ")" * 100_000, "200 levels", id="brackets"),
        pytest.param("if 1\n" * 20_000 + "end\n" * 20_000, "200 levels", id="blocks"),
        pytest.param("x = 1" + " + 1" * 100_000, "2000 operators", id="sum"),
        pytest.param("x = " + "-" * 100_000 + "1", "2000 operators", id="signs"),
        pytest.param("x = " + "a -> " * 100_000 + "1", "2000 operators", id="lambdas"),
        pytest.param("x = " + "a -> print 1, " * 50_000 + "1", "2000 operators", id="prints"),
        pytest.param("x = f" + "(1)" * 100_000, "2000 operators", id="calls"),
        pytest.param("x = " + "(" * 100 + "1" + ("+1" * 100 + ")") * 100, "2000 operators", id="chains"),
        pytest.param("if 0\n" + "elseif 0\n" * 5_000 + "end", "limit is 1000", id="elseif"),
        pytest.param("%" * (5 << 20), "4 MiB", id="bytes"),
        pytest.param(";" * 1_000_001, "1000000 words", id="words"),
        pytest.param("$\n" * 1_000, "50 errors", id="errors"),
    ],
)
def test_limits_are_stated(qc, text, limit):
    assert limit in qc(write(qc, text), status=1).stderr


def test_text_just_inside_the_limits_runs(qc):
    text = "print 1" + " + 1" * 1_990 + "\nprint " + "(" * 199 + "2" + ")" * 199 + "\nn = 999\nif n == 0\n"
    text += "".join(f"elseif n == {i}\nprint {i}\n" for i in range(1, 1_000)) + "end\n"
    assert qc(write(qc, text)).stdout.split() == ["1991", "2", "999"]


def test_check_finds_each_fault_without_running(qc):
    lines = """\
        print "ran"
        function [s] = __kernel__ k(x : vec'const, pos : int)
            x[pos] = 1              % wrong
            s += x[pos]
            s *= 2                  % wrong
            t = s                   % wrong
        end
        function [a, b] = pair(x : vec, n = 1); a = x; b = n; end
        v = [1, 2, 3]
        print v(1)                  % wrong
        print lenght(v)             % wrong
        total += 1                  % wrong
        print sqrt(1, 2)            % wrong
        print pair()                % wrong
        print pair("text")          % wrong
        [p, q, r] = pair(v)         % wrong
        print pair[0]               % wrong
        parallel_do(3, k)           % wrong
        k(v, 0)                     % wrong
        print "n = " + 3            % wrong
        n : int = "three"           % wrong
        syncthreads                 % wrong
        for i = 0..1
            if i > 0; print later; end
            later = min(v) + min(i, 2) + vec[uint8](2)[0]
        end
    """.splitlines()
    run = qc("check", write(qc, "\n".join(lines)), status=1)
    assert error_lines(run) == [i + 1 for i, line in enumerate(lines) if "% wrong" in line]
    assert run.stdout == ""


def test_check_only_warns_of_what_a_try_catches(qc):
    run = qc("check", write(qc, "try\n    print missing\ncatch\nend\nfunction y = f(); end"))
    assert re.findall(r"warning: (.*)", run.stderr) == [
        "`missing` is not defined",
        "`f` never assigns its result `y`",
    ]


def test_check_accepts_the_projects_programs(qc):
    cases = [path for path in ROOT.glob("tests/cases/*/*.q") if b"%exit" not in path.read_bytes()]
    assert "error:" not in qc("check", *ROOT.glob("examples/*.q"), *cases).stderr


def test_a_failed_run_reports_the_other_faults_too(qc):
    run = qc(write(qc, 'print "first"\nprint mising\nprint sqrt(1, 2)\n'), status=1)
    assert (run.stdout, error_lines(run)) == ("first\n", [2, 3])


@pytest.mark.unsanitized
def test_a_long_table_of_numbers_fits_in_little_memory(qc):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (900 << 20, 900 << 20))  # 128 MiB of it is the stack.

    script = write(qc, f"print sum([{','.join(['3', '+4', '5', '-2'] * 95_000)}])")
    run = subprocess.run(
        [QC, "--device", "reference", script], cwd=qc.folder, capture_output=True, text=True, preexec_fn=limit
    )
    assert run.stdout == "950000\n"
