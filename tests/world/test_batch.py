"""Reading and commanding many bodies in one call."""

import math

import numpy as np
import pytest
from support import BODY_TYPES, X, Y, Z, angular, box, heading, linear, near, run, state, turn

from drawcall_physics import BodyBatch, Group, PhysicsError, StateError, ValidationError

GETTERS = {
    "get_positions": lambda body: body.world_position,
    "get_quaternions": lambda body: body.world_pose.quaternion,
    "get_linear_velocities": linear,
    "get_angular_velocities": angular,
    "get_matrices": lambda body: body.matrix_world,
}
COMMANDS = {
    "forces": lambda batch, rows: batch.apply_forces(rows),
    "impulses": lambda batch, rows: batch.apply_impulses(rows),
    "torques": lambda batch, rows: batch.apply_torques(rows),
    "linear": lambda batch, rows: batch.set_velocities(linear=rows),
    "angular": lambda batch, rows: batch.set_velocities(angular=rows),
    "teleport": lambda batch, rows: batch.teleport(rows),
}
ROWS = np.array([[1.0, 2, 3], [-4, 5, 6]])

commands = pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)


def pair(**options):
    """Two bodies of 2 kg and 4 kg·m², in the opposite order to their creation."""
    return [box(mass=2, inertia=4, position=(x, 0, 0), **options) for x in (0, 5)][::-1]


def assert_rows(actual, expected):
    # float32, some metres from the origin
    np.testing.assert_allclose(actual, [np.asarray(row) for row in expected], atol=1e-4)


@pytest.mark.parametrize("getter", GETTERS)
def test_getter_gives_each_bodys_world_value_in_the_batchs_order(space, getter):
    bodies = [box(type=type, position=(3 * i, 0, 0)) for i, type in enumerate(BODY_TYPES)]
    bodies[0].set_velocity(linear=Y, angular=Z)
    bodies[1].set_velocity(linear=Z, angular=X)
    parent = Group(position=Y, quaternion=turn(Y, 0.4), scale=2).add(*bodies)
    bodies.reverse()
    batch = space.batch(bodies)
    assert isinstance(batch, BodyBatch)
    for change in (
        lambda: bodies[-1].apply_impulse(Z),
        lambda: space.update(0.035),
        lambda: bodies[-1].teleport(position=(0, 9, 0)),
        lambda: setattr(parent.position, "z", 3),
        space.reset,
    ):
        change()
        result = getattr(batch, getter)()
        assert result.dtype == np.float32
        assert_rows(result, map(GETTERS[getter], bodies))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("getter", GETTERS)
def test_getter_fills_out(space, maybe_prepare, getter, dtype):
    bodies = pair(velocity=X, spin=Y)
    get = getattr(space.batch(bodies), getter)
    maybe_prepare()
    out = np.full(get().shape, np.nan, dtype)
    assert get(out=out) is out
    assert_rows(out, map(GETTERS[getter], bodies))


def test_unfit_out_is_refused(space, maybe_prepare):
    batch = space.batch(pair())
    maybe_prepare()
    frozen = np.zeros((2, 3))
    frozen.flags.writeable = False
    for out in (np.zeros((3, 3)), np.zeros((2, 4)), np.zeros((2, 3), int), frozen, [[0] * 3] * 2):
        with pytest.raises((ValidationError, TypeError), match="out"):
            batch.get_positions(out=out)


def test_result_is_a_snapshot_and_can_be_interpolated(space):
    bodies = pair(velocity=(100, 0, 0))
    batch = space.batch(bodies)
    space.update(0)
    start = batch.get_positions()
    space.update(0.015)
    assert_rows(start, [(5, 0, 0), (0, 0, 0)])
    assert batch.get_matrices()[:, 3, 0] == near([6, 1])
    assert batch.get_matrices(interpolated=True)[:, 3, 0] == near([5.5, 0.5])


@pytest.mark.parametrize(
    "form",
    [np.array, np.float32, np.int64, np.asfortranarray, np.ndarray.tolist],
    ids=lambda form: form.__name__,
)
@pytest.mark.parametrize(
    ("name", "read", "factor"),
    [
        ("forces", linear, 0.01 / 2),
        ("impulses", linear, 1 / 2),
        ("torques", angular, 0.01 / 4),
        ("linear", linear, 1),
        ("angular", angular, 1),
        ("teleport", GETTERS["get_positions"], 1),
    ],
)
def test_command_wakes_each_body_and_gives_it_its_row_once(
    space, maybe_prepare, name, read, factor, form
):
    bodies = pair()
    maybe_prepare()
    bodies[0].sleep()
    COMMANDS[name](space.batch(bodies), form(ROWS))
    space.step(2)
    assert_rows([np.asarray(read(body)) for body in bodies], ROWS * factor)


