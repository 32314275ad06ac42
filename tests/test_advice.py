"""The code that a message advises must run, and do what the user wanted.

The first test finds its code in qc's own strings, so it covers new messages too. If one fails for want of
a variable, add that to VARIABLES.
"""

import re

import numpy as np
import pytest
from conftest import ROOT
from scipy import special

VARIABLES = """\
type thing : mutable class; name : scalar; end
function [r, q] = f(x = 1, gain = 1); r = x; q = gain; end
x = [[1.0, 2.0, 4.0], [3.0, 0.0, 5.0]]; A = [[2.0, 1.0], [1.0, 3.0]]; mask = ones(3, 3)
v = [1.0, 2.0, 3.0]; xs = v; ys = v; y = copy(v); z = complex(v); w = 2
a = 6; b = 3; n = 2; d = 0; i = 1; j = 0; k = 0; p = 50; rows = 1; columns = 1; radius = 1; sigma = 1
sizes = [2, 2]; order = [1, 0]; mode = "mirror"; name = "mat"; s = "text"; part = "x"; text = "1.5"
o = object(); o.mat = 1; folder = "."; pattern = "*.q"; path = "data.csv"
"""
# Where a snippet needs something else than VARIABLES has.
SETTINGS = {
    r"\(A, b\)": "b = [1.0, 2.0]",
    r"x\[1\.\.n-1\]": "x = v",
    r"\[:, :, k\]|\[1, 1, 1\]|sigma, sigma": "x = ones(3, 3, 3)",
    r"^clim": "imagesc(x); low = 0; high = 1",
    r"^imwrite": 'path = "x.png"',
    r"0\.\.99": "x = ones(200, 200)",
    r"pos2ind": "p = [1, 2]",
    r"p\[i\]": "p = vec[thing](2); x = 1",
    r"^volread|= volread|volwrite": 'path = "x.tif"; volwrite(path, x); [x, info] = volread(path)',
    r"^load": 'path = "x.mat"; save(path, o)',
    r"filtercoeff": 'import "dtcwt.q"',
}
STRINGS = re.compile(r'(?:"(?:[^"\\\n]|\\.)*"\s*)+')


def strings_in(path):
    code = re.sub(r"^\s*(//|%).*", "", path.read_text(), flags=re.M)
    for pieces in STRINGS.findall(code):
        yield re.sub(r'(?<!\\)"\s+"', "", pieces.strip())[1:-1].replace('\\"', '"').replace("\\\\", "\\")


def snippets(message):
    """The code in a message, but not the user's own in "for `this` write `that`"."""
    return [code for before, code in re.findall(r"(\bfor )?`([^`]+)`", message) if not before]


def advised_code():
    """Each quoted call or index that is complete in itself."""
    found = set()
    for folder in ["compiler", "runtime", "stdlib"]:
        for path in (ROOT / folder).rglob("*"):
            if path.suffix in {".cpp", ".h", ".q"} and path.name != "pass_registry.cpp":
                found.update(code for message in strings_in(path) for code in snippets(message))
    incomplete = re.compile(r"[{}]|%[sd]|\.\.\.|^qc |^function|\"name\"")
    return sorted(code for code in found if re.search(r"\w[(\[]", code) and not incomplete.search(code))


def fix_for(qc, code, *flags, status=1):
    return re.search(r"fix: (.*)", qc.script(code, *flags, device="reference", status=status).stderr)[1]


@pytest.mark.unsanitized
@pytest.mark.parametrize("code", advised_code())
def test_advised_code_runs(qc, code):
    (qc.folder / "data.csv").write_text("a,b\n1,2\n")
    settings = [setting for pattern, setting in SETTINGS.items() if re.search(pattern, code)]
    qc.script("\n".join([VARIABLES, *settings, code]), device="reference")


