"""Bakes scale into shapes, and builds each shape once."""

from functools import lru_cache
from itertools import product
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from drawcall_physics import progress
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.limits import MAX_SIZE, MIN_SIZE
from drawcall_physics.math.transform import ONE, UNTURNED, ZERO, Rigid, Transform, Vec
from drawcall_physics.runtime.backend import Decomposition, Doubles, Shape, Shapes
from drawcall_physics.scene.geometry import (
    Geometry,
    HeightFieldGeometry,
    MeshGeometry,
    primitive_of,
)
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.clouds import is_cloud
from drawcall_physics.shapes.colliders import Form
from drawcall_physics.shapes.copies import Allowance, Copies

PRIMITIVES = frozenset(("box", "sphere", "capsule", "cylinder", "cone", "plane"))
SURFACES = frozenset(("trimesh", "height_field"))

_UPSIDE_DOWN = (1.0, 0.0, 0.0, 0.0)
# The forms that are made of pieces, with the bulk up to which a mesh stays in one: the volume of
# its hull, over the volume that it encloses. "convex" is a query's shape, which must be one piece.
_WHOLE_UP_TO = {"auto": 1.05, "convex_decomposition": 0.0, "convex": 0.0}
_ROUNDING = 1e-5  # a mesh that differs from its hull by no more is that hull
_CONVEX_BULK = 1.01  # the quads of a round mesh may fold inwards a little


def chosen_form(form: Form, solid: bool) -> Form:
    """A collider's form, in an owner that needs an inside (`solid`) or does not.

    What is still "auto" after this is convex pieces, or the hull if that is near enough.
    """
    if form[0] != "auto":
        return form
    if primitive_of(form[1]) is not None:
        return "convex_hull", form[1]
    if solid:
        return form
    return "convex_hull" if is_cloud(form[1]) else "trimesh", form[1]


def automatic_form(geometry: Geometry, mode: str, solid: bool, placed: Transform) -> Form:
    """The form of the collider that a mesh gets."""
    if mode != "auto":
        return "bounds" if mode == "box" else mode, geometry
    if (primitive := primitive_of(geometry)) is not None:
        fits = _scaled_primitive(primitive, placed) is not None
        return primitive if fits else ("convex_hull", geometry)
    if isinstance(geometry, HeightFieldGeometry):
        return "height_field", geometry
    # Its triangles are drawn, so they are meant, however loose they are.
    return "auto" if solid or not len(geometry.indices) else "trimesh", geometry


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
    if isinstance(geometry, HeightFieldGeometry):  # whose vertices may never be needed
        (x, z), heights = geometry.size, geometry.heights
        vertices = np.array(((-x / 2, heights.min(), -z / 2), (x / 2, heights.max(), z / 2)), "f4")
    else:
        vertices = geometry.vertices
    return vertices.min(axis=0).astype(float), vertices.max(axis=0).astype(float)


