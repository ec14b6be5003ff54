"""What load_urdf makes of each part of a file."""

import math
import pickle
import sys

import numpy as np
import pytest
from formats.mesh_samples import binary_stl, dae
from formats.robot_files import (
    INERTIAL,
    LIMIT,
    Z_DOWN,
    arm,
    joint,
    link,
    panda,
    shape,
    urdf,
    world_inertia,
    written,
)
from PIL import Image
from support import G, ball, near

from drawcall_physics import (
    CapsuleCollider,
    Collider,
    FormatError,
    Mesh,
    PhysicsWarning,
    SphericalJoint,
    UnsupportedError,
    ValidationError,
    load_urdf,
)

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1\n"
FARTHER = "v 3 0 0\nv 4 0 0\nv 3 1 0\nv 3 0 1\n" + TETRAHEDRON[TETRAHEDRON.index("f") :]
BOX = '<box size="1 2 3"/>'


@pytest.fixture
def world(make_world):
    return make_world(gravity=Z_DOWN)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace" / "bot_description" / "urdf"


@pytest.fixture
def load(folder, world):
    def write_and_load(text, fixed_base=True, **options):
        return load_urdf(written(folder, "bot.urdf", text), fixed_base=fixed_base, **options)

    return write_and_load


def below(node, kind):
    return [one for one in node.traverse() if isinstance(one, kind)]


def mesh(name, more=""):
    return f'<mesh filename="{name}" {more}/>'


def test_panda_has_the_files_names_limits_and_mimic(world):
    robot = panda()

    assert robot.name == "panda"
    assert robot.joint_names == (*(f"panda_joint{n}" for n in range(1, 8)), "panda_finger_joint1")
    assert robot.effort_limits.tolist() == [87] * 4 + [12] * 3 + [100]
    assert robot.velocity_limits.tolist() == [2.175] * 4 + [2.61] * 3 + [0.2]
    assert robot.get_positions() == near((0, 0, 0, -0.0698, 0, 0, 0, 0), 1e-6)
    assert robot.joints["panda_finger_joint2"].mimic.leader is robot.joints["panda_finger_joint1"]
    assert robot.joints["panda_joint1"].drive.target is None
    assert robot.links["panda_link8"].mass == 0


@pytest.mark.parametrize(
    ("gravity", "up", "place"),
    [
        ((0, -G, 0), None, (1, 3, -2)),
        (Z_DOWN, None, (1, 2, 3)),
        ((0, -G, 0), "z", (1, 2, 3)),
        (Z_DOWN, "y", (1, 3, -2)),
    ],
)
def test_z_is_turned_up_inside_the_returned_node(load, make_world, gravity, up, place):
    make_world(gravity=gravity)
    robot = load(arm(hinge=f'<origin xyz="1 2 3"/>{LIMIT}'), up=up, position=(10, 0, 0), name="r")

    assert (robot.name, tuple(robot.quaternion)) == ("r", (0, 0, 0, 1))
    assert np.array(robot.links["arm"].world_pose.position) - (10, 0, 0) == near(place, 1e-9)


def test_the_base_floats_unless_it_is_fixed_or_named_world(load):
    assert not load(arm(), fixed_base=False).fixed_base
    assert load(arm(), fixed_base=True).root.type == "static"
    assert load(arm().replace('"base"', '"world"'), fixed_base=False).fixed_base


def test_scenery_without_mass_is_fixed_and_carries_a_ball(load, world):
    with pytest.warns(PhysicsWarning, match="no mass at all"):
        load(urdf(link("ground", shape("collision", '<plane normal="0 0 1"/>'), "")), False)
    dropped = ball(position=(7, 7, 1))
    world.step(120)

    assert dropped.position.z == near(0.5)


def test_inertia_is_turned_by_its_origin(load):
    turned = INERTIAL.replace("<mass", f'<origin xyz="1 2 3" rpy="0 0 {math.pi / 2}"/><mass')
    mass, center, tensor = world_inertia(load(urdf(link("base", "", turned)), False).root)

    assert (mass, center) == (2, near((1, 2, 3), 1e-9))
    assert tensor == near(np.diag((0.2, 0.1, 0.25)), 1e-7)


