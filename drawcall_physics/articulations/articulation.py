"""Articulation: a robot, or any tree of links whose joints never stretch."""

from __future__ import annotations

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from drawcall_physics.articulations.calls import Coordinates, link_index, table
from drawcall_physics.articulations.layout import Layout
from drawcall_physics.articulations.member import ArticulationMember
from drawcall_physics.attributes import PASS_TO_CONSTRUCTOR
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.errors import ValidationError
from drawcall_physics.joints.joint import Joint
from drawcall_physics.joints.limits import ends
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import LARGEST, MAX_COORDINATE, MAX_SPEED
from drawcall_physics.math.transform import Vec, apply
from drawcall_physics.runtime.backend import Doubles
from drawcall_physics.runtime.member import WorldObject
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.scene.node import NodeOptions

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld


class IkSolution(NamedTuple):
    """The best `positions` that were found for all coordinates, and whether they `converged`."""

    positions: Doubles
    converged: bool


class Articulation(WorldObject, Coordinates, inner=ArticulationMember):
    """The bodies below it are its links, and the joints below it never stretch: a robot.

    Its fixed, revolute, prismatic and spherical joints must form a tree, each with the parent as
    body0. A static root or a joint to the world fixes the base, and a dynamic root floats. Its N
    coordinates are the hinges and sliders that mimic no other, in creation order. Calls on them
    take `joints`, a list of names that picks and orders the entries. In place of an array, one
    number serves for all entries.

    self_collision: whether links that are two or more moving joints apart collide. Those that
        overlap when it is prepared never do.

    >>> from drawcall_physics import Articulation, BoxCollider, RevoluteJoint, RigidBody
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> link = RigidBody(mass=1, position=(0.5, 0, 0)).add(BoxCollider((1, 0.1, 0.1)))
    >>> arm = Articulation().add(link, RevoluteJoint(None, link, position=(0, 0, 0), axis="z"))
    >>> arm.set_gains(stiffness=4000, damping=200)
    >>> arm.set_targets(positions=[0.5])
    >>> world.step(60)
    >>> arm.get_positions().round(2)
    array([0.5])
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {
        "self_collision": PASS_TO_CONSTRUCTOR,
        **dict.fromkeys(("positions", "velocities"), "Call set_state(...) or set_targets(...)."),
        "limits": "Call set_limits(...) on a joint.",
        "effort_limits": "Call set_gains(max_force=...).",
        "velocity_limits": "Call set_dynamics(velocity_limit=...) on a joint.",
    }

    _drawcall: ArticulationMember

    def __init__(
        self,
        *,
        self_collision: bool = True,
        world: PhysicsWorld | None = None,
        **node: Unpack[NodeOptions],
    ) -> None:
        super().__init__(**node)
        self._drawcall.set(self_collision=self_collision)
        registry = registry_for(world, self)
        registry.require("articulations", self)
        self._drawcall.enroll(registry)

    @property
    def self_collision(self) -> bool:
        """Whether its links collide with each other."""
        return self._drawcall.settings.self_collision

    @property
    def links(self) -> Mapping[str, RigidBody]:
        """Its bodies by name, in creation order. A name that repeats gets a count: "leg[1]"."""
        named = self._drawcall.parts().names().links
        return MappingProxyType({name: link.node for name, link in named.items()})

    @property
    def joints(self) -> Mapping[str, Joint]:
        """The joints of its tree by name, in creation order. A name that repeats gets a count."""
        named = self._drawcall.parts().names().joints
        return MappingProxyType({name: joint.node for name, joint in named.items()})

    @property
    def root(self) -> RigidBody | None:
        """The link that has no parent, or None if the tree is joined to the world."""
        root = self._drawcall.layout().root
        return None if root is None else root.node

    @property
    def fixed_base(self) -> bool:
        """Whether its root is static, or it hangs from the world."""
        return not self._drawcall.layout().floats

    @property
    def joint_names(self) -> tuple[str, ...]:
        """The names of its coordinates."""
        return tuple(self._drawcall.parts().names().columns)

    @property
    def limits(self) -> Doubles:
        """Each coordinate's lower and upper limit (m or rad), (N, 2). Infinite if it has none."""
        joints = self._drawcall.parts().coordinates
        return np.array([ends(joint.settings.limits) for joint in joints], float).reshape(-1, 2)

    @property
    def effort_limits(self) -> Doubles:
        """The `max_force` of each coordinate's drive (N or N·m). Infinite if it has none."""
        drives = (joint.node.drive for joint in self._drawcall.parts().coordinates)
        return np.array([drive.max_force if drive else math.inf for drive in drives], float)

    @property
    def velocity_limits(self) -> Doubles:
        """The highest speed to which a drive takes each coordinate (m/s or rad/s), or inf."""
        joints = self._drawcall.parts().coordinates
        return np.array([joint.settings.velocity_limit for joint in joints], float)

    def jacobian(
        self,
        link: str | RigidBody,
        point: VectorLike = (0, 0, 0),
        positions: ArrayLike | None = None,
    ) -> Doubles:
        """The (6, N) Jacobian of a point on a link: three linear rows, then three angular ones.

        The rows are in world axes, and `point` is in the link's frame (m). A floating base has six
        columns first, for the root's velocity as get_velocity() gives it. Mimics are folded into
        their leaders, and ball joints are held still. `positions` default to the current ones.
        """
        tree, layout = self._drawcall, self._drawcall.layout()
        index, point = link_index(tree, layout, link), _point_on(self, layout, link, point)
        jacobian = tree.weigher().jacobian(
            tree.id, index, point, _positions(self, layout, positions)
        )
        return jacobian.reshape(6, -1)

    def mass_matrix(self, positions: ArrayLike | None = None) -> Doubles:
        """The (N, N) joint-space inertia matrix, armature included.

        Its rows and columns are the columns of jacobian(). `positions` default to the current ones.
        """
        tree, layout = self._drawcall, self._drawcall.layout()
        matrix = tree.weigher().mass_matrix(tree.id, _positions(self, layout, positions))
        return matrix.reshape(_width(layout), _width(layout))

    def inverse_dynamics(
        self,
        positions: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        accelerations: ArrayLike = 0,
    ) -> Doubles:
        """The efforts that give these `accelerations`, with gravity and armature.

        Damping, friction, springs and contacts are left out. None is the present state. With a
        floating base, all but `positions` have the root's six entries first; those of the efforts
        are a force, and a torque about its centre of mass.
        """
        tree, layout = self._drawcall, self._drawcall.layout()
        size = (_width(layout),)
        speeds = (
            None if velocities is None else _row(velocities, "velocities", size, self, MAX_SPEED)
        )
        gains = _row(accelerations, "accelerations", size, self, LARGEST)
        return tree.weigher().inverse_dynamics(
            tree.id, _positions(self, layout, positions), speeds, gains
        )

    def solve_ik(
        self,
        link: str | RigidBody,
        position: VectorLike,
        quaternion: VectorLike | None = None,
        *,
        point: VectorLike = (0, 0, 0),
        start: ArrayLike | None = None,
        direction: VectorLike | None = None,
        axis: VectorLike = (0, 0, 1),
    ) -> IkSolution:
        """Positions within the limits that put a link's `point` at a world `position` (m).

        With a `quaternion`, they also turn the link so. With a world `direction` in its place, they
        point the link's own `axis` that way, and leave its turn about that free, as an arm of fewer
        than six joints needs. The base is held, and nothing is moved.
        The search begins at `start`, by default the present positions, and if need be goes on
        from others. It has converged within 0.1 mm and 1 mrad. It does not avoid collisions.
        """
        tree, layout = self._drawcall, self._drawcall.layout()
        goal = (
            link_index(tree, layout, link),
            _point_on(self, layout, link, point),
            checks.vector(position, "position", self),
            None if quaternion is None else checks.rotation(quaternion, "quaternion", self),
        )
        begin = _positions(self, layout, start, "start")
        own_axis, aim = checks.direction(axis, "axis", self), None
        if direction is not None:
            if quaternion is not None:
                raise ValidationError("give a quaternion or a direction, not both.", self)
            aim = own_axis, checks.direction(direction, "direction", self)
        return IkSolution(*tree.reader().solve_ik(tree.id, goal, aim, begin))


def _width(layout: Layout) -> int:
    return 6 * layout.floats + len(layout.coordinates)


def _row(values: ArrayLike, name: str, size: tuple[int], node: object, limit: float) -> Doubles:
    return np.ascontiguousarray(table(values, name, size, node, limit)[0])


def _positions(
    node: Articulation, layout: Layout, values: ArrayLike | None, name: str = "positions"
) -> Doubles | None:
    size = (len(layout.coordinates),)
    return None if values is None else _row(values, name, size, node, MAX_COORDINATE)


def _point_on(node: Articulation, layout: Layout, link: str | RigidBody, point: VectorLike) -> Vec:
    """In the link's rigid frame, which has no scale."""
    body = layout.bodies[link_index(node._drawcall, layout, link)]
    assert body is not None
    return apply(body.world_scale(), checks.vector(point, "point", node))
