"""Ctrl-C stops a long call between two steps, and leaves a world that runs on as if uncut."""

import itertools
import signal
import sys
from contextlib import contextmanager

import pytest
from signals import cut_short
from support import ball, floor, pile

from drawcall_physics import RigidBody, step_worlds

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a POSIX timer")

LONG_CALLS = {
    "step": lambda world: world.step(10**12),
    "run_until": lambda world: world.run_until(lambda: False, timeout=1e9),
}


@pytest.fixture(autouse=True)
def handler_is_put_back(default_handler):
    yield
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@contextmanager
def ctrl_c_after(seconds):
    """Expect the block to end with a real SIGINT, which lands wherever the code happens to be."""

    def strike(_, frame):
        if frame.f_code.co_name in ("ctrl_c_after", "__enter__"):  # the block has yet to begin
            signal.setitimer(signal.ITIMER_REAL, seconds)
        else:
            signal.raise_signal(signal.SIGINT)

    earlier = signal.signal(signal.SIGALRM, strike)
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012 (it may strike at once)
            signal.setitimer(signal.ITIMER_REAL, seconds)
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)


def bouncing(make_world):
    world, log = make_world(sleep=False), []
    floor()
    pile(12)
    world.on_contact_begin(lambda event: log.append((world.step_count, event.other_body.id)))
    world.on_after_step(lambda dt: log.append(world.step_count))
    return world, log


@pytest.mark.parametrize("call", LONG_CALLS.values(), ids=LONG_CALLS)
def test_interrupted_run_equals_an_uninterrupted_one(make_world, call):
    world, log = bouncing(make_world)
    for round in range(20):
        with ctrl_c_after(0.001 + round * 0.0003):
            call(world)
    world.step(10)

    twin, twin_log = bouncing(make_world)
    twin.step(world.step_count)
    assert (world.checksum(), log) == (twin.checksum(), twin_log)


def test_interrupted_frame_loop_keeps_the_clock_with_the_engine(make_world):
    def coasting():
        world = make_world(gravity=(0, 0, 0), fixed_delta=0.01)
        ball(velocity=(1, 0, 0))
        world.update(0)
        return world

    world = coasting()
    for round in range(50):
        with ctrl_c_after(0.0002 + round * 0.00001):
            while True:
                world.update(0.01)
    assert world.update(0.01) == 1

    twin = coasting()
    twin.step(world.step_count)
    assert world.checksum() == twin.checksum()


def test_interrupted_preparation_goes_on_where_it_stopped(space):
    bodies = [RigidBody(mass=2, inertia=1, position=(x, 0, 0)) for x in range(3000)]
    for body in bodies:
        body.apply_impulse((0, 2, 0))
    with ctrl_c_after(0.005):
        space.step(10**12)
    space.step()
    assert set(map(tuple, space.batch(bodies).get_linear_velocities())) == {(0, 1, 0)}


def test_second_ctrl_c_breaks_out_of_a_callback(space):
    reached = []

    def stuck(dt):
        for press in (1, 2, 3):
            reached.append(press)
            signal.raise_signal(signal.SIGINT)

    unsubscribe = space.on_after_step(stuck)
    with pytest.raises(KeyboardInterrupt):
        space.step(5)
    unsubscribe()
    space.step()
    assert (reached, space.step_count) == ([1, 2], 2)


@pytest.mark.parametrize(
    "call",
    [
        lambda world: world.step(2),
        lambda world: world.run_until(lambda: world.step_count == 2, timeout=1),
        lambda world: step_worlds([world], 2),
    ],
    ids=["step", "run_until", "step_worlds"],
)
def test_ctrl_c_works_after_another_signal_cut_a_run_short(make_world, call):
    for moment in itertools.count():
        world = make_world()
        was_cut = cut_short(lambda world=world: call(world), moment)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler, moment
        if not was_cut:
            break
    assert moment > 10


def test_signals_work_after_a_second_ctrl_c_cut_a_call_short(space):
    def press_twice(frame, event, argument):
        if event in ("call", "c_return") and next(left) == 0:
            signal.raise_signal(signal.SIGINT)
            signal.raise_signal(signal.SIGINT)

    for moment in itertools.count():
        left = itertools.count(moment, -1)
        try:
            sys.setprofile(press_twice)
            space.set_gravity((0, -1, 0))
            sys.setprofile(None)
            break
        except KeyboardInterrupt:
            sys.setprofile(None)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler, moment
    assert moment > 10
