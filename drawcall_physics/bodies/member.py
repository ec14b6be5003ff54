"""A body's life with the engine: how it is prepared, who owns its pose, and how it ends."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from drawcall_physics.bodies import describing, ignoring, linked, nesting
from drawcall_physics.bodies.contacts import ContactEvent
from drawcall_physics.bodies.describing import successions
from drawcall_physics.bodies.recorder import Command, Recorder, Turn
from drawcall_physics.bodies.resuming import is_passing, pending_commands
from drawcall_physics.bodies.settings import (
    DEFAULTS,
    SOLVER_LED,
    BodySettings,
    at_scale,
    consistent,
    turned,
)
from drawcall_physics.bodies.soundness import check_sound
from drawcall_physics.errors import PhysicsError, StateError, ValidationError
from drawcall_physics.interruptions import HeldSignals, uninterrupted
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, ONE, ZERO, Quat, Rigid, Transform, Vec
from drawcall_physics.runtime.backend import (
    Assembly,
    Commands,
    Engine,
    FieldBackend,
    PassageBackend,
    QueryBackend,
    Twist,
)
from drawcall_physics.runtime.member import Record
from drawcall_physics.runtime.settings import amended, needs_refit
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.place import Place, Portrait
from drawcall_physics.shapes.baking import automatic_form
from drawcall_physics.shapes.colliders import Collider, Form
from drawcall_physics.shapes.owner import ColliderOwner, Description, OwnerFacts, Part
from drawcall_physics.state.codec import given

AT_REST: Twist = (ZERO, ZERO)
_FLOAT32_ROUNDING = 2e-7
_ROUNDED_UP_TO = 64  # m; the engine keeps what it rounds off a farther position


@dataclass(eq=False, repr=False)
class BodyFacts(OwnerFacts):
    """Of a body that is enabled."""

    world_scale: Transform
    mass_properties: tuple[float, Vec, Vec, Quat]
    velocity: Twist
    ignored: tuple[Any, ...]  # the bodies that it passes through
    joints: tuple[Any, ...]


class BodyMember(ColliderOwner):
    """What is behind a RigidBody."""

    __slots__ = (
        "attachments", "has_proxy", "ignored", "joints", "mounted", "push", "recorder",
        "reset_pose", "reset_velocity",
    )  # fmt: skip

    kind = "body"
    IS_BODY = COLLIDES = True
    WALKS: ClassVar[bool] = False  # whether it moves by itself, whatever its joints say
    UNPICKLED: ClassVar[tuple[str, ...]] = (*ColliderOwner.UNPICKLED, "push")
    TRAITS: ClassVar[tuple[str, ...]] = *ColliderOwner.TRAITS, "ignored_ids"
    PROGRESS: ClassVar[tuple[str, ...]] = (
        *(*ColliderOwner.PROGRESS, "reset_pose", "reset_velocity", "mounted"),
    )

    settings: BodySettings

    def __init__(self, node: Any) -> None:
        ColliderOwner.__init__(self, node)
        self.settings = DEFAULTS
        self.recorder: Recorder | None = None
        self.reset_pose = IDENTITY  # in world space
        self.reset_velocity = AT_REST
        self.has_proxy = False  # whether queries have been shown it unprepared
        self.mounted = False  # whether the engine may have it riding on another
        self.ignored: set[int] | None = None  # the bodies that it passes through, and they it
        self.joints: dict[Any, None] | None = None  # they end with it, as do these
        self.attachments: dict[Any, None] | None = None
        # The engine's own method while the engine is up to date.
        self.push: Callable[..., bool] = _decline

    # Commands

    @property
    def commands(self) -> Commands:
        """Where checked commands go: to the engine, or to a recorder until it is prepared."""
        return self.registry.engine if self.prepared else self.recording()

    def recording(self) -> Recorder:
        if self.recorder is None:
            self.recorder = Recorder()
        return self.recorder

    def takes_pushes(self) -> bool:
        return self.acts() and self.settings.type == "dynamic"

    def reader(self) -> Engine:
        """An engine that knows the body's motion: for an unprepared one, a throwaway."""
        self.check_usable()
        if self.prepared:
            return self.registry.engine
        self.aim_launch()
        recorder = self.recorder or Recorder()
        if recorder.needs_mass() and self.settings.type == "dynamic":
            assembly = self.sound_description().assembly
        else:
            assembly = self.registry.shapes.nothing
        pose = self.world_transform()[:2]

        def start() -> Engine:
            engine = self.registry.new_engine()
            self.add_to(engine, pose, assembly)
            return engine

        conditions = assembly, self.running_settings(), self.registry.world._options
        return recorder.preview(start, conditions, self.id, self.acting_settings(), pose)

    def tie_to_tree(self) -> None:
        settings, world = self.settings, self.world_transform()
        if settings.mass_scale is None and (settings.center_of_mass or settings.inertia):
            self.adopt(settings._replace(mass_scale=tf.times(world[2], tf.signs(world[2]))))
        if self.recorder:
            self.recorder.launch = world[1:3]

    def aim_launch(self) -> None:
        if self.recorder and self.recorder.launch:
            self.recorder.aim_launch(self.world_transform(), self.turned_motion)

    def turned_motion(self, command: Command, linear: Turn, angular: Turn) -> Command:
        name, *ways = command
        return (
            (name, linear(ways[0]), angular(ways[1]), True) if name == "set_velocity" else command
        )

    def turn_world_axes(self, turn: Quat) -> None:
        """Turn its settings that are in world axes, by right angles. It is not prepared."""
        self.adopt(turned(self.settings, turn))

    def running_settings(self) -> Any:
        """What `add_to` gives the engine besides the body's settings, as far as it can change."""

    def velocity(self) -> Twist:
        if not self.prepared and (tree := self.tree()) is not None and tree.is_kicked():
            twist: Twist = tree.reader().velocity(self.id)
            return twist
        if self.prepared or self.recorder:
            return self.reader().velocity(self.id)
        self.check_usable()
        return AT_REST

    def scaled_settings(self) -> BodySettings:
        settings = self.settings
        return at_scale(settings, self.world_scale()[2]) if settings.mass_scale else settings

    def local_center(self) -> Vec:
        if (given := self.scaled_settings().center_of_mass) is None:
            return self.sound_description().assembly.mass_properties()[1]
        return tf.times(given, tf.signs((self.pinned or self.world_transform())[2]))

    def world_center(self) -> Vec:
        self.check_usable()
        return tf.apply((*self.world_transform()[:2], ONE, None), self.local_center())

    def event(self, kind: int, other: Any, details: Any) -> object:
        return self.node if other is None else ContactEvent(self, other, details)

    # Settings and parts

    @uninterrupted
    def set(self, **changes: Any) -> None:
        self.check_usable()
        self.configure(consistent(amended(self.settings, self.node, **changes), self.node))

    def configure(self, settings: BodySettings) -> None:
        old = self.settings
        if self.articulation is not None:
            self.articulation.check_link_edit(self, settings)
        retyped = self.prepared and settings.type != old.type
        if settings.type != old.type:
            nesting.validate_type(self, settings)
        if self.prepared:
            world = self.world_transform()
            self.registry.engine.configure(self.id, self.acting_settings(settings))
        self.adopt(settings)
        if retyped:
            self.take_pose(world)
            nesting.mount(self)

    def adopt(self, settings: BodySettings) -> None:
        """Take on settings that the engine has already, or does not need yet."""
        old, self.settings = self.settings, settings
        if needs_refit(old, settings):
            self.invalidate()
        if settings.enabled != old.enabled:
            if not self.prepared:
                self.invalidate()
            self.pass_switch_on()
        elif self.look_logs and needs_refit(old, settings):
            self.log_look(self)

    def set_enabled(self, enabled: bool) -> None:
        self.set(enabled=enabled)  # `adopt` passes it on, as the engine too may disable a body

    def run_away(self) -> None:
        if (tree := self.tree()) is not None:  # to the engine, a lone link is a plain body
            tree.run_away()
        else:
            self.adopt(self.settings._replace(enabled=False))

    def acting_settings(self, settings: BodySettings | None = None) -> BodySettings:
        """As the engine has them."""
        settings = settings or self.settings
        return settings._replace(enabled=False) if self.suspended else settings

    def suspension_changed(self) -> None:
        self.log_look(self)
        if self.prepared:
            self.registry.engine.configure(self.id, self.acting_settings())
        else:
            self.invalidate()

    def invalidate(self) -> None:
        self.push = _decline
        if self.articulation is not None:
            for link in self.articulation.bodies():  # an impulse on any of them meets its mass
                link.push = _decline
        super().invalidate()

    describe = describing.describe  # called for each new body, so with no method in between

    def is_solid(self) -> bool:
        return self.settings.type == "dynamic"

    def colliders(self) -> list[Collider | Mesh]:
        return [place.node for place, _, _ in self.shapes(IDENTITY)]

    def holds_scale_of(self, part: Place) -> bool:
        return self.described is self.fitted or part.node in self.colliders()

    def check_sound(self, description: Description) -> None:
        check_sound(description, self.settings, self.node)

    # Preparation

    def field(self) -> Vec:
        """The gravity at its centre of mass, or at a character's feet, before its own scale."""
        self.registry.show_to_queries()
        return self.registry.engine_as(FieldBackend).gravity_on(*self.as_probe(), self.WALKS)

    def as_probe(self) -> tuple[int, Assembly, Rigid]:
        """Its id, parts and pose as they are now, prepared or not."""
        return self.id, self.description().assembly, self.world_transform()[:2]

    def show_to_queries(self) -> None:
        pose, assembly = None, self.description().assembly
        if not self.prepared:
            pose = self.world_transform()[:2]
            assembly = assembly if self.acts() else self.registry.shapes.nothing
        self.has_proxy = True
        self.registry.engine_as(QueryBackend).set_proxy(self.id, pose, assembly)

    def prepare(self) -> None:
        engine, description = self.registry.engine, self.sound_description()
        if self.prepared:
            assert self.fitted is not None
            engine.refit(self.id, description.assembly, successions(self.fitted, description))
            self.pin(description)
            self.push = self.registry.push
            if self.articulation is not None:
                self.registry.enqueue(self.articulation)  # a joint may move no inertia now
            elif self.recorder is not None and self.tree() is None:  # they waited for a tree
                waiting, self.recorder = self.recorder, None
                waiting.replay(engine, self.id, self.acting_settings(), self.world_transform()[:2])
            return
        world = self.world_transform()
        if world is not self.local or self.owner is not None:  # else it is where it was put
            self.check_place(self.above(), world, self.owner)
        self.reset_pose = world
        self.enter(description)
        if (recorder := self.recorder) is not None:
            self.aim_launch()
            self.recorder = None
            self.reset_velocity = recorder.authored_velocity()
            if self.tree() is not None:
                self.recorder = recorder.pushes()
                return self.launch()
            recorder.replay(engine, self.id, self.acting_settings(), world[:2])
            if self.settings.type == "kinematic" and recorder.target() is not None:
                self.set_driven(True)

    def add_to(self, engine: Engine, pose: Rigid, assembly: Assembly) -> None:
        settings = self.acting_settings() if self.suspended else self.settings
        engine.add_body(self.id, settings, pose, assembly)

    def enter(self, description: Description) -> None:
        """Put the body into the engine, at its reset pose."""
        registry = self.registry
        self.add_to(registry.engine, self.reset_pose[:2], description.assembly)
        self.pin(description)
        self.prepared = self.is_anchor = True
        if description is self.described:
            self.push = registry.push
        if self.settings.type in SOLVER_LED:
            self.solver_led = True
            self.set_driven(True)
        else:
            self.solver_led = False
        if self.ignored:
            ignoring.announce(self)
        if self.edit_logs:
            self.log_edit()
        if self.audience:
            self.audience.announce()
        if self.owner is not None:
            nesting.mount(self)
        if self.has_nested:
            for nested in nesting.nested(self):
                nested.carrier_changed()

    # Who owns the pose

    def driven_world(self) -> Transform:
        position, quaternion = self.registry.engine.pose(self.id)
        _, _, scale, shear = self.pinned or IDENTITY
        return position, quaternion, scale, shear

    def rendered(self) -> Transform:
        alpha = self.registry.world.alpha
        return *self.registry.engine.render_pose(self.id, alpha), ONE, None

    def set_driven(self, driven: bool) -> None:
        self.forget_world()
        self.driven = driven

    def take_pose(self, world: Transform) -> None:
        """Hand the pose, which is `world` now, to whoever owns it for the body's type."""
        if self.driven:
            self.local = (*tf.relative(self.above(), world)[:2], *self.local[2:])
        self.solver_led = self.prepared and self.settings.type in SOLVER_LED
        self.set_driven(self.solver_led)

    def check_movable(self) -> None:
        self.check_usable()
        if self.solver_led:
            linked.check_whole(self)
            raise StateError(
                f"the solver owns the pose of a prepared {self.settings.type} body. "
                "Call teleport(position=..., quaternion=...) to move it.",
                self.node,
            )

    def before_move(self) -> None:
        if self.driven and not self.solver_led:
            self.take_pose(self.driven_world())

    def after_move(self, jump: bool) -> None:
        if not self.prepared:
            self.invalidate()
        elif not self.solver_led:
            engine, pose = self.registry.engine, self.world_transform()[:2]
            if self.owner is not None or self.mounted:
                nesting.mount(self)
            if jump or self.settings.type == "static":
                engine.teleport(self.id, pose, True)
            elif engine.target(self.id) and _same_pose(pose, engine.pose(self.id)):
                self.set_driven(True)  # the edit left it where it was, so it stays on its way
            else:
                engine.set_target(self.id, pose, True)

    def move(self, local: Transform, jump: bool = False) -> None:
        if self.has_nested or local[2] is not self.local[2] or self.above() is not IDENTITY:
            super().move(local, jump)
        else:  # a move in the world's own frame, to which nothing can object
            self.commit(self.parent, local, jump)
        if self.recorder is not None:
            self.recorder.drop_targets()

    def pending_target(self) -> Rigid | None:
        if self.prepared:
            return self.registry.engine.target(self.id)
        return None if self.recorder is None else self.recorder.target()

    def teleport(self, pose: Rigid, wake: bool) -> None:
        if self.solver_led:
            self.registry.engine.teleport(self.id, pose, wake)
            if self.has_nested:
                nesting.invalidate_followers(self)
            return
        origin, local = self.world_transform()[:2], self.validate_teleport(pose)
        if self.recorder is None:
            self.commit(self.parent, local, jump=True)
            return
        with HeldSignals():
            self.aim_launch()
            self.recorder.launch = None
            self.commit(self.parent, local, jump=True)
            self.recorder.drop_targets()
            self.recorder.note_teleport(origin, wake)

    def turn_to(self, local: Quat) -> None:
        if not self.solver_led:
            return super().turn_to(local)
        world = tf.compose(self.above(), (ZERO, local, *self.local[2:]))
        return linked.jump(self, (self.driven_world()[0], world[1]), True)

    def home(self) -> Transform | None:
        return self.reset_pose if self.prepared else None

    def shift(self, offset: Vec) -> None:
        self.reset_pose = tf.shifted(self.reset_pose, offset)
        if self.recorder:
            self.recorder = self.recorder.shifted(offset)

    def take_scale(self, scale: Transform, home: Transform | None) -> None:
        super().take_scale(scale, home)
        self.reset_pose = (*(home or self.reset_pose)[:2], *scale[2:])

    def dependents(self) -> Iterable[Any]:
        return self.joints or ()

    def after_rescale(self) -> None:
        for joint in self.joints or ():
            joint.rescaled()

    def validate_teleport(self, pose: Rigid) -> Transform:
        """The local transform that puts the body at `pose`, with its world scale."""
        above = IDENTITY if self.parent is None else self.parent.invertible_world()
        local = self.local_under(above, (*pose, *self.world_transform()[2:]))
        if self.watched:
            self.validate(self.parent, local)
        return local

    def set_target(self, target: Rigid) -> None:
        if self.prepared:
            self.set_driven(True)
        self.commands.set_target(self.id, target, False)

    def carries(self, rider: ColliderOwner) -> bool:
        """Whether the engine can move `rider` along with this body."""
        return self.prepared and self.registry is rider.registry

    def carrier_changed(self) -> None:
        if self.prepared:
            nesting.mount(self)

    def check_place(self, above: Transform, world: Transform, owner: Any) -> None:
        super().check_place(above, world, owner)
        nesting.check_nesting(self, self.settings, above, owner)

    def unscaled_form(self, node: Any, part: Part) -> Form:
        if not isinstance(node, Mesh) or not self.settings.colliders:
            return super().unscaled_form(node, part)
        return automatic_form(node.geometry, self.settings.colliders, self.is_solid(), part.placed)

    def facts(self) -> OwnerFacts:
        facts, members = super().facts(), self.registry.members
        if facts.parts is None:
            return facts
        mass, _, moments, axes = self.sound_description().assembly.mass_properties()
        return BodyFacts(
            **vars(facts),
            world_scale=self.world_scale(),
            mass_properties=(self.settings.mass or mass, self.local_center(), moments, axes),
            velocity=self.velocity(),
            ignored=tuple(members[id].node for id in sorted(self.ignored or ())),
            joints=tuple(joint.node for joint in self.joints or ()),
        )

    # Snapshots

    def state(self) -> Record:
        state = ColliderOwner.state(self)
        state["home"] = self.reset_pose, self.reset_velocity
        if self.ignored:
            state["ignored"] = ignoring.elders(self)
        return state

    def record(self, state: Record) -> Record:
        record = super().record(state)
        if ignored := record.pop("ignored", None):
            record["settings"] = given(self.settings) | {"ignored": ignored}
        return record

    def check_restorable(self, record: Record, owner: Record | None) -> None:
        settings = _stored_settings(record)
        nesting.check_nesting(self, settings, self.above(), None)
        if settings.type == "static" and owner and owner["settings"].get("type") != "static":
            path = self.owner.node.path
            raise ValidationError(f"it was static, and is now below the moving {path}")

    def restore(self, record: Record) -> None:
        self.adopt(_stored_settings(record))
        ignoring.restore(self, record["settings"].get("ignored", ()))
        self.reset_pose, self.reset_velocity = record["home"]
        super().restore(record)
        self.recorder, self.push, self.is_anchor = None, self.registry.push, True
        self.solver_led = self.settings.type in SOLVER_LED
        self.log_edit()

    # Resetting, copying and ending

    def rewind(self) -> None:
        if not self.prepared:
            self.aim_launch()
            recorder = self.recorder or ()
            self.recorder = Recorder(entry for entry in recorder if entry[0] == "set_velocity")
            return
        self.set_driven(False)
        if self.world_transform() != self.reset_pose:
            self.local = tf.relative(self.above(), self.reset_pose)
            self.forget_world()
        self.prepared = False

    def rebuild(self) -> None:
        try:
            description = self.sound_description()
        except PhysicsError:  # half-built, which the next update will report
            assert self.fitted is not None
            description = self.fitted
        else:
            self.registry.dequeue(self)
        self.enter(description)
        self.launch()

    def launch(self) -> None:
        if self.reset_velocity != AT_REST and self.settings.type in SOLVER_LED:
            self.registry.engine.set_velocity(self.id, *self.reset_velocity, True)

    def links(self) -> dict[str, Any]:
        links = {} if self.joints is None else {"joints": self.joints}
        return links if self.attachments is None else links | {"attachments": self.attachments}

    ignored_ids = ignoring.IDS

    @property
    def queued(self) -> tuple[Command, ...]:
        self.aim_launch()
        return tuple(self.recorder or ())

    @queued.setter
    def queued(self, commands: tuple[Command, ...]) -> None:
        self.recorder = Recorder.of(commands) if commands else None

    def motion(self) -> list[Command]:
        """The commands that give a new body the motion that this one has."""
        is_moving = self.settings.type in SOLVER_LED and (twist := self.velocity()) != AT_REST
        commands: list[Command] = [("set_velocity", *twist, True)] if is_moving else []
        return commands + [(PassageBackend.resume_passage.__name__,)] * is_passing(self)

    def stored_motion(self) -> list[Command]:
        """The same for a file, which another build may read, into a world with other ids."""
        return self.motion()

    def portrait(self) -> Portrait:
        portrait = super().portrait()
        if not self.prepared:
            return portrait | {"queued": self.queued}
        # One that has not moved keeps the pose that it was given, which the engine has rounded.
        given = tf.compose(self.above(), self.local)[:2]
        if self.driven and not _same_pose(given, self.driven_world()[:2], _FLOAT32_ROUNDING):
            portrait["local"] = self.local_transform()
        return portrait | {"queued": pending_commands(self)}

    def portrait_for_copy(self, copied: Container[Place], world: Any) -> Portrait:
        portrait = super().portrait_for_copy(copied, world)
        return portrait | {"queued": tuple(self.motion()), "ignored_ids": ()}

    def take_up(self) -> None:
        ColliderOwner.take_up(self)
        ignoring.check_loaded(self)
        self.push, self.is_anchor = self.registry.push, True
        self.solver_led = self.settings.type in SOLVER_LED

    def finish_clone(self, original: Self, twins: Mapping[Any, Any]) -> None:
        super().finish_clone(original, twins)
        ignoring.copy(self, original, twins)

    def companions(self, cloned: Mapping[Any, Any]) -> Iterable[Place]:
        return [
            joint for joint in self.joints or () if joint.body0 in cloned and joint.body1 in cloned
        ]

    def release(self) -> None:
        world = self.world_transform()
        for joint in reversed([*(self.joints or ()), *(self.attachments or ())]):
            joint.release()
        for place in self.traverse() if self.has_nested else ():
            if place.owner is self and place.IS_OWNER and place.ENDS_WITH_OWNER:
                place.release()
        if self.prepared:
            events = self.registry.events
            events.queue += events.built(self.registry.engine.remove_body(self.id))
        elif self.has_proxy:
            self.registry.engine_as(QueryBackend).drop_proxy(self.id)
        self.prepared = self.is_anchor = False
        ignoring.end(self)
        self.driven = self.solver_led = False
        self.commit(None, world)
        super().release()
        self.recorder, self.push = None, _decline


def _decline(*arguments: Any) -> bool:
    return False


def _stored_settings(record: Record) -> BodySettings:
    return BodySettings(**{key: x for key, x in record["settings"].items() if key != "ignored"})


def _same_pose(a: Rigid, b: Rigid, rounding: float = 1e-9) -> bool:
    """Whether the two differ only by rounding."""
    pairs = zip((*a[0], *a[1]), (*b[0], *b[1]), strict=True)
    return all(abs(p - q) <= rounding * min(max(abs(p), 1), _ROUNDED_UP_TO) for p, q in pairs)
