"""Snapshots, resets, plays, saved worlds, pickles, clones and glTF files hold all of a robot."""

import copy
import json
import pickle
import struct

import numpy as np
import pytest
from robots import BASES, carriage, crane, pendulum
from state.test_format import from_another_build, sections
from state.test_saved_files import opened, sealed
from support import G, X, ball, floor, linear, near
from sweeps import sweep

from drawcall_physics import (
    Articulation,
    JointDrive,
    PhysicsWarning,
    Scene,
    SnapshotError,
    load_gltf,
    save_gltf,
)
from drawcall_rapier import load_world

each_base = pytest.mark.parametrize("base", BASES)
DYNAMICS = {"damping": 0.2, "friction": 0.1, "armature": 0.05, "stiffness": 3}
DYNAMICS |= {"rest_position": 0.1, "velocity_limit": 4}


def build(base, draw=None):
    """A crane at work, and a ball that falls on its boom."""
    floor(), ball(0.2, position=(0.9, 3.2, 0.02))
    robot, some = crane(base), draw or (lambda sample, low, high: sample)
    robot.joints["travel"].set_dynamics(**DYNAMICS)
    robot.set_state((some(0.3, -0.5, 0.9), some(0.1, -0.2, 0.2)), some(0.5, -1, 1))
    robot.set_gains(stiffness=300, damping=20, max_force=80, joints=["luff"])
    robot.set_targets(positions=some(0.2, -0.3, 0.5), joints=["luff"])
    return robot


def meddle(robot):
    """Changes all that a snapshot or the end of a play must bring back."""
    robot.set_gains(stiffness=50, damping=1)
    robot.set_targets(positions=0.1)
    robot.set_state((0.7, -0.2), (1, -1))
    robot.joints["travel"].set_dynamics(damping=None, armature=2)
    robot.joints["luff"].set_limits((0.5, 0.9))
    robot.links["load"].set_mass(3)
    robot.world.step(3)
    robot.joints["travel"].set_mimic(robot.joints["luff"], 0.2)
    robot.world.step(3)
    robot.set_gains(damping=2)


def settings(robot):
    joints = [robot.joints[name] for name in robot.joint_names]
    own = [[getattr(joint, name) for name in (*DYNAMICS, "limits")] for joint in joints]
    drives = [repr(joint.drive) for joint in joints]
    return [*robot.links], robot.joint_names, robot.self_collision, robot.fixed_base, own, drives


def motion(robot):
    rows = [(*link.world_position, *np.ravel(link.get_velocity())) for link in robot.links.values()]
    return np.concatenate((robot.get_positions(), robot.get_velocities(), np.ravel(rows)))


def moment(robot):
    """All that can be read of it, to compare bit for bit."""
    reactions = np.array([joint.get_reaction() for joint in robot.joints.values()])
    arrays = motion(robot), robot.get_efforts(), robot.get_contact_forces(), reactions
    return [array.tolist() for array in arrays], settings(robot), robot.world.checksum()


def future(robot, steps=40):
    first = moment(robot)
    robot.world.step(steps)
    return first, moment(robot)


@each_base
@sweep(3)
def test_a_snapshot_continues_bit_for_bit(gravity, make_world, draw, base):
    robot = build(base, draw)
    gravity.step(draw.count(25, 0, 60))
    saved, expected = gravity.snapshot(), future(robot)
    meddle(robot)
    gravity.restore(saved)
    assert future(robot) == expected
    other, twin = make_world(), build(base)
    other.restore(saved)
    assert future(twin) == expected


@each_base
def test_a_snapshot_holds_edits_that_no_step_has_seen(gravity, base):
    robot = build(base)
    before = gravity.snapshot()
    meddle(robot)
    robot.set_state(0.6, 2)
    robot.links["hook"].apply_impulse(X)
    robot.links["load"].apply_force((0, 0, 50))
    saved, expected = gravity.snapshot(), future(robot)
    gravity.restore(before)
    gravity.restore(saved)
    assert future(robot) == expected


