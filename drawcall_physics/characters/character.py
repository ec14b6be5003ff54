"""Character: a capsule that walks."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, Unpack

from drawcall_physics.attributes import unknown_keyword
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.settings import BodySettings
from drawcall_physics.characters.member import (
    CEILING,
    GROUND,
    WALL,
    CharacterControls,
    CharacterMember,
)
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import MAX_SPEED, MIN_MASS
from drawcall_physics.math.vector3 import Vector3, frozen_vector3
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.runtime.settings import amended
from drawcall_physics.scene.node import Placement
from drawcall_physics.shapes.colliders import CapsuleCollider
from drawcall_physics.shapes.material import CollisionGroups, PhysicsMaterial

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

_SMALLEST, _LARGEST = 0.01, 1000  # m; the controller's tolerances are about a millimetre


class Character(RigidBody, inner=CharacterMember):
    """A capsule that walks, climbs steps and slopes, jumps, rides platforms and pushes things.

    Its origin is at its feet, and it stands upright against the gravity at its place. Meshes below
    it are only drawn. Forces, impulses and set_velocity throw it, on top of its walking; an angular
    velocity turns it about its own axis. Setting the velocity that was read changes nothing.

    radius, height: m. The height includes both caps.
    step_height: the highest step that it climbs or comes down without falling (m).
    max_slope: the steepest ground that it can stand on (rad).
    mass: kg. It weighs on dynamic floors, and shares momentum with the bodies that hit it.
    strength: the most that it pushes dynamic bodies with (N).

    The other arguments are described at their `set_*` methods.

    >>> from drawcall_physics import Character, PlaneCollider, RigidBody
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> ground = RigidBody(type="static").add(PlaneCollider())
    >>> hero = Character()
    >>> hero.move((2, 0, 0))
    >>> world.step(60)
    >>> round(hero.position.x, 1), hero.is_grounded
    (2.0, True)
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {"walking_velocity": "Call move(velocity)."}

    _drawcall: CharacterMember

    def __init__(
        self,
        *,
        radius: float = 0.3,
        height: float = 1.8,
        step_height: float = 0.3,
        max_slope: float = math.pi / 4,
        mass: float = 70,
        strength: float = 500,
        acceleration: float = math.inf,
        air_acceleration: float = math.inf,
        up_direction: VectorLike | None = None,
        lock_translation: str = "",
        gravity_scale: float = 1,
        material: PhysicsMaterial | None = None,
        collision_groups: CollisionGroups | None = None,
        enabled: bool = True,
        world: PhysicsWorld | None = None,
        **node: Unpack[Placement],
    ) -> None:
        for keyword in node:
            if keyword not in Placement.__annotations__:  # RigidBody would take some of them
                raise _refused(type(self), keyword)
        self.name = node.get("name", "")  # for the errors that follow
        radius = checks.number(radius, "radius", self, _SMALLEST, _LARGEST)
        height = _checked_height(height, radius, self)
        controls = CharacterControls(
            radius,
            height,
            checks.number(step_height, "step_height", self, 0, height),
            checks.number(max_slope, "max_slope (rad)", self, 0, 1.55),
            checks.number(strength, "strength", self, 0),
        )
        self._drawcall.controls = amended(
            controls,
            self,
            acceleration=acceleration,
            air_acceleration=air_acceleration,
            up_direction=up_direction,
        )
        self._drawcall.capsule = CapsuleCollider(radius, height - 2 * radius)._drawcall
        registry_for(world, self).require("characters", self)
        super().__init__(
            type="kinematic_velocity",
            mass=checks.number(mass, "mass", self, MIN_MASS),
            colliders=False,
            lock_translation=lock_translation,
            gravity_scale=gravity_scale,
            material=material,
            collision_groups=collision_groups,
            enabled=enabled,
            world=world,
            **node,
        )

    @property
    def radius(self) -> float:
        """The capsule's radius (m)."""
        return self._drawcall.controls.radius

    @property
    def height(self) -> float:
        """The capsule's whole height (m)."""
        return self._drawcall.controls.height

    @property
    def step_height(self) -> float:
        """The highest step that it climbs (m)."""
        return self._drawcall.controls.step_height

    @property
    def max_slope(self) -> float:
        """The steepest ground that it can stand on (rad)."""
        return self._drawcall.controls.max_slope

    @property
    def strength(self) -> float:
        """The most that it pushes with (N)."""
        return self._drawcall.controls.strength

    @property
    def acceleration(self) -> float:
        """How fast its walking changes on the ground (m/s²)."""
        return self._drawcall.controls.acceleration

    @property
    def air_acceleration(self) -> float:
        """How fast its walking changes in the air (m/s²)."""
        return self._drawcall.controls.air_acceleration

    @property
    def up_direction(self) -> Vector3 | None:
        """The unit vector that it was told to stand along, in world axes, or None."""
        up = self._drawcall.controls.up_direction
        return None if up is None else frozen_vector3(up)

    @property
    def walking_velocity(self) -> Vector3:
        """What move() was last given (m/s). get_velocity() says how it really moves."""
        return frozen_vector3(self._drawcall.controls.walk)

    @property
    def is_grounded(self) -> bool:
        """Whether the last step left it standing on something."""
        return self._drawcall.touch(GROUND) is not None

    @property
    def ground_body(self) -> RigidBody | None:
        """What it stands on, or None."""
        return self._drawcall.touched_body(GROUND)

    @property
    def ground_normal(self) -> Vector3 | None:
        """The unit normal of what it stands on, in world axes, or None."""
        return self._drawcall.touched_normal(GROUND)

    @property
    def wall_body(self) -> RigidBody | None:
        """The body that it touches as a wall (neither ground nor ceiling), or None."""
        return self._drawcall.touched_body(WALL)

    @property
    def wall_normal(self) -> Vector3 | None:
        """The unit normal of the wall that it touches, in world axes, or None."""
        return self._drawcall.touched_normal(WALL)

    @property
    def ceiling_body(self) -> RigidBody | None:
        """The body that it touches as a ceiling (within max_slope of facing down), or None."""
        return self._drawcall.touched_body(CEILING)

    @property
    def ceiling_normal(self) -> Vector3 | None:
        """The unit normal of the ceiling that it touches, in world axes, or None."""
        return self._drawcall.touched_normal(CEILING)

    @property
    def is_crushed(self) -> bool:
        """Whether the last step squeezed it, so that a kinematic or static body overlaps it."""
        self._drawcall.check_usable()
        return self._drawcall.prepared and self._drawcall.engine.is_crushed(self._drawcall.id)

    def set_acceleration(self, acceleration: float | None) -> None:
        """Limit how fast its walking approaches move()'s on the ground (m/s²).

        With math.inf or None it does so at once, and with 0 its walking velocity never changes.
        """
        self._drawcall.amend(acceleration=acceleration)

    def set_air_acceleration(self, air_acceleration: float | None) -> None:
        """Limit how fast its walking changes in the air (m/s²). With 0 it cannot steer a jump."""
        self._drawcall.amend(air_acceleration=air_acceleration)

    def set_up_direction(self, up_direction: VectorLike | None) -> None:
        """Stand along this vector (world axes), or with None against gravity.

        Gravity then pulls it the opposite way, as strongly as it pulls there.
        """
        self._drawcall.amend(up_direction=up_direction)

    def move(self, velocity: VectorLike) -> None:
        """Walk at this velocity (m/s, world axes) until told otherwise, in the air too.

        Under gravity only the level part counts: slopes and steps decide the rest.
        """
        self._drawcall.check_usable()
        walk = checks.vector(velocity, "velocity", self, MAX_SPEED)
        self._drawcall.control(self._drawcall.controls._replace(walk=walk))

    def jump(self, speed: float) -> bool:
        """Leave the ground at `speed` (m/s). In the air it does nothing, and returns False."""
        self._drawcall.check_usable()
        speed = checks.number(speed, "speed", self, 0, MAX_SPEED)
        return self._drawcall.prepared and self._drawcall.engine.jump(self._drawcall.id, speed)

    def set_height(self, height: float) -> bool:
        """Crouch or rise to this height (m), from the feet. False if there is no room to rise."""
        self._drawcall.check_usable()
        height = _checked_height(height, self.radius, self)
        if height > self.height and not self._drawcall.has_headroom(height):
            return False
        if height != self.height:
            self._drawcall.invalidate()
            self._drawcall.control(self._drawcall.controls._replace(height=height))
        return True


def _refused(cls: type, keyword: str) -> TypeError:
    if keyword not in BodySettings._fields:
        return unknown_keyword(cls, keyword)
    return TypeError(
        f"{cls.__name__}() takes no keyword {keyword!r}: a character moves by its own rules, "
        "so that setting does not apply. Leave it out."
    )


def _checked_height(height: float, radius: float, node: Character) -> float:
    name = "height, which includes both caps,"
    return checks.number(height, name, node, 2 * radius, 2 * _LARGEST)
