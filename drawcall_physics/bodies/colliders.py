"""The nodes that give a body or a trigger its shape."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drawcall_physics.attributes import KEEP, Keep
from drawcall_physics.bodies.material import (
    CollisionGroups,
    PhysicsMaterial,
    checked_groups,
    checked_material,
)
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import MAX_SIZE, MIN_SIZE
from drawcall_physics.math.transform import Transform
from drawcall_physics.math.vector3 import Vector3, frozen_vector3
from drawcall_physics.registry import PhysicsNode
from drawcall_physics.scene.geometry import Geometry, HeightFieldGeometry
from drawcall_physics.scene.node import NodeOptions

Approximation: TypeAlias = Literal["convex_hull", "convex_decomposition", "trimesh"]
Form: TypeAlias = tuple[Any, ...]
"""An unscaled shape: a primitive's name and dimensions, or a way to build one and a geometry."""

_RESIZE = "Call resize(...)."


class ColliderOptions(NodeOptions, total=False):
    """The keywords that every collider takes."""

    material: PhysicsMaterial | None
    collision_groups: CollisionGroups | None


class ColliderSettings(NamedTuple):
    material: PhysicsMaterial | None = None
    collision_groups: CollisionGroups | None = None
    enabled: bool = True


class Collider(PhysicsNode):
    """A shape that belongs to the nearest body or trigger above it. Several make a compound.

    material, collision_groups: if given, each replaces the owner's as a whole.
    """

    _settings = ColliderSettings()
    _form: Form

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
            self._settings = ColliderSettings(
                checked_material(material, self), checked_groups(collision_groups, self)
            )

    @property
    def material(self) -> PhysicsMaterial | None:
        """Its own material, or None if it uses its body's."""
        return self._settings.material

    @property
    def collision_groups(self) -> CollisionGroups | None:
        """Its own groups, or None if it uses its owner's."""
        return self._settings.collision_groups

    @property
    def enabled(self) -> bool:
        """Whether it collides and has mass."""
        return self._settings.enabled

    def set_material(self, material: PhysicsMaterial | None) -> None:
        """Give it a material of its own; None returns to its body's."""
        self._configure(self._settings._replace(material=checked_material(material, self)))

    def set_collision_groups(self, collision_groups: CollisionGroups | None) -> None:
        """Give it groups of its own; None returns to its owner's."""
        groups = checked_groups(collision_groups, self)
        self._configure(self._settings._replace(collision_groups=groups))

    def set_enabled(self, enabled: bool) -> None:
        """A disabled collider touches nothing and weighs nothing."""
        self._configure(self._settings._replace(enabled=checks.flag(enabled, "enabled", self)))

    def dispose(self) -> None:
        """Take it from its owner for good. A second call does nothing."""
        if not self._disposed:
            self._check_usable()
            self._detach()
            self._disposed = True

    def _recipe(self) -> Any:
        # Meshes have no settings, so the two are never taken for each other.
        return None if isinstance(self._form[-1], Geometry) else (self._form, self._settings)

    def _configure(self, settings: ColliderSettings) -> None:
        self._announce_edit()
        self._settings = settings

    def _reshape(self, *form: Any) -> None:
        self._announce_edit()
        self._form = form

    def _announce_edit(self) -> None:
        self._check_usable()
        if self._host is not None:
            self._host._part_changed(self, False)

    def _vet_place(self, above: Transform, world: Transform, host: Any) -> None:
        if host is not None:
            self._vet_scale(world)

    def _host_changed(self) -> None:
        if self._host is None:
            self._pinned = None


class BoxCollider(Collider):
    """A box, centred on its origin. `size` is its full extent along x, y and z (m)."""

    _ADVICE: ClassVar[Mapping[str, str]] = {"size": _RESIZE}

    def __init__(self, size: VectorLike = (1, 1, 1), **options: Unpack[ColliderOptions]) -> None:
        super().__init__(**options)
        self._form = self._box(size)

    @property
    def size(self) -> Vector3:
        """The full extents before scale (m)."""
        return frozen_vector3(self._form[1:])

    def resize(self, *, size: VectorLike | Keep = KEEP) -> None:
        """Change the full extents (m)."""
        self._reshape(*(self._form if size is KEEP else self._box(size)))

    def _box(self, size: VectorLike) -> Form:
        x, y, z = checks.vector(size, "size", self, MAX_SIZE)
        if x < MIN_SIZE or y < MIN_SIZE or z < MIN_SIZE:
            checks.length(min(x, y, z), "each side of size", self)
        return "box", x, y, z


