"""Reset returns to what was captured when each body was prepared."""

import pytest
from support import (
    BODY_TYPES,
    SOLVER_LED,
    ZERO,
    G,
    X,
    Y,
    Z,
    angular,
    box,
    heading,
    linear,
    near,
    run,
    settle,
    turn,
    zone,
)
from sweeps import sweep

from drawcall_physics import Group, Vector3


@pytest.mark.parametrize("type", BODY_TYPES)
def test_teleport_and_velocity_from_before_preparation_are_what_reset_restores(space, type):
    body = box(type=type, scale=(1, 2, 3))
    Group(position=(3, 4, 5), quaternion=turn(Y, 0.4), scale=2).add(body)
    moves = type in SOLVER_LED
    body.teleport(position=(4, 8, 12))
    facing = tuple(heading(body))
    if moves:
        body.set_velocity(linear=(2, 0, 0), angular=Y)
    space.update(0)
    for _ in range(2):
        body.teleport(position=(-9, 0, 0), quaternion=turn(Z, 1))
        if moves:
            body.set_velocity(linear=(100, 0, 0), angular=Z)
        space.step()
        space.reset()
        assert (*body.world_position, *heading(body)) == near((4, 8, 12, *facing))
        assert (*linear(body), *angular(body)) == near((2, 0, 0, *Y) if moves else (0,) * 6)
        assert body.scale == near((1, 2, 3))


def test_queued_impulses_are_not_part_of_the_start(space):
    body = box(velocity=X)
    body.apply_impulse((5, 0, 0), point=Y)
    space.step()
    space.reset()
    assert (*linear(body), *angular(body)) == near((*X, *ZERO))


def test_reset_clears_commands_and_targets(space, maybe_prepare):
    body, platform = box(), box(type="kinematic", position=(0, 5, 0))
    maybe_prepare()
    body.apply_impulse((5, 0, 0))
    body.apply_force((100, 0, 0))
    body.apply_torque((100, 0, 0))
    platform.set_kinematic_target(position=(2, 5, 0))
    space.reset()
    run(space, 0.1)
    assert (*body.position, *angular(body), *platform.position) == near((*ZERO, *ZERO, 0, 5, 0))


def test_reset_zeroes_the_clock(space):
    space.update(1)
    space.update(0.005)
    space.reset()
    assert (space.time, space.step_count, space.alpha, space.dropped_time) == (0, 0, 0, 0)
    assert space.update(0.005) == 0


def test_settings_and_callbacks_stay(space):
    body, disabled, steps = box(), box(position=(0, 5, 0)), []
    space.on_after_step(steps.append)
    space.step()
    body.set_mass(2)
    body.set_constant_force(force=(4, 0, 0))
    disabled.set_enabled(False)
    space.set_gravity((0, -G, 0))
    space.reset()
    run(space, 1)
    assert linear(body) == near((2, -G, 0))
    assert disabled.position == near((0, 5, 0))
    assert len(steps) == 101


def test_late_body_returns_to_its_own_start_and_a_disposed_one_stays_gone(space):
    gone = box(position=(0, 5, 0))
    run(space, 1)
    late = box(position=Y, velocity=X)
    gone.dispose()
    run(space, 1)
    space.reset()
    assert space.bodies == (late,)
    assert late.position == near(Y)


@pytest.mark.parametrize("type", BODY_TYPES)
def test_start_is_a_world_pose_wherever_the_parent_has_gone(space, type):
    body = box(type=type, position=X)
    parent = Group().add(body)
    space.step()
    parent.position = (0, 5, 0)
    space.step()
    space.reset()
    for _ in range(2):
        assert (*body.world_position, *linear(body)) == near((*X, *ZERO))
        space.step()


def test_held_body_returns_with_its_holder(space):
    crate = box(type="kinematic", position=(0, 2, 0))
    box(velocity=X).add(crate)
    run(space, 1)
    space.reset()
    assert crate.world_position == near((0, 2, 0))
    run(space, 1)
    assert crate.world_position == near((1, 2, 0))


def test_reset_wakes_bodies_and_forgets_contacts(earth):
    body = box(position=(0, 3, 0))
    settle(earth, body)
    earth.reset()
    assert not body.is_sleeping
    assert earth.stats.contact_points == 0
    run(earth, 0.5)
    assert linear(body).y == near(-G / 2)


@sweep(4)
@pytest.mark.parametrize("type", ["static", "kinematic"])
@pytest.mark.parametrize("holder", [Group, lambda **place: box(type="static", **place)])
def test_reset_keeps_the_layout_of_a_branch_that_was_scaled(space, draw, type, holder):
    post, sensor = box(type=type, position=(2, 0, 0)), zone(position=(0, 3, 0))
    lamp = box(type=type, position=(0, 0, 4))
    top = holder(position=(5, 1, 0), quaternion=draw.turn())
    top.add(Group(position=Y).add(post.add(lamp)), sensor)
    space.step()
    post.position = (7, 0, 0)
    top.scale = factor = draw(2, 0.2, 5)
    space.step()

    space.reset()

    assert (post.position, lamp.position) == (near((2, 0, 0), 1e-4), near((0, 0, 4), 1e-4))
    assert sensor.position == near((0, 3, 0), 1e-4)
    center = top.position + top.quaternion * Vector3(2, 1, 4) * factor
    assert lamp in [hit.body for hit in space.overlap_point(center)]
