"""Joints, drives and articulations from USD, judged by statics."""

import math

import numpy as np
import pytest
from formats.usd_files import MASS, PAIRS, ROOT, SOLID, cube, joint, numbers, prim, write, wxyz
from support import G, X, Y, Z, angular, near, run, turn
from sweeps import sweep

from drawcall_physics import (
    Articulation,
    GenericJoint,
    PhysicsWarning,
    Quaternion,
    load_usd,
)

UNITS = pytest.mark.parametrize(("metre", "kilo"), [(1, 1), (1000, 1000)], ids=["SI", "mm and g"])
HINGE_Z = 'uniform token physics:axis = "Z"'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "joints.usda"


def in_units(file, metre, kilo, *prims):
    header = f"metersPerUnit = {1 / metre}\nkilogramsPerUnit = {1 / kilo}"
    return load_usd(write(file, *prims, header=header))


def weight(name, mass=1, *lines, size=0.2, api=(), **options):
    return cube(
        name, f"float physics:mass = {mass}", *lines, size=size, api=(MASS, *api), **options
    )


def drive(axis, **values):
    return [
        f'uniform token drive:{axis}:physics:type = "{value}"'
        if name == "type"
        else f"float drive:{axis}:physics:{name} = {value}"
        for name, value in values.items()
    ]


def limit(axis, low, high):
    return f"float limit:{axis}:physics:low = {low}", f"float limit:{axis}:physics:high = {high}"


def robots(scene):
    return [node for node in scene.traverse() if isinstance(node, Articulation)]


@UNITS
@pytest.mark.parametrize("model", ["force", "acceleration"])
@sweep(3)
def test_a_slider_sags_by_its_weight_over_its_stiffness(gravity, file, draw, metre, kilo, model):
    mass, rate = draw(2, 0.1, 50), draw(10, 5, 15)
    unit = mass * kilo if model == "force" else 1
    gains = drive("linear", type=model, stiffness=rate**2 * unit, damping=2 * rate * unit)
    slider = joint(
        *("Prismatic", None, "/a", 'uniform token physics:axis = "Y"', *gains),
        f"float drive:linear:physics:targetPosition = {0.5 * metre}",
        api=["PhysicsDriveAPI:linear"],
    )
    body = in_units(file, metre, kilo, weight("a", mass * kilo, size=metre), slider).find("a")
    run(gravity, 3)
    assert 0.5 - body.world_position.y == pytest.approx(mass * G / (mass * rate**2), rel=0.02)


@UNITS
@pytest.mark.parametrize("model", ["force", "acceleration"])
@sweep(3)
def test_a_hinge_yields_by_its_torque_over_its_stiffness(void, file, draw, metre, kilo, model):
    mass, rate = draw(6, 1, 50), draw(10, 5, 15)
    inertia = mass / 6
    unit = math.radians(inertia * kilo * metre**2 if model == "force" else 1)
    gains = drive("angular", type=model, stiffness=rate**2 * unit, damping=2 * rate * unit)
    hinge = joint("Revolute", None, "/a", *gains, api=["PhysicsDriveAPI:angular"])
    scene = in_units(file, metre, kilo, weight("a", mass * kilo, size=metre), hinge)
    scene.find("a").set_constant_force(torque=(0.3 * inertia * rate**2, 0, 0))
    run(void, 3)
    assert scene.find("joint").get_state().position == pytest.approx(0.3, rel=0.02)


@UNITS
def test_max_force_caps_a_drive(void, file, metre, kilo):
    torque = kilo * metre**2
    gains = drive("angular", damping=1e3 * torque, targetVelocity=900, maxForce=2 * torque)
    hinge = joint("Revolute", None, "/a", *gains, api=["PhysicsDriveAPI:angular"])
    body = in_units(file, metre, kilo, weight("a", 6 * kilo, size=metre), hinge).find("a")
    run(void, 1)
    assert angular(body) == near((2, 0, 0), 0.04)


@UNITS
@pytest.mark.parametrize("load", [0.9, 1.1])
@pytest.mark.parametrize("kind", ["Force", "Torque"])
@sweep(2)
def test_break_thresholds_hold_to_a_tenth(gravity, file, draw, metre, kilo, load, kind):
    mass, arm = draw(2, 0.1, 50), draw(0.5, 0.2, 1)
    borne = mass * kilo * G * metre * (arm * metre if kind == "Torque" else 1)
    weld = joint(
        *("Fixed", None, "/a", f"float physics:break{kind} = {borne / load}"),
        f"point3f physics:localPos1 = ({-arm * metre}, 0, 0)",
    )
    body = weight("a", mass * kilo, size=metre, at=(arm * metre, 0, 0))
    scene = in_units(file, metre, kilo, body, weld)
    run(gravity, 1)
    assert scene.find("joint").broken == (load > 1)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("is_robot", [False, True])