def test_a_negative_moment_is_repaired_with_one_warning(load):
    with pytest.warns(PhysicsWarning, match="negative moments.*'base'.*'arm'") as caught:
        robot = load(arm().replace('iyy="0.2"', 'iyy="-0.2"'))

    assert len(caught) == 1
    assert world_inertia(robot.links["arm"])[2] == near(np.diag((0.1, 0, 0.25)), 1e-7)


def test_a_joint_that_moves_nothing_gets_armature(load, world):
    with pytest.warns(PhysicsWarning, match="armature: the 'joint' element 'hinge'"):
        robot = load(urdf(link("base"), link("arm", "", ""), joint("hinge", "base", "arm")))
    robot.set_targets(efforts=1e-6)
    world.step(30)

    assert robot.joints["hinge"].armature == 1e-6
    assert robot.get_velocities() == near([0.5], 1e-3)


def test_a_floating_point_mass_gets_inertia_and_falls(load, world):
    with pytest.warns(PhysicsWarning, match="without inertia"):
        robot = load(urdf(link("dot", "", '<inertial><mass value="1"/></inertial>')), False)
    world.step(60)

    assert robot.root.get_velocity().linear.z == near(-G, 1e-3)


@pytest.mark.parametrize(
    ("type", "limit", "limits", "start"),
    [
        ("revolute", 'lower="0.5" upper="2"', (0.5, 2), 0.5),
        ("revolute", 'lower="-20" upper="-10"', (-20, -10), -10),
        ("prismatic", 'lower="-3" upper="-1"', (-3, -1), -1),
        ("prismatic", 'lower="0" upper="inf"', (0, math.inf), 0),
        ("revolute", 'lower="-1e16" upper="1e16"', (-math.inf, math.inf), 0),
        ("revolute", 'lower="0" upper="0" effort="1"', (0, 0), 0),
        ("continuous", 'lower="1" upper="2" effort="0"', (-math.inf, math.inf), 0),
    ],
)
def test_a_joint_starts_at_zero_or_its_nearer_limit(load, world, type, limit, limits, start):
    robot = load(arm(hinge=f"<limit {limit}/>", type=type))
    world.update(0)

    assert robot.limits.tolist() == [list(limits)]
    assert robot.get_positions() == near([start], 1e-5)
    assert robot.effort_limits == [1 if 'effort="1"' in limit else math.inf]


@pytest.mark.parametrize(
    "limit", ["", '<limit lower="0" upper="-1"/>', '<limit lower="0" upper="0" effort="0"/>']
)
def test_a_blank_range_is_none(load, limit):
    with pytest.warns(PhysicsWarning, match="get no limits"):
        assert load(arm(hinge=limit)).joints["hinge"].limits is None


def test_dynamics_and_a_mimic_that_comes_before_its_leader(load):
    follows = f'{LIMIT}<mimic joint="hinge" multiplier="-2" offset="0.25"/>'
    leads = f'{LIMIT}<dynamics damping="0.5" friction="0.125"/>'
    joints = joint("second", "base", "other", follows), joint("hinge", "base", "arm", leads)
    robot = load(urdf(link("base"), link("arm"), link("other"), *joints))

    assert (robot.joints["hinge"].damping, robot.joints["hinge"].friction) == (0.5, 0.125)
    assert robot.joints["second"].get_state().position == near(0.25, 1e-6)
    robot.set_state(positions=0.5)
    assert robot.joints["second"].get_state().position == near(-0.75, 1e-6)


def test_a_mimic_may_start_outside_its_limits(load, world):
    follows = '<limit lower="0.5" upper="1" effort="10" velocity="5"/><mimic joint="hinge"/>'
    joints = joint("hinge", "base", "arm", LIMIT), joint("second", "base", "other", follows)
    robot = load(urdf(link("base"), link("arm"), link("other"), *joints))

    assert robot.get_positions() == near([0], 1e-6)
    assert robot.joints["second"].limits == (0.5, 1)
    world.step(10)
    assert np.isfinite(robot.get_positions()).all()


