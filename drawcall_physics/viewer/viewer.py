"""Viewer: the loop that updates a world and shows its scene."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from drawcall_physics.attributes import Guarded
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.errors import StateError, UnsupportedError
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.runtime.listeners import Listeners, Unsubscribe
from drawcall_physics.scene.node import Node
from drawcall_physics.viewer import display
from drawcall_physics.viewer.camera import Camera
from drawcall_physics.viewer.draw_list import DrawList
from drawcall_physics.viewer.keys import Binding, Keyboard, checked_key
from drawcall_physics.viewer.picking import pick
from drawcall_physics.viewer.staging import stage
from drawcall_physics.viewer.texts import Texts, about
from drawcall_physics.world.hits import Hit
from drawcall_physics.world.world import PhysicsWorld

if TYPE_CHECKING:
    from drawcall_physics.viewer.window import Window

_SLOW_MOTION = 0.2
_SHORTEST_FRAME = 1 / 240  # s; a window without vsync would otherwise spin
_STATISTICS_PERIOD, _NOTICE_PERIOD = 0.5, 3  # s
_MOUSE_HELP = [
    ("Click a body", "select it"),
    ("Drag a body", "pull it"),
    ("Drag", "orbit"),
    ("Shift-drag", "pan"),
    ("Wheel", "zoom"),
]


class Viewer(Guarded):
    """A window that runs `world` in real time and draws `scene`. Nothing opens before `run()`.

    title: the window's caption.
    size: the width and the height in pixels.
    eye, target: where the camera starts and what it looks at, in world space (m). By default they
        frame all but the ground.
    debug: whether `world.debug_lines()` are drawn over a dimmed picture.
    """

    def __init__(
        self,
        scene: Node,
        world: PhysicsWorld,
        *,
        title: str = "drawcall",
        size: VectorLike = (1280, 720),
        eye: VectorLike | None = None,
        target: VectorLike | None = None,
        debug: bool = False,
    ) -> None:
        self._world = checks.instance(world, "world", PhysicsWorld)
        self._drawn = DrawList(scene, world)
        self._title = checks.instance(title, "title", str)
        self._size = width, height = display.checked_size(size)
        self._camera = Camera(self._drawn, width / height, eye, target)
        self.debug = debug
        self._paused = self._slow = self._helping = self._closing = False
        self._status = self._statistics = self._notice = ""
        self._notice_ends = 0.0
        self._window: Window | None = None
        self._frame_listeners, self._reset_listeners = Listeners(), Listeners()
        self._keyboard = Keyboard(
            Binding("p", lambda: self._toggle("_paused"), "pause"),
            Binding("n", self._single_step, "one step"),
            Binding("t", lambda: self._toggle("_slow"), "slow motion"),
            Binding("r", self._reset, "reset"),
            Binding("g", lambda: self._toggle("_debug"), "debug overlay"),
            Binding("f", self._camera.frame, "frame the scene"),
            Binding("f12", self._screenshot, "screenshot"),
            Binding("h", lambda: self._toggle("_helping"), "help"),
            Binding("escape", self.close, "close"),
        )

    @property
    def camera(self) -> Camera:
        """The camera, which the mouse moves too."""
        return self._camera

    @property
    def paused(self) -> bool:
        """Whether the world and the `on_frame` callbacks stand still."""
        return self._paused

    @paused.setter
    def paused(self, value: bool) -> None:
        self._paused = checks.flag(value, "paused")

    @property
    def debug(self) -> bool:
        """Whether `world.debug_lines()` are drawn over a dimmed picture."""
        return self._debug

    @debug.setter
    def debug(self, value: bool) -> None:
        self._debug = checks.flag(value, "debug")

    @property
    def status(self) -> str:
        """Your own text, shown at the top left."""
        return self._status

    @status.setter
    def status(self, value: str) -> None:
        self._status = checks.instance(value, "status", str)

    @property
    def selected(self) -> RigidBody | None:
        """The body that is highlighted and described, if any. A click sets it."""
        body = self._drawn.selected
        return None if body is None or body.disposed else body

    @selected.setter
    def selected(self, body: RigidBody | None) -> None:
        if body is not None:
            self._world._drawcall.check_member(
                checks.instance(body, "selected", RigidBody)._drawcall
            )
        self._drawn.select(body)

    def pick(self, x: float, y: float) -> Hit | None:
        """The hit on the body that is drawn at a pixel, counted from the top left, or None."""
        width, height = self._size if self._window is None else self._window.size
        x, y = checks.number(x, "x", None, 0, width), checks.number(y, "y", None, 0, height)
        view = self._camera._view()
        ray = view.ray(2 * (x + 0.5) / width - 1, 1 - 2 * (y + 0.5) / height)
        return pick(self._drawn, self._world, view, ray)

    def on_frame(self, callback: Callable[[float], object]) -> Unsubscribe:
        """Call `callback(seconds)` before each update, with the time (s) that it will simulate.

        Returns a function that unsubscribes.
        """
        return self._frame_listeners.subscribe(callback)

    def on_key(
        self, key: str, callback: Callable[[], object], description: str = ""
    ) -> Unsubscribe:
        """Call `callback()` when a key such as "space", "w", "left" or "lshift" goes down.

        It takes the place of a built-in key, and the help lists it if it has a description.
        Returns a function that unsubscribes.
        """
        return self._keyboard.bind(key, callback, description)

    def on_reset(self, callback: Callable[[], object]) -> Unsubscribe:
        """Call `callback()` after R has reset the world. Returns a function that unsubscribes."""
        if not callable(callback):
            raise checks.wrong_type(callback, "callback", "callable")
        return self._reset_listeners.subscribe(lambda _: callback())

    def is_key_down(self, key: str) -> bool:
        """Whether a key, named as for `on_key`, is held."""
        return checked_key(key) in self._keyboard.down

    def run(self) -> None:
        """Open the window, and return once it is closed or the world is disposed.

        An exception from a callback closes the window and comes out of this call.
        """
        if self._window is not None:
            raise StateError("the viewer is running already. Call close() to end that run.")
        self._world._drawcall.check_usable()
        if not self._paused:  # or else the scene is being edited, and must stay unprepared
            self._world.update(0)  # so that a faulty scene fails before a window flashes up
        display.load_opengl()
        if not display.can_open_window():
            raise UnsupportedError(
                "there is no screen to open a window on. Set DISPLAY, or run under xvfb-run. "
                "save_image(...) needs no screen."
            )
        from drawcall_physics.viewer.window import Window

        self._closing = False
        controls = self._camera, self._keyboard, self.pick, self._drawn.select, self.close
        self._window = window = Window(self._title, self._size, *controls)
        try:
            self._loop(window)
        finally:
            self._window = None
            window.close()

    def close(self) -> None:
        """Make `run()` return at the end of this frame. Outside a run it does nothing."""
        self._closing = True

    def _loop(self, window: "Window") -> None:
        world = self._world
        self._show(window, 0)  # the first picture is slow, and that time must not be simulated
        last = since = time.perf_counter()
        frames, busy = 0, 0.0
        while not (self._closing or world.disposed):
            time.sleep(max(0, last + _SHORTEST_FRAME - time.perf_counter()))
            now = time.perf_counter()
            seconds, last = now - last, now
            window.poll()
            if not (self._paused or self._closing):
                wanted = seconds * (_SLOW_MOTION if self._slow else 1)
                busy += self._advance(min(wanted, world.max_substeps * world.fixed_delta))
            if self._closing or world.disposed:
                break
            frames += 1
            if now - since >= _STATISTICS_PERIOD:
                stats = world.stats
                self._statistics = (
                    f"{frames / (now - since):.1f} fps · physics {1e3 * busy / frames:.1f} ms · "
                    f"{stats.awake_bodies:,} awake · {stats.contact_points:,} contacts · "
                    f"{world.time:.1f} s"
                )
                since, frames, busy = now, 0, 0.0
            self._show(window, seconds)

    def _advance(self, seconds: float) -> float:
        """Run the app and the world for one frame. Returns the real time of the update (s)."""
        self._frame_listeners.call(self._frame_listeners.turns(), seconds, None)
        start = time.perf_counter()
        if not self._world.disposed:
            self._world.update(seconds)
        return time.perf_counter() - start

    def _show(self, window: "Window", seconds: float) -> None:
        self._camera._advance(seconds)
        notes = (
            self._statistics,
            "paused" if self._paused else "slow motion" if self._slow else "",
            self._notice if time.perf_counter() < self._notice_ends else "H for help",
        )
        window.show(
            stage(self._drawn.frame(), self._camera._view()),
            self._world.debug_lines() if self._debug else None,
            Texts(
                self._status,
                " · ".join(filter(None, notes)),
                self._keyboard.help() + _MOUSE_HELP if self._helping else [],
                [] if (body := self.selected) is None else about(body),
            ),
        )

    def _toggle(self, name: str) -> None:
        setattr(self, name, not getattr(self, name))

    def _single_step(self) -> None:
        self._paused = True
        self._advance(self._world.fixed_delta)

    def _reset(self) -> None:
        assert self._window is not None
        self._window.release()
        self._world.reset()
        self._reset_listeners.call(self._reset_listeners.turns(), None, None)

    def _screenshot(self) -> None:
        assert self._window is not None
        try:
            self._notice = f"saved {self._window.screenshot()}"
        except OSError as error:
            self._notice = f"no screenshot: {error}"
        self._notice_ends = time.perf_counter() + _NOTICE_PERIOD
