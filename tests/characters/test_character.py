"""Walking, climbing, jumping, riding and pushing."""

import copy
import math
import random

import numpy as np
import pytest
from characters.rigs import block, meshed, track
from support import (
    ZERO,
    G,
    Y,
    Z,
    ball,
    box,
    floor,
    grid_mesh,
    heading,
    linear,
    near,
    run,
    turn,
)

from drawcall_physics import (
    BoxCollider,
    Character,
    CollisionGroups,
    HeightFieldCollider,
    Mesh,
    PhysicsMaterial,
    PlaneCollider,
    PrismaticJoint,
    RigidBody,
    Trigger,
    ValidationError,
    Vector3,
)

speeds = pytest.mark.parametrize("speed", [0.5, 2, 6])


def walker(speed=2, **options):
    character = Character(**options)
    character.move((speed, 0, 0))
    return character


def ramp(degrees, meshed=False):
    """A slope that rises along +X from x = 1."""
    angle = math.radians(degrees)
    along, normal = (
        np.array([math.cos(angle), math.sin(angle), 0]),
        np.array([-math.sin(angle), math.cos(angle), 0]),
    )
    return block(
        (40, 1, 10), (1, 0, 0) + 19 * along - normal / 2, meshed, quaternion=turn(Z, angle)
    )


GROUNDS = {
    "box": floor,
    "kinematic": lambda: floor(type="kinematic"),
    "plane": lambda: RigidBody(type="static").add(PlaneCollider()),
    "trimesh": lambda: RigidBody(type="static").add(Mesh(grid_mesh(40))),
    "height field": lambda: RigidBody(type="static").add(
        HeightFieldCollider(np.zeros((41, 41)), (40, 40))
    ),
    "tiles": lambda: [block((1, 1, 4), (x, -0.5, 0)) for x in range(20)],
}


@speeds
@pytest.mark.parametrize("ground", GROUNDS.values(), ids=GROUNDS)
def test_every_step_on_level_ground_covers_the_same_distance(gravity, ground, speed):
    ground()
    character = walker(speed)
    places = track(gravity, 3, lambda: character.position)
    assert np.diff(places[:, 0], prepend=0) == near(speed / 60, 1e-4)
    assert places[:, 1:] == near(0, 0.001)
    assert character.is_grounded
    assert character.ground_normal == near(Y)
    assert linear(character) == near((speed, 0, 0), 0.01)


def test_trigger_is_entered_and_left_a_radius_from_its_faces(earth):
    gate, times = Trigger(position=(3, 1, 0)).add(BoxCollider((2, 1.8, 2))), []
    gate.on_enter(lambda _: times.append(earth.time))
    gate.on_exit(lambda _: times.append(earth.time))
    character = walker()
    run(earth, 3)
    assert character.position.x == near(6)
    assert times == near([1.7 / 2, 4.3 / 2], 2 / 60)


@speeds
@meshed
@pytest.mark.parametrize(
    ("height", "climbs"), [(0.05, True), (0.2, True), (0.29, True), (0.32, False), (0.4, False)]
)
def test_climbs_a_step_up_to_its_step_height(earth, speed, meshed, height, climbs):
    block((40, height, 4), (21, height / 2, 0), meshed)
    character = walker(speed)
    assert track(earth, 4 / speed, lambda: character.is_grounded).all()
    assert character.position == near((4, height, 0) if climbs else (0.7, 0, 0), 0.02)


@speeds
@pytest.mark.parametrize("way", [1, -1], ids=["up", "down"])
def test_keeps_to_the_ground_on_stairs(earth, speed, way):
    for stair in range(1, 11):
        block((10, 0.18 * stair, 4), (5 + 0.28 * stair, 0.09 * stair, 0))
    character = walker(way * speed, position=(-1, 0, 0) if way > 0 else (4, 1.8, 0))
    assert track(earth, 5 / speed, lambda: character.is_grounded).all()
    assert character.position == near((4, 1.8, 0) if way > 0 else (-1, 0, 0), 0.06)


@speeds
@meshed
def test_climbs_a_gentle_ramp_and_stands_on_it(earth, speed, meshed):
    slope, character = ramp(30, meshed), walker(speed)
    run(earth, 4 / speed)
    # A ball of radius r on a slope has its lowest point r (1 / cos − 1) above it.
    height = 3 * math.tan(math.pi / 6) + 0.3 * (1 / math.cos(math.pi / 6) - 1)
    assert character.position == near((4, height, 0), 0.01)
    character.move(ZERO)
    stop = character.position
    run(earth, 5)
    assert character.position == near(stop, 1e-4)
    assert character.ground_body is slope
    assert character.ground_normal == near((-0.5, math.sqrt(0.75), 0))


