"""The loop that runs a world in real time and shows it in a window."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from drawcall_physics.errors import StateError, UnsupportedError
from drawcall_physics.viewer import display
from drawcall_physics.viewer.keys import Binding, Keyboard
from drawcall_physics.viewer.playback import Playback
from drawcall_physics.viewer.replay import Replay
from drawcall_physics.viewer.sight import Sight
from drawcall_physics.viewer.texts import Texts, about, about_past

if TYPE_CHECKING:
    from drawcall_physics.viewer.window import Window

_SHORTEST_FRAME = 1 / 240  # s; a window without vsync would otherwise spin
_STATISTICS_PERIOD, _NOTICE_PERIOD = 0.5, 3  # s
_PULL_HELP = "Drag a body", "pull it"
_CAMERA_HELP = ("Drag", "orbit"), ("Shift-drag", "pan"), ("Wheel", "zoom")


class Loop:
    def __init__(self, title: str, sight: Sight, playback: Playback) -> None:
        self.keyboard, self.status = Keyboard(), ""
        self.keyboard.built_in = _windowless_bindings(sight, playback, playback.reset)
        self._title, self._sight, self._playback = title, sight, playback
        self._window: Window | None = None
        self._helping = self._closing = False
        self._statistics = self._notice = ""
        self._notice_ends = 0.0

    def run(self) -> None:
        sight, size, world = self._sight, self._sight.size, self._playback.world
        if sight.is_filming:
            raise StateError(
                "the viewer is running or recording already. Call close() to end a run."
            )
        world._drawcall.check_usable()
        if not self._playback.paused:  # or else the scene is being edited, and must stay unprepared
            world.update(0)  # so that a faulty scene fails before a window flashes up
        display.load_opengl()
        if not display.can_open_window():
            raise UnsupportedError(
                "there is no screen to open a window on. Set DISPLAY, or run under xvfb-run. "
                "render(), record(...) and save_image(...) need no screen."
            )
        from drawcall_physics.viewer.window import Window

        self._closing = False
        window = Window(self._title, sight, self._playback, self.keyboard, self.close)
        windowless = self.keyboard.built_in
        try:
            sight.is_filming, self.keyboard.built_in = True, self._bindings(window)
            self._window = window
            self._turn(window)
        finally:
            # The bindings refer to the loop, and that circle would keep a dropped viewer recording.
            sight.is_filming, self.keyboard.built_in, self._window = False, windowless, None
            sight.resize(size)
            window.close()

    def close(self) -> None:
        self._closing = True

    def turn_to(self, replay: Replay) -> None:
        if self._window is not None:
            self._window.release()
        self._sight.turn_to(replay)
        self._playback.replay, self._statistics = replay, ""

    def _bindings(self, window: "Window") -> list[Binding]:
        return [
            *_windowless_bindings(self._sight, self._playback, lambda: self._reset(window)),
            Binding("f12", lambda: self._screenshot(window), "screenshot"),
            Binding("h", self._switch_help, "help"),
            Binding("escape", self.close, "close"),
        ]

    def _is_over(self) -> bool:
        return self._closing or self._playback.world.disposed

    def _turn(self, window: "Window") -> None:
        self._show(window, 0)  # the first picture is slow, and that time must not be simulated
        last = since = time.perf_counter()
        frames, busy = 0, 0.0
        while not self._is_over():
            time.sleep(max(0, last + _SHORTEST_FRAME - time.perf_counter()))
            now = time.perf_counter()
            seconds, last = now - last, now
            window.poll()
            if not self._is_over():
                busy += self._playback.play(seconds)
            if self._is_over():
                break
            frames += 1
            if now - since >= _STATISTICS_PERIOD:
                world = self._playback.world
                stats = world.stats
                self._statistics = (
                    f"{frames / (now - since):.1f} fps · physics {1e3 * busy / frames:.1f} ms · "
                    f"{stats.awake_bodies:,} awake · {stats.contact_points:,} contacts · "
                    f"{world.time:.1f} s"
                )
                since, frames, busy = now, 0, 0.0
            self._show(window, seconds)

    def _show(self, window: "Window", seconds: float) -> None:
        playback, sight = self._playback, self._sight
        sight.camera._advance(seconds)
        sought, body = sight.replay.sought, sight.selected
        notes = (
            self._statistics if sought is None else about_past(playback.world, sought),
            "paused" if playback.paused else "slow motion" if playback.slow else "",
            self._notice if time.perf_counter() < self._notice_ends else "H for help",
        )
        texts = Texts(
            self.status,
            " · ".join(filter(None, notes)),
            self._help() if self._helping else [],
            [] if body is None else about(body, is_past=sought is not None),
        )
        window.show(sight.stage(), texts)

    def _help(self) -> list[tuple[str, str]]:
        pull = [_PULL_HELP] if self._sight.mouse_pull else []
        return [*self.keyboard.help(), ("Click a body", "select it"), *pull, *_CAMERA_HELP]

    def _switch_help(self) -> None:
        self._helping = not self._helping

    def _reset(self, window: "Window") -> None:
        window.release()
        self._playback.reset()

    def _screenshot(self, window: "Window") -> None:
        try:
            self._notice = f"saved {window.screenshot()}"
        except OSError as error:
            self._notice = f"no screenshot: {error}"
        self._notice_ends = time.perf_counter() + _NOTICE_PERIOD


def _windowless_bindings(
    sight: Sight, playback: Playback, reset: Callable[[], None]
) -> list[Binding]:
    """The built-in keys that a script can press with no window open."""
    seeking = [
        Binding("comma", lambda: playback.seek_by(-1), "a recorded step back"),
        Binding("period", lambda: playback.seek_by(1), "a recorded step on"),
    ]
    return [
        Binding("p", playback.switch_pause, "pause"),
        Binding("n", playback.single_step, "one step"),
        *(seeking if sight.replay.records else ()),
        Binding("t", playback.switch_speed, "slow motion"),
        Binding("r", reset, "reset"),
        Binding("g", sight.switch_debug, "debug overlay"),
        Binding("o", sight.camera._switch_lens, "orthographic view"),
        Binding("f", sight.camera.frame, "frame the scene"),
    ]
