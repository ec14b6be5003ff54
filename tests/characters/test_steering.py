"""Acceleration, the up direction, locks, and velocities that are set."""

import copy
import math

import numpy as np
import pytest
from characters.rigs import any_character, any_way, any_world, block, incline, track
from support import ZERO, G, X, Y, Z, angular, ball, box, floor, heading, linear, near, run
from sweeps import sweep

from drawcall_physics import Character, PhysicsMaterial, ValidationError, Vector3
from drawcall_rapier import load_world


@sweep(12)
def test_speeds_up_and_slows_down_at_its_acceleration(make_world, draw):
    world, _ = any_world(make_world, draw), floor()
    rate, speed, way = draw(10, 3, 40), draw(5, 1, 10), any_way(draw)
    hero = any_character(draw, acceleration=rate)
    for goal, start in ((speed, 0), (0, speed)):
        hero.move(way * goal)
        velocities = track(world, speed / rate + 0.2, lambda: linear(hero))
        gains = np.minimum(rate * world.fixed_delta * np.arange(1, len(velocities) + 1), speed)
        assert velocities == near(np.outer(abs(start - gains), way), 0.002)


@sweep(12)
def test_steers_a_jump_at_its_air_acceleration(make_world, draw):
    world, _ = any_world(make_world, draw), floor()
    rate, speed, way = draw(0, 0, 4), draw(4, 3, 10), any_way(draw)
    hero = any_character(draw, air_acceleration=rate)
    hero.move(way * speed)
    world.step()
    hero.jump(5)
    hero.move(ZERO)
    run(world, 0.5)
    flown = world.time - world.fixed_delta
    assert linear(hero) * (1, 0, 1) == near(way * (speed - rate * flown))
    run(world, 0.7)
    assert linear(hero) == near(ZERO)


def test_acceleration_of_zero_keeps_the_walk_and_none_lifts_the_limit(earth):
    hero = Character()
    hero.move(X)
    earth.step()
    hero.set_acceleration(0)
    hero.move(Z)
    run(earth, 1)
    assert linear(hero) == near(X)
    hero.set_acceleration(None)
    earth.step()
    assert (linear(hero), hero.acceleration) == (near(Z), math.inf)


@sweep(8)
def test_speed_is_not_stored_up_against_a_wall(make_world, draw):
    world, _ = any_world(make_world, draw), floor()
    rate = draw(10, 3, 20)
    hero, wall = any_character(draw, acceleration=rate), block((1, 9, 9), (1.5, 0, 0))
    hero.move((8, 0, 0))
    run(world, 3)
    wall.dispose()
    world.step()
    assert linear(hero).x == near(rate * world.fixed_delta, 0.01)


@sweep(8)
def test_accelerates_along_a_wall_to_the_share_of_its_walk_that_is_free(make_world, draw):
    world, _ = any_world(make_world, draw), floor()
    hero, along = any_character(draw, acceleration=draw(10, 5, 40)), draw(2, 0.5, 4)
    block((1, 9, 90), (hero.radius + 0.5, 0, 0))
    hero.move((draw(2, 0.5, 4), 0, along))
    run(world, 5)
    assert linear(hero) == near((0, 0, along), 0.02)


@sweep(8)
def test_stairs_and_kerbs_cost_it_no_speed(make_world, draw):
    world, _ = any_world(make_world, draw), floor()
    speed, rise = draw(3, 1, 6), draw(0.18, 0.1, 0.28)
    for stair in range(1, 9):
        block((30, rise * stair, 4), (19 + 0.35 * stair, rise * stair / 2, 0))
    hero = Character(acceleration=10)
    hero.move((speed, 0, 0))
    run(world, 9 / speed)
    assert hero.position.x == near(9 - speed**2 / 20, 0.2)
    assert hero.position.y == near(8 * rise)


@sweep(12)
def test_falls_against_its_up_direction_as_fast_as_gravity_is_strong(make_world, draw):
    world, tilt = any_world(make_world, draw), draw.turn() * (0.5, 0.5, 0.5, 0.5)
    up, along = tilt * Vector3(Y), tilt * Vector3(X)
    ground, hero = floor(quaternion=tilt), any_character(draw, position=up * 3, up_direction=up * 7)
    assert hero.up_direction == near(up, 1e-6)
    run(world, 0.5)
    assert hero.position == near(up * (3 - G * world.time**2 / 2))
    assert hero.quaternion * Vector3(Y) == near(up)
    run(world, 0.5)
    hero.move(along * 2)
    start = world.time
    assert all(track(world, 1, lambda: hero.ground_body is ground))
    assert hero.position == near(along * 2 * (world.time - start))


