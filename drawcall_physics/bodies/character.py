"""Character: a capsule that walks."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, Unpack

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.colliders import CapsuleCollider, Collider
from drawcall_physics.bodies.material import CollisionGroups, PhysicsMaterial
from drawcall_physics.bodies.owner import Description
from drawcall_physics.bodies.settings import BodySettings
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import MAX_SPEED, MIN_MASS
from drawcall_physics.math.transform import IDENTITY, ONE, UNTURNED, ZERO, Rigid, Transform, Vec
from drawcall_physics.math.vector3 import Vector3, frozen_vector3
from drawcall_physics.registry import registry_for
from drawcall_physics.scene.geometry import SphereGeometry
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import NodeOptions
from drawcall_physics.seam import Assembly, Engine

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

_SMALLEST, _LARGEST = 0.01, 1000  # m; the controller's tolerances are about a millimetre
_CHANGEABLE = ("enabled", "mass", "gravity_scale", "material", "collision_groups", "ignored")


class CharacterControls(NamedTuple):
    radius: float
    height: float
    step_height: float
    max_slope: float
    strength: float
    walk: Vec = ZERO


class Character(RigidBody):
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

    _KIND = "character"
    _ADVICE: ClassVar[Mapping[str, str]] = {"walking_velocity": "Call move(velocity)."}

    _controls: CharacterControls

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
        **node: Unpack[NodeOptions],
    ) -> None:
        self.name = node.get("name", "")  # for the errors that follow
        radius = checks.number(radius, "radius", self, _SMALLEST, _LARGEST)
        height = self._checked_height(height, radius)
        self._controls = CharacterControls(
            radius,
            height,
            checks.number(step_height, "step_height", self, 0, height),
            checks.number(max_slope, "max_slope (rad)", self, 0, 1.55),
            checks.number(strength, "strength", self, 0),
        )
        self._capsule = CapsuleCollider(radius, height - 2 * radius)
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
        return self._controls.radius

    @property
    def height(self) -> float:
        """The capsule's whole height (m)."""
        return self._controls.height

    @property
    def step_height(self) -> float:
        """The highest step that it climbs (m)."""
        return self._controls.step_height

    @property
    def max_slope(self) -> float:
        """The steepest ground that it can stand on (rad)."""
        return self._controls.max_slope

    @property
    def strength(self) -> float:
        """The most that it pushes with (N)."""
        return self._controls.strength

    @property
    def walking_velocity(self) -> Vector3:
        """What move() was last given (m/s). get_velocity() says how it really moves."""
        return frozen_vector3(self._controls.walk)

    @property
    def is_grounded(self) -> bool:
        """Whether the last step left it standing on something."""
        return self._ground() is not None

    @property
    def ground_body(self) -> RigidBody | None:
        """What it stands on, or None."""
        ground = self._ground()
        body: Any = ground and self._registry.objects[ground[0]]
        return body if isinstance(body, RigidBody) else None

    @property
    def ground_normal(self) -> Vector3 | None:
        """The unit normal of what it stands on, in world axes, or None."""
        ground = self._ground()
        return None if ground is None else frozen_vector3(ground[1])

    def move(self, velocity: VectorLike) -> None:
        """Walk at this velocity (m/s, world axes) until told otherwise, in the air too.

        Under gravity only the level part counts: slopes and steps decide the rest.
        """
        self._check_usable()
        walk = checks.vector(velocity, "velocity", self, MAX_SPEED)
        self._control(self._controls._replace(walk=walk))

    def jump(self, speed: float) -> bool:
        """Leave the ground at `speed` (m/s). Returns False, and does nothing, if it is on none."""
        self._check_usable()
        speed = checks.number(speed, "speed", self, 0, MAX_SPEED)
        return self._prepared and self._registry.engine.jump(self._id, speed)

    def set_height(self, height: float) -> bool:
        """Crouch or rise to this height (m), from the feet. False if there is no room to rise."""
        self._check_usable()
        height = self._checked_height(height, self.radius)
        if height > self.height and not self._has_headroom(height):
            return False
        if height != self.height:
            self._control(self._controls._replace(height=height))
            self._outdate()
        return True

    def _checked_height(self, height: float, radius: float) -> float:
        return checks.number(
            height, "height, which includes both caps,", self, 2 * radius, 2 * _LARGEST
        )

    def _ground(self) -> tuple[int, Vec] | None:
        self._check_usable()
        return self._registry.engine.ground(self._id) if self._prepared else None

    def _has_headroom(self, height: float) -> bool:
        feet, turn = self._world_transform()[:2]
        up = -self.world.gravity if any(self.world.gravity) else tf.rotate(turn, (0, 1, 0))
        head = Vector3(feet) + Vector3(checks.direction(up, "up")) * (self.height - self.radius)
        # A little thinner than the head, so that a wall at its side is not in the way.
        probe, rise = SphereGeometry(0.97 * self.radius), height - self.height + 0.02 * self.radius
        groups = self.collision_groups or CollisionGroups()
        hits = self.world.shape_cast_all(probe, head, up, rise, collision_groups=groups)
        ignored = {*self._settings.ignored, *(self._ignored_by or ())}
        return all(
            hit.body is None or hit.body._id in ignored or self in hit.body._lineage()
            for hit in hits
        )

    def _control(self, controls: CharacterControls) -> None:
        self._controls = controls
        if self._prepared:
            self._registry.engine.set_character(self._id, controls, self.mass)

    def _takes_pushes(self) -> bool:
        return self.enabled

    def _configure(self, settings: BodySettings) -> None:
        for name, old, new in zip(settings._fields, self._settings, settings, strict=True):
            if old != new and name not in _CHANGEABLE:
                raise ValidationError(
                    f"a character moves by its own rules, so its {name} cannot change. "
                    "For a ragdoll, disable it and enable dynamic bodies in its place.",
                    self,
                )
        checks.number(settings.mass, "a character's mass", self, MIN_MASS)
        super()._configure(settings)
        self._control(self._controls)

    def _colliders(self) -> list[Collider | Mesh]:
        return [self._capsule]

    def _describe(self, stretch: Transform) -> Description:
        if not tf.same_stretch(stretch, IDENTITY):
            raise ValidationError(
                f"a character is sized by radius and height, not by the world scale {stretch[2]}. "
                "Scale its meshes instead.",
                self,
            )
        for collider, _ in self._survey(stretch)[0]:
            raise ValidationError(
                "a character is one capsule, and takes no other collider. "
                'Put this one in a "kinematic" body or a Trigger below it.',
                collider,
            )
        settings, (radius, height, *_) = self._settings, self._controls
        self._capsule._form = "capsule", radius, height - 2 * radius
        placed = (0.0, height / 2, 0.0), UNTURNED, ONE, None
        look = settings.material, settings.collision_groups
        part = self._part(self._capsule, self._capsule._form, placed, *look)
        return self._assemble(stretch, [part], settings.mass, None, None, None)

    def _add_to(self, engine: Engine, pose: Rigid, assembly: Assembly) -> None:
        super()._add_to(engine, pose, assembly)
        engine.set_character(self._id, self._controls, self.mass)

    def _twin(self) -> Self:
        twin = super()._twin()
        twin._capsule = self._capsule.clone()
        if self._prepared or self._queue:
            twin._queue = None  # its velocity includes its walking, which must not count twice
            twin._send("set_character_state", self._reader().character_state(self._id))
        return twin
