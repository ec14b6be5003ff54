"""Bodies that hit a character, rest on it, or leave it no room."""

import numpy as np
import pytest
from characters.rigs import ICE, any_character, any_way, any_world, block, meshed, track
from support import ZERO, G, ball, box, floor, linear, near, run, touches
from sweeps import sweep

from drawcall_physics import Character


def thrown_at(hero, draw, mass, velocity):
    """A weightless ball, on its way to the middle of the capsule."""
    way = velocity / np.linalg.norm(velocity)
    radius = min(draw(0.3, 0.1, 0.6), 0.45 * hero.height)
    start = (0, hero.height / 2, 0) - way * (hero.radius + radius + draw(2, 0.5, 3))
    return ball(radius, mass=mass, position=start, velocity=velocity, gravity_scale=0)


@sweep(8)
@pytest.mark.parametrize("ratio", [0.01, 0.2, 0.3, 69 / 70, 1, 71 / 70, 10, 1000])
@pytest.mark.parametrize("ground", ["none", "ice"])
def test_body_of_any_mass_shares_its_momentum_in_one_contact(make_world, draw, ratio, ground):
    world = any_world(make_world, draw, gravity=(0, -G * (ground == "ice"), 0))
    if ground == "ice":
        floor(material=ICE)
    hero, speed, way = any_character(draw), draw(20, 2, 40), any_way(draw)
    shot = thrown_at(hero, draw, hero.mass * ratio, way * speed)
    heard, shared = touches(shot), speed * ratio / (1 + ratio)
    speeds = track(world, 3.2 / speed + 0.3, lambda: linear(hero).length)
    assert linear(hero) == near(way * shared, 0.02 * shared)
    assert linear(shot) == near(way * shared, 0.02 * speed)
    assert speeds.max() < 1.15 * shared
    assert heard.count(("begin", hero)) == 1


@sweep(16)
def test_ball_that_keeps_coming_skids_it_over_the_ground_in_one_contact(make_world, draw):
    world, _ = any_world(make_world, draw), floor()
    hero, speed, ratio = any_character(draw), draw(20, 5, 20), draw(1, 0.3, 3)
    shot = thrown_at(hero, draw, hero.mass * ratio, any_way(draw) * speed)
    heard, shared = touches(shot), speed * ratio / (1 + ratio)
    # The ground brakes the two with the character's grip alone.
    braking = 10 / (1 + ratio)
    speeds = track(world, 3.2 / speed + shared / braking + 0.2, lambda: linear(hero).length)
    assert 0.85 * shared - 10 * world.fixed_delta < speeds.max() < 1.15 * shared
    slack = shared * world.fixed_delta
    assert hero.position.length == near(shared**2 / (2 * braking), 0.03 * shared**2 + slack)
    assert heard.count(("begin", hero)) == 1


@sweep(8)
def test_blow_reports_the_impulse_that_was_shared(make_world, draw):
    world = any_world(make_world, draw, gravity=ZERO)
    hero, speed, ratio = any_character(draw), draw(20, 5, 40), draw(1, 0.02, 20)
    thrown_at(hero, draw, hero.mass * ratio, any_way(draw) * speed)
    impulses = []
    hero.on_contact_begin(lambda event: impulses.append(event.impulse))
    hero.on_contact_stay(lambda event: impulses.append(event.impulse))
    run(world, 1)
    assert sum(impulses) == pytest.approx(hero.mass * linear(hero).length, rel=0.03)


@sweep(12)
@meshed
def test_press_passes_into_it_and_the_floor_holds(make_world, draw, meshed):
    world, speed, thickness = any_world(make_world, draw), draw(1, 0.2, 30), draw(0.1, 0.01, 1)
    block((20, thickness, 20), (0, -thickness / 2, 0), meshed)
    hero = any_character(draw)
    press = box((6, 2, 6), type="kinematic_velocity", position=(0, hero.height + 1.3, 0))
    for way, until in ((-1, lambda gap: gap < 0), (1, lambda gap: gap > hero.height + 0.3)):
        press.set_velocity(linear=(0, way * speed, 0))
        while not until(press.position.y - 1):
            world.step()
            overlap = hero.height - (press.position.y - 1)
            assert (hero.position, linear(hero)) == (near(ZERO), near(ZERO, 0.2))
            assert hero.is_crushed == (overlap > 0) or abs(overlap) < 0.01
    assert (hero.is_crushed, hero.is_grounded) == (False, True)


