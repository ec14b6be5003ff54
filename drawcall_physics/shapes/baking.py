"""Bakes scale into shapes, and builds each shape once."""

from functools import lru_cache
from itertools import product
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.limits import MAX_SIZE, MIN_SIZE
from drawcall_physics.math.transform import ONE, UNTURNED, ZERO, Rigid, Transform, Vec
from drawcall_physics.runtime.backend import Doubles, Shape, Shapes
from drawcall_physics.scene.geometry import (
    Geometry,
    HeightFieldGeometry,
    MeshGeometry,
    primitive_of,
)
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.colliders import Form

PRIMITIVES = frozenset(("box", "sphere", "capsule", "cylinder", "cone", "plane"))
SURFACES = frozenset(("trimesh", "height_field"))

_UPSIDE_DOWN = (1.0, 0.0, 0.0, 0.0)
_SCALES_KEPT = 64  # per geometry, so that endless random scales do not pile up


def chosen_form(form: Form, solid: bool) -> Form:
    """A collider's form, in an owner that needs an inside (`solid`) or does not."""
    return form


def automatic_form(geometry: Geometry, mode: str, solid: bool, placed: Transform) -> Form:
    """The form of the collider that a mesh gets."""
    if mode != "auto":
        return "bounds" if mode == "box" else mode, geometry
    if (primitive := primitive_of(geometry)) is not None:
        fits = _scaled_primitive(primitive, placed) is not None
        return primitive if fits else ("convex_hull", geometry)
    if isinstance(geometry, HeightFieldGeometry):
        return "height_field", geometry
    return "convex_hull" if solid else "trimesh", geometry


def bake(form: Form, placed: Transform, node: Node) -> tuple[Form, Rigid]:
    """The form at the scale of `placed`, and the rigid pose that is left.

    A baked primitive has its final dimensions; any other form ends with its scale and shear.
    """
    position, quaternion, scale, shear = placed
    if form[0] in PRIMITIVES and scale == ONE and shear is None:
        return form, (position, quaternion)
    check_scale(scale, node)
    if form[0] == "bounds" and shear is None:
        low, high = _bounds(form[1])
        centre = tf.apply(placed, tuple(((low + high) / 2).tolist()))
        size = (checks.length(side, "each side of its box", node) for side in (high - low).tolist())
        return bake(("box", *size), (centre, quaternion, scale, None), node)
    if form[0] not in PRIMITIVES:
        return (*form, scale, shear), (position, quaternion)
    scaled = _scaled_primitive(form, placed)
    if scaled is None:
        raise ValidationError(
            f"a {form[0]} cannot take the world scale {scale}{' with shear' if shear else ''}. "
            "Scale it evenly, resize() it, or use a MeshCollider.",
            node,
        )
    for before, after in zip(form[1:], scaled[1:], strict=True):
        if before:
            checks.length(after, f"each dimension at the world scale {scale}", node)
    if scale[1] < 0:
        quaternion = tf.multiply(quaternion, _UPSIDE_DOWN)
    return scaled, (position, quaternion)


def check_scale(scale: Vec, node: Node) -> None:
    """Refuse a world scale with a zero in it, or one that has overflowed."""
    if not all(1e-15 <= abs(factor) <= 1e15 for factor in scale):
        raise ValidationError(
            f"its world scale {scale} must be neither zero nor beyond 1e15. "
            "To switch it off, use set_enabled(False).",
            node,
        )


def _scaled_primitive(form: Form, placed: Transform) -> Form | None:
    """The primitive with scaled dimensions, or None if it would no longer be one."""
    kind = form[0]
    x, y, z = map(abs, placed[2])
    if placed[3] is not None:
        return None
    if kind == "box":
        return kind, form[1] * x, form[2] * y, form[3] * z
    if kind == "plane":
        return form
    if not tf.is_even((x, x if kind in ("cylinder", "cone") else y, z)):
        return None
    return (kind, form[1] * x) if kind == "sphere" else (kind, form[1] * x, form[2] * y)


def _bounds(geometry: Geometry) -> tuple[Doubles, Doubles]:
    vertices = geometry.vertices
    return vertices.min(axis=0).astype(float), vertices.max(axis=0).astype(float)


