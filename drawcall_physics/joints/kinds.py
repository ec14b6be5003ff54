"""The kinds of joint that lock or limit some of the six freedoms."""

from __future__ import annotations

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias, Unpack, cast

from drawcall_physics.attributes import KEEP, Keep
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.errors import ValidationError
from drawcall_physics.joints.arguments import configure_new
from drawcall_physics.joints.drive import JointDrive
from drawcall_physics.joints.driving import attach_drive
from drawcall_physics.joints.freedoms import (
    SWING,
    TURN,
    DistanceMember,
    FixedMember,
    GenericMember,
    OneCoordinateMember,
    PrismaticMember,
    RevoluteMember,
    SphericalMember,
    dof_names,
    freedoms,
)
from drawcall_physics.joints.gears import follow
from drawcall_physics.joints.joint import Joint, JointOptions
from drawcall_physics.joints.limits import (
    AXES,
    ROTATIONS,
    TRANSLATIONS,
    Dof,
    Limits,
    SoftLimits,
    checked_limits,
)
from drawcall_physics.joints.posing import pose
from drawcall_physics.joints.settings import DYNAMICS
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import MAX_COEFFICIENT, MAX_COORDINATE
from drawcall_physics.math.quaternion import Quaternion, quaternion
from drawcall_physics.math.transform import Vec
from drawcall_physics.math.vector3 import Vector3, frozen_vector3, vector3

Axis: TypeAlias = Literal["x", "y", "z"] | VectorLike
DofKey: TypeAlias = Dof | tuple[Dof, ...]
Freedom: TypeAlias = Literal["locked", "free"] | Limits

