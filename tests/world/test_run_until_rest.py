"""run_until_rest."""

import math

import pytest
from assemblies import Ragdoll
from support import G, ball, box, floor, linear, near, settle
from sweeps import sweep

from drawcall_physics import Character, FixedJoint, RevoluteJoint, SleepSettings, Vehicle

sleep_or_not = pytest.mark.parametrize("sleep", [True, False])


@sweep(8)
@sleep_or_not
def test_it_outlasts_the_top_of_a_throw_and_ends_soon_after_the_landing(make_world, draw, sleep):
    world = make_world(sleep=sleep, fixed_delta=draw(1 / 60, 1 / 500, 1 / 30))
    height, speed = draw(2, 0.01, 20), draw(0, 0, 10)
    floor()
    crate = box(position=(0, 0.5 + height, 0), velocity=(0, speed, 0))
    flight = (speed + math.sqrt(speed**2 + 2 * G * height)) / G

    seconds = world.run_until_rest(30)

    assert flight < seconds == world.time < flight + 1
    assert (crate.position.y, linear(crate)) == (near(0.5), near((0, 0, 0)))


@sweep(5)
def test_ragdoll_that_may_not_sleep_comes_to_rest(make_world, draw):
    world = make_world(sleep=False)
    floor()
    Ragdoll(position=(0, draw(2, 2, 4), 0), quaternion=draw.turn())
    world.run_until_rest(30)
    before = world.batch(world.bodies).get_positions()
    world.step(30)
    assert world.batch(world.bodies).get_positions() == near(before)


def test_it_takes_one_step_where_no_dynamic_body_is_awake(gravity):
    box().sleep()
    box(type="kinematic_velocity", position=(5, 0, 0), velocity=(1, 0, 0))
    box(position=(9, 0, 0), enabled=False)
    assert gravity.run_until_rest(0) == gravity.time == gravity.fixed_delta


@sleep_or_not
def test_timeout_names_what_still_moves_with_the_fastest_first(make_world, sleep):
    world = make_world(gravity=(0, 0, 0), sleep=sleep)
    ball(name="still", position=(0, 9, 0))
    ball(name="probe", velocity=(0.005, 0, 0))
    ball(name="comet", position=(0, 0, 9), velocity=(30, 0, 40))
    RevoluteJoint(None, box(name="fan", position=(0, -9, 0), spin=(0, 3, 0)))
    with pytest.raises(
        TimeoutError, match=r"comet at 50 m/s.*probe at 0.005 m/s.*fan at .* 3 rad/s"
    ) as error:
        world.run_until_rest(2)
    assert "still at" not in str(error.value)
    assert world.time == near(2)


def test_timeout_in_a_crowd_is_cut_short(gravity):
    for index in range(500):
        ball(position=(2 * index, 0, 0))
    with pytest.raises(TimeoutError, match="490 more"):
        gravity.run_until_rest(0.1)


LOSSES = {
    "disposed": lambda shelf: shelf.dispose(),
    "disabled": lambda shelf: shelf.set_enabled(False),
    "moved": lambda shelf: shelf.teleport(position=(500, 3, 0)),
    "emptied": lambda shelf: shelf.children[0].dispose(),
    "shrunk": lambda shelf: setattr(shelf, "scale", 0.01),
}


@pytest.mark.parametrize("lose", LOSSES.values(), ids=LOSSES)
@pytest.mark.parametrize("make", [box, Vehicle])
@pytest.mark.parametrize("when", ["between calls", "as it falls asleep"])
def test_sleeper_whose_support_has_gone_falls_first(make_world, lose, make, when):
    world = make_world(sleep=SleepSettings(time=0.1))
    floor()
    shelf, body = floor(position=(0, 3, 0)), make(position=(9, 3.6, 0))
    if when == "between calls":
        settle(world, body)
        assert (body.is_sleeping, body.position.y > 2.9) == (True, True)
        lose(shelf)
    else:
        stop = body.on_sleep(lambda event: (stop(), lose(shelf)))
    world.run_until_rest(20)
    assert body.position.y < 1


def test_sleeper_whose_joint_has_gone_is_named_in_the_timeout(gravity):
    weld = FixedJoint(None, box(name="lamp"))
    settle(gravity, weld.body1)
    weld.dispose()
    with pytest.raises(TimeoutError, match="lamp"):
        gravity.run_until_rest(0)


@sweep(3)
def test_it_waits_for_a_character(gravity, draw):
    floor()
    hero = Character(name="hero", position=(0, height := draw(10, 0.1, 20), 0))
    assert gravity.run_until_rest(30) == near(math.sqrt(2 * height / G), 0.1)
    assert hero.is_grounded
    hero.move((1, 0, 0))
    with pytest.raises(TimeoutError, match="hero at 1 m/s"):
        gravity.run_until_rest(1)
