"""BodyBatch: reads and commands for many bodies in one native call."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drawcall_physics.articulations.backend import ArticulationBackend
from drawcall_physics.attributes import KEEP, Guarded, Keep
from drawcall_physics.bodies import linked
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.commands import (
    check_takes_velocity,
    checked_pose,
    push_checked,
    refresh_mass,
)
from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.math import checks
from drawcall_physics.math.buffers import buffer_for, delivered
from drawcall_physics.math.limits import LARGEST, MAX_COORDINATE, MAX_SPEED
from drawcall_physics.runtime.backend import (
    FORCE,
    IMPULSE,
    TORQUE,
    Doubles,
    Engine,
    Floats,
    Selection,
)
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.scene.place import top_down
from drawcall_physics.world.matrices import MatrixPlan

_View: TypeAlias = tuple[object, Floats, Floats]
"""The engine's stamp when it was filled, what users get, and the array behind that."""

_READS = {
    "position": lambda body: body.world_transform()[0],
    "quaternion": lambda body: body.world_transform()[1],
    "linear": lambda body: body.velocity()[0],
    "angular": lambda body: body.velocity()[1],
}


class BodyBatch(Guarded):
    """A fixed list of bodies, from `world.batch(bodies)`. Row i of every array is body i.

    Everything is in world space. Reads give float32, or fill and return `out`, which may be
    float32 or float64. A body that is not prepared yet is served too, but costs Python time.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("positions", "quaternions"), "Call teleport(...)."
    )

    _rewinds = 0

    def __init__(self, registry: Registry, bodies: Iterable[RigidBody]) -> None:
        self._registry = registry
        self._bodies = tuple(bodies)
        for body in self._bodies:
            if not isinstance(body, RigidBody):
                checks.instance(body, "each body", RigidBody)
            if (member := body._drawcall).registry is not registry or member.disposed:
                registry.check_member(member)
        self._plan: MatrixPlan | None = None
        self._views: dict[str, _View] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"_plan": None, "_views": {}, "_registry": self._registry, "_bodies": self._bodies}

    @cached_property
    def _members(self) -> tuple[BodyMember, ...]:
        return tuple(body._drawcall for body in self._bodies)

    @cached_property
    def _member_set(self) -> frozenset[BodyMember]:
        return frozenset(self._members)

    @cached_property
    def _selection(self) -> Selection:
        ids = [0 if body.disposed else body.id for body in self._members]
        return self._registry.engine.select(ids)

    def __len__(self) -> int:
        return len(self._bodies)

    def __iter__(self) -> Iterator[RigidBody]:
        return iter(self._bodies)

    @property
    def bodies(self) -> tuple[RigidBody, ...]:
        """The bodies, in the order of the rows."""
        return self._bodies

    @property
    def positions(self) -> NDArray[np.float32]:
        """The (N, 3) origins (m), in a read-only array that the next read of this refills."""
        view = self._views.get("position")
        if view is not None and view[0] == self._registry.engine.pose_stamp():
            return view[1]
        return self._refill("position", 3)

    @property
    def quaternions(self) -> NDArray[np.float32]:
        """The (N, 4) rotations (xyzw), in a read-only array that the next read of this refills."""
        view = self._views.get("quaternion")
        if view is not None and view[0] == self._registry.engine.pose_stamp():
            return view[1]
        return self._refill("quaternion", 4)

    def get_positions(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The (N, 3) origins (m)."""
        return self._read("position", 3, out)

    def get_quaternions(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The (N, 4) rotations (xyzw)."""
        return self._read("quaternion", 4, out)

    def get_linear_velocities(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The (N, 3) velocities of the centres of mass (m/s)."""
        return self._read("linear", 3, out)

    def get_angular_velocities(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The (N, 3) spins (rad/s)."""
        return self._read("angular", 3, out)

    def get_matrices(
        self, interpolated: bool = False, out: NDArray[Any] | None = None
    ) -> NDArray[Any]:
        """The (N, 4, 4) `matrix_world`s, or with `interpolated` the `render_matrix`es."""
        alpha = self._registry.world.alpha if checks.flag(interpolated, "interpolated") else None
        self._unprepared()
        if self._plan is None:
            self._plan = MatrixPlan(self._registry, self._bodies)
        return self._plan.matrices(alpha, out)

    def apply_forces(self, forces: ArrayLike, *, wake: bool = True) -> None:
        """Apply (N, 3) forces (N) at the centres of mass, for the next fixed step."""
        self._push(FORCE, forces, "forces", wake)

    def apply_impulses(self, impulses: ArrayLike, *, wake: bool = True) -> None:
        """Apply (N, 3) impulses (N·s) at the centres of mass."""
        self._push(IMPULSE, impulses, "impulses", wake)

    def apply_torques(self, torques: ArrayLike, *, wake: bool = True) -> None:
        """Apply (N, 3) torques (N·m), for the next fixed step."""
        self._push(TORQUE, torques, "torques", wake)

    def set_velocities(
        self,
        linear: ArrayLike | Keep | None = KEEP,
        angular: ArrayLike | Keep | None = KEEP,
        *,
        wake: bool = True,
    ) -> None:
        """Set (N, 3) velocities (m/s), spins (rad/s), or both. None stops them."""
        linears, angulars = self._speeds(linear, "linear"), self._speeds(angular, "angular")
        wake = checks.flag(wake, "wake")
        engine = self._engine()
        self._check_whole()
        others = engine.not_solver_led(self._selection)
        for row in others:
            check_takes_velocity(self._members[row])
        engine.set_velocities(self._selection, linears, angulars, wake)
        for row in others:
            values = (KEEP if rows is None else rows[row] for rows in (linears, angulars))
            self._bodies[row].set_velocity(*values, wake=wake)

    def teleport(
        self, positions: ArrayLike, quaternions: ArrayLike | None = None, *, wake: bool = True
    ) -> None:
        """Put the bodies at (N, 3) positions (m) at once, and turn them to (N, 4) quaternions."""
        places = self._rows(positions, "positions", 3, MAX_COORDINATE)
        turns = None if quaternions is None else self._unit_quaternions(quaternions)
        wake = checks.flag(wake, "wake")
        engine = self._engine()
        self._check_whole()
        moves = {}
        for row in engine.not_solver_led(self._selection):
            body = self._members[row]
            body.check_usable()
            pose = checked_pose(
                body, None, places[row], None if turns is None else turns[row], None
            )
            body.validate_teleport(pose)
            moves[body] = pose
        engine.teleport_many(self._selection, places, turns, wake)
        for member in list(self._registry.stale.values()):
            if not member.prepared and member.owner is not None:
                self._registry.enqueue(member)  # its owner may have jumped
        # From the top down, so that no move undoes an earlier one.
        for body in top_down(moves):
            linked.jump(body, moves[body], wake)

    def _check_whole(self) -> None:
        if self._registry.articulations:
            for row in self._registry.engine_as(ArticulationBackend).inner_links(self._selection):
                linked.check_whole(self._members[row])

    def _engine(self) -> Engine:
        registry = self._registry
        registry.check_usable()
        if self._rewinds != registry.rewinds:  # a disposed body's id may be given out again
            self._rewinds = registry.rewinds
            vars(self).pop("_selection", None)
        return registry.engine

    def _unprepared(self) -> list[int]:
        """The rows that the engine does not have. Raises if one of them is disposed."""
        rows = self._engine().absent(self._selection)
        for row in rows:
            self._members[row].check_usable()
        return rows

    def _read(self, what: str, width: int, out: NDArray[Any] | None) -> NDArray[Any]:
        buffer = buffer_for(out, (len(self._bodies), width))
        self._fill(what, buffer)
        return delivered(buffer, out)

    def _fill(self, what: str, buffer: Floats) -> bool:
        """Returns whether the engine had every body."""
        unprepared = self._engine().read_many(self._selection, what, buffer)
        for row in unprepared:
            self._members[row].check_usable()
            buffer[row] = _READS[what](self._members[row])
        return not unprepared

    def _refill(self, what: str, width: int) -> Floats:
        if what in self._views:
            _, view, buffer = self._views[what]
        else:
            buffer = np.empty((len(self._bodies), width), np.float32)
            view = buffer.view()
            view.setflags(write=False)
        stamp = self._engine().pose_stamp()
        self._views[what] = stamp if self._fill(what, buffer) else None, view, buffer
        return view

    def _shares_impulses(self, body: BodyMember) -> bool:
        moved = (body,) if body.articulation is None else body.articulation.layout().links
        return not self._member_set.isdisjoint(moved)

    def _push(self, kind: int, values: ArrayLike, name: str, wake: bool) -> None:
        vectors, wake = self._rows(values, name, 3, LARGEST), checks.flag(wake, "wake")
        unprepared = self._unprepared()
        if kind == IMPULSE:
            for member in self._registry.stale.values():
                if isinstance(member, BodyMember) and self._shares_impulses(member):
                    refresh_mass(member)
        self._registry.engine.push_many(self._selection, kind, vectors, wake)
        for row in unprepared:
            push_checked(self._members[row], kind, vectors[row], None, wake)

    def _rows(self, values: ArrayLike, name: str, width: int, limit: float) -> Doubles:
        return checks.array(values, name, (len(self._bodies), width), None, limit)

    def _speeds(self, values: ArrayLike | Keep | None, name: str) -> Doubles | None:
        if values is KEEP:
            return None
        if values is None:
            return np.zeros((len(self._bodies), 3))
        return self._rows(values, name, 3, MAX_SPEED)

    def _unit_quaternions(self, values: ArrayLike) -> Doubles:
        quaternions = self._rows(values, "quaternions", 4, LARGEST)
        lengths = np.sqrt((quaternions * quaternions).sum(axis=1, keepdims=True))
        unit: Doubles = quaternions / np.maximum(lengths, checks.TINY)
        for row in np.flatnonzero(lengths < checks.TINY):
            name = f"row {row} of quaternions"
            unit[row] = checks.rotation(quaternions[row], name, self._bodies[row])
        return unit
