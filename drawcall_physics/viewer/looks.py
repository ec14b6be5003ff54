"""How a mesh, a deformable or a bare collider is drawn: in which shape, size and colour."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.characters.character import Character
from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.math.transform import IDENTITY, ONE, ZERO, Vec, to_matrix
from drawcall_physics.render.colors import body_of, color_for, color_of
from drawcall_physics.render.drawn import Appearance, texture_key
from drawcall_physics.render.textures import usable_texture
from drawcall_physics.scene.geometry import (
    BoxGeometry,
    CapsuleGeometry,
    ConeGeometry,
    CylinderGeometry,
    Geometry,
    MeshGeometry,
    SphereGeometry,
    primitive_of,
)
from drawcall_physics.scene.mesh import Color, Mesh, TextureLike, as_color
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.colliders import Collider, Form
from drawcall_physics.triggers.fields import Water
from drawcall_physics.vehicles.vehicle import Vehicle
from drawcall_physics.vehicles.wheel import Wheel

Solid = RigidBody | Deformable  # what can be picked and selected
Bare = RigidBody | Water  # what is drawn by its colliders if it has no mesh

# What the vertex shader reads for each instance, beside its matrix.
INSTANCE = np.dtype([("color", "f4", 4), ("size", "f4", 3), ("ground", "f4"), ("shift", "f4", 3)])
_INSTANCE = struct.Struct("11f")

_GROUND, _TYRE = as_color("#b4b9b8"), as_color("#33353a")
_HIGHLIGHT, _WATER = as_color("#19e6ff"), as_color((0.16, 0.55, 0.8, 0.6))
_GROUND_SIDE = 8  # m; a flat, static thing at least this wide and long is ground
_PLANE_REACH = 4000  # m, which the haze hides

_BOX, _SPHERE = BoxGeometry(1, 1, 1), SphereGeometry(1)
_UPRIGHT = {"cylinder": CylinderGeometry(1, 1), "cone": ConeGeometry(1, 1)}
_PLANE = MeshGeometry([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)], [0, 1, 2, 0, 2, 3])


@dataclass(frozen=True)
class Style:
    """What the instances of one draw call share."""

    geometry: Geometry
    transparent: bool
    texture_key: str | int | None
    texture: TextureLike | None = field(compare=False)


class Look(NamedTuple):
    style: Style
    instance: bytes  # one INSTANCE


class Drape(NamedTuple):
    """A deformable at one moment. Its matrix is at `middle`, and its instance shifts it back."""

    appearance: Appearance
    style: Style
    instance: bytes
    middle: NDArray[np.float32]


def mesh_look(mesh: Mesh, up: NDArray[Any]) -> Look:
    shape = _shape(primitive_of(mesh.geometry) or ("mesh", mesh.geometry))
    return _look(mesh, body_of(mesh), *shape, up, mesh.color, usable_texture(mesh))


def drape(node: Deformable, look: Appearance, former: Drape | None) -> Drape:
    """`former` saves the work, and a second warning, as far as nothing has changed."""
    surface = look.geometry
    if former is None or former.appearance != look:
        texture = usable_texture(node)
    elif former.style.geometry is surface:
        return former
    else:
        texture = former.style.texture
    color, middle = color_of(node, texture is not None), surface.vertices.mean(axis=0)
    style = Style(surface, color[3] < 1, texture_key(texture), texture)
    return Drape(look, style, _INSTANCE.pack(*color, *ONE, False, *-middle), middle)


def stand_ins(body: Bare, up: NDArray[Any]) -> Iterator[tuple[Node, Look]]:
    """The nodes to draw in place of the meshes that a body or a water lacks, and how."""
    if isinstance(body, Water):
        forms: list[tuple[Node, Form]] = [(one, one._drawcall.form) for one in colliders_of(body)]
        for node, form in forms or [(body, ("plane",))]:
            if node._drawcall.acts():
                yield node, _look(node, None, *_shape(form), up, _WATER)
        return
    if isinstance(body, Character):
        capsule = _shape(("capsule", body.radius, body.height - 2 * body.radius))
        yield body, _look(body, body, *capsule, up, shift=(0, body.height / 2, 0))
        return
    for collider in colliders_of(body):
        if body._drawcall.has_on(collider._drawcall):
            yield collider, _look(collider, body, *_shape(collider._drawcall.form), up)
    if isinstance(body, Vehicle):
        radius = body.definition.wheel_radius
        for wheel in body.wheels:
            if not has_mesh(wheel):
                yield wheel, _look(wheel, body, _tyre(body.up), (radius, radius, radius), up, _TYRE)


def highlighted(instances: NDArray[np.void], rows: NDArray[np.bool_]) -> NDArray[np.void]:
    lit = instances.copy()
    lit["color"][rows, :3] = 0.2 * lit["color"][rows, :3] + 0.8 * np.array(_HIGHLIGHT[:3])
    return lit


def owner_of(node: Node) -> Bare | None:
    """The body or the water that the node is, or is a part of."""
    place = node._drawcall
    owner = place if place.IS_OWNER else place.owner
    return owner.node if owner is not None and isinstance(owner.node, Bare) else None


def colliders_of(owner: Bare) -> list[Collider]:
    nodes = (place.node for place, _, _ in owner._drawcall.shapes(IDENTITY))
    return [node for node in nodes if isinstance(node, Collider)]


def has_mesh(top: Node) -> bool:
    """Whether a body or a wheel has a mesh of its own, even a hidden one."""
    stack = list(top.children)
    while stack:
        node = stack.pop()
        if isinstance(node, Mesh):
            return True
        if not node._drawcall.IS_OWNER and not isinstance(node, Wheel):
            stack += node.children
    return False


@lru_cache(maxsize=256)
def corners(geometry: Geometry) -> NDArray[np.float32]:
    """The eight corners of the box around a geometry."""
    low, high = geometry.vertices.min(axis=0), geometry.vertices.max(axis=0)
    return np.array(list(product(*zip(low, high, strict=True))))


def _look(
    node: Node,
    body: RigidBody | None,
    geometry: Geometry,
    size: Vec,
    up: NDArray[Any],
    color: Color | None = None,
    texture: TextureLike | None = None,
    shift: Vec = ZERO,
) -> Look:
    static = body is None or body.type == "static"
    ground = static and color is not _WATER and _is_ground(node, geometry, size, up)
    if color is None:
        color = (1, 1, 1, 1) if texture is not None else _GROUND if ground else color_for(body)
    style = Style(geometry, color[3] < 1, texture_key(texture), texture)
    return Look(style, _INSTANCE.pack(*color, *size, ground, *shift))


def _is_ground(node: Node, geometry: Geometry, size: Vec, up: NDArray[Any]) -> bool:
    basis = np.reshape(to_matrix(node._drawcall.world_transform()), (4, 4))[:3, :3]
    points = corners(geometry) * size @ basis
    _, middle, longest = np.sort(np.linalg.norm(points[[1, 2, 4]] - points[0], axis=1))
    return bool(middle >= _GROUND_SIDE and np.ptp(points @ up) < 0.3 * min(longest, 2 * middle))


def _shape(form: Form) -> tuple[Geometry, Vec]:
    """A geometry and a scale for it. Primitives of all sizes share one, and so one draw call."""
    match form:
        case ("box", x, y, z):
            return _BOX, (x, y, z)
        case ("sphere", radius):
            return _SPHERE, (radius, radius, radius)
        case ("capsule", radius, height):
            return _capsule(round(height / radius, 3)), (radius, radius, radius)
        case (name, radius, height):
            return _UPRIGHT[name], (radius, height, radius)
        case ("plane",):
            return _PLANE, (_PLANE_REACH, 1, _PLANE_REACH)
    return form[1], ONE


@lru_cache(maxsize=1024)
def _capsule(height: float) -> Geometry:
    return CapsuleGeometry(1, height)


@cache
def _tyre(up: str) -> Geometry:
    """A wheel of radius 1, about the axle of a car with this up axis."""
    drum = CylinderGeometry(1, 0.7)
    axes = [1, 2, 0] if up == "y" else [0, 1, 2]
    return MeshGeometry(drum.vertices[:, axes], drum.indices, normals=drum.normals[:, axes])
