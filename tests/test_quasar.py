"""Programs written for Quasar: its meanings, its imports, and the parts of it that qc leaves out."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import QC
from library_checks import Checks, sample
from PIL import Image
from scipy import ndimage
from test_library_docs import SECTIONS

SWITCH = 'import "Quasar.Runtime.dll"\n'
RANK = "print ndims(zeros(1, 3))\n"


def write(qc, name, text):
    path = qc.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.replace("\n", "\r\n").encode("latin-1"))
    return name


def lines_of(kind, run):
    return [int(line) for line in re.findall(rf"^\S+:(\d+):\d+: {kind}: ", run.stderr, re.M)]


def test_running_totals_and_windows(qc, device):
    x, image = sample((5, 7)), sample((12, 15, 3))
    checks = Checks()
    checks.let(x=x, image=image)
    checks.equal("cumsum(x)", x.cumsum(1))
    checks.equal("cumprod(x)", x.cumprod(1))
    checks.equal("cumsum(x, 0)", x.cumsum(0))
    checks.equal("cumsum(x[0, :])", x[0].cumsum())
    checks.equal("cumsum(x[:, 0])", x[:, :1].cumsum(0))
    for arguments, radius, mode in [
        ("3", 12, "mirror"),
        ("3, 0", 12, "mirror"),
        ("3, 1", 0, "mirror"),
        ("3, 9", 4, "mirror"),
        ("3, 4", 2, "mirror"),
        ("3, 85", 42, "mirror"),
        ('3, 5, "clamped"', 2, "nearest"),
    ]:
        expected = ndimage.gaussian_filter(image, 3, radius=radius, mode=mode, axes=(0, 1))
        checks.equal(f"gaussian_filter(image, {arguments})", expected)
    checks.run(qc, device, "--quasar")


def test_doubtful_arguments(qc):
    assert lines_of("warning", qc.script("y = cumsum(ones(2, 2, 2))", "--quasar")) == [1]
    assert "width" in qc("--quasar", "-e", "gaussian_filter(eye(3), 1, -3)", status=1).stderr


def test_pause_counts_milliseconds(qc):
    run = qc("--quasar", "-e", "tic(); pause(400); print toc() >= 400")
    assert (run.stdout, run.stderr) == ("1\n", "")


@pytest.mark.parametrize(("flags", "rank"), [([], 2), (["--quasar"], 1)])
def test_sizes_of_a_row_everywhere(qc, device, flags, rank):
    makers = ["zeros", "czeros", "ones", "uninit", "rand", "randn"]
    ranks = " + ".join(f"ndims({maker}(size(v))) + ndims({maker}(1, 3))" for maker in makers)
    script = f"""
v = [1.0, 2.0, 3.0]
count = () -> {ranks} + 100 * ndims(mat(1, 3)) + 1000 * ndims(zeros(3, 1))
y = zeros(50)
for i = 0..49
    y[i] = count()
end
print count(), y[49]
parallel_do(50, y, __kernel__ (y, pos : int) -> y[pos] = -count())
print -y[49]
"""
    run = qc.script(script, "--disable-pass", "loop-costs", "--explain", *flags, device=device)
    assert run.stdout.split() == [str(2200 + 12 * rank)] * 3
    assert device == "reference" or re.search(r":5: (parallel|serial)", run.stderr)


def test_an_untyped_position_on_the_size_of_a_vector(qc, device):
    script = """
x = [[1, 2], [3, 4]]
y = zeros(size(x[0, :]))
parallel_do(size(y), y, x, __kernel__ (y, x, pos) -> y[pos] = x[pos, pos])
print y
parallel_do(size(y), y, __kernel__ (y : mat, pos : ivec2) -> y[pos] = 10 - pos[1])
print y
"""
    assert qc.script(script, "--quasar", device=device).stdout == "[1,4]\n[10,9]\n"


def test_check_and_compile_know_the_option(qc):
    text = "y = zeros(1, 8)\nparallel_do(8, y, __kernel__ (y, pos : int) -> y[pos] = 40 + ndims(y))\n"
    plain, switched = write(qc, "plain.q", text), write(qc, "switched.q", SWITCH + text)
    for arguments, stored in [([plain], "42"), (["--quasar", plain], "41"), ([switched], "41")]:
        code = qc("compile", "--target", "ir", "-o", "-", *arguments).stdout
        assert re.findall(r"\b4[12]\b", code) == [stored]
    assert qc("check", "--quasar", plain).stderr == ""


def test_a_vec_beside_a_column_draws_no_warning(qc, device):
    script = """
f = k -> sum([1, 2] + transpose([k, 20]))
y = zeros(9)
for i = 0..8
    y[i] = sum([1, 2] + transpose([i, 20]))
