"""Deformables through snapshots, resets, saves, plays, clones and disposal."""

import copy
import pickle

import numpy as np
import pytest
from fabrics import KINDS, count_pieces, deformable, framed, hang
from support import ball, box, floor, near, run
from sweeps import sweep

from drawcall_physics import (
    Attachment,
    Group,
    PhysicsMaterial,
    PhysicsWarning,
    PlaneGeometry,
    SnapshotError,
    StateError,
)
from drawcall_rapier import load_world

each_kind = pytest.mark.parametrize("kind", KINDS)


def heap(draw):
    """All kinds fall on each other and on rigid things, beside a net and a rope that tear."""
    floor(position=(0, -1, 0))
    ball(0.3, type="static", position=(0, -0.7, 0))
    for level, kind in enumerate(("cube", "cloth", "rope", "ball", "cloth")):
        place = draw(0.02, -0.2, 0.2), 0.55 * level - 0.1, draw(0.03, -0.2, 0.2)
        deformable(kind, 0.7, mass=0.5, position=place, quaternion=draw.turn())
    box((0.2, 0.2, 0.2), position=(0.1, 2.7, 0))
    net, _ = framed(1, 6, tear_force=30, position=(3, 0, 0))
    net.set_wind((1, 0, 0))
    ball(0.2, mass=20, position=(3.02, 0.5, 0.03))
    hang(5, 0.6, tear_force=40, segments=6)


def particles(world):
    return [
        (node.get_positions(), node.get_velocities(), node.indices) for node in world.deformables
    ]


def assert_alike(ours, theirs, tolerance):
    for own, other in zip(ours, theirs, strict=True):
        for a, b in zip(own, other, strict=True):
            np.testing.assert_allclose(a, b, atol=tolerance)


@sweep(1)
def test_a_restored_run_equals_the_first_which_snapshots_leave_alone(world, draw):
    heap(draw)
    sums = [(world.step(6), world.checksum())[1] for _ in range(12)]
    world.reset()
    snapshots = []
    for expected in sums:
        snapshots.append(world.snapshot())
        world.step(6)
        assert world.checksum() == expected
    for snapshot, expected in zip(snapshots[::-1], sums[::-1], strict=True):
        world.restore(snapshot)
        world.step(6)
        assert world.checksum() == expected


def test_a_sleeping_stack_wakes_alike_after_a_restore(world):
    floor()
    lower = deformable("cube", mass=5, position=(0, 0.26, 0), linear_damping=3)
    upper = deformable("cube", 0.6, mass=1, position=(0.02, 0.67, 0.01), linear_damping=3)
    world.run_until(lambda: lower.is_sleeping and upper.is_sleeping, 10)
    ball(0.1, position=(-1, 0.3, 0), velocity=(5, 0, 0))
    snapshot = world.snapshot()
    world.step(20)
    expected = world.checksum()
    world.restore(snapshot)
    world.step(20)
    assert world.checksum() == expected


@sweep(1)
def test_threads_pickles_saves_and_twins_agree(make_world, draw, tmp_path):
    twin = make_world(threads=2)
    heap(copy.deepcopy(draw))
    world = make_world(threads=1)
    heap(draw)
    world.step(30)
    world.deformables[1].apply_forces((0, 0.1, 0))
    world.deformables[0].set_velocities((0, 1, 0))
    world.save(tmp_path / "heap.world")
    twin.restore(world.snapshot())
    others = [twin, pickle.loads(pickle.dumps(world)), load_world(tmp_path / "heap.world")]
    for one in world, *others:
        one.step(10)
    assert {one.checksum() for one in others} == {world.checksum()}
    for one in world, *others[1:]:
        one.reset()
        one.step(10)
    assert {one.checksum() for one in others[1:]} == {world.checksum()}
    assert isinstance(others[2].deformables[1].geometry, PlaneGeometry)


@sweep(1)
def test_another_build_takes_up_particles_and_tears(world, draw, monkeypatch):
    heap(draw)
    world.step(40)
    snapshot, expected = world.snapshot(), particles(world)
    assert count_pieces(world.deformables[-1]) == 2
    world.step(5)
    monkeypatch.setattr(world._drawcall, "build", "another")
    with pytest.warns(PhysicsWarning, match="another build"):
        world.restore(snapshot)
    assert_alike(particles(world), expected, 1e-6)
    world.step(5)


@sweep(1)
def test_a_play_returns_to_its_start_torn_or_not(world, draw):
    heap(draw)
    for steps in 0, 40:
        world.step(steps)
        expected, sums = particles(world), set()
        for _ in range(2):
            world.begin_play()
            world.step(10)
            sums.add(world.checksum())
            world.deformables[0].dispose()
            world.attachments[0].dispose()
            world.end_play()
            assert_alike(particles(world), expected, 1e-5)
        assert len(sums) == 1
        assert len(world.attachments) == 3


