"""A car's wheel: a node that the engine places."""

from typing import Any, NoReturn

from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.transform import ONE, Rigid, Transform, Vec
from drawcall_physics.math.vector3 import Vector3, frozen_vector3
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.scene.node import Node
from drawcall_physics.scene.place import Place
from drawcall_physics.shapes.colliders import ColliderPlace
from drawcall_physics.vehicles.backend import WHEEL_BIT, WheelRecord


def wheel_name(axle: int, axles: int, left: float) -> str:
    """For a wheel that is so far to the left on that axle, which counts from 1."""
    row = {1: "front", axles: "rear"}.get(axle, f"axle{axle}")
    return row if left == 0 else f"{row}_left" if left > 0 else f"{row}_right"


class WheelPlace(Place):
    __slots__ = ("id", "index", "registry")

    TRAITS = *Place.TRAITS, "index"

    index: int
    # As an anchor, it has these like a body.
    id: int
    registry: Registry

    def read(self) -> WheelRecord:
        car = self.parent
        record: WheelRecord = car.reader().wheel(car.id, self.index)
        return record

    def follow_car(self) -> None:
        """The engine places the wheels of a prepared car."""
        car = self.parent
        self.registry, self.id = car.registry, (self.index + 1) << WHEEL_BIT | car.id
        if self.driven != car.prepared:
            self.forget_world()
            self.driven = self.is_anchor = car.prepared
            self.log_edit()

    def pose(self, alpha: float | None) -> Transform:
        pose: Rigid | None = self.parent.engine.wheel_pose(self.id, alpha)
        assert pose is not None
        return *pose, ONE, None

    def driven_world(self) -> Transform:
        return self.pose(None)

    def rendered(self) -> Transform:
        return self.pose(self.registry.world.alpha)

    def commit(self, parent: Any, local: Transform, jump: bool = False) -> None:
        self.check_detachable()

    def check_detachable(self) -> None:
        raise StateError(
            "its car places a wheel, so it cannot be moved, scaled or removed. Edit the meshes "
            "on it, or the car's VehicleDefinition.",
            self.node,
        )

    def check_adoptable(self, child: Place) -> None:
        super().check_adoptable(child)
        self.check_only_drawn(child)

    def check_only_drawn(self, top: Place) -> None:
        for place in top.traverse():
            if place.IS_OWNER or isinstance(place, ColliderPlace):
                raise ValidationError(
                    f"the wheel {self.node.path} is no body, and carries only what is drawn. "
                    "Add colliders, triggers and bodies to the car itself.",
                    place.node,
                )

    def set_enabled(self, enabled: bool) -> None:
        if not checks.flag(enabled, "enabled", self.node):
            raise StateError("a wheel cannot be switched off alone. Disable its car.", self.node)

    def forward_and_up(self) -> tuple[Vec, Vec]:
        return self.parent.forward_and_up()  # type: ignore[no-any-return]


class Wheel(Node, inner=WheelPlace):
    """One of `Vehicle.wheels`. It steers, spins and travels with the meshes that you add to it.

    Its origin is the hub, and at rest its axes are the car's. Reads describe the last step.
    """

    _drawcall: WheelPlace

    def __init__(self, index: int, name: str, hub: Vec) -> None:
        super().__init__(name=name, position=hub)
        self._drawcall.index = index

    @property
    def in_contact(self) -> bool:
        """Whether it reaches the ground."""
        return self._drawcall.read()[0]

    @property
    def load(self) -> float:
        """The ground's force along its normal (N), as a mean over the step."""
        return self._drawcall.read()[1]

    @property
    def slip_ratio(self) -> float:
        """How much faster the tread moves than the road, over the road's speed: -1 when locked."""
        return self._drawcall.read()[2]

    @property
    def slip_angle(self) -> float:
        """How far the wheel points to the left of where it travels (rad)."""
        return self._drawcall.read()[3]

    @property
    def angular_velocity(self) -> float:
        """Its spin about the axle (rad/s), positive when it rolls forwards."""
        return self._drawcall.read()[4]

    @property
    def surface(self) -> str | None:
        """The `surface` of the material that it touches; None if that has none, or in the air."""
        return self._drawcall.read()[5]

    @property
    def steering_angle(self) -> float:
        """How far it is turned to the left of the car's heading (rad)."""
        return self._drawcall.read()[6]

    @property
    def contact_point(self) -> Vector3 | None:
        """Where it touches the ground, in world space (m); None in the air."""
        car = self._drawcall.parent
        point = car.reader().wheel_contact(car.id, self._drawcall.index)
        return None if point is None else frozen_vector3(tuple(point))

    def clone(self, *, world: object = None, enabled: bool | None = None) -> NoReturn:
        """A wheel exists only on its car, so clone that, or the wheel's children."""
        raise StateError("a wheel is part of its car. Clone the car, or the wheel's meshes.", self)
