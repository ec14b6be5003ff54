"""Vehicle: a body with four ray wheels, an engine and a driver's controls."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self, Unpack, get_args

from drawcall_physics.attributes import PASS_TO_CONSTRUCTOR
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.colliders import BoxCollider
from drawcall_physics.bodies.material import CollisionGroups, PhysicsMaterial
from drawcall_physics.bodies.owner import Description
from drawcall_physics.bodies.settings import CcdMode
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, UNTURNED, Rigid, Transform, Vec
from drawcall_physics.registry import registry_for
from drawcall_physics.scene.node import Node, NodeOptions
from drawcall_physics.seam import Assembly, Engine
from drawcall_physics.vehicles.definition import Preset, VehicleDefinition
from drawcall_physics.vehicles.wheel import Wheel

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

# For each up axis, the rotation from (forward, left, up) to the node's axes.
_AXES = {"y": (-0.5, -0.5, -0.5, 0.5), "z": UNTURNED}
_NAMED_GEARS = {"auto": None, "neutral": 0, "reverse": -1}
_SET_INPUT = "Call set_input(...)."


class VehicleControls(NamedTuple):
    throttle: float = 0
    brake: float = 0
    steering: float = 0
    handbrake: float = 0
    gear: int | None = None  # None is automatic


class Vehicle(RigidBody):
    """A car: a dynamic body with a box for a chassis, on four wheels that are rays.

    Its origin is on the ground under the centre of mass, at ride height.

    definition: "hatchback", "sports", "pickup", or a VehicleDefinition.
    up: with "y" it faces +Z, and with "z" it faces +X.
    anti_lock_brakes: whether the brake pedal is eased on wheels that begin to lock.
    traction_control: whether the throttle is eased while driven wheels spin.

    The other arguments are those of RigidBody. Its meshes are only drawn; to give it more
    shape, add Colliders.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("throttle", "brake", "steering", "handbrake"), _SET_INPUT),
        **dict.fromkeys(
            ("definition", "up", "anti_lock_brakes", "traction_control"),
            PASS_TO_CONSTRUCTOR,
        ),
        "speed": "Call set_velocity(linear=...).",
    }
    _KIND = "vehicle"

    _controls = VehicleControls()

    def __init__(
        self,
        definition: Preset | VehicleDefinition = "hatchback",
        *,
        up: Literal["y", "z"] = "y",
        anti_lock_brakes: bool = True,
        traction_control: bool = True,
        material: PhysicsMaterial | None = None,
        collision_groups: CollisionGroups | None = None,
        can_sleep: bool = True,
        ccd: bool | CcdMode = False,
        enabled: bool = True,
        world: PhysicsWorld | None = None,
        **node: Unpack[NodeOptions],
    ) -> None:
        Node.__init__(self, **node)  # so that errors can name it
        if isinstance(definition, str):
            name = checks.choice(definition, "definition", get_args(Preset), self)
            definition = VehicleDefinition.preset(name)
        elif not isinstance(definition, VehicleDefinition):
            wanted = "a preset's name or a VehicleDefinition"
            raise checks.wrong_type(definition, "definition", wanted, self)
        self._definition = definition
        self._up = checks.choice(up, "up", _AXES, self)
        self._aids = {
            "anti_lock_brakes": checks.flag(anti_lock_brakes, "anti_lock_brakes", self),
            "traction_control": checks.flag(traction_control, "traction_control", self),
        }
        self._blueprint = (self._up, *self._aids.values(), definition._departures)
        self._check_unscaled(self._local)
        registry_for(world, self).require("vehicles", self)
        super().__init__(
            mass=definition.mass,
            center_of_mass=self._oriented(0, 0, definition.center_of_mass_height),
            inertia=self._oriented(*definition.inertia),
            colliders=False,
            material=material,
            collision_groups=collision_groups,
            can_sleep=can_sleep,
            ccd=ccd,
            enabled=enabled,
            world=world,
        )
        self._build(definition)

    @property
    def definition(self) -> VehicleDefinition:
        """The numbers that it was made from."""
        return self._definition

    @property
    def up(self) -> Literal["y", "z"]:
        """Which of its own axes points up."""
        return self._up

    @property
    def anti_lock_brakes(self) -> bool:
        """Whether the brake pedal is eased on wheels that begin to lock."""
        return self._aids["anti_lock_brakes"]

    @property
    def traction_control(self) -> bool:
        """Whether the throttle is eased while driven wheels spin."""
        return self._aids["traction_control"]

    @property
    def wheels(self) -> tuple[Wheel, ...]:
        """Front left, front right, rear left and rear right."""
        return self._wheels

    @property
    def speed(self) -> float:
        """Its velocity in the world along the way it faces (m/s); negative when it reverses."""
        velocity = self._twist()[0]
        forward = tf.rotate(self._world_transform()[1], self._oriented(1, 0, 0))
        return sum(v * f for v, f in zip(velocity, forward, strict=True))

    @property
    def rpm(self) -> float:
        """The engine's turns a minute."""
        return self._reader().drivetrain(self._id)[0]

    @property
    def gear(self) -> int:
        """The gear that is in, or on its way in: from 1 up, 0 for neutral and -1 for reverse."""
        return self._reader().drivetrain(self._id)[1]

    def set_input(
        self, throttle: float = 0, brake: float = 0, steering: float = 0, handbrake: float = 0
    ) -> None:
        """Replace all four inputs, which then hold until the next call.

        Each is from 0 to 1, but steering is from -1 (right) to 1 (left). True counts as 1.
        """
        self._control(
            VehicleControls(
                self._input(throttle, "throttle", 0),
                self._input(brake, "brake", 0),
                self._input(steering, "steering", -1),
                self._input(handbrake, "handbrake", 0),
                self._controls.gear,
            )
        )

    def _input(self, value: float, name: str, low: float) -> float:
        return float(value) if type(value) is bool else checks.number(value, name, self, low, 1)

    def set_gear(self, gear: Literal["auto", "neutral", "reverse"] | int) -> None:
        """Let the gearbox choose among the forward gears, as it does at first, or hold one."""
        if isinstance(gear, str):
            held = _NAMED_GEARS[checks.choice(gear, "a gear's name", _NAMED_GEARS, self)]
        else:
            name = 'gear, unless it is "auto", "neutral" or "reverse",'
            held = checks.integer(gear, name, self, 1, len(self._definition.gear_ratios))
        self._control(self._controls._replace(gear=held))

    # Internals

    def _control(self, controls: VehicleControls) -> None:
        self._check_usable()
        if self._prepared and controls != self._controls:
            self._registry.engine.control_vehicle(self._id, controls)
        self._controls = controls

    def _oriented(self, forward: float, left: float, up: float) -> Vec:
        return (left, up, forward) if self._up == "y" else (forward, left, up)

    def _build(self, definition: VehicleDefinition) -> None:
        front, side = definition.front_axle_distance, definition.track / 2
        rear = front - definition.wheelbase
        middle = definition.ground_clearance + definition.chassis_size[2] / 2
        size = self._oriented(*definition.chassis_size)
        position = self._oriented((front + rear) / 2, 0, middle)
        self.add(BoxCollider(size, name="chassis", position=position))
        hubs = [(x, y, definition.wheel_radius) for x in (front, rear) for y in (side, -side)]
        self._wheels = tuple(Wheel(index, self._oriented(*hub)) for index, hub in enumerate(hubs))
        for wheel in self._wheels:
            wheel._relink(self)

    def _check_unscaled(self, transform: Transform) -> None:
        if not tf.same_stretch(transform, IDENTITY):
            raise ValidationError(
                f"a car takes its size from its definition, so its world scale {transform[2]} "
                "must be 1. Scale its meshes, or give it a VehicleDefinition of another size.",
                self,
            )

    def _check_guests(self) -> None:
        for wheel in self._wheels:
            wheel._check_only_drawn(wheel)

    def _describe(self, stretch: Transform) -> Description:
        self._check_unscaled(stretch)
        self._check_guests()
        return super()._describe(stretch)

    def _add_to(self, engine: Engine, pose: Rigid, assembly: Assembly) -> None:
        super()._add_to(engine, pose, assembly)
        engine.set_surfaces(self.world._surfaces)
        record = self._definition._record | self._aids
        engine.add_vehicle(self._id, record, _AXES[self._up], self._controls)

    def _hand_over_wheels(self) -> None:
        for wheel in self._wheels:
            wheel._follow_car()

    def _enter(self, description: Description) -> None:
        super()._enter(description)
        self._hand_over_wheels()

    def _carrier_changed(self) -> None:
        super()._carrier_changed()
        self._hand_over_wheels()

    def _rewind(self) -> None:
        super()._rewind()
        self._hand_over_wheels()

    def _twin(self) -> Self:
        twin = super()._twin()
        if self._prepared or any(entry[0] == "resume_vehicle" for entry in self._queue or ()):
            twin._send("resume_vehicle", self._reader().vehicle_state(self._id))
        return twin

    def _finish_clone(self, original: Self, twins: Mapping[Node, Any]) -> None:
        self._wheels = tuple(twins[wheel] for wheel in original._wheels)
        super()._finish_clone(original, twins)

    def _dispose(self) -> None:
        for wheel in self._wheels:
            wheel._local = wheel._local_transform()
            wheel._driven = wheel._is_anchor = False
            wheel._disposed = True
            self._registry.drop_plans(wheel)
        super()._dispose()
