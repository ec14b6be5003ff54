"""The file of a saved world: its layout, damage to it, and failures to write it."""

import json
import os
import signal
import struct
import subprocess
import sys
import tracemalloc
import zlib

import numpy as np
import pytest
from fabrics import deformable, hang
from formats.figures import Figure, snake
from releases import everything
from releases.test_stored_files import assert_holds
from robots import crane
from state.test_format import sections
from support import box

from drawcall_physics import (
    DepthCamera,
    FormatError,
    Imu,
    Lidar,
    PhysicsWarning,
    get_default_world,
    load_ragdoll,
)
from drawcall_rapier import load_world

pytestmark = pytest.mark.filterwarnings("ignore:.*world.surfaces")


def sealed(head, *others, version=1):
    parts = json.dumps(head).encode(), *others
    body = b"DRAWSAVE" + struct.pack("<I", version)
    body += b"".join(struct.pack("<Q", len(part)) + part for part in parts)
    return body + struct.pack("<I", zlib.crc32(body))


@pytest.fixture
def world(make_world):
    world = make_world(**everything.OPTIONS)
    everything.play(world, everything.build())
    world.user_data = {"level": 3, "seen": [np.arange(3), b"x", world.find("crate")]}
    return world


@pytest.fixture
def path(world, tmp_path):
    world.save(tmp_path / "game.world")
    return tmp_path / "game.world"


def opened(path):
    head, *others = sections(path.read_bytes())
    return json.loads(head), *others


def assert_refused(path, world, words=""):
    with pytest.raises(FormatError, match=f"{path.name}: .*{words}"):
        load_world(path)
    assert get_default_world() is world


def test_stored_names_never_change(path):
    """docs/saved-world-format.md lists them. A new trait needs a default for older files."""
    traits = {table["class"]: set(table["traits"]) for table in opened(path)[0]["nodes"]}
    node = {"name", "local", "visible", "is_on", "disposed", "parent_number"}
    owner = node | {"id", "first_name", "settings", "pinned", "driven"}
    body = owner | {"ignored_ids", "reset_pose", "reset_velocity", "mounted"}
    joint = node | {"id", "first_name", "settings", "body0", "body1", "leader", "axis", "alignment"}
    joint |= {"positioned", "cloned_at", "start_angle", "starts_broken", "held_drives"}
    expected = {
        "Scene": node,
        "Mesh": node | {"geometry", "color", "texture", "collide"},
        "BoxCollider": node | {"form", "settings"},
        "Wheel": node | {"index"},
        "Trigger": owner,
        "RigidBody": body,
        "Character": body | {"controls", "capsule"},
        "Vehicle": body | {"controls", "definition", "up", "aids", "wheels"},
        "RevoluteJoint": joint,
    }
    assert {name: traits[name] for name in expected} == expected


def test_stored_names_of_a_ragdoll_never_change(void, tmp_path):
    load_ragdoll(Figure(tmp_path, snake(2)).write())
    void.save(tmp_path / "game.world")
    [table] = (x for x in opened(tmp_path / "game.world")[0]["nodes"] if x["class"] == "Ragdoll")
    own = {"bone_names", "carriers", "rest_matrices", "limbs", "bodies", "joints"}
    node = {"name", "local", "visible", "is_on", "disposed", "parent_number"}
    assert set(table["traits"]) == own | node


def test_stored_names_of_an_articulation_never_change(void, tmp_path):
    crane(self_collision=False)
    void.save(tmp_path / "game.world")
    head = opened(tmp_path / "game.world")[0]
    [table] = (x for x in head["nodes"] if x["class"] == "Articulation")
    node = {"name", "local", "visible", "is_on", "disposed", "parent_number"}
    assert set(table["traits"]) == node | {"id", "first_name", "settings"}
    [stored] = (x for x in head["values"] if x["kind"] == "articulation settings")
    assert stored["fields"] == {"self_collision": False}


def test_stored_names_of_deformables_never_change(void, tmp_path):
    hang(1, tear_force=90)
    deformable("cloth"), deformable("cube")
    void.save(tmp_path / "game.world")
    head = opened(tmp_path / "game.world")[0]
    traits = {table["class"]: set(table["traits"]) for table in head["nodes"]}
    member = {"name", "local", "visible", "is_on", "disposed", "parent_number"}
    member |= {"id", "first_name", "settings"}
    starts = {f"start_{x}" for x in ("positions", "velocities", "forces", "impulses", "tears")}
    shared = member | starts | {"color", "texture", "ignored_ids", "frame"}
    assert traits["Rope"] == shared | {"points", "segments"}
    assert traits["Cloth"] == traits["SoftBody"] - {"cell_size"} == shared | {"geometry"}
    assert traits["Attachment"] == member | {"body", "deformable", "particles", "anchors"}
    stored = [x["fields"] for x in head["values"] if x["kind"] == "deformable settings"]
    assert {"drag": 1, "tear_force": 90, "mass": 0.2} in stored


