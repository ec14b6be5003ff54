"""Makes a collider from the `geometry` of a file's collider or trigger."""

from typing import Literal, TypeAlias

import numpy as np

from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import SHAPES, Entry
from drawcall_physics.formats.gltf.hierarchy import FileNode, composed
from drawcall_physics.formats.gltf.meshes import Meshes
from drawcall_physics.formats.hulls import (
    STRETCHED,
    THICKEST,
    THICKNESS,
    THIN,
    box_around,
    half_thickness,
    primitive_collider,
    round_solid,
    thickened,
)
from drawcall_physics.math import transform as tf
from drawcall_physics.math.checks import show
from drawcall_physics.math.transform import IDENTITY, ONE, Transform
from drawcall_physics.runtime.backend import Doubles
from drawcall_physics.scene.geometry import (
    BoxGeometry,
    ConeGeometry,
    Geometry,
    MeshGeometry,
    SphereGeometry,
)
from drawcall_physics.shapes.baking import PRIMITIVES, automatic_form
from drawcall_physics.shapes.colliders import (
    BoxCollider,
    Collider,
    MeshCollider,
    PlaneCollider,
)
from drawcall_physics.shapes.material import PhysicsMaterial

Use: TypeAlias = Literal["static", "kinematic", "dynamic", "trigger"]

_ENDLESS, _ENDLESS_DYNAMIC = 1e5, 2e3  # m; the second keeps a body's inertia within its range
_POINT_BYTES = 200  # while they are thickened
_FRONT = PhysicsMaterial(one_way=(0, 1, 0))
_TRIANGLES_AT_ONCE = 1024
_UPSIDE_DOWN = (1, 0, 0, 0)


