"""What each renderer holds, against the meshes' own `render_matrix`es and looks."""

import gc
import sys
import warnings
import weakref

import numpy as np
import pytest
from adapters.rigs import only, placed
from PIL import Image
from support import count_work
from sweeps import sweep

from drawcall_physics import (
    BoxGeometry,
    ConeGeometry,
    Group,
    HeightFieldGeometry,
    Mesh,
    MeshGeometry,
    PhysicsWarning,
    Quaternion,
    RigidBody,
    Scene,
    SphereGeometry,
    StateError,
    UnsupportedError,
    ValidationError,
)

CUBE = BoxGeometry()
CORNERS = (0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)
FACES = (0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)
WEDGE = MeshGeometry(CORNERS, FACES, uvs=((0, 0), (1, 0), (0.2, 0.9), (2, -1)))
SHAPES = CUBE, WEDGE, ConeGeometry(0.3, 2), HeightFieldGeometry(((0, 1, 0), (0.5, 0, 0.2)))
TEXELS = np.random.default_rng(0).integers(256, size=(3, 5, 4), dtype=np.uint8)
TEXELS.flags.writeable = False


def crate(x=0, geometry=CUBE, type="dynamic", **look):
    return RigidBody(type=type, position=(x, 0, 0)).add(Mesh(geometry, **look))


def meshes_of(node):
    return [one for one in node.traverse() if isinstance(one, Mesh)]


def shows(node):
    return node is None or (node.visible and shows(node.parent))


def areas(vertices, triangles):
    a, b, c = vertices[triangles].transpose(1, 0, 2)
    return np.cross(b - a, c - a)


def assert_drawn(rig, mesh, reading=None):
    reading, geometry = reading or rig.read(mesh), mesh.geometry
    matrix = np.array(mesh.render_matrix, float)
    vertices, normals = placed(geometry.vertices, geometry.normals, matrix)
    # A few roundings of float32, and a baked shear may be 1e-5 of the mesh's size behind.
    np.testing.assert_allclose(reading.vertices, vertices, atol=2e-5 * np.abs(vertices).max())
    if reading.normals is not None:
        np.testing.assert_allclose(reading.normals, normals, atol=1e-3)
    outward = areas(vertices, geometry.indices) * np.sign(np.linalg.det(matrix))
    assert ((areas(reading.vertices, reading.triangles) * outward).sum(axis=1) > 0).all()
    if mesh.color is not None:
        np.testing.assert_allclose(reading.color, mesh.color, atol=rig.color_error)
    if mesh.texture is None or not rig.has_textures:
        assert reading.texels is None
    else:
        is_array = isinstance(mesh.texture, np.ndarray)
        assert (reading.texels == (mesh.texture if is_array else TEXELS[::-1])).all()
        np.testing.assert_allclose(reading.uvs, geometry.uvs, atol=1e-6)


def assert_current(rig, scene, made=()):
    shown = [mesh for mesh in meshes_of(scene) if shows(mesh)]
    assert rig.count() == len(shown)
    assert all(rig.adapter.get(mesh) is None for mesh in made if mesh not in shown)
    for mesh in shown:
        assert_drawn(rig, mesh)


