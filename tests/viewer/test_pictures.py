"""Offscreen pictures on real OpenGL. Where things must appear follows from a pinhole camera."""

import math

import numpy as np
import pytest
from formats.figures import Figure, snake
from gauntlet.cars import lorry, scaled
from PIL import Image
from support import X, Z, box, floor, near, settle, turn, zone
from viewer.pixels import BLUE, GREEN, RED, showing

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CapsuleCollider,
    Character,
    Group,
    Mesh,
    MeshGeometry,
    PhysicsWarning,
    Pose,
    RigidBody,
    Scene,
    SphereCollider,
    SphereGeometry,
    Vehicle,
    Water,
    load_ragdoll,
)
from drawcall_physics.viewer import save_image

WIDTH, HEIGHT = 160, 120
FOCAL_LENGTH = HEIGHT / 2 / math.tan(math.radians(20))  # pixels, for a view of 40°
SCALE = FOCAL_LENGTH / 10  # pixels per metre, at the default distance


@pytest.fixture
def draw(opengl, tmp_path):
    """Gives a picture as rows of RGB. By default it looks at the origin from 10 m along +Z."""

    def draw(*nodes, **options):
        scene = nodes[0] if len(nodes) == 1 else Scene().add(*nodes)
        options = {"size": (WIDTH, HEIGHT), "eye": (0, 0, 10), "target": (0, 0, 0)} | options
        save_image(scene, tmp_path / "picture.png", **options)
        with Image.open(tmp_path / "picture.png") as image:
            assert (image.format, image.mode, image.size) == ("PNG", "RGB", options["size"])
            return np.asarray(image, int)

    return draw


def card(width=1, height=1, color=RED, **options):
    """A thin box that faces the camera."""
    return Mesh(BoxGeometry(width, height, 0.001), color=color, **options)


def differing(picture, other):
    return np.abs(picture - other).max(axis=2) > 20


def extent(pixels):
    """The left, bottom, right and top of these pixels, in metres of the plane z = 0."""
    rows, columns = np.nonzero(pixels[::-1])
    edges = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    return tuple((np.array(edges) - (WIDTH / 2, HEIGHT / 2) * 2) / SCALE)


def spans(*edges, pixels=1):
    return near(edges, pixels / SCALE)


def at(picture, x, y):
    """The colour at a point of the plane z = 0."""
    return picture[int(HEIGHT / 2 - y * SCALE), int(WIDTH / 2 + x * SCALE)]


def test_meshes_appear_where_perspective_puts_them(draw):
    picture = draw(
        card(2, 1, RED, position=(-3, 2, 0)),
        card(1, 1, GREEN, position=(1, -1, 5)),  # at half the distance, so twice as large
        card(4, 4, BLUE, position=(4, 4, -10)),
    )

    assert extent(showing(picture, RED)) == spans(-4, 1.5, -2, 2.5)
    assert extent(showing(picture, GREEN)) == spans(1, -3, 3, -1)
    assert extent(showing(picture, BLUE)) == spans(1, 1, 3, 3)


def test_ragdoll_shows_its_capsules_where_it_is_posed(void, draw, tmp_path):
    ragdoll = load_ragdoll(Figure(tmp_path, snake(3, 0.05)).write())
    ragdoll.scale = 5
    void.step()
    ragdoll.set_pose(ragdoll.get_skin_matrices() @ Pose((-2, 1, 0)).matrix)

    picture = draw(ragdoll)

    assert extent(differing(picture, draw(Scene()))) == spans(-2, 0.75, 1, 1.25)


@pytest.mark.parametrize("mirror", [1, -1])
def test_parents_move_turn_and_scale_a_mesh(draw, mirror):
    arm = Group(position=(1, -2, 0), quaternion=turn(Z, math.pi / 2), scale=(2, mirror, 1))

    picture = draw(arm.add(card(position=(1, 2, 0))))

    x = 1 - 2 * mirror
    assert extent(showing(picture, RED)) == spans(x - 0.5, -1, x + 0.5, 1)


@pytest.mark.parametrize("order", [1, -1])
def test_nearer_mesh_hides_the_farther(draw, order):
    picture = draw(*[card(1, 1, RED), card(4, 4, GREEN, position=(0, 0, -0.1))][::order])

    assert extent(showing(picture, RED)) == spans(-0.5, -0.5, 0.5, 0.5)


@pytest.mark.parametrize("order", [1, -1])
def test_transparent_meshes_blend_from_back_to_front(draw, order):
    panes = [card(color=(1, 0, 0, 0.5), position=(0, 0, 1)), card(color=(0, 1, 0, 0.5))]

    red, green, blue = at(draw(*panes[::order], card(4, 4, "#000", position=(0, 0, -1))), 0, 0)

    assert red > green + 20 > blue + 60  # half of the first shows, and a quarter of the second


