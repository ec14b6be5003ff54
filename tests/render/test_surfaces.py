"""Deformables in a RenderList."""

import numpy as np
import pytest
from fabrics import KINDS, deformable
from render.drapes import banner, rip
from support import count_work

from drawcall_physics import BoxGeometry, Group, Mesh, PhysicsError, RenderList, Scene


def surface(drawn):
    drawn.update()
    [one] = drawn.surfaces
    return one


@pytest.mark.parametrize("kind", KINDS)
def test_a_surface_glides_evenly_between_steps(void, kind):
    node = deformable(
        kind, position=(1, 2, 3), can_sleep=False, **{"drag": 0} if kind in KINDS[:2] else {}
    )
    node.set_velocities((3, 0, 0))
    drawn = RenderList(Scene().add(node), void)
    start = surface(drawn)
    assert (drawn.deformables, drawn.meshes) == ((node,), ())
    assert np.ptp(start.vertices[:, 0]) == pytest.approx(1 if kind in KINDS[:2] else 0.5, abs=1e-3)
    void.step()
    for frame in range(1, 12):
        void.update(0.007)
        now = surface(drawn)
        assert now.vertices == pytest.approx(start.vertices + (0.021 * frame, 0, 0), abs=1e-4)
        assert now.indices is start.indices
        assert now.uvs is start.uvs
        assert np.array_equal(now.normals, node.get_normals())
    assert not now.vertices.flags.writeable


def test_a_sleeper_keeps_its_surface_until_it_has_moved_unwatched(earth):
    cube = deformable("cube", position=(0, 0.3, 0), linear_damping=3)
    drawn = RenderList(Scene().add(cube), earth)
    earth.run_until(lambda: cube.is_sleeping, timeout=20)
    earth.step()
    asleep = surface(drawn)
    for seconds in 0.004, 0.02, 0.05:
        earth.update(seconds)
        assert surface(drawn) is asleep

    cube.set_velocities((2, 3, 0))
    earth.step()
    earth.run_until(lambda: cube.is_sleeping, timeout=20)
    earth.step()

    assert surface(drawn).vertices[:, 0].mean() > 0.2
    assert np.array_equal(surface(drawn).vertices, cube.get_vertices())


def test_it_follows_edits_tears_and_rewinding(void):
    holder = Group().add(cloth := banner(tear_force=5))
    drawn = RenderList(Scene().add(holder), void)
    flat = surface(drawn).vertices
    holder.position = 0, 0, 4
    assert surface(drawn).vertices == pytest.approx(flat + (0, 0, 4))
    void.step()
    cloth.set_positions(flat + (0, 7, 0))
    assert surface(drawn).vertices == pytest.approx(flat + (0, 7, 0))
    snapshot, revision = void.snapshot(), drawn.revision

    rip(cloth)
    torn = surface(drawn)
    assert drawn.revision > revision
    assert len(torn.vertices) == len(torn.normals) == len(torn.uvs) == torn.indices.max() + 1 > 49

    void.restore(snapshot)
    assert surface(drawn).vertices == pytest.approx(flat + (0, 7, 0))
    void.shift_origin((0, 5, 0))
    assert surface(drawn).vertices == pytest.approx(flat + (0, 2, 0))
    void.reset()
    assert surface(drawn).vertices == pytest.approx(cloth.get_vertices())
    assert surface(drawn).vertices[:, 2] == pytest.approx(4)


def test_revision_rises_for_what_shows_and_not_for_wind(void):
    holder = Group().add(cloth := banner())
    drawn = RenderList(Scene().add(holder), void)
    edits = [
        (lambda: cloth.set_wind((0, 0, 5)), False, 1),
        (void.step, False, 1),
        (lambda: cloth.set_enabled(False), False, 1),
        (lambda: setattr(cloth, "color", "#f00"), True, 1),
        (lambda: setattr(holder, "visible", False), True, 0),
        (lambda: setattr(holder, "visible", True), True, 1),
        (cloth.dispose, True, 0),
    ]
    for edit, rises, count in edits:
        before = drawn.revision
        edit()
        drawn.update()
        assert (drawn.revision > before, len(drawn.surfaces)) == (rises, count)


def test_one_outside_the_scene_costs_nothing(void):
    drawn = RenderList(Scene().add(Mesh(BoxGeometry())), void)
    drawn.update()
    alone = count_work(drawn.update)
    banner().set_wind((0, 0, 3))
    assert count_work(drawn.update) == alone


def test_one_of_another_world_is_refused(make_world):
    ours, other = make_world(), make_world()
    with pytest.raises(PhysicsError, match=r"flag.*world"):
        RenderList(Scene().add(banner(name="flag", world=other)), ours)
