"""Random calls to the whole public API, good and bad, from listeners too.

The runs are the same each time. DRAWCALL_FUZZ_RUNS=2000 asks for more of them, and
DRAWCALL_FUZZ_SEED=7 for others. `pytest -s` shows what they did. If the process dies, the lines of
its last run are in calls.txt, in the test's temporary folder.
"""

import itertools
import math
import os

import pytest
from hardening.machine import PhysicsMachine
from hardening.observation import BrokenRuleError
from hardening.session import COMPARISONS, play
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from drawcall_physics import PhysicsError, RigidBody

pytestmark = pytest.mark.slow

RUNS = int(os.environ.get("DRAWCALL_FUZZ_RUNS", "35"))
SEED = int(os.environ.get("DRAWCALL_FUZZ_SEED", "0"))
SPEEDS = itertools.count()


def test_random_calls_break_no_rule(tmp_path):
    options = settings(
        max_examples=RUNS,
        stateful_step_count=40,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # the machine shortens a failing script itself
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    tally = PhysicsMachine.tally
    with (tmp_path / "calls.txt").open("w") as PhysicsMachine.journal:
        try:
            run_state_machine_as_test(seed(SEED)(lambda: PhysicsMachine()), settings=options)
        finally:
            print(dict(tally.most_common()))
    # Runs in which nothing happens would break no rule either.
    assert tally["accepted"] > 2 * tally["refused"] > 2 * tally["runs"]
    for happening in ("step", "interruption", "in a listener", "ContactEvent", "TriggerEvent"):
        assert tally[happening] > tally["runs"] / 2
    for comparison in COMPARISONS:
        assert tally[comparison] > tally["runs"] / 2


def panics(body, damping):
    raise PhysicsError("The engine failed.")


def raises_a_stray_error(body, damping):
    raise KeyError(damping)


def returns_a_nan(body, damping):
    return math.nan


def refuses_too_late(body, damping):
    body.set_velocity(linear=(1, 0, 0))
    raise TypeError(damping)


def differs_each_time(body, damping):
    body.set_velocity(linear=(next(SPEEDS), 0, 0))


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        (panics, "a panic"),
        (raises_a_stray_error, "a stray KeyError"),
        (returns_a_nan, "a NaN"),
        (refuses_too_late, "a refused call changed something"),
        (differs_each_time, "ended differently"),
    ],
)
def test_a_planted_fault_is_noticed(monkeypatch, fault, verdict):
    script = [
        "world = RapierWorld()",
        "body = RigidBody(world=world, mass=1, inertia=1)",
        "body.set_linear_damping(1)",
        "world.step(2)",
    ]
    play(script)
    monkeypatch.setattr(RigidBody, "set_linear_damping", fault)
    with pytest.raises(BrokenRuleError, match=verdict):
        play(script)
