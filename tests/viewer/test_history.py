"""seek(). What is drawn after a step is one step behind its world."""

import gc
import sys
import tracemalloc
import weakref

import numpy as np
import pytest
from support import box, floor, near, pile
from sweeps import sweep
from viewer.pixels import BLUE, FLAT, GREEN, PIXEL, RED, cube, flat_viewer, pixel, place

from drawcall_physics import (
    BoxGeometry,
    ConeGeometry,
    Group,
    Mesh,
    Scene,
    SphereGeometry,
    ValidationError,
    Vehicle,
)
from drawcall_physics.viewer import Viewer
from drawcall_rapier.cli import main

pytestmark = pytest.mark.usefixtures("opengl")


@pytest.fixture
def world(make_world):
    """Each step moves `runner` by half a metre."""
    return make_world(gravity=(0, 0, 0), fixed_delta=0.1)


@pytest.fixture
def runner(world):
    """From the first step on, it is drawn at x = 5·time − 3.5."""
    return cube(position=(-3, 0, 0), velocity=(5, 0, 0))


def seen_at(viewer, time, color=RED):
    viewer.seek(time)
    return place(viewer.render(), color)


def at(x, y=0):
    return near((x, y), PIXEL / 2)


def assert_span(viewer, first, last):
    viewer.seek(first), viewer.seek(last)
    for beyond in first - 0.01, last + 0.01:
        with pytest.raises(ValidationError, match=f"from {first:g} to {last:g} s"):
            viewer.seek(beyond)
    viewer.seek(None)


def test_it_pauses_shows_the_nearest_step_and_leaves_the_world_alone(world, runner):
    viewer = flat_viewer(world, runner, history=5)
    for _ in range(7):
        world.update(0.15)  # frames that fall between steps
    before = world.snapshot()

    for time, x in (0.5, -1), (0, -3), (0.94, 1), (0.26, -2), (1, 1.5):
        assert seen_at(viewer, time) == at(x)

    assert (viewer.paused, world.snapshot()) == (True, before)
    assert (seen_at(viewer, None), viewer.paused) == (at(1.75), True)
    viewer.seek(0.2)
    viewer.paused = False
    assert place(viewer.render()) == at(1.75)


def test_record_starts_with_the_viewer_and_keeps_its_length(world, runner):
    world.step(2)
    viewer = flat_viewer(world, runner, history=0.5)
    world.step(3)
    assert_span(viewer, 0.2, 0.5)
    assert seen_at(viewer, 0.3) == at(-2)

    world.step(7)

    assert place(viewer.render()) == at(-2)  # it stays, though it has left the record
    assert_span(viewer, 0.7, 1.2)
    assert seen_at(viewer, 0.7) == at(0)


def test_bad_times_and_lengths_are_refused(world):
    viewer = flat_viewer(world)
    with pytest.raises(ValidationError, match="Pass history="):
        viewer.seek(0)
    viewer.seek(None)
    assert not viewer.paused
    for bad, error in (-1, ValidationError), (np.nan, ValidationError), ("1", TypeError):
        with pytest.raises(error, match="history"):
            flat_viewer(world, history=bad)
        with pytest.raises(error, match="time"):
            flat_viewer(world, history=1).seek(bad)


def test_bodies_are_shown_as_they_were(world, runner):
    viewer = flat_viewer(world, runner, history=5)
    world.step(2)
    runner.children[0].color = GREEN
    world.step(2)
    runner.parent.add(cube(BLUE, position=(0, 2, 0)))
    runner.dispose()
    world.step()

    def all_seen_at(time):
        return [seen_at(viewer, time, color) for color in (RED, GREEN, BLUE)]

    assert all_seen_at(0.2) == [at(-2.5), None, None]
    assert all_seen_at(0.4) == [None, at(-1.5), None]
    assert all_seen_at(0.5) == [None, None, at(0, 2)]


