"""load_ragdoll: a file's skinned figure, as bodies and joints."""

from __future__ import annotations

import difflib
import math
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from drawcall_physics.errors import ValidationError
from drawcall_physics.formats import upright
from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.gltf.document import opened
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.formats.gltf.skins import read_skin
from drawcall_physics.formats.loading import all_or_nothing
from drawcall_physics.formats.paths import checked_path
from drawcall_physics.joints.kinds import checked_cone
from drawcall_physics.joints.limits import Limits, SoftLimits
from drawcall_physics.math import checks
from drawcall_physics.math.limits import MIN_MASS
from drawcall_physics.ragdolls.building import build
from drawcall_physics.ragdolls.limbs import Limb, limbs_of
from drawcall_physics.ragdolls.ragdoll import Ragdoll
from drawcall_physics.ragdolls.skin import Skin
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.scene.copying import blank

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

_FLATTEST = 1e-6  # the least scale of a bone's skin along one axis, over its greatest


def load_ragdoll(
    path: str | os.PathLike[str],
    *,
    skin: int = 0,
    bones: Iterable[str] | None = None,
    mass: float = 70,
    swing_limit: float | SoftLimits | None = math.pi / 4,
    twist_limits: Limits | None = (-0.4, 0.4),
    world: PhysicsWorld | None = None,
    allow_outside_folder: bool = False,
    max_memory: float | None = None,
) -> Ragdoll:
    """A skinned figure of a .gltf or .glb file, as capsules on ball joints, in its rest pose.

    It is checked, but not prepared, so it can still be moved or scaled. It holds no Mesh: draw the
    skin with `get_skin_matrices()`.

    skin: the index of one of the file's skins.
    bones: the names of the bones that get a body; by default, those with at least 1% of the volume.
        Any other bone moves with its nearest ancestor that has a body, or else with the first body.
    mass: of the whole figure (kg), which is shared out by volume.
    swing_limit, twist_limits: the limits of every SphericalJoint (rad), about the rest pose.
    world: the world to join, if not the default one.
    allow_outside_folder, max_memory: as for load_gltf.

    Raises FormatError for a file that is damaged or has no skin, and ValidationError for a skin or
    a bone that it lacks. Neither leaves anything in the world.
    """
    file, budget = checked_path(path), Budget(max_memory)
    ragdoll: Ragdoll = blank(Ragdoll).node
    ragdoll.name = file.name
    skin, names = checks.integer(skin, "skin", ragdoll), _checked_names(bones, ragdoll)
    mass = checks.number(mass, "mass", ragdoll, MIN_MASS)
    swing_limit, twist_limits = checked_cone(swing_limit, twist_limits, ragdoll)
    checks.flag(allow_outside_folder, "allow_outside_folder")
    findings = Findings(file, strict=True)
    with all_or_nothing(registry_for(world, ragdoll)):
        with opened(file, findings, budget, allow_outside_folder) as document:
            document.check_extensions()
            if not (skins := document.table("skins")):
                raise Flaw("it has no skin. Export the figure with its armature and weights")
            entry = skins[checks.integer(skin, "skin", ragdoll, 0, len(skins) - 1)]
            figure = read_skin(document, entry)
            chosen = None if names is None else _indices(names, figure, ragdoll)
            limbs, carriers = limbs_of(figure, chosen)
            _check_limbs(limbs, figure, entry)
            _check_mass(mass, limbs, ragdoll)
            with entry.blamed():
                limits = {"swing_limit": swing_limit, "twist_limits": twist_limits}
                build(ragdoll, figure, limbs, carriers, mass, limits, world)
                for part in ragdoll.children:
                    part._drawcall.facts()  # raises what preparing it would
        ragdoll.quaternion = upright.about_x(upright.quarter_turns(world))
        findings.warn()
    return ragdoll


def _checked_names(bones: Iterable[str] | None, ragdoll: Ragdoll) -> list[str] | None:
    if bones is None:
        return None
    if isinstance(bones, str | bytes) or not isinstance(bones, Iterable):
        raise checks.wrong_type(bones, "bones", "a list of names, or None", ragdoll)
    names = [checks.instance(name, "each of bones", str, ragdoll) for name in bones]
    if not names:
        raise ValidationError("bones is empty. Name at least one, or pass None.", ragdoll)
    # The order picks the first body, and that of a set differs from run to run.
    return sorted(names) if isinstance(bones, set | frozenset) else names


def _indices(names: list[str], figure: Skin, ragdoll: Ragdoll) -> list[int]:
    known = {name: index for index, name in enumerate(figure.names)}
    for name in (name for name in names if name not in known):
        nearest = ", ".join(map(repr, difflib.get_close_matches(name, known, 5, 0)))
        raise ValidationError(
            f"bones has {checks.show(name)}, which the skin lacks. Its nearest are {nearest}; "
            "load_ragdoll(path).bone_names lists all.",
            ragdoll,
        )
    return [known[name] for name in names]


def _check_limbs(limbs: list[Limb], figure: Skin, entry: Entry) -> None:
    if not limbs:
        raise entry.flaw("is on triangles with no area, so no capsule fits them")
    for limb in limbs:
        scales = np.linalg.svd(figure.matrices[limb.bone, :3, :3], compute_uv=False)
        if scales[-1] <= _FLATTEST * scales[0]:
            raise entry.flaw(
                f"gives the bone {figure.names[limb.bone]!r} zero scale, so it cannot be a body. "
                "Pass bones= without it"
            )


def _check_mass(mass: float, limbs: list[Limb], ragdoll: Ragdoll) -> None:
    volumes = [limb.capsule.volume for limb in limbs]
    if (least := mass * (min(volumes) / math.fsum(volumes))) < MIN_MASS:
        raise ValidationError(
            f"mass {mass:g} leaves its smallest body {least:g} kg, which is less than "
            f"{MIN_MASS:g}. Raise it, or pass fewer bones.",
            ragdoll,
        )
