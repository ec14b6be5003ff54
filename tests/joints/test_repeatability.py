"""Jointed scenes repeat bit for bit, and cost no Python work per joint."""

import pytest
from joints.rigs import HOLDERS, drive, hang
from support import ZERO, X, Y, Z, box, collect, count_work, near, point_mass, run, state

from drawcall_physics import (
    DistanceJoint,
    FixedJoint,
    GenericJoint,
    PrismaticJoint,
    RevoluteJoint,
    SoftLimits,
    SphericalJoint,
)

with_and_without_breaking = pytest.mark.parametrize("threshold", [None, 30])


def whip(threshold=None, z=0):
    """A chain of every kind of joint that starts level. It flails, so any difference grows."""
    links = [box((0.8, 0.2, 0.2), position=(i + 0.5, 0, z), spin=(i, 1, 0)) for i in range(7)]
    kinds = [
        (RevoluteJoint, {"axis": "z"}),
        (SphericalJoint, {"axis": "x", "swing_limit": 1, "twist_limits": (-0.3, 0.3)}),
        (PrismaticJoint, {"axis": "x", "limits": SoftLimits(0, 0.2, 500, 5)}),
        (DistanceJoint, {"limits": (0.9, 1.2)}),
        (GenericJoint, {"dofs": {"rot_y": (-1, 1), "trans_z": (0, 0.1)}}),
        (DistanceJoint, {}),
        (FixedJoint, {"break_force": threshold}),
    ]
    joints = [
        Kind(links[i - 1] if i else None, links[i], position=(i, 0, z), **options)
        for i, (Kind, options) in enumerate(kinds)
    ]
    drive(joints[0], stiffness=50, damping=50, max_force=400, position=-9)
    return joints


def outcome(world, seconds=3):
    run(world, seconds)
    return state(world.bodies), [joint.broken for joint in world.joints]


@with_and_without_breaking
def test_run_after_a_reset_equals_the_first(gravity, threshold):
    weld = whip(threshold)[-1]
    breaks = collect(weld.on_break)
    first = outcome(gravity)
    assert weld.broken is bool(threshold)
    gravity.reset()
    assert not weld.broken
    assert outcome(gravity) == first
    assert len(breaks) == (2 if threshold else 0)


def test_run_after_edits_and_a_reset_equals_a_fresh_worlds(make_world):
    outcomes = []
    for used in (True, False):
        world = make_world()
        hinge, ball_joint, _, rope, generic, *_ = whip()
        if used:
            run(world, 1)
        hinge.drive.set_target(position=2)
        ball_joint.set_limits(swing_limit=0.5)
        rope.dispose()
        generic.set_collide_connected(True)
        if used:
            run(world, 1)
            world.reset()
        outcomes.append(outcome(world))
    assert outcomes[0] == outcomes[1]


def test_reset_keeps_settings_and_drive_targets(space):
    off, on = (PrismaticJoint(None, point_mass()) for _ in range(2))
    motors = [drive(joint, stiffness=100, damping=20) for joint in (off, on)]
    space.step()
    off.set_enabled(False)
    for motor in motors:
        motor.set_target(position=1)
    run(space, 1)
    space.reset()
    assert on.body1.position == near(ZERO)
    run(space, 3)
    assert (*off.body1.position, *on.body1.position) == near((*ZERO, *Y))


def test_reset_keeps_a_rods_starting_length(space):
    rod = DistanceJoint(None, point_mass(position=X, velocity=Y), position=ZERO)
    run(space, 0.5)
    rod.position = (-5, 0, 0)
    space.reset()
    run(space, 0.5)
    assert rod.body1.position.length == near(1)


@with_and_without_breaking
def test_reads_never_change_the_trajectory(make_world, threshold):
    outcomes = []
    for curious in (False, True):
        world = make_world()
        joints = whip(threshold)
        for _ in range(120):
            for joint in joints if curious else ():
                joint.get_frames()
                joint.get_state(*(["rot_y"] if isinstance(joint, GenericJoint) else []))
                if joint.break_force:
                    joint.get_reaction()
                world.raycast((1, 0, -5), Z)
            world.step()
        outcomes.append(outcome(world, 0))
    assert outcomes[0] == outcomes[1]


def test_read_in_mid_construction_changes_nothing(make_world):
    outcomes = []
    for curious in (False, True):
        world = make_world()
        for kind in HOLDERS:
            joint = hang(kind, x=3 * len(world.joints))
            if curious:
                joint.get_state(*(["rot_y"] if kind == "generic" else []))
                joint.get_frames()
            joint.body1.position += (0.3, 0.2, 0.1)
        outcomes.append(outcome(world, 1))
    assert outcomes[0] == outcomes[1]


@with_and_without_breaking
def test_result_is_the_same_for_any_number_of_threads(make_world, threshold):
    outcomes = []
    for threads in (1, 2):
        world = make_world(threads=threads)
        for z in range(70):
            whip(threshold, 3 * z)
        outcomes.append(outcome(world, 0.5))
    assert outcomes[0] == outcomes[1]


ACTIONS = {
    "step": lambda hinge: None,
    "one target": lambda hinge: hinge.drive.set_target(position=1),
    "one limit": lambda hinge: hinge.set_limits((-3, 3)),
    "one read": lambda hinge: hinge.get_state(),
    "one teleport": lambda hinge: hinge.body1.teleport(position=(0.5, 0, 0)),
    "one joint's life": lambda hinge: FixedJoint(None, hinge.body1).dispose(),
}


@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
@pytest.mark.parametrize("threshold", [None, 1e9])
def test_python_work_is_the_same_for_7_joints_and_350(make_world, action, threshold):
    def frame(world):
        action(hinge)
        world.update(1 / 60)

    counts = []
    for chains in (1, 50):
        world = make_world()
        for z in range(chains):
            whip(threshold, 3 * z)[-1].on_break(print)
        hinge = world.joints[0]
        frame(world)  # the first may fill caches
        counts.append(count_work(frame, world))
    assert counts[0] == counts[1]
