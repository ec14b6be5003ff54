"""save_gltf: files that pass the schemas, and load back to the same simulation."""

import json
import math
import os
import struct
import warnings

import numpy as np
import pytest
from formats.gltf_files import PHYSICS, SCENES, SHAPES, quietly, sample
from formats.scenes_to_save import (
    EVERYTHING,
    MOVING,
    PIXELS,
    TILT,
    gate,
    jointed,
    lanes,
    looks,
    pushed,
)
from jsonschema import Draft202012Validator
from PIL import Image
from referencing import Registry
from referencing.jsonschema import DRAFT202012
from samples import outside
from support import DATA, G, box, near, run

from drawcall_physics import (
    BoxGeometry,
    Group,
    JointDrive,
    Mesh,
    MeshGeometry,
    Node,
    PhysicsWarning,
    PrismaticJoint,
    RevoluteJoint,
    RigidBody,
    Scene,
    StateError,
    ValidationError,
    load_gltf,
    save_gltf,
)


def document(path):
    data = path.read_bytes()
    if path.suffix.lower() == ".gltf":
        return json.loads(data)
    magic, version, total, length, tag = struct.unpack_from("<4sIII4s", data)
    assert (magic, version, total, length % 4, tag) == (b"glTF", 2, len(data), 0, b"JSON")
    return json.loads(data[20 : 20 + length])


@pytest.mark.parametrize("steps_before", [0, 10])
@pytest.mark.parametrize("name", MOVING)
def test_a_saved_scene_moves_as_the_original_does(gravity, reload, name, steps_before):
    scene = Scene().add(*MOVING[name]())
    bodies = [body for body in gravity.bodies if body.type != "static"]
    for index, body in enumerate(bodies):
        body.name = f"body {index}"
    for _ in range(steps_before):
        gravity.step()

    loaded, world = reload(scene)
    gravity.step(50)
    world.step(50)

    for body in bodies:
        assert np.asarray(loaded.find(body.name).matrix_world) == near(
            np.asarray(body.matrix_world), 0.01
        ), body.name


@pytest.fixture(scope="module")
def validate():
    schemas = {
        path.name: DRAFT202012.create_resource(json.loads(path.read_bytes()))
        for folder in ("glTF-2.0", PHYSICS, SHAPES)
        for path in (sample("schemas") / folder).glob("*.json")
    }
    registry = Registry().with_resources(schemas.items())

    def check(value, name):
        schema = schemas[f"{name}.schema.json"].contents
        Draft202012Validator(schema, registry=registry).validate(value)

    def check_file(path):
        saved = document(path)
        check(saved, "glTF")
        for extension, block in saved.get("extensions", {}).items():
            assert extension in saved["extensionsUsed"]
            check(block, f"glTF.{extension}")
        for node in saved.get("nodes", ()):
            check(node.get("extensions", {}).get(PHYSICS, {}), f"node.{PHYSICS}")

    return check_file


@outside
@pytest.mark.parametrize("suffix", [".gltf", ".GLB"])
@pytest.mark.parametrize(
    "name", [name for name in EVERYTHING if not name.endswith(("static", "None"))]
)
def test_files_pass_the_schemas(gravity, file, validate, name, suffix):
    path = file.with_suffix(suffix)
    save_gltf(Scene().add(*EVERYTHING[name]()), path)

    validate(path)
    assert list(file.parent.iterdir()) == [path]


@outside
@pytest.mark.parametrize("name", SCENES)
def test_samples_pass_the_schemas_when_saved_again(gravity, file, validate, name):
    quietly(save_gltf, quietly(load_gltf, sample(name)), file)

    validate(file)


