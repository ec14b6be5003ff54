"""How articulations move, against mechanics."""

import math

import numpy as np
import pytest
from robots import Twins, carriage, center_of_mass, pendulum, rod_inertia
from support import G, box, floor, near, run, settle
from sweeps import sweep

from drawcall_physics import (
    Articulation,
    BoxCollider,
    CylinderCollider,
    DistanceJoint,
    FixedJoint,
    JointDrive,
    PhysicsMaterial,
    PhysicsWarning,
    PrismaticJoint,
    Quaternion,
    RevoluteJoint,
    RigidBody,
    SphericalJoint,
    Trigger,
    Water,
)


@pytest.fixture(params=[60, 240], ids=["60 Hz", "240 Hz"])
def world(request, make_world):
    return make_world(fixed_delta=1 / request.param)


def test_a_double_pendulum_keeps_its_energy(world):
    robot = pendulum(2)
    run(world, 10)
    energy = world.get_energy()
    assert -0.1 < (energy.kinetic + energy.potential) / (2 * G) <= 0.001  # of its whole drop
    assert robot.links["rod0"].local_to_world((0.5, 0, 0)) == near(
        robot.links["rod1"].local_to_world((-0.5, 0, 0)), 1e-5
    )


@sweep(6)
def test_a_drive_sags_by_the_weight_over_its_stiffness(world, draw):
    count, mass, stiffness = draw.count(3, 1, 6), draw(1, 0.1, 5), draw(4000, 3000, 1e5)
    robot = pendulum(count, 0.3, mass)
    robot.set_gains(stiffness=stiffness, damping=stiffness / 20)
    robot.set_targets(positions=0)
    run(world, 1.5)
    torques = mass * G * 0.3 * np.arange(count, 0, -1) ** 2 / 2
    assert -robot.get_positions() == pytest.approx(
        torques / stiffness, rel=0.02, abs=0.02 * torques[0] / stiffness / count
    )
    assert robot.get_efforts()[0] == pytest.approx(torques[0], rel=0.02)


@sweep(6)
@pytest.mark.parametrize("gains", [{}, {"damping": 1e-6}, {"stiffness": 1e-6}])
def test_an_effort_is_exact_and_capped(void, draw, gains):
    mass, effort = draw(2, 0.05, 500), draw(3, 0.1, 100) * (-1) ** draw.count(0, 0, 1)
    free, capped = carriage(mass), carriage(mass, position=(0, 5, 0))
    for robot, cap in (free, None), (capped, abs(effort) / 2):
        robot.set_gains(max_force=cap, **gains)
        robot.set_targets(efforts=effort)
    run(void, 0.5)
    assert free.get_velocities() == pytest.approx([effort / mass / 2], rel=1e-3)
    assert capped.get_velocities() == pytest.approx([effort / mass / 4], rel=1e-3)
    assert capped.get_efforts() == pytest.approx([effort / 2])


@sweep(6)
@pytest.mark.parametrize("control", ["position", "spring", "velocity", "effort"])
def test_no_drive_takes_a_joint_past_its_velocity_limit(void, draw, control):
    robot, most = pendulum(1, draw(0.5, 0.1, 1), draw(1, 0.05, 5)), draw(2, 0.5, 8)
    robot.joints["hinge0"].set_dynamics(velocity_limit=most)
    gains, targets = {
        "position": ({"stiffness": 4000, "damping": 200}, {"positions": 4}),
        "spring": ({"stiffness": 300}, {"positions": 4}),
        "velocity": ({"damping": 50}, {"velocities": 30}),
        "effort": ({}, {"efforts": 40}),
    }[control]
    robot.set_gains(**gains)
    robot.set_targets(**targets)
    speeds = [(void.step(), abs(robot.get_velocities()[0]))[1] for _ in range(60 * 9)]
    assert robot.velocity_limits == [most]
    assert max(speeds) == pytest.approx(most, rel=0.02)
    if control == "position":
        assert robot.get_positions() == near([4], 1e-3)


@sweep(8)
def test_limits_hold(world, draw):
    lower, upper = -draw(0.5, 0.1, 9), draw(0.7, 0.1, 9)
    robot = pendulum(1, draw(0.5, 0.1, 2), limits=(lower, upper))
    robot.set_state(velocities=draw(30, 1, 200) * (-1) ** draw.count(0, 0, 1))
    for _ in range(90):
        world.step()
        assert lower - 0.05 < robot.get_positions()[0] < upper + 0.05


