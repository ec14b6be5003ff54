"""One fixed step, from its callbacks to its events, and whose turn it is to make time pass."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import get_ident
from typing import TYPE_CHECKING

from drawcall_physics.errors import PhysicsWarning, StateError, warn
from drawcall_physics.interruptions import HeldSignals, holding_ctrl_c
from drawcall_physics.runtime.backend import Report
from drawcall_physics.runtime.listeners import raise_collected
from drawcall_physics.scene.node import Node
from drawcall_physics.world.notices import overcrowded, take_notice

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld


def claim(world: PhysicsWorld, call: str) -> int:
    """This thread, if it may now make time pass or rewind it.

    The caller stores it at once. Python switches threads and handles signals only at calls
    and loops, so none comes between the test and the store, as it could with a lock.
    """
    registry, thread = world._drawcall, get_ident()
    if registry.disposed or registry.events.delivering or registry.stepping_thread is not None:
        registry.check_usable()
        raise StateError(
            f"{call}() cannot run during a step. Call it after update() has returned, "
            "not from a callback, a listener or another thread."
        )
    return thread


@contextmanager
def turn(world: PhysicsWorld, call: str) -> Iterator[None]:
    """For a call that rewinds the world, and is either done or not begun."""
    with HeldSignals():
        world._drawcall.stepping_thread = claim(world, call)
        try:
            yield
        finally:
            world._drawcall.stepping_thread = None
            world._drawcall.catch_up()


def begin_step(world: PhysicsWorld, horizon: float) -> float:
    """All that comes before the solve. Returns the horizon of the targets that have none yet."""
    registry = world._drawcall
    if registry.postponed or registry.events.queue or registry.events.round:
        registry.catch_up()
        registry.events.flush()
    if registry.stale:
        registry.prepare()
    if world._before_step:
        registry.engine.schedule_targets(horizon)
        horizon = 1.0
        world._before_step.call(world._before_step.turns(), world._options.fixed_delta, None)
        registry.prepare()
    return horizon


def run_step(world: PhysicsWorld, horizon: float, has_begun: bool = False) -> bool:
    """Run a step; new targets are due in `horizon` steps. False if it disposed the world."""
    registry = world._drawcall
    is_due = registry.postponed or registry.events.queue or registry.events.round or registry.stale
    if (is_due or world._before_step) and not has_begun:
        horizon = begin_step(world, horizon)
    if registry.disposed:
        return False
    reports: list[Report | None] = []
    try:
        # A signal strikes as the engine returns. This way, its report is stored by then.
        reports += map(registry.engine.step, (horizon,))
    except OverflowError as error:
        if reports:
            raise
        raise overcrowded(registry.members[error.args[0]].node) from None
    finally:
        if reports and reports[0] is None and not world._after_step:
            world._clock.completed += 1
        elif reports:
            try:
                announce(world, take_report(world, reports))
            except BaseException:
                if reports:  # a signal has cut in before anything was done
                    announce(world, take_report(world, reports))
                raise
    return not registry.disposed


@holding_ctrl_c
def run_steps(allow_ctrl_c: Callable[[], None], world: PhysicsWorld, count: int) -> None:
    registry = world._drawcall
    registry.stepping_thread = claim(world, "step")
    try:
        registry.prepare()
        for _ in range(count):
            allow_ctrl_c()
            if not run_step(world, 1.0):
                break
    finally:
        registry.stepping_thread = None
        registry.catch_up()


def take_report(world: PhysicsWorld, reports: list[Report | None]) -> list[tuple[str, Node]]:
    """Count the step whose report this takes, and queue its events. Returns its warnings."""
    registry, report = world._drawcall, reports[0]
    events = registry.events.built(report[0]) if report else []
    notices = take_notice(registry.members, report) if report else []
    registry.events.queue += events
    world._clock.completed += 1
    del reports[0]
    return notices


def announce(world: PhysicsWorld, notices: list[tuple[str, Node]]) -> None:
    """Tell listeners and callbacks of the step that has been counted."""
    errors: list[BaseException] = []
    try:
        for message, node in notices:
            warn(message, node)
    except PhysicsWarning as warning:  # the user's filter makes it an error
        errors.append(warning)
    world._drawcall.events.deliver(errors)
    world._after_step.call(world._after_step.turns(), world._options.fixed_delta, errors)
    raise_collected(errors)
