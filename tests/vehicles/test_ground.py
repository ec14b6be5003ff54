"""Surfaces, what wheels stand on, and sleep."""

import numpy as np
import pytest
from support import G, X, Y, angular, box, grid_mesh, linear, near, run, settle, turn, zone
from sweeps import sweep
from vehicles.track import deck, loads, road, rolling, world_for

from drawcall_physics import (
    BoxCollider,
    CollisionGroups,
    HeightFieldCollider,
    JointDrive,
    Mesh,
    PhysicsMaterial,
    PhysicsWarning,
    PlaneCollider,
    PrismaticJoint,
    RevoluteJoint,
    RigidBody,
    Surface,
    Vehicle,
    VehicleDefinition,
)


def test_each_wheel_reads_its_own_colliders_surface(gravity):
    RigidBody(type="static").add(
        BoxCollider((5, 1, 9), position=(2.5, -0.5, 0), material=PhysicsMaterial(surface="grass")),
        BoxCollider((5, 1, 9), position=(-2.5, -0.5, 0)),
    )
    car = Vehicle()
    gravity.step()
    assert [wheel.surface for wheel in car.wheels] == ["grass", None, "grass", None]
    assert all(wheel.in_contact for wheel in car.wheels)


def test_set_surfaces_replaces_the_table(gravity):
    road("tar")
    car = rolling(5)
    car.set_gear("neutral")
    gravity.set_surfaces({"tar": Surface(ploughing=0.2, rolling_resistance=0)})
    assert list(gravity.surfaces) == ["tar"]
    run(gravity, 1)
    assert 5 - car.speed == pytest.approx(0.2 * G * 1220 / (1220 + 4 * 1.4 / 0.3**2), rel=0.02)
    with pytest.raises(TypeError):
        gravity.surfaces["mud"] = Surface()


def test_an_unknown_surface_is_the_reference_and_warns_once(make_world):
    def stop(surface):
        world = make_world()
        road(surface)
        car = rolling(10)
        car.set_input(brake=1)
        run(world, 2)
        return car.position.z

    with pytest.warns(PhysicsWarning, match="road: its surface 'gravle'.*set_surfaces") as caught:
        assert stop("gravle") == stop(None) == stop("asphalt")
    assert len(caught) == 1


@pytest.mark.parametrize(
    "ground",
    [lambda: Mesh(grid_mesh(60)), lambda: HeightFieldCollider(np.zeros((31, 31)), (60, 60))],
    ids=["mesh", "height field"],
)
def test_triangles_are_as_smooth_as_a_plane(gravity, ground):
    RigidBody(type="static").add(ground())
    car = rolling(10)
    for _ in range(120):
        gravity.step()
        assert sum(loads(car)) == pytest.approx(car.mass * G, rel=0.01)


@pytest.mark.parametrize("kind", ["trigger", "own", "groups", "ignored", "falling"])
def test_wheels_pass_through_what_cannot_bear_them(gravity, kind):
    road()
    car = Vehicle(collision_groups=CollisionGroups(filter=1))
    size, place = (0.2, 0.08, 0.2), (0.75, 0.05, 1.02)
    if kind == "trigger":
        zone(0.1, position=place)
    elif kind == "own":
        car.add(BoxCollider(size, position=place))
    elif kind == "groups":
        box(size, type="static", position=place, collision_groups=CollisionGroups(membership=2))
    elif kind == "ignored":
        box(size, type="static", position=place).ignore_collisions(car)
    else:
        box(size, position=place, gravity_scale=0.001)
    run(gravity, 1)
    assert car.wheels[0].position.y == near(0.3, 0.001)


@pytest.mark.parametrize("mass", [10, 40, 500])
def test_a_car_parks_on_a_loose_plank_and_drives_off(gravity, mass):
    road()
    plank = box((2.5, 0.04, 4), mass=mass, position=(0, 0.02, 0))
    plank.set_material(PhysicsMaterial(friction=1.5))
    car = Vehicle(position=(0, 0.04, 0))
    settle(gravity, car, plank)
    assert sum(loads(car)) == pytest.approx(car.mass * G, rel=0.01)
    assert car.position.y == near(0.04, 0.015)  # the plank sinks into the road under the load
    car.set_input(throttle=0.5)
    run(gravity, 5)
    assert car.position.z > 10
    assert plank.position == near((0, 0.02, 0), 0.05)