def test_names_and_hierarchy_stay_through_any_number_of_saves(gravity, reload):
    crate = RigidBody(name="Kiste ä").add(Mesh(BoxGeometry(), name="skin"))
    ground = RigidBody(type="static", name="ground").add(Mesh(BoxGeometry()))
    shelf = Group(name="shelf", position=(1, 2, 3), scale=2).add(crate)
    scene = Scene().add(shelf, ground, RevoluteJoint(ground, crate, name="pin"))

    once, _ = reload(scene)
    twice, world = reload(once)

    assert twice.find("Kiste ä").parent is twice.find("shelf")
    assert twice.find("skin").parent is twice.find("Kiste ä")
    assert isinstance(twice.find("skin"), Mesh)
    assert twice.find("shelf").parent is twice
    assert twice.find("Kiste ä").mass == pytest.approx(8000)
    assert twice.find("ground").type == "static"
    assert world.joints == (twice.find("pin"),)
    assert len(list(twice.traverse())) == len(list(once.traverse()))


def test_a_root_keeps_its_place_in_the_world_even_with_shear(gravity, reload):
    part = Node(name="part", position=(1, 2, 3), quaternion=TILT)
    Group(scale=(1, -2, 3), position=(5, 0, 0)).add(part)

    loaded, _ = reload(part)

    assert np.allclose(loaded.find("part").matrix_world, part.matrix_world)


def test_meshes_are_shared_and_colours_are_linear(gravity, reload, file):
    loaded, _ = reload(Scene().add(*looks()))

    saved = document(file)
    assert [node["mesh"] for node in saved["nodes"]] == [0, 0, 1, 2, 3]
    assert len(saved["accessors"]) == 4  # positions, normals, uvs and indices
    orange, glass, _ = saved["materials"]
    assert orange["pbrMetallicRoughness"]["baseColorFactor"] == near((1, 0.214, 0.00155, 1), 1e-4)
    assert glass["alphaMode"] == "BLEND"
    assert loaded.find("orange").color == near((1, 0.5, 0.02, 1), 1e-6)
    assert loaded.find("bare").color is None
    assert not loaded.find("glass").visible
    picture = loaded.find("picture")
    assert np.array_equal(picture.texture[..., :3], PIXELS)
    assert np.array_equal(picture.geometry.uvs, BoxGeometry().uvs)


@pytest.mark.parametrize("name", ["wood.png", "wood.bmp"])
def test_texture_files_go_into_the_file_once(gravity, reload, file, name):
    image = file.with_name(name)
    Image.fromarray(PIXELS).save(image)

    loaded, _ = reload(Group().add(*(Mesh(BoxGeometry(), texture=t) for t in (image, str(image)))))

    assert len(document(file)["images"]) == 1
    assert np.array_equal(loaded.children[1].texture[..., :3], PIXELS)


def test_a_mesh_too_large_for_short_indices(gravity, reload):
    geometry = MeshGeometry(np.random.default_rng(0).random((65538, 3)))

    loaded, _ = reload(Mesh(geometry, name="soup"))

    copy = loaded.find("soup").geometry
    assert np.array_equal(copy.vertices[copy.indices], geometry.vertices[geometry.indices])


def test_a_compound_trigger_stays_one_region_with_its_groups(gravity, reload):
    loaded, world = reload(Scene().add(*gate()))
    events = []
    loaded.find("gate").on_enter(lambda event: events.append((event.body.name, world.time)))
    loaded.find("gate").on_exit(lambda event: events.append((event.body.name, world.time)))

    run(world, 1.5)

    # The ball touches the top after 1.25 m, and is clear of the bottom after 3.75 m.
    assert events == [("seen", near(math.sqrt(2 * drop / G), 0.04)) for drop in (1.25, 3.75)]


def test_infinite_mass_and_moments_stay_infinite(gravity, reload, file):
    loaded, _ = reload(box(name="wheel", mass=math.inf, inertia=(math.inf, math.inf, 2)))

    properties = loaded.find("wheel").get_mass_properties()
    assert (properties.mass, *properties.inertia) == (math.inf, math.inf, math.inf, 2)
    motion = document(file)["nodes"][0]["extensions"][PHYSICS]["motion"]
    assert motion["gravityFactor"] == 0  # for readers that take 1e30 kg as it stands


