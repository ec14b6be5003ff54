"""The example assemblies behave as the things that they stand for."""

import math

import numpy as np
import pytest
from assemblies import Bridge, JointedCar, Ragdoll
from assemblies.bridge import PLANK_MASS, PLANKS, SAG, SPAN
from assemblies.jointed_car import WHEELBASE
from joints.rigs import gap, swing_and_twist, trace
from support import (
    G,
    X,
    Z,
    angular,
    box,
    collect,
    crossings,
    floor,
    linear,
    near,
    point_mass,
    run,
    settle,
    turn,
    zone,
)

from drawcall_physics import CylinderCollider, RigidBody, SphericalJoint


def parts(assembly):
    return [node for node in assembly.children if isinstance(node, RigidBody)]


def overshoot(joint):
    """Degrees by which a ragdoll's joint is beyond its limits. Negative inside them."""
    if isinstance(joint, SphericalJoint):
        swing, twist = swing_and_twist(joint)
        cone, twist_limit = np.degrees((joint.swing_limit, joint.twist_limits[1]))
        return max(swing - cone, abs(twist) - twist_limit)
    lower, upper = joint.limits
    angle = joint.get_state().position
    return math.degrees(max(lower - angle, angle - upper))


@pytest.mark.parametrize("lean", [(X, 0.4), (X, -0.4), (Z, 0.5), ((0.6, 0, 0.8), 2)], ids=str)
def test_ragdoll_falls_and_settles_in_one_piece_within_its_limits(earth, lean):
    doll = Ragdoll(position=(0, 1.5, 0), quaternion=turn(*lean))
    gaps = trace(earth, 2, lambda: max(map(gap, earth.joints)))
    settle(earth, *parts(doll))
    assert gaps.max() < 0.09  # it lands at 5.4 m/s, and this is one step's travel
    assert max(map(gap, earth.joints)) < 0.002
    assert max(map(overshoot, earth.joints)) < 2
    assert all(0 < part.world_position.y < 0.6 for part in parts(doll))


def test_kinematic_hand_lifts_a_sleeping_ragdoll_and_feels_its_weight(earth):
    doll = Ragdoll(position=(0, 0.5, 0), quaternion=turn(X, 0.4))
    settle(earth, *parts(doll))
    wrist = doll.find("left forearm").local_to_world((0, -0.15, 0))
    hand = point_mass(type="kinematic", position=wrist)
    grip = SphericalJoint(hand, doll.find("left forearm"), position=wrist, measure=True)
    for height in np.linspace(0, 3, 180):
        hand.set_kinematic_target(position=(wrist.x, wrist.y + height, wrist.z))
        earth.step()
    run(earth, 4)
    pull = trace(earth, 4, lambda: grip.get_reaction().force.y)
    assert min(part.world_position.y for part in parts(doll)) > 0.8
    assert max(map(gap, earth.joints)) < 0.01
    assert pull.mean() == pytest.approx(72 * G, rel=0.01)


def test_parked_car_falls_asleep(earth):
    car = JointedCar()
    run(earth, 10)
    assert car.chassis.is_sleeping


def test_parked_car_sags_on_its_springs(make_world):
    # At 4 iterations the solver has not quite converged, and the sag is 2.5% deeper.
    world = make_world(solver_iterations=16)
    floor()
    car = JointedCar()
    run(world, 3)
    sags = [strut.get_state("trans_y").position for strut in car.struts]
    assert sum(sags) == pytest.approx(400 * G / 12_000, rel=0.01)


