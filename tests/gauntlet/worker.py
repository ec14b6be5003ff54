"""Judges scenes on one engine, in a process that may die: ENGINE FAMILY SEED NUMBER...

It answers once when it is ready, and then once for each scene.
"""

import faulthandler
import json
import sys

from gauntlet.peers import OURS, load
from gauntlet.peers.base import Lacking
from gauntlet.scenes import judge

ANSWER_PREFIX = "ANSWER "  # engines print too
PATIENCE = 120  # s for one scene


def _answer(**fields):
    print(f"\n{ANSWER_PREFIX}{json.dumps(fields)}", flush=True)


def main(engine, family, seed, *numbers):
    if engine != OURS:
        load(engine)
    _answer()
    for number in numbers:
        # Unlike a signal's handler, this acts while native code holds the interpreter.
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        try:
            _answer(failure=judge(family, int(seed), int(number), engine=engine))
        except Lacking as lacking:
            _answer(lacks=str(lacking))


if __name__ == "__main__":
    main(*sys.argv[1:])
