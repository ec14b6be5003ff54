"""A cart learns to balance a pole, by the cross-entropy method in numpy. It needs the `gym` extra.

The carts that are then shown go from before the learning, at the back, to after it.
"""

import sys
import time

import numpy as np
from assemblies.robots import make_cart_pole
from runner import command_line, run
from scenery import BRIGHT, SAND, SLATE, block, decal

from drawcall_physics import Articulation, ArticulationBatch, Scene, UnsupportedError
from drawcall_physics.viewer import Viewer
from drawcall_rapier import setup_world

try:
    from drawcall_rapier.gym import RobotVectorEnv
except UnsupportedError as error:
    sys.exit(f"pole.py: {error}")

POPULATION, ELITE, GENERATIONS = 64, 8, 8
FRAME_SKIP, ACTIONS = 2, 120  # episodes of 4 s
HEIGHT = 1.15


def start(robot: Articulation, rng: np.random.Generator) -> None:
    robot.set_state(positions=rng.uniform(-1, 1, 2) * (0.8, 0.15))


def observe(batch: ArticulationBatch) -> np.ndarray:
    """The cart's and the pole's position and velocity, scaled to matter about alike."""
    return np.hstack((batch.get_positions(), batch.get_velocities())) * (0.2, 3, 0.3, 0.6)


def has_fallen(batch: ArticulationBatch) -> np.ndarray:
    return (abs(batch.get_positions()) > (1.9, 0.5)).any(axis=1)


def reward(batch: ArticulationBatch, actions: np.ndarray) -> np.ndarray:
    """Most for a pole that stands upright and still in the middle of the rail."""
    return np.exp(-(observe(batch) ** 2).sum(axis=1))


def act(policies: np.ndarray, observations: np.ndarray) -> np.ndarray:
    """A policy is a weight for each observation."""
    return np.clip((policies * observations).sum(axis=1, keepdims=True), -1, 1)


def learn(seed: int) -> list[np.ndarray]:
    """Try a policy in each world, and draw the next ones around the best. Returns each mean."""
    envs = RobotVectorEnv(
        POPULATION,
        lambda world: make_cart_pole(),
        start=start,
        observe=observe,
        reward=reward,
        terminated=has_fallen,
        joints=["slider"],
        frame_skip=FRAME_SKIP,
    )
    rng, means, spread = np.random.default_rng(seed), [np.zeros(4)], np.ones(4)
    for generation in range(1, GENERATIONS + 1):
        policies = rng.normal(means[-1], spread, (POPULATION, 4))
        # One seed for all, so that no policy wins by an easier start.
        observations, _ = envs.reset(seed=[int(rng.integers(2**32))] * POPULATION)
        scores, is_up = np.zeros(POPULATION), np.ones(POPULATION, bool)
        for _ in range(ACTIONS):
            observations, rewards, terminated, _, _ = envs.step(act(policies, observations))
            scores += rewards * is_up
            is_up &= ~terminated
        best = policies[np.argsort(scores)[-ELITE:]]
        means.append(best.mean(axis=0))
        spread = best.std(axis=0) + 0.5 / generation
        print(f"generation {generation}: {is_up.sum()} of {POPULATION} poles stayed up")
    envs.close()
    return means


parser = command_line(__doc__, seconds=30)
parser.add_argument("--seed", type=int, default=0, help="for the learning (default: 0)")
options = parser.parse_args()
if options.seed < 0:
    parser.error("--seed must not be negative")

began = time.perf_counter()
policies = np.array(learn(options.seed))[[0, 1, 2, 4, GENERATIONS]]
print(f"learning took {time.perf_counter() - began:.1f} s")

world = setup_world()
scene = Scene().add(block((60, 0.1, 60), (0, 0, 0), SAND))
for row, color in enumerate(BRIGHT):
    scene.add(make_cart_pole(color, position=(0, HEIGHT, 0.6 * row)))
    scene.add(
        *(decal((0.06, HEIGHT, 0.06), (x, HEIGHT / 2, 0.6 * row), SLATE) for x in (-2.2, 2.2))
    )
carts = ArticulationBatch(world.articulations)
carts.set_state(positions=[(x, -0.15) for x in np.linspace(0.8, -0.8, len(carts))])
fell = np.zeros(len(carts), bool)


def control(delta: float) -> None:
    fell[has_fallen(carts)] = True
    if world.step_count % FRAME_SKIP == 0:
        limit = carts.articulations[0].effort_limits[0]
        carts.set_targets(efforts=limit * act(policies, observe(carts)), joints=["slider"])


def controls(viewer: Viewer) -> None:
    def nudge() -> None:
        for robot in carts.articulations:
            robot.links["pole"].apply_impulse((0.1, 0, 0))

    viewer.on_key("space", nudge, "nudge the poles")


def outcome() -> str:
    first, last = ("fell" if one else f"stood for {world.time:.0f} s" for one in fell[[0, -1]])
    return f"before learning, the pole {first}\nafter it, the pole {last}"


world.on_before_step(control)
run(
    options,
    scene,
    eye=(1.5, 2.4, 5.3),
    target=(0.15, 1.35, 1.3),
    controls=controls,
    outcome=outcome,
)
