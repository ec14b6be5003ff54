"""Joints, triggers and listeners keep runs repeatable: across resets, threads and processes."""

import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest
from state.rigs import (
    PATIENCE,
    churn,
    finish,
    in_another_process,
    listen,
    listen_and_finish,
    observe,
    yard,
)
from support import QUERIES, ball, floor, pile

from drawcall_physics import StateError
from drawcall_rapier import RapierWorld

pytestmark = pytest.mark.slow


def started(**options):
    """A yard in a world of its own, at step 90."""
    world = RapierWorld(**options)
    scene = yard(world)
    world.step(90)
    return scene


@pytest.fixture(scope="module")
def serial():
    return listen_and_finish(started(threads=1))


def test_listeners_do_not_change_the_run(serial):
    checksum, _ = finish(started())
    assert checksum == serial[0][0]


def test_listeners_add_only_parting_contacts_to_what_is_read(serial):
    """A pair that is listened to stays a contact until it is 5 mm apart."""

    def without_parting(seen):
        for body in (entry for entry in seen.values() if isinstance(entry.get("state"), tuple)):
            *rest, contacts = body["state"]
            if len(rest) == 3:
                # The last two numbers of a point are its depth and its impulse.
                pressed = [c for c in contacts if any(any(point[-2:]) for point in c[-1])]
                body["state"] = (*rest, pressed)
        return seen

    _, seen = finish(started())
    assert without_parting(seen) == without_parting(deepcopy(serial[0][1]))


def test_reads_and_queries_in_listeners_do_not_change_the_run(serial):
    scene = started()
    world = scene.find("floor").world

    def read(_):
        world.checksum()
        for find in QUERIES.values():
            find(world, (3, 1, 0), include_triggers=True)

    for subscribe in (world.on_before_step, world.on_contact_begin, scene.find("hook").on_break):
        subscribe(read)
    scene.find("goal").on_enter(lambda _: observe(world))
    assert listen_and_finish(scene) == serial


def test_reset_repeats_the_run_and_its_events(gravity):
    scene = yard(gravity)
    log = listen(gravity)
    first = finish(scene), log.take()
    scene.find("ram").drive.set_target(velocity=1)  # a reset keeps drive targets
    gravity.reset()
    assert log == []
    assert (finish(scene), log) == first


def test_thread_count_changes_neither_a_crowded_run_nor_its_events(make_world):
    runs = []
    for threads in (1, 2, None):
        world = make_world(threads=threads)
        yard(world)
        for body in pile(400):
            body.position += (4.2, 0, -2)
        log = listen(world)
        world.step(45)
        runs.append((observe(world), log))
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_and_forked_children_match_a_serial_run(make_world, serial):
    busy = make_world(threads=2)
    floor()
    pile(2000)
    busy.step(10)
    inherited = [started(threads=2) for _ in range(5)]

    def run_two(scene):
        return listen_and_finish(started(threads=2)), listen_and_finish(scene)

    def in_child(pipe):
        busy.step(10)
        pipe.send((run_two(inherited[4]), busy.checksum()))

    context = multiprocessing.get_context("fork")
    pipes = [context.Pipe() for _ in range(2)]
    children = [context.Process(target=in_child, args=[theirs]) for _, theirs in pipes]
    for child in children:
        child.start()
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(run_two, inherited[:4])) == [(serial, serial)] * 4
        busy.step(10)
        for ours, _ in pipes:
            assert ours.poll(PATIENCE), "the child hangs"
            assert ours.recv() == ((serial, serial), busy.checksum())
    finally:
        for child in children:
            child.kill()
            child.join()


@pytest.mark.parametrize("call", ["snapshot", "restore", "checksum"])
def test_second_thread_is_refused_while_a_listener_runs(earth, call):
    body = ball(position=(0, 0.5, 0))
    arguments = [earth.snapshot()] if call == "restore" else []
    attempts = []
    with ThreadPoolExecutor(1) as pool:
        body.on_contact_begin(
            lambda _: attempts.append(pool.submit(getattr(earth, call), *arguments).exception())
        )
        earth.step(5)
    assert [type(error) for error in attempts] == [StateError]


@pytest.mark.skipif(sys.platform != "linux", reason="reads its memory use from /proc")
def test_endless_creation_and_disposal_leaks_nothing():
    # A new process has no freed memory in which a leak could hide.
    heard, alive, growth = in_another_process(churn, 2000, 20_000)
    assert (heard, alive) == (20_000, 0)
    assert growth < 5e6
