"""What an articulation cannot be or do is refused by name, and changes nothing."""

import math
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from robots import BASES, carriage, crane, pendulum
from support import X, Y, box, near, point_mass

from drawcall_physics import (
    Articulation,
    ArticulationBatch,
    Character,
    FixedJoint,
    Group,
    RevoluteJoint,
    RigidBody,
    SoftLimits,
    StateError,
    UnsupportedError,
    ValidationError,
    Vehicle,
    save_gltf,
)


def parts(base="static"):
    robot = crane(base)
    robot.add(group := Group(name="group").add(robot.links["hook"]))
    return SimpleNamespace(robot=robot, group=group, **robot.links, **robot.joints)


def cases(*rows):
    return pytest.mark.parametrize(("act", "error", "blamed", "words"), rows)


def assert_refused(call, error, blamed, words):
    with pytest.raises(error, match=words) as caught:
        call()
    assert caught.value.node.name == blamed


def assert_refused_whole(make_world, base, is_prepared, act, *refusal):
    """The run that follows equals one without the call."""
    ends = []
    for is_tried in False, True:
        world, it = make_world(), parts(base)
        it.spare = box(name="spare", position=(9, 9, 9))
        if is_prepared:
            world.step(3)
        if is_tried:
            assert_refused(lambda it=it: act(it), *refusal)
        world.step(5)
        ends.append((world.checksum(), [node.path for node in it.robot.traverse()]))
    assert ends[0] == ends[1]


UNSUPPORTED = [
    (lambda it: it.boom.set_type("kinematic"), UnsupportedError, "boom", "outside"),
    (lambda it: it.tower.set_type("kinematic_velocity"), UnsupportedError, "tower", "outside"),
    (lambda it: it.boom.set_locks(rotation="x"), UnsupportedError, "boom", "no locks"),
    (lambda it: it.boom.set_locks(translation="z"), UnsupportedError, "boom", "no locks"),
    (lambda it: it.boom.set_mass(math.inf), UnsupportedError, "boom", "finite"),
    (lambda it: it.boom.set_mass(inertia=(1, math.inf, 1)), UnsupportedError, "boom", "finite"),
    (lambda it: it.luff.set_break_thresholds(force=5), UnsupportedError, "luff", "cannot break"),
    (lambda it: it.lashing.set_break_thresholds(torque=0), UnsupportedError, "lashing", "break"),
    (lambda it: it.luff.set_limits(SoftLimits(0, 1, 5)), UnsupportedError, "luff", "soft"),
    (lambda it: it.swivel.set_limits(swing_limit=1), UnsupportedError, "swivel", "three hinges"),
    (lambda it: it.swivel.set_limits(twist_limits=(0, 1)), UnsupportedError, "swivel", "hinges"),
    (lambda it: it.boom.set_enabled(False), StateError, "boom", "whole"),
    (lambda it: it.luff.set_enabled(False), StateError, "luff", "whole"),
    (lambda it: it.luff.set_enabled(np.False_), StateError, "luff", "whole"),
]


@cases(
    *UNSUPPORTED,
    (lambda it: it.group.set_enabled(False), StateError, "group", "whole"),
    (lambda it: it.load.dispose(), StateError, "load", "whole"),
    (lambda it: it.tower.dispose(), StateError, "tower", "whole"),
    (lambda it: it.luff.dispose(), StateError, "luff", "whole"),
    (lambda it: it.group.dispose(), StateError, "group", "whole"),
    (lambda it: it.robot.remove(it.boom), StateError, "boom", "whole"),
    (lambda it: Group().add(it.luff), StateError, "luff", "whole"),
    (lambda it: Group().attach(it.group), StateError, "group", "whole"),
    (lambda it: it.robot.add(it.spare), StateError, "spare", "no more"),
    (lambda it: it.boom.attach(it.spare), StateError, "spare", "no more"),
    (lambda it: it.group.add(it.spare), StateError, "spare", "no more"),
    (lambda it: it.tower.set_type("dynamic"), StateError, "tower", "keeps the type"),
    (lambda it: it.boom.set_type("static"), StateError, "boom", "keeps the type"),
    (lambda it: setattr(it.boom, "scale", 2), StateError, "boom", "scale"),
    (lambda it: setattr(it.robot, "scale", 2), StateError, "crane", "scale"),
    (lambda it: setattr(it.boom, "position", X), StateError, "boom", "set_state"),
)
def test_a_prepared_tree_refuses_the_edit(make_world, act, error, blamed, words):
    assert_refused_whole(make_world, "static", True, act, error, blamed, words)


