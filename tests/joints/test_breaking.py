"""Break thresholds, the break event, and repair."""

import math
from itertools import pairwise

import pytest
from joints.rigs import drive, every_kind, hang
from support import ZERO, G, X, ball, box, collect, linear, near, point_mass, run, settle, zone
from sweeps import sweep

from drawcall_physics import (
    BreakEvent,
    FixedJoint,
    PrismaticJoint,
    PulleyJoint,
    SphericalJoint,
    StateError,
)


@every_kind
@pytest.mark.parametrize("iterations", [1, 4, 16])
def test_joint_holds_below_its_threshold_and_breaks_once_above_it(make_world, kind, iterations):
    world = make_world(solver_iterations=iterations)
    strong, weak = hang(kind, break_force=110), hang(kind, x=5, break_force=90)
    held, breaks = collect(strong.on_break), collect(weak.on_break)
    run(world, 1)
    assert (strong.broken, weak.broken, held) == (False, True, [])
    (event,) = breaks
    assert isinstance(event, BreakEvent)
    assert event.joint is weak
    assert 90 < event.force.y < 110
    assert (event.force.x, event.force.z, *event.torque) == near([0] * 5, 0.1)
    assert linear(weak.body1).y == near(-G, 0.5)
    assert strong.body1.position.y == near(-1)


@pytest.mark.parametrize(
    ("thresholds", "broken"),
    [
        ({"break_torque": 220}, False),
        ({"break_torque": 180}, True),
        ({"break_force": 150}, False),
        ({"break_force": 1000, "break_torque": 180}, True),
        ({"break_force": 90, "break_torque": 1000}, True),
    ],
    ids=str,
)
def test_force_and_torque_have_thresholds_of_their_own(gravity, thresholds, broken):
    weld = FixedJoint(None, box((4, 1, 1), mass=10, position=(2, 0, 0)), position=ZERO)
    weld.set_break_thresholds(**{key[6:]: value for key, value in thresholds.items()})
    run(gravity, 1)
    assert weld.broken is broken


@pytest.mark.parametrize(("threshold", "broken"), [(49, True), (51, False)])
def test_threshold_is_on_the_length_of_the_force(space, threshold, broken):
    weld = FixedJoint(None, point_mass(), break_force=threshold)
    weld.body1.set_constant_force(force=(30, 0, -40))
    space.step()
    assert weld.broken is broken


def test_reaction_must_exceed_the_threshold_strictly(space):
    weld = FixedJoint(None, point_mass(), break_force=0, break_torque=0)
    run(space, 0.1)
    assert not weld.broken
    weld.body1.apply_force((0.01, 0, 0))
    space.step()
    assert weld.broken


@every_kind
@pytest.mark.parametrize("iterations", [1, 4, 16])
def test_blow_breaks_a_sleeping_joint(make_world, kind, iterations):
    world = make_world(solver_iterations=iterations)
    joint = hang(kind, break_force=1000)
    settle(world, joint.body1)
    joint.body1.apply_impulse((0, -100, 0))
    world.step()
    assert joint.broken


@pytest.mark.parametrize(("speed", "broken"), [(0.5, False), (10, True)])
def test_thrown_ball_breaks_a_weld_if_fast_enough(space, speed, broken):
    weld = FixedJoint(None, box(mass=10), break_force=2000)
    ball(mass=10, position=(-1.2, 0, 0), velocity=(speed, 0, 0))
    run(space, 1)
    assert weld.broken is broken


def test_lowering_a_threshold_breaks_a_sleeping_joint_and_wakes_both_bodies(gravity):
    upper = hang(measure=True)
    lower = FixedJoint(upper.body1, box(mass=10, position=(0, -3, 0)), break_force=200)
    settle(gravity, *gravity.bodies)
    lower.set_break_thresholds(force=50)
    gravity.step()
    assert lower.broken
    assert [body.is_sleeping for body in gravity.bodies] == [False, False]
    run(gravity, 1)
    assert linear(lower.body1).y == near(-G, 0.2)
    assert upper.get_reaction().force.y == pytest.approx(10 * G, rel=0.01)


def test_thresholds_change_one_at_a_time(gravity, maybe_prepare):
    joint = hang(break_force=1, break_torque=2)
    maybe_prepare()
    joint.set_break_thresholds(torque=3)
    assert (joint.break_force, joint.break_torque) == (1, 3)
    joint.set_break_thresholds(force=None)
    assert (joint.break_force, joint.break_torque) == (None, 3)
    run(gravity, 0.5)
    assert not joint.broken


