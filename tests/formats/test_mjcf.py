"""What load_mjcf makes of each part of a file, with MuJoCo as the judge of motion."""

import math
import sys

import mujoco
import numpy as np
import pytest
from formats.robot_files import GYMNASIUM, Z_DOWN, MuJoCo, mjcf, written
from formats.test_urdf import TETRAHEDRON, below
from PIL import Image
from support import G, near

from drawcall_physics import (
    Collider,
    FormatError,
    Mesh,
    PhysicsWarning,
    UnsupportedError,
    load_mjcf,
)

ROD = '<geom type="capsule" size="0.05" fromto="0 0 0 0.5 0 0"/>'
FLOOR = '<geom name="floor" type="plane" size="5 5 1" {}/>'


def pendulum(joint="", inner="", name="rod"):
    hinge = f'<joint name="{name} hinge" axis="0 1 0" {joint}/>'
    return f'<body name="{name}" pos="0 0 2">{hinge}{ROD}{inner}</body>'


def loose(name, place, geom=""):
    return f'<body name="{name}" pos="{place}"><freejoint/><geom size="0.1" {geom}/></body>'


@pytest.fixture
def world(make_world):
    return make_world(gravity=Z_DOWN, fixed_delta=1 / 250)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "robots" / "bot" / "bot.xml"


@pytest.fixture
def load(file, world):
    def write_and_load(bodies, rest="", **options):
        return load_mjcf(written(file.parent, file.name, mjcf(bodies, rest)), **options)

    return write_and_load


def test_ant_is_a_floating_tree_on_the_worlds_floor(make_world):
    world = make_world(fixed_delta=1 / 50)
    model = load_mjcf(GYMNASIUM / "ant.xml")
    ground, ant = model.children
    start = ant.get_positions()
    world.step(100)

    assert (ground.name, ground.type, ant.name, ant.fixed_base) == (
        "world",
        "static",
        "torso",
        False,
    )
    assert start == near(np.radians((0, 30, 0, -30, 0, -30, 0, 30)), 1e-6)
    assert ant.effort_limits.tolist() == [150] * 8
    assert world.fixed_delta == 1 / 50
    assert ant.get_contact_forces().sum(axis=0) == near((0, G * 0.911, 0), 0.05)


def test_gravity_goes_to_an_empty_world_that_was_given_none(load, make_world):
    moon = '<option gravity="1 2 -3"/>'
    empty = make_world()
    load(pendulum(), moon)
    assert tuple(empty.gravity) == (1, -3, -2)

    chosen = make_world(gravity=Z_DOWN)
    with pytest.warns(PhysicsWarning, match="keeps its own"):
        load(pendulum(), moon)
    load(pendulum(), moon, apply_gravity=False)
    assert np.array(chosen.gravity) == near(Z_DOWN)
    load(pendulum(), moon, apply_gravity=True)
    assert tuple(chosen.gravity) == (1, 2, -3)


def test_a_tree_that_hangs_from_the_world_moves_with_its_group(load, make_world):
    world = make_world(gravity=(0, -G, 0))
    model = load(pendulum('range="0.5 2"'))
    model.position, model.quaternion = (5, 0, 0), (0, 1, 0, 0)
    world.step(20)
    [robot] = world.articulations

    assert robot.root is None
    assert np.array(robot.links["rod"].world_pose.position) == near((5, 2, 0), 1e-5)
    assert robot.get_positions() > 1
    assert robot.links["rod"].world_center_of_mass.y < 1.8


TWO = pendulum('damping="0.5"', pendulum('ref="0.3" damping="0.5"', name="tip"))
MOTIONS = {
    "spring": (pendulum('ref="0.4" springref="1" stiffness="30" damping="1" armature="0.2"'), ""),
    "several joints": (
        pendulum("", '<joint type="slide" pos="1 0 0" stiffness="400" damping="20"/>'),
        "",
    ),
    "gravcomp": (pendulum().replace("<body", '<body gravcomp="0.75"'), ""),
    "position": (
        pendulum(),
        '<actuator><position joint="rod hinge" kp="9" kv="1" gear="2" ctrlrange="1 2"/></actuator>',
    ),
    "weak position": (
        pendulum(),
        '<actuator><position joint="rod hinge" kp="99" kv="1" forcerange="-8 8"/></actuator>',
    ),
    "velocity": (pendulum(), '<actuator><velocity joint="rod hinge" kv="5"/></actuator>'),
    "mimic": (
        TWO,
        """<equality><joint joint1="tip hinge" joint2="rod hinge" polycoef="0 0.5 0 0 0"
        solref="0.001 1"/></equality>""",
    ),
    "no springs": (pendulum('stiffness="30"'), '<option><flag spring="disable"/></option>'),
}