def test_body_is_drawn_between_its_last_two_steps(draw, make_world):
    world = make_world(gravity=(0, 0, 0), fixed_delta=0.1)
    body = box(velocity=(20, 0, 0)).add(card())
    world.update(0.125)

    picture = draw(body)

    assert body.position.x == near(2)
    assert extent(showing(picture, RED)) == spans(0, -0.5, 1, 0.5)
    assert world.step_count == 1


def test_hidden_branch_is_not_drawn(draw):
    assert not showing(draw(Group(visible=False).add(card()), card(color=GREEN)), RED).any()


def test_shadows_fall_along_the_suns_rays(draw):
    def shadow_of_ball(height):
        ball = Mesh(SphereGeometry(0.5), color=RED, position=(-2, 1, height))
        wall = card(7.9, 7.9, GREEN)
        lit, shaded = draw(wall), draw(wall, ball)
        # The ball's smoothed rim is a darker green too, but it has red in it.
        dark = (shaded[..., 1] < lit[..., 1] - 20) & (shaded[..., 0] <= lit[..., 0])
        assert dark.sum() > 0.5 * math.pi * (0.5 * SCALE) ** 2
        left, bottom, right, top = extent(dark)
        return np.array(((left + right) / 2 + 2, (bottom + top) / 2 - 1))

    low, high = shadow_of_ball(1), shadow_of_ball(1.4)

    assert low[1] < -0.5  # the sun is in the sky
    assert high == near(1.4 * low, 2 / SCALE)


def test_slanted_edges_are_smoothed(draw):
    picture = draw(card(40, 40, "#000", position=(0, 0, -1)), card(4, 4, quaternion=turn(Z, 0.3)))

    red = picture[..., 0]
    partly = (red > at(red, 4, 0) + 20) & (red < at(red, 0, 0) - 10)
    assert partly.sum() > 0.5 * 16 * SCALE  # half of its outline


@pytest.mark.parametrize("from_file", [False, True])
def test_texture_is_upright(draw, tmp_path, from_file):
    texture = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (0, 0, 0)]], np.uint8)
    if from_file:
        Image.fromarray(texture).save(texture := tmp_path / "texture.png")

    picture = draw(card(4, 4, None, texture=texture))

    assert extent(showing(picture, RED)) == spans(-2, 0, 0, 2)
    assert extent(showing(picture, GREEN)) == spans(0, 0, 2, 2)
    assert extent(showing(picture, BLUE)) == spans(-2, -2, 0, 0)


def test_unreadable_texture_is_left_out_with_a_warning(draw):
    with pytest.warns(PhysicsWarning, match="missing.png"):
        picture = draw(card(texture="missing.png"))

    assert extent(showing(picture, RED)) == spans(-0.5, -0.5, 0.5, 0.5)


@pytest.mark.parametrize("winding", [(0, 1, 2), (2, 1, 0)])
def test_open_mesh_shows_from_both_sides(draw, winding):
    triangle = MeshGeometry([(0, 0, 0), (3, 0, 0), (0, 2, 0)], [winding])

    assert showing(draw(Mesh(triangle, color=RED)), RED).sum() == pytest.approx(3 * SCALE**2, 0.06)