class Shapes:
    """A document's collision geometry. Colliders of one shape or mesh share their geometry."""

    def __init__(self, document: Document, nodes: list[FileNode], meshes: Meshes) -> None:
        self._document, self._nodes, self._meshes = document, nodes, meshes
        self._geometries: dict[object, Geometry] = {}
        self._boxes: dict[Geometry, Doubles] = {}
        self._slabs: dict[object, Geometry | None] = {}
        self._surfaces: dict[tuple[Geometry, ...], Geometry | None] = {}

    def collider(self, node: FileNode, user: Entry, use: Use) -> Collider | None:
        """The shape of `user`, the node's `collider` or `trigger`, unless it is left out."""
        entry = user.child("geometry")
        if sum(key in entry for key in ("shape", "mesh", "node")) != 1:
            raise entry.flaw("must have exactly one of shape, mesh and node")
        if "shape" in entry:
            shape = entry.follow("shape", self._document.table("extensions", SHAPES, "shapes"))
            with shape.blamed():
                return self._implicit(node, shape, use)
        return self.from_triangles(
            node, self._triangles(node, entry), use, entry.flag("convexHull")
        )

    def surface(self, node: FileNode) -> tuple[Geometry, list[Transform]] | None:
        """The triangles that the node draws, and their places. None if they have no area."""
        parts, places = self._meshes.drawn(node)
        key = tuple(part.geometry for part in parts)
        if parts and key not in self._surfaces:
            whole = self._meshes.merged([(part, IDENTITY) for part in parts], node.entry)
            self._surfaces[key] = whole if _has_area(whole) else None
        surface, places = self._surfaces.get(key), [place for place in places if all(place[2])]
        if surface is None or not (places and all(node.world[2])):
            self._document.note("meshes with no area or of zero scale get no collider", node.entry)
            return None
        return surface, places

    def _implicit(self, node: FileNode, shape: Entry, use: Use) -> Collider | None:
        if (kind := shape.text("type")) not in ("sphere", "box", "capsule", "cylinder", "plane"):
            self._document.cannot_map(f"a shape of the type {show(kind)}", node.entry)
            return None
        sizes = shape.child(kind)
        # These shapes take the absolute scale, so a mirror must not turn them over.
        upside_down = node.world[2][1] < 0
        if kind == "plane":
            collider = self._plane(node, sizes, use)
            upside_down &= isinstance(collider, PlaneCollider) or collider.material is _FRONT
        else:
            if shape not in self._geometries:
                self._geometries[shape] = _solid(kind, sizes)
            geometry = self._geometries[shape]
            collider = self._fitted(node, geometry)
            if isinstance(geometry, ConeGeometry):
                upside_down ^= sizes.number("radiusBottom", 0.25) == 0
            elif not isinstance(geometry, MeshGeometry):
                upside_down = False
        if upside_down:
            collider.quaternion = _UPSIDE_DOWN
        return collider

    def _fitted(self, node: FileNode, geometry: Geometry) -> Collider:
        """The primitive, or its hull where no primitive has that shape at the node's scale."""
        kind, *sizes = automatic_form(geometry, "auto", True, node.world)
        if kind in PRIMITIVES:
            return primitive_collider(kind, *sizes)
        if not isinstance(geometry, BoxGeometry):
            self._document.note(STRETCHED, node.entry)
        return MeshCollider(geometry, "convex_hull")

    def _plane(self, node: FileNode, sizes: Entry, use: Use) -> Collider:
        endless = ["sizeX" not in sizes, "sizeZ" not in sizes]
        one_sided = not sizes.flag("doubleSided")
        if all(endless) and one_sided and use in ("static", "trigger") and not node.world[3]:
            return PlaneCollider()
        reach = _ENDLESS_DYNAMIC if use == "dynamic" else _ENDLESS
        if any(endless):
            self._document.note(f"endless planes are cut to {reach / 1000:g} km", node.entry)
        scale_x, scale_y, scale_z = (abs(factor) or 1 for factor in node.world[2])
        x, z = sizes.number("sizeX", reach / scale_x, 0), sizes.number("sizeZ", reach / scale_z, 0)
        collider: Collider
        if use in ("static", "kinematic") or node.world[3]:
            corners = np.array(((-x, 0, -z), (-x, 0, z), (x, 0, z), (x, 0, -z))) / 2
            sheet = MeshGeometry(corners, (0, 1, 2, 0, 2, 3))
            collider = self.from_triangles(node, sheet, use, False)
        else:
            thickness = min(THICKNESS * x * scale_x, THICKNESS * z * scale_z, THICKEST)
            self._document.note(THIN, node.entry)
            collider = BoxCollider((x, thickness / scale_y, z))
        if one_sided and use != "trigger":
            collider.set_material(_FRONT)
        return collider

    def _triangles(self, node: FileNode, entry: Entry) -> Geometry:
        source = entry.follow("node", self._nodes) if "node" in entry else None
        key = (source, source is node) if source else entry.integer("mesh")
        if key not in self._geometries:
            if source is None:
                parts = [(part, IDENTITY) for part in self._meshes.of(entry)]
            else:
                places = {source: IDENTITY if source is node else source.local}
                for above in source.traverse():
                    places |= {child: composed(places[above], child) for child in above.children}
                self._document.spend("placed primitives", len(places), entry.place)
                parts = self._meshes.placed(places.items())
            self._geometries[key] = self._meshes.merged(parts, entry)
        return self._geometries[key]

    def from_triangles(
        self, node: FileNode, geometry: Geometry, use: Use, hull: bool, place: Transform = IDENTITY
    ) -> Collider:
        """A collider that the caller is to put at `place`, in the node's frame."""
        if not hull and use in ("static", "kinematic"):
            return MeshCollider(geometry, "trimesh")
        if slab := self._slab(node.entry, geometry, tf.compose(node.world, place)):
            self._document.note(THIN, node.entry)
            return MeshCollider(slab, "convex_hull")
        if hull:
            return MeshCollider(geometry, "convex_hull")
        self._document.note(
            "triangle meshes on dynamic bodies and triggers are decomposed into convex pieces",
            node.entry,
        )
        return MeshCollider(geometry, "convex_decomposition")

    def _slab(self, entry: Entry, geometry: Geometry, world: Transform) -> Geometry | None:
        """A thin solid around a geometry that is flat at its world scale; None if it has depth."""
        if (key := (geometry, *world[2:])) in self._slabs:
            return self._slabs[key]
        if geometry not in self._boxes:
            self._boxes[geometry] = box_around(geometry.vertices.astype(np.float64))
        slab = None
        if (shift := half_thickness(self._boxes[geometry], world)) is not None:
            self._document.reserve(_POINT_BYTES * len(geometry.vertices), entry.place)
            with entry.blamed():
                slab = thickened(geometry, shift)
        self._slabs[key] = slab
        return slab


def _solid(kind: str, sizes: Entry) -> Geometry:
    if kind == "sphere":
        return SphereGeometry(sizes.number("radius", 0.5))
    if kind == "box":
        return BoxGeometry(*sizes.numbers("size", ONE))
    height = sizes.number("height", 0.5, low=0)
    bottom, top = (sizes.number(key, 0.25, low=0) for key in ("radiusBottom", "radiusTop"))
    return round_solid(kind, bottom, top, height)


def _has_area(geometry: Geometry) -> bool:
    for start in range(0, len(geometry.indices), _TRIANGLES_AT_ONCE):
        corners = geometry.vertices[geometry.indices[start : start + _TRIANGLES_AT_ONCE]]
        if np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).any():
            return True
    return False