def test_a_snapshot_brings_back_settings_and_refuses_another_shape(make_world):
    world = make_world()
    rope, pin, weight = hang(1)
    snapshot = world.snapshot()
    world.step(9)
    expected = world.checksum()
    rope.set_wind((1, 0, 0))
    rope.set_material(PhysicsMaterial(friction=1))
    rope.ignore_collisions(weight)
    rope.set_enabled(False)
    pin.set_enabled(False)
    later = deformable("cloth")
    Attachment(weight, later, 0)
    world.step()
    world.restore(snapshot)
    assert (rope.wind, rope.material, rope.enabled, pin.enabled) == ((0, 0, 0), None, True, True)
    assert later.disposed
    world.step(9)
    assert world.checksum() == expected
    other = make_world()
    hang(1, segments=19)
    with pytest.raises(SnapshotError, match="shape differs"):
        other.restore(snapshot)


@each_kind
def test_reads_before_preparation_change_nothing(make_world, kind):
    sums = set()
    for reads in False, True:
        world = make_world()
        floor()
        node = deformable(kind, position=(0, 0.4, 0))
        if reads:
            node.get_vertices(), world.raycast((0, 2, 0), (0, -1, 0)), world.checksum()
        node.position = 0, 0.3, 0
        assert node.world_center_of_mass.y == near(0.3, 0.01)
        world.step(15)
        sums.add(world.checksum())
    assert len(sums) == 1


def test_reset_returns_to_what_was_set_before_preparation_but_for_pushes(void):
    cloth = deformable("cloth")
    start = cloth.get_positions() + np.float32((0, 1, 0))
    cloth.set_positions(start)
    cloth.set_velocities((1, 0, 0))
    cloth.apply_impulses((0, 0, 1))
    void.step(3)
    void.reset()
    assert cloth.get_positions() == near(start, 1e-6)
    assert (cloth.get_velocities() == (1, 0, 0)).all()


def test_a_clone_has_its_shape_motion_tears_and_attachments(world):
    rope, pin, weight = hang(10, tear_force=50, color="#f00")
    crane = Group().add(rope.add(pin), weight)
    run(world, 0.3)
    second = crane.clone()
    second.position = 5, 0, 0
    twin = second.children[0]
    assert twin.get_positions() == near(rope.get_positions() + np.float32((5, 0, 0)), 1e-5)
    assert (twin.indices == rope.indices).all()
    assert (twin.color, twin.tear_force, len(world.attachments)) == (rope.color, 50, 4)
    run(world, 0.3)
    assert twin.get_positions()[0] == near((5, 0, 0), 1e-3)
    assert twin.get_positions()[20] == near(rope.get_positions()[20] + np.float32((5, 0, 0)), 0.02)


@each_kind
@pytest.mark.parametrize("by_group", [False, True])
def test_a_disabled_one_is_frozen_and_goes_on_later(world, kind, by_group):
    node = deformable(kind)
    switch = Group().add(node) if by_group else node
    run(world, 0.2)
    before = node.get_positions(), node.get_velocities()
    switch.set_enabled(False)
    node.apply_impulses((1, 0, 0))
    shot = ball(0.05, position=node.world_center_of_mass + (0, 0.4, 0))
    run(world, 0.6)
    assert_alike([(node.get_positions(), node.get_velocities())], [before], 0)
    assert shot.position.y < node.world_center_of_mass.y - 1
    switch.set_enabled(True)
    world.step()
    assert node.get_positions()[:, 1].mean() < before[0][:, 1].mean() - 0.01


@pytest.mark.parametrize("steps", [0, 5])
def test_disposal_takes_the_attachments(world, steps):
    rope, pin, weight = hang(1)
    world.step(steps)
    rope.dispose()
    assert pin.disposed
    assert (world.deformables, world.attachments, world.bodies) == ((), (), (weight,))
    for call in rope.get_positions, rope.wake, pin.get_reaction, lambda: rope.indices:
        with pytest.raises(StateError, match="disposed"):
            call()
    run(world, 1)
    assert weight.position.y < -3


def test_it_hangs_as_well_far_away_and_through_a_shift(world):
    rope, pin, weight = hang(5, linear_damping=2)
    Group(position=(2e5, 0, 0)).add(rope, weight)
    run(world, 1)
    world.shift_origin((2e5, 0, 0))
    run(world, 4)  # the load rings, by e times less in each second
    assert rope.get_positions()[[0, -1]] == near(np.array(((0, 0, 0), (0, -2, 0))), 0.01)
    assert pin.get_reaction().force.y == pytest.approx(5.2 * 9.81, rel=0.02)
    world.reset()
    world.step(5)
    assert rope.get_positions()[0] == near((0, 0, 0), 1e-3)
