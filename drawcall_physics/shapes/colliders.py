"""The nodes that give a body or a trigger its shape."""

from collections.abc import Container, Mapping
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drawcall_physics.attributes import KEEP, Keep
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import MAX_SIZE, MIN_SIZE
from drawcall_physics.math.transform import IDENTITY, Transform
from drawcall_physics.math.vector3 import Vector3, frozen_vector3
from drawcall_physics.runtime.configurable import Configurable
from drawcall_physics.runtime.settings import Flag, amended
from drawcall_physics.scene.geometry import Geometry, HeightFieldGeometry
from drawcall_physics.scene.node import Node, NodeOptions
from drawcall_physics.scene.place import Place
from drawcall_physics.shapes.material import (
    CollisionGroups,
    GroupsSetting,
    MaterialSetting,
    PhysicsMaterial,
)
from drawcall_physics.state.codec import stored_as

Approximation: TypeAlias = Literal["auto", "convex_hull", "convex_decomposition", "trimesh"]
Form: TypeAlias = tuple[Any, ...]
"""An unscaled shape: a primitive's name and dimensions, or a way to build one and a geometry."""

_RESIZE = "Call resize(...)."


class ColliderOptions(NodeOptions, total=False):
    """The keywords that every collider takes."""

    material: PhysicsMaterial | None
    collision_groups: CollisionGroups | None


@stored_as("collider settings")
class ColliderSettings(NamedTuple):
    material: MaterialSetting = None
    collision_groups: GroupsSetting = None
    enabled: Flag = True


_DEFAULTS = ColliderSettings()


class ColliderPlace(Configurable):
    __slots__ = ("form",)

    TRAITS = *Place.TRAITS, "form", "settings"

    settings: ColliderSettings

    def __init__(self, node: Any) -> None:
        Place.__init__(self, node)
        self.form: Form = ("plane",)
        self.settings = _DEFAULTS

    def recipe(self) -> Any:
        # Meshes have no settings, so the two are never taken for each other.
        return None if isinstance(self.form[-1], Geometry) else (self.form, self.settings)

    def set(self, **changes: Any) -> None:
        settings = amended(self.settings, self.node, **changes)
        self.reshape(*self.form)
        self.settings = settings

    def reshape(self, *form: Any) -> None:
        self.check_usable()
        if self.owner is not None:
            self.owner.part_changed(self, False)
        self.form = form

    def outline(self) -> tuple[Form, Transform]:
        return self.form, IDENTITY

    def ends_with(self, ended: Container[Place]) -> bool:
        return self.owner not in ended  # those of a disposed owner may be used again

    def validate_place(self, above: Transform, world: Transform, owner: Any) -> None:
        if owner is not None:
            self.validate_scale(world)

    def owner_changed(self) -> None:
        if self.owner is None:
            self.pinned = None


class Collider(Node, inner=ColliderPlace):
    """A shape that belongs to the nearest body or trigger above it. Several make a compound.

    material, collision_groups: if given, each replaces the owner's as a whole.

    A disabled one touches nothing and weighs nothing.

    >>> from drawcall_physics import BoxCollider, PhysicsMaterial, RigidBody
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> handle = BoxCollider((0.04, 0.5, 0.04))
    >>> steel = PhysicsMaterial(density=8000)
    >>> head = BoxCollider((0.1, 0.05, 0.05), position=(0, 0.275, 0), material=steel)
    >>> hammer = RigidBody().add(handle, head)
    >>> round(hammer.mass, 1)
    2.8
    """

    _drawcall: ColliderPlace

    def __init__(
        self,
        *,
        material: PhysicsMaterial | None = None,
        collision_groups: CollisionGroups | None = None,
        **node: Unpack[NodeOptions],
    ) -> None:
        if type(self) is Collider:
            raise TypeError("Collider has no shape. Use a subclass, such as BoxCollider.")
        if node:
            super().__init__(**node)
        if material is not None or collision_groups is not None:
            self._drawcall.set(material=material, collision_groups=collision_groups)

    @property
    def material(self) -> PhysicsMaterial | None:
        """Its own material, or None if it uses its body's."""
        return self._drawcall.settings.material

    @property
    def collision_groups(self) -> CollisionGroups | None:
        """Its own groups, or None if it uses its owner's."""
        return self._drawcall.settings.collision_groups

    def set_material(self, material: PhysicsMaterial | None) -> None:
        """Give it a material of its own; None returns to its body's."""
        self._drawcall.set(material=material)

    def set_collision_groups(self, collision_groups: CollisionGroups | None) -> None:
        """Give it groups of its own; None returns to its owner's."""
        self._drawcall.set(collision_groups=collision_groups)


class BoxCollider(Collider):
    """A box, centred on its origin. `size` is its full extent along x, y and z (m)."""

    _ADVICE: ClassVar[Mapping[str, str]] = {"size": _RESIZE}

    def __init__(self, size: VectorLike = (1, 1, 1), **options: Unpack[ColliderOptions]) -> None:
        if options:
            super().__init__(**options)
        self._drawcall.form = _box(size, self)

    @property
    def size(self) -> Vector3:
        """The full extents before scale (m)."""
        return frozen_vector3(self._drawcall.form[1:])

    def resize(self, *, size: VectorLike | Keep = KEEP) -> None:
        """Change the full extents (m)."""
        self._drawcall.reshape(*(self._drawcall.form if size is KEEP else _box(size, self)))


