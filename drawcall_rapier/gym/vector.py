"""RobotVectorEnv: a world for each robot, stepped side by side, as Gymnasium's VectorEnv."""

from collections.abc import Iterable, Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from drawcall_physics import ArticulationBatch, Scene, ValidationError
from drawcall_physics.math import checks
from drawcall_physics.runtime.backend import Doubles
from drawcall_rapier.gym.actions import Control
from drawcall_rapier.gym.episodes import (
    Build,
    Episodes,
    Flags,
    Info,
    Pixels,
    Reward,
    Rows,
    Start,
    Task,
    WorldKeywords,
    refuse_keywords,
    refuse_options,
)
from drawcall_rapier.world import RapierWorld


class RobotVectorEnv(VectorEnv[NDArray[Any], ArrayLike, NDArray[Any]]):
    """`num_envs` worlds of a RobotEnv, whose arguments it takes, stepped by `step_worlds`.

    A world whose episode has ended is reset by the next step, which ignores its action and gives
    it a reward of 0. After `reset(seed=s)`, world i equals a RobotEnv seeded s + i, bit for bit.

    threads: how many worlds are solved at a time. None is one for each core.
    """

    metadata = {  # noqa: RUF012
        "render_modes": ["rgb_array"],
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int,
        build: Build,
        *,
        threads: int | None = None,
        reward: Reward,
        terminated: Rows | None = None,
        observe: Rows | None = None,
        info: Info | None = None,
        start: Start | None = None,
        control: Control = "effort",
        joints: Iterable[str] | None = None,
        frame_skip: int = 4,
        max_steps: int = 1000,
        render_mode: str | None = None,
        **world_options: Unpack[WorldKeywords],
    ) -> None:
        self.num_envs = count = checks.integer(num_envs, "num_envs", None, 1, 10**6)
        refuse_keywords(RobotVectorEnv, world_options)
        rules = control, joints, frame_skip, max_steps, render_mode
        task = Task(build, reward, terminated, observe, info, start, *rules)
        options = {**world_options, "threads": threads}
        self._episodes = episodes = Episodes(count, task, options, threads)
        self.single_action_space = episodes.action_space
        self.single_observation_space = episodes.observation_space
        self.action_space = batch_space(episodes.action_space, count)
        self.observation_space = batch_space(episodes.observation_space, count)
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": episodes.fps}
        self._generators = [np_random()[0] for _ in range(count)]
        self._ended = np.zeros(count, bool)

    @property
    def batch(self) -> ArticulationBatch:
        """The robots of all the worlds, as one batch."""
        return self._episodes.batch

    @property
    def worlds(self) -> tuple[RapierWorld, ...]:
        """Each robot's world."""
        return tuple(self._episodes.worlds)

    @property
    def scenes(self) -> tuple[Scene, ...]:
        """For each world, a Scene with all of its nodes."""
        return tuple(self._episodes.scenes)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        """Begin an episode in each world. Returns the observations, and the infos.

        seed: the first world's, from which the others count up, or a list with one for each.
        options: "reset_mask" may pick the worlds, with a bool for each.
        """
        others = dict(options or {})
        mask = np.asarray(others.pop("reset_mask", np.ones(self.num_envs, bool)))
        refuse_options(others)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise ValidationError(
                f"reset_mask must be {self.num_envs} bools, got {checks.show(mask)}."
            )
        seeds = self._seeds(seed)
        if not isinstance(seed, Iterable):
            super().reset(seed=seeds[0])
        for index in np.flatnonzero(mask).tolist():
            if seeds[index] is not None:
                self._generators[index] = np_random(seeds[index])[0]
            self._restart(index)
        return self._episodes.observations(), self._infos()

    def step(
        self, actions: ArrayLike
    ) -> tuple[NDArray[Any], Doubles, Flags, Flags, dict[str, Any]]:
        """Hold a row of actions in each world. Returns what RobotEnv does, as arrays."""
        episodes, fresh = self._episodes, self._ended.copy()
        clipped = episodes.actions.checked(actions, "actions", (self.num_envs,))
        episodes.advance(clipped, np.flatnonzero(~fresh).tolist())
        for index in np.flatnonzero(fresh).tolist():
            self._restart(index)
        observations = episodes.observations()
        rewards, terminated, truncated = episodes.outcomes(clipped)
        rewards[fresh], terminated[fresh] = 0, False
        self._ended = terminated | truncated
        return observations, rewards, terminated, truncated, self._infos()

    def render(self) -> tuple[Pixels, ...] | None:
        """With `render_mode="rgb_array"`, each scene as RGB (480, 640, 3). Otherwise None."""
        return self._episodes.pictures() if self.render_mode else None

    def close_extras(self) -> None:
        """Dispose the worlds. `close()` calls it."""
        self._episodes.close()

    def _infos(self) -> dict[str, Any]:
        """Gymnasium has a mask "_name" beside each name, of the worlds that have a value."""
        infos = self._episodes.infos()
        return infos | {f"_{key}": np.ones(self.num_envs, bool) for key in infos}

    def _restart(self, index: int) -> None:
        self._episodes.restart(index, self._generators[index])
        self._ended[index] = False

    def _seeds(self, seed: Any) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, Iterable):
            first = checks.integer(seed, "seed", None, 0, 2**128)
            return list(range(first, first + self.num_envs))
        seeds = [x if x is None else checks.integer(x, "each seed", None, 0, 2**128) for x in seed]
        if len(seeds) != self.num_envs:
            raise ValidationError(
                f"seed must be one number, or a list of {self.num_envs}, got {len(seeds)}."
            )
        return seeds
