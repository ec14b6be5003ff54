"""Files from save_usd, as Pixar's library reads them and as we do."""

import json
import math
import os
import warnings

import numpy as np
import pytest
from formats.scenes_to_save import EVERYTHING, MOVING, PIXELS, TILT
from formats.usd_files import (
    assert_same_mass,
    axes,
    edit,
    findings,
    mass_by_pixar,
    parsed,
    prim,
    saved,
    strip,
    write,
    xyzw,
)
from PIL import Image
from pxr import Sdf, Usd, UsdGeom, UsdPhysics, UsdUtils
from releases.everything import OPTIONS, build, describe, play
from releases.test_stored_files import assert_holds
from support import DATA, G, Z, ball, box, floor, near, run, turn, zone
from sweeps import sweep

from drawcall_physics import (
    Articulation,
    BoxCollider,
    BoxGeometry,
    CapsuleCollider,
    ConeCollider,
    CylinderCollider,
    FixedJoint,
    FormatError,
    Group,
    Imu,
    JointDrive,
    Mesh,
    PhysicsMaterial,
    PhysicsWarning,
    PrismaticJoint,
    RevoluteJoint,
    RigidBody,
    Scene,
    SphereCollider,
    ValidationError,
    load_usd,
    save_usd,
)

SUFFIXES = pytest.mark.parametrize("suffix", [".usda", ".usdc", ".usd", ".usdz"])
# What USD cannot say is in these, so that other programs move them otherwise.
BEYOND_USD = "flying", "soft", "tube", "cone"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "scène 1.usda"


def arm():
    base, upper = box(name="base", type="static"), box(name="upper", position=(2, 0, 0))
    lower = box(name="lower", position=(4, 0, 0)).add(Imu(name="imu"))
    shoulder = RevoluteJoint(base, upper, axis="z", position=(1, 0, 0), name="shoulder")
    elbow = RevoluteJoint(upper, lower, axis="z", position=(3, 0, 0), limits=(-1, 0.1))
    shoulder.set_dynamics(armature=3)
    return [Articulation(name="arm", self_collision=False).add(base, upper, lower, shoulder, elbow)]


def apart():
    ground, ghost, held = floor(), ball(position=(0, 0.6, 0)), box(position=(5, 0.2, 0))
    ghost.ignore_collisions(ground)
    return [ground, ghost, held, PrismaticJoint(ground, held)]


def damped():
    return [
        box(velocity=(5, 0, 0), spin=(0, 9, 0), linear_damping=2, angular_damping=3),
        box(position=(0, 0, 5), gravity_scale=0, ccd=True),
    ]


SCENES = MOVING | {"arm": arm, "apart": apart, "damped": damped}


def points_of(world):
    """Two points of each moving body, by which a turn shows too."""
    moving = (body for body in world.bodies if body.type != "static")
    return np.array(
        [[body.world_pose.apply(x) for x in ((0, 0, 0), (0.3, 0, 0.3))] for body in moving]
    )


@pytest.mark.parametrize("name", SCENES | EVERYTHING)
def test_validators_find_nothing(gravity, file, name):
    assert findings(saved(Scene().add(*(SCENES | EVERYTHING)[name]()), file)) == []


@SUFFIXES
def test_validators_find_nothing_in_a_scene_with_every_kind(make_world, file, suffix):
    play(make_world(**OPTIONS), scene := build())
    assert findings(saved(scene, file.with_suffix(suffix))) == []


def test_validators_would_notice_a_fault(file):
    assert findings(write(file, prim("Scope a", api=["PhysicsRigidBodyAPI"])))