def test_broken_joint_stays_listed_and_readable_but_exerts_nothing(gravity):
    slider = PrismaticJoint(None, box(), break_force=50)
    drive(slider, effort=100)
    gravity.step()
    start = slider.get_state().velocity
    run(gravity, 1)
    assert (slider.broken, slider.enabled, gravity.joints) == (True, True, (slider,))
    assert slider.get_state().velocity == near(start - G)
    assert (*slider.get_reaction().force, *slider.get_reaction().torque) == (0,) * 6


def test_only_repair_mends_a_joint(gravity):
    joint = hang(break_force=90)
    breaks = collect(joint.on_break)
    run(gravity, 0.1)
    joint.set_break_thresholds(force=None)
    joint.set_enabled(False)
    gravity.step()
    joint.set_enabled(True)
    joint.body1.set_mass(5)
    run(gravity, 0.2)
    assert joint.broken
    assert joint.body1.position.y < -1.3
    joint.repair()
    assert not joint.broken
    run(gravity, 1)
    assert joint.body1.position == near((0, -1, 0))
    assert len(breaks) == 1


def test_repaired_joint_can_break_again(gravity):
    joint = hang(break_force=90)
    breaks = collect(joint.on_break)
    for count in (1, 2, 3):
        run(gravity, 0.1)
        assert len(breaks) == count
        joint.repair()


def test_repair_leaves_a_whole_or_disabled_joint_as_it_is(gravity, maybe_prepare):
    whole, disabled = hang(), hang(x=5, enabled=False)
    maybe_prepare()
    whole.repair()
    disabled.repair()
    run(gravity, 1)
    assert (linear(whole.body1).y, linear(disabled.body1).y) == near((0, -G))


def test_chain_breaks_at_its_weakest_link_only(gravity):
    links = [box((0.2, 0.8, 0.2), position=(0, -i - 0.5, 0)) for i in range(4)]
    joints = [
        SphericalJoint(above, link, position=(0, -i, 0), break_force=15 if i == 2 else 100)
        for i, (above, link) in enumerate(zip([None, *links], links, strict=False))
    ]
    run(gravity, 1)
    assert [joint.broken for joint in joints] == [False, False, True, False]


def test_breaks_come_after_exits_and_before_wakes_in_order_of_id(space):
    sleeper, leaver, region = box(position=(9, 0, 0)), box(position=(20, 0, 0)), zone()
    region.position = (20, 0, 0)
    bodies = [point_mass(), point_mass()]
    welds = [FixedJoint(None, body, break_force=1) for body in reversed(bodies)]
    settle(space, sleeper)
    log = []
    space.on_after_step(lambda _: log.append("after"))
    sleeper.on_wake(lambda _: log.append("wake"))
    for weld in reversed(welds):
        weld.on_break(lambda event: log.append((event.joint, [weld.broken for weld in welds])))
        weld.body1.apply_impulse(X)
    region.on_exit(lambda _: log.append("exit"))
    leaver.teleport(position=(30, 0, 0))
    sleeper.apply_impulse(X)
    space.step()
    assert log == ["exit", *((weld, [True, True]) for weld in welds), "wake", "after"]


def test_unsubscribed_listener_hears_nothing(gravity):
    joint, log = hang(break_force=1), []
    joint.on_break(log.append)()
    gravity.step()
    assert (joint.broken, log) == (True, [])


@pytest.mark.parametrize("victim", ["joint", "body", "world"])
def test_listener_may_dispose_a_joint_whose_break_is_yet_to_be_sent(gravity, victim):
    first, second = hang(break_force=1), hang(x=5, break_force=1)
    doomed = {"joint": second, "body": second.body1, "world": gravity}[victim]
    first.on_break(lambda _: doomed.dispose())
    heard = collect(second.on_break)
    gravity.step(3)
    assert (second.disposed, heard) == (True, [])


def test_listener_may_repair_the_joint(gravity):
    joint = hang(break_force=90)
    joint.on_break(lambda _: (joint.set_break_thresholds(force=None), joint.repair()))
    run(gravity, 1)
    assert not joint.broken
    assert joint.body1.position == near((0, -1, 0))


def test_listener_that_raises_lets_the_others_run(gravity):
    first, second = hang(break_force=1), hang(x=5, break_force=1)
    first.on_break(lambda _: gravity.step())
    heard = collect(second.on_break)
    with pytest.raises(StateError):
        gravity.step(5)
    assert (len(heard), gravity.step_count) == (1, 1)
    gravity.step()
    assert len(heard) == 1


