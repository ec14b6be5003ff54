"""What the library asks of a backend, as one protocol for each job. Only ids and numbers cross.

Every engine is an `Engine`. The protocols with a capability are optional, and a kind of node keeps
its own in its folder. The caller has checked every value, except where a method says otherwise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from struct import Struct
from typing import Any, Literal, Protocol, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.math.transform import Quat, Rigid, Vec

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Triangles: TypeAlias = NDArray[np.uint32]
Twist: TypeAlias = tuple[Vec, Vec]
"""Linear velocity at the centre of mass, and angular velocity, in world axes."""
Shape: TypeAlias = Any
Selection: TypeAlias = Any
PartRecord: TypeAlias = tuple[Shape | tuple[Any, ...], Rigid, tuple[Any, ...], tuple[int, int]]
"""A shape or a primitive's form, its pose in its owner, its material's record and its groups."""

ContactRecord: TypeAlias = bytes
"""A CONTACT, followed by any number of CONTACT_POINTs."""
CONTACT = Struct("<3f f f 3f")  # normal, impulse, approach speed, friction
CONTACT_POINT = Struct("<3d 3f f f I I")  # position, normal, depth, impulse, both parts
EventRecord: TypeAlias = tuple[int, int, int, Any]
"""The kind, who receives it, the other body or 0, and details."""
HitRecord: TypeAlias = tuple[int, bytes]
"""The owner; and a HIT_HEAD, then the point and the normal as three native doubles each."""
HIT_HEAD = Struct("=If")
"""Which of the owner's parts, and the distance."""
PlacedMeshes: TypeAlias = Any
Filter: TypeAlias = tuple[tuple[int, int] | None, list[int], bool, PlacedMeshes | None] | None
"""A query's groups, the bodies that it skips, whether it sees triggers, and any meshes that a ray
meets in place of the bodies' colliders."""
Report: TypeAlias = tuple[list[EventRecord], list[int], int | None, list[tuple[int, str]]]
"""Events, runaway bodies, a stranded one, and grounds with the unknown surface of each."""
FORCE, IMPULSE, TORQUE, ANGULAR_IMPULSE = range(4)
ENTER, BEGIN, WORLD_BEGIN, STAY, EXIT, END, BREAK, SLEEP, WAKE, TEAR = range(10)


@dataclass(frozen=True)
class Backend:
    """The engine behind a world, as `world.backend` gives it.

    name: the engine's name, such as "rapier".
    version: the engine's own version, which is not the library's.
    capabilities: the features that it offers, such as "joints" and "snapshots". Using one that is
        missing raises UnsupportedError.
    """

    name: str
    version: str
    capabilities: frozenset[str]


_Value = TypeVar("_Value")
CAPABILITIES: dict[type, str] = {}
_Optional = TypeVar("_Optional", bound=type)


def capability(name: str) -> Callable[[_Optional], _Optional]:
    """Marks a protocol that an engine follows only if its backend lists this capability."""

    def mark(protocol: _Optional) -> _Optional:
        CAPABILITIES[protocol] = name
        return protocol

    return mark


class Assembly(Protocol):
    """A body's parts and its mass, ready for any engine of the same backend."""

    def mass_properties(self) -> tuple[float, Vec, Vec, Quat]:
        """Mass, centre of mass, principal moments and principal axes."""

    def volume(self) -> float: ...
    def clearance(self, other: Self, pose: Rigid) -> float:
        """The gap to an assembly at `pose` in this one's frame, below 0 for a depth."""


class Decomposition(Protocol):
    """A mesh as convex pieces."""

    @property
    def bulk(self) -> float:
        """The volume of the mesh's hull, over the volume that it encloses."""

    def corners(self) -> list[Doubles]:
        """The points of each piece."""

    def shape(self, rows: Sequence[Sequence[float]]) -> Shape | None:
        """The pieces after the linear map with these rows. They weigh what the mesh does."""


class Shapes(Protocol):
    """Builds immutable shapes. Those that return None were given nothing solid."""

    def primitive(self, form: tuple[Any, ...]) -> Shape: ...
    def hull(self, points: Doubles) -> Shape | None: ...
    def trimesh(self, vertices: Doubles, triangles: Triangles) -> Shape | None: ...
    def height_field(self, heights: Floats, size: tuple[float, float]) -> Shape: ...
    def decompose(
        self, vertices: Doubles, triangles: Triangles, whole: float
    ) -> Decomposition | None:
        """A mesh whose bulk is at most `whole` stays in one piece."""

    def misfit(self, vertices: Doubles, triangles: Triangles, hull: Shape) -> float:
        """By what share the solid that the triangles enclose differs from that hull."""

    def bytes_of(self, shape: Shape) -> int:
        """Roughly the memory that it holds. Unless that is 0, its assemblies keep it alive."""

    def assemble(
        self,
        parts: Sequence[PartRecord],
        mass: float | None,
        center: Vec | None,
        inertia: Vec | tuple[Vec, Vec, Vec] | None,
        axes: Quat | None,
    ) -> Assembly: ...