@pytest.mark.parametrize("mass", [20, 100, 2000])
def test_a_car_weighs_on_a_sprung_platform_asleep_or_awake(gravity, mass):
    scale = deck(mass=mass, gravity_scale=0)
    spring = JointDrive(stiffness=1e5, damping=2e4).set_target(position=0)
    PrismaticJoint(None, scale, axis=Y).set_drive(spring)
    car = Vehicle()
    settle(gravity, car, scale)
    assert scale.position.y == pytest.approx(-car.mass * G / 1e5, rel=0.05)
    for _ in range(200):
        scale.wake()
        gravity.step()
    assert scale.position.y == pytest.approx(-car.mass * G / 1e5, rel=0.01)


@pytest.mark.parametrize("mass", [30, 300])
def test_a_car_tips_a_seesaw_and_rolls_off(gravity, mass):
    road(position=(0, -0.3, 0))
    seesaw = box((3, 0.06, 10), mass=mass, position=(0, -0.03, 0))
    RevoluteJoint(None, seesaw, axis=X, position=seesaw.position)
    car = rolling(3, position=(0, 0, -1))
    car.set_input(throttle=0.2)
    gravity.run_until(lambda: car.position.z > 3, timeout=3)
    assert 2 * seesaw.quaternion[0] == near(0.24 / 5, 0.01)  # its far end is on the road
    run(gravity, 3)
    assert car.position.z > 9
    assert (car.position.x, car.position.y) == near((0, -0.3), 0.05)


@sweep(6)
def test_a_car_and_its_free_platform_can_be_launched_together(make_world, draw):
    world = world_for(make_world, draw)
    platform, car = deck(mass=1e9, gravity_scale=0), Vehicle(VehicleDefinition(drag_area=0))
    world.step(draw.count(0, 0, 5))
    velocity = draw(0, -40, 40), draw(-40, -40, 40), draw(0, -40, 40)
    for body in platform, car:
        body.set_velocity(linear=velocity)
    for _ in range(10):
        world.step()
        assert linear(car) == near(velocity, 0.01)


def test_a_turntable_turns_a_braked_car(gravity):
    deck(type="kinematic_velocity").set_velocity(angular=(0, 0.3, 0))
    car = Vehicle(position=(5, 0, 0))
    car.set_input(brake=1)
    run(gravity, 6)
    assert angular(car) == near((0, 0.3, 0), 0.002)
    assert np.linalg.norm(car.position) == near(5, 0.1)


def test_a_lift_that_is_moved_once_a_frame_carries_the_car_smoothly(gravity):
    lift, car = deck(type="kinematic"), Vehicle()
    gravity.update(0)
    for frame in range(1, 121):
        lift.position = 0, frame / 30, 0
        gravity.update(1 / 30)
    assert car.position.y == near(4, 0.002)
    assert sum(loads(car)) == pytest.approx(car.mass * G, rel=0.005)


@pytest.fixture
def parked(gravity):
    ground, car = deck(type="static"), Vehicle()
    settle(gravity, car)
    run(gravity, 0.5)
    return ground, car


def test_a_parked_car_sleeps_through_repeated_input_and_distant_action(gravity, parked):
    _, car = parked
    box(position=(20, 5, 0))
    for _ in range(60):
        car.set_input()
        gravity.step()
        assert car.is_sleeping
    assert sum(loads(car)) == pytest.approx(car.mass * G, rel=0.005)


def test_input_wakes_a_car_and_throttle_keeps_it_awake(gravity, parked):
    _, car = parked
    car.set_input(throttle=0.1, brake=1)
    for _ in range(120):
        gravity.step()
        assert not car.is_sleeping


@pytest.mark.parametrize(
    "edit",
    [
        lambda ground, car: ground.dispose(),
        lambda ground, car: ground.set_enabled(False),
        lambda ground, car: ground.teleport(position=(0, -5, 0)),
        lambda ground, car: ground.set_type("dynamic"),
        lambda ground, car: ground.children[0].resize(size=(0.1, 0.1, 0.1)),
        lambda ground, car: ground.set_collision_groups(CollisionGroups(membership=0)),
        lambda ground, car: ground.ignore_collisions(car),
    ],
)
@pytest.mark.parametrize("steps_asleep", [0, 30])
def test_a_sleeping_car_falls_when_its_ground_goes(gravity, edit, steps_asleep):
    ground, car = deck(type="static"), Vehicle()
    settle(gravity, car)
    gravity.step(steps_asleep)
    edit(ground, car)
    run(gravity, 0.3)
    assert car.position.y < -0.2


