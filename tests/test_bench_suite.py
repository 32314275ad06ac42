"""`./dev bench suite`, without its peers."""

import json
import subprocess
import sys

from conftest import QC, ROOT


def suite(*arguments):
    command = [sys.executable, ROOT / "bench/suite.py", "--qc", QC, *arguments]
    return subprocess.run([*map(str, command)], capture_output=True, text=True)


def test_a_stopped_workload_is_saved_and_reported(tmp_path):
    saved = tmp_path / "results.json"
    assert suite("fib:60", "--no-peers", "--timeout", 0.2, "--save", saved).returncode == 1
    assert suite("strings:10", "--no-peers", "--rounds", 1, "--save", tmp_path / "more.json").returncode == 0
    report = suite("--load", saved, tmp_path / "more.json").stdout
    assert "stopped after 0.2 s" in report
    assert "| host | 0 of 2 | fib |" in report


def test_a_group_has_the_mean_and_the_worst_of_its_ratios(tmp_path):
    common = {"device": "cuda", "group": "pipelines", "size": 8, "ms": 4, "first_ms": 50}
    results = [
        common | {"name": "harris", "peers": {"slow": 9, "fast": 8, "floor": 1}},
        common | {"name": "unsharp", "peers": {"fast": 0.5}},
        common | {"name": "lanczos"},
    ]
    (tmp_path / "results.json").write_text(json.dumps(results))
    report = suite("--load", tmp_path / "results.json").stdout
    assert "| harris | 4.00 | fast | 8.00 | 0.500 | 4.00 | 50.0 |" in report
    assert "| pipelines | 2 of 3 | 2.00 | unsharp 8.00 |" in report