class Stepping(Protocol):
    """Time, and what happens in it."""

    def step(self, horizon: float) -> Report | None:
        """Schedule targets, and step. Returns None if there is nothing to report.

        Raises OverflowError(id), having done nothing, if too many bodies overlap that one.
        """

    def step_many(
        self, engines: Sequence[Any], counts: Sequence[int], threads: int | None
    ) -> list[tuple[int, Report | None]]:
        """Step each of these engines, side by side. Returns its steps and its last report.

        One stops early after a step with a report, and before one for which `step` would raise.
        """

    def schedule_targets(self, horizon: float) -> None:
        """Make the kinematic targets that have no deadline yet due in `horizon` steps."""

    def skip(self, steps: float) -> None:
        """Kinematic bodies jump their way for these dropped steps, with their cargo."""

    def set_gravity(self, gravity: Vec) -> None: ...
    def shift_origin(self, offset: Vec) -> None:
        """Take this from every position in world space, and disturb nothing."""

    def stats(self) -> tuple[tuple[int, int, int], list[float]]: ...

    def listen(self, id: int, kinds: int) -> None:
        """Report these kinds of event, one bit each, for an object or, as id 0, the world."""

    def listen_anew(self, id: int, kinds: int) -> None:
        """The same after a restore, where contacts that were tracked must stay so."""

    def contacts(self, id: int) -> list[tuple[int, ContactRecord]]: ...


class Commands(Protocol):
    """What a body may be told before it is prepared, too."""

    def push(self, id: int, kind: int, vector: Any, point: Any, wake: Any) -> bool:
        """Takes unchecked values. Returns False, having done nothing, unless they are plain."""

    def set_velocity(
        self, id: int, linear: Vec | None, angular: Vec | None, wake: bool
    ) -> None: ...

    def clear_forces(self, id: int) -> None: ...

    def set_sleeping(self, id: int, sleeping: bool) -> None: ...

    def set_target(self, id: int, goal: Rigid, ahead: bool) -> None:
        """Give a kinematic body a target. With `ahead`, reads show it there at once."""


class Bodies(Protocol):
    """One prepared body."""

    def add_body(
        self, id: int, settings: tuple[Any, ...], pose: Rigid, assembly: Assembly
    ) -> None: ...
    def remove_body(self, id: int) -> list[EventRecord]:
        """Returns the exits and ends that the survivors are owed."""

    def configure(self, id: int, settings: tuple[Any, ...]) -> None: ...
    def refit(self, id: int, assembly: Assembly, successions: Sequence[int | None]) -> None:
        """Each succession names the old part, of the same shape, that a new one continues."""

    def set_mass(self, id: int, assembly: Assembly) -> None: ...

    def ignore(self, id: int, other: int, ignore: bool) -> None:
        """Let it pass through an older body, which need not be prepared, or stop that."""

    def teleport(self, id: int, pose: Rigid, wake: bool) -> None: ...
    def mount(self, id: int, carrier: int | None) -> None:
        """Make a kinematic body ride on another, or on none."""

    def target(self, id: int) -> Rigid | None:
        """The target that the body has yet to reach, unless it is `ahead`."""

    def pose(self, id: int) -> Rigid: ...
    def position(self, id: int, kind: type[_Value], binding: object) -> _Value:
        """The pose's position, as a read-only array of this class with this `_binding`."""

    def quaternion(self, id: int, kind: type[_Value], binding: object) -> _Value: ...

    def render_pose(self, id: int, alpha: float) -> Rigid: ...
    def velocity(self, id: int) -> Twist: ...
    def is_sleeping(self, id: int) -> bool: ...
    def load(self, id: int) -> tuple[Vec, Vec] | None:
        """The force and the torque that wait for the next step."""


class Bulk(Protocol):
    """Many bodies. Lists that come back are rows: those without a body, unless the name says."""

    def select(self, ids: Sequence[int]) -> Selection: ...
    def absent(self, selection: Selection) -> list[int]: ...
    def not_solver_led(self, selection: Selection) -> list[int]: ...
    def awake_poses(self) -> Doubles:
        """A row for each dynamic body that is awake: its id, position and quaternion."""

    def pose_stamp(self) -> object:
        """A value that differs whenever a body may have come, gone or moved."""

    def read_many(self, selection: Selection, what: str, out: Floats) -> list[int]: ...
    def place_many(
        self, selection: Selection, offsets: Floats, alpha: float | None, out: Floats
    ) -> None:
        """Each offset matrix, carried by its body's pose if it has a body."""

    def follow_many(
        self, selection: Selection, offsets: Floats, is_edited: bool, alpha: float, matrices: Floats
    ) -> NDArray[np.intp]:
        """The same, into the matrices of this selection's last call. Returns the changed rows.

        Unless the offsets are edited, it costs only what has moved.
        """

    def push_many(
        self, selection: Selection, kind: int, vectors: Doubles, wake: bool
    ) -> list[int]: ...
    def set_velocities(
        self, selection: Selection, linear: Doubles | None, angular: Doubles | None, wake: bool
    ) -> None: ...
    def teleport_many(
        self, selection: Selection, positions: Doubles, quaternions: Doubles | None, wake: bool
    ) -> None:
        """Moves only the bodies whose pose the solver owns."""


