"""Joints in `clone`."""

import pytest
from joints.rigs import anchors, drive, every_kind, hang
from support import G, X, Y, collect, linear, near, point_mass, run

from drawcall_physics import GenericJoint, Group, Pose, PrismaticJoint, PulleyJoint, RevoluteJoint


def rig(joint):
    """A group of the joint and its bodies. The joint comes first, ahead of what it needs."""
    return Group().add(joint, *(body for body in (joint.body0, joint.body1) if body is not None))


@every_kind
def test_cloned_joint_binds_to_the_copies(gravity, maybe_prepare, kind):
    original = hang(kind, point_mass(type="static"))
    group = rig(original)
    maybe_prepare()
    copy = group.clone()
    copy.position = (5, 0, 0)
    joint, hook, load = copy.children
    assert (type(joint), joint.body0, joint.body1) == (type(original), hook, load)
    assert gravity.joints == (original, joint)
    original.dispose()
    run(gravity, 1)
    assert load.world_position == near((5, -1, 0))


@every_kind
def test_automatic_world_anchor_moves_with_the_clone(gravity, maybe_prepare, kind):
    group = rig(hang(kind))
    maybe_prepare()
    copy = group.clone()
    copy.position = (5, 2, 0)
    run(gravity, 1)
    joint, load = copy.children
    assert (*anchors(joint)[0], *load.world_position) == near((5, 2, 0, 5, 1, 0))


def test_explicit_world_anchor_stays_where_it_is(space, maybe_prepare):
    group = rig(RevoluteJoint(None, point_mass(position=X), frame0=Pose(X)))
    maybe_prepare()
    copy = group.clone()
    copy.position = Y
    run(space, 1)
    assert copy.children[1].world_position == near(X)


def test_body_outside_the_subtree_stays_shared(gravity, maybe_prepare):
    hook = point_mass(type="static")
    original = hang("fixed", hook)
    original.body1.add(original)
    maybe_prepare()
    load = original.body1.clone()
    assert (gravity.joints[1].body0, gravity.joints[1].body1) == (hook, load)


def test_joint_outside_the_subtree_is_not_copied(gravity, maybe_prepare):
    joint = hang()
    maybe_prepare()
    load = joint.body1.clone()
    load.position = (5, 0, 0)
    run(gravity, 1)
    assert gravity.joints == (joint,)
    assert linear(load).y == near(-G)
    load.dispose()
    assert not joint.disposed


def test_clone_copies_settings(space, maybe_prepare):
    settings = {
        "name": "knee",
        "limits": (-1, 2),
        "collide_connected": True,
        "enabled": False,
        "break_force": 5,
        "break_torque": 6,
        "measure": True,
    }
    group = rig(RevoluteJoint(point_mass(), point_mass(), axis="x", **settings))
    maybe_prepare()
    joint = group.clone().find("knee")
    assert {name: getattr(joint, name) for name in settings} == settings
    assert joint.axis == near(X)


@pytest.mark.parametrize("Kind", [RevoluteJoint, PrismaticJoint])
@pytest.mark.parametrize("base", ["world", "body"])
def test_clone_of_a_moved_joint_keeps_its_zero(space, Kind, base):
    body0 = point_mass(type="static") if base == "body" else None
    group = rig(Kind(body0, point_mass(velocity=Y, spin=Y), limits=(-1, 1)))
    run(space, 0.5)
    copy = group.clone()
    copy.position = (5, 0, 0)
    state = copy.children[0].get_state()
    assert (state.position, state.velocity) == near((0.5, 1))
    run(space, 0.55)
    assert copy.children[0].get_state().position == near(1)


def test_clone_gets_drives_of_its_own(space, maybe_prepare):
    original = GenericJoint(None, point_mass(), dofs={"trans_x": "free"})
    motor = drive(original, "trans_x", stiffness=100, damping=20, max_force=500, position=1)
    group = rig(original)
    maybe_prepare()
    joint = group.clone().children[0]
    twin = joint.get_drive("trans_x")
    assert (twin.joint, motor.joint) == (joint, original)
    assert (twin.stiffness, twin.damping, twin.max_force) == (100, 20, 500)
    motor.set_target(position=-1)
    original.set_limits("trans_x", (-0.5, 0.5))
    run(space, 3)
    assert (original.body1.position.x, joint.body1.position.x) == near((-0.5, 1))


def test_clone_of_a_broken_joint_is_broken_until_repaired_and_has_no_listeners(gravity):
    original = hang(break_force=90)
    group, breaks = rig(original), collect(original.on_break)
    gravity.step()
    copy = group.clone()
    copy.position = (5, 0, 0)
    assert (original.broken, copy.children[0].broken) == (True, True)
    run(gravity, 0.2)
    assert copy.children[0].body1.get_velocity().linear.y == near(-0.2 * 9.81, 0.05)
    copy.children[0].repair()
    assert not copy.children[0].broken
    run(gravity, 0.2)
    assert (copy.children[0].broken, len(breaks)) == (True, 1)


@every_kind
@pytest.mark.parametrize("hangs", ["nowhere", "elsewhere"])
def test_joint_between_two_cloned_bodies_is_copied_wherever_it_hangs(
    gravity, maybe_prepare, kind, hangs
):
    original = hang(kind, point_mass(type="static"))
    bodies = Group().add(original.body0, original.body1)
    if hangs == "elsewhere":
        Group().add(original)
    maybe_prepare()
    copy = bodies.clone()
    copy.position = (5, 0, 0)
    run(gravity, 1)
    assert [joint.body1 for joint in gravity.joints] == [original.body1, copy.children[1]]
    assert copy.children[1].world_position == near((5, -1, 0))
    original.body1.clone()
    assert len(gravity.joints) == 2


def test_reset_does_not_mend_the_clone_of_a_broken_joint(gravity):
    group = rig(hang(break_force=90))
    run(gravity, 1)
    copy, load = group.clone().children
    height = load.position.y
    gravity.step()
    gravity.reset()
    gravity.step()
    assert (copy.broken, load.position.y) == (True, near(height - 9.81 / 60, 0.01))


def test_pulleys_of_a_joint_with_no_parent_move_with_the_copy(gravity, maybe_prepare):
    weights = Group(position=(1, 0, 0)).add(point_mass(), point_mass(position=(2, 0, 0)))
    PulleyJoint(*weights.children, pulley0=(1, 3, 0), pulley1=(3, 3, 0))
    maybe_prepare()
    copy = weights.clone()
    copy.position = (21, 0, 0)
    run(gravity, 2)
    assert copy.children[1].world_position == near((23, 0, 0))
