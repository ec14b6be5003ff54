"""Playing a viewer from a script, and switching it to another scene."""

import gc
import weakref

import pytest
from support import near
from viewer.pixels import PIXEL, cube, flat_viewer, place

from drawcall_physics import Scene, StateError, ValidationError
from drawcall_rapier import load_world


def walker(world):
    """Its cube goes at 2 m/s while Right is held."""
    viewer = flat_viewer(world, body := cube())
    viewer.on_frame(lambda _: body.set_velocity(linear=(2 * viewer.is_key_down("right"), 0, 0)))
    return viewer, body


def test_a_key_is_held_until_it_is_released(void):
    (viewer, body), presses = walker(void), []
    viewer.on_key("right", lambda: presses.append(viewer.is_key_down("right")))

    viewer.press_key("Right")
    viewer.step(30)
    viewer.release_key("right")
    viewer.release_key("right")
    viewer.step(30)

    assert (presses, void.step_count) == ([True], 60)
    assert body.position.x == near(1, 1e-4)


def test_a_held_key_counts_in_a_clip(void, opengl, tmp_path):
    viewer, body = walker(void)
    viewer.press_key("right")
    viewer.record(tmp_path / "walk.gif", seconds=0.5, fps=4)
    assert body.position.x == near(1, 0.04)  # a step's travel


def test_built_in_keys_need_no_window(void):
    (viewer, _), resets = walker(void), []
    viewer.on_reset(lambda: resets.append(void.time))
    viewer.press_key("p")
    viewer.step(3)
    assert (viewer.paused, void.step_count) == (True, 3)

    for key in "r", "h", "f12", "escape":
        viewer.press_key(key)
    assert resets == [0]


def test_mistakes_are_refused(void, make_world):
    viewer, gone = flat_viewer(void, cube()), make_world()
    gone.dispose()
    for call in viewer.press_key, viewer.release_key:
        with pytest.raises(ValidationError, match="no key 'jump'"):
            call("jump")
    with pytest.raises(ValidationError, match="count"):
        viewer.step(-1)
    with pytest.raises(TypeError, match="mouse_pull"):
        viewer.mouse_pull = "no"
    for name in "scene", "world":
        with pytest.raises(AttributeError, match=r"Call show\(scene, world\)"):
            setattr(viewer, name, getattr(viewer, name))
    with pytest.raises(StateError, match="disposed"):
        viewer.show(Scene(), gone)
    with pytest.raises(TypeError, match="scene"):
        viewer.show(None, void)
    assert viewer.world is void


def test_a_key_loads_a_saved_game(void, opengl, tmp_path):
    body, frames = cube(velocity=(1, 0, 0)), []
    viewer = flat_viewer(void, body, history=5)

    def load():
        loaded = load_world(tmp_path / "quick.world")
        viewer.show(loaded.get(body.id).parent, loaded)
        void.dispose()

    viewer.on_key("f9", load)
    viewer.on_frame(frames.append)
    viewer.step(30)
    void.save(tmp_path / "quick.world")
    viewer.step(90)
    viewer.seek(1)
    viewer.selected, eye = body, viewer.camera.eye
    viewer.camera.follow(body)

    viewer.press_key("f9")

    with viewer.world as world:
        assert (world.step_count, viewer.selected, viewer.camera.eye) == (30, None, eye)
        assert viewer.scene.children == (world.bodies[0],)
        viewer.step(31)
        assert (len(frames), place(viewer.render())) == (151, near((1, 0), PIXEL))
        with pytest.raises(ValidationError, match=r"from 0\.5 to"):
            viewer.seek(0.2)


def test_a_step_callback_may_switch_and_the_former_scene_is_let_go(make_world):
    first = make_world()
    viewer = flat_viewer(first, history=1)
    former, second = weakref.ref(viewer.scene), make_world()
    first.on_after_step(lambda _: viewer.show(Scene(), second))

    viewer.step(5)

    gc.collect()
    assert (first.step_count, second.step_count, former()) == (1, 4, None)
