"""ForceField and Water: triggers that act on what is in them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Unpack

from drawcall_physics.attributes import KEEP, Keep
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import MAX_COEFFICIENT, MAX_COORDINATE, MAX_SPEED, MIN_SIZE
from drawcall_physics.math.transform import IDENTITY, ZERO, Vec
from drawcall_physics.math.vector3 import Vector3, frozen_vector3
from drawcall_physics.runtime.backend import FieldBackend
from drawcall_physics.runtime.settings import NOT_NONE, Flag, number, vector
from drawcall_physics.scene.node import Placement
from drawcall_physics.shapes.material import CollisionGroups, GroupsSetting, masks
from drawcall_physics.state.codec import stored_as
from drawcall_physics.triggers.trigger import Trigger, TriggerMember

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

_MAX_DENSITY = 1e9  # kg/m³
_Speed = Annotated[Vec, vector(MAX_SPEED), NOT_NONE]


@stored_as("force field settings")
class ForceFieldSettings(NamedTuple):
    collision_groups: GroupsSetting = None
    enabled: Flag = True
    gravity: _Speed = ZERO
    pull: Annotated[float, number(-MAX_SPEED, MAX_SPEED), NOT_NONE] = 0.0
    pull_radius: Annotated[float | None, number(MIN_SIZE, MAX_COORDINATE)] = None
    replace_gravity: Flag = False
    wind: Annotated[Vec | None, vector(MAX_SPEED)] = None

    def effect(self, mirror: Vec) -> tuple[Any, ...]:
        gravity, wind = tf.times(self.gravity, mirror), self.wind and tf.times(self.wind, mirror)
        return gravity, self.pull, self.pull_radius, self.replace_gravity, wind


@stored_as("water settings")
class WaterSettings(NamedTuple):
    collision_groups: GroupsSetting = None
    enabled: Flag = True
    density: Annotated[float, number(0, _MAX_DENSITY), NOT_NONE] = 1000.0
    drag: Annotated[float, number(0, MAX_COEFFICIENT), NOT_NONE] = 1.0
    flow: _Speed = ZERO

    def effect(self, mirror: Vec) -> tuple[Any, ...]:
        return self.density, self.drag, tf.times(self.flow, mirror), (0.0, mirror[1], 0.0)


class FieldMember(TriggerMember):
    __slots__ = ()

    settings: Any

    def show_to_queries(self) -> None:
        super().show_to_queries()
        effect = self.settings.effect(tf.signs(self.world_scale()[2])) if self.acts() else None
        is_bounded = self.description().parts or self.find_shapes(IDENTITY)[0]
        everywhere = None if is_bounded else masks(self.settings.collision_groups)
        engine = self.registry.engine_as(FieldBackend, self.node)
        engine.set_field(self.id, effect, everywhere, self.owner and self.owner.id)


class ForceFieldMember(FieldMember):
    __slots__ = ()

    kind = "force field"
    DEFAULTS = ForceFieldSettings()
    settings: ForceFieldSettings


class WaterMember(FieldMember):
    __slots__ = ()

    kind = "water"
    DEFAULTS = WaterSettings()
    settings: WaterSettings


class ForceField(Trigger, inner=ForceFieldMember):
    """Gravity and wind for what its colliders overlap, or for everything if it has no collider.

    Fields add up. Vectors are in its own axes, and set_field describes the arguments.

    >>> from drawcall_physics import ForceField, RigidBody, SphereCollider
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> moon = ForceField(gravity=(0, -1.62, 0), replace_gravity=True).add(SphereCollider(50))
    >>> rock = RigidBody().add(SphereCollider(0.1))
    >>> world.step(60)
    >>> round(rock.get_velocity().linear.y, 1)
    -1.6
    """

    _ADVICE = dict.fromkeys(ForceFieldSettings._fields[2:], "Call set_field(...).")
    _drawcall: ForceFieldMember

    def __init__(
        self,
        *,
        gravity: VectorLike = (0, 0, 0),
        pull: float = 0,
        pull_radius: float | None = None,
        replace_gravity: bool = False,
        wind: VectorLike | None = None,
        collision_groups: CollisionGroups | None = None,
        enabled: bool = True,
        world: PhysicsWorld | None = None,
        **node: Unpack[Placement],
    ) -> None:
        super(Trigger, self).__init__(**node)
        self._drawcall.begin(
            world,
            collision_groups=collision_groups,
            enabled=enabled,
            gravity=gravity,
            pull=pull,
            pull_radius=pull_radius,
            replace_gravity=replace_gravity,
            wind=wind,
        )

    @property
    def gravity(self) -> Vector3:
        """Its uniform acceleration, in its own axes (m/s²)."""
        return frozen_vector3(self._drawcall.settings.gravity)

    @property
    def pull(self) -> float:
        """Its acceleration towards its origin (m/s²)."""
        return self._drawcall.settings.pull

    @property
    def pull_radius(self) -> float | None:
        """Where the pull is strongest (m), or None if it is the same at any distance."""
        return self._drawcall.settings.pull_radius

    @property
    def replace_gravity(self) -> bool:
        """Whether what is in it loses the world's gravity."""
        return self._drawcall.settings.replace_gravity

    @property
    def wind(self) -> Vector3 | None:
        """The velocity of its air, in its own axes (m/s), or None if it has no air."""
        wind = self._drawcall.settings.wind
        return None if wind is None else frozen_vector3(wind)

    def set_field(
        self,
        *,
        gravity: VectorLike | Keep = KEEP,
        pull: float | Keep = KEEP,
        pull_radius: float | Keep | None = KEEP,
        replace_gravity: bool | Keep = KEEP,
        wind: VectorLike | Keep | None = KEEP,
    ) -> None:
        """Change these settings, keep the omitted ones, and wake the bodies in it.

        gravity: a uniform acceleration (m/s²).
        pull: an acceleration towards its origin (m/s²). Below 0 it repels.
        pull_radius: R (m) makes that pull·(R/r)² outside R and pull·r/R inside, as a planet's.
        replace_gravity: whether what is in it loses the world's gravity.
        wind: pushes dynamic bodies with 0.6125·A·|u|·u, where u is the wind (m/s) less their
            velocity, and A their volume to the power 2/3. (0, 0, 0) is still air, and None no air.
        """
        self._drawcall.set(
            gravity=gravity,
            pull=pull,
            pull_radius=pull_radius,
            replace_gravity=replace_gravity,
            wind=wind,
        )


