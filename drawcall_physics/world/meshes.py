"""The bodies' visible meshes, for rays to meet in place of their colliders."""

import weakref
from itertools import repeat
from typing import Any
from weakref import WeakKeyDictionary

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.errors import ValidationError
from drawcall_physics.math.transform import ONE
from drawcall_physics.runtime.backend import PlacedMeshes, QueryBackend, Shape
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.scene.logs import LookLog
from drawcall_physics.scene.mesh import Mesh, MeshPlace
from drawcall_physics.scene.place import Place
from drawcall_physics.shapes.material import DEFAULT_MATERIAL, masks
from drawcall_physics.shapes.owner import HitPart
from drawcall_physics.world.matrices import MatrixPlan


class _Alarm(LookLog):
    """Drops the meshes at the first edit, and so keeps no node alive."""

    def __init__(self, registry: Registry) -> None:
        self._registry = weakref.ref(registry)

    def __setitem__(self, place: Place, value: None) -> None:
        if (registry := self._registry()) is not None:
            registry.meshes = None


class DrawnMeshes:
    """To a Hit, its `nodes` and `parts` are those of a description."""

    def __init__(self, registry: Registry) -> None:
        self.last_id = registry.last_id, registry.rewinds
        self._registry, self._alarm = registry, _Alarm(registry)
        found: list[tuple[Mesh, BodyMember, Shape]] = []
        stack: list[tuple[Any, bool]] = [(root, True) for root in reversed(registry.roots())]
        while stack:
            place, is_shown = stack.pop()
            self._alarm.subscribe(place)
            is_shown, body = is_shown and place.visible, place.owner
            stack += zip(reversed(place.children), repeat(is_shown))
            is_drawn = is_shown and isinstance(place, MeshPlace) and not place.suspended
            is_ours = isinstance(body, BodyMember) and registry.members.get(body.id) is body
            if is_drawn and place.is_on and is_ours and (shape := _shape(registry, place.geometry)):
                found.append((place.node, body, shape))
        self.nodes = tuple(mesh for mesh, _, _ in found)
        self.parts = [HitPart(body.settings.material or DEFAULT_MATERIAL) for _, body, _ in found]
        self._records = [
            (shape, body.id, masks(body.settings.collision_groups)) for _, body, shape in found
        ]
        self._plan = MatrixPlan(registry, self.nodes)
        self._placed: tuple[object, PlacedMeshes] = None, None

    def placed(self) -> PlacedMeshes:
        """Where they are now. That is worked out again only after something has moved."""
        selection, offsets, version = self._plan.layout()
        if self._placed[0] != (stamp := (self._registry.engine.pose_stamp(), version)):
            engine = self._registry.engine_as(QueryBackend)
            self._placed = stamp, engine.place_meshes(selection, offsets, self._records)
        return self._placed[1]


def drawn_meshes(registry: Registry) -> DrawnMeshes:
    meshes: DrawnMeshes | None = registry.meshes
    if meshes is None or meshes.last_id != (registry.last_id, registry.rewinds):
        meshes = registry.meshes = DrawnMeshes(registry)
    return meshes


def _shape(registry: Registry, geometry: Geometry) -> Shape | None:
    """Its triangles, if it has any. Primitives of one size share theirs."""
    key = geometry._primitive
    if key is not None:
        geometry = _primitives.setdefault(key, geometry)
    if geometry not in _empty:
        try:
            return registry.shapes.get(("trimesh", geometry, ONE, None), None)
        except ValidationError:
            _empty[geometry] = None
    return None


_primitives: weakref.WeakValueDictionary[tuple[Any, ...], Geometry] = weakref.WeakValueDictionary()
_empty: WeakKeyDictionary[Geometry, None] = WeakKeyDictionary()
