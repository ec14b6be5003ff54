"""step_worlds does to each world what its own step does."""

import itertools
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from robots import pendulum
from signals import cut_short
from support import ZERO, X, ball, box, collect, count_work, crossings, floor, near, pile, zone
from sweeps import sweep
from world.test_determinism import in_fork

from drawcall_physics import (
    Character,
    PhysicsWarning,
    StateError,
    ValidationError,
    Vehicle,
    step_worlds,
)


def quiet(world, log):
    pile(4)
    pendulum(2, height=9)
    Character(position=(-9, 0, 0)).move(X)
    Vehicle(position=(-20, 0, 0)).set_input(throttle=1)
    box(type="kinematic", position=(20, 1, 0)).set_kinematic_target(position=(21, 1, 0))


def heard(world, log):
    def note(event):
        log.append((world.step_count, event.body.id, event.impulse))
        if event.body is bodies[0]:
            ball(position=(0, 6, 0), velocity=(0, -9, 0), world=world)
            event.body.dispose()

    for body in (bodies := pile(4)):
        body.on_contact_begin(note)
    bodies[1].on_sleep(lambda body: log.append(world.step_count))


def called(world, log):
    body, lift = ball(position=(0, 1, 0)), box(type="kinematic", position=(5, 1, 0))
    world.on_before_step(lambda dt: body.apply_force((world.step_count % 5, 0, 0)))
    world.on_before_step(lambda dt: lift.set_kinematic_target(position=(5, 1 + world.time, 0)))
    world.on_after_step(lambda dt: log.append((dt, world.time, body.position.x)))


def subscribing(world, log):
    """It is quiet, then has a callback for a while, and is then quiet again."""

    def push(dt):
        log.append(world.step_count)
        body.apply_impulse((0.1, 0, 0))
        if len(log) == 5:
            stops.pop()()

    body, stops = ball(position=(0, 0.7, 0)), []
    body.on_contact_begin(lambda event: stops.append(world.on_before_step(push)))


def ending(world, log):
    ball(position=(0, 1, 0)).on_contact_begin(lambda event: world.dispose())


KINDS = quiet, heard, called, subscribing, ending


def outcome(world, log):
    return world.step_count, log, world.disposed or world.snapshot()


@sweep(6)
def test_each_world_ends_as_after_its_own_step(make_world, draw):
    kinds = [KINDS[draw.count(index % 5, 0, 4)] for index in range(7)]
    counts = [draw.count(count, 0, 70) for count in (1, 0, 2, 100)]
    threads = draw.count(None, 1, 4)
    outcomes = []
    for is_together in True, False:
        worlds, logs = [], [[] for _ in kinds]
        for index, (kind, log) in enumerate(zip(kinds, logs, strict=True)):
            worlds.append(make_world(fixed_delta=1 / (60 + 10 * index)))
            floor()
            kind(worlds[-1], log)
        for count in counts:
            live = [world for world in worlds if not world.disposed]
            if is_together:
                step_worlds(iter(live), count, threads=threads)
            for world in () if is_together else live:
                world.step(count)
        outcomes.append(list(map(outcome, worlds, logs)))
    assert outcomes[0] == outcomes[1]


@pytest.fixture
def worlds(make_world):
    """Three, each with a ball that flies at 1 m/s."""
    made = []
    for _ in range(3):
        made.append(make_world(gravity=ZERO))
        ball(velocity=X)
    return made


def assert_whole(worlds):
    """Each ball is where its world's clock says, and each world can go on."""
    for world in worlds:
        world.step()
        assert world.bodies[0].position.x == pytest.approx(world.time, rel=1e-3)


def step_counts(worlds):
    return [world.step_count for world in worlds]


def test_callbacks_run_on_the_calling_thread(worlds):
    threads = set()
    for world in worlds:
        world.on_before_step(lambda dt: threads.add(threading.get_ident()))
        world.on_after_step(lambda dt: threads.add(threading.get_ident()))
    step_worlds(worlds, 5, threads=3)
    assert threads == {threading.get_ident()}


def test_count_of_zero_only_prepares(worlds):
    step_worlds([], 5)
    step_worlds(worlds, 0)
    assert step_counts(worlds) == [0, 0, 0]
    with pytest.raises(StateError, match="teleport"):
        worlds[2].bodies[0].position = X


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda w: step_worlds([*w, w[1]]), ValidationError, r"worlds\[3\] is worlds\[1\]"),
        (lambda w: step_worlds(w[0]), TypeError, "a list of worlds"),
        (lambda w: step_worlds([*w, None]), TypeError, "each of worlds"),
        (lambda w: step_worlds(w, 0.5), TypeError, "count"),
        (lambda w: step_worlds(w, -1), ValidationError, "count"),
        (lambda w: step_worlds(w, threads=0), ValidationError, "threads"),
        (lambda w: (w[2].dispose(), step_worlds(w)), StateError, "disposed"),
    ],
)
def test_refused_call_steps_none(worlds, call, error, words):
    with pytest.raises(error, match=words):
        call(worlds)
    assert step_counts(worlds) == [0, 0, 0]
    assert_whole(worlds[:2])


