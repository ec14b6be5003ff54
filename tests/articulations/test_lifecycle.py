"""A robot among the rest of the library: it is moved, switched, edited, heard, found and ended."""

import gc
import math
import weakref
from functools import partial

import numpy as np
import pytest
from robots import BASES, carriage, crane, pendulum, rod_inertia
from support import (
    QUERIES,
    ZERO,
    G,
    X,
    Y,
    angular,
    box,
    collect,
    crossings,
    linear,
    near,
    point_mass,
    run,
    settle,
    touches,
    turn,
    zone,
)
from sweeps import sweep

from drawcall_physics import (
    Articulation,
    ArticulationBatch,
    BoxCollider,
    CollisionGroups,
    DistanceJoint,
    FixedJoint,
    GenericJoint,
    Group,
    JointDrive,
    Pose,
    PrismaticJoint,
    RevoluteJoint,
    RigidBody,
    Scene,
    ValidationError,
)

each_base = pytest.mark.parametrize("base", BASES)
each_root = pytest.mark.parametrize("base", BASES[1:])


def places(robot, frame=None):
    """Of its links, in the world or as seen from a pose."""
    back = (frame or Pose()).inverse()
    return np.array([back.apply(link.world_position) for link in robot.links.values()])


@each_base
def test_it_lists_its_parts_in_creation_order(void, maybe_prepare, base):
    robot = crane(base)
    robot.add(Group().add(robot.links["boom"]), DistanceJoint(None, robot.links["load"]))
    robot.set_gains(max_force=7, joints=["travel"])
    robot.joints["luff"].set_dynamics(velocity_limit=2)
    maybe_prepare()
    assert [*robot.links] == ["tower", "boom", "trolley", "hook", "load"][base == "world" :]
    assert [*robot.joints] == ["luff", "travel", "swivel", "lashing"]
    assert (robot.root, robot.fixed_base) == (robot.links.get("tower"), base != "floating")
    assert (robot.joint_names, void.articulations) == (("luff", "travel"), (robot,))
    assert robot.limits.tolist() == [[-0.6, 1], [-0.3, 0.3]]
    assert robot.effort_limits.tolist() == [math.inf, 7]
    assert robot.velocity_limits.tolist() == [2, math.inf]


def test_names_are_made_unique_and_follow_a_renaming(void, maybe_prepare):
    robot = pendulum(4)
    maybe_prepare()
    for joint, name in zip(robot.joints.values(), ("leg", "leg", "leg[1]", ""), strict=True):
        joint.name = name
    assert robot.joint_names == ("leg", "leg[2]", "leg[1]", "RevoluteJoint")
    robot.set_state(0.5, joints=["leg[2]"])
    assert robot.get_positions() == near((0, 0.5, 0, 0), 1e-6)


def test_a_lone_link_is_a_robot_without_coordinates(gravity, maybe_prepare):
    robot = Articulation().add(link := box())
    maybe_prepare()
    robot.set_state(0, 0), robot.set_gains(1, 1), link.set_velocity(linear=X)
    run(gravity, 1)
    assert (robot.get_positions().shape, robot.limits.shape) == ((0,), (0, 2))
    assert linear(link) == near((1, -G, 0), 1e-4)
    assert robot.mass_matrix() == near(np.diag([1, 1, 1, 1 / 6, 1 / 6, 1 / 6]), 1e-6)


# Drives


def test_calls_on_the_whole_and_on_a_drive_are_one_setting(void, maybe_prepare):
    robot, own = pendulum(2), JointDrive(model="acceleration")
    first, second = robot.joints.values()
    first.set_drive(own)
    maybe_prepare()
    ArticulationBatch([robot]).set_gains(stiffness=(10, 20), damping=3, max_force=50)
    robot.set_targets(positions=(0.1, 0.2), efforts=1)
    assert (first.drive, own.model, own.stiffness) == (own, "acceleration", 10)
    assert (own.target, second.drive.target) == ((0.1, 0, 1), (0.2, 0, 1))
    robot.set_gains(stiffness=30, max_force=None)
    second.drive.set_target(position=0.5)
    assert (second.drive.damping, second.drive.max_force) == (3, math.inf)
    assert robot.get_efforts(["hinge1"]) == near(30 * 0.5, 1e-5)
    robot.clear_targets(["hinge0"])
    second.set_drive(None)
    void.step(5)
    assert (own.target, second.drive) == (None, None)
    assert robot.get_velocities() == near((0, 0), 1e-9)


