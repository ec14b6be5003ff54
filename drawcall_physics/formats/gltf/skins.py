"""Reads one skin: its bones, and the surface of its meshes in the pose that the nodes have."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from drawcall_physics.formats.gltf.accessors import identity
from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.formats.gltf.hierarchy import FileNode, read_nodes, scene_nodes
from drawcall_physics.formats.gltf.meshes import Meshes, morph_weights
from drawcall_physics.formats.gltf.skinning import read_bones, weight_sets, weighted
from drawcall_physics.ragdolls.skin import (
    Doubles,
    Patches,
    Skin,
    Weighted,
    is_shared,
    patches_of,
)

# Bytes at the peak of cutting and fitting. Those of a primitive bound the time.
_PATCH_BYTES, _PART_BYTES = 450, 4096


def read_skin(document: Document, entry: Entry) -> Skin:
    nodes = read_nodes(document)
    bones, matrices = read_bones(document, entry, nodes)
    skins = document.table("skins")
    users = [
        node.entry
        for node in scene_nodes(document, nodes)
        if "skin" in node.entry and "mesh" in node.entry
        if node.entry.follow("skin", skins) is entry
    ]
    patches = list(_surfaces(document, Meshes(document, nodes), users, matrices))
    if not patches:
        raise entry.flaw("is on no triangles of the scene. Export the figure with its mesh")
    return Skin(
        _names(bones),
        *_hierarchy(nodes, bones),
        [bone.world[:2] for bone in bones],
        matrices,
        Patches(*map(np.concatenate, zip(*patches, strict=True))),
    )


def _names(bones: list[FileNode]) -> tuple[str, ...]:
    """Each different from the others. A name that the file has goes to its first bone."""
    given = [bone.entry.text("name", "") for bone in bones]
    taken, names = set(given), dict[str, None]()
    numbers: dict[str, Iterator[int]] = {}
    for index, name in enumerate(given):
        if not name or name in names:
            name = stem = name or f"bone_{index}"
            while name in taken:
                name = f"{stem}_{next(numbers.setdefault(stem, count(2)))}"
            taken.add(name)
        names[name] = None
    return tuple(names)


def _hierarchy(nodes: list[FileNode], bones: list[FileNode]) -> tuple[list[int | None], list[int]]:
    """Each bone's nearest bone above, through any other nodes; and the bones from the top down."""
    listings: dict[FileNode, list[int]] = {}
    for index, bone in enumerate(bones):
        listings.setdefault(bone, []).append(index)
    parents: list[int | None] = [None] * len(bones)
    order: list[int] = []
    nearest: dict[FileNode | None, int | None] = {None: None}
    for node in (node for root in nodes if root.parent is None for node in root.traverse()):
        nearest[node] = nearest[node.parent]
        # Some exporters list a node twice. Its second bone then hangs on its first.
        for index in listings.get(node, ()):
            parents[index] = nearest[node]
            nearest[node] = listings[node][0]
            order.append(index)
    return parents, order


def _surfaces(
    document: Document, meshes: Meshes, users: list[Entry], matrices: Doubles
) -> Iterator[Patches]:
    """Those of the nodes' primitives. A skinned node's own transform has no effect, in glTF."""
    known: dict[object, Weighted] = {}  # primitives often share their vertices
    for mesh, morph in dict.fromkeys(_morphed_mesh(document, user) for user in users):
        document.reserve(_PART_BYTES * len(mesh.items("primitives")), mesh.place)
        for entry in meshes.surfaces(mesh):
            attributes = entry.child("attributes")
            sets = weight_sets(attributes)
            names = "POSITION", *(name for pair in sets for name in pair)
            key = (
                *(identity(document, attributes, name) for name in names),
                (entry, morph) if "targets" in entry and any(morph) else None,
            )
            if key not in known:
                points = meshes.morphed(entry, "POSITION", morph)
                known[key] = weighted(document, attributes, sets, points, matrices)
            vertices = known[key]
            triangles = meshes.triangles(entry, len(vertices.points))
            if not (is_held := (vertices.owners[triangles] >= 0).all(axis=1)).all():
                document.note("triangles with a vertex that has no weight are left out", mesh)
                triangles = triangles[is_held]
            pieces = len(triangles) + 5 * int(is_shared(vertices, triangles).sum())
            document.reserve(_PATCH_BYTES * pieces, entry.place)
            yield patches_of(vertices, triangles)


def _morphed_mesh(document: Document, user: Entry) -> tuple[Entry, tuple[float, ...]]:
    mesh = user.follow("mesh", document.table("meshes"))
    return mesh, morph_weights(user if "weights" in user else mesh)
