"""ArticulationBatch does to each robot what the robot's own calls do."""

import math
import pickle

import numpy as np
import pytest
from robots import carriage, pendulum
from support import G, X, Y, box, floor, near
from sweeps import sweep

from drawcall_physics import (
    ArticulationBatch,
    DepthCamera,
    Group,
    Imu,
    Lidar,
    StateError,
    ValidationError,
    step_worlds,
)

NAMES = "hinge0", "hinge1", "hinge2"


@pytest.fixture
def make_batch(make_world):
    """Three triple pendulums of different masses, in worlds of their own."""

    def make(prepared=(0, 1, 2)):
        robots = []
        for index in range(3):
            world = make_world()
            floor()
            robots.append(pendulum(3, mass=1 + index, height=4 + index, limits=(-2, 2)))
            robots[-1].links["rod2"].add(
                Imu(name="imu", position=(0.5, 0, 0)),
                Lidar([(0, -1, 0), Y], name="lidar"),
                DepthCamera((4, 3), name="camera", quaternion=(-1, 0, 0, 1)),
            )
            if index in prepared:
                world.update(0)
        return ArticulationBatch(robots)

    return make


def step(batch, count):
    step_worlds([robot.world for robot in batch.articulations], count)


def stacked(batch, read):
    return np.array([np.array(read(robot)) for robot in batch.articulations])


@pytest.mark.parametrize("prepared", [(), (1,), (0, 1, 2)])
@sweep(3)
def test_writes_and_reads_equal_those_of_each_robot(make_batch, draw, prepared):
    batch, twins = make_batch(prepared), make_batch(prepared)
    joints = draw.rng.permutation(NAMES)[: draw.count(2, 1, 3)].tolist()
    calls = {
        "set_state": ("positions", "velocities"),
        "set_gains": ("stiffness", "damping", "max_force"),
        "set_targets": ("positions", "velocities", "efforts"),
    }
    for call, names in calls.items():
        low, high = (10, 90) if call == "set_gains" else (-1, 1)
        tables = {name: draw.rng.uniform(low, high, (3, len(joints))) for name in names}
        getattr(batch, call)(**tables, joints=joints)
        for row, twin in enumerate(twins.articulations):
            getattr(twin, call)(**{name: x[row] for name, x in tables.items()}, joints=joints)

    for count in 0, 20:
        for read in "get_positions", "get_velocities", "get_efforts":
            expected = [getattr(twin, read)(joints) for twin in twins.articulations]
            assert getattr(batch, read)(joints).tolist() == np.array(expected).tolist()
        for one in batch, twins:
            step(one, count)
    assert batch.get_efforts(joints).any()
    batch.clear_targets(joints)
    assert not batch.get_efforts().any()


@pytest.mark.parametrize(
    "given", [0.5, [0.1, 0.2, 0.3], [[0.1, 0.2, 0.3]], [[0.1], [0.2], [0.3]], np.identity(3)]
)
def test_arguments_broadcast(make_batch, given):
    batch = make_batch()
    batch.set_state(positions=given)
    assert batch.get_positions() == near(np.broadcast_to(given, (3, 3)), 1e-6)


def test_drives_show_what_the_batch_has_set(make_batch):
    batch = make_batch()
    batch.set_gains(stiffness=[[1], [2], [3]])
    batch.set_targets(positions=0.25)
    drives = [robot.joints["hinge1"].drive for robot in batch.articulations]
    assert [(one.stiffness, one.target.position) for one in drives] == [
        (k, 0.25) for k in (1, 2, 3)
    ]


@pytest.mark.parametrize("prepared", [(), (0, 1, 2)])
def test_link_poses_and_velocities_follow_from_the_coordinates(make_batch, prepared):
    batch, angles, rates = make_batch(prepared), np.array([0.3, -0.7, 1.1]), np.array([1, 2, -3])
    batch.set_state(angles[:, None], rates[:, None], joints=["hinge0"])
    cos, sin, zero = np.cos(angles), np.sin(angles), np.zeros(3)
    poses = [2.5 * cos, 2.5 * sin + (4, 5, 6), zero, zero, zero, np.sin(angles / 2)]
    assert batch.get_link_poses("rod2") == near(np.transpose([*poses, np.cos(angles / 2)]), 1e-5)
    twists = [-2.5 * sin * rates, 2.5 * cos * rates, zero, zero, zero, rates]
    link = batch.articulations[1].links["rod2"]
    assert batch.get_link_velocities(link) == near(np.transpose(twists), 1e-5)


def test_contact_forces_bear_each_robots_weight_in_one_world(earth):
    masses = 1, 2, 5
    batch = ArticulationBatch(carriage(m, "y", position=(m, 0.1, 0)) for m in masses)
    earth.step(60)
    expected = np.array([[[0, mass * G, 0]] for mass in masses])
    assert batch.get_contact_forces() == pytest.approx(expected, rel=0.01, abs=1e-3)