_UNIT: dict[str, Vec] = {"x": (1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}


class AxisState(NamedTuple):
    """A `position` along or about an axis (m or rad), and its `velocity`."""

    position: float
    velocity: float


class DistanceState(NamedTuple):
    """The `distance` between the anchors (m), and the `velocity` at which it grows (m/s)."""

    distance: float
    velocity: float


class RotationState(NamedTuple):
    """Frame 1's `rotation` and `angular_velocity` (rad/s) relative to frame 0, in its axes."""

    rotation: Quaternion
    angular_velocity: Vector3


class Mimic(NamedTuple):
    """A joint's position is `multiplier` times that of its `leader`, plus `offset`."""

    leader: RevoluteJoint | PrismaticJoint
    multiplier: float
    offset: float


class _RotationReads(Joint):
    def get_state(self) -> RotationState:
        """How frame 1 is turned, and turning, relative to frame 0."""
        _, (_, turn), (_, spin) = self._drawcall.read_state()
        aligned = self._drawcall.alignment
        turn = tf.multiply(tf.multiply(aligned, turn), tf.conjugate(aligned))
        return RotationState(quaternion(turn), vector3(tf.rotate(aligned, spin)))


class _WithAxis(Joint):
    @property
    def axis(self) -> Vector3:
        """The unit axis, in the joint's frames."""
        return frozen_vector3(self._drawcall.axis)


class _OneCoordinate(Joint):
    _drawcall: OneCoordinateMember

    @property
    def limits(self) -> Limits | None:
        """The range that it allows, as it was given."""
        limits: Limits | None = self._drawcall.settings.limits
        return limits

    @property
    def drive(self) -> JointDrive | None:
        """The drive on its coordinate, if any."""
        self._drawcall.pull_drives()
        return self._drawcall.drives.get(self._drawcall.axes)

    def set_limits(self, limits: Limits | None) -> None:
        """Change the range: `(lower, upper)` or SoftLimits, in m or rad."""
        own = self._drawcall
        own.set_limits(checked_limits(limits, own.axes, "limits", self, own.COUNTS_TURNS))

    def set_drive(self, drive: JointDrive | None) -> None:
        """Put a drive on its coordinate, in place of any other. None takes it off."""
        attach_drive(self._drawcall, self._drawcall.axes, drive)


class _AxisJoint(_OneCoordinate, _WithAxis):
    _ADVICE: ClassVar[Mapping[str, str]] = dict.fromkeys(DYNAMICS, "Call set_dynamics(...).")

    def __init__(
        self,
        body0: RigidBody | None,
        body1: RigidBody,
        *,
        axis: Axis = "y",
        limits: Limits | None = None,
        **options: Unpack[JointOptions],
    ) -> None:
        configure_new(self._drawcall, body0, body1, options)
        self._drawcall.align(_unit(axis, self))
        self.set_limits(limits)
        self._drawcall.begin()

    def get_state(self) -> AxisState:
        """Where frame 1 is along or about the axis, relative to frame 0, and how fast it moves."""
        return _axis_state(self, self._drawcall.axes)

    def set_state(self, position: float | Keep = KEEP, velocity: float | Keep = KEEP) -> None:
        """Put it at a `position` (m or rad), give it a `velocity`, or both, at once.

        body1 moves, with all that hangs from it, and joints that are geared to this one follow.
        A position outside the limits is refused, and so is a joint in a closed loop.
        """
        self._drawcall.check_usable()
        pose(
            self._drawcall,
            None if position is KEEP else checks.number(position, "position", self),
            None if velocity is KEEP else checks.number(velocity, "velocity", self),
        )

    @property
    def damping(self) -> float:
        """Its viscous damping: the effort per unit of velocity (N·s/m or N·m·s/rad)."""
        return self._drawcall.settings.damping

    @property
    def friction(self) -> float:
        """Its dry friction: the effort that it takes to move it (N or N·m)."""
        return self._drawcall.settings.friction

    @property
    def armature(self) -> float:
        """The inertia of its motor, as the joint feels it (kg or kg·m²)."""
        return self._drawcall.settings.armature

    @property
    def stiffness(self) -> float:
        """The stiffness of its passive spring (N/m or N·m/rad)."""
        return self._drawcall.settings.stiffness

    @property
    def rest_position(self) -> float:
        """Where its spring exerts nothing (m or rad)."""
        return self._drawcall.settings.rest_position

    @property
    def velocity_limit(self) -> float:
        """The highest speed to which its drive takes it (m/s or rad/s)."""
        return self._drawcall.settings.velocity_limit

    def set_dynamics(
        self,
        damping: float | Keep | None = KEEP,
        friction: float | Keep | None = KEEP,
        armature: float | Keep | None = KEEP,
        stiffness: float | Keep | None = KEEP,
        rest_position: float | Keep | None = KEEP,
        velocity_limit: float | Keep | None = KEEP,
    ) -> None:
        """Set its passive dynamics. It must be in an Articulation by the time it is prepared.

        An omitted argument keeps its value, and None restores the default. Each is described at the
        property of its name.
        """
        values = damping, friction, armature, stiffness, rest_position, velocity_limit
        self._drawcall.set(**dict(zip(DYNAMICS, values, strict=True)))

    @property
    def mimic(self) -> Mimic | None:
        """The joint that it mimics, with the multiplier and the offset, or None."""
        leader, gearing = self._drawcall.leader, self._drawcall.settings.gearing
        return Mimic(leader.node, *gearing) if leader and gearing else None

    def set_mimic(
        self,
        leader: RevoluteJoint | PrismaticJoint | None,
        multiplier: float = 1,
        offset: float = 0,
    ) -> None:
        """Gear it to a hinge or a slider: its position is `multiplier` * the leader's + `offset`.

        That holds over any number of turns, and force passes both ways. None ends it.
        """
        self._drawcall.check_usable()
        gearing = (
            checks.number(multiplier, "multiplier", self, -MAX_COEFFICIENT, MAX_COEFFICIENT),
            checks.number(offset, "offset", self, -MAX_COORDINATE, MAX_COORDINATE),
        )
        if leader is None:
            return follow(self._drawcall, None, None)
        if not isinstance(leader, _AxisJoint):
            wanted = "a RevoluteJoint, a PrismaticJoint or None"
            raise checks.wrong_type(leader, "leader", wanted, self)
        self._drawcall.registry.check_member(leader._drawcall)
        return follow(self._drawcall, leader._drawcall, gearing)


class FixedJoint(_RotationReads, inner=FixedMember):
    """A weld: the two frames stay as one. Joint explains the arguments.

    >>> from drawcall_physics import BoxCollider, FixedJoint, RigidBody
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> shelf = RigidBody(mass=10).add(BoxCollider())
    >>> bracket = FixedJoint(None, shelf, break_force=50)  # the shelf weighs 98 N
    >>> world.step()
    >>> bracket.broken
    True
    """


class RevoluteJoint(_AxisJoint, inner=RevoluteMember):
    """A hinge about `axis`. Its position (rad) counts whole turns.

    axis: "x", "y", "z" or a vector, in the joint's frames.
    limits: `(lower, upper)` in rad, which may span several turns, or SoftLimits.
    Joint explains the other arguments.

    >>> from drawcall_physics import BoxCollider, JointDrive, RevoluteJoint, RigidBody
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> door = RigidBody(mass=20, position=(0.5, 1, 0)).add(BoxCollider((1, 2, 0.05)))
    >>> hinge = RevoluteJoint(None, door, position=(0, 1, 0), axis="y", limits=(0, 1.5))
    >>> hinge.set_drive(JointDrive(stiffness=200, damping=70).set_target(position=1))
    >>> world.step(180)
    >>> round(hinge.get_state().position, 2)
    1.0
    """


class PrismaticJoint(_AxisJoint, inner=PrismaticMember):
    """A slider along `axis`.

    axis: "x", "y", "z" or a vector, in the joint's frames.
    limits: `(lower, upper)` in m, either of which may be infinite, or SoftLimits.
    Joint explains the other arguments.

    >>> from drawcall_physics import BoxCollider, PrismaticJoint, RigidBody
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> lift = RigidBody().add(BoxCollider())
    >>> rail = PrismaticJoint(None, lift, axis="y", limits=(-2, 0))
    >>> world.step(120)  # it drops to its lower limit
    >>> round(rail.get_state().position, 2)
    -2.0
    """


class SphericalJoint(_RotationReads, _WithAxis, inner=SphericalMember):
    """A ball and socket.

    axis: the middle of the cone, and what twist turns about, in the joint's frames.
    swing_limit: the half-angle of a round cone (rad), from 0 to π, or SoftLimits on it.
    twist_limits: `(lower, upper)` in rad, or SoftLimits.
    Joint explains the other arguments.

    >>> from drawcall_physics import RigidBody, SphereCollider, SphericalJoint
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> lamp = RigidBody(mass=1, position=(0, 2, 0)).add(SphereCollider(0.1))
    >>> hook = SphericalJoint(None, lamp, position=(0, 3, 0), swing_limit=0.5)
    >>> lamp.apply_impulse((1, 0, 1))
    >>> world.step(30)
    >>> round((lamp.position - hook.position).length, 2)
    1.0
    """

    _ADVICE: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("swing_limit", "twist_limits"), "Call set_limits(...)."
    )

    def __init__(
        self,
        body0: RigidBody | None,
        body1: RigidBody,
        *,
        axis: Axis = "y",
        swing_limit: float | SoftLimits | None = None,
        twist_limits: Limits | None = None,
        **options: Unpack[JointOptions],
    ) -> None:
        configure_new(self._drawcall, body0, body1, options)
        self._drawcall.align(_unit(axis, self))
        self.set_limits(swing_limit, twist_limits)
        self._drawcall.begin()

    @property
    def swing_limit(self) -> float | SoftLimits | None:
        """The cone's half-angle (rad), if any."""
        swing: float | SoftLimits | None = self._drawcall.settings.limits[0]
        return swing

    @property
    def twist_limits(self) -> Limits | None:
        """The range of twist about the axis (rad), if any."""
        twist: Limits | None = self._drawcall.settings.limits[1]
        return twist

    def set_limits(
        self,
        swing_limit: float | SoftLimits | Keep | None = KEEP,
        twist_limits: Limits | Keep | None = KEEP,
    ) -> None:
        """Change the cone, the twist range or both. None removes a limit."""
        swing = self.swing_limit if swing_limit is KEEP else swing_limit
        twist = self.twist_limits if twist_limits is KEEP else twist_limits
        self._drawcall.set_limits(checked_cone(swing, twist, self))


