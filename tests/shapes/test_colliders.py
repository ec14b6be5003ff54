"""Colliders: their shapes, their owners, and edits to them."""

import math

import numpy as np
import pytest
from support import (
    BODY_TYPES,
    SOLVER_LED,
    ZERO,
    X,
    Y,
    Z,
    angular,
    ball,
    box,
    cube_mesh,
    grid_mesh,
    linear,
    near,
    run,
    turn,
)

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CapsuleCollider,
    Collider,
    ConeCollider,
    CylinderCollider,
    Group,
    HeightFieldCollider,
    HeightFieldGeometry,
    Mesh,
    MeshCollider,
    PhysicsMaterial,
    PlaneCollider,
    RigidBody,
    SphereCollider,
    ValidationError,
)

LIGHT = PhysicsMaterial(density=1)
SLIPPERY = PhysicsMaterial(friction=0)

SOLIDS = {  # at their default sizes, with the distance from origin to underside
    "box": (BoxCollider, 0.5),
    "sphere": (SphereCollider, 0.5),
    "capsule": (CapsuleCollider, 1),
    "cylinder": (CylinderCollider, 0.5),
    "cone": (ConeCollider, 0.5),
    "hull": (lambda: MeshCollider(cube_mesh(), "convex_hull"), 0.5),
}
SHEETS = {  # flat at y = 0, and 20 m wide
    "trimesh": lambda: MeshCollider(grid_mesh(), approximation="trimesh"),
    "height field": lambda: HeightFieldCollider(np.zeros((21, 21)), (20, 20)),
    "automatic trimesh": lambda: Mesh(grid_mesh()),
    "automatic height field": lambda: Mesh(HeightFieldGeometry(np.zeros((21, 21)), size=(20, 20))),
}
GROUNDS = SHEETS | {
    "plane": PlaneCollider,
    "box": lambda: BoxCollider((20, 1, 20), position=(0, -0.5, 0)),
}


@pytest.mark.parametrize("ground", GROUNDS.values(), ids=GROUNDS)
@pytest.mark.parametrize(("solid", "height"), SOLIDS.values(), ids=SOLIDS)
def test_every_solid_rests_on_every_ground(gravity, solid, height, ground):
    RigidBody(type="static").add(ground())
    collider = solid()
    body = RigidBody(position=(0.3, height + 0.2, 0.2), lock_rotation="xyz").add(collider)
    run(gravity, 2)
    assert isinstance(collider, Collider)
    assert body.position.y == near(height)


def test_plane_is_solid_below_its_local_surface_and_has_no_edge(space):
    RigidBody(type="static").add(PlaneCollider(position=X, quaternion=turn(Z, -math.pi / 2)))
    arriving = ball(position=(3, 500, 0))
    arriving.set_constant_force(force=(-10, 0, 0))
    buried = ball(position=(-1, 0, 0))
    run(space, 3)
    assert arriving.position.x == near(1.5)
    assert buried.position.x > 1.49


@pytest.mark.parametrize("type", ["kinematic", *SOLVER_LED])
def test_plane_is_for_static_bodies_only(space, type):
    body = RigidBody(type=type, mass=1, inertia=1).add(PlaneCollider(name="sea"))
    with pytest.raises(ValidationError, match=r"sea.*static"):
        space.update(0)
    body.set_type("static")
    assert space.update(0.01) == 1


@pytest.mark.parametrize(("x", "z", "height"), [(-6, -3, 1), (6, -3, 2), (-6, 3, 3), (6, 3, 4)])
def test_height_field_is_centred_with_rows_along_z(gravity, x, z, height):
    terraces = np.kron([[1, 2], [3, 4]], np.ones((3, 4)))
    RigidBody(type="static").add(HeightFieldCollider(terraces, (20, 10)))
    body = ball(position=(x, height + 1, z))
    run(gravity, 2)
    assert body.position.y == near(height + 0.5)


