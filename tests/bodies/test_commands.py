"""Velocities, forces and impulses, queued or immediate."""

import numpy as np
import pytest
from support import (
    BODY_TYPES,
    SCENE_LED,
    SOLVER_LED,
    ZERO,
    X,
    Y,
    Z,
    angular,
    ball,
    box,
    linear,
    near,
    point_mass,
    run,
    turn,
)

from drawcall_physics import BoxCollider, Group, PhysicsError, RigidBody

PUSHES = ("apply_force", "apply_impulse", "apply_torque", "apply_angular_impulse")


def motion(body):
    return (*linear(body), *angular(body))


def test_queued_commands_are_read_at_once_and_replayed_once(space):
    body = box(mass=2, velocity=X)
    body.apply_impulse((2, 0, 0))
    body.apply_impulse((2, 0, 0))
    assert linear(body).x == near(3)
    body.set_velocity(linear=(2, 0, 0))
    body.apply_impulse((2, 0, 0))
    body.position = X
    Group(scale=2).add(body)
    space.step()
    assert body.world_position.x == near(2.03)
    space.step()
    assert linear(body).x == near(3)


def test_queued_commands_meet_the_finished_assembly(space):
    body = RigidBody()
    body.apply_impulse((0, 2000, 0), point=(2, 0, 0))
    body.add(BoxCollider(position=X), BoxCollider(position=(3, 0, 0)))
    space.step()
    assert motion(body) == near((*Y, *ZERO))


def test_queued_commands_run_ahead_of_before_step_callbacks(space):
    body = box()
    body.apply_impulse((5, 0, 0))
    space.on_before_step(lambda _: body.set_velocity(linear=Y))
    space.step()
    assert linear(body) == near(Y)


@pytest.mark.parametrize("teleport_first", [False, True])
def test_point_is_measured_from_where_the_body_was_at_the_call(
    space, maybe_prepare, teleport_first
):
    body = point_mass()
    maybe_prepare()
    if teleport_first:
        body.teleport(position=X)
    body.apply_impulse(Y, point=ZERO)
    body.teleport(position=X)
    space.step()
    assert angular(body) == near((0, 0, -1) if teleport_first else ZERO)


@pytest.mark.parametrize(
    ("command", "arguments", "expected"),
    [
        ("apply_impulse", [(4, 0, 0)], (2, 0, 0, 0, 0, 0)),
        ("apply_impulse", [(4, 0, 0), (5, 1, 0)], (2, 0, 0, 0, 0, -1)),
        ("apply_angular_impulse", [(4, 0, 0)], (0, 0, 0, 1, 0, 0)),
        ("apply_force", [(400, 0, 0)], (2, 0, 0, 0, 0, 0)),
        ("apply_force", [(400, 0, 0), (5, 1, 0)], (2, 0, 0, 0, 0, -1)),
        ("apply_torque", [(400, 0, 0)], (0, 0, 0, 1, 0, 0)),
    ],
)
def test_push_is_in_world_space_is_copied_and_acts_once(
    space, maybe_prepare, command, arguments, expected
):
    body = point_mass(mass=2, inertia=4, quaternion=turn(Y, 1))
    Group(position=(5, 0, 0), quaternion=turn(Z, 2), scale=3).add(body)
    maybe_prepare()
    arrays = [np.array(argument, float) for argument in arguments]
    getattr(body, command)(*arrays)
    for array in arrays:
        array[:] = 99
    assert motion(body) == near(expected if "impulse" in command else (0,) * 6)
    for _ in range(2):
        space.step()
        assert motion(body) == near(expected)


@pytest.mark.parametrize("type", SOLVER_LED)
def test_velocity_is_in_world_space_and_is_copied(space, maybe_prepare, type):
    body = box(type=type)
    Group(quaternion=turn(Z, 1), scale=2).add(body)
    maybe_prepare()
    given = np.array([1.0, 0, 0])
    body.set_velocity(linear=given, angular=given)
    given[:] = 99
    run(space, 1)
    assert motion(body) == near((*X, *X))
    assert body.world_position == near(X)


def test_forces_add_up_and_wait_for_a_step(space, maybe_prepare):
    body = point_mass(mass=2)
    maybe_prepare()
    body.apply_force((2, 0, 0))
    body.apply_force((4, 0, 0))
    space.update(0)
    space.update(0.005)
    assert (space.time, linear(body).x) == (0, 0)
    space.update(0.005)
    assert linear(body).x == near(0.03)
    space.step()
    assert linear(body).x == near(0.03)


