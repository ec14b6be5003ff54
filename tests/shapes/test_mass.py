"""Mass, centre of mass and inertia: given, or derived from colliders."""

import math

import measures
import numpy as np
import pytest
from gauntlet import things
from samples import outside, outside_file, tube
from support import (
    ZERO,
    X,
    Y,
    Z,
    angular,
    box,
    cube_mesh,
    linear,
    near,
    point_mass,
    run,
    turn,
)

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CapsuleCollider,
    CapsuleGeometry,
    ConeCollider,
    ConeGeometry,
    CylinderCollider,
    CylinderGeometry,
    Group,
    Mesh,
    MeshCollider,
    PhysicsMaterial,
    Pose,
    RigidBody,
    SphereCollider,
    SphereGeometry,
    ValidationError,
    load_geometry,
)

# With radius 1 and height 2. A capsule is 60% cylinder and 40% sphere, by volume.
CAPSULE_TILT = 0.6 * (4 / 12 + 1 / 4) + 0.4 * (2 / 5 + 1 + 3 / 4)
SOLIDS = {  # volume, height of the centroid, moments per kg
    "box": (6, 0, (13 / 12, 10 / 12, 5 / 12)),
    "sphere": (4 / 3 * math.pi, 0, (0.4, 0.4, 0.4)),
    "capsule": (10 / 3 * math.pi, 0, (CAPSULE_TILT, 0.6 / 2 + 0.4 * 0.4, CAPSULE_TILT)),
    "cylinder": (2 * math.pi, 0, (7 / 12, 1 / 2, 7 / 12)),
    "cone": (2 / 3 * math.pi, -0.5, (0.3, 0.3, 0.3)),
    "hull": (1, 0, (1 / 6, 1 / 6, 1 / 6)),
}
PARTS = {  # the explicit collider, and the geometry of an automatic one
    "box": (lambda: BoxCollider((1, 2, 3)), lambda: BoxGeometry(1, 2, 3)),
    "sphere": (lambda: SphereCollider(1), lambda: SphereGeometry(1)),
    "capsule": (lambda: CapsuleCollider(1, 2), lambda: CapsuleGeometry(1, 2)),
    "cylinder": (lambda: CylinderCollider(1, 2), lambda: CylinderGeometry(1, 2)),
    "cone": (lambda: ConeCollider(1, 2), lambda: ConeGeometry(1, 2)),
    "hull": (lambda: MeshCollider(cube_mesh(), "convex_hull"), cube_mesh),
}


def dense(density):
    return PhysicsMaterial(density=density)


def cube(density, x=0):
    return BoxCollider(material=dense(density), position=(x, 0, 0))


def assert_inertia(body, expected):
    """Compare whole tensors, since principal moments may come in any order."""
    properties = body.get_mass_properties()
    axes = np.asarray(Pose(quaternion=properties.principal_axes).matrix)[:3, :3]
    tensor = axes.T @ np.diag(np.asarray(properties.inertia)) @ axes
    expected = np.diag(expected) if np.ndim(expected) == 1 else expected
    np.testing.assert_allclose(tensor, expected, atol=0.005)


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize("automatic", [False, True], ids=["collider", "mesh"])
@pytest.mark.parametrize("solid", SOLIDS)
def test_mass_properties_follow_density_and_scaled_shape(
    space, maybe_prepare, solid, automatic, scale
):
    volume, centroid, moments = SOLIDS[solid]
    collider, geometry = PARTS[solid]
    body = RigidBody(material=dense(3), scale=scale)
    body.add(Mesh(geometry()) if automatic else collider())
    maybe_prepare()
    mass = 3 * volume * scale**3
    assert body.mass == near(mass)
    assert body.get_mass_properties().mass == near(mass)
    assert body.get_mass_properties().center_of_mass == near((0, centroid * scale, 0))
    assert_inertia(body, np.array(moments) * mass * scale**2)


def test_scale_above_a_body_moves_and_grows_its_mass(space, maybe_prepare):
    body = RigidBody(position=X).add(cube(10, x=1))
    Group(scale=2).add(body)
    maybe_prepare()
    assert body.mass == near(80)
    assert body.get_mass_properties().inertia == near((160 / 3,) * 3)
    assert body.get_mass_properties().center_of_mass == near((2, 0, 0))
    assert body.world_center_of_mass == near((4, 0, 0))


