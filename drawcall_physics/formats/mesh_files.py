"""load_geometry: one MeshGeometry from a mesh file."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from drawcall_physics.errors import FormatError
from drawcall_physics.formats import collada, obj, ply, stl
from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.buffers import read_buffer
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.gltf.geometry import read_geometry
from drawcall_physics.formats.paths import checked_path
from drawcall_physics.formats.stand_ins import missing_content
from drawcall_physics.formats.surfaces import Look, Split, Surface
from drawcall_physics.math.checks import flag
from drawcall_physics.scene.geometry import MeshGeometry

_GLTF = (".gltf", ".glb")


def load_geometry(
    path: str | os.PathLike[str],
    *,
    strict: bool = True,
    allow_outside_folder: bool = False,
    max_memory: float | None = None,
) -> MeshGeometry:
    """All the faces in a glTF, GLB, OBJ, STL, PLY or COLLADA file, as one geometry in its axes.

    Polygons are split into triangles, and a scene's meshes are placed as its nodes say. Lengths
    are in the file's units, except that COLLADA's, which are stated, become metres. Normals and
    texture coordinates are kept if all are usable; materials and colours are not read. Lines and
    curves are left out, with a warning.

    strict: whether a surface that cannot be read, such as a free-form one, refuses the file. If
        not, it is left out with a warning.
    allow_outside_folder: whether the buffers of a glTF file may lie outside its own folder.
    max_memory: for glTF and COLLADA, as in load_gltf. Each placing of a mesh takes its own memory.

    Raises FormatError for a file that is damaged, has no faces, or lies so far from its origin
    that float32 would lose its shape; and FileNotFoundError for one that is missing.
    """
    file, budget = checked_path(path), Budget(max_memory)
    findings = Findings(file, flag(strict, "strict"))
    flag(allow_outside_folder, "allow_outside_folder")
    [(geometry, _)] = read_parts(file, findings, budget, allow_outside_folder)
    findings.warn()
    return geometry


def read_parts(
    file: Path,
    findings: Findings,
    budget: Budget,
    allow_outside_folder: bool,
    split: Split = None,
    library: Callable[[str, Path], bytes] = lambda name, folder: b"",
) -> list[tuple[MeshGeometry, Look]]:
    """As load_geometry, but in parts. `library` gives the materials that an OBJ file names."""
    if (suffix := file.suffix.lower()) in _GLTF:
        return [(read_geometry(file, findings, budget, allow_outside_folder), Look())]
    readers: dict[str, Callable[[Any], list[tuple[Surface, Look]]]] = {
        ".obj": lambda data: obj.read(data, findings, split, lambda it: library(it, file.parent)),
        ".ply": lambda data: [(ply.read(data, findings), Look())],
        ".stl": lambda data: [(stl.read(data, findings), Look())],
        ".dae": lambda data: collada.read(data, findings, budget, split == "looks"),
    }
    if (read := readers.get(suffix)) is None:
        file.open("rb").close()  # a missing file is the first thing to know
        raise FormatError(
            f"Cannot read {file}: its extension is not one of {', '.join((*_GLTF, *readers))}. "
            "Export the model in one of those formats."
        )
    # The other readers need the methods of bytes.
    data = read_buffer(file) if suffix == ".ply" else file.read_bytes()
    budget.allow_for(len(data))
    if problem := missing_content(data):
        raise FormatError(f"Cannot read {file}: it {problem}.")
    try:
        with np.errstate(all="ignore"):  # MeshGeometry refuses what overflows
            parts = read(data)
            del data
            return [(surface.geometry(), look) for surface, look in parts]
    except Flaw as error:
        raise FormatError(f"Cannot read {file}: {error}.") from error
    except ValueError as error:
        reason = str(error).rstrip(".")
        raise FormatError(f"Cannot read {file}: {reason}. Export the model again.") from error
