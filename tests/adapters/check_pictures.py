"""Rendered pixels. Each picture is also saved in its test's temporary folder."""

import shutil

import numpy as np
import pytest
from adapters.rigs import HEIGHT, PIXELS, WIDTH, only
from PIL import Image

from drawcall_physics import (
    BoxGeometry,
    Group,
    Mesh,
    MeshGeometry,
    Quaternion,
    RigidBody,
    Scene,
    SphereGeometry,
)

CUBE = BoxGeometry()
RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)
SQUARE = MeshGeometry(
    ((-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)),
    (0, 1, 2, 0, 2, 3),
    uvs=((0, 1), (1, 1), (1, 0), (0, 0)),
)
drawing = only("pygfx", "panda3d", "ursina")


@pytest.fixture
def shoot(rig, tmp_path):
    def shoot(**options):
        pixels = rig.picture(**options)
        Image.fromarray(pixels).save(tmp_path / "picture.png")
        return pixels.astype(int)

    return shoot


def at(pixels, x, y):
    return pixels[round(HEIGHT / 2 - y * PIXELS), round(WIDTH / 2 + x * PIXELS)]


def near(color):
    return pytest.approx(color, abs=2)  # 8 bits are rounded on the way in, and again on the way out


@drawing
@pytest.mark.parametrize("pull", [(0, -1e-6, 0), (0, 0, -1e-6)], ids=["y_up", "z_up"])
def test_a_moving_box_covers_its_place_in_its_colour(rig, shoot, make_world, pull):
    world = make_world(gravity=pull)
    body = RigidBody(position=(0, 0, 1)).add(box := Mesh(BoxGeometry(2, 1, 1), color="#fff"))
    body.set_velocity(linear=(2, 1, 0))
    behind = Mesh(BoxGeometry(8, 3.5, 0.1), color="#004", position=(0, 0, -1))
    adapter = rig.attach(Scene().add(body, behind), world)
    shoot()
    box.color = "#e08030"
    for _ in range(100):
        world.update(0.01)
        adapter.sync()
    pixels = shoot()
    x, y = box.render_matrix[3, :2]
    assert at(pixels, x, y) == near((0xE0, 0x80, 0x30))
    rows, columns = np.nonzero(pixels[..., 0] > 0x80)
    edges = columns.min(), columns.max() + 1, rows.min(), rows.max() + 1
    expected = np.array((x - 1, x + 1, -y - 0.5, -y + 0.5)) * PIXELS
    assert edges == pytest.approx(expected + np.repeat((WIDTH / 2, HEIGHT / 2), 2), abs=1)
    adapter.close()
    assert not shoot().any()


@drawing
def test_a_texture_is_upright_tinted_and_cut_out(rig, shoot, void):
    texels = np.array(((RED, GREEN), (BLUE, (200, 120, 40))), np.uint8)
    holed = np.dstack((texels, np.array(((100, 160), (255, 255)), np.uint8)))
    scene = Scene().add(
        upright := Mesh(SQUARE, position=(-3, 0, 0)),
        Mesh(SQUARE, texture=holed, color="#ff0"),
        Mesh(
            SQUARE, position=(3, 0, 0), texture=texels, quaternion=Quaternion.from_y_rotation(np.pi)
        ),
        Mesh(CUBE, position=(-0.5, 0.5, -2), color="#fff"),
    )
    adapter = rig.attach(scene, void)
    shoot()
    upright.texture = texels
    adapter.sync()
    pixels = shoot()

    def quarters(x):
        return np.array([[at(pixels, x + dx, y) for dx in (-0.5, 0.5)] for y in (0.5, -0.5)])

    assert quarters(-3) == near(texels)
    assert quarters(0) == near(np.array((((255,) * 3, GREEN), ((0, 0, 0), (200, 120, 0)))))
    assert quarters(3) == near(texels[:, ::-1])  # seen from behind
    upright.texture, upright.color = None, "#808080"
    adapter.sync()
    assert at(shoot(), -3.5, 0.5) == near((128, 128, 128))


@drawing
def test_mirrored_and_sheared_meshes_are_lit_and_culled_as_plain_ones(rig, shoot, void):
    ball, grey = SphereGeometry(1), "#aaa"
    # The shear undoes itself but for a turn, which a ball does not show.
    oval = MeshGeometry(ball.vertices * (0.5, 1, 1), ball.indices, normals=ball.normals * (2, 1, 1))
    balls = [Mesh(shape, color=grey) for shape in (ball, ball, ball, oval)]
    places = -3.3, -1.1, 1.1, 3.3
    groups = [Group(position=(x, 0, 0)).add(one) for x, one in zip(places, balls, strict=True)]
    for group in groups:
        group.add(Mesh(SphereGeometry(0.4), color="#f00"))  # shows if the near side is culled
    balls[2].scale = -1, 1, 1
    adapter = rig.attach(Scene().add(*groups), void)
    balls[1].scale, balls[2].scale, balls[3].scale = (1, -1, 1), (-1, -1, 1), (-2, 1, 1)
    adapter.sync()
    pixels = shoot(sun=True)
    spots = (-0.7, 0), (0, 0), (0.6, 0), (0, 0.6)
    plain, *others = (np.array([at(pixels, x + dx, dy) for dx, dy in spots]) for x in places)
    assert plain[0, 0] + 40 < plain[1, 0] < plain[2, 0]  # the sun is on the right
    assert np.ptp(plain, axis=1).max() <= 1
    for other in others:
        assert other == near(plain)