def test_batch_spans_prepared_and_unprepared_bodies_and_copies_its_input(space):
    old = box(position=(0, 5, 0))
    space.step()
    batch, rows = space.batch([old, box()]), ROWS.copy()
    batch.apply_impulses(rows)
    rows[:] = 0
    space.step()
    assert_rows(batch.get_linear_velocities(), ROWS)


def test_omitted_half_of_a_velocity_is_kept(space, maybe_prepare):
    batch = space.batch(pair(spin=Y))
    maybe_prepare()
    batch.set_velocities(linear=ROWS)
    assert_rows(batch.get_angular_velocities(), [Y, Y])


@pytest.mark.parametrize("type", BODY_TYPES)
def test_teleport_shows_at_once_on_the_nodes(space, maybe_prepare, type):
    bodies = pair(type=type)
    Group(position=(0, 9, 0), scale=2).add(*bodies)
    batch = space.batch(bodies)
    maybe_prepare()
    batch.teleport(-ROWS, [turn(Z, math.pi / 2), (0, 0, 0, 1)])
    batch.teleport(ROWS)
    for _ in range(2):
        assert_rows([np.asarray(body.world_position) for body in bodies], ROWS)
        assert_rows([heading(body) for body in bodies], [Y, X])
        space.step()


def test_pushes_skip_bodies_that_are_disabled_or_not_dynamic(space, maybe_prepare):
    bodies = [box(type=type, position=(0, 3 * i, 0)) for i, type in enumerate(BODY_TYPES)]
    batch = space.batch([*bodies, box(enabled=False)])
    maybe_prepare()
    batch.apply_impulses([X] * 5)
    batch.apply_forces([(100, 0, 0)] * 5)
    space.step()
    assert batch.get_linear_velocities()[:, 0] == near([2, 0, 0, 0, 0])


@commands
def test_bad_array_is_refused_whole(space, maybe_prepare, command):
    bodies = pair()
    batch = space.batch(bodies)
    maybe_prepare()
    before = state(bodies)
    for rows in ([X], [X, X, X], [(1, 1), (1, 1)], [X, (0, math.nan, 0)], [X, (2e15, 0, 0)]):
        with pytest.raises(ValidationError):
            command(batch, np.array(rows, float))
    run(space, 0.02)
    assert state(bodies) == before


def test_bad_second_argument_leaves_the_first_unapplied(space, maybe_prepare):
    bodies = pair()
    batch = space.batch(bodies)
    maybe_prepare()
    before = state(bodies)
    with pytest.raises(ValidationError):
        batch.teleport(ROWS, [(0, 0, 0, 1), (0, 0, 0, 0)])
    with pytest.raises(ValidationError):
        batch.set_velocities(linear=ROWS, angular=ROWS * math.nan)
    assert state(bodies) == before


def test_velocity_for_a_static_member_is_refused_whole(space, maybe_prepare):
    mover = box(position=(0, 5, 0))
    batch = space.batch([mover, box(type="static", name="post")])
    maybe_prepare()
    with pytest.raises(PhysicsError, match="post"):
        batch.set_velocities(linear=ROWS)
    assert tuple(linear(mover)) == (0, 0, 0)


@commands
def test_batch_with_a_disposed_member_raises_and_spares_its_successor(space, command):
    kept, gone = pair(name="crate")
    batch = space.batch([kept, gone])
    space.step()
    gone.dispose()
    bodies = [kept, box()]
    space.step()
    before = state(bodies)
    with pytest.raises(StateError, match="crate"):
        command(batch, ROWS)
    with pytest.raises(StateError, match="crate"):
        batch.get_positions()
    space.step()
    assert state(bodies) == before


def test_batch_takes_only_this_worlds_bodies(space, make_world):
    with pytest.raises(StateError, match="alien"):
        space.batch([box(world=make_world(), name="alien")])
    with pytest.raises(TypeError):
        space.batch([Group()])


def test_empty_batch_gives_empty_arrays(space):
    batch = space.batch([])
    batch.apply_forces(np.zeros((0, 3)))
    assert (batch.get_positions().shape, batch.get_matrices().shape) == ((0, 3), (0, 4, 4))
