"""What each release stored opens whole: every read gives what that release gave."""

import json
import warnings

import pytest
from releases.everything import OPTIONS, build, describe, describe_world
from support import DATA, linear, near, run

from drawcall_physics import CollisionGroups, PhysicsWarning, load_gltf
from drawcall_rapier import load_world

releases = pytest.mark.parametrize(
    "folder", sorted((DATA / "released").iterdir()), ids=lambda folder: folder.name
)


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
    return json.loads((folder / "everything.json").read_text())


@pytest.fixture
def restored(make_world, folder):
    world, scene = make_world(**OPTIONS), build()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*another build", PhysicsWarning)
        world.restore((folder / "everything.snapshot").read_bytes())
    return world, scene


@releases
def test_snapshot_brings_back_every_read(restored, folder):
    world, scene = restored
    assert_holds(describe_world(world), reads(folder)["world"])
    assert_holds(describe(scene), reads(folder)["snapshot"])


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


@pytest.mark.parametrize("path", sorted(DATA.rglob("*.world")), ids=lambda path: path.name)
def test_saved_world_brings_back_every_read_and_runs(path):
    stored = json.loads(path.with_suffix(".json").read_text())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*another build", PhysicsWarning)
        world = load_world(path)
    with world:
        assert_holds(describe_world(world), stored["world"])
        assert_holds(describe(world.find("everything")), stored["snapshot"])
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


@releases
def test_gltf_brings_back_every_read_and_runs(gravity, folder):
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