def test_planar_and_floating_joints_become_sliders_and_a_turn(load, world):
    puck = load(arm(hinge='<axis xyz="0 0 1"/>', type="planar"))
    falling = load(arm(hinge="", type="floating"))
    puck.set_state(positions=(1, 2, 0.5))
    world.step(60)

    assert puck.joint_names == ("hinge_x", "hinge_y", "hinge")
    assert np.array(puck.links["arm"].world_pose.position) == near((1, 2, 0), 1e-4)
    assert isinstance(falling.joints["hinge"], SphericalJoint)
    assert falling.get_velocities() == near((0, 0, -G), 1e-2)


def test_pybullets_ball_joint_capsule_and_friction(load):
    contact = '<contact><lateral_friction value="1.5"/><restitution value="0.25"/></contact>'
    capsule = shape("collision", '<capsule radius="0.1" length="1"/>')
    robot = load(arm(contact + capsule, "", type="spherical"))
    [collider] = below(robot, Collider)

    assert isinstance(robot.joints["hinge"], SphericalJoint)
    assert isinstance(collider, CapsuleCollider)
    assert (collider.material.friction, collider.material.restitution) == (1.5, 0.25)
    assert np.array(collider.get_bounds().max) == near((0.1, 0.1, 0.6), 1e-9)


@pytest.mark.parametrize("tag", ["visual", "collision"])
@pytest.mark.parametrize(
    ("geometry", "corner"),
    [
        (BOX, (0.5, 1, 1.5)),
        ('<sphere radius="2"/>', (2, 2, 2)),
        ('<cylinder radius="1" length="6"/>', (1, 1, 3)),
        (mesh("../part.obj", 'scale="2 -3 4"'), (2, 0, 4)),
        (mesh("../part.obj", 'scale="2"'), (2, 2, 2)),
    ],
)
def test_shapes_have_their_size_and_only_collisions_collide(load, folder, tag, geometry, corner):
    written(folder.parent, "part.obj", TETRAHEDRON)
    body = load(arm(shape(tag, geometry, '<origin xyz="10 0 0"/>'))).links["arm"]

    assert np.array(body.get_bounds().max) - (10, 0, 0) == near(corner, 1e-6)
    assert len(body.get_colliders()) == (tag == "collision")


@pytest.mark.parametrize(("divider", "is_hit"), [("o far\n", False), ("g far\n", True)])
def test_each_obj_object_is_a_hull_of_its_own(load, folder, world, divider, is_hit):
    written(folder, "two.obj", f"o near\n{TETRAHEDRON}{divider}{FARTHER}")
    load(arm(shape("collision", mesh("two.obj"))))

    assert world.raycast((3.1, 0.1, 5), (0, 0, -1)) is not None
    assert (world.raycast((2, 0.1, 5), (0, 0, -1)) is not None) == is_hit


def test_a_flat_collision_mesh_is_thickened(load, folder, world):
    written(folder, "card.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    with pytest.warns(PhysicsWarning, match=r"thickness: 'card\.obj'"):
        load(arm(shape("collision", mesh("card.obj"))))

    assert world.raycast((0.2, 0.2, 5), (0, 0, -1)).distance == near(5, 1e-3)


def test_a_mesh_keeps_its_own_looks_unless_the_file_has_a_colour(load, folder):
    uvs = "vt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"
    written(folder, "a.obj", f"mtllib a.mtl\nusemtl red\n{TETRAHEDRON}usemtl my skin\n{uvs}")
    written(folder, "a.mtl", "newmtl red\nKd 1 0 0\nnewmtl my skin\nmap_Kd -s 1 1 1 skin.png\n")
    Image.new("RGB", (1, 1)).save(folder / "skin.png")
    blue = '<material name="blue"><color rgba="0 0 1 0.5"/></material>'
    own, named = (
        shape("visual", mesh("a.obj"), inner) for inner in ("", '<material name="blue"/>')
    )
    robot = load(urdf(link("base", own), link("arm", named), joint("hinge", "base", "arm"), blue))

    looks = [(one.color, one.texture) for one in below(robot, Mesh)]
    assert looks[:2] == [((1, 0, 0, 1), None), (None, str(folder / "skin.png"))]
    assert looks[2:] == [((0, 0, 1, 0.5), None)] * 2


def test_a_collada_visual_has_its_diffuse_colour(load, folder):
    library = """<library_materials><material id="m"><instance_effect url="#e"/></material>
    </library_materials><library_effects><effect id="e"><profile_COMMON><technique><phong>
    <diffuse><color>0 1 0.5 1</color></diffuse></phong></technique></profile_COMMON></effect>
    </library_effects>"""
    nodes = """<instance_geometry url="#pyramid"><bind_material><technique_common>
    <instance_material symbol="paint" target="#m"/></technique_common></bind_material>
    </instance_geometry>"""
    written(folder, "a.dae", dae(nodes=nodes, library=library))

    [visual] = below(load(arm(shape("visual", mesh("a.dae")))), Mesh)
    assert visual.color == (0, 1, 0.5, 1)


def test_missing_visuals_get_one_warning(load):
    with pytest.warns(PhysicsWarning, match=r"visuals.*'a\.stl' is missing.*'b\.stl'") as caught:
        robot = load(arm(shape("visual", mesh("a.stl")) + shape("visual", mesh("b.stl"))))

    assert (len(caught), below(robot, Mesh)) == (1, [])


def test_packages_are_sought_as_given_then_above_then_in_ros(load, folder, tmp_path, monkeypatch):
    def reach(**options):
        robot = load(arm(shape("collision", mesh("package://parts/a b.obj"))), **options)
        return robot.get_bounds().max.x

    written(tmp_path / "ros" / "parts", "a b.obj", TETRAHEDRON)
    with pytest.raises(FormatError, match=r"is missing\. Give its package's folder"):
        reach()
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(tmp_path / "ros"))
    assert reach() == 1
    written(folder.parents[1] / "parts", "a b.obj", FARTHER)
    assert reach() == 4
    written(tmp_path / "given", "a b.obj", TETRAHEDRON.replace("v 1", "v 7"))
    assert reach(packages={"parts": tmp_path / "given"}) == 7