@sweep(12)
@meshed
def test_pusher_takes_it_to_the_wall_and_no_farther(make_world, draw, meshed):
    world, _, speed = any_world(make_world, draw), floor(), draw(1, 0.5, 30)
    thickness = draw(0.1, 0.01, 1)
    block((thickness, 20, 20), (3 + thickness / 2, 0, 0), meshed)
    hero = any_character(draw)
    box((1, 20, 20), type="kinematic_velocity", position=(-2, 0, 0), velocity=(speed, 0, 0))
    rows = track(world, 8 / speed, lambda: (*hero.position, linear(hero).length, hero.is_crushed))
    assert rows[:, 0].max() == near(3 - hero.radius)
    assert rows[:, 1:3] == near(0)
    assert rows[:, 3].max() < 1.01 * speed
    assert rows[:, 4].any()
    assert (hero.position.x, hero.is_crushed) == (near(3 - hero.radius), False)


@sweep(12)
def test_lift_does_not_take_it_through_the_roof(make_world, draw):
    world, speed = any_world(make_world, draw), draw(1, 0.5, 20)
    hero = any_character(draw)
    block((9, 0.05, 9), (0, hero.height + 1.025, 0))
    box((4, 0.5, 4), type="kinematic_velocity", position=(0, -0.25, 0), velocity=(0, speed, 0))
    rows = track(world, (2 + hero.height) / speed, lambda: (hero.position.y, hero.is_crushed))
    assert rows[:, 0].max() < 1.005
    assert rows[:, 1].any()


@sweep(16)
def test_dynamic_load_rests_on_its_head(make_world, draw):
    world, _ = any_world(make_world, draw), floor()
    hero, mass, drop = any_character(draw), draw(200, 1, 5000), draw(0.5, 0.01, 5)
    load = box(mass=mass, position=(0, hero.height + 0.5 + drop, 0), lock_rotation="xyz")
    rows = track(world, 3, lambda: (*hero.position, load.position.y - 0.5 - hero.height))
    assert rows[:, :3] == near(0)
    assert rows[:, 3].min() > -0.05
    assert (rows[-1, 3], linear(load)) == (near(0, 0.02), near(ZERO, 0.02))
    assert (hero.ceiling_body, hero.is_crushed) == (load, False)


@sweep(12)
def test_heavy_body_pins_it_to_a_wall_and_stops(make_world, draw):
    world, _, speed = any_world(make_world, draw), floor(), draw(10, 4, 30)
    hero = any_character(draw)
    block((0.05, 20, 20), (hero.radius + 0.325, 0, 0))
    options = {"material": ICE, "velocity": (speed, 0, 0), "lock_rotation": "xyz"}
    truck = box((2, 6, 6), mass=draw(2000, 500, 20000), position=(-3, 3, 0), **options)
    rows = track(world, 2, lambda: (hero.position.x, hero.position.x - truck.position.x - 1))
    assert rows[:, 0].max() == near(0.3)
    assert rows[:, 1].min() > hero.radius - 0.05
    assert linear(truck).x < 0.02


@sweep(8)
def test_jump_under_a_load_shares_its_momentum(make_world, draw):
    world, _ = any_world(make_world, draw), floor()
    hero, ratio = any_character(draw), draw(1, 0.05, 3)
    load = box(mass=hero.mass * ratio, position=(0, hero.height + 0.5, 0), lock_rotation="xyz")
    run(world, 1)
    hero.jump(8)
    rows = track(world, 2, lambda: (load.position.y - 0.5 - hero.height, hero.position.y))
    rise = (8 / (1 + ratio)) ** 2 / (2 * G)
    assert rows.max(axis=0) == near([rise, rise], 0.05 * rise + 8 * world.fixed_delta)
    assert (rows[:, 0] - rows[:, 1]).min() > -0.05


def test_crushed_it_can_walk_out(earth):
    hero = Character()
    press = box((2, 2, 2), type="kinematic", position=(0, 3, 0))
    earth.step()
    press.set_kinematic_target(position=(0, 1.5, 0))
    earth.step(10)
    assert hero.is_crushed
    hero.move((2, 0, 0))
    run(earth, 1)
    assert (hero.is_crushed, hero.position) == (False, near((2, 0, 0)))
