"""The shapes of robot files, which lie along Z, as meshes and colliders."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from drawcall_physics.formats import upright
from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.hulls import primitive_collider
from drawcall_physics.math.limits import MIN_SIZE
from drawcall_physics.math.pose import Pose
from drawcall_physics.scene.geometry import (
    BoxGeometry,
    CapsuleGeometry,
    CylinderGeometry,
    Geometry,
    MeshGeometry,
    SphereGeometry,
)
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.colliders import (
    Collider,
)

Y_TO_Z = Pose(quaternion=upright.about_x(1))

_GEOMETRIES: dict[str, Callable[..., Geometry]] = {
    "box": BoxGeometry,
    "sphere": SphereGeometry,
    "cylinder": CylinderGeometry,
    "capsule": CapsuleGeometry,
}
_FLAT = 1e-4  # of a hull's length; one that is thinner is made this thick


def primitive(
    kind: str, sizes: Sequence[float], pose: Pose, findings: Findings, place: str
) -> tuple[Geometry, Collider, Pose]:
    """`sizes` are a box's full extents, or a radius and a length without caps (m)."""
    thick = [MIN_SIZE if 0 <= size < MIN_SIZE else size for size in sizes]
    if thick != list(sizes):
        findings.note(f"sizes of 0 are made {MIN_SIZE:g} m", place)
    turned = pose * Y_TO_Z if kind in ("cylinder", "capsule") else pose
    return _GEOMETRIES[kind](*thick), primitive_collider(kind, *thick), turned


def solid(geometry: Geometry, findings: Findings, place: str) -> Geometry:
    """The geometry for a hull. A flat one, which would be refused, gets a little thickness."""
    points = geometry.vertices.astype(float)
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T
    extents = np.ptp(centred @ axes.T, axis=0)
    least = max(_FLAT * extents.max(), 10 * MIN_SIZE)
    if (extents < least).any():
        findings.note("flat collision meshes are given a little thickness", place)
        for step in axes[extents < least] * least / 2:
            points = np.concatenate((points - step, points + step))
        geometry = MeshGeometry(points)
    return geometry


def placed(node: Node, name: str, pose: Pose, scale: Any = None) -> Node:
    node.name, node.position, node.quaternion = name, pose.position, pose.quaternion
    if scale is not None:
        node.scale = scale
    return node