@pytest.mark.parametrize(
    ("name", "is_whole"),
    [(name, True) for name in SCENES]
    + [(name, False) for name in SCENES if not name.startswith(BEYOND_USD)],
)
def test_loaded_again_it_moves_alike(make_world, file, name, is_whole):
    """Without our attributes, the file is what other programs read."""
    first = make_world()
    saved(Scene().add(*SCENES[name]()), file)
    if not is_whole:
        edit(file, strip)
    second = make_world()
    load_usd(file)
    for world in first, second:
        run(world, 0.5)
    ours, theirs = points_of(first), points_of(second)
    assert len(ours) == len(theirs)
    for body in ours:
        assert np.linalg.norm(theirs - body, axis=2).max(axis=1).min() < 0.01


@sweep(8)
def test_pixar_reads_our_bodies_in_its_units(void, file, draw):
    size, radius, velocity, spin = (1, 2, 3), draw(0.4, 0.1, 1), (1, -2, 3), (0.5, 1, -2)
    wood = PhysicsMaterial(friction=0.3, static_friction=0.7, restitution=0.2, density=600)
    scale = draw(2, 0.5, 3) * np.array((1, 1 if draw(1, -1, 1) > 0 else -1, 1))
    body = RigidBody(
        name="a", position=(1, 2, 3), quaternion=draw.turn(), scale=scale, material=wood
    )
    body.add(
        BoxCollider(size, name="box", quaternion=draw.turn()), SphereCollider(radius, name="ball")
    )
    for kind in CapsuleCollider, CylinderCollider, ConeCollider:
        body.add(kind(radius, 1, position=draw.rng.normal(size=3), quaternion=draw.turn()))
    body.set_velocity(velocity, spin)
    save_usd(Group(position=(9, 0, 0), quaternion=TILT, name="g").add(body), file)

    stage = Usd.Stage.Open(str(file))
    assert (UsdGeom.GetStageMetersPerUnit(stage), UsdPhysics.GetStageKilogramsPerUnit(stage)) == (
        1,
        1,
    )
    read, frame = parsed(stage, "RigidBody")["/World/g/a"], axes(body.world_pose.quaternion)
    assert np.array(read.position) == near(body.world_position, 1e-5)
    assert axes(xyzw(read.rotation)) == near(frame, 1e-5)
    assert frame @ read.linearVelocity == near(velocity, 1e-5)
    assert frame @ read.angularVelocity == near(np.degrees(spin), 1e-3)
    shapes = parsed(stage, "Shape")
    assert np.array(shapes["/World/g/a/box"].halfExtents) == near(
        np.multiply(size, scale[0] / 2), 1e-5
    )
    assert shapes["/World/g/a/ball"].radius == pytest.approx(radius * scale[0])
    (rub,) = parsed(stage, "Material").values()
    assert (rub.dynamicFriction, rub.staticFriction, rub.restitution) == pytest.approx(
        (0.3, 0.7, 0.2)
    )
    assert_same_mass(body, mass_by_pixar(stage, "/World/g/a"))
    stage.GetPrimAtPath("/World/g/a").RemoveAPI(UsdPhysics.MassAPI)
    assert_same_mass(body, mass_by_pixar(stage, "/World/g/a"))  # now from the shapes


def test_pixar_reads_our_joints_in_its_units(void, file):
    first, second = box(name="a"), box(name="b", position=(2, 0, 0), quaternion=TILT, scale=3)
    hinge = RevoluteJoint(
        first, second, axis="z", limits=(-0.5, 1), position=(1, 0, 0), name="hinge"
    )
    hinge.set_drive(JointDrive(30, 5, 70).set_target(0.25, 2))
    hinge.set_break_thresholds(force=800, torque=900)
    save_usd(Scene().add(first, second, hinge), file)
    read = parsed(Usd.Stage.Open(str(file)), "Joint")["/World/hinge"]
    assert (read.body0.name, read.body1.name, read.breakForce, read.breakTorque) == (
        "a",
        "b",
        800,
        900,
    )
    assert second.world_pose.apply(tuple(read.localPose1Position)) == near((1, 0, 0), 1e-5)
    assert axes(xyzw(read.localPose0Orientation))[:, "XYZ".index(read.axis.name)] == near(Z, 1e-6)
    drive = read.drive
    angles = read.limit.lower, read.limit.upper, drive.targetPosition, drive.targetVelocity
    assert np.radians(angles) == pytest.approx((-0.5, 1, 0.25, 2))
    assert np.degrees((drive.stiffness, drive.damping)) == pytest.approx((30, 5))
    assert drive.forceLimit == 70


