"""The example assemblies behave as the things that they stand for."""

import math

import numpy as np
import pytest
from assemblies import Bridge, JointedCar, Ragdoll
from assemblies.bridge import PLANK_MASS, PLANKS, SAG, SPAN
from assemblies.jointed_car import TRAVEL, WHEEL_RADIUS, WHEELBASE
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


def beyond_cone(joint):
    """Degrees by which a ball joint leans out of its cone. Negative inside it."""
    return swing_and_twist(joint)[0] - math.degrees(joint.swing_limit)


@pytest.mark.parametrize("lean", [(X, 0.4), (X, -0.4), (Z, 0.5), ((0.6, 0, 0.8), 2)], ids=str)
def test_ragdoll_falls_and_settles_in_one_piece_within_its_limits(earth, lean):
    doll = Ragdoll(position=(0, 1.5, 0), quaternion=turn(*lean))
    joints = earth.joints
    sockets = [joint for joint in joints if isinstance(joint, SphericalJoint)]
    gaps, overshoots, leans = trace(
        earth,
        2,
        lambda: (
            max(map(gap, joints)),
            max(map(overshoot, joints)),
            max(map(beyond_cone, sockets)),
        ),
    ).T
    settle(earth, *parts(doll))
    assert gaps.max() < 0.045  # it lands at 5.4 m/s, and this is half a step's travel
    assert leans.max() > -0.5  # a cone is reached, so it is the cone that stops the limb
    assert overshoots.max() < 12
    assert (overshoots > 5).sum() * earth.fixed_delta < 0.15  # only in the blow of landing
    assert max(map(gap, joints)) < 0.001
    assert max(map(overshoot, joints)) < 0.5
    # It lies flat: no part is higher than its shoulders are wide.
    assert all(0.04 < part.world_position.y < 0.48 for part in parts(doll))
    assert doll.chest.world_position.y < 0.25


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
    assert hand.position.y == near(wrist.y + 3)
    assert max(map(gap, earth.joints)) < 0.01
    assert max(overshoot(joint) for joint in earth.joints if joint is not grip) < 2
    chain = "left forearm", "left arm", "pelvis", "left thigh", "left shin"
    heights = [doll.find(name).world_position.y for name in chain]
    assert heights == sorted(heights, reverse=True)  # it hangs by that arm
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
    run(earth, 1)  # in which it settles on its springs
    ride = trace(
        earth,
        6,
        lambda: (
            linear(car.chassis).z,
            car.chassis.position.y,
            *(axle.body1.position.y for axle in car.axles),
            *(strut.get_state("trans_y").position for strut in car.struts),
        ),
    )
    settle(earth, car.chassis)
    speeds, heights, wheels, springs = np.split(ride, (1, 2, 6), axis=1)
    # It reaches its 5 m/s, and gains no more than half of its weight can in coming off a log.
    assert 4.98 < speeds.max() < math.sqrt(5**2 + G * 0.12)
    # The logs stand 0.12 m high. Each wheel goes over one, and its spring takes up part of that.
    assert np.ptp(wheels, axis=0).min() > 0.12
    assert np.ptp(springs, axis=0).min() > 0.06
    assert np.abs(springs).max() < TRAVEL
    assert np.ptp(heights) < 0.1
    # Its nose enters at z = 26. Four motors of 250 N·m then brake 560 kg and four spinning balls.
    braking = 4 * 250 / WHEEL_RADIUS / (560 + 4 * 0.4 * 20)
    assert car.chassis.position.z == near(26 - 1.6 + 5**2 / (2 * braking), 0.2)
    assert [kind for kind, body in events if body is car.chassis] == ["enter"]
    assert goal.overlaps(car.chassis)
    assert car.chassis.position.x == near(0, 0.3)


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
    middle = bridge.planks[PLANKS // 2].position
    assert crate.position == near((0, middle.y + 0.04 + 0.25, 0))
    assert -SAG - 0.1 < middle.y < -SAG
    assert first - last == pytest.approx((PLANKS * PLANK_MASS + 30) * G, rel=0.02)


def test_stronger_bridge_carries_the_heavy_crate(gravity):
    bridge, crate = Bridge(strength=100_000), crate_on_the_bridge(400)
    loads = trace(gravity, 3, lambda: bridge.hinges[0].get_reaction().force.length)
    assert not any(hinge.broken for hinge in bridge.hinges)
    assert crate.position.y == near(bridge.planks[PLANKS // 2].position.y + 0.29, 0.02)
    assert loads.max() > 8000  # which the usual bridge does not bear


def test_bridge_breaks_under_a_heavy_crate_and_a_reset_mends_it(gravity):
    bridge, crate = Bridge(), crate_on_the_bridge(400)
    logs = [collect(hinge.on_break) for hinge in bridge.hinges]
    run(gravity, 3)
    assert crate.position.y < -5
    assert [len(log) for log in logs] == [hinge.broken for hinge in bridge.hinges]
    forces = [event.force.length for log in logs for event in log]
    assert 8000 < min(forces) <= max(forces) < 9000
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