class _RoundCollider(Collider):
    _ADVICE: ClassVar[Mapping[str, str]] = {"radius": _RESIZE}

    @property
    def radius(self) -> float:
        """The radius before scale (m)."""
        return float(self._form[1])


class SphereCollider(_RoundCollider):
    """A ball of `radius` (m), centred on its origin."""

    def __init__(self, radius: float = 0.5, **options: Unpack[ColliderOptions]) -> None:
        super().__init__(**options)
        self._form = "sphere", checks.length(radius, "radius", self)

    def resize(self, *, radius: float | Keep = KEEP) -> None:
        """Change the radius (m)."""
        radius = self.radius if radius is KEEP else radius
        self._reshape("sphere", checks.length(radius, "radius", self))


class _UprightCollider(_RoundCollider):
    _ADVICE: ClassVar[Mapping[str, str]] = {"height": _RESIZE}
    _SHAPE: ClassVar[str]

    def __init__(
        self, radius: float = 0.5, height: float = 1, **options: Unpack[ColliderOptions]
    ) -> None:
        super().__init__(**options)
        self._form = self._upright(radius, height)

    @property
    def height(self) -> float:
        """The height along y before scale (m)."""
        return float(self._form[2])

    def resize(self, *, radius: float | Keep = KEEP, height: float | Keep = KEEP) -> None:
        """Change the radius, the height or both (m)."""
        radius = self.radius if radius is KEEP else radius
        self._reshape(*self._upright(radius, self.height if height is KEEP else height))

    def _upright(self, radius: float, height: float) -> Form:
        if self._SHAPE == "capsule":
            height = checks.number(height, "height", self, 0, MAX_SIZE)
        else:
            height = checks.length(height, "height", self)
        return self._SHAPE, checks.length(radius, "radius", self), height


class CapsuleCollider(_UprightCollider):
    """A capsule along y, centred on its origin. `height` (m) leaves out the two caps."""

    _SHAPE = "capsule"


class CylinderCollider(_UprightCollider):
    """A cylinder along y, centred on its origin, of `radius` and `height` (m)."""

    _SHAPE = "cylinder"


class ConeCollider(_UprightCollider):
    """A cone along y with its tip up, of `radius` and `height` (m). Its origin is halfway up."""

    _SHAPE = "cone"


class PlaneCollider(Collider):
    """The endless solid below its local y = 0. It cannot be part of a moving body."""

    _form = ("plane",)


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
        geometry: HeightFieldGeometry = self._form[1]
        return geometry.heights

    @property
    def size(self) -> tuple[float, float]:
        """The full extent along x and z before scale (m)."""
        geometry: HeightFieldGeometry = self._form[1]
        return geometry.size

    def resize(self, *, heights: ArrayLike | Keep = KEEP, size: VectorLike | Keep = KEEP) -> None:
        """Change the heights, the extent or both (m)."""
        try:
            geometry = HeightFieldGeometry(
                self.heights if heights is KEEP else heights, self.size if size is KEEP else size
            )
        except ValidationError as error:
            raise ValidationError(str(error), self) from None
        self._reshape("height_field", geometry)


class MeshCollider(Collider):
    """A shape made from a geometry's triangles.

    approximation: "convex_hull" wraps them; "convex_decomposition" keeps hollows, as several
        hulls; "trimesh" is the surface itself, which a dynamic body cannot have.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {"approximation": "Call set_geometry(...)."}

    def __init__(
        self,
        geometry: Geometry,
        approximation: Approximation = "convex_hull",
        **options: Unpack[ColliderOptions],
    ) -> None:
        super().__init__(**options)
        self.set_geometry(geometry, approximation)

    @property
    def geometry(self) -> Geometry:
        """The geometry that the shape is made from."""
        geometry: Geometry = self._form[1]
        return geometry

    @property
    def approximation(self) -> Approximation:
        """How the shape is made from the geometry."""
        approximation: Approximation = self._form[0]
        return approximation

    def set_geometry(self, geometry: Geometry, approximation: Approximation | Keep = KEEP) -> None:
        """Change the geometry, and the approximation if one is given."""
        chosen = self.approximation if approximation is KEEP else approximation
        self._reshape(
            checks.choice(chosen, "approximation", get_args(Approximation), self),
            checks.instance(geometry, "geometry", Geometry, self),
        )
