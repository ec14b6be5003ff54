"""What runs around a step, what it may do, and what happens when it raises."""

import pytest
from support import X, Y, box, linear, near

from drawcall_physics import BoxCollider, RigidBody, StateError, ValidationError

hooks = pytest.mark.parametrize("hook", ["on_before_step", "on_after_step"])


def raiser(error):
    def callback(_):
        raise error

    return callback


def test_callbacks_surround_each_solve_in_the_order_subscribed(space):
    body, log = box(velocity=(100, 0, 0)), []

    def note(label):
        return lambda delta: log.append(
            (label, delta, space.step_count, round(space.time * 100), round(body.position.x))
        )

    space.on_after_step(note("after"))
    space.on_before_step(note("first"))
    space.on_before_step(note("second"))
    space.update(0)
    space.update(0.025)
    assert log == [
        (label, 0.01, done, done, done)
        for step in (0, 1)
        for label, done in [("first", step), ("second", step), ("after", step + 1)]
    ]


def test_bodies_are_prepared_before_the_first_callback(space):
    body = box()
    space.on_before_step(lambda _: setattr(body, "position", X))
    with pytest.raises(StateError, match="teleport"):
        space.step()


@hooks
def test_unsubscribing_ends_one_subscription_and_can_be_repeated(space, hook):
    calls = []
    unsubscribe = getattr(space, hook)(calls.append)
    getattr(space, hook)(calls.append)
    space.step()
    unsubscribe()
    unsubscribe()
    space.step()
    assert len(calls) == 3


@hooks
def test_callback_can_unsubscribe_itself_without_skipping_the_next(space, hook):
    once, always = [], []
    unsubscribe = getattr(space, hook)(lambda delta: (once.append(delta), unsubscribe()))
    getattr(space, hook)(always.append)
    space.step(3)
    assert (len(once), len(always)) == (1, 3)


@hooks
def test_callback_subscribed_in_another_runs_within_the_same_update(space, hook):
    calls = []
    subscribe = getattr(space, hook)
    unsubscribe = subscribe(lambda _: (subscribe(calls.append), unsubscribe()))
    space.step(3)
    assert len(calls) == 2


@hooks
def test_callback_must_be_callable(space, hook):
    with pytest.raises(TypeError):
        getattr(space, hook)(None)


@pytest.mark.parametrize(("hook", "steps"), [("on_before_step", 3), ("on_after_step", 2)])
def test_creations_edits_and_disposals_count_from_the_next_solve(space, hook, steps):
    edited, doomed = box(mass=None, position=(0, 5, 0)), box(position=(0, -5, 0), velocity=X)

    def act(_):
        unsubscribe()
        box(velocity=(100, 0, 0))
        edited.add(BoxCollider())
        edited.apply_impulse((200_000, 0, 0))
        doomed.dispose()

    unsubscribe = getattr(space, hook)(act)
    space.update(0.03)
    assert [body.position.x for body in space.bodies] == near([steps, steps])
    assert doomed.position.x == near((3 - steps) * 0.01)


@pytest.mark.parametrize(("hook", "steps"), [("on_before_step", 0), ("on_after_step", 1)])
def test_callback_can_dispose_the_world(space, hook, steps):
    body = box(velocity=(100, 0, 0))
    getattr(space, hook)(lambda _: space.dispose())
    assert space.update(0.03) == steps
    assert space.disposed
    assert body.position.x == near(steps)


@hooks
@pytest.mark.parametrize(
    "call",
    [
        lambda world: world.update(0),
        lambda world: world.step(),
        lambda world: world.reset(),
        lambda world: world.run_until(lambda: False, 1),
    ],
    ids=["update", "step", "reset", "run_until"],
)
def test_callback_cannot_move_its_own_worlds_time(space, hook, call):
    def attempt(_):
        with pytest.raises(StateError):
            call(space)

    getattr(space, hook)(attempt)
    assert space.update(0.02) == space.step_count == 2


@hooks
def test_callback_can_step_another_world(space, make_world, hook):
    other = make_world()
    getattr(space, hook)(lambda _: other.step())
    space.step(3)
    assert other.step_count == 3


@pytest.mark.parametrize("error", [KeyError, KeyboardInterrupt])
def test_exception_before_the_solve_cancels_the_step(space, error):
    body, after = box(velocity=X), []
    unsubscribe = space.on_before_step(raiser(error))
    space.on_after_step(after.append)
    with pytest.raises(error):
        space.update(0.03)
    assert (space.step_count, body.position.x, after) == (0, 0, [])
    unsubscribe()
    assert space.update(0) == 0
    assert space.update(0.01) == 1
    assert body.position.x == near(0.01, 1e-6)


def test_bad_body_made_before_the_solve_cancels_the_step(space):
    unsubscribe = space.on_before_step(lambda _: RigidBody(name="shell"))
    with pytest.raises(ValidationError, match="shell") as caught:
        space.update(0.03)
    assert space.step_count == 0
    unsubscribe()
    caught.value.node.dispose()
    assert space.update(0.01) == 1


def test_exception_after_the_solve_lets_the_other_callbacks_run(space):
    body, error = box(), KeyError("mine")
    unsubscribe = space.on_after_step(raiser(error))
    space.on_after_step(lambda _: body.apply_impulse(Y))
    with pytest.raises(KeyError) as caught:
        space.update(0.03)
    assert caught.value is error
    assert (space.step_count, linear(body).y) == near((1, 1))
    unsubscribe()
    assert space.update(0) == 0
    assert space.update(0.01) == 1


def test_several_exceptions_after_the_solve_make_a_group(space):
    errors = (KeyError(), ZeroDivisionError())
    for error in errors:
        space.on_after_step(raiser(error))
    with pytest.raises(ExceptionGroup) as caught:
        space.step(3)
    assert caught.value.exceptions == errors
    assert space.step_count == 1
