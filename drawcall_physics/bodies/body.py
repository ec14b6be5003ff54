"""RigidBody: its constructor, commands, reads and events."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Unpack

from numpy.typing import ArrayLike

from drawcall_physics.attributes import KEEP, PASS_TO_CONSTRUCTOR, Keep
from drawcall_physics.bodies.colliders import Collider
from drawcall_physics.bodies.configurable import ConfigurableBody
from drawcall_physics.bodies.contacts import ContactEvent
from drawcall_physics.bodies.material import CollisionGroups, PhysicsMaterial
from drawcall_physics.bodies.settings import (
    SOLVER_LED,
    AutoColliders,
    BodyType,
    CcdMode,
    initial_settings,
)
from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.listeners import Unsubscribe
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import LARGEST, MAX_SPEED
from drawcall_physics.math.pose import PoseLike, as_rigid
from drawcall_physics.math.quaternion import Quaternion, frozen_quaternion
from drawcall_physics.math.transform import IDENTITY, ONE, ZERO, Rigid, Vec
from drawcall_physics.math.value import FLOAT64, frozen, set_binding
from drawcall_physics.math.vector3 import Vector3, bound_vector3, frozen_vector3, vector3
from drawcall_physics.registry import registry_for
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Node, NodeOptions
from drawcall_physics.seam import (
    ANGULAR_IMPULSE,
    BEGIN,
    END,
    FORCE,
    IMPULSE,
    SLEEP,
    STAY,
    TORQUE,
    WAKE,
)

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld


class Velocity(NamedTuple):
    """`linear` (m/s) at the centre of mass, and `angular` (rad/s), in world axes."""

    linear: Vector3
    angular: Vector3


@dataclass(frozen=True)
class MassProperties:
    """A body's mass (kg) and how it is spread.

    center_of_mass: from the body's origin, along its axes, in metres whatever its scale.
    inertia: the three principal moments about the centre of mass (kg·m²).
    principal_axes: the rotation from those moments' axes to the body's.
    """

    mass: float
    center_of_mass: Vector3
    inertia: Vector3
    principal_axes: Quaternion


_SET_MASS = "Call set_mass(...)."
_SET_VELOCITY = "Call get_velocity() or set_velocity(linear=..., angular=...)."


class RigidBody(ConfigurableBody):
    """A solid that moves as one, shaped by the colliders or meshes below it.

    type: "dynamic" (moved by forces), "static", "kinematic" (led by poses) or
        "kinematic_velocity" (led by its velocity).
    mass, center_of_mass, inertia, principal_axes: see set_mass.
    colliders: what each Mesh becomes if the body has no Collider. "auto" keeps primitives, and
        makes other geometry a triangle mesh on a static body and a hull on the rest.
        False makes none.
    material, collision_groups: for the colliders that have none of their own.
    world: the world to join, if not the default one.

    The other arguments are described at their `set_*` methods. In those, an omitted argument
    keeps its value and None clears it. Commands work at any time: before the body is prepared
    they queue, and then run in order. Their vectors and points are in world space.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("velocity", "linear_velocity", "angular_velocity"), _SET_VELOCITY),
        **dict.fromkeys(("center_of_mass", "inertia", "principal_axes"), _SET_MASS),
        **dict.fromkeys(("lock_translation", "lock_rotation"), "Call set_locks(...)."),
        **dict.fromkeys(
            ("friction", "restitution", "density"), "Call set_material(PhysicsMaterial(...))."
        ),
        **dict.fromkeys(("can_sleep", "colliders"), PASS_TO_CONSTRUCTOR),
        "constant_torque": "Call set_constant_force(torque=...).",
        "prediction_distance": "Call set_ccd(...).",
        "damping": "Call set_linear_damping(...) or set_angular_damping(...).",
        "is_enabled": "Read enabled, or call set_enabled(...).",
        "is_sleeping": "Call sleep() or wake().",
    }

    def __init__(
        self,
        *,
        type: BodyType = "dynamic",
        mass: float | None = None,
        center_of_mass: VectorLike | None = None,
        inertia: ArrayLike | None = None,
        principal_axes: VectorLike | None = None,
        colliders: AutoColliders = "auto",
        material: PhysicsMaterial | None = None,
        collision_groups: CollisionGroups | None = None,
        linear_damping: float = 0,
        angular_damping: float = 0,
        gravity_scale: float = 1,
        can_sleep: bool = True,
        ccd: bool | CcdMode = False,
        lock_translation: str = "",
        lock_rotation: str = "",
        enabled: bool = True,
        world: PhysicsWorld | None = None,
        **node: Unpack[NodeOptions],
    ) -> None:
        super().__init__(**node)
        self._settings = initial_settings(
            self,
            (
                type,
                enabled,
                linear_damping,
                angular_damping,
                gravity_scale,
                can_sleep,
                ccd,
                lock_translation,
                lock_rotation,
                mass,
                center_of_mass,
                inertia,
                principal_axes,
                colliders,
                material,
                collision_groups,
            ),
        )
        registry = registry_for(world, self)
        if self._settings.ccd:
            registry.require("ccd", self)
        self._join(registry)

    if not TYPE_CHECKING:  # a shortcut, to which Node's types apply as they are

        @Node.position.getter
        def position(self) -> Vector3:
            """Where the body is in its parent's frame (m). teleport() moves any body."""
            parent = self._parent
            if self._leaves_parent_behind and (parent is None or parent._cached_world is IDENTITY):
                position = frozen(Vector3, 3, FLOAT64, self._registry.engine.position(self._id))
                set_binding(position, (self, "position"))
                return position
            return bound_vector3(self._local_transform()[0], self, "position")

    def ignore_collisions(self, other: RigidBody, ignore: bool = True) -> None:
        """Let these two bodies pass through each other, or collide again."""
        self._check_usable()
        self._registry.check_member(checks.instance(other, "other", RigidBody, self))
        if other is self:
            raise ValidationError("a body never collides with itself. Name another.", self)
        self._ignore(other, checks.flag(ignore, "ignore", self))

    # Commands

    def set_velocity(
        self,
        linear: VectorLike | Keep | None = KEEP,
        angular: VectorLike | Keep | None = KEEP,
        *,
        wake: bool = True,
    ) -> None:
        """Set the velocity of its centre of mass (m/s), its spin (rad/s), or both."""
        self._check_takes_velocity()
        self._send(
            "set_velocity",
            self._speed(linear, "linear"),
            self._speed(angular, "angular"),
            checks.flag(wake, "wake", self),
        )

    # In these four `wake` is not keyword-only, which would make each call a tenth slower.

    def apply_force(
        self, force: VectorLike, point: VectorLike | None = None, wake: bool = True
    ) -> None:
        """Push it during the next fixed step only, however many updates pass until then.

        force: N. point: where it acts (m); by default the centre of mass, which adds no spin.
        """
        if not self._push(self._id, FORCE, force, point, wake):
            self._push_checked(FORCE, force, point, wake)

    def apply_impulse(
        self, impulse: VectorLike, point: VectorLike | None = None, wake: bool = True
    ) -> None:
        """Change its momentum at once.

        impulse: N·s. point: where it acts (m); by default the centre of mass, which adds no spin.
        """
        if not self._push(self._id, IMPULSE, impulse, point, wake):
            self._push_checked(IMPULSE, impulse, point, wake)

    def apply_torque(self, torque: VectorLike, wake: bool = True) -> None:
        """Turn it during the next fixed step only (N·m)."""
        if not self._push(self._id, TORQUE, torque, None, wake):
            self._push_checked(TORQUE, torque, None, wake)

    def apply_angular_impulse(self, impulse: VectorLike, wake: bool = True) -> None:
        """Change its angular momentum at once (N·m·s)."""
        if not self._push(self._id, ANGULAR_IMPULSE, impulse, None, wake):
            self._push_checked(ANGULAR_IMPULSE, impulse, None, wake)

    def clear_forces(self) -> None:
        """Take back the forces and torques applied since the last step. Constant ones stay."""
        self._check_usable()
        self._send("clear_forces")

    def sleep(self) -> None:
        """Stop it, and leave it out of the simulation until something wakes it."""
        self._check_usable()
        self._send("set_sleeping", True)

    def wake(self) -> None:
        """Bring it, and all that it touches, back into the simulation."""
        self._check_usable()
        self._send("set_sleeping", False)

    def teleport(
        self,
        pose: PoseLike | None = None,
        *,
        position: VectorLike | None = None,
        quaternion: VectorLike | None = None,
        wake: bool = True,
    ) -> None:
        """Put it at a world pose at once, keeping its scale and velocity.

        Give a `pose`, or a `position` (m), a `quaternion` or both; the one left out is kept.
        """
        self._check_usable()
        destination = self._checked_pose(pose, position, quaternion, None)
        self._teleport(destination, checks.flag(wake, "wake", self))

    def set_kinematic_target(
        self,
        pose: PoseLike | None = None,
        *,
        position: VectorLike | None = None,
        quaternion: VectorLike | None = None,
    ) -> None:
        """Say where a "kinematic" body should be, in world space, when the next update ends.

        It travels there over that update's steps, pushing and carrying what it touches.
        The arguments are those of teleport.
        """
        self._check_usable()
        if self.type != "kinematic":
            raise StateError(
                f'only a "kinematic" body takes a target, and this one is "{self.type}". '
                'Call teleport(...), or set_type("kinematic") first.',
                self,
            )
        self._aim(self._checked_pose(pose, position, quaternion, self._pending_target()))

    # Reads

    @property
    def mass(self) -> float:
        """The mass in use (kg): the one that was given, or else that of its colliders."""
        self._check_usable()
        return self._settings.mass or self._sound_description().assembly.mass_properties()[0]

    @property
    def world_center_of_mass(self) -> Vector3:
        """The centre of mass in world space (m)."""
        return frozen_vector3(self._world_center())

    @property
    def is_sleeping(self) -> bool:
        """Whether it is at rest and left out of the simulation."""
        return self._reader().is_sleeping(self._id)

    def get_velocity(self) -> Velocity:
        """Its `.linear` (m/s, at the centre of mass) and `.angular` (rad/s) velocity."""
        linear, angular = self._twist()
        return Velocity(vector3(linear), vector3(angular))

    def velocity_at(self, point: VectorLike) -> Vector3:
        """The velocity (m/s) of the body's matter at a world point (m)."""
        place = checks.vector(point, "point", self)
        linear, angular = self.get_velocity()
        if not angular.any():
            return linear
        return linear + angular.cross(vector3(place) - self._world_center())

    def get_mass_properties(self) -> MassProperties:
        """The mass, centre of mass and inertia in use, in the body's frame."""
        self._check_usable()
        mass, center, moments, axes = self._sound_description().assembly.mass_properties()
        return MassProperties(
            mass, frozen_vector3(center), frozen_vector3(moments), frozen_quaternion(axes)
        )

    def get_colliders(self) -> list[Collider | Mesh]:
        """Its Collider nodes, disabled ones too, or else the meshes that serve as colliders."""
        self._check_usable()
        return self._colliders()

    def get_contacts(self) -> list[ContactEvent]:
        """What it touched in the last step, asleep or not, by the other body's id."""
        self._check_usable()
        registry = self._registry
        found = registry.engine.contacts(self._id) if self._prepared else ()
        return [ContactEvent(self, registry.objects[id], record) for id, record in found]

    # Events. Each method returns a function that unsubscribes.

    def on_contact_begin(self, callback: Callable[[ContactEvent], object]) -> Unsubscribe:
        """Call `callback(event)` after the step in which it first pushes or overlaps a body."""
        return self._listen(BEGIN, callback)

    def on_contact_stay(self, callback: Callable[[ContactEvent], object]) -> Unsubscribe:
        """Call `callback(event)` after each further step of a contact, except during sleep."""
        return self._listen(STAY, callback)

    def on_contact_end(self, callback: Callable[[ContactEvent], object]) -> Unsubscribe:
        """Call `callback(event)` when a body parts from it, or is disposed or disabled."""
        return self._listen(END, callback)

    def on_sleep(self, callback: Callable[[RigidBody], object]) -> Unsubscribe:
        """Call `callback(body)` after the step in which it falls asleep."""
        return self._listen(SLEEP, callback)

    def on_wake(self, callback: Callable[[RigidBody], object]) -> Unsubscribe:
        """Call `callback(body)` after the step in which it wakes."""
        return self._listen(WAKE, callback)

    # Internals

    def _event(self, kind: int, other: Any, details: Any) -> object:
        return self if other is None else ContactEvent(self, other, details)

    def _local_center(self) -> Vec:
        given = self._settings.center_of_mass
        return given or self._sound_description().assembly.mass_properties()[1]

    def _world_center(self) -> Vec:
        self._check_usable()
        return tf.apply((*self._world_transform()[:2], ONE, None), self._local_center())

    def _check_takes_velocity(self) -> None:
        self._check_usable()
        if self.type not in SOLVER_LED:
            raise StateError(
                f'a "{self.type}" body takes no velocity. Assign its position, '
                'or set_type("kinematic_velocity") first.',
                self,
            )

    def _speed(self, value: VectorLike | Keep | None, name: str) -> Vec | None:
        if value is KEEP:
            return None
        return ZERO if value is None else checks.vector(value, name, self, MAX_SPEED)

    def _takes_pushes(self) -> bool:
        return self.enabled and self.type == "dynamic"

    def _push_checked(
        self, kind: int, vector: VectorLike, point: VectorLike | None, wake: bool
    ) -> None:
        self._check_usable()
        name = "force" if kind == FORCE else "torque" if kind == TORQUE else "impulse"
        vector = checks.vector(vector, name, self, LARGEST)
        point = None if point is None else checks.vector(point, "point", self)
        wake = checks.flag(wake, "wake", self)
        if kind in (IMPULSE, ANGULAR_IMPULSE) or point is not None:
            self._refresh_mass()
        if self._prepared and self._described is self._fitted:
            self._push = self._registry.push  # an unpickled body has yet to find it
        if self._takes_pushes():
            self._send("push", kind, vector, point, wake)

    def _checked_pose(
        self,
        pose: PoseLike | None,
        position: VectorLike | None,
        quaternion: VectorLike | None,
        base: Rigid | None,
    ) -> Rigid:
        if (pose is None) == (position is None and quaternion is None):
            raise ValidationError("give either a pose, or position= and quaternion=.", self)
        if pose is not None:
            return as_rigid(pose, "pose", self)
        base = base or self._world_transform()[:2]
        return (
            base[0] if position is None else checks.vector(position, "position", self),
            base[1] if quaternion is None else checks.rotation(quaternion, "quaternion", self),
        )
