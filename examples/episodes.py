"""A robot with a lidar catches balls that fall through pegs, in many seeded episodes.

Threads, processes and Ray all give the same scores. `--ray` needs the `ray` extra.
"""

import argparse
import math
import os
import pickle
import random
import site
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from drawcall_physics import (
    Articulation,
    BoxCollider,
    Lidar,
    PhysicsMaterial,
    PrismaticJoint,
    RigidBody,
    Scene,
    SphereCollider,
    Trigger,
)
from drawcall_rapier import RapierWorld

BALLS = 20
STEPS, STEPS_PER_LOOK = 480, 6


def make_scene() -> Scene:
    """Rows of pegs in the XY plane, a robot below them, and the balls that an episode places."""
    world = RapierWorld(threads=1)  # the executor keeps the cores busy, with a world on each
    board = RigidBody(type="static", material=PhysicsMaterial(restitution=0.3), world=world)
    for row in range(6):
        for column in range(-5, 6):
            board.add(SphereCollider(0.1, position=(column + row % 2 / 2, 2 + row * 0.8, 0)))
    balls = [
        RigidBody(name="ball", lock_translation="z", world=world).add(SphereCollider(0.15))
        for _ in range(BALLS)
    ]
    return Scene().add(board, make_robot(world), *balls)


def make_robot(world: RapierWorld) -> Articulation:
    """A cart on a rail, with a cup and a lidar that looks up."""
    fan = [(math.cos(angle), math.sin(angle), 0) for angle in np.linspace(0.2, math.pi - 0.2, 60)]
    cart = RigidBody(name="cart", mass=5, world=world).add(
        BoxCollider((1, 0.1, 1)),
        Trigger(name="cup", position=(0, 0.25, 0), world=world).add(BoxCollider((1, 0.4, 1))),
        Lidar(fan, max_distance=4, name="lidar"),
    )
    rail = PrismaticJoint(None, cart, axis="x", limits=(-5, 5))
    robot = Articulation(name="robot", world=world).add(cart, rail)
    robot.set_gains(stiffness=2000, damping=200, max_force=300)
    return robot


def play(pickled_scene: bytes, seed: int) -> int:
    """One episode's score: the number of balls that the robot catches."""
    scene, rng = pickle.loads(pickled_scene), random.Random(seed)
    robot, lidar, cup = (scene.find(name) for name in ("robot", "lidar", "cup"))
    balls = [node for node in scene.children if node.name == "ball"]
    cup.on_enter(lambda event: event.body.dispose())  # listeners are not pickled
    for index, ball in enumerate(balls):
        ball.teleport(position=(rng.uniform(-1, 1), 7 + index * 0.4, 0))
    with robot.world as world:
        for _ in range(STEPS // STEPS_PER_LOOK):
            hits = lidar.read()
            seen = hits.points[np.isin(hits.body_ids, [ball.id for ball in balls])]
            if len(seen):
                robot.set_targets(positions=seen[seen[:, 1].argmin(), 0])  # below the lowest
            world.step(STEPS_PER_LOOK)  # releases the GIL, so threads run side by side
        return sum(ball.disposed for ball in balls)


def evaluate(executor: Executor, seeds: range) -> list[int]:
    """Each seed's score, in order, on any executor."""
    scores = executor.map(partial(play, pickle.dumps(make_scene())), seeds)
    return list(tqdm(scores, total=len(seeds), unit="episode"))


class RayExecutor(Executor):
    """Hands each call to Ray as a task."""

    def __init__(self) -> None:
        import ray

        # Decorated once, because Ray pickles and uploads each remote function that is made.
        self._call = ray.remote(lambda call: call())

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._call.remote(partial(function, *args, **kwargs)).future()


@contextmanager
def on_ray(address: str, workers: int | None) -> Iterator[Executor]:
    """An executor on the Ray cluster at `address`. "local" starts one that stays on loopback."""
    with tempfile.TemporaryDirectory() as home:
        options = {}
        if address == "local":
            options = {"num_cpus": workers, "include_dashboard": False}
            # Even with usage statistics off, Ray asks cloud metadata services where it runs,
            # unless it finds a cluster file in the home folder.
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            os.environ.update(
                PYTHONUSERBASE=site.getuserbase(),
                HOME=home,
                RAY_USAGE_STATS_ENABLED="0",
                RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # binds to loopback, on Linux too
            )
        import ray  # reads those variables

        with ray.init(address, **options):
            yield RayExecutor()


def main() -> None:
    """Run the episodes that the command line asks for, and print their scores."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=300, help="(default: 300)")
    parser.add_argument("--workers", type=int, help="on this machine (default: one per core)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--processes", action="store_true", help="use processes, not threads")
    where.add_argument(
        "--ray", nargs="?", const="local", metavar="ADDRESS", help="use Ray, here or on a cluster"
    )
    options = parser.parse_args()
    for name in ("episodes", "workers"):
        if (value := getattr(options, name)) is not None and value < 1:
            parser.error(f"--{name} must be 1 or more, got {value}")
    if options.ray not in (None, "local") and options.workers:
        parser.error("--workers does not apply to a cluster, which has its own size")
    if options.ray and not find_spec("ray"):
        sys.exit(f"{parser.prog}: --ray needs Ray. Install the extra: pip install '.[ray]'")

    if options.ray:
        pool = on_ray(options.ray, options.workers)
    else:
        Pool = ProcessPoolExecutor if options.processes else ThreadPoolExecutor
        pool = Pool(options.workers or os.cpu_count())
    with pool as executor:
        scores = evaluate(executor, range(options.episodes))

    print("scores:", *scores)
    print(f"{sum(scores) / len(scores):.2f} of {BALLS} balls are caught on average")
    print(f"seed {scores.index(max(scores))} did best, with {max(scores)}")


if __name__ == "__main__":
    main()