@pytest.mark.parametrize("name", ["..\\meshes\\é.stl", "../meshes/%C3%A9.stl", "file://{}"])
def test_other_spellings_of_a_path(load, folder, name):
    path = written(folder.parent / "meshes", "é.stl", binary_stl())

    assert below(load(arm(shape("collision", mesh(name.format(path.as_posix()))))), Collider)


def test_what_is_for_other_programs_is_kept_and_what_is_unknown_is_named(load):
    gazebo = '<gazebo reference="arm"><mu1>2</mu1></gazebo>'
    text = arm("<colision/>", f'{LIMIT}<origin xzy="1 2 3"/>').replace(
        "</robot>", gazebo + "</robot>"
    )
    with pytest.warns(PhysicsWarning) as caught:
        robot = load(text)

    assert robot.user_data == {"xml": [gazebo]}
    first, second = (str(warning.message) for warning in caught)
    assert "unknown elements are left out: the 'colision' element on line 6" in first
    assert "unknown attributes are left out: 'xzy' of the 'origin' element on line 7" in second


def test_names_stay_text(load):
    name = "__class__/{0}%s é"
    robot = load(arm().replace('"arm"', f'"{name}"').replace('"hinge"', '"007"'))

    assert (list(robot.links), robot.joint_names) == (["base", name], ("007",))


def test_a_loaded_robot_is_cloned_pickled_and_reset(load, world):
    weight = INERTIAL.replace("<mass", '<origin xyz="0 1 0"/><mass')
    limit = '<limit lower="-3" upper="-0.5"/>'
    robot = load(urdf(link("base"), link("arm", "", weight), joint("hinge", "base", "arm", limit)))
    twin = robot.clone()
    world.step(10)
    swung = robot.get_positions()

    assert swung < -0.55
    assert twin.get_positions() == near(swung, 1e-6)
    assert pickle.loads(pickle.dumps(robot)).get_positions() == swung
    world.reset()
    assert robot.get_positions() == near([-0.5], 1e-6)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"up": "x"}, ValidationError),
        ({"fixed_base": "yes"}, TypeError),
        ({"packages": ["a"]}, TypeError),
        ({"position": (0, math.nan, 0)}, ValidationError),
        ({"colour": 1}, TypeError),
    ],
)
def test_a_bad_argument_is_not_the_files_fault(load, world, options, error):
    with pytest.raises(error):
        load(arm(), **options)

    assert world.articulations == ()


def test_without_yourdfpy_the_extra_is_named(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "yourdfpy", None)

    with pytest.raises(UnsupportedError, match=r"drawcall-physics\[urdf\]"):
        load(arm())
