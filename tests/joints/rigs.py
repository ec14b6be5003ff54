"""Small jointed rigs that the joint tests share. They go into the default world."""

import math
from functools import partial

import numpy as np
import pytest
from support import box

from drawcall_physics import (
    DistanceJoint,
    FixedJoint,
    GenericJoint,
    JointDrive,
    PrismaticJoint,
    RevoluteJoint,
    SphericalJoint,
)

# Every way to hold a body 1 m below the joint.
HOLDERS = {
    "fixed": FixedJoint,
    "spherical": SphericalJoint,
    "revolute": partial(RevoluteJoint, axis="z"),
    "prismatic": partial(PrismaticJoint, limits=(0, 1)),
    "rope": partial(DistanceJoint, limits=(0, 1)),
    "rod": DistanceJoint,
    "generic": partial(GenericJoint, dofs={"rot_y": "free", "trans_y": (0, 1)}),
}
every_kind = pytest.mark.parametrize("kind", HOLDERS)
hinge_and_slider = pytest.mark.parametrize("Kind", [RevoluteJoint, PrismaticJoint])
both_models = pytest.mark.parametrize("model", ["force", "acceleration"])


def hang(kind="fixed", hook=None, *, x=0, mass=10, **options):
    """A joint at (x, 0, 0) on `hook` or the world. Its `body1` is a box 1 m below."""
    load = box(mass=mass, position=(x, -1, 0), name="load")
    return HOLDERS[kind](hook, load, position=(x, 0, 0), **options)


def drive(joint, *dof, position=0, velocity=0, effort=0, **gains):
    """A new drive on the joint, with its target set."""
    motor = JointDrive(**gains).set_target(position=position, velocity=velocity, effort=effort)
    joint.set_drive(*dof, motor)
    return motor


def launch(joint, speed):
    """Set `body1` moving along the coordinate of a hinge or a slider whose axis is Y."""
    kind = "angular" if isinstance(joint, RevoluteJoint) else "linear"
    joint.body1.set_velocity(**{kind: (0, speed, 0)})


def trace(world, seconds, read):
    """What `read()` gives after each step of that time."""
    readings = []
    for _ in range(round(seconds / world.fixed_delta)):
        world.step()
        readings.append(read())
    return np.array(readings)


def positions(world, seconds, joint, *dof):
    """The joint's coordinate after each step of that time."""
    return trace(world, seconds, lambda: joint.get_state(*dof).position)


def period(world, values):
    """The mean time between upward crossings of zero, in one value per step."""
    before = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    crossings = before - values[before] / (values[before + 1] - values[before])
    assert len(crossings) >= 2
    return np.diff(crossings).mean() * world.fixed_delta


def anchors(joint):
    """Where the joint's two frames are in the world."""
    return [
        np.array(frame.position if body is None else body.local_to_world(frame.position))
        for body, frame in zip((joint.body0, joint.body1), joint.get_frames(), strict=True)
    ]


def gap(joint):
    """The distance between the joint's two frames."""
    return math.dist(*anchors(joint))


def swing_and_twist(joint):
    """Degrees by which a ball joint's axis leans, and by which it has turned about that axis."""
    *vector, w = joint.get_state().rotation
    along = np.dot(vector, tuple(joint.axis)) * math.copysign(1, w)
    swing = 2 * math.acos(min(1, math.hypot(along, w)))
    return math.degrees(swing), math.degrees(2 * math.atan2(along, abs(w)))