@each_base
def test_reads_and_snapshots_change_nothing(make_world, base):
    ends = []
    for is_read in False, True:
        world, robot = make_world(), build(base)
        for _ in range(30):
            if is_read:
                moment(robot), robot.mass_matrix(0.1), robot.inverse_dynamics()
                robot.solve_ik("load", (1, 1, 0)), world.snapshot()
            world.step()
        ends.append(moment(robot))
    assert ends[0] == ends[1]


def test_threads_change_nothing(make_world):
    ends = []
    for threads in 1, 3:
        make_world(threads=threads)
        crane("world", position=(0, 0, 5))
        ends.append(future(build("floating")))
    assert ends[0] == ends[1]


def test_restoring_ends_a_newer_robot_and_misses_a_disposed_one(gravity):
    robot = build("floating")
    saved, expected = gravity.snapshot(), future(robot)
    newer = crane("world", position=(0, 0, 5))
    gravity.step(2)
    gravity.restore(saved)
    assert (newer.disposed, gravity.articulations) == (True, (robot,))
    assert future(robot) == expected
    robot.dispose()
    with pytest.raises(SnapshotError, match="crane"):
        gravity.restore(saved)


def test_a_snapshot_brings_back_sleep_and_the_switch(gravity):
    robot = carriage(axis="y", limits=(0, 1))
    gravity.run_until_rest(5)
    asleep = gravity.snapshot()
    robot.set_state(0.5)
    robot.set_enabled(False)
    off = gravity.snapshot()
    gravity.restore(asleep)
    gravity.step()
    assert (robot.enabled, robot.links["carriage"].is_sleeping) == (True, True)
    assert robot.joints["rail"].get_reaction().force == near((0, G, 0), 0.01)
    gravity.restore(off)
    gravity.step(5)
    assert (robot.enabled, robot.get_positions()) == (False, 0.5)


def test_a_snapshot_of_another_tree_is_refused(make_world):
    world, robot = make_world(), pendulum(2)
    saved = world.snapshot()
    world, robot = make_world(), pendulum(2)
    robot.remove(robot.links["rod1"], robot.joints["hinge1"])
    with pytest.raises(SnapshotError, match="its links or its joints differ"):
        world.restore(saved)


@each_base
@pytest.mark.parametrize("steps_before", [0, 7])
def test_another_build_goes_on_from_the_portable_rows(gravity, make_world, base, steps_before):
    robot = build(base)
    gravity.step(10)
    saved, then = gravity.snapshot(), (settings(robot), motion(robot))
    gravity.step(6)
    other, twin = make_world(), build(base)
    other.step(steps_before)
    with pytest.warns(PhysicsWarning, match="another build"):
        other.restore(from_another_build(saved))
    assert (settings(twin), motion(twin)) == (then[0], near(then[1], 1e-5))
    other.step(6)
    assert motion(twin) == near(motion(robot), 1e-3)


@each_base
def test_another_build_loads_a_saved_world_from_the_same_rows(gravity, tmp_path, base):
    robot, path = build(base), tmp_path / "game.world"
    gravity.step(10)
    gravity.save(path)
    head, arrays, rows, _ = opened(path)
    head["world"]["build"] = "rapier 0.1"
    path.write_bytes(sealed(head, arrays, rows, b"of no use to this build"))
    with pytest.warns(PhysicsWarning, match="another build"):
        other = load_world(path)
    with other:
        (twin,) = other.articulations
        gravity.step(6), other.step(6)
        assert (settings(twin), motion(twin)) == (settings(robot), near(motion(robot), 1e-3))


def test_the_portable_row_has_eight_numbers_for_each_joint(void):
    robot = pendulum(2)
    robot.set_state((20, -0.5), (3, 4))
    _, objects, rows, _ = sections(void.snapshot())
    [record] = (x for x in map(json.loads, objects.splitlines()) if x["kind"] == "articulation")
    assert record["parts"] == [one.id for one in (*robot.links.values(), *robot.joints.values())]
    numbers = struct.unpack_from(
        "<16d", rows, rows.index(struct.pack("<IQQ", 9, robot.id, 16)) + 20
    )
    assert numbers == near((20, 0, 0, 0, 1, 3, 0, 0, -0.5, 0, 0, 0, 1, 4, 0, 0), 1e-5)


