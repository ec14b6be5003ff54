"""Drop balls through a board of pegs in many seeded episodes, and count those that hit a cup.

Threads, processes and Ray all give the same scores. `--ray` needs the `ray` extra.
"""

import argparse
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

from tqdm import tqdm

from drawcall_physics import (
    BoxCollider,
    PhysicsMaterial,
    PlaneCollider,
    RigidBody,
    Scene,
    SphereCollider,
    Trigger,
)
from drawcall_rapier import RapierWorld

BALLS = 20
STEPS = 480


def make_scene() -> Scene:
    """Rows of pegs above a cup, in the XY plane, and the balls that an episode places."""
    world = RapierWorld(threads=1)  # the executor keeps the cores busy, with a world on each
    board = RigidBody(type="static", material=PhysicsMaterial(restitution=0.3), world=world)
    board.add(PlaneCollider())
    for row in range(6):
        for column in range(-5, 6):
            board.add(SphereCollider(0.1, position=(column + row % 2 / 2, 2 + row * 0.8, 0)))
    for side in (-1, 1):
        board.add(BoxCollider((0.1, 1.4, 1), position=(side, 0.7, 0)))
    cup = Trigger(name="cup", position=(0, 0.6, 0), world=world).add(BoxCollider((1.6, 1, 1)))
    balls = [
        RigidBody(name="ball", lock_translation="z", world=world).add(SphereCollider(0.15))
        for _ in range(BALLS)
    ]
    return Scene().add(board, cup, *balls)


def play(pickled_scene: bytes, seed: int) -> int:
    """One episode's score: the number of balls that enter the cup."""
    scene, rng = pickle.loads(pickled_scene), random.Random(seed)
    cup, caught = scene.find("cup"), set()
    cup.on_enter(lambda event: caught.add(event.body))  # listeners are not pickled
    balls = [node for node in scene.children if node.name == "ball"]
    for index, ball in enumerate(balls):
        ball.teleport(position=(rng.uniform(-1, 1), 7 + index * 0.4, 0))
    with cup.world as world:
        world.step(STEPS)  # releases the GIL, so threads run side by side
    return len(caught.intersection(balls))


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
    print(f"{sum(scores) / len(scores):.2f} of {BALLS} balls hit the cup on average")
    print(f"seed {scores.index(max(scores))} did best, with {max(scores)}")


if __name__ == "__main__":
    main()
