"""One job for the runner, in a fresh process, so that no engine disturbs another.

python -m benchmarks.worker ENGINE                      its version and build profile
python -m benchmarks.worker ENGINE BENCHMARK THREADS    its figures
"""

import json
import os
import platform
import sys
from importlib import metadata, util
from typing import Any

from benchmarks import engines
from benchmarks.measurements import Trial, peak_megabytes
from benchmarks.suite import SUITE

# Engines print too, so the answer is marked.
ANSWER_PREFIX = "ANSWER "


def _describe(engine: str) -> dict[str, Any]:
    package = engines.PACKAGES[engine]
    if engine == engines.BASELINE and "BENCH_BASELINE" not in os.environ:
        return {"skipped": "BENCH_BASELINE names no folder"}
    if util.find_spec(package) is None:
        return {"skipped": "not installed"}
    try:
        version = metadata.version(package)
    except metadata.PackageNotFoundError:
        version = "unknown"  # imported from a checkout
    profile = engines.load(engine).build_profile()
    if engine == engines.BASELINE:
        version = os.path.dirname(sys.modules[package].__path__[0])  # shows a mistyped folder
    return {"values": {"version": version, "python": platform.python_version(), "build": profile}}


def _measure(engine: str, name: str, threads: int) -> dict[str, Any]:
    # Some engines cannot be told how many threads to use, so the cores are limited as well.
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    benchmark = SUITE[name]
    try:
        figures = benchmark.measure(Trial(engine, benchmark.make_scene(), threads))
    except NotImplementedError as error:
        return {"skipped": str(error)}
    return {"values": figures | {"peak_rss_mb": peak_megabytes()}}


if __name__ == "__main__":
    if sys.argv[1:2] == [engines.BASELINE] and "BENCH_BASELINE" in os.environ:
        sys.path.insert(0, os.environ["BENCH_BASELINE"])
    match sys.argv[1:]:
        case [engine]:
            answer = _describe(engine)
        case [engine, name, threads]:
            answer = _measure(engine, name, int(threads))
        case _:
            sys.exit(__doc__)
    print(f"\n{ANSWER_PREFIX}{json.dumps(answer)}", flush=True)