def test_a_drive_that_changes_joints_takes_what_the_whole_gave_it(void, maybe_prepare):
    robot, other = carriage(), carriage(position=(0, 5, 0))
    robot.set_gains(damping=1)
    drive = robot.joints["rail"].drive
    maybe_prepare()
    robot.set_gains(damping=1000), robot.set_targets(velocities=2)
    robot.joints["rail"].set_drive(None)
    other.joints["rail"].set_drive(drive)
    void.step(10)
    assert (*robot.get_velocities(), *other.get_velocities()) == near((0, 2), 1e-4)


def test_a_disposed_robots_drive_keeps_its_last_settings(void):
    robot = carriage()
    robot.set_gains(damping=1)
    drive = robot.joints["rail"].drive
    void.step()
    robot.set_gains(damping=7)
    robot.dispose()
    assert (drive.damping, drive.joint) == (7, None)


def test_a_joint_sets_and_reads_its_own_coordinate(void, maybe_prepare):
    robot = pendulum(2, limits=(-9.0, 9.0))
    maybe_prepare()
    robot.joints["hinge0"].set_state(8, 2)
    robot.set_state(-1, 3, joints=["hinge1"])
    assert robot.get_positions() == near((8, -1), 1e-5)
    assert robot.get_velocities() == near((2, 3), 1e-5)
    assert robot.joints["hinge1"].get_state() == near((-1, 3), 1e-5)
    assert angular(robot.links["rod1"]) == near((0, 0, 5), 1e-5)


# Moving it


@each_root
@sweep(3)
@pytest.mark.parametrize("way", ["alone", "in a batch"])
def test_teleporting_the_root_carries_the_tree(void, maybe_prepare, draw, base, way):
    robot = crane(base)
    robot.set_state((0.4, -0.2), (1, 0.5))
    maybe_prepare()
    before, goal = places(robot, robot.root.world_pose), Pose((draw(3, -50, 50), 4, 5), draw.turn())
    if way == "alone":
        robot.root.teleport(goal)
    else:
        void.batch([robot.root]).teleport([goal.position], [goal.quaternion])
    for _ in "unprepared", "prepared":
        assert places(robot, goal) == near(before, 2e-5)
        assert (*robot.get_positions(), *robot.get_velocities()) == near((0.4, -0.2, 1, 0.5), 2e-5)
        assert void.overlap_point(robot.links["load"].world_position)[0].body.name == "load"
        void.update(0)
    robot.set_state(velocities=0)
    void.step(5)
    assert places(robot, goal)[:3] == near(before[:3], 1e-2)


def test_a_teleport_may_leave_the_tree_asleep(void):
    robot = crane("floating")
    settle(void, robot.links["boom"])
    robot.root.teleport(position=(0, 5.9, 0), wake=False)
    void.step(2)
    assert robot.links["boom"].world_position == near((1, 7, 0), 1e-5)
    assert robot.links["boom"].is_sleeping


@pytest.mark.parametrize("moved", ["robot", "group"])
def test_a_static_root_follows_the_nodes_above_it_with_its_tree(void, maybe_prepare, moved):
    group = Group().add(robot := crane("static"))
    maybe_prepare()
    before, top = places(robot), robot if moved == "robot" else group
    top.position, top.quaternion = (1, 2, 3), turn(Y, 1)
    assert places(robot, top.world_pose) == near(before, 1e-5)
    void.step(5)
    assert places(robot, top.world_pose) == near(before, 1e-5)


def test_a_static_roots_position_carries_the_prepared_tree(void):
    robot = crane("static")
    void.step()
    before = places(robot)
    robot.root.position += (0, 0, 2)
    assert places(robot) - before == near(np.tile((0, 0, 2), (5, 1)), 1e-5)


