"""A bridge of hinged planks, which break apart under too heavy a load."""

import math
from itertools import pairwise

from drawcall_physics import BoxGeometry, Group, Mesh, Quaternion, RevoluteJoint, RigidBody

SPAN = 6  # m
WIDTH = 1.6  # m
PLANKS = 9
PLANK_MASS = 20  # kg

# A level chain would need endless tension to carry anything, so this one is built sagging.
SAG = 0.5  # m


class Bridge(Group):
    """A bridge along X between two banks, whose tops are at the height of the group's origin.

    `planks` and `hinges` run from -X to +X. A hinge breaks above `strength` newtons.
    """

    def __init__(self, strength: float = 8000, **options) -> None:
        super().__init__(**options)
        # Under an even load, a chain hangs in a parabola.
        shares = [2 * i / PLANKS - 1 for i in range(PLANKS + 1)]
        pins = [(share * SPAN / 2, SAG * (share**2 - 1), 0) for share in shares]
        planks = [_plank(start, end) for start, end in pairwise(pins)]
        bodies = [_bank(-1), *planks, _bank(1)]
        self.add(*bodies)
        for (left, right), pin in zip(pairwise(bodies), pins, strict=True):
            self.add(RevoluteJoint(left, right, axis="z", position=pin, break_force=strength))

    @property
    def planks(self) -> list[RigidBody]:
        return [node for node in self.children if node.name == "plank"]

    @property
    def hinges(self) -> list[RevoluteJoint]:
        return [node for node in self.children if isinstance(node, RevoluteJoint)]


def _plank(start: tuple[float, ...], end: tuple[float, ...]) -> RigidBody:
    (x0, y0, _), (x1, y1, _) = start, end
    plank = RigidBody(
        name="plank",
        mass=PLANK_MASS,
        position=((x0 + x1) / 2, (y0 + y1) / 2, 0),
        quaternion=Quaternion.from_z_rotation(math.atan2(y1 - y0, x1 - x0)),
        linear_damping=1,
        angular_damping=5,
    )
    return plank.add(Mesh(BoxGeometry(math.dist(start, end) - 0.06, 0.08, WIDTH), color="#b07d48"))


def _bank(side: int) -> RigidBody:
    bank = RigidBody(name="bank", type="static", position=(side * (SPAN / 2 + 1.5), -2, 0))
    return bank.add(Mesh(BoxGeometry(3, 4, 4), color="#d8c3a0"))