def in_a_batch(it, command, *arguments):
    getattr(it.robot.world.batch([it.spare, it.boom]), command)(*arguments)


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize("is_prepared", [False, True])
@cases(
    (lambda it: it.boom.teleport(position=X), StateError, "boom", "set_state"),
    (lambda it: it.load.set_velocity(linear=X), StateError, "load", "set_state"),
    (lambda it: it.hook.set_velocity(angular=X), StateError, "hook", "set_state"),
    (lambda it: in_a_batch(it, "teleport", [X, Y]), StateError, "boom", "set_state"),
    (lambda it: in_a_batch(it, "set_velocities", [X, Y]), StateError, "boom", "set_state"),
    (lambda it: it.robot.set_state((0.5, 0.36), 1), ValidationError, "travel", "outside its"),
    (lambda it: it.robot.set_state(-0.66, joints=["luff"]), ValidationError, "luff", "outside"),
    (lambda it: it.robot.set_state((0, 0, 0)), ValidationError, "crane", "positions"),
    (lambda it: it.robot.set_state(0.1, math.nan), ValidationError, "crane", "velocities"),
    (lambda it: it.robot.set_state(0, joints=["luf"]), ValidationError, "crane", "'luff'"),
    (lambda it: it.robot.get_efforts(["swivel"]), ValidationError, "crane", "no coordinate"),
    (lambda it: it.robot.clear_targets(["luff"] * 2), ValidationError, "crane", "twice"),
    (lambda it: it.robot.set_gains(5, (1, -1)), ValidationError, "crane", "damping"),
    (lambda it: it.robot.set_gains(math.inf), ValidationError, "crane", "stiffness"),
    (lambda it: it.robot.set_targets((0, 0.1), 0, 5), ValidationError, "travel", "set_gains"),
    (lambda it: it.robot.set_targets(velocities=1), ValidationError, "luff", "set_gains"),
    (lambda it: it.robot.jacobian(it.spare), ValidationError, "crane", "none of its links"),
    (lambda it: it.luff.set_dynamics(1, friction=-1), ValidationError, "luff", "friction"),
    (lambda it: it.luff.set_dynamics(velocity_limit=0), ValidationError, "luff", "velocity_limit"),
    (lambda it: setattr(it.luff, "damping", 1), StateError, "luff", "set_dynamics"),
    (lambda it: setattr(it.robot, "positions", 1), StateError, "crane", "set_state"),
    (lambda it: setattr(it.robot, "self_collision", 0), StateError, "crane", "constructor"),
)
def test_the_call_is_refused_at_any_time(make_world, base, is_prepared, act, error, blamed, words):
    assert_refused_whole(make_world, base, is_prepared, act, error, blamed, words)


def joined(it, body, joint=FixedJoint):
    it.robot.add(body, joint(it.load, body, name="extra"))


