"""Surfaces that are solid from one side."""

import math

import numpy as np
import pytest
from gauntlet import things
from support import G, X, Y, Z, ball, box, floor, linear, near, run, settle, touches, turn
from sweeps import sweep

from drawcall_physics import BoxCollider, PhysicsMaterial, RigidBody, ValidationError

UPWARD = PhysicsMaterial(one_way=Y)


def shelf(thickness=0.2, side=60, **options):
    """Its top is its y = 0."""
    slab = BoxCollider((side, thickness, side), position=(0, -thickness / 2, 0))
    return RigidBody(**{"type": "static", "material": UPWARD} | options).add(slab)


@sweep(40)
def test_what_is_thrown_up_through_a_shelf_lands_on_it(make_world, draw):
    world = make_world(fixed_delta=1 / draw.count(60, 30, 240))
    thing = things.ball(0.5) if draw.is_sample else things.any_thing(draw.rng, high=2)
    thickness, kind = draw(0.2, 0.01, 2), draw.count(0, 0, 2)
    if kind == 0:
        shelf(thickness)
    else:
        ground = things.ground_of(("mesh", "height field")[kind - 1], np.zeros((21, 21)), 60)
        RigidBody(type="static", material=UPWARD).add(ground)
    depth = thickness + thing.radius + draw(1, 0.01, 3)
    speed = math.sqrt(2 * G * (depth + thing.radius + draw(1, 0.05, 100)))
    body = RigidBody(position=(draw(0, -3, 3), -depth, 0), quaternion=draw.turn())
    log = touches(body.add(thing.collider))
    body.set_velocity(linear=(0, speed, 0))
    run(world, 0.9 * speed / G)
    assert linear(body) == near((0, speed - G * world.time, 0), 0.002), thing.label
    assert log == []
    run(world, 1.1 * speed / G + 2)
    assert body.position.y > 0, thing.label
    assert log[0][0] == "begin"


@sweep(20)
def test_what_does_not_clear_it_falls_back(gravity, draw):
    radius, thickness = draw(0.5, 0.1, 2), draw(0.2, 0.01, 2)
    shelf(thickness)
    depth, top = thickness + radius + 1, radius * draw(0, -1, 0.7)
    body = ball(radius, position=(0, -depth, 0), velocity=(0, math.sqrt(2 * G * (depth + top)), 0))
    speed, log = linear(body).y, touches(body)
    run(gravity, 3)
    assert (linear(body).y, log) == (near(speed - 3 * G, 0.002), [])


@sweep(20)
def test_a_shot_is_stopped_by_the_solid_side_alone(void, draw):
    facing, speed, radius = draw.turn(), draw(100, 1, 500), draw(0.05, 0.02, 0.5)
    shelf(draw(0.05, 0.01, 0.5), quaternion=facing)
    shots = [
        ball(radius, position=facing * (5 * s, 3 * s, 0), velocity=facing * (0, -speed * s, 0))
        for s in (1, -1)
    ]
    run(void, 0.2 + 6 / speed)
    assert shots[0].position.dot(facing * Y) > 0
    assert linear(shots[1]) == near(facing * (0, speed, 0), 1e-3)


def test_it_is_passed_from_the_side(void):
    shelf(1, side=2)
    body = ball(0.3, position=(-3, -0.2, 0), velocity=(2, 0, 0))
    run(void, 3)
    assert body.position == near((3, -0.2, 0), 1e-3)


@sweep(12)
def test_a_crate_slides_from_shelf_to_shelf(gravity, draw):
    slick = PhysicsMaterial(one_way=Y, friction=0, friction_combine="min")
    for i in range(5):
        shelf(side=2, position=(2 * i, 0, 0), material=slick)
    side, speed = draw(0.5, 0.05, 1.5), draw(2, 0.5, 10)
    crate = box((side,) * 3, position=(0, side / 2, 0), velocity=(speed, 0, 0))
    run(gravity, 7 / speed)
    assert crate.position == near((speed * gravity.time, side / 2, 0), 0.02)


def test_a_heavy_stack_sleeps_on_it_and_stays_when_woken(gravity):
    shelf()
    crates = [box(position=(0, 0.5 + i, 0), mass=10**i) for i in range(3)]
    settle(gravity, *crates)
    crates[0].apply_impulse((0.1, 0, 0))
    run(gravity, 2)
    assert crates[0].position.y == near(0.5, 0.01)


def test_a_lift_sinks_past_a_crate_and_picks_it_up_on_the_way_back(gravity):
    floor()
    crate = box(position=(0, 0.5, 0))
    lift = shelf(type="kinematic_velocity", position=(0, 2, 0))
    lift.set_velocity(linear=(0, -1, 0))
    run(gravity, 3)
    assert crate.position == near((0, 0.5, 0))
    lift.set_velocity(linear=Y)
    run(gravity, 3)
    assert crate.position == near((0, 2.5, 0), 0.02)


def test_the_side_is_in_the_colliders_axes(void):
    valve = BoxCollider((4, 0.2, 4), material=UPWARD, quaternion=turn(Z, math.pi / 2))
    RigidBody(type="static", scale=(-1, 1, 1)).add(valve)
    shots = [ball(position=(3 * s, 0, s), velocity=(-3 * s, 0, 0)) for s in (1, -1)]
    run(void, 2)
    assert [shot.position.x for shot in shots] == near([0.6, 3], 0.02)


def test_turning_the_side_round_drops_a_sleeping_load(gravity):
    trapdoor, crate = shelf(), box(position=(0, 0.5, 0))
    settle(gravity, crate)
    log = touches(crate)
    trapdoor.set_material(PhysicsMaterial(one_way=(0, -1, 0)))
    run(gravity, 1)
    assert crate.position.y == near(0.5 - G / 2, 0.2)
    assert log == [("end", trapdoor)]


def test_queries_hit_every_side(gravity):
    body = shelf(side=2)
    assert gravity.raycast((0, -3, 0), Y).body is gravity.raycast((-3, -0.1, 0), X).body is body


@pytest.mark.parametrize("value", [(0, 0, 0), (math.nan, 0, 0), (1, 2)])
def test_a_bad_side_is_refused_by_name(value):
    with pytest.raises(ValidationError, match="one_way"):
        PhysicsMaterial(one_way=value)
