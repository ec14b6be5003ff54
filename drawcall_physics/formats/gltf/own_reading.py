"""Builds the scene of a file that we saved from our own list of its nodes."""

from __future__ import annotations

import importlib
import math
from contextlib import suppress
from typing import Any

import numpy as np

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.errors import StateError, ValidationError, printable
from drawcall_physics.formats import upright
from drawcall_physics.formats.gltf import own_scene
from drawcall_physics.formats.gltf.accessors import read_indices, read_vectors
from drawcall_physics.formats.gltf.appearance import Appearances
from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import PHYSICS, Entry
from drawcall_physics.formats.gltf.hierarchy import FileNode, default_scene, read_nodes
from drawcall_physics.formats.gltf.meshes import Primitive, geometry_bytes
from drawcall_physics.formats.gltf.nodes import give_extras
from drawcall_physics.math import checks
from drawcall_physics.math.limits import LARGEST
from drawcall_physics.runtime.member import Member, WorldObject
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.runtime.settings import rechecked
from drawcall_physics.saves.classes import Classes
from drawcall_physics.saves.values import MALFORMED, Reader
from drawcall_physics.scene.copying import blank
from drawcall_physics.scene.geometry import HeightFieldGeometry, MeshGeometry
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Group
from drawcall_physics.scene.place import Place
from drawcall_physics.state.codec import alike
from drawcall_physics.world.world import PhysicsWorld

_COMMANDS = (
    "set_velocity",
    "set_sleeping",
    "resume_passage",
    "set_character_state",
    "set_vehicle_numbers",
)


def own_list(document: Document, is_wanted: bool) -> Entry | None:
    """Our list, if the file has one that it can be built from. Says what is lost if it cannot."""
    block = document.root.child("extensions", PHYSICS)
    extras = block.values.get("extras")
    if not isinstance(extras, dict) or extras.get(own_scene.KEY) is None:
        return None
    own = block.child("extras", own_scene.KEY)
    if own.integer("version") > own_scene.VERSION:
        why = "was saved by a newer release of drawcall-physics"
    elif not is_wanted:
        why = "is read by its names"
    elif _is_unedited(document, own):
        return own
    else:
        why = "was edited in more than names, places, looks and extras since it was saved"
    if lost := own.texts("beyondDraft"):
        what = f"the file {why}, so what it holds beyond the draft ({'; '.join(lost)})"
        document.cannot_map(what, own)
    elif is_wanted:
        document.note(f"the file {why}, so it is read as another program's would be", own)
    return None


def _is_unedited(document: Document, own: Entry) -> bool:
    try:
        return own_scene.digest(document.root.values, own.values) == own.text("digest", "")
    except MALFORMED:
        return False


def build_own_scene(
    document: Document,
    own: Entry,
    world: PhysicsWorld | None,
    created: list[tuple[WorldObject, Entry]],
) -> Group:
    """Lists in `created` all that it puts into the world."""
    root, rows = Group(name=document.path.name), own.children("nodes")
    if scene := default_scene(document):
        give_extras(root, scene)
    document.spend("nodes", max(0, len(rows) - len(document.table("nodes"))), own.place)
    saved_turns = own.integer("quarterTurns", low=-1)
    places: list[Place] = []
    sources, appearances = read_nodes(document), Appearances(document)
    registry = registry_for(world, root) if any("order" in row for row in rows) else None
    try:
        kinds = [_library(row.text("class")) for row in rows]
        if any(issubclass(kind, WorldObject) for kind in kinds) and registry is None:
            raise KeyError("order")
        values = _Values(document, places)
        values.read_table(own.items("values"))

        def lay_out(top: Group) -> None:
            places[:] = map(blank, kinds)
            _hang(rows, places, values, top._drawcall)
            for row, place in zip(rows, places, strict=True):
                if "node" in row:
                    _take_edits(place, row.follow("node", sources), row.flag("placed"), saved_turns)

        if registry is not None:
            lay_out(Group())
            _try_out(rows, places, type(registry.world))
        lay_out(root)
        for row, place in zip(rows, places, strict=True):
            if "node" in row and isinstance(place.node, Mesh):
                _dress(place.node, row.follow("node", sources).entry, document, appearances)
    except ValidationError as error:
        raise own.flaw(f"has a node that cannot be built: {error}") from error
    except MALFORMED as error:
        raise own.flaw(f"is malformed ({printable(repr(error))})") from error
    _enter(rows, places, registry, created)
    quarters = upright.quarter_turns(world) - saved_turns
    upright.turn_children(root, quarters)
    for place in places:
        if isinstance(place, BodyMember) and quarters:
            place.turn_world_axes(upright.about_x(quarters))
    return root


