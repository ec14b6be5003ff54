"""Fits a prim's shape to its world scale, as a collider and as a mesh."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from drawcall_physics.formats import hulls
from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.usd.plan import ShapePlan
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, ONE, UNTURNED, ZERO, Transform
from drawcall_physics.scene.geometry import BoxGeometry, Geometry, primitive_of
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.baking import PRIMITIVES, automatic_form, bake
from drawcall_physics.shapes.colliders import Collider, Form, MeshCollider


class Fit(NamedTuple):
    """How to make the collider, if any, and where it is in the prim's rigid frame.

    drawn: the mesh's place, in the collider's frame if there is one.
    """

    collider: Callable[[], Collider] | None
    place: Transform
    drawn: Transform


def fitted(shape: ShapePlan, scale: Transform, use: str, path: str, findings: Findings) -> Fit:
    """`use` is the type of its body."""
    placed = tf.compose(scale, (ZERO, shape.surfaces.turn, ONE, None))
    if shape.collision is None:
        return Fit(None, IDENTITY, placed)
    if not all(scale[2]) or (shape.kind == "Plane" and use != "static"):
        what = "an endless plane on a moving body" if all(scale[2]) else "a collider of zero scale"
        findings.cannot_map(what, path)
        return Fit(None, IDENTITY, placed)
    form, place = _form(shape, placed, use, lambda what: findings.note(what, path))
    make: Callable[[], Collider] = partial(MeshCollider, *form[::-1])
    if form[0] in PRIMITIVES:
        form, pose = bake(form, place, Node(name=path.rpartition("/")[2]))
        make, place = partial(hulls.primitive_collider, *form), (*pose, ONE, None)
    place, drawn = (IDENTITY if x == IDENTITY else x for x in (place, tf.relative(place, placed)))
    return Fit(make, place, drawn)


def _form(
    shape: ShapePlan, placed: Transform, use: str, note: Callable[[str], None]
) -> tuple[Form, Transform]:
    """Before scale, and its place."""
    assert shape.collision is not None
    geometry, way = shape.surfaces.solid, shape.collision.approximation
    if shape.kind == "Plane":
        return ("plane",), _unsheared(placed) if placed[3] else placed
    if shape.kind != "Mesh":
        form = _solid(geometry, placed)
        if form[0] not in PRIMITIVES and shape.kind != "Cube":
            note(hulls.STRETCHED)
        return form, placed
    points = geometry.vertices.astype(float)
    if way == "boundingSphere":
        points = points @ tf.linear_part(placed).T
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        radius = float(np.linalg.norm(points - middle, axis=1).max())
        return ("sphere", radius), (tuple(middle.tolist()), UNTURNED, ONE, None)
    is_convex = way in ("convexHull", "convexDecomposition", "boundingCube")
    if use != "dynamic" and not is_convex:
        return ("trimesh", geometry), placed
    low, high = points.min(axis=0), points.max(axis=0)
    shift = hulls.half_thickness(hulls.box_around(points), placed)
    if way == "boundingCube" and (shift is None or np.min(high - low) > 1e-5 * np.max(high - low)):
        middle = tuple(((low + high) / 2).tolist())
        place = tf.compose(placed, (middle, UNTURNED, ONE, None))
        return _solid(BoxGeometry(*(high - low)), place), place
    if shift is not None and use != "dynamic":
        return ("trimesh", geometry), placed
    if shift is not None:
        note(hulls.THIN)
        return ("convex_hull", hulls.thickened(geometry, shift)), placed
    if not is_convex:
        note("triangle meshes on dynamic bodies are decomposed into convex pieces")
    return ("convex_hull" if way == "convexHull" else "convex_decomposition", geometry), placed


def _unsheared(placed: Transform) -> Transform:
    """A turn that gives the same half-space."""
    along, up, across = tf.linear_part(placed).T
    normal = np.cross(across, along)
    normal *= np.sign(normal @ up)
    axes = np.array((along, normal, np.cross(along, normal))).T
    return placed[0], tf.quaternion_of(axes / np.linalg.norm(axes, axis=0)), ONE, None


def _solid(geometry: Geometry, placed: Transform) -> Form:
    if primitive_of(geometry) is None:
        return "convex_hull", geometry
    return automatic_form(geometry, "auto", True, placed)