class ShapeCache:
    """A backend's shapes by their baked forms. Shapes are immutable, so worlds share them."""

    def __init__(self, shapes: Shapes) -> None:
        self.assemble = shapes.assemble
        self.nothing = shapes.assemble((), None, None, None, None)
        self.recipes: dict[Any, Any] = {}  # the descriptions of plain bodies, less their nodes
        self.latest_recipe: tuple[Any, Any] = None, None
        self._shapes = shapes
        self._primitive = lru_cache(1024)(lambda form: shapes.primitive(form[0], form[1:]))
        self._built: WeakKeyDictionary[Geometry, dict[Any, Shape]] = WeakKeyDictionary()
        self._pieces: WeakKeyDictionary[Geometry, list[Any]] = WeakKeyDictionary()
        self._hulls: WeakKeyDictionary[Geometry, tuple[Geometry, ...]] = WeakKeyDictionary()

    def get(self, baked: Form, node: Node | None) -> Shape:
        """The shape, or an error that blames `node`."""
        if baked[0] in PRIMITIVES:
            return self._primitive(baked)
        kind, geometry, scale, shear = baked
        built = self._built.setdefault(geometry, {})
        shape = built.get((kind, scale, shear))
        if shape is None:
            shape = self._build(kind, geometry, (ZERO, UNTURNED, scale, shear), node)
            if len(built) >= _SCALES_KEPT:
                built.clear()
            built[kind, scale, shear] = shape
        return shape

    def _build(
        self, kind: str, geometry: Geometry, world_scale: Transform, node: Node | None
    ) -> Shape:
        matrix = tf.linear_part(world_scale)

        def scaled(points: Any) -> Doubles:
            # Written out, because a BLAS product rounds differently from machine to machine.
            x, y, z = np.asarray(points, float).T[:, :, None]
            return np.ascontiguousarray(x * matrix[:, 0] + y * matrix[:, 1] + z * matrix[:, 2])

        corners = scaled(list(product(*zip(*_bounds(geometry), strict=True))))
        checks.array(corners, "its geometry, at its world scale,", (8, 3), node, MAX_SIZE)
        if np.ptp(corners, axis=0).max() < MIN_SIZE:
            shape = None
        elif kind == "height_field" and world_scale[3] is None and min(world_scale[2]) > 0:
            assert isinstance(geometry, HeightFieldGeometry)
            (x, y, z), (width, depth) = world_scale[2], geometry.size
            shape = self._shapes.height_field(
                geometry.heights * np.float32(y), (width * x, depth * z)
            )
        elif kind in SURFACES:
            mirrored = np.prod(world_scale[2]) < 0
            triangles = np.ascontiguousarray(geometry.indices[:, :: -1 if mirrored else 1])
            shape = self._shapes.trimesh(scaled(geometry.vertices), triangles)
        elif kind == "convex_decomposition":
            shape = self._shapes.hulls([scaled(piece) for piece in self._decomposed(geometry)])
        else:
            shape = self._shapes.hulls([corners if kind == "bounds" else scaled(geometry.vertices)])
        if shape is None:
            raise ValidationError(_NO_AREA if kind in SURFACES else _NO_VOLUME.format(kind), node)
        return shape

    def hulls(self, geometry: Geometry) -> tuple[Geometry, ...]:
        """The pieces of its decomposition that are simulated. A flat one is not."""
        if geometry not in self._hulls:
            pieces = (piece.astype(float) for piece in self._decomposed(geometry))
            solid = (piece for piece in pieces if self._shapes.hulls([piece]) is not None)
            self._hulls[geometry] = tuple(map(MeshGeometry, solid))
        return self._hulls[geometry]

    def _decomposed(self, geometry: Geometry) -> list[Any]:
        if geometry not in self._pieces:
            vertices = geometry.vertices.astype(float)
            self._pieces[geometry] = self._shapes.decompose(vertices, geometry.indices)
        return self._pieces[geometry]


_NO_AREA = 'its geometry has no triangle with an area. For bare points, use "convex_hull".'
_NO_VOLUME = (
    "its geometry is flat or has no triangles, so its {} has no volume. "
    'Give it some thickness, or use "trimesh" on a body that is not dynamic.'
)
