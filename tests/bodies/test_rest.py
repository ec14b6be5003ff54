"""Only what is held still, or at rest with no force on it, sleeps."""

import math

import pytest
from state.test_format import from_another_build
from support import ZERO, G, Z, angular, ball, box, collect, floor, near, run, settle, turn
from sweeps import sweep

from drawcall_physics import (
    FixedJoint,
    PhysicsMaterial,
    PhysicsWarning,
    PrismaticJoint,
    RevoluteJoint,
    SphericalJoint,
)


@sweep(8)
def test_probe_drifts_and_turns_on(void, draw):
    speed, spin = draw(0.02, 1e-4, 0.025), draw(0.01, 1e-3, 0.05)
    probe, dish = box(velocity=(speed, 0, 0)), box(position=(0, 3, 0), spin=(0, spin, 0))
    run(void, 10)
    assert probe.position.x == pytest.approx(10 * speed, rel=0.01)
    assert dish.quaternion.y == pytest.approx(math.sin(5 * spin), rel=0.01)


@sweep(8)
@pytest.mark.parametrize("held", [False, True])
def test_small_force_goes_on_pushing_a_heavy_body(void, draw, held):
    force, tug = draw(10, 0.3, 50), box(mass=1000)
    tug.set_constant_force((force, 0, 0))
    if held:
        PrismaticJoint(None, tug, axis="x")
    run(void, 10)
    assert tug.position.x == pytest.approx(force / 1000 * 50, rel=0.01)


@sweep(8)
def test_ball_rolls_down_the_slightest_slope(gravity, draw):
    slope, radius = draw(0.003, 2e-4, 0.01), draw(0.5, 0.1, 1)
    floor(quaternion=turn(Z, -slope))
    roller = ball(radius, position=(0, radius, 0))
    run(gravity, 10)
    assert roller.position.x == pytest.approx(5 / 7 * G * slope * 50, rel=0.03)


@sweep(5)
def test_slow_ball_and_slow_turntable_go_on(earth, draw):
    speed = draw(0.02, 0.002, 0.025)
    roller = ball(position=(0, 0.5, 0), velocity=(speed, 0, 0), spin=(0, 0, -2 * speed))
    table = box(position=(5, 3, 0), spin=(0, 2 * speed, 0))
    hinge = RevoluteJoint(None, table)
    run(earth, 10)
    assert roller.position.x == pytest.approx(10 * speed, rel=0.03)
    assert hinge.get_state().position == pytest.approx(20 * speed, rel=0.03)


@sweep(5)
def test_damped_body_sleeps_where_it_would_have_stopped(void, draw):
    damping = draw(1, 0.5, 5)
    body = box(velocity=(0.5, 0, 0), linear_damping=damping)
    void.run_until(lambda: body.is_sleeping, 20)
    # Each step moves it, and then damps it.
    assert body.position.x == near(0.5 / damping + 0.5 / 60, 0.003)


@sweep(8)
def test_what_is_held_still_sleeps_in_good_time(gravity, draw):
    slope = draw(0.3, 0.01, 0.4)
    floor(quaternion=turn(Z, slope))
    place = (-0.5 * math.sin(slope), 0.5 * math.cos(slope), 0)
    crate = box(position=place, quaternion=turn(Z, slope), mass=draw(1, 0.1, 1000))
    lamp = ball(0.2, position=(0, 8, 0))
    SphericalJoint(None, lamp, position=(0, 9, 0))
    balloon = ball(position=(5, 9, 0))
    balloon.set_constant_force((0, G, 0))
    braked = ball(position=(place[0], place[1], 5), material=PhysicsMaterial(rolling_friction=1))
    run(gravity, 1)
    assert [body.is_sleeping for body in (crate, lamp, balloon, braked)] == [True] * 4


@pytest.mark.parametrize("type", ["kinematic", "kinematic_velocity"])
@pytest.mark.parametrize("by_world", [False, True])
def test_kinematic_body_that_may_not_sleep_stays_awake(make_world, type, by_world):
    world = make_world(gravity=ZERO, sleep=not by_world)
    body = box(type=type, can_sleep=by_world)
    sleeps = collect(body.on_sleep)
    run(world, 3)
    assert (body.is_sleeping, sleeps) == (False, [])


REMOVALS = {
    "dispose": lambda shelf: shelf.dispose(),
    "move": lambda shelf: shelf.teleport(position=(9, 0, 0)),
    "disable": lambda shelf: shelf.set_enabled(False),
    "reshape": lambda shelf: shelf.children[0].resize(size=(0.01, 0.01, 0.01)),
}


@pytest.mark.parametrize("remove", REMOVALS.values(), ids=REMOVALS)
@pytest.mark.parametrize("how", ["rebuilt", "placed"])
def test_sleepers_fall_if_their_support_goes_before_the_first_step(gravity, remove, how):
    shelf, _ = (box(type="static", position=(0, 0, z)) for z in (0, 5))
    stack = [box(position=(0, y, 0)) for y in (1, 2)]
    far = box(position=(0, 1, 5))
    if how == "rebuilt":
        settle(gravity, *stack, far)
        with pytest.warns(PhysicsWarning, match="another build"):
            gravity.restore(from_another_build(gravity.snapshot()))
    else:
        for body in (*stack, far):
            body.sleep()
        gravity.update(0)
    remove(shelf)
    run(gravity, 0.25)
    assert [body.position.y for body in stack] == near([y - G / 32 for y in (1, 2)], 0.05)
    assert far.is_sleeping


@sweep(5)
@pytest.mark.parametrize("how", ["welded", "loaded", "turned"])
def test_gentle_push_on_ice_goes_on_whatever_the_body_is_part_of(gravity, draw, how):
    floor(material=PhysicsMaterial(friction=0, friction_combine="min"))
    push, sled = draw(10, 1, 20), box(mass=600, position=(0, 0.5, 0))
    if how == "turned":
        sled.set_constant_force(torque=(0, push / 10, 0))
    else:
        sled.set_constant_force((push, 0, 0))
        load = box(mass=400, position=(1, 0.5, 0) if how == "welded" else (0, 1.5, 0))
        FixedJoint(sled, load, enabled=how == "welded", collide_connected=False)
    run(gravity, 10)
    speed = angular(sled).y if how == "turned" else sled.get_velocity().linear.x
    assert speed == pytest.approx(push / 100, rel=0.02)