@drawing
def test_glass_blends_with_what_is_behind_it(rig, shoot, void):
    glass = Mesh(BoxGeometry(2, 2, 0.1), color=(1, 0, 0), position=(0, 0, 1))
    adapter = rig.attach(Scene().add(glass, Mesh(CUBE, color=(0, 0, 1))), void)
    assert at(shoot(), 0, 0) == near(RED)
    glass.color = 1, 0, 0, 0.25
    adapter.sync()
    # Only pygfx blends linear light, of which a quarter is 137 in sRGB, and three quarters 225.
    blend = (137, 0, 225) if hasattr(rig, "gfx") else (64, 0, 191)
    assert at(shoot(), 0, 0) == near(blend)


@drawing
def test_a_scale_of_zero_spoils_nothing(rig, shoot, void):
    flat = Mesh(CUBE, color="#fff", position=(2, 0, 0), scale=(1, 0, 1))
    scene = Scene().add(flat, Mesh(CUBE, scale=0), Mesh(CUBE, color="#f00", position=(-2, 0, 0)))
    adapter = rig.attach(scene, void)
    pixels = shoot()
    assert (at(pixels, -2, 0), pixels[:, WIDTH // 2 - PIXELS :].any()) == (near(RED), False)
    flat.scale = 1
    adapter.sync()
    assert at(shoot(), 2, 0) == near((255, 255, 255))


@only("panda3d")
def test_colours_are_the_same_in_an_srgb_window(rig, shoot, void):
    page = rig.core.load_prc_file_data("", "framebuffer-srgb true")
    try:
        texels = np.full((1, 1, 3), (200, 120, 40), np.uint8)
        textured = Mesh(CUBE, texture=texels, position=(2, 0, 0))
        rig.attach(Scene().add(Mesh(CUBE, color="#c87828"), textured), void)
        pixels = shoot()
    finally:
        rig.core.unload_prc_file(page)
    assert (at(pixels, 0, 0), at(pixels, 2, 0)) == (near((200, 120, 40)),) * 2


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("viser's page needs chromium")
    # No name resolves, so that the browser reaches nothing but the test's own server.
    flags = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=chromium, args=[*flags, "--enable-unsafe-swiftshader"]
        )
        yield browser.new_page(viewport={"width": 720, "height": 400})
        browser.close()


@only("viser")
def test_a_browser_shows_the_scene_as_it_shows_its_own_boxes(rig, page, gravity, tmp_path):
    server, orange, side = rig.parent, (224, 128, 48), 0.8
    server.scene.configure_default_lights(cast_shadow=False)
    # From far away, every box is lit and seen alike. Up is left to the adapter.
    camera, distance, scale = server.initial_camera, 200, 50
    camera.position, camera.look_at = (0, 0, distance), (0, 0, 0)
    camera.fov, camera.near = 2 * np.arctan(200 / scale / distance), 10
    server.scene.add_box("/own", orange, (side,) * 3, position=(-6, 0, 0))
    box, look = BoxGeometry(side, side, side), {"color": np.divide(orange, 255)}
    falling = RigidBody(position=(-4.5, 0, 0)).add(Mesh(box, **look))
    mirrored = Mesh(box, position=(-3, 0, 0), scale=(-1, 1, 1), **look)
    mirrored.add(Mesh(SphereGeometry(0.2), color="#00f"))  # shows if the near side is culled
    glass = Mesh(box, position=(-1.5, 0, 0), color=(*look["color"], 0.5))
    adapter = rig.attach(Scene().add(falling, mirrored, glass), gravity)
    page.goto(f"http://127.0.0.1:{server.get_port()}")

    def await_colors(condition):
        """Takes screenshots until the condition holds of the colours at points in space."""
        for _ in range(100):
            page.screenshot(path=tmp_path / "page.png", timeout=120_000)
            pixels = np.array(Image.open(tmp_path / "page.png").convert("RGB"), int)

            def color(x, y, pixels=pixels):
                return pixels[round(200 - y * scale), round(360 + x * scale)]

            if condition(color):
                return color
            page.wait_for_timeout(200)
        pytest.fail(f"the page never showed it: see {tmp_path / 'page.png'}")

    def is_orange(rgb):
        return rgb[0] > rgb[2] + 30

    await_colors(lambda color: is_orange(color(-4.5, 0)))
    gravity.step(40)
    adapter.sync()
    y = falling.render_matrix[3, 1]
    color = await_colors(lambda color: is_orange(color(-4.5, y)))
    assert [is_orange(color(-4.5, y + dy)) for dy in (-0.5, -0.3, 0.3, 0.5)] == [0, 1, 1, 0]
    assert not is_orange(color(-4.5, 0))
    own = color(-6, 0)
    assert (color(-4.5, y), color(-3, 0)) == (pytest.approx(own, abs=4),) * 2
    assert color(-1.5, 0) == pytest.approx((own + color(-1.5, -2)) / 2, abs=4)
    shutil.copy(tmp_path / "page.png", tmp_path / "picture.png")
    adapter.close()
    await_colors(lambda color: is_orange(color(-6, 0)) and not is_orange(color(-3, 0)))