@sweep(2)
def test_each_past_picture_is_the_one_that_was_drawn(world, draw):
    rng, scene = draw.rng, Scene()
    cells = [(x, y, 0) for x in range(-3, 4, 2) for y in (-2, 0, 2)]
    bodies = [box((0.8, 0.8, 0.8), position=cell, spin=rng.normal(size=3)) for cell in cells]
    scene.add(*bodies)
    viewer, pictures = Viewer(scene, world, **FLAT, history=1.2), []

    def edit(index):
        body = bodies[index]
        collider, *meshes = body.children
        match rng.integers(5), meshes:
            case 0, _:
                body.dispose()
                bodies[index] = box((0.5, 0.9, 0.5), position=cells[index], spin=(0, 0, index % 2))
                scene.add(bodies[index])
            case 1, _:
                body.visible = not body.visible
            case 2, []:
                collider.resize(size=rng.uniform(0.3, 1, 3))
            case _, []:
                body.add(Mesh((ConeGeometry(0.4, 1), SphereGeometry(0.5))[rng.integers(2)]))
            case 2, [mesh]:
                mesh.position = rng.uniform(-0.2, 0.2, 3)
            case 3, [mesh]:
                mesh.color = *rng.random(3), rng.choice((0.5, 1))
            case 4, [mesh]:
                body.remove(mesh)

    for _ in range(20):
        for index in rng.choice(12, rng.integers(5)):
            edit(index)
        world.step()
        pictures.append(viewer.render())

    for step in rng.permutation(range(8, 21)):
        viewer.seek(step / 10)
        assert np.array_equal(viewer.render(), pictures[step - 1])


def test_collider_that_is_resized_while_nothing_is_drawn_is_recorded(world):
    body = box()
    viewer = flat_viewer(world, body, history=1)
    world.step()
    body.children[0].resize(size=(4, 1, 1))
    world.step()

    for time, is_wide in (0.1, False), (0.2, True):
        viewer.seek(time)
        assert (viewer.pick(*pixel(1.5, 0)) is not None) == is_wide


@pytest.mark.parametrize("looks_at_once", [False, True])
@pytest.mark.parametrize("call", ["reset", "restore", "end_play"])
def test_going_back_clears_it(world, runner, call, looks_at_once):
    viewer = flat_viewer(world, runner, history=5)
    world.begin_play()
    world.step(2)
    arguments, start = ([world.snapshot()], 0.2) if call == "restore" else ([], 0)
    world.step(4)
    viewer.seek(0.5)

    getattr(world, call)(*arguments)

    if looks_at_once:
        assert place(viewer.render())[0] < -2
        assert_span(viewer, start, start)
    runner.set_velocity(linear=(0, 2, 0))
    world.step(8)  # past where it was
    assert place(viewer.render()) == at(5 * start - 3, 1.4)
    assert_span(viewer, start, round(start + 0.8, 1))
    assert seen_at(viewer, start + 0.3) == at(5 * start - 3, 0.4)


def test_it_stays_right_when_the_origin_is_shifted(world, runner):
    viewer = flat_viewer(world, runner, cube(GREEN, position=(0, 2, 0), type="static"), history=5)
    world.step(3)
    world.shift_origin((1000, -20, 7))
    world.step(3)
    viewer.seek(0.2)
    world.shift_origin((-30, 1, 0))

    assert place(viewer.render()) == at(-2.5)
    for time, x in (0.3, -2), (0.4, -1.5), (0.6, -0.5):
        assert (seen_at(viewer, time), seen_at(viewer, time, GREEN)) == (at(x), at(0, 2))
    assert viewer.pick(*pixel(0, 2)).point == near((-970, 21, -6.5))


def test_picking_and_the_highlight_go_by_the_past_picture(world, runner):
    wall, gone = box((9, 9, 1), position=(0, 0, -5)), cube(GREEN, position=(0, 2, 0))
    viewer = flat_viewer(world, runner, wall, gone, history=5)
    world.step(10)
    gone.dispose()

    viewer.seek(0.3)

    hit = viewer.pick(*pixel(-2, 0))
    assert (hit.body, hit.point) == (runner, near((-2, 0, 0.5)))
    assert viewer.pick(*pixel(1.5, 0)).body is wall
    assert viewer.pick(*pixel(0, 2)) is None  # a disposed body still hides the wall
    viewer.selected = runner
    red, green, blue = viewer.render()[60, 40].astype(int)
    assert min(green, blue) > red + 60


def test_debug_lines_of_the_present_stay_out_of_the_past(world, runner):
    viewer = flat_viewer(world, runner, history=5)
    world.step(2)
    plain = viewer.render()
    world.step(5)
    viewer.debug = True

    viewer.seek(0.2)

    assert np.array_equal(viewer.render(), plain)
    viewer.seek(None)
    assert viewer.render().mean() < plain.mean() / 1.5


@pytest.mark.parametrize("followed", ["body", "mesh", "plain node"])
def test_camera_follows_and_frames_a_node_where_it_was(world, runner, followed):
    runner.add(Group())
    viewer = flat_viewer(world, runner, history=5)
    viewer.camera.follow([runner, *runner.children][["body", "mesh", "plain node"].index(followed)])
    world.step(30)

    assert seen_at(viewer, 0.3) == at(0)
    viewer.camera.frame()
    assert viewer.camera.target == near((-2, 0, 0))


