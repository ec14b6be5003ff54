"""Writes meshes that Draco or meshopt has compressed."""

import DracoPy
import meshopt
import numpy as np

DRACO = "KHR_draco_mesh_compression"
MESHOPT = "EXT_meshopt_compression", "KHR_meshopt_compression"


def draco_mesh(draft, points, faces, extra=(), **options):
    """`extra` has the arrays of further attributes, by name. Integers count as normalized."""
    extra = dict(extra)
    ids = {name: 10 + index for index, name in enumerate(extra)}
    generic = {ids[name]: rows for name, rows in extra.items()} or None
    options = {"quantization_bits": 16} | options
    data = DracoPy.encode(points, faces, generic_attributes=generic, **options)
    ids["POSITION"] = DracoPy.decode(data).get_attribute_by_type(0)["unique_id"]

    def accessor(rows, **fields):
        stored = len(draft.binary)
        index = draft.accessor(rows[:1], **fields | {"count": len(rows), "bufferView": None})
        draft.binary = draft.binary[:stored]
        draft.json["bufferViews"].pop()
        return index

    attributes = {
        name: accessor(rows, normalized=rows.dtype.kind != "f" and name != "JOINTS_0")
        for name, rows in (extra | {"POSITION": points}).items()
    }
    primitive = {"attributes": attributes, "indices": accessor(faces.ravel())}
    primitive["extensions"] = {DRACO: {"bufferView": draft.view(data), "attributes": ids}}
    draft.json["extensionsRequired"] = [DRACO]
    return draft.add("meshes", {"primitives": [primitive]})


def repack(draft, accessor, rows, mode, extension=MESHOPT[0], **fields):
    """Make the accessor's view a compressed one of `rows`, in a buffer that does not exist."""
    data = meshopt.encode_gltf_buffer(rows, mode, MESHOPT.index(extension))
    stride = rows.nbytes // len(rows)
    packing = draft.json["bufferViews"][draft.view(data)]
    packing = packing | {"count": len(rows), "byteStride": stride, "mode": mode} | fields
    view = {"buffer": 1, "byteLength": rows.nbytes, "extensions": {extension: packing}}
    view |= {"byteStride": stride} if mode == "ATTRIBUTES" else {}
    draft.json["bufferViews"][-1] = view
    draft.json["accessors"][accessor]["bufferView"] = len(draft.json["bufferViews"]) - 1
    draft.json["extensionsRequired"] = [extension]
    return packing


def meshopt_mesh(draft, points, faces, extension=MESHOPT[0], mode="TRIANGLES"):
    mesh = draft.mesh(np.zeros_like(points), np.zeros_like(faces))
    primitive = draft.json["meshes"][mesh]["primitives"][0]
    repack(draft, primitive["attributes"]["POSITION"], points, "ATTRIBUTES", extension)
    repack(draft, primitive["indices"], faces.ravel(), mode, extension)
    return mesh