class Water(Trigger, inner=WaterMember):
    """Floats and drags the dynamic bodies that its colliders overlap, or all if it has none.

    Its surface is its own plane y = 0. set_fluid describes the arguments.

    >>> from drawcall_physics import BoxCollider, RigidBody, Water
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> sea = Water()
    >>> raft = RigidBody(mass=500).add(BoxCollider((2, 0.5, 2)))
    >>> world.step(1200)
    >>> round(sea.get_submerged_volume(raft), 2)  # 500 kg of water, in m³
    0.5
    """

    _ADVICE = dict.fromkeys(WaterSettings._fields[2:], "Call set_fluid(...).")
    _drawcall: WaterMember

    def __init__(
        self,
        *,
        density: float = 1000,
        drag: float = 1,
        flow: VectorLike = (0, 0, 0),
        collision_groups: CollisionGroups | None = None,
        enabled: bool = True,
        world: PhysicsWorld | None = None,
        **node: Unpack[Placement],
    ) -> None:
        super(Trigger, self).__init__(**node)
        fluid = {"density": density, "drag": drag, "flow": flow}
        self._drawcall.begin(world, collision_groups=collision_groups, enabled=enabled, **fluid)

    @property
    def density(self) -> float:
        """The fluid's density (kg/m³)."""
        return self._drawcall.settings.density

    @property
    def drag(self) -> float:
        """How strongly each displaced kilogram resists motion through the fluid (1/s)."""
        return self._drawcall.settings.drag

    @property
    def flow(self) -> Vector3:
        """The velocity of its current, in its own axes (m/s)."""
        return frozen_vector3(self._drawcall.settings.flow)

    def set_fluid(
        self,
        *,
        density: float | Keep = KEEP,
        drag: float | Keep = KEEP,
        flow: VectorLike | Keep = KEEP,
    ) -> None:
        """Change these settings, keep the omitted ones, and wake the bodies in it.

        density: kg/m³. A body is lifted by the weight of the fluid that it displaces.
        drag: each displaced kilogram pulls with drag (1/s) times the flow less its own velocity.
        flow: the current, in its own axes (m/s).
        """
        self._drawcall.set(density=density, drag=drag, flow=flow)

    def get_submerged_volume(self, body: RigidBody) -> float:
        """The body's volume below the surface now (m³), or 0 if it is not in this water."""
        own, other = self._drawcall, checks.instance(body, "body", RigidBody, self)._drawcall
        own.check_usable()
        own.registry.check_member(other)
        own.registry.show_to_queries()
        return own.registry.engine_as(FieldBackend).submerged_volume(own.id, *other.as_probe())