def test_flipped_it_lands_on_the_ceiling_and_comes_back(earth):
    roof, hero = block((9, 1, 9), (0, 4.5, 0)), Character()
    earth.step()
    hero.set_up_direction((0, -1, 0))
    run(earth, 1)
    assert (hero.ground_body, hero.position) == (roof, near((0, 4, 0)))
    hero.set_up_direction(None)
    run(earth, 1)
    assert (hero.ground_body, hero.position) == (earth.bodies[0], near(ZERO))


@sweep(8)
def test_walks_round_a_ball_when_told_which_way_is_up(make_world, draw):
    world, radius, speed = any_world(make_world, draw), draw(5, 2, 10), draw(4, 3, 8)
    ball(radius, type="static")
    hero = any_character(draw, position=(0, radius, 0))
    for _ in range(round(math.tau * radius / speed / world.fixed_delta)):
        up = hero.position / hero.position.length
        hero.set_up_direction(up)
        hero.move(np.cross(Z, up) * speed)
        world.step()
        assert hero.is_grounded
    assert hero.position.length == near(radius, 0.02)
    assert hero.position == near((0, radius, 0), 0.02 * math.tau * radius)


@sweep(8)
def test_headroom_is_measured_along_its_up_direction(make_world, draw):
    world, tilt = any_world(make_world, draw), draw.turn() * (0.5, 0.5, 0.5, 0.5)
    up = tilt * Vector3(Y)
    floor(quaternion=tilt)
    hero = any_character(draw, up_direction=up)
    block((9, 1, 9), up * (hero.height * 1.2 + 0.5), quaternion=tilt)
    for _ in ("unprepared", "prepared"):
        height = hero.height
        assert not hero.set_height(height * 1.22)
        assert hero.set_height(height * 1.18)
        hero.set_height(height)
        world.step()


SCENES = ["walking", "platform", "turntable", "belt", "slope", "stairs", "jump", "throw", "wall"]


@sweep(4)
@pytest.mark.parametrize("scene", SCENES)
def test_setting_the_velocity_that_was_read_changes_nothing(make_world, draw, scene):
    world, speed = any_world(make_world, draw), draw(4, 0.5, 10)
    hero = any_character(draw, position=(-1, 0, 0))
    hero.move((speed, 0, 0))
    floor(
        **{"type": "kinematic_velocity"} if scene in ("platform", "turntable") else {},
        material=PhysicsMaterial(surface_velocity=(0, 0, speed * (scene == "belt"))),
    )
    {
        "platform": lambda: world.bodies[1].set_velocity(linear=(1, 1, speed)),
        "turntable": lambda: world.bodies[1].set_velocity(angular=Y),
        "slope": lambda: incline(30),
        "stairs": lambda: [block((9, 0.2 * i, 9), (4.5 + i / 2, 0, 0)) for i in range(1, 9)],
        "jump": lambda: hero.apply_impulse((0, hero.mass * 4, 0)),
        "throw": lambda: hero.apply_impulse((0, 0, hero.mass * 4)),
        "wall": lambda: incline(90),
    }.get(scene, list)()
    twin = copy.deepcopy(world)
    world.on_before_step(lambda _: hero.set_velocity(*hero.get_velocity()))
    for each in (world, twin):
        run(each, 1)
    assert world.checksum() == twin.checksum()
    twin.dispose()


@sweep(8)
@pytest.mark.parametrize("carried", [False, True], ids=["walking", "on a platform"])
@pytest.mark.parametrize(("given", "expected"), [(0, 1), (0.5, 1), (1, 1), (1.5, 1.5), (-1, 0)])
def test_its_own_motion_is_not_added_twice(make_world, draw, carried, given, expected):
    world, own = any_world(make_world, draw), any_way(draw) * draw(2, 0.5, 10)
    floor(type="kinematic_velocity").set_velocity(linear=own * 0.75 * carried)
    hero = any_character(draw)
    hero.move(own * (0.25 if carried else 1))
    world.step(3)
    hero.set_velocity(linear=own * given + (0, 5, 0))
    world.step(2)
    assert linear(hero) == near(own * expected + (0, 5 - 1.5 * G * world.fixed_delta, 0))


@sweep(8)
def test_editing_the_rise_of_what_was_read_in_every_step_gains_no_speed(make_world, draw):
    world, speed = any_world(make_world, draw), draw(4, 1, 10)
    floor(type="kinematic_velocity").set_velocity(linear=(0, 0, speed / 2))
    hero = any_character(draw)
    hero.move((speed, 0, 0))
    world.step(2)
    for _ in range(60):
        x, _, z = linear(hero)
        hero.set_velocity(linear=(x, 2, z))
        world.step()
    assert linear(hero) * (1, 0, 1) == near((speed, 0, speed / 2), 0.02)


