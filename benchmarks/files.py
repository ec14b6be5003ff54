"""Reading mesh files, beside trimesh: `python -m benchmarks.files --help`.

Each load runs in a fresh process, and the two readers take turns. trimesh is asked to merge no
vertices and read no materials, which is its quickest way. A GLB is loaded both as one geometry and
as a scene. The flat faces of a scene's mesh without normals are made when its arrays are first
read, so one row times that too.
"""

import argparse
import json
import math
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

_READERS = {  # the imports, the load, and the number of its triangles
    "load_geometry": (
        "from drawcall_physics import load_geometry",
        "load_geometry(path)",
        "len(loaded.indices)",
    ),
    "load_gltf": (
        "from drawcall_physics import load_gltf",
        "load_gltf(path)",
        "len(loaded.find('hills').geometry.indices)",
    ),
    "load_gltf, vertices, indices": (
        "from drawcall_physics import load_gltf",
        "(geometry := load_gltf(path).find('hills').geometry).vertices, geometry.indices",
        "len(loaded[1])",
    ),
    "trimesh": (
        "import collada, trimesh",
        "trimesh.load_scene(path, process=False, skip_materials=True)",
        "sum(len(mesh.faces) for mesh in loaded.geometry.values())",
    ),
}
_CALLS = {  # other files have only load_geometry
    "plain.glb": ("load_geometry", "load_gltf", "load_gltf, vertices, indices"),
    "textured.glb": ("load_geometry", "load_gltf"),
}
_MOST_FLAT_FACES = 7_500_000  # each takes 6.5 of the 50 million rows that a file may have
_LOAD = """
import json, re, sys, time
{}
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
path, before, start = sys.argv[1], peak(), time.process_time()
loaded = {}
print(json.dumps([time.process_time() - start, peak() - before, {}]))
"""
_PLY = """ply
format {} 1.0
element vertex {}
property float x
property float y
property float z
element face {}
property list uchar int vertex_indices
end_header
"""
_COLLADA = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_geometries><geometry id="hills"><mesh>|<vertices id="vertices">
<input semantic="POSITION" source="#points"/></vertices><triangles count="{}">
<input semantic="VERTEX" source="#vertices" offset="0"/>
<input semantic="NORMAL" source="#normals" offset="1"/><p>|</p></triangles>
</mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="scene">
<node><instance_geometry url="#hills"/></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>"""
_SOURCE = """<source id="{0}"><float_array id="{0}-array" count="{1}">|</float_array>
<technique_common><accessor source="#{0}-array" count="{2}" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>"""
_XYZ = "%.6f %.6f %.6f"


class Hills:
    """A square of terrain, which writes itself in each format."""

    def __init__(self, triangles: int) -> None:
        side = math.ceil(math.sqrt(triangles / 2)) + 1
        self.uvs = np.indices((side, side)).reshape(2, -1).T / side
        x, z = 100 * self.uvs.T - 50
        self.points = np.column_stack((x, np.sin(x) + np.sin(z), z))
        slopes = np.column_stack((-np.cos(x), np.ones_like(x), -np.cos(z)))
        self.normals = slopes / np.linalg.norm(slopes, axis=1, keepdims=True)
        firsts = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
        self.quads = firsts + (0, 1, side + 1, side)
        self.triangles = self.quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)

    def plain_obj(self, file: BinaryIO) -> None:
        _write(file, f"v {_XYZ}\n", self.points)
        _write(file, "f %d %d %d\n", self.triangles + 1)

    def quads_obj(self, file: BinaryIO) -> None:
        _write(file, f"v {_XYZ}\n", self.points)
        _write(file, "f %d %d %d %d\n", self.quads + 1)

    def textured_obj(self, file: BinaryIO) -> None:
        _write(file, f"v {_XYZ}\n", self.points)
        _write(file, "vt %.6f %.6f\n", self.uvs)
        _write(file, f"vn {_XYZ}\n", self.normals)
        _write(file, "f" + " %d/%d/%d" * 3 + "\n", self.triangles.repeat(3, axis=1) + 1)

    def binary_stl(self, file: BinaryIO) -> None:
        facets = np.zeros(len(self.triangles), "(3,)<f4, (3,3)<f4, <u2")
        facets["f0"], facets["f1"] = self.normals[self.triangles[:, 0]], self.points[self.triangles]
        file.write(bytes(80) + len(facets).to_bytes(4, "little") + facets.tobytes())

    def ascii_stl(self, file: BinaryIO) -> None:
        corners = f"vertex {_XYZ}\n" * 3
        rows = self.normals[self.triangles[:, 0]], self.points[self.triangles].reshape(-1, 9)
        file.write(b"solid hills\n")
        facet = f"facet normal {_XYZ}\nouter loop\n{corners}endloop\nendfacet\n"
        _write(file, facet, np.hstack(rows))
        file.write(b"endsolid hills\n")

    def binary_ply(self, file: BinaryIO) -> None:
        faces = np.zeros(len(self.triangles), [("size", "u1"), ("corners", "<i4", 3)])
        faces["size"], faces["corners"] = 3, self.triangles
        file.write(_PLY.format("binary_little_endian", len(self.points), len(faces)).encode())
        file.write(self.points.astype("<f4").tobytes() + faces.tobytes())

    def ascii_ply(self, file: BinaryIO) -> None:
        file.write(_PLY.format("ascii", len(self.points), len(self.triangles)).encode())
        _write(file, f"{_XYZ}\n", self.points)
        _write(file, "3 %d %d %d\n", self.triangles)

    def shaded_dae(self, file: BinaryIO) -> None:
        head, middle, tail = _COLLADA.format(len(self.triangles)).encode().split(b"|")
        file.write(head)
        for name, rows in ("points", self.points), ("normals", self.normals):
            opening, closing = _SOURCE.format(name, rows.size, len(rows)).encode().split(b"|")
            file.write(opening)
            _write(file, f"{_XYZ} ", rows)
            file.write(closing)
        file.write(middle)
        _write(file, "%d " * 6, self.triangles.repeat(2, axis=1))
        file.write(tail)

    def plain_glb(self, file: BinaryIO) -> None:
        _write_glb(file, self.triangles, POSITION=self.points)

    def textured_glb(self, file: BinaryIO) -> None:
        _write_glb(
            file, self.triangles, POSITION=self.points, NORMAL=self.normals, TEXCOORD_0=self.uvs
        )


_FILES: dict[str, Callable[[Hills, BinaryIO], None]] = {
    name.replace("_", "."): write for name, write in vars(Hills).items() if name[0] != "_"
}


def _write(file: BinaryIO, row_format: str, rows: Any) -> None:
    for start in range(0, len(rows), 10_000):
        part = rows[start : start + 10_000]
        file.write((row_format * len(part) % tuple(part.ravel().tolist())).encode())


def _write_glb(file: BinaryIO, triangles: Any, **attributes: Any) -> None:
    arrays = [
        *(rows.astype("<f4") for rows in attributes.values()),
        triangles.astype("<u4").ravel(),
    ]
    views, accessors, size = [], [], 0
    for index, rows in enumerate(arrays):
        views.append({"buffer": 0, "byteOffset": size, "byteLength": rows.nbytes})
        kind, code = ("SCALAR", 5125) if rows.ndim == 1 else (f"VEC{rows.shape[1]}", 5126)
        accessors.append(
            {"bufferView": index, "componentType": code, "count": len(rows), "type": kind}
        )
        size += rows.nbytes
    accessors[0].update(min=arrays[0].min(axis=0).tolist(), max=arrays[0].max(axis=0).tolist())
    numbers = {name: index for index, name in enumerate(attributes)}
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "hills", "mesh": 0}],
        "meshes": [{"primitives": [{"attributes": numbers, "indices": len(numbers)}]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": size}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    file.write(struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + size, len(text), b"JSON"))
    file.write(text + struct.pack("<I4s", size, b"BIN"))
    file.writelines(rows.tobytes() for rows in arrays)


def _load(reader: str, path: Path, triangles: int) -> tuple[float, float]:
    """Seconds of processor time, and the megabytes that it adds at its peak."""
    command = [sys.executable, "-c", _LOAD.format(*_READERS[reader]), path]
    seconds, memory, count = json.loads(subprocess.check_output(command))
    if count != triangles:
        sys.exit(f"{reader} read {count} of the {triangles} triangles in {path.name}")
    return seconds, memory / 1e6


def main() -> None:
    """Print the table as Markdown."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.files", description=__doc__)
    parser.add_argument("--triangles", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="the best is shown (default: 3)")
    parser.add_argument("--files", nargs="+", choices=_FILES, default=list(_FILES))
    options = parser.parse_args()
    hills = Hills(options.triangles)
    print("| File | Call | Size | Time | Over trimesh's | Memory | Over trimesh's |")
    print("|-|-|-|-|-|-|-|")
    for name in options.files:
        ours = _CALLS.get(name, ("load_geometry",))
        if name == "plain.glb" and options.triangles > _MOST_FLAT_FACES:
            print(f"load_gltf is not timed on {name}, which is past its limits", file=sys.stderr)
            ours = ours[:1]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            with path.open("wb") as file:
                _FILES[name](hills, file)
            runs = [
                [_load(reader, path, len(hills.triangles)) for reader in (*ours, "trimesh")]
                for _ in range(options.repeats)
            ]
            *bests, (their_seconds, their_memory) = np.min(runs, axis=0)
            for call, (seconds, memory) in zip(ours, bests, strict=True):
                print(
                    f"| `{name}` | `{call}` | {path.stat().st_size / 1e6:.0f} MB | {seconds:.3f} s "
                    f"| {seconds / their_seconds:.2f} | {memory:.0f} MB "
                    f"| {memory / their_memory:.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
