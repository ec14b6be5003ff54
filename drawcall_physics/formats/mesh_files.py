"""load_geometry: one MeshGeometry from a mesh file."""

import importlib
import os
from pathlib import Path

from drawcall_physics.errors import FormatError, UnsupportedError
from drawcall_physics.formats.gltf.budget import checked_memory
from drawcall_physics.formats.gltf.geometry import read_geometry
from drawcall_physics.formats.stand_ins import missing_content
from drawcall_physics.math.checks import wrong_type
from drawcall_physics.scene.geometry import MeshGeometry

_GLTF = (".gltf", ".glb")
# Modules with read(data, name). Some import trimesh, so they are only imported when needed.
_READERS = {
    ".obj": "drawcall_physics.formats.obj",
    ".ply": "drawcall_physics.formats.ply",
    ".stl": "drawcall_physics.formats.stl",
}


def load_geometry(path: str | os.PathLike[str], *, max_memory: float | None = None) -> MeshGeometry:
    """All the faces in a glTF, GLB, OBJ, STL or PLY file, as one geometry in its units and axes.

    Polygons are split into triangles, and a glTF scene's meshes are placed as its nodes say.
    Normals and texture coordinates are kept; materials and colours are not read. Lines and
    curves are left out, with a warning.

    max_memory: for glTF, as in load_gltf. Here each placing of a mesh takes memory of its own.

    Raises FormatError for a file that is damaged or has no faces, FileNotFoundError for one that
    is missing, and UnsupportedError if STL or PLY lacks the `formats` extra.
    """
    if not isinstance(path, str | os.PathLike):
        raise wrong_type(path, "path", "a string or a Path")
    file, max_memory = Path(path), checked_memory(max_memory)
    if file.suffix.lower() in _GLTF:
        return read_geometry(file, max_memory)
    data = file.read_bytes()
    module = _READERS.get(file.suffix.lower())
    if module is None:
        raise FormatError(
            f"Cannot read {file}: its extension is not one of {', '.join((*_GLTF, *_READERS))}. "
            "Export the model in one of those formats."
        )
    if problem := missing_content(data):
        raise FormatError(f"Cannot read {file}: it {problem}.")
    try:
        reader = importlib.import_module(module)
    except ImportError as error:
        raise UnsupportedError(
            f"Reading {file} needs trimesh. Install the formats extra: "
            "pip install 'drawcall-physics[formats]'."
        ) from error
    try:
        geometry: MeshGeometry = reader.read(data, str(file))
    except (TypeError, ValueError) as error:
        reason = str(error).rstrip(".")
        raise FormatError(f"Cannot read {file}: {reason}. Export the model again.") from error
    return geometry
