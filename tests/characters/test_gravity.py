"""Characters in force fields."""

import math

import numpy as np
import pytest
from characters.rigs import any_character, any_world, block, track
from support import ZERO, G, X, Y, Z, ball, floor, linear, near, run
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    Character,
    ForceField,
    MeshCollider,
    RigidBody,
    SphereGeometry,
    Vector3,
)


def planet(radius, pull=G, meshed=False, **options):
    field = ForceField(pull=pull, pull_radius=radius)
    if not meshed:
        return ball(radius, **{"type": "static"} | options).add(field)
    return RigidBody(type="static").add(MeshCollider(SphereGeometry(radius), "trimesh"), field)


def up_of(hero):
    return hero.quaternion * Vector3(Y)


@sweep(8)
@pytest.mark.parametrize("kind", ["ball", "mesh", "flying"])
@pytest.mark.parametrize("acceleration", [math.inf, 20])
def test_walks_round_a_planet_grounded_all_the_way(make_world, draw, kind, acceleration):
    world, tilt = any_world(make_world, draw, gravity=ZERO), draw.turn()
    radius, speed, axis = draw(5, 2, 12), draw(4, 3, 10), tilt * Vector3(Z)
    motion = {"type": "kinematic_velocity", "velocity": (5, 1, 0)} if kind == "flying" else {}
    ground = planet(radius, draw(G, 1, 30), kind == "mesh", **motion)
    hero = any_character(draw, position=tilt * Vector3(Y) * radius, acceleration=acceleration)
    world.run_until(lambda: hero.is_grounded, 1)
    angle, last, start = 0, up_of(hero), world.time
    while angle < math.tau:
        hero.move(np.cross(axis, last) * speed)
        world.step()
        outward = hero.position - ground.position
        assert hero.ground_body is ground
        assert outward.length == pytest.approx(radius, rel=0.02)
        # It stands as gravity was a step ago.
        assert up_of(hero) == near(outward / outward.length, 0.01 + 12 * world.fixed_delta / radius)
        angle, last = angle + math.asin(np.cross(last, up_of(hero)) @ axis), up_of(hero)
        assert world.time < 60
    lap = math.tau * radius / speed + speed / (2 * acceleration)
    assert world.time - start == pytest.approx(lap, rel=0.03)


@sweep(8)
def test_jump_on_a_planet_peaks_as_its_energy_says(make_world, draw):
    world, up = any_world(make_world, draw, gravity=ZERO), draw.turn() * Vector3(X)
    radius, pull = draw(5, 3, 30), draw(G, 5, 20)
    planet(radius, pull)
    hero, speed = any_character(draw, position=up * radius), draw(4, 2, 4)
    run(world, 0.2)
    assert hero.jump(speed)
    assert hero.get_gravity() == near(up * -pull, 0.02)
    rise = 1 / (1 / radius - speed**2 / (2 * pull * radius**2)) - radius
    heights = track(world, 6, lambda: hero.position.length - radius)
    assert heights.max() == pytest.approx(rise, rel=0.03)
    assert (hero.position, hero.is_grounded) == (near(up * radius, 0.01), True)


@sweep(8)
def test_idle_on_a_planet_it_stays_put_and_the_world_sleeps(make_world, draw):
    world, up = any_world(make_world, draw, gravity=ZERO), draw.turn() * Vector3(X)
    radius = draw(5, 2, 100)
    planet(radius)
    hero = any_character(draw, position=up * (radius + 1))
    run(world, 10)
    assert (hero.position, world.stats.awake_bodies) == (near(up * radius), 0)


@sweep(8)
def test_field_that_is_switched_on_takes_it_to_the_wall(make_world, draw):
    world, _, wall = any_world(make_world, draw), floor(), block((1, 90, 90), (5.5, 0, 0))
    hero = any_character(draw)
    field = ForceField(gravity=(G, 0, 0), replace_gravity=True, enabled=False)
    field.add(BoxCollider((40, 40, 40)))
    run(world, 2)
    field.set_enabled(True)
    run(world, 2)
    assert (hero.ground_body, up_of(hero)) == (wall, near((-1, 0, 0)))
    assert hero.position == near((5, hero.radius, 0), 0.02)


@sweep(8)
def test_up_direction_takes_the_strength_of_the_fields(make_world, draw):
    world, extra, scale = any_world(make_world, draw), draw(5, -20, 20), draw(1, 0.2, 3)
    ForceField(gravity=(extra, 0, 0))
    hero = any_character(draw, up_direction=Z, gravity_scale=scale)
    run(world, 1)
    fall = scale * math.hypot(G, extra) * (world.time - world.fixed_delta / 2)
    assert linear(hero) == near((0, 0, -fall), 0.01)


def test_headroom_follows_a_field(void, maybe_prepare):
    planet(5)
    block((1, 9, 9), (7.5, 0, 0))
    hero = Character(position=(5, 0, 0))
    maybe_prepare()
    assert not hero.set_height(2.1)
    assert hero.set_height(1.9)


def test_wind_leaves_it_alone(earth):
    ForceField(wind=(50, 0, 0))
    hero = Character()
    run(earth, 1)
    assert hero.position == near(ZERO)
