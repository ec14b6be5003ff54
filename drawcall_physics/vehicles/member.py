"""What is behind a Vehicle."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, cast

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.bodies.recorder import Command, inherited
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, UNTURNED, Quat, Rigid, Transform, Vec
from drawcall_physics.runtime.backend import Assembly, Engine
from drawcall_physics.runtime.member import Member, Record
from drawcall_physics.shapes.colliders import BoxCollider
from drawcall_physics.shapes.owner import Description
from drawcall_physics.state.codec import alike, stored_as
from drawcall_physics.vehicles.axle import wheel_sides
from drawcall_physics.vehicles.backend import VehicleBackend
from drawcall_physics.vehicles.definition import VehicleDefinition
from drawcall_physics.vehicles.wheel import Wheel, WheelPlace, wheel_name

# For each up axis, the rotation from (forward, left, up) to the node's axes.
AXES = {"y": (-0.5, -0.5, -0.5, 0.5), "z": UNTURNED}


def upright(gravity: Any) -> tuple[Literal["y", "z"], Quat]:
    """The up axis for this gravity's main direction, and the turn that makes a car stand."""
    x, y, z = gravity
    if abs(z) > max(abs(x), abs(y)):
        return "z", UNTURNED if z < 0 else (1.0, 0.0, 0.0, 0.0)
    if abs(x) > abs(y):
        return "y", (0.0, 0.0, math.copysign(0.5**0.5, x), 0.5**0.5)
    return "y", UNTURNED if y <= 0 else (0.0, 0.0, 1.0, 0.0)


@stored_as("vehicle controls")
class VehicleControls(NamedTuple):
    throttle: float = 0
    brake: float = 0
    steering: float = 0
    handbrake: float = 0
    gear: int | None = None  # None is automatic


@stored_as("driving aids")
class Aids(NamedTuple):
    anti_lock_brakes: bool = True
    traction_control: bool = True


class VehicleMember(BodyMember):
    __slots__ = ("aids", "controls", "definition", "up", "wheels")

    kind = "vehicle"
    TRAITS = *BodyMember.TRAITS, "definition", "up", "aids", "controls", "wheels"
    LINKS = ("wheels",)

    aids: Aids
    controls: VehicleControls
    definition: VehicleDefinition
    up: Literal["y", "z"]
    wheels: tuple[WheelPlace, ...]

    @property
    def engine(self) -> VehicleBackend:
        return self.registry.engine_as(VehicleBackend, self.node)

    def reader(self) -> Any:
        return super().reader()  # which has cars, or this one would have been refused

    def control(self, controls: VehicleControls) -> None:
        self.check_usable()
        engine, old, self.controls = self.engine, self.controls, controls
        if self.prepared and controls != old:
            engine.control_vehicle(self.id, controls)

    def running_settings(self) -> Any:
        return self.controls, self.registry.world._surfaces

    def oriented(self, forward: float, left: float, up: float) -> Vec:
        return (left, up, forward) if self.up == "y" else (forward, left, up)

    def build(self, definition: VehicleDefinition) -> None:
        axles = definition._axles
        front, rear = axles[0].offset, axles[-1].offset
        middle = definition.ground_clearance + definition.chassis_size[2] / 2
        size = self.oriented(*definition.chassis_size)
        position = self.oriented((front + rear) / 2, 0, middle)
        self.node.add(BoxCollider(size, name="chassis", position=position))
        hubs = [
            (wheel_name(number, len(axles), left), (axle.offset, left, definition.wheel_radius))
            for number, axle in enumerate(axles, 1)
            for left in wheel_sides(axle)
        ]
        self.wheels = tuple(
            Wheel(index, name, self.oriented(*hub))._drawcall
            for index, (name, hub) in enumerate(hubs)
        )
        for wheel in self.wheels:
            wheel.relink(self)

    def check_unscaled(self, transform: Transform) -> None:
        if not tf.same_scale(transform, IDENTITY):
            raise ValidationError(
                f"a car takes its size from its definition, so its world scale {transform[2]} "
                "must be 1. Scale its meshes, or give it a VehicleDefinition of another size.",
                self.node,
            )

    def check_nested(self) -> None:
        for wheel in self.wheels:
            wheel.check_only_drawn(wheel)

    def describe(self, world_scale: Transform) -> Description:
        self.check_unscaled(world_scale)
        self.check_nested()
        return super().describe(world_scale)

    def add_to(self, engine: Engine, pose: Rigid, assembly: Assembly) -> None:
        super().add_to(engine, pose, assembly)
        cars = cast("VehicleBackend", engine)
        cars.set_surfaces(self.registry.world._surfaces)
        record = self.definition._record | self.aids._asdict()
        cars.add_vehicle(self.id, record, AXES[self.up], self.controls)

    def hand_over_wheels(self) -> None:
        for wheel in self.wheels:
            wheel.follow_car()

    def enter(self, description: Description) -> None:
        super().enter(description)
        self.hand_over_wheels()

    def carrier_changed(self) -> None:
        super().carrier_changed()
        self.hand_over_wheels()

    def rewind(self) -> None:
        super().rewind()
        self.hand_over_wheels()

    def motion(self) -> list[Command]:
        commands, resume = super().motion(), VehicleBackend.resume_vehicle
        if self.has_run():
            commands.append(inherited(resume, self.reader().vehicle_state(self.id)))
        return commands

    def stored_motion(self) -> list[Command]:
        commands = BodyMember.motion(self)
        if self.has_run():
            numbers = tuple(self.reader().vehicle_numbers(self.id))
            commands.append(inherited(VehicleBackend.set_vehicle_numbers, numbers))
        return commands

    def has_run(self) -> bool:
        """Or has taken over from a car that has."""
        resumes = VehicleBackend.resume_vehicle, VehicleBackend.set_vehicle_numbers
        return self.prepared or bool(
            self.recorder and any(map(self.recorder.has_inherited, resumes))
        )

    def take_up(self) -> None:
        super().take_up()
        self.hand_over_wheels()

    def forward_and_up(self) -> tuple[Vec, Vec]:
        return self.oriented(1, 0, 0), self.oriented(0, 0, 1)

    def blueprint(self) -> tuple[Any, ...]:
        """What cannot change, and a snapshot must therefore share."""
        return self.up, *self.aids, self.definition._departures

    def state(self) -> Record:
        return super().state() | {"controls": self.controls}

    def record(self, state: Record) -> Record:
        return super().record(state) | {"blueprint": self.blueprint()}

    def mismatch(self, record: Record, final: Callable[[Member], Record | None]) -> str:
        if not alike(self.blueprint(), record["blueprint"]):
            return "its definition or its options differ from the snapshot's"
        return super().mismatch(record, final)

    def restore(self, record: Record) -> None:
        self.controls = VehicleControls(**record["controls"])
        super().restore(record)

    def release(self) -> None:
        for wheel in self.wheels:
            wheel.local = wheel.local_transform()
            wheel.driven = wheel.is_anchor = False
            wheel.mark_disposed()
        super().release()
