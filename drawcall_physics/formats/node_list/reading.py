"""Builds a scene from the list of its nodes."""

from __future__ import annotations

import importlib
import math
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from drawcall_physics.bodies.ignoring import note as note_ignored
from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.deformables.member import DeformableMember
from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.formats import upright
from drawcall_physics.formats.budget import Budget, geometry_bytes
from drawcall_physics.math import checks
from drawcall_physics.math.limits import LARGEST
from drawcall_physics.runtime.member import Member, WorldObject
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.runtime.settings import rechecked
from drawcall_physics.saves.classes import Classes
from drawcall_physics.saves.values import Reader
from drawcall_physics.scene.copying import blank
from drawcall_physics.scene.node import Group
from drawcall_physics.world.world import PhysicsWorld

_COMMANDS = (
    "set_velocity",
    "set_sleeping",
    "resume_passage",
    "set_character_state",
    "set_vehicle_numbers",
)


class ListedValues(Reader):
    """The table of a list's values. Those that are `places` are filled in later."""

    def __init__(self, budget: Budget, data: bytes = b"") -> None:
        self._budget = budget
        self.places: list[Any] = []
        super().__init__(None, self.places, memoryview(data), Classes((), _library))

    def value(self, stored: Any) -> Any:
        if type(stored) is float and not math.isfinite(stored):
            raise ValueError(stored)
        if type(stored) is dict and "infinity" in stored:
            return math.copysign(math.inf, stored["infinity"])
        return super().value(stored)

    def _built(self, entry: dict[str, Any]) -> Any:
        if entry["kind"] == "array":
            return super()._built(entry)
        if entry["kind"] == "PlaneGeometry":  # a few bytes of the file may ask for many
            across, along = entry["fields"]["segments"]
            count = (abs(operator.index(across)) + 1) * (abs(operator.index(along)) + 1)
            self._budget.spend("array rows", count, "a PlaneGeometry")
            self._budget.reserve(geometry_bytes(count, 2 * count, False, True), "a PlaneGeometry")
        value = self._library_value(entry)
        return rechecked(value) if isinstance(value, tuple) else value


class NodeList:
    """Call `lay_out`, and then `enter`. What is wrong with the rows raises one of MALFORMED."""

    def __init__(
        self,
        rows: Sequence[dict[str, Any]],
        values: ListedValues,
        root: Group,
        world: PhysicsWorld | None,
    ) -> None:
        self._rows, self._values, self._root, self._world = rows, values, root, world
        self.places = values.places

    def lay_out(self, edit: Callable[[], None] = lambda: None) -> None:
        """Hang the nodes below the root. `edit` may change the `places`, and is called twice."""
        kinds = [_library(row["class"]) for row in self._rows]
        is_physical = any(issubclass(kind, WorldObject) for kind in kinds)
        self._registry = registry_for(self._world, self._root) if is_physical else None
        if self._registry is not None:
            self._hang(kinds, Group())
            edit()
            self._try_out(type(self._registry.world))
        self._hang(kinds, self._root)
        edit()

    def enter(self, quarters: int) -> None:
        """Join the world, turned by `quarters` about X."""
        self._join(self._registry)
        upright.turn_children(self._root, quarters)
        for place in self.places:
            if isinstance(place, BodyMember | DeformableMember) and quarters:
                place.turn_world_axes(upright.about_x(quarters))

    def _try_out(self, kind: type[Any]) -> None:
        """Traits are assigned unchecked, so what is wrong with them must show in a spare world."""
        trial = object.__new__(kind)
        PhysicsWorld.__init__(trial)
        self._join(trial._drawcall)
        for place in self.places:
            place.facts()
        with suppress(ValidationError, StateError):  # as the scene that was saved would have raised
            trial._drawcall.prepare()
        trial.dispose()

    def _hang(self, kinds: list[Any], root: Group) -> None:
        """Make blank places, and give them their traits and their parents."""
        places = self.places
        places[:] = map(blank, kinds)
        for index, (row, place) in enumerate(zip(self._rows, places, strict=True)):
            for name, stored in row.get("traits", {}).items():
                if name not in (*place.TRAITS, "queued") or name == "disposed":
                    raise KeyError(name)
                setattr(place, name, self._values.value(stored))
            checks.instance(place.name, "name", str)
            checks.flag(place.visible, "visible")
            position, quaternion, scale, shear = place.local
            checks.rotation(quaternion, "quaternion")
            for vector in position, scale, shear or position:
                checks.vector(vector, "a transform", None, LARGEST)
            if row.get("parent") is not None:
                parent = checks.integer(row["parent"], "parent", None, -1, index - 1)
                place.hang(root._drawcall if parent < 0 else places[parent])

    def _join(self, registry: Any) -> None:
        places = self.places
        rows = [row for row, place in enumerate(places) if isinstance(place, Member)]
        rows.sort(key=lambda row: operator.index(self._rows[row]["order"]))
        members = [places[row] for row in rows]
        ignoring = [(one, one.ignored_ids) for one in members if one.COLLIDES]
        for body, _ in ignoring:
            body.ignored_ids = ()
            for name, *arguments in body.queued if isinstance(body, BodyMember) else ():
                if name not in _COMMANDS or None in arguments:
                    raise KeyError(name)
        for member in members:
            registry.check_room(member.node)
            member.watch()
            member.join(registry)
            member.attach()
        for body, others in ignoring:
            for other in others:
                note_ignored(body, places[other], True)
        for member in members:
            member.tie_to_tree()


def _library(name: str) -> Any:
    package = importlib.import_module("drawcall_physics")
    if name not in package.__all__:
        raise KeyError(name)
    return getattr(package, name)