@pytest.mark.parametrize("sheet", SHEETS.values(), ids=SHEETS)
def test_box_slides_over_inner_edges_without_a_bump(gravity, sheet):
    RigidBody(type="static", material=SLIPPERY).add(sheet())
    body = box(position=(-8, 0.5, 0.3), material=SLIPPERY)
    run(gravity, 0.25)
    body.set_velocity(linear=(5, 0, 0))
    for _ in range(180):
        gravity.step()
        assert linear(body) == near((5, 0, 0), 0.05)
        assert body.position.y == near(0.5)


@pytest.mark.parametrize("side", [1, -1], ids=["front", "back"])
@pytest.mark.parametrize("shape", [box, ball])
@pytest.mark.parametrize("type", ["static", "kinematic"])
def test_triangle_mesh_blocks_from_both_sides(gravity, type, shape, side):
    RigidBody(type=type).add(SHEETS["trimesh"]())
    body = shape(position=(0.3, side, 0.2), gravity_scale=side)
    run(gravity, 2)
    assert body.position.y == near(side / 2)


@pytest.mark.parametrize("sheet", ["trimesh", "height field", "automatic trimesh"])
@pytest.mark.parametrize("born_static", [False, True])
def test_sheet_on_a_dynamic_body_is_refused_with_advice(space, sheet, born_static):
    colliders = "trimesh" if sheet.startswith("automatic") else "auto"
    body = RigidBody(type="static", mass=1, inertia=1, name="rock", colliders=colliders)
    body.add(SHEETS[sheet]())
    if born_static:
        space.update(0)

    def release():
        body.set_type("dynamic")
        space.update(0)

    with pytest.raises(ValidationError, match=r"rock.*decompos"):
        release()


def test_triangle_mesh_can_be_part_of_a_compound(gravity):
    RigidBody(type="static").add(SHEETS["trimesh"](), BoxCollider(position=(3, 1, 0)))
    low, high = box(position=(-3, 1, 0)), box(position=(3, 2.5, 0))
    run(gravity, 2)
    assert (low.position.y, high.position.y) == near((0.5, 2))


def test_collider_belongs_to_the_nearest_body_through_any_groups(space, maybe_prepare):
    own, nested = BoxCollider(position=X), BoxCollider((2, 1, 1))
    inner = RigidBody(material=LIGHT, position=(0, 9, 0)).add(Group().add(nested))
    arm = Group(position=Z, quaternion=turn(Z, math.pi / 2)).add(Group().add(own), inner)
    outer = RigidBody(material=LIGHT).add(arm)
    maybe_prepare()
    assert (list(outer.get_colliders()), list(inner.get_colliders())) == ([own], [nested])
    assert (outer.mass, inner.mass) == near((1, 2))
    assert outer.world_center_of_mass == near((0, 1, 1))


def test_compound_stands_on_its_legs_and_leaves_the_gap_free(earth):
    legs = [BoxCollider((0.2, 2, 2), position=(x, -1, 0)) for x in (-1, 1)]
    table = RigidBody(position=(0, 2.1, 0)).add(BoxCollider((2.2, 0.2, 2)), *legs)
    puck = box(position=(0, 0.5, -3), velocity=(0, 0, 3))
    puck.set_material(PhysicsMaterial(friction=0, friction_combine="min"))
    run(earth, 2)
    assert table.position.y == near(2)
    assert puck.position.z == near(3)


EDITS = {  # to unit cubes at x = ±1, with the mass and its x that result
    "add": (lambda part: part.parent.add(BoxCollider(position=(3, 0, 0))), 3, 1),
    "remove": (lambda part: part.parent.remove(part), 1, -1),
    "remove group": (lambda part: part.parent.parent.remove(part.parent), 1, -1),
    "dispose": (lambda part: part.dispose(), 1, -1),
    "disable": (lambda part: part.set_enabled(False), 1, -1),
    "move": (lambda part: setattr(part.position, "x", 5), 2, 2),
    "move group": (lambda part: setattr(part.parent, "position", (2, 0, 0)), 2, 1),
    "turn group": (lambda part: setattr(part.parent, "quaternion", turn(Y, math.pi)), 2, -1),
    "resize": (lambda part: part.resize(size=(1, 3, 1)), 4, 0.5),
    "material": (lambda part: part.set_material(PhysicsMaterial(density=3)), 4, 0.5),
    "body material": (
        lambda part: part.parent.parent.set_material(PhysicsMaterial(density=3)),
        6,
        0,
    ),
}


