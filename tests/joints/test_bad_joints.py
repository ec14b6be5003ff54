"""Bad joints and drives are refused where they enter, by name, and change nothing."""

import math

import numpy as np
import pytest
from joints.rigs import HOLDERS, both_models, drive, every_kind, hinge_and_slider, launch, positions
from support import X, Y, near, point_mass, run, state

from drawcall_physics import (
    DistanceJoint,
    FixedJoint,
    GenericJoint,
    JointDrive,
    Matrix44,
    Pose,
    PrismaticJoint,
    RevoluteJoint,
    SoftLimits,
    SphericalJoint,
    StateError,
    ValidationError,
)

NAN, INF = math.nan, math.inf

# The kind, its options, and what the message must mention after the joint's name.
BAD_OPTIONS = [
    (RevoluteJoint, {"limits": (1, -1)}, r"limits.*-1"),
    (RevoluteJoint, {"limits": (0, 90)}, r"limits.*90.*degrees"),
    (RevoluteJoint, {"limits": (0, INF)}, r"limits.*inf"),
    (RevoluteJoint, {"limits": (NAN, 1)}, r"limits.*nan"),
    (RevoluteJoint, {"limits": (0, 1, 2)}, "limits"),
    (RevoluteJoint, {"axis": (0, 0, 0)}, r"axis.*0"),
    (RevoluteJoint, {"axis": "w"}, r"axis.*'w'"),
    (RevoluteJoint, {"axis": (NAN, 1, 0)}, r"axis.*nan"),
    (PrismaticJoint, {"limits": (2, 1)}, r"limits.*2"),
    (PrismaticJoint, {"limits": (INF, INF)}, r"limits.*inf"),
    (PrismaticJoint, {"limits": (0, 2e15)}, "limits"),
    (PrismaticJoint, {"axis": (0, 0, 0)}, "axis"),
    (SphericalJoint, {"axis": (0, 0, 0)}, "axis"),
    (SphericalJoint, {"swing_limit": -0.1}, r"swing_limit.*-0\.1"),
    (SphericalJoint, {"swing_limit": 30}, r"swing_limit.*30"),
    (SphericalJoint, {"swing_limit": NAN}, r"swing_limit.*nan"),
    (SphericalJoint, {"twist_limits": (1, -1)}, r"twist_limits.*-1"),
    (SphericalJoint, {"twist_limits": (-20, 20)}, r"twist_limits.*20"),
    (DistanceJoint, {"limits": (2, 1)}, r"limits.*2"),
    (DistanceJoint, {"limits": (-1, 1)}, r"limits.*-1"),
    (DistanceJoint, {"limits": (INF, INF)}, r"limits.*inf"),
    (GenericJoint, {"dofs": {"rot_w": "free"}}, r"(?=.*rot_w)(?=.*rot_x)"),
    (GenericJoint, {"dofs": {"rot_x": "loose"}}, r"(?=.*loose)(?=.*free)"),
    (GenericJoint, {"dofs": {"trans_x": (1, 0)}}, "trans_x"),
    (GenericJoint, {"dofs": {"rot_x": (-4, 4)}}, "rot_x"),
    (GenericJoint, {"dofs": {("trans_x", "rot_y"): (0, 1)}}, "rot_y"),
    (GenericJoint, {"dofs": {("trans_x", "trans_x"): (0, 1)}}, "trans_x"),
    (GenericJoint, {"dofs": {("trans_x", "trans_y"): (-2, -1)}}, "-2"),
    (FixedJoint, {"break_force": -1}, r"break_force.*-1"),
    (FixedJoint, {"break_torque": NAN}, r"break_torque.*nan"),
    (FixedJoint, {"frame0": Matrix44.from_scale((2, 2, 2))}, "frame0"),
    (FixedJoint, {"frame1": np.asarray(Pose(X).matrix).T}, "Transpose"),
]


@pytest.mark.parametrize(("Kind", "options", "mention"), BAD_OPTIONS)
def test_bad_option_is_refused_by_name_and_leaves_no_joint(space, Kind, options, mention):
    body = point_mass(velocity=X)
    with pytest.raises(ValidationError, match=f"elbow.*{mention}") as caught:
        Kind(None, body, name="elbow", **options)
    assert isinstance(caught.value.node, Kind)
    run(space, 1)
    assert space.joints == ()
    assert body.position == near(X)
    body.dispose()


