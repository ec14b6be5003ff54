"""Lidars and depth cameras against geometry."""

import math

import numpy as np
import pytest
from support import ZERO, X, Y, Z, ball, box, floor, near, point_mass, zone
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    Character,
    DepthCamera,
    Group,
    Lidar,
    Mesh,
    PlaneCollider,
    RigidBody,
    Vehicle,
)


def on_tripod(sensor, **options):
    box(type="static", **options).add(sensor)
    return sensor


def room(half=5):
    """A cube about the origin, seen from inside."""
    return box((2 * half,) * 3, type="static")


@sweep(6)
def test_lidar_finds_the_walls_of_a_room_from_any_pose(void, draw, maybe_prepare):
    walls, directions = room(), draw.rng.normal(size=(40, 3)) * draw(1, 1e-3, 1e3)
    lidar = Lidar(directions, position=(0.1, 0.2, 0.3), quaternion=draw.turn())
    position = [draw(0, -3, 3) for _ in range(3)]
    on_tripod(lidar, position=position, quaternion=draw.turn(), scale=draw(1, 0.5, 2))
    maybe_prepare()

    origin = np.array(lidar.world_position)
    ways = directions @ np.array(lidar.matrix_world)[:3, :3]
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    distances = ((5 * np.sign(ways) - origin) / ways).min(axis=1)
    hits = lidar.read()
    assert hits.distances == near(distances, 1e-4)
    assert hits.points == near(origin + distances[:, None] * ways, 1e-4)
    assert (hits.normals.shape, hits.body_ids.tolist()) == ((40, 3), [walls.id] * 40)


def test_lidar_misses_what_is_out_of_reach_its_own_body_and_triggers(void):
    close, _ = ball(position=(3, 0, 0)), ball(position=(0, 4, 0))
    zone(1, position=(0, 0, 2))
    hits = on_tripod(Lidar([X, Y, Z], max_distance=3)).read()
    assert hits.distances.tolist() == [near(2.5, 1e-5), math.inf, math.inf]
    assert hits.body_ids.tolist() == [close.id, -1, -1]


def test_direction_may_be_tiny(void):
    room()
    assert on_tripod(Lidar([(5e-324, 0, 0)])).read().distances == near([5], 1e-5)


@pytest.mark.parametrize("scale", [(-1, 1, 1), (2, -3, 1), (-1, -1, 1), (-2, -2, -2), (1, 2, -3)])
def test_mirrors_turn_its_rays_and_scale_leaves_its_metres(void, scale, maybe_prepare):
    room()
    lidar = Lidar([X, Y, Z])
    point_mass(position=(1, 2, 3)).add(Group(scale=scale).add(lidar))
    maybe_prepare()
    assert lidar.read().distances == near(5 - np.sign(scale) * (1, 2, 3), 1e-5)


def test_it_sees_fresh_edits_and_follows_its_body(void):
    wall, carrier = box(type="static", position=(9, 0, 0)), ball(velocity=X)
    carrier.add(lidar := Lidar([X]))
    void.step(60)
    assert lidar.read().distances == near([7.5], 1e-4)
    wall.children[0].resize(size=(3, 1, 1))
    lidar.position = 1, 0, 0
    assert lidar.read().distances == near([5.5], 1e-4)
    wall.add(lidar)  # it is now inside the wall, which it ignores
    assert lidar.read().body_ids.tolist() == [-1]


def test_against_meshes_it_sees_what_is_drawn(void, maybe_prepare):
    drawn = Mesh(BoxGeometry(4, 4, 4))
    RigidBody(type="static", position=(0, 0, -9)).add(BoxCollider(), drawn)
    carrier = RigidBody(type="static").add(Mesh(BoxGeometry()))
    lidars = [Lidar([(0, 0, -1)], against=what) for what in ("colliders", "meshes")]
    carrier.add(*lidars, camera := DepthCamera((1, 1), against="meshes"))
    maybe_prepare()
    assert [lidar.read().distances[0] for lidar in lidars] == near([8.5, 7], 1e-5)
    assert camera.read()[0, 0] == near(7, 1e-5)
    drawn.visible = False
    assert camera.read()[0, 0] == math.inf


def test_on_a_wheel_and_a_character_it_ignores_its_carrier(earth, maybe_prepare):
    car, hero = Vehicle(), Character(position=(9, 0, 0))
    car.wheels[0].add(on_wheel := Lidar([(0, -1, 0), (-1, 0, 0)], max_distance=5))
    hero.add(on_head := Lidar([(0, -1, 0)], position=(0, 1.6, 0)))
    maybe_prepare()
    assert on_wheel.read().distances.tolist() == [near(car.definition.wheel_radius, 0.01), math.inf]
    assert on_head.read().distances == near([1.6], 0.01)