@sweep(4)
def test_an_effort_presses_a_light_link_quietly_on_its_limit(world, draw):
    robot = carriage(draw(0.015, 0.005, 1), limits=(0, 0.04))
    robot.set_targets(efforts=20)
    run(world, 0.3)
    for _ in range(10):
        world.step()
        assert robot.get_positions() == near([0.04], 1e-4)


@sweep(4)
def test_damping_friction_armature_and_spring(void, draw):
    mass, speed, rate = draw(2, 0.1, 50), draw(1, 0.3, 3), draw(2, 0.5, 4)
    robots = damped, rubbing, geared, sprung = [
        carriage(mass, position=(0, at, 0)) for at in range(4)
    ]
    damped.joints["rail"].set_dynamics(damping=rate * mass)
    rubbing.joints["rail"].set_dynamics(friction=4 * mass)
    geared.joints["rail"].set_dynamics(armature=3 * mass, damping=rate * mass)
    sprung.joints["rail"].set_dynamics(stiffness=mass * rate**2, rest_position=0.2)
    for robot in robots:
        robot.set_state(velocities=speed)
    run(void, 1)
    assert damped.get_velocities()[0] == pytest.approx(speed * math.exp(-rate), rel=0.01)
    assert rubbing.get_positions()[0] == pytest.approx(speed**2 / 8, rel=0.02)
    assert geared.get_velocities()[0] == pytest.approx(speed * math.exp(-rate / 4), rel=0.01)
    swing = 0.2 - 0.2 * math.cos(rate) + speed / rate * math.sin(rate)
    assert sprung.get_positions()[0] == near(swing, 0.01 * (0.2 + speed / rate))


def test_a_drive_by_acceleration_moves_light_and_heavy_alike(void):
    robots = [carriage(mass, position=(0, at, 0)) for at, mass in enumerate((0.1, 300))]
    for robot in robots:
        robot.joints["rail"].set_drive(JointDrive(25, 10, model="acceleration").set_target(1))
    run(void, 0.4)
    for robot in robots:
        assert robot.get_positions()[0] == near(1 - 3 * math.exp(-2), 0.005)  # critically damped


@sweep(6)
def test_a_tumbling_tree_keeps_its_course(make_world, draw):
    world = make_world(gravity=(0, 0, 0), fixed_delta=1 / (60, 240)[draw.count(0, 0, 1)])
    robot = Twins(draw.rng, floats=True, size=0.3).robot
    robot.root.set_velocity(draw.rng.normal(size=3), draw.rng.normal(size=3) * 2)
    start, before = center_of_mass(robot), np.array(world.get_momentum().linear)
    run(world, 1)
    mass = sum(link.mass for link in robot.links.values())
    assert center_of_mass(robot) == near(start + before / mass, 0.01)


@sweep(6)
def test_a_slender_link_has_its_true_inertia(void, draw):
    """Up to 500 times as long as wide. Beyond that, float32 loses the least moment."""
    width, turn = (
        draw(0.002, 0.002, 0.05),
        draw.turn() if not draw.is_sample else (0.1, 0.7, 0.5, 0.5),
    )
    for axis, inertia in ("x", width**2 / 6), ("z", (1 + width**2) / 12):
        rod = RigidBody(mass=1).add(BoxCollider((1, width, width)))
        robot = Articulation(quaternion=turn).add(rod, RevoluteJoint(None, rod, axis=axis))
        robot.set_targets(efforts=2 * inertia)
        run(void, 1)
        assert robot.get_velocities()[0] == pytest.approx(2, rel=0.01)
        robot.dispose()


def test_a_wheel_creeps_on_after_thousands_of_turns(void):
    robot = pendulum()
    robot.set_state(positions=5000, velocities=0.2)
    run(void, 40)
    assert robot.get_positions()[0] == near(5008, 0.005)
    assert robot.joints["hinge0"].get_state().position == robot.get_positions()[0]