def test_recording_a_clip_returns_to_the_present_and_adds_to_the_record(world, runner, tmp_path):
    viewer = flat_viewer(world, runner, history=5)
    world.step(3)
    viewer.seek(0.1)

    viewer.record(tmp_path / "clip.gif", 0.4, fps=5)

    assert (place(viewer.render()), seen_at(viewer, 0.5)) == (at(0), at(-1))


def test_it_does_not_change_the_run(make_world):
    def checksum(history):
        world = make_world()
        _viewer = flat_viewer(world, floor(), *pile(30), history=history)
        for _ in range(40):
            world.update(0.03)
        return world.checksum()

    assert checksum(1) == checksum(0)


def python_lines_of_a_step(world):
    lines = []

    def trace(frame, event, argument):
        lines.append(event)
        return trace

    previous = sys.gettrace()
    gc.disable()
    sys.settrace(trace)
    try:
        world.step()
    finally:
        sys.settrace(previous)
        gc.enable()
    return len(lines)


def test_no_history_costs_nothing_and_nor_does_a_dropped_one(world, runner):
    world.step()
    bare = python_lines_of_a_step(world)
    viewer = flat_viewer(world, runner)
    assert python_lines_of_a_step(world) == bare
    viewer = flat_viewer(world, runner, history=5)
    assert python_lines_of_a_step(world) > bare

    del viewer  # with no garbage collection
    python_lines_of_a_step(world)

    assert python_lines_of_a_step(world) == bare


def test_a_viewer_that_its_own_callback_holds_is_freed(world, runner):
    viewer = flat_viewer(world, runner, history=5)
    viewer.on_frame(lambda _, viewer=viewer: None)
    camera = weakref.ref(viewer.camera)
    world.step()

    del viewer
    gc.collect()

    assert camera() is None


def test_it_runs_no_python_per_body(make_world):
    def lines(count):
        world = make_world(gravity=(0, 0, 0))
        bodies = [cube(position=(2 * i, 0, 0), velocity=(0, 1, 0)) for i in range(count)]
        _viewer = flat_viewer(world, *bodies, history=5)
        world.step(3)
        plain = python_lines_of_a_step(world)
        bodies[0].children[0].color = GREEN
        return plain, python_lines_of_a_step(world)

    lines(2)  # which imports
    assert lines(300) == lines(3)


def bytes_kept(work):
    tracemalloc.start()
    try:
        work()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_it_stores_what_changed_and_not_what_stood_still(world, runner):
    still = [Mesh(BoxGeometry(), position=(i, 9, 0)) for i in range(2000)]
    _viewer = flat_viewer(world, runner, *still, history=60)

    def work():
        for step in range(200):
            still[0].visible = step % 2 == 0  # which renumbers the rows that are drawn
            world.step()

    assert bytes_kept(work) < 2_000_000  # all the matrices of all steps are 25 MB


@pytest.mark.slow
def test_oldest_steps_go_at_256_megabytes(world):
    mesh, size = Mesh(BoxGeometry()), 2048 * 2048 * 4
    viewer = flat_viewer(world, mesh, history=60)

    def work():
        for _ in range(30):
            mesh.texture = np.zeros((2048, 2048, 4), np.uint8)
            world.step()

    assert bytes_kept(work) < 256_000_000 + size
    assert_span(viewer, 3 - 256_000_000 // size / 10, 3)


def test_camera_chases_a_past_car_by_its_body_and_not_by_a_turning_wheel(earth):
    car = Vehicle("hatchback").add(Mesh(BoxGeometry()))
    car.wheels[0].add(Mesh(BoxGeometry()))
    viewer = flat_viewer(earth, earth.bodies[0], car, history=5)
    viewer.camera.follow(car, chase=True)
    car.set_input(throttle=1, steering=0.2)
    earth.step(60)
    viewer.render()
    eye = viewer.camera.eye
    earth.step(50)

    viewer.seek(1)
    viewer.render()

    assert viewer.camera.eye == near(eye)


def test_the_view_command_keeps_ten_seconds(models, monkeypatch):
    def run(viewer):
        viewer.pick(640, 360).body.world.step(12 * 60)
        assert_span(viewer, 2, 12)

    monkeypatch.setattr(Viewer, "run", run)

    assert main(["view", str(models / "step.stl")]) == 0
