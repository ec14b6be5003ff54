"""Alpha and depth of textures, on the way into a file, out of one, and onto the screen."""

import json

import numpy as np
import pytest
from formats.gltf_files import TETRAHEDRON
from PIL import Image
from support import near

from drawcall_physics import BoxGeometry, Mesh, PhysicsWarning, load_gltf, save_gltf
from drawcall_physics.viewer import save_image

LEAF = np.array([[(0, 200, 0, 255), (0, 200, 0, 0)]], np.uint8)
DARK = np.full((2, 2), 0x2880, np.uint16)  # 40 in 8 bits


def saved(texture, folder, **options):
    """The file's alphaMode, and the mesh that it gives back."""
    path = folder / "leaf.gltf"
    save_gltf(Mesh(BoxGeometry(), name="leaf", texture=texture, **options), path)
    [material] = json.loads(path.read_text())["materials"]
    return material.get("alphaMode"), load_gltf(path).find("leaf")


@pytest.mark.parametrize("form", ["array", "png", "tga", "palette png"])
def test_a_cut_out_stays_one(tmp_path, form):
    texture, image = tmp_path / f"leaf.{form[-3:]}", Image.fromarray(LEAF)
    if form != "array":
        (image.quantize() if form == "palette png" else image).save(texture)

    mode, mesh = saved(LEAF if form == "array" else texture, tmp_path)

    assert (mode, mesh.color) == ("MASK", None)
    assert mesh.texture[..., 3].tolist() == [[255, 0]]


def test_an_opaque_texture_is_no_mask_and_a_see_through_colour_blends(tmp_path):
    assert saved(LEAF[:, :1], tmp_path)[0] is None
    assert saved(LEAF[..., :3], tmp_path)[0] is None
    assert saved(LEAF, tmp_path, color=(1, 1, 1, 0.5))[0] == "BLEND"


@pytest.mark.parametrize(
    ("factor", "cutoff", "solid"),
    [(1, None, 2), (1, 0.3, 3), (1, 0.9, 1), (0.7, None, 1), (0.4, None, 0), (1, 0, 4), (1, 2, 0)],
)
def test_a_mask_is_cut_where_its_material_says(draft, factor, cutoff, solid):
    pixels = np.full((1, 4, 4), 255, np.uint8)
    pixels[0, :, 3] = 0, 100, 160, 255
    Image.fromarray(pixels).save(draft.folder / "leaf.png")
    texture = draft.add("textures", {"source": draft.add("images", {"uri": "leaf.png"})})
    surface = {"baseColorTexture": {"index": texture}, "baseColorFactor": (1, 1, 1, factor)}
    material = {"pbrMetallicRoughness": surface, "alphaMode": "MASK", "alphaCutoff": cutoff}
    uvs = {"TEXCOORD_0": draft.accessor(TETRAHEDRON[:, :2])}
    draft.node("leaf", mesh=draft.mesh(attributes=uvs, material=draft.add("materials", material)))

    mesh = load_gltf(draft.write()).find("leaf")

    drawn = np.asarray(Image.fromarray(mesh.texture).convert("RGBA"))[0, :, 3] >= 128
    assert (drawn * mesh.color[3]).tolist() == [0] * (4 - solid) + [1] * solid


@pytest.mark.parametrize("suffix", ["png", "tiff", "pgm"])
def test_16_bit_grey_is_saved_and_drawn_as_in_8_bits(opengl, tmp_path, suffix):
    def picture(texture):
        save_image(Mesh(BoxGeometry(), texture=texture), tmp_path / "out.png", size=(32, 32))
        return np.asarray(Image.open(tmp_path / "out.png"), int)

    Image.fromarray(DARK).save(path := tmp_path / f"dark.{suffix}")
    shallow = np.full((2, 2, 3), 40, np.uint8)

    assert np.array_equal(saved(path, tmp_path)[1].texture, shallow)
    assert picture(path) == near(picture(shallow), 0)


def test_16_bit_grey_keeps_its_transparent_shade(tmp_path):
    Image.fromarray(np.uint16([[0x2880, 0x2881]])).save(tmp_path / "a.png", transparency=0x2881)

    texture = saved(tmp_path / "a.png", tmp_path)[1].texture

    assert texture.tolist() == [[[40, 40, 40, 255], [40, 40, 40, 0]]]


def test_a_texture_taller_than_one_strip_comes_back_whole(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (1100, 1000, 3), np.uint8)

    assert np.array_equal(saved(pixels, tmp_path)[1].texture, pixels)


def test_a_texture_that_pillow_refuses_is_left_out(opengl, tmp_path):
    (tmp_path / "vast.pgm").write_bytes(b"P5 60000 60000 255 ")
    mesh = Mesh(BoxGeometry(), texture=tmp_path / "vast.pgm")

    with pytest.warns(PhysicsWarning, match="vast.pgm"):
        save_image(mesh, tmp_path / "out.png", size=(8, 8))
    with pytest.warns(PhysicsWarning, match="texture.*left out"):
        save_gltf(mesh, tmp_path / "out.glb")
