"""Engine-neutral scenes as plain data. Y is up; units are m, kg and s.

Bodies start at rest. Dynamic bodies come first, so an index names the same body
in `Scene.bodies` and in every call of an adapter.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

Vector = tuple[float, float, float]

DT = 1 / 60
FRICTION = 0.5  # of a contact, after the engine's combine rule; no restitution, no damping

_HALF_METRE = (0.5, 0.5, 0.5)


class Block(NamedTuple):
    """One box of a compound, placed from its centre of mass."""

    center: Vector
    half_extents: Vector


class Body(NamedTuple):
    """A box, a sphere or a compound. A mass of 0 makes it static. Only a compound is turned."""

    shape: Literal["box", "sphere", "compound"]
    half_extents: Vector
    position: Vector
    mass: float = 1.0
    blocks: tuple[Block, ...] = ()
    quaternion: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)

    @property
    def static(self) -> bool:
        return self.mass == 0

    @property
    def radius(self) -> float:
        return self.half_extents[0]


class Joint(NamedTuple):
    """A ball joint at a world-space anchor. Its two bodies still collide."""

    parent: int
    child: int
    anchor: Vector


@dataclass(frozen=True)
class Scene:
    """What to build, and for how many steps to run it."""

    bodies: Sequence[Body]
    steps: int  # timed
    warmup: int = 1  # untimed steps before them
    joints: Sequence[Joint] = ()  # from the root outwards
    gravity: Vector = (0.0, -9.81, 0.0)
    sleep: bool = False
    bin_half_widths: tuple[float, float] = (float("inf"), float("inf"))  # inner, along X and Z

    @property
    def dynamic_count(self) -> int:
        return sum(not body.static for body in self.bodies)

    def to_local(self, index: int, point: Vector) -> Vector:
        """A world point in the starting frame of a body."""
        x, y, z = self.bodies[index].position
        return point[0] - x, point[1] - y, point[2] - z


def empty() -> Scene:
    """Nothing, for measurements that build no world."""
    return Scene([], steps=0)


def pile(columns: int, layers: int, rows: int, *, steps: int) -> Scene:
    """Boxes and spheres that fall from a jittered grid into a bin."""
    rng, pitch = random.Random(1), 1.3
    bodies = []
    for cell in _grid(columns, layers, rows, pitch, bottom=1.0):
        is_box = rng.random() < 0.5
        x, y, z = (coordinate + rng.uniform(-0.14, 0.14) for coordinate in cell)
        bodies.append(Body("box" if is_box else "sphere", _HALF_METRE, (x, y, z)))

    half_x, half_y, half_z = columns * pitch / 2, layers * pitch / 2 + 1, rows * pitch / 2
    bodies.append(_floor(half_x + 2, half_z + 2))
    for side in (-1, 1):
        bodies.append(_block((1.0, half_y, half_z), (side * (half_x + 1), half_y, 0.0)))
        bodies.append(_block((half_x + 2, half_y, 1.0), (0.0, half_y, side * (half_z + 1))))
    return Scene(bodies, steps, bin_half_widths=(half_x, half_z))


def pile500() -> Scene:
    """Five hundred bodies, timed as they fall and settle."""
    return pile(10, 5, 10, steps=300)


def pile1k() -> Scene:
    """A thousand bodies, timed as they fall and settle."""
    return pile(10, 10, 10, steps=300)


def settled_pile() -> Scene:
    """A thousand bodies that have come down before the timing starts."""
    return replace(pile(10, 10, 10, steps=0), warmup=300)


def pyramid(base: int) -> Scene:
    """A flat pyramid of boxes. The top box is the last dynamic body."""
    boxes = [
        Body("box", _HALF_METRE, ((column - (base - row - 1) / 2) * 1.05, row + 0.5, 0.0))
        for row in range(base)
        for column in range(base - row)
    ]
    return Scene([*boxes, _floor(60.0, 60.0)], steps=300)


def chains(count: int, links: int = 10) -> Scene:
    """Chains that start level and swing down from static hooks."""
    pitch, height = 0.5, 10.0
    bodies: list[Body] = []
    hooks, joints = [], []
    for chain in range(count):
        z = chain - count / 2
        hooks.append(_block((0.05, 0.05, 0.05), (0.0, height + 1, z)))  # clear of the swing
        for link in range(links):
            parent = len(bodies) - 1 if link else count * links + chain
            joints.append(Joint(parent, len(bodies), (link * pitch, height, z)))
            bodies.append(Body("box", (0.2, 0.05, 0.05), ((link + 0.5) * pitch, height, z)))
    return Scene(bodies + hooks, steps=300, joints=joints)


def resting(columns: int, rows: int) -> Scene:
    """Boxes that stand apart on a floor."""
    boxes = [Body("box", _HALF_METRE, cell) for cell in _grid(columns, 1, rows, 2.0, bottom=0.5)]
    return Scene([*boxes, _floor(columns + 1.0, rows + 1.0)], steps=0)


def varied(scene: Scene) -> Scene:
    """The scene's resting boxes, each with a width and a depth of its own."""
    rng, count = random.Random(1), scene.dynamic_count
    boxes = [
        box._replace(half_extents=(rng.uniform(0.3, 0.6), 0.5, rng.uniform(0.3, 0.6)))
        for box in scene.bodies[:count]
    ]
    return replace(scene, bodies=[*boxes, *scene.bodies[count:]])


def lone_box() -> Scene:
    """One box on a floor."""
    return resting(1, 1)


def asleep(columns: int, rows: int) -> Scene:
    """Resting boxes that have had time to fall asleep. Bullet, the slowest to, needs 120 steps."""
    return replace(resting(columns, rows), steps=200, warmup=150, sleep=True)


def floating(side: int) -> Scene:
    """A cube of spheres that never touch, without gravity."""
    spheres = [Body("sphere", _HALF_METRE, cell) for cell in _grid(side, side, side, 3.0, 0.0)]
    return Scene(spheres, steps=100, gravity=(0.0, 0.0, 0.0))


def _block(half_extents: Vector, position: Vector) -> Body:
    return Body("box", half_extents, position, mass=0.0)


def _floor(half_x: float, half_z: float) -> Body:
    return _block((half_x, 1.0, half_z), (0.0, -1.0, 0.0))  # top face at y = 0


def _grid(columns: int, layers: int, rows: int, pitch: float, bottom: float) -> list[Vector]:
    return [
        ((i - (columns - 1) / 2) * pitch, bottom + j * pitch, (k - (rows - 1) / 2) * pitch)
        for j in range(layers)
        for i in range(columns)
        for k in range(rows)
    ]