@sweep(8)
def test_angular_velocity_includes_the_turn_of_its_ground(make_world, draw):
    world, spin, own = any_world(make_world, draw), draw(0.7, -3, 3), draw(1, -2, 2)
    floor(type="kinematic_velocity").set_velocity(angular=(0, spin, 0))
    hero = any_character(draw, position=(3, 0, 0))
    hero.set_velocity(angular=(0, own, 0))
    run(world, 1)
    assert angular(hero) == near((0, spin + own, 0))
    angle = (spin + own) * world.time
    assert heading(hero) == near((math.cos(angle), 0, -math.sin(angle)))


@sweep(8)
def test_locked_axis_holds_against_walks_throws_walls_and_platforms(make_world, draw):
    world, speed = any_world(make_world, draw), draw(2, 1, 8)
    floor(type="kinematic_velocity").set_velocity(linear=Z)
    hero = any_character(draw, lock_translation="z")
    wall = block((1, 9, 20), (4, 0, 0), quaternion=(0, 0.3, 0, 1))
    hero.move((speed, 0, speed))
    hero.apply_impulse((0, 0, 500))
    assert (track(world, 4, lambda: (hero.position.z, linear(hero).z)) == 0).all()
    assert hero.wall_body is wall
    hero.set_locks(translation="x")
    x = hero.position.x
    hero.move((-speed, 0, speed))
    world.step()
    assert (hero.position.x, linear(hero).z) == (x, near(speed + 1))


def test_locked_in_height_it_neither_falls_nor_jumps(earth):
    flying, standing = (Character(position=(0, y, 3 * y), lock_translation="y") for y in (2, 0))
    flying.move(X)
    run(earth, 1)
    assert flying.position == near((1, 2, 6))
    assert not standing.jump(3)


@pytest.mark.parametrize(
    "keyword",
    [
        *("lock_rotation", "linear_damping", "angular_damping", "ccd", "can_sleep"),
        *("inertia", "center_of_mass", "principal_axes", "type", "colliders"),
    ],
)
def test_settings_that_it_would_ignore_are_refused_by_name(gravity, keyword):
    with pytest.raises(TypeError, match=keyword):
        Character(**{keyword: 1})
    assert not gravity.bodies


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("acceleration", -1),
        ("acceleration", math.nan),
        ("air_acceleration", -math.inf),
        ("up_direction", ZERO),
        ("up_direction", (0, math.inf, 0)),
    ],
)
def test_bad_controls_are_refused_by_name(gravity, name, value):
    with pytest.raises(ValidationError, match=f"hero: {name}"):
        Character(name="hero", **{name: value})
    hero = Character(name="hero")
    before = getattr(hero, name)
    with pytest.raises(ValidationError, match=f"hero: {name}"):
        getattr(hero, f"set_{name}")(value)
    assert (getattr(hero, name), len(gravity.bodies)) == (before, 1)
    with pytest.raises(AttributeError, match=f"set_{name}"):
        setattr(hero, name, value)


@pytest.mark.parametrize("way", ["snapshot", "save", "clone", "pickle"])
def test_half_way_up_to_speed_it_is_carried_over(earth, tmp_path, way):
    options = {"acceleration": 4, "air_acceleration": 1, "up_direction": (0.1, 1, 0)}
    hero, wall = Character(name="hero", **options), block((40, 9, 1), (0, 0, 0.8), name="wall")
    box(type="static", position=(0, 9, 0))
    hero.move((5, 0, 0.1))
    run(earth, 0.5)
    saved, world = earth.snapshot(), earth
    if way == "save":
        earth.save(tmp_path / "walk.world")
        world = load_world(tmp_path / "walk.world")
    elif way == "pickle":
        world = copy.deepcopy(earth)
    twin = hero.clone() if way == "clone" else world.find("hero")
    if way == "clone":
        twin.ignore_collisions(hero)
    run(earth, 0.5)
    expected = hero.position
    if way == "snapshot":
        hero.set_acceleration(9)
        hero.set_up_direction(None)
        earth.restore(saved)
    assert (twin.acceleration, twin.air_acceleration) == (4, 1)
    assert (twin.up_direction, twin.wall_body.name) == (near((0.0995, 0.995, 0)), wall.name)
    if way != "clone":
        run(world, 0.5)
    assert twin.position == expected
    world.dispose()
