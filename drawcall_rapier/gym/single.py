"""RobotEnv: one robot in one world, as Gymnasium's Env."""

from collections.abc import Iterable
from typing import Any, Unpack

from gymnasium import Env
from numpy.typing import ArrayLike, NDArray

from drawcall_physics import Articulation, Scene
from drawcall_rapier.gym.actions import Control
from drawcall_rapier.gym.episodes import (
    Build,
    Episodes,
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


class _Keywords(WorldKeywords, total=False):
    threads: int | None


class RobotEnv(Env[NDArray[Any], ArrayLike]):
    """A Gymnasium environment around a robot. The last keywords are those of setup_world().

    build: `build(world)` fills a world, which is the default meanwhile, and returns its robot.
        Each episode starts from the state that it leaves.
    reward: `reward(batch, actions)` gives a number for each robot of an ArticulationBatch.
    terminated: `terminated(batch)` gives whether each one's episode is over.
    observe: `observe(batch)` gives a row for each. By default it is the positions, then the
        velocities. It is called once after `build`, for its shape.
    info: `info(batch)` gives a dict with a value or a row for each, such as "is_success". It is
        called after each reset and each step.
    start: `start(robot, rng)` varies the beginning of an episode. The nodes that it adds last
        for that episode.
    control: what an action from −1 to 1 spans: ± the "effort" or the "velocity" limit, or the
        "position" limits. The gains that this kind of control does not use are set to 0.
    joints: the names of the coordinates that take actions. None is all.
    frame_skip: the steps for which an action holds.
    max_steps: the actions after which an episode is truncated.
    render_mode: None, or "rgb_array" for `render()` to draw.
    """

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        build: Build,
        *,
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
        **world_options: Unpack[_Keywords],
    ) -> None:
        refuse_keywords(RobotEnv, world_options)
        rules = control, joints, frame_skip, max_steps, render_mode
        task = Task(build, reward, terminated, observe, info, start, *rules)
        self._episodes = episodes = Episodes(1, task, world_options, None)
        self.action_space = episodes.action_space
        self.observation_space = episodes.observation_space
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": episodes.fps}

    @property
    def robot(self) -> Articulation:
        """The articulation that `build` returned."""
        return self._episodes.batch.articulations[0]

    @property
    def world(self) -> RapierWorld:
        """The robot's world."""
        return self._episodes.worlds[0]

    @property
    def scene(self) -> Scene:
        """A Scene with all of the world's nodes, for a viewer."""
        return self._episodes.scenes[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        """Begin an episode. Returns its first observation, and the info."""
        refuse_options(options or ())
        super().reset(seed=seed)
        self._episodes.restart(0, self.np_random)
        return self._episodes.observations()[0], self._info()

    def step(self, action: ArrayLike) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        """Hold the action. Returns the observation, the reward, terminated, truncated and info."""
        episodes = self._episodes
        actions = episodes.actions.checked(action, "action", ())
        episodes.advance(actions, [0])
        observation = episodes.observations()[0]
        reward, terminated, truncated = episodes.outcomes(actions)
        return observation, reward.item(), terminated.item(), truncated.item(), self._info()

    def render(self) -> Pixels | None:
        """With `render_mode="rgb_array"`, the scene as RGB (480, 640, 3). Otherwise None."""
        return self._episodes.pictures()[0] if self.render_mode else None

    def close(self) -> None:
        """Dispose the world."""
        self._episodes.close()

    def _info(self) -> dict[str, Any]:
        infos = self._episodes.infos()
        return {key: rows.item() if rows.ndim == 1 else rows[0] for key, rows in infos.items()}
