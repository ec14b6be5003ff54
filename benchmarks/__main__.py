"""Benchmark this library beside other rigid-body engines, and print the results as Markdown.

An engine runs under $BENCH_PYTHON_<ENGINE>, else $BENCH_PYTHON, else this interpreter; Culverin
needs Python 3.12 or later. The baseline is this library as built in the folder $BENCH_BASELINE.
The exit status is 1 if this library fails to run a benchmark.
"""

import argparse
import json
import sys
from collections.abc import Callable, Collection
from dataclasses import asdict
from pathlib import Path

from benchmarks import report, runner
from benchmarks.engines import OURS, PACKAGES
from benchmarks.suite import SUITE


def main() -> int:
    """Run what the command line asks for, and return the exit status."""
    options = _parse_arguments()
    engines = {name: runner.describe(name, options.timeout) for name in options.engines}
    mark = _check_build(engines[OURS], options.any_build) if OURS in engines else ""
    usable = [name for name, outcome in engines.items() if outcome.values]

    def show(title: str, text: str) -> None:
        print(f"### {title}{mark}\n\n{text}\n", flush=True)

    show("Engines", report.outcomes_table(engines))
    if not usable:
        sys.exit("None of these engines can run. `make bench` installs them.")

    method = {"threads": options.threads, "repeats": options.repeats}
    results: dict[str, dict[str, runner.Outcome]] = {}
    for name in options.scenes:
        repeats, timeout = (options.repeats, options.timeout) if SUITE[name].timed else (1, None)
        results[name] = runner.measure(
            name, usable, threads=options.threads, repeats=repeats, timeout=timeout
        )
        show(f"{name}: {SUITE[name].summary}", report.outcomes_table(results[name]))
        if options.json:  # after each benchmark, so that an interrupted run leaves its results
            record = {"hardware": report.hardware(), **method, "engines": engines}
            text = json.dumps(record | {"results": results}, default=asdict, indent=1)
            options.json.write_text(text)

    show("Targets", report.targets_table(results))
    show("Hardware", f"{report.hardware()}. Threads: {options.threads}. Best of {options.repeats}.")
    return int(any(OURS in outcomes and outcomes[OURS].failed for outcomes in results.values()))


def _check_build(ours: runner.Outcome, any_build: bool) -> str:
    """Stop unless our build may be measured. Returns the mark that every heading must carry."""
    if not ours.values:
        sys.exit(f"{OURS} cannot run ({ours.failed or ours.skipped}). `make bench` builds it.")
    profile = ours.values["build"]
    if profile == "release":
        return ""
    if not any_build:
        sys.exit(
            f"The extension is a {profile} build, whose times would mislead. "
            "Run `make bench PROFILE=release`, or pass --any-build while developing."
        )
    return f" [{profile} build: do not quote]"


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    for option, known in (("--engines", PACKAGES), ("--scenes", SUITE)):
        parser.add_argument(
            option,
            type=_names_among(known),
            default=list(known),
            help=f"comma-separated (default: {', '.join(known)})",
        )
    parser.add_argument(
        "--threads", type=int, default=2, help="also the number of cores allowed (default: 2)"
    )
    parser.add_argument("--repeats", type=int, default=3, help="the best is shown (default: 3)")
    parser.add_argument("--timeout", type=float, default=60, help="seconds per run (default: 60)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    parser.add_argument(
        "--any-build", action="store_true", help="allow a debug or quick build, and mark the output"
    )
    options = parser.parse_args()
    for name in ("threads", "repeats", "timeout"):
        if not getattr(options, name) > 0:
            parser.error(f"--{name} must be positive, got {getattr(options, name)}")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"--json: there is no folder {options.json.parent}")
    return options


def _names_among(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(known)}")
        return names

    return parse


if __name__ == "__main__":
    sys.exit(main())
