"""How elapsed time becomes fixed steps."""

import math

import pytest
from support import ZERO, X, box, near

from drawcall_physics import ValidationError


def test_update_banks_time_and_drops_what_exceeds_max_substeps(make_world):
    world = make_world(gravity=ZERO, fixed_delta=0.125, max_substeps=2)
    body = box(velocity=X)
    for delta, steps, x in [(0.0625, 0, 0), (0.0625, 1, 0.125), (10, 2, 0.375), (0, 0, 0.375)]:
        assert world.update(delta) == steps
        assert (body.position.x, world.time) == near((x, x))
    assert world.dropped_time == pytest.approx(9.75)
    world.update(1)
    assert world.dropped_time == pytest.approx(10.5)
    assert world.step_count == 5


@pytest.mark.parametrize(
    ("delta", "steps"), [(0.0099, 0), (0.01, 1), (0.03, 3), (1, 25), (1e6, 25)]
)
def test_first_update_runs_the_steps_that_fit(space, delta, steps):
    assert space.update(delta) == steps


@pytest.mark.parametrize("fps", [15, 24, 25, 30, 50, 60, 75, 90, 144, 240, 1000])
def test_every_second_of_frames_makes_exactly_60_steps(gravity, fps):
    for _ in range(5):
        assert sum(gravity.update(1 / fps) for _ in range(fps)) == 60
    assert gravity.dropped_time == 0


def test_frames_at_the_fixed_rate_never_skip_or_double_a_step(gravity):
    assert {gravity.update(1 / 60) for _ in range(10_000)} == {1}
    assert gravity.time == pytest.approx(10_000 / 60, rel=1e-12)


def test_alpha_is_the_banked_fraction(space):
    for delta, alpha in [(0.0025, 0.25), (0, 0.25), (0.005, 0.75), (0.015, 0.25)]:
        space.update(delta)
        assert space.alpha == pytest.approx(alpha)
    space.update(7.777)
    assert 0 <= space.alpha < 1


def test_step_runs_exactly_its_count(space):
    body = box(velocity=X)
    space.step()
    space.step(0)
    space.step(count=99)
    assert (space.step_count, space.dropped_time) == (100, 0)
    assert (space.time, body.position.x) == near((1, 1))


def test_run_until_returns_the_seconds_that_it_simulated(space):
    body = box(velocity=X)
    space.step(10)
    assert space.run_until(lambda: body.position.x > 0.495, timeout=5) == pytest.approx(0.4)
    assert space.run_until(lambda: True, timeout=5) == 0
    assert space.step_count == 50


def test_run_until_gives_up_after_the_timeout_in_simulated_time(space):
    assert space.run_until(lambda: space.step_count == 30, timeout=0.3) == pytest.approx(0.3)
    with pytest.raises(TimeoutError):
        space.run_until(lambda: False, timeout=0.7)
    assert space.step_count == 100


BAD_CALLS = {
    "negative delta": (ValidationError, lambda world: world.update(-0.01)),
    "NaN delta": (ValidationError, lambda world: world.update(math.nan)),
    "endless delta": (ValidationError, lambda world: world.update(math.inf)),
    "text delta": (TypeError, lambda world: world.update("0.01")),
    "negative count": (ValidationError, lambda world: world.step(-1)),
    "seconds as count": (TypeError, lambda world: world.step(1 / 60)),
    "negative timeout": (ValidationError, lambda world: world.run_until(bool, -1)),
    "NaN timeout": (ValidationError, lambda world: world.run_until(bool, math.nan)),
    "no condition": (TypeError, lambda world: world.run_until(False, 1)),
}


@pytest.mark.parametrize(("error", "call"), BAD_CALLS.values(), ids=BAD_CALLS)
def test_bad_call_leaves_the_clock_alone(space, error, call):
    space.update(0.005)
    with pytest.raises(error):
        call(space)
    assert (space.step_count, space.alpha) == (0, pytest.approx(0.5))
