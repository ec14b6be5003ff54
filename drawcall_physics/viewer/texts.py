"""What the window says over the picture."""

import textwrap
from typing import NamedTuple

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.errors import PhysicsError, printable
from drawcall_physics.world.report import numbers, touched_by

_WIDEST = 48  # characters


class Texts(NamedTuple):
    status: str
    statistics: str
    help: list[tuple[str, str]]
    selected: list[tuple[str, str]]


def about(body: RigidBody) -> list[tuple[str, str]]:
    rows = {"path": body.path, "type": body.type}
    try:
        linear, angular = (numbers(vector, 2) for vector in body.get_velocity())
        rows |= {
            "mass": f"{body.mass:.4g} kg",
            "velocity": f"{linear} m/s",
            "spin": f"{angular} rad/s",
        }
        rows |= {"asleep": "yes" if body.is_sleeping else "no", "touches": touched_by(body)}
    except PhysicsError as error:
        rows["fault"] = str(error)
    return [
        ("" if number else name, line)
        for name, text in rows.items()
        for number, line in enumerate(textwrap.wrap(printable(text), _WIDEST, max_lines=4))
    ]
