"""Surfaces that run, as a conveyor belt's does."""

import math

import pytest
from gauntlet import things
from support import G, X, Y, angular, ball, box, floor, linear, near, run, settle, turn
from sweeps import sweep

from drawcall_physics import BoxCollider, PhysicsMaterial, RigidBody, ValidationError


def belt(*velocity, **options):
    return PhysicsMaterial(surface_velocity=velocity, **options)


@sweep(16)
def test_a_crate_gains_speed_by_friction_up_to_the_belts(make_world, draw):
    world = make_world(fixed_delta=1 / draw.count(60, 30, 240))
    speed, friction, side = draw(2, 1, 6), draw(0.5, 0.1, 0.6), draw(1, 0.1, 3)
    heading, material = draw.heading(), belt(speed, 0, 0, friction=friction)
    things.any_floor(draw.rng, 200, material=material, quaternion=heading)
    crate = box((side, side / 2, side), position=(0, side / 4, 0), mass=draw(1, 0.01, 1000))
    crate.set_material(PhysicsMaterial(friction=friction))
    run(world, 0.7 * speed / (friction * G))
    assert linear(crate) == near(heading * (friction * G * world.time, 0, 0), 0.02 * speed)
    run(world, 4)
    assert linear(crate) == near(heading * (speed, 0, 0), 0.002 * speed)
    assert not crate.is_sleeping


@pytest.mark.parametrize("speed", [0.002, 0.02, 0.2])
def test_a_slow_belt_does_not_let_its_load_sleep(gravity, speed):
    floor(material=belt(speed, 0, 0))
    crate = box(position=(0, 0.5, 0))
    run(gravity, 20)
    assert crate.position.x == pytest.approx(20 * speed, rel=0.02)


def test_a_ball_ends_up_rolling_at_two_sevenths_of_its_speed(gravity):
    floor(material=belt(2, 0, 0))
    marble = ball(position=(0, 0.5, 0))
    run(gravity, 1)
    assert (linear(marble).x, angular(marble).z) == near((4 / 7, 2 * 10 / 7), 0.01)


def test_the_part_along_the_normal_does_nothing(gravity):
    floor(material=belt(0, 5, 0))
    crate = box(position=(0, 0.5, 0))
    settle(gravity, crate)
    assert crate.position == near((0, 0.5, 0))


@pytest.mark.parametrize(
    ("placement", "way"),
    [({"quaternion": turn(Y, math.pi / 2)}, (0, 0, -1)), ({"scale": (-2, 1, 1)}, (-1, 0, 0))],
)
@pytest.mark.parametrize("on_body", [False, True])
def test_it_runs_in_its_colliders_axes(gravity, placement, way, on_body):
    slab = BoxCollider((20, 1, 20), material=belt(*X), **({} if on_body else placement))
    RigidBody(type="static", **(placement if on_body else {})).add(slab)
    crate = box(position=(0, 1, 0))
    run(gravity, 1)
    assert linear(crate) == near(way, 0.002)


@pytest.mark.parametrize("on_collider", [False, True])
def test_starting_it_wakes_the_load_and_stopping_it_lets_it_sleep(gravity, on_collider):
    ground, crates = floor(), [box(position=(0, 0.5 + i, 0)) for i in range(2)]
    holder = ground.children[0] if on_collider else ground
    settle(gravity, *crates)
    holder.set_material(belt(0.3, 0, 0))
    run(gravity, 2)
    assert [linear(crate).x for crate in crates] == near([0.3, 0.3])
    holder.set_material(belt(0, 0, 0))
    settle(gravity, *crates)


def test_a_belt_on_a_moving_body_adds_to_its_motion(gravity):
    floor(type="kinematic_velocity", material=belt(1, 0, 0)).set_velocity(linear=(0, 0, 2))
    crate = box(position=(0, 0.5, 0))
    run(gravity, 2)
    assert linear(crate) == near((1, 0, 2))


def test_tracks_drive_the_body_that_has_them(earth):
    tank = box((2, 0.5, 1), position=(0, 0.25, 0), material=belt(-1.5, 0, 0))
    run(earth, 2)
    assert linear(tank) == near((1.5, 0, 0))


def test_a_crate_that_a_gate_held_back_goes_on_when_it_opens(gravity):
    floor(material=belt(1, 0, 0))
    gate = box((0.2, 2, 4), type="static", mass=None, position=(2, 1, 0))
    crate = box((1, 0.5, 1), position=(0, 0.25, 0))
    run(gravity, 6)
    assert crate.position.x == near(1.4)
    gate.set_enabled(False)
    run(gravity, 1)
    assert linear(crate).x == near(1)


@sweep(6)
def test_a_crate_passes_from_belt_to_belt(gravity, draw):
    speed, side = draw(1, 0.5, 4), draw(0.5, 0.1, 1)
    for i in range(6):
        slab = BoxCollider((2, 0.2, 2), material=belt(speed, 0, 0))
        RigidBody(type="static", position=(2 * i, -0.1, 0)).add(slab)
    crate = box((side, side / 2, side), position=(0, side / 4, 0), velocity=(speed, 0, 0))
    while crate.position.x < 10:
        gravity.step()
        assert linear(crate) == near((speed, 0, 0), 0.05)


@pytest.mark.parametrize("value", [(math.nan, 0, 0), (1, 2), (1e30, 0, 0)])
def test_a_bad_velocity_is_refused_by_name(value):
    with pytest.raises(ValidationError, match="surface_velocity"):
        PhysicsMaterial(surface_velocity=value)
