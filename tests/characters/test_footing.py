"""Ditches, grip, belts, one-way surfaces, walls and ceilings."""

import math

import numpy as np
import pytest
from characters.rigs import any_character, any_way, any_world, block, incline, meshed, track
from support import ZERO, G, X, Y, Z, box, floor, grid_mesh, linear, near, run, touches, turn
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    Character,
    Group,
    Mesh,
    MeshCollider,
    MeshGeometry,
    PhysicsMaterial,
    RigidBody,
)

SHELF = PhysicsMaterial(one_way=Y)


def funnel(degrees, sides):
    """A pit of triangles, with its point at the origin."""
    reach = 20 / math.tan(math.radians(degrees)) / math.cos(math.pi / sides)
    angles = np.arange(sides) * math.tau / sides
    rim = [(reach * math.cos(angle), 20, reach * math.sin(angle)) for angle in angles]
    faces = [(sides, (side + 1) % sides, side) for side in range(sides)]
    return RigidBody(type="static").add(MeshCollider(MeshGeometry([*rim, ZERO], faces), "trimesh"))


def ditch(degrees, meshed=False):
    return [incline(side * degrees, meshed=meshed) for side in (1, -1)]


@sweep(6)
@pytest.mark.parametrize("degrees", [50, 60, 70, 80])
@pytest.mark.parametrize("sides", [2, 3, 4, 12])
def test_is_grounded_between_steep_faces_and_jumps_out(make_world, draw, degrees, sides):
    world = any_world(make_world, draw)
    ditch(degrees) if sides == 2 else funnel(degrees, sides)
    hero = any_character(draw, position=(draw(0, -0.1, 0.1), 7, draw(0, -0.1, 0.1)))
    run(world, 3)
    bottom, angle = hero.position.y, math.radians(degrees)
    # It may stand anywhere in a crease that is flat enough.
    if sides == 2 or math.tan(angle) * math.cos(math.pi / sides) > 1:
        assert bottom == near(hero.radius * (1 / math.cos(angle) - 1), 0.03)
    assert hero.ground_normal.y > math.cos(hero.max_slope) - 1e-3
    assert track(world, 1, lambda: hero.is_grounded).all()
    assert linear(hero) == near(ZERO)
    assert hero.jump(4)
    assert track(world, 0.6, lambda: hero.position.y).max() == near(bottom + 8 / G, 0.03)


@sweep(8)
@meshed
def test_walks_along_a_ditch_and_against_its_side_grounded(make_world, draw, meshed):
    world, speed = any_world(make_world, draw), draw(2, 0.5, 8)
    ditch(draw(60, 48, 75), meshed)
    hero = any_character(draw, position=(0, 3, 0))
    run(world, 2)
    hero.move((speed * draw(0, -1, 1), 0, speed))
    start = world.time
    assert track(world, 2, lambda: hero.is_grounded).all()
    assert hero.position.z == near(speed * (world.time - start), 0.02)


@sweep(12)
def test_seams_of_a_steep_mesh_give_no_foothold(make_world, draw):
    world, _ = any_world(make_world, draw), floor()
    slope = RigidBody(type="static", position=X, quaternion=turn(Z, math.radians(draw(48, 46, 55))))
    slope.add(Mesh(grid_mesh(40), scale=draw(1, 0.5, 2)))
    hero, speed = any_character(draw, position=(0, 0, -3)), draw(2, 0.5, 4)
    hero.move((speed * draw(0.7, 0.2, 1.5), 0, speed))
    assert track(world, 10 / speed, lambda: hero.position.y).max() < 0.02


@sweep(6)
def test_steep_face_against_a_wall_holds_it_and_alone_does_not(make_world, draw):
    world = any_world(make_world, draw)
    incline(draw(60, 50, 75))
    wall, hero = incline(-90), any_character(draw, position=(0.9, 6, 0))
    run(world, 2)
    assert track(world, 0.5, lambda: hero.is_grounded).all()
    wall.dispose()
    assert not track(world, 0.5, lambda: hero.is_grounded).any()


