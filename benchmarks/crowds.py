"""A crowd that comes to a floor which is older, and leaves it. Only this library runs it."""

from collections.abc import Callable
from time import perf_counter

import numpy as np

from benchmarks import apps
from benchmarks.measurements import Figures, Trial


def visit(count: int) -> Callable[[Trial], Figures]:
    """The time per box to land, to be thrown off, to be teleported off, and to be disposed."""

    def measure(trial: Trial) -> Figures:
        figures = {}
        for way in ("throw", "teleport", "dispose"):
            physics, world = apps.start(trial)
            physics.RigidBody(type="static").add(physics.BoxCollider((420, 1, 420)))
            world.step()
            places = np.array([(i % 100 * 2.0, 1.2, i // 100 * 2.0) for i in range(count)])
            boxes = [physics.RigidBody(position=at).add(physics.BoxCollider()) for at in places]
            batch = world.batch(boxes)
            world.update(0)
            start = perf_counter()
            world.step(20)
            figures["land_us"] = (perf_counter() - start) * 1e6 / count
            figures["landed_height"] = float(batch.get_positions()[:, 1].mean())
            start = perf_counter()
            if way == "throw":
                batch.set_velocities(linear=np.tile((0.0, 10, 0), (count, 1)))
            elif way == "teleport":
                batch.teleport(np.add(places, (0, 50, 0)))
            else:
                for box in boxes:
                    box.dispose()
            world.step(5)
            figures[f"{way}_us"] = (perf_counter() - start) * 1e6 / count
            world.dispose()
        return figures

    return measure
