"""The keyboard in a real window."""

import pytest
from viewer.windows import EXAMPLES

pytestmark = pytest.mark.slow


def test_keys_pause_step_and_slow_the_world(window):
    window.press("p")
    paused = window.state()
    later = window.wait_for(lambda: (now := window.state()).clock > paused.clock + 0.2 and now)
    assert (later.paused, later.steps, later.frames) == (True, paused.steps, paused.frames)

    window.press("n", "n", "n")
    stepped = window.state()
    assert (stepped.steps, stepped.frames) == (paused.steps + 3, paused.frames + 3)

    window.press("t", "p")
    slow = window.wait_for(lambda: (now := window.state()).time > stepped.time + 0.2 and now)
    assert slow.time - stepped.time < 0.5 * (slow.clock - stepped.clock)  # a fifth, at any load


def test_app_receives_its_own_keys_and_may_take_a_built_in_one(window):
    window.xdotool("key", "space", "keydown", "w")
    assert (window.state().presses, window.state().held) == (1, True)

    window.xdotool("keyup", "w", "key", "6", "p")
    state = window.state()
    assert (state.presses, state.held, state.paused) == (2, False, False)


# By their codes on Xvfb's keyboard, because xdotool works Shift by itself for a key that it names.
SHIFT, EQUAL = 50, 21
CODES = {"0": 19, "minus": 20, "tab": 23, "lalt": 64, "a": 38, "slash": 61}


def test_a_key_is_the_same_key_under_shift(window):
    for name, code in CODES.items():
        window.xdotool("keydown", code, "keydown", SHIFT, "keyup", code, "keyup", SHIFT)
        assert window.state().down == []

        window.xdotool("keydown", SHIFT, "keydown", code, "keyup", SHIFT)
        down = window.state().down
        window.xdotool("keyup", code)
        assert (down, window.state().down) == ([name], [])

    assert window.state().heard == [name for name in CODES for _ in range(2)]


def test_a_key_is_also_received_as_what_it_types(window):
    window.xdotool("keydown", SHIFT, "keydown", EQUAL, "keyup", SHIFT, "keyup", EQUAL)

    assert (window.state().heard, window.state().down) == (["equal", "plus"], [])


def test_a_key_that_was_let_go_in_another_window_is_received_again(window, start):
    window.xdotool("keydown", "a")
    start(EXAMPLES / "door.py", ".*[Dd]oor.*")
    window.xdotool("keyup", "a", "windowfocus", "--sync", window.id, "key", "a")

    assert window.state().heard == ["a", "a"]


def test_a_loaded_game_runs_in_the_same_window(window):
    before = window.state()
    window.press("F9")
    loaded = window.state()
    window.wait_for(lambda: window.state().steps > loaded.steps + 5)

    window.press("space")
    assert (window.state().presses, window.state().eye) == (1, before.eye)
    assert window.xdotool("search", "--name", "^under test$").split() == [window.id]