def test_car_crosses_bumps_into_the_goal_and_stops(earth):
    car, goal = JointedCar(), zone(8, position=(0, 0, 30))
    for x, z in ((0, 8), (2, 13), (-2, 18)):
        log = CylinderCollider(radius=0.3, height=3.5, quaternion=turn(Z, math.pi / 2))
        RigidBody(type="static", position=(x, -0.18, z)).add(log)
    events = crossings(goal)
    goal.on_enter(lambda event: car.drive(0) if event.body is car.chassis else None)
    car.drive(5)
    ride = trace(
        earth,
        7,
        lambda: (car.chassis.position.y, car.axles[0].body1.position.y, linear(car.chassis).z),
    )
    run(earth, 3)
    assert linear(car.chassis).z == near(0, 0.01)
    chassis_rise, wheel_rise, _ = np.ptp(ride[60:], axis=0)
    assert wheel_rise > 0.11
    assert chassis_rise < wheel_rise
    assert ride[:, 2].max() == near(5, 0.3)
    assert [kind for kind, body in events if body is car.chassis] == ["enter"]
    assert goal.overlaps(car.chassis)
    assert car.chassis.position.x == near(0, 1)


@pytest.mark.parametrize(("speed", "steering"), [(3, 0.25), (3, -0.25), (-3, 0.25)])
def test_car_turns_as_its_wheelbase_and_steering_angle_predict(earth, speed, steering):
    car = JointedCar()
    car.drive(speed, steering)
    run(earth, 3)
    yaw_rate = trace(earth, 1, lambda: angular(car.chassis).y).mean()
    assert yaw_rate == pytest.approx(speed * math.tan(steering) / WHEELBASE, rel=0.05)


def crate_on_the_bridge(mass):
    return box((0.5, 0.5, 0.5), mass=mass, position=(0, 0.32 - SAG, 0))


def test_empty_bridge_pulls_on_its_banks_as_a_hanging_chain_does(make_world):
    # At 4 iterations the hinges open by 4 mm, which changes the lever arms by 1%.
    world = make_world(solver_iterations=16)
    bridge = Bridge()
    settle(world, *bridge.planks)
    weight = PLANKS * PLANK_MASS * G
    # The middle plank is a chord, just above the bottom of the parabola.
    sag = -bridge.planks[PLANKS // 2].position.y / (1 - 1 / PLANKS**2)
    expected = (-weight * SPAN / (8 * sag), weight / 2, 0)
    assert bridge.hinges[0].get_reaction().force == near(expected, 0.01 * weight)


def test_bridge_carries_a_light_crate(gravity):
    bridge, crate = Bridge(), crate_on_the_bridge(30)
    run(gravity, 6)
    first, *_, last = (hinge.get_reaction().force.y for hinge in bridge.hinges)
    assert not any(hinge.broken for hinge in bridge.hinges)
    assert crate.position.y == near(0.29 - SAG, 0.1)
    assert first - last == pytest.approx((PLANKS * PLANK_MASS + 30) * G, rel=0.02)


def test_bridge_breaks_under_a_heavy_crate_and_a_reset_mends_it(gravity):
    bridge, crate = Bridge(), crate_on_the_bridge(400)
    logs = [collect(hinge.on_break) for hinge in bridge.hinges]
    run(gravity, 3)
    assert crate.position.y < -5
    assert [len(log) for log in logs] == [hinge.broken for hinge in bridge.hinges]
    assert min(event.force.length for log in logs for event in log) > 8000
    crate.dispose()
    gravity.reset()
    run(gravity, 2)
    assert not any(hinge.broken for hinge in bridge.hinges)
    # Each hinge gives by 4 mm under the tension, which lets so flat a chain down by 4 cm.
    assert bridge.planks[PLANKS // 2].position.y == near(-SAG, 0.05)


@pytest.mark.parametrize("Assembly", [Ragdoll, JointedCar, Bridge])
def test_clone_of_an_assembly_moves_as_the_original_does(earth, Assembly):
    original = Assembly(position=(-10, 4 if Assembly is Bridge else 0.2, 0))
    copy = original.clone()
    copy.position += (20, 0, 0)
    run(earth, 0.3)
    for part, twin in zip(parts(original), parts(copy), strict=True):
        assert twin.world_position - part.world_position == near((20, 0, 0))
