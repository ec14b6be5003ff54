"""set_state, against forward kinematics that is worked out here."""

import math

import numpy as np
import pytest
from gauntlet.things import direction
from joints.rigs import gap, hinge_and_slider
from state.rigs import observe
from support import X, Y, angular, box, linear, near, point_mass, run
from sweeps import sweep

from drawcall_physics import (
    DistanceJoint,
    FixedJoint,
    Group,
    Pose,
    PrismaticJoint,
    Quaternion,
    RevoluteJoint,
    StateError,
    ValidationError,
)


def motion(Kind, pivot, axis, amount):
    if Kind is PrismaticJoint:
        return Pose(axis * amount)
    return Pose(pivot, Quaternion.from_axis_rotation(axis, amount)) * Pose(-pivot)


@sweep(8)
@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("layout", ["flat", "nested"])
def test_arm_takes_any_pose_and_holds_it(void, maybe_prepare, draw, mirror, layout):
    rng, links, joints, screws = draw.rng, [], [], []
    arm = Group(scale=(mirror, 1, 1))
    for index in range(4):
        Kind = (RevoluteJoint, PrismaticJoint)[rng.integers(2)]
        pivot, axis, rest = direction(rng), direction(rng), Pose(direction(rng), draw.turn())
        link = point_mass(position=rest.position, quaternion=rest.quaternion)
        joint = Kind(links[-1] if links else None, link, position=pivot, axis=axis)
        arm.add(link, joint)
        if layout == "nested" and index:
            links[-1].attach(link)
        links.append(link), joints.append(joint), screws.append((Kind, pivot, axis, rest))
    maybe_prepare()
    amounts = rng.uniform(-8, 8, 4)

    for index in rng.permutation(4):
        joints[index].set_state(position=amounts[index])

    for _ in range(2):
        assert [joint.get_state().position for joint in joints] == near(amounts, 1e-3)
        carried = Pose()
        for link, (Kind, pivot, axis, rest), amount in zip(links, screws, amounts, strict=True):
            carried *= motion(Kind, pivot, axis, amount)
            assert link.local_to_world(X) == near((carried * rest).apply(X) * (mirror, 1, 1), 1e-3)
        run(void, 0.2)


@hinge_and_slider
def test_velocity_reaches_what_hangs_from_it_and_outlasts_a_new_position(void, maybe_prepare, Kind):
    base = point_mass(velocity=(0, 0, 1), spin=(0.5, 0, 0))
    arm, hand = (
        point_mass(position=(x, 0, 0), velocity=(0, 0, 1), spin=(0.5, 0, 0)) for x in (1, 2)
    )
    joint, wrist = Kind(base, arm, position=(0, 0, 0)), RevoluteJoint(arm, hand, axis="x")
    maybe_prepare()
    wrist.set_state(velocity=-1)
    joint.set_state(velocity=3)
    assert linear(hand) == near((0, 0, -5) if Kind is RevoluteJoint else (0, 3, 1))

    joint.set_state(position=1)
    assert (joint.get_state(), wrist.get_state()) == (near((1, 3)), near((0, -1)))
    assert (linear(base), angular(base)) == ((0, 0, 1), (0.5, 0, 0))


def test_posed_door_keeps_its_angle_and_limits_through_moves_and_plays(void):
    case, door = box(type="static"), box(position=(2, 0, 0))
    hinge = RevoluteJoint(case, door, position=(1, 0, 0), limits=(0, 1.5))
    cabinet = Group().add(case, door, hinge)
    hinge.set_state(position=1)
    for turn in 0.3, 2:
        cabinet.position, cabinet.quaternion = (turn, 0, 5), Quaternion.from_y_rotation(turn)
        void.update(0)
        void.begin_play()
        assert (hinge.get_state().position, gap(hinge)) == near((1, 0), 1e-5)
        hinge.set_state(velocity=2)
        run(void, 1)
        assert hinge.get_state().position == near(1.5, 0.02)
        void.end_play()


def test_gears_follow_from_either_end(void, maybe_prepare):
    pinion, wheel = (RevoluteJoint(None, point_mass(position=(x, 0, 0))) for x in (0, 1))
    rack = PrismaticJoint(None, point_mass(), limits=(-1, 1))
    wheel.set_mimic(pinion, -0.25)
    rack.set_mimic(wheel, 0.1)
    maybe_prepare()
    wheel.set_state(position=5, velocity=1)
    run(void, 1)
    states = np.array([joint.get_state() for joint in (pinion, wheel, rack)])
    assert states == near(np.outer((-4, 1, 0.1), (6, 1)), 0.02)
    with pytest.raises(ValidationError, match="limits") as refusal:
        pinion.set_state(position=50)
    assert refusal.value.node is rack


