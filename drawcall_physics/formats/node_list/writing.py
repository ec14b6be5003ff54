"""Lists the nodes of a scene, as JSON."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any, cast

import numpy as np

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.joints.member import JointMember
from drawcall_physics.math.transform import IDENTITY
from drawcall_physics.runtime.member import Member
from drawcall_physics.saves.classes import library_class
from drawcall_physics.saves.values import Writer
from drawcall_physics.scene.copying import blank
from drawcall_physics.scene.node import Group, Node, Scene
from drawcall_physics.scene.place import Place, Portrait
from drawcall_physics.vehicles.wheel import Wheel


class ListedValues(Writer):
    """As in a saved world, but for what JSON lacks, and without users' classes and attributes."""

    def __init__(self) -> None:
        super().__init__(None, lambda place: self.rows[place], lambda place: None, ())
        self.rows: Mapping[Place, int] = {}

    def trait(self, value: Any) -> Any:
        if isinstance(value, float) and math.isinf(value):
            return {"infinity": math.copysign(1, value)}
        if isinstance(value, Place) and value not in self.rows:
            return None
        return super().trait(value)

    def add_attributes(self, holder: object, reference: Any, own: Collection[str]) -> None:
        pass

    def _entry(self, value: Any) -> dict[str, Any]:
        entry = super()._entry(value)
        return {key: item for key, item in entry.items() if key not in ("subclass", "full_name")}


def is_plain_container(root: Node) -> bool:
    """Such a root is the file's scene, so that each save and load adds no level."""
    is_plain = library_class(type(root)) in (Scene, Group) and root.visible and root.enabled
    return is_plain and root._drawcall.world_transform() == IDENTITY


def list_nodes(
    root: Node, loose: Sequence[Node], stand_ins: Collection[Node], values: ListedValues
) -> dict[Node, dict[str, Any]]:
    """The rows for `root` and all below it, the `loose` ties, and bare bodies as `stand_ins`."""
    tops = root.children if is_plain_container(root) else (root,)
    places = [place for top in tops for place in top._drawcall.traverse()]
    parents = {place: place.parent for place in places}
    parents |= {top._drawcall: None for top in (*tops, *loose)}
    places = [*parents]
    places += [other for place in places for other in place.companions({}) if other not in parents]
    portraits = {place: _portrait(place, parents) for place in places}
    portraits |= {body._drawcall: _anchor(body) for body in stand_ins}
    rows = values.rows = {place: row for row, place in enumerate(portraits)}
    ids = {(x.registry, x.id): row for x, row in rows.items() if isinstance(x, Member)}
    entries = {}
    for place, portrait in portraits.items():
        kind: Any = RigidBody if place.node in stand_ins else _class_of(place, parents)
        if ignored := portrait.get("ignored_ids"):
            keys = ((cast(Member, place).registry, id) for id in ignored)
            portrait["ignored_ids"] = tuple(ids[key] for key in keys if key in ids)
        plain = _blank_portrait(kind)
        traits = {
            name: values.trait(value)
            for name, value in portrait.items()
            if name in plain and _differs(value, plain[name])
        }
        entry: dict[str, Any] = {"class": kind.__name__, "traits": traits}
        if place in parents:
            entry["parent"] = rows.get(parents[place], -1)
        elif place.node in stand_ins:
            entry["parent"] = -1
        entries[place.node] = entry | (
            {"order": order} if (order := place.creation_order()) else {}
        )
    return entries


def _differs(value: Any, plain: Any) -> bool:
    return value is not plain and (isinstance(value, np.ndarray) or value != plain)


def _portrait(place: Place, parents: Mapping[Place, Place | None]) -> Portrait:
    portrait = place.portrait()
    portrait.pop("texture", None)  # the file's own material has it
    if place in parents and parents[place] is None:
        portrait["local"] = place.world_transform()
    if isinstance(place, JointMember):
        portrait["settings"] = place.placed_settings()
        portrait["cloned_at"] = None
    if isinstance(place, BodyMember):
        is_asleep = place.settings.type == "dynamic" and place.node.is_sleeping
        portrait["queued"] = (*place.stored_motion(), *[("set_sleeping", True)] * is_asleep)
    return portrait


def _anchor(scenery: Node) -> Portrait:
    settings = blank(RigidBody).portrait()["settings"]._replace(type="static")
    local = scenery._drawcall.world_transform()
    return {"name": "world anchor", "local": local, "settings": settings}


def _class_of(place: Place, parents: Mapping[Place, Place | None]) -> type[Node]:
    is_stray_wheel = isinstance(place.node, Wheel) and parents[place] is None
    return Group if is_stray_wheel else library_class(type(place.node))


@cache
def _blank_portrait(kind: Any) -> Portrait:
    """The traits that a file may give this kind, with the values that it need not."""
    place = blank(kind)
    names = place.TRAITS + ("queued",) * isinstance(place, BodyMember)
    return {name: getattr(place, name, ...) for name in names}