@sweep(16)
def test_ground_brakes_a_throw_by_the_friction_of_both(make_world, draw):
    world, speed, way = any_world(make_world, draw), draw(5, 2, 10), any_way(draw)
    ours, theirs = draw(0.5, 0.1, 1), draw(0.5, 0.1, 1.5)
    floor(material=PhysicsMaterial(theirs))
    hero = any_character(draw, material=PhysicsMaterial(ours))
    hero.set_velocity(linear=way * speed)
    braking = 20 * (ours + theirs) / 2
    run(world, speed / braking + 0.1)
    # The last step may end it early or late, and float32 rounds each one.
    slack = braking * world.fixed_delta**2 + 1e-3
    assert hero.position == near(way * speed**2 / (2 * braking), slack)
    assert linear(hero) == near(ZERO)


@sweep(8)
def test_on_ice_a_throw_lasts_and_walking_is_as_ever(make_world, draw):
    world, speed = any_world(make_world, draw), draw(5, 1, 10)
    floor(material=PhysicsMaterial(0, friction_combine="min"))
    thrown, walking = any_character(draw), any_character(draw, position=(0, 0, 5))
    thrown.set_velocity(linear=(speed, 0, 0))
    walking.move((speed, 0, 0))
    run(world, 2)
    assert [thrown.position.x, walking.position.x] == near([speed * world.time] * 2)
    walking.move(ZERO)
    world.step()
    assert linear(walking) == near(ZERO)


@sweep(12)
@pytest.mark.parametrize("how", ["constant", "each step"])
@pytest.mark.parametrize("share", [300 / 700, 0.98, 1.5])
def test_ground_holds_it_against_a_force_below_its_grip(make_world, draw, how, share):
    world, friction, way = any_world(make_world, draw), draw(0.5, 0.1, 1), any_way(draw)
    floor(material=PhysicsMaterial(friction, friction_combine="multiply"))
    hero = any_character(draw, material=PhysicsMaterial(1))
    force = way * share * 20 * friction * hero.mass
    if how == "constant":
        hero.set_constant_force(force=force)
    else:
        world.on_before_step(lambda _: hero.apply_force(force))
    run(world, 2)
    assert hero.position == near(way * max(share - 1, 0) * 20 * friction * world.time**2 / 2, 0.002)


@sweep(12)
def test_belt_carries_it_in_the_axes_of_its_collider(make_world, draw):
    world, speed, yaw = any_world(make_world, draw), draw(2, 0.2, 10), draw(0, 0, math.tau)
    material = PhysicsMaterial(surface_velocity=(speed, 3, 0))
    place = {"position": (0, -0.5, 0), "quaternion": turn(Y, yaw / 2)}
    belt = RigidBody(type="static", quaternion=turn(Y, yaw / 2))
    belt.add(BoxCollider((99, 1, 99), material=material, **place))
    hero, running = any_character(draw), np.array([math.cos(yaw), 0, -math.sin(yaw)]) * speed
    run(world, 1)
    assert (hero.position, linear(hero)) == (near(running * world.time), near(running))
    hero.move(-running)
    world.step()
    assert linear(hero) == near(ZERO)
    hero.move(ZERO)
    hero.jump(3)
    assert track(world, 1, lambda: linear(hero) * (1, 0, 1)) - running == near(0)


def test_belt_that_starts_takes_along_an_idle_character(earth):
    hero = Character()
    run(earth, 2)
    assert earth.stats.awake_bodies == 0
    earth.bodies[0].set_material(PhysicsMaterial(surface_velocity=X))
    run(earth, 2)
    assert hero.position == near((2, 0, 0))


