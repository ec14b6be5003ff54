"""RigidBody: its settings, commands, reads and events."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Unpack

from numpy.typing import ArrayLike

from drawcall_physics.attributes import KEEP, PASS_TO_CONSTRUCTOR, Keep
from drawcall_physics.bodies import ignoring, linked
from drawcall_physics.bodies.commands import check_takes_velocity, checked_pose, push_checked
from drawcall_physics.bodies.contacts import ContactEvent
from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.bodies.settings import (
    AutoColliders,
    BodyType,
    CcdMode,
    initial_settings,
    shared_settings,
)
from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import MAX_SPEED
from drawcall_physics.math.pose import PoseLike
from drawcall_physics.math.quaternion import Quaternion, bound_quaternion, frozen_quaternion
from drawcall_physics.math.transform import IDENTITY, ONE, ZERO, Vec, relative
from drawcall_physics.math.vector3 import Vector3, bound_vector3, frozen_vector3, vector3
from drawcall_physics.runtime.backend import (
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
from drawcall_physics.runtime.listeners import Unsubscribe
from drawcall_physics.runtime.member import WorldObject
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.scene.mass import MassProperties, mass_properties
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Node, Placement
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.shapes.material import CollisionGroups, PhysicsMaterial

if TYPE_CHECKING:
    from drawcall_physics.deformables.deformable import Deformable
    from drawcall_physics.world.world import PhysicsWorld


class Velocity(NamedTuple):
    """`linear` (m/s) at the centre of mass, and `angular` (rad/s), in world axes."""

    linear: Vector3
    angular: Vector3


_SET_MASS = "Call set_mass(...)."
_SET_VELOCITY = "Call get_velocity() or set_velocity(linear=..., angular=...)."


class RigidBody(WorldObject, inner=BodyMember):
    """A solid that moves as one, shaped by the colliders or meshes below it.

    type: "dynamic" (moved by forces), "static", "kinematic" (driven by poses) or
        "kinematic_velocity" (driven by its velocity).
    mass, center_of_mass, inertia, principal_axes: see set_mass.
    colliders: what each Mesh becomes if the body has no Collider. "auto" keeps primitives, and
        makes other geometry a triangle mesh, or on a dynamic body convex pieces that keep its
        hollows and weigh what it encloses. False makes none.
    material, collision_groups: for the colliders that have none of their own.
    world: the world to join, if not the default one.

    The other arguments are described at their `set_*` methods. In those, an omitted argument
    keeps its value and None clears it. Commands work at any time: before the body is prepared
    they queue, and then run in order. Their vectors and points are in world space.

    >>> from drawcall_physics import BoxGeometry, Mesh, RigidBody
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> crate = RigidBody(mass=2, position=(0, 10, 0)).add(Mesh(BoxGeometry(1, 1, 1)))
    >>> crate.apply_impulse((6, 0, 0))  # 6 N·s on 2 kg is 3 m/s
    >>> world.step(60)
    >>> round(crate.position.x, 1), round(crate.position.y, 1)
    (3.0, 5.1)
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

    _drawcall: BodyMember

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
        **node: Unpack[Placement],
    ) -> None:
        super().__init__(**node)
        arguments: tuple[Any, ...] = (
            type, enabled, linear_damping, angular_damping, gravity_scale, can_sleep, ccd,
            lock_translation, lock_rotation, mass, center_of_mass, inertia, principal_axes,
            colliders, material, collision_groups,
        )  # fmt: skip
        try:
            settings = shared_settings(*arguments)
        except (TypeError, ValidationError):
            settings = None
        self._drawcall.settings = settings = settings or initial_settings(self, *arguments)
        registry = registry_for(world, self)
        if settings.ccd:
            registry.require("ccd", self)
        self._drawcall.join(registry)

    if not TYPE_CHECKING:  # shortcuts, to which Node's types apply as they are

        @Node.position.getter
        def position(self) -> Vector3:
            """Where the body is in its parent's frame (m). teleport() moves any body."""
            body = self._drawcall
            if body.solver_led and (body.parent is None or body.parent.cached_world is IDENTITY):
                return body.registry.engine.position(body.id, Vector3, (self, "position"))
            return bound_vector3(body.local_transform()[0], self, "position")

        @Node.quaternion.getter
        def quaternion(self) -> Quaternion:
            """How the body is turned in its parent's frame (xyzw)."""
            body = self._drawcall
            if body.solver_led and (body.parent is None or body.parent.cached_world is IDENTITY):
                return body.registry.engine.quaternion(body.id, Quaternion, (self, "quaternion"))
            return bound_quaternion(body.local_transform()[1], self, "quaternion")

    # Settings

    @property
    def type(self) -> BodyType:
        """Its type: "dynamic", "static", "kinematic" or "kinematic_velocity"."""
        return self._drawcall.settings.type

    @property
    def colliders(self) -> AutoColliders:
        """What its meshes become while it has no Collider. get_colliders() lists the result."""
        return self._drawcall.settings.colliders

    @property
    def material(self) -> PhysicsMaterial | None:
        """The material of its colliders that have none, or None for the default one."""
        return self._drawcall.settings.material

    @property
    def collision_groups(self) -> CollisionGroups | None:
        """The groups of its colliders that have none, or None for all groups."""
        return self._drawcall.settings.collision_groups

    @property
    def center_of_mass(self) -> Vector3 | None:
        """The centre of mass that was given, if any. get_mass_properties() has the one in use."""
        center = self._drawcall.scaled_settings().center_of_mass
        return None if center is None else frozen_vector3(center)

    @property
    def inertia(self) -> Vec | tuple[Vec, Vec, Vec] | None:
        """The three moments or the 3×3 tensor that was given, if any (kg·m²)."""
        return self._drawcall.scaled_settings().inertia

    @property
    def principal_axes(self) -> Quaternion | None:
        """The axes that were given for the three moments, if any."""
        axes = self._drawcall.settings.principal_axes
        return None if axes is None else frozen_quaternion(axes)

    @property
    def linear_damping(self) -> float:
        """The rate at which its velocity decays (1/s)."""
        return self._drawcall.settings.linear_damping

    @property
    def angular_damping(self) -> float:
        """The rate at which its spin decays (1/s)."""
        return self._drawcall.settings.angular_damping

    @property
    def gravity_scale(self) -> float:
        """The factor on the world's gravity."""
        return self._drawcall.settings.gravity_scale

    @property
    def can_sleep(self) -> bool:
        """Whether it falls asleep when it comes to rest."""
        return self._drawcall.settings.can_sleep

    @property
    def ccd(self) -> CcdMode | Literal[False]:
        """Its continuous collision detection: False, "speculative" or "swept". See set_ccd."""
        return self._drawcall.settings.ccd or False

    @property
    def prediction_distance(self) -> float | None:
        """How far a "speculative" body looks aside at most (m), or None for a step's travel."""
        return self._drawcall.settings.prediction_distance

    @property
    def lock_translation(self) -> str:
        """The world axes that it cannot move along, as in "xz"."""
        return self._drawcall.settings.lock_translation

    @property
    def lock_rotation(self) -> str:
        """The world axes that it cannot turn about, as in "xz"."""
        return self._drawcall.settings.lock_rotation

    @property
    def constant_force(self) -> Vector3:
        """The force that acts in every step (N), in world axes."""
        return frozen_vector3(self._drawcall.settings.constant_force)

    @property
    def constant_torque(self) -> Vector3:
        """The torque that acts in every step (N·m), in world axes."""
        return frozen_vector3(self._drawcall.settings.constant_torque)

    def set_type(self, type: BodyType) -> None:
        """Change what moves it.

        It keeps its velocity, unless it stands still for a step as a "static" or "kinematic" body.
        """
        self._drawcall.set(type=type)

    def set_enabled(self, enabled: bool) -> None:
        """A disabled body is frozen, and hidden from contacts and queries, but is still drawn.

        It can be teleported and keeps its velocity; forces and impulses do nothing to it. The
        bodies, joints and triggers below it pause too.
        """
        self._drawcall.set(enabled=enabled)

    def set_mass(
        self,
        mass: float | Keep | None = KEEP,
        center_of_mass: VectorLike | Keep | None = KEEP,
        inertia: ArrayLike | Keep | None = KEEP,
        principal_axes: VectorLike | Keep | None = KEEP,
    ) -> None:
        """Set some mass properties. They are never scaled; the rest comes from the colliders.

        mass: kg. Densities then only distribute it. math.inf makes the body immovable. Below an
            Articulation, it and the moments may be 0.
        center_of_mass: from the body's origin, along its axes (m), mirrored with the body.
        inertia: kg·m² about the centre of mass: one moment, three principal ones (math.inf
            stops turning about that axis), or a symmetric 3×3 tensor.
        principal_axes: a quaternion from the three moments' axes to the body's.
        """
        if inertia is None and principal_axes is KEEP:
            principal_axes = None
        kept = self._drawcall.scaled_settings()
        self._drawcall.set(
            mass=mass,
            center_of_mass=kept.center_of_mass if center_of_mass is KEEP else center_of_mass,
            inertia=kept.inertia if inertia is KEEP else inertia,
            mass_scale=None,
            principal_axes=principal_axes,
            gyration_radius=KEEP if inertia is KEEP else None,
        )

    def set_material(self, material: PhysicsMaterial | None) -> None:
        """Set the material of the colliders that have none of their own."""
        self._drawcall.set(material=material)

    def set_collision_groups(self, collision_groups: CollisionGroups | None) -> None:
        """Set the groups of the colliders that have none of their own."""
        self._drawcall.set(collision_groups=collision_groups)

    def set_linear_damping(self, linear_damping: float | None) -> None:
        """Each step divides the velocity by 1 + linear_damping × fixed_delta (1/s)."""
        self._drawcall.set(linear_damping=linear_damping)

    def set_angular_damping(self, angular_damping: float | None) -> None:
        """Each step divides the spin by 1 + angular_damping × fixed_delta (1/s)."""
        self._drawcall.set(angular_damping=angular_damping)

    def set_gravity_scale(self, gravity_scale: float | None) -> None:
        """Multiply the world's gravity for this body: 0 floats, and below 0 rises."""
        self._drawcall.set(gravity_scale=gravity_scale)

    def set_ccd(
        self, mode: bool | CcdMode | None, prediction_distance: float | None = None
    ) -> None:
        """Set its continuous collision detection. This replaces both values.

        mode: with False, it hits whatever is on the path that it starts a step on, and never passes
            a static body. "speculative" also looks to the sides, for what a ricochet may take it
            to. "swept" (or True) is also stopped by moving bodies after a blow within the step.
        prediction_distance: how far "speculative" looks aside (m). None is a whole step's travel.
        """
        if mode:
            self._drawcall.registry.require("ccd", self)
        self._drawcall.set(ccd=mode, prediction_distance=prediction_distance)

    def set_locks(
        self, translation: str | Keep | None = KEEP, rotation: str | Keep | None = KEEP
    ) -> None:
        """Name the world axes, as in "xz", along and about which its velocity stays zero."""
        self._drawcall.set(lock_translation=translation, lock_rotation=rotation)

    def set_constant_force(
        self, force: VectorLike | Keep | None = KEEP, torque: VectorLike | Keep | None = KEEP
    ) -> None:
        """Push it in every step: a force (N) at its centre of mass, and a torque (N·m)."""
        self._drawcall.set(constant_force=force, constant_torque=torque)

    def ignore_collisions(self, other: RigidBody | Deformable, ignore: bool = True) -> None:
        """Let these two bodies pass through each other, or collide again."""
        ignoring.ask(self, other, ignore)

    # Commands

    def set_velocity(
        self,
        linear: VectorLike | Keep | None = KEEP,
        angular: VectorLike | Keep | None = KEEP,
        *,
        wake: bool = True,
    ) -> None:
        """Set the velocity of its centre of mass (m/s), its spin (rad/s), or both."""
        check_takes_velocity(self._drawcall)
        linked.set_velocity(
            self._drawcall,
            _speed(linear, "linear", self),
            _speed(angular, "angular", self),
            checks.flag(wake, "wake", self),
        )

    # In these four `wake` is not keyword-only, which would make each call a tenth slower.

    def apply_force(
        self, force: VectorLike, point: VectorLike | None = None, wake: bool = True
    ) -> None:
        """Push it during the next fixed step only, however many updates pass until then.

        force: N. point: where it acts (m); by default the centre of mass, which adds no spin.
        """
        body = self._drawcall
        if not body.push(body.id, FORCE, force, point, wake):
            push_checked(body, FORCE, force, point, wake)

    def apply_impulse(
        self, impulse: VectorLike, point: VectorLike | None = None, wake: bool = True
    ) -> None:
        """Change its momentum at once.

        impulse: N·s. point: where it acts (m); by default the centre of mass, which adds no spin.
        """
        body = self._drawcall
        if not body.push(body.id, IMPULSE, impulse, point, wake):
            push_checked(body, IMPULSE, impulse, point, wake)

    def apply_torque(self, torque: VectorLike, wake: bool = True) -> None:
        """Turn it during the next fixed step only (N·m)."""
        body = self._drawcall
        if not body.push(body.id, TORQUE, torque, None, wake):
            push_checked(body, TORQUE, torque, None, wake)

    def apply_angular_impulse(self, impulse: VectorLike, wake: bool = True) -> None:
        """Change its angular momentum at once (N·m·s)."""
        body = self._drawcall
        if not body.push(body.id, ANGULAR_IMPULSE, impulse, None, wake):
            push_checked(body, ANGULAR_IMPULSE, impulse, None, wake)

    def clear_forces(self) -> None:
        """Take back the forces and torques applied since the last step. Constant ones stay."""
        self._drawcall.check_usable()
        self._drawcall.commands.clear_forces(self._drawcall.id)

    def sleep(self) -> None:
        """Stop it, and leave it out of the simulation until something wakes it."""
        self._drawcall.check_usable()
        linked.set_sleeping(self._drawcall, True)

    def wake(self) -> None:
        """Bring it, and all that it touches, back into the simulation."""
        self._drawcall.check_usable()
        linked.set_sleeping(self._drawcall, False)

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
        self._drawcall.check_usable()
        destination = checked_pose(self._drawcall, pose, position, quaternion, None)
        linked.jump(self._drawcall, destination, checks.flag(wake, "wake", self))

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
        self._drawcall.check_usable()
        if self.type != "kinematic":
            raise StateError(
                f'only a "kinematic" body takes a target, and this one is "{self.type}". '
                'Call teleport(...), or set_type("kinematic") first.',
                self,
            )
        self._drawcall.set_target(
            checked_pose(
                self._drawcall, pose, position, quaternion, self._drawcall.pending_target()
            )
        )

    # Reads

    @property
    def mass(self) -> float:
        """The mass in use (kg): the one that was given, or else that of its colliders."""
        self._drawcall.check_usable()
        return (
            self._drawcall.settings.mass
            or self._drawcall.sound_description().assembly.mass_properties()[0]
        )

    @property
    def world_center_of_mass(self) -> Vector3:
        """The centre of mass in world space (m)."""
        return frozen_vector3(self._drawcall.world_center())

    @property
    def is_sleeping(self) -> bool:
        """Whether it is at rest and left out of the simulation."""
        return self._drawcall.reader().is_sleeping(self._drawcall.id)

    def get_velocity(self) -> Velocity:
        """Its `.linear` (m/s, at the centre of mass) and `.angular` (rad/s) velocity."""
        linear, angular = self._drawcall.velocity()
        return Velocity(vector3(linear), vector3(angular))

    def velocity_at(self, point: VectorLike) -> Vector3:
        """The velocity (m/s) of the body's matter at a world point (m)."""
        place = checks.vector(point, "point", self)
        linear, angular = self.get_velocity()
        if not angular.any():
            return linear
        return linear + angular.cross(vector3(place) - self._drawcall.world_center())

    def get_mass_properties(self) -> MassProperties:
        """The mass, centre of mass and inertia in use, in the body's frame."""
        self._drawcall.check_usable()
        return mass_properties(*self._drawcall.sound_description().assembly.mass_properties())

    def get_volume(self) -> float:
        """The sum of its enabled, solid colliders' volumes, at their scale (m³)."""
        self._drawcall.check_usable()
        return self._drawcall.description().assembly.volume()

    def get_gravity(self) -> Vector3:
        """The gravity that acts on it (m/s²): the world's plus fields', times `gravity_scale`."""
        body = self._drawcall
        body.check_usable()
        return vector3(body.field()) * body.settings.gravity_scale

    def distance_to(self, other: RigidBody) -> float:
        """The clearance between the two bodies' colliders (m), whether or not they can collide.

        Below 0 it is the depth of the two convex pieces, or faces, that overlap most.
        """
        own, theirs = self._drawcall, checks.instance(other, "other", RigidBody, self)._drawcall
        own.check_usable()
        own.registry.check_member(theirs)
        if other is self:
            raise ValidationError("a body has no distance from itself. Name another.", self)
        for body in own, theirs:
            if not body.description().parts:
                raise ValidationError("it has no collider to measure from. Add one.", body.node)
        frames = ((*body.world_transform()[:2], ONE, None) for body in (own, theirs))
        pose = relative(*frames)[:2]
        return own.description().assembly.clearance(theirs.description().assembly, pose)

    def get_colliders(self) -> list[Collider | Mesh]:
        """Its Collider nodes, or else the meshes that serve as colliders; disabled ones too."""
        self._drawcall.check_usable()
        return self._drawcall.colliders()

    def get_contacts(self) -> list[ContactEvent]:
        """What it touched in the last step, asleep or not, by the other body's id."""
        self._drawcall.check_usable()
        registry = self._drawcall.registry
        found = registry.engine.contacts(self._drawcall.id) if self._drawcall.prepared else ()
        return [ContactEvent(self._drawcall, registry.members[id], record) for id, record in found]

    # Events. Each method returns a function that unsubscribes.

    def on_contact_begin(self, callback: Callable[[ContactEvent], object]) -> Unsubscribe:
        """Call `callback(event)` after the step in which it first pushes or overlaps a body."""
        return self._drawcall.listen(BEGIN, callback)

    def on_contact_stay(self, callback: Callable[[ContactEvent], object]) -> Unsubscribe:
        """Call `callback(event)` after each further step of a contact, except during sleep."""
        return self._drawcall.listen(STAY, callback)

    def on_contact_end(self, callback: Callable[[ContactEvent], object]) -> Unsubscribe:
        """Call `callback(event)` when a body parts from it, or is disposed or disabled."""
        return self._drawcall.listen(END, callback)

    def on_sleep(self, callback: Callable[[RigidBody], object]) -> Unsubscribe:
        """Call `callback(body)` after the step in which it falls asleep."""
        return self._drawcall.listen(SLEEP, callback)

    def on_wake(self, callback: Callable[[RigidBody], object]) -> Unsubscribe:
        """Call `callback(body)` after the step in which it wakes."""
        return self._drawcall.listen(WAKE, callback)


def _speed(value: VectorLike | Keep | None, name: str, body: RigidBody) -> Vec | None:
    if value is KEEP:
        return None
    return ZERO if value is None else checks.vector(value, name, body, MAX_SPEED)
