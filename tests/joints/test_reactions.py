"""Reactions: what a joint exerts on its second body, checked against statics."""

import math

import numpy as np
import pytest
from joints.rigs import drive, every_kind, hang, trace
from support import ZERO, G, X, Y, Z, box, linear, near, point_mass, run, settle, turn

from drawcall_physics import (
    DistanceJoint,
    FixedJoint,
    PhysicsError,
    PrismaticJoint,
    Reaction,
    RevoluteJoint,
    SoftLimits,
    SphericalJoint,
)

WEIGHT = 10 * G
iteration_counts = pytest.mark.parametrize("iterations", [1, 4, 16])


def load_on(joint):
    reaction = joint.get_reaction()
    assert isinstance(reaction, Reaction)
    return (*reaction.force, *reaction.torque)


def within_a_percent(force, torque=ZERO):
    expected = (*force, *torque)
    return near(expected, 0.01 * np.abs(expected).max())


@every_kind
@iteration_counts
@pytest.mark.parametrize("count", [1, 200])
def test_hanging_load_reads_its_weight(make_world, kind, iterations, count):
    world = make_world(solver_iterations=iterations)
    joints = [hang(kind, x=2 * i, measure=True) for i in range(count)]
    run(world, 0.4)
    for joint in joints:
        assert load_on(joint) == within_a_percent((0, WEIGHT, 0))


@iteration_counts
@pytest.mark.parametrize("count", [1, 63, 64, 200])
@pytest.mark.parametrize("held_by", ["weld", "hinge limit", "slider"])
def test_cantilever_reads_its_weight_and_its_moment(make_world, iterations, count, held_by):
    world = make_world(solver_iterations=iterations)
    Kind, options = {
        "weld": (FixedJoint, {}),
        "hinge limit": (RevoluteJoint, {"axis": "z", "limits": (0, 1)}),
        "slider": (PrismaticJoint, {"axis": "z"}),
    }[held_by]
    joints = [
        Kind(None, box(mass=10, position=(1, 0, z)), position=(0, 0, z), measure=True, **options)
        for z in range(0, 2 * count, 2)
    ]
    run(world, 0.4)
    for joint in joints:
        assert load_on(joint) == within_a_percent((0, WEIGHT, 0), (0, 0, WEIGHT))


def test_one_measured_weld_among_many_plain_ones_reads_true(gravity):
    welds = [
        FixedJoint(None, box(mass=10, position=(1, 0, z)), position=(0, 0, z), measure=z == 100)
        for z in range(0, 400, 2)
    ]
    run(gravity, 0.4)
    assert load_on(welds[50]) == within_a_percent((0, WEIGHT, 0), (0, 0, WEIGHT))


def test_reaction_is_in_world_axes_however_frames_and_bodies_are_turned(gravity):
    wall = point_mass(type="static", position=(5, 5, 5), quaternion=turn(X, 2))
    arm = box((1, 2, 3), mass=10, position=(1, 0.5, 2), quaternion=turn((0.6, 0.8, 0), 1))
    weld = FixedJoint(wall, arm, position=ZERO, quaternion=turn((0, 0.6, 0.8), 2.5), measure=True)
    run(gravity, 0.4)
    force = (0, WEIGHT, 0)
    assert load_on(weld) == within_a_percent(force, np.cross((1, 0.5, 2), force))


def test_reaction_is_on_the_second_body(gravity):
    wall, arm = point_mass(type="static"), box(mass=10, position=X)
    weld = FixedJoint(arm, wall, position=ZERO, measure=True)
    run(gravity, 0.4)
    assert load_on(weld) == within_a_percent((0, -WEIGHT, 0), (0, 0, -WEIGHT))


@pytest.mark.parametrize("Kind", [SphericalJoint, RevoluteJoint, FixedJoint, DistanceJoint])
def test_each_link_of_a_chain_carries_all_below_it(gravity, Kind):
    masses, joints, above = (1, 2, 1, 3, 5), [], None
    for i, mass in enumerate(masses):
        link = box((0.2, 0.8, 0.2), mass=mass, position=(0, -i - 0.5, 0))
        joints.append(Kind(above, link, position=(0, -i, 0), measure=True))
        above = link
    run(gravity, 2)
    for i, joint in enumerate(joints):
        assert load_on(joint) == within_a_percent((0, G * sum(masses[i:]), 0))


def test_moment_along_a_welded_beam_grows_with_the_square_of_the_overhang(make_world):
    world = make_world(solver_iterations=16)
    beam = [box(position=(i + 0.5, 0, 0)) for i in range(3)]
    welds = [
        FixedJoint(inner, outer, position=(i, 0, 0), measure=True)
        for i, (inner, outer) in enumerate(zip([None, *beam], beam, strict=False))
    ]
    run(world, 3)
    for weld, overhang in zip(welds, (3, 2, 1), strict=True):
        assert load_on(weld) == within_a_percent((0, G * overhang, 0), (0, 0, G * overhang**2 / 2))


def test_two_ropes_share_a_load_by_their_angles(gravity):
    lamp = point_mass(mass=10, position=(0, -3, 0))
    ropes = [
        DistanceJoint(None, lamp, limits=(0, 5), position=(x, 0, 0), measure=True) for x in (-4, 4)
    ]
    run(gravity, 1)
    for rope, side in zip(ropes, (-1, 1), strict=True):
        assert load_on(rope) == within_a_percent((side * WEIGHT * 2 / 3, WEIGHT / 2, 0))


