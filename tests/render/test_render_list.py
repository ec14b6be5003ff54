"""RenderList, against each mesh's own `render_matrix` and a plain walk of the scene."""

import gc
import sys
import weakref

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp
from sweeps import sweep

from drawcall_physics import (
    BoxGeometry,
    Character,
    Group,
    Mesh,
    RenderList,
    RigidBody,
    Scene,
    SphereGeometry,
    StateError,
    Vehicle,
)

CUBE = BoxGeometry()


def crate(**options):
    return RigidBody(mass=1, **options).add(Mesh(CUBE))


def visible_meshes(node):
    if node.visible:
        if isinstance(node, Mesh):
            yield node
        for child in node.children:
            yield from visible_meshes(child)


def assert_current(drawn, scene):
    assert len(set(drawn.meshes)) == len(drawn.meshes)
    assert set(drawn.meshes) == set(visible_meshes(scene))
    expected = np.reshape([mesh.render_matrix for mesh in drawn.meshes], (-1, 4, 4))
    np.testing.assert_allclose(drawn.matrices, expected, rtol=1e-6, atol=1e-5)


def test_it_is_current_when_made_and_steps_nothing(earth):
    scene = Scene().add(crate(position=(0, 3, 0)), Mesh(CUBE, position=(1, 2, 3)))
    drawn = RenderList(scene, earth)
    assert drawn.meshes == (scene.children[0].children[0], scene.children[1])
    assert drawn.positions.tolist() == [[0, 3, 0], [1, 2, 3]]
    assert drawn.moved.tolist() == [True, True]
    drawn.update()
    assert (earth.time, drawn.moved.tolist()) == (0, [False, False])
    scene.children[0].position = 0, 4, 0  # still unprepared
    drawn.update()
    assert (drawn.positions[0, 1], drawn.moved.tolist()) == (4, [True, False])


def test_an_empty_scene_has_empty_arrays(earth):
    drawn = RenderList(Scene(), earth)
    arrays = drawn.matrices, drawn.positions, drawn.quaternions, drawn.scales, drawn.moved
    assert [array.shape for array in arrays] == [(0, 4, 4), (0, 3), (0, 4), (0, 3), (0,)]


@pytest.mark.parametrize("name", ["matrices", "positions", "quaternions", "scales", "moved"])
def test_arrays_are_read_only_and_contiguous(earth, name):
    array = getattr(RenderList(Scene().add(crate(), crate()), earth), name)
    assert array.dtype == (bool if name == "moved" else np.float32)
    assert array.flags.c_contiguous
    assert not array.flags.writeable


EDITS = {
    "add": lambda scene, mesh: scene.add(Mesh(CUBE)),
    "remove": lambda scene, mesh: scene.remove(mesh.parent),
    "dispose": lambda scene, mesh: mesh.parent.dispose(),
    "hide": lambda scene, mesh: setattr(mesh, "visible", False),
    "hide above": lambda scene, mesh: setattr(mesh.parent, "visible", False),
    "show": lambda scene, mesh: setattr(scene.children[-1], "visible", True),
    "geometry": lambda scene, mesh: setattr(mesh, "geometry", SphereGeometry()),
    "colour": lambda scene, mesh: setattr(mesh, "color", "#123456"),
    "texture": lambda scene, mesh: setattr(mesh, "texture", np.zeros((2, 2, 3), np.uint8)),
}


@pytest.mark.parametrize("edit", EDITS)
def test_the_revision_rises_for_edits_and_not_for_motion(earth, edit):
    falling = crate(position=(0, 9, 0))
    scene = Scene().add(falling, Mesh(CUBE), Mesh(CUBE, visible=False))
    drawn = RenderList(scene, earth)
    first = drawn.revision
    earth.step(5)
    scene.add(Group())
    scene.remove(scene.children[-1])
    drawn.update()
    assert (drawn.revision, drawn.moved.tolist()) == (first, [True, False])
    EDITS[edit](scene, falling.children[0])
    drawn.update()
    assert drawn.revision > first
    assert drawn.moved.all()
    assert_current(drawn, scene)
    drawn.update()
    assert not drawn.moved.any()