def test_world_that_is_stepping_is_refused(worlds):
    def from_another_thread(dt):
        with ThreadPoolExecutor(1) as pool, pytest.raises(StateError, match="another thread"):
            pool.submit(step_worlds, worlds).result()

    worlds[2].on_before_step(from_another_thread)
    stop = worlds[2].on_after_step(lambda dt: step_worlds(worlds))
    with pytest.raises(StateError, match=r"step_worlds\(\) cannot run during a step"):
        worlds[2].step()
    stop()
    assert step_counts(worlds) == [0, 0, 1]
    stop = worlds[0].on_after_step(lambda dt: worlds[1].step())
    with pytest.raises(StateError, match="during a step"):
        step_worlds(worlds)
    stop()
    assert_whole(worlds)


def test_exception_stops_only_its_own_world(worlds):
    def fail_at(world, count):
        return lambda dt: 1 / (world.step_count - count)

    stops = [
        worlds[0].on_before_step(fail_at(worlds[0], 3)),
        worlds[1].on_after_step(fail_at(worlds[1], 5)),
    ]
    later = collect(worlds[1].on_after_step)
    with pytest.raises(ExceptionGroup) as raised:
        step_worlds(worlds, 100)
    assert (step_counts(worlds), len(later)) == ([3, 5, 100], 5)
    notes = [error.__notes__ for error in raised.value.exceptions]
    assert notes == [["It came from worlds[0]."], ["It came from worlds[1]."]]
    for stop in stops:
        stop()
    assert_whole(worlds)


def test_world_that_cannot_be_prepared_lets_no_time_pass(worlds):
    ball(world=worlds[1], name="hollow").children[0].dispose()
    with pytest.raises(ValidationError, match="hollow"):
        step_worlds(worlds, 3)
    assert step_counts(worlds) == [3, 0, 3]


def test_step_that_the_engine_declines_raises_its_reason_after_one_callback(worlds):
    for _ in range(700):
        ball(world=worlds[1])
    calls = collect(worlds[1].on_before_step)
    with pytest.raises(StateError, match="hundreds of bodies overlap"):
        step_worlds(worlds, 3)
    assert (step_counts(worlds), len(calls)) == ([3, 0, 3], 1)


def test_runaway_is_disabled_with_a_warning(worlds):
    rocket = ball(world=worlds[1], position=(0, 9, 0), name="rocket")
    rocket.set_constant_force((0, 1e15, 0))
    with pytest.warns(PhysicsWarning, match="rocket: its motion became too large"):
        step_worlds(worlds, 50)
    assert (step_counts(worlds), rocket.enabled) == ([50] * 3, False)


@pytest.mark.parametrize("hook", ["on_before_step", "on_after_step"])
@pytest.mark.parametrize("victims", [(0, 2), (2, 0)], ids=["later", "earlier"])
def test_callback_may_dispose_in_another_world(worlds, hook, victims):
    logs = [crossings(zone(9, world=world)) for world in worlds]
    robbed, ended = (worlds[index] for index in victims)
    body = robbed.bodies[0]
    getattr(worlds[1], hook)(lambda dt: (body.dispose(), ended.dispose()))
    step_worlds(worlds, 3)
    assert (robbed.step_count, robbed.bodies, worlds[1].step_count) == (3, (), 3)
    assert logs[victims[0]] in ([], [("enter", body), ("exit", body)])


def test_listener_that_exits_costs_the_other_worlds_no_callback(worlds):
    stop = worlds[0].on_after_step(lambda dt: sys.exit())
    calls = collect(worlds[1].on_after_step)
    with pytest.raises(SystemExit):
        step_worlds(worlds, 10**12)
    assert (step_counts(worlds)[:2], len(calls)) == ([1, 1], 1)
    stop()
    assert_whole(worlds)


def test_ctrl_c_stops_an_endless_run(worlds):
    def press(event):
        threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()

    zone(9, world=worlds[0]).on_enter(press)
    for world in worlds:
        world.bodies[0].set_velocity(linear=ZERO)
    with pytest.raises(KeyboardInterrupt):
        step_worlds(worlds, 10**12)
    before = step_counts(worlds)
    step_worlds(worlds)
    assert step_counts(worlds) == [count + 1 for count in before]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_at_any_moment_loses_no_step_and_no_event(make_world, number):
    for moment in itertools.count():
        worlds, logs = [], []
        for start in -5.01, -5.02:
            worlds.append(make_world(gravity=ZERO))
            logs.append(crossings(zone(9)))
            ball(position=(start, 0, 0), velocity=X)
            worlds[-1].update(0)
        calls = collect(worlds[1].on_after_step)
        if not cut_short(partial(step_worlds, worlds, 3), moment, number, ["<lambda>"]):
            break
        assert number != signal.SIGINT or len(calls) == worlds[1].step_count, moment
        for world, log, start in zip(worlds, logs, (-5.01, -5.02), strict=True):
            world.step(5 - world.step_count)
            assert log == [("enter", world.bodies[0])], moment
            assert world.bodies[0].position.x == near(start + 5 / 60, 1e-5), moment
    assert moment > 100


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_child_goes_on_with_threads_of_its_own(worlds):
    def go_on():
        step_worlds(worlds, 20, threads=3)
        return [world.checksum() for world in worlds]

    go_on()
    assert in_fork(go_on) == go_on()


def test_quiet_worlds_cost_python_little_and_nothing_for_each_step(make_world):
    worlds = [make_world() for _ in range(101)]
    one, many = (partial(step_worlds, listed) for listed in (worlds[:1], worlds))
    many(2)
    assert count_work(many, 30) == count_work(many, 2)
    per_world = (count_work(many, 4) - count_work(one, 4)) / 100
    assert per_world < count_work(worlds[0].step, 4) / 4
