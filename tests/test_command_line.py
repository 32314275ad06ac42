"""Options, exit statuses, and what happens when the world around qc fails."""

import json
import re
import resource
import signal
import subprocess

import pytest
from conftest import QC
from differential.compare import OPTIONAL_PASSES

MAIN = (
    "function [] = main(n : int, ...rest)\n  print n, numel(rest)\n  for word = rest; print word; end\nend\n"
)
KERNEL = """x = zeros(1000)
parallel_do(1000, x, __kernel__ (x : vec, pos : int) -> x[pos] = pos)
s = 0
for i = 1..3
    s += numel(sprintf("%d", i))
end
print x[999]
"""


def start(*args, **options):
    return subprocess.Popen([QC, *args], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def test_version_and_help(qc):
    assert re.fullmatch(r"qc \d+\.\d+\.\d+\n", qc("--version").stdout)
    assert "--device" in qc("--help").stdout


@pytest.mark.parametrize(
    "args",
    [
        ["--frobnicate", "a.q"],
        ["--device", "gpu", "a.q"],
        ["--threads", "0", "a.q"],
        ["-e", "1", "a.q"],
        ["-e"],
        ["--trace", "a.q", "b.q"],
        ["--trace", "a.json"],
    ],
)
def test_a_wrong_command_line_gives_status_2(qc, args):
    assert "error" in qc(*args, status=2).stderr


@pytest.mark.parametrize("word", [[], ["run"]])
def test_all_that_follows_the_file_goes_to_main(qc, word):
    (qc.folder / "a.q").write_text(MAIN)
    rest = ["--double", "devices", "", "[a,b]", "-e", "two words", "--", "run"]
    assert qc("--no-cache", *word, "--threads", "1", "a.q", "-3", *rest).stdout.splitlines() == [
        "-3 8",
        *rest,
    ]


@pytest.mark.parametrize(
    ("args", "message"), [([], "at least 1 argument"), (["2.5"], "n : int"), (["3e10"], "n : int")]
)
def test_unsuitable_arguments_for_main(qc, args, message):
    (qc.folder / "a.q").write_text(MAIN)
    assert message in qc("a.q", *args, status=1).stderr


def test_arguments_need_a_main(qc):
    (qc.folder / "a.q").write_text("print 1")
    run = qc("a.q", "--double", status=1)
    assert (run.stdout, "options for qc stand before the file" in run.stderr) == ("", True)


def test_missing_file_and_absent_device(qc):
    assert "nowhere.q" in qc("nowhere.q", status=1).stderr
    assert "opencl" in qc("-e", "print 1", env={"QC_DEVICE": "opencl:99"}, status=1).stderr
    assert qc("--device", "cpu", "-e", "print 1", env={"QC_DEVICE": "opencl:99"}).stdout == "1\n"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("jam", None),
        ("vectorize", "which is not a pass; did you mean `vectorise`?"),
        ("boundaries", "which cannot be left out"),
    ],
)
def test_a_pass_that_cannot_be_disabled_draws_a_warning(qc, name, reason):
    run = qc("--disable-pass", name, "-e", "print 1")
    assert run.stdout == "1\n"
    assert run.stderr == (f"qc: warning: --disable-pass ignores `{name}`, {reason}\n" if reason else "")


def test_the_fuzzers_find_the_optional_passes(qc):
    assert {"unroll", "vectors", "strips"} < set(OPTIONAL_PASSES)
    assert qc(*(f"--disable-pass={name}" for name in OPTIONAL_PASSES), "-e", "x = 1").stderr == ""


def test_import_folders(qc):
    for name in ("one", "two"):
        (qc.folder / name).mkdir()
        (qc.folder / name / f"{name}.q").write_text(f'{name} = "{name}!"')
    (qc.folder / "a.q").write_text('import "one.q"\nimport "two.q"\nprint one, two')
    assert qc("-I", "one", "a.q", env={"QC_PATH": "absent:two"}).stdout == "one! two!\n"


def test_exit_sets_the_status_and_is_not_caught(qc):
    assert qc("-e", "print 1; try; exit(7); catch; end; print 2", status=7).stdout == "1\n"


def test_devices_and_cache(qc):
    assert {"cpu", "reference"} <= {line.split()[0] for line in qc("devices").stdout.splitlines()}
    env = {"QC_CACHE_DIR": str(qc.folder / "cache")}
    qc.script(KERNEL, "--no-cache", env=env)
    assert " 0 entries" in qc("cache", env=env).stdout
    qc.script(KERNEL, env=env)
    assert " 0 entries" not in qc("cache", env=env).stdout
    assert " 0 entries" in qc("cache", "clear", env=env).stdout


@pytest.mark.parametrize(
    "work",
    [
        'while true; s = "a"; end',
        "while true; try; pause(100000); catch; end; end",
        "x = 0; while true; x += 1; end",
    ],
)
def test_ctrl_c_stops_a_script(work):
    with start("-e", f'print "kept"; warning("ready"); {work}') as process:
        assert "ready" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=30)
    assert (process.returncode, output) == (130, "kept\n")
    assert "interrupted" in errors


def test_a_closed_stdout_is_an_error():
    with start("-e", 'while true; print "line"; end') as process:
        process.stdout.close()
        assert "cannot write to standard output" in process.stderr.read()
        assert process.wait(timeout=30) == 1


def test_a_full_stdout_is_an_error():
    with open("/dev/full", "w") as full:
        run = subprocess.run(
            [QC, "-e", "print 1"], stdout=full, stderr=subprocess.PIPE, text=True, timeout=30
        )
    assert (run.returncode, "cannot write to standard output" in run.stderr) == (1, True)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "code", ["x = ones(40000, 40000)", 's = "a"; while true; s = s + s; end', "c = cell(100000000)"]
)
def test_out_of_memory(code):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 29, 1 << 29))

    with start("--device", "reference", "-e", code, preexec_fn=limit) as process:
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 1
    assert re.search(r":1:\d+: error: out of memory", errors)


@pytest.mark.parametrize(
    "code", ["zeros(1e6, 1e6, 1e6)", "x = 0..1e18", "x = 0..inf", "x = ones(1, 9e6) + ones(9e6, 1)"]
)
def test_impossible_sizes_give_the_limit(qc, code):
    assert "the limit" in qc("--device", "reference", "-e", code, status=1).stderr


def test_profile_counts_lines_and_kernels(qc, device):
    report = qc.script(KERNEL, "--profile", device=device).stderr
    assert re.search(r"[\d.]+ +3 +[\d.]+  script.q:5  s \+= numel", report)
    assert re.search(r"GB/s +compile ms  kernel\n +[\d.]+ +1 +[\d.]+ +[\d.]+  script.q:2", report)


def test_profile_at_the_prompt_follows_each_entry(qc):
    report = qc("--profile", stdin=KERNEL + ":reset\n:vars\n").stderr
    assert report.count("profile:") == 5
    assert re.search(r"[\d.]+ +3 +[\d.]+  <input 4>:2  s \+= numel", report)
    assert re.search(r"compile ms  kernel\n.*<input 2>:1", report)


def test_trace_is_chrome_json(qc):
    (qc.folder / "a.q").write_bytes(KERNEL.encode() + b'pause(2) % caf\xe9 "quoted"\n')
    qc("--trace", "out.json", "a.q")
    events = json.loads((qc.folder / "out.json").read_text())["traceEvents"]
    assert {"statement", "compile", "kernel"} <= {event["cat"] for event in events}
    assert all(event["ph"] == "X" and event["dur"] >= 0 for event in events)
    assert any(event["name"].endswith('"quoted"') for event in events)
