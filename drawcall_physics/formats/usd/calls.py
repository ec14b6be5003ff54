"""load_usd, save_usd and record_usd. They import Pixar's library when they are called."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from drawcall_physics.errors import FormatError
from drawcall_physics.formats import upright
from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.extras import library
from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.gravity import GravityRule
from drawcall_physics.formats.loading import (
    all_or_nothing_if_joined,
    reading,
)
from drawcall_physics.formats.paths import checked_path, checked_target
from drawcall_physics.formats.systems import CollisionSystems
from drawcall_physics.math import checks
from drawcall_physics.runtime.member import WorldObject
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.scene.node import Group, Node

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

SUFFIXES = ".usd", ".usda", ".usdc", ".usdz"
_ENDINGS = ".usda (text), .usdc or .usd (binary), or .usdz (a package)"


def load_usd(
    path: str | os.PathLike[str],
    *,
    world: PhysicsWorld | None = None,
    up: upright.Up | None = None,
    apply_gravity: bool | None = None,
    strict: bool = True,
    variants: Mapping[str, Mapping[str, str]] | None = None,
    allow_outside_folder: bool = False,
    max_memory: float | None = None,
) -> Group:
    """The composed stage of a USD file, as a Group of nodes with the prims' names, in m and kg.

    Bodies, colliders, joints and articulations come from UsdPhysics. They are checked, but not
    prepared, so the group can still be moved. Meshes never collide. A file from save_usd gives the
    nodes and settings that were saved. One PhysicsWarning names the prims for each thing that is
    approximated or left out.

    world: the world to join, if not the default one. A file without physics needs none.
    up: the axis that the file's up axis becomes, "y" or "z". By default it is "z" if the world's
        gravity is mainly along Z. From Z to Y, (x, y, z) becomes (x, z, -y).
    apply_gravity: whether the world takes the gravity of the file's first scene. By default only
        an empty world whose gravity was never given does, and any other warns of a difference.
    strict: whether to refuse a file with something that would change the motion and cannot be
        simulated. If False, that is left out with a warning.
    variants: the variants to choose, as `{"/prim/path": {"set": "choice"}}`.
    allow_outside_folder: whether layers and textures may lie outside the file's own folder.
        Nothing is ever fetched from a network.
    max_memory: for the textures in a package and a saved scene's PlaneGeometry, as in load_gltf.

    Raises FormatError for a file that is damaged or unsupported, which leaves the world as it
    was, FileNotFoundError for one that is missing, and UnsupportedError without the `usd` extra.
    """
    file, budget = checked_path(path), Budget(max_memory)
    findings = Findings(file, checks.flag(strict, "strict"))
    checks.flag(allow_outside_folder, "allow_outside_folder")
    variants = _checked_variants(variants)
    root = Group(name=file.name)
    if world is not None:
        registry_for(world, root)
    is_z_up = upright.is_z_up(up, world)
    gravity_rule, systems = GravityRule(world, apply_gravity), CollisionSystems(world)
    if file.suffix.lower() not in SUFFIXES:
        raise FormatError(f"Cannot read {file}: the name of a USD file ends in {_ENDINGS}.")
    library("pxr.Usd", "usd", "load_usd")
    from drawcall_physics.formats.usd.layers import Files
    from drawcall_physics.formats.usd.reading import read_stage

    with all_or_nothing_if_joined(world) as before_joining:
        with reading(file):
            files = Files(file, allow_outside_folder, budget)
            gravity = read_stage(
                root, files, variants, is_z_up, world, systems, findings, before_joining
            )
        findings.warn()
        gravity_rule.settle(gravity, file)
        systems.commit()
    return root


def save_usd(root: Node, path: str | os.PathLike[str]) -> None:
    """Write `root` and all below it, as they are now, to a `.usda`, `.usdc`, `.usd` or `.usdz`.

    The file is in metres and kilograms, with Z up if gravity is mainly along Z. It has the bodies,
    colliders, joints and articulations in UsdPhysics, and all else in `drawcall:` attributes, from
    which load_usd gives back the same nodes and settings. Each kind of thing that other programs
    will not see, such as a trigger, gets one PhysicsWarning that names the nodes. Textures go into
    a `.usdz`, or else into a folder `textures` beside the file.

    Saving neither changes nor prepares anything. A body that could not be simulated, or a
    joint or an attachment to something that moves outside `root`, raises ValidationError. If
    saving fails, whatever was at `path` is left as it was.
    """
    file = _target(root, path, "save_usd")
    from drawcall_physics.formats.usd.writing_scene import SceneWriter

    SceneWriter(root, file).sheet.write()


@contextmanager
def record_usd(
    root: Node,
    path: str | os.PathLike[str],
    *,
    world: PhysicsWorld | None = None,
    every: int = 1,
) -> Iterator[None]:
    """Record what is drawn at and below `root` in a `with` block, as an animation with no physics.

    Poses are sampled at entry, which is time code 0, and after each `every` steps, so that the
    file plays in real time. Meshes may come, go, hide and change their looks or their parents.
    Deformables get sampled points. Prims are named as by save_usd. The file appears when the block
    ends, unless it raises. Recording does not change the run.

    world: the world whose steps count, if not that of the bodies or else the default one.
    """
    file = _target(root, path, "record_usd")
    every = checks.integer(every, "every", None, 1)
    members = [node for node in root.traverse() if isinstance(node, WorldObject)]
    registry = registry_for(members[0].world if members and world is None else world, root)
    for member in members:
        registry.check_member(member._drawcall)
    from drawcall_physics.formats.usd.recording import Recorder

    world, recorder, steps = registry.world, Recorder(root), count(1)
    is_z_up, rate = upright.is_z_up(None, world), 1 / (every * world.fixed_delta)
    file = file.absolute()  # the block may change the folder

    def after_step(delta: float) -> None:
        if next(steps) % every == 0:
            recorder.sample()

    recorder.sample()
    unsubscribe = world.on_after_step(after_step)
    try:
        yield
    finally:
        unsubscribe()
    recorder.write(file, is_z_up, rate)


def outline_of(file: Path) -> tuple[bool, list[Path]]:
    """Whether Z is up in a file, and the other files that it names."""
    library("pxr.Usd", "usd", file.name)
    from drawcall_physics.formats.usd.reading import outline

    with reading(file):
        return outline(file)


def _target(root: Node, path: str | os.PathLike[str], user: str) -> Path:
    checks.instance(root, "root", Node)
    file = checked_target(path, SUFFIXES, _ENDINGS)
    library("pxr.Usd", "usd", user)
    return file


def _checked_variants(
    variants: Mapping[str, Mapping[str, str]] | None,
) -> Mapping[str, Mapping[str, str]]:
    wanted = "a dict such as {'/prim/path': {'set': 'choice'}}"
    if variants is not None and not isinstance(variants, Mapping):
        raise checks.wrong_type(variants, "variants", wanted)
    for path, choices in (variants or {}).items():
        if not isinstance(choices, Mapping):
            raise checks.wrong_type(choices, "variants", wanted)
        for text in path, *choices, *choices.values():
            checks.instance(text, "each path, set and choice in variants", str)
    return variants or {}