@pytest.mark.parametrize(("pull", "up"), [((0, -G, 0), "Y"), ((1, 0, -3), "Z"), ((0, 0, 0), "Y")])
def test_it_has_the_worlds_axes_and_gravity(make_world, file, pull, up):
    make_world(gravity=pull)
    save_usd(box(position=(1, 2, 3), name="a"), file)
    stage = Usd.Stage.Open(str(file))
    (scene,) = parsed(stage, "Scene").values()
    assert (UsdGeom.GetStageUpAxis(stage), stage.GetDefaultPrim().GetName()) == (up, "World")
    assert np.multiply(scene.gravityDirection, scene.gravityMagnitude) == near(pull, 1e-5)
    world = make_world()
    place, pull = ((1, 3, -2), (1, -3, 0)) if up == "Z" else ((1, 2, 3), pull)
    assert load_usd(file).find("a").world_position == near(place, 1e-9)
    assert world.gravity == near(pull, 1e-5)


def test_any_name_stays_text_and_valid_ones_are_kept(void, file):
    names = [
        "a b",
        "a_b",
        "twin",
        "twin",
        "",
        "9",
        "é",
        '" { }\n@x@ \\',
        "nul\0",
        "\ud800",
        "Looks",
    ]
    save_usd(Scene().add(*(Mesh(BoxGeometry(), name=x, color="#fff") for x in names)), file)
    stage = Usd.Stage.Open(str(file))
    prims = stage.GetDefaultPrim().GetChildren()[: len(names)]
    assert [one.GetName() for one in prims if not one.GetDisplayName()] == [
        "a_b",
        "twin",
        "Mesh",
        "é",
        "Looks",
    ]
    shown = [one.GetDisplayName() for one in prims if one.GetDisplayName()]
    assert shown == ["a b", "twin", "9", names[7], "nul\ufffd", "\ufffd"]
    assert [node.name for node in load_usd(file).children] == names


@SUFFIXES
@pytest.mark.parametrize("is_whole", [True, False])
def test_looks_come_back(file, suffix, is_whole):
    scene = Scene().add(*EVERYTHING["looks"]())
    path = saved(scene, file.with_suffix(suffix))
    if not is_whole:
        path = write(file.with_name("outer.usda"), prim("a", meta=f"references = @{path.name}@"))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*made part of another stage")
        find = load_usd(path).find
    for mesh in scene.children:
        assert find(mesh.name).color == (mesh.color and near(mesh.color, 1e-5))
        assert find(mesh.name).visible == mesh.visible
    picture = find("picture")
    assert (
        np.asarray(picture.texture if suffix == ".usdz" else Image.open(picture.texture)) == PIXELS
    ).all()
    original = scene.find("picture").geometry
    assert picture.geometry.uvs[picture.geometry.indices] == near(
        original.uvs[original.indices], 1e-6
    )


@SUFFIXES
def test_every_kind_of_node_and_user_data_comes_back(make_world, file, suffix):
    world = make_world(**OPTIONS)
    scene = build().add(*arm())
    scene.user_data, scene.children[0].user_data = {"level": 3}, ["text", 1.5]
    saved(scene, path := file.with_suffix(suffix))
    make_world(**OPTIONS)
    loaded = load_usd(path)
    assert world.step_count == 0
    assert_holds(without_textures(describe(loaded))[1:], without_textures(describe(scene))[1:])
    assert (loaded.user_data, loaded.children[0].user_data) == ({"level": 3}, ["text", 1.5])


def without_textures(described):
    """They come back as files."""
    return [{key: x for key, x in node.items() if key != "texture"} for node in described]


