"""The history in a real window: its keys and its bar."""

import numpy as np
import pytest
from PIL import Image
from support import near
from viewer.windows import APP, HEIGHT, WIDTH, middle_of

pytestmark = pytest.mark.slow


@pytest.fixture
def replay(start):
    return start(APP.with_name("replay_app.py"), "replay")


def wait_for_step(window, step):
    """The cube is drawn a step behind, at 40 pixels a metre, and the knob on a track of 440."""

    def is_shown():
        picture = window.picture()
        knob = np.flatnonzero(picture[-12].min(axis=1) > 250)
        column = WIDTH / 2 + 40 * (max(step - 1, 0) - 4)
        is_there = middle_of(picture[:250], 0) == near((column, HEIGHT / 2), 1)
        return is_there and knob.size and knob.mean() == near(20 + 440 * step / 8, 1)

    window.wait_for(is_shown)


def test_comma_and_full_stop_move_by_a_step_within_the_record(replay):
    wait_for_step(replay, 8)
    for keys, step in (",,,", 5), (".", 6), ("," * 9, 0), ("..", 2), ("." * 9, 8), (",", 7):
        replay.press(*({",": "comma", ".": "period"}[key] for key in keys))
        wait_for_step(replay, step)
    assert replay.state().steps == 8

    replay.press("n")
    replay.wait_for(lambda: middle_of(replay.picture()[:250], 0) == near((400, HEIGHT / 2), 1))
    replay.press("p", "comma")
    assert replay.state().paused


def test_bar_is_dragged_and_the_past_can_be_selected_but_not_pulled(replay):
    def move(column, row, *words):
        replay.xdotool("mousemove", "--window", replay.id, column, row, *words)

    move(20 + 440 * 6 // 8, HEIGHT - 12, "mousedown", 1)
    wait_for_step(replay, 6)
    for column, step in (600, 8), (0, 0), (20 + 440 * 3 // 8 + 20, 3):
        move(column, 100)  # the drag goes on above the bar
        wait_for_step(replay, step)
    replay.xdotool("mouseup", 1)

    move(WIDTH // 2 - 80, HEIGHT // 2, "mousedown", 1)
    assert replay.state().joints == 0
    replay.xdotool("mouseup", 1)
    state = replay.state()
    assert (state.selected, state.steps, state.cube) == (True, 8, near((4, 0, 0)))

    def rows_of_text():
        return (replay.picture()[200:-24, -16].max(axis=1) < 120).sum() // 15

    replay.wait_for(lambda: rows_of_text() == 2)  # its path, and that no more is known
    replay.press(*["period"] * 5)
    replay.wait_for(lambda: rows_of_text() >= 7)


def test_g_switches_the_chosen_layers_and_pictures_are_made_during_a_run(replay, tmp_path):
    replay.press("1", "g")
    assert replay.state().debug is False
    replay.press("g")
    assert replay.state().debug == ["velocities"]

    replay.press("g")
    replay.xdotool("windowsize", replay.id, 300, 200)
    replay.wait_for(lambda: replay.state().shape == [200, 300, 3])
    replay.press("2")
    assert replay.state().steps == 10
    with Image.open(tmp_path / "clip.gif") as clip:
        assert (clip.size, clip.n_frames) == ((300, 200), 2)
    place = 150 + 4 * 200 / 9, 100
    replay.wait_for(lambda: middle_of(replay.picture()[:130, :300], 0) == near(place, 1))
    replay.press("Escape")
    assert replay.ending() == (0, "")
