"""Pairs of bodies and deformables that pass through each other. Each lists the other in `ignored`.

The engine and snapshots list a pair with its newer member.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from drawcall_physics.errors import ValidationError
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math import checks
from drawcall_physics.runtime.member import colliding


def _set_ids(own: Any, ids: tuple[int, ...]) -> None:
    own.ignored = set(ids) if ids else None


IDS = property(lambda own: tuple(sorted(own.ignored)) if own.ignored else (), _set_ids)
"""`ignored` as a trait."""


def ask(node: Any, other: Any, ignore: bool) -> None:
    """The public call."""
    own = node._drawcall
    own.check_usable()
    own.registry.check_member(colliding(other, "other", node))
    if other is node:
        raise ValidationError("a body never collides with itself. Name another.", node)
    change(own, other._drawcall, checks.flag(ignore, "ignore", node))


@uninterrupted
def change(own: Any, other: Any, ignore: bool) -> None:
    older, newer = sorted((own, other), key=lambda one: one.id)
    if newer.prepared:
        own.registry.engine.ignore(newer.id, older.id, ignore)
    note(own, other, ignore)


def elders(own: Any) -> list[int]:
    return sorted(id for id in own.ignored or () if id < own.id)


def announce(own: Any) -> None:
    """It has just entered the engine."""
    for id in elders(own):
        own.registry.engine.ignore(own.id, id, True)


def restore(own: Any, saved: Iterable[int]) -> None:
    for id in {*saved} ^ {*elders(own)}:
        if (other := own.registry.members.get(id)) is not None and other.COLLIDES:
            note(own, other, id not in (own.ignored or ()))


def check_loaded(own: Any) -> None:
    for id in own.ignored or ():
        if not getattr(own.registry.members.get(id), "COLLIDES", False):
            raise ValueError(f"a body ignores {id!r}, which is no body")


def copy(own: Any, original: Any, twins: Mapping[Any, Any]) -> None:
    for id in sorted(original.ignored or ()):
        other = original.registry.members[id]
        # A twin that has not joined yet will list this one when it does.
        if (other := twins.get(other, other)).id and other.registry is own.registry:
            change(own, other, True)


def end(own: Any) -> None:
    for id in list(own.ignored or ()):
        note(own, own.registry.members[id], False)


def note(own: Any, other: Any, ignore: bool) -> None:
    for one, id in (own, other.id), (other, own.id):
        ids = one.ignored = one.ignored or set()
        (ids.add if ignore else ids.discard)(id)
