"""`qc test`: what it finds, how it keeps tests apart, and what it reports."""

import signal
import subprocess

import pytest
from conftest import DEVICES, QC, ROOT


def function(name, body="assert(true)"):
    return f"function [] = {name}()\n    {body}\nend\n"


def write(qc, files):
    for name, text in files.items():
        (qc.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (qc.folder / name).write_bytes(text.encode())


def verdicts(run):
    return [line for line in run.stdout.splitlines() if line[:5] in ("PASS ", "FAIL ", "SKIP ")]


@pytest.fixture(autouse=True)
def usual_device(monkeypatch):
    monkeypatch.setenv("QC_DEVICE", "reference")


def test_the_librarys_own_tests(qc):
    folder = ROOT / "tests/library"
    count = sum(path.read_text().count("function [] = test_") for path in folder.glob("*.q"))
    run = qc("test", "--device", ",".join(DEVICES), folder)
    assert run.stdout.endswith(f"\n{count * len(DEVICES)} passed\n")


def test_a_search_runs_tests_and_nothing_else(qc):
    write(
        qc,
        {
            "script.q": 'print "ran" % function [] = test_not()\nfunction y = latest_one(); y = 1; end',
            "broken.q": "x = (",
            "pattern.q": 'print "ran"\nfunction y = test_image(n); y = zeros(n); end',
            "lib.q": function("main", 'print "ran"') + function("test_b") + function("test_a"),
            "sub dir/é.q": '\ufeffimport "../lib.q"\r\ntest_lambda = () -> assert(true)\r\n'
            "function [] = __kernel__ test_kernel()\r\nend",
            ".hidden/test_x.q": function("test_hidden"),
        },
    )
    (qc.folder / "sub dir/loop").symlink_to("..")
    assert qc("test").stdout.splitlines() == [
        "PASS lib.q::test_b",
        "PASS lib.q::test_a",
        "SKIP pattern.q::test_image, which needs arguments",
        "PASS sub dir/é.q::test_lambda",
        "",
        "3 passed, 1 skipped",
    ]


@pytest.mark.unsanitized  # ASan cannot unwind a stack as deep as that of the recursion.
def test_no_failure_hides_another_test(qc, device):
    checked = "x : 'checked = zeros(300, 300); parallel_do([300, 301], __kernel__ (pos) -> x[pos] = 1)"
    write(
        qc,
        {
            "a.q": function("test_assert", "assert(1 + 1 == 3)")
            + function("test_exit", "exit(0)")
            + function("test_kernel", checked)
            + function("test_recursion", "test_recursion()")
            + "test_forgotten = () -> 1 == 2\n"
            + function("test_last"),
            "b.q": "function [] = test_syntax()\n    x = (\nend",
            "c.q": 'error("no data")\n' + function("test_setup"),
            "d.q": function("test_fine"),
        },
    )
    run = qc("test", "--device", device, status=1)
    names = ["assert", "exit", "kernel", "recursion", "forgotten"]
    assert verdicts(run) == [
        *(f"FAIL a.q::test_{name}" for name in names),
        "PASS a.q::test_last",
        "FAIL b.q",
        "FAIL c.q",
        "PASS d.q::test_fine",
    ]
    assert run.stdout.endswith("failed: c.q\n2 passed, 7 failed\n")
    for text in [
        "a.q:2:5: error: assertion failed",
        "2 == 3 is false",
        "exit(0)",
        "a.q:8:",
        "b.q:",
        "no data",
    ]:
        assert text in run.stderr


def test_each_test_gets_the_variables_as_the_file_left_them(qc, device):
    body = """assert(sum(x) == 0 && o.count == 0 && c[0][0] == 1 && table[0] == 5 && peek() == 0)
        parallel_do(size(x), x, __kernel__ (x, pos) -> x[pos] = 1)
        assert(sum(same) == 4 && peek() == 1)
        o.count += 1; c[0][0] = 9; table[0] = 9; print rand()"""
    setup = """import "data.q"; print "setup"; x = zeros(2, 2); same = x; peek = () -> x[0, 0]
        o = object(); o.count = 0; c = `[1, 2]'\n"""
    write(qc, {"data.q": "table = [5]", "a.q": setup + function("test_1", body) + function("test_2", body)})
    lines = qc("test", "--device", device).stdout.splitlines()
    assert (lines[0], lines[1], lines[-1]) == ("setup", lines[3], "2 passed")


def test_selection(qc):
    write(qc, {"a.q": function("test_blur") + function("test_edge") + function("test_bad", "assert(false)")})
    assert verdicts(qc("test", "-k", "blur", "-k", "dg")) == ["PASS a.q::test_blur", "PASS a.q::test_edge"]
    assert verdicts(qc("test", "a.q::test_edge", "./a.q::test_edge")) == ["PASS a.q::test_edge"]
    assert "did you mean `test_blur`" in qc("test", "a.q::test_blurr", status=1).stderr
    assert "found no tests" in qc("test", "-k", "other", status=1).stderr


def test_nothing_to_run_is_a_failure(qc):
    assert "found no tests" in qc("test", status=1).stderr
    write(qc, {"a.q": 'print "ran"'})
    assert qc("test", "a.q", status=1).stdout == ""
    assert "cannot read absent.q" in qc("test", "absent.q", status=1).stderr


def test_devices(qc):
    write(qc, {"a.q": function("test_a")})
    both = ["PASS a.q::test_a on cpu", "PASS a.q::test_a on reference"]
    assert verdicts(qc("test", "--device", "cpu", "--device", "reference", "a.q")) == both
    assert verdicts(qc("test", "a.q", "--device", "cpu,reference,cpu")) == both
    assert verdicts(qc("test", "--device", "cuda:99,cpu", status=1)) == ["FAIL the device cuda:99", both[0]]
    assert '"gpu"' in qc("test", "--device", "cpu,gpu", status=2).stderr


def test_options_apply(qc):
    race = "y = zeros(2); parallel_do(4, y, __kernel__ (y, pos) -> y[0] = pos)"
    tests = function("test_double", "assert(1 + tiny > 1)") + function("test_race", race)
    write(qc, {"lib/tiny.q": "tiny = 1e-12", "a.q": 'import "tiny.q"\n' + tests})
    run = qc("test", "-I", "lib", "--double", "--check", status=1)
    assert verdicts(run) == ["PASS a.q::test_double", "FAIL a.q::test_race"]


def test_ctrl_c_stops_all_and_sums_up(qc):
    waiting = function("test_b", 'warning("ready"); while true; pause(0.01); end')
    write(qc, {"a.q": function("test_a") + waiting + function("test_c")})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([QC, "test"], cwd=qc.folder, text=True, **pipes) as run:
        assert "ready" in run.stderr.readline()
        run.send_signal(signal.SIGINT)
        assert run.wait(timeout=30) == 130
        assert run.stdout.read() == "PASS a.q::test_a\n\n1 passed\n"


def test_a_script_may_be_called_test(qc):
    script = "function [] = main(word = 1); print word; end"
    write(qc, {"test": script, "test.q": script})
    assert qc("test.q", "test").stdout == "test\n"
    assert qc("run", "test").stdout == "1\n"


def test_a_script_called_test_still_runs(qc):
    (qc.folder / "test").write_text('print "script"')
    (qc.folder / "test_one.q").write_text("function [] = test_one(); end")
    assert qc("test").stdout == "script\n"
    assert "1 passed" in qc("test", ".").stdout
