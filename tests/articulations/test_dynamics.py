"""Kinematics, dynamics and motion of random trees, against Pinocchio's."""

import numpy as np
import pinocchio as pin
import pytest
from robots import Twins, pendulum
from scipy.spatial.transform import Rotation
from sweeps import sweep

from drawcall_physics import ValidationError

both_bases = pytest.mark.parametrize("floats", [False, True], ids=["fixed", "floating"])


def stirred(draw, floats, speed=1.0):
    """Twins in a random state, and their positions and velocities as our calls take them."""
    twins = Twins(draw.rng, draw.count(6, 1, 12), floats, draw(0.3, 0.03, 3))
    robot = twins.robot
    positions, rates = draw.rng.uniform(-1, 1, (2, len(robot.joint_names)))
    base = speed * draw.rng.normal(size=6 * floats)
    robot.set_state(positions=positions, velocities=speed * rates)
    if floats:
        robot.root.set_velocity(base[:3], base[3:])
    return twins, positions, np.concatenate((base, speed * rates))


def assert_close(ours, theirs, share):
    assert np.abs(ours - theirs).max() <= share * max(np.abs(theirs).max(), 1e-3)


@sweep(6)
@both_bases
def test_links_are_where_their_joints_put_them(gravity, maybe_prepare, draw, floats):
    twins = Twins(draw.rng, floats=floats)
    maybe_prepare()
    positions = draw.rng.uniform(-7, 7, len(twins.robot.joint_names))
    twins.robot.set_state(positions=positions)
    np.testing.assert_allclose(twins.robot.get_positions(), positions, atol=1e-5)
    for at, name in twins.names.items():
        theirs = twins.pose(at, positions).homogeneous.T
        np.testing.assert_allclose(twins.robot.links[name].matrix_world, theirs, atol=1e-5)
    gravity.update(0)
    np.testing.assert_allclose(twins.robot.get_positions(), positions, atol=1e-5)
    states = [twins.robot.joints[name].get_state().position for name in twins.robot.joint_names]
    assert states == twins.robot.get_positions().tolist()


@sweep(6)
@both_bases
def test_jacobians_and_velocities(gravity, maybe_prepare, draw, floats):
    twins, positions, velocities = stirred(draw, floats)
    maybe_prepare()
    elsewhere, point = draw.rng.normal(size=len(positions)), draw.rng.normal(size=3)
    for at, name in twins.names.items():
        link, theirs = twins.robot.links[name], twins.jacobian(at, point, positions)
        assert_close(twins.robot.jacobian(name, point), theirs, 1e-5)
        assert_close(
            twins.robot.jacobian(link, point, elsewhere), twins.jacobian(at, point, elsewhere), 1e-5
        )
        moving = np.concatenate(
            (link.velocity_at(link.local_to_world(point)), link.get_velocity().angular)
        )
        assert_close(moving, theirs @ velocities, 2e-5)


@sweep(6)
@both_bases
def test_mass_matrix_and_inverse_dynamics(gravity, maybe_prepare, draw, floats):
    twins, positions, velocities = stirred(draw, floats)
    maybe_prepare()
    robot, into, q = twins.robot, twins.from_ours(), twins.configuration(positions)
    assert_close(robot.mass_matrix(), into.T @ pin.crba(twins.model, twins.data, q) @ into, 1e-5)
    wanted = draw.rng.normal(size=len(velocities))
    theirs = pin.rnea(
        twins.model, twins.data, q, into @ velocities, twins.accelerations(velocities, wanted)
    )
    assert_close(robot.inverse_dynamics(accelerations=wanted), into.T @ theirs, 2e-5)
    robot.set_state(positions=0, velocities=0)
    assert_close(robot.inverse_dynamics(positions, velocities, wanted), into.T @ theirs, 2e-5)


@sweep(8)
@both_bases
@pytest.mark.parametrize("rate", [60, 240])
def test_a_step_gives_pinocchios_accelerations(make_world, draw, floats, rate):
    world = make_world(fixed_delta=1 / rate)
    twins, positions, velocities = stirred(draw, floats, speed=0.5)
    robot, into = twins.robot, twins.from_ours()
    count = len(positions)
    efforts = np.diag(robot.mass_matrix())[-count:] * draw.rng.normal(size=count)
    robot.set_targets(efforts=efforts)
    world.step()
    q, v, parts = twins.configuration(positions), into @ velocities, 200
    for _ in range(parts):
        v = v + pin.aba(
            twins.model, twins.data, q, v, np.concatenate((np.zeros(6 * floats), efforts))
        ) / (rate * parts)
        q = pin.integrate(twins.model, q, v / (rate * parts))
    gains, theirs = (
        rate * (after - velocities[-count:]) for after in (robot.get_velocities(), v[-count:])
    )
    assert np.abs(gains - theirs).max() < 1e-3 * max(np.abs(theirs).max(), 9.81)


@sweep(6)
@both_bases
def test_an_impulse_on_a_link_is_taken_by_the_whole_tree(void, maybe_prepare, draw, floats):
    twins, positions, velocities = stirred(draw, floats)
    maybe_prepare()
    robot, into = twins.robot, twins.from_ours()
    at, (point, impulse) = max(twins.names), draw.rng.normal(size=(2, 3))
    link = robot.links[twins.names[at]]
    link.apply_impulse(impulse, link.local_to_world(point))
    matrix = into.T @ pin.crba(twins.model, twins.data, twins.configuration(positions)) @ into
    jacobian = twins.jacobian(at, point, positions)
    expected = velocities + np.linalg.solve(matrix, jacobian[:3].T @ impulse)
    for _ in range(2):
        assert_close(robot.get_velocities(), expected[6 * floats :], 1e-4)
        assert_close(np.array(link.get_velocity().angular), jacobian[3:] @ expected, 1e-4)
        void.update(0)


