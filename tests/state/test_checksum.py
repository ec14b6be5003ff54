"""The checksum tells two runs apart, and is a read like any other."""

import numpy as np
import pytest
from support import ZERO, X, Y, box, floor, pile, turn, zone

from drawcall_physics import BoxCollider, RigidBody

TINY = float(np.spacing(np.float32(1)))  # the last bit of a float32 near 1

CHANGES = {
    "position": lambda body: body.teleport(position=(1 + TINY, 0, 0)),
    "rotation": lambda body: body.teleport(quaternion=turn(Y, 1e-6)),
    "velocity": lambda body: body.set_velocity(linear=(TINY, 0, 0)),
    "spin": lambda body: body.set_velocity(angular=(0, 0, TINY)),
    "impulse": lambda body: body.apply_impulse(X),
    "sleep": lambda body: body.sleep(),
    "disposal": lambda body: body.dispose(),
    "creation": lambda body: box(),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_smallest_change_to_one_body_shows(space, maybe_prepare, change):
    pile(30)
    body = box(position=X)
    maybe_prepare()
    before = space.checksum()
    change(body)
    assert space.checksum() != before


@pytest.mark.parametrize("type", ["static", "kinematic"])
def test_move_in_the_scene_graph_shows_at_once(space, type):
    body = box(type=type)
    space.step()
    before = space.checksum()
    body.position = X
    assert space.checksum() != before


def test_equal_runs_have_equal_integers_at_every_step(make_world):
    runs = []
    for threads in (1, 2):
        world = make_world(threads=threads)
        floor()
        pile(30)
        runs.append([(world.step(), world.checksum())[1] for _ in range(30)])
    assert runs[0] == runs[1]
    assert len(set(runs[0])) == 30
    assert {type(checksum) for checksum in runs[0]} == {int}


def test_creation_order_counts(make_world):
    checksums = set()
    for places in ((X, Y), (Y, X)):
        world = make_world()
        for place in places:
            box(position=place)
        checksums.add(world.checksum())
    assert len(checksums) == 2


def test_names_and_triggers_do_not_count(space):
    body = box()
    before = space.checksum()
    body.name = "renamed"
    zone()
    assert space.checksum() == before


def test_preparing_a_body_does_not_change_it(space):
    box(position=(0.1, 0.2, 0.3), quaternion=turn(Y, 0.3), velocity=X).apply_impulse(Y)
    unprepared = space.checksum()
    space.update(0)
    assert space.checksum() == unprepared


def test_it_prepares_nothing(space):
    body = box()
    space.checksum()
    body.position, body.scale = X, 2  # a prepared body would refuse both
    space.step()
    assert space.raycast((5, 0, 0), (-1, 0, 0)).distance == pytest.approx(3)


def test_half_built_body_does_not_fail_it(space):
    hollow = RigidBody()
    before = space.checksum()
    hollow.add(BoxCollider())
    assert (space.checksum(), hollow.position) == (before, ZERO)
