"""Joints hold heavy loads, on the default settings."""

import math
from itertools import pairwise, product

import numpy as np
import pytest
from mechanics.rigs import chain, chain_gaps, energy, pendulum, record
from support import G, angular, ball, box, linear, near, run, turn
from sweeps import sweep

from drawcall_physics import (
    FixedJoint,
    GenericJoint,
    JointDrive,
    Pose,
    RevoluteJoint,
    SphericalJoint,
    Vehicle,
)


@sweep(6)
@pytest.mark.parametrize("angle", [0, math.radians(60)])
@pytest.mark.slow
def test_long_chain_carries_a_heavy_end(gravity, draw, angle):
    count, link = draw.count(24, 5, 24), draw(0.2, 0.1, 0.6)
    links, _ = chain(count, link, draw(1200, 100, 1200), angle)
    seconds = 1.3 * math.pi * math.sqrt(count * link / G)
    start = links[-1].position.x
    values = record(gravity, seconds, lambda: (chain_gaps(links, link).sum(), links[-1].position.x))
    assert values[:, 0].max() < 0.01 * count * link
    assert -values[:, 1].min() >= 0.95 * start - 1e-6


@sweep(5)
def test_welded_cantilever_stays_straight_and_still(gravity, draw):
    count, length = draw.count(12, 4, 12), draw(0.3, 0.1, 0.6)
    size = (length, length / 2, length / 2)
    parts = [box(size, mass=None, position=((i + 0.5) * length, 0, 0)) for i in range(count)]
    for index, (before, part) in enumerate(pairwise([None, *parts])):
        FixedJoint(before, part, position=(index * length, 0, 0))
    run(gravity, 4)
    tip = record(gravity, 1, lambda: parts[-1].position)
    assert -tip[:, 1].min() < 0.005 * count * length
    assert np.ptp(tip, axis=0).max() < 0.001


def test_welded_wall_does_not_tremble(make_world):
    world = make_world(sleep=False)
    box((100, 1, 100), type="static", position=(0, -0.5, 0))
    bricks = {(x, y): box(position=(x, y + 0.5, 0)) for x, y in product(range(8), repeat=2)}
    for (x, y), brick in bricks.items():
        for neighbour in filter(None, (bricks.get((x + 1, y)), bricks.get((x, y + 1)))):
            FixedJoint(brick, neighbour)
    run(world, 3)
    assert record(world, 1, lambda: max(linear(b).length for b in bricks.values())).max() < 0.02


@sweep(4)
def test_chain_that_is_pulled_hard_gets_what_it_needs(void, draw):
    """No mass gives this load away."""
    links, _ = chain(10, 0.5, 1, 0)
    links[-1].set_constant_force((0, -draw(2000, 300, 3000), 0))
    run(void, 2)
    assert record(void, 2, lambda: chain_gaps(links, 0.5).max()).max() < 0.03 * 0.5


@sweep(5)
def test_servo_sags_by_its_stiffness_and_a_brake_holds(gravity, draw):
    mass, arm = draw(4, 1, 20), draw(1.1, 0.3, 1.5)
    torque = mass * G * arm
    stiffness = torque / draw(0.02, 0.005, 0.05)
    _, servo = pendulum(arm, math.pi / 2, 0.1, mass=mass)
    _, brake = pendulum(arm, math.pi / 2, 0.1, (0, 0, 1), mass=mass)
    damping = math.sqrt(stiffness * mass) * arm
    servo.set_drive(JointDrive(stiffness, damping).set_target(position=0))
    brake.set_drive(JointDrive(damping=1e7, max_force=2 * torque).set_target())
    run(gravity, 5)
    assert -servo.get_state().position == pytest.approx(torque / stiffness, rel=0.05)
    assert abs(brake.get_state().position) < 0.01


@sweep(8)
def test_flipper_stops_at_its_limit(void, draw):
    length, limit = draw(0.07, 0.05, 0.3), draw(0.5, 0.3, 1)
    flipper = box((length, 0.015, 0.02), mass=0.03, position=(length / 2, 0, 0))
    hinge = RevoluteJoint(None, flipper, position=(0, 0, 0), limits=(-limit, limit))
    hinge.set_drive(JointDrive().set_target(effort=draw(3, 0.1, 3)))
    angles = record(void, 1, lambda: hinge.get_state().position)
    assert (angles.max(), angles[-1]) == near((limit, limit), 0.05)


