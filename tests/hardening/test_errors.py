"""Bad input is refused where it enters, by name, and changes nothing."""

import math
from contextlib import suppress

import numpy as np
import pytest
from support import ZERO, X, angular, box, linear, near, point_mass, run, state

from drawcall_physics import (
    BoxCollider,
    CapsuleCollider,
    CollisionGroups,
    ConeCollider,
    CylinderCollider,
    FormatError,
    Group,
    HeightFieldCollider,
    Mesh,
    MeshCollider,
    MeshGeometry,
    PhysicsError,
    PhysicsMaterial,
    PhysicsWarning,
    RigidBody,
    SleepSettings,
    SnapshotError,
    SphereCollider,
    StateError,
    UnsupportedError,
    ValidationError,
)
from drawcall_rapier import RapierWorld

OUT_OF_RANGE = [math.nan, math.inf, -math.inf, 2e15]
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1)]

VECTOR_CALLS = {
    "linear velocity": lambda body, v: body.set_velocity(linear=v, angular=X),
    "angular velocity": lambda body, v: body.set_velocity(linear=X, angular=v),
    "force": lambda body, v: body.apply_force(v),
    "force point": lambda body, v: body.apply_force(X, point=v),
    "impulse": lambda body, v: body.apply_impulse(v),
    "impulse point": lambda body, v: body.apply_impulse(X, point=v),
    "torque": lambda body, v: body.apply_torque(v),
    "angular impulse": lambda body, v: body.apply_angular_impulse(v),
    "constant force": lambda body, v: body.set_constant_force(force=v, torque=X),
    "constant torque": lambda body, v: body.set_constant_force(force=X, torque=v),
    "teleport": lambda body, v: body.teleport(position=v, quaternion=(1, 0, 0, 0)),
    "centre of mass": lambda body, v: body.set_mass(5, center_of_mass=v),
    "velocity_at": lambda body, v: body.velocity_at(v),
}
vector_calls = pytest.mark.parametrize("call", VECTOR_CALLS.values(), ids=VECTOR_CALLS)


def assert_untouched(world, body):
    world.step()
    assert body.position == near(ZERO, 0)
    assert body.quaternion == near((0, 0, 0, 1), 0)
    assert (*linear(body), *angular(body)) == (0,) * 6
    assert body.mass == near(1)


@pytest.mark.parametrize(
    ("error", "base"),
    [
        (ValidationError, PhysicsError),
        (ValidationError, ValueError),
        (StateError, PhysicsError),
        (StateError, RuntimeError),
        (UnsupportedError, PhysicsError),
        (SnapshotError, PhysicsError),
        (FormatError, PhysicsError),
        (PhysicsWarning, Warning),
    ],
)
def test_errors_are_caught_by_their_bases(error, base):
    assert issubclass(error, base)


def test_message_names_the_path_and_the_value(space, maybe_prepare):
    crate = box(name="crate")
    Group(name="yard").add(crate)
    maybe_prepare()
    with pytest.raises(ValidationError, match=r"yard/crate.*mass.*-3\.5") as caught:
        crate.set_mass(-3.5)
    assert caught.value.node is crate


def test_unknown_option_lists_the_known_ones(space):
    with pytest.raises(ValidationError, match="fixed") as caught:
        RigidBody(name="wall", type="fixed")
    assert "wall" in str(caught.value)
    assert "static" in str(caught.value)


@vector_calls
def test_bad_vector_is_refused_and_changes_nothing(space, maybe_prepare, call):
    body = box(name="crate")
    maybe_prepare()
    for vector in [(1, 2), (1, 2, 3, 4), *((1, bad, 1) for bad in OUT_OF_RANGE)]:
        for form in (tuple, list, np.array):
            with pytest.raises(ValidationError, match="crate") as caught:
                call(body, form(vector))
            assert caught.value.node is body
    assert_untouched(space, body)


@vector_calls
def test_vector_of_the_wrong_type_is_a_type_error(space, maybe_prepare, call):
    body = box(name="crate")
    maybe_prepare()
    for vector in ["abc", 3.0, ("1", "2", "3"), (1, None, 3), {1, 2, 3}]:
        with pytest.raises(TypeError, match="crate"):
            call(body, vector)
    assert_untouched(space, body)


