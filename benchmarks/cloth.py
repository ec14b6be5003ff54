"""A frame with a cloth, beside a step of Rapier's wheel: `python -m benchmarks.cloth --help`.

A square of 2 m hangs from one edge, and swings down from level. Both sides have the same particles,
edges, thickness, self-collision and substeps, and one thread. Our frame also reads the vertices and
the normals. The two take turns step by step, and their processor times are summed. Air, which only
we have, changes the motion, so it is off unless `--drag` is given.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import rapier3d as rapier

from drawcall_physics import Attachment, Cloth, PlaneGeometry
from drawcall_rapier import RapierWorld

_ORDINARY = 4  # substeps


def _ours(cloth: Cloth) -> Callable[[], Any]:
    def frame() -> Any:
        cloth.world.update(1 / 60)
        return cloth.get_vertices(), cloth.get_normals()

    return frame


def _theirs(cloth: Cloth, pinned: list[int], substeps: int) -> Callable[[], Any]:
    across = defaultdict(list)
    for a, b, c in cloth.indices.tolist():
        for one, other, opposite in (a, b, c), (b, c, a), (c, a, b):
            across[min(one, other), max(one, other)].append(opposite)
    material = rapier.SoftBodyMaterial()
    material.edge_softness = rapier.SpringCoefficients(1e6, 1)
    material.bend_softness = rapier.SpringCoefficients(30 * cloth.bending, 1)
    builder = (
        rapier.SoftBodyBuilder(cloth.get_positions())
        .masses(cloth.get_masses().tolist())
        .edges(sorted(across))
        .bend_edges(sorted(tuple(ends) for ends in across.values() if len(ends) == 2))
        .surface(np.array(cloth.indices))
        .material(material)
        .particle_radius(cloth.thickness / 2)
        .self_contacts(cloth.self_collision)
        .additional_solver_iterations(substeps - _ORDINARY)
    )
    world = rapier.PhysicsWorld(gravity=(0, -9.81, 0))
    world.set_num_threads(1)
    world.physics_pipeline.counters.disable()
    ground, body = world.add_body(rapier.RigidBody.fixed(), []), world.add_soft_body(builder)
    for particle in pinned:
        world.soft_bodies[body].attach_particle(particle, ground, world.rigid_bodies)
    step: Callable[[], Any] = world.step
    return step


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cloth", description=__doc__)
    parser.add_argument("--side", type=int, default=64, help="particles along each edge")
    parser.add_argument("--substeps", type=int, default=8)
    parser.add_argument("--steps", type=int, default=90)
    parser.add_argument("--no-self-collision", action="store_true")
    parser.add_argument("--drag", type=float, default=0)
    options = parser.parse_args()
    cloth = Cloth(
        PlaneGeometry(2, 2, (options.side - 1,) * 2),
        drag=options.drag,
        solver_iterations=options.substeps,
        self_collision=not options.no_self_collision,
        world=RapierWorld(threads=1),
    )
    pinned = list(range(options.side))
    Attachment(None, cloth, pinned)
    ways, seconds = (_ours(cloth), _theirs(cloth, pinned, options.substeps)), np.zeros(2)
    for step in range(options.steps + 1):
        for index, way in enumerate(ways):
            start = time.process_time()
            way()
            seconds[index] += (time.process_time() - start) * (step > 0)  # the first builds it
    ours, theirs = seconds / options.steps * 1e3
    print(f"our frame {ours:.2f} ms, their step {theirs:.2f} ms: {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
