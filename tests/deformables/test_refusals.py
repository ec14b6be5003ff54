"""What deformables and attachments refuse, and that nothing is left by it."""

import numpy as np
import pytest
from fabrics import deformable, hang
from support import ball, box, cube_mesh

from drawcall_physics import (
    Attachment,
    BoxCollider,
    BoxGeometry,
    Cloth,
    Deformable,
    Group,
    MeshGeometry,
    PhysicsMaterial,
    PhysicsWarning,
    PlaneGeometry,
    Rope,
    SoftBody,
    SphereGeometry,
    StateError,
    ValidationError,
)

LINE, SHEET, CUBE = [(0, 0, 0), (1, 0, 0)], PlaneGeometry(1, 1, (4, 4)), BoxGeometry()
OPEN = MeshGeometry(cube_mesh().vertices, cube_mesh().indices[:-1])
STRAY = MeshGeometry([*SHEET.vertices, (9, 9, 9)], SHEET.indices)


@pytest.mark.parametrize(
    ("kind", "shape", "options", "words"),
    [
        (SoftBody, OPEN, {}, "not closed"),
        (SoftBody, SHEET, {}, "not closed"),
        (SoftBody, CUBE, {"cell_size": 1e-3}, "limit is 100,000"),
        (SoftBody, SphereGeometry(), {"cell_size": 1e-5}, "limit is 100,000"),
        (SoftBody, BoxGeometry(0.005, 0.005, 0.005), {}, "cells are under"),
        (SoftBody, CUBE, {"poisson_ratio": 0.5}, "poisson_ratio"),
        (SoftBody, CUBE, {"youngs_modulus": 0}, "youngs_modulus"),
        (SoftBody, CUBE, {"material": PhysicsMaterial(density=0)}, "no mass"),
        (Cloth, PlaneGeometry(1, 1, (400, 400)), {}, "limit is 100,000"),
        (Cloth, STRAY, {}, "vertex 25"),
        (Cloth, MeshGeometry([(0, 0, 0), (1, 0, 0)]), {}, "triangles"),
        (Cloth, SHEET, {"bending": 2}, "bending"),
        (Cloth, SHEET, {"thickness": 0}, "thickness"),
        (Cloth, SHEET, {"mass": np.inf}, "mass"),
        (Cloth, SHEET, {"scale": (1, 1, 0)}, "scale"),
        (Cloth, SHEET, {"material": PhysicsMaterial(one_way=(0, 1, 0))}, "one_way"),
        (Rope, LINE, {"segments": 10**9}, "limit is 100,000"),
        (Rope, LINE, {"segments": 0}, "segments"),
        (Rope, LINE, {"radius": 0.2}, "push itself apart"),
        (Rope, LINE, {"stiffness": np.nan}, "stiffness"),
        (Rope, LINE, {"solver_iterations": 0}, "solver_iterations"),
        (Rope, LINE[:1], {}, "two or more points"),
        (Rope, LINE[:1] * 2, {}, "one place"),
        (Rope, [*LINE, LINE[0]], {"segments": 3}, "one place"),
        (Rope, [(0, 0, 0), (np.inf, 0, 0)], {}, "points"),
    ],
)
def test_a_bad_one_is_refused_by_name(world, kind, shape, options, words):
    with pytest.raises(ValidationError, match=f"thing.*{words}"):
        kind(shape, name="thing", **options)
    assert world.deformables == ()
    world.step()


def test_wrong_types(world):
    rope = Rope(LINE)
    for call in (
        Deformable,
        lambda: Cloth(LINE),
        lambda: SoftBody(CUBE, drag=1),
        lambda: Attachment(rope, rope, 0),
        lambda: Attachment(None, ball(), 0),
        lambda: Attachment(None, rope, 0.5),
        lambda: Attachment(None, rope, True),
        lambda: rope.ignore_collisions(Group()),
    ):
        with pytest.raises(TypeError):
            call()
    assert world.attachments == ()


