"""Water: Archimedes' principle, drag and currents."""

import math

import numpy as np
import pytest
import trimesh
from gauntlet import things
from scipy.spatial import ConvexHull
from shapes import hollows
from support import G, X, Z, angular, ball, box, floor, linear, near, run, turn
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    Character,
    DistanceJoint,
    ForceField,
    MeshCollider,
    PhysicsMaterial,
    RigidBody,
    StateError,
    ValidationError,
    Water,
)


def of_density(density, collider, **options):
    return RigidBody(material=PhysicsMaterial(density=density), **options).add(collider)


def pool(side=20, depth=10, **options):
    return Water(**options).add(BoxCollider((side, depth, side), position=(0, -depth / 2, 0)))


def tilt(body):
    return math.acos(min(1, (body.quaternion * (0, 1, 0)).y))


def volume_below(points, level):
    """Of the points' hull. The plane adds a corner on each edge that it cuts."""
    edges = points[ConvexHull(points).simplices[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)]
    rise = edges[:, :, 1] - level
    crossing = rise[:, 0] * rise[:, 1] < 0
    (a, b), (low, high) = edges[crossing].transpose(1, 0, 2), rise[crossing].T
    cuts = a + (b - a) * (low / (low - high))[:, None]
    return ConvexHull(np.vstack([points[points[:, 1] < level], cuts])).volume


@sweep(60)
def test_the_submerged_volume_of_any_convex_shape(gravity, draw):
    thing, turned = things.any_thing(draw.rng), things.any_turn(draw.rng)
    points = thing.corners
    if thing.skin:
        skin = trimesh.creation.icosphere(4, thing.skin).vertices
        points = (points[:, None] + skin).reshape(-1, 3)
    points = points @ things.rotation(turned).T
    level = np.interp(draw.rng.uniform(0.02, 0.98), (0, 1), np.sort(points[:, 1])[[0, -1]])
    water, body = Water(position=(0, level, 0)), RigidBody(quaternion=turned).add(thing.collider)
    expected = near(volume_below(points, level), 0.005 * ConvexHull(points).volume)
    assert water.get_submerged_volume(body) == expected, thing.label


@pytest.mark.parametrize("depth", [0.05, 0.3, 0.7, 2])
def test_a_cup_displaces_what_its_walls_do(gravity, maybe_prepare, depth):
    cup = RigidBody().add(MeshCollider(hollows.cup()))
    water = Water(position=(0, cup.get_bounds().min.y + depth, 0))
    maybe_prepare()
    disc = 16 * math.sin(math.tau / 32)
    wet = disc * (0.25 * min(depth, 1) - 0.16 * np.clip(depth - 0.1, 0, 0.9))
    assert water.get_submerged_volume(cup) == near(wet, 0.02 * cup.get_volume())


def test_only_what_it_overlaps_is_in_it(gravity, maybe_prepare):
    water = pool(quaternion=turn(Z, math.pi / 2))
    inside, beside = box(position=(0.25, 0, 0)), box(position=(3, 0, 20))
    maybe_prepare()
    assert [water.get_submerged_volume(body) for body in (inside, beside)] == near([0.75, 0], 1e-4)


@sweep(12)
def test_a_raft_floats_level_at_its_draught_and_sleeps(make_world, draw):
    world = make_world(fixed_delta=1 / draw.count(60, 30, 240))
    side, density = draw(2, 0.2, 10), draw(250, 50, 900)
    size, place = (side, side / 5, side * 1.5), (draw(0, -300, 300), 0, 0)
    water = pool(100, position=place)
    raft = of_density(density, BoxCollider(size), position=place, quaternion=turn(X, 0.3))
    raft.position += (0, side / 2, 0)
    world.run_until(lambda: raft.is_sleeping, timeout=90)
    assert raft.position.y == near(size[1] * (0.5 - density / 1000), 0.01 * size[1] + 0.002)
    assert water.get_submerged_volume(raft) * 1000 == pytest.approx(raft.mass, rel=0.05)
    assert tilt(raft) < 0.02


@sweep(8)
def test_a_stone_sinks_at_the_speed_at_which_drag_bears_its_weight(make_world, draw):
    world = make_world(fixed_delta=1 / draw.count(60, 20, 240))
    density, drag = draw(2000, 1100, 4000), draw(1, 1, 1000)
    Water(drag=drag)
    stone = of_density(density, things.any_thing(draw.rng).collider, position=(0, -9, 0))
    run(world, 30)
    assert -linear(stone).y == pytest.approx(G * (density / 1000 - 1) / drag, rel=0.005)


@sweep(8)
def test_a_float_bobs_with_its_period_and_gains_no_height(make_world, draw):
    world = make_world(fixed_delta=1 / draw.count(60, 60, 240))
    Water(drag=0)
    height = draw(1, 0.5, 3)
    buoy = of_density(500, BoxCollider((4 * height, height, 4 * height)))
    buoy.position = (0, 0.2 * height, 0)
    heights = [buoy.position.y for _ in range(2000) if not world.step()]
    falls = np.flatnonzero(np.diff(np.sign(heights)) < 0)
    period = np.diff(falls).mean() * world.fixed_delta
    assert period == pytest.approx(math.tau * math.sqrt(height / 2 / G), rel=0.01)
    assert np.abs(heights).max() <= 0.2 * height * 1.005


