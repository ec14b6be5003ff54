"""Vehicle: a body with wheels, an engine and a driver's controls."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, Literal, Unpack, get_args

from drawcall_physics.attributes import PASS_TO_CONSTRUCTOR
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.settings import CcdMode
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.scene.node import Node, Placement
from drawcall_physics.shapes.material import CollisionGroups, PhysicsMaterial
from drawcall_physics.vehicles.definition import Preset, VehicleDefinition
from drawcall_physics.vehicles.member import AXES, Aids, VehicleControls, VehicleMember, upright
from drawcall_physics.vehicles.wheel import Wheel

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

_NAMED_GEARS = {"auto": None, "neutral": 0, "reverse": -1}
_SET_INPUT = "Call set_input(...)."


class Vehicle(RigidBody, inner=VehicleMember):
    """A car: a dynamic body with a box for a chassis, on 3 to 16 sprung wheels.

    Its origin is on the ground under the centre of mass, at ride height.

    definition: "hatchback", "sports", "pickup", or a VehicleDefinition.
    up: with "y" it faces +Z, and with "z" it faces +X. By default it stands against gravity.
    anti_lock_brakes: whether the brake pedal is eased on wheels that begin to lock.
    traction_control: whether the throttle is eased while driven wheels spin.

    The other arguments are those of RigidBody. Its meshes are only drawn; to give it more
    shape, add Colliders.

    >>> from drawcall_physics import PlaneCollider, RigidBody, Vehicle
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> road = RigidBody(type="static").add(PlaneCollider())
    >>> car = Vehicle("sports")
    >>> car.set_input(throttle=1)
    >>> seconds = world.run_until(lambda: car.speed > 100 / 3.6, timeout=10)
    >>> car.gear > 1
    True
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("throttle", "brake", "steering", "handbrake"), _SET_INPUT),
        **dict.fromkeys(
            ("definition", "up", "anti_lock_brakes", "traction_control"),
            PASS_TO_CONSTRUCTOR,
        ),
        "speed": "Call set_velocity(linear=...).",
    }

    _drawcall: VehicleMember

    @uninterrupted
    def __init__(
        self,
        definition: Preset | VehicleDefinition = "hatchback",
        *,
        up: Literal["y", "z"] | None = None,
        anti_lock_brakes: bool = True,
        traction_control: bool = True,
        material: PhysicsMaterial | None = None,
        collision_groups: CollisionGroups | None = None,
        can_sleep: bool = True,
        ccd: bool | CcdMode = False,
        enabled: bool = True,
        world: PhysicsWorld | None = None,
        **node: Unpack[Placement],
    ) -> None:
        Node.__init__(self, **node)  # so that errors can name it
        if isinstance(definition, str):
            name = checks.choice(definition, "definition", get_args(Preset), self)
            definition = VehicleDefinition.preset(name)
        elif not isinstance(definition, VehicleDefinition):
            wanted = "a preset's name or a VehicleDefinition"
            raise checks.wrong_type(definition, "definition", wanted, self)
        self._drawcall.definition = definition
        if up is None:
            up, turn = upright(registry_for(world, self).world.gravity)
            if "quaternion" not in node:
                self.quaternion = turn
        self._drawcall.up = checks.choice(up, "up", AXES, self)
        self._drawcall.aids = Aids(
            checks.flag(anti_lock_brakes, "anti_lock_brakes", self),
            checks.flag(traction_control, "traction_control", self),
        )
        self._drawcall.controls = VehicleControls()
        self._drawcall.check_unscaled(self._drawcall.local)
        registry_for(world, self).require("vehicles", self)
        super().__init__(
            mass=definition.mass,
            center_of_mass=self._drawcall.oriented(0, 0, definition.center_of_mass_height),
            inertia=self._drawcall.oriented(*definition.inertia),
            colliders=False,
            material=material,
            collision_groups=collision_groups,
            can_sleep=can_sleep,
            ccd=ccd,
            enabled=enabled,
            world=world,
        )
        self._drawcall.build(definition)

    @property
    def definition(self) -> VehicleDefinition:
        """The numbers that it was made from."""
        return self._drawcall.definition

    @property
    def up(self) -> Literal["y", "z"]:
        """Which of its own axes points up."""
        return self._drawcall.up

    @property
    def anti_lock_brakes(self) -> bool:
        """Whether the brake pedal is eased on wheels that begin to lock."""
        return self._drawcall.aids.anti_lock_brakes

    @property
    def traction_control(self) -> bool:
        """Whether the throttle is eased while driven wheels spin."""
        return self._drawcall.aids.traction_control

    @property
    def wheels(self) -> tuple[Wheel, ...]:
        """Its wheels, from front to rear, left before right."""
        return tuple(wheel.node for wheel in self._drawcall.wheels)

    @property
    def throttle(self) -> float:
        """As last given to `set_input`: 0 to 1."""
        return float(self._drawcall.controls.throttle)

    @property
    def brake(self) -> float:
        """As last given to `set_input`: 0 to 1."""
        return float(self._drawcall.controls.brake)

    @property
    def steering(self) -> float:
        """As last given to `set_input`: -1 (right) to 1 (left)."""
        return float(self._drawcall.controls.steering)

    @property
    def handbrake(self) -> float:
        """As last given to `set_input`: 0 to 1."""
        return float(self._drawcall.controls.handbrake)

    @property
    def speed(self) -> float:
        """Its velocity in the world along the way it faces (m/s); negative when it reverses."""
        velocity = self._drawcall.velocity()[0]
        forward = tf.rotate(self._drawcall.world_transform()[1], self._drawcall.oriented(1, 0, 0))
        return sum(v * f for v, f in zip(velocity, forward, strict=True))

    @property
    def rpm(self) -> float:
        """The engine's speed, in revolutions per minute."""
        return float(self._drawcall.reader().drivetrain(self._drawcall.id)[0])

    @property
    def gear(self) -> int:
        """The gear that is engaged or being engaged: 1 and up, 0 for neutral, -1 for reverse."""
        return int(self._drawcall.reader().drivetrain(self._drawcall.id)[1])

    def set_input(
        self, throttle: float = 0, brake: float = 0, steering: float = 0, handbrake: float = 0
    ) -> None:
        """Replace all four inputs, which then hold until the next call.

        Each is from 0 to 1, but steering is from -1 (right) to 1 (left). True counts as 1.
        """
        self._drawcall.control(
            VehicleControls(
                _input(throttle, "throttle", 0, self),
                _input(brake, "brake", 0, self),
                _input(steering, "steering", -1, self),
                _input(handbrake, "handbrake", 0, self),
                self._drawcall.controls.gear,
            )
        )

    def set_gear(self, gear: Literal["auto", "neutral", "reverse"] | int) -> None:
        """Hold a gear (1 and up, "neutral" or "reverse"), or shift automatically with "auto".

        It starts in "auto", which chooses only among the forward gears.
        """
        if isinstance(gear, str):
            held = _NAMED_GEARS[checks.choice(gear, "a gear's name", _NAMED_GEARS, self)]
        else:
            name = 'gear, unless it is "auto", "neutral" or "reverse",'
            held = checks.integer(gear, name, self, 1, len(self._drawcall.definition.gear_ratios))
        self._drawcall.control(self._drawcall.controls._replace(gear=held))


def _input(value: float, name: str, low: float, car: Vehicle) -> float:
    return float(value) if type(value) is bool else checks.number(value, name, car, low, 1)
