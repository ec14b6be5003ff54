"""Disposal of bodies, colliders and worlds."""

import gc
import weakref

import pytest
from support import BODY_TYPES, X, Y, box, cube_mesh, near, run

from drawcall_physics import (
    BoxCollider,
    Group,
    Mesh,
    PhysicsMaterial,
    RigidBody,
    Scene,
    StateError,
    get_default_world,
)
from drawcall_rapier import RapierWorld

BODY_CALLS = {
    "set_type": ["static"],
    "set_mass": [2],
    "set_material": [None],
    "set_collision_groups": [None],
    "set_linear_damping": [1],
    "set_angular_damping": [1],
    "set_gravity_scale": [2],
    "set_ccd": [True],
    "set_enabled": [False],
    "apply_force": [X],
    "apply_impulse": [X],
    "apply_torque": [X],
    "apply_angular_impulse": [X],
    "clear_forces": [],
    "sleep": [],
    "wake": [],
    "get_velocity": [],
    "velocity_at": [X],
    "get_mass_properties": [],
    "get_colliders": [],
    "clone": [],
}
BODY_KEYWORD_CALLS = {
    "set_velocity": {"linear": X},
    "set_locks": {"translation": "x"},
    "set_constant_force": {"force": X},
    "teleport": {"position": X},
    "set_kinematic_target": {"position": X},
}


@pytest.mark.parametrize("through", ["body", "world"])
def test_disposed_body_refuses_commands_setters_and_physics_reads(space, maybe_prepare, through):
    body = box(name="crate")
    maybe_prepare()
    (body if through == "body" else space).dispose()
    for name, arguments in BODY_CALLS.items():
        with pytest.raises(StateError, match=r"crate.*disposed"):
            getattr(body, name)(*arguments)
    for name, keywords in BODY_KEYWORD_CALLS.items():
        with pytest.raises(StateError, match=r"crate.*disposed"):
            getattr(body, name)(**keywords)
    for name in ("mass", "world_center_of_mass", "is_sleeping"):
        with pytest.raises(StateError, match=r"crate.*disposed"):
            getattr(body, name)


@pytest.mark.parametrize("type", BODY_TYPES)
def test_disposed_body_leaves_its_parent_and_keeps_what_identifies_it(space, maybe_prepare, type):
    body = box(type=type, name="crate", position=X)
    parent = Group(position=Y).add(body)
    body.user_data, identity = "mine", body.id
    maybe_prepare()
    body.dispose()
    body.dispose()
    space.step()
    assert body.disposed
    assert (body.parent, parent.children, space.bodies) == (None, (), ())
    assert (body.id, body.name, body.user_data) == (identity, "crate", "mine")
    assert body.world_position == near((1, 1, 0))


def test_last_pose_stays_when_a_new_body_takes_the_place(space):
    old = box(velocity=X)
    run(space, 1)
    old.dispose()
    new = box(velocity=Y)
    run(space, 1)
    old.dispose()
    assert (*old.position, *new.position) == near((*X, *Y))


def test_disposed_collider_refuses_edits(space, maybe_prepare):
    collider = BoxCollider()
    body = box().add(collider)
    maybe_prepare()
    collider.dispose()
    collider.dispose()
    assert collider.disposed
    assert len(body.get_colliders()) == 1
    for edit in (
        lambda: collider.resize(size=(2, 2, 2)),
        lambda: collider.set_enabled(True),
        lambda: collider.set_material(PhysicsMaterial()),
        lambda: collider.set_collision_groups(None),
    ):
        with pytest.raises(StateError, match="disposed"):
            edit()


def test_disposed_world_takes_its_bodies_and_stops_being_the_default(space):
    moved = box(velocity=X)
    unsubscribe = space.on_before_step(lambda _: None)
    run(space, 1)
    unprepared = box()
    assert not space.disposed
    space.dispose()
    space.dispose()
    unsubscribe()
    assert (space.disposed, moved.disposed, unprepared.disposed) == (True, True, True)
    assert get_default_world() is None
    assert moved.position == near(X)


WORLD_CALLS = {
    "update": lambda world: world.update(0),
    "step": lambda world: world.step(),
    "run_until": lambda world: world.run_until(lambda: False, 1),
    "reset": lambda world: world.reset(),
    "set_gravity": lambda world: world.set_gravity(Y),
    "on_before_step": lambda world: world.on_before_step(print),
    "stats": lambda world: world.stats,
    "batch": lambda world: world.batch([]),
    "new body": lambda world: RigidBody(world=world),
}


@pytest.mark.parametrize("call", WORLD_CALLS.values(), ids=WORLD_CALLS)
def test_disposed_world_refuses_work(space, call):
    space.dispose()
    with pytest.raises(StateError, match="disposed"):
        call(space)


def test_with_block_disposes_even_when_it_raises():
    world = RapierWorld()
    with pytest.raises(KeyError), world:
        raise KeyError
    assert world.disposed


@pytest.mark.parametrize("type", BODY_TYPES)
@pytest.mark.parametrize("through", ["body", "world"])
@pytest.mark.slow
def test_disposed_nodes_are_freed(earth, maybe_prepare, type, through):
    scene, survivor = Scene(), box(position=(5, 0.5, 0))
    mesh = Mesh(cube_mesh())
    body = RigidBody(type=type, position=(0, 0.5, 0)).add(Group().add(mesh))
    scene.add(body)
    survivor.ignore_collisions(body)
    maybe_prepare()
    body.apply_force(X)
    body.set_mass(2)
    assert earth.render_matrices((mesh,)).shape == (1, 4, 4)
    references = [weakref.ref(held) for held in (body, mesh, mesh.geometry)]
    (body if through == "body" else earth).dispose()
    del body, mesh
    gc.collect()
    assert [reference() for reference in references] == [None] * 3
    assert scene.children == ()


def test_world_keeps_alive_a_body_that_nobody_else_holds(space):
    box(velocity=X)
    gc.collect()
    run(space, 1)
    assert space.bodies[0].position == near(X)


@pytest.mark.parametrize("disposed", [False, True])
def test_world_that_nobody_holds_is_freed(disposed):
    world = RapierWorld()
    body = box(world=world)
    world.step()
    references = [weakref.ref(world), weakref.ref(body)]
    if disposed:
        world.dispose()
    del world, body
    gc.collect()
    assert [reference() for reference in references] == [None, None]
