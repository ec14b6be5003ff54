"""Plays the tutorial's game by its keys. Run as a script, it redraws the page's picture."""

import re
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from drawcall_physics.viewer import Viewer

PAGE = Path(__file__).resolve().parents[2] / "docs" / "tutorial.md"


class Player(Viewer):
    """A viewer that opens no window, and that the tests play."""

    def run(self):
        pass

    def tap(self, key):
        self.press_key(key)
        self.release_key(key)

    def hold(self, *keys, until, timeout=10):
        for key in "left", "right", "up", "down":
            (self.press_key if key in keys else self.release_key)(key)
        for _ in range(round(timeout / self.world.fixed_delta)):
            if until():
                return
            self.step()
        pytest.fail(f"holding {keys} led nowhere in {timeout} s")

    def wait(self, seconds):
        end = self.world.time + seconds
        self.hold(until=lambda: self.world.time >= end, timeout=seconds + 1)


def start_game():
    names = {}
    with patch("drawcall_physics.viewer.Viewer", Player):
        for code in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
            exec(code, names)
    return SimpleNamespace(**names)


@pytest.fixture
def game(physics_world):
    game = start_game()
    with game.world:
        yield game


def is_lowered(game):
    return game.hinge.get_state().position < 0.02


def lower_the_bridge(game):
    player, hero = game.viewer, game.hero
    player.wait(1)
    player.hold("right", until=lambda: hero.position.x > -6.05)
    player.hold("up", until=lambda: game.crate.position.z < -1.8)
    player.hold("down", until=lambda: hero.position.z > 0)
    player.hold(until=lambda: is_lowered(game))


def win(game):
    player, hero = game.viewer, game.hero
    lower_the_bridge(game)
    player.hold("right", until=lambda: hero.position.x > 2.4)
    player.hold(until=lambda: game.bar.forward.x > 0.99)  # the bar lies across the way
    player.hold("right", until=lambda: hero.position.x > 3.2)
    while game.gem.visible:
        assert game.world.time < 30
        if hero.distance_to(game.bar) < 0.9:
            player.tap("space")
        player.step()


def test_the_game_can_be_won_and_played_again(game):
    win(game)
    first = game.viewer.status
    assert first.startswith("You won")

    game.viewer.tap("r")
    game.viewer.wait(2)
    assert game.gem.visible
    assert game.viewer.status.startswith("Take the gem")
    assert game.hinge.get_state().position > 1.1

    win(game)
    assert game.viewer.status.startswith("You won")


@pytest.mark.parametrize("z", [0, 2], ids=["at the bridge", "beside it"])
def test_the_gap_is_too_wide_to_jump(game, z):
    player, hero = game.viewer, game.hero
    player.hold("right", until=lambda: hero.position.x > -4)
    player.hold("up", until=lambda: hero.position.z <= z)
    player.hold("right", until=lambda: hero.position.x > -2)
    player.tap("space")
    player.hold("right", until=lambda: hero.position.y > 1)

    player.hold("right", until=lambda: player.status.startswith("Splash"))


def test_the_bridge_rises_when_the_player_steps_off_the_plate(game):
    player, hero = game.viewer, game.hero
    player.hold("up", until=lambda: hero.position.z < -2.5)
    player.hold("right", until=lambda: hero.position.x > -6)
    player.hold(until=lambda: is_lowered(game))

    player.hold("right", until=lambda: hero.position.x > -3)
    player.wait(2)
    assert game.hinge.get_state().position > 1


if __name__ == "__main__":
    from PIL import Image

    played = start_game()
    lower_the_bridge(played)
    played.viewer.hold("right", until=lambda: played.hero.position.x > 0)
    picture = Image.fromarray(played.viewer.render()).resize((960, 540), Image.Resampling.LANCZOS)
    picture.crop((0, 100, 960, 460)).save(PAGE.parent / "images" / "tutorial.jpg", quality=90)
