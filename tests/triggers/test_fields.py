"""Force fields: gravity, pull and wind."""

import math

import numpy as np
import pytest
from gauntlet import things
from support import G, X, Y, Z, ball, box, crossings, floor, linear, near, run, settle, turn
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    CollisionGroups,
    ForceField,
    Group,
    Quaternion,
    RigidBody,
    SphereCollider,
    SphericalJoint,
    StateError,
    ValidationError,
)

AIR = 0.6125


def room(side=10, **options):
    return ForceField(**options).add(BoxCollider((side, side, side)))


@sweep(8)
def test_a_circular_orbit_keeps_its_radius_for_ten_turns(make_world, draw):
    world = make_world(gravity=(0, 0, 0), fixed_delta=1 / draw.count(60, 30, 240))
    pull, planet = draw(10, 5, 30), draw(5, 2, 20)
    radius, plane, center = planet * draw(2, 1.1, 2.5), draw.turn(), (draw(0, -500, 500), 0, 0)
    ForceField(pull=pull, pull_radius=planet, position=center)
    speed = math.sqrt(pull * planet**2 / radius)
    moon = ball(0.1, position=plane * (radius, 0, 0) + center, velocity=plane * (0, 0, speed))
    for _ in range(100):
        run(world, math.tau * radius / speed / 10)
        assert (moon.position - center).length == pytest.approx(radius, rel=0.01)


@pytest.mark.parametrize(
    ("radius", "distance", "expected"), [(5, 10, 2.5), (5, 5, 10), (5, 1, 2), (None, 37, 10)]
)
@pytest.mark.parametrize("sign", [1, -1])
def test_the_pull_is_that_of_a_planet(space, maybe_prepare, radius, distance, expected, sign):
    ForceField(pull=10 * sign, pull_radius=radius, position=(1, 2, 3))
    body = ball(position=(1, 2, 3 + distance), gravity_scale=0.5)
    maybe_prepare()
    assert body.get_gravity() == near((0, 0, -expected * sign / 2), 1e-5)
    space.step()
    assert linear(body) == near((0, 0, -expected * sign / 2 * 0.01), 1e-6)


def test_there_is_no_pull_at_the_origin(space):
    ForceField(pull=10)
    body = ball()
    space.step(5)
    assert (body.get_gravity(), linear(body)) == ((0, 0, 0), (0, 0, 0))


@pytest.mark.parametrize("replaces", [False, True])
def test_fields_add_up_in_their_own_axes(gravity, replaces):
    room(gravity=(2, 0, 0), quaternion=turn(Y, math.pi / 2), replace_gravity=replaces)
    Group(scale=(-3, 3, 3)).add(ForceField(gravity=(1, 0, 0)))
    inside, outside = ball(), ball(position=(20, 0, 0))
    expected = {inside: (-1, 0 if replaces else -G, -2), outside: (-1, -G, 0)}
    run(gravity, 0.5)
    for body, felt in expected.items():
        assert body.get_gravity() == near(felt, 1e-5)
        assert linear(body) == near(np.multiply(felt, 0.5), 1e-4)


@sweep(10)
def test_a_field_acts_for_as_long_as_it_is_crossed(make_world, draw):
    world = make_world(gravity=(0, 0, 0), fixed_delta=1 / draw.count(60, 30, 240))
    speed, side = draw(5, 2, 20), draw(10, 5, 20)
    log = crossings(room(side, gravity=(0, 0.1, 0)))
    body = ball(position=(-side / 2 - draw(2, 1, 3), 0, 0), velocity=(speed, 0, 0))
    run(world, (side + 6) / speed)
    assert linear(body).y == near(0.1 * (side + 1) / speed, 0.1 * world.fixed_delta * 1.01)
    assert log == [("enter", body), ("exit", body)]


@sweep(12)
def test_still_air_gives_a_terminal_velocity(make_world, draw):
    world = make_world(fixed_delta=1 / draw.count(60, 20, 240))
    ForceField(wind=(0, 0, 0))
    side = draw(1, 0.01, 3)
    cube = box((side,) * 3, mass=draw(10, 1e-3, 30) * side**3, quaternion=draw.turn())
    speeds = []
    for _ in range(20):
        run(world, 1)
        speeds.append(-linear(cube).y)
    terminal = math.sqrt(cube.mass * G / (AIR * side**2))
    assert max(speeds) == pytest.approx(terminal, rel=2e-3) == speeds[-1]
    assert not draw.is_sample or speeds[-1] == near(12.66, 0.01)


@sweep(12)
def test_wind_never_drives_a_body_past_its_own_speed(void, draw):
    wind = draw.turn() * (draw(10, 0.5, 100), 0, 0)
    ForceField(wind=wind)
    leaf = RigidBody(mass=draw(1e-3, 1e-7, 0.1)).add(things.any_thing(draw.rng, low=0.2).collider)
    gap = wind.length
    for _ in range(300):
        void.step()
        assert linear(leaf).dot(wind) <= wind.length**2 * (1 + 1e-5)
        gap, before = (wind - linear(leaf)).length, gap
        assert gap <= before + 1e-5
    assert gap < wind.length / 2


def test_wind_holds_a_pendulum_at_its_angle(gravity):
    ForceField(wind=(5, 0, 0))
    bob = box((0.5, 0.5, 0.5), position=(0, -2, 0), linear_damping=2, can_sleep=False)
    SphericalJoint(None, bob, position=(0, 0, 0))
    run(gravity, 15)
    assert bob.position.x / -bob.position.y == near(AIR * 0.25 * 25 / G, 0.003)


