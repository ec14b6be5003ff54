"""What save_gltf writes comes back whole, for any up axis, and after edits to the file."""

import math
import warnings
from contextlib import suppress

import numpy as np
import pytest
from formats.gltf_files import PHYSICS, rewrite
from hardening.files import check_file
from releases import everything
from support import DATA, G, X, Y, Z, angular, ball, box, floor, linear, near, run, turn

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    Character,
    CollisionGroups,
    DistanceJoint,
    FixedJoint,
    ForceField,
    FormatError,
    Group,
    JointDrive,
    Mesh,
    PhysicsMaterial,
    PhysicsWarning,
    Pose,
    PrismaticJoint,
    PulleyJoint,
    RevoluteJoint,
    RigidBody,
    Scene,
    SphericalJoint,
    ValidationError,
    Vehicle,
    Water,
    load_gltf,
    save_gltf,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*(other programs will not|world.surfaces)")


@pytest.fixture
def back(file, make_world):
    """Saves a scene, lets `edit` change the file's JSON, and loads it into a new default world."""

    def saved_and_loaded(*nodes, edit=None, gravity=(0, -G, 0), **options):
        save_gltf(Scene().add(*nodes), file)
        edit and rewrite(file, edit)
        world = make_world(gravity=gravity)
        return load_gltf(file, **options), world

    return saved_and_loaded


@pytest.mark.parametrize("suffix", [".gltf", ".glb"])
def test_every_kind_of_node_and_setting_comes_back(make_world, tmp_path, suffix):
    world = make_world(**everything.OPTIONS)
    scene = everything.build()
    scene.add(Water(density=20).add(BoxCollider()), ForceField(wind=X, pull=0.1))
    weights = [box(position=(40 + x, 3, 0)) for x in (0, 2)]
    scene.add(*weights, PulleyJoint(*weights, pulley0=(40, 9, 0), pulley1=(42, 9, 0), ratio=2))
    everything.play(world, scene)
    assert check_file(world, tmp_path / f"everything{suffix}", save_gltf, load_gltf)


def test_what_the_draft_lacks_acts_as_before(gravity, back):
    held = box(name="held", lock_translation="y", linear_damping=2, velocity=X, position=(9, 5, 0))
    held.set_collision_groups(CollisionGroups(1))
    load = box(name="load", mass=10, position=(0, 3, 0))
    winch = DistanceJoint(None, load, position=(0, 6, 0), limits=(0, 9))
    winch.set_drive(JointDrive(1e5, 1e3).set_target(position=2))
    dull = PhysicsMaterial(restitution=0, restitution_combine="multiply")
    marble = ball(name="marble", position=(-9, 3, 0), material=PhysicsMaterial(restitution=0.9))
    ground = floor(material=dull, collision_groups=CollisionGroups(1 << 7))
    scene, world = back(held, load, winch, marble, ground)
    run(world, 5)
    assert scene.find("held").position == near((9.5, 5, 0), 0.02)
    assert scene.find("load").position.y == near(4, 0.01)
    assert scene.find("marble").position.y == near(0.5)
    groups = CollisionGroups(filter=1 << 7)
    assert world.raycast((9.5, 9, 0), (0, -1, 0), collision_groups=groups).body.name == "floor"


def test_cars_characters_and_sleepers_go_on(earth, back):
    car, walker = Vehicle(name="car"), Character(name="walker", position=(9, 0, 0))
    crate = box(name="crate", mass=None, position=(-9, 0.5, 0))
    car.set_input(0.5), walker.move(X)
    run(earth, 2)
    scene, world = back(*earth.bodies)
    assert (scene.find("crate").is_sleeping, scene.find("crate").mass) == (True, 1000)
    for one in earth, world:
        run(one, 1)
    for body in car, walker, crate:
        assert scene.find(body.name).position == near(body.position, 0.02)


def test_a_static_body_stays_one(gravity, back):
    post = RigidBody(type="static").add(BoxCollider(), BoxCollider(position=(0, -1, 0)))
    ring = box(name="ring", position=Y)
    scene, world = back(post, ring, PrismaticJoint(post, ring, limits=(-3, 0)))
    run(world, 2)
    assert (len(world.bodies), scene.find("ring").position.y) == (2, near(-2))


