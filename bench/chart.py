"""Draws qc's speed relative to its peers as bars, in SVG."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

WIN, LOSS = "#3b6ea5", "#c8553d"


@dataclass
class Bar:
    gain: float | None  # The peer's time over qc's, where both are known.
    label: str


def draw_panel(axes: Any, rows: list[str], bars: dict[str, Bar], limits: tuple[float, float]) -> None:
    for row, name in enumerate(rows):
        bar = bars.get(name, Bar(None, ""))
        gain = bar.gain or 1
        axes.barh(row, gain - 1, left=1, color=WIN if gain >= 1 else LOSS)
        text = f"{gain:.{2 if gain < 1 else 1}f} × {bar.label}" if bar.gain else bar.label
        colour = "black" if bar.gain else "grey"
        axes.annotate(
            text, (max(gain, 1), row), (3, 0), textcoords="offset points", va="center", color=colour
        )
    axes.axvline(1, color="grey", linewidth=1)
    axes.set(xscale="log", xlim=limits, ylim=(len(rows) - 0.4, -0.6))
    axes.set_yticks(range(len(rows)), rows)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.spines[["top", "right"]].set_visible(False)


def draw(panels: dict[str, dict[str, Bar]], path: Path) -> None:
    """One panel for each title, side by side. The scale is logarithmic, so a loss is as long as a gain."""
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "qc", "font.size": 8})
    rows = list(dict.fromkeys(name for bars in panels.values() for name in bars))
    gains = [1, *(bar.gain for bars in panels.values() for bar in bars.values() if bar.gain)]
    low, high = min(gains) / 1.2, max(*gains, 2)
    size = (max(7, 1.5 + 3.5 * len(panels)), 0.9 + 0.17 * len(rows))
    figure, grid = plt.subplots(
        1, len(panels), figsize=size, sharey=True, squeeze=False, layout="constrained"
    )
    for axes, (title, bars) in zip(grid[0], panels.items(), strict=True):
        draw_panel(axes, rows, bars, (low, high * (high / low) ** 0.5))  # With room for the labels.
        axes.set_title(title)
    figure.supxlabel("speed of qc, relative to the fastest peer on each workload", fontsize="medium")
    figure.savefig(path, metadata={"Date": None})