@pytest.mark.parametrize("case", MOTIONS)
def test_it_moves_as_in_mujoco(load, file, world, case):
    bodies, rest = MOTIONS[case]
    load(bodies, rest + '<option timestep="0.0002"/>')
    [robot], judge = world.articulations, MuJoCo(file)
    start = robot.get_positions()
    world.step(100)
    judge.run(0.4)

    theirs = judge.data.qpos[judge.addresses(robot)[0]]
    assert abs(theirs - start).max() > 0.1
    # Both are of first order, and our substeps are the longer.
    assert robot.get_positions() == near(theirs, 0.02 * abs(theirs - start).max())


def test_a_motors_strength_is_gear_times_control_range_within_its_force_range(load, world):
    motors = """<actuator><motor joint="rod hinge" gear="-50" ctrlrange="-0.4 0.4"/>
    <motor joint="tip hinge" gear="10" ctrlrange="-9 9" forcerange="-2 3"/></actuator>"""
    with pytest.warns(PhysicsWarning, match="as strong both ways.*'tip hinge'"):
        load(TWO, motors)
    [robot] = world.articulations

    assert robot.effort_limits.tolist() == [20, 30]
    assert robot.joints["rod hinge"].drive.target is None


@pytest.mark.parametrize("kind", ['connect anchor="0.5 0 0"', "weld"])
def test_an_equality_closes_a_loop(load, world, kind):
    model = load(pendulum(), f'<equality><{kind} name="pin" body1="rod"/></equality>')
    world.step(100)

    assert world.articulations[0].get_positions() == near([0], 0.01)
    model.find("pin").dispose()
    world.step(100)
    assert world.articulations[0].get_positions() > 0.5


def test_a_coupled_joint_may_start_outside_its_range(load, world):
    chain = pendulum(inner=pendulum('range="30 60"', name="tip"))
    load(chain, '<equality><joint joint1="tip hinge" joint2="rod hinge"/></equality>')

    (robot,) = world.articulations
    assert robot.joints["tip hinge"].mimic.leader is robot.joints["rod hinge"]
    assert robot.get_positions() == near([0], 1e-6)
    world.step(10)
    assert np.isfinite(robot.get_positions()).all()


@pytest.mark.parametrize(
    ("floor", "ball", "rest", "lands"),
    [
        ((1, 1), (1, 1), "", True),
        ((0, 1), (1, 0), "", True),
        ((2, 0), (0, 6), "", True),
        ((1, 0), (1, 0), "", False),
        ((1, 1), (2, 2), "", False),
        ((1, 1), (0, 0), "", False),
        ((1, 1), (1, 1), '<contact><exclude body1="world" body2="ball"/></contact>', False),
        ((1, 1), (1, 1), '<option><flag contact="disable"/></option>', False),
    ],
)
def test_geoms_touch_by_contype_and_conaffinity(load, world, floor, ball, rest, lands):
    floor, ball = ('contype="{}" conaffinity="{}"'.format(*masks) for masks in (floor, ball))
    model = load(FLOOR.format(floor) + loose("ball", "0 0 0.2", ball), rest)
    world.step(100)

    assert (model.children[1].root.position.z > 0) == lands


def test_a_pair_touches_whatever_its_masks(load, world):
    none = 'contype="0" conaffinity="0"'
    balls = loose("a", "0 0 0.2", f'name="a" {none}') + loose("b", "1 0 0.2", none)
    with pytest.warns(PhysicsWarning, match="<pair>"):
        load(FLOOR.format(none) + balls, '<contact><pair geom1="a" geom2="floor"/></contact>')
    world.step(100)

    assert [robot.root.position.z > 0 for robot in world.articulations] == [True, False]


