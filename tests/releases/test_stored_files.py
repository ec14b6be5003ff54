"""What each release stored opens whole: every read gives what that release gave."""

import json
import struct
import warnings
import zlib

import pytest
from releases.everything import OPTIONS, SCENE_FILES, build, describe, describe_world, write
from state.test_format import sections
from support import DATA, linear, near, run

import drawcall_physics as dp
from drawcall_physics import CollisionGroups, PhysicsWarning, load_gltf
from drawcall_rapier import load_world

RELEASED = sorted(folder.name for folder in (DATA / "released").iterdir())
NEXT = "next"  # what this build would store, so that the writer is known to work before a release
SINCE_0_2 = [name for name in (*RELEASED, NEXT) if name != "0.1.0"]

releases = pytest.mark.parametrize("folder", [*RELEASED, NEXT], indirect=True)
releases_since_0_2 = pytest.mark.parametrize("folder", SINCE_0_2, indirect=True)


@pytest.fixture(scope="module")
def unreleased(tmp_path_factory):
    write(folder := tmp_path_factory.mktemp(NEXT))
    return folder


@pytest.fixture
def folder(request):
    if request.param == NEXT:
        return request.getfixturevalue("unreleased")
    return DATA / "released" / request.param


def assert_holds(found, stored, where="reads"):
    """Later releases may tell more, such as a new field of a material, but nothing else."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(found[key], value, f"{where}[{stored.get('name', '')}].{key}")
    elif isinstance(stored, list):
        assert len(found) == len(stored), where
        for mine, theirs in zip(found, stored, strict=True):
            assert_holds(mine, theirs, where)
    elif isinstance(stored, float):
        assert found == pytest.approx(stored, rel=1e-5, abs=1e-5), where
    else:
        assert found == stored, where


def reads(folder):
    return {"edition": 1} | json.loads((folder / "everything.json").read_text())


def of_another_build(path):
    """A snapshot or a saved world without the engine's bytes, so that only its rows can serve."""
    data = path.read_bytes()
    head, objects, motion, _ = sections(data)
    head = json.loads(head)
    head.get("world", head)["build"] = "rapier 0.1"
    parts = json.dumps(head).encode(), objects, motion, b""
    body = data[:12] + b"".join(struct.pack("<Q", len(part)) + part for part in parts)
    return body + struct.pack("<I", zlib.crc32(body))


@pytest.fixture
def restored(make_world, folder):
    world, scene = make_world(**OPTIONS), build(reads(folder)["edition"])
    with pytest.warns(PhysicsWarning, match="another build"):
        world.restore(of_another_build(folder / "everything.snapshot"))
    return world, scene


@pytest.fixture
def loaded(folder, tmp_path):
    (path := tmp_path / "old.world").write_bytes(of_another_build(folder / "everything.world"))
    with pytest.warns(PhysicsWarning, match="another build"):
        world = load_world(path)
    with world:
        yield world, world.find("everything")


def assert_every_read(world, scene, stored):
    assert_holds(describe_world(world), stored["world"])
    assert_holds(describe(scene, stored.get("edition", 1)), stored["snapshot"])


def assert_edition_2_runs(world, scene):
    """A quarter of a second on, all that was driven, tied or pushed still is."""
    find = scene.find
    luggage, walker = find("luggage").position.x, find("walker").position.x
    run(world, 0.25)
    assert find("luggage").position.x == near(luggage + 0.5 * 0.25, 0.01)  # the belt
    assert find("walker").position.x == near(walker + 0.25, 0.03)  # it may have to gather speed
    assert find("follower").get_state().velocity == near(0.1 * 4, 0.02)  # the gear
    assert find("pulley").get_state().slack == near(0, 0.01)
    # 4 kg at 1.1 m pull the boom down by 0.02 rad, against 2000 N·m/rad.
    assert find("crane").get_positions() == near((0.4 - 0.02, -0.2), 0.01)
    assert find("weight").position.y == near(3.9, 0.02)
    assert len(find("rag").get_positions()) > 25  # torn, so with more than its 5 × 5 particles
    assert len(find("thread").get_positions()) > 5
    assert find("lidar").read().distances[0] == near(2.9, 0.01)