@sweep(10)
@pytest.mark.parametrize("iterations", [None, 1, 16])
def test_joint_takes_no_more_of_a_blow_than_it_can_bear(make_world, draw, iterations):
    world = make_world(gravity=ZERO, solver_iterations=iterations)
    mass, blow, strength = draw(10, 1, 100), draw(100, 20, 500), draw(10, 1, 1000)
    way, body = draw.turn() * X, box(mass=mass)
    breaks = collect(FixedJoint(None, body, break_force=strength).on_break)
    world.step(2)
    body.apply_impulse(way * blow)
    world.step(2)
    assert linear(body) * mass == near(way * (blow - strength / 60), 1e-3 * blow)
    assert breaks[0].force == near(way * -60 * blow, 0.6 * blow)


@sweep(10)
def test_torque_that_breaks_a_weld_goes_on_as_spin(void, draw):
    blow, strength = draw(5, 2, 20), draw(10, 1, 100)
    body = point_mass()
    FixedJoint(None, body, break_torque=strength)
    body.apply_angular_impulse((0, blow, 0))
    void.step(2)
    assert body.get_velocity().angular == near((0, blow - strength / 60, 0), 0.01 * blow)


@sweep(20)
def test_shot_takes_a_weak_pane_along(void, draw):
    mass, speed = draw(20, 2, 50), draw(10, 2, 30)
    pane = box((0.1, 1, 1), mass=20)
    FixedJoint(None, pane, break_force=10)
    shot = ball(0.2, mass=mass, position=(-draw(2, 1, 3), 0, 0), velocity=(speed, 0, 0))
    run(void, 2)
    together = mass * speed / (mass + 20)
    assert (linear(shot).x, linear(pane).x) == pytest.approx((together,) * 2, rel=0.05)


def test_weak_link_spares_the_stronger_one_above_it(void):
    upper, lower = point_mass(), point_mass(position=(0, -1, 0))
    strong = FixedJoint(None, upper, break_force=200)
    weak = FixedJoint(upper, lower, break_force=100)
    lower.apply_impulse((0, -50, 0))
    void.step(2)
    assert (strong.broken, weak.broken) == (False, True)
    assert linear(lower).y == near(-50 + 100 / 60, 0.1)


def test_break_leaves_a_bystander_on_its_course(make_world):
    def flight(blow):
        world = make_world()
        thrown = ball(position=(9, 0, 0), velocity=(1, 5, 0), spin=(1, 2, 3))
        joint = hang(break_force=200)
        world.step(5)
        joint.body1.apply_impulse((blow, 0, 0))
        world.step(20)
        return joint.broken, (*thrown.position, *thrown.quaternion)

    (broke, course), (held, undisturbed) = flight(100), flight(0)
    assert (broke, held) == (True, False)
    assert course == near(undisturbed, 1e-5)


@pytest.mark.parametrize("count", [3, 10, 100])
def test_many_weak_joints_that_break_at_once_spare_the_post(void, count):
    hub = point_mass(inertia=math.inf)
    post = FixedJoint(None, hub, break_force=100 * count)
    welds = [FixedJoint(hub, point_mass(), break_force=10) for _ in range(count)]
    for index, weld in enumerate(welds):
        weld.body1.apply_impulse((20 * 6 ** (index / count), 0, 0))
    void.step()
    assert [joint.broken for joint in (post, *welds)] == [False] + [True] * count
    assert linear(hub) == near(ZERO, 0.1)


@pytest.mark.parametrize("stronger", [100, 104, 200, 1000])
def test_struck_link_of_a_chain_breaks_whatever_happens_elsewhere(make_world, stronger):
    def broken(bystanders):
        world = make_world(gravity=(0, 0, 0))
        for index in range(bystanders):
            FixedJoint(None, point_mass(velocity=(50 * 2**index, 0, 0)), break_force=10)
        links = [None, *(point_mass() for _ in range(4))]
        chain = [FixedJoint(a, b, break_force=stronger) for a, b in pairwise(links)]
        chain[-1].set_break_thresholds(force=100)
        links[-1].apply_impulse((50, 0, 0))
        world.step(3)
        assert linear(links[-1]).x == near(50 - 100 / 60, 0.01)
        return [joint.broken for joint in chain]

    assert broken(8) == broken(0)
    if stronger >= 200:  # a load that comes at once strains the rest by up to twice its size
        assert broken(0) == [False, False, False, True]


@pytest.mark.parametrize(("strength", "passed"), [(2000, 2000 / 60), (3100, 50)])
def test_pulley_passes_on_as_much_of_a_blow_as_it_can_bear(void, strength, passed):
    one, other = point_mass(mass=10), point_mass(mass=10, position=(2, 0, 0))
    rope = PulleyJoint(one, other, pulley0=(0, 3, 0), pulley1=(2, 3, 0), break_force=strength)
    void.step()
    one.apply_impulse((0, -100, 0))
    void.step(2)
    assert rope.broken == (passed < 50)
    assert (linear(one).y, linear(other).y) == near((passed / 10 - 10, passed / 10), 0.05)
