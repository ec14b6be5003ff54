"""Immutable shapes, which meshes draw and colliders and queries share."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike, length
from drawcall_physics.math.limits import LARGEST, MAX_COORDINATE, MAX_ROWS, MAX_SIZE
from drawcall_physics.math.value import numeric
from drawcall_physics.scene import mass, tessellation
from drawcall_physics.scene.mass import MassProperties
from drawcall_physics.scene.tessellation import S, Surface, immutable

_BATCH = 2**13  # rows; their arrays then stay in the processor's cache
_LEAST_USED = 0.75  # of a block of memory, for a geometry to keep it rather than copy from it


class Geometry:
    """Base of the shapes. They are immutable, so any number of meshes may share one.

    Lengths are metres in the mesh's own frame. The arrays are read-only and C-contiguous.
    """

    _primitive: tuple[Any, ...] | None = None

    def __init__(self) -> None:
        raise TypeError("Geometry is only a base class. For your own shape, use MeshGeometry.")

    @property
    def vertices(self) -> NDArray[np.float32]:
        """Positions (m), of shape (N, 3)."""
        return self._surface.vertices

    @property
    def indices(self) -> NDArray[np.uint32]:
        """Triangles, of shape (M, 3), counter-clockwise seen from outside."""
        return self._surface.indices

    @property
    def normals(self) -> NDArray[np.float32]:
        """An outward unit normal for each vertex, of shape (N, 3)."""
        return self._surface.normals

    @property
    def uvs(self) -> NDArray[np.float32] | None:
        """Texture coordinates of shape (N, 2), from the image's top left; None if it has none."""
        return self._surface.uvs

    def get_mass_properties(self, density: float = 1000) -> MassProperties:
        """The mass properties of the solid that it encloses, at `density` (kg/m³).

        An open mesh is refused.
        """
        density = checks.number(density, "density", None, 0, LARGEST)
        if self._primitive is not None:
            return mass.of_primitive(self._primitive, density)
        return mass.of_mesh(self.vertices, self.indices, density)

    @cached_property
    def _surface(self) -> Surface:
        return self._tessellate()

    def _tessellate(self) -> Surface:
        raise NotImplementedError

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_surface"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            is_array = isinstance(value, np.ndarray)  # pickle would leave it writable
            vars(self)[name] = immutable(value, value.dtype.type) if is_array else value

    if not TYPE_CHECKING:  # to a type checker, this method would make every name assignable

        def __setattr__(self, name, value=None):
            raise AttributeError(
                f"A {type(self).__name__} is immutable, so {name} cannot change. "
                "Make a new one and assign it to mesh.geometry."
            )

        __delattr__ = __setattr__


class _Primitive(Geometry):
    """A shape that the engine knows by name: `_primitive` is that name and the dimensions."""

    _primitive: tuple[Any, ...]
    _dimensions: ClassVar[tuple[str, ...]]

    def __repr__(self) -> str:
        pairs = zip(self._dimensions, self._primitive[1:], strict=True)
        return f"{type(self).__name__}({', '.join(f'{name}={size}' for name, size in pairs)})"

    def _dimension(self, index: int) -> float:
        return float(self._primitive[1 + index])


class BoxGeometry(_Primitive):
    """A centred box with full extents (m) along X, Y and Z."""

    _dimensions = ("width", "height", "depth")

    def __init__(self, width: float = 1, height: float = 1, depth: float = 1) -> None:
        self.__dict__["_primitive"] = (
            "box",
            length(width, "width"),
            length(height, "height"),
            length(depth, "depth"),
        )

    @property
    def width(self) -> float:
        """The full extent along X (m)."""
        return self._dimension(0)

    @property
    def height(self) -> float:
        """The full extent along Y (m)."""
        return self._dimension(1)

    @property
    def depth(self) -> float:
        """The full extent along Z (m)."""
        return self._dimension(2)

    def _tessellate(self) -> Surface:
        return tessellation.box(self.width, self.height, self.depth)


class SphereGeometry(_Primitive):
    """A centred sphere."""

    _dimensions = ("radius",)

    def __init__(self, radius: float = 0.5) -> None:
        self.__dict__["_primitive"] = "sphere", length(radius, "radius")

    @property
    def radius(self) -> float:
        """The radius (m)."""
        return self._dimension(0)

    def _tessellate(self) -> Surface:
        return tessellation.capsule(self.radius, 0)


