"""Pour 60 concave parts, our own or the mesh files named, into a bin with walls of 5 mm."""

import itertools
import math
import sys
import time
from pathlib import Path

import numpy as np
from assemblies.parts import PARTS, bin_geometry
from runner import command_line, run
from scenery import BRIGHT, SAND, decal

from drawcall_physics import (
    Mesh,
    MeshGeometry,
    PhysicsError,
    Quaternion,
    RigidBody,
    Scene,
    load_geometry,
)
from drawcall_rapier import setup_world

COUNT, LENGTH, WALL = 60, 0.12, 0.005


def centred(geometry: MeshGeometry, scale: float | None) -> MeshGeometry:
    """About the origin, and `LENGTH` long unless a scale is given."""
    low, high = geometry.vertices.min(axis=0), geometry.vertices.max(axis=0)
    scale = scale or LENGTH / max(float((high - low).max()), 1e-9)
    return MeshGeometry((geometry.vertices - (low + high) / 2) * scale, geometry.indices)


def make_parts(geometries: dict[str, MeshGeometry], pitch: float) -> list[RigidBody]:
    """Layers of nine, each part turned at random."""
    rng, kinds = np.random.default_rng(options.seed), list(geometries.items())
    cells = itertools.product(range(2, COUNT), (-1, 0, 1), (-1, 0, 1))
    parts = []
    for index, (y, x, z) in zip(range(COUNT), cells, strict=False):
        name, geometry = kinds[index % len(kinds)]
        part = RigidBody(
            name=name,
            position=(x * pitch, y * pitch, z * pitch),
            quaternion=Quaternion.from_axis_rotation(rng.normal(size=3), rng.uniform(0, np.pi)),
            colliders="convex_decomposition",  # keeps the hollows, so that parts can nest
        )
        parts.append(part.add(Mesh(geometry, color=BRIGHT[index % len(BRIGHT)])))
    return parts


parser = command_line(__doc__, seconds=10)
parser.add_argument("paths", nargs="*", type=Path, metavar="MESH", help="OBJ, STL, PLY or DAE")
parser.add_argument(
    "--scale", type=float, help=f"metres per unit of the files (default: make each {LENGTH} m long)"
)
parser.add_argument("--seed", type=int, default=1, help="for the turns (default: 1)")
options = parser.parse_args()
if options.scale is not None and not (options.paths and 0 < options.scale < math.inf):
    parser.error("--scale must be positive, and needs a mesh file")
if options.seed < 0:
    parser.error("--seed must not be negative")

world = setup_world()
try:
    loaded = {str(path): centred(load_geometry(path), options.scale) for path in options.paths}
    geometries = loaded or {name: centred(geometry, None) for name, geometry in PARTS.items()}
    pitch = 2.05 * max(float(np.linalg.norm(g.vertices, axis=1).max()) for g in geometries.values())
    parts, width = make_parts(geometries, pitch), 3.3 * pitch
    world.update(0)  # prepares the parts now, so that a mesh with no volume is refused here
    # On a static body, a mesh collides as its own triangles.
    walls = Mesh(bin_geometry(width, 0.9 * width, WALL), color=(0.75, 0.85, 0.95, 0.18))
except (PhysicsError, OSError) as error:
    sys.exit(f"{parser.prog}: {error}")
table = decal((8 * width, WALL, 8 * width), (0, -1.6 * WALL, 0), SAND)
scene = Scene().add(RigidBody(name="bin", type="static").add(walls), table, *parts)

starts, ends = [], []
world.on_before_step(lambda delta: starts.append(time.perf_counter()))
world.on_after_step(lambda delta: ends.append(time.perf_counter()))


def outcome() -> str:
    centers = [part.world_center_of_mass for part in parts]
    stayed = sum(y > -WALL and max(abs(x), abs(z)) < width / 2 + WALL for x, y, z in centers)
    resting = sum(part.is_sleeping for part in parts)
    contacts = [contact for part in parts for contact in part.get_contacts()]
    deepest = max((point.depth for contact in contacts for point in contact.points), default=0)
    return (
        f"{stayed} of {COUNT} parts stayed in the bin\n"
        f"{resting} sleep after {world.time:.1f} s\n"
        f"the deepest overlap is {1000 * deepest:.2f} mm\n"
        f"{1000 * np.subtract(ends, starts).mean():.2f} ms per step"
    )


run(
    options,
    scene,
    eye=(1.1 * width, 1.35 * width, 1.7 * width),
    target=(0, 0.35 * width, 0),
    until=lambda: all(part.is_sleeping for part in parts),
    outcome=outcome,
)
