"""A whole glTF scene as one geometry, for load_geometry."""

from pathlib import Path

from drawcall_physics.formats.gltf.document import opened
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.formats.gltf.hierarchy import read_nodes, scene_nodes
from drawcall_physics.formats.gltf.meshes import Meshes
from drawcall_physics.scene.geometry import MeshGeometry


def read_geometry(path: Path, max_memory: float | None) -> MeshGeometry:
    """All the triangles that the default scene draws, where it places them."""
    with opened(path, max_memory=max_memory) as document:
        document.check_extensions()
        meshes = Meshes(document)
        nodes = scene_nodes(document, read_nodes(document))
        parts = meshes.placed((node, node.world) for node in nodes)
        geometry = meshes.merged(parts, Entry({}, "its scene"))
    document.warn()
    return geometry
