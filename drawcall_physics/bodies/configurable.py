"""RigidBody's settings as users see them: a property and a `set_*` method for each."""

from __future__ import annotations

from typing import Any, Literal

from numpy.typing import ArrayLike

from drawcall_physics.attributes import KEEP, Keep
from drawcall_physics.bodies.lifecycle import SimulatedBody
from drawcall_physics.bodies.material import CollisionGroups, PhysicsMaterial
from drawcall_physics.bodies.settings import AutoColliders, BodyType, CcdMode, amended
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.quaternion import Quaternion, frozen_quaternion
from drawcall_physics.math.transform import Vec
from drawcall_physics.math.vector3 import Vector3, frozen_vector3


class ConfigurableBody(SimulatedBody):
    """The part of RigidBody that reads and changes its settings."""

    @property
    def type(self) -> BodyType:
        """ "dynamic", "static", "kinematic" or "kinematic_velocity"."""
        return self._settings.type

    @property
    def enabled(self) -> bool:
        """Whether it takes part in the simulation."""
        return self._settings.enabled

    @property
    def colliders(self) -> AutoColliders:
        """What its meshes become while it has no Collider. get_colliders() lists the result."""
        return self._settings.colliders

    @property
    def material(self) -> PhysicsMaterial | None:
        """The material of its colliders that have none, or None for the default one."""
        return self._settings.material

    @property
    def collision_groups(self) -> CollisionGroups | None:
        """The groups of its colliders that have none, or None for all groups."""
        return self._settings.collision_groups

    @property
    def center_of_mass(self) -> Vector3 | None:
        """The centre of mass that was given, if any. get_mass_properties() has the one in use."""
        center = self._settings.center_of_mass
        return None if center is None else frozen_vector3(center)

    @property
    def inertia(self) -> Vec | tuple[Vec, Vec, Vec] | None:
        """The three moments or the 3×3 tensor that was given, if any (kg·m²)."""
        return self._settings.inertia

    @property
    def principal_axes(self) -> Quaternion | None:
        """The axes that were given for the three moments, if any."""
        axes = self._settings.principal_axes
        return None if axes is None else frozen_quaternion(axes)

    @property
    def linear_damping(self) -> float:
        """The rate at which its velocity decays (1/s)."""
        return self._settings.linear_damping

    @property
    def angular_damping(self) -> float:
        """The rate at which its spin decays (1/s)."""
        return self._settings.angular_damping

    @property
    def gravity_scale(self) -> float:
        """The factor on the world's gravity."""
        return self._settings.gravity_scale

    @property
    def can_sleep(self) -> bool:
        """Whether it falls asleep when it comes to rest."""
        return self._settings.can_sleep

    @property
    def ccd(self) -> CcdMode | Literal[False]:
        """False, "speculative" or "swept"."""
        return self._settings.ccd or False

    @property
    def prediction_distance(self) -> float | None:
        """How far a "speculative" body looks aside at most (m), or None for a step's travel."""
        return self._settings.prediction_distance

    @property
    def lock_translation(self) -> str:
        """The world axes that it cannot move along, as in "xz"."""
        return self._settings.lock_translation

    @property
    def lock_rotation(self) -> str:
        """The world axes that it cannot turn about, as in "xz"."""
        return self._settings.lock_rotation

    @property
    def constant_force(self) -> Vector3:
        """The force that acts in every step (N), in world axes."""
        return frozen_vector3(self._settings.constant_force)

    @property
    def constant_torque(self) -> Vector3:
        """The torque that acts in every step (N·m), in world axes."""
        return frozen_vector3(self._settings.constant_torque)

    def set_type(self, type: BodyType) -> None:
        """Change what moves it. It keeps its velocity, unless it spends a step standing still."""
        self._set(type=type)

    def set_enabled(self, enabled: bool) -> None:
        """A disabled body is frozen, and hidden from contacts and queries, but is still drawn.

        It can be teleported and keeps its velocity; forces and impulses do nothing to it.
        """
        self._set(enabled=enabled)

    def set_mass(
        self,
        mass: float | Keep | None = KEEP,
        center_of_mass: VectorLike | Keep | None = KEEP,
        inertia: ArrayLike | Keep | None = KEEP,
        principal_axes: VectorLike | Keep | None = KEEP,
    ) -> None:
        """Fix some mass properties. They are never scaled; the rest comes from the colliders.

        mass: kg. Densities then only distribute it. math.inf makes the body immovable.
        center_of_mass: from the body's origin, along its axes (m).
        inertia: kg·m² about the centre of mass: one moment, three principal ones (math.inf
            stops turning about that axis), or a symmetric 3×3 tensor.
        principal_axes: a quaternion from the three moments' axes to the body's.
        """
        if inertia is None and principal_axes is KEEP:
            principal_axes = None
        self._set(
            mass=mass, center_of_mass=center_of_mass, inertia=inertia, principal_axes=principal_axes
        )

    def set_material(self, material: PhysicsMaterial | None) -> None:
        """Set the material of the colliders that have none of their own."""
        self._set(material=material)

    def set_collision_groups(self, collision_groups: CollisionGroups | None) -> None:
        """Set the groups of the colliders that have none of their own."""
        self._set(collision_groups=collision_groups)

    def set_linear_damping(self, linear_damping: float | None) -> None:
        """Each step divides the velocity by 1 + linear_damping × fixed_delta (1/s)."""
        self._set(linear_damping=linear_damping)

    def set_angular_damping(self, angular_damping: float | None) -> None:
        """Each step divides the spin by 1 + angular_damping × fixed_delta (1/s)."""
        self._set(angular_damping=angular_damping)

    def set_gravity_scale(self, gravity_scale: float | None) -> None:
        """Multiply the world's gravity for this body: 0 floats, and below 0 rises."""
        self._set(gravity_scale=gravity_scale)

    def set_ccd(
        self, mode: bool | CcdMode | None, prediction_distance: float | None = None
    ) -> None:
        """Guard a fast body against more than its straight path. This replaces both values.

        mode: with False, it hits whatever is on the path that it starts a step on, and never passes
            a static body. "speculative" also looks to the sides, for what a ricochet may take it
            to. "swept" (or True) is also stopped by moving bodies after a blow within the step.
        prediction_distance: how far "speculative" looks aside (m). None is a whole step's travel.
        """
        if mode:
            self._registry.require("ccd", self)
        self._set(ccd=mode, prediction_distance=prediction_distance)

    def set_locks(
        self, translation: str | Keep | None = KEEP, rotation: str | Keep | None = KEEP
    ) -> None:
        """Name the world axes, as in "xz", along and about which its velocity stays zero."""
        self._set(lock_translation=translation, lock_rotation=rotation)

    def set_constant_force(
        self, force: VectorLike | Keep | None = KEEP, torque: VectorLike | Keep | None = KEEP
    ) -> None:
        """Push it in every step: a force (N) at its centre of mass, and a torque (N·m)."""
        self._set(constant_force=force, constant_torque=torque)

    def _set(self, **changes: Any) -> None:
        self._check_usable()
        self._configure(amended(self._settings, self, **changes))
