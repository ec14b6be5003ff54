"""Run seeded random scenes on the default settings, and judge each by the laws of mechanics.

Each failure is one line, which replays it. The exit status is 1 if there was any.
With --engines, the rigid families run on other engines too, and the result is a Markdown table.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from gauntlet.compare import compare
from gauntlet.families import FAMILIES, RIGID
from gauntlet.peers import ENGINES
from gauntlet.scenes import judge


def mesh(text):
    path, _, size = text.partition("@")
    return path, float(size) if size else None


def engines(text):
    names = list(ENGINES) if text == "all" else text.split(",")
    if unknown := set(names) - set(ENGINES):
        raise argparse.ArgumentTypeError(f"no engine is called {unknown.pop()!r}")
    return names


def main():
    parser = argparse.ArgumentParser(prog="make gauntlet", description=__doc__)
    parser.add_argument("families", nargs="*", help=f"default: {' '.join(FAMILIES)}")
    parser.add_argument("--scenes", type=int, default=100, help="of each family (default: 100)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", type=int, metavar="NUMBER", help="run just this scene")
    parser.add_argument(
        "--mesh",
        type=mesh,
        action="append",
        default=[],
        metavar="FILE[@METRES]",
        help="for part and pour to use in place of our own, at this length or at any",
    )
    parser.add_argument(
        "--engines",
        type=engines,
        metavar="NAME,...",
        help=f"all, or some of {', '.join(ENGINES)}. BENCH_PYTHON_<NAME> picks an interpreter",
    )
    options = parser.parse_args()
    if unknown := set(options.families) - set(FAMILIES):
        parser.error(f"no family is called {unknown.pop()!r}")

    numbers = range(options.scenes) if options.only is None else [options.only]
    if options.engines:
        rigid = [family.__name__ for family in RIGID]
        if others := set(options.families) - set(rigid):
            parser.error(f"--engines cannot run {others.pop()!r}, only {' '.join(rigid)}")
        print(compare(options.engines, options.families or rigid, options.seed, numbers))
        return 0

    failed = 0
    with ProcessPoolExecutor() as pool:
        for family in options.families or FAMILIES:
            verdicts = pool.map(partial(judge, family, options.seed, meshes=options.mesh), numbers)
            failures = list(filter(None, verdicts))
            print(
                *failures, f"{family}: {len(failures)} of {len(numbers)} fail", sep="\n", flush=True
            )
            failed += len(failures)
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
