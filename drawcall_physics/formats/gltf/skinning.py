"""Moves the vertices of a skinned primitive to where the file's nodes have its bones."""

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats.gltf.accessors import read_integers, read_matrices, read_vectors
from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.formats.gltf.hierarchy import FileNode
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.ragdolls.skin import Doubles, Weighted, posed

# Bytes at the peak of posing and fitting. Those of a bone bound the time.
_VERTEX_BYTES, _WEIGHT_BYTES, _BONE_BYTES = 200, 32, 4096


def read_bones(
    document: Document, skin: Entry, nodes: list[FileNode]
) -> tuple[list[FileNode], Doubles]:
    """A skin's bones, and for each the (4, 4) matrix from the bind pose to the file's axes."""
    bones = [nodes[index] for index in skin.indices("joints", len(nodes))]
    if not bones:
        raise skin.flaw("is empty; it must list the nodes that are its bones", "joints")
    document.reserve(_BONE_BYTES * len(bones), skin.place)
    matrices = np.array([tf.to_matrix(bone.world) for bone in bones])
    if "inverseBindMatrices" in skin:
        matrices = _inverse_binds(document, skin, len(bones)) @ matrices
    return bones, matrices


def weight_sets(attributes: Entry) -> list[tuple[str, str]]:
    """The names of the attributes that have four bones, and their weights, for each vertex."""
    sets = [("JOINTS_0", "WEIGHTS_0")]
    while f"JOINTS_{len(sets)}" in attributes or f"WEIGHTS_{len(sets)}" in attributes:
        sets.append((f"JOINTS_{len(sets)}", f"WEIGHTS_{len(sets)}"))
    for name in (name for pair in sets for name in pair if name not in attributes):
        raise attributes.flaw("is missing, and a skinned mesh needs it. Export the weights", name)
    return sets


def weighted(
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
    vertices = posed(
        points.astype(np.float64), np.hstack(all_bones), weights / np.where(sums, sums, 1), matrices
    )
    vertices.owners[sums[:, 0] == 0] = -1
    with attributes.blamed():
        checks.array(vertices.points, "its skinned vertices", (None, 3))
    return vertices


def posed_normals(normals: Doubles, vertices: Weighted, matrices: Doubles) -> Doubles:
    """Those of the vertices, at any length."""
    axes, turns = matrices[:, :3, :3], np.zeros_like(matrices)
    # The cofactors turn normals as the inverse does, and exist for a zero scale too.
    turns[:, :3, :3] = np.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]])
    turns[is_mirror(matrices)] *= -1
    return posed(normals.astype(np.float64), vertices.bones, vertices.weights, turns).points


def is_mirror(matrices: Doubles) -> NDArray[np.bool_]:
    mirrors: NDArray[np.bool_] = np.linalg.det(matrices[:, :3, :3]) < 0
    return mirrors


def _inverse_binds(document: Document, entry: Entry, bones: int) -> Doubles:
    key = "inverseBindMatrices"
    matrices = read_matrices(document, entry, key)[:bones]
    if len(matrices) < bones:
        raise entry.flaw(f"has {len(matrices)} matrices for {bones} joints", key)
    if np.abs(matrices[:, :, 3] - (0, 0, 0, 1)).max() > 1e-3:
        raise entry.flaw("must list each matrix's columns, and end them in 0, 0, 0 and 1", key)
    matrices[:, :, 3] = 0, 0, 0, 1
    return matrices