@sweep(3)
@pytest.mark.parametrize("way", ["alone", "in a batch"])
def test_the_roots_velocity_carries_the_tree(void, maybe_prepare, draw, way):
    robot = crane("floating")
    maybe_prepare()
    speed, spin = draw.rng.normal(size=(2, 3))
    if way == "alone":
        robot.root.set_velocity(speed, spin)
    else:
        void.batch([robot.root]).set_velocities([speed], [spin])
    for _ in "unprepared", "prepared":
        for link in robot.links.values():
            arm = link.world_center_of_mass - robot.root.world_center_of_mass
            assert linear(link) == near(speed + np.cross(spin, arm), 1e-5)
            assert angular(link) == near(spin, 1e-5)
        void.update(0)


def test_a_batch_of_links_pushes_and_reads_like_each_alone(void, maybe_prepare):
    robots = pendulum(2), pendulum(2, height=5)
    maybe_prepare()
    batch, pushes = void.batch(robots[0].links.values()), [(0, 1, 0), (0.5, -2, 0)]
    batch.apply_impulses(pushes), batch.apply_forces(pushes)
    for link, push in zip(robots[1].links.values(), pushes, strict=True):
        link.apply_impulse(push), link.apply_force(push)
    for _ in range(2):
        expected = np.array([linear(link) for link in robots[1].links.values()])
        assert batch.get_linear_velocities() == near(expected, 1e-5)
        assert abs(expected).max() > 1
        void.step()


@each_base
@pytest.mark.parametrize("steps", [None, 10])
def test_shifting_the_origin_changes_only_where_it_is(make_world, base, steps):
    ends, offset = [], np.array((5e5, -30, 7e4))
    for is_shifted in False, True:
        world, robot = make_world(gravity=(0, -1, 0)), crane(base)
        robot.set_state((0.3, 0.1), (0.5, 0))
        if steps:
            world.step(steps)
        if is_shifted:
            world.shift_origin(offset)
        seen = []
        for act in int, partial(world.step, 10), world.reset, partial(world.step, 10):
            act()
            goal = robot.links["trolley"].world_position
            assert robot.solve_ik("trolley", goal, start=0).positions == near(robot.get_positions())
            seen += [*robot.get_positions(), *(places(robot) + offset * is_shifted).flat]
        ends.append(seen)
    assert ends[1] == near(ends[0], 1e-4)


@each_base
@pytest.mark.parametrize("distance", [1e4, 1e8])
def test_far_from_the_origin_it_is_posed_as_exactly(void, maybe_prepare, base, distance):
    robot = crane(base, position=(distance, 0, -distance))
    robot.set_state((0.5, 0.25), (1, 0))
    maybe_prepare()
    boom = robot.links["boom"].world_position - robot.position
    assert boom == near((math.cos(0.5), 2 + math.sin(0.5), 0), 1e-5)
    assert (*robot.get_positions(), *robot.get_velocities()) == near((0.5, 0.25, 1, 0), 1e-5)


@sweep(4)
@pytest.mark.parametrize("signs", [(1, 1, 1), (-1, 1, 1), (1, 1, -1)])
@pytest.mark.parametrize("posed_first", [False, True])
def test_it_may_be_scaled_and_mirrored_before_it_is_prepared(void, draw, signs, posed_first):
    robot, factor, angle = pendulum(limits=(-0.2, 1)), draw(2, 0.2, 5), draw(0.5, 0.1, 0.9)
    if posed_first:
        robot.set_state(angle)
    robot.scale = scale = factor * np.array(signs)
    if not posed_first:
        robot.set_state(angle)
    void.step()
    tip = robot.links["rod0"].local_to_world((0.5, 0, 0))
    assert tip == near(scale * (math.cos(angle), math.sin(angle), 0), 1e-5)
    assert robot.get_positions() == near(angle, 1e-5)
    assert robot.mass_matrix() == pytest.approx(factor**2 * rod_inertia(), rel=1e-5)
    sweeps = robot.jacobian("rod0", (0.5, 0, 0))[:3, 0]
    assert sweeps == near(scale * (-math.sin(angle), math.cos(angle), 0), 1e-5)


# Editing it


def test_its_parts_may_come_and_go_until_it_is_prepared(void):
    robot = pendulum(3)
    assert robot.mass_matrix().shape == (3, 3)
    robot.links["rod2"].dispose()
    robot.add(tool := box(position=(2.5, 0, 0)), FixedJoint(robot.links["rod1"], tool))
    void.step()
    assert robot.mass_matrix()[1, 1] == pytest.approx(rod_inertia() + 1.5**2 + 1 / 6, rel=1e-5)


