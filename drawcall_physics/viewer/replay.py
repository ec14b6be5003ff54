"""A draw list that records each step of its world, and can show a past one."""

import math
import weakref
from itertools import chain

import numpy as np

from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.errors import ValidationError
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math import checks
from drawcall_physics.render.colors import body_of
from drawcall_physics.render.surfaces import Surfaces
from drawcall_physics.scene.node import Node
from drawcall_physics.viewer.draw_list import Drapes, DrawList, Frame, drapes_of
from drawcall_physics.viewer.history import History
from drawcall_physics.viewer.view import Array
from drawcall_physics.world.matrices import MatrixPlan
from drawcall_physics.world.world import PhysicsWorld

_LONGEST = 3600  # s
_ROUNDING = 1e-6  # steps


class Replay(DrawList):
    """With `seconds` of 0 it records nothing, and the world does not know of it."""

    world: PhysicsWorld

    def __init__(self, scene: Node, world: PhysicsWorld, seconds: float) -> None:
        super().__init__(scene, checks.instance(world, "world", PhysicsWorld))
        seconds = checks.number(seconds, "history", None, 0, _LONGEST)
        self.seconds, self.records = seconds, seconds > 0
        self._length = math.ceil(seconds / world.fixed_delta - _ROUNDING)
        self._past: tuple[int, Frame, Array] | None = None  # a step, its frame and its origin
        self._follower: MatrixPlan | None = None
        self._followed = self.matrices
        self._edits = -1
        self._recorded_surfaces = Surfaces()
        self._recorded_drapes: Drapes = {}
        if self.records:
            self._start(world.step_count)
            _record_while_alive(self)

    @property
    def span(self) -> tuple[int, int]:
        """The oldest and the newest recorded step."""
        self._restart_if_rewound()
        return self._history.span

    @property
    def sought(self) -> int | None:
        """The step that is shown, or None for the present."""
        self._restart_if_rewound()
        return None if self._past is None else self._past[0]

    def step_at(self, time: float) -> int:
        """The recorded step that is nearest to a `world.time`."""
        time, delta = checks.number(time, "time"), self.world.fixed_delta
        if not self.records:
            raise ValidationError("nothing is recorded. Pass history= to Viewer, in seconds.")
        first, last = self.span
        if not first - _ROUNDING <= time / delta <= last + _ROUNDING:
            raise ValidationError(
                f"time must be within the record, from {first * delta:.10g} to "
                f"{last * delta:.10g} s, got {time:.10g}."
            )
        return round(time / delta)

    def seek(self, step: int | None) -> None:
        """Show a step of the span, or the present."""
        if step != self.sought:
            self._past = None if step is None else (step, *self._history.frame(step))

    def frame(self) -> Frame:
        self._restart_if_rewound()
        if self._past is None:
            return super().frame()
        self.world._drawcall.check_usable()
        _, frame, origin = self._past
        matrices = frame.matrices.copy()
        matrices[:, 3, :3] += origin - self.origin
        return frame._replace(matrices=matrices)

    def matrix_of(self, node: Node) -> Array:
        """In the past, a node is carried back by something drawn that moves as one with it."""
        matrix = super().matrix_of(node)
        if self.sought is None or isinstance(node, Deformable):
            return matrix
        past, body, anchor = self.frame(), body_of(node), _anchor_of(node)
        for part in chain(node.traverse(), body.traverse() if body else ()):
            if _anchor_of(part) is anchor and part in past.nodes:
                offset = matrix @ np.linalg.pinv(super().matrix_of(part), 0)
                matrix = offset @ past.matrices[past.nodes.index(part)]
                break
        return matrix

    def record(self) -> None:
        """Add the step that has just ended."""
        if self.world._clock is not self._clock:
            # A frame is a step behind its world, so this one also shows where the world restarted.
            self._start(self.world.step_count - 1)
        self._add(self.world.step_count)

    def _restart_if_rewound(self) -> None:
        """Whatever takes a world back gives it a new clock."""
        if self.records and self.world._clock is not self._clock:
            self._start(self.world.step_count)

    @uninterrupted
    def _start(self, step: int) -> None:
        self._history, self._past, self._follower = History(self._length), None, None
        self._add(step)
        self._clock = self.world._clock

    @uninterrupted
    def _add(self, step: int) -> None:
        registry = self.world._drawcall
        is_edited = self.edited or self._edits != registry.edits or self.scene._drawcall.disposed
        if is_edited or self._follower is None:
            self._edits = registry.edits
            self.catch_up()
        if self._follower is None or self._follower.nodes is not self.nodes:
            self._follower = MatrixPlan(registry, self.nodes)
            self._followed = np.full_like(self.matrices, np.nan)
        # At an alpha of 0, so that the steps are evenly spaced however the frames fell.
        moved = self._follower.follow(0.0, self._followed)
        if self.deformables or self._recorded_drapes:
            surfaces = self.surfaces_by(self._recorded_surfaces, 0.0)
            self._recorded_drapes = drapes_of(surfaces, self._recorded_drapes)
        frame = self.laid_out(self._followed)
        self._history.add(step, self.origin, frame, moved, self._recorded_drapes)


def _anchor_of(node: Node) -> object:
    """The body or the wheel whose pose the node goes by, if any."""
    return next((place for place in node._drawcall.lineage() if place.is_anchor), None)


def _record_while_alive(replay: Replay) -> None:
    """The world must not keep a dropped viewer alive. Its callback goes at the next step."""
    reference = weakref.ref(replay)

    def after_step(delta: float) -> None:
        if (alive := reference()) is None:
            unsubscribe()
        else:
            alive.record()

    unsubscribe = replay.world.on_after_step(after_step)
