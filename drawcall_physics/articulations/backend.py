"""What articulations ask of a backend. A link is named by its index in the tree's record."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

from drawcall_physics.math.transform import Quat, Rigid, Vec
from drawcall_physics.runtime.backend import Doubles, capability

if TYPE_CHECKING:
    from drawcall_physics.joints.driving import ServoRecord

KINDS = {"fixed joint": 0, "revolute joint": 1, "prismatic joint": 2, "spherical joint": 3}

LinkRecord: TypeAlias = tuple[
    int,
    int,
    int,
    tuple[Rigid, Rigid],
    tuple[float, float],
    tuple[float, ...],
    tuple[int, float, float] | None,
    bool,
]
"""The body or 0, its parent, and its joint's kind, frames, limits, dynamics, mimic and
collide_connected."""
TreeRecord: TypeAlias = tuple[list[LinkRecord], list[int], bool, bool, Vec]
"""The base and then the links, parents first; the coordinates' links; whether the base floats;
self_collision; and where the frames on the world are measured from."""
Robots: TypeAlias = Sequence[tuple[Any, int]]
"""An engine and an articulation's id for each row."""
Reading: TypeAlias = Literal[
    "positions", "velocities", "efforts", "contact_forces", "poses", "twists"
]


@capability("articulations")
class ArticulationBackend(Protocol):
    def set_tree(self, id: int, record: TreeRecord, angles: list[float]) -> None:
        """Make a tree of bodies as they are, with each hinge near its angle, or change one."""

    def remove_tree(self, id: int) -> None: ...
    def inner_links(self, selection: Any) -> list[int]:
        """The rows that are links but no roots, or have no body."""

    def idle_links(self, id: int) -> list[tuple[int, float]]:
        """Those whose joints move no inertia of their own, each with all that it moves."""

    def set_servo(self, id: int, link: int, record: ServoRecord) -> None: ...
    def take_servos(self, id: int) -> list[ServoRecord] | None:
        """Each link's drive, if `tune_trees` has been called since the last time."""

    def tree_joint(self, id: int, link: int) -> tuple[float, float, tuple[Vec, Vec]]:
        """The position, the velocity and the reaction of a link's joint."""

    def read_trees(self, robots: Robots, what: Reading, picks: list[int]) -> Doubles:
        """Flat, for these coordinates or links."""

    def pose_trees(
        self,
        robots: Robots,
        columns: list[int],
        positions: Doubles | None,
        velocities: Doubles | None,
    ) -> tuple[int, int] | None:
        """Or else change nothing, and return the entry that is too far outside its limits."""

    def tune_trees(
        self, robots: Robots, columns: list[int], tables: list[Doubles | None], clears: bool
    ) -> tuple[int, int] | None:
        """Set three gains and a target, or return the entry whose target would lack its gain."""

    def jacobian(self, id: int, link: int, point: Vec, positions: Doubles | None) -> Doubles: ...
    def mass_matrix(self, id: int, positions: Doubles | None) -> Doubles: ...
    def inverse_dynamics(
        self,
        id: int,
        positions: Doubles | None,
        velocities: Doubles | None,
        accelerations: Doubles,
    ) -> Doubles: ...
    def solve_ik(
        self,
        id: int,
        goal: tuple[int, Vec, Vec, Quat | None],
        aim: tuple[Vec, Vec] | None,
        start: Doubles | None,
    ) -> tuple[Doubles, bool]:
        """The goal is a link, a point of it, and a position and a rotation in world space.

        An aim is an axis of the link, and its direction in world space.
        """
