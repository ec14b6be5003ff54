"""Runs the same scenes on several engines, one worker at a time, and tables their failures."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from gauntlet.scenes import replay
from gauntlet.worker import ANSWER_PREFIX

_REPOSITORY = Path(__file__).resolve().parents[2]


class Unavailable(Exception):
    """The engine's worker does not start."""


def compare(engines, families, seed, numbers):
    """A Markdown table. Meanwhile, each failure and each scene left out is a line on stderr."""
    columns, missing = {}, []
    for engine in engines:
        try:
            columns[engine] = _column(engine, families, seed, numbers)
        except Unavailable as error:
            missing.append(f"\n{engine} did not run: {error}")
    rows = [
        ["Family", *columns],
        *zip([*(f"`{name}`" for name in families), "All", "Time"], *columns.values(), strict=True),
    ]
    head, *lines = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([head, "|-" * len(rows[0]) + "|", *lines, *missing])


def _column(engine, families, seed, numbers):
    start, cells, everything = time.perf_counter(), [], []
    for family in families:
        answers = verdicts(engine, family, seed, numbers)
        for number, answer in zip(numbers, answers, strict=True):
            if "lacks" in answer:
                command = replay(family, seed, number, engine=engine)
                print(f"{command}  # left out: it lacks {answer['lacks']}", file=sys.stderr)
            elif answer["failure"]:
                print(answer["failure"], file=sys.stderr)
        cells.append(_tally(answers))
        everything += answers
    return [*cells, _tally(everything), f"{time.perf_counter() - start:.0f} s"]


def _tally(answers):
    failed = [bool(answer["failure"]) for answer in answers if "failure" in answer]
    return f"{sum(failed):,} of {len(failed):,}" if failed else "none run"


def verdicts(engine, family, seed, numbers):
    """The worker's answer for each scene. One that kills it has failed, and a new one goes on."""
    answers = []
    while rest := numbers[len(answers) :]:
        process = _run_worker(engine, family, seed, *rest)
        lines = [line for line in process.stdout.splitlines() if line.startswith(ANSWER_PREFIX)]
        last_words = process.stderr.strip().rpartition("\n")[2][:200]
        if not lines:
            raise Unavailable(last_words)
        answers += [json.loads(line.removeprefix(ANSWER_PREFIX)) for line in lines[1:]]
        if len(answers) < len(numbers):
            crash = f"crashes with status {process.returncode}: {last_words}"
            fate = "never ends" if "Timeout (" in process.stderr else crash
            command = replay(family, seed, numbers[len(answers)], engine=engine)
            answers.append({"failure": f"{command}  # {fate}"})
    return answers


def _run_worker(engine, *arguments):
    name = engine.partition("+")[0].upper()
    python = os.getenv(f"BENCH_PYTHON_{name}") or os.getenv("BENCH_PYTHON") or sys.executable
    paths = os.pathsep.join(str(_REPOSITORY / folder) for folder in ("tests", "examples"))
    try:
        return subprocess.run(
            [python, "-m", "gauntlet.worker", engine, *map(str, arguments)],
            cwd=_REPOSITORY,  # where another interpreter finds this library
            env=os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
    except OSError as error:
        raise Unavailable(error) from error