class _Upright(_Primitive):
    """A centred shape that is round about Y."""

    _dimensions = ("radius", "height")

    @property
    def radius(self) -> float:
        """The greatest distance from the Y axis (m)."""
        return self._dimension(0)

    @property
    def height(self) -> float:
        """The full extent along Y (m)."""
        return self._dimension(1)


class CapsuleGeometry(_Upright):
    """A centred capsule along Y. `height` leaves out the two caps, and may be 0."""

    def __init__(self, radius: float = 0.5, height: float = 1) -> None:
        height = checks.number(height, "height", None, 0, MAX_SIZE)
        self.__dict__["_primitive"] = "capsule", length(radius, "radius"), height

    @property
    def height(self) -> float:
        """The length of the straight part (m), without the two caps."""
        return self._dimension(1)

    def _tessellate(self) -> Surface:
        return tessellation.capsule(self.radius, self.height)


class CylinderGeometry(_Upright):
    """A centred cylinder along Y."""

    def __init__(self, radius: float = 0.5, height: float = 1) -> None:
        self.__dict__["_primitive"] = "cylinder", length(radius, "radius"), length(height, "height")

    def _tessellate(self) -> Surface:
        return tessellation.cylinder(self.radius, self.height)


class ConeGeometry(_Upright):
    """A cone with its tip at y = height / 2 and its base at y = -height / 2."""

    def __init__(self, radius: float = 0.5, height: float = 1) -> None:
        self.__dict__["_primitive"] = "cone", length(radius, "radius"), length(height, "height")

    def _tessellate(self) -> Surface:
        return tessellation.cone(self.radius, self.height)


class MeshGeometry(Geometry):
    """Any triangles. The input is copied.

    vertices: positions (m), of shape (N, 3).
    indices: triangles, of shape (M, 3) or flat, counter-clockwise seen from outside. Without
        them, each three vertices in a row make a triangle; if N is no multiple of 3, the
        vertices are a point cloud with no triangles, which can make a hull but draws nothing.
    normals: one per vertex, of any length but zero. By default they are smoothed over the
        triangles that share a vertex.
    uvs: texture coordinates of shape (N, 2), from the image's top left.
    """

    _shared: "MeshGeometry"  # only one from `faceted` has it, and makes its arrays from it

    def __init__(
        self,
        vertices: ArrayLike,
        indices: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
    ) -> None:
        vars(self).update(_arrays(vertices, indices, normals, uvs, immutable))

    @property
    def vertices(self) -> NDArray[np.float32]:
        """Positions (m), of shape (N, 3)."""
        return self._vertices

    @property
    def indices(self) -> NDArray[np.uint32]:
        """Triangles, of shape (M, 3). M is 0 for a point cloud."""
        return self._indices

    @property
    def normals(self) -> NDArray[np.float32]:
        """A unit normal for each vertex, of shape (N, 3); +Y where no triangle gives one."""
        return self._normals

    @property
    def uvs(self) -> NDArray[np.float32] | None:
        """Texture coordinates of shape (N, 2), or None if none were given."""
        return self._uvs

    @cached_property
    def _vertices(self) -> NDArray[np.float32]:
        return _at_corners(self._shared.vertices, self._shared.indices)

    @cached_property
    def _indices(self) -> NDArray[np.uint32]:
        corners = np.arange(self._shared.indices.size, dtype=np.uint32)
        return _frozen(corners.reshape(-1, 3), np.uint32)

    @cached_property
    def _uvs(self) -> NDArray[np.float32] | None:
        uvs = self._shared.uvs
        return None if uvs is None else _at_corners(uvs, self._shared.indices)

    @cached_property
    def _normals(self) -> NDArray[np.float32]:
        return immutable(tessellation.smooth_normals(self._vertices, self._indices), np.float32)

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"<{name} of {len(self._vertices)} vertices and {len(self._indices)} triangles>"