def test_mimics_keep_in_step_and_share_a_force(void):
    base = RigidBody(type="static")
    fingers = [
        RigidBody(mass=0.1, position=(at, 0, 0)).add(BoxCollider((0.1,) * 3)) for at in (-1, 1)
    ]
    leader, follower = (PrismaticJoint(base, finger, axis="x") for finger in fingers)
    follower.set_mimic(leader, -1)
    robot = Articulation().add(base, *fingers, leader, follower)
    box()
    robot.set_targets(efforts=40)
    robot.joints["PrismaticJoint"].set_dynamics(damping=40)
    run(void, 1.5)
    assert follower.get_state().position == near(-leader.get_state().position, 1e-5)
    assert robot.get_contact_forces()[1:, 0] == pytest.approx((-20, 20), rel=0.01)


def test_a_ball_joint_swings_a_cone(gravity):
    tilt = 0.6
    bob = RigidBody(mass=1, inertia=1e-4, position=(math.sin(tilt), -math.cos(tilt), 0))
    spin = math.sqrt(G / math.cos(tilt))
    bob.set_velocity((0, 0, -spin * math.sin(tilt)), (0, spin, 0))
    robot = Articulation().add(bob, SphericalJoint(None, bob, position=(0, 0, 0)))
    assert robot.joint_names == ()
    for _ in range(180):
        gravity.step()
        assert bob.position.y == near(-math.cos(tilt), 0.01)
        assert bob.position.length == near(1, 1e-5)


def test_massless_links_between_hinges_and_point_masses(gravity):
    robot = Articulation()
    knuckle, bob = RigidBody(), RigidBody(position=(0, -1, 0))
    robot.add(
        knuckle,
        bob,
        RevoluteJoint(None, knuckle, axis="x"),
        RevoluteJoint(knuckle, bob, axis="z", position=(0, 0, 0)),
    )
    knuckle.set_mass(0)
    bob.set_mass(2, inertia=0)
    assert (knuckle.mass, bob.mass) == (0, 2)
    robot.set_state(positions=(0.05, 0.05))
    run(gravity, 1)
    assert robot.get_positions() == near([0.05 * math.cos(math.sqrt(G))] * 2, 5e-4)


def table(top=1.0, legs=0.1, position=(0, 0.3, 0)):
    """A floating top on four legs, each on a stiff hinge."""
    body = RigidBody(name="top", mass=top).add(BoxCollider((0.5, 0.05, 0.3)))
    robot = Articulation(position=position).add(body)
    for x, z in (-0.2, -0.1), (-0.2, 0.1), (0.2, -0.1), (0.2, 0.1):
        leg = RigidBody(name="leg", mass=legs, position=(x, -0.15, z)).add(
            BoxCollider((0.03, 0.3, 0.03))
        )
        robot.add(leg, RevoluteJoint(body, leg, axis="z", name="hip", position=(x, 0, z)))
    robot.set_gains(stiffness=200 * top, damping=2 * top)
    robot.set_targets(0)
    return robot


@sweep(4)
def test_contact_forces_and_reactions_carry_the_weight(world, draw):
    top, tilt = draw(2, 0.5, 30), draw(0.15, 0.01, 0.2)
    weight = np.array((math.sin(tilt), -math.cos(tilt), 0)) * G
    world.set_gravity(weight)
    floor()
    robot = table(top, top / 10)
    for moment in "awake", "asleep":
        run(world, 0.4) if moment == "awake" else settle(world, robot.root)
        assert robot.root.is_sleeping == (moment == "asleep")
        forces = robot.get_contact_forces()
        assert forces.sum(axis=0) == near(-1.4 * top * weight, 0.01 * top * G)
        assert not forces[0].any()
        reactions = np.array([joint.get_reaction().force for joint in robot.joints.values()])
        assert reactions.sum(axis=0) == near(top * weight, 0.01 * top * G)
    assert abs(robot.root.world_position.x) < 0.002
    assert list(robot.links) == ["top", "leg", "leg[1]", "leg[2]", "leg[3]"]


