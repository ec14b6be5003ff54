"""Runs lines of Python against the library, and holds each to the rules."""

import copy
import math
import pickle
import re
import sys
import warnings
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache, partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
from formats.figures import Figure, snake
from hardening.files import check_file
from hardening.futures import future_of_copy, futures_of_saved
from hardening.observation import BrokenRuleError, check_allowed, check_same, describe, plain
from signals import cut_short

import drawcall_physics as dp
from drawcall_rapier import RapierWorld, setup_world

COMPARISONS = "loaded", "replayed", "from glTF", "from USD"
_GLOBALS = {
    **{name: getattr(dp, name) for name in dp.__all__},
    "RapierWorld": RapierWorld,
    "np": np,
    "pickle": pickle,
    "Fraction": Fraction,
    "Decimal": Decimal,
    "copy": copy,
    "nan": math.nan,
    "inf": math.inf,
    "pi": math.pi,
}
_COPIERS = {"pickle": lambda x: pickle.loads(pickle.dumps(x)), "deepcopy": copy.deepcopy}
_DEEDS_PER_LISTENER = 3  # after that it only takes notes, so that scenes stay small


class Session:
    """One run of a script. Reading everything is slow, so it is done only where it tells.

    watch: the numbers of the calls that an earlier run saw refused. Everything is read before and
    after each of those, and at times after steps. With None, nothing is read unasked.
    """

    def __init__(self, watch=None):
        self.variables = {"elsewhere": setup_world()}
        self.script = []  # the lines so far
        self.outcomes = []  # for each, what it and its listeners returned, raised and heard
        self.refused_lines = set()  # by their indices
        self.refused_calls = set()  # by their numbers, which count listeners' calls too
        self.tally = Counter()
        self._watch = watch
        self._default_world = self.variables["elsewhere"]
        self._moments = {}  # by snapshot
        self._first_play = None
        self._calls = self._heard = 0
        helpers = {"listener": self._listener, "fail": _fail, "move_to_copy": self._move_to_copy}
        helpers["interrupted"] = self._interrupted
        self._folder = TemporaryDirectory()
        self._globals = _GLOBALS | helpers | {"folder": Path(self._folder.name)}
        self._globals["figure"] = Figure(self._globals["folder"], snake(3, 0.08), sides=4).write()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self._default_world.dispose()
        self._folder.cleanup()

    def run(self, line):
        """Make one call. Returns the error that it was allowed to raise, if any."""
        self.script.append(line)
        self.outcomes.append([])
        number = self._calls
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            error = self._call(line)
        for warning in caught:
            if warning.category is not dp.PhysicsWarning:
                raise BrokenRuleError(f"a stray {warning.category.__name__}: {warning.message}")
            self.outcomes[-1].append(str(warning.message).replace(self._folder.name, ""))
        if number in self.refused_calls:
            self.refused_lines.add(len(self.script) - 1)
        return error

    def _call(self, line):
        number, heard = self._calls, self._heard
        self._calls += 1
        watched = self._watch is not None
        before = describe(self.variables) if watched and number in self._watch else None
        result, error = self._evaluate(line)
        self.outcomes[-1].append((line, type(error).__name__ if error else result))
        if isinstance(error, NameError):
            return None
        self.tally["refused" if error else "accepted"] += 1
        if error is None:
            self.tally.update(re.findall(r"(\w+)\(", line.partition("listener(")[0]))
        elif self._heard == heard and not _got_under_way(line, error):
            self.refused_calls.add(number)
        if before is not None:
            check_same(before, describe(self.variables), "a refused call changed something")
        elif watched and error is None:
            self._check_aftermath(line)
        return error

    def _evaluate(self, line):
        self._globals.update(self.variables)
        try:
            result = eval(_compiled(line), self._globals, _Scope(self.variables))
            return plain(result, "a result"), None
        except Exception as error:
            # A line may name an object whose making was refused.
            if not isinstance(error, NameError) or error.__traceback__.tb_next.tb_next:
                check_allowed(error)
            return None, error

    def _check_aftermath(self, line):
        if taken := re.fullmatch(r"(\w+) = (\w+)\.snapshot\(\)", line):
            self._moments[self.variables[taken[1]]] = _moment(self.variables[taken[2]])
        elif restored := re.fullmatch(r"world\.restore\((saved\d+)\)", line):
            then, now = self._moments[self.variables[restored[1]]], _moment(self.variables["world"])
            # Parenting is not restored, and a new parent's frame rounds a pose differently.
            if then.paths == now.paths and then.checksum != now.checksum:
                raise BrokenRuleError("restore did not bring back the checksum")
        elif line.startswith("world.save("):
            futures = futures_of_saved(self.variables["world"], self._globals["folder"] / "world")
            check_same(*futures, "a saved world differs from its original")
            self.tally["loaded"] += 1
            for tally, name, save, load in (
                ("from glTF", "whole.glb", dp.save_gltf, dp.load_gltf),
                ("from USD", "whole.usdc", dp.save_usd, dp.load_usd),
            ):
                path = self._globals["folder"] / name
                self.tally[tally] += check_file(self.variables["world"], path, save, load)
        elif line == "world.begin_play()":
            self._first_play = future_of_copy(self.variables["world"])
        elif line == "world.end_play()":
            again = future_of_copy(self.variables["world"])
            check_same(self._first_play, again, "a play differs from the first")
            self.tally["replayed"] += 1
        if line.startswith(("world.step", "world.run_until", "world.res")) and self._calls % 2:
            describe(self.variables)

    def _listener(self, *lines):
        turns = iter(range(_DEEDS_PER_LISTENER))

        def listen(event):
            self._heard += 1
            self.tally[type(event).__name__] += 1
            self.outcomes[-1].append(plain(event, type(event).__name__))
            if next(turns, None) is None:
                return
            body = event if isinstance(event, dp.RigidBody) else getattr(event, "body", None)
            bodies = self.variables["world"].bodies
            body = body if isinstance(body, dp.RigidBody) else None
            self._globals["this"] = body or (bodies[-1] if bodies else self.variables["ghost"])
            self._globals["that"] = getattr(event, "other_body", None)
            if not isinstance(self._globals["that"], dp.RigidBody):
                self._globals["that"] = self._globals["this"]
            for line in lines:
                error = self._call(line)
                self.tally["in a listener"] += 1
                if line == "fail()":
                    raise error

        return listen

    def _interrupted(self, method, *arguments):
        """Cut a call short and make it again. A rerun with reads makes it only once."""
        call, moment = partial(method, *arguments), int(2000 ** Random(self._calls).random())
        if self._watch is not None or sys.getprofile():
            call()
        elif cut_short(call, moment, spared=["listen"]):
            self.tally["interruption"] += 1
            call()

    def _move_to_copy(self, method):
        """Go on with copies of all the objects."""
        objects = {name: x for name, x in self.variables.items() if not callable(x)}
        copies = _COPIERS[method](objects)
        if self._watch is not None:
            check_same(describe(objects), describe(copies), "a copy differs from its original")
        self.variables.update(copies)


