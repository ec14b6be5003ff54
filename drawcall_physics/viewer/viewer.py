"""Viewer: what a program sees of the window, its pictures and its record."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.attributes import Guarded
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.images import as_png, pixels_of
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.runtime.listeners import Unsubscribe
from drawcall_physics.runtime.member import colliding
from drawcall_physics.scene.node import Node
from drawcall_physics.viewer import display, studio
from drawcall_physics.viewer.camera import Camera
from drawcall_physics.viewer.clips import Recorder
from drawcall_physics.viewer.keys import checked_key
from drawcall_physics.viewer.loop import Loop
from drawcall_physics.viewer.playback import Playback
from drawcall_physics.viewer.replay import Replay
from drawcall_physics.viewer.sight import Sight, checked_debug
from drawcall_physics.world.hits import Hit
from drawcall_physics.world.stepping import claim
from drawcall_physics.world.world import PhysicsWorld


class Viewer(Guarded):
    """A window that runs `world` in real time and draws `scene`. Nothing opens before `run()`.

    title: the window's caption.
    size: the width and the height in pixels.
    eye, target: where the camera starts and what it looks at, in world space (m). By default they
        frame all but the ground.
    debug: whether `world.debug_lines()` are drawn over a dimmed picture, or a set of their layers.
    ortho_height: makes the view orthographic, and this high from bottom to top (m).
    history: the simulated time (s) that is kept for `seek`, from now on.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("scene", "world"), "Call show(scene, world)."
    )

    def __init__(
        self,
        scene: Node,
        world: PhysicsWorld,
        *,
        title: str = "drawcall",
        size: VectorLike = (1280, 720),
        eye: VectorLike | None = None,
        target: VectorLike | None = None,
        debug: bool | Iterable[str] = False,
        ortho_height: float | None = None,
        history: float = 0,
    ) -> None:
        title, size = checks.instance(title, "title", str), display.checked_size(size)
        replay = Replay(scene, world, history)
        camera = Camera(replay, size[0] / size[1], eye, target, ortho_height)
        self._sight = Sight(replay, camera, size, checked_debug(debug))
        self._playback = Playback(replay)
        self._loop = Loop(title, self._sight, self._playback)
        self._recorder = Recorder(self._sight, self._playback)

    @property
    def scene(self) -> Node:
        """The node that is drawn, with all below it."""
        return self._sight.replay.scene

    @property
    def world(self) -> PhysicsWorld:
        """The world that it runs."""
        return self._playback.world

    @property
    def camera(self) -> Camera:
        """The camera, which the mouse moves too."""
        return self._sight.camera

    @property
    def paused(self) -> bool:
        """Whether the world and the `on_frame` callbacks are paused. Resuming ends a `seek`."""
        return self._playback.paused

    @paused.setter
    def paused(self, value: bool) -> None:
        self._playback.set_paused(checks.flag(value, "paused"))

    @property
    def debug(self) -> bool | frozenset[str]:
        """Whether `world.debug_lines()` are drawn over a dimmed picture, or a set of their layers.

        True stands for "colliders", "triggers", "contacts" and "joints". There are also
        "velocities", "centers_of_mass" and "wheels".
        """
        return self._sight.debug

    @debug.setter
    def debug(self, value: bool | Iterable[str]) -> None:
        self._sight.set_debug(checked_debug(value))

    @property
    def mouse_pull(self) -> bool:
        """Whether dragging a body pulls it, as it does at first. If not, the drag orbits."""
        return self._sight.mouse_pull

    @mouse_pull.setter
    def mouse_pull(self, value: bool) -> None:
        self._sight.mouse_pull = checks.flag(value, "mouse_pull")

    @property
    def status(self) -> str:
        """A line of your own text, shown at the top left of the window."""
        return self._loop.status

    @status.setter
    def status(self, value: str) -> None:
        self._loop.status = checks.instance(value, "status", str)

    @property
    def selected(self) -> RigidBody | Deformable | None:
        """The body or the deformable that is highlighted and described, if any. A click sets it."""
        return self._sight.selected

    @selected.setter
    def selected(self, body: RigidBody | Deformable | None) -> None:
        if body is not None:
            self._playback.world._drawcall.check_member(colliding(body, "selected"))
        self._sight.select(body)

    def show(self, scene: Node, world: PhysicsWorld) -> None:
        """Draw this scene and run this world from now on, as for a loaded game or the next level.

        The window, the callbacks, the settings and the camera's place stay. The selection and the
        history are cleared, and the camera stops following a node that is not in `scene`. The
        former world is not disposed.
        """
        checks.instance(world, "world", PhysicsWorld)._drawcall.check_usable()
        self._loop.turn_to(Replay(scene, world, self._sight.replay.seconds))

    def pick(self, x: float, y: float) -> Hit | None:
        """The hit on the body or deformable at a pixel, counted from the top left, or None."""
        width, height = self._sight.size
        x, y = checks.number(x, "x", None, 0, width), checks.number(y, "y", None, 0, height)
        return self._sight.pick(x, y)

    def render(self) -> NDArray[np.uint8]:
        """The picture, without text, as RGB (height, width, 3), top row first. It steps nothing."""
        return pixels_of(studio.picture(self._sight.stage(), self._sight.size), alpha=False)

    def _repr_png_(self) -> bytes:
        """The picture, for a notebook."""
        return as_png(studio.picture(self._sight.stage(), self._sight.size))

    def record(self, path: str | os.PathLike[str], seconds: float, fps: float = 30) -> None:
        """Run the world and the `on_frame` callbacks for `seconds`, and write a ".gif" or ".mp4".

        It has round(seconds·fps) frames, the first from before any step. It runs even if the
        viewer is paused, and needs no screen. If it fails, an older file stays whole.
        """
        self._recorder.record(path, seconds, fps)

    def seek(self, time: float | None) -> None:
        """Pause, and show the recorded step that is nearest to this `world.time` (s).

        Only the picture changes. None returns to the present, as resuming does.
        """
        self._playback.seek(None if time is None else self._sight.replay.step_at(time))

    def on_frame(self, callback: Callable[[float], object]) -> Unsubscribe:
        """Call `callback(seconds)` before each update, with the time (s) that it will simulate.

        Returns a function that unsubscribes.
        """
        return self._playback.frame_listeners.subscribe(callback)

    def on_key(
        self, key: str, callback: Callable[[], object], description: str = ""
    ) -> Unsubscribe:
        """Call `callback()` when a key such as "space", "w", "left" or "lshift" goes down.

        It takes the place of a built-in key, and the help lists it if it has a description.
        Returns a function that unsubscribes.
        """
        return self._loop.keyboard.bind(key, callback, description)

    def on_reset(self, callback: Callable[[], object]) -> Unsubscribe:
        """Call `callback()` after R has reset the world. Returns a function that unsubscribes."""
        if not callable(callback):
            raise checks.wrong_type(callback, "callback", "callable")
        return self._playback.reset_listeners.subscribe(lambda _: callback())

    def is_key_down(self, key: str) -> bool:
        """Whether a key, named as for `on_key`, is held."""
        return checked_key(key) in self._loop.keyboard.down

    def press_key(self, key: str) -> None:
        """Hold a key until `release_key`, and call at once what is bound to it.

        It needs no window. Built-in keys work too, but H, F12 and Escape only during `run()`.
        """
        self._loop.keyboard.press(checked_key(key))

    def release_key(self, key: str) -> None:
        """Let go of a key, if it is held."""
        self._loop.keyboard.down.discard(checked_key(key))

    def step(self, count: int = 1) -> None:
        """Run `count` frames of one fixed step each: the `on_frame` callbacks, then the world.

        It runs even if the viewer is paused. It draws nothing, so it needs no OpenGL.
        """
        for _ in range(checks.integer(count, "count")):
            claim(self.world, "step")
            self._playback.advance(self.world.fixed_delta)

    def run(self) -> None:
        """Open the window, and return once it is closed or the world is disposed.

        An exception from a callback closes the window and comes out of this call.
        """
        self._loop.run()

    def close(self) -> None:
        """Make `run()` return at the end of this frame. Outside a run it does nothing."""
        self._loop.close()
