"""Decodes accessors: interleaved, sparse, quantized and compressed ones too."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats.gltf.decoders import DRACO
from drawcall_physics.formats.gltf.document import Document, extent
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.math.checks import show

_UNSIGNED = {5121: "<u1", 5123: "<u2", 5125: "<u4"}
_FLOATS = {5126: "<f4"}
_COMPONENTS = {5120: "<i1", 5122: "<i2", **_FLOATS, **_UNSIGNED}
# An accessor without a buffer view costs the file nothing, however long it is.
_MAX_UNSTORED_ROWS = 5_000_000
_NUMBER_BYTES = 16  # a float64, and two float32 on its way into a geometry
_LAYOUT = "byteOffset", "componentType", "count", "normalized", "type"


class _Unpacked(Entry):
    """A Draco primitive, or its attributes. Its `rows` stand in for those of its accessors."""

    def __init__(self, entry: Entry, rows: dict[str, NDArray[Any]]) -> None:
        super().__init__(entry.values, entry.place)
        self.rows = rows

    def child(self, *keys: str) -> Entry:
        entry = super().child(*keys)
        return _Unpacked(entry, self.rows) if keys == ("attributes",) else entry


def unpacked(document: Document, primitive: Entry) -> Entry:
    """The primitive, such that the functions here can read it even if it has only Draco data."""
    attributes = primitive.child("attributes")
    if DRACO not in primitive.child("extensions") or "bufferView" in attributes.follow(
        "POSITION", document.table("accessors")
    ):
        return primitive
    packing = primitive.child("extensions", DRACO)
    mesh, ids = document.draco(packing), packing.child("attributes")
    rows = {}
    for name in {"POSITION": None, **ids.values}:
        if (id := ids.integer(name)) not in mesh.attributes:
            raise ids.flaw(f"is {id}, which the Draco data lacks", name)
        rows[name] = mesh.attributes[id]
    # The decoder gives whole triangles, whatever was encoded.
    triangles = Entry(primitive.values | {"mode": None, "indices": 0}, primitive.place)
    return _Unpacked(triangles, rows | {"indices": mesh.corners})


def _decoded(user: Entry, key: str) -> NDArray[Any] | None:
    return user.rows.get(key) if isinstance(user, _Unpacked) else None


def identity(document: Document, user: Entry, key: str) -> object:
    """Equal for the accessors that read the same bytes alike. None if `key` is absent."""
    if key not in user:
        return None
    accessor = user.follow(key, document.table("accessors"))
    if (rows := _decoded(user, key)) is not None:
        return id(rows), show([accessor.values.get(name) for name in _LAYOUT])
    if "sparse" in accessor or "bufferView" not in accessor:
        return accessor
    data, stride = document.view(accessor)
    return extent(data), stride, show([accessor.values.get(name) for name in _LAYOUT])


def read_vectors(document: Document, user: Entry, key: str, width: int) -> NDArray[np.float64]:
    """The finite rows, each of `width` numbers, of the accessor that `key` refers to."""
    return read_compact(document, user, key, width).astype(np.float64, order="C")


def read_compact(document: Document, user: Entry, key: str, width: int) -> NDArray[Any]:
    """The same, but as the file's own read-only float32 if it has those."""
    accessor = user.follow(key, document.table("accessors"))
    accessor.choice("type", (f"VEC{width}",))
    stored = _rows(document, accessor, _COMPONENTS, width, _decoded(user, key))
    if stored.dtype.kind == "f" and np.isfinite(stored).all():
        return stored
    return _finite(accessor, stored)


def read_matrices(document: Document, user: Entry, key: str) -> NDArray[np.float64]:
    """The (N, 4, 4) matrices of that accessor. The file's columns are our rows."""
    accessor = user.follow(key, document.table("accessors"))
    accessor.choice("type", ("MAT4",))
    return _finite(accessor, _rows(document, accessor, _FLOATS, 16)).reshape(-1, 4, 4)


