"""Files for the tests of glTF."""

import pytest
from formats.gltf_files import PHYSICS, Draft, rewrite

from drawcall_physics import load_gltf, save_gltf


@pytest.fixture
def draft(tmp_path):
    """A file to fill in, in a folder of its own."""
    (tmp_path / "model").mkdir()
    return Draft(tmp_path / "model")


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