def test_bodies_and_joints_that_have_run_can_become_a_robot(gravity):
    rod = box((1, 0.05, 0.05), position=(0.5, 0, 0))
    hinge = RevoluteJoint(None, rod, axis="z", position=ZERO)
    gravity.step(10)
    before = hinge.get_state()
    robot = Articulation().add(rod, hinge)
    for _ in "unprepared", "prepared":
        assert (*robot.get_positions(), *robot.get_velocities()) == near(before, 0.01)
        gravity.update(0)
    gravity.step(10)
    (angle,), (speed,) = robot.get_positions(), robot.get_velocities()
    assert rod_inertia() * speed**2 / 2 == pytest.approx(-G / 2 * math.sin(angle), rel=0.02)


@pytest.mark.parametrize("has_run", [False, True])
def test_parts_that_leave_an_unprepared_robot_are_ordinary_again(void, has_run):
    slide = PrismaticJoint(None, body := box(), axis="x")
    if has_run:
        void.step()
    robot = Articulation().add(body, slide)
    slide.set_limits((-9, 9)), slide.set_drive(JointDrive().set_target(effort=2))
    body.apply_impulse((1, 1, 0))
    if not has_run:
        flawed = RigidBody()
        with pytest.raises(ValidationError, match="mass"):
            void.step()
        flawed.dispose()
    robot.remove(body, slide).dispose()
    run(void, 1)
    assert linear(body) == near((3, 0, 0), 1e-3)


def test_a_link_may_have_inertia_without_mass(void):
    robot = pendulum()
    robot.links["rod0"].set_mass(0, inertia=0.5)
    robot.set_targets(efforts=1)
    run(void, 1)
    assert robot.get_velocities() == near(2, 1e-3)


def test_a_prepared_link_takes_new_mass_and_shapes(void):
    robot = pendulum()
    robot.set_state(velocities=1)
    void.step()
    rod = robot.links["rod0"]
    rod.set_mass(3)
    assert robot.mass_matrix() == pytest.approx(rod_inertia(mass=3), rel=1e-5)
    rod.children[0].resize(size=(1, 0.5, 0.5))
    assert robot.mass_matrix() == pytest.approx(rod_inertia(mass=3, width=0.5), rel=1e-5)
    robot.set_targets(efforts=rod_inertia(mass=3, width=0.5))
    run(void, 1)
    assert robot.get_velocities() == near(2, 1e-3)


def test_reading_an_edited_mass_wakes_nothing_and_a_half_built_link_fails_only_that(void):
    robot = pendulum(2)
    robot.set_state((20, 0))
    rod = robot.links["rod1"]
    settle(void, rod)
    rod.set_mass(3)
    assert robot.mass_matrix()[1, 1] == pytest.approx(rod_inertia(mass=3), rel=1e-5)
    assert rod.is_sleeping
    rod.set_mass(None), rod.remove(*rod.children)
    assert robot.get_positions() == near((20, 0), 1e-5)
    with pytest.raises(ValidationError, match="no mass"):
        robot.mass_matrix()


@pytest.mark.parametrize("way", ["alone", "in a batch"])
def test_an_impulse_meets_the_edited_mass_of_another_link(void, way):
    robot = carriage()
    link = robot.links["carriage"]
    robot.add(load := box(position=Y), FixedJoint(link, load))
    void.step()
    load.set_mass(3)
    link.apply_impulse((8, 0, 0)) if way == "alone" else void.batch([link]).apply_impulses(
        [(8, 0, 0)]
    )
    void.step()
    assert robot.get_velocities() == near(2, 1e-5)


def test_an_outside_joint_may_limit_an_axis_that_it_locks(void):
    robot, load = pendulum(), point_mass(position=(0.5, 0, 0))
    dofs = {"rot_z": (0, 1), ("rot_x", "rot_y", "rot_z"): "locked"}
    GenericJoint(load, robot.links["rod0"], dofs=dofs)
    robot.set_targets(efforts=rod_inertia() + 1 + 0.5**2)
    run(void, 1)
    assert robot.get_velocities() == near(1, 0.01)