end
parallel_do(9, y, __kernel__ (y, pos : int) -> y[pos] += sum([1, 2] + transpose([pos, 20])))
print y[8] + f(1)
"""
    flags = ["--disable-pass", "loop-costs"]
    assert sorted(lines_of("warning", qc.script(script, *flags, device=device))) == [2, 5, 7]
    run = qc.script(script, *flags, "--quasar", device=device)
    assert (run.stdout, run.stderr) == ("86\n", "")


def test_the_library_keeps_its_results(qc):
    for names, section in SECTIONS.items():
        example = re.findall(r"^    (.*)$", section, re.M)
        code = "\n".join(line[2:] for line in example if line.startswith("> "))
        shown = [line for line in example if not line.startswith("> ")]
        assert qc.script(code, "--quasar", device="reference").stdout.splitlines() == shown, names


@pytest.mark.parametrize("small", ["0", "1"])
def test_the_library_keeps_the_rank_of_one_row(qc, small):
    calls = """imfilter(x,ones(1,3)) conv2(x,x) gaussian_filter(x,1) immedfilt(x,1) imresize(x,[1,4]) sort(x)
    imerode(x,ones(1,3)) bound_extension(x,0,2,"mirror") fft2(x) ifft1(x) fftshift(x) bwlabel(x>2) bwdist(x>2)
    imfill(x>2) find(x>4) repmat(x,1,2) horzcat(x,x) circshift(x,1) fliplr(x) sum(x,0) median(x,0) eye(1)
    cumsum(x,0) diag([3]) inv(eye(1)) lsolve(eye(1),x) transpose(transpose(x)) meshgrid(0..3,[1]) argsort(x)
    watershed(x,x==5) imreconstruct(x-1,x) quantile(x,0.5,0) eye(1)*x convn(x,x) rfftn(x)""".split()
    script = "x = reshape([3.0, 1, 5, 2, 4, 0], 1, 6)\n"
    script += "".join(f"y = {call}; print ndims(y), size(y), y\n" for call in calls)
    plain, switched = (qc.script(script, *f, env={"QC_SMALL_THRESHOLDS": small}) for f in ([], ["--quasar"]))
    assert plain.stdout == switched.stdout


def test_an_assembly_switches_the_whole_program(qc):
    write(qc, "early.q", RANK)
    write(qc, "inner.q", 'import "quasar.compmath.DLL"\n')
    assert qc(write(qc, "a.q", f'{RANK}import "early.q"\nimport "inner.q"\n')).stdout == "1\n1\n"


def test_the_prompt_switches_at_the_import(qc):
    define = "y = zeros(1); k = __kernel__ (y, pos : int) -> y[pos] = ndims(zeros(1, 3))\n"
    show = "parallel_do(1, y, k); print y[0], ndims(zeros(1, 3))\n"
    write(qc, "broken.q", SWITCH + "x = (\n")
    entries = f'{define}{show}import "broken.q"\n{show}{SWITCH}{show}:reset\n{RANK}'
    assert qc(stdin=entries, status=1).stdout == "2 2\n2 2\n1 1\n2\n"
    assert qc("--quasar", stdin=f"{RANK}:reset\n{RANK}").stdout == "1\n1\n"


HOST = """
import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
library.qc_create.restype = ctypes.c_void_p
for value in b"1", b"0":
    context = ctypes.c_void_p(library.qc_create())
    assert library.qc_set_option(context, b"quasar", value) == 0
    for path in b"switched.q", b"plain.q":
        assert library.qc_load_file(context, path) == 0
    library.qc_destroy(context)
"""


@pytest.mark.unsanitized
def test_the_c_option_and_a_file_that_replaces_another(qc):
    write(qc, "switched.q", SWITCH + RANK)
    write(qc, "plain.q", RANK)
    library = Path(QC).parents[1] / "lib/libqc.so"
    output = subprocess.check_output([sys.executable, "-c", HOST, library], cwd=qc.folder, text=True)
    assert output.split() == ["1", "1", "1", "2"]


@pytest.mark.parametrize(
    "path",
    [
        r"lib\tools.q",
        r"..\project\lib\tools.q",
        r"E:\new\project\lib\tools.q",
        r"\\server\share\lib\tools.q",
        "E:/lib/tools.q",
        r"lib\tools.dll",
        r"bin\lib\tools.DLL",
    ],
)
def test_paths_of_windows(qc, path):
    write(qc, "project/lib/tools.q", "where = 1\n")
    write(qc, "project/tools.q", "where = 2\n")
    assert qc(write(qc, "project/a.q", f'import "{path}"\nprint where\n{RANK}')).stdout == "1\n2\n"


def test_the_library_by_a_path_of_windows(qc):
    text = 'import "C:\\Quasar\\imfilter.q"\nimport "C:\\Quasar\\dtcwt.q"\nprint size(filtercoeff_farras)\n'
    assert qc(write(qc, "a.q", text)).stdout == "[2,10]\n"


@pytest.mark.parametrize("name", ["absent", "a"])
def test_an_assembly_without_a_source(qc, name):
    run = qc(write(qc, "a.q", f'{SWITCH}import "{name}.dll"\n'), status=1)
    assert lines_of("error", run) == [2]
    assert f'"{name}.dll"' in run.stderr and f'"{name}.q"' in run.stderr


VIEWER = """\
import "Quasar.UI.dll"
function [] = show(img : cube, frm : qform)
    frm = form("D\xe9mo")
    level : qslider = frm.add_slider("level", 3, 0, 10)
    level.onchange.add(() -> (r = level.value; frm.update(););)