class PlaneGeometry(MeshGeometry):
    """A centred sheet in XZ that faces +Y, with full extents (m) along X and Z.

    segments: how many squares it has along X and along Z. Vertices run along +X, rows along +Z.
    """

    _size: tuple[float, float]
    _segments: tuple[int, int]

    def __init__(
        self, width: float = 1, depth: float = 1, segments: tuple[int, int] = (1, 1)
    ) -> None:
        size = length(width, "width"), length(depth, "depth")
        pair = checks.numbers(segments, 2, "segments")
        across, along = (checks.integer(count, "each of segments", None, 1) for count in pair)
        checks.rows(2 * across * along, "triangles")
        sheet = tessellation.height_field(np.zeros((along + 1, across + 1), np.float32), size)
        super().__init__(sheet.vertices, sheet.indices, uvs=sheet.uvs)
        vars(self).update(_size=size, _segments=(across, along))

    @property
    def width(self) -> float:
        """The full extent along X (m)."""
        return self._size[0]

    @property
    def depth(self) -> float:
        """The full extent along Z (m)."""
        return self._size[1]

    @property
    def segments(self) -> tuple[int, int]:
        """How many squares it has along X and along Z."""
        return self._segments

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"{name}(width={self.width}, depth={self.depth}, segments={self.segments})"


class HeightFieldGeometry(Geometry):
    """Terrain: a grid of heights (m), centred in X and Z. The input is copied.

    heights: `heights[row, column]`, at least 2×2, with rows along +Z and columns along +X.
        Each cell is split along its diagonal from (row + 1, column) to (row, column + 1).
    size: the full extents (m) along X and Z.
    """

    _heights: NDArray[np.float32]
    _size: tuple[float, float]

    def __init__(self, heights: ArrayLike, size: VectorLike = (1, 1)) -> None:
        grid = checks.array(heights, "heights", (None, None), limit=MAX_SIZE)
        if min(grid.shape) < 2:
            raise ValidationError(f"heights must be at least 2×2, got shape {grid.shape}.")
        x, z = checks.numbers(size, 2, "size")
        self.__dict__.update(
            _heights=immutable(grid, np.float32), _size=(length(x, "size"), length(z, "size"))
        )

    @property
    def heights(self) -> NDArray[np.float32]:
        """The heights (m), of shape (rows, columns)."""
        return self._heights

    @property
    def size(self) -> tuple[float, float]:
        """The full extents along X and Z (m)."""
        return self._size

    def _tessellate(self) -> Surface:
        return tessellation.height_field(self._heights, self._size)

    def __repr__(self) -> str:
        rows, columns = self._heights.shape
        return f"<{type(self).__name__} of {rows}×{columns} heights, size {self._size}>"


def adopted(
    vertices: ArrayLike, indices: ArrayLike, normals: ArrayLike | None, uvs: ArrayLike | None
) -> MeshGeometry:
    """A geometry that is checked like any, but keeps the arrays, which nothing may write again."""
    geometry = object.__new__(MeshGeometry)
    arrays = _arrays(vertices, indices, normals, uvs, _frozen)
    blocks = [(name, rows, _block_of(rows)) for name, rows in arrays.items() if rows is not None]
    for name, rows, block in blocks:
        # A view keeps all its block alive, which may be a whole file.
        used = sum(other.nbytes for _, other, owner in blocks if owner is block)
        if not isinstance(block, np.ndarray) or used < _LEAST_USED * block.nbytes:
            arrays[name] = immutable(rows, rows.dtype.type)
    vars(geometry).update(arrays)
    return geometry


def faceted(shared: MeshGeometry) -> MeshGeometry:
    """The same triangles with vertices of their own, so flat. Arrays are made when first read."""
    geometry = object.__new__(MeshGeometry)
    vars(geometry)["_shared"] = shared
    return geometry


def _at_corners(rows: NDArray[np.float32], triangles: NDArray[np.uint32]) -> NDArray[np.float32]:
    taken = np.empty((*triangles.shape, rows.shape[1]), np.float32)
    for start in range(0, len(triangles), _BATCH):  # numpy widens the indices that it is given
        taken[start : start + _BATCH] = rows.take(triangles[start : start + _BATCH], axis=0)
    return _frozen(taken.reshape(triangles.size, -1), np.float32)


def _frozen(values: NDArray[Any], dtype: type[S]) -> NDArray[S]:
    """As `immutable`, but a copy only if they need converting."""
    array = np.require(values, dtype, ("C", "A"))
    return np.frombuffer(array.ravel().data.toreadonly(), dtype).reshape(array.shape)


