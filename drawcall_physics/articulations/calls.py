"""The calls on coordinates, for one articulation or for many that are alike."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from operator import attrgetter
from typing import Any, NoReturn, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from drawcall_physics.articulations.backend import ArticulationBackend, Reading
from drawcall_physics.articulations.checks import outside_limits
from drawcall_physics.articulations.followers import check_followers
from drawcall_physics.articulations.layout import Layout
from drawcall_physics.articulations.member import ArticulationMember
from drawcall_physics.attributes import KEEP, Keep
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.errors import ValidationError
from drawcall_physics.interruptions import HeldSignals
from drawcall_physics.math import checks
from drawcall_physics.math.limits import LARGEST, MAX_COORDINATE, MAX_SPEED
from drawcall_physics.runtime.backend import Doubles

Joints: TypeAlias = Iterable[str] | None
Robot: TypeAlias = tuple[ArticulationBackend, int]

_robot_of = attrgetter("registry.engine", "id")
_is_prepared = attrgetter("prepared")
_NO_GAINS = {"stiffness": 0.0, "damping": 0.0, "max_force": math.inf}


class Trees(Protocol):
    def trees(self) -> tuple[Sequence[ArticulationMember], Layout, tuple[int, ...]]:
        """The members, the layout that they share, and the axes before the coordinates'."""


class Coordinates:
    """Each call takes `joints`: names of coordinates, which pick and order its entries.

    Positions are in m or rad, velocities in m/s or rad/s, and efforts in N or N·m. One number
    stands for the same in each entry.
    """

    _drawcall: Trees

    def get_positions(self, joints: Joints = None) -> Doubles:
        """The coordinates' positions (m or rad). A hinge's includes its whole turns."""
        return _read_coordinates(self._drawcall, "positions", joints)

    def get_velocities(self, joints: Joints = None) -> Doubles:
        """The coordinates' velocities (m/s or rad/s)."""
        return _read_coordinates(self._drawcall, "velocities", joints)

    def get_efforts(self, joints: Joints = None) -> Doubles:
        """The force or torque that each drive exerts now (N or N·m), capped by `max_force`."""
        return _read_coordinates(self._drawcall, "efforts", joints)

    def get_contact_forces(self) -> Doubles:
        """The net contact force on each link (N), friction included, over the last step.

        There is a row of three for each of `links`, in world axes. Sleeping links keep theirs.
        """
        trees, layout, shape = self._drawcall.trees()
        picks = [layout.index[link] for link in layout.links]
        return read(trees, "contact_forces", picks).reshape(*shape, -1, 3)

    def set_state(
        self,
        positions: ArrayLike | Keep = KEEP,
        velocities: ArrayLike | Keep = KEEP,
        joints: Joints = None,
    ) -> None:
        """Put the coordinates at `positions`, give them `velocities`, or both, at once.

        A position is refused if it takes its joint, or one that mimics it, more than 0.05 outside
        its limits. Before preparation, this is the state that `world.reset()` returns to.
        """
        trees, layout, shape = self._drawcall.trees()
        columns, node = columns_of(trees[0], layout, joints), trees[0].node
        places, speeds = (
            None if values is KEEP else table(values, name, (*shape, len(columns)), node, limit)
            for values, name, limit in (
                (positions, "positions", MAX_COORDINATE),
                (velocities, "velocities", MAX_SPEED),
            )
        )
        for row, tree in enumerate(trees):
            if (own := tree.layout() if row else layout).followers:
                check_followers(
                    own, columns, *(x if x is None else x[row] for x in (places, speeds))
                )
        pose(trees, columns, places, speeds)

    def set_gains(
        self,
        stiffness: ArrayLike | Keep | None = KEEP,
        damping: ArrayLike | Keep | None = KEEP,
        max_force: ArrayLike | Keep | None = KEEP,
        joints: Joints = None,
    ) -> None:
        """Set the gains of the coordinates' drives, and create the drives that are missing.

        Position control needs both gains, velocity control only damping, and torque control none.
        An omitted gain is kept, and None restores its default.
        """
        trees, layout, shape = self._drawcall.trees()
        columns, tables = columns_of(trees[0], layout, joints), list[Doubles | None]()
        for (name, unset), given in zip(
            _NO_GAINS.items(), (stiffness, damping, max_force), strict=True
        ):
            values = unset if given is None else given
            size = (*shape, len(columns))
            tables.append(None if values is KEEP else _gains(values, name, size, trees[0].node))
        _tune(trees, columns, [*tables, None, None, None], False)

    def set_targets(
        self,
        positions: ArrayLike = 0,
        velocities: ArrayLike = 0,
        efforts: ArrayLike = 0,
        joints: Joints = None,
    ) -> None:
        """Replace the drives' target positions, velocities and efforts, all three at once."""
        trees, layout, shape = self._drawcall.trees()
        columns, node = columns_of(trees[0], layout, joints), trees[0].node
        size = (*shape, len(columns))
        targets = (
            table(positions, "positions", size, node, MAX_COORDINATE),
            table(velocities, "velocities", size, node, MAX_SPEED),
            table(efforts, "efforts", size, node, LARGEST),
        )
        _tune(trees, columns, [None, None, None, *targets], False)

    def clear_targets(self, joints: Joints = None) -> None:
        """Make the drives passive: they exert nothing, not even damping."""
        trees, layout, _ = self._drawcall.trees()
        _tune(trees, columns_of(trees[0], layout, joints), [None] * 6, True)


