"""Recordings, as Pixar's library plays them."""

from contextlib import nullcontext

import numpy as np
import pytest
from formats.usd_files import findings, saved
from pxr import Usd, UsdGeom
from support import G, cube_mesh, near, pile
from sweeps import sweep

from drawcall_physics import (
    BoxGeometry,
    CapsuleGeometry,
    Group,
    Mesh,
    PhysicsWarning,
    RigidBody,
    Scene,
    SphereGeometry,
    StateError,
    ValidationError,
    Vehicle,
    load_usd,
    record_usd,
)

CORNERS = np.array([(0, 0, 0, 1), (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)])


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run.usdc"


def corners(mesh):
    """A box's prim has its size as scale."""
    size = [getattr(mesh.geometry, x) for x in ("width", "height", "depth")] if is_box(mesh) else ()
    return (CORNERS * (*(size or (1, 1, 1)), 1)) @ np.asarray(mesh.matrix_world)


def is_box(mesh):
    return isinstance(mesh.geometry, BoxGeometry)


def played(prim, time):
    return CORNERS @ np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(time))


def shapes(stage):
    return {prim.GetName(): prim for prim in stage.Traverse() if prim.IsA(UsdGeom.Gprim)}


def shows(prim, time):
    return UsdGeom.Imageable(prim).ComputeVisibility(time) != "invisible"


@sweep(4)
@pytest.mark.parametrize("suffix", [".usda", ".usdz"])
def test_each_sample_is_where_the_run_was(earth, file, draw, suffix):
    every, geometries = (
        draw.count(1, 2, 5),
        (BoxGeometry(1, 2, 0.5), CapsuleGeometry(), cube_mesh()),
    )
    holder = Group(position=(draw(0, -500, 500), 0, 0), scale=draw(1, 0.5, 2), name="bodies")
    for index in range(6):
        mesh = Mesh(
            geometries[index % 3], name=f"m{index}", quaternion=draw.turn(), scale=(1, -1, 1)
        )
        body = RigidBody(position=(0, 2 + 3 * index, 0), quaternion=draw.turn())
        holder.add(body.add(Group(scale=(1, draw(1, 0.5, 2), 1)).add(mesh)))
        body.set_velocity(angular=draw.rng.normal(size=3) * 9)
    car = Vehicle(position=(20, 0, 0))
    car.wheels[0].add(Mesh(SphereGeometry(0.3), name="tyre"))
    car.set_input(throttle=1, steering=0.5)
    scene, path = Scene().add(holder, car), file.with_suffix(suffix)
    meshes = [node for node in scene.traverse() if isinstance(node, Mesh)]
    with record_usd(scene, path, every=every):
        truth = [list(map(corners, meshes))]
        for _ in range(30):
            earth.step(every)
            truth.append(list(map(corners, meshes)))
        assert not path.exists()
    stage = Usd.Stage.Open(str(path))
    assert (stage.GetStartTimeCode(), stage.GetEndTimeCode()) == (0, 30)
    assert stage.GetTimeCodesPerSecond() == pytest.approx(60 / every)
    prims = shapes(stage)
    found = [[played(prims[mesh.name], time) for mesh in meshes] for time in range(31)]
    assert np.abs(np.subtract(found, truth)).max() < 1e-4
    assert np.abs(np.subtract(truth[-1], truth[0])).max(axis=(1, 2)).min() > 0.1
    assert findings(path) == []


def test_it_has_no_physics_and_the_names_of_a_save(make_world, file):
    world = make_world(gravity=(0, 0, -G))
    bodies = (RigidBody(name=x).add(Mesh(BoxGeometry())) for x in ("a b", "twin", "twin"))
    scene = Scene(name="yard").add(Group(name="twin"), *bodies)
    with record_usd(scene, file):
        world.step()
    stage, still = (
        Usd.Stage.Open(str(x)) for x in (file, saved(scene, file.with_name("still.usda")))
    )
    assert UsdGeom.GetStageUpAxis(stage) == "Z"
    assert "hysics" not in stage.GetRootLayer().ExportToString()
    paths = [
        [
            x.GetPath()
            for x in one.Traverse()
            if x.IsA(UsdGeom.Cube) and "physics" not in str(x.GetPropertyNames())
        ]
        for one in (stage, still)
    ]
    assert paths[0] == paths[1]
    assert len(paths[0]) == 3
    with pytest.warns(PhysicsWarning, match="animation is left out"):
        assert len(load_usd(file).find("yard").children) == 4  # with its looks


def test_meshes_may_come_go_hide_and_change_parents_and_looks(gravity, file):
    falling = RigidBody(mass=1, inertia=1, name="falling")
    gone, blinks, handed, late, changes = meshes = [
        Mesh(SphereGeometry(), name=name, position=(n, 0, 0), collide=False, color="#fff")
        for n, name in enumerate(("gone", "blinks", "handed", "late", "changes"))
    ]
    shelf = Group(position=(0, 5, 0), scale=2).add(gone, handed)
    scene = Scene().add(shelf, falling.add(blinks), changes)
    script = {
        2: lambda: scene.add(late),
        3: lambda: (falling.attach(handed), shelf.dispose()),
        4: lambda: setattr(blinks, "visible", False),
        5: lambda: setattr(changes, "geometry", BoxGeometry()),
        6: lambda: setattr(blinks, "visible", True),
        7: lambda: setattr(late, "position", (9, 9, 9)),
    }
    with record_usd(scene, file):
        truth = [list(map(corners, meshes[1:4]))]
        for step in range(1, 9):
            script.get(step, tuple)()
            gravity.step()
            truth.append(list(map(corners, meshes[1:4])))
    stage = Usd.Stage.Open(str(file))
    prims = shapes(stage)
    assert {name: "".join("-#"[shows(x, t)] for t in range(9)) for name, x in prims.items()} == {
        "gone": "###------",
        "blinks": "####--###",
        "handed": "#########",
        "late": "--#######",
        "shape": "#####----",
        "shape_1": "-----####",
    }
    for time, places in enumerate(truth):
        for mesh, place in zip(meshes[1:4], places, strict=True):
            assert played(prims[mesh.name], time) == near(place, 1e-6)


def test_the_run_is_unchanged(make_world, file):
    sums = []
    for is_recorded in False, True:
        world = make_world()
        scene = Scene().add(*(body.add(Mesh(BoxGeometry())) for body in pile(50)))
        with record_usd(scene, file, every=2) if is_recorded else nullcontext():
            world.step(30)
            world.update(0.04)
        sums.append(world.checksum())
    assert sums[0] == sums[1]


def test_a_block_that_raises_leaves_the_old_file(gravity, file):
    file.write_text("old")
    with pytest.raises(ZeroDivisionError), record_usd(Mesh(BoxGeometry()), file):
        gravity.step(1 // 0)
    assert file.read_text() == "old"


def test_mistakes_show_before_the_run(make_world, file):
    make_world()
    body, other = RigidBody(), make_world()
    for path, options, error in (
        (file, {"every": 0}, ValidationError),
        (file, {"every": 0.5}, TypeError),
        (file, {"world": other}, StateError),
        (file.with_suffix(".mp4"), {}, ValidationError),
        (file / "absent.usda", {}, FileNotFoundError),
    ):
        with pytest.raises(error):
            record_usd(body, path, **options).__enter__()


def test_a_scene_without_meshes_warns(gravity, file):
    with pytest.warns(PhysicsWarning, match="nothing here was drawn"), record_usd(Scene(), file):
        gravity.step()