@pytest.mark.parametrize("quaternion", [(0, 0, 0, 0), (0, math.nan, 0, 1), (0, 0, 1)])
@pytest.mark.parametrize("command", ["teleport", "set_kinematic_target"])
def test_bad_quaternion_moves_nothing(space, maybe_prepare, command, quaternion):
    body = box(type="kinematic")
    maybe_prepare()
    with pytest.raises(ValidationError, match="quaternion"):
        getattr(body, command)(position=X, quaternion=quaternion)
    space.step()
    assert body.position == near(ZERO)


BAD_SETTINGS = [
    *(("mass", bad) for bad in (0, -1, math.nan, -math.inf, 1e-30, 1e30)),
    *(("linear_damping", bad) for bad in (-1, *OUT_OF_RANGE)),
    *(("angular_damping", bad) for bad in (-1, *OUT_OF_RANGE)),
    *(("gravity_scale", bad) for bad in OUT_OF_RANGE),
    ("type", "fixed"),
    ("ccd", "always"),
]
MISTYPED_SETTINGS = [
    ("mass", "1"),
    ("linear_damping", "1"),
    ("gravity_scale", (1, 1, 1)),
    ("material", 0.5),
    ("collision_groups", 3),
    ("enabled", "no"),
    ("type", 3),
]


@pytest.mark.parametrize(
    ("error", "setting", "value"),
    [(ValidationError, *row) for row in BAD_SETTINGS]
    + [(TypeError, *row) for row in MISTYPED_SETTINGS],
)
def test_constructor_and_setter_refuse_the_same_values(space, maybe_prepare, error, setting, value):
    body = box()
    maybe_prepare()
    before = getattr(body, setting)
    with pytest.raises(error, match=setting):
        RigidBody(**{setting: value})
    with pytest.raises(error):
        getattr(body, f"set_{setting}")(value)
    assert getattr(body, setting) == before
    assert space.bodies == (body,)
    assert_untouched(space, body)


@pytest.mark.parametrize(
    "options",
    [
        {"inertia": 0},
        {"inertia": (1, -1, 1)},
        {"inertia": (1, math.nan, 1)},
        {"inertia": (1, 1)},
        {"inertia": [[2, 1, 0], [0, 2, 0], [0, 0, 2]]},
        {"inertia": [[1, 2, 0], [2, 1, 0], [0, 0, 1]]},
        {"inertia": (1, 2, 2), "principal_axes": (0, 0, 0, 0)},
        {"center_of_mass": (0, math.inf, 0)},
        {"lock_translation": "xw"},
        {"lock_rotation": "up"},
        {"colliders": "sphere"},
        {"position": (0, 1e38, 0)},
    ],
    ids=str,
)
def test_refused_body_never_joins_the_world(space, options):
    with pytest.raises(ValidationError):
        RigidBody(mass=1, **options)
    assert space.bodies == ()
    assert space.update(0.01) == 1


@pytest.mark.parametrize("bad", [0, -1, 1e19, *OUT_OF_RANGE])
@pytest.mark.parametrize(
    ("kind", "dimension"),
    [
        (BoxCollider, "size"),
        (SphereCollider, "radius"),
        (CapsuleCollider, "radius"),
        (CylinderCollider, "radius"),
        (CylinderCollider, "height"),
        (ConeCollider, "radius"),
        (ConeCollider, "height"),
    ],
)
def test_bad_dimension_is_refused_when_built_and_when_resized(space, kind, dimension, bad):
    dimensions = {dimension: (1, bad, 1) if dimension == "size" else bad}
    with pytest.raises(ValidationError, match=dimension):
        kind(**dimensions)
    collider = kind()
    body = RigidBody().add(collider)
    space.step()
    mass = body.mass
    with pytest.raises(ValidationError, match=dimension) as caught:
        collider.resize(**dimensions)
    assert caught.value.node is collider
    space.step()
    assert body.mass == mass


