"""step_worlds: many worlds in one native call, with their callbacks in between."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

from drawcall_physics.errors import ValidationError
from drawcall_physics.interruptions import HeldSignals, holding_ctrl_c
from drawcall_physics.math import checks
from drawcall_physics.runtime.listeners import raise_collected
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.world.options import checked_threads
from drawcall_physics.world.stepping import announce, begin_step, claim, run_step, take_report
from drawcall_physics.world.world import PhysicsWorld

# The most steps in one native call, for which Ctrl-C has to wait. It does not go by the clock, so
# that the worlds' listeners take turns in the same order in every run.
_ROUND = 32


def step_worlds(
    worlds: Iterable[PhysicsWorld], count: int = 1, *, threads: int | None = None
) -> None:
    """Do what `world.step(count)` does to each world, bit for bit, spread over threads.

    Callbacks and listeners run on the calling thread, and only their worlds cost Python time. An
    exception stops its own world, and is raised when the others are done; several make an
    ExceptionGroup. Ctrl-C stops each between two steps, and its `step_count` tells where.

    threads: how many worlds are solved at a time, each on one thread. None is one for each core.
    """
    listed = _checked_worlds(worlds)
    if isinstance(count, float):
        raise checks.wrong_type(count, "count", "an integer (a number of steps)")
    _step_all(listed, _Run(listed, checks.integer(count, "count"), checked_threads(threads)))


@holding_ctrl_c
def _step_all(allow_ctrl_c: Callable[[], None], listed: list[PhysicsWorld], run: _Run) -> None:
    claimed: list[Registry] = []
    # Made beforehand, so that letting them all go is one native call, which no signal can cut.
    releases = map(setattr, claimed, repeat("stepping_thread"), repeat(None))
    try:
        for world in listed:
            registry = world._drawcall
            registry.stepping_thread = claim(world, "step_worlds")
            claimed.append(registry)
        run.start()
        while run.left and not run.is_exiting():
            allow_ctrl_c()
            run.advance()
    except BaseException as error:
        run.errors.append(error)
    finally:
        deque(releases, 0)
    for world in listed[: len(claimed)]:
        if world._drawcall.postponed:
            run.attempt(world, world._drawcall.catch_up)
    raise_collected(run.errors)


class _Run:
    """The worlds that have steps left, and what has been raised."""

    def __init__(self, worlds: list[PhysicsWorld], count: int, threads: int | None) -> None:
        self.left = dict.fromkeys(worlds, count)
        self.errors: list[BaseException] = []
        self._worlds, self._count, self._threads = worlds, count, threads

    def attempt(self, world: PhysicsWorld, call: Callable[..., object], *arguments: Any) -> None:
        """If the call raises, that world's remaining steps are dropped."""
        try:
            call(*arguments)
        except BaseException as error:
            self.errors.append(error)
            self.left.pop(world, None)
            if isinstance(error, Exception):
                error.add_note(f"It came from worlds[{self._worlds.index(world)}].")

    def is_exiting(self) -> bool:
        return not all(isinstance(error, Exception) for error in self.errors)

    def start(self) -> None:
        """As in `world.step`, any count but 1 prepares before all else."""
        if self._count != 1:
            self._prepare()
        if self._count == 0:
            self.left.clear()

    def advance(self) -> None:
        """One round: each world goes on until Python is needed."""
        self._begin()
        worlds = list(self.left)
        due: deque[tuple[PhysicsWorld, Callable[..., object], Any]] = deque()
        try:
            if worlds:
                self._solve(worlds, due)
        finally:  # a signal that came during the solve strikes here, and must cost no listener
            for world, call, argument in due:
                if not world._drawcall.disposed:
                    self.attempt(world, call, world, argument)

    def _prepare(self) -> None:
        for world in [world for world in self.left if world._drawcall.stale]:
            self.attempt(world, world._drawcall.prepare)

    def _begin(self) -> None:
        has_called = False
        for world in list(self.left):
            registry, events = world._drawcall, world._drawcall.events
            is_due = registry.postponed or events.queue or events.round or registry.stale
            if is_due or world._before_step:
                self.attempt(world, begin_step, world, 1.0)
                has_called = True
            elif registry.disposed:
                del self.left[world]
        if has_called:  # one world's callback may have edited another, or disposed it
            self._prepare()
            self.left = {world: left for world, left in self.left.items() if not world.disposed}

    def _solve(self, worlds: list[PhysicsWorld], due: deque[Any]) -> None:
        """All reports are taken before any listener runs, which might dispose what one names."""
        left, engines = self.left, [world._drawcall.engine for world in worlds]
        counts = [
            1 if world._before_step or world._after_step else count if count < _ROUND else _ROUND
            for world, count in left.items()
        ]
        with HeldSignals():
            outcomes = engines[0].step_many(engines, counts, self._threads)
            for world, (made, report) in zip(worlds, outcomes, strict=True):
                if not made:
                    due.append((world, _step_alone, None))
                    made = 1
                elif report is None and not world._after_step:
                    world._clock.completed += made
                else:
                    world._clock.completed += made - 1
                    due.append((world, announce, take_report(world, [report])))
                left[world] -= made
                if not left[world]:
                    del left[world]


def _step_alone(world: PhysicsWorld, _: None) -> None:
    """The engine has declined the step, and this way it raises the reason."""
    run_step(world, 1.0, has_begun=True)


def _checked_worlds(worlds: Any) -> list[PhysicsWorld]:
    if not isinstance(worlds, Iterable):
        raise checks.wrong_type(worlds, "worlds", "a list of worlds")
    listed = list(worlds)
    if not all(map(isinstance, listed, repeat(PhysicsWorld))):
        for world in listed:
            checks.instance(world, "each of worlds", PhysicsWorld)
    if len(set(listed)) < len(listed):
        again = next(at for at, world in enumerate(listed) if listed.index(world) < at)
        raise ValidationError(
            f"worlds[{again}] is worlds[{listed.index(listed[again])}] again. List each world "
            "once, and pass a count to step it further."
        )
    return listed