class _Scope:
    """Sends assignments to the variables, and leaves reads to the globals."""

    def __init__(self, variables):
        self._variables = variables

    def __getitem__(self, name):
        raise KeyError(name)

    def __setitem__(self, name, value):
        self._variables[name] = value


def _moment(world):
    return SimpleNamespace(paths=[body.path for body in world.bodies], checksum=world.checksum())


def _fail():
    raise dp.PhysicsError("a listener fails on purpose")


@lru_cache(4096)
def _compiled(line):
    with suppress(SyntaxError):
        return compile(line, "<call>", "eval")
    return compile(line, "<call>", "exec")


def _got_under_way(line, error):
    """Whether it may have prepared objects, run steps or used up ids before it raised."""
    if re.search(r"load_(gltf|usd)\(", line) and isinstance(error, dp.FormatError):
        return True
    prepares = re.match(
        r"(\w+ = |interrupted\()?\w+\.(update|step|run_until\w*|snapshot|save)\b", line
    )
    return bool(prepares) and (
        isinstance(error, TimeoutError) or bool(getattr(error, "node", None))
    )


def check_reruns(first):
    """Run a session's lines again with reads between them, and then without the refused ones."""
    ending = describe(first.variables)
    for watch, left_out, name in [
        (first.refused_calls, (), "a run with reads"),
        (None, first.refused_lines, "a run without the refused calls"),
    ]:
        with Session(watch) as rerun:
            for index, line in enumerate(first.script):
                if index not in left_out:
                    rerun.run(line)
                    outcomes = first.outcomes[index], rerun.outcomes[-1]
                    check_same(*(dict(enumerate(x)) for x in outcomes), f"{name} went differently")
            first.tally.update({x: rerun.tally[x] for x in COMPARISONS})
            check_same(ending, describe(rerun.variables), f"{name} ended differently")


def play(script):
    """Hold a whole script to the rules."""
    with Session() as session:
        for line in script:
            session.run(line)
        check_reruns(session)


def shortest(script, failure):
    """The script without the lines and the keyword arguments that its failure does not need."""

    def still_fails(lines):
        try:
            play(lines)
        except BrokenRuleError as error:
            return str(error)[:24] == str(failure)[:24]
        return False

    for size in (32, 16, 8, 4, 3, 2, 1, 1):
        for start in reversed(range(0, len(script), size)):
            if still_fails(shorter := script[:start] + script[start + size :]):
                script = shorter
    for index, line in enumerate(script):
        for argument in re.findall(r", (?!world)\w+=(?:[^,()]|\([^()]*\))+", line):
            shorter = [*script[:index], script[index].replace(argument, ""), *script[index + 1 :]]
            if still_fails(shorter):
                script = shorter
    return script
