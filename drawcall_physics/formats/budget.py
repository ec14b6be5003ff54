"""What one file may ask for, so that a small file cannot use up the memory."""

from drawcall_physics.formats.findings import Flaw
from drawcall_physics.math import checks

LIMITS = {
    "nodes": 200_000,
    "placed primitives": 1_000_000,
    "array rows": 50_000_000,
    "texture pixels": 2**29,
    "collision filters": 1000,
}
_FREE_MEMORY = 550e6  # bytes; enough to decode a PNG of the largest size
_MEMORY_PER_BYTE = 100  # of the files; more than a JPEG grows by, as it is decoded

TRIANGLE_BYTES, _VERTEX_BYTES, _NORMAL_BYTES, _UV_BYTES = 24, 48, 80, 32  # at the peak


class Budget:
    """Counts what is about to be made, and refuses it before the memory is taken."""

    def __init__(self, max_memory: float | None) -> None:
        if max_memory is not None:
            max_memory = checks.number(max_memory, "max_memory", low=0, infinite=True)
        self._spent = dict.fromkeys(LIMITS, 0)
        self._reserved = 0
        self._grows = max_memory is None
        self._memory = _FREE_MEMORY if max_memory is None else max_memory

    def allow_for(self, size: float) -> None:
        """Raise the default limit on memory, for a file of `size` bytes that has been read."""
        if self._grows:
            self._memory += _MEMORY_PER_BYTE * size

    def spend(self, what: str, amount: int, place: str) -> None:
        """Count towards one of the LIMITS."""
        self._spent[what] += amount
        if self._spent[what] > LIMITS[what]:
            raise Flaw(
                f"{place} takes the file past the limit of {LIMITS[what]:,} {what}. "
                "Split or simplify the model"
            )

    def reserve(self, size: int, place: str, passing: int = 0) -> None:
        """Count `size` bytes, if there is room for `passing` more. Both are generous estimates."""
        if (peak := self._reserved + size + passing) > self._memory:
            limit = "that a file of its size may take" if self._grows else "of max_memory"
            raise Flaw(
                f"{place} takes the memory to {peak / 1e6:,.0f} MB, past the "
                f"{self._memory / 1e6:,.0f} MB {limit}. Simplify the model or, if you trust it, "
                "raise max_memory (--max-memory, in the command)"
            )
        self._reserved += size


def geometry_bytes(vertices: int, triangles: int, normals: bool, uvs: bool) -> int:
    """The memory that making a geometry takes."""
    per_vertex = _VERTEX_BYTES + _NORMAL_BYTES * normals + _UV_BYTES * uvs
    return per_vertex * vertices + TRIANGLE_BYTES * triangles
