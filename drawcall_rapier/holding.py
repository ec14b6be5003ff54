"""Drives that hold a robot's pose, and the keys and the mouse that change it."""

import math
from functools import partial

from drawcall_physics import (
    Articulation,
    GenericJoint,
    JointDrive,
    PhysicsWorld,
    PrismaticJoint,
    RevoluteJoint,
    viewer,
)
from drawcall_physics.errors import printable
from drawcall_physics.joints.limits import ends

Coordinate = RevoluteJoint | PrismaticJoint

_SAG = 0.02  # rad, or robot sizes, under the robot's whole weight at a lever of its size
_SETTLING = 0.05  # s; damping over stiffness
_G = 9.81
_LEAST_MASS, _LEAST_SIZE = 0.01, 0.05  # kg, m
_SWEEP = 4  # s in which a held key crosses a coordinate's range
_TAP = 0.1  # s of that, for each press


def coordinates(robot: Articulation) -> list[Coordinate]:
    joints = robot.joints
    return [joint for name in robot.joint_names if isinstance(joint := joints[name], Coordinate)]


def is_actuated(joint: Coordinate) -> bool:
    """Whether an MJCF file has given its drive a strength or gains."""
    drive = joint.drive
    return drive is not None and (drive.max_force < math.inf or drive.target is not None)


def hold(robot: Articulation, joints: list[Coordinate]) -> None:
    """Have these joints keep their positions. Gains that the file gave them stay."""
    links = robot.links.values()
    weight = _G * max(sum(link.mass for link in links), _LEAST_MASS)
    places = [link.world_center_of_mass for link in links]
    size = max(_LEAST_SIZE, *((place - places[0]).length for place in places))
    for joint in joints:
        drive = _drive(joint)
        if not drive.stiffness:
            stiffness = weight / _SAG * (size if isinstance(joint, RevoluteJoint) else 1 / size)
            drive.set_gains(stiffness, _SETTLING * stiffness)
        drive.set_target(joint.get_state().position)


def _drive(joint: Coordinate) -> JointDrive:
    assert joint.drive is not None  # the loaders give each one
    return joint.drive


class Poser:
    """Up and Down pick a coordinate, and Left and Right move its drive's target.

    On a fixed base, the joints above a link that is being dragged give way, and stay so.
    """

    def __init__(self, app: viewer.Viewer, world: PhysicsWorld) -> None:
        self._app, self._world, self._picked = app, world, 0
        self._joints = [(one, joint) for one in world.articulations for joint in coordinates(one)]
        self._starts = [(drive := _drive(joint), drive.target) for _, joint in self._joints]
        if not self._joints:
            return
        for key, step in ("up", -1), ("down", 1):
            app.on_key(key, partial(self._pick, step), "pick a joint")
        for key, way in ("left", -1), ("right", 1):
            app.on_key(key, partial(self._move, way * _TAP), "move it")
        app.on_frame(self._frame)
        app.on_reset(self._reset)
        self._show()

    def _pick(self, step: int) -> None:
        self._picked = (self._picked + step) % len(self._joints)
        self._app.selected = self._joints[self._picked][1].body1
        self._show()

    def _move(self, seconds: float) -> None:
        robot, joint = self._joints[self._picked]
        drive, (lower, upper) = _drive(joint), ends(joint.limits)
        if drive.target is None or not drive.stiffness:
            hold(robot, [joint])
        assert drive.target is not None
        span = min(upper - lower, math.tau if isinstance(joint, RevoluteJoint) else 1)
        drive.set_target(min(max(drive.target.position + span * seconds / _SWEEP, lower), upper))

    def _frame(self, seconds: float) -> None:
        if way := self._app.is_key_down("right") - self._app.is_key_down("left"):
            self._move(way * seconds)
        for mouse in self._world.joints:
            if isinstance(mouse, GenericJoint):  # no robot's file makes one
                self._give_way(mouse)
        self._show()

    def _give_way(self, mouse: GenericJoint) -> None:
        for robot in self._world.articulations:
            hangers, link = {joint.body1: joint for joint in robot.joints.values()}, mouse.body1
            while robot.fixed_base and link in hangers:
                joint = hangers[link]
                if isinstance(joint, Coordinate) and (drive := _drive(joint)).stiffness:
                    drive.set_target(joint.get_state().position)
                if joint.body0 is None:
                    break
                link = joint.body0

    def _reset(self) -> None:
        for drive, target in self._starts:
            if target is None:
                drive.clear_target()
            else:
                drive.set_target(*target)

    def _show(self) -> None:
        joint = self._joints[self._picked][1]
        unit = "rad" if isinstance(joint, RevoluteJoint) else "m"
        self._app.status = (
            f"{printable(joint.name)}: {joint.get_state().position:z.3f} {unit} "
            f"({self._picked + 1} of {len(self._joints)}; arrow keys pick and move)"
        )