@cases(
    *UNSUPPORTED,
    (lambda it: it.group.set_enabled(False), ValidationError, "hook", "whole"),
    (lambda it: it.boom.set_type("static"), ValidationError, "boom", "only the root"),
    (lambda it: it.robot.add(box(name="stray")), ValidationError, "stray", "another root"),
    (lambda it: it.lashing.dispose(), ValidationError, "load", "another root"),
    (lambda it: it.robot.remove(it.load), ValidationError, "lashing", "no link"),
    (lambda it: it.robot.add(Articulation(name="in")), ValidationError, "in", "is below"),
    (lambda it: joined(it, it.boom), ValidationError, "extra", "close[s]? a loop"),
    (lambda it: joined(it, it.tower), ValidationError, "tower", "only the root"),
    (lambda it: joined(it, Vehicle(name="car")), UnsupportedError, "car", "outside"),
    (lambda it: joined(it, Character(name="hero")), UnsupportedError, "hero", "outside"),
    (lambda it: joined(it, RigidBody(name="bare")), ValidationError, "bare", "mass"),
    (lambda it: joined(it, point_mass(), RevoluteJoint) or weightless(it), ValidationError,
     "extra", "armature"),
    (lambda it: it.luff.set_mimic(RevoluteJoint(None, box())), UnsupportedError, "luff", "gear"),
    (lambda it: RevoluteJoint(None, box()).set_mimic(it.luff), UnsupportedError, "luff", "gear"),
)  # fmt: skip
def test_a_tree_that_cannot_be_is_refused_until_it_is_disposed(void, act, error, blamed, words):
    it = parts()
    act(it)
    for _ in range(2):
        assert_refused(void.step, error, blamed, words)
    assert void.step_count == 0
    it.robot.dispose()
    void.step()
    assert void.step_count == 1


def weightless(it):
    it.robot.joints["extra"].body1.set_mass(0, inertia=0)


def test_a_refused_tree_can_be_mended(gravity):
    robot = pendulum(2)
    robot.links["rod1"].set_mass(0)
    assert_refused(gravity.step, ValidationError, "hinge1", "armature")
    robot.links["rod1"].dispose()
    gravity.step(10)
    assert robot.get_velocities()[0] < -1


def test_a_prepared_joint_that_loses_its_inertia_stops_the_world_until_it_has_some(void):
    robot = carriage()
    robot.set_targets(efforts=1)
    void.update(0)
    robot.links["carriage"].set_mass(0)
    for _ in range(2):
        assert_refused(void.step, ValidationError, "rail", "armature")
    robot.joints["rail"].set_dynamics(armature=0.5)
    void.step(60)
    assert robot.get_velocities() == near(2, 1e-3)
    robot.joints["rail"].set_dynamics(armature=0)
    assert_refused(void.step, ValidationError, "rail", "armature")


def test_a_ring_and_an_empty_or_massless_tree_are_refused(void):
    empty = Articulation(name="empty")
    assert_refused(void.step, ValidationError, "empty", "no links")
    empty.add(a := box(), b := box(), FixedJoint(a, b, name="there"), back := FixedJoint(b, a))
    assert_refused(void.step, ValidationError, "there", "ring")
    back.dispose(), a.set_mass(0), b.set_mass(0)
    assert_refused(void.step, ValidationError, "empty", "no mass")


@pytest.mark.parametrize(("count", "kind"), [(256, RevoluteJoint), (1024, FixedJoint)])
def test_the_size_of_a_tree_is_limited(void, count, kind):
    robot = Articulation(name="bush")
    for at in range(count + 1):
        robot.add(link := point_mass(position=(at, 0, 0)), kind(None, link))
    assert_refused(void.step, ValidationError, "bush", "1,024 and 256")
    link.dispose()
    void.step()
    assert len(robot.links) == count


def test_what_needs_an_articulation_is_refused_outside_one(void, maybe_prepare):
    hinge = RevoluteJoint(None, body := box(name="door"), name="hinge")
    maybe_prepare()
    assert_refused(lambda: body.set_mass(0), ValidationError, "door", "mass")
    assert_refused(lambda: body.set_mass(inertia=(1, 0, 1)), ValidationError, "door", "inertia")
    with pytest.raises(ValidationError, match="only in an Articulation"):
        hinge.set_dynamics(friction=1), void.step()


@pytest.mark.parametrize(
    "lack", [{"mass": 0}, {"inertia": (1, 0, 1)}, {"inertia": np.zeros((3, 3))}]
)
@pytest.mark.parametrize("way", ["remove", "clone"])
def test_a_massless_link_cannot_leave_its_tree(void, lack, way):
    it = parts()
    it.load.set_mass(**lack)
    if way == "clone":
        void.step()
        it.load.clone()
    else:
        it.robot.mass_matrix()
        it.lashing.dispose(), it.robot.remove(it.load)
    assert_refused(void.step, ValidationError, "load", "mass|inertia")


