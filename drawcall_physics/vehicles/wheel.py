"""A car's wheel: a node that the engine places."""

from typing import Any, ClassVar, NoReturn

from drawcall_physics.bodies.colliders import Collider
from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.math.transform import ONE, Transform, Vec
from drawcall_physics.registry import PhysicsNode, Registry
from drawcall_physics.scene.node import Node
from drawcall_physics.seam import WHEEL_BIT, WheelRecord

_NAMES = "front_left", "front_right", "rear_left", "rear_right"


class Wheel(PhysicsNode):
    """One of `Vehicle.wheels`. It steers, spins and travels with the meshes that you add to it.

    Its origin is the hub, and at rest its axes are the car's. Reads describe the last step.
    """

    _TRANSIENT: ClassVar[tuple[str, ...]] = (*Node._TRANSIENT, "_id", "_registry")

    # As an anchor, it answers to these like a body.
    _registry: Registry
    _id: int

    def __init__(self, index: int, hub: Vec) -> None:
        super().__init__(name=_NAMES[index], position=hub)
        self._index = index

    @property
    def in_contact(self) -> bool:
        """Whether it reaches the ground."""
        return self._read()[0]

    @property
    def load(self) -> float:
        """The ground's force along its normal (N), as a mean over the step."""
        return self._read()[1]

    @property
    def slip_ratio(self) -> float:
        """How much faster the tread moves than the road, over the road's speed: -1 when locked."""
        return self._read()[2]

    @property
    def slip_angle(self) -> float:
        """How far the wheel points to the left of where it travels (rad)."""
        return self._read()[3]

    @property
    def angular_velocity(self) -> float:
        """Its spin about the axle (rad/s), positive when it rolls forwards."""
        return self._read()[4]

    @property
    def surface(self) -> str | None:
        """The `surface` of the material that it touches; None if that has none, or in the air."""
        return self._read()[5]

    def clone(self) -> NoReturn:
        """A wheel exists only on its car, so clone that, or the wheel's children."""
        raise StateError("a wheel is part of its car. Clone the car, or the wheel's meshes.", self)

    def _read(self) -> WheelRecord:
        car = self._parent
        record: WheelRecord = car._reader().wheel(car._id, self._index)
        return record

    def _follow_car(self) -> None:
        """The engine places the wheels of a prepared car."""
        car = self._parent
        self._registry, self._id = car._registry, (self._index + 1) << WHEEL_BIT | car._id
        if self._driven != car._prepared:
            self._forget_world()
            self._driven = self._is_anchor = car._prepared
            self._log_edit()

    def _pose(self, alpha: float | None) -> Transform:
        pose = self._registry.engine.wheel_pose(self._id, alpha)
        assert pose is not None
        return *pose, ONE, None

    def _driven_world(self) -> Transform:
        return self._pose(None)

    def _rendered(self) -> Transform:
        return self._pose(self._registry.world.alpha)

    def _commit(self, parent: Any, local: Transform, jump: bool = False) -> None:
        self._check_detachable()

    def _check_detachable(self) -> None:
        raise StateError(
            "its car places a wheel, so it cannot be moved, scaled or removed. Edit the meshes "
            "on it, or the car's VehicleDefinition.",
            self,
        )

    def _check_adoptable(self, child: Node) -> None:
        super()._check_adoptable(child)
        self._check_only_drawn(child)

    def _check_only_drawn(self, top: Node) -> None:
        for node in top.traverse():
            if node._IS_HOST or isinstance(node, Collider):
                raise ValidationError(
                    f"the wheel {self.path} is a ray, and carries only what is drawn. "
                    "Add colliders, triggers and bodies to the car itself.",
                    node,
                )