def test_uncoloured_bodies_get_colours_that_tell_them_apart(draw, space):
    places = range(-3, 4)

    picture = draw(*(box(position=(x, 0, 0)).add(card(color=None)) for x in places))

    colors = [at(picture, x, 0) for x in places]
    assert all(np.ptp(color) > 50 for color in colors)
    assert len({tuple(color // 24) for color in colors}) == len(places)


@pytest.mark.parametrize(
    ("collider", "half_width", "half_height"),
    [
        (lambda: BoxCollider((4, 2, 0.01)), 2, 1),
        (lambda: SphereCollider(1), 1, 1),
        (lambda: CapsuleCollider(0.5, 3), 0.5, 2),
    ],
    ids=["box", "sphere", "capsule"],
)
def test_body_with_no_mesh_is_drawn_by_its_colliders(
    draw, space, maybe_prepare, collider, half_width, half_height
):
    body = RigidBody().add(collider())
    maybe_prepare()

    drawn = differing(draw(body), draw(Scene()))

    assert extent(drawn) == spans(-half_width, -half_height, half_width, half_height, pixels=1.2)


def test_body_with_a_mesh_is_not_drawn_by_its_colliders(draw, space):
    drawn = differing(draw(box((4, 4, 4)).add(card())), draw(Scene()))

    assert extent(drawn) == spans(-0.5, -0.5, 0.5, 0.5)


@pytest.mark.parametrize("is_bounded", [False, True])
def test_bare_water_tints_what_is_in_it(draw, space, is_bounded):
    water, sunken = Water(quaternion=turn(X, math.pi / 2)), card(position=(0, 0, -0.5))
    if is_bounded:
        water.add(BoxCollider((3, 1, 3), position=(0, -0.5, 0)))
    scene = Scene().add(water, sunken)
    wet = draw(scene)
    water.set_enabled(False)
    (red, _, blue), (dry_red, _, dry_blue) = (at(one, 0, 0)[:3] for one in (wet, draw(scene)))
    assert (red < dry_red - 40, blue > dry_blue + 40) == (True, True)


def test_bare_character_is_a_capsule_on_its_feet(draw, space):
    drawn = differing(draw(Character(radius=0.4, height=2)), draw(Scene()))

    assert extent(drawn) == spans(-0.4, 0, 0.4, 2, pixels=1.2)


@pytest.mark.parametrize("definition", ["hatchback", scaled(lorry(8), 0.5)], ids=["4", "16"])
def test_bare_vehicle_has_wheels(draw, gravity, definition):
    car = Vehicle(definition)
    radius = car.definition.wheel_radius

    picture = draw(car, eye=(-10, 0, 0))  # from here, +Z is to the right

    for wheel in car.wheels:
        _, y, z = wheel.world_position
        assert at(picture, z, y - radius / 2).max() < 90


def test_debug_lines_show_colliders_that_meshes_do_not(draw, space):
    body, trigger = box((2, 2, 0.01), position=(-2, 0, 0)).add(card(0.1, 0.1)), zone(0.01)
    trigger.add(BoxCollider((1, 3, 0.01), position=(3, 0, 0)))
    space.step()

    lines = draw(body, debug=True)[..., 1] > 130  # all else is dimmed

    assert extent(lines[:, : WIDTH // 2 - 4]) == spans(-3, -1, -1, 1, pixels=1.5)
    assert extent(lines) == spans(-3, -1.5, 3.5, 1.5, pixels=1.5)
    assert not at(lines, -2.5, 0.2)  # they are outlines


def test_debug_lines_change_colour_with_sleep(draw, earth):
    body = box((4, 2, 0.5), position=(0, 1, 0)).add(card(40, 40, "#000", position=(0, 0, -1)))

    def tint():
        above_ground = draw(body, debug=True)[: HEIGHT // 2 - 8]
        return above_ground[above_ground.max(axis=2) > 130].mean(axis=0).argmax()

    earth.step()
    assert tint() == 1
    settle(earth, body)
    assert tint() == 2


@pytest.mark.parametrize("size", [0.05, 1, 300])
def test_default_camera_frames_all_but_the_ground(draw, gravity, size):
    balls = [
        Mesh(SphereGeometry(size), color=color, position=(50 + x * size, size, 0))
        for color, x in ((RED, -3), (GREEN, 3))
    ]

    picture = draw(floor(), *balls, eye=None, target=None)

    rows, columns = np.nonzero(showing(picture, RED) | showing(picture, GREEN))
    assert 0 < columns.min() < 0.3 * WIDTH < 0.7 * WIDTH < columns.max() < WIDTH - 1
    assert 0 < rows.min() < HEIGHT / 2 < rows.max() < HEIGHT - 1


def test_up_is_against_gravity(draw, make_world):
    world = make_world(gravity=(0, 0, -9.81))
    upright = card(position=(2, 0, 3), quaternion=turn(X, math.pi / 2))

    picture = draw(upright, world=world, eye=(0, -10, 0))

    assert extent(showing(picture, RED)) == spans(1.5, 2.5, 2.5, 3.5)


def test_picture_does_not_depend_on_earlier_ones(draw):
    first = draw(card())
    draw(card(texture=np.zeros((2, 2, 3), np.uint8)), card(color="#00f8"), size=(31, 77))

    assert (draw(card()) == first).all()


@pytest.mark.slow
def test_copies_that_take_several_draw_calls_are_all_drawn(opengl, tmp_path):
    def row_of(geometry):
        meshes = [Mesh(geometry, position=(2 * i, 0, 0), color=(i / 4, 0, 1)) for i in range(5)]
        save_image(Scene().add(*meshes), tmp_path / "row.png", size=(96, 48))
        return np.asarray(Image.open(tmp_path / "row.png"))

    cube = BoxGeometry()
    padded = np.vstack((cube.indices, np.zeros((400_000, 3), int)))  # triangles with no area
    light, heavy = (MeshGeometry(cube.vertices, faces) for faces in (cube.indices, padded))

    assert np.array_equal(row_of(heavy), row_of(light))