@pytest.mark.parametrize("limits", [None, (1, 2)], ids=["rod", "range"])
def test_strut_reads_a_push(gravity, limits):
    load = point_mass(mass=10, position=Y)
    strut = DistanceJoint(None, load, limits=limits, position=ZERO, measure=True)
    run(gravity, 0.4)
    assert load_on(strut) == within_a_percent((0, WEIGHT, 0))


def test_slack_rope_reads_nothing(gravity):
    rope = DistanceJoint(None, box(), limits=(0, 9), position=Y, measure=True)
    run(gravity, 0.4)
    assert load_on(rope) == near([0] * 6, 1e-3)


def test_whirling_mass_reads_the_centripetal_force(space):
    bob = point_mass(mass=2, position=X, velocity=(0, 3, 0), spin=(0, 0, 3))
    hinge = RevoluteJoint(None, bob, axis="z", position=ZERO, measure=True)
    run(space, 0.5)
    # On average over the last step, the bob was half a step behind.
    angle = 3 * 0.495
    assert load_on(hinge) == within_a_percent((-18 * math.cos(angle), -18 * math.sin(angle), 0))


@pytest.mark.parametrize(
    ("limits", "torque"),
    [({"swing_limit": 0.5}, (3, 0, 4)), ({"twist_limits": (-0.5, 0.5)}, (0, 5, 0))],
    ids=["swing", "twist"],
)
def test_ball_joint_at_its_limit_reads_the_opposing_torque(space, limits, torque):
    joint = SphericalJoint(None, point_mass(), measure=True, **limits)
    joint.body1.set_constant_force(torque=torque)
    run(space, 2)
    assert load_on(joint) == within_a_percent(ZERO, np.negative(torque))


@pytest.mark.parametrize("spring", ["drive", "soft limit"])
def test_reaction_includes_springs(gravity, spring):
    limits = SoftLimits(0, 1, 1000, 200) if spring == "soft limit" else None
    slider = PrismaticJoint(None, box(mass=10), limits=limits, measure=True)
    if spring == "drive":
        drive(slider, stiffness=1000, damping=200)
    run(gravity, 2)
    assert load_on(slider) == within_a_percent((0, WEIGHT, 0))


def test_reaction_includes_a_motors_torque(space):
    hinge = RevoluteJoint(None, point_mass(), axis="z", measure=True)
    drive(hinge, effort=5)
    run(space, 0.2)
    assert load_on(hinge) == within_a_percent(ZERO, (0, 0, 5))


@every_kind
@iteration_counts
def test_blow_reads_as_its_impulse_over_the_step(make_world, kind, iterations):
    world = make_world(solver_iterations=iterations)
    joint = hang(kind, measure=True)
    run(world, 0.3)
    joint.body1.apply_impulse((0, -100, 0))
    world.step()
    assert load_on(joint) == within_a_percent((0, WEIGHT + 100 * 60, 0))


def test_reaction_accounts_for_every_change_of_momentum(gravity):
    bob = box(mass=10, position=(1, 0, 0.5), spin=Z)
    joint = SphericalJoint(None, bob, position=ZERO, swing_limit=1, measure=True)
    readings = trace(gravity, 2, lambda: (*linear(bob), *joint.get_reaction().force))
    forces = 10 * np.diff(readings[:, :3], axis=0) * 60 + (0, WEIGHT, 0)
    assert readings[1:, 3:] == near(forces, 0.01 * np.abs(forces).max())


def test_weld_feels_a_crate_that_rests_on_its_shelf(gravity):
    weld = FixedJoint(None, box((4, 0.2, 4), mass=10), measure=True)
    box(mass=10, position=(1, 0.6, 0))
    run(gravity, 2)
    assert load_on(weld) == within_a_percent((0, 2 * WEIGHT, 0), (0, 0, WEIGHT))


@every_kind
def test_reaction_stays_through_sleep(gravity, kind):
    joint = hang(kind, measure=True)
    settle(gravity, joint.body1)
    run(gravity, 0.5)
    assert load_on(joint) == within_a_percent((0, WEIGHT, 0))


def test_reaction_is_zero_before_the_first_step_and_after_a_reset(gravity, maybe_prepare):
    joint = hang(measure=True)
    maybe_prepare()
    assert load_on(joint) == (0,) * 6
    run(gravity, 0.2)
    gravity.reset()
    assert load_on(joint) == (0,) * 6


@pytest.mark.parametrize("paused", ["joint", "body0", "body1"])
def test_paused_joint_reads_nothing(gravity, paused):
    joint = hang("fixed", point_mass(type="static"), measure=True)
    run(gravity, 0.2)
    (joint if paused == "joint" else getattr(joint, paused)).set_enabled(False)
    gravity.step()
    assert load_on(joint) == (0,) * 6


def test_reaction_needs_measure_or_a_threshold(gravity):
    joint = hang(name="hook")
    run(gravity, 0.2)
    with pytest.raises(PhysicsError, match=r"hook.*measure"):
        joint.get_reaction()
    joint.set_break_thresholds(torque=1000)
    gravity.step()
    assert load_on(joint) == within_a_percent((0, WEIGHT, 0))
    joint.set_break_thresholds(torque=None)
    with pytest.raises(PhysicsError, match="measure"):
        joint.get_reaction()


@pytest.mark.parametrize("options", [{"measure": True}, {"break_force": 1e4}])
def test_joint_whose_load_starts_asleep_reads_its_weight(gravity, options):
    load = box(mass=10)
    joint = FixedJoint(None, load, **options)
    run(gravity, 2)
    assert load.is_sleeping
    gravity.begin_play()
    gravity.step(2)
    assert joint.get_reaction().force == near((0, 10 * G, 0), 0.1)
