"""A body's life with the engine: how it is prepared, who owns its pose, and how it ends."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Self

from drawcall_physics.bodies.composition import ComposedBody
from drawcall_physics.bodies.owner import ColliderOwner, Description
from drawcall_physics.bodies.queue import CommandQueue
from drawcall_physics.bodies.settings import SOLVER_LED, BodySettings
from drawcall_physics.errors import PhysicsError, StateError, ValidationError
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, ONE, ZERO, Rigid, Transform
from drawcall_physics.registry import WorldObject
from drawcall_physics.scene.node import Node
from drawcall_physics.seam import Assembly, Engine, Twist

AT_REST: Twist = (ZERO, ZERO)


class SimulatedBody(ComposedBody):
    """The private half of RigidBody."""

    _TRANSIENT: ClassVar[tuple[str, ...]] = (
        *ColliderOwner._TRANSIENT,
        *("_queue", "_push", "_home", "_home_velocity", "_ignored_by", "_dependants", "_mounted"),
    )
    _USUAL: ClassVar[tuple[str, ...]] = (
        *("_parent", "_children", "_local", "_cached_world", "_watched", "_pinned", "_driven"),
        *("_is_anchor", "_leaves_parent_behind", "_described", "_fitted", "_prepared", "_home"),
        *("_push", "_queue", "_logs"),
    )
    _KIND = "body"

    _controls: Any = None  # a subclass's own changeable settings, as a named tuple
    _blueprint: Any = None  # and its fixed ones, which a snapshot must share
    _queue: CommandQueue | None = None
    _home: Transform  # where reset() puts it, in world space
    _home_velocity = AT_REST
    _mounted = False  # whether the engine may have it riding on another
    _ignored_by: set[int] | None = None  # the newer bodies whose settings list this one
    _dependants: dict[WorldObject, None] | None = None  # its joints, which end with it
    # The engine's own method while the engine is up to date. This one declines everything.
    _push: Callable[..., bool] = staticmethod(lambda *arguments: False)

    # Commands

    def _send(self, command: str, *arguments: Any) -> None:
        """Pass a checked command to the engine, or queue it until the body is prepared."""
        if self._prepared:
            getattr(self._registry.engine, command)(self._id, *arguments)
            return
        if self._queue is None:
            self._queue = CommandQueue()
        self._queue.append((command, *arguments))

    def _refresh_mass(self) -> None:
        """Let a command that comes before the next update meet the edited mass."""
        if self._prepared and self._described is not self._fitted:
            self._registry.engine.set_mass(self._id, self._sound_description().assembly)

    def _reader(self) -> Engine:
        """An engine that knows the body's motion: for an unprepared one, a throwaway."""
        self._check_usable()
        if self._prepared:
            return self._registry.engine
        engine, queue = self._registry.new_engine(), self._queue or CommandQueue()
        if queue.needs_mass() and self._settings.type == "dynamic":
            assembly = self._sound_description().assembly
        else:
            assembly = self._registry.shapes.nothing
        pose = self._world_transform()[:2]
        self._add_to(engine, pose, assembly)
        queue.replay(engine, self._id, self._settings, pose)
        return engine

    def _twist(self) -> Twist:
        if self._prepared or self._queue:
            return self._reader().velocity(self._id)
        self._check_usable()
        return AT_REST

    def _configure(self, settings: BodySettings) -> None:
        old = self._settings
        retyped = self._prepared and settings.type != old.type
        if settings.type != old.type:
            self._vet_type(settings)
        if self._prepared:
            world = self._world_transform()
            self._registry.engine.configure(self._id, settings)
        self._adopt(settings)
        if retyped:
            self._take_pose(world)
            self._mount()

    def _adopt(self, settings: BodySettings) -> None:
        """Take on settings that the engine has already, or does not need yet."""
        old, self._settings = self._settings, settings
        if settings.assembly_key() != old.assembly_key():
            self._outdate()
        if settings.enabled != old.enabled and not self._prepared:
            self._outdate()
            self._outdate_followers()
        for id in set(old.ignored) ^ set(settings.ignored):
            if isinstance(other := self._registry.objects.get(id), SimulatedBody):
                if other._ignored_by is None:
                    other._ignored_by = set()
                other._ignored_by ^= {self._id}

    def _outdate(self) -> None:
        super()._outdate()
        self._push = SimulatedBody._push

    # Preparation

    def _draft(self) -> None:
        pose, assembly = None, self._description().assembly
        if not self._prepared:
            pose = self._world_transform()[:2]
            assembly = assembly if self._settings.enabled else self._registry.shapes.nothing
        self._registry.engine.draft(self._id, pose, assembly)

    def _prepare(self) -> None:
        engine, description = self._registry.engine, self._sound_description()
        if self._prepared:
            assert self._fitted is not None
            engine.refit(self._id, description.assembly, _successions(self._fitted, description))
            self._pin(description)
            self._push = self._registry.push
            return
        world = self._world_transform()
        if world is not self._local or self._host is not None:  # else it is where it was put
            self._check_place(self._above(), world, self._host)
        self._home = world
        self._enter(description)
        if (queue := self._queue) is not None:
            self._queue = None
            self._home_velocity = queue.authored_velocity()
            queue.replay(engine, self._id, self._settings, world[:2])
            if self._settings.type == "kinematic" and queue.target() is not None:
                self._set_driven(True)

    def _add_to(self, engine: Engine, pose: Rigid, assembly: Assembly) -> None:
        engine.add_body(self._id, self._settings, pose, assembly)

    def _enter(self, description: Description) -> None:
        """Put the body into the engine, at its home."""
        registry = self._registry
        self._add_to(registry.engine, self._home[:2], description.assembly)
        self._pin(description)
        self._prepared = self._is_anchor = True
        if description is self._described:
            self._push = registry.push
        if self._settings.type in SOLVER_LED:
            self._leaves_parent_behind = True
            self._set_driven(True)
        else:
            self._leaves_parent_behind = False
        if self._logs:
            self._log_edit()
        if self._audience:
            self._audience.announce()
        if self._host is not None:
            self._mount()
        if self._has_guests:
            for nested in self._nested():
                nested._carrier_changed()

    # Who owns the pose

    def _driven_world(self) -> Transform:
        position, quaternion = self._registry.engine.pose(self._id)
        _, _, scale, shear = self._pinned or IDENTITY
        return position, quaternion, scale, shear

    def _rendered(self) -> Transform:
        alpha = self._registry.world.alpha
        return *self._registry.engine.render_pose(self._id, alpha), ONE, None

    def _set_driven(self, driven: bool) -> None:
        self._forget_world()
        self._driven = driven

    def _take_pose(self, world: Transform) -> None:
        """Hand the pose, which is `world` now, to whoever owns it for the body's type."""
        if self._driven:
            self._local = (*tf.relative(self._above(), world)[:2], *self._local[2:])
        self._leaves_parent_behind = self._prepared and self._settings.type in SOLVER_LED
        self._set_driven(self._leaves_parent_behind)

    def _check_movable(self) -> None:
        self._check_usable()
        if self._leaves_parent_behind:
            raise StateError(
                f"the solver owns the pose of a prepared {self._settings.type} body. "
                "Call teleport(position=..., quaternion=...) to move it.",
                self,
            )

    def _before_move(self) -> None:
        if self._driven and not self._leaves_parent_behind:
            self._take_pose(self._driven_world())

    def _after_move(self, jump: bool) -> None:
        if not self._prepared:
            self._outdate()
        elif not self._leaves_parent_behind:
            engine, pose = self._registry.engine, self._world_transform()[:2]
            if self._host is not None or self._mounted:
                self._mount()
            if jump or self._settings.type == "static":
                engine.teleport(self._id, pose, True)
            elif engine.target(self._id) and _same_pose(pose, engine.pose(self._id)):
                self._set_driven(True)  # the edit left it where it was, so it stays on its way
            else:
                engine.lead(self._id, pose, True)

    def _move(self, local: Transform, jump: bool = False) -> None:
        if self._has_guests or local[2] is not self._local[2] or self._above() is not IDENTITY:
            super()._move(local, jump)
        else:  # a move in the world's own frame, to which nothing can object
            self._commit(self._parent, local, jump)
        if self._queue is not None:
            self._queue.drop_targets()

    def _pending_target(self) -> Rigid | None:
        if self._prepared:
            return self._registry.engine.target(self._id)
        return None if self._queue is None else self._queue.target()

    def _teleport(self, pose: Rigid, wake: bool) -> None:
        if self._leaves_parent_behind:
            self._registry.engine.teleport(self._id, pose, wake)
            if self._has_guests:
                self._outdate_followers()
            return
        origin = self._world_transform()[:2]
        self._commit(self._parent, self._vet_teleport(pose), jump=True)
        if self._queue is not None:
            self._queue.drop_targets()
            self._queue.note_teleport(origin, wake)

    def _vet_teleport(self, pose: Rigid) -> Transform:
        """The local transform that puts the body at `pose`, with its world scale."""
        above = IDENTITY if self._parent is None else self._parent._invertible_world()
        local = self._local_under(above, (*pose, *self._world_transform()[2:]))
        if self._watched:
            self._vet(self._parent, local)
        return local

    def _aim(self, target: Rigid) -> None:
        self._send("lead", target, False)
        if self._prepared:
            self._set_driven(True)

    def _outdate_followers(self) -> None:
        """Tell the unprepared bodies and triggers below that this body has jumped."""
        for child in self._children:
            if child._watched:
                for follower in child._followers():
                    # The engine has moved its riders already.
                    if not (follower._prepared and follower._host._prepared):
                        follower._after_move(True)

    def _nested(self) -> Iterator[Any]:
        """The watched bodies and triggers whose host this body is."""
        stack = list(self._children)
        while stack:
            node = stack.pop()
            if node._watched and node._IS_HOST:
                yield node
            elif node._watched:
                stack += node._children

    def _carries(self, rider: ColliderOwner) -> bool:
        """Whether the engine can move `rider` along with this body."""
        return self._prepared and self._registry is rider._registry

    def _mount(self) -> None:
        """A kinematic body rides on the body above it, so the engine moves it with no help."""
        if self._settings.type == "kinematic":
            host = self._host
            rides = isinstance(host, SimulatedBody) and host._carries(self)
            self._registry.engine.mount(self._id, host._id if rides else None)
            self._mounted = rides

    def _carrier_changed(self) -> None:
        if self._prepared:
            self._mount()

    def _check_place(self, above: Transform, world: Transform, host: Any) -> None:
        super()._check_place(above, world, host)
        self._check_nesting(self._settings, above, host)

    def _check_nesting(self, settings: BodySettings, above: Transform, host: Any) -> None:
        if (
            above is not IDENTITY
            and settings.type != "static"
            and (above[3] or not tf.is_even(above[2]))
        ):
            raise ValidationError(
                f"a moving body cannot sit below the uneven scale {above[2]}, which would reshape "
                "it as it turns. Put that scale on the body itself, or on its meshes.",
                self,
            )
        if host is None or host._disposed:
            return
        if not isinstance(host, SimulatedBody):
            raise ValidationError(
                f"a body cannot be inside the trigger {host.path}. Put it beside or above it.", self
            )
        if settings.type == "static" and host._settings.type != "static":
            raise ValidationError(_STATIC_BELOW_MOVING.format(host.path), self)
        if settings.type not in SOLVER_LED:
            self._registry.check_member(host)

    def _vet_type(self, settings: BodySettings) -> None:
        if self._prepared:
            self._check_nesting(settings, self._above(), self._host)
        for nested in self._nested() if settings.type != "static" else ():
            if (
                isinstance(nested, SimulatedBody)
                and nested._prepared
                and nested._settings.type == "static"
            ):
                raise ValidationError(_STATIC_BELOW_MOVING.format(self.path), nested)

    # Resetting, copying and ending

    def _rewind(self) -> None:
        if not self._prepared:
            queue = self._queue or ()
            self._queue = CommandQueue(entry for entry in queue if entry[0] == "set_velocity")
            return
        self._set_driven(False)
        if self._world_transform() != self._home:
            self._local = tf.relative(self._above(), self._home)
            self._forget_world()
        self._prepared = False

    def _rebuild(self) -> None:
        try:
            description = self._sound_description()
        except PhysicsError:  # half-built, which the next update will report
            assert self._fitted is not None
            description = self._fitted
        else:
            self._registry.dequeue(self)
        self._enter(description)
        if self._home_velocity != AT_REST and self._settings.type in SOLVER_LED:
            self._registry.engine.set_velocity(self._id, *self._home_velocity, True)

    def _links(self) -> dict[str, Any]:
        return {} if self._dependants is None else {"_dependants": self._dependants}

    def _twin(self) -> Self:
        twin = super()._twin()
        if self._settings.type in SOLVER_LED and (twist := self._twist()) != AT_REST:
            twin._send("set_velocity", *twist, True)
        return twin

    def _finish_clone(self, original: Self, twins: Mapping[Node, Any]) -> None:
        super()._finish_clone(original, twins)
        self._settings = self._settings._replace(ignored=())
        for id in (*original._settings.ignored, *sorted(original._ignored_by or ())):
            other: Any = self._registry.objects.get(id)
            # A twin that has not joined yet will list this one when it does.
            if other is not None and (other := twins.get(other, other))._id:
                self._ignore(other, True)

    def _ignore(self, other: Self, ignore: bool) -> None:
        older, newer = sorted((self, other), key=lambda body: body._id)
        alive = self._registry.objects
        ids = [id for id in newer._settings.ignored if id != older._id and id in alive]
        ignored = tuple(sorted([*ids, older._id] if ignore else ids))
        newer._configure(newer._settings._replace(ignored=ignored))

    def _dispose(self) -> None:
        world = self._world_transform()
        for joint in reversed(list(self._dependants or ())):
            joint._dispose()
        for node in self.traverse() if self._has_guests else ():
            if node._host is self and isinstance(node, ColliderOwner) and node._FALLS_WITH_HOST:
                node._dispose()
        if self._prepared:
            self._registry.events.post(self._registry.engine.remove_body(self._id))
        elif self._watched:
            self._registry.engine.drop_draft(self._id)
        self._prepared = self._is_anchor = False
        if self._settings.ignored:
            self._adopt(self._settings._replace(ignored=()))
        self._driven = self._leaves_parent_behind = False
        self._commit(None, world)
        super()._dispose()
        self._registry.drop_plans(self)
        self._queue, self._push = None, SimulatedBody._push


def _same_pose(a: Rigid, b: Rigid) -> bool:
    """Whether the two differ only by rounding."""
    pairs = zip((*a[0], *a[1]), (*b[0], *b[1]), strict=True)
    return all(math.isclose(p, q, rel_tol=1e-9, abs_tol=1e-9) for p, q in pairs)


def _successions(old: Description, new: Description) -> list[int | None]:
    before = {(old.nodes[index], part.form): index for index, part in enumerate(old.parts)}
    return [before.get((new.nodes[index], part.form)) for index, part in enumerate(new.parts)]


_STATIC_BELOW_MOVING = (
    'a static body cannot sit below the moving body {}. Make it "kinematic", '
    "or add its colliders to that body."
)
