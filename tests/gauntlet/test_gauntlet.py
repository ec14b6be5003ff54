"""A few hundred scenes of the gauntlet. `make gauntlet` runs as many as you ask for."""

import numpy as np
import pytest
from gauntlet.families import FAMILIES
from gauntlet.scenes import judge
from gauntlet.things import any_thing
from gauntlet.trial import Broken, Trial
from numpy.random import default_rng
from samples import outside, outside_file

pytestmark = pytest.mark.slow

SCENES = dict.fromkeys(FAMILIES, 40) | {"pour": 4, "drive": 20, "ferry": 20, "drape": 16}
REAL_PARTS = {"models/featuretype.STL": 5 * 0.0254, "more/models/idler_riser.STL": 2.953 * 0.0254}


def assert_all_lawful(family, count, meshes=()):
    failures = [judge(family, 0, number, meshes) for number in range(count)]
    assert not any(failures), "\n".join(filter(None, failures))


@pytest.mark.parametrize("family", sorted(SCENES))
def test_random_scenes_keep_their_laws(family):
    assert_all_lawful(family, SCENES[family])


@pytest.mark.parametrize(
    ("family", "seed", "number"),
    [
        pytest.param("terrain", 101, 46, id="disc on a ridge"),
        pytest.param("throw", 101, 46, id="half a turn in each step"),
        pytest.param("throw", 8, 9, id="whirling cone"),
        pytest.param("pen", 7, 415, id="spinning bounce"),
    ],
)
def test_rare_scenes_keep_their_laws(family, seed, number):
    assert judge(family, seed, number) is None


@outside
@pytest.mark.parametrize(("family", "count"), [("part", 60), ("pour", 3)])
def test_real_parts_keep_their_laws(family, count):
    assert_all_lawful(family, count, [(outside_file(n), size) for n, size in REAL_PARTS.items()])


@pytest.mark.parametrize(
    ("law", "meddle"),
    [
        ("hangs", lambda body: body.teleport(position=(0, 1000, 0))),
        ("energy", lambda body: body.set_velocity(linear=(0, 200, 0))),
    ],
)
def test_the_laws_of_every_scene_can_be_broken(gravity, law, meddle):
    trial = Trial(gravity, default_rng(0), [])
    body = trial.add(any_thing(trial.rng), (0, 1000, 0))
    gravity.on_after_step(lambda delta: meddle(body))
    with pytest.raises(Broken, match=law):
        list(trial.run(1))


@pytest.mark.parametrize(
    ("law", "meddle"),
    [
        ("gains", lambda car: car.apply_impulse(car.forward * car.mass * 0.2)),
        ("enters", lambda car: car.teleport(position=car.position - (0, 0.3, 0))),
        ("creeps", lambda car: car.brake and car.teleport(position=car.position + (0.001, 0, 0))),
        ("sticks", lambda car: car.throttle and car.set_input(brake=1)),
    ],
)
def test_the_laws_of_cars_can_be_broken(gravity, law, meddle):
    gravity.on_after_step(lambda delta: meddle(gravity.bodies[-1]))
    with pytest.raises(Broken, match=law):
        FAMILIES["drive"](Trial(gravity, default_rng(0), []))


@pytest.mark.parametrize(
    ("law", "meddle"),
    [
        ("passes", lambda node: node.set_positions(node.get_positions() - np.float32((0, 9, 0)))),
        ("explodes", lambda node: node.set_positions(node.get_positions() * np.float32((9, 1, 9)))),
        ("energy", lambda node: node.set_velocities((0, 50, 0))),
    ],
)
def test_the_laws_of_deformables_can_be_broken(gravity, law, meddle):
    gravity.on_after_step(lambda delta: meddle(gravity.deformables[0]))
    with pytest.raises(Broken, match=law):
        FAMILIES["drape"](Trial(gravity, default_rng(0), []))


def test_a_failure_is_one_line_that_replays_it(monkeypatch):
    def sinks(trial):
        raise Broken(f"sunk by {trial.rng.random()}")

    monkeypatch.setitem(FAMILIES, "drop", sinks)
    line = judge("drop", 7, 12)
    assert line.startswith('make gauntlet ARGS="drop --seed 7 --only 12"  # sunk by')
    assert line == judge("drop", 7, 12) != judge("drop", 7, 13)
