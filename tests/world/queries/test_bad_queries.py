"""A query with a bad argument says which, and leaves the world usable."""

import math

import numpy as np
import pytest
from support import QUERIES, ZERO, X, box, zone

from drawcall_physics import (
    BoxCollider,
    HeightFieldGeometry,
    MeshGeometry,
    SphereGeometry,
    StateError,
    ValidationError,
)

PROBE = SphereGeometry()
NOT_FINITE = [(math.nan, 0, 1), (0, math.inf, 0), (0, 0, -math.inf), (2e15, 0, 0)]
CASTS = {
    "raycast": lambda world, *args: world.raycast(*args),
    "raycast_all": lambda world, *args: world.raycast_all(*args),
    "raycast_many": lambda world, origin, direction, *reach: world.raycast_many(
        [ZERO, origin], [X, direction], *reach
    ),
    "shape_cast": lambda world, *args: world.shape_cast(PROBE, *args),
    "shape_cast_all": lambda world, *args: world.shape_cast_all(PROBE, *args),
}
SHAPED = {
    "shape_cast": lambda world, shape, pose: world.shape_cast(shape, pose, X),
    "shape_cast_all": lambda world, shape, pose: world.shape_cast_all(shape, pose, X),
    "overlap": lambda world, shape, pose: world.overlap(shape, pose),
}
queries = pytest.mark.parametrize("find", QUERIES.values(), ids=QUERIES)
casts = pytest.mark.parametrize("cast", CASTS.values(), ids=CASTS)
shaped = pytest.mark.parametrize("ask", SHAPED.values(), ids=SHAPED)


@pytest.fixture
def world(space):
    """Holds a box, which must still be found after the test."""
    body = box()
    space.step()
    yield space
    space.step()
    assert [hit.body for hit in space.overlap_point(ZERO)] == [body]


@casts
@pytest.mark.parametrize("direction", [ZERO, *NOT_FINITE])
def test_direction_must_be_finite_and_not_zero(world, cast, direction):
    with pytest.raises(ValidationError, match="direction"):
        cast(world, ZERO, direction)


@queries
@pytest.mark.parametrize("place", NOT_FINITE)
def test_place_must_be_finite(world, find, place):
    with pytest.raises(ValidationError, match=r"origin|point|pos"):
        find(world, place)


@pytest.mark.parametrize(
    "cast",
    [*CASTS.values(), lambda world, point, _, reach: world.closest_point(point, reach)],
    ids=[*CASTS, "closest_point"],
)
@pytest.mark.parametrize("distance", [-1.5, math.nan, -math.inf])
def test_distance_must_not_be_negative(world, cast, distance):
    with pytest.raises(ValidationError, match=f"max_distance.*{distance}"):
        cast(world, ZERO, X, distance)


@pytest.mark.parametrize(("count", "error"), [(-1, ValidationError), (1.5, TypeError)])
def test_max_hits_must_be_a_count(world, count, error):
    with pytest.raises(error, match="max_hits"):
        world.raycast_all(ZERO, X, max_hits=count)


@pytest.mark.parametrize("name", ["origins", "directions"])
@pytest.mark.parametrize("shape", [(4, 2), (3, 4), (12,), (4, 3, 1), (5, 3)])
def test_arrays_must_be_matching_rows_of_three(world, name, shape):
    arrays = {"origins": np.ones((4, 3)), "directions": np.ones((4, 3)), name: np.ones(shape)}
    with pytest.raises(ValidationError, match=name):
        world.raycast_many(**arrays)


@pytest.mark.parametrize("bad", [ZERO, NOT_FINITE[0]])
def test_bad_direction_among_many_is_named_by_its_row(world, bad):
    directions = np.ones((1000, 3))
    directions[637] = bad
    with pytest.raises(ValidationError, match="637"):
        world.raycast_many(ZERO, directions)


@shaped
@pytest.mark.parametrize("shape", [BoxCollider(), "sphere", None], ids=["collider", "text", "None"])
def test_shape_must_be_a_geometry(world, ask, shape):
    with pytest.raises(TypeError, match="shape"):
        ask(world, shape, ZERO)


@shaped
@pytest.mark.parametrize(
    "shape",
    [HeightFieldGeometry([[0, 1], [1, 0]]), MeshGeometry([ZERO, X, (0, 1, 0)])],
    ids=["height field", "flat mesh"],
)
def test_shape_must_enclose_a_volume(world, ask, shape):
    with pytest.raises(ValidationError):
        ask(world, shape, ZERO)


@shaped
def test_pose_must_be_rigid(world, ask):
    with pytest.raises(ValidationError, match="scale"):
        ask(world, PROBE, np.diag([2.0, 2.0, 2.0, 1.0]))


@queries
def test_body_of_another_world_cannot_be_excluded(world, make_world, find):
    make_world()
    stranger = box(name="stranger")
    with pytest.raises(StateError, match="stranger") as caught:
        find(world, ZERO, exclude_bodies=[stranger])
    assert caught.value.node is stranger


@queries
def test_disposed_body_cannot_be_excluded(world, find):
    ghost = box(name="ghost")
    ghost.dispose()
    with pytest.raises(StateError, match="ghost"):
        find(world, ZERO, exclude_bodies=[ghost])


@queries
@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("exclude_bodies", lambda world: [world.bodies[0].id]),
        ("exclude_bodies", lambda world: [zone()]),
        ("exclude_bodies", lambda world: world.bodies[0]),
        ("collision_groups", lambda world: 1),
        ("include_triggers", lambda world: "no"),
    ],
    ids=["an id", "a trigger", "a bare body", "a mask", "text"],
)
def test_filter_of_the_wrong_type_is_named(world, find, name, make):
    value = make(world)
    with pytest.raises(TypeError, match=name):
        find(world, ZERO, **{name: value})


@queries
def test_disposed_world_answers_nothing(space, find):
    space.dispose()
    with pytest.raises(StateError, match="disposed"):
        find(space, ZERO)
