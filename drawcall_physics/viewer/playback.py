"""How a viewer's time passes: running, slowly, paused, or in the recorded past."""

import time

from drawcall_physics.runtime.listeners import Listeners
from drawcall_physics.viewer.replay import Replay
from drawcall_physics.world.world import PhysicsWorld

_SLOW_MOTION = 0.2


class Playback:
    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.paused = self.slow = False
        self.frame_listeners, self.reset_listeners = Listeners(), Listeners()

    @property
    def world(self) -> PhysicsWorld:
        return self.replay.world

    @property
    def longest_frame(self) -> float:
        """The most time that one update simulates (s)."""
        return self.world.max_substeps * self.world.fixed_delta

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        if not paused:
            self.replay.seek(None)

    def switch_pause(self) -> None:
        self.set_paused(not self.paused)

    def switch_speed(self) -> None:
        self.slow = not self.slow

    def play(self, seconds: float) -> float:
        """`advance` by what these real seconds are worth, unless it is paused."""
        if self.paused:
            return 0.0
        return self.advance(min(seconds * (_SLOW_MOTION if self.slow else 1), self.longest_frame))

    def advance(self, seconds: float) -> float:
        """Run the app and the world for one frame. Returns the real time of the update (s)."""
        self.replay.seek(None)
        self.frame_listeners.call(self.frame_listeners.turns(), seconds, None)
        start = time.perf_counter()
        if not self.world.disposed:
            self.world.update(seconds)
        return time.perf_counter() - start

    def single_step(self) -> None:
        self.paused = True
        self.advance(self.world.fixed_delta)

    def reset(self) -> None:
        self.world.reset()
        self.reset_listeners.call(self.reset_listeners.turns(), None, None)

    def seek(self, step: int | None) -> None:
        """Pause and show a recorded step, or return to the present."""
        self.replay.seek(step)
        self.paused = self.paused or step is not None

    def seek_by(self, steps: int) -> None:
        sought = self.replay.sought
        self._seek_near((self.replay.span[1] if sought is None else sought) + steps)

    def seek_share(self, share: float) -> None:
        """From 0 for the oldest step to 1 for the present."""
        first, last = self.replay.span
        self._seek_near(round(first + share * (last - first)))

    def share(self) -> float | None:
        """Where in the record the picture is, as `seek_share` has it. None if none is kept."""
        if not self.replay.records:
            return None
        (first, last), sought = self.replay.span, self.replay.sought
        return 1.0 if sought is None or first == last else max(sought - first, 0) / (last - first)

    def _seek_near(self, step: int) -> None:
        """The newest step stands for the present."""
        first, last = self.replay.span
        step, self.paused = max(step, first), True
        self.replay.seek(step if step < last else None)