def test_a_prepared_joint_takes_new_limits_frames_and_gears(void):
    robot = pendulum(2)
    first, second = robot.joints.values()
    void.step()
    first.set_frames(frame0=Pose((0, 3, 0)), frame1=Pose((-0.5, 0, 0)))
    assert robot.links["rod1"].world_position == near((1.5, 3, 0), 1e-5)
    second.set_mimic(first, -1), first.set_limits((-0.1, 0.4))
    robot.set_gains(damping=50), robot.set_targets(velocities=1)
    run(void, 1)
    assert robot.joint_names == ("hinge0",)
    assert (*robot.get_positions(), second.get_state().position) == near((0.4, -0.4))
    second.set_mimic(None)
    assert robot.get_positions() == near((0.4, -0.4))


# Switching and ending it


@each_base
@pytest.mark.parametrize("switch", ["robot", "group"])
def test_a_disabled_robot_is_frozen_and_unseen_and_then_goes_on(make_world, base, switch):
    ends = []
    for pause in 0, 20:
        world, robot = make_world(), crane(base)
        top = Group().add(robot) if switch == "group" else robot
        world.step(10)
        before = places(robot)
        if pause:
            top.set_enabled(False)
            world.step(pause)
            assert places(robot) == near(before, 1e-9)
            assert not any(world.overlap_point(place) for place in before)
            assert robot.joints["luff"].get_reaction().force == near(ZERO, 0)
            top.set_enabled(True)
        world.step(10)
        ends.append((*places(robot).flat, *robot.get_velocities()))
    assert ends[1] == near(ends[0], 1e-4)


def test_a_disabled_robot_can_be_posed_and_aimed(void, maybe_prepare):
    robot = carriage()
    robot.set_enabled(False)
    maybe_prepare()
    robot.set_state(2, 1), robot.set_targets(efforts=3)
    void.step(5)
    assert robot.links["carriage"].position == near((2, 0, 0), 1e-6)
    robot.set_enabled(True)
    run(void, 1)
    assert robot.get_velocities() == near(4, 1e-3)


@each_base
@pytest.mark.parametrize("ended", ["robot", "scene", "world"])
def test_disposing_takes_the_whole_tree_and_what_is_tied_to_it(gravity, maybe_prepare, base, ended):
    robot, cargo = crane(base), box(position=(1.4, 0, 0))
    parts = [*robot.links.values(), *robot.joints.values()]
    parts += [robot, DistanceJoint(robot.links["load"], cargo)]
    scene = Scene().add(robot)
    maybe_prepare()
    {"robot": robot, "scene": scene, "world": gravity}[ended].dispose()
    robot.dispose()
    assert all(part.disposed for part in parts)
    assert (gravity.articulations, gravity.joints, scene.children) == ((), (), ())
    if ended != "world":
        run(gravity, 1)
        assert linear(cargo) == near((0, -G, 0), 1e-4)


def test_disposed_robots_are_freed_and_another_goes_on(void):
    others = [crane(base, position=(0, 0, 5 + 2 * at)) for at, base in enumerate(BASES)]
    robot, alive = carriage(mass=2), weakref.WeakSet(others)
    robot.set_targets(efforts=3)
    while others:
        void.step(10)
        others.pop(0).dispose()
    void.step(30)
    gc.collect()
    assert not alive
    assert robot.get_velocities() == near(1.5, 1e-3)


def test_a_listener_may_dispose_the_robot_that_it_hears(earth):
    robot = crane("floating", position=(0, 0.3, 0))
    log = touches(earth.bodies[0])
    tower = robot.root
    tower.on_contact_begin(lambda event: robot.dispose())
    run(earth, 1)
    assert (robot.disposed, log) == (True, [("begin", tower), ("end", tower)])


# Events, triggers and queries


@pytest.mark.parametrize("find", QUERIES.values(), ids=QUERIES)
def test_queries_find_a_link_where_it_has_just_been_posed(void, maybe_prepare, find):
    robot = carriage()
    maybe_prepare()
    assert find(void, ZERO) == [robot.links["carriage"]]
    robot.set_state(10)
    assert (find(void, ZERO), find(void, (10, 0, 0))) == ([], [robot.links["carriage"]])


