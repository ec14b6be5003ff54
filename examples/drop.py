"""Drop a few hundred primitives, and any mesh files named, into a bowl, and let them settle."""

import argparse
import itertools
import sys
import time
from pathlib import Path

import numpy as np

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

TIME_LIMIT = 30  # simulated seconds
MODEL_SIZE = 3  # m, across a model's bounding box

# Without rolling and spinning friction, round things would roll about the bowl for ever.
MATERIAL = PhysicsMaterial(friction=0.6, rolling_friction=0.15, spinning_friction=0.15)


def make_bowl() -> RigidBody:
    """A static height field, 40 m wide, that rises 3 m from its centre to each side."""
    x, z = np.meshgrid(np.linspace(-1, 1, 41), np.linspace(-1, 1, 41))
    ground = HeightFieldGeometry(3 * (x**2 + z**2), size=(40, 40))
    return RigidBody(name="bowl", type="static", material=MATERIAL).add(Mesh(ground))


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
    across = np.linspace(-8, 8, 10)
    bodies = []
    for position in itertools.product(across, (2, 3.5, 5), across):
        turn = Quaternion.from_axis_rotation(rng.normal(size=3), rng.uniform(0, np.pi))
        body = RigidBody(position=position, quaternion=turn, material=MATERIAL)
        # A body takes its collider and its mass from the meshes below it.
        bodies.append(body.add(Mesh(geometries[rng.integers(len(geometries))])))
    return bodies


def make_model(path: Path, height: float) -> RigidBody:
    """A body that collides as the convex hull of a mesh file, whatever the file's units."""
    geometry = load_geometry(path)
    low, high = geometry.vertices.min(axis=0), geometry.vertices.max(axis=0)
    scale = MODEL_SIZE / float(np.linalg.norm(high - low))
    centred = Mesh(geometry, scale=scale, position=-scale * (low + high) / 2)
    return RigidBody(name=path.name, position=(0, height, 0), material=MATERIAL).add(centred)


def drop(paths: list[Path]) -> None:
    """Simulate until every body sleeps, or the time is up, and print what happened."""
    with setup_world(gravity=(0, -9.81, 0)) as world:
        models = [make_model(path, 8 + index * MODEL_SIZE) for index, path in enumerate(paths)]
        bodies = make_primitives() + models
        Scene().add(make_bowl(), *bodies)
        world.update(0)  # prepares the bodies now, so that only stepping is timed

        elapsed = 0.0
        while world.time < TIME_LIMIT and not all(body.is_sleeping for body in bodies):
            start = time.perf_counter()
            world.update(1 / 60)  # an app calls this once a frame, with the seconds gone by
            elapsed += time.perf_counter() - start

        resting = sum(body.is_sleeping for body in bodies)
        print(f"{resting} of {len(bodies)} bodies came to rest in {world.time:.1f} s")
        for model in models:
            state = "rests" if model.is_sleeping else "still moves"
            print(f"{model.name} {state} at a height of {model.position.y:.2f} m")
        print(f"{1000 * elapsed / world.step_count:.2f} ms per step")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="MESH", help="OBJ, STL or PLY file")
    try:
        drop(parser.parse_args().paths)
    except (PhysicsError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")