def test_compound_inertia_follows_the_parallel_axis_theorem(space, maybe_prepare):
    body = RigidBody(material=dense(6), quaternion=turn(Y, 1))
    body.add(BoxCollider(position=(1, 1, 0)), BoxCollider(position=(-1, -1, 0)))
    maybe_prepare()
    assert_inertia(body, [[14, -12, 0], [-12, 14, 0], [0, 0, 26]])


@pytest.mark.parametrize("mass", [10, 20])
def test_densities_only_distribute_a_given_mass(space, maybe_prepare, mass):
    body = RigidBody(mass=mass).add(cube(1), cube(9, x=4))
    maybe_prepare()
    body.apply_impulse((0, mass, 0), point=(3.6, 0, 0))
    space.step()
    assert (*linear(body), *angular(body)) == near((*Y, *ZERO))
    tilt = 1 / 6 + 0.1 * 3.6**2 + 0.9 * 0.4**2
    assert_inertia(body, np.array([1 / 6, tilt, tilt]) * mass)


def test_mass_is_spread_by_volume_when_all_densities_are_zero(space, maybe_prepare):
    body = RigidBody(mass=8, material=dense(0))
    body.add(BoxCollider(), BoxCollider((1, 1, 3), position=(4, 0, 0)))
    maybe_prepare()
    assert body.mass == near(8)
    assert body.world_center_of_mass == near((3, 0, 0))


def test_collider_without_density_adds_nothing_beside_a_dense_one(space):
    body = RigidBody(mass=6).add(cube(1), cube(0, x=4))
    assert body.world_center_of_mass == near(ZERO)
    assert_inertia(body, (1, 1, 1))


@pytest.mark.parametrize(("size", "scale"), [(0.1, 1), (1, 1), (10, 1), (1, 3)])
def test_given_mass_properties_are_exact_and_never_scaled(space, maybe_prepare, size, scale):
    body = box((size,) * 3, mass=2, center_of_mass=X, inertia=2, scale=scale)
    maybe_prepare()
    body.apply_impulse((0, 2, 0), point=ZERO)
    space.step()
    assert (*linear(body), *angular(body)) == near((*Y, 0, 0, -1))


def test_what_is_not_given_comes_from_the_colliders(space, maybe_prepare):
    with_inertia = RigidBody(inertia=7).add(cube(6, x=2))
    with_center = RigidBody(center_of_mass=Y).add(cube(6, x=-2))
    maybe_prepare()
    assert (with_inertia.mass, with_center.mass) == near((6, 6))
    assert with_inertia.world_center_of_mass == near((2, 0, 0))
    assert_inertia(with_inertia, (7, 7, 7))
    assert with_center.world_center_of_mass == near(Y)


def test_centre_of_mass_is_local_to_the_body(space, maybe_prepare):
    body = point_mass(center_of_mass=X, position=Z, quaternion=turn(Z, math.pi / 2))
    maybe_prepare()
    assert body.world_center_of_mass == near((0, 1, 1))


@pytest.mark.parametrize(
    ("options", "tensor"),
    [
        ({"inertia": 2}, np.diag([2, 2, 2])),
        ({"inertia": (2, 4, 5)}, np.diag([2, 4, 5])),
        ({"inertia": [[3, -1, 0], [-1, 3, 0], [0, 0, 5]]}, [[3, -1, 0], [-1, 3, 0], [0, 0, 5]]),
        (
            {"inertia": (2, 4, 5), "principal_axes": turn(Z, math.pi / 4)},
            [[3, -1, 0], [-1, 3, 0], [0, 0, 5]],
        ),
    ],
    ids=["one moment", "three moments", "tensor", "turned axes"],
)
def test_every_form_of_inertia_resists_as_its_tensor(space, maybe_prepare, options, tensor):
    built, changed = point_mass(**options), point_mass()
    maybe_prepare()
    changed.set_mass(1, **options)
    for body in (built, changed):
        assert_inertia(body, tensor)
        body.apply_angular_impulse((1, 2, 3))
        assert angular(body) == near(tuple(np.linalg.solve(tensor, (1, 2, 3))))


def test_new_mass_answers_the_very_next_impulse(space):
    body = box(velocity=X)
    space.step()
    body.apply_impulse(X)
    body.set_mass(4)
    body.apply_impulse((4, 0, 0))
    space.step()
    assert linear(body) == near((3, 0, 0))


