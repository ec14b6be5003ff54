"""PhysicsWorld: its settings, its clock, and the objects that take part."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Self

from numpy.typing import NDArray

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.contacts import ContactEvent
from drawcall_physics.interruptions import (
    calls_out,
    is_cutting_in,
    uninterrupted,
)
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import LARGEST
from drawcall_physics.math.transform import ZERO, Vec, plus
from drawcall_physics.math.vector3 import Vector3, frozen_vector3, vector3
from drawcall_physics.runtime.backend import WORLD_BEGIN, Backend
from drawcall_physics.runtime.default import keep_default_world
from drawcall_physics.runtime.listeners import Listeners, Unsubscribe
from drawcall_physics.runtime.member import WorldObject
from drawcall_physics.runtime.registry import Provider, Registry
from drawcall_physics.scene import paths
from drawcall_physics.scene.node import Node
from drawcall_physics.vehicles.backend import DEFAULT_SURFACES, VehicleBackend
from drawcall_physics.world.batch import BodyBatch
from drawcall_physics.world.clock import Clock
from drawcall_physics.world.matrices import plan_for
from drawcall_physics.world.options import (
    DEFAULT_GRAVITY,
    SleepSettings,
    checked_gravity,
    checked_options,
)
from drawcall_physics.world.queries import Queries
from drawcall_physics.world.stepping import claim, run_step, run_steps, turn
from drawcall_physics.world.waiting import step_until, step_until_rest

# Methods import these where they need them, so that other programs start sooner.
if TYPE_CHECKING:
    from drawcall_physics.articulations.articulation import Articulation
    from drawcall_physics.deformables.attachment import Attachment
    from drawcall_physics.deformables.deformable import Deformable
    from drawcall_physics.joints.joint import Joint
    from drawcall_physics.shapes.material import CollisionGroups
    from drawcall_physics.triggers.trigger import Trigger
    from drawcall_physics.vehicles.surfaces import Surface
    from drawcall_physics.world.debug import DebugLines
    from drawcall_physics.world.hits import Hit
    from drawcall_physics.world.stats import WorldStats
    from drawcall_physics.world.totals import Energy, Momentum


class PhysicsWorld(Queries):
    """Simulates its bodies in fixed steps. Make one with `drawcall_rapier.setup_world()`.

    gravity: m/s².
    fixed_delta: the length of a step (s).
    max_substeps: the most whole steps that one update() runs. None is enough for a 0.25 s frame.
    solver_iterations: the substeps into which the solver divides each step, unrelated to
        `max_substeps`. None is 4, and more where a scene needs them.
    sleep: whether resting bodies are left out of the simulation, or the thresholds for that.
    threads: how many threads a step uses. None picks by load. Results do not depend on it.

    >>> from drawcall_physics import RigidBody, SphereCollider
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world(fixed_delta=0.01)
    >>> ball = RigidBody(name="ball", position=(0, 10, 0)).add(SphereCollider(0.5))
    >>> world.raycast((0, 0, 0), (0, 1, 0))
    <Hit on ball at 9.5 m>
    >>> world.update(0.025)  # two steps; the remaining half waits for the next update
    2
    """

    _ADVICE: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("fixed_delta", "max_substeps", "solver_iterations"), "Pass it to setup_world(...)."
    )
    _PROVIDER: ClassVar[Provider]

    _surfaces = DEFAULT_SURFACES
    _origin = ZERO
    _systems: tuple[Any, ...] = ()  # the collision filters of the files that it has loaded

    def __init__(
        self,
        *,
        gravity: VectorLike = DEFAULT_GRAVITY,
        fixed_delta: float = 1 / 60,
        max_substeps: int | None = None,
        solver_iterations: int | None = None,
        sleep: bool | SleepSettings = True,
        threads: int | None = None,
    ) -> None:
        if not hasattr(self, "_PROVIDER"):
            raise TypeError("PhysicsWorld has no engine. Call drawcall_rapier.setup_world().")
        self._options = checked_options(
            gravity, fixed_delta, max_substeps, solver_iterations, sleep, threads
        )
        self._gravity_given = gravity is not DEFAULT_GRAVITY
        self._drawcall = Registry(self)
        self._clock = Clock()
        self._open()

    def _open(self) -> None:
        """Set up what a pickle leaves out."""
        self._before_step = Listeners()
        self._after_step = Listeners()

    def __getstate__(self) -> dict[str, Any]:
        left_out = ("_before_step", "_after_step")
        return {name: value for name, value in vars(self).items() if name not in left_out}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()

    def __copy__(self) -> Self:
        raise TypeError("two worlds cannot share their objects. Use copy.deepcopy(world).")

    def __enter__(self) -> Self:
        keep_default_world(self)
        return self

    @calls_out
    def __exit__(self, *exception: object) -> None:
        self.dispose()

    # Settings and state

    @property
    def backend(self) -> Backend:
        """The engine's `name`, `version` and `capabilities`."""
        return self._PROVIDER.backend

    @property
    def gravity(self) -> Vector3:
        """The acceleration of free fall (m/s²)."""
        return frozen_vector3(self._options.gravity)

    @property
    def origin(self) -> Vector3:
        """The sum of the offsets given to shift_origin (m)."""
        return frozen_vector3(self._origin)

    @property
    def surfaces(self) -> Mapping[str, Surface]:
        """What each name in `PhysicsMaterial(surface=...)` means to a tyre. It is read-only."""
        from drawcall_physics.vehicles.surfaces import surface_table

        return MappingProxyType(surface_table(self._surfaces))

    @property
    def fixed_delta(self) -> float:
        """The length of a step (s)."""
        return self._options.fixed_delta

    @property
    def max_substeps(self) -> int:
        """The most whole steps that one update() runs. Time beyond that is dropped."""
        return self._options.max_substeps

    @property
    def solver_iterations(self) -> int:
        """The substeps into which the solver divides each step.

        If none were given, this is the minimum of 4; `stats` has the last step's count.
        """
        return self._options.solver_iterations or 4

    @property
    def step_count(self) -> int:
        """The number of completed steps."""
        return self._clock.completed

    @property
    def time(self) -> float:
        """The simulated time of the completed steps (s)."""
        return self._clock.completed * self._options.fixed_delta

    @property
    def dropped_time(self) -> float:
        """The time that updates were given and did not simulate (s)."""
        return self._clock.dropped * self._options.fixed_delta

    @property
    def alpha(self) -> float:
        """The share of a step, from 0 to 1, that has accumulated for the next update."""
        return self._clock.alpha

    @property
    def stats(self) -> WorldStats:
        """What the last step had to do, and how long each phase of it took."""
        from drawcall_physics.world.stats import PHASES, WorldStats

        self._drawcall.check_usable()
        counts, seconds = self._drawcall.engine.stats()
        return WorldStats(*counts, dict(zip(PHASES, seconds, strict=True)))

    @property
    def disposed(self) -> bool:
        """Whether dispose() has been called."""
        return self._drawcall.disposed

    @uninterrupted
    def set_gravity(self, gravity: VectorLike) -> None:
        """Change the gravity (m/s²), and wake the bodies that feel it."""
        self._drawcall.check_usable()
        vector = checked_gravity(gravity)
        self._drawcall.engine.set_gravity(vector)
        self._options = self._options._replace(gravity=vector)
        self._gravity_given = True

    @uninterrupted
    def _adopt_gravity(self, gravity: Vec) -> None:
        """Take that of a file, which the next file may replace."""
        self.set_gravity(gravity)
        self._gravity_given = False

    @uninterrupted
    def set_surfaces(self, surfaces: Mapping[str, Surface]) -> None:
        """Replace the whole table. To add a row, pass `world.surfaces | {name: Surface(...)}`."""
        from drawcall_physics.vehicles.surfaces import surface_records

        self._drawcall.check_usable()
        engine = self._drawcall.engine_as(VehicleBackend)
        self._surfaces = surface_records(surfaces)
        engine.set_surfaces(self._surfaces)

    def shift_origin(self, offset: VectorLike) -> None:
        """Subtract `offset` (m) from every position, and add it to `origin`.

        It keeps float32 matrices fine near the camera; the simulation does not need it, and does
        not notice. In each tree that holds an object of this world, a Scene root stays and its
        children move, and any other root moves.
        """
        from drawcall_physics.state.origin import shift_origin

        vector = checks.vector(offset, "offset")
        with turn(self, "shift_origin"):
            shift_origin(self._drawcall, vector)
            self._origin = plus(self._origin, vector)

    # Objects

    @property
    def bodies(self) -> tuple[RigidBody, ...]:
        """The live bodies, in creation order."""
        return tuple(
            m.node for m in self._drawcall.members.values() if isinstance(m.node, RigidBody)
        )

    @property
    def articulations(self) -> tuple[Articulation, ...]:
        """The live articulations, in creation order."""
        return tuple(member.node for member in self._drawcall.articulations)

    @property
    def deformables(self) -> tuple[Deformable, ...]:
        """The live ropes, cloths and soft bodies, in creation order."""
        return tuple(member.node for member in self._drawcall.deformables)

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        """The live attachments, in creation order."""
        return tuple(m.node for m in self._drawcall.members.values() if m.kind == "attachment")

    @property
    def joints(self) -> tuple[Joint, ...]:
        """The live joints, in creation order."""
        from drawcall_physics.joints.joint import Joint

        return tuple(m.node for m in self._drawcall.members.values() if isinstance(m.node, Joint))

    @property
    def triggers(self) -> tuple[Trigger, ...]:
        """The live triggers, force fields and waters, in creation order."""
        from drawcall_physics.triggers.trigger import Trigger

        members = self._drawcall.members.values()
        return tuple(m.node for m in members if isinstance(m.node, Trigger))

    def get(self, id: int) -> WorldObject | None:
        """The live object (body, joint, trigger and so on) with this id, or None."""
        member = self._drawcall.members.get(checks.integer(id, "id", None, -1))
        return None if member is None else member.node

    def find(self, name: str) -> Node | None:
        """The node with that path, or else the first with that name, or None.

        It searches every tree that holds an object of this world.
        """
        place = paths.find(self._drawcall.roots(), checks.instance(name, "name", str))
        return None if place is None else place.node

    def batch(self, bodies: Iterable[RigidBody]) -> BodyBatch:
        """Group bodies, to read and command them as arrays."""
        self._drawcall.check_usable()
        return BodyBatch(self._drawcall, bodies)

    def render_matrices(
        self, nodes: Iterable[Node], out: NDArray[Any] | None = None
    ) -> NDArray[Any]:
        """The nodes' `render_matrix`es as float32 (N, 4, 4), ready for OpenGL.

        Pass the same tuple every frame: then only nodes that you edited cost Python time.
        """
        self._drawcall.check_usable()
        return plan_for(self._drawcall, tuple(nodes)).matrices(self.alpha, out)

    def explode(
        self,
        center: VectorLike,
        radius: float,
        impulse: float,
        *,
        line_of_sight: bool = False,
        collision_groups: CollisionGroups | None = None,
        exclude_bodies: Iterable[RigidBody | Deformable] = (),
    ) -> list[Hit]:
        """Push each dynamic body and character within `radius` (m) of a world point, once.

        It gets impulse·(1 − d/radius) (N·s) at its nearest point, which is d away, in the direction
        from `center` to its centre of mass. Returns a hit for each body that was pushed, by id.

        line_of_sight: whether a static or kinematic body in the way shields it.
        collision_groups: only colliders that a collider of these groups would meet are pushed.
        exclude_bodies: bodies that are not pushed, and shield nothing.
        """
        from drawcall_physics.world.explosions import explode

        blast = (
            checks.vector(center, "center"),
            checks.length(radius, "radius"),
            checks.number(impulse, "impulse", None, -LARGEST, LARGEST),
            checks.flag(line_of_sight, "line_of_sight"),
            self._filter({"collision_groups": collision_groups, "exclude_bodies": exclude_bodies}),
        )
        self._current()
        return explode(self._drawcall, *blast)

    def get_energy(self) -> Energy:
        """The kinetic and potential energy (J) of the enabled dynamic bodies and deformables.

        Potential energy counts the world's gravity times `gravity_scale`, but no spring or field.
        """
        from drawcall_physics.world.totals import Energy, totals

        return Energy(*totals(self._drawcall, ZERO)[:2])

    def get_momentum(self, about: VectorLike = (0, 0, 0)) -> Momentum:
        """The linear and angular momentum of the enabled dynamic bodies and deformables.

        about: the world point (m) about which the angular momentum is taken.
        """
        from drawcall_physics.world.totals import Momentum, totals

        *_, linear, angular = totals(self._drawcall, checks.vector(about, "about", None))
        return Momentum(vector3(linear), vector3(angular))

    def debug_lines(self, layers: Iterable[str] | None = None) -> DebugLines:
        """The world as it is now, in lines for any renderer.

        layers: any of "colliders", "triggers", "contacts" and "joints", which are the default,
            and "velocities", "centers_of_mass" and "wheels".
        """
        from drawcall_physics.world.debug import debug_lines

        return debug_lines(self._drawcall, layers)

    # Time

    def update(self, delta: float) -> int:
        """Prepare new objects, accumulate `delta` seconds, and run the fixed steps that are due.

        Call it once a frame. Time beyond `max_substeps` steps is dropped, so that a slow frame
        does not cause a slower one. Returns the number of steps that were run.
        """
        if type(delta) is not float or not 0 <= delta <= LARGEST:
            delta = checks.number(delta, "delta", None, 0, LARGEST)
        registry, clock, options = self._drawcall, self._clock, self._options
        first = last = clock.completed
        registry.stepping_thread = claim(self, "update")
        try:
            if registry.stale:
                registry.prepare()
            last += clock.accumulate(delta / options.fixed_delta)
            stop = last if last - first < options.max_substeps else first + options.max_substeps
            while clock.completed < stop and run_step(
                self, last - clock.completed + clock.accumulated
            ):
                pass
            return clock.completed - first
        finally:
            registry.stepping_thread = None
            if dropped := last - clock.completed:
                clock.dropped += dropped
                registry.engine.skip(dropped)
            if registry.postponed:
                registry.catch_up()

    def step(self, count: int = 1) -> None:
        """Run exactly `count` fixed steps, ignoring accumulated time. Ctrl-C stops between two."""
        if type(count) is int and count == 1:
            self._drawcall.stepping_thread = claim(self, "step")
            try:
                run_step(self, 1.0)
            finally:
                self._drawcall.stepping_thread = None
                if self._drawcall.postponed:
                    self._drawcall.catch_up()
            return
        if isinstance(count, float):
            raise checks.wrong_type(count, "count", "an integer (for seconds, call update)")
        run_steps(self, checks.integer(count, "count"))

    @calls_out
    def run_until(self, condition: Callable[[], object], timeout: float) -> float:
        """Step until `condition()` holds, and return the simulated seconds that it took.

        Raises TimeoutError if it still does not hold after `timeout` simulated seconds.
        """
        if not callable(condition):
            raise checks.wrong_type(condition, "condition", "callable")
        if (seconds := step_until(self, condition, timeout)) is None:
            raise TimeoutError(f"the condition did not hold within {timeout:g} simulated s.")
        return seconds

    @calls_out
    def run_until_rest(self, timeout: float) -> float:
        """Step until all is still, and return the simulated seconds that it took.

        Dynamic bodies, characters and deformables must sleep through a step, or stay within 1 mm
        and 0.01 rad for half a second. Raises TimeoutError, with the names and speeds of those that
        move, after `timeout` seconds.
        """
        return step_until_rest(self, timeout)

    def on_before_step(self, callback: Callable[[float], object]) -> Unsubscribe:
        """Call `callback(fixed_delta)` before each step. Returns a function that unsubscribes."""
        self._drawcall.check_usable()
        return self._before_step.subscribe(callback)

    def on_after_step(self, callback: Callable[[float], object]) -> Unsubscribe:
        """Call `callback(fixed_delta)` after each step. Returns a function that unsubscribes."""
        self._drawcall.check_usable()
        return self._after_step.subscribe(callback)

    def on_contact_begin(self, callback: Callable[[ContactEvent], object]) -> Unsubscribe:
        """Call `callback(event)` once for each pair that begins to touch.

        The event is as the older body sees it. Returns a function that unsubscribes.
        """
        self._drawcall.check_usable()
        return self._drawcall.events.world_audience.subscribe(WORLD_BEGIN, callback, None)

    def reset(self) -> None:
        """Go back to time 0, with each body's pose and velocity as they were when it was prepared.

        Queued commands, targets and contacts are cleared; settings stay. The run that follows
        equals that of a fresh world, bit for bit.
        """
        with turn(self, "reset"):
            self._drawcall.rebuild()
            self._clock = Clock()

    @property
    def playing(self) -> bool:
        """Whether it is between begin_play() and end_play()."""
        return self._drawcall.play is not None

    def begin_play(self) -> None:
        """Enter play mode, as in an editor: record the scene, for end_play() to put back.

        It records every tree that holds an object of this world. Each play starts from time 0, with
        nothing prepared.
        """
        from drawcall_physics.world.rewinding import begin_play

        begin_play(self)

    def end_play(self) -> None:
        """Put the nodes back as begin_play() found them, those that were disposed too.

        Objects made since are disposed, time is 0, and no events are sent. All is then unprepared,
        and can be edited freely. Listeners and your own attributes stay as they are.
        """
        from drawcall_physics.world.rewinding import end_play

        end_play(self)

    def save(self, path: str | os.PathLike[str], *, skip: Iterable[str] = ()) -> None:
        """Write the world to a file, for `drawcall_rapier.load_world`. It prepares like update(0).

        The file has every tree that holds one of its objects, with your own attributes on the
        nodes and the world, but no listeners. If this fails, an older file stays whole.

        skip: the names of attributes to leave out.
        """
        from drawcall_physics.world.saving import save

        self._drawcall.check_usable()
        self._drawcall.catch_up()
        save(self, path, skip)
        self._drawcall.catch_up()

    def snapshot(self) -> bytes:
        """The world's state as bytes, for restore().

        It prepares new objects as update(0) does, and changes nothing else.
        """
        from drawcall_physics.world.rewinding import take_snapshot

        return take_snapshot(self)

    def restore(self, data: bytes | bytearray | memoryview) -> None:
        """Go back to a snapshot of this world, or of one whose scene was built the same way.

        Nodes and listeners stay valid, and objects created since are disposed. No events are sent,
        and the run that follows is bit-identical. Plain nodes are not restored.
        Restore only snapshots from sources that you trust.
        """
        from drawcall_physics.world.rewinding import restore

        if not isinstance(data, bytes | bytearray | memoryview):
            raise checks.wrong_type(data, "data", "the bytes of a snapshot")
        restore(self, bytes(data))

    def checksum(self) -> int:
        """A 64-bit digest of every body's pose, velocity and sleep, to compare two runs by."""
        from drawcall_physics.world.rewinding import checksum

        self._drawcall.check_usable()
        return checksum(self._drawcall)

    def dispose(self) -> None:
        """Dispose the world's objects, without events, and stop being the default world."""
        if is_cutting_in():
            self._drawcall.postponed.append(self._release)
        else:
            self._release()

    @uninterrupted
    def _release(self) -> None:
        registry = self._drawcall
        if registry.disposed:
            return
        registry.check_usable()
        self._before_step.clear()
        self._after_step.clear()
        registry.drawn = registry.play = None
        registry.events.world_audience.dismiss()
        for member in reversed(list(registry.members.values())):
            if not member.disposed:
                member.release()
        registry.events.clear()
        registry.disposed = True
        registry.start_engine()  # an empty one, to free the memory of the old
