"""Makes a collider from the `geometry` of a file's collider or trigger."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import SHAPES, Entry
from drawcall_physics.formats.gltf.hierarchy import FileNode, composed
from drawcall_physics.formats.gltf.meshes import Meshes
from drawcall_physics.math.checks import show
from drawcall_physics.math.transform import IDENTITY, ONE
from drawcall_physics.scene.geometry import (
    BoxGeometry,
    CapsuleGeometry,
    ConeGeometry,
    CylinderGeometry,
    Geometry,
    MeshGeometry,
    SphereGeometry,
)
from drawcall_physics.shapes.baking import PRIMITIVES, automatic_form
from drawcall_physics.shapes.colliders import (
    BoxCollider,
    CapsuleCollider,
    Collider,
    ConeCollider,
    CylinderCollider,
    MeshCollider,
    PlaneCollider,
    SphereCollider,
)

Use: TypeAlias = Literal["static", "kinematic", "dynamic", "trigger"]

_ENDLESS = 2000.0  # m; float32 is of little use further out
_THICKNESS = 0.01  # of a flat solid, as a share of its width
_TRIANGLES_AT_ONCE = 1024
_UPSIDE_DOWN = (1, 0, 0, 0)
_COLLIDERS: dict[str, Any] = {
    "sphere": SphereCollider,
    "capsule": CapsuleCollider,
    "cylinder": CylinderCollider,
    "cone": ConeCollider,
}


class Shapes:
    """A document's collision geometry. Colliders of one shape or mesh share their geometry."""

    def __init__(self, document: Document, nodes: list[FileNode], meshes: Meshes) -> None:
        self._document, self._nodes, self._meshes = document, nodes, meshes
        self._geometries: dict[object, Geometry] = {}
        self._thickened: dict[Geometry, Geometry | None] = {}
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

    def surface(self, node: FileNode) -> Geometry | None:
        """The triangles that the node draws, to collide with. None if they have no area."""
        parts = self._meshes.of(node.entry)
        key = tuple(part.geometry for part in parts)
        if parts and key not in self._surfaces:
            whole = self._meshes.merged([(part, IDENTITY) for part in parts], node.entry)
            self._surfaces[key] = _without_spare_vertices(whole) if _has_area(whole) else None
        surface = self._surfaces.get(key)
        if surface is None or not all(node.world[2]):
            self._document.note("meshes with no area or of zero scale get no collider", node.entry)
            return None
        return surface

    def _implicit(self, node: FileNode, shape: Entry, use: Use) -> Collider | None:
        if (kind := shape.text("type")) not in ("sphere", "box", "capsule", "cylinder", "plane"):
            self._document.cannot_map(f"a shape of the type {show(kind)}", node.entry)
            return None
        sizes = shape.child(kind)
        # These shapes take the absolute scale, so a mirror must not turn them over.
        upside_down = node.world[2][1] < 0
        if kind == "plane":
            collider = self._plane(node, sizes, use)
            upside_down &= isinstance(collider, PlaneCollider)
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
            return BoxCollider(sizes) if kind == "box" else _COLLIDERS[kind](*sizes)
        if not isinstance(geometry, BoxGeometry):
            self._document.note(
                "round shapes that are tapered, stretched or sheared become convex hulls",
                node.entry,
            )
        return MeshCollider(geometry, "convex_hull")

    def _plane(self, node: FileNode, sizes: Entry, use: Use) -> Collider:
        endless = ["sizeX" not in sizes, "sizeZ" not in sizes]
        one_sided = not sizes.flag("doubleSided")
        if all(endless) and one_sided and use in ("static", "trigger") and not node.world[3]:
            return PlaneCollider()
        if any(endless):
            self._document.note(f"endless planes are cut to {_ENDLESS:g} m", node.entry)
        if one_sided:
            self._document.note("one-sided planes block from both sides", node.entry)
        x, z = (sizes.number(key, _ENDLESS, low=0) / 2 for key in ("sizeX", "sizeZ"))
        corners = ((-x, 0, -z), (-x, 0, z), (x, 0, z), (x, 0, -z))
        return self.from_triangles(node, MeshGeometry(corners, (0, 1, 2, 0, 2, 3)), use, False)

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

    def from_triangles(self, node: FileNode, geometry: Geometry, use: Use, hull: bool) -> Collider:
        if not hull and use in ("static", "kinematic"):
            return MeshCollider(geometry, "trimesh")
        if geometry not in self._thickened:
            with node.entry.blamed():
                self._thickened[geometry] = _thickened(geometry)
        if slab := self._thickened[geometry]:
            self._document.note("flat shapes that need a volume become thin hulls", node.entry)
            return MeshCollider(slab, "convex_hull")
        if hull:
            return MeshCollider(geometry, "convex_hull")
        self._document.note(
            "triangle meshes on dynamic bodies and triggers are decomposed into convex pieces",
            node.entry,
        )
        return MeshCollider(geometry, "convex_decomposition")


def _solid(kind: str, sizes: Entry) -> Geometry:
    if kind == "sphere":
        return SphereGeometry(sizes.number("radius", 0.5))
    if kind == "box":
        return BoxGeometry(*sizes.numbers("size", ONE))
    height = sizes.number("height", 0.5, low=0)
    bottom, top = (sizes.number(key, 0.25, low=0) for key in ("radiusBottom", "radiusTop"))
    if bottom == top:
        return (CapsuleGeometry if kind == "capsule" else CylinderGeometry)(top, height)
    if kind == "cylinder" and not (bottom and top):
        return ConeGeometry(bottom or top, height)
    end = (SphereGeometry(1) if kind == "capsule" else CylinderGeometry(1)).vertices
    end = np.unique(end * (1, kind == "capsule", 1), axis=0)
    rise = np.array((0, height / 2, 0))
    return _cloud(np.vstack((end * bottom - rise, end * top + rise)))


def _has_area(geometry: Geometry) -> bool:
    for start in range(0, len(geometry.indices), _TRIANGLES_AT_ONCE):
        corners = geometry.vertices[geometry.indices[start : start + _TRIANGLES_AT_ONCE]]
        if np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).any():
            return True
    return False


def _without_spare_vertices(geometry: Geometry) -> Geometry:
    """Meshes may share one array of vertices, and a hull must not wrap those of the others."""
    used = np.zeros(len(geometry.vertices), bool)
    used[geometry.indices] = True
    if used.all():
        return geometry
    return MeshGeometry(geometry.vertices[used], (np.cumsum(used) - 1)[geometry.indices])


def _thickened(geometry: Geometry) -> Geometry | None:
    """A thin slab around a flat geometry, or None if it has depth."""
    points = geometry.vertices.astype(np.float64)
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1]
    depth, width, _ = np.ptp(centred @ axes, axis=0)
    if depth >= 1e-5 * width:
        return None
    shift = axes[:, 0] * width * _THICKNESS / 2
    return _cloud(np.vstack((points - shift, points + shift)))


def _cloud(points: NDArray[np.float64]) -> MeshGeometry:
    """Points for a hull, repeated to fill whole triangles so that a file can hold them again."""
    return MeshGeometry(np.vstack((points, points[: -len(points) % 3])))
