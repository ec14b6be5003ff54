"""Files for the tests of formats."""

import pytest
from formats.gltf_files import PHYSICS, Draft, rewrite

from drawcall_physics import load_geometry, load_gltf, save_gltf


@pytest.fixture
def draft(tmp_path):
    """A file to fill in, in a folder of its own."""
    (tmp_path / "model").mkdir()
    return Draft(tmp_path / "model")


@pytest.fixture
def load(tmp_path):
    """Writes a mesh file, and gives its geometry."""

    def write_and_load(extension, content, **options):
        path = tmp_path / f"modèle 1.{extension}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_geometry(path, **options)

    return write_and_load


@pytest.fixture
def file(tmp_path):
    return tmp_path / "scene.glb"


@pytest.fixture(params=["whole", "draft alone"])
def reload(request, file, make_world):
    """Saves a scene, and gives it back with the new world that it is loaded into.

    The second time, the file lacks our own list of its nodes, as it does to other programs.
    """

    def saved_and_loaded(scene):
        save_gltf(scene, file)
        if request.param == "draft alone":
            rewrite(file, lambda root: root["extensions"][PHYSICS].pop("extras"))
        world = make_world()
        return load_gltf(file, world=world), world

    return saved_and_loaded
