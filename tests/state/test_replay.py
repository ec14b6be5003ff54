"""A restored world goes on exactly as the one that took the snapshot, events included."""

import pytest
from state.rigs import finish, in_another_process, listen, observe, resume, yard
from support import X, box, floor, pile

from drawcall_rapier import RapierWorld

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def first_run():
    """A yard's snapshot at step 90, and the end and the events that followed it."""
    with RapierWorld() as world:
        scene = yard(world)
        log = listen(world)
        world.step(90)
        snapshot = world.snapshot()
        log.clear()
        return snapshot, (finish(scene), list(log))


def test_the_yard_sends_every_kind_of_event(first_run):
    _, (_, events) = first_run
    kinds = "enter exit contact_begin contact_stay contact_end break sleep wake"
    assert {name for name, *_ in events} == {f"on_{kind}" for kind in kinds.split()}


def test_restored_world_repeats_its_run_again_and_again(gravity):
    scene = yard(gravity)
    log = listen(gravity)
    gravity.step(90)
    snapshot, then = gravity.snapshot(), observe(gravity)
    assert isinstance(snapshot, bytes)
    assert scene.find("box0").position.x > 2.2  # the pusher has hit the stack
    log.clear()
    end, events = finish(scene), log.take()
    for _ in range(2):
        assert scene.find("hook").broken
        gravity.restore(snapshot)
        assert log == []
        assert observe(gravity) == then
        assert (finish(scene), log.take()) == (end, events)


def test_world_that_was_never_updated_takes_over(first_run):
    snapshot, expected = first_run
    assert resume(snapshot) == expected


def test_another_process_takes_over(first_run):
    snapshot, expected = first_run
    assert in_another_process(resume, snapshot) == expected


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("steps", [0, 40, 200])
def test_world_with_a_past_and_threads_of_its_own_takes_over(make_world, first_run, steps, threads):
    snapshot, expected = first_run
    world = make_world(threads=threads)
    scene = yard(world)
    log = listen(world)
    scene.find("lamp").apply_impulse((0, -100, 0))
    scene.find("sleeper").set_mass(7)
    world.step(steps)
    log.clear()
    world.restore(snapshot)
    assert (finish(scene), log) == expected


def test_taking_snapshots_changes_nothing(gravity, first_run):
    scene = yard(gravity)
    log = listen(gravity)
    gravity.on_before_step(lambda _: gravity.snapshot())
    gravity.on_after_step(lambda _: gravity.snapshot())
    scene.find("goal").on_enter(lambda _: gravity.snapshot())
    gravity.step(90)
    log.clear()
    assert (finish(scene), log) == first_run[1]


def test_run_is_the_same_without_any_snapshot(gravity, first_run):
    scene = yard(gravity)
    listen(gravity)
    gravity.step(90)
    assert finish(scene) == first_run[1][0]


def test_restoring_after_every_step_changes_nothing(gravity):
    scene = yard(gravity)
    log = listen(gravity)
    start = gravity.snapshot()
    gravity.step(120)
    expected = observe(gravity), log.take()
    gravity.restore(start)
    for _ in range(120):
        gravity.step()
        gravity.restore(gravity.snapshot())
    assert (observe(gravity), log) == expected
    assert scene.find("sleeper").is_sleeping


def test_snapshots_restore_in_any_order(gravity):
    yard(gravity)
    moments = []
    for _ in range(5):
        moments.append((gravity.snapshot(), observe(gravity)))
        gravity.step(30)
    for index in (3, 0, 2, 2, 1):
        gravity.restore(moments[index][0])
        assert observe(gravity) == moments[index][1]
        gravity.step(30)
        assert observe(gravity) == moments[index + 1][1]


def test_snapshot_from_an_after_step_callback_resumes_with_the_next_step(gravity, first_run):
    yard(gravity)
    listen(gravity)
    taken = []
    gravity.on_after_step(lambda _: taken.append(gravity.snapshot()))
    gravity.step(100)
    assert resume(taken[89]) == first_run[1]


def test_snapshot_from_a_before_step_callback_resumes_with_that_step(gravity, first_run):
    yard(gravity)
    listen(gravity)
    taken = []
    gravity.on_before_step(lambda _: taken.append(gravity.snapshot()))
    gravity.step(100)
    assert resume(taken[90]) == first_run[1]


def test_snapshot_from_a_listener_holds_the_step_that_sent_the_event(gravity):
    scene = yard(gravity)
    taken = []
    scene.find("goal").on_enter(lambda _: taken.append((gravity.snapshot(), gravity.step_count)))
    end = finish(scene)
    snapshot, step = taken[0]
    gravity.restore(snapshot)
    assert gravity.step_count == step
    assert scene.find("goal").get_overlapping_bodies() != []
    assert finish(scene) == end


@pytest.mark.parametrize("threads", [1, 2])
def test_large_pile_with_a_bullet_repeats(make_world, threads):
    world = make_world(threads=threads)
    floor()
    pile(500)
    box((0.1, 0.1, 0.1), position=(-100, 3, 3), velocity=(200, 0, 0), ccd=True)
    world.step(25)
    snapshot = world.snapshot()
    world.step(40)
    end = world.checksum()
    world.bodies[7].apply_impulse(X)
    world.restore(snapshot)
    world.step(40)
    assert world.checksum() == end


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_any_buffer_restores(space, kind):
    body = box(velocity=X)
    snapshot = space.snapshot()
    space.step(10)
    space.restore(kind(snapshot))
    assert body.position.x == 0


def test_empty_world_restores(space):
    space.step(3)
    snapshot = space.snapshot()
    space.step(3)
    space.restore(snapshot)
    assert space.step_count == 3