BAD_VALUES = {
    "negative capsule height": lambda: CapsuleCollider(height=-1),
    "one height": lambda: HeightFieldCollider([[0]], (1, 1)),
    "one row of heights": lambda: HeightFieldCollider([[0, 0, 0]], (1, 1)),
    "NaN height": lambda: HeightFieldCollider([[0, 0], [0, math.nan]], (1, 1)),
    "field without width": lambda: HeightFieldCollider(np.zeros((2, 2)), (0, 1)),
    "approximation": lambda: MeshCollider(MeshGeometry(SQUARE[:3]), approximation="exact"),
    "negative friction": lambda: PhysicsMaterial(friction=-0.1),
    "NaN friction": lambda: PhysicsMaterial(friction=math.nan),
    "static friction": lambda: PhysicsMaterial(static_friction=-1),
    "restitution": lambda: PhysicsMaterial(restitution=-0.1),
    "density": lambda: PhysicsMaterial(density=-1),
    "rolling friction": lambda: PhysicsMaterial(rolling_friction=-1),
    "spinning friction": lambda: PhysicsMaterial(spinning_friction=math.inf),
    "friction rule": lambda: PhysicsMaterial(friction_combine="sum"),
    "restitution rule": lambda: PhysicsMaterial(restitution_combine="sum"),
    "33-bit membership": lambda: CollisionGroups(membership=1 << 32),
    "negative filter": lambda: CollisionGroups(filter=-1),
    "sleep speed": lambda: SleepSettings(linear=-1),
    "sleep spin": lambda: SleepSettings(angular=math.nan),
    "sleep time": lambda: SleepSettings(time=-1),
}


@pytest.mark.parametrize("build", BAD_VALUES.values(), ids=BAD_VALUES)
def test_bad_value_is_refused_by_the_call_that_brings_it(build):
    with pytest.raises(ValidationError):
        build()


@pytest.mark.parametrize(
    ("error", "option", "value"),
    [
        *((ValidationError, "fixed_delta", bad) for bad in (0, -0.01, *OUT_OF_RANGE)),
        (ValidationError, "gravity", (0, math.nan, 0)),
        (ValidationError, "max_substeps", 0),
        (ValidationError, "solver_iterations", 0),
        (ValidationError, "threads", 0),
        (TypeError, "gravity", -9.81),
        (TypeError, "fixed_delta", "1/60"),
        (TypeError, "max_substeps", 2.5),
        (TypeError, "threads", "all"),
        (TypeError, "sleep", "never"),
    ],
)
def test_bad_world_option_is_refused(error, option, value):
    with pytest.raises(error, match=option):
        RapierWorld(**{option: value})


def hull(points):
    return MeshCollider(MeshGeometry(points, [(0, 1, 2), (0, len(points) - 2, len(points) - 1)]))


BAD_PARTS = {
    "coplanar hull": lambda: hull(SQUARE),
    "three-point hull": lambda: MeshCollider(MeshGeometry(SQUARE[:3])),
    "collinear hull": lambda: hull([(i, i, i) for i in range(4)]),
    "hull of one point": lambda: hull([X] * 4),
    "enormous hull": lambda: hull([*SQUARE, (0, 1e30, 0)]),
    "NaN vertex": lambda: hull([*SQUARE, (0, math.nan, 0)]),
    "flat automatic hull": lambda: Mesh(MeshGeometry(SQUARE[:3])),
    "empty mesh": lambda: MeshCollider(MeshGeometry(np.zeros((0, 3)))),
    "index out of range": lambda: MeshCollider(MeshGeometry(SQUARE, [(0, 1, 4)])),
    "negative index": lambda: MeshCollider(MeshGeometry(SQUARE, [(0, 1, -1)])),
    "negative size": lambda: BoxCollider((1, -1, 1)),
    "NaN position": lambda: BoxCollider(position=(math.nan, 0, 0)),
    "no density": lambda: BoxCollider(material=PhysicsMaterial(density=0)),
    "no collider": Group,
}


@pytest.mark.parametrize("part", BAD_PARTS.values(), ids=BAD_PARTS)
def test_bystander_falls_as_usual_once_a_bad_body_is_gone(gravity, part):
    bystander, offender = box(position=(10, 0, 0)), RigidBody()

    def assemble():
        offender.add(part())
        gravity.update(1 / 60)

    with pytest.raises(ValidationError):
        assemble()
    offender.dispose()
    run(gravity, 1)
    assert bystander.position == near((10, -4.9, 0), 0.1)


