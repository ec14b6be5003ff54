"""Finds sample glTF files, and writes small ones."""

import base64
import json
import struct
import warnings

import numpy as np
import pytest
from samples import outside, outside_file
from support import DATA

from drawcall_physics import PhysicsWarning

PHYSICS, SHAPES = "KHR_physics_rigid_bodies", "KHR_implicit_shapes"
TETRAHEDRON = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)], np.float32)
FACES = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)], np.uint16)
BALL = {"geometry": {"shape": 0}}

_MADE = "drives filters joints materials motion shapes trays_mesh trays_node triggers"
_CONVERTED = (
    "ball_pit.glb compound_trigger.gltf concave_trimesh.gltf convex_hull.gltf "
    "dynamic_with_velocity.gltf hanging_rope.gltf indirect_children.gltf pendulum_balls.glb "
    "simple_joint.glb slider_ball.gltf"
)
SCENES = [f"{name}.gltf" for name in _MADE.split()]
SCENES += [pytest.param(name, marks=outside) for name in _CONVERTED.split()]

_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}


def sample(name):
    """The path of one of our own scenes, or else of an outside sample."""
    if (DATA / "made" / name).exists():
        return DATA / "made" / name
    paths = (outside_file(folder) / name for folder in ("physics/converted", "models", "files", ""))
    return next(path for path in paths if path.exists())


def quietly(function, *arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PhysicsWarning)
        return function(*arguments, **options)


def glb(document, binary):
    text = json.dumps(document).encode()
    chunks = (text + b" " * (-len(text) % 4), b"JSON"), (binary, b"BIN\0")
    body = b"".join(struct.pack("<I4s", len(data), kind) + data for data, kind in chunks)
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


class Draft:
    """A glTF file in the making. Its shape 0 is a ball of radius 0.5."""

    def __init__(self, folder):
        self.folder, self.binary = folder, b""
        shapes = {"shapes": [{"type": "sphere"}]}
        self.json = {"asset": {"version": "2.0"}, "extensions": {SHAPES: shapes, PHYSICS: {}}}

    def add(self, table, entry):
        """Append to a list of the file or of an extension, and give the index."""
        owner = self.json
        if table in ("shapes", "physicsMaterials", "collisionFilters", "physicsJoints"):
            owner = owner["extensions"][SHAPES if table == "shapes" else PHYSICS]
        owner.setdefault(table, []).append(entry)
        return len(owner[table]) - 1

    def view(self, data, **options):
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view | options)

    def accessor(self, rows, **options):
        accessor = {
            "bufferView": self.view(rows.tobytes()),
            "componentType": _COMPONENTS[rows.dtype.str[1:]],
            "count": len(rows),
            "type": "SCALAR" if rows.ndim == 1 else f"VEC{rows.shape[1]}",
        }
        return self.add("accessors", accessor | options)

    def mesh(self, points=TETRAHEDRON, faces=FACES, attributes=(), **primitive):
        primitive["attributes"] = {"POSITION": self.accessor(points), **dict(attributes)}
        if faces is not None:
            primitive["indices"] = self.accessor(faces.ravel())
        return self.add("meshes", {"primitives": [primitive]})

    def shape(self, kind, **sizes):
        """A collider or trigger of that shape."""
        return {"geometry": {"shape": self.add("shapes", {"type": kind, kind: sizes})}}

    def node(self, name, **keys):
        roles = [role for role in ("motion", "collider", "trigger", "joint") if role in keys]
        if roles:
            keys["extensions"] = {PHYSICS: {role: keys.pop(role) for role in roles}}
        return self.add("nodes", {"name": name, **keys})

    def write(self, name="scene.gltf", uri=None):
        """Save it. The buffer is packed in, unless `uri` says where it is."""
        path, buffer = self.folder / name, {"byteLength": len(self.binary)}
        if name.lower().endswith(".glb"):
            path.write_bytes(glb(self.json | {"buffers": [buffer]}, self.binary))
        else:
            packed = "data:application/gltf-buffer;base64," + base64.b64encode(self.binary).decode()
            document = self.json | {"buffers": [buffer | {"uri": uri or packed}]}
            path.write_bytes(json.dumps(document, indent=1, ensure_ascii=False).encode())
        return path


def rewrite(path, edit):
    """Let `edit` change the JSON of a .gltf or .glb file."""
    data = path.read_bytes()
    size = struct.unpack_from("<I", data, 12)[0] if data.startswith(b"glTF") else None
    root = json.loads(data if size is None else data[20 : 20 + size])
    edit(root)
    text = json.dumps(root).encode()
    if size is not None:
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + data[20 + size :]
        text = struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
    path.write_bytes(text)
