"""render(), the notebook's picture, and the layers of the debug overlay."""

import io

import numpy as np
import pytest
from PIL import Image
from support import box, near, zone
from viewer.pixels import FLAT, GREEN, PIXEL, SCALE, cube, flat_viewer, place

from drawcall_physics import Scene, SphericalJoint, ValidationError, Vehicle
from drawcall_physics.viewer import Viewer, save_image

pytestmark = pytest.mark.usefixtures("opengl")


def test_it_is_rows_of_bytes_from_the_top_and_steps_nothing(gravity):
    body = cube(position=(-2, 1.5, 0))
    viewer = flat_viewer(gravity, body)
    viewer.status = "Text that is left out"

    picture = viewer.render()

    assert (picture.shape, picture.dtype) == ((120, 160, 3), np.uint8)
    assert place(picture) == near((-2, 1.5), PIXEL / 2)
    assert picture[:15].min() > 100  # only sky, where the window has a dark card
    body.position = 1, -1, 0  # which a prepared body would refuse
    assert place(viewer.render()) == near((1, -1), PIXEL / 2)


def test_notebook_and_file_get_the_same_picture(space, tmp_path):
    scene = Scene().add(cube(position=(1, 1, 0)))
    viewer = Viewer(scene, space, **FLAT, debug={"colliders"})
    save_image(scene, tmp_path / "a.png", **FLAT, debug={"colliders"})

    for source in io.BytesIO(viewer._repr_png_()), tmp_path / "a.png":
        with Image.open(source, formats=["PNG"]) as image:
            assert np.array_equal(image, viewer.render())


def test_selected_body_alone_is_highlighted_through_edits(space):
    left, right = cube(position=(-2, 0, 0)), cube(position=(2, 0, 0))
    viewer = flat_viewer(space, left, right)

    viewer.selected = left
    assert place(viewer.render()) == near((2, 0), PIXEL)
    left.children[0].color = GREEN
    red, green, blue = viewer.render()[60, 40].astype(int)
    assert min(green, blue) > red + 60
    viewer.selected = None
    assert place(viewer.render(), GREEN) == near((-2, 0), PIXEL)


def test_followed_node_is_in_the_middle_with_no_window(space):
    body = cube(velocity=(10, 5, 0))
    viewer = flat_viewer(space, body)
    viewer.camera.follow(body)
    for _ in range(2):
        space.step(100)
        assert viewer.pick(80, 60).body is body
        assert place(viewer.render()) == near((0, 0), PIXEL / 2)


# Where each layer has lines: the left and the right end (m).
LAYERS = {
    "triggers": (-6.5, -5.5),
    "contacts": (-4.5, -3.5),
    "joints": (-2, -2),
    "velocities": (0, 1),
    "centers_of_mass": (-4, 4),
    "colliders": (-4.5, 5),
    "wheels": (3.2, 4.8),
}


@pytest.fixture
def shown(make_world):
    """A viewer of nothing but the lines, and a function that says how far they reach."""
    world = make_world(gravity=(0, 0, 0), fixed_delta=1e-4)
    zone(1, position=(-6, 0, 0))
    box(position=(-4, 0.499, 0)), box(position=(-4, -0.5, 0), type="static")
    SphericalJoint(None, box(position=(-2, 0, 0)), position=(-2, 0, 0))
    box(velocity=(10, 0, 0))
    Vehicle("hatchback", position=(4, 0, 0))
    world.step()
    viewer = flat_viewer(world, size=(320, 120))

    def reach():
        columns = np.nonzero(viewer.render().max(axis=2) > 125)[1]  # the sky is dimmed
        return tuple((np.array((columns.min(), columns.max() + 1)) - 160) / SCALE)

    return viewer, reach


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_shows_its_lines_and_no_others(shown, layer):
    viewer, reach = shown
    viewer.debug = {layer}

    assert viewer.debug == {layer}
    assert reach() == near(LAYERS[layer], 0.25)  # a joint's axes and a centre's cross have a size


def test_true_is_four_layers_and_the_empty_set_is_none(shown):
    viewer, _ = shown

    def picture(debug):
        viewer.debug = debug
        return viewer.render()

    assert np.array_equal(picture(True), picture(["colliders", "triggers", "contacts", "joints"]))
    assert not np.array_equal(picture(True), picture(set(LAYERS)))
    assert np.array_equal(picture(set()), picture(False))


def test_unknown_layer_is_refused_and_changes_nothing(space):
    viewer = flat_viewer(space, cube(), debug=True)
    with pytest.raises(ValidationError, match=r"unknown layer 'forces'.*velocities"):
        viewer.debug = {"colliders", "forces"}
    assert viewer.debug is True
    assert viewer.render().mean() < 125  # dimmed
