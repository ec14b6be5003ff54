"""ArticulationBatch: the same calls on many robots, each in one native call."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from drawcall_physics.articulations.articulation import Articulation
from drawcall_physics.articulations.backend import Reading
from drawcall_physics.articulations.calls import Coordinates, link_index, read
from drawcall_physics.articulations.layout import Layout
from drawcall_physics.articulations.member import ArticulationMember
from drawcall_physics.attributes import Guarded
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.runtime.backend import Doubles
from drawcall_physics.scene.paths import EDITS
from drawcall_physics.sensors.sensor import SensorPlace, namesakes

_known = attrgetter("known")


class _Alike:
    def __init__(self, members: list[ArticulationMember]) -> None:
        self.members = members
        self.layouts: list[Layout] = []

    def trees(self) -> tuple[Sequence[ArticulationMember], Layout, tuple[int, ...]]:
        if list(map(_known, self.members)) != self.layouts:
            layouts = [member.layout() for member in self.members]
            first = _outline(layouts[0])
            for member, layout in zip(self.members, layouts, strict=True):
                if _outline(layout) != first:
                    raise ValidationError(
                        "its links or its coordinates differ from those of "
                        f"{self.members[0].node.path}, in names or in order. Give each kind of "
                        "robot a batch of its own.",
                        member.node,
                    )
            self.layouts = layouts
        return self.members, self.layouts[0], (len(self.members),)


class ArticulationBatch(Guarded, Coordinates):
    """W articulations whose links and coordinates have the same names, from any worlds.

    It has the calls of an Articulation's coordinates, with a leading axis of W on arguments and
    results. An argument without that axis serves for all robots.
    """

    def __init__(self, articulations: Iterable[Articulation]) -> None:
        if not isinstance(articulations, Iterable):
            raise checks.wrong_type(articulations, "articulations", "a list of Articulation nodes")
        self._articulations = tuple(
            checks.instance(one, "each of articulations", Articulation) for one in articulations
        )
        self._members = [one._drawcall for one in self._articulations]
        if not self._members or len(set(self._members)) < len(self._members):
            raise ValidationError("a batch takes one or more articulations, and each only once.")
        self._drawcall = _Alike(self._members)
        self._sensors: dict[str, tuple[int, list[SensorPlace]]] = {}  # as of a count of edits
        self._drawcall.trees()

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[Articulation]:
        return iter(self._articulations)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._articulations,)

    @property
    def articulations(self) -> tuple[Articulation, ...]:
        """The articulation of each row."""
        return self._articulations

    def get_link_poses(self, link: str | RigidBody) -> Doubles:
        """(W, 7): that link's position (m) and quaternion in each, in world space."""
        return self._read_link("poses", link)

    def get_link_velocities(self, link: str | RigidBody) -> Doubles:
        """(W, 6): the velocity of that link's centre of mass (m/s), then its spin (rad/s)."""
        return self._read_link("twists", link)

    def read(self, sensor_name: str) -> Any:
        """What the sensor of that name in each reads, with a leading axis of W.

        That is an ImuReading or RayHits of such arrays, or depths of (W, height, width).
        """
        name = checks.instance(sensor_name, "sensor_name", str)
        edits, sensors = self._sensors.get(name, (-1, []))
        if edits != EDITS[0]:
            edits, sensors = self._sensors[name] = EDITS[0], namesakes(self._members, name)
        return sensors[0].read_all(sensors)

    def _read_link(self, what: Reading, link: str | RigidBody) -> Doubles:
        trees, layout, shape = self._drawcall.trees()
        is_own = isinstance(link, RigidBody) and link._drawcall.tree() in trees
        tree = link._drawcall.tree() if isinstance(link, RigidBody) and is_own else trees[0]
        index = link_index(tree, layout if tree is trees[0] else tree.layout(), link)
        return read(trees, what, [index]).reshape(*shape, -1)


def _outline(layout: Layout) -> object:
    names = layout.names()
    return [(name, layout.index[link]) for name, link in names.links.items()], list(names.columns)