@pytest.mark.parametrize("prepared", [(), (1,), (0, 1, 2)])
def test_sensors_read_as_each_does_alone(make_batch, prepared):
    batch = make_batch(prepared)
    assert batch.read("lidar").distances[:, 0] == near([4, 5, 6], 1e-5)
    for count in 0, 9:
        for field, rows in batch.read("imu")._asdict().items():
            assert (
                rows == [getattr(r.find("imu").read(), field) for r in batch.articulations]
            ).all()
        for field, rows in vars(batch.read("lidar")).items():
            assert (
                rows == [vars(r.find("lidar").read())[field] for r in batch.articulations]
            ).all()
        depths = batch.read("camera")
        assert (depths.shape, depths.dtype) == ((3, 3, 4), np.float32)
        assert (depths == stacked(batch, lambda robot: robot.find("camera").read())).all()
        step(batch, count + 5)


def test_sensor_may_be_mirrored_in_some_robots_only(make_batch):
    batch = make_batch()
    batch.articulations[1].find("lidar").scale = 1, -1, 1
    expected = np.array([[4, math.inf], [math.inf, 5], [6, math.inf]])
    assert batch.read("lidar").distances == near(expected, 1e-5)


def test_sensors_are_found_anew_after_an_edit(make_batch):
    batch = make_batch()
    batch.read("lidar")
    robot = batch.articulations[2]
    robot.find("lidar").dispose()
    with pytest.raises(ValidationError, match=r"no sensors named 'lidar'.*'imu', 'camera'"):
        batch.read("lidar")
    robot.links["rod0"].add(other := Lidar([X], name="lidar"))
    with pytest.raises(ValidationError, match="rod0/lidar: its kind or its settings differ"):
        batch.read("lidar")
    other.name = "imu"
    with pytest.raises(ValidationError, match="2 sensors named 'imu'"):
        batch.read("imu")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda b: b.set_state(positions=[[0.1], [0.1], [9]]), ValidationError, "limits"),
        (lambda b: b.set_state(positions=np.ones((2, 3))), ValidationError, r"\(3, 3\)"),
        (lambda b: b.set_state(velocities=[1, 2]), ValidationError, "shape"),
        (lambda b: b.set_state(1, math.nan), ValidationError, "velocities"),
        (lambda b: b.set_targets([[0], [0], [1]], efforts=5), ValidationError, "stiffness"),
        (lambda b: b.set_gains(damping=[[1], [1], [-1]]), ValidationError, "damping"),
        (lambda b: b.get_positions(["hinge9"]), ValidationError, "hinge9"),
        (lambda b: b.get_link_poses("rod9"), ValidationError, "rod9"),
        (lambda b: b.get_link_poses(box()), ValidationError, "none of its links"),
        (lambda b: b.read(3), TypeError, "sensor_name"),
    ],
)
@pytest.mark.parametrize("prepared", [(), (0, 1, 2)])
def test_refused_call_changes_no_robot(make_batch, call, error, words, prepared):
    batch = make_batch(prepared)
    with pytest.raises(error, match=words):
        call(batch)
    assert not np.any([batch.get_positions(), batch.get_velocities(), batch.get_efforts()])


def test_robots_must_be_alike_distinct_and_alive(void):
    first, second = pendulum(2), pendulum(2, height=5)
    for robots, error, words in [
        ([], ValidationError, "one or more"),
        ([first, first], ValidationError, "only once"),
        ([first, pendulum(3, height=9)], ValidationError, "differ"),
        ([first, Group()], TypeError, "Articulation"),
        (first, TypeError, "list"),
    ]:
        with pytest.raises(error, match=words):
            ArticulationBatch(robots)
    batch = ArticulationBatch([first, second])
    void.step()
    batch.get_positions()
    second.dispose()
    with pytest.raises(StateError, match="disposed"):
        batch.get_positions()


@pytest.mark.parametrize("how", ["reset", "restore", "play"])
def test_batch_outlasts_a_rewind(make_batch, how):
    batch = make_batch()
    world = batch.articulations[1].world
    saved = world.begin_play() if how == "play" else world.snapshot()
    step(batch, 20)
    batch.read("imu")
    {"reset": world.reset, "restore": lambda: world.restore(saved), "play": world.end_play}[how]()
    assert batch.get_positions().any(axis=1).tolist() == [True, False, True]
    assert batch.read("imu").angular_velocity.any(axis=1).tolist() == [True, False, True]


def test_pickle_takes_the_worlds_along(make_batch):
    batch = make_batch()
    step(batch, 5)
    other = pickle.loads(pickle.dumps(batch))
    for one in batch, other:
        step(one, 5)
    assert (other.get_positions() == batch.get_positions()).all()
    assert (other.read("imu").acceleration == batch.read("imu").acceleration).all()
