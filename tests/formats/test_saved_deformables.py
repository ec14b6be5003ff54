"""Ropes, cloth, soft bodies and attachments in glTF and USD files."""

import json
import warnings

import numpy as np
import pytest
import trimesh
from fabrics import KINDS, deformable, hang
from formats.gltf_files import PHYSICS, rewrite
from PIL import Image
from pxr import Usd, UsdGeom
from render.drapes import QUARTERS, banner, rip
from support import G, ball

from drawcall_physics import (
    Attachment,
    Cloth,
    Group,
    Mesh,
    PhysicsMaterial,
    PhysicsWarning,
    PlaneGeometry,
    Quaternion,
    Scene,
    ValidationError,
    load_gltf,
    load_usd,
    record_usd,
    save_gltf,
    save_usd,
)
from drawcall_rapier.cli import main

PLACE = {"position": (1, 2, 3), "quaternion": Quaternion.from_z_rotation(0.4)}
SETTINGS = (
    *("name", "mass", "material", "linear_damping", "gravity_scale", "self_collision", "color"),
    *("solver_iterations", "can_sleep", "enabled", "stiffness", "bending", "drag", "tear_force"),
    *("radius", "segments", "thickness", "youngs_modulus", "poisson_ratio", "cell_size"),
)


@pytest.fixture(params=["glb", "gltf", "usda", "usdc"])
def path(request, tmp_path):
    return tmp_path / f"soft.{request.param}"


def save(root, path):
    with pytest.warns(PhysicsWarning) as caught:
        (save_usd if "usd" in path.suffix else save_gltf)(root, path)
    assert any("a deformable is saved as a still mesh" in str(one.message) for one in caught)


def load(path, world):
    return (load_usd if "usd" in path.suffix else load_gltf)(path, world=world)


def run(world, steps):
    for _ in range(steps):
        world.step()


@pytest.mark.parametrize("kind", KINDS)
def test_a_fresh_one_loads_with_its_settings_and_runs_alike(gravity, make_world, path, kind):
    own = {"stiffness": 900, "drag": 0.5} if kind in KINDS[:2] else {"youngs_modulus": 3e4}
    material = PhysicsMaterial(friction=0.9)
    node = deformable(kind, name="it", color="#e08030", material=material, mass=2, **PLACE | own)
    node.user_data = {"tag": 4}
    node.set_velocities((0, 0, 1))
    node.apply_impulses((0.01, 0, 0))
    Attachment(None, node, [0, 1], name="pin").user_data = {"nail": 1}
    save(Scene().add(node), path)

    load(path, world := make_world())

    [twin], [pin] = world.deformables, world.attachments
    assert type(twin) is type(node)
    for name in SETTINGS:
        assert getattr(twin, name, None) == getattr(node, name, None), name
    assert (twin.user_data, pin.user_data, pin.name) == ({"tag": 4}, {"nail": 1}, "pin")
    assert (pin.body, pin.deformable, pin.particles) == (None, twin, (0, 1))
    run(gravity, 20)
    run(world, 20)
    assert np.array_equal(twin.get_positions(), node.get_positions())


def test_a_torn_cloth_loads_as_it_is_with_its_texture(void, make_world, path):
    cloth = banner(2, 1, tear_force=5, texture=QUARTERS, position=(0, 5, 0))
    rip(cloth)
    save(Scene().add(cloth), path)

    [twin] = load(path, make_world()).children

    assert np.array_equal(twin.indices, cloth.indices)
    assert twin.get_positions() == pytest.approx(cloth.get_positions(), abs=1e-6)
    assert twin.get_velocities() == pytest.approx(cloth.get_velocities(), abs=1e-6)
    texels = np.asarray(Image.open(twin.texture)) if "usd" in path.suffix else twin.texture
    assert np.array_equal(texels[..., :3], QUARTERS)
    assert twin.color is None
    assert repr(twin.geometry) == "PlaneGeometry(width=2.0, depth=1.0, segments=(6, 6))"


def test_a_load_still_hangs_and_what_was_ignored_still_is(gravity, make_world, path):
    rope, pin, weight = hang(5)
    pin.dispose()
    hook = ball(0.05, type="static", position=(0, 0.05, 0))  # outside what is saved
    sheet = deformable("cloth", position=(5, 0, 0))
    table = ball(1, type="static", position=(5, -1.2, 0))
    sheet.ignore_collisions(table)
    scene = Scene().add(Attachment(hook, rope, 0, name="top"), table, sheet, rope, weight)
    run(gravity, 5)
    save(scene, path)

    top, _, sheet, _, weight, _, anchor = load(path, world := make_world()).children
    run(world, 180)

    assert top.body is anchor
    assert top.get_reaction().force.y == pytest.approx(5.2 * G, rel=0.02)
    assert weight.position.y == pytest.approx(-2.1, abs=0.02)
    assert sheet.world_center_of_mass.y < -2.5


