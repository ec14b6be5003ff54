"""Skinned figures fall over a bench as ragdolls. Space tosses them; C shows their capsules."""

import tempfile
from pathlib import Path

import numpy as np
from assemblies.figure import PARTS, Part, write_figure
from runner import command_line, run
from scenery import BLACK, BLUE, RED, SAND, SLATE, TEAL, WOOD, block

from drawcall_physics import Group, Mesh, MeshGeometry, Quaternion, Scene, load_ragdoll
from drawcall_physics.viewer import Viewer
from drawcall_rapier import setup_world

options = command_line(__doc__, seconds=15).parse_args()
world = setup_world()

with tempfile.TemporaryDirectory() as folder:
    first = load_ragdoll(write_figure(Path(folder, "figure.gltf")), mass=75)
dolls = [first, first.clone(), first.clone()]

capsules, skins, meshes = Group(visible=False).add(*dolls), Group(), {}
for index, (doll, shirt) in enumerate(zip(dolls, (RED, TEAL, BLUE), strict=True)):
    doll.position = (1.5 * (index - 1), 0.02, -0.65 - 0.3 * index)
    doll.quaternion = Quaternion.from_y_rotation(0.5 * (index - 1))
    for body in doll.bodies.values():
        body.set_velocity(linear=(0, 1.5, 3))  # running, towards the bench
    colors = {"shirt": shirt, "trousers": SLATE, "skin": "#e0ac86", "dark": BLACK}
    meshes[doll] = [
        Mesh(MeshGeometry(part.vertices, part.triangles), color=colors[part.look]) for part in PARTS
    ]
    skins.add(*meshes[doll])
floor, bench = block((200, 1, 200), (0, 0, 0), SAND), block((6, 0.5, 0.4), (0, 0.5, 0), WOOD)
scene = Scene().add(floor, bench, capsules, skins)


def skinned(part: Part, matrices: np.ndarray) -> np.ndarray:
    """The part's vertices in world space. A game leaves this to its vertex shader."""
    blended = np.einsum("vk,vkij->vij", part.weights, matrices[part.joints])
    return np.einsum("vi,vij->vj", part.vertices, blended[:, :3, :3]) + blended[:, 3, :3]


def dress(*_) -> None:
    for doll in dolls:
        matrices = doll.get_skin_matrices()
        for mesh, part in zip(meshes[doll], PARTS, strict=True):
            mesh.geometry = MeshGeometry(skinned(part, matrices), part.triangles)


def toss() -> None:
    for doll in dolls:
        doll.bodies["hips"].apply_impulse((0, 450, -100))


def swap_looks() -> None:
    capsules.visible, skins.visible = skins.visible, capsules.visible


def controls(viewer: Viewer) -> None:
    viewer.on_frame(dress)
    viewer.on_reset(dress)
    viewer.on_key("space", toss, "toss the figures")
    viewer.on_key("c", swap_looks, "show the capsules or the skins")


def at_rest() -> list:
    return [doll for doll in dolls if doll.bodies["hips"].is_sleeping]


def outcome() -> str:
    dress()
    joints = [joint for doll in dolls for joint in doll.joints.values()]
    anchors = [joint.body0.local_to_world(joint.get_frames()[0].position) for joint in joints]
    gap = max(
        (at - joint.body1.world_position).length for at, joint in zip(anchors, joints, strict=True)
    )
    low, high = skins.get_bounds()
    return (
        f"{len(at_rest())} of {len(dolls)} figures came to rest in {world.time:.1f} s\n"
        f"{len(first.bodies)} of {len(first.bone_names)} bones are bodies\n"
        f"the widest joint is open by {1000 * gap:.1f} mm\n"
        f"the skins lie between heights of {low.y:.2f} and {high.y:.2f} m"
    )


dress()
run(
    options,
    scene,
    eye=(-2.6, 1.9, 4.2),
    target=(-0.1, 0.6, 0.3),
    controls=controls,
    until=lambda: len(at_rest()) == len(dolls),
    outcome=outcome,
)
