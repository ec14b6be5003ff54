"""Builds the scene of a file that we saved from our own list of its nodes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.errors import ValidationError, printable
from drawcall_physics.formats import upright
from drawcall_physics.formats.budget import geometry_bytes
from drawcall_physics.formats.gltf import own_scene
from drawcall_physics.formats.gltf.accessors import read_indices, read_vectors
from drawcall_physics.formats.gltf.appearance import Appearances
from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import PHYSICS, Entry
from drawcall_physics.formats.gltf.hierarchy import FileNode, default_scene, read_nodes
from drawcall_physics.formats.gltf.meshes import Primitive
from drawcall_physics.formats.gltf.nodes import give_extras
from drawcall_physics.formats.node_list.reading import ListedValues, NodeList
from drawcall_physics.math import checks
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.saves.values import MALFORMED
from drawcall_physics.scene.geometry import HeightFieldGeometry, MeshGeometry, PlaneGeometry
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Group
from drawcall_physics.scene.place import Place
from drawcall_physics.scene.tessellation import immutable
from drawcall_physics.state.codec import alike
from drawcall_physics.world.world import PhysicsWorld

_ANY_SURFACE = PlaneGeometry()  # to read a deformable's material with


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
    root: Group,
    world: PhysicsWorld | None,
    before_joining: Callable[[], None],
) -> None:
    """Fill `root` from the list that `own_list` gave."""
    rows = own.children("nodes")
    if scene := default_scene(document):
        give_extras(root, scene)
    document.spend("nodes", max(0, len(rows) - len(document.table("nodes"))), own.place)
    saved_turns = own.integer("quarterTurns", low=-1)
    sources, appearances = read_nodes(document), Appearances(document)
    if any("order" in row for row in rows):
        registry_for(world, root)  # a world that is missing is no flaw of the file
        before_joining()
    values = _Values(document)
    listed = NodeList([row.values for row in rows], values, root, world)

    def take_edits() -> None:
        for row, place in zip(rows, listed.places, strict=True):
            if "node" in row:
                _take_edits(place, row.follow("node", sources), row.flag("placed"), saved_turns)

    try:
        values.read_table(own.items("values"))
        listed.lay_out(take_edits)
        for row, place in zip(rows, listed.places, strict=True):
            if "node" in row and isinstance(place.node, Mesh | Deformable):
                _dress(place.node, row.follow("node", sources).entry, document, appearances)
    except ValidationError as error:
        raise own.flaw(f"has a node that cannot be built: {error}") from error
    except MALFORMED as error:
        raise own.flaw(f"is malformed ({printable(repr(error))})") from error
    listed.enter(upright.quarter_turns(world) - saved_turns)


class _Values(ListedValues):
    def __init__(self, document: Document) -> None:
        super().__init__(document.budget)
        self._document = document

    def _built(self, entry: dict[str, Any]) -> Any:
        document, user = self._document, Entry(entry, "a geometry of ours")
        if entry["kind"] == "heights":
            heights = np.frombuffer(document.view(user)[0], "<f4").reshape(entry["rows"], -1)
            document.spend("array rows", heights.size, user.place)
            document.reserve(geometry_bytes(heights.size, 0, False, False), user.place)
            return HeightFieldGeometry(heights, entry["size"])
        if entry["kind"] == "particles":
            rows = np.frombuffer(document.view(user)[0], "<f8").reshape(-1, 3)
            document.spend("array rows", len(rows), user.place)
            document.reserve(rows.nbytes, user.place)
            return immutable(rows, np.float64)
        if entry["kind"] == "mesh":
            return _mesh_geometry(document, user)
        return super()._built(entry)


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


def _dress(
    mesh: Mesh | Deformable, node: Entry, document: Document, appearances: Appearances
) -> None:
    if "mesh" not in node:
        return
    primitive = node.follow("mesh", document.table("meshes")).children("primitives")[0]
    if "material" in primitive:
        material = primitive.follow("material", document.table("materials"))
        geometry = mesh.geometry if isinstance(mesh, Mesh) else _ANY_SURFACE
        part = Primitive(geometry, material, True, False, True)  # type: ignore[arg-type]
        drawn = appearances.mesh(part, node, True)
        mesh.texture = drawn.texture
        if not alike(drawn.color, mesh.color or (1.0, 1.0, 1.0, 1.0)):
            mesh.color = drawn.color
