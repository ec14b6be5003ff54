"""Drop a few hundred primitives, and any mesh files named, into a bowl, and let them settle."""

import itertools
import sys
import time
from pathlib import Path

import numpy as np
from runner import command_line, run
from scenery import BRIGHT, SAND, WHITE

from drawcall_physics import (
    BoxGeometry,
    CapsuleGeometry,
    ConeGeometry,
    CylinderGeometry,
    HeightFieldGeometry,
    Mesh,
    PhysicsError,
    PhysicsMaterial,
    Quaternion,
    RigidBody,
    Scene,
    SphereGeometry,
    load_geometry,
)
from drawcall_rapier import setup_world

MODEL_SIZE = 3  # m, across a model's bounding box

# Without rolling and spinning friction, round things would roll about the bowl for ever.
MATERIAL = PhysicsMaterial(friction=0.6, rolling_friction=0.15, spinning_friction=0.15)


def make_bowl() -> RigidBody:
    """A static height field, 40 m wide, that rises 3 m from its centre to each side."""
    x, z = np.meshgrid(np.linspace(-1, 1, 41), np.linspace(-1, 1, 41))
    ground = HeightFieldGeometry(3 * (x**2 + z**2), size=(40, 40))
    return RigidBody(name="bowl", type="static", material=MATERIAL).add(Mesh(ground, color=SAND))


def make_primitives() -> list[RigidBody]:
    """300 bodies on a grid above the bowl, each turned at random."""
    geometries = [
        BoxGeometry(0.8, 0.5, 0.6),
        SphereGeometry(radius=0.35),
        CapsuleGeometry(radius=0.25, height=0.5),
        CylinderGeometry(radius=0.35, height=0.6),
        ConeGeometry(radius=0.4, height=0.8),
    ]
    rng = np.random.default_rng(1)
    across = np.linspace(-2.4, 2.4, 5)
    bodies = []
    for position in itertools.product(across, np.linspace(2, 15, 12), across):
        turn = Quaternion.from_axis_rotation(rng.normal(size=3), rng.uniform(0, np.pi))
        body = RigidBody(position=position, quaternion=turn, material=MATERIAL)
        geometry, color = geometries[rng.integers(len(geometries))], rng.choice(BRIGHT)
        # A body takes its collider and its mass from the meshes below it.
        bodies.append(body.add(Mesh(geometry, color=color)))
    return bodies


def make_model(path: Path, height: float) -> RigidBody:
    """A body that collides as the convex hull of a mesh file, whatever the file's units."""
    geometry = load_geometry(path)
    low, high = geometry.vertices.min(axis=0), geometry.vertices.max(axis=0)
    scale = MODEL_SIZE / float(np.linalg.norm(high - low))
    centred = Mesh(geometry, color=WHITE, scale=scale, position=-scale * (low + high) / 2)
    return RigidBody(name=path.name, position=(0, height, 0), material=MATERIAL).add(centred)


parser = command_line(__doc__, seconds=30)
parser.add_argument("paths", nargs="*", type=Path, metavar="MESH", help="OBJ, STL, PLY or DAE")
options = parser.parse_args()

world = setup_world(gravity=(0, -9.81, 0))
try:
    models = [make_model(path, 18 + i * MODEL_SIZE) for i, path in enumerate(options.paths)]
    bodies = make_primitives() + models
    scene = Scene().add(make_bowl(), *bodies)
    world.update(0)  # prepares the bodies now, so that a mesh with no volume is refused here
except (PhysicsError, OSError) as error:
    sys.exit(f"{parser.prog}: {error}")

starts, ends = [], []
world.on_before_step(lambda delta: starts.append(time.perf_counter()))
world.on_after_step(lambda delta: ends.append(time.perf_counter()))


def outcome() -> str:
    resting = sum(body.is_sleeping for body in bodies)
    lines = [f"{resting} of {len(bodies)} bodies came to rest in {world.time:.1f} s"]
    for model in models:
        state = "rests" if model.is_sleeping else "still moves"
        lines.append(f"{model.name} {state} at a height of {model.position.y:.2f} m")
    lines.append(f"{1000 * np.subtract(ends, starts).mean():.2f} ms per step")
    return "\n".join(lines)


def controls(viewer) -> None:
    def toss() -> None:
        world.batch(bodies).set_velocities(linear=[(0, 9, 0)] * len(bodies))

    viewer.on_key("space", toss, "toss everything")


run(
    options,
    scene,
    eye=(-5, 6.5, 11.5),
    target=(0, 1.5, 0),
    controls=controls,
    until=lambda: all(body.is_sleeping for body in bodies),
    outcome=outcome,
)