@releases
def test_snapshot_brings_back_every_read(restored, folder):
    assert_every_read(*restored, reads(folder))


@releases_since_0_2
def test_snapshot_runs_on(restored):
    assert_edition_2_runs(*restored)


@releases
def test_snapshot_brings_back_what_no_read_shows(restored):
    world, scene = restored
    find = scene.find
    speed, height = find("car").speed, find("hero").position.y

    world.step()
    assert linear(find("damped")).z == near(6e4 / 1000 / 120, 0.01)  # the pending force
    assert find("parcel").world_position == near((10, 64, 0))  # its carrier's target

    run(world, 0.25)
    assert find("car").speed > speed + 0.2  # the throttle
    airborne = world.time - 2
    assert find("hero").position.y == near(height + 3 * airborne - 4.5 * airborne**2, 0.03)
    assert find("crate").is_sleeping

    find("locked").set_gravity_scale(0)
    find("locked").set_velocity((0, 0, 0))
    find("swept").set_velocity((0, -2, 0))
    find("swept").teleport(position=find("locked").local_to_world((0, 1.1, 0)))
    run(world, 0.25)
    assert linear(find("locked")) == near((0, 0, 0))  # the two ignore each other

    world.reset()
    assert find("tensor").position == near((0, 50, 10))
    assert linear(find("tensor")) == near((1, 2, 3))


@releases_since_0_2
def test_saved_world_brings_back_every_read_and_runs(loaded, folder):
    world, scene = loaded
    assert_every_read(world, scene, reads(folder))
    world.step()
    assert linear(scene.find("damped")).z == near(6e4 / 1000 / 120, 0.01)  # the pending force
    assert_edition_2_runs(world, scene)


def test_first_saved_world_brings_back_every_read_and_runs():
    path = DATA / "version_1.world"
    stored = json.loads(path.with_suffix(".json").read_text())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*another build", PhysicsWarning)
        world = load_world(path)
    with world:
        assert_every_read(world, world.find("everything"), stored)
        world.step()
        assert linear(world.find("damped")).z == near(6e4 / 1000 / 120, 0.01)  # the pending force


def taken_groups(described):
    """Takes the collision groups out of a description, in order."""
    if isinstance(described, dict):
        own = described.pop("collision_groups", None)
        return [own] * bool(own) + taken_groups(list(described.values()))
    parts = described if isinstance(described, list) else ()
    return [groups for part in parts for groups in taken_groups(part)]


def meetings(groups):
    return [bool(one["membership"] & other["filter"]) for one in groups for other in groups]


@pytest.mark.parametrize("folder", ["0.1.0"], indirect=True)
def test_first_gltf_brings_back_every_read_and_runs(gravity, folder):
    scene = load_gltf(folder / "everything.glb")
    found, stored = describe(scene), reads(folder)["gltf"]
    # Release 0.1.0 numbered the groups anew as it loaded; what counts is who meets whom.
    assert meetings(taken_groups(found)) == meetings(taken_groups(stored))
    assert_holds(found, stored)
    assert scene.find("crate box").collision_groups == CollisionGroups(1 << 31)

    run(gravity, 1)

    assert scene.find("crate").world_position.y == near(0.2)
    assert scene.find("weld load").world_position == near((0, 20, 20))
    assert scene.find("hinge").get_state().velocity == near(8, 0.5)


@releases_since_0_2
@pytest.mark.parametrize("suffix", SCENE_FILES)
def test_scene_file_brings_back_every_read_and_runs(folder, make_world, suffix):
    world, stored = make_world(**OPTIONS), reads(folder)
    scene = SCENE_FILES[suffix][1](folder / f"everything{suffix}")
    assert_holds(describe(scene, stored["edition"]), stored[suffix])
    assert_edition_2_runs(world, scene)


def test_next_release_stores_every_kind_of_node(unreleased):
    classes = (getattr(dp, name) for name in dp.__all__)
    kinds = {kind for kind in classes if isinstance(kind, type) and issubclass(kind, dp.Node)}
    kinds -= {dp.Node, dp.Collider, dp.Joint, dp.Deformable}  # bases
    stored = {node["class"] for node in reads(unreleased)["snapshot"]}
    assert {kind.__name__ for kind in kinds} <= stored
