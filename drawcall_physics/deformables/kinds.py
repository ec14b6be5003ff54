"""Rope, Cloth and SoftBody."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from drawcall_physics.attributes import PASS_TO_CONSTRUCTOR
from drawcall_physics.deformables import meshing
from drawcall_physics.deformables.backend import DeformableBackend
from drawcall_physics.deformables.deformable import Deformable, DeformableOptions
from drawcall_physics.deformables.member import DeformableMember, TearEvent
from drawcall_physics.deformables.meshing import Form, Skin
from drawcall_physics.deformables.settings import DeformableSettings
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.transform import Vec
from drawcall_physics.math.vector3 import Vector3, frozen_vector3
from drawcall_physics.runtime.backend import TEAR, Floats, Triangles
from drawcall_physics.runtime.listeners import Unsubscribe
from drawcall_physics.runtime.settings import amended
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.scene.tessellation import smooth_normals
from drawcall_physics.shapes.material import DEFAULT_MATERIAL
from drawcall_physics.shapes.owner import digest

_CLOTH = 0.2  # kg/m²
_SKIN = 0.002  # m, by which a solid keeps clear of what it touches
_STOUTEST = 0.8  # a rope's radius in segments, beyond which it would push itself apart


class RopeMember(DeformableMember):
    __slots__ = ("points", "segments")

    kind = "rope"
    TRAITS: ClassVar[tuple[str, ...]] = *DeformableMember.TRAITS, "points", "segments"

    points: tuple[Vec, ...]
    segments: int

    def make_form(self, engine: DeformableBackend) -> Form:
        return meshing.rope(engine, self.points, self.segments, self.node)

    def shape_digest(self) -> Any:
        return self.segments, self.points

    def substance(self, settings: DeformableSettings, measure: float) -> tuple[float, float, float]:
        radius, segment = settings.radius, measure / self.segments
        if settings.self_collision and radius > _STOUTEST * segment and self.segments > 2:
            raise ValidationError(
                f"with a radius of {radius:g} m and segments of {segment:.3g} m, it would push "
                "itself apart. Use fewer segments or a smaller radius, or self_collision=False.",
                self.node,
            )
        if settings.tear_force is not None and self.segments < 2:
            raise ValidationError("a rope tears between segments. Give it two or more.", self.node)
        density = (settings.material or DEFAULT_MATERIAL).density
        return settings.stiffness, radius, density * math.pi * radius**2 * measure

    def surface(self, elements: Triangles, origins: Triangles) -> tuple[Any, Any]:
        return meshing.tube(elements, origins)


class ClothMember(DeformableMember):
    __slots__ = ("geometry",)

    kind = "cloth"
    TRAITS: ClassVar[tuple[str, ...]] = *DeformableMember.TRAITS, "geometry"

    geometry: Geometry

    def make_form(self, engine: DeformableBackend) -> Form:
        return meshing.cloth(engine, self.geometry, self.node)

    def shape_digest(self) -> Any:
        return digest(self.geometry)

    def substance(self, settings: DeformableSettings, measure: float) -> tuple[float, float, float]:
        return settings.stiffness, settings.thickness / 2, _CLOTH * measure

    def surface(self, elements: Triangles, origins: Triangles) -> tuple[Any, Any]:
        return elements, None if self.geometry.uvs is None else self.geometry.uvs[origins]


class SoftBodyMember(DeformableMember):
    __slots__ = ("cell_size", "geometry")

    kind = "soft body"
    TRAITS: ClassVar[tuple[str, ...]] = *DeformableMember.TRAITS, "geometry", "cell_size"

    geometry: Geometry
    cell_size: float | None

    def make_form(self, engine: DeformableBackend) -> Form:
        return meshing.solid(engine, self.geometry, self.cell_size, self.node)

    def shape_digest(self) -> Any:
        return digest(self.geometry), self.cell_size or 0

    def substance(self, settings: DeformableSettings, measure: float) -> tuple[float, float, float]:
        density = (settings.material or DEFAULT_MATERIAL).density
        return settings.youngs_modulus, _SKIN, density * measure

    def skin(self) -> Skin:
        skin = self.made_form().skin
        assert skin is not None
        return skin

    def surface(self, elements: Triangles, origins: Triangles) -> tuple[Any, Any]:
        _, _, indices, uvs = self.skin()
        return indices[:, ::-1] if tf.is_left_handed(self.world_transform()[2]) else indices, uvs

    def vertices(self, alpha: float) -> Floats:
        return super().vertices(alpha)[self.skin().welds]

    def normals(self) -> Floats:
        vertices, creases = self.vertices(1), self.skin().creases
        shared = np.empty((creases.max() + 1, 3))
        shared[creases] = vertices
        return smooth_normals(shared, creases[self.drawn().indices])[creases].astype(np.float32)


class _Pliant(Deformable):
    """What ropes and cloth share: they bend, feel the air, and may tear."""

    _ADVICE: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("stiffness", "bending", "drag", "tear_force"), PASS_TO_CONSTRUCTOR
    )

    @property
    def stiffness(self) -> float:
        """Its resistance to stretching: N per unit strain for a rope, N/m per edge for cloth."""
        return self._drawcall.settings.stiffness

    @property
    def bending(self) -> float:
        """How stiffly it folds, from 0 to 1."""
        return self._drawcall.settings.bending

    @property
    def drag(self) -> float:
        """Its drag coefficient across the wind."""
        return self._drawcall.settings.drag

    @property
    def tear_force(self) -> float | None:
        """The pull (N) above which an edge parts, or None."""
        return self._drawcall.settings.tear_force

    @property
    def wind(self) -> Vector3:
        """The velocity of the air around it (m/s), in world axes."""
        return frozen_vector3(self._drawcall.settings.wind)

    def set_wind(self, velocity: VectorLike | None) -> None:
        """Set the velocity of the air (m/s, world axes). That of any ForceField is added."""
        self._drawcall.set(wind=velocity)

    def on_tear(self, callback: Callable[[TearEvent], object]) -> Unsubscribe:
        """Call `callback(event)` after each step in which it tore."""
        return self._drawcall.listen(TEAR, callback)


class Rope(_Pliant, inner=RopeMember):
    """`segments + 1` particles, evenly along the polyline `points`. It is drawn as a tube.

    radius: m, whatever the node's scale.
    stiffness: N per unit strain.
    bending: its resistance to folding, from 0 to 1. Tune it by eye: it is no physical modulus.
    drag: its drag coefficient across the wind.
    tear_force: the pull (N) above which it parts.

    >>> from drawcall_physics import Attachment, Rope
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> rope = Rope([(0, 3, 0), (0, 1, 0)], mass=0.5)
    >>> pin = Attachment(None, rope, 0)
    >>> world.step(60)
    >>> round(pin.get_reaction().force.y, 1)  # its weight, in N
    4.9
    """

    _ADVICE: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("segments", "radius"), PASS_TO_CONSTRUCTOR
    )
    _drawcall: RopeMember

    def __init__(
        self,
        points: ArrayLike,
        *,
        segments: int = 20,
        radius: float = 0.01,
        stiffness: float = math.inf,
        bending: float = 0,
        drag: float = 1,
        tear_force: float | None = None,
        **options: Unpack[DeformableOptions],
    ) -> None:
        own, self.name = self._drawcall, options.get("name", "")  # for errors
        corners = checks.array(points, "points", (None, 3), self)
        if len(corners) < 2:
            raise ValidationError(f"a rope needs two or more points, got {len(corners)}.", self)
        meshing.check_count(len(corners), "its points", "Give fewer.", self)
        own.points = tuple((x, y, z) for x, y, z in corners.tolist())
        own.segments = checks.integer(segments, "segments", self, 1)
        own.settings = amended(
            own.settings,
            self,
            radius=radius,
            stiffness=stiffness,
            bending=bending,
            drag=drag,
            tear_force=tear_force,
        )
        super().__init__(**options)

    @property
    def segments(self) -> int:
        """How many segments it has."""
        return self._drawcall.segments

    @property
    def radius(self) -> float:
        """The radius of its tube (m)."""
        return self._drawcall.settings.radius


class Cloth(_Pliant, inner=ClothMember):
    """A sheet whose particles are the geometry's vertices, in order. Coincident ones move as one.

    thickness: m. With `self_collision`, contacts use at most 0.7 times the mean edge length.
    stiffness: N/m of each edge.
    bending: its resistance to folding, from 0 to 1. Tune it by eye: it is no physical modulus.
    drag: its drag coefficient across the wind.
    tear_force: the pull (N) above which an edge parts.

    >>> from drawcall_physics import Attachment, Cloth, PlaneGeometry
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> sheet = Cloth(PlaneGeometry(1, 1, segments=(8, 8)), position=(0, 2, 0), linear_damping=3)
    >>> rail = Attachment(None, sheet, slice(0, 9))  # the first row of vertices
    >>> world.step(180)  # it swings down, and hangs
    >>> round(sheet.world_center_of_mass.y, 1)
    1.5
    """

    _ADVICE: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("geometry", "thickness"), PASS_TO_CONSTRUCTOR
    )
    _drawcall: ClothMember

    def __init__(
        self,
        geometry: Geometry,
        *,
        thickness: float = 0.01,
        stiffness: float = math.inf,
        bending: float = 0.1,
        drag: float = 1,
        tear_force: float | None = None,
        **options: Unpack[DeformableOptions],
    ) -> None:
        own, self.name = self._drawcall, options.get("name", "")  # for errors
        own.geometry = checks.instance(geometry, "geometry", Geometry, self)
        own.settings = amended(
            own.settings,
            self,
            thickness=thickness,
            stiffness=stiffness,
            bending=bending,
            drag=drag,
            tear_force=tear_force,
        )
        super().__init__(**options)

    @property
    def geometry(self) -> Geometry:
        """Its shape at rest, in the node's frame."""
        return self._drawcall.geometry

    @property
    def thickness(self) -> float:
        """The distance between its two faces (m)."""
        return self._drawcall.settings.thickness


