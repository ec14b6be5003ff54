"""A Panda and a Solo12 from their files do what robots are simulated for."""

import numpy as np
import pytest
from formats.robot_files import PANDA, SOLO, Z_DOWN, Pinocchio, panda, random_positions
from robots import center_of_mass
from scipy.spatial.transform import Rotation
from support import G, floor, near

from drawcall_physics import BoxCollider, PhysicsMaterial, RigidBody, load_urdf

READY = np.array((0, -0.4, 0, -2.2, 0, 1.8, 0.785, 0.02))
DOWN = (1, 0, 0, 0)  # the hand's turn, with its fingers towards -Z
CROUCH = np.array((0, 0.8, -1.6) * 2 + (0, -0.8, 1.6) * 2)


@pytest.fixture(params=[{}, {"fixed_delta": 1 / 240}], ids=["default", "240"])
def setup(request, make_world):
    return lambda **options: make_world(**request.param, **options)


def run(world, seconds):
    world.step(round(seconds / world.fixed_delta))


def test_panda_jacobians_are_pinocchios(setup):
    setup(gravity=Z_DOWN)
    arm, rng = panda(), np.random.default_rng(0)
    judge, errors = Pinocchio(PANDA, arm), []
    arm.world.update(0)
    for _ in range(20):
        arm.set_state(positions=(positions := random_positions(arm, rng)))
        errors += [abs(arm.jacobian(at) - judge.jacobian(at, positions)).max() for at in arm.links]

    assert max(errors) < 1e-5


def test_panda_accelerates_as_pinocchio_says(setup):
    world = setup(gravity=Z_DOWN)
    arm, rng = panda(self_collision=False), np.random.default_rng(0)
    judge, errors, h = Pinocchio(PANDA, arm), [], world.fixed_delta
    for name in *arm.joint_names, "panda_finger_joint2":
        arm.joints[name].set_dynamics(damping=0, friction=0)
    for _ in range(10):
        positions = READY + rng.uniform(-0.5, 0.5, 8) * ((1,) * 7 + (0.02,))
        wanted = rng.uniform(-1, 1, 8)
        efforts = judge.mass_matrix(positions) @ wanted + judge.bias(positions, np.zeros(8))
        arm.set_state(positions=positions, velocities=0)
        arm.set_targets(efforts=efforts)
        world.step()
        gained = judge.velocities_after(h, positions, efforts)
        errors.append(np.linalg.norm(arm.get_velocities() - gained) / np.linalg.norm(gained))
        speeds = rng.uniform(-1, 1, 8)
        theirs = judge.mass_matrix(positions) @ wanted + judge.bias(positions, speeds)
        assert arm.inverse_dynamics(positions, speeds, wanted) == near(theirs, 1e-5)

    assert max(errors) < 1e-3


def test_panda_sags_by_gravity_over_stiffness(setup):
    world = setup(gravity=Z_DOWN)
    arm = panda()
    arm.set_state(positions=READY)
    arm.set_gains(stiffness=4000, damping=200)
    arm.set_targets(positions=READY)
    run(world, 2)

    sag = READY - arm.get_positions()
    expected = Pinocchio(PANDA, arm).bias(arm.get_positions(), np.zeros(8)) / 4000
    error = np.linalg.norm(sag - expected) / np.linalg.norm(expected)
    assert error < 0.02