@pytest.mark.parametrize("pulls", [(1, 2), (2, 1)], ids=["y_to_z", "z_to_y"])
def test_wind_and_velocities_turn_with_the_file(make_world, path, pulls):
    first, second = (make_world(gravity=-G * np.identity(3)[axis]) for axis in pulls)
    cloth = banner(world=first, **PLACE)
    cloth.set_wind((1, 2, 3))
    cloth.set_velocities((4, 5, 6))
    run(first, 2)
    save(Scene().add(cloth), path)

    [twin] = load(path, second).children

    turn = np.array(((1, 0, 0), (0, 0, 1), (0, -1, 0)))
    turn = turn if pulls == (1, 2) else turn.T
    assert list(twin.wind) == list((1, 2, 3) @ turn)
    assert twin.get_positions() == pytest.approx(cloth.get_positions() @ turn, abs=1e-5)
    assert twin.get_velocities() == pytest.approx(cloth.get_velocities() @ turn, abs=1e-5)


def test_a_tie_to_what_moves_outside_is_refused(gravity, path):
    rope, _, weight = hang(5)
    for root in rope, weight:
        with pytest.raises(ValidationError, match=r"not being saved.*dispose the attachment"):
            (save_usd if "usd" in path.suffix else save_gltf)(root, path)
    assert not path.exists()


def test_a_plane_of_a_mesh_comes_back_as_itself(void, path):
    (save_usd if "usd" in path.suffix else save_gltf)(Mesh(PlaneGeometry(2, 3, (4, 5))), path)
    [mesh] = load(path, void).children
    assert (type(mesh.geometry), mesh.geometry.segments) == (PlaneGeometry, (4, 5))


def sagging(kind, world):
    node = deformable(kind, scale=(-1, 2, 1), name="it", **PLACE)
    Attachment(None, node, 0)
    scene = Scene().add(Group(position=(0, 0, 4)).add(node))
    run(world, 10)
    return scene, node


@pytest.mark.parametrize("kind", KINDS)
def test_another_program_sees_the_surface_in_gltf(gravity, make_world, file, kind):
    scene, node = sagging(kind, gravity)
    save(scene, file)

    [seen] = trimesh.load(file, process=False).dump()

    assert seen.vertices == pytest.approx(node.get_vertices(), abs=1e-5)
    assert np.array_equal(seen.faces, node.indices)
    assert seen.visual.material.doubleSided
    rewrite(file, lambda root: root["extensions"][PHYSICS].pop("extras"))
    with warnings.catch_warnings(action="error"):
        [mesh] = (x for x in load_gltf(file, world=make_world()).traverse() if isinstance(x, Mesh))
    assert not mesh.collide


def test_the_command_simulates_a_file_that_has_only_a_rope(gravity, file, capsys):
    rope = deformable("rope", name="line", drag=0)
    save(Scene().add(rope), file)

    assert main(["simulate", str(file), "--seconds", "1", "--json", "-"]) == 0

    [line] = json.loads(capsys.readouterr().out)["deformables"]
    assert (line["name"], line["sleeping"]) == ("line", False)
    assert line["positions"] == pytest.approx(rope.get_positions() - (0, G / 2, 0), abs=0.02)


def usd_surface(stage, time):
    [prim] = (prim for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh))
    mesh = UsdGeom.Mesh(prim)
    assert mesh.GetDoubleSidedAttr().Get()
    matrix = np.array(mesh.ComputeLocalToWorldTransform(time))
    triangles = np.reshape(mesh.GetFaceVertexIndicesAttr().Get(time), (-1, 3))
    points = np.array(mesh.GetPointsAttr().Get(time)) @ matrix[:3, :3] + matrix[3, :3]
    return points, triangles[:, ::-1] if np.linalg.det(matrix) < 0 else triangles


@pytest.mark.parametrize("kind", KINDS)
def test_another_program_sees_the_surface_in_usd(gravity, tmp_path, kind):
    scene, node = sagging(kind, gravity)
    save(scene, tmp_path / "a.usda")
    points, triangles = usd_surface(Usd.Stage.Open(str(tmp_path / "a.usda")), 0)
    assert points == pytest.approx(node.get_vertices(), abs=1e-5)
    assert np.array_equal(triangles, node.indices)


def test_a_recording_plays_a_tear(void, tmp_path):
    cloth = Cloth(PlaneGeometry(2, 2, (6, 6)), tear_force=5, position=(1, 2, 3))
    shapes = [(cloth.get_vertices(), cloth.indices)]
    with record_usd(Scene().add(cloth), tmp_path / "a.usdc"):
        rip(cloth, lambda: shapes.append((cloth.get_vertices(), cloth.indices)))
    stage = Usd.Stage.Open(str(tmp_path / "a.usdc"))
    for time, (vertices, indices) in enumerate(shapes):
        points, triangles = usd_surface(stage, time)
        assert points == pytest.approx(vertices, abs=1e-5)
        assert np.array_equal(triangles, indices)
