"""Character: a capsule that walks."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.characters.member import CharacterControls, CharacterMember
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import MAX_SPEED, MIN_MASS
from drawcall_physics.math.vector3 import Vector3, frozen_vector3
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.scene.node import Placement
from drawcall_physics.shapes.colliders import CapsuleCollider
from drawcall_physics.shapes.material import CollisionGroups, PhysicsMaterial

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

_SMALLEST, _LARGEST = 0.01, 1000  # m; the controller's tolerances are about a millimetre


class Character(RigidBody, inner=CharacterMember):
    """A capsule that walks, climbs steps and slopes, jumps, rides platforms and pushes things.

    Its origin is at its feet, and it stands upright against gravity. Meshes below it are only
    drawn. Forces, impulses and set_velocity throw it, on top of its walking; an angular velocity
    turns it about its own axis.

    radius, height: m. The height includes both caps.
    step_height: the highest step that it climbs or comes down without falling (m).
    max_slope: the steepest ground that it can stand on (rad).
    mass: kg. It weighs on dynamic floors. Lighter bodies bounce off it, and heavier ones shove it.
    strength: the most that it pushes dynamic bodies with (N).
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
        gravity_scale: float = 1,
        material: PhysicsMaterial | None = None,
        collision_groups: CollisionGroups | None = None,
        enabled: bool = True,
        world: PhysicsWorld | None = None,
        **node: Unpack[Placement],
    ) -> None:
        self.name = node.get("name", "")  # for the errors that follow
        radius = checks.number(radius, "radius", self, _SMALLEST, _LARGEST)
        height = _checked_height(height, radius, self)
        self._drawcall.controls = CharacterControls(
            radius,
            height,
            checks.number(step_height, "step_height", self, 0, height),
            checks.number(max_slope, "max_slope (rad)", self, 0, 1.55),
            checks.number(strength, "strength", self, 0),
        )
        self._drawcall.capsule = CapsuleCollider(radius, height - 2 * radius)._drawcall
        registry_for(world, self).require("characters", self)
        super().__init__(
            type="kinematic_velocity",
            mass=checks.number(mass, "mass", self, MIN_MASS),
            colliders=False,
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
    def walking_velocity(self) -> Vector3:
        """What move() was last given (m/s). get_velocity() says how it really moves."""
        return frozen_vector3(self._drawcall.controls.walk)

    @property
    def is_grounded(self) -> bool:
        """Whether the last step left it standing on something."""
        return self._drawcall.ground() is not None

    @property
    def ground_body(self) -> RigidBody | None:
        """What it stands on, or None."""
        ground = self._drawcall.ground()
        body: Any = ground and self._drawcall.registry.members[ground[0]].node
        return body if isinstance(body, RigidBody) else None

    @property
    def ground_normal(self) -> Vector3 | None:
        """The unit normal of what it stands on, in world axes, or None."""
        ground = self._drawcall.ground()
        return None if ground is None else frozen_vector3(ground[1])

    def move(self, velocity: VectorLike) -> None:
        """Walk at this velocity (m/s, world axes) until told otherwise, in the air too.

        Under gravity only the level part counts: slopes and steps decide the rest.
        """
        self._drawcall.check_usable()
        walk = checks.vector(velocity, "velocity", self, MAX_SPEED)
        self._drawcall.control(self._drawcall.controls._replace(walk=walk))

    def jump(self, speed: float) -> bool:
        """Leave the ground at `speed` (m/s). Returns False, and does nothing, if it is on none."""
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
            self._drawcall.outdate()
            self._drawcall.control(self._drawcall.controls._replace(height=height))
        return True


def _checked_height(height: float, radius: float, node: Character) -> float:
    name = "height, which includes both caps,"
    return checks.number(height, name, node, 2 * radius, 2 * _LARGEST)
