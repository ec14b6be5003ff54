"""Writes our own list of a scene's nodes into a draft that has all else."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.formats.gltf import own_scene
from drawcall_physics.formats.gltf.writing_document import BODIES, Draft, Json
from drawcall_physics.formats.gltf.writing_meshes import MeshWriter
from drawcall_physics.joints.member import JointMember
from drawcall_physics.saves.classes import library_class
from drawcall_physics.saves.values import Writer
from drawcall_physics.scene.copying import blank
from drawcall_physics.scene.geometry import HeightFieldGeometry, MeshGeometry
from drawcall_physics.scene.node import Group, Node
from drawcall_physics.scene.place import Place, Portrait
from drawcall_physics.vehicles.wheel import Wheel


class _Values(Writer):
    """As in a saved world, but for what JSON lacks and what glTF has a place for."""

    def __init__(self, draft: Draft, meshes: MeshWriter, rows: Mapping[Place, int]) -> None:
        super().__init__(None, rows.__getitem__, lambda place: None, ())
        self._draft, self._meshes, self._rows = draft, meshes, rows

    def trait(self, value: Any) -> Any:
        if isinstance(value, float) and math.isinf(value):
            return {"infinity": math.copysign(1, value)}
        if isinstance(value, Place) and value not in self._rows:
            return None
        return super().trait(value)

    def add_attributes(self, holder: object, reference: Any, own: Collection[str]) -> None:
        pass

    def _entry(self, value: Any) -> Json:
        if isinstance(value, HeightFieldGeometry):
            view = self._draft.add_view(value.heights.astype("<f4").tobytes())
            shape = {"rows": len(value.heights), "size": value.size}
            return {"kind": "heights", "bufferView": view} | shape
        if isinstance(value, MeshGeometry):
            return {"kind": "mesh"} | self._meshes.arrays(value)
        return {key: super(_Values, self)._entry(value)[key] for key in ("kind", "fields")}


def write_own_scene(
    draft: Draft,
    meshes: MeshWriter,
    tops: list[Node],
    loose: Sequence[Node],
    stand_ins: Collection[Node],
    holders: Mapping[Node, tuple[int, bool]],
) -> None:
    """List `tops` with all below them, the `loose` joints, and bare bodies for the `stand_ins`.

    holders: the file's node that has each one's name, and whether it has its transform too.
    """
    places = [place for top in tops for place in top._drawcall.traverse()]
    parents = {place: place.parent for place in places}
    parents |= {top._drawcall: None for top in (*tops, *loose)}
    places = [*parents]
    places += [other for place in places for other in place.companions({}) if other not in parents]
    portraits = {place: _portrait(place, parents) for place in places}
    portraits |= {body._drawcall: _anchor(body) for body in stand_ins}
    rows = {place: row for row, place in enumerate(portraits)}
    ids = {(place.registry, place.id): row for place, row in rows.items() if _is_body(place)}
    values, entries = _Values(draft, meshes, rows), []
    for place, portrait in portraits.items():
        kind: Any = RigidBody if place.node in stand_ins else _class_of(place, parents)
        if ignored := portrait.get("ignored_ids"):
            keys = ((place.registry, id) for id in ignored)
            portrait["ignored_ids"] = tuple(ids[key] for key in keys if key in ids)
        plain = _blank_portrait(kind)
        traits = {
            name: values.trait(value)
            for name, value in portrait.items()
            if name in plain and (value is not plain[name] and value != plain[name])
        }
        entry: Json = {"class": kind.__name__, "traits": traits}
        if place in parents:
            entry["parent"] = rows.get(parents[place], -1)
        elif place.node in stand_ins:
            entry["parent"] = -1
        if place.node in holders:
            entry["node"], is_placed = holders[place.node]
            entry |= {"placed": True} if is_placed else {}
        entries.append(entry | ({"order": order} if (order := place.creation_order()) else {}))
    own = {"version": own_scene.VERSION, "quarterTurns": draft.quarters, "nodes": entries}
    own |= {"values": values.table, "beyondDraft": draft.withheld()}
    draft.table(BODIES)["extras"] = {own_scene.KEY: own}
    own["digest"] = own_scene.digest(draft.table(None), own)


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


def _is_body(place: Place) -> Any:
    return isinstance(place, BodyMember)


@cache
def _blank_portrait(kind: Any) -> Portrait:
    """The traits that a file may give this kind, with the values that it need not."""
    place = blank(kind)
    names = place.TRAITS + ("queued",) * isinstance(place, BodyMember)
    return {name: getattr(place, name, ...) for name in names}
