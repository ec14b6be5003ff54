"""Limits are in metres, so a new scale must bring an assembly back within them, or be refused."""

import itertools
import math

import numpy as np
import pytest
from joints.rigs import gap
from support import box, linear, near, point_mass, run
from sweeps import sweep

from drawcall_physics import (
    DistanceJoint,
    FixedJoint,
    GenericJoint,
    Group,
    Pose,
    PrismaticJoint,
    RevoluteJoint,
    SoftLimits,
    ValidationError,
)

GIVEN = {"frame0": Pose(), "frame1": Pose()}
WAYS = pytest.mark.parametrize("how", ["scale", "mirror", "add"])
PASTS = pytest.mark.parametrize("past", ["new", "played", "cloned"])
KINDS = {
    "slider": lambda a, b, limits: PrismaticJoint(a, b, axis="z", limits=limits, **GIVEN),
    "distance": lambda a, b, limits: DistanceJoint(a, b, limits=limits),
    "generic": lambda a, b, limits: GenericJoint(a, b, dofs={"trans_z": limits}, **GIVEN),
    "tube": lambda a, b, limits: GenericJoint(a, b, dofs={("trans_y", "trans_z"): limits}, **GIVEN),
}


def post(**options):
    return point_mass(type="static", **options)


def placed(world, draw, top, past):
    if past != "new":
        world.update(0)
    if past == "played":
        world.begin_play(), world.end_play()
    if past == "cloned":
        top = top.clone()
    top.position, top.quaternion = [draw(5, -20, 20) for _ in range(3)], draw.turn()
    return top


def scale(top, factor, how):
    if how == "add":
        Group(scale=factor).add(top)
    else:
        top.scale = factor, factor, -factor if how == "mirror" else factor


def assert_nothing_kicks(world):
    before = np.array([body.world_position for body in world.bodies])
    run(world, 0.2)
    assert np.array([body.world_position for body in world.bodies]) == near(before, 1e-3)
    assert np.array([linear(body) for body in world.bodies]) == near(0 * before, 1e-3)


@sweep(6)
@WAYS
@PASTS
@pytest.mark.parametrize("kind", KINDS)
def test_gap_scales_within_its_limits_and_else_keeps_its_metres(void, draw, kind, past, how):
    length, factor = draw(0.4, 0.2, 2), draw(2, 0.1, 10)
    limits = length / draw(2, 1, 4), length * draw(1.25, 1, 4)
    case, drawer = post(), point_mass(position=(0, 0, length))
    knob = point_mass(position=(0, 0.5, length))
    joints = KINDS[kind](case, drawer, limits), FixedJoint(drawer, knob, position=knob.position)
    top = placed(void, draw, Group().add(case, drawer, knob, *joints), past)

    scale(top, factor, how)

    case, drawer, knob, *_ = top.children
    expected = length * factor if limits[0] <= length * factor <= limits[1] else length
    assert case.position == near((0, 0, 0), 1e-4)
    assert drawer.position * factor == near((0, 0, expected), 1e-4)
    assert knob.position - drawer.position == near((0, 0.5, 0), 1e-4)
    assert_nothing_kicks(void)


@pytest.mark.parametrize("kind", KINDS)
def test_scaling_back_undoes_it(void, kind):
    case, drawer = post(), point_mass(position=(0, 0, 0.4))
    top = Group().add(case, drawer, KINDS[kind](case, drawer, (0, 0.5)))
    top.scale = 3
    assert drawer.world_position == near((0, 0, 0.4), 1e-9)
    top.scale = 1
    assert drawer.position == near((0, 0, 0.4), 1e-9)


def slider_crank(travel, limits, angle):
    """A crank of 1 m and a rod of 3 m. The piston is `travel` from the slider's zero."""
    pin = np.array((math.cos(angle), math.sin(angle), 0))
    end = np.array((pin[0] + math.sqrt(9 - pin[1] ** 2), 0, 0))
    base, crank, rod, piston = post(), *(point_mass(position=at) for at in (pin / 2, pin, end))
    frames = {"frame0": Pose(end - (travel, 0, 0)), "frame1": Pose()}
    return Group().add(
        *(base, crank, rod, piston),
        PrismaticJoint(base, piston, axis="x", limits=limits, name="bore", **frames),
        RevoluteJoint(base, crank, axis="z", position=(0, 0, 0)),
        RevoluteJoint(crank, rod, axis="z", position=pin),
        RevoluteJoint(rod, piston, axis="z", position=end),
    )


