"""world.explode: one impulse for each body, fading with the distance to its nearest point."""

import math

import numpy as np
import pytest
from gauntlet import things
from support import X, angular, ball, box, floor, linear, near, settle, zone
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    Character,
    CollisionGroups,
    RigidBody,
    StateError,
    ValidationError,
)


@sweep(12)
def test_the_impulse_fades_to_the_radius(space, maybe_prepare, draw):
    radius, impulse, size = draw(5, 0.1, 100), draw(100, 0.1, 1e4), draw(0.5, 0.05, 5)
    gap, way = radius * draw(0.4, 0.01, 0.99), draw.turn() * X
    center = way * 0 + (draw(0, -1e5, 1e5), 0, 0)
    body = ball(size, mass=40, position=center + way * (gap + size))
    ball(size, position=center - way * (1.01 * radius + size))
    maybe_prepare()
    (hit,) = space.explode(center, radius, impulse)
    assert (hit.body, hit.distance) == (body, near(gap, 1e-4))
    assert hit.point == near(center + way * gap, 1e-4)
    assert linear(body) * 40 == near(way * impulse * (1 - gap / radius), 2e-4 * impulse)


def test_it_acts_at_the_nearest_point_towards_the_centre_of_mass(space, maybe_prepare):
    plank = box((1, 4, 1), mass=12, position=(2.5, 1.5, 0))
    maybe_prepare()
    space.explode((0, 0, 0), 5, 100)
    impulse = 60 * np.array([2.5, 1.5, 0]) / math.hypot(2.5, 1.5)
    assert linear(plank) == near(impulse / 12, 1e-4)
    assert angular(plank) == near(np.cross((-0.5, -1.5, 0), impulse) / 17, 1e-4)


@pytest.mark.parametrize(("center", "way"), [((0.2, 0, 0), (-1, 0, 0)), ((0, 0, 0), (0, 1, 0))])
@pytest.mark.parametrize("kind", things.KINDS[:4])
def test_a_body_that_holds_the_centre_gets_it_all(space, center, way, kind):
    thing = things.any_thing(np.random.default_rng(0), (kind,), low=2)
    body = RigidBody(mass=10).add(thing.collider)
    (hit,) = space.explode(center, 0.1, 100, line_of_sight=True)
    assert (hit.distance, hit.point, linear(body) / 10) == (0, near(center), near(way, 1e-5))


def test_each_body_is_pushed_once_and_wakes(earth):
    pair = RigidBody(mass=1, position=(3, 0.5, 0), lock_rotation="xyz")
    pair.add(BoxCollider(position=(0.5, 0, 0)), BoxCollider(position=(-0.5, 0, 0)))
    near_by, walker = box(position=(0, 0.5, 1)), Character(position=(-2, 1, 0))
    zone(), box(type="kinematic", mass=None, position=(0, 3, 0)), box(enabled=False)
    settle(earth, pair, near_by)
    hits = earth.explode((0, 0.5, 0), 5, 100)
    assert [hit.body for hit in hits] == [pair, near_by, walker]
    assert (linear(pair).x, pair.is_sleeping) == (near(60, 0.01), False)
    assert linear(walker).length == near(100 * (1 - hits[2].distance / 5) / walker.mass)


@pytest.mark.parametrize("type", ["static", "kinematic", "kinematic_velocity", "dynamic"])
def test_only_a_static_or_kinematic_wall_shields(space, maybe_prepare, type):
    wall = RigidBody(type=type, position=(1, 0, 0)).add(BoxCollider((0.02, 3, 3)))
    behind, beside = box(position=(1.51, 0, 0)), box(position=(0, 0, 3))
    maybe_prepare()

    def pushed(**options):
        return {hit.body for hit in space.explode((0, 0, 0), 5, 1e-3, **options)} - {wall}

    assert pushed(line_of_sight=True) == ({behind, beside} if type == "dynamic" else {beside})
    assert pushed() == pushed(line_of_sight=True, exclude_bodies=[wall]) == {behind, beside}


@sweep(20)
def test_the_ground_does_not_shield_what_lies_on_it(gravity, draw):
    things.any_floor(draw.rng, 40)
    thing = things.any_thing(draw.rng, ("box", "cylinder", "cone"), low=0.05, high=1)
    place = draw.heading() * (draw(3, 1, 10), thing.reach(things.UNTURNED), 0)
    body = RigidBody(position=place).add(thing.collider)
    gravity.step(30)
    center = gravity.raycast((0, 5, 0), (0, -1, 0)).point
    assert [hit.body for hit in gravity.explode(center, 20, 1, line_of_sight=True)] == [body]


def test_groups_choose_what_is_pushed_and_not_what_shields(space):
    foes = {"collision_groups": CollisionGroups(2, 1)}
    floor(collision_groups=CollisionGroups(1, 1))
    foe, _, spared = (box(position=place, **foes) for place in [(2, 1, 0), (0, -3, 0), (0, 3, 0)])
    box(position=(-2, 1, 0), collision_groups=CollisionGroups(4, 1))
    options = {"collision_groups": CollisionGroups(1, 2), "exclude_bodies": [spared]}
    hits = space.explode((0, 1, 0), 9, 1, line_of_sight=True, **options)
    assert [hit.body for hit in hits] == [foe]


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("center", (math.nan, 0, 0), ValidationError),
        ("radius", 0, ValidationError),
        ("impulse", math.inf, ValidationError),
        ("line_of_sight", "yes", TypeError),
        ("exclude_bodies", [1], TypeError),
    ],
)
def test_a_bad_value_is_refused_by_name(space, name, value, error):
    body = ball()
    with pytest.raises(error, match=name):
        space.explode(**{"center": X, "radius": 5, "impulse": 1, name: value})
    assert linear(body) == (0, 0, 0)
    space.dispose()
    with pytest.raises(StateError):
        space.explode(X, 5, 1)