def test_a_reaction_has_the_drive_the_swing_and_what_pulls_from_outside(world):
    robot = pendulum(mass=2)
    hinge, rod = robot.joints["hinge0"], robot.links["rod0"]
    world.run_until(lambda: robot.get_positions()[0] < -math.pi / 2, 2)
    assert hinge.get_reaction().force.y == pytest.approx(2.5 * 2 * G, rel=0.01)
    robot.set_gains(stiffness=1e5, damping=2000)
    robot.set_targets(0)
    robot.set_state(0, 0)
    load = box((0.1,) * 3, mass=3, position=(0.5, -1, 0), linear_damping=5)
    rope = DistanceJoint(rod, load, measure=True)
    rod.set_constant_force((0, -4, 0))
    run(world, 2)
    force, torque = hinge.get_reaction()
    assert force == near((0, 5 * G + 4, 0), 0.5)
    assert torque == near((0, 0, (5 * G + 4) / 2), 0.25)
    assert rope.get_reaction().force == near((0, 3 * G, 0), 0.3)


def test_an_outside_joint_closes_a_loop_and_may_break(world):
    robot = pendulum(2)
    robot.set_state(positions=(-0.5, 1.0))
    tip = robot.links["rod1"].local_to_world((0.5, 0, 0))
    weld = SphericalJoint(None, robot.links["rod1"], position=tip, break_force=1e4)
    run(world, 1)
    assert robot.links["rod1"].local_to_world((0.5, 0, 0)) == near(tip, 0.002)
    assert weld.get_reaction().force.y == pytest.approx(G, rel=0.02)
    weld.set_break_thresholds(force=5)
    run(world, 0.5)
    assert weld.broken
    assert robot.links["rod1"].local_to_world((0.5, 0, 0)).y < -0.5


@sweep(8)
def test_a_hinge_closes_a_flat_loop_in_any_plane(world, draw):
    heading, bend = draw(0.3, 0.05, 3), draw(0.5, 0.2, 1.2)
    robot = pendulum(2)
    robot.quaternion = Quaternion.from_y_rotation(heading)
    robot.set_state(positions=(-bend, 2 * bend))
    rod, axis = robot.links["rod1"], (math.sin(heading), 0, math.cos(heading))
    tip = rod.local_to_world((0.5, 0, 0))
    pin = RevoluteJoint(None, rod, position=tip, axis=axis, measure=True)
    run(world, 1)
    assert rod.local_to_world((0.5, 0, 0)) == near(tip, 0.001)
    force = pin.get_reaction().force
    assert force.y == pytest.approx(G, rel=0.02)
    assert force.length == pytest.approx(math.hypot(G, G / 2 / math.tan(bend)), rel=0.02)


@sweep(6)
def test_fingers_hold_what_they_squeeze(world, draw):
    side, mass = draw(0.04, 0.02, 0.08), draw(0.1, 0.02, 0.5)
    floor()
    cube = box((side,) * 3, mass=mass, position=(0, side / 2, 0))
    palm = RigidBody(mass=1, inertia=0.01, position=(0, 0.2, 0))
    robot = Articulation().add(palm, PrismaticJoint(None, palm, name="lift"))
    for way in -1, 1:
        finger = RigidBody(mass=0.015, position=(way * (side / 2 + 0.015), side / 2 + 0.012, 0))
        finger.add(BoxCollider((0.01, 0.04, 0.02)))
        robot.add(finger, PrismaticJoint(palm, finger, axis=(-way, 0, 0), name=f"finger{way}"))
    robot.set_gains(stiffness=4000, damping=200, max_force=(500, 20, 20))
    robot.set_targets((0, 0.1, 0.1))
    run(world, 0.5)
    assert robot.get_positions()[1:].sum() / 2 == near(0.01, 0.001)
    below = palm.position.y - cube.position.y
    robot.set_gains(max_force=(1.03 + mass) * 2 * G, joints=["lift"])
    robot.set_targets(0.3, joints=["lift"])
    run(world, 3)
    assert cube.position.y > 0.29
    assert palm.position.y - cube.position.y == near(below, 0.002)


@sweep(10)
def test_a_fast_link_stops_at_a_thin_wall(make_world, draw):
    world = make_world(gravity=(0, 0, 0), fixed_delta=1 / (60, 240)[draw.count(0, 0, 1)])
    speed, start = draw(23, 5, 60), draw(0.3, 0.1, 2)
    slider = carriage(position=(-start - 0.2, 5, 0), size=(0.05,) * 3)
    slider.set_state(velocities=speed)
    arm = pendulum(width=0.03)
    arm.set_state(positions=math.pi / 2 - start / 2, velocities=speed)
    RigidBody(type="static", position=(-0.005, 3, 0)).add(BoxCollider((0.01, 5, 1)))
    for _ in range(30):
        world.step()
        assert slider.links["carriage"].position.x < -0.02
        assert arm.get_positions()[0] < math.pi / 2


