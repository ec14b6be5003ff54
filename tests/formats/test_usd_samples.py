"""Public USD files load as Pixar's parser reads them, and move as geometry and statics say."""

import math

import numpy as np
import pytest
from formats.usd_files import assert_same_mass, axes, findings, mass_by_pixar, parsed, saved, xyzw
from pxr import Usd, UsdGeom
from samples import outside, outside_file
from support import angular, near, run

from drawcall_physics import Articulation, RigidBody, load_usd

pytestmark = outside
each_sample = pytest.mark.parametrize(
    "name",
    [
        *("usdPhysicsGroupFiltering", "usdPhysicsJoints", "usdPhysicsBoxOnQuad", "cartpole", "ant"),
        *("usdPhysicsNestedArticulation", "sensor_contact_scene", "box_pendulum"),
    ],
)


@pytest.fixture
def world(make_world):
    return make_world(gravity=(0, 0, -9.81))


def load(name):
    return load_usd(outside_file(f"usd/{name}.usda"), apply_gravity=True)


def stage_of(name):
    return Usd.Stage.Open(str(outside_file(f"usd/{name}.usda")))


def by_name(nodes):
    return {node.name: node for node in nodes}


def last(path):
    return str(path).rpartition("/")[2]


@each_sample
def test_it_has_the_parsers_bodies_joints_and_poses(world, name):
    load(name)
    stage = stage_of(name)
    unit, described = UsdGeom.GetStageMetersPerUnit(stage), parsed(stage, "RigidBody")
    bodies, joints = by_name(x for x in world.bodies if x.type != "static"), by_name(world.joints)
    assert set(bodies) == set(map(last, described))
    for path, body in described.items():
        ours = bodies[last(path)]
        assert ours.world_position == near(np.multiply(body.position, unit), 1e-4)
        assert axes(ours.world_pose.quaternion) == near(axes(xyzw(body.rotation)), 1e-4)
        assert len(ours.get_colliders()) == len(body.collisions)
    assert set(joints) == set(map(last, parsed(stage, "Joint")))
    for path, joint in parsed(stage, "Joint").items():
        ours = joints[last(path)]
        theirs = (
            (joint.body0, joint.localPose0Position, joint.localPose0Orientation),
            (joint.body1, joint.localPose1Position, joint.localPose1Orientation),
        )
        sides = zip((ours.body0, ours.body1), ours.get_frames(), theirs, strict=True)
        for body, frame, (target, point, turn) in sides:
            assert (body.name if body else "") == last(target)
            assert frame.position == near(np.multiply(point, unit), 1e-4)
            assert axes(frame.quaternion) == near(axes(xyzw(turn).normalized), 1e-4)


@each_sample
def test_its_masses_are_pixars(world, name):
    load(name)
    stage, bodies = stage_of(name), by_name(world.bodies)
    for path in parsed(stage, "RigidBody"):
        mass, center, inertia = mass_by_pixar(stage, path)
        assert_same_mass(bodies[last(path)], (abs(mass), center, inertia))  # -1 stands for 1 unit


@each_sample
def test_saved_again_it_is_valid(world, name, tmp_path):
    assert findings(saved(load(name), tmp_path / "again.usdc")) == []


def test_cubes_of_a_group_that_filters_itself_rest_inside_each_other(world):
    scene = load("usdPhysicsGroupFiltering")
    run(world, 3)
    for cube in scene.find("Box1"), scene.find("Box2"):
        assert cube.mass == pytest.approx(15.625)
        assert cube.world_position == near((0, 0, 0.225))


def test_a_d6_drive_turns_the_bar(world):
    bar = load("usdPhysicsJoints").find("DynamicBox")
    run(world, 2)
    assert bar.mass == pytest.approx(10)
    assert world.gravity == near((0, 0, -9.81), 1e-6)
    assert angular(bar) == near((0, 0, math.radians(10)), 1e-3)
    assert math.dist(bar.world_position, (0, 0.6, 10)) == near(0.6, 1e-3)


def test_a_cube_with_its_centre_outside_rocks_on_a_flat_hull(world):
    cube = load("usdPhysicsBoxOnQuad").find("BoxActor")
    assert cube.world_center_of_mass - cube.world_position == near((0.4, 0.4, 0.4), 1e-6)
    assert world.raycast((3, 3, 1), (0, 0, -1)).point.z == near(0, 1e-6)
    run(world, 5)
    assert not cube.is_sleeping
    assert cube.get_bounds().min.z == near(0, 0.02)


def test_the_cartpole_is_a_fixed_articulation_with_scaled_anchors(world):
    robot = load("cartpole").find("cartPole")
    assert isinstance(robot, Articulation)
    assert robot.fixed_base
    assert not robot.self_collision
    assert [link.mass for link in robot.links.values()] == pytest.approx([7.2, 1, 0.25, 0.25])
    hinge = robot.joints["cartPoleJoint"]
    assert (hinge.body0.world_pose * hinge.get_frames()[0]).position == near((0.11, 0, 0), 1e-6)


def test_the_flap_sags_under_its_load(world):
    scene = load("sensor_contact_scene")
    masses = [scene.find(name).mass for name in ("Anchor", "Flap", "Cube", "Sphere")]
    assert masses == pytest.approx([1, 51.2, 8, 4.19], rel=1e-3)
    run(world, 0.5)  # by then it is still, and the ball has only begun to roll
    assert scene.find("Hinge").get_state().position == pytest.approx(0.0435, rel=0.02)


def test_the_ant_floats_and_hides_its_colliders(world):
    ant = load("ant").find("ant")
    assert (len(ant.links), len(ant.joint_names), ant.fixed_base) == (9, 8, False)
    assert sum(link.mass for link in ant.links.values()) == near(0.182, 5e-4)
    assert not any(part.visible for link in ant.links.values() for part in link.get_colliders())
    assert world.gravity == near((0, 0, -10), 1e-6)
    run(world, 1)
    assert ant.joints["front_left_foot"].get_state().position == near(math.radians(55), 0.01)


def test_nested_links_hang_from_a_plain_prim(world):
    scene = load("usdPhysicsNestedArticulation")
    (robot,) = (node for node in scene.traverse() if isinstance(node, Articulation))
    assert robot.fixed_base
    assert [link.mass for link in robot.links.values()] == pytest.approx([1.5, 0.75])
    run(world, 3)
    assert scene.find("Body1").world_pose.position == near((0, 0, 1), 1e-4)
    assert scene.find("PhysicsRevoluteJoint").get_state().position == near(-math.pi / 2, 0.01)


def test_a_pendulum_with_a_drive_without_gains_swings_freely(world):
    scene = load("box_pendulum")
    assert scene.find("grounding").drive.target is None
    assert isinstance(ground := scene.find("plane"), RigidBody)
    assert ground.get_colliders()[0].material is None
    fastest = 0
    for _ in range(60):
        world.step()
        fastest = max(fastest, scene.find("grounding").get_state().velocity)
    assert fastest == pytest.approx(math.sqrt(2 * 9.81 * 0.25 / (0.0216667 + 0.25**2)), rel=0.02)
