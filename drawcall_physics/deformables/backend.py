"""What deformables ask of a backend. A prepared one also answers to the calls on a body's id that
concern its sleep, its listeners, what it ignores, and its removal."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

from drawcall_physics.math.transform import Rigid, Vec
from drawcall_physics.runtime.backend import Doubles, Floats, Triangles, capability

POSITIONS, VELOCITIES, FORCES, IMPULSES = range(4)

Tears: TypeAlias = Sequence[tuple[int, Sequence[int]]]
"""Each node that a tear went through, and the segments or triangles that left it for a copy."""


class Tissue(Protocol):
    """A shape at rest. Coincident particles are one node."""

    @property
    def count(self) -> int:
        """Of its particles."""

    @property
    def measure(self) -> float:
        """Its length, area or volume."""

    def points(self) -> Floats:
        """Its particles, flat."""

    def stretched(self, columns: list[list[float]]) -> Self | None:
        """None if that makes its cells too small."""

    def can_take(self, tears: Tears) -> bool: ...


class Matter(NamedTuple):
    enabled: bool
    linear_damping: float
    gravity_scale: float
    can_sleep: bool
    self_collision: bool
    solver_iterations: int | None
    wind: Vec
    drag: float
    bending: float
    tear_force: float | None
    poisson_ratio: float
    stiffness: float  # or a solid's modulus
    radius: float  # from its middle to its surface
    mass: float
    material: tuple[Any, ...]
    groups: tuple[int, int]


@capability("deformables")
class DeformableBackend(Protocol):
    """Arrays come back flat, and in world space."""

    def rope_tissue(self, points: Doubles) -> Tissue: ...
    def cloth_tissue(self, points: Doubles, welds: Triangles, triangles: Triangles) -> Tissue:
        """`welds` has each particle's node, and the triangles are of particles."""

    def solid_tissue(
        self,
        points: Doubles,
        triangles: Triangles,
        cells: tuple[float, list[int] | None],
        volume: float,
    ) -> Tissue | None:
        """`cells` is their size, and for a box how many there are along each axis."""

    def add_deformable(
        self, id: int, tissue: Tissue, tears: Tears, record: Matter, pose: Rigid, is_preview: bool
    ) -> None:
        """A preview is only for reads and queries, and replaces the last one."""

    def drop_preview(self, id: int) -> None: ...
    def configure_deformable(self, id: int, record: Matter) -> None: ...
    def read_particles(self, id: int, quantity: int) -> Doubles:
        """Forces are empty if there are none."""

    def write_particles(self, id: int, quantity: int, values: Doubles) -> None: ...
    def particle_masses(self, id: int) -> Floats: ...
    def soft_vertices(self, id: int, alpha: float) -> Floats:
        """A rope's rings, a cloth's particles, or the points that a solid was made from."""

    def soft_normals(self, id: int) -> Floats:
        """Of a rope or a cloth."""

    def tears(self, id: int) -> Tears: ...
    def topology_key(self, id: int) -> tuple[int, int]:
        """How many particles it has, and a digest of its tears."""

    def topology(self, id: int) -> tuple[Triangles, Triangles]:
        """Its triangles, or segments with their second end twice; and each particle's original."""

    def is_deforming(self, id: int) -> bool:
        """Whether the last step moved it."""

    def slackness(self, id: int) -> float:
        """The strain that each N of tension adds at the most substeps."""

    def set_tie(
        self,
        id: int,
        deformable: int,
        body: int | None,
        holds: Sequence[tuple[int, Vec]],
        enabled: bool,
        collides: bool,
    ) -> None:
        """Each particle is held at a point of the body's rigid frame, or of the world."""

    def remove_tie(self, id: int) -> None: ...
    def tie_reaction(self, id: int) -> Vec: ...
