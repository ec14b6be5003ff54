"""What each kind of ground does to a tyre."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from drawcall_physics.math import checks
from drawcall_physics.vehicles.backend import SurfaceRecord


@dataclass(frozen=True)
class Surface:
    """A kind of ground, as tyres feel it. The defaults are the reference surface, dry asphalt.

    grip: the factor on a tyre's friction.
    rolling_resistance: the factor on its rolling resistance.
    ploughing: the share of a wheel's load that drags against its motion, as in sand.
    """

    grip: float = 1
    rolling_resistance: float = 1
    ploughing: float = 0

    def __post_init__(self) -> None:
        ranges = {"grip": (0.001, 10), "rolling_resistance": (0, 100), "ploughing": (0, 1)}
        for name, (low, high) in ranges.items():
            value = checks.number(getattr(self, name), name, None, low, high)
            object.__setattr__(self, name, value)


def surface_table(records: Iterable[SurfaceRecord]) -> dict[str, Surface]:
    return {record[0]: Surface(*record[1:]) for record in records}


def surface_records(table: Any) -> tuple[SurfaceRecord, ...]:
    """A user's table, checked."""
    if not isinstance(table, Mapping):
        raise checks.wrong_type(table, "surfaces", "a mapping from names to Surfaces")
    for name, surface in table.items():
        checks.instance(name, "each name of a surface", str)
        checks.instance(surface, f"surfaces[{name!r}]", Surface)
    return tuple((name, s.grip, s.rolling_resistance, s.ploughing) for name, s in table.items())
