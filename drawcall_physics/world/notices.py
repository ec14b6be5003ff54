"""What a step has to tell the user, besides its events."""

from collections.abc import Mapping
from typing import Any

from drawcall_physics.errors import StateError
from drawcall_physics.runtime.backend import Report
from drawcall_physics.scene.node import Node


def take_notice(members: Mapping[int, Any], report: Report) -> list[tuple[str, Node]]:
    """Disable the runaways, as the engine has, and return each warning with its node."""
    _, runaways, stranded, surfaces = report
    for id in runaways:
        members[id].run_away()
    notices = [(_runaway(members[id].node), members[id].node) for id in runaways]
    if stranded is not None:
        notices.append((_STRANDED, members[stranded].node))
    return notices + [(_UNKNOWN_SURFACE.format(name), members[id].node) for id, name in surfaces]


def overcrowded(body: Node) -> StateError:
    return StateError(
        "hundreds of bodies overlap here, and their contacts would take gigabytes, so no time has "
        "passed. Teleport them apart or dispose them, and keep those of a pool disabled.",
        body,
    )


def _runaway(node: Node) -> str:
    is_deformable = hasattr(type(node), "set_positions")
    return (
        "its motion became too large to compute, so it was stopped and disabled. Check the forces "
        f"and masses around it, then {'set its positions' if is_deformable else 'teleport it'} and "
        "call set_enabled(True)."
    )


_STRANDED = (
    "it is more than 10 km from most of the moving bodies, where float32 loses slow motion. "
    "Dispose it, or give each distant region a world of its own."
)
_UNKNOWN_SURFACE = (
    "its surface {!r} is not in world.surfaces, so tyres go by its friction alone. "
    "Add it with set_surfaces(...)."
)