@speeds
@meshed
def test_steep_ramp_is_a_wall(earth, speed, meshed):
    ramp(60, meshed)
    character = walker(speed)
    assert track(earth, 4, lambda: character.position.y).max() < 0.005
    assert character.position.x == near(1 - 0.3 * math.tan(math.pi / 6))


def test_slides_down_a_steep_ramp_as_on_ice(earth):
    ramp(60)
    character = Character(position=(1 + 10 / math.sqrt(3), 10.3, 0))
    run(earth, 1)
    assert not character.is_grounded
    assert 10.3 - character.position.y == pytest.approx(G * 0.75 / 2, rel=0.03)


def test_slides_along_a_wall_and_stops_in_a_corner(earth):
    block((1, 3, 40), (1.5, 1.5, 0))
    block((40, 3, 1), (0, 1.5, 4.5))
    character = Character()
    character.move((2, 0, 1))
    run(earth, 2)
    assert character.position == near((0.7, 0, 2))
    run(earth, 4)
    assert character.position == near((0.7, 0, 3.7))


def test_falls_freely_and_lands(earth):
    character = Character(position=(0, 10, 0))
    run(earth, 1)
    assert character.position.y == near(10 - G / 2)
    assert (character.is_grounded, character.ground_body, character.ground_normal) == (
        False,
        None,
        None,
    )
    assert not character.jump(5)
    run(earth, 1)
    assert character.position == near(ZERO, 0.001)
    assert character.ground_body is earth.bodies[0]


def test_falls_off_a_ledge_and_when_the_floor_goes(earth):
    ledge = block((2, 2, 2), (0, 1, 0))
    walking, standing = walker(position=(0, 2, 0.5)), Character(position=(0, 2, -0.5))
    run(earth, 2)
    assert walking.position == near((4, 0, 0.5), 0.02)
    ledge.dispose()
    assert standing.ground_body is None
    run(earth, 1)
    assert standing.position.y == near(0)


@pytest.mark.parametrize(("ceiling", "peak"), [(10, 25 / (2 * G)), (2.3, 0.5)])
def test_jump_peaks_by_its_speed_or_at_the_ceiling(earth, ceiling, peak):
    block((4, 1, 4), (0, ceiling + 0.5, 0))
    character = Character()
    earth.step()
    assert character.jump(5)
    assert not character.jump(5)
    heights = track(earth, 1.2, lambda: character.position.y)
    assert heights.max() == near(peak)
    assert (heights > peak - 0.01).sum() <= 6  # it does not cling
    assert character.is_grounded


def test_crouches_under_a_beam_and_rises_only_past_it(earth):
    block((2, 1, 4), (3, 1.7, 0))
    character = walker()
    run(earth, 2)
    assert character.position.x == near(1.7)
    assert character.set_height(1)
    run(earth, 0.5)
    assert not character.set_height(1.8)
    assert character.height == 1
    run(earth, 1)
    assert character.set_height(1.8)
    assert earth.raycast(character.local_to_world((0, 5, 0)), (0, -1, 0)).distance == near(3.2)


@pytest.mark.parametrize("velocity", [(2, 0, 0), (0, 2, 0), (0, -2, 0), (1, 1, 1)])
def test_rides_a_platform(gravity, velocity):
    box((4, 1, 4), type="kinematic_velocity", position=(0, -0.5, 0), velocity=velocity)
    character = Character()
    assert track(gravity, 1, lambda: character.is_grounded).all()
    assert character.position == near(velocity, 0.04)


def test_turns_with_a_turntable(gravity):
    box((8, 1, 8), type="kinematic_velocity", position=(0, -0.5, 0), spin=(0, math.pi / 2, 0))
    character = Character(position=(2, 0, 0))
    run(gravity, 1)
    assert character.position == near((0, 0, -2))
    assert heading(character) == near((0, 0, -1))


def test_jump_from_a_moving_platform_lands_on_the_same_spot(gravity):
    platform = box((4, 1, 4), type="kinematic_velocity", position=(0, -0.5, 0), velocity=(2, 0, 0))
    character = Character()
    gravity.step(5)
    character.jump(4)
    run(gravity, 1.5)
    assert character.position.x == near(platform.position.x, 0.01)


