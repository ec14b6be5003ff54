"""The surfaces of deformables as geometries, read again only when they may have moved."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.math import transform as tf
from drawcall_physics.runtime.backend import Floats, Triangles
from drawcall_physics.scene.geometry import MeshGeometry
from drawcall_physics.scene.tessellation import immutable


class _Moment(NamedTuple):
    edit: int
    step: int
    alpha: float | None  # None if the last step did not move it


class Surfaces:
    """Each is in world space, and stays the same object until its deformable moves or tears."""

    def __init__(self) -> None:
        self._known: dict[Deformable, tuple[_Moment, MeshGeometry]] = {}

    def follow(
        self, edits: Mapping[Deformable, int], alpha: float
    ) -> dict[Deformable, MeshGeometry]:
        """Those of these deformables. Each comes with a number that changes with its edits."""
        self._known = {node: self._caught_up(node, edit, alpha) for node, edit in edits.items()}
        return {node: surface for node, (_, surface) in self._known.items()}

    def _caught_up(self, node: Deformable, edit: int, alpha: float) -> tuple[_Moment, MeshGeometry]:
        own = node._drawcall
        is_moving = own.prepared and own.engine.is_deforming(own.id)
        now = _Moment(edit, node.world.step_count, alpha if is_moving else None)
        if node not in self._known:
            return now, _geometry(own.vertices(alpha), own.normals(), node.indices, node.uvs)
        then, old = self._known[node]
        # Over several steps it may have woken, moved and fallen asleep again.
        if then == now or (not is_moving and then == (edit, now.step - 1, None)):
            return now, old
        vertices, indices = own.vertices(alpha), node.indices
        if indices is old.indices and np.array_equal(vertices, old.vertices):
            return now, old
        normals = old.normals if then[:2] == now[:2] else own.normals()
        return now, _geometry(vertices, normals, indices, node.uvs)


def local_surface(node: Deformable) -> MeshGeometry:
    """As it is now, in the node's frame, where a file has it."""
    own = node._drawcall
    world = own.invertible_world()
    linear = tf.linear_part(world)
    vertices = (own.vertices(1).astype(float) - world[0]) @ np.linalg.inv(linear).T
    normals = own.normals() @ linear
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    indices = node.indices[:, ::-1] if tf.is_left_handed(world[2]) else node.indices
    return MeshGeometry(vertices, indices, normals=normals, uvs=node.uvs)


def _geometry(
    vertices: Floats, normals: Floats, indices: Triangles, uvs: Floats | None
) -> MeshGeometry:
    """Without the constructor's checks and copies, so that `indices` and `uvs` stay themselves."""
    geometry = object.__new__(MeshGeometry)
    vertices, normals = immutable(vertices, np.float32), immutable(normals, np.float32)
    vars(geometry).update(_vertices=vertices, _normals=normals, _indices=indices, _uvs=uvs)
    return geometry