def read_integers(document: Document, user: Entry, key: str, width: int) -> NDArray[Any]:
    """The rows, each of `width` unsigned integers, of that accessor."""
    accessor = user.follow(key, document.table("accessors"))
    accessor.choice("type", (f"VEC{width}",))
    return _rows(document, accessor, _UNSIGNED, width, _decoded(user, key))


def _finite(accessor: Entry, stored: NDArray[Any]) -> NDArray[np.float64]:
    if stored.dtype.kind == "f" and not np.isfinite(stored).all():
        row = np.argwhere(~np.isfinite(stored))[0, 0]
        raise accessor.flaw(f"has a number that is not finite in row {row}")
    rows = stored.astype(np.float64, order="C")
    if accessor.flag("normalized") and stored.dtype.kind != "f":
        return np.maximum(rows / np.iinfo(stored.dtype).max, -1)
    return rows


def read_indices(document: Document, primitive: Entry, vertex_count: int) -> NDArray[Any]:
    """A primitive's indices, each of which is one of its vertices."""
    if (corners := _decoded(primitive, "indices")) is not None:
        document.reserve(_NUMBER_BYTES * corners.size, primitive.place)
        return _below(vertex_count, corners, primitive)
    accessor = primitive.follow("indices", document.table("accessors"))
    accessor.choice("type", ("SCALAR",))
    return _below(vertex_count, _rows(document, accessor, _UNSIGNED, 1), accessor)


def _rows(
    document: Document,
    accessor: Entry,
    types: dict[int, str],
    width: int,
    decoded: NDArray[Any] | None = None,
) -> NDArray[Any]:
    dtype = types[accessor.choice("componentType", types)]
    # Draco may merge or split vertices, and not every exporter counts them again.
    count = accessor.integer("count", low=1) if decoded is None else len(decoded)
    document.spend("array rows", count, accessor.place)
    if decoded is not None:
        with np.errstate(all="ignore"):
            rows = decoded.astype(dtype, copy=False)
        if rows.shape[1:] != (width,) or not np.array_equal(rows, decoded, equal_nan=True):
            raise accessor.flaw("has another type or componentType than its Draco data")
    elif "bufferView" in accessor:
        rows = _stored(document, accessor, dtype, count, width)
    elif count > _MAX_UNSTORED_ROWS:
        raise accessor.flaw(f"has no bufferView, so its limit is {_MAX_UNSTORED_ROWS:,} rows")
    else:
        rows = np.broadcast_to(np.zeros((), dtype), (count, width))
    document.reserve(_NUMBER_BYTES * rows.size, accessor.place)
    if "sparse" in accessor:
        sparse = accessor.child("sparse")
        changes, where = sparse.integer("count", low=1), sparse.child("indices")
        if changes > count:
            raise sparse.flaw(f"is {changes:,}, but the accessor has {count:,} rows", "count")
        index_type = _UNSIGNED[where.choice("componentType", _UNSIGNED)]
        indices = _below(count, _stored(document, where, index_type, changes, 1), where)
        rows = rows.copy()
        rows[indices] = _stored(document, sparse.child("values"), dtype, changes, width)
    return rows


def _stored(document: Document, user: Entry, dtype: str, count: int, width: int) -> NDArray[Any]:
    data, stride = document.view(user)
    size = np.dtype(dtype).itemsize
    stride = stride or size * width
    if not size * width <= stride <= 252:
        raise user.flaw(f"has rows of {size * width} bytes, which a byteStride of {stride} misses")
    start = user.integer("byteOffset", 0)
    end = start + stride * (count - 1) + size * width
    if end > len(data):
        raise user.flaw(f"ends at byte {end:,} of a bufferView of {len(data):,}")
    return np.ndarray((count, width), dtype, data, start, (stride, size))


def _below(count: int, indices: NDArray[Any], entry: Entry) -> NDArray[Any]:
    if indices.max(initial=0) >= count:
        raise entry.flaw(f"holds the index {indices.max(initial=0)}, but the last is {count - 1}")
    return indices[:, 0]