def test_stored_names_of_sensors_never_change(void, tmp_path):
    box().add(Imu(), Lidar([(1, 0, 0)], 5, against="meshes"))
    box().add(DepthCamera((2, 2), 1, 5, against="meshes"))
    void.save(tmp_path / "game.world")
    head = opened(tmp_path / "game.world")[0]
    traits = {table["class"]: set(table["traits"]) for table in head["nodes"]}
    node = {"name", "local", "visible", "is_on", "disposed", "parent_number"}
    assert traits["Imu"] == node
    assert traits["Lidar"] == traits["DepthCamera"] == node | {"settings"}
    fields = {value["kind"]: set(value.get("fields", ())) for value in head["values"]}
    assert fields["lidar settings"] == {"directions", "max_distance", "against"}
    assert fields["depth camera settings"] == {"size", "fov_y", "max_distance", "against"}


def test_another_build_rebuilds_it_whole_with_a_warning(world, path):
    head, arrays, motion, _ = opened(path)
    head["world"]["build"] = "rapier 0.1"
    path.write_bytes(sealed(head, arrays, motion, b"of no use to this build"))
    with pytest.warns(PhysicsWarning, match="another build"):
        loaded = load_world(path)
    with loaded:
        assert_holds(*(everything.describe(one.find("everything")) for one in (loaded, world)))
        for one in world, loaded:
            one.step(6)
        for body, other in zip(world.bodies, loaded.bodies, strict=True):
            assert body.world_position == pytest.approx(other.world_position, abs=0.005), body.path


def test_any_cut_or_changed_byte_is_refused(world, path):
    data, rng = path.read_bytes(), np.random.default_rng(0)
    for at in [*range(30), *rng.integers(len(data), size=60), *range(len(data) - 6, len(data))]:
        for damaged in data[:at], data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]:
            path.write_bytes(damaged)
            assert_refused(path, world)


def test_other_files_are_told_apart(world, path):
    head, *others = opened(path)
    for data, words in [
        (world.snapshot(), "but a snapshot"),
        (b"cos\nsystem\n(S'true'\ntR.", "not a saved world"),
        (sealed(head, *others, version=2), "Upgrade"),
    ]:
        path.write_bytes(data)
        assert_refused(path, world, words)
    with pytest.raises(FileNotFoundError):
        load_world(path.with_name("none"))


@pytest.mark.parametrize("start", [b"", None], ids=["zeros", "a save with a long tail"])
def test_huge_file_is_refused_without_being_read(world, path, start):
    path.write_bytes(path.read_bytes() if start is None else start)
    os.truncate(path, 2**33)
    tracemalloc.start()
    assert_refused(path, world)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize("key", ["class", "subclass", "kind"])
@pytest.mark.parametrize("name", ["this", "tabnanny.check", "load_gltf", "Viewer", "Pose"])
def test_nothing_that_it_names_is_imported(world, path, key, name):
    head, *others = opened(path)
    (head["values"] if key == "kind" else head["nodes"])[-1][key] = name
    path.write_bytes(sealed(head, *others))
    assert_refused(path, world)
    assert not {"this", "tabnanny"} & sys.modules.keys()


def spots(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list):
            yield from spots(value)


@pytest.mark.parametrize("seed", range(3 * int(os.environ.get("DRAWCALL_SWEEP", "1"))))
def test_contents_that_were_rewritten_with_their_checksum_raise_nothing_else(path, seed):
    rng, outcomes = np.random.default_rng(seed), set()
    original = path.read_bytes()
    for _ in range(40):
        path.write_bytes(original)
        head, *others = opened(path)
        every = list(spots(head))
        holder, key = every[rng.integers(len(every))]
        holder[key] = [None, -1, 10**12, 0.5, "x", [], {}, {"value": 0}][rng.integers(8)]
        path.write_bytes(sealed(head, *others))
        try:
            load_world(path).dispose()
            outcomes.add("loaded")
        except (FormatError, PhysicsWarning):
            outcomes.add("refused")
    assert "refused" in outcomes


KILLED = """
import os, signal, sys
from drawcall_rapier import load_world
world = load_world(sys.argv[1])
world.step()
setattr(os, sys.argv[2], lambda *arguments: os.kill(os.getpid(), signal.SIGKILL))
world.save(sys.argv[1])
"""


@pytest.mark.parametrize("moment", ["fsync", "replace"])
def test_killed_save_leaves_the_old_file_whole(path, moment):
    old = path.read_bytes()
    ended = subprocess.run([sys.executable, "-c", KILLED, path, moment], capture_output=True)
    assert (ended.returncode, path.read_bytes()) == (-signal.SIGKILL, old)


def test_failed_save_leaves_the_old_file_whole_and_no_other(world, path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    old = path.read_bytes()
    box()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=path.name):
        world.save(path)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], old)