def test_advice_is_for_names_that_qc_lacks_and_gives_names_that_it_has(qc):
    source = (ROOT / "compiler/sema/foreign_names.cpp").read_text()
    lacking = " ".join(re.findall(r'^    \{"([\w ]+)",', source, re.M)).split()
    lacking += re.search(r'near_misses =\s*"(.*?)"', source)[1].split()
    table = source[source.index("replacements[]") : source.index("};", source.index("replacements[]"))]
    offered = set(re.findall(r"`(\w+)`", table)) - {"pos"}
    assert len(lacking) > 100 and len(offered) > 10
    for first in range(0, len(lacking), 40):
        some = lacking[first : first + 40]
        (qc.folder / "lacking.q").write_text("".join(f"f = {name}()\n" for name in some))
        stderr = qc("check", "lacking.q", status=1).stderr
        assert re.findall(r"`(\w+)` is not defined", stderr) == some and "did you mean" not in stderr
    qc.script("".join(f"f = {name}\n" for name in offered), device="reference")


X = np.array([[0.25, -0.5, 0.75], [0.125, 0.0, -0.875]])


@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [
        ("fix", 5 * X, np.trunc(5 * X)),
        ("nnz", X, 5),
        ("rot90", X, np.rot90(X)),
        ("ifftshift2", X, np.fft.ifftshift(X)),
        ("cosd", 80 * X, special.cosdg(80 * X)),
        ("acosd", X, np.degrees(np.arccos(X))),
        ("asinh", X, np.arcsinh(X)),
        ("acosh", 2 + X, np.arccosh(2 + X)),
        ("atanh", X, np.arctanh(X)),
        ("log1p", X, np.log1p(X)),
        ("expm1", X, np.expm1(X)),
        ("erfc", X, special.erfc(X)),
        ("std2", X, np.std(X, ddof=1)),
    ],
)
def test_a_replacement_computes_the_same(qc, name, x, expected):
    code = snippets(fix_for(qc, f"{name}(1)"))[0]
    qc.script(f'x = {x.tolist()}; save("y.npy", {code})', device="reference")
    np.testing.assert_allclose(np.load(qc.folder / "y.npy").squeeze(), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("start", "mistake", "mended", "output"),
    [
        ("x = [7, 8]", "print x(1)", "print {}", "7"),
        ("x = 7 * eye(2)", "print x(1)", "print {}", "7"),
        ("img = 7 * ones(2, 2, 3)", "print img(1, 1, 1)", "print {}", "7"),
        ("c = cell(2, 2); c[0, 0] = 7", "print c(1)", "print {}", "7"),
        ("x = 7 * eye(2); i = 1; j = 1", "print x[0]", "print {}", "7"),
        ("v = [1, 7]", "print v[end]", "print {}", "7"),
        ("m = 2; n = 2", "y[1, 1] = 7", "{}; y[1, 1] = 7; print sum(y)", "7"),
        ('save("my-data.npy", [7])', "load my-data.npy", "print sum({})", "7"),
        ('writetext("7.txt", "")', "dir 7.txt", "print {}[0]", "7.txt"),
        ('folder = "data"; name = "7"', "cd data", "print {}", "data/7"),
        ('folder = "data"; name = "7"', 'cd("data")', "print {}", "data/7"),
        ("x = 7", "format long", "{}", "7.00000000"),
        ("smoothed = 7", "print smothed", "print {}", "7"),
        (
            "x = 7 * eye(2)",
            "parallel_do(1, __kernel__ (pos) -> print x(1))",
            "parallel_do(1, __kernel__ (pos) -> print {})",
            "7",
        ),
    ],
)
def test_following_the_advice_mends_the_program(qc, start, mistake, mended, output):
    code = snippets(fix_for(qc, f"{start}\n{mistake}"))[0]
    assert qc.script(f"{start}\n{mended.format(code)}", device="reference").stdout.strip() == output