@only()
@sweep(4)
@pytest.mark.parametrize("pull", [(0, -9.81, 0), (0, 0, -9.81)], ids=["y_up", "z_up"])
def test_it_follows_motion_and_edits(rig, draw, pull, make_world, tmp_path):
    world, scene, rng, made = make_world(gravity=pull), Scene(), draw.rng, []
    Image.fromarray(TEXELS[::-1]).save(tmp_path / "texture.png")

    def any_of(items):
        return items[rng.integers(len(items))]

    def turn():
        return Quaternion(rng.normal(size=4)).normalized

    def spawn():
        body = RigidBody(mass=1, position=rng.uniform(-20, 20, 3), quaternion=turn())
        body.add(Mesh(CUBE), Group().add(Mesh(any_of(SHAPES), collide=False, position=(1, 2, 3))))
        body.set_velocity(angular=rng.uniform(-9, 9, 3))
        made.extend(meshes_of(body))
        scene.add(body)

    def set_on(name, values):
        return lambda mesh: setattr(mesh, name, values())

    def mirror(mesh):
        mesh.scale = np.array(mesh.scale) * np.where(np.arange(3) == rng.integers(3), -1, 1)

    def shear(mesh):
        mesh.parent.scale, mesh.quaternion = rng.uniform(0.4, 2.5, 3), turn()

    def hide_or_show(mesh):
        node = any_of((mesh, mesh.parent.parent))
        node.visible = not node.visible

    def replace(mesh):
        mesh.parent.parent.dispose()
        spawn()

    edits = [
        mirror,
        shear,
        hide_or_show,
        replace,
        lambda mesh: spawn(),
        set_on("color", lambda: any_of((None, rng.random(3), rng.random(4)))),
        set_on("texture", lambda: any_of((None, TEXELS, tmp_path / "texture.png"))),
        set_on("geometry", lambda: any_of(SHAPES)),
    ]
    for _ in range(3):
        spawn()
    adapter = rig.attach(scene, world)
    assert_current(rig, scene)
    for _ in range(8):
        for index in rng.permutation(len(edits))[:6]:
            edits[index](any_of([mesh for mesh in meshes_of(scene) if not mesh.collide]))
        for _ in range(2):
            world.update(rng.uniform(0, 0.05))
            time = world.time
            adapter.sync()
            assert world.time == time
        assert_current(rig, scene, made)
    adapter.close()
    assert rig.is_empty()


@only()
def test_a_geometry_is_uploaded_once_however_it_tumbles(rig, void):
    plain = [crate(3 * i, BoxGeometry(1, 2, 3), color="#f00") for i in range(2)]
    needle = Mesh(CUBE, quaternion=Quaternion.from_z_rotation(0.7), scale=(-1, 1, 1), collide=False)
    plain[0].add(Group(scale=(30, 0.03, 1)).add(needle))
    plain[0].set_velocity(angular=(3, 4, 5))
    scene = Scene().add(*plain)
    first, second = plain[0].children[0], plain[1].children[0]
    adapter = rig.attach(scene, void)
    uploads = rig.upload(first), rig.upload(needle)
    assert rig.upload(second) == uploads[0] != uploads[1]
    for _ in range(30):
        void.step()
        adapter.sync()
    assert (rig.upload(first), rig.upload(needle)) == uploads

    # The last user of a geometry goes in the frame in which another comes.
    first.visible = second.visible = False
    scene.add(heir := Mesh(BoxGeometry(1, 2, 3), color="#f00"))
    adapter.sync()
    assert rig.upload(heir) == uploads[0]


@only("pygfx", "panda3d", "ursina")
def test_an_edited_mesh_keeps_its_object_and_a_texture_is_shared(rig, void):
    first, second = Mesh(CUBE, name="a/b\0\ud800", texture=TEXELS), Mesh(WEDGE, name="wedge")
    adapter = rig.attach(Scene().add(first, second), void)
    target = adapter.get(second)
    second.color, second.texture, second.geometry = "#123", TEXELS, CUBE
    adapter.sync()
    assert adapter.get(second) is target
    assert rig.texture(first) == rig.texture(second)
    assert (adapter.get(first).name, target.name) == (r"a/b\x00\ud800", "wedge")


@only()
def test_it_writes_only_what_has_moved_or_is_new(rig, void):
    still, moving = crate(0, SphereGeometry()), crate(5)
    moving.set_velocity(linear=(1, 0, 0))
    scene = Scene().add(moving, still)
    adapter = rig.attach(scene, void)
    stamps = [rig.stamp(body.children[0]) for body in (still, moving)]
    void.step(2)
    scene.add(crate(9))
    adapter.sync()
    assert rig.stamp(moving.children[0]) != stamps[1]
    moving.dispose()
    adapter.sync()
    assert rig.stamp(still.children[0]) == stamps[0]


