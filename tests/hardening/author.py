"""Fills in the templates of calls.py, with the objects that a session has at the moment."""

import re
from types import FunctionType

from hardening.calls import IN_LISTENERS
from hardening.values import EXTREME, HOSTILE, USUAL

import drawcall_physics
from drawcall_physics import RigidBody

_OPTIONAL = re.compile(r"(\w+=<[^<>]+>)\?(, )?")
# The second group marks a slot whose value the line itself uses, and does not pass on.
_SLOT = re.compile(r"<([\w.-]+)>(?=(\.|\(|; )?)")

_ROLES = {
    "moving": lambda x: isinstance(x, RigidBody) and x.type in ("dynamic", "kinematic_velocity"),
    "kinematic": lambda x: isinstance(x, RigidBody) and x.type == "kinematic",
    "bytes": lambda x: isinstance(x, bytes),
    "subscription": lambda x: isinstance(x, FunctionType),
}


class _NothingFitsError(Exception):
    pass


class Author:
    """`extreme` and `hostile` are the chances that a slot gets a value of that sort."""

    def __init__(self, session, extreme, hostile):
        self._session, self._extreme, self._hostile = session, extreme, hostile
        self._serial = 0
        self._depth = 0  # of listeners within listeners

    def write(self, random, templates):
        """The lines of one of the templates, or none if the scene lacks what they need."""
        self._random = random
        for _ in range(8):
            self._serial += 1
            source = re.sub(r"\$(\w+)", rf"\g<1>{self._serial}", random.choice(templates))
            try:
                return self._fill(source).replace(", )", ")").split("; ")
            except _NothingFitsError:
                continue
        return []

    def _fill(self, source, passed_on=True):
        passed_on &= not source.startswith("np.")  # else NumPy would be the one to object
        source = _OPTIONAL.sub(lambda m: m[1] + (m[2] or "") if self._chance(0.25) else "", source)
        return _SLOT.sub(lambda m: self._value(m[1], passed_on and not m[2]), source)

    def _value(self, kind, passed_on):
        passed_on &= kind != "steps"  # the line does the sum
        if passed_on and kind != "tuning" and self._chance(self._hostile):
            return self._fill(self._random.choice(HOSTILE))
        if ".." in kind:
            return repr(round(self._random.uniform(*map(float, kind.split(".."))), 2))
        if kind == "listener":
            return self._listener()
        if kind not in USUAL:
            return self._object(kind)
        table = EXTREME if kind in EXTREME and self._chance(self._extreme) else USUAL
        return self._fill(self._random.choice(table[kind]), passed_on)

    def _listener(self):
        self._depth += 1
        deeds = self._random.choice([0, 1, 2]) if self._depth < 3 else 0
        groups = self._random.choices(IN_LISTENERS, k=deeds)
        lines = [line for group in groups for line in self.write(self._random, group)]
        self._depth -= 1
        return f"listener({', '.join(map(repr, lines))})"

    def _object(self, kind):
        """A variable's name. Now and then its object is disposed, or of another world."""
        if self._depth and kind in ("moving", "RigidBody") and self._chance(0.5):
            return self._random.choice(["this", "that"])  # the bodies of the event
        fits = _ROLES.get(kind) or (lambda x: isinstance(x, getattr(drawcall_physics, kind)))
        variables, careless = self._session.variables, self._chance(2 * self._hostile)
        names = [
            name
            for name, x in variables.items()
            if fits(x) and (careless or _is_at_home(x, variables.get("world")))
        ]
        if not names:
            raise _NothingFitsError
        return self._random.choice(names[-3:] if self._chance(0.3) else names)

    def _chance(self, probability):
        return self._random.random() < probability


def _is_at_home(x, world):
    return not getattr(x, "disposed", False) and getattr(x, "world", world) is world