@sweep(6)
@pytest.mark.parametrize(("length", "aside", "scale"), [(20, 0.1, 1), (1, 0.087, 0.1)])
def test_slow_pendulum_does_not_sleep_at_the_top_of_its_swing(gravity, draw, length, aside, scale):
    length, aside = length * draw(1, 0.5, 2), aside * draw(1, 0.7, 2)
    bob, _ = pendulum(length, math.asin(aside / length), 0.1, gravity_scale=scale)
    run(gravity, 20)
    assert np.abs(record(gravity, 8, lambda: bob.position.x)).max() > 0.95 * aside


def test_damped_pendulum_sleeps_at_the_bottom(gravity):
    bob, _ = pendulum(1, 1, 0.1, linear_damping=1)
    gravity.run_until(lambda: bob.is_sleeping, 20)
    assert bob.position.x == near(0, 0.002)


@pytest.mark.parametrize(
    ("dofs", "dof"),
    [
        ({("rot_y", "rot_z"): (0, 1)}, "rot_y"),
        ({("rot_y", "rot_z"): (0, 1)}, "rot_z"),
        ({("rot_x", "rot_y", "rot_z"): (0, 1)}, "rot_x"),
        ({("trans_y", "trans_z"): (0, 1)}, "trans_y"),
        ({("trans_y", "trans_z"): (0, 1)}, "trans_z"),
        ({("trans_x", "trans_y", "trans_z"): (0, 1)}, "trans_z"),
    ],
)
@pytest.mark.parametrize("measure", [False, True])
@pytest.mark.parametrize(("target", "reached"), [(0.5, 0.5), (-0.5, -0.5), (1.4, 1)])
def test_drive_works_inside_a_shared_limit(void, dofs, dof, measure, target, reached):
    joint = GenericJoint(None, box(), dofs=dofs, measure=measure)
    joint.set_drive(dof, JointDrive(100, 20, model="acceleration").set_target(position=target))
    run(void, 3)
    assert joint.get_state(dof).position == near(reached, 0.01)


def test_angle_that_is_locked_askew_leaves_sliding_along_the_first_frame(void):
    body = box(quaternion=turn((1, 0, 0), 0.5), velocity=(0, 1, 0))
    dofs = {"rot_x": (0.5, 0.5), "trans_y": "free"}
    joint = GenericJoint(None, body, frame0=Pose(), dofs=dofs)
    run(void, 1)
    assert body.position == near((0, 1, 0), 0.001)
    assert joint.get_state("rot_x").position == near(0.5, 0.001)


@sweep(4)
@pytest.mark.parametrize("bystanders", [0, 300])
def test_reaction_of_a_heavy_chain_is_its_weight(gravity, draw, bystanders):
    for index in range(bystanders):
        ball(position=(5 + 2 * index, 0, 0), gravity_scale=0, can_sleep=False)
    ratio = draw(500, 20, 1000)
    links, joints = chain(8, 0.3, ratio, 0, measure=True)
    for body in links:
        body.set_linear_damping(3)
    run(gravity, 3)
    assert joints[0].get_reaction().force.y == pytest.approx((7 + ratio) * G, rel=0.01)
    assert chain_gaps(links, 0.3).sum() < 0.01 * 2.4


@sweep(6)
def test_whirled_weight_does_not_tear_its_light_links(void, draw):
    hub, heavy = box(mass=1000), ball(0.2, mass=draw(200, 10, 500), position=(3, 0, 0))
    links = [box((0.5, 0.1, 0.1), position=(0.75 + 0.5 * i, 0, 0)) for i in range(4)]
    for index, pair in enumerate(pairwise([hub, *links, heavy])):
        SphericalJoint(*pair, position=(0.5 + 0.5 * index, 0, 0))
    spin = draw(3, 1, 5)
    for body in (hub, *links, heavy):
        body.set_velocity((0, spin * body.position.x, 0), (0, 0, spin))
    start = energy(void)
    values = record(void, 3, lambda: (energy(void), (heavy.position - hub.position).length))
    assert values[:, 0].max() < 1.002 * start
    assert values[:, 1].max() < 3.05
    assert angular(hub).z > 0