def test_infinite_mass_is_moved_by_nothing(gravity, maybe_prepare):
    anchor, load = box(mass=math.inf), box(mass=100, position=(0, 1.1, 0))
    maybe_prepare()
    anchor.apply_impulse((1e6, 0, 0), point=Y)
    run(gravity, 1)
    assert anchor.mass == math.inf
    assert (*anchor.position, *angular(anchor)) == near((0,) * 6)
    assert load.position.y == near(1)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"mass": math.inf}, (0, 0, 0, 1, 1, 1)),
        ({"inertia": math.inf}, (1, 1, 1, 0, 0, 0)),
        ({"inertia": (math.inf, 2, math.inf)}, (1, 1, 1, 0, 0.5, 0)),
    ],
    ids=str,
)
def test_infinity_freezes_only_what_it_is_given_for(space, maybe_prepare, options, expected):
    body = point_mass(**options)
    maybe_prepare()
    body.apply_impulse((1, 1, 1))
    body.apply_angular_impulse((1, 1, 1))
    run(space, 0.1)
    assert (*linear(body), *angular(body)) == near(expected)


@pytest.mark.parametrize("options", [{}, {"mass": 1}, {"inertia": 1}], ids=str)
def test_dynamic_body_without_volume_needs_mass_and_inertia(space, options):
    body = RigidBody(name="ghost", **options)
    with pytest.raises(ValidationError, match=r"ghost.*(mass|inertia)") as caught:
        space.update(0)
    assert caught.value.node is body


@pytest.mark.parametrize("type", ["static", "kinematic", "kinematic_velocity"])
def test_other_types_need_neither_colliders_nor_mass(gravity, type):
    body = RigidBody(type=type)
    run(gravity, 0.1)
    assert body.position == near(ZERO)


def test_collider_takes_its_mass_to_another_body_at_once(space, maybe_prepare):
    moved = cube(3, x=1)
    a = RigidBody().add(cube(2), moved)
    b = RigidBody(position=(0, 5, 0)).add(cube(1))
    maybe_prepare()
    assert (a.mass, b.mass) == near((5, 1))
    b.add(moved)
    assert (a.mass, b.mass) == near((2, 4))
    space.step()
    assert (a.mass, b.mass) == near((2, 4))


@pytest.mark.parametrize(("colliders", "bore"), [("auto", 0.6), ("convex_hull", 0)])
def test_tube_weighs_its_wall_or_its_hull(space, maybe_prepare, colliders, bore):
    body = RigidBody(material=dense(1), colliders=colliders).add(Mesh(tube(16)))
    maybe_prepare()
    assert body.mass == near(12 * 8 * (0.8**2 - bore**2) * math.sin(math.tau / 16))


@outside
@pytest.mark.parametrize(("file", "volume"), [("featuretype.STL", 14.92), ("tube.obj", 25.13)])
def test_model_weighs_what_it_encloses_or_its_hull(space, maybe_prepare, file, volume):
    geometry = load_geometry(outside_file("models") / file)
    body = RigidBody(material=dense(1), colliders="convex_hull").add(Mesh(geometry))
    hollow = RigidBody(material=dense(1)).add(Mesh(geometry))
    maybe_prepare()
    assert hollow.mass == near(measures.volume(geometry))
    assert body.mass == near(volume)


@pytest.mark.parametrize("seed", range(40))
def test_body_turns_by_the_inertia_that_it_reports(space, seed):
    """Whatever its size, and wherever in the body its colliders are."""
    rng = np.random.default_rng(seed)
    size, body = things.log_uniform(rng, 0.01, 60), RigidBody()
    for _ in range(rng.integers(1, 4)):
        collider = things.any_thing(rng, low=size / 4, high=size).collider
        collider.position = things.direction(rng) * size * rng.integers(2)
        collider.quaternion = things.pick(rng, (turn(Z, math.pi / 2), things.any_turn(rng)))
        body.add(collider)
    space.step()
    reported, spin = body.get_mass_properties(), things.direction(rng)
    axes = things.rotation(reported.principal_axes)

    body.apply_angular_impulse(axes @ (np.asarray(reported.inertia) * (spin @ axes)))

    assert angular(body) == near(spin, 1e-4)