class _RoundCollider(Collider):
    _ADVICE: ClassVar[Mapping[str, str]] = {"radius": _RESIZE}

    @property
    def radius(self) -> float:
        """The radius before scale (m)."""
        return float(self._drawcall.form[1])


class SphereCollider(_RoundCollider):
    """A ball of `radius` (m), centred on its origin."""

    def __init__(self, radius: float = 0.5, **options: Unpack[ColliderOptions]) -> None:
        if options:
            super().__init__(**options)
        self._drawcall.form = "sphere", checks.length(radius, "radius", self)

    def resize(self, *, radius: float | Keep = KEEP) -> None:
        """Change the radius (m)."""
        radius = self.radius if radius is KEEP else radius
        self._drawcall.reshape("sphere", checks.length(radius, "radius", self))


class _UprightCollider(_RoundCollider):
    _ADVICE: ClassVar[Mapping[str, str]] = {"height": _RESIZE}

    def __init__(
        self, radius: float = 0.5, height: float = 1, **options: Unpack[ColliderOptions]
    ) -> None:
        super().__init__(**options)
        self._drawcall.form = _upright(radius, height, self)

    @property
    def height(self) -> float:
        """The height along y before scale (m)."""
        return float(self._drawcall.form[2])

    def resize(self, *, radius: float | Keep = KEEP, height: float | Keep = KEEP) -> None:
        """Change the radius, the height or both (m)."""
        radius = self.radius if radius is KEEP else radius
        self._drawcall.reshape(*_upright(radius, self.height if height is KEEP else height, self))


class CapsuleCollider(_UprightCollider):
    """A capsule along y, centred on its origin. `height` (m) leaves out the two caps."""


class CylinderCollider(_UprightCollider):
    """A cylinder along y, centred on its origin, of `radius` and `height` (m)."""


class ConeCollider(_UprightCollider):
    """A cone along y with its tip up, of `radius` and `height` (m). Its origin is halfway up."""


class PlaneCollider(Collider):
    """The endless solid below its local y = 0. It cannot be part of a moving body."""


class HeightFieldCollider(Collider):
    """Terrain from a grid, centred on its origin. It cannot be part of a dynamic body.

    heights: in m, as `heights[row, column]`, with rows along +z and columns along +x.
    size: the full extent along x and z (m).
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {"heights": _RESIZE, "size": _RESIZE}

    def __init__(
        self, heights: ArrayLike, size: VectorLike, **options: Unpack[ColliderOptions]
    ) -> None:
        super().__init__(**options)
        self.resize(heights=heights, size=size)

    @property
    def heights(self) -> NDArray[np.float32]:
        """The read-only grid of heights before scale (m)."""
        geometry: HeightFieldGeometry = self._drawcall.form[1]
        return geometry.heights

    @property
    def size(self) -> tuple[float, float]:
        """The full extent along x and z before scale (m)."""
        geometry: HeightFieldGeometry = self._drawcall.form[1]
        return geometry.size

    def resize(self, *, heights: ArrayLike | Keep = KEEP, size: VectorLike | Keep = KEEP) -> None:
        """Change the heights, the extent or both (m)."""
        try:
            geometry = HeightFieldGeometry(
                self.heights if heights is KEEP else heights, self.size if size is KEEP else size
            )
        except ValidationError as error:
            raise ValidationError(str(error), self) from None
        self._drawcall.reshape("height_field", geometry)


class MeshCollider(Collider):
    """A shape made from a geometry's triangles.

    approximation: "convex_hull" wraps them; "convex_decomposition" keeps hollows, as several
        hulls; "trimesh" is the surface itself, which a dynamic body cannot have. "auto" is the
        surface on a body that is not dynamic. On a dynamic body or a trigger it keeps hollows,
        unless the hull is within 5% of the mesh's volume. Bare points are always their hull.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {"approximation": "Call set_geometry(...)."}

    def __init__(
        self,
        geometry: Geometry,
        approximation: Approximation = "auto",
        **options: Unpack[ColliderOptions],
    ) -> None:
        super().__init__(**options)
        self.set_geometry(geometry, approximation)

    @property
    def geometry(self) -> Geometry:
        """The geometry that the shape is made from."""
        geometry: Geometry = self._drawcall.form[1]
        return geometry

    @property
    def approximation(self) -> Approximation:
        """How the shape is made from the geometry."""
        approximation: Approximation = self._drawcall.form[0]
        return approximation

    def set_geometry(self, geometry: Geometry, approximation: Approximation | Keep = KEEP) -> None:
        """Change the geometry, and the approximation if one is given."""
        chosen = self.approximation if approximation is KEEP else approximation
        self._drawcall.reshape(
            checks.choice(chosen, "approximation", get_args(Approximation), self),
            checks.instance(geometry, "geometry", Geometry, self),
        )


def _box(size: VectorLike, node: Collider) -> Form:
    x, y, z = checks.vector(size, "size", node, MAX_SIZE)
    if x < MIN_SIZE or y < MIN_SIZE or z < MIN_SIZE:
        checks.length(min(x, y, z), "each side of size", node)
    return "box", x, y, z


def _upright(radius: float, height: float, node: Collider) -> Form:
    if isinstance(node, CapsuleCollider):
        shape, height = "capsule", checks.number(height, "height", node, 0, MAX_SIZE)
    else:
        shape = "cone" if isinstance(node, ConeCollider) else "cylinder"
        height = checks.length(height, "height", node)
    return shape, checks.length(radius, "radius", node), height