@only()
@pytest.mark.parametrize("sizes", ["equal", "all_different"])
def test_an_edit_runs_no_python_for_other_meshes(rig, sizes, make_world):
    def work(count):
        world, step = make_world(), 0 if sizes == "equal" else 0.001
        shapes = [BoxGeometry(1, 1, 1 + step * i) for i in range(count)]
        scene = Scene().add(*(crate(2 * i, shape, "static") for i, shape in enumerate(shapes)))
        adapter = rig.attach(scene, world)
        world.step()
        adapter.sync()
        idle = count_work(adapter.sync)
        scene.add(crate(-2, CUBE, "static"))
        scene.children[1].dispose()
        edited = count_work(adapter.sync)
        adapter.close()
        return idle, edited

    work(3)  # fills the renderer's caches
    assert work(10) == work(100)


@only()
def test_it_lets_go_of_what_is_no_longer_drawn(rig, void):
    def textured():
        mesh = Mesh(MeshGeometry(CORNERS, FACES, uvs=WEDGE.uvs), texture=TEXELS.copy())
        scene.add(mesh)
        return [weakref.ref(one) for one in (mesh, mesh.geometry, mesh.texture)]

    def alive():
        gc.collect()
        return [reference() is not None for reference in references]

    scene = Scene()
    references = textured() + textured()
    adapter = rig.attach(scene, void)
    scene.children[0].dispose()
    adapter.sync()
    assert alive() == [False] * 3 + [True] * 3
    adapter.close()
    scene.children[0].dispose()
    assert alive() == [False] * 6


@only()
def test_close_is_final_and_works_after_the_world_has_gone(rig, void):
    scene = Scene().add(mesh := Mesh(CUBE))
    adapter = rig.attach(scene, void)
    assert not rig.is_empty()
    void.dispose()
    with pytest.raises(StateError, match="disposed"):
        adapter.sync()
    adapter.close()
    adapter.close()
    assert (rig.is_empty(), adapter.get(mesh)) == (True, None)
    with pytest.raises(StateError, match="Adapter is closed"):
        adapter.sync()


@only()
def test_a_point_cloud_is_not_drawn_until_it_gets_triangles(rig, void):
    scene = Scene().add(mesh := Mesh(MeshGeometry(CORNERS), position=(1, 2, 3)))
    adapter = rig.attach(scene, void)
    assert (adapter.get(mesh), rig.count()) == (None, 0)
    mesh.geometry = WEDGE
    adapter.sync()
    assert_current(rig, scene)


@only()
def test_a_texture_without_uvs_warns_once_and_is_left_out(rig, void):
    bare = Mesh(MeshGeometry(CORNERS, FACES), texture=TEXELS, name="rock")
    scene = Scene().add(bare, plain := Mesh(CUBE))
    with pytest.warns(PhysicsWarning, match="rock: its geometry has no uvs"):
        adapter = rig.attach(scene, void)
    bare.position = 1, 0, 0
    adapter.sync()
    assert rig.read(bare).texels is None
    assert (rig.read(bare).color == rig.read(plain).color).all()


@only("pygfx", "panda3d", "ursina", "rerun")
def test_a_sync_that_raises_loses_nothing(rig, void, tmp_path, monkeypatch):
    scene = Scene().add(moved := Mesh(CUBE), broken := Mesh(WEDGE))
    adapter = rig.attach(scene, void)
    moved.position, moved.scale, broken.texture = (1, 2, 3), (-1, 1, 1), tmp_path / "missing.png"
    with warnings.catch_warnings(action="error"), pytest.raises(PhysicsWarning, match="missing"):
        adapter.sync()
    broken.texture = TEXELS
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "PIL.Image", None)
        with pytest.raises(UnsupportedError, match="needs Pillow"):
            adapter.sync()
    adapter.sync()
    assert_current(rig, scene)


