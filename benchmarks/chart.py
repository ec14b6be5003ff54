"""Draws the results of a run: `python -m benchmarks.chart RESULTS.json PICTURE.png`."""

import json
import sys
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from benchmarks.engines import OURS

_PANELS = (
    ("small", "frame_ms", "20 bodies, a frame"),
    ("pile1k", "frame_ms", "1,000 bodies, a frame"),
    ("pile5k", "frame_ms", "5,000 bodies, a frame"),
    ("pyramid", "frame_ms", "A pyramid of 465, a frame"),
    ("chains250", "frame_ms", "250 jointed links, a frame"),
    ("asleep10k", "frame_ms", "10,000 asleep, a frame"),
    ("rays", "batch_ms", "10,000 rays"),
    ("spawn", "spawn_ms", "Building 5,000 bodies"),
)
_NAMES = {
    OURS: "drawcall",
    "rapier3d": "rapier3d",
    "culverin": "Jolt (Culverin)",
    "pybullet": "PyBullet",
    "panda3d": "Panda3D",
}


def draw(record: dict[str, Any], path: Path) -> None:
    """A panel of bars for each benchmark. Each has its own scale."""
    figure = Figure(figsize=(12, 4.6), layout="constrained")
    panels = figure.subplots(2, 4, sharey=True).flat
    for axes, (benchmark, name, title) in zip(panels, _PANELS, strict=True):
        outcomes = record["results"][benchmark]
        times = [outcomes.get(engine, {}).get("values", {}).get(name, 0) for engine in _NAMES]
        colors = ["#d9532c" if engine == OURS else "#aab2bd" for engine in _NAMES]
        bars = axes.barh(list(_NAMES.values()), times, color=colors)
        labels = [f"{time:.0f}" if time >= 100 else f"{time:.3g}" for time in times]
        axes.bar_label(bars, ["not run" if text == "0" else text for text in labels], padding=3)
        axes.set(xticks=[], xlim=(0, 1.25 * max(times)), ylim=(len(times) - 0.5, -0.5))
        axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        axes.tick_params(length=0)
    figure.supxlabel(f"Milliseconds; less is better. {record['hardware']}.", fontsize=10)
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    draw(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]))