@sweep(8)
def test_it_follows_whatever_happens(earth, draw):
    """Few move among many, so that the list looks at only those that it suspects."""
    rng, scene = draw.rng, Scene()
    bodies = [crate(position=(2 * (i % 8), 0.5, 2 * (i // 8))) for i in range(40)]
    lift = crate(type="kinematic", position=(-5, 1, 0))
    car = Vehicle(position=(-12, 1, 0))
    for wheel in car.wheels:
        wheel.add(Mesh(CUBE))
    walker = Character(position=(-8, 0, -8)).add(Mesh(CUBE, collide=False))
    sign = Group(position=(0, 5, 0)).add(Mesh(CUBE))
    scene.add(*bodies, lift, car, walker, sign)
    earth.step(150)
    lists = [RenderList(scene, earth), RenderList(scene, earth)]
    snapshots = [earth.snapshot()]

    def anybody():
        return bodies[rng.integers(len(bodies))]

    def spawn():
        bodies.append(crate(position=(rng.uniform(20, 40), 2, rng.uniform(0, 20))))
        scene.add(bodies[-1])
        snapshots.clear()

    def dispose():
        bodies.pop(rng.integers(len(bodies))).dispose()
        snapshots.clear()

    def toggle():
        node = anybody()
        node.visible = not node.visible

    actions = [
        spawn,
        dispose,
        toggle,
        earth.reset,
        lambda: snapshots.append(earth.snapshot()),
        lambda: snapshots and earth.restore(snapshots[-1]),
        lambda: earth.shift_origin((rng.uniform(-1, 1), 0, 0)),
        lambda: earth.step(90),
        lambda: anybody().apply_impulse((0, 2, 0), anybody().position),
        lambda: anybody().teleport(position=(rng.uniform(-9, 9), 1, rng.uniform(20, 40))),
        lambda: setattr(lift, "position", (-5, rng.uniform(1, 2), 0)),
        lambda: setattr(sign, "quaternion", draw.turn()),
        lambda: car.set_input(steering=rng.uniform(-1, 1), throttle=rng.uniform(0, 0.2)),
        lambda: walker.set_velocity((rng.uniform(-1, 0), 0, 0)),
        *[lambda: earth.update(rng.uniform(0, 0.04))] * 20,
    ]
    for _ in range(150):
        actions[rng.integers(len(actions))]()
        for drawn in lists[: 1 + (rng.random() < 0.3)]:
            before, revision = drawn.matrices.copy(), drawn.revision
            drawn.update()
            assert_current(drawn, scene)
            if drawn.revision == revision:
                assert (drawn.moved == (drawn.matrices != before).any(axis=(1, 2))).all()


@sweep(12)
def test_a_turn_is_drawn_at_an_even_pace(void, draw):
    spin = draw.rng.normal(size=3)
    spin *= draw(10, 0.01, 100) / np.linalg.norm(spin)
    body = crate(quaternion=draw.turn())
    body.set_velocity(angular=spin)
    drawn = RenderList(body, void)
    void.step()
    start = Rotation.from_quat(np.array(body.quaternion))
    void.step()
    slerp = Slerp((0, 1), Rotation.concatenate((start, Rotation.from_quat(body.quaternion))))
    for _ in range(6):
        void.update(void.fixed_delta / 7)
        drawn.update()
        missed = Rotation.from_quat(drawn.quaternions[0]) * slerp(void.alpha).inv()
        assert missed.magnitude() < 3e-6  # a few roundings of float32


def recomposed(drawn):
    return drawn.scales[:, :, None] * Rotation.from_quat(drawn.quaternions).inv().as_matrix()


@sweep(10)
def test_the_split_gives_the_matrices_back(void, draw):
    scales = draw.rng.choice((-1, 1), (50, 3)) * 10 ** draw.rng.uniform(-3, 3, (50, 3))
    turns = [*Rotation.random(46, draw.rng).as_quat(), *np.identity(4)]
    scene = Scene().add(
        *(Mesh(CUBE, scale=s, quaternion=q) for s, q in zip(scales, turns, strict=True))
    )
    drawn = RenderList(scene, void)
    errors = (recomposed(drawn) - drawn.matrices[:, :3, :3]) / scales[:, :, None]
    assert np.abs(errors).max() < 1e-6
    signs = np.column_stack((np.sign(scales.prod(axis=1)), np.ones((50, 2))))
    np.testing.assert_allclose(drawn.scales, np.abs(scales) * signs, rtol=1e-6)


@pytest.mark.parametrize("mask", range(7))
def test_a_scale_of_zero_splits_too(void, mask):
    scale = [(2, 3, 4)[axis] * (mask >> axis & 1) for axis in range(3)]
    drawn = RenderList(Mesh(CUBE, scale=scale, quaternion=(0.1, 0.7, 0.5, 0.5)), void)
    np.testing.assert_allclose(recomposed(drawn), drawn.matrices[:, :3, :3], atol=1e-6)


def python_calls(function):
    calls = []
    sys.setprofile(lambda frame, event, argument: calls.append(event))
    try:
        function()
    finally:
        sys.setprofile(None)
    return len(calls)


def test_an_update_runs_no_python_for_unedited_nodes(make_world):
    counts = []
    for size in 10, 300:
        world = make_world()
        scene = Scene().add(*(crate(position=(2 * i, 0, 0)) for i in range(size)))
        drawn = RenderList(scene, world)
        world.step(2)
        drawn.update()
        world.step()
        moving = python_calls(drawn.update)
        scene.children[0].dispose()
        scene.children[1].children[0].color = "#fff"
        counts.append((moving, python_calls(drawn.update)))
    assert counts[0] == counts[1]


def test_it_keeps_no_mesh_that_has_gone(earth):
    scene = Scene().add(crate(), crate(position=(3, 0, 0)))
    drawn = RenderList(scene, earth)
    earth.step()
    gone = weakref.ref(drawn.meshes[0])
    scene.children[0].dispose()
    drawn.update()
    gc.collect()
    assert gone() is None


def test_a_disposed_root_shows_nothing(earth):
    body = crate()
    drawn = RenderList(body, earth)
    earth.step()
    body.dispose()
    drawn.update()
    assert drawn.meshes == ()


def test_the_end_of_a_play_is_followed(earth):
    scene = Scene().add(crate(position=(0, 3, 0)), crate(position=(3, 3, 0)))
    drawn = RenderList(scene, earth)
    earth.begin_play()
    earth.step(30)
    scene.children[0].dispose()
    drawn.update()
    earth.end_play()
    drawn.update()
    assert sorted(drawn.positions.tolist()) == [[0, 3, 0], [3, 3, 0]]


def test_bad_arguments_and_a_disposed_world_are_refused(make_world):
    world = make_world()
    with pytest.raises(TypeError, match="scene"):
        RenderList([], world)
    with pytest.raises(TypeError, match="world"):
        RenderList(Scene(), None)
    drawn = RenderList(Scene().add(crate()), world)
    world.dispose()
    with pytest.raises(StateError, match="disposed"):
        drawn.update()
