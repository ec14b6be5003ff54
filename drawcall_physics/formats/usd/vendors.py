"""Tells which of the vendors' own physics would change the motion."""

import math
import re
from functools import lru_cache
from typing import Any

from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.usd.values import Values

_VENDOR = re.compile(
    r"(physx\w*|omniphysics|newton|warp\w*|mjc|mujoco|drake|bullet):", re.IGNORECASE
)
_READ = re.compile(
    r"physxRigidBody:(linearDamping|angularDamping|disableGravity|enableCCD)$"
    r"|physxMaterial:(friction|restitution)CombineMode$"
    r"|physxJoint:armature$|physxArticulation:enabledSelfCollisions$"
)
# How a solver gets to the motion, cooks its meshes, and reports.
_TUNING = re.compile(
    r"iteration|tolerance|threshold|solve|solimp|solref|solmix|substep|timestep|margin|gap$"
    r"|(contact|rest)Offset|contactDistance|contactSlop|depenetration|speculative|CCD|projection"
    r"|retainAcceleration|index|group$|report|hull|decomposition|sdf|simplification|cookedData"
    r"|triangleMeshCollision|localSpaceVelocities",
    re.IGNORECASE,
)
# Switches whose True is how we simulate anyway, and values that PhysX's exporters always write.
_USUAL = {
    "enablegyroscopicforces": True,
    "articulationenabled": True,
    "dampingcombinemode": "average",
}
_NO_CAP, _NO_CAP_ON_SPIN = 1e6, 5729  # PhysX's defaults, the second in degrees a second
_SYNONYMS = {
    "selfcollisionenabled": "enabledselfcollisions",
    "selfcollision": "enabledselfcollisions",
}
_FOREIGN = re.compile(
    r"(Physx|OmniPhysics|Newton|Mjc)\w*"
    r"(Joint$|Instancer$|Mimic|Tendon|Deformable|Particle|Cloth|Trigger|Vehicle|Character|Force"
    r"|Attachment|Actuator|Equality|SurfaceVelocity)"
)


class Vendors:
    """Call `check` for each prim, and `settle` at the end."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._read: set[tuple[str, Any]] = set()
        self._doubtful: list[tuple[str, Any, str]] = []

    def check(self, values: Values, kind: str) -> None:
        for schema in kind, *values.schemas:
            if _is_foreign(schema):
                self._findings.cannot_map(f"the schema {schema}", values.path)
        for name in values.names:
            if (role := _role(name)) is None:
                continue
            value = values.get(name)
            if role == "read" and isinstance(value, float | int | str):
                self._read.add((_meaning(name), value))
            elif role != "read" and not _is_neutral(values, name, value):
                self._doubtful.append((name, value, values.path))

    def settle(self) -> None:
        """Some exporters give a value once for each solver, and not always on the same prim."""
        for name, value, path in self._doubtful:
            if (
                not isinstance(value, float | int | str)
                or (_meaning(name), value) not in self._read
            ):
                self._findings.cannot_map(f"the attribute {name}", path)


@lru_cache(1024)
def _is_foreign(schema: str) -> bool:
    return bool(_FOREIGN.match(schema))


@lru_cache(4096)
def _role(name: str) -> str | None:
    if _READ.match(name):
        return "read"
    return "unknown" if _VENDOR.match(name) and not _TUNING.search(name) else None


def _meaning(name: str) -> str:
    word = name.rpartition(":")[2].replace("_", "").lower()
    return _SYNONYMS.get(word, word)


def _is_neutral(values: Values, name: str, value: Any) -> bool:
    meaning = _meaning(name)
    if value is None:
        return not (values.prim.GetRelationship(name) and values.targets(name))
    if meaning in _USUAL or meaning == "enabledselfcollisions":
        return bool(value == _USUAL.get(meaning, True))
    if name.startswith("physxLimit:") and meaning == "damping":  # a hard limit has no use for it
        return not values.number(name.replace("damping", "stiffness"), 0)
    if isinstance(value, float | int):
        cap = _NO_CAP_ON_SPIN if meaning == "maxangularvelocity" else _NO_CAP
        return not value or math.isinf(value) or (meaning.startswith("max") and value >= cap)
    return not (any(value) if hasattr(value, "__len__") else value)