@pytest.mark.parametrize("particles", [21, -22, [], [0, 30], np.zeros(21, bool), np.ones(5, bool)])
def test_particles_that_it_lacks(world, particles):
    with pytest.raises(ValidationError, match=r"pin.*particles"):
        Attachment(None, Rope(LINE), particles, name="pin")


def test_a_load_that_cannot_be_held_stops_time_until_it_is_mended(world):
    rope, _, weight = hang(1000, name="thread", mass=0.01)
    with pytest.raises(ValidationError, match=r"1000 kg would stretch the 0.01 kg of thread"):
        world.step()
    assert world.step_count == 0
    weight.set_mass(1)
    world.step(30)
    assert rope.get_positions()[-1, 1] == pytest.approx(-2, rel=0.01)


def test_a_heavy_body_that_only_carries_a_flag_is_no_load(world):
    flag = deformable("cloth")
    Attachment(box(mass=1e6, position=(-1, 0, 0)), flag, slice(0, None, 9))
    world.step()
    assert world.step_count == 1


def test_arrays_of_the_wrong_shape_or_value_change_nothing(world):
    rope = Rope(LINE)
    world.update(0)
    before = world.checksum()
    for call in rope.set_positions, rope.set_velocities, rope.apply_forces, rope.apply_impulses:
        for values in np.zeros((20, 3)), np.full((21, 3), np.nan), (1, 2):
            with pytest.raises(ValidationError):
                call(values)
    assert world.checksum() == before


def test_its_pose_is_fixed_once_it_is_prepared(world):
    cloth = deformable("cloth", position=(0, 1, 0))
    group = Group().add(cloth)
    world.update(0)
    for name, value in ("position", (1, 0, 0)), ("quaternion", (0, 1, 0, 0)), ("scale", 2):
        with pytest.raises(StateError):
            setattr(cloth, name, value)
    before = cloth.get_positions()
    group.position = 5, 0, 0
    assert cloth.world_position == (0, 1, 0)
    assert (cloth.get_positions() == before).all()


def test_it_carries_only_attachments(world):
    rope = Rope(LINE)
    rope.add(Attachment(None, rope, 0))
    with pytest.raises(ValidationError, match="no rigid frame"):
        rope.add(BoxCollider())


def test_ends_in_two_worlds(make_world):
    make_world()
    weight = ball()
    make_world()
    with pytest.raises(StateError, match="another world"):
        Attachment(weight, Rope(LINE), 0)


@pytest.mark.parametrize("kind", ["rope", "cloth", "cube"])
def test_one_that_runs_away_is_disabled(world, kind):
    node, other = deformable(kind, name="wild"), ball(position=(9, 0, 0))
    node.apply_impulses((1e15, 0, 0))
    with pytest.warns(PhysicsWarning, match="wild"):
        world.step(3)
    assert not node.enabled
    assert np.isfinite(node.get_vertices()).all()
    assert other.position.y < 0


def test_no_edit_is_lost_in_silence(world):
    rope = Rope([(0, 0, 0), (1, 0, 0)])
    for vector in rope.wind, rope.world_center_of_mass:
        with pytest.raises(ValidationError, match="read-only"):
            vector.x = 3
    for name, advice in ("velocity", "set_velocities"), ("positions", "set_positions"):
        with pytest.raises(StateError, match=advice):
            setattr(rope, name, (1, 0, 0))
    with pytest.raises(StateError, match="constructor"):
        rope.stiffness = 5


def test_an_attachment_is_not_cloned_into_another_world_without_its_ends(make_world):
    other, _ = make_world(), make_world()
    pin = Attachment(None, Rope([(0, 0, 0), (1, 0, 0)], name="cord"), 0)
    with pytest.raises(StateError, match="tied to cord"):
        pin.clone(world=other)
    assert other.attachments == ()
