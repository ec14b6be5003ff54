"""What all sensors share: the body that carries one, and its axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import Quat, Transform, Vec
from drawcall_physics.runtime.default import get_default_world
from drawcall_physics.scene.place import Place


class SensorPlace(Place):
    """A plain node, of which the engine knows nothing."""

    __slots__ = ()

    def carrier(self) -> BodyMember:
        """The nearest body above it. Raises unless it can be read."""
        self.check_usable()
        place: Place | None = self
        while place is not None and not isinstance(place, BodyMember):
            if not place.is_enabled():
                which = "it" if place is self else place.node.path
                raise StateError(f"{which} is switched off. Call set_enabled(True).", self.node)
            place = place.parent
        if place is None:
            raise ValidationError(
                "it is below no body. Add it to a RigidBody: a static one, if it is to stand "
                "still.",
                self.node,
            )
        place.check_usable()
        return place

    def gravity_if_alone(self) -> Vec:
        """It is often aimed before it is added to its body."""
        world = get_default_world()
        return super().gravity_if_alone() if world is None else world._options.gravity

    def is_like(self, other: SensorPlace) -> bool:
        """Whether their readings can be rows of one array."""
        return type(self) is type(other)

    @classmethod
    def read_all(cls, sensors: Sequence[Self]) -> Any:
        """What `read()` gives for these, which are alike, with a leading axis for them."""
        raise NotImplementedError


def namesakes(tops: Sequence[Place], name: str) -> list[SensorPlace]:
    """The one sensor of that name below each. Raises unless they are alike."""
    found: list[SensorPlace] = []
    for top in tops:
        top.check_usable()
        sensors = [place for place in top.traverse() if isinstance(place, SensorPlace)]
        named = [sensor for sensor in sensors if sensor.name == name]
        if len(named) != 1:
            known = ", ".join(repr(sensor.name) for sensor in sensors) or "none"
            raise ValidationError(
                f"it has {len(named) or 'no'} sensors named {name!r}, and needs one. Its sensors "
                f"are: {known}. Give each a name of its own.",
                top.node,
            )
        found += named
        if not found[0].is_like(named[0]):
            raise ValidationError(
                f"its kind or its settings differ from those of {found[0].node.path}. Build them "
                "alike, or read each by itself.",
                named[0].node,
            )
    return found


def axes_of(world: Transform) -> tuple[Quat, bool]:
    """The turn to a sensor's axes, and whether a mirror then reverses all three.

    Only the signs of its scale count, so that it measures in metres.
    """
    _, turn, scale, _ = world
    if min(scale) >= 0:
        return turn, False
    return tf.multiply(turn, tf.turn_of(scale)), tf.is_left_handed(scale)
