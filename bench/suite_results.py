"""What was measured of the suite: its tables, its chart, and the file that keeps it."""

import json
import math
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

import chart
from suite_runs import PeerRuns, Run

FLOOR = "floor"  # A copy of the input and the output, which is no rival and has no checksum.
TOLERANCE = 1e-4
# Peers of these treat the border otherwise, round a long running sum, or draw other random numbers.
TOLERANCES = {"harris": 1e-3, "harris_arrays": 1e-3, "blur_u8": 1e-3, "lib_cumsum": 1e-3, "lib_randn": 3e-3}


@dataclass
class Result:
    """The best figures of all rounds, for one workload on one device."""

    device: str
    group: str
    name: str
    size: int
    ms: float | None = None
    first_ms: float = math.inf
    peak_mb: float = math.inf
    peers: dict[str, float] = field(default_factory=dict)
    trouble: str = ""

    def add(self, run: Run | None, peers: PeerRuns) -> None:
        for peer, (ms, _) in peers.items():
            self.peers[peer] = min(ms, self.peers.get(peer, ms))
        if not run:
            return
        self.ms = min(run.ms, self.ms or run.ms)
        self.first_ms, self.peak_mb = min(run.first_ms, self.first_ms), min(run.peak_mb, self.peak_mb)
        tolerance = TOLERANCES.get(self.name, TOLERANCE)
        for peer, (_, checksum) in peers.items():
            if peer != FLOOR and not math.isclose(run.checksum, checksum, rel_tol=tolerance):
                self.trouble = f"checksum {run.checksum:.7g}, but {peer} has {checksum:.7g}"

    def best_peer(self) -> str:
        return min((peer for peer in self.peers if peer != FLOOR), key=self.peers.__getitem__, default="")

    def ratio(self, peer: str = "") -> float | None:
        peer = peer or self.best_peer()
        return self.ms / self.peers[peer] if self.ms and peer in self.peers else None


def save(results: list[Result], path: Path) -> None:
    path.write_text("[\n" + ",\n".join(json.dumps(asdict(result)) for result in results) + "\n]\n")


def load(paths: list[Path]) -> list[Result]:
    """A later file's result replaces an earlier one for that workload and device."""
    results = (Result(**fields) for path in paths for fields in json.loads(path.read_text()))
    return list({(result.device, result.name): result for result in results}.values())


def by_device(results: list[Result]) -> dict[str, list[Result]]:
    devices = dict.fromkeys(result.device for result in results)
    return {device: [result for result in results if result.device == device] for device in devices}


def figure(value: float | None) -> str:
    if value is None or math.isinf(value):
        return ""
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def cells(result: Result) -> dict[str, str]:
    peer = result.best_peer()
    return {
        result.device: result.name,
        "qc, ms": figure(result.ms),
        "best peer": peer or "none",
        "its ms": figure(result.peers.get(peer)),
        "ratio": figure(result.ratio()),
        "to the floor": figure(result.ratio(FLOOR)),
        "first call, ms": figure(result.first_ms),
        "host MB": figure(result.peak_mb),
        "trouble": result.trouble,
    }


def print_table(rows: list[dict[str, str]]) -> None:
    """In Markdown, without the columns that are empty."""
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for row in rows:
        print("| " + " | ".join(row[column] for column in columns) + " |")
    print()


def ratios(results: list[Result]) -> dict[str, float]:
    return {result.name: ratio for result in results if (ratio := result.ratio())}


def summary(group: str, results: list[Result]) -> dict[str, str]:
    known = ratios(results)
    worst = max(known, key=known.__getitem__, default="")
    return {
        "group": group,
        "compared": f"{len(known)} of {len(results)}",
        "geometric mean": figure(statistics.geometric_mean(known.values())) if known else "",
        "worst": f"{worst} {figure(known.get(worst))}".strip(),
        "trouble": ", ".join(result.name for result in results if result.trouble),
    }


def print_report(all_results: list[Result]) -> None:
    for device, results in by_device(all_results).items():
        print_table([cells(result) for result in results])
        groups = dict.fromkeys(result.group for result in results)
        rows = [summary(group, [result for result in results if result.group == group]) for group in groups]
        print_table(rows + [summary("all", results)] * (len(rows) > 1))
        if firsts := [result.first_ms for result in results if result.ms is not None]:
            print(f"The median first call on {device} takes {figure(statistics.median(firsts))} ms.\n")


def bar(result: Result) -> chart.Bar:
    if result.trouble:
        return chart.Bar(None, result.trouble.partition(",")[0])
    ratio = result.ratio()
    return chart.Bar(1 / ratio, result.best_peer()) if ratio else chart.Bar(None, "no peer")


def draw_chart(all_results: list[Result], path: Path) -> None:
    panels = {}
    for device, results in by_device(all_results).items():
        known = ratios(results).values()
        mean = f": geometric mean {1 / statistics.geometric_mean(known):.2f} ×" if known else ""
        panels[device + mean] = {result.name: bar(result) for result in results}
    chart.draw(panels, path)
