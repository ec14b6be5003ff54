"""What goes right through a trigger within a step is seen once, and what misses it is not."""

import numpy as np
import pytest
from support import ball, box, crossings, run, turn, zone
from sweeps import sweep

from drawcall_physics import BoxCollider, CollisionGroups, SphereCollider, Trigger


def heading(draw):
    """A turn, and where it takes X and Y."""
    axis = draw.rng.normal(size=3)
    rotation = turn(axis / np.linalg.norm(axis), draw.rng.uniform(0, 3))
    probe = Trigger(quaternion=rotation)
    return rotation, *(np.array(probe.local_to_world(v)) for v in ((1, 0, 0), (0, 1, 0)))


@sweep(20)
@pytest.mark.parametrize("kind", ["dynamic", "kinematic_velocity"])
def test_fast_ball_enters_and_leaves_what_it_hits_and_nothing_else(void, draw, kind):
    radius, thickness, speed = draw(0.25, 0.005, 0.5), draw(0.2, 0.001, 0.3), draw(100, 40, 900)
    rotation, along, across = heading(draw)
    log = crossings(Trigger(quaternion=rotation).add(BoxCollider((thickness, 4, 4))))
    start = -along * (1 + speed * draw.rng.uniform(0, 0.05))
    hit, _, _ = (
        ball(radius, type=kind, position=start + across * aside, velocity=along * speed)
        for aside in (2 + 0.9 * radius, -2 - 1.1 * radius, 10)
    )
    run(void, 0.3)
    assert log == [("enter", hit), ("exit", hit)]


@sweep(30)
def test_tumbling_rod_is_seen_once(void, draw):
    log = crossings(Trigger().add(BoxCollider((draw(0.1, 0.01, 3), 20, 20))))
    speed = draw(100, 60, 200)
    start, spin = (-5 - draw.rng.uniform(0, 3), 0, 0), draw.rng.normal(size=3) * 15
    rod = box((1, 0.05, 0.05), position=start, velocity=(speed, 0, 0), spin=spin)
    run(void, 0.5)
    assert log == [("enter", rod), ("exit", rod)]


@sweep(10)
@pytest.mark.parametrize("drift", [0, 40])
def test_trigger_on_a_bullet_sees_a_thin_wall(void, draw, drift):
    speed, ghost = draw(300, 30, 900), CollisionGroups(membership=0, filter=0)
    distance = speed * draw.rng.uniform(0.02, 0.1)
    bullet = ball(0.01, velocity=(speed, 0, 0), collision_groups=ghost)
    bullet.add(tip := Trigger().add(SphereCollider(0.02)))
    log, place = crossings(tip), (distance, -drift * distance / speed, 0)
    wall = box((0.01, 0.2, 0.2), position=place, velocity=(0, drift, 0))
    run(void, 0.3)
    assert log == [("enter", wall), ("exit", wall)]


def test_paths_that_cross_at_different_times_do_not_meet(void):
    carrier = ball(0.05, position=(-1, 0, 0), velocity=(300, 0, 0))
    carrier.add(halo := zone(0.2))
    ball(0.05, position=(0, -4, 0), velocity=(0, 300, 0))
    log = crossings(halo)
    run(void, 0.1)
    assert log == []


def test_teleport_crosses_nothing(void):
    log, body = crossings(zone(0.5)), ball(0.1, position=(-9, 0, 0), velocity=(60, 0, 0))
    void.step()
    body.teleport(position=(5, 0, 0))
    run(void, 0.1)
    assert log == []


def test_groups_hold_for_a_crossing(void):
    log = crossings(zone(0.1, collision_groups=CollisionGroups(membership=1, filter=2)))
    groups = [CollisionGroups(membership=bits, filter=1) for bits in (2, 4)]
    seen, _ = (
        ball(0.01, position=(-1, 0, 0), velocity=(200, 0, 0), collision_groups=g) for g in groups
    )
    run(void, 0.1)
    assert log == [("enter", seen), ("exit", seen)]


def test_exit_comes_though_the_body_has_stopped_and_the_world_was_restored(void):
    gate, body = zone(0.1), ball(0.01, position=(-1, 0, 0), velocity=(200, 0, 0))
    log = crossings(gate)
    void.step()
    assert (log, gate.overlaps(body)) == ([("enter", body)], True)
    body.sleep()
    void.restore(void.snapshot())
    void.step(2)
    assert (log[1:], gate.overlaps(body)) == ([("exit", body)], False)
