"""A measured loop makes the world solve in finer pieces. The other rules must not notice."""

import pytest
from joints.rigs import hang
from support import (
    G,
    X,
    Y,
    angular,
    ball,
    box,
    collect,
    crossings,
    floor,
    linear,
    near,
    pile,
    point_mass,
    run,
    state,
    touches,
    translation,
    zone,
)

from drawcall_physics import FixedJoint, PhysicsMaterial


@pytest.fixture
def measured(gravity):
    load = box(position=(200, 0, 0), can_sleep=False)
    FixedJoint(None, load, measure=True)
    FixedJoint(None, load)
    return gravity


def test_force_and_torque_act_for_one_whole_step(measured):
    body = point_mass(gravity_scale=0)
    body.apply_force((60, 0, 0))
    body.apply_torque((0, 60, 0))
    measured.step(2)
    assert (*linear(body), *angular(body)) == near((*X, *Y), 1e-5)


def test_kinematic_body_reaches_its_target_at_an_even_speed(measured):
    platform = box((4, 1, 4), type="kinematic")
    cargo = box(position=Y, velocity=X)
    for step in range(1, 61):
        platform.set_kinematic_target(position=(step / 60, 0, 0))
        measured.step()
    assert (*platform.position, *linear(platform)) == near((*X, *X), 1e-4)
    assert cargo.position == near((1, 1, 0), 0.01)


def test_resting_contact_reports_the_whole_steps_impulse(measured):
    floor()
    crate = box(mass=10, position=(0, 0.5, 0), can_sleep=False)
    run(measured, 1)
    (contact,) = crate.get_contacts()
    assert contact.impulse == pytest.approx(10 * G / 60, rel=0.01)


@pytest.mark.parametrize("distance", [1.2, 1.22, 1.24, 1.26])
def test_bounce_inside_one_step_is_heard_with_its_impulse_and_speed(measured, distance):
    box(type="static")
    bouncy = {"material": PhysicsMaterial(restitution=1), "gravity_scale": 0}
    striker = ball(mass=10, position=(-distance, 0, 0), velocity=(5, 0, 0), **bouncy)
    log, begins = touches(striker), collect(striker.on_contact_begin)
    run(measured, 0.5)
    assert [kind for kind, _ in log] == ["begin", "end"]
    assert (begins[0].impulse, begins[0].approach_speed) == pytest.approx((100, 5), rel=0.05)


def test_callbacks_and_triggers_come_once_a_step(measured):
    body = box(position=(-2, 0, 0), velocity=(4, 0, 0), gravity_scale=0)
    log, deltas = crossings(zone()), collect(measured.on_before_step)
    run(measured, 1)
    assert log == [("enter", body), ("exit", body)]
    assert deltas == [1 / 60] * 60


def test_rendering_interpolates_over_the_whole_step(measured):
    body = point_mass(velocity=(60, 0, 0), gravity_scale=0)
    measured.update(2.5 / 60)
    assert translation(body.render_matrix) == near((1.5, 0, 0))


def test_sleep_comes_after_the_same_time(measured):
    body = box(gravity_scale=0)
    assert measured.run_until(lambda: body.is_sleeping, timeout=2) == near(0.5, 0.04)


def test_rolling_friction_slows_a_ball_as_much(measured):
    material = PhysicsMaterial(rolling_friction=0.05)
    floor(material=material)
    body = ball(position=(0, 0.5, 0), velocity=(2, 0, 0), spin=(0, 0, -4), material=material)
    run(measured, 2)
    assert linear(body).x == near(2 - 2 * 0.05 * G / 1.4, 0.02)


def test_swept_bullet_still_stops_at_a_thin_moving_wall(measured):
    wall = box((0.01, 4, 4), mass=100, gravity_scale=0)
    bullet = ball(0.01, mass=0.01, position=(-7, 0, 0), velocity=(300, 0, 0), ccd=True)
    run(measured, 0.1)
    assert bullet.position.x < wall.position.x


@pytest.mark.parametrize("ended_by", ["disposal", "clearing the threshold"])
def test_world_is_solved_as_usual_once_nothing_is_measured(make_world, ended_by):
    states = []
    for threshold in (None, 1e6):
        world = make_world()
        floor()
        bodies = pile(10)
        joint = hang(x=200, break_force=threshold)
        world.update(0)
        if ended_by == "disposal":
            joint.dispose()
        else:
            joint.set_break_thresholds(force=None)
        run(world, 1)
        states.append(state(bodies))
    assert states[0] == states[1]