@sweep(6)
def test_a_contact_that_no_joint_can_undo_does_nothing(make_world, draw):
    turn = draw.turn() if not draw.is_sample else draw.turn().from_x_rotation(1)
    world = make_world(gravity=turn * np.array((0, -G, 0)))
    floor(quaternion=turn)
    disc = RigidBody(mass=5, position=(0, 0.04, 0)).add(CylinderCollider(0.3, 0.1))
    robot = Articulation(quaternion=turn).add(disc, RevoluteJoint(None, disc))
    robot.set_state(velocities=2)
    run(world, 1)
    assert robot.get_velocities()[0] == pytest.approx(2, rel=0.01)


@pytest.mark.parametrize("self_collision", [True, False])
def test_links_two_joints_apart_collide(void, self_collision):
    robot, above = Articulation(self_collision=self_collision), RigidBody(type="static")
    robot.add(above.add(BoxCollider((1, 0.1, 0.1))))
    for x in 1, 2:
        link = RigidBody(mass=1, position=(x, 0, 0)).add(BoxCollider((1, 0.1, 0.1)))
        robot.add(link, RevoluteJoint(above, link, axis="z", position=(x - 0.5, 0, 0)))
        above = link
    robot.set_gains(stiffness=(5000, 5), damping=(100, 3))
    robot.set_targets((2.4, 3))
    run(void, 4)
    first, second = robot.get_positions()
    assert first == near(2.4, 0.01)
    assert second < 2.1 if self_collision else second == near(3, 0.02)


def test_links_that_overlap_at_first_or_are_welded_to_neighbours_never_collide(void):
    robot = Articulation()
    links = [RigidBody(mass=1).add(BoxCollider()) for _ in range(4)]
    joints = (
        RevoluteJoint(None, links[0]),
        FixedJoint(*links[:2]),
        RevoluteJoint(*links[1:3]),
        PrismaticJoint(*links[2:]),
    )
    robot.add(*links, *joints)
    run(void, 0.5)
    assert not robot.get_positions().round(6).any()
    assert not any(link.get_contacts() for link in links)


def test_a_sleeping_robot_wakes_for_a_target_a_blow_and_a_ball(gravity):
    robot = carriage(limits=(-1, 1))
    link = robot.links["carriage"]
    robot.set_gains(stiffness=1, damping=4)
    for disturb in (
        lambda: robot.set_targets(0.01),
        lambda: link.apply_impulse((0.3, 0, 0)),
        lambda: box(
            (0.2,) * 3,
            position=link.position - (0.5, 0, 0),
            velocity=(3, 0, 0),
            gravity_scale=0,
            linear_damping=3,
        ),
    ):
        gravity.run_until(lambda: link.is_sleeping, 60)
        before = robot.get_positions()[0]
        assert not robot.get_velocities().any()
        disturb()
        run(gravity, 3)
        assert robot.get_positions()[0] - before > 0.004


def test_links_are_damped_pushed_floated_and_heard(gravity):
    damped, pushed = carriage(position=(0, 9, 0)), carriage(2, position=(0, 7, 0))
    damped.links["carriage"].set_linear_damping(2)
    damped.set_state(velocities=1)
    pushed.links["carriage"].set_constant_force((3, 0, 0))
    entered = []
    Trigger(position=(0.7, 7, 0)).add(BoxCollider((0.1,) * 3)).on_enter(
        lambda event: entered.append(event.body)
    )
    afloat = carriage(4, "y")
    Water().add(BoxCollider((5, 4, 5), position=(0, -2, 0)))
    run(gravity, 1)
    assert damped.get_velocities()[0] == pytest.approx((1 + 2 / 60) ** -60, rel=1e-3)
    assert pushed.get_velocities()[0] == pytest.approx(1.5, rel=1e-3)
    assert entered == [pushed.links["carriage"]]
    assert afloat.get_positions()[0] == near(0, 0.002)
    assert gravity.raycast((0.75, 8, 0), (0, -1, 0)).body is pushed.links["carriage"]