@only()
def test_wrong_arguments_are_named_and_leave_nothing_behind(rig, void, make_world):
    for name, arguments in {
        "scene": (None, void, rig.parent),
        "world": (Scene(), None, rig.parent),
        "(parent|server|recording)": (Scene(), void, Scene()),
    }.items():
        with pytest.raises(TypeError, match=f"^{name} must be a"):
            rig.kind(*arguments)
    foreign = Scene().add(Mesh(CUBE), crate())
    void.step()
    with pytest.raises(StateError, match="world"):
        rig.kind(foreign, make_world(), rig.parent)
    assert rig.is_empty()
    with pytest.raises(TypeError, match="mesh must be a Mesh"):
        rig.attach(Scene(), void).get(Group())


@only("viser", "rerun")
def test_a_path_must_be_printable_names(rig, void):
    for path in "", "//", "a\nb", "\ud800":
        with pytest.raises(ValidationError, match="must be printable names"):
            rig.kind(Scene(), void, rig.parent, path)
    with pytest.raises(TypeError, match="must be a str"):
        rig.kind(Scene(), void, rig.parent, None)


@only("panda3d", "ursina")
def test_a_parent_that_has_gone_is_refused(rig, void):
    with pytest.raises(ValidationError, match=r"^parent "):
        rig.kind(Scene(), void, rig.core.NodePath())


@only("ursina")
def test_entities_are_ordinary_and_outlive_a_cleared_scene(rig, void):
    import ursina

    scene = Scene().add(mesh := Mesh(CUBE, position=(1, 2, 3), color=(1, 0.5, 0), texture=TEXELS))
    adapter = rig.kind(scene, void)
    entity = adapter.get(mesh)
    assert (tuple(entity.world_position), tuple(entity.color)) == ((1, 2, -3), (1, 0.5, 0, 1))
    assert tuple(entity.texture.size) == (5, 3)
    ursina.scene.clear()
    mesh.position = 4, 5, 6
    adapter.sync()
    assert (entity.parent.parent is ursina.scene, tuple(entity.position)) == (True, (4, 5, -6))
    adapter.close()
    assert entity.is_empty()


@only("viser")
def test_an_adapter_takes_the_place_of_one_with_its_name(rig, void):
    scene = Scene().add(Mesh(CUBE))
    old = rig.attach(scene, void)
    other = rig.kind(scene, void, rig.parent, "other/")
    assert other.get(scene.children[0])[0].name.startswith("/other/")
    rig.attach(scene, void)
    with pytest.raises(StateError, match="/physics was removed"):
        old.sync()
    old.close()
    other.close()
    assert_current(rig, scene)


@only("rerun")
def test_names_stay_text_and_neighbours_survive(rig, void):
    scene = Scene().add(mesh := Mesh(CUBE, name="../a b/**"))
    first, second = (rig.kind(scene, void, rig.parent, "my lab/a*b") for _ in range(2))
    first.close()
    path, _ = second.get(mesh)
    assert path.rpartition("/")[0] == r"/my\ lab/a\*b"
    assert list(rig.entities()) == [path]


@only("rerun")
@pytest.mark.parametrize(("pull", "up"), [((0, -9, 0), 1), ((1, 0, -9), 2), ((0, 0, 0), 1)])
def test_the_recording_knows_which_way_is_up(rig, make_world, pull, up):
    rig.attach(Scene(), make_world(gravity=pull))
    [directions] = rig.entities()["/physics"]["ViewCoordinates:xyz"].to_pylist()
    assert directions[up] == rig.rr.ViewCoordinates.RUB.coordinates[1].value


@only("rerun")
def test_the_timeline_is_the_worlds_and_survives_a_reset(rig, void):
    scene = Scene().add(body := crate())
    body.set_velocity(linear=(2, 0, 0))
    adapter, mesh = rig.attach(scene, void), body.children[0]
    history = []
    for _ in range(3):
        void.step(30)
        adapter.sync()
        history.append((void.time, mesh.render_matrix[3, 0]))
    for time, x in history:
        assert rig.read(mesh, time).vertices[:, 0].mean() == pytest.approx(x, abs=1e-6)
    scene.add(late := Mesh(WEDGE))
    adapter.sync()
    void.reset()
    adapter.sync()
    for one in mesh, late:
        assert_drawn(rig, one, rig.read(one, time=0))
