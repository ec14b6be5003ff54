"""Ropes, cloth and soft bodies for tests."""

import numpy as np
from support import ball

from drawcall_physics import (
    Attachment,
    BoxGeometry,
    Cloth,
    PlaneGeometry,
    Rope,
    SoftBody,
    SphereGeometry,
)

KINDS = "rope", "cloth", "cube", "ball"


def deformable(kind, size=1.0, **options):
    """About `size` wide, flat in XZ or centred."""
    if kind == "rope":
        return Rope([(-size / 2, 0, 0), (size / 2, 0, 0)], segments=12, **options)
    if kind == "cloth":
        return Cloth(PlaneGeometry(size, size, (8, 8)), **options)
    shape = BoxGeometry(*[size / 2] * 3) if kind == "cube" else SphereGeometry(size / 4)
    return SoftBody(shape, **options)


def hang(load, length=2.0, **options):
    """A ball of `load` kg below a rope from the origin. Returns the rope, its pin and the ball."""
    rope = Rope([(0, 0, 0), (0, -length, 0)], **{"mass": 0.2} | options)
    weight = ball(0.1, mass=load, position=(0, -length - 0.1, 0), linear_damping=2)
    Attachment(weight, rope, -1)
    return rope, Attachment(None, rope, 0), weight


def framed(side=1.0, squares=15, **options):
    """A square of cloth whose whole edge is tied to the world, and that frame."""
    cloth = Cloth(PlaneGeometry(side, side, (squares, squares)), **options)
    rim = np.abs(cloth.geometry.vertices).max(axis=1) > 0.499 * side
    return cloth, Attachment(None, cloth, rim)


def length_of(rope):
    return np.linalg.norm(np.diff(rope.get_positions(), axis=0), axis=1).sum()


def volume_of(solid):
    corners = solid.get_vertices().astype(float)[solid.indices] - solid.world_center_of_mass
    return np.linalg.det(np.asarray(corners)).sum() / 6


def momentum_of(node):
    return node.get_masses().astype(float) @ node.get_velocities()


def count_pieces(node):
    """Of its drawn triangles."""
    labels, triangles = np.arange(len(node.get_vertices())), node.indices
    while True:
        lowest = labels[triangles].min(axis=1)
        if (labels[triangles] == lowest[:, None]).all():
            return len(set(lowest.tolist()))
        np.minimum.at(labels, triangles, lowest[:, None])
