"""The mirror into other engines: easy scenes keep their laws there, and broken ones do not."""

import sys
from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from gauntlet import things
from gauntlet.compare import compare
from gauntlet.families import FAMILIES, comes_to_rest
from gauntlet.mirror import PeerTrial
from gauntlet.peers import load
from gauntlet.peers.base import State
from gauntlet.scenes import judge
from gauntlet.trial import Broken, G, speed
from numpy.random import default_rng

from drawcall_physics import BoxCollider, PhysicsMaterial, RigidBody

pytestmark = pytest.mark.slow


@pytest.fixture(params=["panda3d", "mujoco"])
def engine(request):
    pytest.importorskip(request.param)
    return request.param


@pytest.fixture
def trial(gravity, engine):
    return PeerTrial(gravity, default_rng(0), load(engine))


def add_floor(**options):
    RigidBody(type="static", **options).add(BoxCollider((20, 1, 20), position=(0, -0.5, 0)))


@pytest.mark.parametrize(
    "make",
    [
        lambda: things.box(0.4, 0.6, 0.8),
        lambda: things.ball(0.3),
        lambda: things.capsule(0.2, 0.6),
        lambda: things.cylinder(0.3, 0.4),
        lambda: things.hull("off centre", things.box(0.4, 0.6, 0.8).corners + (0.3, 0.2, 0.1)),
    ],
    ids=["box", "ball", "capsule", "cylinder", "hull"],
)
def test_a_short_drop_comes_to_rest(trial, make):
    add_floor()
    thing = make()
    comes_to_rest(trial, trial.add(thing, (0, 0.6, 0), things.about_y(1)), thing, 4)
    assert trial.time > 0.5
    assert trial.world.step_count == 0


def test_friction_is_the_scenes(trial):
    material = PhysicsMaterial(friction=0.2)
    add_floor(material=material)
    body = trial.add(things.box(1, 0.2, 1), (0, 0.1, 0), velocity=(3, 0, 0), material=material)
    deque(trial.run(1), maxlen=0)
    assert speed(body) == pytest.approx(3 - 0.2 * G, abs=0.1)


def test_flight_is_not_damped(trial):
    body = trial.add(things.ball(0.5), (0, 50, 0), (0.5,) * 4, (3, 0, 4), (1, 2, 3))
    deque(trial.run(2), maxlen=0)
    assert np.ravel(body.get_velocity()) == pytest.approx((3, -2 * G, 4, 1, 2, 3), abs=0.001)


def test_a_height_field_is_the_same_surface(trial):
    """Only one corner is raised, so that a mirrored field or the other diagonal would slope."""
    heights = np.ones((2, 2))
    heights[1, 1] = 5
    RigidBody(type="static").add(things.ground_of("height field", heights, 12))
    bodies = [trial.add(things.ball(0.3), (x, 1.3, z)) for x, z in [(-4, 2), (2, -4), (-1, -1)]]
    deque(trial.run(1), maxlen=0)
    assert [body.position.y for body in bodies] == pytest.approx([1.3] * 3, abs=0.01)
    assert max(map(speed, bodies)) < 0.01


@pytest.mark.parametrize(("family", "number"), [("chain", 0), ("chain", 2), ("upright", 2)])
def test_easy_scenes_keep_their_laws(engine, family, number):
    assert judge(family, 1, number, engine=engine) is None


@pytest.mark.parametrize(
    ("family", "law", "meddle"),
    [
        ("stack", "height", lambda scene: replace(scene, solids=scene.moving)),
        ("chain", "gapes|stretches", lambda scene: replace(scene, joints=[])),
    ],
)
def test_broken_scenes_fail(trial, family, law, meddle):
    trial.rng, make_peer = default_rng(2), trial.make_peer
    trial.make_peer = lambda scene: make_peer(meddle(scene))
    with pytest.raises(Broken, match=law):
        FAMILIES[family](trial)


def test_the_laws_see_what_the_peer_reports(gravity):
    class Scripted:
        def __init__(self, scene):
            script = [((0, 1, 0), True), ((0, 2, 0), False), ((0, np.nan, 0), False)]
            self.states = (State(at, things.UNTURNED, is_sleeping=still) for at, still in script)

        def step(self):
            return [next(self.states)]

    trial = PeerTrial(gravity, default_rng(0), Scripted)
    body = trial.add(things.ball(0.5), (0, 9, 0))
    gravity.update(0)
    for expected in [(1, True), (2, False)]:
        trial.step()
        assert (body.position.y, body.is_sleeping) == expected
    with pytest.raises(Broken, match="explodes"):
        trial.step()


MOODY_WORKER = """#!{python}
import os, sys, time
from gauntlet import worker

def judge(family, seed, number, engine):
    if number == 1:
        os._exit(3)
    if number == 2:
        time.sleep(60)
    if number == 3:
        raise worker.Lacking("cones")

worker.judge, worker.PATIENCE = judge, 1
worker.main(*sys.argv[3:])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script with #!")
def test_a_crash_or_a_hang_fails_only_its_scene(tmp_path, monkeypatch, capsys):
    python = tmp_path / "python"
    python.write_text(MOODY_WORKER.format(python=sys.executable))
    python.chmod(0o755)
    monkeypatch.setenv("BENCH_PYTHON_DRAWCALL", str(python))
    monkeypatch.setenv("BENCH_PYTHON_CULVERIN", str(tmp_path / "none"))
    table = compare(["drawcall", "culverin"], ["drop"], 0, range(5))
    assert table.startswith("| Family | drawcall |\n|-|-|\n| `drop` | 2 of 4 |\n| All | 2 of 4 |")
    assert "culverin did not run" in table
    assert [line.partition("# ")[2] for line in capsys.readouterr().err.splitlines()] == [
        "crashes with status 3: ",
        "never ends",
        "left out: it lacks cones",
    ]
