"""Each scene obeys its law in each setting, and after each passage."""

import math
from functools import cache

import pytest
from combinations.passages import EXACT, FAITHFUL, LEAD
from combinations.scenes import SCENES
from combinations.trials import FAR, Trial
from support import near
from sweeps import Draw, sweep

from drawcall_rapier import setup_world

SETTINGS = {
    "far": {"position": FAR},
    "z_up": {"up": "z"},
    "30_hz": {"rate": 30},
    "144_hz": {"rate": 144},
}
# Where a passage has the most to get wrong.
AWKWARD = {"position": (40, -20, 30), "up": "z", "heading": 1}


def each(name, values):
    return pytest.mark.parametrize(name, values, ids=lambda value: value.__name__)


pytestmark = each("scene", SCENES)


@sweep(2)
def test_law_holds(make_world, scene, draw):
    Trial(scene(draw), make_world, heading=draw(0, 0, math.tau)).assert_law()


@pytest.mark.parametrize("setting", SETTINGS)
def test_law_holds_in_any_setting(make_world, scene, setting):
    Trial(scene(Draw(0)), make_world, **SETTINGS[setting]).assert_law()


def ending(scene, make_world, passage=None, folder=None):
    trial = Trial(scene(Draw(0)), make_world, position=FAR)
    trial.run(LEAD)
    if passage:
        passage(trial, folder)
    with trial.world:
        trial.assert_law(LEAD)
        return trial.fingerprint()


@cache
def undisturbed_ending(scene):
    return ending(scene, setup_world)


@each("passage", EXACT)
def test_future_is_the_same(make_world, tmp_path, scene, passage):
    assert ending(scene, make_world, passage, tmp_path) == undisturbed_ending(scene)


@each("passage", FAITHFUL)
def test_motion_and_law_outlast(make_world, tmp_path, scene, passage):
    trial = Trial(scene(Draw(0)), make_world, **AWKWARD)
    trial.run(LEAD)
    before = trial.motion()
    passage(trial, tmp_path)
    # Particles are read as float32, which has steps of 2 mm at 20 km.
    assert trial.motion() == near(before, 0.002)
    trial.assert_law(LEAD)


def test_play_that_disposes_all_is_repeated_by_the_next(make_world, scene):
    trial = Trial(scene(Draw(0)), make_world)
    world, endings = trial.world, []
    for _ in range(2):
        world.begin_play()
        trial.assert_law()
        endings.append(trial.fingerprint())
        for node in trial.stage.children:
            node.dispose()
            world.step()
        assert world.bodies == world.joints == world.deformables == world.attachments == ()
        world.end_play()
    assert endings[0] == endings[1]
