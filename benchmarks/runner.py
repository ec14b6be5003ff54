"""Runs each measurement in a worker process, and merges the repeats."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.measurements import is_time
from benchmarks.worker import ANSWER_PREFIX

_REPOSITORY = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Outcome:
    """A worker's named values, or the reason why there are none."""

    values: dict[str, Any] = field(default_factory=dict)
    skipped: str | None = None
    failed: str | None = None


def describe(engine: str, timeout: float) -> Outcome:
    """An engine's version and build profile. It is skipped if it is not installed."""
    return _ask_worker(engine, [], timeout)


def measure(
    benchmark: str, engines: Sequence[str], *, threads: int, repeats: int, timeout: float | None
) -> dict[str, Outcome]:
    """Each engine's best times. Engines take turns, so that a drift in speed hits all alike."""
    best: dict[str, Outcome] = {}
    for _ in range(repeats):
        for engine in engines:
            earlier = best.get(engine)
            if earlier and not earlier.values:
                continue  # a failure is reported, not retried
            outcome = _ask_worker(engine, [benchmark, str(threads)], timeout)
            best[engine] = _merge(earlier, outcome) if earlier and outcome.values else outcome
    return {engine: _averaged(outcome) for engine, outcome in best.items()}


def _averaged(outcome: Outcome) -> Outcome:
    values = outcome.values.items()
    return replace(outcome, values={k: fmean(v) if isinstance(v, list) else v for k, v in values})


def _merge(earlier: Outcome, later: Outcome) -> Outcome:
    """The least of each time, with the other figures of the first repeat."""
    return Outcome(
        {
            name: np.minimum(value, later.values[name]).tolist() if is_time(name) else value
            for name, value in earlier.values.items()
        }
    )


def _ask_worker(engine: str, arguments: list[str], timeout: float | None) -> Outcome:
    python = os.getenv(f"BENCH_PYTHON_{engine.upper()}") or os.getenv("BENCH_PYTHON")
    try:
        process = subprocess.run(
            [python or sys.executable, "-m", "benchmarks.worker", engine, *arguments],
            cwd=_REPOSITORY,
            # Idle BLAS threads would compete with the engine's. Installed peers have bytecode.
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""},
            capture_output=True,
            text=True,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        return Outcome(failed=f"not done in {timeout:g} s")
    except OSError as error:
        return Outcome(failed=str(error))
    for line in process.stdout.splitlines():
        if line.startswith(ANSWER_PREFIX):
            return Outcome(**json.loads(line.removeprefix(ANSWER_PREFIX)))
    last_words = process.stderr.strip().rpartition("\n")[2]
    return Outcome(failed=f"exit status {process.returncode}: {last_words[:200]}")