def test_a_link_slides_with_friction_and_reports_it(gravity):
    floor(material=PhysicsMaterial(friction=0.5))
    sled, block = RigidBody(mass=1, inertia=1), box((0.4, 0.2, 0.4), mass=2)
    robot = Articulation(position=(0, 0.1, 0)).add(sled, block)
    robot.add(PrismaticJoint(None, sled, axis="x"), PrismaticJoint(sled, block))
    robot.set_state(velocities=(3, 0))
    run(gravity, 0.3)
    assert robot.get_contact_forces()[1] == near((-G, 2 * G, 0), 0.1)
    (contact,) = block.get_contacts()
    assert contact.friction_impulse == near((-G / 60, 0, 0), 0.002)


def test_a_robot_that_runs_away_is_disabled_whole(void):
    robot = pendulum(2)
    robot.set_targets(efforts=1e15)
    with pytest.warns(PhysicsWarning, match="pendulum: its motion became too large"):
        void.step(3)
    assert not robot.enabled
    assert np.isfinite([link.position for link in robot.links.values()]).all()
    robot.clear_targets()
    robot.set_state(0, (1, 0))
    robot.set_enabled(True)
    void.step()
    assert robot.get_positions()[0] == pytest.approx(1 / 60, rel=0.01)


@pytest.mark.parametrize("distance", [300, 1e5])
def test_a_distant_robot_moves_like_a_near_one(make_world, distance):
    ends = []
    for height in 0, distance:
        world = make_world()
        box(position=(0, 0, 9), type="static")
        robot = pendulum(2, height=height)
        run(world, 1)
        ends.append(np.array(robot.links["rod1"].position) - (0, height, 0))
    assert ends[1] == near(ends[0], 0.002)


def test_the_inertia_of_a_hinged_rod(gravity):
    assert pendulum(1, 2, 3).mass_matrix() == pytest.approx(rod_inertia(2, 3))


@sweep(4)
def test_ropes_struts_springs_and_cones_from_outside_hold_a_link(gravity, draw):
    reach, heading = draw(1, 0.5, 2), draw.heading() * np.array((1.0, 0, 0))
    anchor = np.cross(heading, (0, 1, 0)) + (0, 3, 0)
    for limits, drive, start, end in (
        ((0, 1 + reach), None, 0, 1 + reach),
        ((0.8, 9), None, -1 - reach, 0.8),
        ((0, 9), 50, 0, None),
    ):
        robot = carriage(axis=heading, position=anchor + heading * start + (0, -0.6, 0))
        body = robot.links["carriage"]
        tie = DistanceJoint(None, body, position=anchor, limits=limits)
        if drive:
            tie.set_drive(JointDrive(drive, 10).set_target(1))
        body.set_constant_force(heading * 5)
        body.set_linear_damping(4)
        run(gravity, 6)
        length = tie.get_state().distance
        if drive:
            assert drive * (length - 1) * math.sqrt(1 - (0.6 / length) ** 2) == pytest.approx(
                5, rel=0.02
            )
        else:
            assert length == near(end, 0.003)
        robot.dispose()
    arm = pendulum(1, reach)
    arm.set_gains(stiffness=1e5, damping=1e3)
    arm.set_targets(0)
    hung = box((0.1,) * 3, position=(reach + 1, 0, 0), linear_damping=2)
    cone = SphericalJoint(
        arm.links["rod0"], hung, axis="x", swing_limit=0.4, position=(reach, 0, 0)
    )
    hung.set_velocity((0, 0, 3))
    run(gravity, 3)
    assert math.acos((cone.get_state().rotation * np.array((1.0, 0, 0)))[0]) == near(0.4, 0.02)


@sweep(4)
def test_a_blow_does_not_take_a_drive_past_its_cap(void, draw):
    cap, speed, mass = draw(50, 5, 200), draw(2, 1, 5), draw(20, 10, 50)
    robot = carriage(0.5)
    robot.set_gains(stiffness=1e5, damping=2e3, max_force=cap)
    robot.set_targets(0)
    ram = box((0.2,) * 3, mass=mass, position=(-0.3, 0, 0), velocity=(speed, 0, 0))
    for _ in range(12):
        before = void.get_momentum().linear.x
        void.step()
        assert before - void.get_momentum().linear.x < 1.01 * cap / 60
    assert ram.get_velocity().linear.x < speed