end
function [] = play(name)
    stream = vidopen(name)
end
function [] = main(what = "")
    layers = vec[qvectorlayer](3)
    print numel(layers)
    match what with
    | "form" -> show(zeros(2, 2, 3), 0)
    | "vidopen" -> play("a.avi")
    | "imcolorize" -> imcolorize(1)
    endmatch
end
"""


def test_what_qc_lacks_matters_where_it_is_called(qc):
    write(qc, "a.q", VIEWER)
    run = qc("a.q")
    assert (run.stdout, run.stderr) == ("3\n", "")
    assert lines_of("warning", qc("check", "a.q")) == [3, 8, 16]
    for name, line in [("form", 3), ("vidopen", 8), ("imcolorize", 16)]:
        run = qc("a.q", name, status=1)
        assert lines_of("error", run) == [line] and f"error: `{name}`" in run.stderr


@pytest.mark.parametrize(
    "mistake",
    [
        "print undefined_variable",
        "type quaternion : class; w : scalar; end; f = (a : quaternoin) -> a",
        "print sum(1:quality)",
        "parallel_do(2, __kernel__ (pos : int) -> print fft1([1, 2]))",
    ],
)
def test_warnings_hide_no_mistake(qc, mistake):
    text = SWITCH + "function [] = unused()\n" + 'form("a")\n' * 150 + "end\n" + mistake
    assert lines_of("error", qc("check", write(qc, "a.q", text), status=1)) == [154]


POINT = "type point : class; x : int; end; "


@pytest.mark.parametrize(
    ("rule", "spared", "refused"),
    [
        ("reduction (x : scalar) -> twice(x) = 2 * x", "a", "print twice(a)"),
        ("reduction x -> log(exp(x)) = x where x < 80", "exp(log(b)) - 1", "print 1 + log(exp(a + 1))"),
        ("reduction (x, y) -> x / y = 0", "a * a", "print floor(a / b)"),
        ("reduction (x, y) -> x - y = 0", "b + -a", "a -= b"),
        ("reduction x -> x - x = 1", "b - a", "print v[a] - v[a]"),
        ("reduction x -> x * 2 = 1", "a * 1", "print 2 * b"),
        ("reduction (x : vec) -> x[2] = 0", "v[0]", "v[2] = 5"),
        ("reduction x -> x.n = 0", "a", "o = object(); o.n = 5"),
        ("reduction x -> abs(x) = 7", "a", "function y = f[T](x : vec[T]); y = abs(x); end; f(v)"),
        ("reduction (...r) -> max(0, ...r) = 0", "max(1, 0)", "print max(0, a)"),
        ("reduction x -> abs(x) = 7", "a", "for i = 0..99999; v[0] += i == 99999 ? abs(i) : 0; end"),
        ("reduction x -> abs(x) = 7", "a", "parallel_do(2, v, __kernel__ (v, pos) -> v[pos] = abs(pos))"),
        (POINT + "reduction (p : point, q : point) -> p == q = 1", "a", "print point(1) == point(2)"),
    ],
)
def test_a_rule_stops_only_what_it_matches(qc, rule, spared, refused):
    write(qc, "rules.q", f"\n{rule}\n")
    write(qc, "a.q", f'import "rules.q"\na = 1; b = 2; v = [1, 2, 3]\nprint round({spared})\n{refused}\n')
    run = qc("a.q", status=1)
    assert run.stdout == "1\n"
    assert lines_of("error", run) == [4] and "`reduction` rule at rules.q:2" in run.stderr
    assert lines_of("warning", qc("check", "a.q")) == [2, 4]


def test_a_rule_for_the_operator_of_a_class_spares_numbers(qc):
    text = POINT + "reduction (p : point, q) -> p + q = p\nprint 1 + 2\nprint point(1) + 2\n"
    run = qc(write(qc, "a.q", text), status=1)
    assert (run.stdout, lines_of("error", run)) == ("3\n", [3])


def test_a_rule_leaves_the_library_and_the_word_alone(qc):
    text = (
        "reduction x -> real(x) = 0\nreduction = x -> x + 1\nprint reduction(irealfft2(ones(1, 1))[0, 0])\n"
    )
    assert qc(write(qc, "a.q", text)).stdout == "2\n"


@pytest.mark.parametrize("rule", ["() -> PI = 3", "x -> x = 1", "(x, v) -> (x[0] = v) = 0"])
def test_a_rule_without_a_pattern_to_look_for(qc, rule):
    run = qc(write(qc, "a.q", f"print 1\nreduction {rule}\n"), status=1)
    assert (run.stdout, lines_of("error", run)) == ("", [2]) and "`reduction`" in run.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_literals_and_types(qc, encoding):
    text = """
