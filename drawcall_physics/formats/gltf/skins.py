"""Reads one skin: its bones, and the surface of its meshes in the pose that the nodes have."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from drawcall_physics.formats.gltf.accessors import (
    identity,
    read_integers,
    read_matrices,
    read_vectors,
)
from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.formats.gltf.hierarchy import FileNode, read_nodes, scene_nodes
from drawcall_physics.formats.gltf.meshes import Meshes, morph_weights
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.ragdolls.skin import (
    Doubles,
    Patches,
    Skin,
    Weighted,
    is_shared,
    patches_of,
    posed,
)

# Bytes at the peak of posing, cutting and fitting. Those of a bone and a primitive bound the time.
_VERTEX_BYTES, _WEIGHT_BYTES, _PATCH_BYTES, _BONE_BYTES, _PART_BYTES = 200, 32, 450, 4096, 4096


def read_skin(document: Document, entry: Entry) -> Skin:
    nodes = read_nodes(document)
    bones = [nodes[index] for index in entry.indices("joints", len(nodes))]
    if not bones:
        raise entry.flaw("is empty; it must list the nodes that are its bones", "joints")
    document.reserve(_BONE_BYTES * len(bones), entry.place)
    matrices = np.array([tf.to_matrix(bone.world) for bone in bones])
    if "inverseBindMatrices" in entry:
        matrices = _inverse_binds(document, entry, len(bones)) @ matrices
    skins = document.table("skins")
    users = [
        node.entry
        for node in scene_nodes(document, nodes)
        if "skin" in node.entry and "mesh" in node.entry
        if node.entry.follow("skin", skins) is entry
    ]
    patches = list(_surfaces(document, users, matrices))
    if not patches:
        raise entry.flaw("is on no triangles of the scene. Export the figure with its mesh")
    return Skin(
        _names(bones),
        *_hierarchy(nodes, bones),
        [bone.world[:2] for bone in bones],
        matrices,
        Patches(*map(np.concatenate, zip(*patches, strict=True))),
    )


def _inverse_binds(document: Document, entry: Entry, bones: int) -> Doubles:
    key = "inverseBindMatrices"
    matrices = read_matrices(document, entry, key)[:bones]
    if len(matrices) < bones:
        raise entry.flaw(f"has {len(matrices)} matrices for {bones} joints", key)
    if np.abs(matrices[:, :, 3] - (0, 0, 0, 1)).max() > 1e-3:
        raise entry.flaw("must list each matrix's columns, and end them in 0, 0, 0 and 1", key)
    matrices[:, :, 3] = 0, 0, 0, 1
    return matrices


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


def _surfaces(document: Document, users: list[Entry], matrices: Doubles) -> Iterator[Patches]:
    """Those of the nodes' primitives. A skinned node's own transform has no effect, in glTF."""
    meshes = Meshes(document)
    known: dict[object, Weighted] = {}  # primitives often share their vertices
    for mesh, morph in dict.fromkeys(_morphed_mesh(document, user) for user in users):
        document.reserve(_PART_BYTES * len(mesh.items("primitives")), mesh.place)
        for entry in mesh.children("primitives"):
            if (mode := meshes.triangle_mode(mesh, entry)) is None:
                continue
            attributes = entry.child("attributes")
            sets = _weight_sets(attributes)
            names = "POSITION", *(name for pair in sets for name in pair)
            key = (
                *(identity(document, attributes, name) for name in names),
                (entry, morph) if "targets" in entry and any(morph) else None,
            )
            if key not in known:
                points = meshes.morphed(entry, "POSITION", morph)
                known[key] = _weighted(document, attributes, sets, points, matrices)
            vertices = known[key]
            triangles = meshes.triangles(entry, mode, len(vertices.points))
            if not (is_held := (vertices.owners[triangles] >= 0).all(axis=1)).all():
                document.note("triangles with a vertex that has no weight are left out", mesh)
                triangles = triangles[is_held]
            pieces = len(triangles) + 5 * int(is_shared(vertices, triangles).sum())
            document.reserve(_PATCH_BYTES * pieces, entry.place)
            yield patches_of(vertices, triangles)


def _morphed_mesh(document: Document, user: Entry) -> tuple[Entry, tuple[float, ...]]:
    mesh = user.follow("mesh", document.table("meshes"))
    return mesh, morph_weights(user if "weights" in user else mesh)


def _weight_sets(attributes: Entry) -> list[tuple[str, str]]:
    """The names of the attributes that have four bones, and their weights, for each vertex."""
    sets = [("JOINTS_0", "WEIGHTS_0")]
    while f"JOINTS_{len(sets)}" in attributes or f"WEIGHTS_{len(sets)}" in attributes:
        sets.append((f"JOINTS_{len(sets)}", f"WEIGHTS_{len(sets)}"))
    for name in (name for pair in sets for name in pair if name not in attributes):
        raise attributes.flaw("is missing, and a skinned mesh needs it. Export the weights", name)
    return sets


def _weighted(
    document: Document,
    attributes: Entry,
    sets: list[tuple[str, str]],
    points: Doubles,
    matrices: Doubles,
) -> Weighted:
    """A primitive's vertices at rest. One with no weight has the owner -1."""
    size = _VERTEX_BYTES + _WEIGHT_BYTES * 4 * len(sets)
    document.reserve(size * len(points), attributes.place)
    document.spend("array rows", len(points) * len(sets) ** 2, attributes.place)
    all_bones, all_weights = [], []
    for bones_key, weights_key in sets:
        bones = read_integers(document, attributes, bones_key, 4)
        weights = read_vectors(document, attributes, weights_key, 4)
        for key, rows in (bones_key, len(bones)), (weights_key, len(weights)):
            if rows != len(points):
                raise attributes.flaw(f"has {rows} rows for {len(points)} vertices", key)
        # Exporters make the sum 1 by changing one weight, which can take it just below zero.
        if weights.min() < -1e-3:
            raise attributes.flaw(f"holds the negative weight {weights.min():g}", weights_key)
        bones = np.where(weights > 0, bones, 0).astype(np.intp)  # unused slots hold anything
        if bones.max() >= len(matrices):
            raise attributes.flaw(
                f"holds the joint {bones.max()}, but the skin's last is {len(matrices) - 1}",
                bones_key,
            )
        all_bones.append(bones)
        all_weights.append(np.maximum(weights, 0))
    weights = np.hstack(all_weights)
    sums = weights.sum(axis=1, keepdims=True)
    vertices = posed(points, np.hstack(all_bones), weights / np.where(sums, sums, 1), matrices)
    vertices.owners[sums[:, 0] == 0] = -1
    with attributes.blamed():
        checks.array(vertices.points, "its skinned vertices", (None, 3))
    return vertices
