"""What each kind of joint lets move, and how that motion follows mechanics."""

import math

import numpy as np
import pytest
from joints.rigs import HOLDERS, every_kind, gap, hang, period, positions, trace
from support import ZERO, G, X, Y, Z, angular, box, floor, linear, near, point_mass, run, turn

from drawcall_physics import (
    DistanceJoint,
    FixedJoint,
    GenericJoint,
    Joint,
    Node,
    PrismaticJoint,
    RevoluteJoint,
    SphericalJoint,
)

DOFS = ("trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z")
KICK = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)


def motion_after_kick(world, body):
    body.set_velocity(linear=KICK[:3], angular=KICK[3:])
    run(world, 0.5)
    return (*linear(body), *angular(body))


@every_kind
def test_joint_is_a_node_with_the_documented_defaults(space, kind):
    joint = hang(kind, name="pin")
    assert isinstance(joint, Joint)
    assert isinstance(joint, Node)
    assert (joint.name, joint.body0, joint.body1) == ("pin", None, space.bodies[0])
    assert (joint.enabled, joint.measure) == (True, False)
    assert joint.collide_connected == isinstance(joint, DistanceJoint)
    assert (joint.break_force, joint.break_torque, joint.broken) == (None, None, False)


@pytest.mark.parametrize(
    ("Kind", "kept"),
    [
        (FixedJoint, (0, 0, 0, 0, 0, 0)),
        (GenericJoint, (0, 0, 0, 0, 0, 0)),
        (RevoluteJoint, (0, 0, 0, 0, 1, 0)),
        (PrismaticJoint, (0, 1, 0, 0, 0, 0)),
        (SphericalJoint, (0, 0, 0, 1, 1, 1)),
    ],
)
def test_joint_keeps_free_motion_and_stops_the_rest(space, Kind, kept):
    joint = Kind(None, point_mass())
    assert motion_after_kick(space, joint.body1) == near(np.multiply(KICK, kept))


@pytest.mark.parametrize("dof", DOFS)
def test_generic_joint_frees_only_the_named_dof(space, dof):
    joint = GenericJoint(None, point_mass(), dofs=dict.fromkeys(DOFS, "locked") | {dof: "free"})
    kept = [speed * (name == dof) for name, speed in zip(DOFS, KICK, strict=True)]
    assert motion_after_kick(space, joint.body1) == near(kept)
    reading = joint.get_state(dof)
    assert (reading.position, reading.velocity) == near((sum(kept) * 0.5, sum(kept)))


def test_generic_joint_with_every_dof_free_holds_nothing(space):
    joint = GenericJoint(None, point_mass(), dofs=dict.fromkeys(DOFS, "free"))
    assert motion_after_kick(space, joint.body1) == near(KICK)


def test_universal_joint_turns_about_two_axes_and_not_the_third(space):
    joint = GenericJoint(None, point_mass(spin=Y), dofs={"rot_x": "free", "rot_z": "free"})
    space.step()
    assert angular(joint.body1) == near(ZERO)
    joint.body1.set_velocity(angular=(0.3, 0, 0.4))
    run(space, 0.5)
    assert angular(joint.body1) == near((0.3, 0, 0.4))


@pytest.mark.parametrize(
    ("axis", "unit"),
    [("x", X), ("y", Y), ("z", Z), ((-1, 0, 0), (-1, 0, 0)), ((0, 30, -40), (0, 0.6, -0.8))],
)
def test_axis_is_a_letter_or_a_vector_of_any_length(space, axis, unit):
    slider = PrismaticJoint(None, point_mass(velocity=(1, 2, 3)), axis=axis)
    hinge = RevoluteJoint(None, point_mass(spin=(1, 2, 3)), axis=axis)
    run(space, 0.5)
    along = np.dot(unit, (1, 2, 3))
    assert linear(slider.body1) == near(np.multiply(unit, along))
    assert angular(hinge.body1) == near(np.multiply(unit, along))
    for joint in (slider, hinge):
        assert joint.axis == near(unit)
        assert joint.get_state().position == near(along * 0.5)


