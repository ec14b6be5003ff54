"""Turns a file's stage into nodes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from drawcall_physics.formats import upright
from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.loading import blamed
from drawcall_physics.formats.systems import CollisionSystems
from drawcall_physics.formats.usd import own
from drawcall_physics.formats.usd.articulations import Trees
from drawcall_physics.formats.usd.building import SceneBuilder
from drawcall_physics.formats.usd.filters import Filters
from drawcall_physics.formats.usd.layers import Files, diagnosed
from drawcall_physics.formats.usd.materials import Materials
from drawcall_physics.formats.usd.values import Units
from drawcall_physics.formats.usd.walking import Walker, gravity_of, start_of
from drawcall_physics.math import checks
from drawcall_physics.math.limits import MAX_SPEED
from drawcall_physics.math.transform import IDENTITY, Vec
from drawcall_physics.scene.node import Group

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld


def read_stage(
    root: Group,
    files: Files,
    variants: Mapping[str, Mapping[str, str]],
    is_z_up: bool,
    world: PhysicsWorld | None,
    systems: CollisionSystems,
    findings: Findings,
    before_joining: Callable[[], None],
) -> Vec | None:
    """Fill `root`, turned so that Z or else Y is up. Returns the file's gravity, turned too."""
    with diagnosed(findings):
        stage = files.stage(variants)
        quarters = is_z_up - _is_z_up(stage.GetRootLayer())
        axes = upright.turned(IDENTITY, quarters)
        if own.is_intact(stage):
            materials = Materials(files, Units.of(stage), start_of(stage), findings)
            own.build(stage, root, world, quarters, materials, files.budget, before_joining)
            systems.keep_free(root)
            scenes = [prim for prim in stage.Traverse() if prim.GetTypeName() == "PhysicsScene"]
        else:
            walker = Walker(stage, files, findings)
            if walker.has_physics:
                before_joining()
            scene = SceneBuilder(root, axes, world, findings)
            scene.build(walker.tops, walker.prototypes, Units.of(stage))
            links_of, filters = Trees(scene).links_of, Filters(scene, root.name)
            filters.add_groups(stage, walker.groups)
            filters.add_pairs(links_of)
            filters.assign(systems)
            scenes = walker.scenes
        for other in scenes[1:]:
            findings.note("all is simulated in the first physics scene", str(other.GetPath()))
        if not scenes:
            return None
        with blamed(str(scenes[0].GetPath())):
            gravity = checks.vector(gravity_of(stage, scenes[0]), "gravity", None, MAX_SPEED)
        return upright.tipped(gravity, quarters)


def outline(path: Path) -> tuple[bool, list[Path]]:
    """Whether Z is up in it, and the other files that it names."""
    files = Files(path, False, Budget(None))
    with diagnosed(Findings(path, False)):
        return _is_z_up(files.layers()[0]), files.used


def _is_z_up(root_layer: Any) -> bool:
    if (axis := root_layer.pseudoRoot.GetInfo("upAxis")) not in ("Y", "Z"):
        raise Flaw(f'its upAxis must be "Y" or "Z", and is {axis!r}')
    return bool(axis == "Z")