@sweep(8)
def test_sloping_belt_carries_it_along_its_face(make_world, draw):
    world, speed, degrees = any_world(make_world, draw), draw(2, 0.5, 5), draw(20, -40, 40)
    incline(degrees, material=PhysicsMaterial(surface_velocity=(speed, 0, 0)))
    hero = any_character(draw, position=(0, 0.3, 0))
    run(world, 1)
    along = np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0])
    assert track(world, 1, lambda: linear(hero)) - along * speed == near(0, 0.01)


@sweep(12)
@meshed
def test_jumps_up_through_a_shelf_and_lands_on_it(make_world, draw, meshed):
    world, _ = any_world(make_world, draw), floor()
    hero, thickness = any_character(draw), draw(0.1, 0.02, 0.6)
    top = hero.height * draw(1.2, 0.6, 2) + thickness
    shelf = block((9, thickness, 9), (0, top - thickness / 2, 0), meshed, material=SHELF)
    heard, peak = touches(shelf), top + draw(0.5, 0.05, 3)
    world.step()
    hero.jump(math.sqrt(2 * G * peak))
    assert track(world, math.sqrt(2 * peak / G), lambda: hero.position.y).max() == near(peak, 0.01)
    assert not heard
    run(world, 1)
    assert (hero.ground_body, hero.position) == (shelf, near((0, top, 0)))
    assert heard == [("begin", hero)]


@sweep(12)
@meshed
def test_jump_that_falls_short_of_a_shelf_comes_back_down(make_world, draw, meshed):
    world, ground = any_world(make_world, draw), floor()
    hero, thickness = any_character(draw), draw(0.1, 0.02, 0.6)
    top = hero.height + 1
    shelf = block((9, thickness, 9), (0, top - thickness / 2, 0), meshed, material=SHELF)
    heard = touches(shelf)
    world.step()
    hero.jump(math.sqrt(2 * G * (top - draw(0.5, 0.02, 1.5))))
    assert not track(world, 3, lambda: hero.ceiling_body or hero.wall_body or False).any()
    assert (hero.ground_body, heard) == (ground, [])


@sweep(12)
def test_walks_through_a_one_way_gate_and_not_back(make_world, draw):
    world, _, speed = any_world(make_world, draw), floor(), draw(2, 0.5, 10)
    gate = block((0.2, 9, 9), (1.9, 0, 0), material=PhysicsMaterial(one_way=X))
    hero = any_character(draw)
    hero.move((speed, 0, 0))
    run(world, 4 / speed)
    assert hero.position.x == near(speed * world.time)
    hero.move((-speed, 0, 0))
    run(world, 4 / speed)
    assert (hero.position.x, hero.wall_body) == (near(2 + hero.radius), gate)


@sweep(12)
def test_walks_into_the_side_of_a_shelf_and_rises_under_it(make_world, draw):
    world, _, speed = any_world(make_world, draw), floor(), draw(2, 0.5, 10)
    hero = any_character(draw)
    height = hero.height
    block((4, 0.1, 9), (3, height * draw(0.6, 0.4, 0.95), 0), material=SHELF)
    hero.move((speed, 0, 0))
    run(world, 3 / speed)
    assert hero.position == near((speed * world.time, 0, 0))
    assert hero.set_height(2 * hero.radius)
    assert hero.set_height(height)
    block((9, 0.1, 9), (3, height + 0.3, 0), material=PhysicsMaterial(one_way=(0, -1, 0)))
    assert not hero.set_height(height + 0.3)


@sweep(12)
def test_one_way_lift_picks_it_up_from_below_and_passes_it_from_above(make_world, draw):
    world, _, speed = any_world(make_world, draw), floor(), draw(2, 0.5, 20)
    hero = any_character(draw)
    start = (0, hero.height + 1, 0)
    lift = box((4, 0.1, 4), type="kinematic_velocity", position=start, material=SHELF)
    lift.set_velocity(linear=(0, -speed, 0))
    assert not track(world, (hero.height + 2) / speed, lambda: hero.is_crushed).any()
    assert hero.position == near(ZERO)
    lift.set_velocity(linear=(0, speed, 0))
    run(world, 4 / speed)
    assert (hero.ground_body, hero.position.y) == (lift, near(lift.position.y + 0.05))