@pytest.mark.parametrize(("edit", "mass", "center"), EDITS.values(), ids=EDITS)
def test_edit_changes_mass_at_once_and_leaves_velocity_alone(
    space, maybe_prepare, edit, mass, center
):
    part = BoxCollider(position=X)
    body = RigidBody(material=LIGHT).add(BoxCollider(position=(-1, 0, 0)), Group().add(part))
    body.set_velocity(linear=Y, angular=X)
    maybe_prepare()
    assert body.mass == near(2)
    edit(part)
    for _ in range(2):
        assert (body.mass, body.world_center_of_mass.x) == near((mass, center))
        assert (*linear(body), *angular(body)) == near((*Y, *X))
        space.step()


@pytest.mark.parametrize(
    ("kind", "dimensions", "volume", "height"),
    [
        (BoxCollider, {"size": (1, 2, 3)}, 6, 1),
        (SphereCollider, {"radius": 1}, 4 / 3 * math.pi, 1),
        (CapsuleCollider, {"radius": 1}, 7 / 3 * math.pi, 1.5),
        (CapsuleCollider, {"height": 2}, 2 / 3 * math.pi, 1.5),
        (CylinderCollider, {"radius": 1}, math.pi, 0.5),
        (CylinderCollider, {"height": 2}, math.pi / 2, 1),
        (ConeCollider, {"radius": 1, "height": 3}, math.pi, 1.5),
    ],
)
def test_resize_changes_the_named_dimensions_only(
    earth, maybe_prepare, kind, dimensions, volume, height
):
    collider = kind()
    body = RigidBody(material=LIGHT, position=(0, height + 0.1, 0), lock_rotation="xyz")
    body.add(collider)
    maybe_prepare()
    collider.resize(**dimensions)
    run(earth, 1)
    assert (body.mass, body.position.y) == near((volume, height))


def test_resize_refuses_another_shapes_dimension():
    with pytest.raises(TypeError, match="height"):
        SphereCollider().resize(height=2)


def test_height_field_takes_new_heights(gravity, maybe_prepare):
    field = HeightFieldCollider(np.zeros((2, 2)), (10, 10))
    RigidBody(type="static").add(field)
    body = box(position=(0, 2, 0))
    maybe_prepare()
    heights = np.ones((3, 3))
    field.resize(heights=heights)
    heights[:] = -5
    run(gravity, 2)
    assert body.position.y == near(1.5)


def test_mesh_collider_takes_a_new_geometry(space, maybe_prepare):
    collider = MeshCollider(cube_mesh())
    body = RigidBody(material=LIGHT).add(collider)
    maybe_prepare()
    collider.set_geometry(BoxGeometry(1, 2, 3))
    space.step()
    assert body.mass == near(6)


@pytest.mark.parametrize("type", BODY_TYPES)
def test_disabled_collider_lets_bodies_through_until_enabled(space, maybe_prepare, type):
    door = BoxCollider()
    RigidBody(type=type, mass=1000, inertia=1000).add(door)
    body = box(position=(-2, 0, 0), velocity=(4, 0, 0))
    maybe_prepare()
    door.set_enabled(False)
    run(space, 1)
    assert body.position == near((2, 0, 0))
    door.set_enabled(True)
    body.set_velocity(linear=(-4, 0, 0))
    run(space, 1)
    assert body.position.x > 0.9


def test_moved_collider_blocks_at_its_new_place_only(space, maybe_prepare):
    wall = BoxCollider()
    body = RigidBody(type="static").add(wall)
    old, new = (box(position=(-2, y, 0), velocity=(4, 0, 0)) for y in (0, 5))
    maybe_prepare()
    wall.position.y = 5
    run(space, 1)
    assert old.position.x == near(2)
    assert new.position.x < -0.9
    assert body.position == near(ZERO)