def test_a_trigger_sees_a_link_pass_and_one_rides_on_it(void):
    robot, post = carriage(), box(type="static", position=(3, 3, 0))
    link = robot.links["carriage"]
    gate = crossings(zone(1, position=(3, 0, 0)))
    robot.set_state(velocities=3)
    void.step()
    link.add(feeler := zone(1, position=(0, 3, 0)))
    felt = crossings(feeler)
    run(void, 1)
    assert (gate, felt) == ([("enter", link)], [("enter", post)])
    robot.set_state(-5)
    assert void.overlap_point((-5, 3, 0), include_triggers=True)[0].trigger is feeler
    void.step(2)
    assert (gate[1:], felt[1:]) == ([("exit", link)], [("exit", post)])


@pytest.mark.parametrize("leave", ["set_state", "set_enabled", "dispose"])
def test_a_link_touches_sleeps_and_is_missed(earth, leave):
    robot = carriage(axis="y", position=(0, 0.5, 0))
    link, heard = robot.links["carriage"], touches(earth.bodies[0])
    blows, naps = collect(link.on_contact_begin), collect(link.on_sleep)
    crate = box((0.1, 0.1, 0.1), position=(0, 0.65, 0))
    settle(earth, link)
    assert blows[-1].approach_speed == pytest.approx(math.sqrt(2 * G * 0.4), abs=G / 60)
    assert (heard.take(), naps) == ([("begin", link)], [link])
    getattr(robot, leave)(*{"set_state": [9], "set_enabled": [False], "dispose": []}[leave])
    run(earth, 0.5)
    assert heard == [("end", link), ("begin", crate)]


def test_one_link_puts_the_tree_to_sleep_and_wakes_it(gravity, maybe_prepare):
    robot = pendulum(2)
    robot.set_state(velocities=1)
    maybe_prepare()
    robot.links["rod1"].sleep()
    assert robot.get_velocities() == near((0, 0), 0)
    assert all(link.is_sleeping for link in robot.links.values())
    gravity.step(5)
    assert robot.get_positions() == near((0, 0), 1e-6)
    robot.links["rod0"].wake()
    gravity.step(5)
    assert robot.get_velocities()[0] < -0.5


@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize("how", ["impulse", "set_state", "set_targets"])
def test_what_follows_sleep_is_not_lost(make_world, maybe_prepare, index, how):
    speeds = []
    for has_slept in False, True:
        world, robot = make_world(gravity=ZERO), pendulum(2)
        links = [*robot.links.values()]
        maybe_prepare()
        if has_slept:
            robot.set_state(velocities=5), links[index].apply_impulse(Y), links[1 - index].sleep()
        if how == "impulse":
            links[index].apply_impulse(Y)
        else:
            robot.set_state(velocities=1) if how == "set_state" else robot.set_targets(efforts=9)
        world.step(2)
        speeds.append(robot.get_velocities())
    assert speeds[1] == near(speeds[0], 1e-5)
    assert abs(speeds[0]).max() > 0


def test_links_are_drawn_between_steps_and_a_new_state_shows_at_once(void):
    robot = carriage()
    link = robot.links["carriage"]
    robot.set_state(velocities=6)
    void.update(1.5 / 60)
    assert link.render_matrix[3, :3] == near((0.05, 0, 0), 1e-5)
    robot.set_state(7)
    assert void.render_matrices((link,))[0, 3, :3] == near((7, 0, 0), 1e-5)


def test_links_obey_groups_and_ignored_pairs(void, maybe_prepare):
    robot, wall = carriage(), RigidBody(type="static", position=X).add(BoxCollider((0.2, 1, 1)))
    box((0.2, 1, 1), type="static", position=(2, 0, 0))
    box((0.2, 1, 1), type="static", position=(1.5, 0, 0), collision_groups=CollisionGroups(1, 2))
    robot.links["carriage"].set_collision_groups(CollisionGroups(1))
    maybe_prepare()
    robot.links["carriage"].ignore_collisions(wall)
    robot.set_state(velocities=3)
    run(void, 1)
    assert robot.get_positions() == near(1.8, 0.01)