@sweep(4)
def test_car_crosses_a_taut_bridge_of_light_planks(gravity, draw):
    count, mass = round(draw(20, 12, 30)), draw(15, 10, 100)
    span = count / 2
    for middle in (-20.05, span + 20.05):
        box((10, 1, 40), type="static", position=(0, -0.5, middle))
    # They overlap, so that a wheel finds no gap.
    size = (4, 0.1, 0.56)
    planks = [box(size, mass=mass, position=(0, -0.05, i / 2 + 0.25)) for i in range(count)]
    for i, (near_side, plank) in enumerate(zip([None, *planks], planks, strict=False)):
        RevoluteJoint(near_side, plank, axis="x", position=(0, -0.05, i / 2))
    RevoluteJoint(None, planks[-1], axis="x", position=(0, -0.05, span))
    run(gravity, 3)
    car = Vehicle(position=(0, 0.1, -4))
    car.set_input(throttle=0.3)
    places = record(gravity, 9, lambda: np.array(car.position))
    crossing = places[places[:, 2] < span + 5]
    assert len(crossing) < len(places)
    assert crossing[:, 1].min() > -0.06 * span


@sweep(4)
def test_short_bridge_comes_to_rest_under_a_crate(gravity, draw):
    count, mass, load = draw.count(8, 4, 12), draw(8, 4, 30), draw(70, 20, 200)
    options = {"mass": mass, "linear_damping": 0.5, "angular_damping": 1}
    planks = [
        box((0.46, 0.08, 1.6), position=(i / 2 + 0.25, 0, 0), **options) for i in range(count)
    ]
    for i, (near_side, plank) in enumerate(pairwise([None, *planks])):
        RevoluteJoint(near_side, plank, axis="z", position=(i / 2, 0, 0))
    RevoluteJoint(None, planks[-1], axis="z", position=(count / 2, 0, 0))
    run(gravity, 3)
    bearer = planks[count // 2]
    crate = box((0.4, 0.4, 0.4), mass=load, position=bearer.position + (0, 0.25, 0))
    crate.set_linear_damping(1)  # as the planks' would take a minute to still it
    run(gravity, 5)
    heights = record(gravity, 10, lambda: crate.position.y)
    assert np.ptp(heights) < 0.01
    assert bearer.position.y > -0.03 * count / 2


@sweep(4)
@pytest.mark.parametrize("kind", [FixedJoint, RevoluteJoint])
def test_light_deck_on_a_joint_bears_a_heavy_crate(gravity, draw, kind):
    mass, side = draw(5, 0.5, 20), draw(1, 0.3, 1.2)
    deck = box((2, 0.2, 2), mass=mass, position=(0, -0.1, 0))
    kind(None, deck, **({"axis": "y"} if kind is RevoluteJoint else {}))
    place = draw(0.1, -0.3, 0.3), side / 2, draw(0, -0.3, 0.3)
    crate = box((side,) * 3, mass=mass * draw(50, 4, 200), position=place, can_sleep=False)
    run(gravity, 3)
    assert record(gravity, 1, lambda: linear(deck).length).max() < 0.002
    assert crate.position == near(place, 0.005)


@sweep(2)
def test_light_deck_bears_a_heavy_crate_among_a_crowd(make_world, draw):
    world = make_world(sleep=False)
    deck = box((6, 0.2, 6), mass=5, position=(0, -0.1, 0))
    FixedJoint(None, deck)
    box(mass=5 * draw(8, 4, 12), position=(draw(0.1, -0.3, 0.3), 0.5, 0))
    for x, z in product(range(10), range(7)):
        box((0.1, 0.1, 0.1), mass=0.01, position=(x / 2 - 2.5, 0.05, 1 + z / 4))
    run(world, 3)
    assert record(world, 0.5, lambda: linear(deck).length).max() < 0.002
