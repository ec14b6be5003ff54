"""load_geometry: one MeshGeometry from a mesh file."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from drawcall_physics.errors import FormatError
from drawcall_physics.formats import collada, obj, ply, stl
from drawcall_physics.formats.buffers import read_buffer
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.gltf.budget import Budget, checked_memory
from drawcall_physics.formats.gltf.geometry import read_geometry
from drawcall_physics.formats.stand_ins import missing_content
from drawcall_physics.formats.surfaces import Surface
from drawcall_physics.math.checks import flag, wrong_type
from drawcall_physics.scene.geometry import MeshGeometry

_GLTF = (".gltf", ".glb")


def load_geometry(
    path: str | os.PathLike[str], *, strict: bool = True, max_memory: float | None = None
) -> MeshGeometry:
    """All the faces in a glTF, GLB, OBJ, STL, PLY or COLLADA file, as one geometry in its axes.

    Polygons are split into triangles, and a scene's meshes are placed as its nodes say. Lengths
    are in the file's units, except that COLLADA's, which are stated, become metres. Normals and
    texture coordinates are kept if all are usable; materials and colours are not read. Lines and
    curves are left out, with a warning.

    strict: whether a surface that cannot be read, such as a free-form one, refuses the file. If
        not, it is left out with a warning.
    max_memory: for glTF and COLLADA, as in load_gltf. Each placing of a mesh takes its own memory.

    Raises FormatError for a file that is damaged, has no faces, or lies so far from its origin
    that float32 would lose its shape; and FileNotFoundError for one that is missing.
    """
    if not isinstance(path, str | os.PathLike):
        raise wrong_type(path, "path", "a string or a Path")
    file, max_memory = Path(path), checked_memory(max_memory)
    findings = Findings(file, flag(strict, "strict"))
    if file.suffix.lower() in _GLTF:
        return read_geometry(file, max_memory)
    # The other readers need the methods of bytes.
    data = read_buffer(file) if file.suffix.lower() == ".ply" else file.read_bytes()
    budget = Budget(max_memory)
    budget.earn(len(data))
    readers: dict[str, Callable[[Any, Findings], Surface]] = {
        ".obj": obj.read,
        ".ply": ply.read,
        ".stl": stl.read,
        ".dae": partial(collada.read, budget=budget),
    }
    if (read := readers.get(file.suffix.lower())) is None:
        raise FormatError(
            f"Cannot read {file}: its extension is not one of {', '.join((*_GLTF, *readers))}. "
            "Export the model in one of those formats."
        )
    if problem := missing_content(data):
        raise FormatError(f"Cannot read {file}: it {problem}.")
    try:
        with np.errstate(all="ignore"):  # MeshGeometry refuses what overflows
            surface = read(data, findings)
            del data
            geometry = surface.geometry()
    except Flaw as error:
        raise FormatError(f"Cannot read {file}: {error}.") from error
    except ValueError as error:
        reason = str(error).rstrip(".")
        raise FormatError(f"Cannot read {file}: {reason}. Export the model again.") from error
    findings.warn()
    return geometry