@pytest.mark.parametrize("kind", ["Revolute", "Prismatic"])
def test_the_coordinate_keeps_its_sign_whichever_side_the_world_is(
    void, file, kind, is_robot, sign
):
    way, target = ("angular", math.degrees(0.4)) if kind == "Revolute" else ("linear", 0.4)
    lines = (
        *drive(way, stiffness=500, damping=50, targetPosition=2 * target, type="acceleration"),
        *(f"float physics:lowerLimit = {-target / 4}", f"float physics:upperLimit = {target}"),
    )
    api = [f"PhysicsDriveAPI:{way}", *[ROOT] * is_robot]
    scene = load_usd(write(file, weight("a"), joint(kind, *(None, "/a")[::sign], *lines, api=api)))
    run(void, 2)
    pose = scene.find("a").world_pose
    moved = 2 * math.asin(pose.quaternion.x) if kind == "Revolute" else pose.position.x
    assert len(robots(scene)) == is_robot
    assert scene.find("joint").get_state().position == near(0.4, 0.01)
    assert moved == near(0.4 * sign, 0.01)


@pytest.mark.parametrize(("spin", "end"), [(1, 0.5), (-1, -8)])
def test_a_hinge_with_one_limit_has_that_one(void, file, spin, end):
    hinge = joint("Revolute", None, "/a", f"float physics:upperLimit = {math.degrees(0.5)}")
    body = weight("a", 1, f"vector3f physics:angularVelocity = ({math.degrees(4 * spin)}, 0, 0)")
    scene = load_usd(write(file, body, hinge))
    run(void, 2)
    assert scene.find("joint").get_state().position == near(end, 0.02)


def test_a_d6_joint_is_free_unless_a_limit_is_applied(void, file):
    lines = *limit("transX", 1, -1), *limit("transY", -1, 0.5), *limit("transZ", 1, -1)
    lines += tuple(drive("transZ", stiffness=1e4))
    api = "PhysicsLimitAPI:transX", "PhysicsLimitAPI:transY"
    motion = "vector3f physics:velocity = (1, 1, 1)", "vector3f physics:angularVelocity = (0, 9, 0)"
    scene = load_usd(write(file, weight("a", 1, *motion), joint("", None, "/a", *lines, api=api)))
    run(void, 2)
    assert isinstance(scene.find("joint"), GenericJoint)
    assert scene.find("a").world_position == near((0, 0.5, 2), 0.01)
    assert angular(scene.find("a")) == near((0, math.radians(9), 0), 1e-3)


def test_a_d6_joint_with_the_world_second_keeps_its_bodys_axes(void, file):
    lines = *limit("transX", -2, 0.5), *limit("transY", 1, -1)
    api = "PhysicsLimitAPI:transX", "PhysicsLimitAPI:transY"
    body = weight("a", 1, "vector3f physics:velocity = (-1, 0, 0)")
    scene = load_usd(write(file, body, joint("", "/a", None, *lines, api=api)))
    run(void, 2)
    assert scene.find("a").world_position == near((-0.5, 0, 0), 0.01)


@pytest.mark.parametrize(
    ("cones", "reach"), [((20, 20), (20, 20)), ((20, 50), (20, 50)), ((20, -1), (20, 80))]
)
@pytest.mark.parametrize("towards", [0, 1])
@pytest.mark.filterwarnings("ignore:.*unequal angles")
def test_cone_angles_are_towards_the_next_two_axes(void, file, cones, reach, towards):
    lines = [f"float physics:coneAngle{n}Limit = {angle}" for n, angle in enumerate(cones)]
    spin = numbers(40 * np.cross(X, (Y, Z)[towards]))
    body = weight("a", 1, f"vector3f physics:angularVelocity = {spin}")
    scene = load_usd(write(file, body, joint("Spherical", None, "/a", *lines)))
    run(void, 2)
    axis = scene.find("a").world_pose.quaternion * X
    assert math.degrees(math.asin(axis[1 + towards])) == near(reach[towards], 1)


@pytest.mark.parametrize(("most", "depth"), [(2, 2), (-1, G / 2 + 1)])
def test_a_negative_distance_limit_is_none(gravity, file, most, depth):
    rope = joint("Distance", None, "/a", f"float physics:maxDistance = {most}")
    scene = load_usd(write(file, weight("a", at=(0, -1, 0)), rope))
    run(gravity, 1)
    assert -scene.find("a").world_position.y == pytest.approx(depth, rel=0.02)