def test_a_hinge_has_as_far_to_go_after_whole_turns(gravity, reload):
    wheel = box(mass=1)
    hinge = pushed(RevoluteJoint(None, wheel), JointDrive(5, 2), position=2 * math.tau + 1)
    run(gravity, 5)

    _, world = reload(Scene().add(wheel, hinge))
    run(world, 1)

    assert world.bodies[0].get_velocity().angular.length < 0.01


def test_a_body_still_passes_through_the_static_body_that_it_is_joined_to(gravity, reload):
    post, ring = box(type="static"), box(name="ring", position=(0, 1.5, 0))

    loaded, world = reload(Scene().add(post, ring, PrismaticJoint(post, ring, limits=(-3, 0))))
    run(world, 2)

    assert loaded.find("ring").position.y == near(-1.5)


def test_saving_prepares_nothing(gravity, file):
    door = box()
    hinge = RevoluteJoint(None, door, position=(1, 0, 0))

    save_gltf(Scene().add(door, hinge), file)

    # Preparation would have handed over the pose, baked the scale and captured the frames.
    door.position, door.scale, hinge.position = (0, 1, 0), 2, (3, 0, 0)
    assert hinge.get_frames()[0].position == (3, 0, 0)


def test_saving_leaves_the_run_alone(make_world, file):
    def checksum(saving):
        world = make_world()
        scene = Scene().add(*lanes(), *jointed("servo", "dynamic"))
        for _ in range(20):
            if saving:
                save_gltf(scene, file)
            world.step()
        return world.checksum()

    assert checksum(True) == checksum(False)


def test_a_failed_save_leaves_the_old_file_alone(gravity, file, monkeypatch):
    def disk_full(descriptor):
        os.ftruncate(descriptor, 10)
        raise OSError(28, "No space left on device")

    file.write_text("old")
    with pytest.raises(ValidationError, match=r"hollow.*mass"):
        save_gltf(RigidBody(name="hollow"), file)
    with warnings.catch_warnings(action="error"), pytest.raises(PhysicsWarning):
        save_gltf(box(ccd=True), file)
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match=r"No space.*scene\.glb"):
        save_gltf(box(), file)

    assert list(file.parent.iterdir()) == [file]
    assert file.read_text() == "old"


def test_bad_arguments_are_refused(gravity, file):
    gone = box()
    gone.dispose()

    with pytest.raises(TypeError, match="root"):
        save_gltf(gravity, file)
    with pytest.raises(TypeError, match="path"):
        save_gltf(Scene(), 3)
    with pytest.raises(ValidationError, match=r"scene\.obj.*\.glb"):
        save_gltf(Scene(), file.with_suffix(".obj"))
    with pytest.raises(FileNotFoundError, match=r"scene\.glb"):
        save_gltf(Scene(), file.parent / "absent" / file.name)
    with pytest.raises(StateError, match="disposed"):
        save_gltf(gone, file)
    assert not any(file.parent.iterdir())


def test_a_file_saved_by_the_first_release_still_loads(gravity):
    scene = load_gltf(DATA / "saved_by_0.1.0.gltf")
    entered = []
    scene.find("gate").on_enter(lambda event: entered.append(event.body.name))

    run(gravity, 3)

    crate = scene.find("crate")
    assert (crate.mass, crate.world_position.y) == near((3, 0.5))
    assert scene.find("skin").color == near((1, 0.5, 0, 1), 1e-6)
    assert np.array_equal(scene.find("skin").texture[..., :3], PIXELS)
    assert entered == ["crate"]
    assert scene.find("ghost").world_position == near((-4 - 3, 2 - G * 9 / 2, 0), 0.3)
    assert scene.find("door").world_position == near((5 + math.cos(1), 2, -math.sin(1)), 0.01)


@pytest.mark.parametrize("type", ["dynamic", "static", "kinematic", "kinematic_velocity"])
def test_a_body_keeps_its_type(space, tmp_path, type):
    save_gltf(Scene().add(box(type=type, name="ferry")), tmp_path / "ferry.glb")
    assert load_gltf(tmp_path / "ferry.glb").find("ferry").type == type