class SoftBody(Deformable, inner=SoftBodyMember):
    """An elastic solid: a closed geometry, filled with cells whose corners are its particles.

    It is drawn as that geometry, whose triangles are split where they are much larger than a cell.

    youngs_modulus: Pa. Jelly has about 1e4, foam 1e5 and rubber 1e6.
    poisson_ratio: from 0 to 0.499, at which it keeps its volume.
    cell_size: in the geometry's units; by default a quarter of its longest side.

    >>> from drawcall_physics import BoxGeometry, PlaneCollider, RigidBody, SoftBody
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> ground = RigidBody(type="static").add(PlaneCollider())
    >>> jelly = SoftBody(BoxGeometry(0.4, 0.4, 0.4), youngs_modulus=2e4, position=(0, 0.2, 0))
    >>> world.step(60)
    >>> jelly.world_center_of_mass.y < 0.2  # it sags under its own weight
    True
    """

    _ADVICE: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("geometry", "youngs_modulus", "poisson_ratio", "cell_size"), PASS_TO_CONSTRUCTOR
    )
    _drawcall: SoftBodyMember

    def __init__(
        self,
        geometry: Geometry,
        *,
        youngs_modulus: float = 1e5,
        poisson_ratio: float = 0.4,
        cell_size: float | None = None,
        **options: Unpack[DeformableOptions],
    ) -> None:
        own, self.name = self._drawcall, options.get("name", "")  # for errors
        own.geometry = checks.instance(geometry, "geometry", Geometry, self)
        own.cell_size = None if cell_size is None else checks.length(cell_size, "cell_size", self)
        own.settings = amended(
            own.settings, self, youngs_modulus=youngs_modulus, poisson_ratio=poisson_ratio
        )
        super().__init__(**options)

    @property
    def geometry(self) -> Geometry:
        """Its shape at rest, in the node's frame."""
        return self._drawcall.geometry

    @property
    def youngs_modulus(self) -> float:
        """The stress (Pa) for each unit of strain."""
        return self._drawcall.settings.youngs_modulus

    @property
    def poisson_ratio(self) -> float:
        """How much it widens for each unit by which it is shortened."""
        return self._drawcall.settings.poisson_ratio

    @property
    def cell_size(self) -> float | None:
        """The size of its cells in the geometry's units, or None if none was given."""
        return self._drawcall.cell_size
