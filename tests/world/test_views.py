"""A batch's own arrays of poses, which must never be stale."""

import pickle

import numpy as np
import pytest
from support import BODY_TYPES, Y, box, turn
from sweeps import sweep

from drawcall_physics import Group, StateError


def assert_current(batch):
    poses = [body.world_pose for body in batch]
    assert np.array_equal(batch.positions, batch.get_positions())
    # The engine holds a body that is 20 km from the others to a step of float32, 2 mm.
    assert np.allclose(batch.positions, [pose.position for pose in poses], atol=0.004, rtol=0)
    assert np.allclose(batch.quaternions, [pose.quaternion for pose in poses], atol=1e-6)


@pytest.mark.filterwarnings("ignore:.*10 km")
@sweep(6)
def test_views_follow_whatever_moves_a_body(gravity, draw):
    bodies = [box(type=type, position=(3 * i, 0, 0)) for i, type in enumerate(BODY_TYPES * 2)]
    group, batch = Group().add(*bodies[4:]), gravity.batch(bodies[::-1][:3] + bodies[:5])
    saved, rng = [], np.random.default_rng(int(draw(0, 0, 1e6)))

    def place():
        return rng.uniform(-50, 50, 3)

    def anybody():
        return bodies[rng.integers(len(bodies))]

    edits = [
        gravity.step,
        gravity.reset,
        lambda: gravity.update(0.004),
        lambda: gravity.update(1.0),
        lambda: anybody().teleport(position=place(), quaternion=turn(Y, rng.uniform(0, 3))),
        lambda: [body.teleport(position=place() + 2e4) for body in bodies],
        lambda: [setattr(body, "position", place()) for body in bodies if body.type == "kinematic"],
        lambda: setattr(group, "position", place()),
        lambda: batch.teleport([place() for _ in batch]),
        lambda: anybody().set_type(str(rng.choice(BODY_TYPES))),
        lambda: anybody().set_enabled(bool(rng.integers(2))),
        lambda: box(position=place()),
        lambda: saved.append(gravity.snapshot()),
        lambda: saved and gravity.restore(saved.pop()),
    ]
    for index in rng.integers(len(edits), size=120):
        edits[index]()
        assert_current(batch)


def test_views_are_read_only_and_reused(gravity):
    batch = gravity.batch([box(), box(position=(5, 0, 0))])
    first = batch.positions
    gravity.step(6)
    assert batch.positions is first
    assert first[0, 1] == pytest.approx(-9.81 * 0.1**2 / 2, rel=0.1)
    for view in (first, batch.quaternions):
        with pytest.raises(ValueError, match="read-only"):
            view[0, 0] = 1
    with pytest.raises(StateError, match="teleport"):
        batch.positions = first


@pytest.mark.parametrize("what", ["body", "world"])
def test_views_refuse_what_is_disposed(gravity, what):
    body = box()
    batch = gravity.batch([body])
    gravity.step()
    assert_current(batch)
    (body if what == "body" else gravity).dispose()
    with pytest.raises(StateError, match="disposed"):
        _ = batch.positions


def test_pickled_batch_has_views_of_its_own_world(gravity):
    batch = gravity.batch([box()])
    gravity.step()
    assert_current(batch)
    twin = pickle.loads(pickle.dumps(batch))
    twin.bodies[0].world.step(30)
    assert_current(twin)
    assert twin.positions[0, 1] < batch.positions[0, 1] - 1


def test_no_bodies_give_empty_views(gravity):
    batch = gravity.batch([])
    assert (batch.positions.shape, batch.quaternions.shape) == ((0, 3), (0, 4))