@pytest.mark.parametrize(
    "make",
    [
        lambda body: FixedJoint(body, None),
        lambda body: FixedJoint("floor", body),
        lambda body: FixedJoint(None, body, enabled="yes"),
        lambda body: FixedJoint(None, body, break_force="strong"),
        lambda body: RevoluteJoint(None, body, limits=1),
        lambda body: GenericJoint(None, body, dofs=["rot_x"]),
        lambda body: RevoluteJoint(None, body).set_drive(100),
        lambda body: RevoluteJoint(None, body).on_break(None),
        lambda body: JointDrive(stiffness="stiff"),
    ],
)
def test_wrong_type_is_a_type_error(space, make):
    with pytest.raises(TypeError):
        make(point_mass())


@every_kind
def test_body_cannot_be_joined_to_itself(space, kind):
    body = point_mass(name="arm")
    with pytest.raises(ValidationError, match=r"elbow.*arm"):
        HOLDERS[kind](body, body, name="elbow")
    assert space.joints == ()


def test_bodies_of_two_worlds_cannot_be_joined(make_world):
    worlds = make_world(), make_world()
    with pytest.raises(StateError, match=r"elbow.*world"):
        FixedJoint(*(point_mass(world=world) for world in worlds), name="elbow")
    assert [world.joints for world in worlds] == [(), ()]


@pytest.mark.parametrize("index", [0, 1])
def test_disposed_body_cannot_be_joined(space, index):
    bodies = point_mass(), point_mass()
    bodies[index].dispose()
    with pytest.raises(StateError, match="disposed"):
        FixedJoint(*bodies)
    assert space.joints == ()


@hinge_and_slider
def test_refused_edits_change_nothing(space, maybe_prepare, Kind):
    joint = Kind(None, point_mass(), limits=(0, 0.5), break_force=1000)
    maybe_prepare()
    for edit in (
        lambda: joint.set_limits((1, 0)),
        lambda: joint.set_break_thresholds(force=0, torque=-1),
        lambda: joint.set_frames(Pose(X), Matrix44.from_scale((2, 2, 2))),
    ):
        with pytest.raises(ValidationError) as caught:
            edit()
        assert caught.value.node is joint
    assert (joint.limits, joint.break_force) == ((0, 0.5), 1000)
    launch(joint, 1)
    assert positions(space, 1, joint).max() == near(0.5)
    assert joint.body1.position.x == near(0)


def test_refused_twist_limits_leave_the_swing_limit(space):
    joint = SphericalJoint(None, point_mass(), swing_limit=1)
    with pytest.raises(ValidationError):
        joint.set_limits(swing_limit=0.5, twist_limits=(1, 0))
    assert joint.swing_limit == 1


def test_unknown_dof_is_refused_by_every_call(space):
    joint = GenericJoint(None, point_mass(), name="elbow")
    for call in (
        joint.get_state,
        joint.get_drive,
        lambda dof: joint.set_drive(dof, JointDrive()),
        lambda dof: joint.set_limits(dof, "free"),
    ):
        with pytest.raises(ValidationError, match=r"elbow(?=.*'yaw')(?=.*rot_y)"):
            call("yaw")


def test_dofs_are_copied(space):
    dofs = {"trans_x": "free"}
    joint = GenericJoint(None, point_mass(velocity=(1, 1, 0)), dofs=dofs)
    dofs["trans_y"] = "free"
    run(space, 1)
    assert joint.body1.position == near(X)


def test_drive_cannot_be_used_twice(space):
    first = RevoluteJoint(None, point_mass(), name="hip")
    second = GenericJoint(None, point_mass(), dofs={"rot_x": "free", "rot_y": "free"}, name="knee")
    motor, own = drive(first, effort=1), drive(second, "rot_x")
    with pytest.raises(ValidationError, match=r"knee.*hip"):
        second.set_drive("rot_x", motor)
    with pytest.raises(ValidationError, match="knee"):
        second.set_drive("rot_y", own)
    first.set_drive(motor)
    assert (motor.joint, second.get_drive("rot_x"), second.get_drive("rot_y")) == (first, own, None)


@pytest.mark.parametrize("limits", [None, (1, 1)], ids=str)
def test_rod_takes_no_drive(space, limits):
    rod = DistanceJoint(point_mass(), point_mass(position=X), limits=limits)
    with pytest.raises(ValidationError, match="rod"):
        drive(rod)
    rod.set_limits((0, 2))
    drive(rod)
    with pytest.raises(ValidationError, match="drive"):
        rod.set_limits(limits)


