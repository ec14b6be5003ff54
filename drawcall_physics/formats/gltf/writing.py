"""save_gltf: a scene and its physics, as one glTF file."""

import os

from drawcall_physics.files import write_whole
from drawcall_physics.formats.gltf.writing_scene import SceneWriter
from drawcall_physics.formats.paths import checked_target
from drawcall_physics.math import checks
from drawcall_physics.scene.node import Node


def save_gltf(root: Node, path: str | os.PathLike[str]) -> None:
    """Write `root` and all below it, as they are now, to a `.gltf` or `.glb` file.

    The file holds its own meshes and textures. It has the nodes' world poses, and the bodies,
    colliders, triggers and joints in `KHR_physics_rigid_bodies`. A node's `user_data` becomes its
    `extras`. load_gltf gives back the same nodes and settings. Each kind of thing that other
    programs will not see, such as damping, gets one PhysicsWarning that names the nodes. To them,
    a deformable is a still mesh.

    Saving neither changes nor prepares anything. A body that could not be simulated, or a
    joint or an attachment to something that moves outside `root`, raises ValidationError. If
    saving fails, whatever was at `path` is left as it was.
    """
    checks.instance(root, "root", Node)
    file = checked_target(path, (".gltf", ".glb"), ".gltf (text) or .glb")
    draft = SceneWriter(root).draft
    data = draft.as_glb() if file.suffix.lower() == ".glb" else draft.as_gltf()
    draft.warn_of_losses(file.name)
    write_whole(file, data)
