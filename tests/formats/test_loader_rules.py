"""The rules that every loader follows: gravity, `strict`, failures, memory and folders."""

import base64
import json
import pickle
import warnings

import numpy as np
import pytest
from formats import mesh_samples, robot_files, usd_files
from formats.figures import Figure, snake
from formats.gltf_files import BALL, FACES, TETRAHEDRON
from support import ball

from drawcall_physics import (
    BoxGeometry,
    FormatError,
    Mesh,
    MeshGeometry,
    PhysicsWarning,
    PlaneGeometry,
    Scene,
    load_geometry,
    load_gltf,
    load_mjcf,
    load_ragdoll,
    load_urdf,
    load_usd,
    save_gltf,
)
from drawcall_rapier import RapierWorld, load_world, setup_world
from drawcall_rapier.cli import main

EARTH, MOON = [0, -9.81, 0], [0, -1.62, 0]


def planet(draft, gravity=1.62, **fields):
    draft.json["extensions"]["OMI_physics_gravity"] = {"gravity": gravity, **fields}
    draft.json["nodes"] = []
    draft.node("ball", motion={}, collider=BALL)
    return draft.write()


def test_an_empty_world_takes_the_gravity_of_a_file(draft):
    with setup_world() as world:
        body = load_gltf(planet(draft, 5, direction=[0.6, 0, -0.8])).find("ball")
        world.step(60)

        assert body.get_velocity().linear.tolist() == pytest.approx([3, 0, -4], rel=1e-4)


def test_the_next_level_brings_its_own_gravity(draft):
    with setup_world() as world:
        load_gltf(planet(draft)).dispose()
        load_gltf(planet(draft, 3.7))

        assert world.gravity.tolist() == [0, -3.7, 0]


def restored(world, _):
    other = RapierWorld(gravity=(1, 2, 3))
    other.restore(world.snapshot())
    return other


def saved(world, folder):
    world.save(folder / "empty.world")
    return load_world(folder / "empty.world")


COPIES = {
    "itself": lambda world, _: world,
    "restored": restored,
    "saved": saved,
    "pickled": lambda world, _: pickle.loads(pickle.dumps(world)),
}


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
@pytest.mark.parametrize("how", ["never", "argument", "setter"])
def test_a_gravity_that_was_given_stays_even_if_it_is_the_default(draft, recwarn, copy, how):
    with setup_world(**{"gravity": (0, -9.81, 0)} if how == "argument" else {}) as first:
        if how == "setter":
            first.set_gravity(first.gravity)
        with copy(first, draft.folder) as world:
            load_gltf(planet(draft), world=world)

            assert world.gravity.tolist() == (MOON if how == "never" else EARTH)
    assert len(recwarn) == (how != "never")


def test_a_world_with_objects_keeps_its_gravity_and_warns_of_over_one_percent(draft):
    with setup_world() as world:
        ball()
        load_gltf(planet(draft, 9.72))
        with pytest.warns(PhysicsWarning, match=r"\(0, -9.7, 0\).*\(0, -9.81, 0\).*apply_gravity"):
            load_gltf(planet(draft, 9.7))

        assert world.gravity.tolist() == EARTH


def test_apply_gravity_decides_otherwise(draft):
    with setup_world() as world:
        load_gltf(planet(draft), apply_gravity=False)
        assert world.gravity.tolist() == EARTH
        load_gltf(planet(draft), apply_gravity=True)
        assert world.gravity.tolist() == MOON
        with pytest.raises(TypeError, match="apply_gravity"):
            load_gltf(planet(draft), apply_gravity="yes")


@pytest.mark.parametrize("apply", [None, True])
def test_a_load_that_fails_leaves_the_gravity(draft, apply):
    planet(draft)
    with setup_world() as world, warnings.catch_warnings():
        warnings.simplefilter("error")
        draft.add("animations", {})
        with pytest.raises(PhysicsWarning):
            load_gltf(draft.write(), apply_gravity=apply)
        draft.node("heavy", motion={"mass": -1}, collider=BALL)
        with pytest.raises(FormatError):
            load_gltf(draft.write(), apply_gravity=apply)

        assert (world.gravity.tolist(), world.bodies) == (EARTH, ())


def with_a_torus(draft):
    draft.node("ball", motion={}, collider=BALL)
    draft.node("ring", collider=draft.shape("torus"))
    return draft.write()


def test_what_cannot_be_simulated_is_refused_or_left_out(draft, gravity):
    with pytest.raises(FormatError, match=r"nodes\[1\] \(ring\).*torus.*strict=False"):
        load_gltf(with_a_torus(draft))
    assert gravity.bodies == ()

    with pytest.warns(PhysicsWarning, match=r"torus.*left out.*ring"):
        level = load_gltf(draft.write(), strict=False)
    assert level.find("ball").get_colliders()
    assert not level.find("ring").get_colliders()


