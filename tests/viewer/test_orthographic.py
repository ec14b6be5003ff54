"""The orthographic view, in which a metre is the same number of pixels everywhere."""

import numpy as np
import pytest
from support import floor, near
from sweeps import sweep
from viewer.pixels import BLUE, GREEN, PIXEL, RED, cube, flat_viewer, pixel, place, showing

from drawcall_physics import BoxGeometry, Mesh, SphereGeometry, ValidationError

pytestmark = pytest.mark.usefixtures("opengl")


def sides(pixels):
    return int(pixels.any(axis=0).sum()), int(pixels.any(axis=1).sum())


@pytest.mark.parametrize("distance", [0.6, 10, 300, 20_000])
@pytest.mark.parametrize("moves", ["eye", "cube"])
def test_a_metre_is_fifty_pixels_at_any_distance(space, distance, moves):
    eye, z = (distance, 0) if moves == "eye" else (10, 10 - distance)
    viewer = flat_viewer(space, cube(position=(0, 0, z)), size=(400, 300), eye=(0, 0, eye))

    assert sides(showing(viewer.render())) == (50, 50)
    assert [viewer.pick(x, 150) is not None for x in (174, 175, 224, 225)] == [0, 1, 1, 0]


@sweep(8)
def test_sizes_follow_from_the_height_alone(space, draw):
    size = draw.count(400, 200, 500), draw.count(300, 50, 300)
    height, share, turn = draw(6, 0.01, 1000), draw(1 / 6, 0.1, 0.6), draw.turn()
    block = Mesh(BoxGeometry(), color=RED, scale=share * height, quaternion=turn)
    eye = block.local_to_world((0, 0, draw(10, 1, 5000)))
    viewer = flat_viewer(space, block, size=size, eye=eye, ortho_height=height)
    picture = viewer.render()
    block.visible = False

    # Face on, but turned about the line of sight, so its area is measured, from the sky's green
    # that it takes away. Its rim is blended in linear light, from four samples a pixel.
    green, sky = (
        ((one[..., 1] / 255 + 0.055) / 1.055) ** 2.4 for one in (picture, viewer.render())
    )
    own = green[size[1] // 2, size[0] // 2]
    assert ((sky - green) / (sky - own)).sum() ** 0.5 == near(share * size[1], 0.3)


def test_distance_changes_neither_haze_nor_shadows(earth):
    def picture(eye, target):
        nodes = earth.bodies[0], Mesh(SphereGeometry(1), color=RED, position=(0, 1, 0))
        return flat_viewer(earth, *nodes, eye=eye, target=target).render().astype(int)

    close, far = picture((0, 6, 8), (0, 0, 0)), picture((0, 3000, 4000), (0, 300, 400))

    ground = close[..., 1][close[..., 1] > close[..., 0] - 20]
    assert (ground < 0.8 * np.median(ground)).sum() > 300  # the shadow
    assert (abs(close - far).max(axis=2) > 8).mean() < 0.005


def test_nearer_things_hide_and_tint_the_farther_off_the_axis(space):
    # The green pane is the nearer in depth, but the middle of the red one is nearer to the eye.
    red = Mesh(BoxGeometry(2, 2, 0.01), color=(1, 0, 0, 0.5))
    green = Mesh(BoxGeometry(12, 2, 0.01), color=(0, 1, 0, 0.5), position=(5, 0, 0.5))
    wall = Mesh(BoxGeometry(9, 9, 0.01), color="#000", position=(0, 0, -1))
    decal = Mesh(BoxGeometry(1, 1, 0.01), color=BLUE, position=(-3, 2, -0.998))

    picture = flat_viewer(space, decal, red, green, wall).render()

    assert picture[60, 80, 1] > picture[60, 80, 0] + 20
    assert sides(showing(picture, BLUE)) == (20, 20)


def test_what_is_behind_the_eye_is_neither_drawn_nor_picked(space):
    ahead, behind = cube(GREEN, position=(2, -1, 0)), cube(position=(2, -1, 11))
    viewer = flat_viewer(space, ahead, behind)

    assert place(viewer.render(), GREEN) == near((2, -1), PIXEL / 2)
    hit = viewer.pick(*pixel(2.2, -1.3))
    assert (hit.body, hit.point, hit.distance) == (ahead, near((2.2, -1.3, 0.5)), near(9.5))
    viewer.debug = True
    ahead.dispose()
    assert viewer.render().max() < 125  # no line either


def test_ground_goes_on_beneath_a_low_eye_and_a_ceiling_does_not(gravity):
    ground, ceiling = floor(), floor(position=(0, 3, 0))
    for body, color in (ground, GREEN), (ceiling, RED):
        body.add(Mesh(BoxGeometry(100, 1, 100), color=color, position=(0, -0.5, 0)))
    viewer = flat_viewer(gravity, ground, ceiling, eye=(0, 1, 2), ortho_height=4)

    # The eye's plane cuts the ground at row 93, and the ceiling's underside above the picture.
    assert (viewer.render()[:, 80].argmax(axis=1) == 1).all()
    hit = viewer.pick(80, 119)
    assert (hit.body, hit.point.y) == (ground, near(0))


def test_debug_lines_lie_on_their_colliders(space):
    viewer = flat_viewer(space, cube("#000", position=(3, 2, -50)), debug=True)

    rows, columns = np.nonzero(viewer.render().max(axis=2) > 125)

    assert (columns.min(), rows.min()) == near(pixel(2.5, 2.5), 1)
    assert (columns.max(), rows.max()) == near(pixel(3.5, 1.5), 1)


@pytest.mark.parametrize("size", [0.05, 1, 300])
def test_framing_fits_the_height_and_the_default_camera_keeps_it(space, size):
    balls = [
        Mesh(SphereGeometry(size), color=RED, position=np.multiply(size, (50 + x, 0, z)))
        for x, z in ((-3, 20), (3, -20))
    ]
    unframed = flat_viewer(space, cube(position=(7, 7, 7)), eye=None, target=None)
    assert (unframed.camera.target, unframed.camera.ortho_height) == (near((7, 7, 7)), 6)
    viewer = flat_viewer(space, *balls)

    viewer.camera.frame()

    # They span 8 radii, which fill 82% of a picture that is 4/3 as wide as it is high.
    assert viewer.camera.ortho_height == pytest.approx(8 * size / 0.82 * 3 / 4, rel=1e-3)
    assert place(picture := viewer.render()) == near((0, 0), PIXEL)
    assert np.ptp(np.nonzero(showing(picture))[1]) + 1 == near(0.82 * 160, 2)


def test_none_is_perspective_and_bad_heights_are_refused(space):
    viewer = flat_viewer(space, cube(position=(0, 0, 4.5)))
    for bad, error in (0, ValidationError), (np.inf, ValidationError), ("6", TypeError):
        with pytest.raises(error, match="ortho_height"):
            viewer.camera.ortho_height = bad

    viewer.camera.ortho_height = None

    assert sides(showing(viewer.render()))[0] == near(60 / np.tan(np.radians(20)) / 5, 1)
