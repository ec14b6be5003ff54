"""load_gltf: a file's scene, with its physics, as nodes."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from drawcall_physics.formats import upright
from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.gltf.document import Document, opened
from drawcall_physics.formats.gltf.endings import LevelColliders
from drawcall_physics.formats.gltf.entries import PHYSICS, Entry
from drawcall_physics.formats.gltf.joints import JointBuilder
from drawcall_physics.formats.gltf.nodes import SceneBuilder
from drawcall_physics.formats.gltf.omi_gravity import scene_gravity
from drawcall_physics.formats.gltf.own_reading import build_own_scene, own_list
from drawcall_physics.formats.gravity import GravityRule
from drawcall_physics.formats.loading import (
    all_or_nothing_if_joined,
)
from drawcall_physics.formats.paths import checked_path
from drawcall_physics.formats.systems import CollisionSystems
from drawcall_physics.math import checks
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.scene.node import Group

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

_OLDER_DRAFTS = (
    *("MSFT_rigid_bodies", "MSFT_collision_primitives", "MSFT_RigidBodies", "MSFT_Physics"),
    *("MSFT_CollisionPrimitives", "KHR_rigid_bodies", "KHR_collision_shapes"),
)
_TOO_OLD = "an older draft of glTF physics than current exporters write"


def load_gltf(
    path: str | os.PathLike[str],
    *,
    world: PhysicsWorld | None = None,
    colliders: LevelColliders = False,
    strict: bool = True,
    apply_gravity: bool | None = None,
    allow_outside_folder: bool = False,
    max_memory: float | None = None,
) -> Group:
    """The default scene of a .gltf or .glb file, as a Group of nodes with the file's names.

    Bodies, colliders, triggers and joints come from KHR_physics_rigid_bodies, or from the
    OMI_physics extensions that Godot writes. They are checked, but not prepared, so the group can
    still be moved or scaled. The meshes of a file with physics never collide; those of a file
    without do so below a body, like any Mesh. A node's `extras` become its `user_data`.
    One PhysicsWarning names the nodes for each thing that is approximated or left out.

    world: the world to join, if not the default one. A file without physics needs none.
    colliders: "named" makes bodies of the nodes whose names end in -col, -convcol, -colonly,
        -convcolonly or -rigid, and drops those that end in -noimp. "all" also makes every other
        unskinned mesh outside a body a static one. The file's own physics wins over both.
    strict: whether to refuse a file with something that would change the motion and cannot be
        simulated. If False, that is left out with a warning.
    apply_gravity: whether the world takes the file's gravity, if it has one. By default only an
        empty world whose gravity was never given does, and any other warns of a difference.
    allow_outside_folder: whether buffers and images may lie outside the file's own folder.
        Nothing is ever fetched from a network.
    max_memory: the bytes that its meshes, textures and joints may take, or math.inf. By default
        550 MB, plus 100 times the size of its files.

    Raises FormatError for a file that is damaged or unsupported, which leaves the world as it
    was, FileNotFoundError for one that is missing, and UnsupportedError if Draco or meshopt data
    lacks the `formats` extra.
    """
    file, budget = checked_path(path), Budget(max_memory)
    findings = Findings(file, checks.flag(strict, "strict"))
    checks.choice(colliders, "colliders", (False, "named", "all"))
    checks.flag(allow_outside_folder, "allow_outside_folder")
    root = Group(name=file.name)
    if world is not None:
        registry_for(world, root)
    gravity_rule, systems = GravityRule(world, apply_gravity), CollisionSystems(world)
    with all_or_nothing_if_joined(world) as before_joining:
        with opened(file, findings, budget, allow_outside_folder) as document:
            _check_dialect(document)
            document.check_extensions()
            gravity = scene_gravity(document)
            for animation in document.table("animations"):
                document.note("animations are left out", animation)
            if own := own_list(document, not colliders):
                build_own_scene(document, own, root, world, before_joining)
                systems.keep_free(root)
            else:
                scene = SceneBuilder(document, root, world, colliders, systems)
                if not scene.is_plain:
                    before_joining()
                _build(scene)
        findings.warn()
        gravity_rule.settle(gravity and upright.standing(gravity, world), file)
        systems.commit()
    return root


def _build(scene: SceneBuilder) -> None:
    scene.build()
    JointBuilder(scene).build()
    if scene.document.has_signed_axes:  # release 0.1.0 saved a world's axes as they were
        upright.turn_children(scene.root, upright.quarter_turns(scene.world))
    for made, entry in scene.created:
        with entry.blamed():
            made._drawcall.facts()  # raises what preparing it would


def _check_dialect(document: Document) -> None:
    """Refuse physics that would be misread. The drafts have no version, so their keys tell."""
    root = document.root
    for name in dict.fromkeys((*root.texts("extensionsUsed"), *root.child("extensions").values)):
        if name in _OLDER_DRAFTS:
            document.cannot_map(f"{name}, {_TOO_OLD}", Entry({}, "extensionsUsed"))
    for node in document.table("nodes"):
        physics = node.child("extensions", PHYSICS)
        for key in ("collider", "trigger"):
            if "shape" in physics.child(key):
                document.cannot_map(f"{key}.shape, from {_TOO_OLD}", node)
                del physics.values[key]
