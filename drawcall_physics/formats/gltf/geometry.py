"""A whole glTF scene as one geometry, for load_geometry."""

from pathlib import Path

from drawcall_physics.formats.gltf.document import opened
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.formats.gltf.hierarchy import is_visible, pruned, read_nodes, scene_nodes
from drawcall_physics.formats.gltf.meshes import Meshes, is_adrift
from drawcall_physics.math.transform import IDENTITY
from drawcall_physics.scene.geometry import MeshGeometry


def read_geometry(path: Path, max_memory: float | None) -> MeshGeometry:
    """All the triangles that the default scene draws, where it places them."""
    with opened(path, max_memory=max_memory) as document:
        document.check_extensions()
        nodes = read_nodes(document)
        meshes, shown = Meshes(document, nodes), pruned(scene_nodes(document, nodes), is_visible)
        parts = meshes.placed((node, IDENTITY if is_adrift(node) else node.world) for node in shown)
        geometry = meshes.merged(parts, Entry({}, "its scene"))
    document.warn()
    return geometry