@sweep(30)
def test_no_density_or_drag_is_unstable(make_world, draw):
    """Nothing leaves the water faster than its fall and its buoyancy could drive it."""
    world = make_world(fixed_delta=1 / draw.count(60, 20, 240))
    fluid, own = draw(1000, 1, 1e6), draw(1, 0.01, 1e4)
    Water(density=fluid, drag=draw(1, 1e-2, 1e5))
    thing = things.any_thing(draw.rng) if draw.rng.random() < 0.7 else things.any_plate(draw.rng)
    top = thing.radius + draw(1, 0.01, 3)
    body = of_density(own, thing.collider, position=(0, top, 0), quaternion=draw.turn())
    start = body.world_center_of_mass.y
    for _ in range(600):
        world.step()
        assert body.world_center_of_mass.y <= start + 0.05 * top, thing.label
    assert linear(body).length <= G * world.time + 1


@sweep(24)
def test_a_very_light_float_comes_to_lie_still(make_world, draw):
    world = make_world(fixed_delta=1 / draw.count(40, 30, 120))
    Water()
    thing = things.ball(0.3) if draw.is_sample else things.any_thing(draw.rng, low=0.1, high=3)
    body = of_density(draw(2, 1, 30), thing.collider, quaternion=draw.turn())
    body.position = (0, thing.radius, 0)
    run(world, 90)
    for _ in range(30):
        world.step()
        assert linear(body).y == near(0, 0.02), thing.label


@sweep(12)
def test_a_light_slab_does_not_keep_hopping(make_world, draw):
    world = make_world(fixed_delta=1 / draw.count(51, 30, 70))
    Water()
    slab = of_density(draw(5, 2, 10), BoxCollider((0.8, 0.3, 0.4)))
    slab.position = (0, draw(0.44, 0.15, 1), 0)
    world.run_until(lambda: slab.is_sleeping, timeout=30)


def test_a_current_carries_what_floats_and_stills_its_spin(gravity):
    pool(400, flow=(2, 0, 0), quaternion=turn((0, 1, 0), math.pi / 2))
    log = of_density(500, BoxCollider((2, 0.5, 2)))
    log.set_velocity(angular=(0, 3, 0))
    run(gravity, 1)
    assert linear(log).z == near(-2 * (1 - math.exp(-1)), 0.02)
    assert angular(log).y == near(3 * math.exp(-1), 0.03)
    run(gravity, 20)
    assert linear(log) == near((0, 0, -2), 0.001)
    assert not log.is_sleeping


def test_a_raft_bears_a_load(gravity):
    Water()
    raft = of_density(100, BoxCollider((4, 0.5, 4)))
    crate = box(mass=1600, position=(0, 0.8, 0))
    gravity.run_until(lambda: raft.is_sleeping and crate.is_sleeping, timeout=60)
    assert raft.position.y == near(0.25 - 2400 / 16000, 0.005)


@pytest.mark.parametrize("density", [500, 10, 0.5])
def test_a_moored_buoy_pulls_with_its_buoyancy(gravity, density):
    Water()
    buoy = of_density(density, BoxCollider(), position=(0, -5, 0))
    rope = DistanceJoint(None, buoy, position=(0, -8, 0), break_force=1e9)
    run(gravity, 5)
    assert rope.get_reaction().force.length == pytest.approx((1000 - density) * G, rel=0.01)
    assert buoy.position.y == near(-5, 0.02)


def test_buoyancy_is_against_the_gravity_that_the_body_feels(void):
    Water(drag=0, position=(0, 100, 0))
    ForceField(gravity=(4, 0, 0))
    cork = of_density(500, BoxCollider(), gravity_scale=0.5)
    run(void, 1)
    assert linear(cork) == near((-2, 0, 0), 1e-3)


def test_pools_that_overlap_do_not_lift_twice(gravity):
    pool(position=(-9, 0, 0)), pool(position=(9, 0, 0))
    raft = of_density(250, BoxCollider((4, 1, 4)))
    gravity.run_until(lambda: raft.is_sleeping, timeout=60)
    assert raft.position.y == near(0.25, 0.01)


@pytest.mark.parametrize(
    ("edit", "height"),
    [
        (lambda water, raft: water.set_fluid(density=500), 0),
        (lambda water, raft: setattr(water, "position", (0, 1, 0)), 1.25),
        (lambda water, raft: setattr(water, "position", (0, -1, 0)), -0.75),
        (lambda water, raft: raft.set_mass(8000), 0),
        (lambda water, raft: setattr(raft, "scale", (1, 2, 1)), 0.5),
        (lambda water, raft: water.dispose(), -4.5),
    ],
)
def test_an_edit_wakes_what_floats(gravity, edit, height):
    floor(position=(0, -5, 0))
    water, raft = pool(), of_density(250, BoxCollider((4, 1, 4)))
    gravity.run_until(lambda: raft.is_sleeping, timeout=60)
    edit(water, raft)
    run(gravity, 30)
    assert raft.position.y == near(height, 0.01)


def test_a_character_only_gets_events(gravity):
    water, diver, entered = pool(depth=50, flow=X), Character(position=(0, 1, 0)), []
    water.on_enter(lambda event: entered.append(event.body))
    run(gravity, 1)
    assert entered == [diver]
    assert linear(diver) == near((0, -G, 0), G / 60)


@pytest.mark.parametrize(
    ("name", "value"), [("density", -1), ("drag", math.inf), ("flow", (math.nan, 0, 0))]
)
def test_a_bad_value_is_refused_by_name(gravity, name, value):
    water = Water(name="lake")
    with pytest.raises(ValidationError, match=f"lake.*{name}"):
        water.set_fluid(**{name: value})
    assert (water.density, water.drag, water.flow) == (1000, 1, (0, 0, 0))


def test_it_measures_only_bodies_of_its_world(make_world):
    make_world()
    stranger = ball()
    make_world()
    with pytest.raises(TypeError, match="body"):
        Water().get_submerged_volume("raft")
    with pytest.raises(StateError, match="another world"):
        Water().get_submerged_volume(stranger)
