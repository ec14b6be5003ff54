"""A floor is seated anew in the engine when a crowd comes or goes, which must not show."""

import numpy as np
import pytest
from support import ball, box

from drawcall_physics import BoxCollider, PhysicsMaterial, RigidBody


@pytest.mark.parametrize("asleep", [False, True])
def test_crowd_rests_on_the_parts_of_the_floor_that_came_first(gravity, asleep):
    sticky = PhysicsMaterial(static_friction=1)
    low = BoxCollider((30, 1, 60), position=(-15, -0.5, 0))
    high = BoxCollider((30, 1, 60), position=(15, 0.5, 0), material=sticky)
    RigidBody(type="static", position=(0, 2, 0)).add(low, high)
    places = [(x, 2.5 + (x > 0), z) for x in range(-29, 30, 2) for z in range(-29, 30, 2)]
    balls = [ball(position=place) for place in places]
    for body in balls if asleep else ():
        body.sleep()

    gravity.step(10)

    assert np.allclose(gravity.batch(balls).get_positions(), places, atol=0.005)
    assert {body.is_sleeping for body in balls} == {asleep}
    hits = [gravity.raycast((x, 9, 0), (0, -1, 0)) for x in (-2, 2)]
    assert [(hit.collider, round(hit.distance, 4)) for hit in hits] == [(low, 7), (high, 6)]


def crowd(count, height, first=0):
    cells = range(first, first + count)
    return [box(position=(i % 40 * 2 - 39, height, i // 40 * 2 - 59)) for i in cells]


def comings_and_goings(world):
    """A crowd lands, and most of it is thrown, teleported or disposed. Yields after each."""
    boxes = crowd(2100, 0.6)
    world.step(15)
    yield
    world.batch(boxes[:700]).set_velocities(linear=np.tile((0, 30, 0), (700, 1)))
    world.step(3)
    yield
    flown = world.batch(boxes[700:1400])
    flown.teleport(flown.get_positions() + np.array((0, 90, 0)))
    world.step(3)
    yield
    for body in boxes[1400:]:
        body.dispose()
    world.step(3)
    yield


# All that stand on a kinematic body wake together.
@pytest.mark.parametrize(
    ("type", "asleep"), [("static", False), ("static", True), ("kinematic", False)]
)
def test_those_who_stay_on_a_floor_do_not_notice_a_crowd(gravity, type, asleep):
    ground = box((200, 1, 200), type=type, position=(0, -0.5, 0))
    stack = [box(position=(70, 0.5 + y, 0), can_sleep=asleep) for y in range(4)]
    events = []
    stack[0].on_contact_end(events.append)
    stack[0].on_wake(events.append)
    gravity.step(90)
    stack[0].on_contact_begin(events.append)
    before = gravity.batch(stack).get_positions()

    for _ in comings_and_goings(gravity):
        assert np.allclose(gravity.batch(stack).get_positions(), before, atol=0.002)
        assert {body.is_sleeping for body in stack} == {asleep}
        assert {contact.other_body for contact in stack[0].get_contacts()} == {ground, stack[1]}
        assert gravity.raycast((80, 1, 0), (0, -1, 0)).body is ground
        assert events == []


def test_floor_hears_of_each_box_that_lands_and_leaves_once(gravity):
    ground, begun, ended = box((200, 1, 200), type="static", position=(0, -0.5, 0)), [], []
    ground.on_contact_begin(begun.append)
    ground.on_contact_end(ended.append)
    gravity.step()
    counts = [(len(begun), len(ended)) for _ in comings_and_goings(gravity)]
    assert counts == [(2100, 0), (2100, 700), (2100, 1400), (2100, 2100)]


def test_sleepers_fall_when_a_floor_goes_with_a_crowd(gravity):
    ground = box((200, 1, 200), type="static", position=(0, -0.5, 0))
    gravity.step()
    boxes = crowd(700, 0.5)
    gravity.run_until(lambda: boxes[-1].is_sleeping, 3)
    for body in (*boxes[:600], ground):
        body.dispose()
    gravity.step(30)
    assert np.allclose(gravity.batch(boxes[600:]).get_positions()[:, 1], 0.5 - 9.81 / 8, atol=0.1)


def test_crowd_replays_from_any_moment(gravity):
    box((200, 1, 200), type="static", position=(0, -0.5, 0))
    gravity.step()
    for _ in comings_and_goings(gravity):
        saved, ends = gravity.snapshot(), []
        for _ in range(2):
            crowd(300, 0.55, first=2100)
            gravity.step(5)
            ends.append(gravity.checksum())
            gravity.restore(saved)
        assert ends[0] == ends[1]


def test_crowd_that_bounces_by_turns_rises_as_high_as_it_fell(gravity):
    """Some are always leaving the floor as others are about to strike it."""
    box((200, 1, 200), type="static", position=(0, -0.5, 0))
    gravity.step()
    rubber, drops = PhysicsMaterial(restitution=0.8), 1 + np.arange(1800) // 600 * 0.08
    places = [(i % 40 * 2 - 39, 0.5 + drop, i // 40 * 2 - 59) for i, drop in enumerate(drops)]
    balls = gravity.batch([ball(position=place, material=rubber) for place in places])
    heights = []
    for _ in range(60):
        gravity.step()
        heights.append(balls.get_positions()[:, 1] - 0.5)
    assert np.min(heights) > -0.005
    assert np.allclose(np.max(heights[35:], axis=0), 0.8**2 * drops, rtol=0.03)


def test_waves_and_stragglers_leave_the_world_no_larger(gravity):
    box((200, 1, 200), type="static", position=(0, -0.5, 0))
    sizes = []
    for _ in range(8):
        wave = crowd(600, 0.5)
        gravity.step()
        for _ in range(520):
            straggler = box(position=(90, 5, 90))
            gravity.update(0)
            straggler.dispose()
        gravity.step()
        for body in wave:
            body.dispose()
        gravity.step()
        sizes.append(len(gravity.snapshot()))
    assert sizes[-1] < 1.2 * sizes[2]