def checked_cone(
    swing: float | SoftLimits | None, twist: Limits | None, node: object
) -> tuple[float | SoftLimits | None, Limits | None]:
    """The limits of a SphericalJoint."""
    if isinstance(swing, SoftLimits):
        swing = cast("SoftLimits", checked_limits(swing, SWING, "swing_limit", node))
    elif swing is not None:
        swing = checks.number(swing, "swing_limit (rad)", node, 0, math.pi)
    return swing, checked_limits(twist, TURN, "twist_limits", node)


class DistanceJoint(_OneCoordinate, inner=DistanceMember):
    """Keeps two anchors within a range of distances, and leaves all else free.

    With no frames, the anchors are the bodies' origins; the world's is this node's position.

    limits: in m. `(0, d)` is a rope, `(d, d)` a rod, and the upper may be math.inf.
        None is a rod of the starting length.
    Joint explains the other arguments. Here `collide_connected` is True by default.

    >>> from drawcall_physics import DistanceJoint, RigidBody, SphereCollider
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> weight = RigidBody(position=(0, 4, 0)).add(SphereCollider(0.1))
    >>> tether = DistanceJoint(None, weight, position=(0, 5, 0), limits=(0, 3))
    >>> world.step(120)  # it falls until the tether is taut
    >>> round(tether.get_state().distance, 2)
    3.0
    """

    def __init__(
        self,
        body0: RigidBody | None,
        body1: RigidBody,
        *,
        limits: Limits | None = None,
        **options: Unpack[JointOptions],
    ) -> None:
        configure_new(self._drawcall, body0, body1, {"collide_connected": True, **options})
        self.set_limits(limits)
        self._drawcall.begin()

    def get_state(self) -> DistanceState:
        """How far apart the anchors are, and how fast they part."""
        _, (offset, _), (velocity, _) = self._drawcall.read_state()
        distance = math.hypot(*offset)
        along = sum(a * b for a, b in zip(offset, velocity, strict=True))
        return DistanceState(distance, along / distance if distance else math.hypot(*velocity))