@sweep(8)
def test_walks_over_one_way_tiles_and_up_a_one_way_ramp(make_world, draw):
    world, speed = any_world(make_world, draw), draw(2, 1, 8)
    for x in range(6):
        block((1, 0.1, 4), (x, -0.05, 0), material=SHELF)
    ramp = incline(draw(20, 5, 40), (5, 0, 0), material=SHELF)
    hero = any_character(draw)
    hero.move((speed, 0, 0))
    assert track(world, 9 / speed, lambda: hero.is_grounded).all()
    assert (hero.position.x, hero.ground_body) == (near(speed * world.time, 0.02), ramp)


@sweep(8)
@pytest.mark.parametrize("degrees", [55, 90, 120])
def test_wall_is_what_is_neither_ground_nor_ceiling(make_world, draw, degrees):
    world, ground = any_world(make_world, draw), floor()
    wall, hero = incline(degrees, (5, 0, 0)), any_character(draw)
    assert (hero.wall_body, hero.wall_normal, hero.is_crushed) == (None, None, False)
    hero.move((draw(4, 3, 10), 0, 0))
    run(world, 2)
    angle = math.radians(degrees)
    for _ in ("pushing", "standing"):
        assert (hero.wall_body, hero.ground_body, hero.ceiling_body) == (wall, ground, None)
        assert hero.wall_normal == near((-math.sin(angle), math.cos(angle), 0))
        hero.move(ZERO)
        run(world, 1)
    hero.move((-1, 0, 0))
    run(world, 0.1)
    assert (hero.wall_body, hero.wall_normal) == (None, None)


@sweep(8)
@pytest.mark.parametrize("degrees", [180, 140])
def test_ceiling_is_reported_in_the_step_that_hits_it(make_world, draw, degrees):
    world, _ = any_world(make_world, draw), floor()
    hero = any_character(draw)
    roof, angle = incline(degrees, (0, hero.height + 0.5, 0)), math.radians(degrees)
    world.step()
    assert (hero.ceiling_body, hero.ceiling_normal) == (None, None)
    hero.jump(draw(5, 4, 30))
    world.run_until(lambda: hero.ceiling_body is roof, 0.3)
    assert hero.ceiling_normal == near((-math.sin(angle), math.cos(angle), 0))
    assert hero.wall_body is None
    roof.dispose()
    assert (hero.ceiling_body, hero.ceiling_normal) == (None, None)


@sweep(8)
def test_floor_and_wall_of_one_body_are_both_reported(make_world, draw):
    world, level = any_world(make_world, draw), RigidBody(type="static")
    parts = BoxCollider((20, 1, 20), position=(0, -0.5, 0)), BoxCollider((1, 20, 20), position=X)
    level.add(Group(position=X).add(*parts))
    hero = any_character(draw)
    hero.move((3, 0, 0))
    run(world, 1)
    assert (hero.ground_body, hero.wall_body, hero.wall_normal) == (level, level, near((-1, 0, 0)))


@sweep(8)
def test_crate_that_it_stands_on_keeps_its_place_on_a_turntable(make_world, draw):
    world, spin, reach = any_world(make_world, draw), draw(0.7, 0.3, 0.9), draw(3, 1.5, 4)
    box((12, 1, 12), type="kinematic_velocity", position=(0, -0.5, 0), spin=(0, spin, 0))
    start = {"velocity": (0, 0, -spin * reach), "spin": (0, spin, 0)}
    crate = box(mass=draw(20, 5, 500), position=(reach, 0.5, 0), **start)
    hero = any_character(draw, position=(reach, 1, 0))
    run(world, 3)
    for body in (crate, hero):
        assert math.hypot(body.position.x, body.position.z) == pytest.approx(reach, rel=0.02)
    assert hero.get_velocity().angular == near((0, spin, 0), 0.02)