@pytest.mark.parametrize("anchor", ["world", "scenery", "scenery second"])
def test_a_joint_outside_the_root_is_saved_with_its_body(gravity, reload, anchor):
    lamp, ceiling = box(name="lamp"), None if anchor == "world" else floor(position=(0, 3, 0))
    ends = (lamp, ceiling) if anchor == "scenery second" else (ceiling, lamp)
    SphericalJoint(*ends, position=(0, 2, 0), name="hook")
    scene, world = reload(Scene().add(lamp))
    run(world, 1)
    assert (scene.find("lamp").position, scene.find("hook")) == (near((0, 0, 0)), world.joints[0])


@pytest.mark.parametrize("cut", ["moving body", "mimics"])
def test_a_joint_to_what_moves_outside_is_refused(gravity, file, cut):
    inside, outside = box(), box(position=X, name="other")
    if cut == "mimics":
        RevoluteJoint(None, inside, name="tie").set_mimic(RevoluteJoint(None, outside))
    else:
        FixedJoint(outside, inside, name="tie")
    with pytest.raises(ValidationError, match=f"tie.*{cut}.*Save a node that holds both"):
        save_gltf(inside, file)
    assert not file.exists()


def test_scenery_is_saved_without_the_doors_on_it(gravity, reload):
    RevoluteJoint(wall := floor(), box())
    _, world = reload(wall)
    assert (len(world.bodies), world.joints) == (1, ())


@pytest.mark.parametrize("scale", [3, (-3, 3, 3)])
def test_velocities_centres_and_anchors_follow_the_loaded_group(void, reload, scale):
    crate = RigidBody(name="crate", mass=6, center_of_mass=(0, 0.5, 0), inertia=1)
    crate.add(BoxCollider(position=(0, 0.5, 0))).set_velocity(linear=X, angular=Y)
    bob = ball(name="bob", position=(0, 0, 9))
    scene, world = reload(Scene().add(crate, bob, FixedJoint(None, bob, frame0=Pose((0, 0, 9)))))
    crate, sign = scene.find("crate"), 1 if scale == 3 else -1
    assert linear(crate) == X
    scene.quaternion, scene.scale, scene.position = turn(Y, math.pi / 2), scale, (5, 0, 0)
    for _ in range(2):
        assert (*linear(crate), *angular(crate)) == near((0, 0, -sign, 0, sign, 0), 1e-5)
        assert crate.world_center_of_mass == near((5, 1.5, 0), 1e-5)
        assert (crate.mass, *crate.inertia) == near((6, 9, 9, 9), 1e-5)
        world.step(20)
        assert scene.find("bob").world_position == near((32, 0, 0))
        world.reset()


def test_a_velocity_that_is_set_after_loading_is_the_worlds(void, reload):
    scene, _ = reload(Scene().add(box(name="crate", velocity=X, spin=X)))
    crate = scene.find("crate")
    crate.set_velocity(linear=Z)
    scene.quaternion = turn(Z, math.pi / 2)
    assert (*linear(crate), *angular(crate)) == near((*Z, *Y), 1e-6)


UPS = {"y": (0, 0, 0, 1), "z": turn(X, math.pi / 2), "-z": turn(X, -math.pi / 2)}


@pytest.mark.parametrize("source", UPS)
@pytest.mark.parametrize("target", UPS)
@pytest.mark.parametrize("is_whole", [True, False])
def test_a_scene_stands_in_a_world_of_any_up_axis(make_world, back, source, target, is_whole):
    there, here = (Pose(quaternion=UPS[name]).quaternion for name in (source, target))
    make_world(gravity=there * (0, -G, 0))
    thrown = ball(name="thrown", position=(0, 9, 0), velocity=there * (0, 5, 2))
    bob = box(name="bob", position=(5, 3, 0))
    rig = Group(quaternion=there).add(floor(), box(name="crate", position=(0, 0.5, 4)), thrown, bob)
    joint = SphericalJoint(None, bob, frame0=Pose(there * (5, 4, 0)), frame1=Pose(Y))
    strip = None if is_whole else lambda root: root["extensions"][PHYSICS].pop("extras")
    scene, world = back(rig, joint, gravity=here * (0, -G, 0), edit=strip)
    run(world, 1)
    assert scene.matrix == Group().matrix
    expected = {"crate": (0, 0.5, 4), "bob": (5, 3, 0), "thrown": (0, 14 - G / 2, 2)}
    for name, place in expected.items():
        assert scene.find(name).world_position == near(here * place, 0.03)