class GenericJoint(Joint, inner=GenericMember):
    """A joint with each of its six degrees of freedom locked, free or limited.

    dofs: maps "trans_x" … "rot_z", the axes of frame 0, to "locked" (the default), "free",
        `(lower, upper)` or SoftLimits. A key may also be two or three dofs of one kind, which are
        otherwise free. Translations then limit the distance from the third axis or from the
        origin, and rotations the cone about the third axis or the whole angle.
    Joint explains the other arguments.

    >>> from drawcall_physics import BoxCollider, GenericJoint, RigidBody
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> piston = RigidBody().add(BoxCollider())
    >>> sleeve = GenericJoint(None, piston, dofs={"trans_y": (-1, 1), "rot_y": "free"})
    >>> world.step(120)
    >>> round(sleeve.get_state("trans_y").position, 2)
    -1.0
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {"dofs": "Call set_limits(dof, limits)."}

    def __init__(
        self,
        body0: RigidBody | None,
        body1: RigidBody,
        *,
        dofs: Mapping[DofKey, Freedom] = MappingProxyType({}),
        **options: Unpack[JointOptions],
    ) -> None:
        configure_new(self._drawcall, body0, body1, options)
        if not isinstance(dofs, Mapping):
            raise checks.wrong_type(dofs, "dofs", "a dict", self)
        self._drawcall.set_limits(())
        for dof, freedom in dofs.items():
            self.set_limits(dof, freedom)
        self._drawcall.begin()

    @property
    def dofs(self) -> Mapping[DofKey, Freedom]:
        """What each of the six dofs may do, and then any limits over several."""
        allowed = freedoms(self._drawcall.settings).items()
        return MappingProxyType({dof_names(axes): freedom for axes, freedom in allowed})

    def set_limits(self, dof: DofKey, limits: Freedom | None) -> None:
        """Make a dof "locked", "free" or limited (m or rad). None clears its limits: it is free."""
        axes = _axes_of(dof, self, several=True)
        if isinstance(limits, str):
            freedom: Any = checks.choice(limits, f"{dof!r}", ("locked", "free"), self)
        else:
            freedom = checked_limits(limits, axes, f"the limits of {dof!r}", self) or "free"
        self._drawcall.set_limits(
            tuple(sorted({**dict(self._drawcall.settings.limits), axes: freedom}.items()))
        )

    def get_drive(self, dof: Dof) -> JointDrive | None:
        """The drive on a dof, if any."""
        return self._drawcall.drives.get(_axes_of(dof, self))

    def set_drive(self, dof: Dof, drive: JointDrive | None) -> None:
        """Put a drive on a dof, in place of any other. None takes it off."""
        attach_drive(self._drawcall, _axes_of(dof, self), drive)

    def get_state(self, dof: Dof) -> AxisState:
        """Where frame 1 is along or about an axis of frame 0, and how fast it moves."""
        return _axis_state(self, _axes_of(dof, self))


def _axis_state(joint: Joint, axis: int) -> AxisState:
    coordinates, _, (linear, angular) = joint._drawcall.read_state()
    index = axis.bit_length() - 1
    return AxisState(coordinates[index], (*linear, *angular)[index])


def _unit(axis: Axis, joint: Joint) -> Vec:
    if isinstance(axis, str):
        return _UNIT[checks.choice(axis, "axis", _UNIT, joint)]
    return checks.direction(axis, "axis", joint)


def _axes_of(dof: Any, joint: Joint, several: bool = False) -> int:
    names = dof if several and isinstance(dof, tuple) else (dof,)
    axes = sum({AXES[checks.choice(name, "a dof", AXES, joint)] for name in names})
    if not axes or axes.bit_count() != len(names) or (axes & TRANSLATIONS and axes & ROTATIONS):
        raise ValidationError(
            f"dofs that share a limit must differ and be of one kind, got {dof!r}.", joint
        )
    return axes