def test_the_command_is_lenient_when_asked(draft, capsys):
    command = ["simulate", str(with_a_torus(draft)), "--seconds", "0.1"]

    assert main(command) == 1
    assert "--lenient" in capsys.readouterr().err
    assert main([*command, "--lenient"]) == 0
    assert "warning" in capsys.readouterr().err


def gltf_that_warns(draft):
    draft.add("animations", {})
    return load_gltf, planet(draft)


def ragdoll_that_warns(draft):
    figure = Figure(draft.folder, snake(2))
    figure.draft.json["scenes"] = [{"nodes": list(range(len(figure.draft.json["nodes"])))}, {}]
    return load_ragdoll, figure.write()


def usd_that_warns(draft):
    prims = usd_files.cube("a"), usd_files.prim("BasisCurves hair")
    return load_usd, usd_files.write(draft.folder / "a.usda", *prims)


def urdf_that_warns(draft):
    return load_urdf, robot_files.written(draft.folder, "a.urdf", robot_files.arm("<odd/>"))


def mjcf_that_warns(draft):
    body = '<body><freejoint/><geom type="ellipsoid" size="1 2 3"/></body>'
    return load_mjcf, robot_files.written(draft.folder, "a.xml", robot_files.mjcf(body))


@pytest.mark.parametrize(
    "make", [gltf_that_warns, ragdoll_that_warns, usd_that_warns, urdf_that_warns, mjcf_that_warns]
)
def test_a_load_that_fails_at_its_very_end_uses_up_no_ids(draft, void, make):
    load, path = make(draft)
    with warnings.catch_warnings(action="error"), pytest.raises(PhysicsWarning):
        load(path)

    assert void.bodies == ()
    assert ball().id == 1


@pytest.mark.parametrize("suffix", [".gltf", ".usda"])
def test_a_failed_load_without_physics_takes_nothing_from_the_world(draft, void, suffix):
    """Another thread may be adding bodies meanwhile. Here the warning's handler stands in."""
    if suffix == ".gltf":
        draft.add("animations", {})
        load, path = load_gltf, draft.write()
    else:
        load, path = load_usd, usd_files.write(draft.folder / "a.usda", usd_files.prim("Points p"))

    def add_a_body_and_fail(*arguments):
        ball()
        raise KeyboardInterrupt

    with warnings.catch_warnings(action="always"):
        warnings.showwarning = add_a_body_and_fail
        with pytest.raises(KeyboardInterrupt):
            load(path)

    assert len(void.bodies) == 1


def robot_of(folder, mesh):
    collision = robot_files.shape("collision", f'<mesh filename="{mesh}"/>')
    return robot_files.written(folder, "bot.urdf", robot_files.arm(collision))


@pytest.mark.parametrize("name", ["part.dae", "part.glb"])
def test_max_memory_holds_for_the_meshes_of_a_robot(void, tmp_path, name):
    robot_files.written(tmp_path, "part.dae", mesh_samples.dae())
    save_gltf(Mesh(BoxGeometry()), tmp_path / "part.glb")
    path = robot_of(tmp_path, name)

    with pytest.raises(FormatError, match="of max_memory"):
        load_urdf(path, max_memory=100)
    assert load_urdf(path, max_memory=1e6).links["arm"].get_colliders()


def test_max_memory_holds_for_the_textures_and_planes_of_usd(tmp_path):
    mesh = Mesh(PlaneGeometry(1, 1, (30, 30)), texture=np.zeros((1000, 1000, 3), np.uint8))
    usd_files.saved(Scene().add(mesh), path := tmp_path / "a.usdz")

    assert load_usd(path).children[0].texture.shape == (1000, 1000, 3)
    with pytest.warns(PhysicsWarning, match="textures that cannot be read.*of max_memory"):
        assert load_usd(path, max_memory=1e6).children[0].texture is None
    with pytest.raises(FormatError, match=r"PlaneGeometry.*of max_memory"):
        load_usd(path, max_memory=1e4)


@pytest.mark.parametrize("load", [load_gltf, load_geometry, load_urdf])
def test_a_buffer_outside_the_folder_is_read_only_on_request(void, tmp_path, load):
    (tmp_path / "model").mkdir()
    save_gltf(Mesh(MeshGeometry(TETRAHEDRON, FACES)), path := tmp_path / "model" / "part.gltf")
    document = json.loads(path.read_text())
    [buffer] = document["buffers"]
    (tmp_path / "part.bin").write_bytes(base64.b64decode(buffer["uri"].partition(",")[2]))
    buffer["uri"] = "../part.bin"
    path.write_text(json.dumps(document))
    path = robot_of(path.parent, path.name) if load is load_urdf else path

    with pytest.raises(FormatError, match=r"outside.*allow_outside_folder=True"):
        load(path)
    load(path, allow_outside_folder=True)