def test_settings_in_world_axes_are_turned_too(gravity, back):
    crate = box(name="crate", lock_translation="xy", lock_rotation="z")
    crate.set_constant_force(force=Y, torque=Z)
    walker = Character(name="walker", up_direction=Y, position=(9, 0, 0))
    walker.move(Z)
    run(gravity, 0.5)
    scene, world = back(crate, walker, gravity=(0, 0, -G))
    crate, walker = scene.children
    assert (crate.lock_translation, crate.lock_rotation) == ("xz", "y")
    assert (*crate.constant_force, *crate.constant_torque) == near((0, 0, 1, 0, -1, 0), 1e-9)
    run(world, 0.5)
    assert (*walker.up_direction, *linear(walker)) == near((0, 0, 1, 0, -1, -G), 0.2)


def test_a_file_of_the_first_release_stays_unturned(make_world):
    places = []
    for gravity in (0, -G, 0), (0, 0, -G):
        world = make_world(gravity=gravity)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            load_gltf(DATA / "saved_by_0.1.0.gltf")
        places.append([body.world_position for body in world.bodies])
    assert places[0] == places[1]


def damped():
    return box(name="crate", linear_damping=3).add(
        Mesh(BoxGeometry(), name="skin", color="#ff0000")
    )


def test_names_places_looks_and_extras_may_be_edited_in_the_file(gravity, back):
    def edit(root):
        root["nodes"][0] |= {"name": "chest", "translation": [1, 2, 3], "extras": {"gold": 5}}
        root["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = [0, 1, 0, 1]

    scene, _ = back(damped(), edit=edit)
    chest = scene.find("chest")
    assert (chest.position, chest.user_data, chest.linear_damping) == ((1, 2, 3), {"gold": 5}, 3)
    assert scene.find("skin").color == near((0, 1, 0, 1), 1e-9)


def test_another_spelling_of_the_json_is_no_edit(gravity, back):
    def respelled(value):
        if isinstance(value, dict):
            return {key: respelled(value[key]) for key in sorted(value)}
        if isinstance(value, list):
            return list(map(respelled, value))
        return int(value) if isinstance(value, float) and value.is_integer() else value

    scene, _ = back(damped(), edit=lambda root: root.update(respelled(root)))
    assert scene.find("crate").linear_damping == 3


def weigh(root):
    root["nodes"][0]["extensions"][PHYSICS]["motion"]["mass"] = 7


def from_the_future(root):
    weigh(root)
    root["extensions"][PHYSICS]["extras"]["drawcall"]["version"] = 99


@pytest.mark.parametrize(("edit", "why"), [(weigh, "was edited"), (from_the_future, "newer")])
def test_other_edits_win_and_what_they_cost_is_told(make_world, back, edit, why):
    make_world()
    with pytest.raises(FormatError, match=f"{why}.*damping.*strict=False"):
        back(damped(), edit=edit)
    with pytest.warns(PhysicsWarning, match=f"{why}.*damping"):
        scene, _ = back(damped(), edit=edit, strict=False)
    assert (scene.find("crate").mass, scene.find("crate").linear_damping) == (7, 0)
    with pytest.warns(PhysicsWarning, match=f"{why}.*another program"):
        scene, _ = back(box(name="crate"), edit=edit)
    assert scene.find("crate").mass == 7


def leaves(value):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        yield value, key
        if isinstance(item, dict | list):
            yield from leaves(item)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_a_list_that_was_tampered_with_is_refused_or_can_be_simulated(make_world, file, seed):
    """Its digest is made anew, as no accident would."""
    from drawcall_physics.formats.gltf.own_scene import digest

    rng, world = np.random.default_rng(seed), make_world()
    wheel = damped()
    hinge = RevoluteJoint(None, wheel, limits=(-1, 1))
    hinge.set_drive(JointDrive(1, 1).set_target(position=1))
    scene = Scene().add(floor(), wheel, hinge, Vehicle(position=(9, 0, 0)), Character(), Water())
    world.step(3)
    save_gltf(scene, file)
    saved = file.read_bytes()
    junk = [None, -1, 0, 1, 3, 1e30, math.nan, "x", [], {}, [0, 0], {"place": 0}, {"value": 0}]

    def tamper(root):
        own = root["extensions"][PHYSICS]["extras"]["drawcall"]
        holder, key = (spots := [*leaves(own["nodes"]), *leaves(own["values"])])[
            rng.integers(len(spots))
        ]
        holder[key] = junk[rng.integers(len(junk))]
        with suppress(LookupError, TypeError, AttributeError):
            own["digest"] = digest(root, own)

    for _ in range(150):
        file.write_bytes(saved)
        rewrite(file, tamper)
        with make_world() as other, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                load_gltf(file)
            except FormatError:
                assert other.bodies + other.triggers == ()
                continue
            other.step(2)
            assert np.isfinite([body.position for body in other.bodies]).all()