@pytest.mark.parametrize(("between", "passes"), [("", True), ('<body pos="0 0 0">', False)])
def test_a_body_with_several_joints_passes_its_parent_only(load, world, between, passes):
    first = '<joint type="slide" axis="1 0 0"/>'
    if between:
        first = f'{first}<inertial mass="1" pos="0 0 0" diaginertia="1 1 1"/>{between}'
    child = f'<body pos="0 0 0.3">{first}<joint type="slide"/><geom size="0.1"/></body>'
    held = '<joint type="slide" axis="0 1 0"/><geom type="box" size="1 1 0.1"/>'
    load(f"<body>{held}{child}{'</body>' * bool(between)}</body>")
    world.step(100)

    assert (world.articulations[0].get_positions()[2] < -0.5) == passes


@pytest.mark.parametrize(
    ("floor", "box", "friction"),
    [
        ('friction="0.2"', 'friction="0.4"', 0.4),
        ('friction="0.6"', 'friction="0.2" condim="1"', 0.6),
        ('friction="0.6" condim="1"', 'friction="0.2" condim="1"', 0),
        ('friction="0.6"', 'friction="0.2" priority="1"', 0.2),
    ],
)
def test_friction_combines_as_in_mujoco(load, world, floor, box, friction):
    slab = f'<body pos="0 0 0.02"><freejoint/><geom type="box" size="0.2 0.2 0.02" {box}/></body>'
    root = load(FLOOR.format(floor) + slab).children[1].root
    root.set_velocity(linear=(4, 0, 0))
    world.step(100)

    assert root.get_velocity().linear.x == near(4 - friction * G * 0.4, 0.03)


@pytest.mark.parametrize(
    "geom",
    [
        'type="sphere" size="0.6"',
        'type="box" size="0.5 0.6 0.2"',
        'type="capsule" size="0.4 0.3"',
        'type="cylinder" size="0.5 0.2"',
        'type="plane" size="2 2 1"',
        'type="mesh" mesh="part"',
        'type="hfield" hfield="hills"',
    ],
)
def test_rays_meet_each_shape_where_mujocos_do(load, file, world, geom):
    written(file.parent / "assets", "part.obj", TETRAHEDRON)
    assets = """<compiler meshdir="assets"/><asset><mesh file="part.obj" scale="2 1 1"/>
    <hfield name="hills" nrow="2" ncol="3" size="1 2 0.5 1" elevation="0 1 2 4 5 6"/></asset>"""
    load(f'<geom {geom} pos="0 0 0.1" euler="0.3 0.1 0.2"/>', assets)
    judge = MuJoCo(file)
    judge.follow([])

    for start in (0.2, 0.1, 3), (0.1, 0.2, 3):
        ray = np.array(start), np.array((0, 0, -1.0))
        theirs = mujoco.mj_ray(judge.model, judge.data, *ray, None, True, -1, np.zeros(1, "i"))
        assert world.raycast(*ray).distance == near(theirs, 1e-3)
        assert world.raycast(*ray, against="meshes").distance == near(theirs, 0.01)


def test_an_ellipsoid_is_a_hull_with_a_warning(load):
    with pytest.warns(PhysicsWarning, match="ellipsoids.*'egg'"):
        model = load('<geom name="egg" type="ellipsoid" size="1 2 3"/>')

    assert np.array(below(model, Collider)[0].get_bounds().max) == near((1, 2, 3), 1e-6)


