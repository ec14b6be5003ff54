"""Bodies led by poses or by velocity."""

import math
import random

import pytest
from support import ZERO, G, X, Y, Z, angular, box, heading, linear, near, run, turn

from drawcall_physics import Group, Pose


def test_last_target_is_reached_in_one_step_and_hidden_until_then(space, maybe_prepare):
    body = box(type="kinematic")
    maybe_prepare()
    body.set_kinematic_target(position=(2, 0, 0))
    body.set_kinematic_target(position=(3, 0, 0))
    space.update(0)
    assert body.position == near(ZERO)
    space.step()
    assert body.position == near((3, 0, 0))


@pytest.mark.parametrize("form", ["pose", "matrix", "parts"])
def test_target_is_a_world_pose(space, maybe_prepare, form):
    body = box(type="kinematic")
    Group(position=(3, 4, 5), quaternion=turn(Y, 0.4), scale=2).add(body)
    maybe_prepare()
    pose = Pose(X, turn(Z, math.pi / 2))
    if form == "parts":
        body.set_kinematic_target(position=pose.position, quaternion=pose.quaternion)
    else:
        body.set_kinematic_target(pose if form == "pose" else pose.matrix)
    for _ in range(2):
        space.step()
        assert (*body.world_position, *heading(body)) == near((*X, *Y))


def test_body_has_a_velocity_only_while_it_travels(space):
    body = box(type="kinematic")
    body.set_kinematic_target(position=(0.1, 0, 0), quaternion=turn(Y, 0.02))
    space.step()
    assert (*linear(body), *angular(body)) == near((10, 0, 0, 0, 2, 0))
    space.step()
    assert (*linear(body), *angular(body)) == near((0,) * 6)


@pytest.mark.parametrize(
    ("delta", "fractions"), [(0.04, [0.25, 0.5, 0.75, 1]), (0.025, [0.4, 0.8])]
)
def test_target_is_spread_over_the_updates_time(space, maybe_prepare, delta, fractions):
    body, places, angles = box(type="kinematic"), [], []
    maybe_prepare()
    space.on_after_step(lambda _: places.append(body.position.x))
    space.on_after_step(lambda _: angles.append(math.asin(heading(body)[1])))
    body.set_kinematic_target(position=X, quaternion=turn(Z, 1))
    space.update(delta)
    assert places == near(fractions)
    assert angles == near(fractions)
    space.step()
    assert body.position == near(X)


def test_target_set_before_each_step_is_reached_in_that_step(space):
    body, places = box(type="kinematic"), []
    space.on_before_step(lambda _: body.set_kinematic_target(position=(len(places) + 1, 0, 0)))
    space.on_after_step(lambda _: places.append(body.position.x))
    space.update(0.035)
    assert places == near([1, 2, 3])


def test_step_reaches_a_target_whatever_time_is_banked(space):
    body = box(type="kinematic")
    space.update(0.005)
    body.set_kinematic_target(position=X)
    space.step()
    assert body.position == near(X)


def test_teleport_cancels_a_target(space, maybe_prepare):
    body = box(type="kinematic")
    maybe_prepare()
    body.set_kinematic_target(position=X)
    body.teleport(position=Y)
    space.step()
    assert body.position == near(Y)


DRIVES = {
    "target": lambda platform, x: platform.set_kinematic_target(position=(x, 1, 0)),
    "position": lambda platform, x: setattr(platform.position, "x", x),
    "parent": lambda platform, x: setattr(platform.parent.position, "x", x),
}


@pytest.mark.parametrize("fps", [15, 25, 30, 50, 60, 75, 144, "jittery"])
@pytest.mark.parametrize("drive", DRIVES.values(), ids=DRIVES)
def test_platform_moved_once_a_frame_keeps_its_cargo(earth, drive, fps):
    platform, cargo = box((4, 0.2, 4), type="kinematic", position=Y), box(position=(0, 1.6, 0))
    Group().add(platform)
    run(earth, 1)
    jitter, elapsed = random.Random(1), 0
    while elapsed < 3:
        delta = jitter.uniform(1 / 144, 1 / 20) if fps == "jittery" else 1 / fps
        elapsed += delta
        drive(platform, elapsed)
        earth.update(delta)
    # The cargo slips until friction has brought it up to 1 m/s.
    assert platform.world_position.x - cargo.position.x == near(1 / (2 * 0.5 * G), 0.03)


def test_velocity_led_body_ignores_gravity_and_what_it_pushes(gravity):
    pusher = box(type="kinematic_velocity", velocity=X)
    crate = box(mass=1000, gravity_scale=0, position=(1.5, 0, 0))
    run(gravity, 2)
    assert pusher.position == near((2, 0, 0))
    assert crate.position.x > 2.95


def test_component_can_be_assigned_while_a_target_leads_the_body(space):
    lift = box(type="kinematic")
    space.update(0)
    lift.set_kinematic_target(position=(5, 0, 0))
    position = lift.position
    position.y = 2
    assert tuple(position) == tuple(lift.position) == (0, 2, 0)


def test_position_read_from_the_solver_reaches_the_body_once_it_is_kinematic(space):
    crate = box()
    space.update(0)
    position = crate.position
    crate.set_type("kinematic")
    position.y = 2
    assert tuple(crate.position) == (0, 2, 0)
