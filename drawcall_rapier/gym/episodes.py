"""Worlds that play episodes of one task: all that the two kinds of environment share."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias, TypedDict

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from drawcall_physics import (
    Articulation,
    ArticulationBatch,
    Node,
    PhysicsWorld,
    Scene,
    SleepSettings,
    StateError,
    ValidationError,
    step_worlds,
)
from drawcall_physics.attributes import unknown_keyword
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.runtime.backend import Doubles
from drawcall_physics.runtime.default import as_default
from drawcall_physics.world.options import checked_threads
from drawcall_rapier.gym.actions import Actions, Control
from drawcall_rapier.world import RapierWorld

Build: TypeAlias = Callable[[RapierWorld], Articulation]
Reward: TypeAlias = Callable[[ArticulationBatch, Doubles], ArrayLike]
Rows: TypeAlias = Callable[[ArticulationBatch], ArrayLike]
Info: TypeAlias = Callable[[ArticulationBatch], Mapping[str, ArrayLike]]
Start: TypeAlias = Callable[[Articulation, np.random.Generator], object]
Flags: TypeAlias = NDArray[np.bool_]
Pixels: TypeAlias = NDArray[np.uint8]

PICTURE_SIZE = 640, 480


class WorldKeywords(TypedDict, total=False):
    """Those of setup_world(), but for `threads`."""

    gravity: VectorLike
    fixed_delta: float
    max_substeps: int | None
    solver_iterations: int | None
    sleep: bool | SleepSettings


class Task(NamedTuple):
    """The arguments of RobotEnv."""

    build: Build
    reward: Reward
    terminated: Rows | None
    observe: Rows | None
    info: Info | None
    start: Start | None
    control: Control
    joints: Iterable[str] | None
    frame_skip: int
    max_steps: int
    render_mode: str | None

    def check(self) -> None:
        for name in "build", "reward", "terminated", "observe", "info", "start":
            value = getattr(self, name)
            if not callable(value) and (value is not None or name in ("build", "reward")):
                raise checks.wrong_type(value, name, "callable")
        checks.choice(self.control, "control", ("effort", "velocity", "position"))
        checks.choice(self.render_mode, "render_mode", (None, "rgb_array"))
        checks.integer(self.frame_skip, "frame_skip", None, 1)
        checks.integer(self.max_steps, "max_steps", None, 1)


class Episodes:
    """Each result has a row for each world, and shares no memory with an earlier one."""

    def __init__(self, count: int, task: Task, options: Any, threads: int | None) -> None:
        task.check()
        self._task, self._threads = task, checked_threads(threads)
        self.worlds: list[RapierWorld] = []
        self.scenes: list[Scene] = []
        self._viewers: list[Any] = []
        self._built: list[set[Node]] = []  # what `build` has put in each scene
        self._props: dict[int, list[Node]] = {}  # the trees that `start` has added, by row
        self._elapsed = np.full(count, -1)  # actions since each one's reset
        try:
            self.batch = ArticulationBatch([self._build(options) for _ in range(count)])
            self.actions = Actions(self.batch, task.control, task.joints)
            self._beginnings = [world.snapshot() for world in self.worlds]
            self.observation_space = _space_of(self._observed())
        except BaseException:
            self.close()
            raise
        self.action_space = Box(-1, 1, (len(self.actions.joints),), np.float32)
        self.fps = 1 / (self.worlds[0].fixed_delta * task.frame_skip)

    def _build(self, options: Any) -> Articulation:
        self.worlds.append(world := RapierWorld(**options))
        with as_default(world):
            robot = checks.instance(self._task.build(world), "what build returns", Articulation)
        if robot.world is not world:
            raise ValidationError(
                "it is not in the world that build was given. Make a new robot in each call, and "
                "do not call setup_world() there.",
                robot,
            )
        roots = [place.node for place in world._drawcall.roots()]
        own = next((root for root in roots if isinstance(root, Scene)), None)
        self.scenes.append(own or Scene())
        _gather(world, self.scenes[-1])
        self._built.append(set(self.scenes[-1].traverse()))
        return robot

    def restart(self, index: int, rng: np.random.Generator) -> None:
        self._check_open()
        world, self._elapsed[index] = self.worlds[index], -1
        world.restore(self._beginnings[index])
        if self._task.start is not None:
            self._remove_props(index)
            self._start(self._task.start, index, rng)
        self._elapsed[index] = 0

    def _remove_props(self, index: int) -> None:
        """A restore leaves plain nodes. One that holds a part of what was built must wait."""
        props, self._props[index] = self._props.get(index, ()), []
        for prop in props:
            if not self._built[index].isdisjoint(prop.traverse()):
                self._props[index].append(prop)
            elif prop.parent is not None:
                prop.parent.remove(prop)

    def _start(self, start: Start, index: int, rng: np.random.Generator) -> None:
        world, scene = self.worlds[index], self.scenes[index]
        last_id, known = world._drawcall.last_id, self._built[index].union(scene.traverse())
        try:
            with as_default(world):
                start(self.batch.articulations[index], rng)
            if world._drawcall.last_id != last_id:
                _gather(world, scene)
        finally:
            added = (node for node in scene.traverse() if node not in known)
            self._props[index] += [node for node in added if node.parent in known]

    def advance(self, actions: Doubles, rows: Iterable[int]) -> None:
        """Hold the actions for a frame, in the worlds of these rows."""
        self._check_open()
        if self._elapsed.min() < 0:
            raise StateError("no episode has begun. Call reset() before step().")
        rows = list(rows)
        self.actions.apply(actions)
        worlds = [self.worlds[row] for row in rows]
        if len(self.worlds) == 1 and worlds:  # so that a large one has its own threads
            worlds[0].step(self._task.frame_skip)
        else:
            step_worlds(worlds, self._task.frame_skip, threads=self._threads)
        self._elapsed[rows] += 1

    def observations(self) -> NDArray[Any]:
        rows, space = self._observed(), self.observation_space
        if rows.shape[1:] != space.shape:
            raise ValidationError(
                f"observe gave rows of shape {rows.shape[1:]}, and at first of {space.shape}. "
                "Give the same shape each time."
            )
        return rows.astype(space.dtype)

    def outcomes(self, actions: Doubles) -> tuple[Doubles, Flags, Flags]:
        """The rewards, and which episodes are terminated and truncated."""
        task, count = self._task, len(self.worlds)
        rewards = _one_each(task.reward(self.batch, actions), "reward", count)
        ended = task.terminated(self.batch) if task.terminated else np.zeros(count)
        flags = _one_each(ended, "terminated", count).astype(bool)
        return rewards.astype(float), flags, self._elapsed >= task.max_steps

    def infos(self) -> dict[str, NDArray[Any]]:
        if self._task.info is None:
            return {}
        given, count = self._task.info(self.batch), len(self.worlds)
        if not isinstance(given, Mapping) or not all(isinstance(key, str) for key in given):
            raise checks.wrong_type(given, "what info returns", "a dict of arrays by name")
        infos = {key: np.array(value) for key, value in given.items()}
        for key, rows in infos.items():
            if rows.shape[:1] != (count,):
                raise ValidationError(
                    f"info must give {key!r} a value or a row for each world, as in shape "
                    f"({count},), got shape {rows.shape}."
                )
        return infos

    def pictures(self) -> tuple[Pixels, ...]:
        from drawcall_physics.viewer import Viewer

        self._check_open()
        self._viewers = self._viewers or [
            Viewer(scene, world, size=PICTURE_SIZE)
            for scene, world in zip(self.scenes, self.worlds, strict=True)
        ]
        return tuple(viewer.render() for viewer in self._viewers)

    def close(self) -> None:
        self._viewers = []
        for world in self.worlds:
            world.dispose()

    def _check_open(self) -> None:
        if self.worlds[0].disposed:
            raise StateError("the environment is closed. Make a new one.")

    def _observed(self) -> NDArray[Any]:
        batch, observe = self.batch, self._task.observe
        if observe is None:
            return np.hstack((batch.get_positions(), batch.get_velocities()))
        rows = _numbers(observe(batch), "observe")
        if rows.ndim < 2 or len(rows) != len(batch):
            raise ValidationError(
                f"observe must give a row for each world, as in shape ({len(batch)}, K), got shape "
                f"{rows.shape}. Join the batch's arrays with np.hstack."
            )
        return rows


def refuse_options(options: Iterable[str]) -> None:
    for name in options:
        raise ValidationError(f"reset takes no option {name!r}. Vary episodes with start.")


def refuse_keywords(kind: type, given: Iterable[str]) -> None:
    """Or else the error would name the world's constructor, to which they go."""
    for name in given:
        if name != "threads" and name not in WorldKeywords.__annotations__:
            raise unknown_keyword(kind, name)


def _gather(world: PhysicsWorld, scene: Scene) -> None:
    """Put the world's other trees into the scene, which is what gets drawn."""
    for root in [place.node for place in world._drawcall.roots() if place.node is not scene]:
        scene.attach(root)


def _numbers(value: Any, name: str) -> NDArray[Any]:
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise checks.wrong_type(value, f"what {name} returns", "an array of numbers")
    return array


def _one_each(value: Any, name: str, count: int) -> NDArray[Any]:
    array = _numbers(value, name)
    if array.shape not in ((count,), (count, 1)):
        raise ValidationError(
            f"{name} must give a value for each world, in shape ({count},), got shape "
            f"{array.shape}. Sum or reduce with axis=1."
        )
    return array.reshape(count)


def _space_of(rows: NDArray[Any]) -> Box:
    """Pictures of bytes stay so. Gymnasium warns of endless bounds, so these are float32's."""
    if rows.dtype == np.uint8:
        return Box(0, 255, rows.shape[1:], np.uint8)
    largest = np.finfo(np.float32).max
    return Box(-largest, largest, rows.shape[1:], np.float32)