def test_the_checksum_tells_states_apart(void, maybe_prepare):
    robot = pendulum()
    maybe_prepare()
    sums = [void.checksum()]
    for state in (0.5, 0), (0.5, 1), (-0.5, 1):
        robot.set_state(*state)
        sums.append(void.checksum())
    assert len(set(sums)) == len(sums)


@each_base
@sweep(3)
def test_reset_repeats_the_run_bit_for_bit(gravity, draw, base):
    robot = build(base, draw)
    gravity.update(0)
    expected = future(robot)
    robot.set_state((0.9, 0.3), 5)
    robot.links["load"].apply_impulse(X)
    if robot.root:
        robot.root.teleport(position=(3, 4, 5))
    gravity.reset()
    assert future(robot) == expected


@each_base
def test_reset_keeps_settings_and_equals_a_fresh_world_that_has_them(make_world, base):
    def tune(robot):
        robot.set_gains(stiffness=70, damping=4)
        robot.set_targets(positions=(0.4, -0.1), efforts=1)
        robot.joints["luff"].set_dynamics(friction=0.3)
        robot.links["load"].set_mass(2)

    world, used = make_world(), build(base)
    world.step(20)
    tune(used)
    world.step(5)
    used.set_targets(positions=0.2)
    world.reset()
    world, fresh = make_world(), build(base)
    tune(fresh)
    fresh.set_targets(positions=0.2)
    world.update(0)
    assert future(used) == future(fresh)


@sweep(4)
def test_reset_returns_to_the_state_that_was_set_first_with_its_whole_turns(void, draw):
    robot, state = pendulum(2), [(draw(20, -60, 60), draw(-4, -9, 9)), (draw(1, -3, 3), 2)]
    robot.set_state(*state)
    robot.links["rod1"].apply_impulse((0, 1, 0))
    void.step(10)
    robot.set_state(0, 0)
    void.reset()
    assert np.array((robot.get_positions(), robot.get_velocities())) == near(np.array(state), 1e-5)


@each_base
@pytest.mark.parametrize("steps", [None, 0, 25])
@pytest.mark.parametrize("way", ["pickle", "deepcopy", "save"])
def test_a_copied_world_continues_and_resets_bit_for_bit(gravity, tmp_path, base, steps, way):
    robot = build(base)
    if steps is not None:
        gravity.step(steps)
    robot.set_gains(stiffness=40, damping=3, joints=["travel"])
    robot.set_targets(positions=(0.1, 0.2))
    if way == "save":
        gravity.save(tmp_path / "game.world")
        other = load_world(tmp_path / "game.world")
    else:
        other = pickle.loads(pickle.dumps(gravity)) if way == "pickle" else copy.deepcopy(gravity)
    with other:
        (twin,) = other.articulations
        assert future(twin) == future(robot)
        for one in twin, robot:
            meddle(one)
            one.world.reset()
        assert future(twin) == future(robot)


@each_base
def test_each_play_is_the_same_and_ends_in_a_tree_that_can_be_edited(gravity, base):
    robot = build(base)
    before = settings(robot), motion(robot)
    gravity.begin_play()
    expected = future(robot)
    meddle(robot)
    robot.dispose()
    crane("world", position=(0, 0, 5))
    gravity.step()
    gravity.end_play()
    assert gravity.articulations == (robot,)
    assert (settings(robot), motion(robot)) == (before[0], near(before[1], 1e-9))
    gravity.begin_play()
    assert future(robot) == expected
    gravity.end_play()
    robot.links["load"].dispose()
    gravity.step()
    assert [*robot.joints] == ["luff", "travel", "swivel"]