def test_force_acts_for_one_of_an_updates_steps(space, maybe_prepare):
    body = point_mass()
    maybe_prepare()
    body.apply_force((100, 0, 0))
    body.apply_torque((0, 100, 0))
    space.update(0.04)
    assert motion(body) == near((*X, *Y))


def test_force_from_a_before_step_callback_lasts(space):
    body = point_mass(mass=2)
    space.on_before_step(lambda _: body.apply_force((6, 0, 0)))
    run(space, 1)
    assert linear(body) == near((3, 0, 0))


def test_constant_force_lasts_and_adds_to_passing_ones(space, maybe_prepare):
    body = point_mass(mass=2, inertia=4)
    maybe_prepare()
    body.set_constant_force(force=(6, 0, 0), torque=(0, 4, 0))
    body.apply_force((200, 0, 0))
    run(space, 1)
    assert motion(body) == near((4, 0, 0, *Y))
    body.set_constant_force(force=None, torque=None)
    run(space, 1)
    assert motion(body) == near((4, 0, 0, *Y))


def test_clear_forces_drops_forces_and_torques_but_not_impulses(space, maybe_prepare):
    body = point_mass()
    maybe_prepare()
    body.apply_force((100, 0, 0), point=Y)
    body.apply_torque((100, 0, 0))
    body.apply_impulse(Z)
    body.clear_forces()
    body.apply_force((0, 100, 0))
    space.step()
    assert motion(body) == near((0, 1, 1, *ZERO))


@pytest.mark.parametrize("command", PUSHES)
@pytest.mark.parametrize(
    "options", [{"enabled": False}, *({"type": type} for type in BODY_TYPES[1:])], ids=str
)
def test_push_does_nothing_to_a_disabled_or_undynamic_body(space, maybe_prepare, command, options):
    body = box(**options)
    maybe_prepare()
    getattr(body, command)((100, 0, 0))
    space.step()
    body.set_enabled(True)
    body.set_type("dynamic")
    space.step()
    assert (*body.position, *motion(body)) == near((0,) * 9)


@pytest.mark.parametrize("part", ["linear", "angular"])
@pytest.mark.parametrize("type", SCENE_LED)
def test_velocity_on_a_body_led_by_poses_is_refused(space, maybe_prepare, type, part):
    body = box(type=type, name="lift")
    maybe_prepare()
    with pytest.raises(PhysicsError, match=f"lift.*{type}"):
        body.set_velocity(**{part: X})
    assert motion(body) == (0,) * 6


@pytest.mark.parametrize("type", ["static", *SOLVER_LED])
def test_target_on_any_other_type_is_refused(space, maybe_prepare, type):
    body = box(type=type, name="lift")
    maybe_prepare()
    with pytest.raises(PhysicsError, match=r"lift.*kinematic"):
        body.set_kinematic_target(position=X)
    space.step()
    assert body.position == near(ZERO)


def test_linear_velocity_is_that_of_the_centre_of_mass(space, maybe_prepare):
    body = point_mass(position=(5, 0, 0), center_of_mass=X, velocity=Z, spin=(0, 0, np.pi))
    maybe_prepare()
    assert body.velocity_at((6, 0, 0)) == near(Z)
    assert body.velocity_at((5, 0, 0)) == near((0, -np.pi, 1))
    run(space, 1)
    assert body.world_center_of_mass == near((6, 0, 1))
    assert body.position == near((7, 0, 1))


@pytest.mark.parametrize(("speed", "seconds"), [(0.03, 60), (1000, 1)])
@pytest.mark.parametrize("type", SOLVER_LED)
def test_slow_and_fast_bodies_keep_their_speed(space, type, speed, seconds):
    body = box(type=type, velocity=(speed, 0, 0))
    run(space, seconds)
    assert linear(body).x == near(speed)
    # Every float32 addition to the position rounds, by up to 0.1% of a slow body's advance.
    assert body.position.x == pytest.approx(speed * seconds, rel=0.002)


def test_spin_has_no_cap(space):
    body = ball(spin=(0, 0, 100))
    run(space, 1)
    assert angular(body).z == near(100)
    before = np.array(body.local_to_world(X))
    space.step()
    turned = np.arccos(before @ np.array(body.local_to_world(X)))
    # The engine's first-order rotation loses 1.4% at 1 rad a step; its cap would lose 21%.
    assert turned == pytest.approx(1, rel=0.02)
