"""A reaction is the mean over the whole step, however few pieces that was solved in."""

import numpy as np
import pytest
from support import G, ball, box, floor, linear, pile, settle, state
from sweeps import sweep

from drawcall_physics import FixedJoint, RevoluteJoint, SphericalJoint


def impulses(world, joint, body, steps):
    """For each step: the joint's impulse, and the body's gain in momentum beyond its weight."""
    for _ in range(steps):
        before = linear(body)
        world.step()
        fall = world.gravity * world.fixed_delta
        gain = (linear(body) - before - fall) * body.mass
        yield np.array(joint.get_reaction().force * world.fixed_delta), np.array(gain)


@sweep(16)
def test_a_weld_takes_all_of_a_glancing_blow(void, draw):
    weld = FixedJoint(None, box(mass=draw(5, 0.5, 50)), position=(0, 0.5, 0), measure=True)
    velocity = draw(8, 3, 30) * np.array((1, draw(0.2, -0.3, 0.3), draw(0, -0.3, 0.3)))
    shot = ball(0.2, mass=draw(1, 0.3, 10), position=(-1.2, 0, 0), velocity=velocity)
    given, gained = np.sum(list(impulses(void, weld, shot, 20)), axis=0)
    assert given == pytest.approx(gained, abs=0.02 * np.linalg.norm(gained))


@sweep(16)
def test_a_rider_gets_through_its_joint_what_stops_it_in_a_landing(earth, draw):
    velocity = draw(2, -3, 3), -draw(3, 1, 10), 0
    cart = box((3, 0.5, 3), mass=draw(3, 1, 10), position=(0, 1, 0), velocity=velocity)
    rider = box((0.3,) * 3, position=(draw(0.5, -1, 1), 1.5, 0), velocity=velocity)
    weld = FixedJoint(cart, rider, measure=True)
    given, gained = np.transpose(list(impulses(earth, weld, rider, 40)), (1, 0, 2))
    assert given == pytest.approx(gained, abs=0.02 * np.abs(gained).max())


@sweep(8)
def test_a_tumbling_limb_gets_its_turns_from_its_joint(gravity, draw):
    upper = box((1, 0.2, 0.3), position=(0.5, 0, 0), spin=(draw(3, -6, 6), 0, 0))
    lower = box((1, 0.3, 0.1), mass=draw(1, 0.2, 5), position=(1.5, 0, 0))
    SphericalJoint(None, upper, position=(0, 0, 0))
    elbow = RevoluteJoint(upper, lower, position=(1, 0, 0), limits=(-0.5, 0.5), measure=True)
    given, gained = np.transpose(list(impulses(gravity, elbow, lower, 90)), (1, 0, 2))
    assert given == pytest.approx(gained, abs=0.05 * np.abs(gained).max())


@pytest.mark.parametrize("is_loop", [False, True], ids=["swinging", "sleeping loop"])
def test_an_unrelated_pile_is_stepped_as_without_it(make_world, is_loop):
    def play(**options):
        world = make_world()
        floor()
        load = box(position=(40, 3, 0), velocity=(0, 0, 2))
        SphericalJoint(None, load, position=(40, 5, 0), **options)
        if is_loop:
            FixedJoint(None, load)
            load.sleep()
        world.step(5)
        boxes = pile(30)
        world.step(60)
        return state(boxes)

    assert play(break_force=1e4) == play()


@sweep(8)
@pytest.mark.parametrize("via_crate", [False, True])
def test_a_blow_breaks_a_sleeping_loop(gravity, draw, via_crate):
    plank = box((4, 0.2, 1), mass=10)
    welds = [FixedJoint(None, plank, position=(x, 0, 0), break_force=200 * G) for x in (-2, 2)]
    load = [box((1, 3, 1), position=(0, 1.6, 0))] if via_crate else []
    settle(gravity, plank, *load)
    ball(0.3, mass=20, position=(0, draw(6, 5, 9), 0), velocity=(0, -draw(20, 15, 60), 0))
    gravity.step(60)
    assert all(weld.broken for weld in welds)
