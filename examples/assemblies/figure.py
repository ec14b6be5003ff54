"""A skinned figure with no physics, as a modelling program would export it."""

import base64
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

SIDES, RINGS_PER_METRE = 20, 70
BLEND = 0.05  # m on either side of a bone's origin, over which its weight takes over

# Each bone's parent and origin (m), in an A pose. Those of the left side are mirrored below.
BONES = {
    "hips": (None, (0, 0.95, 0)),
    "spine": ("hips", (0, 1.1, 0)),
    "chest": ("spine", (0, 1.27, 0)),
    "neck": ("chest", (0, 1.5, 0)),
    "head": ("neck", (0, 1.58, 0)),
    "arm.L": ("chest", (0.18, 1.43, 0)),
    "forearm.L": ("arm.L", (0.39, 1.22, 0)),
    "hand.L": ("forearm.L", (0.57, 1.04, 0)),
    "thigh.L": ("hips", (0.09, 0.91, 0)),
    "shin.L": ("thigh.L", (0.11, 0.5, 0)),
    "foot.L": ("shin.L", (0.125, 0.08, 0)),
}
BONES |= {
    name.replace(".L", ".R"): (parent.replace(".L", ".R"), (-x, y, z))
    for name, (parent, (x, y, z)) in BONES.items()
    if name.endswith(".L")
}

# Tubes with round ends: the look, both tips, the radii along it, its flatness, and its bones.
TUBES = [
    ("shirt", (0, 0.93, 0), (0, 1.53, 0), (0.17, 0.155, 0.18, 0.2), 0.65, "hips spine chest"),
    ("trousers", (0, 0.81, 0), (0, 1.1, 0), (0.175, 0.165), 0.66, "hips"),
    ("skin", (0, 1.44, 0), (0, 1.66, 0), (0.05, 0.05), 1, "chest neck head"),
    ("skin", (0, 1.55, 0.01), (0, 1.8, 0.01), (0.085, 0.105), 1.05, "head"),
    ("dark", (0, 1.66, -0.005), (0, 1.82, -0.005), (0.11, 0.11), 1.02, "head"),
    ("skin", (0, 1.64, 0.115), (0, 1.69, 0.11), (0.02, 0.014), 1, "head"),
    ("shirt", (0.1, 1.51, 0), (0.58, 1.03, 0), (0.068, 0.055, 0.042), 1, "chest arm.L forearm.L"),
    ("skin", (0.53, 1.08, 0), (0.68, 0.93, 0), (0.03, 0.035), 1.3, "forearm.L hand.L"),
    ("trousers", (0.085, 1.01, 0), (0.126, 0.05, 0), (0.09, 0.07, 0.052), 1, "hips thigh.L shin.L"),
    ("dark", (0.125, 0.05, -0.07), (0.125, 0.045, 0.19), (0.055, 0.05), 0.9, "foot.L"),
]
TUBES += [
    (look, (-a[0], *a[1:]), (-b[0], *b[1:]), radii, flatness, bones.replace(".L", ".R"))
    for look, a, b, radii, flatness, bones in TUBES
    if ".L" in bones
]


class Part(NamedTuple):
    """One mesh in the bind pose, with four bones and their weights for each vertex."""

    look: str
    vertices: np.ndarray
    triangles: np.ndarray
    joints: np.ndarray
    weights: np.ndarray


def tube(look, start, end, radii, flatness, bones) -> Part:
    length = np.linalg.norm(np.subtract(end, start))
    axis = np.subtract(end, start) / length
    across = np.cross(axis, (0, 0, 1) if abs(axis[2]) < 0.9 else (0, 1, 0))
    across /= np.linalg.norm(across)
    rings = max(16, round(length * RINGS_PER_METRE))
    along = length * (1 - np.cos(np.linspace(0, np.pi, rings))) / 2
    radius = np.interp(along, np.linspace(0, length, len(radii)), radii)
    cap = np.minimum(radius * min(flatness, 1), length / 2)
    radius *= np.sqrt(1 - np.clip(1 - np.minimum(along, length - along) / cap, 0, 1) ** 2)
    angles = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)[:, None]
    circle = np.cos(angles) * across + flatness * np.sin(angles) * np.cross(axis, across)
    vertices = start + along[:, None, None] * axis + radius[:, None, None] * circle
    index = np.arange(rings * SIDES).reshape(rings, SIDES)
    a, d = index[:-1], index[1:]
    b, c = np.roll(a, -1, axis=1), np.roll(d, -1, axis=1)

    names = bones.split()
    joints, weights = np.zeros((rings, 4), np.uint8), np.zeros((rings, 4))
    joints[:, : len(names)], weights[:, 0] = [list(BONES).index(name) for name in names], 1
    for column, name in enumerate(names[1:], 1):
        origin = np.subtract(BONES[name][1], start) @ axis
        share = np.interp(along, (origin - BLEND, origin + BLEND), (0, 1))
        weights *= 1 - share[:, None]
        weights[:, column] = share
    return Part(
        look,
        vertices.reshape(-1, 3),
        np.stack((a, b, c, a, c, d), axis=-1).reshape(-1, 3),
        joints.repeat(SIDES, axis=0),
        weights.repeat(SIDES, axis=0),
    )


PARTS = [tube(*row) for row in TUBES]


def write_figure(path: Path) -> Path:
    """Write the BONES and the PARTS as a .gltf file."""
    data, views, accessors = bytearray(), [], []

    def accessor(array, dtype, kind, **more) -> int:
        array = np.asarray(array, dtype)
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": array.nbytes})
        data.extend(array.tobytes())
        component = {"u1": 5121, "<u4": 5125, "<f4": 5126}[dtype]
        entry = {"bufferView": len(views) - 1, "componentType": component, "count": len(array)}
        accessors.append(entry | {"type": kind} | more)
        return len(accessors) - 1

    def primitive(part: Part) -> dict:
        points = part.vertices.astype("f4")
        bounds = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
        attributes = {
            "POSITION": accessor(points, "<f4", "VEC3", **bounds),
            "JOINTS_0": accessor(part.joints, "u1", "VEC4"),
            "WEIGHTS_0": accessor(part.weights, "<f4", "VEC4"),
        }
        indices = accessor(part.triangles.ravel(), "<u4", "SCALAR")
        return {"attributes": attributes, "indices": indices}

    nodes, inverse_binds = {}, np.tile(np.identity(4), (len(BONES), 1, 1))
    for index, (name, (parent, origin)) in enumerate(BONES.items()):
        offset = np.subtract(origin, BONES[parent][1] if parent else 0)
        nodes[name] = {"name": name, "translation": offset.tolist()}
        inverse_binds[index, 3, :3] = np.negative(origin)
        if parent:
            nodes[parent].setdefault("children", []).append(index)
    binds = accessor(inverse_binds, "<f4", "MAT4")
    mesh = {"primitives": [primitive(part) for part in PARTS]}
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, len(BONES)]}],
        "nodes": [*nodes.values(), {"name": "figure", "mesh": 0, "skin": 0}],
        "skins": [{"joints": list(range(len(BONES))), "inverseBindMatrices": binds}],
        "meshes": [mesh],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(data), "uri": uri}],
    }
    path.write_text(json.dumps(document), encoding="utf-8")
    return path
