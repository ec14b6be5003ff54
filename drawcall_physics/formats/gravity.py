"""Decides whether a world takes the gravity of a file."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

from drawcall_physics.errors import warn
from drawcall_physics.math import checks
from drawcall_physics.math.transform import Vec
from drawcall_physics.runtime.default import get_default_world

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

_ALIKE = 0.01  # as a share of the file's gravity


class GravityRule:
    """Make it before the load puts anything into the world, and `settle` it last of all."""

    def __init__(self, world: PhysicsWorld | None, apply_gravity: bool | None) -> None:
        if apply_gravity is not None:
            checks.flag(apply_gravity, "apply_gravity")
        self._world = world or get_default_world()
        self._apply = apply_gravity
        self._was_empty = self._world is not None and not self._world._drawcall.members

    def settle(self, gravity: Vec | None, path: Path) -> None:
        """`gravity` is the file's, in the world's axes (m/s²), or None if it has none."""
        world = self._world
        if gravity is None or world is None or self._apply is False:
            return
        if self._apply:
            world.set_gravity(gravity)
        elif self._was_empty and not world._gravity_given:
            world._adopt_gravity(gravity)
        elif math.dist(gravity, own := world.gravity.tolist()) > _ALIKE * math.hypot(*gravity):
            theirs, ours = (", ".join(f"{x + 0:g}" for x in each) for each in (gravity, own))
            warn(
                f"{path}: its gravity is ({theirs}), but the world keeps its own, ({ours}). "
                "Pass apply_gravity=True to take the file's, or False to keep the world's."
            )
