"""What a picture shows: a draw list through a camera, with a highlight and debug lines."""

import math
from collections.abc import Iterable
from itertools import repeat
from operator import is_
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.viewer import looks
from drawcall_physics.viewer.camera import Camera
from drawcall_physics.viewer.draw_list import Frame
from drawcall_physics.viewer.looks import Solid
from drawcall_physics.viewer.picking import pick
from drawcall_physics.viewer.replay import Replay
from drawcall_physics.viewer.staging import Stage, stage
from drawcall_physics.viewer.view import Ray, View
from drawcall_physics.world.debug import USUAL_LAYERS, checked_layers
from drawcall_physics.world.hits import Hit

Debug: TypeAlias = bool | frozenset[str]


def checked_debug(value: bool | Iterable[str]) -> Debug:
    return bool(value) if isinstance(value, bool | np.bool_) else checked_layers(value, "debug")


def layers_of(debug: Debug) -> frozenset[str]:
    return debug if isinstance(debug, frozenset) else USUAL_LAYERS if debug else frozenset()


class Sight:
    def __init__(self, replay: Replay, camera: Camera, size: tuple[int, int], debug: Debug) -> None:
        self.replay, self.camera, self.size = replay, camera, size
        self.is_filming = False  # whether frames come one after another, and the camera glides
        self.mouse_pull = True
        self._chosen: Debug = True
        self.set_debug(debug)
        self._selected: Solid | None = None
        self._highlight: tuple[object, NDArray[np.void]] | None = None  # plain instances, and lit

    @property
    def selected(self) -> Solid | None:
        if self._selected is not None and self._selected.disposed:
            self.select(None)
        return self._selected

    def select(self, body: Solid | None) -> None:
        self._selected, self._highlight = body, None

    def turn_to(self, replay: Replay) -> None:
        self.replay = replay
        self.camera._turn_to(replay)
        self.select(None)

    def resize(self, size: tuple[int, int]) -> None:
        self.size, self.camera._aspect = size, size[0] / size[1]

    def set_debug(self, debug: Debug) -> None:
        self.debug, self._chosen = debug, debug or self._chosen

    def switch_debug(self) -> None:
        """Hide the layers, or bring back those that were last chosen."""
        self.debug = False if self.debug else self._chosen

    def stage(self) -> Stage:
        # Only the present has debug lines.
        layers = layers_of(self.debug) if self.replay.sought is None else None
        view, lines = self._view(), self.replay.world.debug_lines(layers) if layers else None
        return stage(self._highlighted(self.replay.frame()), view, lines)

    def pick(self, x: float, y: float) -> Hit | None:
        view, ray = self.aim(x, y)
        return pick(self.replay.frame(), self.replay.world, view, ray)

    def aim(self, x: float, y: float) -> tuple[View, Ray]:
        """Through the middle of a pixel, counted from the top left."""
        (width, height), view = self.size, self._view()
        return view, view.ray(2 * (x + 0.5) / width - 1, 1 - 2 * (y + 0.5) / height)

    def _view(self) -> View:
        if not self.is_filming:
            self.camera._advance(math.inf)
        return self.camera._view()

    def _highlighted(self, frame: Frame) -> Frame:
        if (body := self.selected) is None:
            return frame
        if self._highlight is None or self._highlight[0] is not frame.instances:
            rows = np.fromiter(map(is_, frame.bodies, repeat(body)), bool, len(frame.bodies))
            self._highlight = frame.instances, looks.highlighted(frame.instances, rows)
        return frame._replace(instances=self._highlight[1])