def test_colours_come_from_geoms_materials_and_textures(load, file):
    written(file.parent, "skin.png", b"")
    Image.new("RGB", (2, 2)).save(file.parent / "skin.png")
    faces = "f 1/1 3/1 2/1\nf 1/1 2/1 4/1\nf 1/1 4/1 3/1\nf 2/1 3/1 4/1\n"
    written(
        file.parent, "part.obj", TETRAHEDRON[: TETRAHEDRON.index("f")] + f"vt 0.25 0.25\n{faces}"
    )
    assets = """<asset><material name="green" rgba="0 1 0 1"/><mesh file="part.obj"/>
    <texture name="t" type="2d" builtin="flat" rgb1="1 0 1" width="30000" height="30000"/>
    <texture type="2d" file="skin.png"/>
    <material name="tinted" texture="t"/><material name="skin" texture="skin"/></asset>"""
    looks = 'material="green"', 'material="green" rgba="1 0 0 0.5"', 'material="tinted" group="3"'
    geoms = "".join(f'<geom size="1" {look}/>' for look in looks)
    meshes = below(load(geoms + '<geom type="mesh" mesh="part" material="skin"/>', assets), Mesh)

    assert [one.color for one in meshes[:3]] == [(0, 1, 0, 1), (1, 0, 0, 0.5), (1, 0, 1, 1)]
    assert [one.visible for one in meshes] == [True, True, False, True]
    assert meshes[3].texture == str(file.parent / "skin.png")
    assert meshes[3].geometry.uvs[0].tolist() == [0.25, 0.75]


def test_bodies_without_joints_are_static_or_kinematic(load, world):
    table = '<body name="table" pos="1 0 0"><body name="lamp" pos="0 0 1"/></body>'
    model = load(f'{table}<body name="goal" mocap="true"><geom size="1"/></body>')

    assert world.articulations == ()
    assert [body.type for body in world.bodies] == ["static"] * 3 + ["kinematic"]
    assert tuple(model.find("lamp").world_pose.position) == (1, 0, 1)


def test_included_attached_and_replicated_parts(load, file, world):
    written(file.parent / "parts", "a.xml", '<mujoco><include file="b.xml"/></mujoco>')
    written(file.parent / "parts", "b.xml", f"<mujocoinclude>{pendulum()}</mujocoinclude>")
    written(file.parent, "other.xml", mjcf(pendulum()))
    more = (
        '<replicate count="2" offset="0 1 0"><attach model="m" body="rod" prefix="x"/></replicate>'
    )
    sensor = '<sensor><jointpos joint="rod hinge" /></sensor>'
    assets = '<asset><model name="m" file="other.xml"/></asset>'
    model = load(f'<include file="parts/a.xml"/>{more}', assets + sensor)

    assert sorted(robot.name for robot in world.articulations) == ["rod", "xrod0", "xrod1"]
    assert model.user_data == {"xml": [sensor]}


TENDON = '<tendon><fixed name="cord" {}><joint joint="rod hinge" coef="1"/></fixed></tendon>'
BALL = '<body name="b"><joint name="socket" type="ball" {}/><geom size="1"/></body>'
UNMAPPED = {
    "the tendon 'cord'": ("", TENDON.format('stiffness="1"')),
    "the actuator 'a' has a transmission": (
        "",
        TENDON.format("") + '<actuator><motor name="a" tendon="cord"/></actuator>',
    ),
    "the actuator 'a' has an actuator's own dynamics": (
        "",
        '<actuator><position name="a" joint="rod hinge" timeconst="1"/></actuator>',
    ),
    "the equality 'e' has a joint equality that is not linear": (
        pendulum(name="b"),
        '<equality><joint name="e" joint1="b hinge" joint2="rod hinge" polycoef="0 1 1 0 0"/>'
        "</equality>",
    ),
    "the joint 'socket' has a range": (BALL.format('range="0 1"'), ""),
    "the joint 'socket' has damping": (BALL.format('damping="1"'), ""),
    "the <option> element has a medium": ("", '<option viscosity="0.1"/>'),
    "'flexcomp' element 'cloth'": ('<flexcomp name="cloth" count="9999 9999 1"/>', ""),
}


@pytest.mark.parametrize("message", UNMAPPED)
def test_what_cannot_be_mapped_is_refused_or_left_out(load, world, message):
    bodies, rest = UNMAPPED[message]
    with pytest.raises(FormatError, match=f"{message}.*strict=False"):
        load(pendulum() + bodies, rest)
    with pytest.warns(PhysicsWarning, match="cannot be simulated, and is left out"):
        load(pendulum() + bodies, rest, strict=False)
    world.step(100)

    assert world.articulations[0].get_positions() > math.pi / 4


def test_without_mujoco_the_extra_is_named(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)

    with pytest.raises(UnsupportedError, match=r"drawcall-physics\[mjcf\]"):
        load(pendulum())
