"""A short, seeded run of the fuzzer of whole programs; `./dev fuzz programs` runs it for long."""

import re
import subprocess
import sys

import pytest
from conftest import DEVICES, QC, ROOT

COUNTS = {"cpu": 350, "opencl": 7, "cuda": 35}


def fuzz(folder, *options, qc=QC):
    command = [sys.executable, "-m", "tests.whole_programs", "--qc", qc, "--out", folder, "--jobs", 1]
    return subprocess.run([*map(str, [*command, *options])], cwd=ROOT, capture_output=True, text=True)


def spoiled(folder, edit):
    """A qc that edits the script under test, and then interprets it, so that it has no other fault."""
    path = folder / "wrong-qc"
    path.write_text(
        f'#!/bin/sh\n[ -z "$QC_SMALL_THRESHOLDS" ] || sed -i "{edit}" fuzz.q\n'
        f'case "$*" in *--double*) double=--double ;; esac\n'
        f"exec '{QC}' --device reference $double fuzz.q\n"
    )
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("device", [device for device in DEVICES if device != "reference"])
def test_random_programs_agree_with_the_interpreter(tmp_path, device):
    count = COUNTS[device.partition(":")[0]]
    run = fuzz(tmp_path, "--device", device, "--count", count, "--pipelines", 0.2, "--shrink", 0)
    assert run.returncode == 0, run.stdout + run.stderr
    assert f": {count} agree," in run.stdout.splitlines()[-1]


def test_loops_are_compiled_and_launches_run_by_strips(qc, monkeypatch):
    if "cpu" not in DEVICES:
        pytest.skip("cpu is not under test")
    monkeypatch.syspath_prepend(ROOT)
    from tests.whole_programs.programs import generate, script

    programs = [generate(seed, pipeline_share=0) for seed in range(200, 250)]
    messages = qc.script(script(programs), "--explain", env={"QC_SMALL_THRESHOLDS": "1"}).stderr
    parallel, serial, interpreted = (
        messages.count(f": {verdict}: ") for verdict in ("parallel", "serial", "interpreted")
    )
    assert min(parallel, serial) >= 10
    assert parallel + serial > 2 * interpreted
    assert " strips\n" in messages


def test_most_loops_on_instances_are_compiled(qc, monkeypatch):
    if "cpu" not in DEVICES:
        pytest.skip("cpu is not under test")
    monkeypatch.syspath_prepend(ROOT)
    from tests.whole_programs.programs import generate, script

    programs = [generate(seed, pipeline_share=0, class_share=1) for seed in range(15)]
    messages = qc.script(script(programs), "--explain", env={"QC_SMALL_THRESHOLDS": "1"}).stderr
    parallel, serial, interpreted = (
        len(set(re.findall(rf":(\d+): {verdict}: ", messages)))
        for verdict in ("parallel", "serial", "interpreted")
    )
    assert min(parallel, serial) >= 5
    assert parallel + serial > interpreted


def test_pipelines_have_no_race_and_read_nothing_unwritten(qc, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from tests.whole_programs.programs import generate, script

    qc.script(script([generate(seed, pipeline_share=1) for seed in range(50)]), "--check")


def test_fused_programs_are_counted_by_kind(tmp_path):
    edit = r"s/^seed([12])$/warning(\"pipeline: inlined\")/; s/^seed(3)$/warning(\"pipeline: in tiles\")/"
    run = fuzz(tmp_path, "--count", 10, "--pipelines", 1, qc=spoiled(tmp_path, edit))
    assert "10 pipelines (100%), 3 fused (30%), 2 inlined (20%), 0 strips (0%), 1 tiles (10%)" in run.stdout


def test_a_wrong_update_is_found_and_shrunk(tmp_path):
    edit = "/^print .case/,\\$s/ ^^= / __= /"
    run = fuzz(
        tmp_path, "--count", 50, "--pipelines", 0, "--classes", 0, "--shrink", 1, qc=spoiled(tmp_path, edit)
    )
    assert run.returncode == 1
    seed = re.search(r"^seed (\d+): shrunk", run.stdout, re.M)[1]
    program = (tmp_path / f"{seed}.q").read_text().partition('print "case')[2]
    assert " ^^= " in program
    assert len(program.splitlines()) < 14


def test_a_program_that_fails_hides_no_other(tmp_path):
    edit = r"s/^seed([37])$/error(\"planted\")/"
    run = fuzz(tmp_path, "--count", 10, "--shrink", 0, qc=spoiled(tmp_path, edit))
    assert re.findall(r"^seed (\d+) failed: .*planted", run.stdout, re.M) == ["3", "7"]
    assert "8 agree, 0 differs, 2 failed" in run.stdout


def test_totals_are_printed_when_time_runs_out(tmp_path):
    run = fuzz(tmp_path, "--count", 100_000, "--seconds", 1, qc=spoiled(tmp_path, ""))
    assert re.match(r"\d{1,4} programs in \d+ s: ", run.stdout.splitlines()[-1]), run.stdout + run.stderr
