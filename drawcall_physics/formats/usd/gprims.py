"""The geometry of a prim, in metres."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats.findings import Flaw
from drawcall_physics.formats.hulls import round_solid
from drawcall_physics.formats.surfaces import Attribute, surface
from drawcall_physics.formats.usd.plan import Surfaces
from drawcall_physics.formats.usd.values import Values
from drawcall_physics.math.limits import MAX_COORDINATE, MAX_ROWS
from drawcall_physics.math.transform import UNTURNED, Quat
from drawcall_physics.scene.geometry import (
    BoxGeometry,
    ConeGeometry,
    Geometry,
    MeshGeometry,
    SphereGeometry,
    faceted,
)

KINDS = frozenset(
    ("Cube", "Sphere", "Capsule", "Capsule_1", "Cylinder", "Cylinder_1", "Cone", "Plane", "Mesh")
)
_HALF = 0.5**0.5
_FROM_Y: dict[str, Quat] = {
    "X": (0.0, 0.0, -_HALF, _HALF),
    "Y": UNTURNED,
    "Z": (_HALF, 0.0, 0.0, _HALF),
}
_UPSIDE_DOWN: dict[str, Quat] = {
    "X": (0.0, 0.0, _HALF, _HALF),
    "Y": (1.0, 0.0, 0.0, 0.0),
    "Z": (-_HALF, 0.0, 0.0, _HALF),
}


class Gprims:
    """Equal meshes share their geometries, however the stage came by them."""

    def __init__(self, length: float) -> None:
        self._length = length
        self._meshes: dict[bytes, Surfaces] = {}
        self._corners = 0

    def read(self, values: Values, kind: str, uvs_name: str) -> Surfaces | None:
        """None for a mesh without faces. `uvs_name` is the primvar that its texture follows."""
        if kind == "Mesh":
            return self._mesh(values, f"primvars:{uvs_name}")

        def size(name: str, default: float) -> float:
            return values.number(name, default) * self._length

        geometry: Geometry
        if kind in ("Cube", "Sphere"):
            is_cube = kind == "Cube"
            geometry = (
                BoxGeometry(*[size("size", 2)] * 3)
                if is_cube
                else SphereGeometry(size("radius", 1))
            )
            return Surfaces(geometry, geometry)
        axis, turns = values.token("axis", _FROM_Y, "Z"), _FROM_Y
        if kind == "Plane":
            sides = size("width", 2), size("length", 2)
            geometry = _sheet(*sides[:: -1 if axis == "X" else 1])
        elif kind == "Cone":
            geometry = ConeGeometry(size("radius", 1), size("height", 2))
        else:
            name, radius = ("capsule", 0.5) if kind.startswith("Capsule") else ("cylinder", 1)
            ends = ("radiusBottom", "radiusTop") if kind.endswith("_1") else ("radius",) * 2
            bottom, top = (size(end, radius) for end in ends)
            geometry = round_solid(name, bottom, top, size("height", 2 * radius))
            turns = _UPSIDE_DOWN if isinstance(geometry, ConeGeometry) and top else turns
        return Surfaces(geometry, geometry, turns[axis])

    def _mesh(self, values: Values, uvs_name: str) -> Surfaces | None:
        points, counts = values.array("points", 3), values.array("faceVertexCounts")
        corners, holes = values.array("faceVertexIndices"), values.array("holeIndices")
        if (counts < 0).any() or counts.sum() != len(corners):
            raise Flaw(f"the faceVertexCounts of {values.path} do not add up to its indices")
        if len(corners) and not 0 <= corners.min() <= corners.max() < len(points):
            raise Flaw(f"the faceVertexIndices of {values.path} name points that it lacks")
        is_kept = (counts >= 3) & ~np.isin(np.arange(len(counts)), holes)
        if not is_kept.any():
            return None
        faces = np.repeat(np.arange(len(counts)), counts)
        order = np.flatnonzero(is_kept[faces])
        if values.get("orientation") == "leftHanded":
            order = (2 * counts.cumsum() - counts - 1)[faces[order]] - order
        rows = {"vertex": corners, "varying": corners, "uniform": faces}
        rows["faceVarying"] = np.arange(len(corners))
        normals_name = "primvars:normals" if "primvars:normals" in values.names else "normals"
        normals = _primvar(values, normals_name, 3, rows, order)
        uvs = _primvar(values, uvs_name, 2, rows, order)
        counts, corners = counts[is_kept], corners[order]
        is_flat = normals is None and values.get("subdivisionScheme") in ("none", "bilinear")

        arrays = points, counts, corners, *(normals or ()), *(uvs or ())
        digest = hashlib.sha256(repr((is_flat, [array.shape for array in arrays])).encode())
        for array in arrays:
            digest.update(array.tobytes())
        if (key := digest.digest()) not in self._meshes:
            self._corners += len(corners)
            if self._corners > MAX_ROWS:
                raise Flaw(f"{values.path} takes it past the limit of {MAX_ROWS:,} face corners")
            positions = Attribute(points * points.dtype.type(self._length), corners)
            if not (np.abs(positions.table[corners]) <= MAX_COORDINATE).all():
                raise values.flaw("points", f"finite, and within {MAX_COORDINATE:g} m")
            solid = surface(counts, positions).geometry()
            drawn = surface(counts, positions, normals, uvs).geometry() if normals or uvs else solid
            self._meshes[key] = Surfaces(solid, faceted(drawn) if is_flat else drawn)
        return self._meshes[key]


def _primvar(
    values: Values, name: str, width: int, rows: dict[str, NDArray[Any]], order: NDArray[Any]
) -> Attribute | None:
    """Its value for each corner. One that does not fit the mesh is dropped: it moves nothing."""
    try:
        table, indices = values.array(name, width), values.array(f"{name}:indices")
    except Flaw:
        return None
    if not len(table):
        return None
    usual = "vertex" if name == "normals" else "constant"
    picked = rows.get(values.prim.GetAttribute(name).GetMetadata("interpolation") or usual)
    if picked is None or picked.max() >= (len(indices) or len(table)):
        return None
    return Attribute(table, indices[picked[order]] if len(indices) else picked[order])


def _sheet(width: float, length: float) -> MeshGeometry:
    corners = np.array(((-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1))) / 2
    return MeshGeometry(corners * (width, 0, length), (0, 1, 2, 0, 2, 3), uvs=corners[:, ::2] + 0.5)
