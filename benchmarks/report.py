"""Results as Markdown."""

import os
import platform
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.engines import OURS
from benchmarks.runner import Outcome
from benchmarks.targets import TARGETS


def outcomes_table(outcomes: Mapping[str, Outcome]) -> str:
    """A row for each engine that has values, and below them the reason for each that has none."""
    columns = list(dict.fromkeys(name for outcome in outcomes.values() for name in outcome.values))
    rows, notes = [], []
    for engine, outcome in outcomes.items():
        if outcome.values:
            rows.append([engine, *(outcome.values.get(name) for name in columns)])
        elif outcome.failed:
            notes.append(f"- {engine} failed: {outcome.failed}")
        else:
            notes.append(f"- {engine} skipped: {outcome.skipped}")
    table = _table(["engine", *columns], rows) if rows else ""
    return "\n\n".join(part for part in (table, "\n".join(notes)) if part)


def targets_table(results: Mapping[str, Mapping[str, Outcome]]) -> str:
    """Each target beside the ratio in these results, which are by benchmark, then by engine."""
    rows = []
    for target in TARGETS:
        outcomes = results.get(target.benchmark, {})
        ours = outcomes.get(OURS, Outcome()).values.get(target.figure)
        peers = results.get(target.peer_benchmark or target.benchmark, {})
        theirs = peers.get(target.peer, Outcome()).values.get(target.peer_figure)
        if ours is None or theirs is None:
            ratio, verdict = None, "not measured"
        else:
            ratio = ours / theirs
            verdict = "met" if ratio <= target.limit else "MISSED"
        comparison = f"our {target.figure} / {target.peer} {target.peer_figure}"
        if target.peer_benchmark:
            comparison += f" in {target.peer_benchmark}"
        rows.append([target.benchmark, comparison, ratio, target.limit, verdict])
    return _table(["benchmark", "ratio", "measured", "at most", "verdict"], rows)


def hardware() -> str:
    """The processor, its number of cores, and the operating system."""
    return f"{_processor()}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}"


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists():
        for line in cpuinfo.read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or "unknown processor"


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Padded, so that it reads as well in a terminal as rendered."""
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    first, *others = (max(3, *map(len, column)) for column in zip(*cells, strict=True))
    cells.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in others)])
    padded = ([row[0].ljust(first), *map(str.rjust, row[1:], others)] for row in cells)
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"
    return "" if value is None else str(value)