@sweep(4)
def test_mimics_are_folded_into_their_leaders(gravity, maybe_prepare, draw):
    plain, geared = pendulum(3), pendulum(3)
    (first, second), offsets = draw.rng.uniform(-2, 2, (2, 2))
    geared.joints["hinge1"].set_mimic(geared.joints["hinge0"], first, offsets[0])
    geared.joints["hinge2"].set_mimic(geared.joints["hinge1"], second, offsets[1])
    maybe_prepare()
    assert geared.joint_names == ("hinge0",)
    ratios = np.array((1, first, first * second))
    plain.set_state(0.3 * ratios + (0, offsets[0], second * offsets[0] + offsets[1]), 2 * ratios)
    geared.set_state(0.3, 2)
    assert_close(geared.jacobian("rod2")[:, 0], plain.jacobian("rod2") @ ratios, 1e-5)
    assert_close(geared.mass_matrix(), ratios @ plain.mass_matrix() @ ratios, 1e-5)
    assert_close(
        geared.inverse_dynamics(accelerations=3),
        ratios @ plain.inverse_dynamics(accelerations=3 * ratios),
        1e-5,
    )


@sweep(6)
@both_bases
def test_ik_reaches_poses_that_can_be_reached(gravity, draw, floats):
    twins = Twins(draw.rng, 8, floats)
    robot, at = twins.robot, max(twins.names)
    for name in robot.joint_names:
        robot.joints[name].set_limits((-draw.rng.uniform(0.3, 2.5), draw.rng.uniform(0.3, 2.5)))
    gravity.update(0)
    point, converged = draw.rng.normal(size=3) * 0.1, []
    for trial in range(30):
        goal = twins.pose(at, draw.rng.uniform(*robot.limits.T))
        turn = Rotation.from_matrix(goal.rotation).as_quat() if trial % 2 else None
        found = robot.solve_ik(twins.names[at], goal.act(point), turn, point=point)
        assert (
            (robot.limits[:, 0] <= found.positions) & (found.positions <= robot.limits[:, 1])
        ).all()
        reached = twins.pose(at, found.positions)
        is_near = np.linalg.norm(reached.act(point) - goal.act(point)) < 1e-4
        is_turned = (
            turn is None or np.linalg.norm(pin.log3(reached.rotation.T @ goal.rotation)) < 1e-3
        )
        assert found.converged == (is_near and is_turned)
        converged.append(found.converged)
    assert np.mean(converged) >= 0.96
    assert not robot.get_positions().round(6).any()


def test_ik_points_at_what_is_out_of_reach_and_keeps_to_its_start(gravity):
    robot = pendulum(2)
    found = robot.solve_ik("rod1", (0, 5, 0), point=(0.5, 0, 0))
    assert not found.converged
    np.testing.assert_allclose(found.positions, (np.pi / 2, 0), atol=0.02)
    for elbow in -1, 1:
        found = robot.solve_ik("rod1", (1, 1, 0), point=(0.5, 0, 0), start=(0.7, elbow))
        assert found.converged
        assert found.positions[1] == pytest.approx(elbow * np.pi / 2, abs=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda robot: robot.jacobian("rod7"), "no link named 'rod7'.*'rod1'"),
        (lambda robot: robot.jacobian(pendulum().links["rod0"]), "none of its links"),
        (lambda robot: robot.mass_matrix([1, 2, 3]), r"positions must be .*\(2,\)"),
        (lambda robot: robot.inverse_dynamics(accelerations=[np.nan, 0]), "finite"),
        (lambda robot: robot.solve_ik("rod1", (1, 1, 0), start=[1]), "start"),
    ],
)
def test_bad_arguments_are_refused(gravity, call, message):
    with pytest.raises(ValidationError, match=message):
        call(pendulum(2))


@sweep(4)
def test_ik_points_an_axis_of_an_arm_with_few_joints(gravity, draw):
    twins, arrivals = Twins(draw.rng, 5, False), []
    robot, at = twins.robot, max(twins.names)
    for _ in range(20):
        goal = twins.pose(at, draw.rng.uniform(*robot.limits.clip(-2, 2).T))
        axis = draw.rng.normal(size=3)
        direction = goal.rotation @ axis
        found = robot.solve_ik(twins.names[at], goal.translation, direction=direction, axis=axis)
        if found.converged:
            reached = twins.pose(at, found.positions)
            assert np.linalg.norm(reached.translation - goal.translation) < 1e-4
            assert np.linalg.norm(reached.rotation @ axis - direction) < 1e-3 * np.linalg.norm(axis)
        arrivals.append(found.converged)
    assert np.mean(arrivals) >= 0.95


def test_ik_leaves_the_turn_about_an_aimed_axis_free(gravity):
    robot, goal = pendulum(2), {"position": (0.3, 0.9, 0), "point": (0.5, 0, 0)}
    assert not robot.solve_ik("rod1", quaternion=(0, 0, 0, 1), **goal).converged
    assert robot.solve_ik("rod1", direction=(0, 0, 2), **goal).converged
    assert not robot.solve_ik("rod1", direction=(1, 0, 0), **goal).converged
    with pytest.raises(ValidationError, match="not both"):
        robot.solve_ik("rod1", quaternion=(0, 0, 0, 1), direction=(0, 0, 1), **goal)