def test_largest_accepted_push_never_leaves_a_nan(space, recwarn):
    speck, bystander = box(mass=1e-12), box(position=(0, 0, 5), velocity=X)
    with suppress(ValidationError):
        speck.apply_impulse((1e15, 0, 0), point=(0, 1e6, 0))
    run(space, 0.1)
    assert np.isfinite(np.frombuffer(state([speck]))).all()
    assert bystander.position == near((0.1, 0, 5))
    assert all(warning.category is PhysicsWarning for warning in recwarn)


def test_omitted_argument_keeps_its_value_and_none_clears_it(space, maybe_prepare):
    body = box(mass=2, center_of_mass=X, inertia=3, lock_translation="x", lock_rotation="y")
    body.set_constant_force(force=(0, 1, 0), torque=(0, 0, 2))
    maybe_prepare()

    body.set_mass(6)
    assert body.get_mass_properties().center_of_mass == near(X)
    assert body.get_mass_properties().inertia == near((3, 3, 3))
    body.set_mass(6, center_of_mass=None, inertia=None)
    assert body.get_mass_properties().center_of_mass == near(ZERO)
    assert body.get_mass_properties().inertia == near((1, 1, 1))
    body.set_mass(None)
    assert body.mass == near(1000)

    body.set_locks(translation="z")
    assert (body.lock_translation, body.lock_rotation) == ("z", "y")
    body.set_locks(rotation=None)
    assert (body.lock_translation, body.lock_rotation) == ("z", "")

    body.set_constant_force(force=(0, 5, 0))
    assert body.constant_torque == near((0, 0, 2))
    body.set_constant_force(torque=None)
    assert body.constant_force == near((0, 5, 0))
    space.step()
    assert angular(body) == near(ZERO, 0)


def test_set_velocity_keeps_the_omitted_half_and_zeroes_none(space, maybe_prepare):
    body = point_mass(velocity=(1, 2, 3), spin=(4, 5, 6))
    maybe_prepare()
    body.set_velocity(linear=X)
    assert (*linear(body), *angular(body)) == near((1, 0, 0, 4, 5, 6))
    body.set_velocity(angular=None)
    assert (*linear(body), *angular(body)) == near((1, 0, 0, 0, 0, 0))


@pytest.mark.parametrize(
    ("attribute", "advice"),
    [
        ("velocity", "set_velocity"),
        ("linear_velocity", "set_velocity"),
        ("angular_velocity", "set_velocity"),
        ("rotation", "quaternion"),
        ("mass", "set_mass"),
        ("inertia", "set_mass"),
        ("center_of_mass", "set_mass"),
        ("type", "set_type"),
        ("material", "set_material"),
        ("collision_groups", "set_collision_groups"),
        ("linear_damping", "set_linear_damping"),
        ("angular_damping", "set_angular_damping"),
        ("gravity_scale", "set_gravity_scale"),
        ("ccd", "set_ccd"),
        ("lock_translation", "set_locks"),
        ("lock_rotation", "set_locks"),
        ("constant_force", "set_constant_force"),
        ("enabled", "set_enabled"),
        ("is_sleeping", "sleep"),
    ],
)
def test_assigning_to_a_body_names_the_right_call(space, attribute, advice):
    body = box(name="crate")
    with pytest.raises(StateError, match=f"crate.*{advice}") as caught:
        setattr(body, attribute, 1)
    assert isinstance(caught.value, AttributeError)
    assert caught.value.node is body


@pytest.mark.parametrize(
    ("attribute", "advice"),
    [("radius", "resize"), ("material", "set_material"), ("enabled", "set_enabled")],
)
def test_assigning_to_a_collider_names_the_right_call(attribute, advice):
    with pytest.raises(StateError, match=advice):
        setattr(SphereCollider(), attribute, 1)


def test_assigning_gravity_names_the_right_call(space):
    with pytest.raises(StateError, match="set_gravity"):
        space.gravity = (0, -1, 0)