def _try_out(rows: list[Entry], places: list[Place], kind: type[Any]) -> None:
    """Traits are assigned unchecked, so whatever is wrong with them must show in a spare world."""
    trial = object.__new__(kind)
    PhysicsWorld.__init__(trial)
    _enter(rows, places, trial._drawcall, [])
    for place in places:
        place.facts()
    with suppress(ValidationError, StateError):  # as the scene that was saved would have raised
        trial._drawcall.prepare()
    trial.dispose()


class _Values(Reader):
    def __init__(self, document: Document, places: list[Place]) -> None:
        super().__init__(None, places, memoryview(b""), Classes((), _library))
        self._document = document

    def value(self, stored: Any) -> Any:
        if type(stored) is float and not math.isfinite(stored):
            raise ValueError(stored)
        if type(stored) is dict and "infinity" in stored:
            return math.copysign(math.inf, stored["infinity"])
        return super().value(stored)

    def _built(self, entry: dict[str, Any]) -> Any:
        document, user = self._document, Entry(entry, "a geometry of ours")
        if entry["kind"] == "heights":
            heights = np.frombuffer(document.view(user)[0], "<f4").reshape(entry["rows"], -1)
            document.spend("array rows", heights.size, user.place)
            document.reserve(geometry_bytes(heights.size, 0, False, False), user.place)
            return HeightFieldGeometry(heights, entry["size"])
        if entry["kind"] == "mesh":
            return _mesh_geometry(document, user)
        value = self._library_value(entry)
        return rechecked(value) if isinstance(value, tuple) else value


def _mesh_geometry(document: Document, entry: Entry) -> MeshGeometry:
    vertices, normals, uvs = (
        read_vectors(document, entry, key, width) if key in entry else None
        for key, width in (("POSITION", 3), ("NORMAL", 3), ("TEXCOORD_0", 2))
    )
    assert vertices is not None
    indices = read_indices(document, entry, len(vertices)) if "indices" in entry else None
    size = geometry_bytes(len(vertices), 0, normals is not None, uvs is not None)
    document.reserve(size, entry.place)
    return MeshGeometry(vertices, indices, normals=normals, uvs=uvs)


def _library(name: str) -> Any:
    package = importlib.import_module("drawcall_physics")
    if name not in package.__all__:
        raise KeyError(name)
    return getattr(package, name)


def _hang(rows: list[Entry], places: list[Place], values: Reader, root: Place) -> None:
    """Give blank places their traits and their parents."""
    for index, (row, place) in enumerate(zip(rows, places, strict=True)):
        for name, stored in row.child("traits").values.items():
            if name not in (*place.TRAITS, "queued") or name == "disposed":
                raise KeyError(name)
            setattr(place, name, values.value(stored))
        position, quaternion, scale, shear = place.local
        checks.rotation(quaternion, "quaternion")
        for vector in position, scale, shear or position:
            checks.vector(vector, "a transform", None, LARGEST)
        if "parent" in row:
            parent = row.integer("parent", low=-1)
            place.hang(root if parent < 0 else places[range(index)[parent]])


def _take_edits(place: Place, source: FileNode, is_placed: bool, quarters: int) -> None:
    entry = source.entry
    place.name = entry.text("name", "")
    give_extras(place.node, entry)
    if is_placed:
        place.visible = entry.child("extensions", "KHR_node_visibility").flag("visible", True)
        local = upright.turned(source.local, 0 if source.parent else quarters)
        position, turn, *scale = place.local  # the engine's turn has unit length only to float32
        if not alike((position, checks.rotation(turn, "rotation"), *scale), local):
            place.local = local


def _dress(mesh: Mesh, node: Entry, document: Document, appearances: Appearances) -> None:
    if "mesh" not in node:
        return
    primitive = node.follow("mesh", document.table("meshes")).children("primitives")[0]
    if "material" in primitive:
        material = primitive.follow("material", document.table("materials"))
        part = Primitive(mesh.geometry, material, True, False, True)  # type: ignore[arg-type]
        drawn = appearances.mesh(part, node, True)
        mesh.texture = drawn.texture
        if not alike(drawn.color, mesh.color or (1.0, 1.0, 1.0, 1.0)):
            mesh.color = drawn.color


def _enter(
    rows: list[Entry],
    places: list[Any],
    registry: Any,
    created: list[tuple[WorldObject, Entry]],
) -> None:
    members: list[Any] = [
        pair for pair in zip(places, rows, strict=True) if isinstance(pair[0], Member)
    ]
    members.sort(key=lambda pair: pair[1].integer("order"))
    ignoring = [(one, one.ignored_ids) for one, _ in members if isinstance(one, BodyMember)]
    for body, _ in ignoring:
        body.ignored_ids = ()
        for name, *arguments in body.queued:
            if name not in _COMMANDS or None in arguments:
                raise KeyError(name)
    for member, row in members:
        registry.check_room(member.node)
        member.watch()
        member.join(registry)
        created.append((member.node, row))
        member.attach()
    for body, others in ignoring:
        for other in others:
            body.note_ignored(places[other], True)
    for member, _ in members:
        member.tie_to_tree()