def test_advice_claims_no_more_than_qc_knows(qc):
    assert fix_for(qc, "sum x") == "if `sum` is a function, write `sum(x)`"
    (qc.folder / "rank.q").write_text("x = zeros(2, 2); print x(1)")
    assert "`x[0]` of a vector, and `x[0, 0]` of a matrix" in qc("check", "rank.q", status=1).stderr


HISTOGRAM = "x = mod(0..99999, 4); h = zeros(5); bytes = vec[uint8](5); m = zeros(5, 3)\n"


@pytest.mark.parametrize("flags", [[], ["--check"]])
@pytest.mark.parametrize(
    ("mistake", "mended"),
    [
        ("h[b] = h[b] + 1", "h[b] += 1"),
        ("h[b] = h[b] + 0.5; h[b + 1] = h[b + 1] + 0.5", "h[b] += 0.5; h[b + 1] += 0.5"),
        ("h[x[pos]] = h[x[pos]] + 1", "h[x[pos]] += 1"),
    ],
)
def test_a_histogram_that_races_is_advised_an_update(qc, flags, mistake, mended):
    script = HISTOGRAM + "parallel_do(40, __kernel__ (pos : int) -> (b = x[pos]; {}))\nprint sum(h)"
    assert "`+=`" in fix_for(qc, script.format(mistake), *flags, status=len(flags))
    run = qc.script(script.format(mended), *flags, device="reference")
    assert (run.stdout, run.stderr) == ("40\n", "")


def test_a_stencil_in_place_is_not(qc):
    script = "x = ones(9); parallel_do(9, __kernel__ (pos : int) -> x[pos] = x[pos] + x[pos + 1])"
    assert fix_for(qc, script, "--check").startswith("read from one array and write to another")


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("mistake", "advice", "mended"),
    [
        ("h[b] = h[b] + b - 1", "`+=`", "h[b] += b - 1"),
        ("m[b, :] = m[b, :] + 1", "`+=`", "m[b, :] += 1"),
        ("if i > h[b]; h[b] = i; end", "`^^=`", "h[b] ^^= i"),
        ("bytes[b] += 1", "32 bits", "h[b] += 1"),
    ],
)
def test_a_histogram_that_keeps_a_loop_in_order_is_advised_an_update(qc, mistake, advice, mended):
    def verdict(body):
        script = HISTOGRAM + f"for i = 0..99999; b = x[i]; {body}; end\nprint sum(h), sum(m), sum(bytes)"
        run = qc.script(script, "--explain", "--disable-pass", "loop-costs")
        return re.search(r"script\.q:2: (.*)", run.stderr)[1]

    assert advice in verdict(mistake)
    assert verdict(mended).startswith("parallel")


@pytest.mark.parametrize("call", ["horzcat(v, v)", "det(eye(2))", "squeeze(v)"])
def test_a_function_for_the_host_is_not_blamed_for_its_arguments_or_its_code(qc, call):
    script = f"v = [1, 2]; parallel_do(1, __kernel__ (pos) -> print {call})"
    stderr = qc.script(script, device="reference", status=1).stderr
    assert f"error: a kernel cannot call `{call.split('(')[0]}`" in stderr
    assert not re.search(r"\d argument|fix:", stderr)


@pytest.mark.parametrize(
    ("code", "guess"),
    [
        ("zeroes(1)", "zeros"),
        ("sqr(1)", "sqrt"),
        ("NaN", "nan"),
        ("gausian_filtre(1)", "gaussian_filter"),
        ("img1 = 1; img", "img1"),
        ("img", None),
        ("isreal(1)", None),
        ("sub(1)", None),
        ("mode(1)", None),
        ("rows = 1; cols", None),
        ("xmin = 1; ymin", None),
    ],
)
def test_a_guess_is_a_slip_away(qc, code, guess):
    stderr = qc.script(code, device="reference", status=1).stderr
    assert re.findall(r"did you mean `(\w+)`", stderr) == ([guess] if guess else [])