@sweep(6)
def test_flat_wall_has_one_depth(void, draw, maybe_prepare):
    depth, size = draw(4, 0.1, 100), (draw.count(64, 1, 40), draw.count(48, 8, 40))
    camera = DepthCamera(size, draw(1, 0.1, 2), quaternion=(-1, 0, 0, 1))  # looking down
    turn = draw.turn()
    on_tripod(camera, position=turn * (0, depth, 0), quaternion=turn)
    wall = RigidBody(type="static", quaternion=turn).add(PlaneCollider())
    maybe_prepare()
    picture = camera.read()
    assert (picture.dtype, picture.shape) == (np.float32, size[::-1])
    assert picture == pytest.approx(np.full(size[::-1], depth), rel=1e-4)
    assert (camera.read_ids() == wall.id).all()


@sweep(8)
def test_point_shows_in_the_pixel_that_a_pinhole_gives(void, draw):
    width, height, fov = draw.count(64, 4, 80), draw.count(48, 30, 80), draw(math.pi / 3, 0.2, 1.2)
    column, row = draw.count(50, 0, width - 1), draw.count(3, 0, height - 1)
    depth, focal = draw(5, 1, 20), height / 2 / math.tan(fov / 2)
    camera = on_tripod(DepthCamera((width, height), fov), quaternion=draw.turn())
    way = np.array((column + 0.5 - width / 2, height / 2 - row - 0.5, -focal)) / focal
    radius = 0.1 * depth / focal  # a tenth of a pixel
    speck = ball(radius, position=camera.local_to_world(depth * way))

    picture, ids = camera.read(), camera.read_ids()
    assert np.argwhere(np.isfinite(picture)).tolist() == [[row, column]]
    assert picture[row, column] == near(depth - radius / np.linalg.norm(way), 0.05 * radius)
    assert (ids == np.where(np.isfinite(picture), speck.id, -1)).all()


def test_max_distance_is_a_depth_in_the_corners_too(void):
    ground = floor()
    camera = on_tripod(DepthCamera(max_distance=8), position=(0, 1, 0))
    slopes = (np.arange(48) + 0.5 - 24) / 24 * math.tan(math.pi / 6)
    depths = np.where(slopes > 1 / 8, 1 / slopes, math.inf)
    assert camera.read() == pytest.approx(np.tile(depths[:, None], 64), rel=1e-5)
    assert (camera.read_ids() == np.where(depths < 8, ground.id, -1)[:, None]).all()


def test_mirrored_camera_gives_the_mirrored_picture(void):
    ball(position=(1, 0.5, -4))
    plain, mirrored = DepthCamera(), DepthCamera(scale=(-1, 1, 1))
    point_mass().add(plain, mirrored)
    assert np.isfinite(plain.read()[:, 32:]).sum() > 50
    assert mirrored.read() == pytest.approx(plain.read()[:, ::-1], rel=1e-5)


def test_look_at_aims_the_camera(void):
    target = ball(position=(3, 4, 12))
    camera = on_tripod(DepthCamera((5, 5)), position=ZERO)
    camera.look_at(target.position)
    assert camera.forward == near(np.divide((3, 4, 12), 13), 1e-9)
    assert camera.read()[2, 2] == near(12.5, 1e-4)


@pytest.mark.parametrize("scale", [1, 3, (-1, 1, 1)])
def test_points_are_where_the_pixels_rays_end(void, scale):
    target = ball(position=(3, 4, 12))
    camera = on_tripod(DepthCamera((9, 7), fov_y=0.1, scale=scale), position=(1, 2, 3))
    camera.look_at(target.position)

    points, depths = camera.read_points(), camera.read()

    is_hit = np.isfinite(depths)
    assert (points.shape, is_hit[3, 4], is_hit[0, 0]) == ((7, 9, 3), True, False)
    assert np.isnan(points[~is_hit]).all()
    assert np.linalg.norm(points[is_hit] - (3, 4, 12), axis=1) == pytest.approx(0.5, abs=1e-3)
    along = (points[is_hit] - (1, 2, 3)) @ np.array(camera.forward)
    assert along == pytest.approx(depths[is_hit], abs=1e-4)


def test_there_are_no_points_beyond_the_greatest_depth(void):
    ball(position=(0, 0, -5.6))
    assert np.isnan(on_tripod(DepthCamera((5, 5), max_distance=5)).read_points()).all()


@pytest.mark.parametrize("is_mounted", [True, False])
@pytest.mark.parametrize(
    ("gravity", "up"), [((0, 0, -9), Z), ((0, 0, 9), (0, 0, -1)), ((1, -9, 2), Y), (ZERO, Y)]
)
def test_look_at_keeps_the_camera_upright(make_world, gravity, up, is_mounted):
    make_world(gravity=gravity)
    camera = DepthCamera()
    if is_mounted:
        on_tripod(camera)
        make_world(gravity=(0, 0, -9) if up == Y else (0, -9, 0))  # its own world counts
    camera.look_at((5, 0, 0))
    assert camera.quaternion * Y == near(up, 1e-9)