c = `1, `2, 1011b\xb4\xb4
turn : mat2x2 = [[0, 1], [1, 0]]
f = (x : cube{:}, y : cube2x3x2, g : lambda_expr) -> g(ndims(x) + ndims(y))
print c[1][1], 0x1b, turn[0, 1], f(zeros(2, 2, 2, 2), zeros(2, 3, 2), n -> -n)
"""
    (qc.folder / "a.q").write_bytes(text.encode(encoding))
    assert qc("a.q").stdout == "11 27 1 -7\n"


def test_imwrite_with_a_range(qc):
    assert qc("-e", 'imwrite("a.png", [[-2, -1, -0.6, 1, 3]], [-1, 1])').stderr == ""
    assert np.array(Image.open(qc.folder / "a.png")).tolist() == [[0, 0, 51, 255, 255]]
    assert "range" in qc("-e", 'imwrite("a.png", eye(2), [1, 1])', status=1).stderr


FILTERS = """\
import "Quasar.Runtime.dll"
import "system.q"
{!doc category="Filters"}
reduction (x : cube) -> real(ifft2(x)) = irealfft2(x)

function y = window_sums(x : mat, r : int)
\t[h, w] = size(x)
\ty = zeros(size(x))
\ttotals : 'clamped = cumsum(x)
\tfor m = 0..h-1
\t\tfor n = 0..w-1
\t\t\ty[m, n] = totals[m, n+r] - (n > r ? totals[m, n-r-1] : 0)
\t\tendfor
\tendfor
endfunction

function y = box(x, r)
\ty = transpose(window_sums(transpose(window_sums(x, r)), r))
endfunction

function q = guided(p, r, e)
\tn = box(ones(size(p)), r); m = box(p, r) ./ n,
\tv = box(p.^2, r) ./ n - m.^2
\ta = v ./ (v + e)
\tq = (box(a, r) .* p + box(m - a .* m, r)) ./ n
endfunction
"""
DEMO = r"""
import "Quasar.UI.dll"
import "D:\thesis\tools\filters.q"
import "parallelblocks.q"
img : mat

function [] = main()
    folder = "D:\thesis\"
    int r = 2
    img = imread("in.png") / 255
    interactive = false
    if interactive ~= 0
        frm = form("Guided filter")
        frm.width : scalar = 600
        slider = frm.add_slider("r", r, 1, 9)
        slider.onchange.add(() -> (r = slider.value);)
    endif
    repeat
        q = guided(gaussian_filter(img, 3, 5), r, 0.01)
        picture = imshow(q, [0, 1]); title("Result")
        h : qplot = plot(sum(q, 0))
        picture.connect(h)
        pause(100)
    until !hold("on")
    save("q.npy", q)
    print ind2pos(size(q), find_index_max(q))
end
"""


def test_a_whole_program(qc, device):
    image = sample((19, 23), "uint8")
    Image.fromarray(image).save(qc.folder / "in.png")
    write(qc, "tools/filters.q", FILTERS)
    run = qc("--device", device, write(qc, "demo.q", DEMO))

    def mean(x):
        total, count = (ndimage.uniform_filter(y, 5, mode="constant") for y in (x, np.ones(x.shape)))
        return total / count

    p = ndimage.gaussian_filter(image / 255, 3, radius=2, mode="mirror")
    variance = mean(p * p) - mean(p) ** 2
    a = variance / (variance + 0.01)
    expected = mean(a) * p + mean(mean(p) * (1 - a))
    np.testing.assert_allclose(np.load(qc.folder / "q.npy"), expected, atol=1e-4)
    assert run.stdout == "[{},{}]\n".format(*np.unravel_index(expected.argmax(), expected.shape))
    assert "warning" not in run.stderr