class ShapeCache:
    """A backend's shapes by their baked forms. Shapes are immutable, so worlds share them."""

    def __init__(self, shapes: Shapes) -> None:
        self.assemble = shapes.assemble
        self.nothing = shapes.assemble((), None, None, None, None)
        # By the recipe of a plain body's last child: all that it is made of, and its description.
        self.recipes: dict[Any, Any] = {}
        self._shapes = shapes
        self._primitive = lru_cache(1024)(shapes.primitive)
        self._built: WeakKeyDictionary[Geometry, dict[str, Copies]] = WeakKeyDictionary()
        self._allowances: WeakKeyDictionary[Any, Allowance] = WeakKeyDictionary()
        # By the bulk that stays whole. None stands for the hull of the vertices.
        self._pieces: WeakKeyDictionary[Geometry, dict[float, Decomposition | None]]
        self._pieces = WeakKeyDictionary()
        self._hulls: WeakKeyDictionary[Geometry, dict[str, tuple[Geometry, ...]]]
        self._hulls = WeakKeyDictionary()

    def get(self, baked: Form, node: Node | None, payer: object = None) -> Shape:
        """The shape, or an error that blames `node`. Scaled copies count against `payer`."""
        if baked[0] in PRIMITIVES:
            return self._primitive(baked)
        kind, geometry, scale, shear = baked
        kinds = self._built.setdefault(geometry, {})
        copies = kinds.get(kind) or kinds.setdefault(kind, Copies())
        if (shape := copies.shapes.get((scale, shear))) is not None:
            return shape
        allowance = None
        if copies.shapes and payer is not None:
            allowance = self._allowances.setdefault(payer, Allowance())
            allowance.check(copies.bytes, node, self._free_idle)
        shape = self._build(kind, geometry, (ZERO, UNTURNED, scale, shear), node)
        # A small hull of many points takes little memory, but time in proportion to them.
        points = geometry.vertices.nbytes if isinstance(geometry, MeshGeometry) else 0
        copies.bytes = max(self._shapes.bytes_of(shape), points)
        copies.shapes[scale, shear] = shape
        copies.latest.append(shape)
        if allowance is not None:
            allowance.charge(shape, copies.bytes)
        return shape

    def _free_idle(self) -> None:
        for kinds in list(self._built.values()):
            for copies in list(kinds.values()):
                copies.latest.clear()

    def _build(
        self, kind: str, geometry: Geometry, world_scale: Transform, node: Node | None
    ) -> Shape:
        matrix = tf.linear_part(world_scale)
        corners = _mapped(list(product(*zip(*_bounds(geometry), strict=True))), matrix)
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
            shape = self._shapes.trimesh(_mapped(geometry.vertices, matrix), triangles)
        elif kind in _WHOLE_UP_TO:
            shape = self._solid(kind, geometry, matrix)
        else:
            points = corners if kind == "bounds" else _mapped(geometry.vertices, matrix)
            shape = self._shapes.hull(points)
        if shape is None:
            raise ValidationError(_NO_AREA if kind in SURFACES else _NO_VOLUME, node)
        return shape

    def _solid(self, kind: str, geometry: Geometry, matrix: Doubles) -> Shape | None:
        pieces, hull = self._decomposed(kind, geometry, matrix)
        if pieces is None:
            return hull or self._shapes.hull(_mapped(geometry.vertices, matrix))
        if kind == "convex" and (len(pieces.corners()) > 1 or pieces.bulk > _CONVEX_BULK):
            raise ValidationError(_NOT_CONVEX.format(geometry))
        return pieces.shape(matrix.tolist())

    def _decomposed(
        self, kind: str, geometry: Geometry, matrix: Doubles
    ) -> tuple[Decomposition | None, Shape | None]:
        """Its pieces, unless it is its hull; and that hull, if finding this out has built it."""
        whole, known = _WHOLE_UP_TO[kind], self._pieces.setdefault(geometry, {})
        if whole in known:
            return known[whole], None
        # Far quicker than decomposing, and a convex mesh needs its hull anyway.
        hull, misfit = self._hull_and_misfit(geometry, matrix)
        if _ROUNDING / 10 < misfit < _ROUNDING * 100:  # the scale that came first must not decide
            misfit = self._hull_and_misfit(geometry, np.eye(3))[1]
        if misfit <= _ROUNDING or is_cloud(geometry):
            known[whole] = None
        else:
            vertices = geometry.vertices.astype(float)
            progress.advance("meshes decomposed", 0)
            known[whole] = self._shapes.decompose(vertices, geometry.indices, whole)
            progress.advance("meshes decomposed", 1)
        return known[whole], hull

    def _hull_and_misfit(self, geometry: Geometry, matrix: Doubles) -> tuple[Shape | None, float]:
        points = _mapped(geometry.vertices, matrix)
        hull = self._shapes.hull(points)
        return hull, 1.0 if hull is None else self._shapes.misfit(points, geometry.indices, hull)

    def hulls(self, form: Form) -> tuple[Geometry, ...]:
        """The geometries whose hulls are simulated, if an unscaled form is made of hulls."""
        if form[0] != "convex_hull" and form[0] not in _WHOLE_UP_TO:
            return ()
        kind, geometry = form
        pieces = None if kind == "convex_hull" else self._decomposed(kind, geometry, np.eye(3))[0]
        if pieces is None:
            return (geometry,)
        known = self._hulls.setdefault(geometry, {})
        if kind not in known:
            solid = (piece for piece in pieces.corners() if self._shapes.hull(piece) is not None)
            known[kind] = tuple(map(MeshGeometry, solid))
        return known[kind]


def _mapped(points: Any, matrix: Doubles) -> Doubles:
    # Written out, because a BLAS product rounds differently from machine to machine.
    x, y, z = np.asarray(points, float).T[:, :, None]
    return np.ascontiguousarray(x * matrix[:, 0] + y * matrix[:, 1] + z * matrix[:, 2])


_NO_AREA = 'its geometry has no triangle with an area. For bare points, use "convex_hull".'
_NO_VOLUME = (
    "its geometry is flat, so it has no volume. "
    'Give it some thickness, or use "trimesh" on a body that is not dynamic.'
)
_NOT_CONVEX = (
    "a query's shape must be convex, and {!r} has hollows. Query with each convex part in turn, or "
    "use a Trigger with a MeshCollider. For its hull, pass its bare points: "
    "MeshGeometry(numpy.unique(geometry.vertices, axis=0))."
)