def test_spring_closes_no_loop_and_its_load_comes_along(void, maybe_prepare):
    door, charm = box(position=X), box(position=(1, -2, 0))
    hinge = RevoluteJoint(None, door, position=(0, 0, 0))
    DistanceJoint(None, door, position=(0, 3, 0), limits=(0, math.inf))
    DistanceJoint(door, charm, limits=(0, 2))
    maybe_prepare()
    hinge.set_state(position=math.pi / 2)
    assert charm.position == near((0, -2, -1))


@pytest.mark.parametrize(
    ("spoil", "state", "error", "words"),
    [
        (lambda hinge: None, {"position": 1.01}, ValidationError, "outside its limits"),
        (lambda hinge: None, {"velocity": math.nan}, ValidationError, "velocity"),
        (
            lambda hinge: FixedJoint(hinge.body0, hinge.body1),
            {"position": 1},
            ValidationError,
            "loop",
        ),
        (
            lambda hinge: DistanceJoint(None, hinge.body1, position=Y),
            {"velocity": 1},
            ValidationError,
            "loop",
        ),
        (
            lambda hinge: hinge.body1.set_type("kinematic"),
            {"position": 1, "velocity": 1},
            StateError,
            "velocity",
        ),
    ],
)
def test_state_that_cannot_be_is_refused_whole(void, maybe_prepare, spoil, state, error, words):
    hinge = RevoluteJoint(box(), box(position=(2, 0, 0)), position=X, limits=(0, 1))
    spoil(hinge)
    maybe_prepare()
    before = observe(void)
    with pytest.raises(error, match=words):
        hinge.set_state(**state)
    assert observe(void) == before


@sweep(4)
@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("end", [0, 1])
@pytest.mark.parametrize(
    "limits", [(-math.pi, math.pi), (0, math.tau), (-math.tau, 0), (-1, math.tau - 1)]
)
def test_hinge_of_a_whole_turn_is_posed_at_either_limit(
    void, maybe_prepare, draw, mirror, end, limits
):
    door = point_mass(position=X)
    hinge = RevoluteJoint(None, door, position=(0, 0, 0), axis=direction(draw.rng), limits=limits)
    top = Group(quaternion=draw.turn(), scale=(mirror, 1, 1)).add(door, hinge)
    maybe_prepare()
    hinge.set_state(position=limits[end])
    assert top.clone(enabled=False).children[1].get_state().position == near(limits[end])
    for act in (lambda: None), void.begin_play, void.step, void.end_play, void.step, void.reset:
        act()
        assert hinge.get_state().position == near(limits[end])
    hinge.set_state(velocity=(1, -1)[end])
    run(void, 0.5)
    assert hinge.get_state().position == near(limits[end] + (0.5, -0.5)[end], 0.02)


def chest(**frames):
    case, drawer, knob = box(type="static"), point_mass(), point_mass(position=(0, 0, 0.5))
    slider = PrismaticJoint(case, drawer, axis="z", limits=(0, 0.5), **frames)
    return Group().add(case, drawer, knob, slider, FixedJoint(drawer, knob))


@sweep(3)
@pytest.mark.parametrize(
    "frames", [{}, {"frame0": Pose(), "frame1": Pose()}], ids=["node", "given"]
)
@pytest.mark.parametrize("past", ["new", "played", "cloned"])
@pytest.mark.parametrize("how", ["scale", "mirror", "add"])
def test_posed_slider_keeps_its_metres_at_any_scale(void, draw, frames, past, how):
    top, factor = chest(**frames), draw(2, 0.1, 10)
    if past != "new":
        void.update(0)
    top.children[3].set_state(position=0.4)
    if past == "played":
        void.begin_play(), void.end_play()
    if past == "cloned":
        top = top.clone()
    top.position, top.quaternion = (20, 0, 0), draw.turn()
    if how == "add":
        Group(scale=factor).add(top)
    else:
        top.scale = factor, factor, -factor if how == "mirror" else factor
    _, drawer, knob, slider, _ = top.children
    for _ in range(2):
        assert slider.get_state() == near((0.4, 0), 1e-3)
        assert drawer.position * factor == near((0, 0, 0.4), 1e-3)
        assert knob.position - drawer.position == near((0, 0, 0.5), 1e-3)
        run(void, 0.2)
    slider.set_state(position=0)
    assert drawer.position == near((0, 0, 0), 1e-3)


def test_gap_between_given_frames_scales_with_the_model(void):
    top = chest(frame0=Pose((0, 0, -30)), frame1=Pose())
    top.scale = 0.01
    assert top.children[3].get_state().position == near(0.3)


def test_posed_slider_outlasts_a_deletion_from_a_scaled_scene(void):
    scene = Group(scale=2).add(top := chest())
    top.children[3].set_state(position=0.4)
    scene.remove(top).add(top)
    assert top.children[3].get_state().position == near(0.4)
