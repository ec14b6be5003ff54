"""Sensors as nodes: their arguments, their copies and their files."""

import copy
import json
import math
import pickle

import numpy as np
import pytest
from support import X, ball, box, count_work, floor

from drawcall_physics import (
    BoxGeometry,
    DepthCamera,
    FormatError,
    Group,
    Imu,
    Lidar,
    Mesh,
    PhysicsWarning,
    Scene,
    StateError,
    ValidationError,
    load_gltf,
    save_gltf,
)
from drawcall_physics.formats.gltf.own_scene import digest
from drawcall_rapier import load_world

SENSORS = {"imu": Imu, "lidar": lambda **node: Lidar([X], **node), "camera": DepthCamera}
each_kind = pytest.mark.parametrize("make", SENSORS.values(), ids=SENSORS)


def rig():
    carrier = box(name="carrier", position=(0, 2, 0), spin=(1, 2, 3)).add(
        Imu(name="imu", position=(0.2, 0, 0), quaternion=(1, 2, 3, 4)),
        Lidar([(0, -1, 0), (1, -3, 0), (9, -1, 0)], 7, name="lidar", against="meshes"),
        DepthCamera((8, 6), 1.5, 30, name="camera"),
    )
    return Scene().add(floor().add(Mesh(BoxGeometry(50, 0.2, 50))), carrier)


def readings(top):
    imu, lidar, camera = map(top.find, SENSORS)
    assert (lidar.max_distance, lidar.against, len(lidar.directions)) == (7, "meshes", 3)
    assert (camera.size, camera.fov_y, camera.max_distance) == ((8, 6), 1.5, 30)
    return np.hstack([*imu.read(), lidar.read().distances, camera.read().ravel()]).tolist()


def saved_and_loaded(world, path):
    world.save(path)
    return load_world(path)


@pytest.mark.parametrize(
    "copied",
    [
        lambda world, path: pickle.loads(pickle.dumps(world)),
        lambda world, path: copy.deepcopy(world),
        saved_and_loaded,
    ],
    ids=["pickle", "deepcopy", "save"],
)
def test_copy_of_a_world_reads_the_same(gravity, tmp_path, copied):
    rig()
    gravity.step(5)
    expected = readings(gravity)
    with copied(gravity, tmp_path / "game.world") as other:
        assert readings(other) == expected
        for world in gravity, other:
            world.step(5)
        assert readings(other) == readings(gravity) != expected


def test_clone_reads_the_same_in_its_own_world(make_world):
    make_world()
    scene = rig()
    expected, twin = readings(scene), scene.clone(world=make_world())
    scene.dispose()
    assert readings(twin) == expected


def test_end_of_a_play_puts_them_back(gravity):
    scene = rig()
    expected = readings(scene)
    gravity.begin_play()
    gravity.step(5)
    scene.find("lidar").dispose()
    scene.find("camera").position = X
    gravity.end_play()
    assert readings(scene) == expected


def test_gltf_keeps_them_and_warns_of_other_programs(make_world, tmp_path):
    make_world()
    scene, path = rig(), tmp_path / "rig.gltf"
    with pytest.warns(PhysicsWarning, match="a sensor is saved as a plain node"):
        save_gltf(scene, path)
    make_world()
    assert readings(load_gltf(path)) == pytest.approx(readings(scene), rel=1e-6)


@pytest.mark.parametrize("fields", [{"size": [0, 9]}, {"fov_y": 4}, {"against": "x"}, {"lens": 1}])
def test_gltf_with_bad_settings_is_refused(void, tmp_path, fields):
    with pytest.warns(PhysicsWarning):
        save_gltf(rig(), path := tmp_path / "rig.gltf")
    root = json.loads(path.read_text())
    own = root["extensions"]["KHR_physics_rigid_bodies"]["extras"]["drawcall"]
    next(x for x in own["values"] if x["kind"] == "depth camera settings")["fields"] = fields
    own["digest"] = digest(root, own)
    path.write_text(json.dumps(root))
    with pytest.raises(FormatError, match=next(iter(fields))):
        load_gltf(path)


def test_they_change_neither_the_motion_nor_the_python_work_of_a_step(make_world):
    outcomes = []
    for has_sensors in True, False:
        world, scene = make_world(), rig()
        for name in () if has_sensors else SENSORS:
            scene.find(name).dispose()
        for _ in range(60):
            if has_sensors:
                readings(scene)
            world.step()
        outcomes.append((world.checksum(), count_work(world.step)))
    assert outcomes[0] == outcomes[1]


@each_kind
def test_read_needs_a_live_body_and_its_own_switch(void, make):
    sensor, shelf = make(name="eye"), Group(name="shelf")
    with pytest.raises(ValidationError, match="eye: it is below no body"):
        sensor.read()
    body = ball().add(shelf.add(sensor))
    shelf.set_enabled(False)
    with pytest.raises(StateError, match=r"eye: .*shelf is switched off"):
        sensor.read()
    shelf.set_enabled(True)
    body.set_enabled(False)
    sensor.read()
    body.dispose()
    with pytest.raises(StateError, match="disposed"):
        sensor.read()


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: Lidar([]), ValidationError, "from 1 to"),
        (lambda: Lidar(X), ValidationError, r"shape \(N, 3\)"),
        (lambda: Lidar([X, (0, 0, 0)]), ValidationError, "row 1 is zero"),
        (lambda: Lidar([(math.nan, 0, 0)]), ValidationError, "finite"),
        (lambda: Lidar(None), TypeError, "directions"),
        (lambda: Lidar([X], -1), ValidationError, "max_distance"),
        (lambda: Lidar([X], against="walls"), ValidationError, "against"),
        (lambda: DepthCamera((0, 4)), ValidationError, "size"),
        (lambda: DepthCamera((4.5, 4)), TypeError, "size"),
        (lambda: DepthCamera((4, 10**6)), ValidationError, "size"),
        (lambda: DepthCamera(fov_y=60), ValidationError, "fov_y"),
        (lambda: DepthCamera(max_distance=math.nan), ValidationError, "max_distance"),
        (lambda: setattr(DepthCamera(), "size", (2, 2)), StateError, "constructor"),
        (lambda: setattr(Lidar([X]), "max_distance", 2), StateError, "constructor"),
    ],
)
def test_bad_argument_is_refused(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_directions_are_copied_and_read_as_units():
    given = np.array([[0.0, 3, 4]])
    lidar = Lidar(given)
    given[:] = 1
    assert lidar.directions == pytest.approx(np.array([[0, 0.6, 0.8]]))
    with pytest.raises(ValueError, match="read-only"):
        lidar.directions[0, 0] = 1
