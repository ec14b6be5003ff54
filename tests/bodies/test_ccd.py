"""Fast bodies hit what is in their way, and nothing else."""

import math

import numpy as np
import pytest
from support import ZERO, Z, ball, box, grid_mesh, linear, near, run, turn

from drawcall_physics import MeshCollider, PhysicsMaterial, RigidBody, ValidationError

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


def assert_stays_behind(world, body, obstacle, width=0.015):
    """The body flies freely until it is `width` from the obstacle, and then moves with it."""
    masses = [body.mass, obstacle.mass if obstacle.type == "dynamic" else 1e12]
    for _ in range(12):
        closing = linear(body).x - linear(obstacle).x
        unhindered = obstacle.position.x - body.position.x - closing * world.fixed_delta
        shared = np.average([linear(body).x, linear(obstacle).x], weights=masses)
        world.step()
        assert obstacle.position.x - body.position.x == near(max(unhindered, width), 0.002)
    assert linear(body).x == near(shared, 0.01)
    assert linear(body).x == near(linear(obstacle).x, 0.01)


@distances
@pytest.mark.parametrize("ccd", [False, "speculative", "swept"])
@pytest.mark.parametrize("kind", WALLS)
def test_bullet_stops_at_a_thin_wall(world, kind, ccd, distance):
    width = 0.01 if kind == "trimesh" else 0.015
    assert_stays_behind(world, bullet(distance, ccd=ccd), WALLS[kind](), width)


@distances
def test_bullet_stops_at_a_wall_led_towards_it_by_targets(world, distance):
    wall = WALLS["kinematic"]()
    world.on_before_step(
        lambda delta: wall.set_kinematic_target(position=(-5 * (world.time + delta), 0, 0))
    )
    world.step()
    assert_stays_behind(world, bullet(distance + 0.1), wall)


@distances
def test_balls_that_meet_head_on_stop_each_other(world, distance):
    left, right = (
        ball(0.1, position=(side * distance, 0, 0), velocity=(-side * 100, 0, 0))
        for side in (-1, 1)
    )
    assert_stays_behind(world, left, right, 0.2)


def test_mode_can_be_switched_on_in_flight(world):
    body, wall = bullet(12), WALLS["dynamic"]()
    world.step()
    body.set_ccd("swept")
    assert_stays_behind(world, body, wall)


@pytest.mark.parametrize("gap", [0.05, 0.2, 0.6])
@pytest.mark.parametrize("kind", ["static", "trimesh"])
def test_ball_that_is_struck_within_a_step_does_not_pass_a_static_wall(world, kind, gap):
    target = ball(0.01, mass=0.01, position=(-gap, 0.1, 0.2))
    ball(0.01, mass=0.01, position=(-gap - 0.03, 0.1, 0.2), velocity=(200, 0, 0))
    WALLS[kind]()
    run(world, 0.2)
    assert -gap <= target.position.x < 0


@pytest.mark.parametrize("gap", [0.05, 0.2, 0.6])
@pytest.mark.parametrize("kind", ["kinematic", "oncoming", "dynamic"])
def test_swept_ball_that_is_struck_within_a_step_does_not_pass_a_moving_wall(world, kind, gap):
    wall = WALLS[kind]()
    target = ball(0.01, mass=0.01, position=(-gap - 0.1, 0.1, 0.2), ccd="swept")
    cue = ball(0.01, mass=0.01, position=(-gap - 0.13, 0.1, 0.2), velocity=(200, 0, 0))
    for _ in range(12):
        world.step()
        assert max(target.position.x, cue.position.x) < wall.position.x


@pytest.mark.parametrize(("distance", "is_stopped"), [(None, True), (1, True), (0.1, False)])
def test_speculative_body_sees_what_a_ricochet_takes_it_to(
    world, maybe_prepare, distance, is_stopped
):
    """It glances off a slope at once, and a plate is half a metre above its straight path."""
    ice = PhysicsMaterial(friction=0, friction_combine="min")
    slope = box((0.2, 0.01, 1), type="static", quaternion=turn(Z, math.pi / 4), material=ice)
    plate = box((20, 0.01, 4), mass=1000, position=(0, 0.5, 0))
    body = ball(0.01, mass=0.01, position=(-0.1, 0, 0), velocity=(300, 0, 0))
    maybe_prepare()
    body.set_ccd("speculative", prediction_distance=distance)
    assert body.prediction_distance == distance
    world.step()
    assert body.position.y > slope.position.y + 0.3
    assert (body.position.y < plate.position.y) == is_stopped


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
