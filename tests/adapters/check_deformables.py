"""What each renderer holds of ropes, cloth and soft bodies, and how it draws cloth."""

import numpy as np
import pytest
from adapters.check_pictures import BLUE, GREEN, RED, YELLOW, at, drawing, near, shoot  # noqa: F401
from adapters.rigs import SUN, Rerun, only
from fabrics import KINDS, deformable
from render.drapes import QUARTERS, UPRIGHT, banner, rip

from drawcall_physics import Attachment, Cloth, MeshGeometry, PhysicsWarning, Quaternion, Scene


def check(rig, node):
    rig.adapter.sync()
    # After rewinding, rerun has the first run later on its timeline.
    reading = rig.read(node, node.world.time) if isinstance(rig, Rerun) else rig.read(node)
    assert reading.vertices == pytest.approx(node.get_vertices(interpolated=True), abs=1e-5)
    assert np.array_equal(reading.triangles, node.indices)
    if reading.normals is not None:
        assert reading.normals == pytest.approx(node.get_normals(), abs=1e-5)
    if reading.uvs is not None:
        assert reading.uvs == pytest.approx(node.uvs, abs=1e-6)
    return reading


@only()
@pytest.mark.parametrize("pull", [(0, -9, 0), (0, 0, -9)], ids=["y_up", "z_up"])
def test_each_kind_swings_in_its_colour(rig, make_world, pull):
    world = make_world(gravity=pull)
    nodes = [
        deformable(kind, position=(2 * i, 1, 0), color="#e08030") for i, kind in enumerate(KINDS)
    ]
    for node in nodes:
        Attachment(None, node, 0)
    rig.attach(Scene().add(*nodes), world)
    starts = [check(rig, node).vertices for node in nodes]
    for _ in range(25):
        world.update(0.011)
        rig.adapter.sync()
    for node, start in zip(nodes, starts, strict=True):
        reading = check(rig, node)
        assert abs(reading.vertices - start).max() > 0.1
        assert reading.color == pytest.approx(node.color, abs=rig.color_error)
    rig.adapter.close()
    assert rig.is_empty()


@only()
def test_a_cloth_is_followed_through_its_life(rig, void):
    cloth = banner(tear_force=5, texture=QUARTERS)
    adapter = rig.attach(Scene().add(cloth), void)
    void.step()
    cloth.set_positions(cloth.get_positions() + (0, 3, 0))
    cloth.color = "#0f0"
    assert check(rig, cloth).color == pytest.approx((0, 1, 0, 1), abs=rig.color_error)
    snapshot = void.snapshot()

    rip(cloth, adapter.sync)
    torn = check(rig, cloth)
    assert len(torn.vertices) > 49
    assert not rig.has_textures or np.array_equal(torn.texels[..., :3], QUARTERS)
    assert rig.count() == 1

    cloth.visible = False
    adapter.sync()
    assert (adapter.get(cloth), rig.count()) == (None, 0)
    cloth.visible = True
    cloth.set_enabled(False)
    check(rig, cloth)
    for rewind in (lambda: void.restore(snapshot)), void.reset:
        rewind()
        assert len(check(rig, cloth).vertices) == 49
    cloth.dispose()
    adapter.sync()
    assert adapter.get(cloth) is None


@only()
def test_a_sleeper_is_not_sent_again(rig, earth, monkeypatch):
    cube = deformable("cube", position=(0, 0.3, 0), linear_damping=3)
    adapter = rig.attach(Scene().add(cube), earth)
    sent, deform = [], adapter._deform
    monkeypatch.setattr(adapter, "_deform", lambda *given: (sent.append(0), deform(*given)))
    earth.run_until(lambda: cube.is_sleeping, timeout=20)
    earth.step()
    check(rig, cube)
    handle = adapter.get(cube)
    for _ in range(10):
        earth.update(0.03)
        adapter.sync()
    assert (len(sent), adapter.get(cube)) == (1, handle)


@only()
def test_a_texture_without_uvs_warns_once(rig, gravity):
    cloth = Cloth(MeshGeometry(np.identity(3)), texture=QUARTERS, name="rag")
    with pytest.warns(PhysicsWarning, match="rag.*no uvs") as caught:  # noqa: PT031
        rig.attach(Scene().add(cloth), gravity)
        gravity.step()
        assert check(rig, cloth).texels is None
    assert len(caught) == 1


@drawing
def test_a_texture_goes_along_out_of_the_first_bounds(rig, shoot, void):  # noqa: F811
    cloth = banner(texture=QUARTERS, position=(-30, 0, 0))
    adapter = rig.attach(Scene().add(cloth), void)
    void.step()
    assert not shoot().any()
    cloth.set_positions(cloth.get_positions() + (32, 0, 0))
    adapter.sync()
    pixels = shoot()
    places = (1.5, 0.5), (2.5, 0.5), (1.5, -0.5), (2.5, -0.5), (0.9, 0)
    for place, color in zip(places, (RED, GREEN, BLUE, YELLOW, (0, 0, 0)), strict=True):
        assert at(pixels, *place) == near(color)


@drawing
def test_both_sides_of_a_cloth_are_lit_alike(rig, shoot, void):  # noqa: F811
    turned = Quaternion.from_y_rotation(np.pi) * UPRIGHT
    front = banner(color="#fff", position=(-2, 0, 0))
    back = banner(color="#fff", position=(2, 0, 0), quaternion=turned)
    rig.attach(Scene().add(front, back), void)
    assert back.get_normals()[0] @ SUN < 0
    pixels = shoot(sun=True)
    assert at(pixels, -2, 0).min() > 150
    assert at(pixels, 2, 0) == near(at(pixels, -2, 0))