def test_a_target_means_its_body_or_else_its_static_collider_or_else_the_world(void, file):
    lines = (
        "point3f physics:localPos0 = (1, 0, 0)",
        f"quatf physics:localRot0 = {wxyz(turn(Z, 1), 3)}",
    )
    socket = prim("Xform socket", at=(0, 1, 0), scale=(2, 1, 1))
    write(
        file,
        weight("a", 1, socket, scale=(3, 3, 3)),
        prim("Cube wall", api=[SOLID], at=(0, 0, 5)),
        prim("Xform mark", at=(0, 0, -5), scale=(4, 1, 1)),
        weight("b", at=(9, 0, 0)),
        *(
            joint("Fixed", f"/{x}", "/b", *lines, name=x[-4:] + "_j")
            for x in ("a/socket", "wall", "mark")
        ),
    )
    find = load_usd(file).find
    assert [one.body0 for one in void.joints] == [find("a"), find("wall"), None]
    frames = [one.get_frames()[0] for one in void.joints]
    assert [x.position for x in frames] == [near((6, 3, 0)), near((1, 0, 0)), near((4, 0, -5))]
    assert frames[0].quaternion == near(Quaternion(turn(Z, 1)), 1e-6)


def chain(*lines, root="", is_reversed=False):
    """Three weights along X, hinged to each other and to the world."""

    def api(name):
        return [ROOT] * (name == root)

    links = [weight(name, at=(n + 1, 0, 0), api=api(name)) for n, name in enumerate("abc")]
    hinges = []
    for n, (parent, child) in enumerate(((None, "/r/a"), ("/r/a", "/r/b"), ("/r/b", "/r/c"))):
        is_swapped = is_reversed and n == 1
        anchor = f"point3f physics:localPos{int(not is_swapped)} = (-1, 0, 0)"
        sides = (child, parent) if is_swapped else (parent, child)
        hinges.append(joint("Revolute", *sides, HINGE_Z, anchor, name=f"j{n}", api=api(f"j{n}")))
    return prim("Xform r", *links, *hinges, *lines, api=api("r"))


@pytest.mark.parametrize("root", ["r", "a", "c", "j0"])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_an_articulation_moves_as_its_ordinary_joints_do(make_world, file, root, is_reversed):
    states = []
    for one in root, "":
        world = make_world(fixed_delta=1 / 480)
        scene = load_usd(write(file, chain(root=one, is_reversed=is_reversed)))
        if one:
            (robot,) = robots(scene)
            assert (list(robot.links), robot.joint_names) == (list("abc"), ("j0", "j1", "j2"))
            assert (robot.fixed_base, robot.self_collision) == (True, True)
        run(world, 0.5)
        states.append([hinge.get_state().position for hinge in world.joints])
    assert abs(states[1][1]) > 0.3
    assert states[0] == near(states[1], 0.02)


@pytest.mark.parametrize(
    "extra",
    [
        joint("Revolute", "/r/a", "/r/c", HINGE_Z, "point3f physics:localPos0 = (2, 0, 0)"),
        joint("Spherical", None, "/r/c", "point3f physics:localPos0 = (3, 0, 0)"),
        *(
            weight("d", at=(3, 0, 0)) + "\n" + joint(kind, "/r/c", "/r/d", line)
            for kind, line in (
                ("Fixed", "uniform bool physics:excludeFromArticulation = 1"),
                ("Fixed", "float physics:breakForce = 1000"),
                (
                    "Spherical",
                    "float physics:coneAngle0Limit = 9\nfloat physics:coneAngle1Limit = 9",
                ),
                ("Distance", "float physics:maxDistance = 0.01"),
            )
        ),
    ],
    ids=["loop", "second base", "excluded", "breakable", "cone", "rope"],
)
def test_joints_that_an_articulation_cannot_hold_go_outside_and_hold(gravity, file, extra):
    scene = load_usd(
        write(file, chain(extra, prim("Cube wall", api=[SOLID], at=(0, 9, 0)), root="r"))
    )
    (robot,) = robots(scene)
    assert (list(robot.links), list(robot.joints)) == (list("abc"), ["j0", "j1", "j2"])
    run(gravity, 0.5)
    outer = scene.find("joint")
    ends = [
        frame.position if body is None else (body.world_pose * frame).position
        for body, frame in zip((outer.body0, outer.body1), outer.get_frames(), strict=True)
    ]
    assert math.dist(*ends) < 0.02


def test_an_articulation_takes_armature_and_filtered_pairs(gravity, file):
    hinge = joint("Revolute", "/r/a", "/r/b", "float physxJoint:armature = 5000")
    links = weight("a", size=100), weight("b", size=100)
    robot = prim("Xform r", *links, hinge, "rel physics:filteredPairs = </wall>", api=(ROOT, PAIRS))
    wall = prim("Cube wall", "double size = 200", api=[SOLID], at=(0, -200, 0))
    scene = load_usd(write(file, robot, wall, header=""))
    assert scene.find("joint").armature == pytest.approx(0.5)
    assert not scene.find("r").fixed_base
    run(gravity, 1)
    assert scene.find("b").world_position.y == near(-G / 2, 0.1)


def test_a_joint_within_one_body_is_left_out_with_a_warning(void, file):
    write(file, weight("a", 1, prim("Xform socket")), joint("Fixed", "/a", "/a/socket"))
    with pytest.warns(PhysicsWarning, match="both sides on one body are left out: /joint"):
        load_usd(file)
    assert void.joints == ()