def test_locked_dof_takes_no_drive(space):
    joint = GenericJoint(None, point_mass(), dofs={"rot_x": "free"})
    with pytest.raises(ValidationError, match=r"rot_y.*locked"):
        drive(joint, "rot_y")
    drive(joint, "rot_x")
    with pytest.raises(ValidationError, match="drive"):
        joint.set_limits("rot_x", "locked")


@pytest.mark.parametrize("gain", ["stiffness", "damping", "max_force"])
@pytest.mark.parametrize("value", [-1, NAN, 2e15])
def test_bad_gain_is_refused(gain, value):
    with pytest.raises(ValidationError, match=gain):
        JointDrive(**{gain: value})
    motor = JointDrive(1, 2, 3)
    with pytest.raises(ValidationError, match=gain):
        motor.set_gains(**{"stiffness": 9, "damping": 9, "max_force": 9} | {gain: value})
    assert (motor.stiffness, motor.damping, motor.max_force) == (1, 2, 3)


def test_unknown_model_is_refused_with_the_choices():
    with pytest.raises(ValidationError, match=r"(?=.*'spring')(?=.*acceleration)"):
        JointDrive(model="spring")


@pytest.mark.parametrize("term", ["position", "velocity", "effort"])
@pytest.mark.parametrize("value", [NAN, INF, 2e15])
def test_bad_target_is_refused_in_the_joints_name(space, term, value):
    joint = RevoluteJoint(None, point_mass(), name="elbow")
    motor = drive(joint, stiffness=1, damping=1, position=2)
    with pytest.raises(ValidationError, match=f"elbow.*{term}"):
        motor.set_target(**{term: value})
    assert motor.target.position == 2


@pytest.mark.parametrize(("term", "gain"), [("position", "stiffness"), ("velocity", "damping")])
def test_target_needs_the_gain_that_acts_on_it(term, gain):
    motor = JointDrive(**{"stiffness": 1, "damping": 1} | {gain: 0})
    with pytest.raises(ValidationError, match=gain):
        motor.set_target(**{term: 1})
    assert motor.target is None
    motor.set_gains(**{gain: 1})
    motor.set_target(**{term: 1})
    with pytest.raises(ValidationError, match=gain):
        motor.set_gains(**{gain: 0})
    assert getattr(motor, gain) == 1


@pytest.mark.parametrize("numbers", [(1, 0, 10), (0, 1, -10), (0, 1, NAN), (0, 1, 10, -1)], ids=str)
def test_bad_soft_limits_are_refused(space, numbers):
    with pytest.raises(ValidationError):
        PrismaticJoint(None, point_mass(), limits=SoftLimits(*numbers))


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("enabled", "set_enabled"),
        ("collide_connected", "set_collide_connected"),
        ("limits", "set_limits"),
        ("drive", "set_drive"),
        ("break_force", "set_break_thresholds"),
        ("broken", "repair"),
        ("frame0", "set_frames"),
        ("body1", "read-only"),
    ],
)
def test_assigning_a_joints_setting_names_the_right_call(space, name, advice):
    with pytest.raises(AttributeError, match=advice):
        setattr(RevoluteJoint(None, point_mass()), name, None)


@pytest.mark.parametrize(("name", "advice"), [("stiffness", "set_gains"), ("target", "set_target")])
def test_assigning_a_drives_setting_names_the_right_call(name, advice):
    with pytest.raises(AttributeError, match=advice):
        setattr(JointDrive(), name, 1)


@hinge_and_slider
@both_models
@pytest.mark.parametrize("gain", [1e-30, 1e12])
def test_extreme_gains_give_finite_motion(space, Kind, model, gain):
    joint = Kind(None, point_mass(), measure=True)
    drive(joint, stiffness=gain, damping=gain, model=model, position=1)
    # So stiff a drive has q̇ = 1 − q.
    assert positions(space, 1, joint)[-1] == near(1 - 1 / math.e if gain > 1 else 0)
    assert np.isfinite(tuple(joint.get_reaction().force)).all()


def test_joints_that_contradict_each_other_give_finite_motion(space):
    body = point_mass()
    for place in (X, Y):
        FixedJoint(None, body, frame0=Pose(place), measure=True)
    run(space, 1)
    assert np.isfinite(np.frombuffer(state([body]))).all()
    assert body.position.length < 2