def test_is_swept_along_by_a_moving_wall(earth):
    box((1, 3, 4), type="kinematic_velocity", position=(-1, 1.5, 0), velocity=(1, 0, 0))
    character = Character()
    run(earth, 2)
    assert character.position == near((1.8, 0, 0))


@pytest.mark.parametrize(("mass", "travel"), [(10, 5.8), (1000, 0)])
def test_pushes_a_light_crate_and_not_a_heavy_one(earth, mass, travel):
    crate, character = box(mass=mass, position=(1, 0.5, 0)), walker()
    run(earth, 3)
    # Friction takes μ·g·dt, 4%, off the crate's speed between pushes.
    assert crate.position == near((1 + travel, 0.5, 0), 0.005 + 0.04 * travel)
    assert crate.position.x - character.position.x == near(0.8, 0.04)


def test_pushes_with_its_strength(earth):
    ice = PhysicsMaterial(friction=0, friction_combine="min")
    crate = box(mass=1000, position=(0.8, 0.5, 0), material=ice)
    walker(strength=400)
    run(earth, 2)
    assert linear(crate).x == pytest.approx(400 / 1000 * 2, rel=0.02)


def test_weighs_on_a_dynamic_floor(gravity):
    plate = box((2, 0.2, 2), mass=10, position=(0, -0.1, 0))
    scale = PrismaticJoint(None, plate, limits=(0, 1), measure=True)
    Character(mass=70)
    run(gravity, 0.3)
    assert scale.get_reaction().force.y == pytest.approx(80 * G, rel=0.01)


def test_light_ball_bounces_off_and_a_heavy_one_shoves(earth):
    bouncy = PhysicsMaterial(restitution=1)
    struck = [Character(position=(0, 0, z)) for z in (0, 5)]
    light, heavy = (
        ball(
            0.3,
            mass=mass,
            position=(-2, 1, z),
            velocity=(5, 0, 0),
            gravity_scale=0,
            material=bouncy,
        )
        for mass, z in ((1, 0), (630, 5))
    )
    earth.run_until(lambda: linear(heavy).x < 5, 1)
    assert linear(heavy).x == near(5 * 630 / 700, 0.01)
    run(earth, 0.2)
    assert linear(light).x == near(-5, 0.1)
    assert struck[0].position == near(ZERO)
    assert struck[1].position.x > 0.8


def test_two_characters_block_each_other(earth):
    left, right = walker(2, position=(-2, 0, 0)), walker(-2, position=(2, 0, 0))
    run(earth, 2)
    assert right.position.x - left.position.x == near(0.6)


@pytest.mark.parametrize("how", ["groups", "ignored", "disabled"])
def test_walks_through_what_it_does_not_collide_with(earth, how):
    wall = block((1, 3, 4), (2, 1.5, 0), enabled=how != "disabled")
    character = walker()
    if how == "groups":
        wall.set_collision_groups(CollisionGroups(1, 0))
    elif how == "ignored":
        character.ignore_collisions(wall)
    run(earth, 2)
    assert character.position.x == near(4)


def test_contacts_begin_and_end_once_on_both_sides(earth):
    wall, character, log = block((1, 3, 4), (1.5, 1.5, 0)), walker(), []
    for body in (wall, character):
        body.on_contact_begin(lambda event: log.append(("begin", event)))
        body.on_contact_end(lambda event: log.append(("end", event)))
    run(earth, 1)
    on_floor, on_wall = character.get_contacts()
    assert on_floor.impulse == pytest.approx(70 * G / 60, rel=0.01)
    assert on_wall.points[0].collider is character.get_colliders()[0]
    character.move((-2, 0, 0))
    run(earth, 1)
    assert [(kind, event.body, event.other_body) for kind, event in log] == [
        ("begin", character, earth.bodies[0]),
        *(
            (kind, *pair)
            for kind in ("begin", "end")
            for pair in ((wall, character), (character, wall))
        ),
    ]
    assert log[2][1].normal == near((-1, 0, 0))
    assert log[2][1].approach_speed == near(2)


def test_impulse_knocks_it_back_until_the_ground_stops_it(earth):
    character = Character()
    character.apply_impulse((70 * 4, 0, 0))
    assert linear(character) == near((4, 0, 0))
    run(earth, 1)
    assert character.position.x == near(4**2 / (2 * 10), 0.04)  # half a step's travel