@each_base
def test_a_play_that_begins_in_motion_goes_on_from_there(gravity, base):
    robot = build(base)
    gravity.step(12)
    robot.set_targets(positions=0.4, joints=["luff"])
    before = settings(robot), motion(robot)
    gravity.begin_play()
    gravity.step(20)
    gravity.end_play()
    assert (settings(robot), motion(robot)) == (before[0], near(before[1], 1e-4))


@each_base
@pytest.mark.parametrize("steps", [None, 15])
def test_a_clone_has_the_state_and_the_drives_and_goes_where_it_is_put(gravity, base, steps):
    robot = build(base)
    gravity.bodies[1].dispose()
    if steps:
        gravity.step(steps)
    robot.set_targets(positions=0.4, joints=["luff"])
    twin = robot.clone()
    assert (settings(twin), motion(twin)) == (settings(robot), near(motion(robot), 1e-5))
    twin.position = 0, 0, 6
    gravity.step(10)
    for link, other in zip(robot.links.values(), twin.links.values(), strict=True):
        assert other.world_position - link.world_position == near((0, 0, 6), 1e-3)
    twin.clear_targets()
    assert robot.joints["luff"].drive.target.position == 0.4


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_clone_of_a_disabled_robot_waits_or_goes(void, is_kept):
    robot = carriage()
    robot.set_state(velocities=1), robot.set_enabled(False)
    twin = robot.clone()
    twin.set_enabled(True) if is_kept else twin.dispose()
    void.step(60)
    assert [one.get_positions() for one in void.articulations] == [0, near(1)][: 1 + is_kept]


def test_a_clone_keeps_whole_turns_and_mimics_in_another_world(void, make_world):
    robot = pendulum(3, height=5)
    robot.joints["hinge2"].set_mimic(robot.joints["hinge0"], 2, 0.1)
    void.step()
    robot.set_state((20, -9), (1, 0))
    other = make_world(gravity=(0, 0, 0))
    twin = robot.clone(world=other)
    other.update(0)
    assert twin.get_positions() == near((20, -9), 1e-5)
    assert twin.joints["hinge2"].get_state() == near((40.1, 2), 1e-4)


@each_base
@pytest.mark.parametrize("steps", [None, 15])
def test_gltf_brings_it_back_and_says_what_others_will_miss(make_world, tmp_path, base, steps):
    world, robot = make_world(), crane(base, self_collision=False)
    robot.joints["travel"].set_dynamics(**DYNAMICS)
    robot.links["trolley"].set_mass(0)
    robot.set_state((0.3, 0.1), 0.5)
    if steps:
        world.step(steps)
    robot.set_gains(stiffness=300, damping=20, max_force=80)
    robot.set_targets(positions=0.2)
    with pytest.warns(PhysicsWarning) as caught:
        save_gltf(Scene().add(robot), tmp_path / "crane.glb")
    said = " ".join(str(warning.message) for warning in caught)
    assert len(caught) == 3
    assert all(words in said for words in ("an articulation is", "set_dynamics", "no mass"))
    other, twin = make_world(), load_gltf(tmp_path / "crane.glb").find("crane")
    assert (type(twin), twin.links["trolley"].mass) == (Articulation, 0)
    assert (settings(twin), motion(twin)) == (settings(robot), near(motion(robot), 1e-5))
    world.step(10), other.step(10)
    assert motion(twin) == near(motion(robot), 1e-3)


def test_a_restored_drive_is_the_one_that_the_user_holds(void):
    robot, drive = carriage(), JointDrive(damping=1000)
    robot.joints["rail"].set_drive(drive.set_target(velocity=2))
    saved = void.snapshot()
    robot.set_targets(velocities=-1)
    robot.joints["rail"].set_drive(None)
    robot.set_gains(damping=5)
    void.restore(saved)
    void.step(10)
    assert (robot.joints["rail"].drive, drive.target.velocity) == (drive, 2)
    assert linear(robot.links["carriage"]) == near((2, 0, 0), 1e-4)