def _block_of(values: Any) -> Any:
    """The object that owns their memory."""
    base = values.obj if isinstance(values, memoryview) else getattr(values, "base", None)
    return values if base is None else _block_of(base)


def _arrays(
    vertices: ArrayLike,
    indices: ArrayLike | None,
    normals: ArrayLike | None,
    uvs: ArrayLike | None,
    keep: Callable[[NDArray[Any], type[Any]], NDArray[Any]],
) -> dict[str, NDArray[Any] | None]:
    """The attributes of a MeshGeometry, from its arguments."""
    points = _rows(vertices, "vertices", None, 3)
    if (count := len(points)) == 0:
        raise ValidationError("A geometry needs vertices, got 0.")
    arrays = {
        "_uvs": None if uvs is None else keep(_rows(uvs, "uvs", count, 2), np.float32),
        "_vertices": keep(points, np.float32),
        "_indices": keep(_triangles(indices, count), np.uint32),
    }
    if normals is not None:
        arrays["_normals"] = _unit_normals(_rows(normals, "normals", count, 3))
    return arrays


def _rows(values: ArrayLike, name: str, count: int | None, width: int) -> NDArray[Any]:
    """As `checks.array`, but valid float32 needs no round trip through float64."""
    if (
        type(values) is np.ndarray
        and values.dtype == np.float32
        and values.shape[1:] == (width,)
        and 0 < len(values) <= MAX_ROWS
        and count in (None, len(values))
        and values.min() >= -MAX_COORDINATE
        and values.max() <= MAX_COORDINATE
    ):
        return values
    return checks.array(values, name, (count, width))


def _triangles(indices: ArrayLike | None, vertex_count: int) -> NDArray[Any]:
    if indices is None:
        return np.arange(0 if vertex_count % 3 else vertex_count).reshape(-1, 3)
    given = numeric(indices, "indices")
    if given.size == 0:
        raise ValidationError("indices is empty. For a point cloud, leave indices out.")
    if given.dtype.kind == "f":
        raise checks.wrong_type(indices, "indices", "integers")
    if given.shape[1:] != (3,) and (given.ndim != 1 or given.size % 3):
        raise ValidationError(
            f"indices must hold three per triangle, flat or of shape (M, 3); got shape "
            f"{given.shape}. Split larger polygons into triangles."
        )
    checks.rows(given.size // 3, "triangles")
    triangles = given.reshape(-1, 3)
    if (given.dtype.kind == "i" and triangles.min() < 0) or triangles.max() >= vertex_count:
        row = np.argwhere((triangles < 0) | (triangles >= vertex_count))[0, 0]
        raise ValidationError(
            f"indices must be from 0 to {vertex_count - 1}, the last vertex, "
            f"but triangle {row} is {triangles[row].tolist()}."
        )
    return triangles


def _unit_normals(normals: NDArray[Any]) -> NDArray[np.float32]:
    units = np.empty(normals.shape, np.float32)
    for start in range(0, len(normals), _BATCH):
        rows = slice(start, start + _BATCH)
        x, y, z = columns = normals[rows].T.astype(np.float64, order="C")  # quicker than rows of 3
        lengths = np.sqrt(x * x + y * y + z * z)
        if lengths.all():
            for axis, column in enumerate(columns):
                units[rows, axis] = column / lengths
        elif (zero := np.flatnonzero(~columns.any(axis=0))).size:
            raise ValidationError(
                f"normals must not be zero, but row {start + zero[0]} is. "
                "Leave normals out to compute them."
            )
        else:  # some are too short to square
            units[rows] = tessellation.unit_rows(columns.T)
    return _frozen(units, np.float32)


def blocks(geometry: Geometry) -> Iterable[NDArray[Any]]:
    """Its vertices and then its indices, in parts, so that a terrain need not be tessellated."""
    if isinstance(geometry, HeightFieldGeometry):
        return tessellation.field_blocks(geometry.heights, geometry.size)
    return geometry.vertices, geometry.indices


def point_blocks(geometry: Geometry) -> Iterable[NDArray[Any]]:
    """The vertices among its `blocks`."""
    return takewhile(lambda block: block.dtype.kind == "f", blocks(geometry))


def primitive_of(geometry: Geometry) -> tuple[Any, ...] | None:
    """Its name and dimensions, if the engine knows it by name."""
    return geometry._primitive