def test_stands_upright_against_any_gravity(make_world):
    world = make_world(gravity=(0, 0, -G))
    box((20, 20, 1), type="static", position=(0, 0, -0.5))
    character = walker(position=(0, 0, 1))
    run(world, 2)
    assert character.position == near((4, 0, 0))
    assert character.quaternion * Vector3(Y) == near(Z)


def test_idle_character_lets_the_world_sleep_and_walks_on_when_told(earth):
    character = Character()
    run(earth, 1)
    assert earth.stats.awake_bodies == 0
    character.move((2, 0, 0))
    run(earth, 1)
    assert character.position.x == near(2)


def test_placed_inside_the_floor_it_comes_out_on_top(earth):
    character = Character(position=(0, -0.4, 0))
    earth.step()
    assert character.position == near(ZERO)


@pytest.mark.parametrize("seed", range(4))
def test_random_running_never_gets_through_anything(gravity, seed):
    rng = random.Random(seed)
    heights = np.random.default_rng(seed).uniform(0, 1, (21, 21))
    heights[[0, -1]] = heights[:, [0, -1]] = 30
    terrain = RigidBody(type="static").add(HeightFieldCollider(heights, (20, 20)))
    for _ in range(25):
        place = rng.uniform(-8, 8), rng.uniform(0, 2), rng.uniform(-8, 8)
        block((1, 0.5, 2), place, quaternion=[rng.gauss(0, 1) for _ in range(4)])
    character = Character(position=(0, 5, 0))
    for _ in range(100):
        character.move((rng.uniform(-6, 6), 0, rng.uniform(-6, 6)))
        character.jump(rng.choice([0, 0, 5]))
        for _ in range(12):
            gravity.step()
            for level in (0.3, 0.9, 1.5):
                centre = character.local_to_world((0, level, 0))
                assert gravity.closest_point(centre, exclude_bodies=[character]).distance > 0.29
        assert terrain in [hit.body for hit in gravity.raycast_all(centre, (0, -1, 0))]


def eventful(world):
    ramp(20)
    box(mass=10, position=(0.9, 0.5, 0.4))
    character = walker(position=(-1, 0, 0))
    run(world, 1)
    character.jump(3)
    world.step(5)
    return character


def test_snapshot_pickle_and_reset_repeat_it_bit_for_bit(earth):
    character = eventful(earth)
    saved, copied = earth.snapshot(), copy.deepcopy(earth)
    run(earth, 2)
    expected = earth.checksum()
    character.set_height(1)
    character.move(ZERO)
    earth.restore(saved)
    assert (character.height, character.walking_velocity) == (1.8, (2, 0, 0))
    for world in (earth, copied):
        run(world, 2)
        assert world.checksum() == expected
    earth.reset()
    run(earth, 1)
    character.jump(3)
    earth.step(125)
    assert earth.checksum() == expected


def test_clone_in_mid_jump_goes_the_same_way(earth):
    character = walker()
    earth.step()
    character.jump(4)
    earth.step(10)
    twin = character.clone()
    twin.ignore_collisions(character)
    run(earth, 1.5)
    assert twin.position == character.position


@pytest.mark.parametrize(
    "options",
    [
        {"radius": -1},
        {"height": 0.5},
        {"step_height": 2},
        {"max_slope": 45},
        {"mass": 0},
        {"mass": math.inf},
        {"strength": math.nan},
    ],
    ids=str,
)
def test_bad_dimensions_are_refused_by_name(earth, options):
    with pytest.raises(ValidationError, match=f"hero: {next(iter(options))}"):
        Character(name="hero", **options)
    assert len(earth.bodies) == 1


@pytest.mark.parametrize(
    "edit",
    [
        lambda hero: hero.move((math.nan, 0, 0)),
        lambda hero: hero.jump(-1),
        lambda hero: hero.set_height(0.1),
        lambda hero: hero.set_type("dynamic"),
        lambda hero: hero.set_linear_damping(1),
        lambda hero: hero.add(BoxCollider()).world.update(0),
        lambda hero: (setattr(hero, "scale", 2), hero.world.update(0)),
    ],
)
def test_what_a_character_cannot_do_is_refused(earth, edit):
    with pytest.raises(ValidationError, match="hero"):
        edit(Character(name="hero"))