def _read_coordinates(owner: Trees, what: Reading, joints: Joints) -> Doubles:
    trees, layout, shape = owner.trees()
    columns = columns_of(trees[0], layout, joints)
    return read(trees, what, columns).reshape(*shape, len(columns))


def robots_of(trees: Sequence[ArticulationMember]) -> list[Robot]:
    if all(map(_is_prepared, trees)):
        return list(map(_robot_of, trees))
    return [(tree.reader(), tree.id) for tree in trees]


def read(trees: Sequence[ArticulationMember], what: Reading, picks: list[int]) -> Doubles:
    robots = robots_of(trees)
    return robots[0][0].read_trees(robots, what, picks)


def pose(
    trees: Sequence[ArticulationMember],
    columns: list[int],
    positions: Doubles | None,
    velocities: Doubles | None,
) -> None:
    robots = robots_of(trees)
    with HeldSignals():
        refused = robots[0][0].pose_trees(robots, columns, positions, velocities)
        if refused is not None and positions is not None:
            joint = trees[refused[0]].layout().coordinates[columns[refused[1]]]
            raise outside_limits(joint, f"the position {positions[refused]:g}")
        for tree, (engine, _) in zip(trees, robots, strict=True):
            if tree.registry.stale:
                tree.note_pose(engine)


def _tune(
    trees: Sequence[ArticulationMember], columns: list[int], tables: list[Any], clears: bool
) -> None:
    robots = robots_of(trees)
    if (refused := robots[0][0].tune_trees(robots, columns, tables, clears)) is not None:
        raise ValidationError(
            "its drive's target position would do nothing without stiffness, or its target "
            "velocity without damping. Give it those with set_gains(...), or targets of 0.",
            trees[refused[0]].layout().coordinates[columns[refused[1]]].node,
        )
    if not all(map(_is_prepared, trees)):
        with HeldSignals():
            for tree, (engine, _) in zip(trees, robots, strict=True):
                tree.pull_drives(engine)


def columns_of(tree: ArticulationMember, layout: Layout, joints: Joints) -> list[int]:
    if joints is None:
        return list(range(len(layout.coordinates)))
    if isinstance(joints, str) or not isinstance(joints, Iterable):
        raise checks.wrong_type(joints, "joints", "a list of joints' names", tree.node)
    names = [checks.instance(name, "each of joints", str, tree.node) for name in joints]
    known = layout.names()
    for name in names:
        if name in known.joints and name not in known.columns:
            raise ValidationError(
                f"{name!r} is no coordinate: those are the hinges and sliders that mimic none. "
                "joint_names lists them.",
                tree.node,
            )
        if name not in known.columns:
            _refuse_name(tree, name, "coordinate", known.columns)
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValidationError(f"joints names {twice!r} twice. Name each once.", tree.node)
    return [known.columns[name] for name in names]


def link_index(tree: ArticulationMember, layout: Layout, link: str | RigidBody) -> int:
    if isinstance(link, RigidBody):
        if link._drawcall not in layout.index:
            raise ValidationError(
                f"{link.path} is none of its links. `links` lists them.", tree.node
            )
        return layout.index[link._drawcall]
    if not isinstance(link, str):
        raise checks.wrong_type(link, "link", "a link's name or its RigidBody", tree.node)
    if link not in (links := layout.names().links):
        _refuse_name(tree, link, "link", links)
    return layout.index[links[link]]


def _refuse_name(tree: ArticulationMember, name: str, what: str, known: Iterable[str]) -> NoReturn:
    names = list(known)
    near = ", ".join(map(repr, get_close_matches(name, names, 5, 0) or names))
    raise ValidationError(
        f"it has no {what} named {checks.show(name)}. The nearest names are: {near or 'none'}.",
        tree.node,
    )


def table(values: Any, name: str, shape: tuple[int, ...], node: object, limit: float) -> Doubles:
    """As a row for each robot. One number, or one robot's row, serves for all."""
    if isinstance(values, np.ndarray) and values.ndim == 0:
        values = values.item()
    if not hasattr(values, "__len__"):
        full = np.full(shape, checks.number(values, name, node, -limit, limit))
    elif len(shape) == 2 and checks.is_table(values):
        rows = checks.array(values, name, (None, None), node, limit)
        if any(size not in (1, wanted) for size, wanted in zip(rows.shape, shape, strict=True)):
            raise ValidationError(f"{name} must be of shape {shape}, got {rows.shape}.", node)
        full = np.broadcast_to(rows, shape)
    else:
        full = np.broadcast_to(checks.array(values, name, shape[-1:], node, limit), shape)
    return np.atleast_2d(full)


def _gains(values: Any, name: str, shape: tuple[int, ...], node: object) -> Doubles:
    gains = table(values, name, shape, node, math.inf if name == "max_force" else LARGEST)
    for extreme in gains.min(initial=0), gains.max(initial=0, where=gains < math.inf):
        checks.number(extreme, name, node, 0)
    return gains
