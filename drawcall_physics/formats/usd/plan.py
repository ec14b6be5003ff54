"""A stage as it is read, in m, kg and rad, before anything joins a world."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from drawcall_physics.formats.constraints import Constraint
from drawcall_physics.math.transform import IDENTITY, UNTURNED, ZERO, Quat, Rigid, Transform, Vec
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.scene.mesh import Color, TextureLike
from drawcall_physics.shapes.material import PhysicsMaterial


class MassPlan(NamedTuple):
    """A prim's MassAPI. What is unset is 0 or None, and `center` is before the prim's scale."""

    mass: float = 0.0
    density: float = 0.0
    center: Vec | None = None
    moments: Vec = ZERO
    axes: Quat = UNTURNED


class BodyPlan(NamedTuple):
    """`options` are keywords of RigidBody. The velocities are in the body's axes."""

    is_kinematic: bool
    options: dict[str, Any]
    mass: MassPlan
    linear: Vec
    angular: Vec
    is_asleep: bool


class CollisionPlan(NamedTuple):
    approximation: str
    enabled: bool
    material: PhysicsMaterial | None
    mass: MassPlan


class Surfaces(NamedTuple):
    """What collides, what is drawn, and the turn from their Y to the prim's axis."""

    solid: Geometry
    drawn: Geometry
    turn: Quat = UNTURNED


@dataclass(eq=False)
class ShapePlan:
    kind: str  # the prim's type
    surfaces: Surfaces
    color: Color | None
    texture: TextureLike | None
    collision: CollisionPlan | None


@dataclass(eq=False)
class JointPlan:
    """`frames` are in the targets' scaled axes, and `options` are keywords of any Joint.

    state: the position and the velocity that a vendor's attributes give its one coordinate.
    """

    kind: str  # the prim's type
    axis: Any
    targets: tuple[str | None, str | None]
    frames: tuple[Rigid, Rigid]
    constraint: Constraint
    options: dict[str, Any]
    is_excluded: bool
    armature: float
    state: tuple[float, float]


@dataclass(eq=False, slots=True)
class Item:
    """A prim. Instances share their `children`, whose paths are then those below `source`.

    original: the prototype's path, if it is a point instancer's copy.
    self_collision: None unless it is the root of an articulation.
    size: its count of prims, with all below it.
    """

    name: str
    path: str
    prim: Any = None
    local: Transform = IDENTITY
    resets: bool = False  # whether `local` is in the stage's axes
    visible: bool = True
    color: Color | None = None  # for the shapes here and below
    body: BodyPlan | None = None
    shape: ShapePlan | None = None
    joint: JointPlan | None = None
    self_collision: bool | None = None
    filtered: tuple[str, ...] = ()
    children: Sequence["Item"] = ()
    source: str | None = None
    original: str | None = None
    size: int = 1