class Engine(Stepping, Commands, Bodies, Bulk, Protocol):
    """One simulated world."""


@capability("queries")
class QueryBackend(Protocol):
    """The scene as it is now."""

    def set_proxy(self, id: int, pose: Rigid | None, assembly: Assembly) -> None:
        """Show queries a body that is not prepared as it is. A prepared one needs no pose."""

    def outline(
        self,
        layers: int,
        new_bodies: list[tuple[Vec, Vec]],
        new_joints: list[tuple[list[Rigid], tuple[Vec, Vec] | None]],
    ) -> tuple[Floats, Floats]:
        """Segments and colours, both flat, of the layers whose bits are set.

        What is unprepared comes along: bodies' centres and velocities, joints' frames and pulleys.
        """

    def drop_proxy(self, id: int) -> None: ...
    def raycast(
        self, origin: Any, direction: Any, reach: Any, filter: Filter
    ) -> HitRecord | Literal[False] | None:
        """Takes unchecked values, and returns False unless they are plain."""

    def raycast_all(
        self, origin: Vec, direction: Vec, reach: float, filter: Filter
    ) -> list[HitRecord]: ...
    def raycast_many(
        self, origins: Doubles, directions: Doubles, reach: float, filter: Filter
    ) -> tuple[Floats, Floats, Floats, NDArray[np.int64]]: ...
    def shape_cast(
        self, shape: Shape, pose: Rigid, direction: Vec, reach: float, filter: Filter, all: bool
    ) -> list[HitRecord]: ...
    def closest_point(self, point: Vec, reach: float, filter: Filter) -> list[HitRecord]: ...
    def overlap(self, shape: Shape, pose: Rigid, filter: Filter) -> list[tuple[int, int]]: ...
    def overlap_parts(
        self, assembly: Assembly, pose: Rigid, filter: Filter
    ) -> list[tuple[int, int]]: ...
    def place_meshes(
        self,
        selection: Selection,
        offsets: Floats,
        meshes: Sequence[tuple[Shape, int, tuple[int, int]]],
    ) -> PlacedMeshes:
        """Triangle meshes, each with its body and groups, where `place_many` would put them."""

    def surrounding(self, point: Vec, reach: float, filter: Filter) -> list[HitRecord]:
        """The nearest place of each body within reach, by id. From inside, that is the point."""

    def overlap_point(self, point: Vec, filter: Filter) -> list[tuple[int, int]]: ...


@capability("queries")
class TotalsBackend(Protocol):
    """Sums over the enabled dynamic bodies."""

    def totals(
        self,
        about: Vec,
        edited: list[tuple[int, Assembly, float, Rigid, Twist]],
        soft: list[tuple[int, float]] = ...,
    ) -> tuple[float, float, Vec, Vec]:
        """Kinetic and potential energy, and momentum. `edited` bodies count as they are given.

        `soft` has the deformables that count, with their gravity scales.
        """


@capability("triggers")
class FieldBackend(Protocol):
    """Triggers that act on bodies. A body that is asked about counts as it is given."""

    def set_field(
        self,
        id: int,
        effect: tuple[Any, ...] | None,
        everywhere: tuple[int, int] | None,
        owner: int | None,
    ) -> None:
        """Have a trigger act on what is in it, or `everywhere` on these groups, but its owner."""

    def gravity_on(self, id: int, assembly: Assembly, pose: Rigid, at_origin: bool) -> Vec: ...

    def submerged_volume(self, water: int, id: int, assembly: Assembly, pose: Rigid) -> float: ...


@capability("snapshots")
class PassageBackend(Protocol):
    """What a copy must know of a body that is on its way through a one-way surface."""

    def is_passing(self, id: int) -> bool: ...
    def resume_passage(self, id: int) -> None:
        """Let it go on through the surfaces that its first step finds it in."""


@capability("snapshots")
class SnapshotBackend(Protocol):
    """A world as bytes."""

    def save(self, head: bytes) -> bytes:
        """`head`, then the portable and the exact section, each after its length, then a CRC."""

    def is_intact(self, data: bytes) -> bool: ...
    def decode(self, data: bytes, start: int, end: int) -> Any:
        """Read an exact section, without changing this engine."""

    def install(self, decoded: Any) -> None: ...
    def forget_listeners(self) -> None: ...
    def take_in(self, portable: bytes) -> None:
        """Bring a newly built engine to the moment of a portable section."""

    def motions(self, unprepared: list[tuple[int, Rigid, Twist, bool]]) -> bytes:
        """The pose, velocity and sleep of its bodies and these, in the order of their ids."""