def test_a_sleeping_car_goes_with_ground_that_begins_to_crawl(gravity, parked):
    ground, car = parked
    ground.set_type("kinematic_velocity")
    ground.set_velocity(linear=(0.01, 0, 0))
    run(gravity, 5)
    assert car.position.x == near(0.05, 0.002)


def test_a_car_that_has_only_begun_to_roll_stays_awake(gravity):
    tilt = turn(X, 0.014)  # barely steeper than rolling resistance holds
    road(quaternion=tilt)
    car = Vehicle(quaternion=tilt)
    run(gravity, 10)
    assert car.speed == pytest.approx(10 * G * 0.002 * 1220 / (1220 + 4 * 1.4 / 0.3**2), rel=0.05)


def test_a_blow_that_wakes_a_car_does_not_drop_it(gravity, parked):
    _, car = parked
    box(position=(-2, 0.52, 0), gravity_scale=0, velocity=(5, 0, 0), size=(0.2, 0.2, 0.2))
    gravity.run_until(lambda: not car.is_sleeping, timeout=1)
    assert linear(car).y == near(0, 0.01)


def test_a_disabled_car_is_frozen(gravity):
    road()
    car = rolling(10)
    car.set_input(throttle=1)
    run(gravity, 1)
    car.set_enabled(False)
    before = car.rpm, car.speed, tuple(car.wheels[0].world_position)
    run(gravity, 1)
    assert (car.rpm, car.speed, tuple(car.wheels[0].world_position)) == before


def stopping_distance(world, material):
    RigidBody(type="static", material=material).add(PlaneCollider())
    car = rolling(20)
    car.set_input(brake=1)
    world.run_until(lambda: linear(car).z < 0.05, 60)
    return car.position.z


@pytest.mark.parametrize(("friction", "grip"), [(0.06, 0.12), (0.25, 0.5), (0.5, 1), (3, 1)])
def test_ground_without_a_known_surface_grips_by_its_friction(make_world, friction, grip):
    named = make_world()
    named.set_surfaces({"like": Surface(grip=grip)})
    expected = stopping_distance(named, PhysicsMaterial(surface="like"))
    assert expected == pytest.approx(20.5 / grip, rel=0.15)
    assert stopping_distance(make_world(), PhysicsMaterial(friction)) == near(expected, 0.05)
    with pytest.warns(PhysicsWarning, match="'mud'.*friction"):
        distance = stopping_distance(make_world(), PhysicsMaterial(friction, surface="mud"))
    assert distance == near(expected, 0.05)


@pytest.mark.parametrize("up", [*np.identity(3), *-np.identity(3)], ids=str)
def test_car_stands_against_gravity(make_world, up):
    world = make_world(gravity=-G * up)
    box(np.where(up, 1, 50), type="static", position=-0.5 * up)
    car = Vehicle()
    run(world, 2)
    assert car.up == ("z" if up[2] else "y")
    assert sum(loads(car)) == pytest.approx(car.mass * G, rel=0.01)
    assert car.position == near((0, 0, 0), 0.01)


@sweep(8)
@pytest.mark.parametrize("across_a_ditch", [False, True])
def test_wheels_stand_on_a_light_board(gravity, draw, across_a_ditch):
    thickness = draw(0.1, 0.03, 0.15)
    for z in (-2.5, 2.5) if across_a_ditch else ():
        box((9, 1, 1), type="static", position=(0, -0.5, z))
    if not across_a_ditch:
        road()
    board = box((3, thickness, 5.5), mass=draw(5, 0.2, 20), position=(0, thickness / 2, 0))
    car = Vehicle(position=(0, thickness, 0))
    settle(gravity, car, board)
    assert car.position.y == near(thickness)
    assert board.position == near((0, thickness / 2, 0))
    assert gravity.get_energy().potential == pytest.approx(
        G * sum(body.mass * body.world_center_of_mass.y for body in (car, board)), rel=1e-4
    )


@sweep(6)
def test_car_drives_over_a_light_board_without_flinging_it(gravity, draw):
    road()
    board = box((3, 0.05, 1), mass=draw(5, 0.5, 7), position=(0, 0.025, 6))
    car, heights = rolling(draw(3, 2, 8)), []
    gravity.on_after_step(lambda dt: heights.append(car.wheels[0].world_position.y))
    gravity.run_until(lambda: car.position.z > 10, 10)
    assert max(heights) == near(0.35, 0.02)
    assert board.position == near((0, 0.025, 6), 0.3)
    board.apply_impulse((0, board.mass, 0))
    assert linear(board).y == near(1, 0.05)
