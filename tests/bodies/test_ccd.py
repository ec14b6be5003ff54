"""Fast bodies do not tunnel."""

import math

import pytest
from support import ZERO, Z, ball, box, grid_mesh, linear, near, run, turn

from drawcall_physics import MeshCollider, RigidBody, ValidationError

WALL = (0.01, 4, 4)
WALLS = {
    "static": lambda: box(WALL, type="static"),
    "trimesh": lambda: RigidBody(type="static").add(
        MeshCollider(grid_mesh(4), approximation="trimesh", quaternion=turn(Z, math.pi / 2))
    ),
    "kinematic": lambda: box(WALL, type="kinematic"),
    "oncoming": lambda: box(WALL, type="kinematic_velocity", velocity=(-5, 0, 0)),
    "dynamic": lambda: box(WALL, mass=100),
}

# A step covers 5 m, so these meet the wall at different points within one.
distances = pytest.mark.parametrize("distance", [0.5, 6.1, 7.3, 8.8, 9.99])


@pytest.fixture
def world(make_world):
    return make_world(gravity=ZERO, fixed_delta=1 / 60)


def bullet(distance, y=0.1, **options):
    return ball(0.01, mass=0.01, position=(-distance, y, 0.2), velocity=(300, 0, 0), **options)


def assert_stays_behind(world, body, obstacle):
    for _ in range(12):
        world.step()
        assert body.position.x < obstacle.position.x


@distances
@pytest.mark.parametrize("wall", WALLS.values(), ids=WALLS)
def test_swept_bullet_does_not_pass_a_thin_wall(world, wall, distance):
    assert_stays_behind(world, bullet(distance, ccd="swept"), wall())


@distances
def test_swept_bullet_does_not_pass_a_wall_led_towards_it_by_targets(world, distance):
    wall = WALLS["kinematic"]()
    world.on_before_step(
        lambda delta: wall.set_kinematic_target(position=(-5 * (world.time + delta), 0, 0))
    )
    assert_stays_behind(world, bullet(distance, ccd=True), wall)


@distances
@pytest.mark.parametrize("ccd", [False, "speculative"])
def test_static_wall_stops_a_bullet_in_any_mode(world, ccd, distance):
    assert_stays_behind(world, bullet(distance, ccd=ccd), WALLS["static"]())


@distances
def test_swept_balls_that_meet_keep_their_order(world, distance):
    left, right = (
        ball(0.1, ccd=True, position=(side * distance, 0, 0), velocity=(-side * 100, 0, 0))
        for side in (-1, 1)
    )
    assert_stays_behind(world, left, right)


def test_mode_can_be_switched_on_in_flight(world):
    body, wall = bullet(12), WALLS["dynamic"]()
    world.step()
    body.set_ccd("swept")
    assert_stays_behind(world, body, wall)


def test_prediction_distance_lets_a_speculative_bullet_see_a_dynamic_wall(world, maybe_prepare):
    body, wall = bullet(7.3), WALLS["dynamic"]()
    maybe_prepare()
    body.set_ccd("speculative", prediction_distance=6)
    assert body.prediction_distance == 6
    assert_stays_behind(world, body, wall)


@pytest.mark.parametrize("distance", [-1, math.nan, math.inf])
def test_bad_prediction_distance_is_refused(world, distance):
    body = bullet(1)
    with pytest.raises(ValidationError, match="prediction_distance"):
        body.set_ccd("speculative", prediction_distance=distance)
    assert body.ccd is False


@pytest.mark.parametrize("wall", WALLS.values(), ids=WALLS)
def test_near_miss_is_not_deflected(world, wall):
    wall()
    body = bullet(7.3, y=2.1, ccd="swept")
    run(world, 0.1)
    assert linear(body) == near((300, 0, 0))
    assert body.position == near((22.7, 2.1, 0.2))