def test_a_field_on_a_body_moves_with_it_and_leaves_it_alone(void):
    ship = box(velocity=(3, 0, 0)).add(room(wind=(0, 0, 0), gravity=(0, 0, 0.01)))
    mote = ball(0.2, mass=1e-4, position=(0, 2, 0))
    run(void, 3)
    assert linear(ship) == near((3, 0, 0), 1e-6)
    assert linear(mote).x == near(3, 0.01)


@sweep(6)
def test_things_come_to_sleep_all_round_a_planet(void, draw):
    radius = draw(5, 3, 30)
    RigidBody(type="static").add(SphereCollider(radius))
    ForceField(pull=G, pull_radius=radius)
    turns = [Quaternion(things.any_turn(draw.rng, 0)) for _ in range(4)]
    crates = [box((0.4,) * 3, position=q * (0, radius + 1, 0), quaternion=q) for q in turns]
    settle(void, *crates)
    assert [crate.position.length for crate in crates] == near([radius + 0.2] * 4, 0.02)


@pytest.mark.parametrize("is_bounded", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        lambda field: field.set_field(gravity=(0, 5, 0)),
        lambda field: field.set_enabled(False),
        lambda field: field.dispose(),
        lambda field: field.set_collision_groups(CollisionGroups(0, 0)),
        lambda field: setattr(field, "quaternion", turn(X, math.pi)),
    ],
)
def test_an_edit_wakes_what_sleeps_in_it(make_world, is_bounded, edit):
    world = make_world(gravity=(0, 1, 0))
    floor()
    field = (room if is_bounded else ForceField)(gravity=(0, -G, 0))
    crate = box(position=(0, 0.5, 0))
    settle(world, crate)
    edit(field)
    run(world, 1)
    assert crate.position.y > 0.95


@pytest.mark.parametrize("arrival", ["new", "moved", "carried", "grown"])
def test_a_field_that_comes_wakes_what_it_covers(earth, arrival):
    crate = box(position=(0, 0.5, 0))
    cart = RigidBody(type="kinematic", position=(20, 0, 0))
    field = None if arrival == "new" else room(gravity=(0, 2 * G, 0))
    field and cart.add(field)
    settle(earth, crate)
    match arrival:
        case "new":
            room(gravity=(0, 2 * G, 0))
        case "moved":
            field.position = (-20, 0, 0)
        case "carried":
            cart.set_kinematic_target(position=(0, 0, 0))
        case "grown":
            field.children[0].resize(size=(50, 50, 50))
    run(earth, 0.5)
    assert crate.position.y == near(0.5 + G / 8, 0.1)


def test_a_teleport_takes_a_body_out_of_a_field_at_once(space):
    room(gravity=X)
    body = ball()
    space.step(10)
    body.teleport(position=(0, 50, 0))
    space.step(10)
    assert linear(body).x == near(0.1, 1e-6)


@pytest.mark.parametrize("make", [ForceField, room])
def test_groups_choose_what_it_acts_on(space, make):
    make(gravity=Z, collision_groups=CollisionGroups(1, 2))
    bodies = [ball(position=(2 * i, 0, 0), collision_groups=CollisionGroups(i, 1)) for i in (1, 2)]
    run(space, 1)
    assert [linear(body).z for body in bodies] == near([0, 1], 1e-5)


def test_a_field_whose_colliders_are_all_off_acts_nowhere(space):
    room(gravity=X).children[0].set_enabled(False)
    body = ball()
    space.step(5)
    assert linear(body) == (0, 0, 0)


def test_asking_for_gravity_does_not_change_the_run(make_world):
    def play(asks):
        world = make_world()
        floor()
        field, crate = room(pull=3), box(position=(2, 0.5, 0))
        settle(world, crate)
        field.set_field(pull=30)
        if asks:
            assert crate.get_gravity().x < -20
        field.set_field(pull=3)
        world.step(5)
        return world.checksum()

    assert play(True) == play(False)


def test_its_arguments_are_properties_that_set_field_changes(gravity):
    given = {"gravity": X, "pull": 2, "pull_radius": 3, "replace_gravity": True, "wind": Y}
    field = ForceField(**given)
    assert {name: getattr(field, name) for name in given} == given
    field.set_field(wind=None, pull_radius=None)
    assert (field.wind, field.pull_radius, field.pull) == (None, None, 2)
    assert gravity.triggers == (field,)
    with pytest.raises(AttributeError, match="set_field"):
        field.pull = 1
    field.dispose()
    with pytest.raises(StateError):
        field.set_field(pull=1)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("gravity", (0, math.nan, 0), ValidationError),
        ("gravity", (0, 1), ValidationError),
        ("pull", math.inf, ValidationError),
        ("pull", "strong", TypeError),
        ("pull_radius", 0, ValidationError),
        ("replace_gravity", "yes", TypeError),
        ("wind", (1e30, 0, 0), ValidationError),
    ],
)
def test_a_bad_value_is_refused_by_name(gravity, name, value, error):
    field = ForceField(name="fan", pull=1)
    with pytest.raises(error, match=f"fan.*{name}"):
        field.set_field(**{"pull": 2, name: value})
    with pytest.raises(error, match=name):
        ForceField(**{name: value})
    assert (field.pull, gravity.triggers) == (1, (field,))
