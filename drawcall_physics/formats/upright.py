"""Scene files have Y up, and robot files Z. Each is turned to stand in its world's gravity."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypeAlias

from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.pose import Pose
from drawcall_physics.math.transform import ONE, UNTURNED, ZERO, Quat, Transform, Vec
from drawcall_physics.runtime.default import get_default_world
from drawcall_physics.scene.node import Node

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

Up: TypeAlias = Literal["y", "z"]

_HALF = 0.5**0.5


def quarter_turns(world: PhysicsWorld | None) -> int:
    """About X, from a file's axes to those of this world, or else of the default one."""
    world = world or get_default_world()
    x, y, z = ZERO if world is None else world._options.gravity
    return 0 if abs(z) <= max(abs(x), abs(y)) else 1 if z < 0 else -1


def about_x(quarters: int) -> Quat:
    return (UNTURNED, (_HALF, 0.0, 0.0, _HALF), (1.0, 0.0, 0.0, 0.0), (-_HALF, 0.0, 0.0, _HALF))[
        quarters % 4
    ]


def is_z_up(up: Up | None, world: PhysicsWorld | None) -> bool:
    """Whether `up` is Z. By default it follows the gravity."""
    checks.choice(up, "up", ("y", "z", None))
    return up == "z" or (not up and quarter_turns(world) != 0)


def from_z_up(up: Up | None, world: PhysicsWorld) -> Pose:
    """The turn that takes a robot file's Z to `up`, which by default follows the gravity."""
    return Pose(quaternion=about_x(0 if is_z_up(up, world) else -1))


def from_z(vector: Vec, axes: Pose) -> Vec:
    """A robot file's vector in the world's axes, with no rounding."""
    x, y, z = vector
    return vector if axes == Pose() else (x, z, 0 - y)


def turned(transform: Transform, quarters: int) -> Transform:
    return tf.compose((ZERO, about_x(quarters), ONE, None), transform) if quarters else transform


def standing(vector: Vec, world: PhysicsWorld | None) -> Vec:
    """A file's vector in the world's axes."""
    return tipped(vector, quarter_turns(world))


def tipped(vector: Vec, quarters: int) -> Vec:
    """Turned about X by a quarter either way, or by none, with no rounding."""
    x, y, z = vector
    return (x, 0 - quarters * z, quarters * y) if quarters else vector


def turn_children(root: Node, quarters: int) -> None:
    """The root itself stays unturned, for its user to place."""
    for child in root._drawcall.children if quarters else ():
        child.move(turned(child.local, quarters))