def test_the_file_of_version_1_opens_whole(make_world):
    make_world(**OPTIONS)
    stored = json.loads((DATA / "version_1.usdz.json").read_text())
    assert_holds(describe(load_usd(DATA / "version_1.usdz")), stored)


def test_what_other_programs_miss_gets_one_warning_for_each_kind(void, file):
    scene = Scene().add(zone(name="a"), zone(name="b"), box(name="c", lock_rotation="x"))
    with pytest.warns(PhysicsWarning) as caught:
        save_usd(scene, file)
    assert [str(one.message).split(", as ")[1] for one in caught] == [
        "USD has no Trigger: Scene/a, Scene/b.",
        "USD has no axis locks: Scene/c.",
    ]


def moved(stage):
    stage.GetPrimAtPath("/World/a").GetAttribute("xformOp:translate").Set((7, 7, 7))


def newer(stage):
    moved(stage)
    stage.GetDefaultPrim().GetAttribute("drawcall:version").Set(2)


@pytest.mark.parametrize(("change", "why"), [(moved, "was edited"), (newer, "newer release")])
def test_an_edit_wins_over_our_attributes_and_what_that_loses_is_said(void, file, change, why):
    scene = Scene().add(box(name="a", position=(1, 2, 3)))
    edit(saved(scene, file), change)
    with pytest.warns(PhysicsWarning, match=why):
        assert load_usd(file).find("a").position == near((7, 7, 7), 0)
    edit(saved(scene.add(zone()), file), change)
    with pytest.raises(FormatError, match=f"no Trigger.*{why}"):
        load_usd(file)
    with pytest.warns(PhysicsWarning, match="no Trigger"):
        assert load_usd(file, strict=False).find("a").position == near((7, 7, 7), 0)


def test_lights_and_another_kind_of_file_are_no_edit(void, file):
    saved(Scene().add(zone(), box(quaternion=turn(Z, -0.0), position=(-0.0, 1e-30, 1 / 3))), file)
    edit(file, lambda stage: stage.DefinePrim("/World/sun", "DistantLight"))
    Sdf.Layer.FindOrOpen(str(file)).Export(binary := str(file.with_suffix(".usdc")))
    UsdUtils.CreateNewUsdzPackage(binary, package := str(file.with_suffix(".usdz")))
    for path in file, binary, package:
        assert [type(node).__name__ for node in load_usd(path).children] == ["Trigger", "RigidBody"]


def test_it_saves_over_a_file_whose_stage_is_open(void, file):
    held = Usd.Stage.Open(str(saved(box(name="old"), file)))
    assert load_usd(saved(box(name="new"), file)).children[0].name == "new"
    assert held.GetDefaultPrim()


def test_saving_changes_nothing(gravity, file):
    scene = Scene().add(*SCENES["servo on dynamic"](), *arm())
    gravity.step(5)
    before = gravity.snapshot()
    saved(scene, file)
    assert gravity.snapshot() == before


def test_a_failed_save_leaves_the_old_file(void, file, monkeypatch):
    old, outsider, deep = saved(box(), file).read_bytes(), box(), Group()
    for _ in range(130):
        deep = Group().add(deep)
    tied = Scene().add(inside := box(), FixedJoint(outsider, inside))
    for root, problem in (RigidBody(), "needs mass"), (tied, "not being saved"), (deep, "too deep"):
        with pytest.raises(ValidationError, match=problem):
            save_usd(root, file)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save_usd(ball(math.pi), file)
    assert (file.read_bytes(), os.listdir(file.parent)) == (old, [file.name])


def test_bad_arguments(void, file):
    with pytest.raises(ValidationError, match=r"end its name with \.usda"):
        save_usd(Scene(), file.with_suffix(".glb"))
    with pytest.raises(TypeError, match="root"):
        save_usd(file, Scene())
    with pytest.raises(FileNotFoundError):
        save_usd(Scene(), file.parent / "absent" / file.name)