@sweep(8)
@WAYS
@PASTS
def test_closed_loop_keeps_its_proportions_or_refuses(void, draw, past, how):
    travel, factor = draw(0.4, 0.2, 1), draw(2, 0.2, 5)
    limits = travel / draw(2, 1, 4), travel * draw(1.25, 1, 4)
    top = placed(void, draw, slider_crank(travel, limits, draw(1, 0.3, 2.8)), past)
    slider, layout = top.find("bore"), np.array([node.position for node in top.children])

    if not limits[0] <= travel * factor <= limits[1]:
        before = np.array([node.matrix_world for node in top.traverse()])
        with pytest.raises(ValidationError, match=r"bore.*limits.*set_limits") as refusal:
            scale(top, factor, how)
        assert (refusal.value.node, top.parent, top.scale) == (slider, None, (1, 1, 1))
        assert np.array_equal([node.matrix_world for node in top.traverse()], before)
        assert slider.get_state().position == near(travel, 1e-4)
        slider.set_limits((limits[0] * factor, limits[1] * factor))
    scale(top, factor, how)

    assert slider.get_state().position == near(travel * factor, 1e-4)
    assert np.array([node.position for node in top.children]) == near(layout, 1e-9)
    assert_nothing_kicks(void)


def test_small_steps_do_not_creep_past_a_limit(void):
    top = slider_crank(0.5, (0, 0.5), 1)
    with pytest.raises(ValidationError, match="bore"):  # noqa: PT012
        for step in range(100):
            top.scale = 1 + step / 2000
    assert top.find("bore").get_state().position == near(0.5, 0.0011)  # a loop may give 1 mm


@sweep(4)
@WAYS
def test_loop_of_two_sliders_is_not_torn_apart(void, draw, how):
    base, rod, factor = post(), point_mass(), draw(2, 0.2, 5)
    shoes = point_mass(), point_mass()
    sliders = [
        PrismaticJoint(base, shoe, axis=axis) for shoe, axis in zip(shoes, "xy", strict=True)
    ]
    for slider in sliders:
        slider.set_state(position=1)
    pins = [RevoluteJoint(rod, shoe, axis="z", position=shoe.position) for shoe in shoes]
    drawer = point_mass()
    (runner := PrismaticJoint(rod, drawer, axis="z", limits=(0, 0.5))).set_state(position=0.4)
    top = Group().add(base, rod, drawer, runner, *shoes, *sliders, *pins)
    scale(placed(void, draw, top, "new"), factor, how)
    assert [one.get_state().position for one in sliders] == near([factor] * 2, 1e-4)
    assert (runner.get_state().position, *map(gap, pins)) == near((0.4, 0, 0), 1e-4)
    assert_nothing_kicks(void)


@sweep(4)
@WAYS
def test_swing_hangs_from_both_of_its_ropes(void, draw, how):
    length, factor = draw(2, 0.5, 3), draw(2, 1.1, 5)
    beam, seat = post(), point_mass(position=(0, -length, 0))
    ends = [Pose((x, 0, 0)) for x in (-0.3, 0.3)]
    ropes = [DistanceJoint(beam, seat, limits=(0, length), frame0=end, frame1=end) for end in ends]
    scale(placed(void, draw, Group().add(beam, seat, *ropes), "new"), factor, how)
    assert seat.position * factor == near((0, -length, 0), 1e-6)
    assert_nothing_kicks(void)


@pytest.mark.parametrize("is_reversed", [False, True])
def test_chain_of_ropes_hangs_from_the_world(void, is_reversed):
    links = [point_mass(position=(0, -y, 0)) for y in range(1, 300)]
    ropes = [
        DistanceJoint(*(pair[::-1] if is_reversed else pair), limits=(0, 1))
        for pair in itertools.pairwise(links)
    ]
    hook = DistanceJoint(None, links[0], limits=(0, 1), position=(0, 0, 0))
    Group().add(*links, *ropes, hook).scale = 3
    assert [link.world_position.y for link in links] == near(-np.arange(1, 300), 1e-6)


@sweep(3)
@WAYS
@PASTS
def test_rods_of_their_starting_length_scale(void, draw, past, how):
    corners, factor = [point_mass(position=at) for at in np.eye(3)], draw(2, 0.2, 5)
    rods = [DistanceJoint(corners[index - 1], corners[index]) for index in range(3)]
    top = placed(void, draw, Group().add(*corners, *rods), past)
    scale(top, factor, how)
    assert_nothing_kicks(void)
    assert top.children[3].get_state().distance == near(factor * math.sqrt(2), 1e-3)


