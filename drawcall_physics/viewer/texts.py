"""What the window says over the picture."""

import textwrap
from typing import NamedTuple

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.errors import PhysicsError, printable
from drawcall_physics.world.report import numbers, touched_by
from drawcall_physics.world.world import PhysicsWorld

_WIDEST = 48  # characters


class Texts(NamedTuple):
    status: str
    statistics: str
    help: list[tuple[str, str]]
    selected: list[tuple[str, str]]


def about_past(world: PhysicsWorld, step: int) -> str:
    back = world.step_count - step
    return f"{step * world.fixed_delta:.3f} s · {back:,} {'step' if back == 1 else 'steps'} back"


def about(body: RigidBody | Deformable, is_past: bool) -> list[tuple[str, str]]:
    """Of the past, only what was drawn is known."""
    rows = {"path": body.path} | ({"state": "not recorded"} if is_past else _state(body))
    return [
        ("" if number else name, line)
        for name, text in rows.items()
        for number, line in enumerate(textwrap.wrap(printable(text), _WIDEST, max_lines=4))
    ]


def _state(body: RigidBody | Deformable) -> dict[str, str]:
    rows: dict[str, str] = {
        "type": body.type if isinstance(body, RigidBody) else body._drawcall.kind
    }
    try:
        linear, angular = (numbers(vector, 2) for vector in body._drawcall.velocity())
        rows |= {"mass": f"{body.mass:.4g} kg", "velocity": f"{linear} m/s"}
        asleep = "yes" if body.is_sleeping else "no"
        if isinstance(body, RigidBody):
            rows |= {"spin": f"{angular} rad/s", "asleep": asleep, "touches": touched_by(body)}
        else:
            rows |= {"particles": f"{body._drawcall.count():,}", "asleep": asleep}
    except PhysicsError as error:
        rows["fault"] = str(error)
    return rows
