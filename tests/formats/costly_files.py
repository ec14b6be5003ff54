"""Small glTF files that name the same data many times. Each builder fills in a draft."""

import io
import json
import os

import numpy as np
from formats.gltf_files import BALL, TETRAHEDRON
from PIL import Image


def ball():
    """The points and the 20,000 faces of a ball of radius 0.5."""
    u, v = np.meshgrid(np.linspace(0, 2 * np.pi, 101), np.linspace(0, np.pi, 101))
    points = np.stack((np.cos(u) * np.sin(v), np.cos(v), np.sin(u) * np.sin(v)), -1) / 2
    first = (np.arange(100) + 101 * np.arange(100)[:, None]).reshape(-1, 1)
    faces = first + (0, 1, 101, 1, 102, 101)
    return points.reshape(-1, 3).astype(np.float32), faces.reshape(-1, 3).astype(np.uint16)


def instances(draft, count):
    """Balls 1 m apart, in rows of 20 and layers of 400."""
    points, faces = ball()
    mesh = draft.mesh(points, faces, {"NORMAL": draft.accessor(2 * points)})
    for index in range(count):
        draft.node("", mesh=mesh, translation=(index % 20, index // 400, index // 20 % 20))
    return draft.write("model.glb")


def heap(draft, count):
    """Balls at one place, each turned another way, so that every point is on the hull."""
    points, faces = ball()
    mesh = draft.mesh(points, faces, {"NORMAL": draft.accessor(2 * points)})
    for turn in np.random.default_rng(0).normal(size=(count, 4)).round(3).tolist():
        draft.node("", mesh=mesh, rotation=turn)
    return draft.write("model.glb")


def buffers(draft, count):
    """Buffers that are one file, by other spellings and by hard links."""
    draft.binary = TETRAHEDRON[:3].tobytes().ljust(600_000, b"\0")
    (draft.folder / "data.bin").write_bytes(draft.binary)
    for index in range(count):
        if index % 2:
            os.link(draft.folder / "data.bin", draft.folder / f"{index}.bin")
        uri = f"{index}.bin" if index % 2 else f"{index}/../data.bin"
        buffer = draft.add("buffers", {"uri": uri, "byteLength": 600_000})
        view = draft.add("bufferViews", {"buffer": buffer, "byteLength": 36})
        _draw(draft, {"bufferView": view, "count": 3})
    (path := draft.folder / "model.gltf").write_text(json.dumps(draft.json))
    return path


def accessors(draft, count, shift=0):
    """Views and accessors of the same 48,000 points; with `shift`, each from a later one on."""
    draft.view(np.random.default_rng(0).random((48_000 + count, 3), np.float32).tobytes())
    for index in range(count):
        view = {"buffer": 0, "byteOffset": 12 * shift * index, "byteLength": 12 * 48_000}
        _draw(draft, {"bufferView": draft.add("bufferViews", view), "count": 48_000})
    return draft.write("model.glb")


def unstored(draft, count):
    for _ in range(count):
        _draw(draft, {"count": 4_999_998})
    return draft.write("model.glb")


def primitives(draft, count):
    mesh = draft.mesh()
    draft.json["meshes"][mesh]["primitives"] *= 1000
    for _ in range(count):
        draft.node("", mesh=mesh)
    return draft.write("model.glb")


def morphs(draft, count):
    points, faces = ball()
    mesh = draft.mesh(points, faces, targets=[{"POSITION": draft.accessor(points)}])
    for index in range(count):
        draft.node("", mesh=mesh, weights=[index / count])
    return draft.write("model.glb")


def images(draft, count, side=2048, shift=0, format="PNG"):
    """Images of one file, and of views of its bytes; with `shift`, each view is longer."""
    packed = io.BytesIO()
    Image.new("RGBA", (side, side), "red").save(packed, format, lossless=True, method=0)
    data = packed.getvalue()
    (draft.folder / "red").write_bytes(data)
    draft.view(data + bytes(count))
    uvs = {"TEXCOORD_0": draft.accessor(TETRAHEDRON[:, :2])}
    draft.mesh(attributes=uvs)
    [primitive] = draft.json["meshes"][0]["primitives"]
    for index in range(count):
        view = draft.add("bufferViews", {"buffer": 0, "byteLength": len(data) + shift * index})
        image = draft.add("images", {"uri": "red"} if index % 2 else {"bufferView": view})
        surface = {"baseColorTexture": {"index": draft.add("textures", {"source": image})}}
        material = draft.add("materials", {"pbrMetallicRoughness": surface, "alphaMode": "MASK"})
        mesh = draft.add("meshes", {"primitives": [primitive | {"material": material}]})
        draft.node("", mesh=mesh)
    return draft.write("model.glb")


def joints(draft, count):
    """Each node's 64 limits overlap, so it makes 64 joints."""
    limits = [{"linearAxes": [0], "max": index} for index in range(64)]
    joint = {"connectedNode": draft.node("ball", motion={}, collider=BALL), "joint": 0}
    draft.add("physicsJoints", {"limits": limits})
    for _ in range(count):
        draft.node("", joint=joint)
    return draft.write("model.glb")


def _draw(draft, accessor):
    points = draft.add("accessors", {"componentType": 5126, "type": "VEC3", **accessor})
    draft.node("", mesh=draft.add("meshes", {"primitives": [{"attributes": {"POSITION": points}}]}))
