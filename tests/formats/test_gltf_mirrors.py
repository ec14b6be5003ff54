"""Scales with signs: a mirrored file moves as the mirror image, and a saved scene as it did."""

import json
import math
from itertools import product

import numpy as np
import pytest
from formats.gltf_files import BALL
from formats.scenes_to_save import TILT, jointed
from support import DATA, angular, box, linear, near, run

from drawcall_physics import (
    BoxCollider,
    ConeCollider,
    ConeGeometry,
    Group,
    Mesh,
    PhysicsMaterial,
    PlaneCollider,
    RigidBody,
    Scene,
    load_gltf,
    save_gltf,
)

signed = pytest.mark.parametrize("signs", list(product((1, -1), repeat=3)), ids=str)
spelt = pytest.mark.parametrize("spelling", ["scale", "matrix"])


def scaled(scale, spelling):
    return {spelling: scale if spelling == "scale" else np.diag((*scale, 1)).ravel().tolist()}


def matrix(node):
    return np.asarray(node.matrix_world)


@signed
@spelt
def test_velocities_take_the_signs_of_a_scale_but_not_its_sizes(space, draft, signs, spelling):
    motion = {"linearVelocity": (1, 2, 3), "angularVelocity": (4, 5, 6)}
    draft.node("ball", motion=motion, collider=BALL, **scaled([2 * s for s in signs], spelling))

    ball = load_gltf(draft.write()).find("ball")

    assert linear(ball) == near(np.multiply((1, 2, 3), signs))
    assert angular(ball) == near(np.multiply((4, 5, 6), signs) * np.prod(signs))


def locks(*, linear=(), angular=()):
    axes = [("linearAxes", axis) for axis in linear] + [("angularAxes", axis) for axis in angular]
    return [{key: [axis], "min": 0, "max": 0} for key, axis in axes]


def servo(kind, axis, **target):
    return [{"type": kind, "mode": "acceleration", "axis": axis, "damping": 20, **target}]


SLIDER, HINGE = locks(linear=(1, 2), angular=(0, 1, 2)), locks(linear=(0, 1, 2), angular=(0, 1))
JOINTS = {
    "free": None,
    "slider": {"limits": [*SLIDER, {"linearAxes": [0], "min": -0.1, "max": 0.3}]},
    "ram": {"limits": SLIDER, "drives": servo("linear", 0, stiffness=100, positionTarget=0.7)},
    "belt": {"limits": SLIDER, "drives": servo("linear", 0, velocityTarget=-1)},
    "hinge": {"limits": [*HINGE, {"angularAxes": [2], "min": -0.1, "max": 0.3}]},
    "motor": {"limits": HINGE, "drives": servo("angular", 2, velocityTarget=1)},
}


@signed
@spelt
@pytest.mark.parametrize("kind", JOINTS)
def test_a_mirrored_file_moves_as_the_mirror_image(make_world, draft, signs, spelling, kind):
    motion = {"linearVelocity": (1, 0.5, 0.2), "angularVelocity": (0.5, 0.3, 1), "mass": 2}
    motion |= {"inertiaDiagonal": (2, 3, 4), "inertiaOrientation": list(TILT)}
    motion |= {"centerOfMass": (0.1, 0.05, 0)}
    place = {"translation": (1, 2, 3), "rotation": list(TILT)}
    nodes = [draft.node("ball", motion=motion, collider=BALL, **place)]
    if JOINTS[kind]:
        joint = {"connectedNode": nodes[0], "joint": draft.add("physicsJoints", JOINTS[kind])}
        nodes.append(draft.node("frame", joint=joint, **place))
    draft.node("mirror", children=nodes)
    plain, mirrored = make_world(gravity=(0, 0, 0)), make_world(gravity=(0, 0, 0))
    ball = load_gltf(draft.write(), world=plain).find("ball")
    draft.json["nodes"][-1] |= scaled(signs, spelling)
    image = load_gltf(draft.write(), world=mirrored).find("ball")
    start = matrix(ball)

    run(plain, 0.8)
    run(mirrored, 0.8)

    assert matrix(ball) != near(start, 0.05)
    assert matrix(image) == near(matrix(ball) * (*signs, 1))


