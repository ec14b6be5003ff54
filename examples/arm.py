"""An arm empties a bin: a depth camera finds each part, and inverse kinematics reaches for it."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from assemblies.robots import GRIP_POINT, OPENING, make_arm
from runner import command_line, run
from scenery import BLACK, BRIGHT, SAND, SLATE, STONE, WHITE, block, decal

from drawcall_physics import (
    BoxGeometry,
    DepthCamera,
    Mesh,
    MeshGeometry,
    Quaternion,
    RigidBody,
    Scene,
    Vector3,
)
from drawcall_rapier import setup_world

BIN, TRAY = Vector3((0.45, 0, 0)), Vector3((0, 0, 0.45))
CAMERA_HEIGHT, CLEAR_HEIGHT = 0.75, 0.2
DOWN = Quaternion.from_z_rotation(math.pi)

parser = command_line(__doc__, seconds=40)
parser.add_argument("--seed", type=int, default=0, help="for the parts (default: 0)")
options = parser.parse_args()
if options.seed < 0:
    parser.error("--seed must not be negative")


def make_parts() -> list[RigidBody]:
    """Six bars, of heights and at angles that only the camera will tell the arm."""
    rng, parts = np.random.default_rng(options.seed), []
    for index, (x, z) in enumerate(itertools.product((-0.06, 0.06), (-0.12, 0, 0.12))):
        height = rng.uniform(0.03, 0.06)
        part = RigidBody(
            name="part",
            mass=0.1,
            position=BIN + (x, height / 2, z) + rng.uniform(-0.008, 0.008, 3) * (1, 0, 1),
            quaternion=Quaternion.from_y_rotation(rng.uniform(0, math.pi)),
        )
        parts.append(part.add(Mesh(BoxGeometry(0.035, height, 0.08), color=BRIGHT[index % 5])))
    return parts


world = setup_world(fixed_delta=1 / 120)
arm, parts = make_arm(), make_parts()
camera = DepthCamera((96, 72), fov_y=0.5, position=(0, CAMERA_HEIGHT, 0))
camera.quaternion = Quaternion.from_forward((0, 1, 0), up=(1, 0, 0))  # it looks along its −Z
corners = [(-0.2, -0.15, 0), (0.2, -0.15, 0), (0.2, 0.15, 0), (-0.2, 0.15, 0)]
pane = MeshGeometry(corners, [(0, 1, 2), (0, 2, 3)], uvs=[(0, 1), (1, 1), (1, 0), (0, 0)])
monitor = Mesh(pane, position=(0.42, 0.3, -0.288), collide=False)
station = RigidBody(name="bin", type="static", position=BIN).add(
    *(
        Mesh(BoxGeometry(0.01, 0.05, 0.43), color=SLATE, position=(x, 0.025, 0))
        for x in (-0.15, 0.15)
    ),
    *(
        Mesh(BoxGeometry(0.31, 0.05, 0.01), color=SLATE, position=(0, 0.025, z))
        for z in (-0.21, 0.21)
    ),
    decal((0.3, 0.002, 0.42), (0, 0, 0), STONE),
    decal((0.025, 0.8, 0.025), (0, 0.4, -0.3), SLATE),
    decal((0.025, 0.025, 0.3), (0, 0.7875, -0.15), SLATE),
    decal((0.06, 0.05, 0.08), (0, CAMERA_HEIGHT + 0.03, 0), BLACK),
    decal((0.43, 0.33, 0.02), (0.42, 0.3, -0.3), BLACK),
    decal((0.04, 0.14, 0.02), (0.42, 0.07, -0.3), BLACK),
    camera,
    monitor,
)
table = block((2, 0.05, 1.5), (0.35, 0, 0.1), SAND, name="table")
scene = Scene().add(table, station, decal((0.46, 0.002, 0.16), TRAY, WHITE), arm, *parts)


def find_part() -> tuple[Vector3, float] | None:
    """The middle of the top of the nearest part in the picture, and its heading (rad)."""
    depths, ids = camera.read(), camera.read_ids()
    shades = np.interp(depths, (CAMERA_HEIGHT - 0.065, CAMERA_HEIGHT), (1, 0.15))
    monitor.texture = (255 * shades[..., None] ** (2, 1, 0.5)).astype(np.uint8)
    depths[~np.isin(ids, [part.id for part in parts])] = np.inf
    if np.isinf(depth := depths.min()):
        return None
    is_top = (ids == ids.flat[depths.argmin()]) & (depths < depth + 0.003)
    points = camera.read_points()[is_top].astype(float)
    x, _, z = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2][0]
    return Vector3(points.mean(axis=0)), (math.atan2(x, z) + math.pi / 2) % math.pi - math.pi / 2


class Hand:
    """Leads the point between the fingertips. Each move is a generator that yields once a step."""

    def __init__(self, point: Vector3) -> None:
        self.point, self.heading, self.opening = point, 0.0, OPENING
        self.angles = np.array((-1.5, -0.3, -1.5, -1.3, -1.5, OPENING))  # elbow up
        self.aim(point, 0)
        arm.set_state(positions=self.angles)

    def aim(self, point: Vector3, heading: float) -> None:
        turn = Quaternion.from_y_rotation(heading) * DOWN
        self.angles = arm.solve_ik("hand", point, turn, point=GRIP_POINT, start=self.angles)[0]
        self.angles[-1] = self.opening
        arm.set_targets(positions=self.angles)

    def move(self, point: Vector3, heading: float, seconds: float) -> Iterator[None]:
        for phase in np.linspace(0, math.pi, round(seconds / world.fixed_delta)):
            share = (1 - math.cos(phase)) / 2
            turned = self.heading + share * (heading - self.heading)
            self.aim(self.point + (point - self.point) * share, turned)
            yield
        self.point, self.heading = point, heading

    def dip(self, point: Vector3, heading: float, opening: float) -> Iterator[None]:
        """Go above the point and down to it, set the fingers, and go up again."""
        above = Vector3((point.x, CLEAR_HEIGHT, point.z))
        yield from self.move(above, heading, 1)
        yield from self.move(point, heading, 0.5)
        yield from self.move(point, heading, 0.15)
        self.opening = opening
        yield from self.move(point, heading, 0.3)
        yield from self.move(above, heading, 0.5)


def work() -> Iterator[None]:
    hand = Hand(TRAY + (0, CLEAR_HEIGHT, 0))
    for x in np.linspace(-0.18, 0.18, len(parts)):
        if found := find_part():
            top, heading = found
            yield from hand.dip(top - (0, 0.012, 0), heading, opening=0)
            yield from hand.dip(TRAY + (x, top.y - 0.011, 0), 0, opening=OPENING)
    find_part()


def on_tray() -> int:
    return sum((abs(part.position - TRAY) < (0.23, 0.04, 0.08)).all() for part in parts)


job = work()
next(job)  # it takes up its first pose before the first step
world.on_before_step(lambda delta: next(job, None))
run(
    options,
    scene,
    eye=(1.1, 0.85, 1.35),
    target=(0.35, 0.29, 0.05),
    until=lambda: job.gi_frame is None,
    outcome=lambda: f"{on_tray()} of {len(parts)} parts are on the tray after {world.time:.1f} s",
)
