"""A robot as its file describes it, before anything joins a world.

`place` is for messages, and `xml` has the elements that address other programs.
"""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from drawcall_physics.math.pose import Pose
from drawcall_physics.math.transform import ZERO, Vec
from drawcall_physics.math.turns import X
from drawcall_physics.scene.node import Node

JointKind: TypeAlias = Literal["fixed", "revolute", "prismatic", "spherical"]


@dataclass(eq=False)
class LinkPlan:
    """`inertia` is a 3×3 tensor about `center`, in the link's axes; `parts` go below its body."""

    name: str
    place: str
    mass: float = 0.0
    center: Vec = ZERO
    inertia: Any = (ZERO, ZERO, ZERO)
    gravity_scale: float = 1.0
    parts: list[Node] = field(default_factory=list)
    xml: list[str] = field(default_factory=list)


@dataclass(eq=False)
class JointPlan:
    """At a position of 0, `frame0` on the parent and `frame1` on the child are one.

    parent: None is the world, in the file's axes.
    dynamics: the keywords of set_dynamics.
    target: the position that the drive aims for, or None if it is passive.
    mimic: the leader, the multiplier and the offset.
    """

    name: str
    place: str
    kind: JointKind
    parent: LinkPlan | None
    child: LinkPlan
    frame0: Pose = field(default_factory=Pose)
    frame1: Pose = field(default_factory=Pose)
    axis: Vec = X
    limits: tuple[float, float] | None = None
    start: float = 0.0
    dynamics: dict[str, float] = field(default_factory=dict)
    stiffness: float = 0.0
    damping: float = 0.0
    max_force: float = math.inf
    target: float | None = None
    mimic: "tuple[JointPlan, float, float] | None" = None
    xml: list[str] = field(default_factory=list)

    @property
    def has_coordinate(self) -> bool:
        return self.kind in ("revolute", "prismatic")


@dataclass(eq=False)
class TreePlan:
    """Links and joints in the file's order. `pose` is that of the root, in the file's axes."""

    place: str
    links: list[LinkPlan] = field(default_factory=list)
    joints: list[JointPlan] = field(default_factory=list)
    fixed_base: bool = False
    pose: Pose = field(default_factory=Pose)