@pytest.mark.parametrize("kind", ["revolute", "spherical", "rod", "rope"])
def test_pendulum_has_the_period_of_its_length(gravity, kind):
    bob = point_mass(inertia=0.01, position=(0, -1, 0), velocity=(0.3, 0, 0))
    HOLDERS[kind](None, bob, position=ZERO)
    # A bob on a rod or a rope does not turn, so its own inertia does not count.
    inertia = 1 if kind in ("rod", "rope") else 1.01
    swing = trace(gravity, 7, lambda: bob.position.x)
    assert period(gravity, swing) == pytest.approx(math.tau * math.sqrt(inertia / G), rel=0.003)
    assert swing[-130:].max() == pytest.approx(0.3 * math.sqrt(1 / inertia / G), rel=0.03)


def test_bar_hinged_at_its_end_swings_as_a_compound_pendulum(gravity):
    bar = box((0.02, 2, 0.02), position=(0, -1, 0), velocity=(0.2, 0, 0), spin=(0, 0, 0.2))
    hinge = RevoluteJoint(None, bar, axis="z", position=ZERO)
    expected = math.tau * math.sqrt(2 * 2 / (3 * G))
    assert period(gravity, positions(gravity, 8, hinge)) == pytest.approx(expected, rel=0.003)


def test_bead_on_a_tilted_rail_accelerates_at_g_sin_theta(gravity):
    rail = PrismaticJoint(None, box(), axis="x", quaternion=turn(Z, math.radians(-30)))
    run(gravity, 1)
    assert rail.get_state().velocity == near(G / 2)


def test_welded_pair_moves_as_one_body(space):
    left, right = point_mass(position=(-1, 0, 0)), point_mass(position=X)
    weld = FixedJoint(left, right)
    right.apply_impulse(Y)
    run(space, 1)
    # 2 kg, and 2 × (1 + 1·1²) = 4 kg·m² about the middle.
    assert (linear(left) + linear(right)) / 2 == near((0, 0.5, 0))
    assert (*angular(left), *angular(right)) == near((0, 0, 0.25) * 2)
    assert gap(weld) < 1e-3


def test_rope_that_snaps_taut_shares_the_momentum(space):
    light, heavy = point_mass(), point_mass(mass=3, position=X, velocity=(2, 0, 0))
    DistanceJoint(light, heavy, limits=(0, 2))
    run(space, 0.4)
    assert linear(light) == near(ZERO)
    run(space, 0.6)
    assert linear(light).x + 3 * linear(heavy).x == near(6)
    assert (linear(light).x, linear(heavy).x) == near((1.5, 1.5), 0.05)


@every_kind
def test_joint_holds_its_load_and_lets_it_sleep(gravity, kind):
    load = hang(kind).body1
    run(gravity, 2)
    assert load.position == near((0, -1, 0))
    assert load.is_sleeping


@every_kind
def test_kinematic_body_carries_what_is_joined_to_it(gravity, kind):
    hand = point_mass(type="kinematic")
    load = hang(kind, hand).body1
    run(gravity, 2)
    gravity.on_before_step(lambda _: hand.set_kinematic_target(position=(0, gravity.time - 2, 0)))
    run(gravity, 2)
    assert load.position.y == near(hand.position.y - 1, 0.02)
    assert hand.position.y == near(2, 0.02)


@pytest.mark.parametrize(("translation", "rotation"), [("z", ""), ("", "xy"), ("z", "xy")])
def test_body_with_locked_axes_still_obeys_its_joint(gravity, translation, rotation):
    bob = point_mass(position=X, lock_translation=translation, lock_rotation=rotation)
    hinge = RevoluteJoint(None, bob, axis="z", position=ZERO)
    readings = trace(gravity, 2, lambda: (gap(hinge), bob.position.y))
    assert readings[:, 0].max() < 0.002
    assert readings[:, 1].min() == near(-1)


@pytest.mark.parametrize("iterations", [4, 16])
def test_welded_pair_gains_no_energy_from_landing_on_its_small_part(make_world, iterations):
    world = make_world(solver_iterations=iterations)
    floor()
    foot = box((0.2, 0.1, 0.2), mass=4, position=Y)
    trunk = box((0.6, 0.6, 0.6), mass=20, position=(0, 1.7, 0))
    FixedJoint(foot, trunk)
    assert trace(world, 2, lambda: trunk.position.y).max() < 1.7


def test_ball_on_a_rope_from_the_floor_lands_on_that_floor(earth):
    tethered = box(position=(1, 2, 0))
    DistanceJoint(earth.bodies[0], tethered, limits=(0, 5))
    run(earth, 2)
    assert tethered.position.y == near(0.5)