def test_panda_lifts_a_cube_of_100_g_with_20_newtons(setup):
    world = setup(gravity=Z_DOWN)
    RigidBody(type="static", position=(0.5, 0, 0.05)).add(BoxCollider((0.2, 0.2, 0.1)))
    cube = RigidBody(mass=0.1, position=(0.5, 0, 0.12)).add(BoxCollider((0.04, 0.04, 0.04)))
    arm = panda()
    joints, finger, hand = arm.joint_names[:7], arm.joint_names[7:], arm.links["panda_hand_tcp"]
    low = arm.solve_ik(hand, (0.5, 0, 0.12), DOWN, start=READY).positions[:7]
    high = arm.solve_ik(hand, (0.5, 0, 0.32), DOWN, start=(*low, 0)).positions[:7]
    arm.set_state(positions=(*low, 0.03))
    arm.set_gains(stiffness=4000, damping=200, joints=joints)
    arm.set_targets(positions=low, joints=joints)
    arm.set_targets(efforts=-40, joints=finger)  # which the two fingers share
    run(world, 1)
    gripped = np.array(hand.world_to_local(cube.position))
    count = round(1 / world.fixed_delta)
    for share in (1 - np.cos(np.linspace(0, np.pi, count))) / 2:
        arm.set_targets(positions=low + share * (high - low), joints=joints)
        world.step()
    run(world, 2)

    slip = np.linalg.norm(np.array(hand.world_to_local(cube.position)) - gripped)
    sink = 0.02 - arm.get_positions(finger)[0]
    forces = dict(zip(arm.links, arm.get_contact_forces(), strict=True))
    assert abs(forces["panda_leftfinger"][1]) == pytest.approx(20, rel=0.02)
    assert cube.position.z == near(0.32, 0.01)
    assert slip < 0.002
    assert abs(sink) < 0.001


def test_ik_converges_on_reachable_poses_of_a_panda(setup):
    setup(gravity=Z_DOWN)
    arm, rng = panda(), np.random.default_rng(0)
    judge, (lower, upper), converged = Pinocchio(PANDA, arm), arm.limits.T, 0
    arm.world.update(0)
    for _ in range(200):
        goal = judge.pose("panda_hand", rng.uniform(lower, upper))
        turn = Rotation.from_matrix(goal.rotation)
        found = arm.solve_ik("panda_hand", goal.translation, turn.as_quat())
        if found.converged:
            reached, converged = judge.pose("panda_hand", found.positions), converged + 1
            assert np.linalg.norm(reached.translation - goal.translation) < 1e-4
            assert (Rotation.from_matrix(reached.rotation) * turn.inv()).magnitude() < 1e-3
        assert np.array_equal(found.positions, found.positions.clip(lower, upper))

    assert converged >= 0.97 * 200


@pytest.mark.parametrize("options", [{}, {"sleep": False}], ids=["may sleep", "awake"])
def test_solo12_stands_for_ten_seconds_on_its_weight(setup, options):
    world = setup(**options)
    floor(material=PhysicsMaterial(friction=1))
    dog = load_urdf(SOLO, position=(0, 0.24, 0))
    dog.set_state(positions=CROUCH)
    dog.set_gains(stiffness=20, damping=0.5)
    dog.set_targets(positions=CROUCH)
    run(world, 1)
    start = dog.root.world_pose.position
    run(world, 10)

    weight = G * sum(link.mass for link in dog.links.values())
    # The hips carry the body alone, and so push their legs down with its weight.
    hips = [joint for joint in dog.joints.values() if joint.body0 is dog.root]
    carried = sum(np.array(hip.get_reaction().force) for hip in hips)
    drift = (dog.root.world_pose.position - start).length
    contacts = np.linalg.norm(dog.get_contact_forces().sum(axis=0) - (0, weight, 0)) / weight
    reactions = np.linalg.norm(carried + (0, G * dog.root.mass, 0)) / weight
    assert start.y > 0.2
    assert drift < 0.002
    assert max(contacts, reactions) < 0.01


def test_a_tumbling_solo12_keeps_its_centre_on_a_line(setup):
    world = setup(gravity=(0, 0, 0))
    dog, rng = load_urdf(SOLO), np.random.default_rng(0)
    dog.set_state(positions=CROUCH, velocities=rng.uniform(-3, 3, 12))
    dog.root.set_velocity(linear=(1, 0.5, 0), angular=(3, -4, 5))
    links = dog.links.values()
    momentum = sum(link.mass * np.array(link.get_velocity().linear) for link in links)
    start, velocity = center_of_mass(dog), momentum / sum(link.mass for link in links)
    errors = []
    for _ in range(10):
        run(world, 0.1)
        errors.append(np.linalg.norm(center_of_mass(dog) - start - velocity * world.time))

    assert max(errors) < 0.01