@pytest.mark.parametrize(("name", "words"), [("rod1", "no mass"), ("hinge1", "only in an")])
def test_nor_can_what_a_failed_update_has_prepared_as_a_part(void, name, words):
    robot, flawed = pendulum(2), RigidBody(name="flawed")
    rod, hinge = robot.links["rod1"], robot.joints["hinge1"]
    rod.set_mass(0 if name == "rod1" else 1), hinge.set_dynamics(armature=1)
    assert_refused(void.step, ValidationError, "flawed", "mass")
    flawed.dispose(), robot.remove(rod, hinge)
    assert_refused(void.step, ValidationError, name, words)


def test_a_gear_cannot_leave_a_prepared_tree(void):
    it, outer = parts(), RevoluteJoint(None, box(position=(9, 0, 0)), name="outer")
    void.step()
    assert_refused(lambda: it.luff.set_mimic(outer), UnsupportedError, "luff", "gear")
    assert_refused(lambda: outer.set_mimic(it.luff), UnsupportedError, "outer", "gear")
    RevoluteJoint(None, box(position=(-9, 0, 0)), name="late").set_mimic(it.luff)
    assert_refused(void.step, UnsupportedError, "late", "gear")


def test_links_of_another_world_are_refused(void, make_world):
    robot = Articulation()
    make_world()
    robot.add(box(name="alien"))
    assert_refused(void.step, StateError, "alien", "world")


def test_a_file_cannot_hold_a_link_that_its_robot_has_left_far_behind(void, tmp_path):
    robot = pendulum()
    void.step()
    robot.position = -1e9, 0, 0
    assert_refused(lambda: save_gltf(robot, tmp_path / "a.glb"), ValidationError, "rod0", "parent")


def test_names_must_come_in_a_list(void):
    with pytest.raises(TypeError, match="a list of joints' names"):
        crane().get_positions("luff")


def test_a_disposed_robot_answers_nothing(void, maybe_prepare):
    robot = crane()
    maybe_prepare()
    robot.dispose()
    calls = robot.get_positions, robot.mass_matrix, robot.clear_targets, robot.clone
    for call in *calls, lambda: robot.links, lambda: robot.set_enabled(True):
        assert_refused(call, StateError, "crane", "disposed")


def geared_arm():
    """hinge2 is at -2 q + 0.1 for the one coordinate q, so its limits hold q within (-0.2, 0.3)."""
    robot = pendulum(3)
    first, second, third = robot.joints.values()
    second.set_mimic(first, 2)
    third.set_mimic(second, -1, 0.1)
    third.set_limits((-0.5, 0.5))
    return robot


@pytest.mark.parametrize("in_batch", [False, True])
def test_a_state_keeps_mimics_within_their_limits(void, maybe_prepare, in_batch):
    free, robot = geared_arm(), geared_arm()
    free.joints["hinge2"].set_limits(None)
    target = ArticulationBatch([free, robot]) if in_batch else robot
    maybe_prepare()
    target.set_state(positions=0.32)  # 0.04 past the limit, as a state that was read may be
    for position in 0.33, -0.23:
        call = partial(target.set_state, positions=position)
        assert_refused(call, ValidationError, "hinge2", "mimicking .*hinge0")
    assert_refused(lambda: target.set_state(velocities=6e5), ValidationError, "hinge1", "velocity")
    assert robot.joints["hinge2"].get_state() == near((-0.54, 0), 1e-5)


def test_inverse_kinematics_keeps_mimics_within_their_limits(void, maybe_prepare):
    robot = geared_arm()
    maybe_prepare()
    for angle, reached in (0.25, 0.25), (0.8, 0.3), (-0.8, -0.2):
        found = robot.solve_ik("rod0", (0.5 * math.cos(angle), 0.5 * math.sin(angle), 0))
        assert (found.positions[0], found.converged) == (near(reached, 1e-3), angle == reached)
