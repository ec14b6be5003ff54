"""What is behind a Character."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, cast

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.bodies.recorder import Command, Turn, inherited
from drawcall_physics.bodies.settings import BodySettings
from drawcall_physics.characters.backend import CharacterBackend
from drawcall_physics.errors import ValidationError
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.limits import MIN_MASS
from drawcall_physics.math.transform import IDENTITY, ZERO, Quat, Rigid, Transform, Vec
from drawcall_physics.math.vector3 import Vector3, frozen_vector3
from drawcall_physics.runtime.backend import Assembly, Engine
from drawcall_physics.runtime.member import Record
from drawcall_physics.runtime.settings import amended, number
from drawcall_physics.scene.geometry import SphereGeometry
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.place import Place
from drawcall_physics.shapes.colliders import Collider, ColliderPlace, Form
from drawcall_physics.shapes.material import CollisionGroups
from drawcall_physics.shapes.owner import Description
from drawcall_physics.state.codec import stored_as

if TYPE_CHECKING:
    from drawcall_physics.bodies.body import RigidBody
    from drawcall_physics.world.hits import Hit

GROUND, WALL, CEILING = range(3)
_CHANGEABLE = (
    *("enabled", "mass", "gravity_scale", "material", "collision_groups"),
    *("lock_translation", "constant_force"),
)
_FACING = 0.5  # the least cosine between a one-way surface's solid side and a normal that blocks


@stored_as("character controls")
class CharacterControls(NamedTuple):
    radius: float
    height: float
    step_height: float
    max_slope: float
    strength: float
    walk: Vec = ZERO
    acceleration: Annotated[float, number(0, infinite=True)] = math.inf
    air_acceleration: Annotated[float, number(0, infinite=True)] = math.inf
    up_direction: Annotated[Vec | None, checks.direction] = None


class CharacterMember(BodyMember):
    __slots__ = ("capsule", "controls")

    kind = "character"
    WALKS = True
    TRAITS = *BodyMember.TRAITS, "controls", "capsule"
    LINKS = ("capsule",)

    capsule: ColliderPlace
    controls: CharacterControls

    @property
    def engine(self) -> CharacterBackend:
        return self.registry.engine_as(CharacterBackend, self.node)

    def touched_body(self, side: int) -> "RigidBody | None":
        touch = self.touch(side)
        return None if touch is None else self.registry.members[touch[0]].node

    def touched_normal(self, side: int) -> Vector3 | None:
        touch = self.touch(side)
        return None if touch is None else frozen_vector3(touch[1])

    def touch(self, side: int) -> tuple[int, Vec] | None:
        """The id and the normal of its GROUND, WALL or CEILING."""
        self.check_usable()
        return self.engine.character_sides(self.id)[side] if self.prepared else None

    def up(self) -> Vec:
        """The capsule's axis, in world axes."""
        last = self.engine.character_up(self.id) if self.prepared else None
        if up := last or self.controls.up_direction:
            return up
        if any(gravity := self.field()):
            return checks.direction(-Vector3(gravity), "gravity")
        return tf.rotate(self.world_transform()[1], (0, 1, 0))

    def has_headroom(self, height: float) -> bool:
        feet, up = Vector3(self.world_transform()[0]), Vector3(self.up())
        head = feet + up * (self.controls.height - self.controls.radius)
        # A little thinner than the head, so that a wall at its side is not in the way.
        probe, rise = (
            SphereGeometry(0.97 * self.controls.radius),
            height - self.controls.height + 0.02 * self.controls.radius,
        )
        groups = self.settings.collision_groups or CollisionGroups()
        hits = self.registry.world.shape_cast_all(probe, head, up, rise, collision_groups=groups)
        ignored = self.ignored or ()
        return all(
            hit.body is None
            or hit.body.id in ignored
            or self in hit.body._drawcall.lineage()
            or _lets_through(hit)
            for hit in hits
        )

    @uninterrupted
    def amend(self, **changes: Any) -> None:
        self.check_usable()
        self.control(amended(self.controls, self.node, **changes))

    def control(self, controls: CharacterControls) -> None:
        engine, mass = self.engine, self.node.mass
        self.controls = controls
        if self.prepared:
            engine.set_character(self.id, controls, mass)

    def running_settings(self) -> CharacterControls:
        return self.controls

    def takes_pushes(self) -> bool:
        return self.acts()

    def configure(self, settings: BodySettings) -> None:
        for name, old, new in zip(settings._fields, self.settings, settings, strict=True):
            if old != new and name not in _CHANGEABLE:
                raise ValidationError(
                    f"a character moves by its own rules, so its {name} cannot change. "
                    "For a ragdoll, disable it and enable dynamic bodies in its place.",
                    self.node,
                )
        checks.number(settings.mass, "a character's mass", self.node, MIN_MASS)
        super().configure(settings)
        self.control(self.controls)

    def colliders(self) -> list[Collider | Mesh]:
        return [self.capsule.node]

    def describe(self, world_scale: Transform) -> Description:
        if not tf.same_scale(world_scale, IDENTITY):
            raise ValidationError(
                "a character is sized by radius and height, not by the world scale "
                f"{world_scale[2]}. Scale its meshes instead.",
                self.node,
            )
        for collider, _ in self.find_shapes(world_scale)[0]:
            raise ValidationError(
                "a character is one capsule, and takes no other collider. "
                'Put this one in a "kinematic" body or a Trigger below it.',
                collider.node,
            )
        settings, (form, placed) = self.settings, self.outline()
        self.capsule.form = form
        look = settings.material, settings.collision_groups
        part = self.part(self.capsule.node, form, placed, *look)
        return self.assemble(world_scale, [part], settings.mass, None, None, None)

    def add_to(self, engine: Engine, pose: Rigid, assembly: Assembly) -> None:
        super().add_to(engine, pose, assembly)
        cast("CharacterBackend", engine).set_character(self.id, self.controls, self.node.mass)

    def outline(self) -> tuple[Form, Transform]:
        radius, height, *_ = self.controls
        return ("capsule", radius, height - 2 * radius), ((0.0, height / 2, 0.0), *IDENTITY[1:])

    def motion(self) -> list[Command]:
        """Not its velocity, which includes its walking."""
        if not (self.prepared or self.recorder):
            return []
        state = cast("CharacterBackend", self.reader()).character_state(self.id)
        return [inherited(CharacterBackend.set_character_state, state)]

    def stored_motion(self) -> list[Command]:
        """Without the bodies that it touches, which it finds anew. Snapshots have such a row."""
        return [(name, (*row[:15], 0.0, 1.0, *row[17:32])) for name, row in self.motion()]

    def turned_motion(self, command: Command, linear: Turn, angular: Turn) -> Command:
        name, row = command[0], list(command[1])
        for turn, starts in (linear, (0, 3, 17, 23, 29)), (angular, (6, 20, 26)):
            for start in starts:
                row[start : start + 3] = turn(tuple(row[start : start + 3]))
        return name, tuple(row)

    def turn_world_axes(self, turn: Quat) -> None:
        super().turn_world_axes(turn)
        walk, up = self.controls.walk, self.controls.up_direction
        self.controls = self.controls._replace(
            walk=tf.rotate(turn, walk), up_direction=up and tf.rotate(turn, up)
        )

    def companions(self, cloned: Mapping[Any, Any]) -> Iterable[Place]:
        return *super().companions(cloned), self.capsule

    def state(self) -> Record:
        return super().state() | {"controls": self.controls}

    def restore(self, record: Record) -> None:
        self.controls, self.described = CharacterControls(**record["controls"]), None
        super().restore(record)


def _lets_through(hit: "Hit") -> bool:
    """Whether it is a one-way surface that the capsule is in already, or meets from behind."""
    side = hit.material and hit.material.one_way
    if side is None or hit.normal is None:
        return False
    turned = tf.rotate(hit.collider._drawcall.world_transform()[1], checks.direction(side, "side"))
    return hit.distance == 0 or Vector3(turned).dot(hit.normal) <= _FACING
