"""glTF files as people have them, and where their URIs may lead."""

import base64
import codecs
import http.server
import json
import threading
from urllib.parse import quote

import pytest
from formats.gltf_files import TETRAHEDRON
from measures import volume

from drawcall_physics import FormatError, PhysicsWarning, load_geometry, load_gltf


@pytest.fixture
def model(draft):
    """A draft that draws a tetrahedron."""
    draft.node("Kiste ä", mesh=draft.mesh())
    return draft


def loads(path, **options):
    return volume(load_gltf(path, **options).find("Kiste ä").geometry) == pytest.approx(1 / 6)


def put(path, data):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)


def add_picture(draft, uri):
    texture = draft.add("textures", {"source": draft.add("images", {"uri": uri})})
    surface = {"pbrMetallicRoughness": {"baseColorTexture": {"index": texture}}}
    uvs = {"TEXCOORD_0": draft.accessor(TETRAHEDRON[:, :2])}
    mesh = draft.mesh(attributes=uvs, material=draft.add("materials", surface))
    draft.node("picture", mesh=mesh)


HABITS = {
    "byte-order mark": lambda data: codecs.BOM_UTF8 + data,
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "escaped accents": lambda data: json.dumps(json.loads(data)).encode(),
    "whole numbers as floats": lambda data: json.dumps(json.loads(data, parse_int=float)).encode(),
    "null for absent": lambda data: data.replace(b'"mesh": 0', b'"mesh": 0, "children": null'),
}


@pytest.mark.parametrize("habit", HABITS.values(), ids=HABITS)
def test_text_loads_however_it_was_saved(model, habit):
    path = model.write()
    path.write_bytes(habit(path.read_bytes()))

    assert loads(path)


@pytest.mark.parametrize("name", ["LEVEL.GLTF", "LEVEL.GLB", "château 100%.Glb"])
def test_any_spelling_of_the_name(model, name):
    assert loads(str(model.write(name)))
    assert volume(load_geometry(model.write(name))) == pytest.approx(1 / 6)


@pytest.mark.parametrize(("kind", "called"), [("a.glb", "b.gltf"), ("a.gltf", "b.glb")])
def test_the_content_tells_the_container(model, kind, called):
    assert loads(model.write(kind).rename(model.folder / called))


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        ("my%20data.bin", "my data.bin"),
        ("my data.bin", "my data.bin"),
        ("100%25.bin", "100%.bin"),
        ("100%.bin", "100%.bin"),
        ("données.bin", "données.bin"),
        ("donn%C3%A9es.bin", "données.bin"),
        ("donne%CC%81es.bin", "donne\u0301es.bin"),
        ("parts\\data.BIN", "parts/data.BIN"),
        (".\\parts%5Cdata.bin", "parts/data.bin"),
        ("../model/data.bin", "data.bin"),
    ],
)
def test_a_buffer_is_found_however_its_path_is_spelled(model, uri, name):
    put(model.folder / name, model.binary)

    assert loads(model.write(uri=uri))


def test_buffers_are_beside_the_model_whatever_the_working_folder(model, tmp_path, monkeypatch):
    put(model.folder / "data.bin", model.binary)
    model.write(uri="data.bin")
    monkeypatch.chdir(tmp_path)

    assert loads("model/scene.gltf")


DATA_URIS = {
    "octet-stream": lambda data: b"data:application/octet-stream;base64," + base64.b64encode(data),
    "no type, no padding": lambda data: b"DATA:;BASE64," + base64.b64encode(data).rstrip(b"="),
    "wrapped": lambda data: b"data:;base64," + base64.encodebytes(data),
    "percent-encoded": lambda data: b"data:," + quote(data).encode(),
}


@pytest.mark.parametrize("encode", DATA_URIS.values(), ids=DATA_URIS)
def test_data_uris(model, encode):
    model.binary += b"\0"  # so that base64 needs padding

    assert loads(model.write(uri=encode(model.binary).decode()))


def test_required_lights_and_empty_extensions_are_no_obstacle(model):
    del model.json["extensions"]
    model.json["extensionsUsed"] = ["KHR_physics_rigid_bodies", "KHR_lights_punctual"]
    model.json["extensionsRequired"] = ["KHR_lights_punctual"]

    assert loads(model.write())


@pytest.mark.parametrize(("content", "reason"), [(None, "missing"), (b"<html>", "no PNG")])
def test_a_texture_that_cannot_be_read_is_left_out(model, content, reason):
    add_picture(model, "wood.png")
    if content:
        put(model.folder / "wood.png", content)

    with pytest.warns(PhysicsWarning, match=rf"left out: images\[0\].*{reason}"):
        assert load_gltf(model.write()).find("picture").texture is None


@pytest.mark.parametrize(
    "uri",
    ["../data.bin", "..\\data.bin", "%2e%2e%2fdata.bin", "a/../../data.bin", "{}", "link.bin"],
)
def test_a_buffer_outside_the_folder_is_read_only_if_allowed(model, tmp_path, uri):
    outside = tmp_path / "data.bin"
    put(outside, model.binary)
    if uri == "link.bin":
        (model.folder / uri).symlink_to(outside)
    path = model.write(uri=uri.format(outside))

    for load in (load_gltf, load_geometry):
        with pytest.raises(FormatError, match=r"buffers\[0\]\.uri.*outside.*allow_outside_folder"):
            load(path)
    assert loads(path, allow_outside_folder=True)


def test_a_neighbour_whose_name_starts_alike_is_outside(model, tmp_path):
    put(tmp_path / "model 2" / "data.bin", model.binary)

    with pytest.raises(FormatError, match="outside"):
        load_gltf(model.write(uri="../model 2/data.bin"))


def test_a_folder_that_is_reached_by_a_link_is_still_home(model, tmp_path):
    put(model.folder / "data.bin", model.binary)
    (tmp_path / "shortcut").symlink_to(model.folder)

    assert loads(tmp_path / "shortcut" / model.write(uri="data.bin").name)


def test_an_image_outside_the_folder_is_left_out(model):
    add_picture(model, "../wood.png")

    with pytest.warns(PhysicsWarning, match=r"images\[0\].*outside"):
        assert load_gltf(model.write()).find("picture").texture is None


@pytest.fixture
def server():
    """The address of a web server of the test's own, and the connections that it has had."""
    visits = []
    with http.server.HTTPServer(("127.0.0.1", 0), lambda *visit: visits.append(visit)) as listener:
        thread = threading.Thread(target=listener.serve_forever, args=(0.01,))
        thread.start()
        yield f"127.0.0.1:{listener.server_port}", visits
        listener.shutdown()
        thread.join()


@pytest.mark.parametrize("allowed", [False, True])
@pytest.mark.parametrize("scheme", ["http://", "HTTPS://", "ftp://", "//", "\\\\", "http%3A//"])
def test_an_address_is_never_fetched(model, server, scheme, allowed):
    address, visits = server
    uri = f"{scheme}{address}/data"
    add_picture(model, uri)

    with pytest.raises(FormatError, match=r"buffers\[0\]\.uri.*never fetched"):
        load_gltf(model.write(uri=uri), allow_outside_folder=allowed)
    with pytest.warns(PhysicsWarning, match=r"images\[0\].*never fetched"):
        load_gltf(model.write(), allow_outside_folder=allowed)
    assert visits == []