@sweep(3)
@WAYS
@pytest.mark.parametrize("leads", [False, True])
def test_rack_stays_in_mesh_with_its_pinion(void, draw, leads, how):
    travel, radius, factor = draw(0.2, 0.1, 0.5), draw(0.4, 0.3, 1), draw(2, 0.2, 5)
    base, rack, pinion = post(), point_mass(position=(0, 0, travel)), point_mass()
    slider, hinge = KINDS["slider"](base, rack, None), RevoluteJoint(base, pinion)
    hinge.set_state(position=travel / radius)
    hinge.set_mimic(slider, 1 / radius) if leads else slider.set_mimic(hinge, radius)
    scale(placed(void, draw, Group().add(base, rack, pinion, slider, hinge), "new"), factor, how)
    assert (slider.get_state()[0], hinge.get_state()[0]) == near((travel, travel / radius), 1e-4)
    assert_nothing_kicks(void)


@sweep(30)
@WAYS
def test_any_web_of_joints_is_scaled_whole_or_not_at_all(void, draw, how):
    points = np.array([[draw(1 + row * axis, -2, 2) for axis in range(3)] for row in range(6)])
    bodies = [post(position=points[0]), *(point_mass(position=at) for at in points[1:])]
    pairs = [(draw.count(0, 0, second - 1), second) for second in range(1, 6)]
    pairs += [(draw.count(1, 0, 2), draw.count(4, 3, 5)) for _ in range(draw.count(1, 0, 2))]
    top = Group().add(*bodies)
    for pair in pairs:
        ends = [bodies[index] for index in pair[:: draw.count(1, 0, 1) or -1]]
        way = ends[1].position - ends[0].position
        limits = way.length / draw(2, 1, 3), way.length * draw(2, 1, 3)
        match draw.count(0, 0, 3):
            case 0:
                top.add(PrismaticJoint(*ends, axis=way, limits=limits, **GIVEN))
            case 1:
                top.add(DistanceJoint(*ends, limits=limits))
            case 2:
                top.add(DistanceJoint(*ends))
            case 3:
                top.add(FixedJoint(*ends))
    try:
        scale(placed(void, draw, top, "new"), draw(3, 0.2, 5), how)
    except ValidationError:
        assert len(pairs) > 5, "a tree can always give way"
        assert np.array_equal([body.position for body in bodies], points)
    assert_nothing_kicks(void)


def test_geared_slider_in_a_loop_refuses(void):
    top = slider_crank(0.4, None, 1)
    top.find("bore").set_mimic(RevoluteJoint(None, point_mass()), 1, 0.4)
    with pytest.raises(ValidationError, match=r"bore.*set_mimic"):
        top.scale = 2


def test_soft_limits_and_disabled_joints_refuse_nothing(void):
    soft, off = slider_crank(0.4, SoftLimits(0, 0.5, 10), 1), slider_crank(0.4, (0, 0.5), 1)
    off.find("bore").set_enabled(False)
    for top in soft, off:
        top.scale = 2
        assert top.find("bore").get_state().position == near(0.8)


def test_scale_of_zero_on_the_way_leaves_it_within_its_limits(void):
    drawer = point_mass(position=(0, 0, 0.4))
    top = Group().add(drawer, slider := KINDS["slider"](None, drawer, (0, 0.5)))
    top.scale = 0
    top.scale = 2
    assert slider.get_state().position == near(0.5, 1e-6)


def test_new_drawer_in_a_prepared_case(void):
    case = box(type="static")
    void.step()
    drawer = point_mass(position=(0, 0, 1.4))
    slider = PrismaticJoint(case, drawer, axis="z", limits=(0, 0.5), frame0=Pose((0, 0, 1)))
    Group().add(case, drawer, slider).scale = 2
    assert drawer.world_position == near((0, 0, 2.4), 1e-6)
    assert_nothing_kicks(void)


def test_parts_that_enter_a_scaled_group_one_by_one_keep_their_places(void):
    beam, load = post(position=(9, 0, 0)), point_mass(position=(9, -0.5, 0))
    rope = DistanceJoint(beam, load, limits=(0, 1))
    Group(scale=2).add(load).add(beam).add(rope)
    assert load.position == (9, -0.5, 0)
