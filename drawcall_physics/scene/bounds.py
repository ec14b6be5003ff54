"""The tight box around shapes."""

import math
from typing import Any, NamedTuple

import numpy as np

from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import Transform, Vec
from drawcall_physics.math.vector3 import Vector3, vector3
from drawcall_physics.scene.geometry import Geometry, point_blocks, primitive_of
from drawcall_physics.scene.place import Place


class Bounds(NamedTuple):
    """The lowest and the highest corner, `min` and `max`, of a box along the world's axes (m)."""

    min: Vector3
    max: Vector3


def bounds_below(top: Place) -> Bounds | None:
    spans = []
    stack = [(top, top.world_transform())]
    while stack:
        place, world = stack.pop()
        if (outline := place.outline()) is not None:
            spans.append(_spans(outline[0], tf.compose(world, outline[1])))
        for child in place.children:
            stack.append(
                (child, child.driven_world() if child.driven else tf.compose(world, child.local))
            )
    if not spans:
        return None
    ends = np.array(spans)
    return Bounds(vector3(ends[:, :, 0].min(axis=0)), vector3(ends[:, :, 1].max(axis=0)))


def _spans(form: tuple[Any, ...], world: Transform) -> list[tuple[float, float]]:
    """From where to where a shape reaches along each axis of the world."""
    if isinstance(form[-1], Geometry):
        form = primitive_of(form[-1]) or form
    rows = tf.linear_part(world)
    if isinstance(form[-1], Geometry):
        placed = (points @ rows.T for points in point_blocks(form[-1]))
        ends = np.array([(points.min(axis=0), points.max(axis=0)) for points in placed])
        spans = list(zip(ends[:, 0].min(axis=0), ends[:, 1].max(axis=0), strict=True))
    else:
        spans = [
            (-_reach(form, (-x, -y, -z)), _reach(form, (x, y, z))) for x, y, z in rows.tolist()
        ]
    return [(at + low, at + high) for at, (low, high) in zip(world[0], spans, strict=True)]


def _reach(form: tuple[Any, ...], way: Vec) -> float:
    """The greatest dot product of `way` with a point of a primitive."""
    x, y, z = way
    match form:
        case "box", width, height, depth:
            return float(abs(x) * width + abs(y) * height + abs(z) * depth) / 2
        case "sphere", radius:
            return math.hypot(x, y, z) * float(radius)
        case "capsule", radius, height:
            return float(math.hypot(x, y, z) * radius + abs(y) * height / 2)
        case "cylinder", radius, height:
            return float(math.hypot(x, z) * radius + abs(y) * height / 2)
        case "cone", radius, height:
            return float(max(y * height / 2, math.hypot(x, z) * radius - y * height / 2))
    return 0.0 if math.hypot(x, z) <= 1e-9 * y else math.inf  # a plane
