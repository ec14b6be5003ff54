"""The same scene gives the same bits, however and wherever it is run."""

import multiprocessing
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import DATA, X, Y, box, floor, pile, state

from drawcall_physics import BoxCollider, PhysicsMaterial, StateError
from drawcall_rapier import RapierWorld

pytestmark = pytest.mark.slow

PATIENCE = 120  # seconds after which a thread or process counts as hung


def tumbling(count=50, **options):
    world = RapierWorld(**options)
    floor(world=world)
    pile(count, world=world)
    return world


def finish(world, steps=90):
    with world:
        world.step(steps)
        return state(world.bodies)


def run_alone():
    return finish(tumbling(500, threads=2))


def in_fork(job):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(job()))
    child.start()
    theirs.close()
    try:
        assert ours.poll(PATIENCE), "the child hangs"
        return ours.recv()
    finally:
        child.kill()
        child.join()
        ours.close()


@pytest.mark.parametrize("count", [50, 1000])
def test_thread_count_does_not_change_the_result(count):
    results = {finish(tumbling(count, threads=threads)) for threads in (1, 2, None)}
    assert len(results) == 1


def test_pile_is_sensitive_enough_to_show_a_difference():
    nudged = tumbling()
    nudged.bodies[1].apply_impulse((1e-4, 0, 0))
    others = slice(2 * 13 * 8, None)  # past the floor's and the nudged box's 13 float64s
    assert finish(nudged)[others] != finish(tumbling())[others]


def test_frame_rate_does_not_change_the_result():
    world = tumbling()
    for _ in range(144):
        world.update(1 / 144)
    assert finish(world, 30) == finish(tumbling())


def test_run_after_reset_equals_a_fresh_world():
    fresh = finish(tumbling())
    with tumbling() as world:
        for steps in (0, 1, 200):
            world.step(steps)
            world.bodies[3].apply_impulse(X)
            world.reset()
            world.step(90)
            assert state(world.bodies) == fresh


def test_run_after_edits_and_reset_equals_a_fresh_world_with_those_edits():
    def edit(world):
        bodies = world.bodies
        bodies[2].dispose()
        bodies[3].set_mass(5)
        bodies[4].set_material(PhysicsMaterial(restitution=0.5))
        bodies[5].add(BoxCollider((0.5, 0.5, 0.5), position=(0, 0.4, 0)))
        bodies[6].set_enabled(False)
        box(world=world, position=(2, 6, 2), velocity=(1, -3, 0))
        world.set_gravity((1, -8, 0))

    used, fresh = tumbling(), tumbling()
    used.step(40)
    edit(used)
    used.step(40)
    used.reset()
    edit(fresh)
    assert finish(used) == finish(fresh)


def test_reads_between_edits_do_not_change_the_result():
    def play(reading):
        world, choice = tumbling(), random.Random(3).choice

        def read(body):
            if reading:
                state([body])
                body.get_mass_properties()
                body.velocity_at(X)
                world.render_matrices(world.bodies)
                world.batch(world.bodies).get_positions()
                _ = world.stats, body.is_sleeping

        for step in range(90):
            body = choice(world.bodies[1:])
            home = body.position
            read(body)
            body.teleport(position=(0, 20, 0))
            read(body)
            body.teleport(position=home)
            if step % 10 == 0:
                late = box(world=world, position=(2, 8, 2))
                late.apply_impulse(X, point=Y)
                read(late)
                for owner in (late, body):
                    owner.add(BoxCollider((0.2, 0.2, 0.2), position=(0, 0.5, 0)))
                    read(owner)
                    owner.set_mass(2)
                    read(owner)
            world.step()
        return finish(world)

    assert play(reading=True) == play(reading=False)


def test_worlds_on_separate_threads_match_a_serial_run():
    with ThreadPoolExecutor(4) as pool:
        results = [pool.submit(run_alone) for _ in range(4)]
    assert {result.result() for result in results} == {run_alone()}


def test_world_can_be_handed_to_another_thread():
    world = tumbling()
    world.step(30)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(finish, world, 60).result() == finish(tumbling())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_child_runs_an_inherited_world_and_its_own():
    inherited = tumbling(500, threads=2)
    inherited.step(45)
    results = in_fork(lambda: (finish(inherited, 45), run_alone()))
    assert results == (finish(inherited, 45),) * 2


def test_another_interpreter_gets_the_same_result():
    program = (
        "import runpy, sys; sys.path[:0] = sys.argv[2:];"
        "print(runpy.run_path(sys.argv[1])['run_alone']().hex())"
    )
    command = [sys.executable, "-c", program, __file__, str(DATA.parent)]
    output = subprocess.check_output(command, text=True, timeout=PATIENCE)
    assert bytes.fromhex(output) == run_alone()


def during_a_solve(world, action):
    """The future of `action`, run by a second thread that can only get the GIL from a step."""
    go, interval = threading.Event(), sys.getswitchinterval()
    world.step()
    sys.setswitchinterval(PATIENCE)
    try:
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(lambda: (go.wait(), action()))
            go.set()
            for _ in range(200):
                world.step()
                if future.done():
                    return future
    finally:
        sys.setswitchinterval(interval)
    pytest.fail("stepping never released the GIL")


def test_stepping_releases_the_gil():
    with tumbling(500, threads=1, sleep=False) as world:
        assert during_a_solve(world, lambda: "ran").result() == (True, "ran")


INTRUSIONS = {
    "step": lambda world: world.step(),
    "reset": lambda world: world.reset(),
    "gravity": lambda world: world.set_gravity(Y),
    "command": lambda world: world.bodies[1].apply_impulse(X),
    "read": lambda world: world.bodies[1].get_velocity(),
    "dispose": lambda world: world.bodies[1].dispose(),
}


@pytest.mark.parametrize("intrude", INTRUSIONS.values(), ids=INTRUSIONS)
def test_second_thread_is_refused_during_a_step_and_changes_nothing(intrude):
    world = tumbling(500, threads=1, sleep=False)
    assert isinstance(during_a_solve(world, lambda: intrude(world)).exception(), StateError)
    untouched = tumbling(500, threads=1, sleep=False)
    untouched.step(world.step_count)
    assert finish(world, 5) == finish(untouched, 5)
