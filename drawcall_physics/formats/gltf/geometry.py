"""A whole glTF scene as one geometry, for load_geometry."""

from pathlib import Path

from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.gltf.document import opened
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.formats.gltf.hierarchy import is_visible, pruned, read_nodes, scene_nodes
from drawcall_physics.formats.gltf.meshes import Meshes, is_adrift
from drawcall_physics.math.transform import IDENTITY
from drawcall_physics.scene.geometry import MeshGeometry


def read_geometry(
    path: Path, findings: Findings, budget: Budget, allow_outside_folder: bool
) -> MeshGeometry:
    """All the triangles that the default scene draws, where it places them."""
    with opened(path, findings, budget, allow_outside_folder) as document:
        document.check_extensions()
        nodes = read_nodes(document)
        meshes, shown = Meshes(document, nodes), pruned(scene_nodes(document, nodes), is_visible)
        parts = meshes.placed((node, IDENTITY if is_adrift(node) else node.world) for node in shown)
        return meshes.merged(parts, Entry({}, "its scene"))