@signed
@spelt
@pytest.mark.parametrize("mirrored", ["rail", "sled"])
def test_a_slider_with_one_mirrored_frame_stays(space, draft, signs, spelling, mirrored):
    shapes = {"rail": {}, "sled": {}} | {mirrored: scaled(signs, spelling)}
    if np.prod(signs) > 0:  # that is half a turn, which the other frame must make too
        turned = {"rotation": [*((np.array(signs) + 1) / 2), 0]} if min(signs) < 0 else {}
        shapes = {name: shape or turned for name, shape in shapes.items()}
    along = 2 * signs[0] if mirrored == "rail" or np.prod(signs) > 0 else 2
    sled = draft.node("sled", motion={}, collider=BALL, **shapes["sled"])
    draft.node("place", children=[sled], translation=(along, 0, 0))
    limits = draft.add("physicsJoints", {"limits": [*SLIDER, {"linearAxes": [0], "min": 0.5}]})
    draft.node("rail", joint={"connectedNode": sled, "joint": limits}, **shapes["rail"])
    sled = load_gltf(draft.write()).find("sled")
    start = matrix(sled)

    run(space, 0.5)

    assert matrix(sled) == near(start)


@signed
def test_a_saved_body_and_its_joint_go_on_as_they_did(gravity, reload, signs):
    flier = box(name="flier", inertia=(2, 3, 4), principal_axes=TILT, quaternion=TILT)
    flier.position = 9, 0, 0
    flier.set_velocity((1, 2, 3), (3, 1, -2))
    scene = Group(scale=signs).add(flier)
    first, second, joint = jointed("motor", "static")
    second.name, second.scale, first.scale = "ram", signs, signs[::-1]
    scene = Scene().add(scene, first, second, joint)

    loaded, world = reload(scene)
    gravity.step(30)
    world.step(30)

    for name in ("flier", "ram"):
        assert matrix(loaded.find(name)) == near(matrix(scene.find(name)))


SHAPES = {
    "cone": lambda **options: ConeCollider(1, 2, **options),
    "drawn cone": lambda **options: Mesh(ConeGeometry(1, 2), **options),
    "plane": PlaneCollider,
}


@signed
@pytest.mark.parametrize("where", ["body", "shape"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_saved_shape_stays_the_same_solid(gravity, reload, signs, where, shape):
    def filled(world):
        return [bool(world.overlap_point((0.7, y, 0))) for y in (-0.8, 0.8)]

    scales = {"body": 1, "shape": 1} | {where: signs}
    body = RigidBody(type="static", scale=scales["body"]).add(SHAPES[shape](scale=scales["shape"]))

    once, first = reload(Scene().add(body))
    twice, second = reload(once)

    assert filled(gravity) == filled(first) == filled(second) == [signs[1] > 0, signs[1] < 0]
    assert len(list(twice.traverse())) == len(list(once.traverse()))


def test_a_mirrored_file_of_the_first_release_opens_as_it_did(space):
    """0.1.0 saved a box of scale (1, -2, 3), with the velocity, spin and axes that are expected."""
    body = load_gltf(DATA / "mirrored_by_0.1.0.gltf").find("box")

    assert (linear(body), angular(body)) == (near((1, 2, 3)), near((4, 5, 6)))
    assert body.get_mass_properties().principal_axes == near(TILT / np.linalg.norm(TILT))


def test_a_kinematic_body_keeps_the_centre_that_it_spins_about(space, reload):
    arm = box(name="arm", type="kinematic_velocity", center_of_mass=(1, 0, 0), spin=(0, math.pi, 0))

    loaded, world = reload(arm)
    run(world, 1)

    assert loaded.find("arm").world_position == near((2, 0, 0))


@pytest.mark.parametrize("type", ["kinematic", "kinematic_velocity"])
@pytest.mark.parametrize("given", [{}, {"mass": 3, "inertia": (2, 3, 4), "principal_axes": TILT}])
def test_a_kinematic_body_keeps_its_mass_for_when_it_is_dynamic(space, reload, type, given):
    head = BoxCollider(position=(2, 1, 0), material=PhysicsMaterial(density=7000))
    hammer = RigidBody(name="hammer", type=type, **given).add(BoxCollider(), head)
    twin = reload(hammer)[0].find("hammer")

    for body in (hammer, twin):
        body.set_type("dynamic")
        body.apply_impulse((1000, 0, 0), (0, 3, 1))

    assert linear(twin) == pytest.approx(linear(hammer), rel=1e-4)
    assert angular(twin) == pytest.approx(angular(hammer), rel=1e-4)


def test_a_kinematic_body_without_mass_is_not_given_an_infinite_one(space, tmp_path):
    save_gltf(RigidBody(type="kinematic_velocity"), tmp_path / "bare.gltf")

    [node] = json.loads((tmp_path / "bare.gltf").read_text())["nodes"]
    motion = node["extensions"]["KHR_physics_rigid_bodies"]["motion"]
    assert not motion.keys() & {"mass", "inertiaDiagonal"}
