"""Robots from example-robot-data and Gymnasium are what Pinocchio and MuJoCo take them for.

Set ALL_ROBOTS=1 to try every URDF of the former, which takes some minutes.
"""

import os

import mujoco
import numpy as np
import pinocchio as pin
import pytest
from formats.robot_files import (
    GYMNASIUM,
    ROBOTS,
    Z_DOWN,
    MuJoCo,
    Pinocchio,
    random_positions,
    turn_of,
    unwarned,
    world_inertia,
)
from support import near

from drawcall_physics import FormatError, load_mjcf, load_urdf

# Between them: mimics, endless hinges, and massless links with and without inertia.
FEW = "panda", "solo12", "so100", "simple_humanoid", "double_pendulum", "kinova", "bolt"
EMPTY = ROBOTS / "ur_description/urdf/ur3.urdf"
URDFS = [
    path
    for path in sorted(ROBOTS.rglob("*.urdf"))
    if path != EMPTY and (path.stem in FEW or os.environ.get("ALL_ROBOTS"))
]
MJCFS = sorted(GYMNASIUM.glob("*.xml"))
STEPS = pytest.mark.parametrize("options", [{}, {"fixed_delta": 1 / 240}], ids=["default", "240"])


def stem(path):
    return path.stem


def assert_runs_a_second(world):
    world.step(round(1 / world.fixed_delta))
    for robot in world.articulations:
        positions, (lower, upper) = robot.get_positions(), robot.limits.T
        assert robot.enabled
        assert positions == near(positions.clip(lower, upper), 0.05)


@pytest.mark.parametrize("path", URDFS, ids=stem)
def test_urdf_links_have_pinocchios_poses_and_inertias(path, make_world):
    make_world(gravity=Z_DOWN)
    robot = unwarned(load_urdf, path, fixed_base=True, strict=False)
    judge, positions = Pinocchio(path, robot), random_positions(robot, np.random.default_rng(1))
    robot.set_state(positions=positions)

    # Pinocchio adds welded links to the one that moves them.
    lumps = [pin.Inertia.Zero() for _ in judge.model.joints]
    for name, link in robot.links.items():
        pose = judge.pose(name, positions)
        assert np.array(link.world_pose.position) == near(pose.translation, 1e-5), name
        assert turn_of(link) == near(pose.rotation, 1e-5), name
        mass, center, tensor = world_inertia(link)
        lump = pin.Inertia(mass, center, (tensor + tensor.T) / 2 + 1e-15 * np.identity(3))
        lumps[judge.model.frames[judge.frame(name)].parentJoint] += lump
    for index, ours in list(enumerate(lumps))[1:]:
        theirs, local = judge.model.inertias[index], judge.data.oMi[index].actInv(ours)
        if np.linalg.eigvalsh(theirs.inertia)[0] < 0 or path.stem.startswith(("icub", "romeo_l")):
            continue  # some of its moments have been repaired
        assert local.mass == pytest.approx(theirs.mass, rel=1e-6, abs=1e-9)
        assert local.mass * local.lever == near(
            theirs.mass * theirs.lever, 1e-5 * theirs.mass + 1e-9
        )
        assert local.inertia == near(theirs.inertia, 1e-4 * abs(theirs.inertia).max() + 1e-9)


@STEPS
@pytest.mark.parametrize("path", URDFS, ids=stem)
def test_urdf_runs_a_second(path, options, make_world):
    world = make_world(**options)
    unwarned(load_urdf, path, fixed_base=True, strict=False)

    assert_runs_a_second(world)


def test_the_one_urdf_without_links_is_refused(gravity):
    with pytest.raises(
        FormatError, match=r"ur3\.urdf: the 'robot' element on line 6 has no <link>"
    ):
        load_urdf(EMPTY)


@pytest.mark.parametrize("path", MJCFS, ids=stem)
def test_mjcf_bodies_have_mujocos_poses_and_inertias(path, make_world):
    world, judge, rng = make_world(), MuJoCo(path), np.random.default_rng(2)
    unwarned(load_mjcf, path, up="z", strict=False)
    for robot in world.articulations:
        robot.set_state(positions=random_positions(robot, rng))
    judge.follow(world.articulations)
    model, data = judge.model, judge.data

    assert np.array(world.gravity) == near(model.opt.gravity, 1e-6)
    bodies = {body.name: body for body in world.bodies}
    for at, name in list(enumerate(judge.names("body", model.nbody)))[1:]:
        assert np.array(bodies[name].world_pose.position) == near(data.xpos[at], 1e-5), name
        assert turn_of(bodies[name]).ravel() == near(data.xmat[at], 1e-5), name
        if model.body_weldid[at]:
            (mass, center, tensor), axes = world_inertia(bodies[name]), data.ximat[at].reshape(3, 3)
            assert (mass, center) == (
                pytest.approx(model.body_mass[at]),
                near(data.xipos[at], 1e-5),
            )
            moments = model.body_inertia[at]
            assert tensor == near(axes * moments @ axes.T, 1e-5 * moments.max() + 1e-12), name
    for robot in world.articulations:
        dofs, skipped = judge.addresses(robot)[1], 6 * (not robot.fixed_base)
        theirs = np.zeros((len(dofs), model.nv))
        for row, dof in zip(theirs, dofs, strict=True):
            mujoco.mj_mulM(model, data, row, np.identity(model.nv)[dof])
        ours = robot.mass_matrix()[skipped:, skipped:]
        assert ours == near(theirs[:, dofs], 1e-5 * abs(theirs).max())


@STEPS
@pytest.mark.parametrize("path", MJCFS, ids=stem)
def test_mjcf_runs_a_second(path, options, make_world):
    world = make_world(**options)
    unwarned(load_mjcf, path, strict=path.stem != "swimmer")

    assert_runs_a_second(world)
