"""Run seeded random scenes on the default settings, and judge each by the laws of mechanics.

Each failure is one line, which replays it. The exit status is 1 if there was any.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from gauntlet.families import FAMILIES
from gauntlet.scenes import judge


def mesh(text):
    path, _, size = text.partition("@")
    return path, float(size) if size else None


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
    options = parser.parse_args()
    if unknown := set(options.families) - set(FAMILIES):
        parser.error(f"no family is called {unknown.pop()!r}")

    numbers = range(options.scenes) if options.only is None else [options.only]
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
