"""A restore disposes what was created since the snapshot, and nothing else."""

import pytest
from support import (
    X,
    Y,
    Z,
    box,
    crossings,
    linear,
    near,
    touches,
    zone,
)

from drawcall_physics import (
    RevoluteJoint,
    RigidBody,
    Scene,
    StateError,
)


def test_objects_created_since_are_disposed_without_events(space, maybe_prepare):
    region, old = zone(), box()
    scene = Scene()
    space.step()
    snapshot = space.snapshot()
    late = [box(position=(0.9, 0, 0)), zone(), RevoluteJoint(None, old)]
    scene.add(*late)
    logs = crossings(region), touches(old), crossings(late[1])
    maybe_prepare()
    space.restore(snapshot)
    old.set_velocity(linear=X)
    space.step()
    assert [node.disposed for node in late] == [True] * 3
    assert (space.bodies, space.joints, space.triggers) == ((old,), (), (region,))
    assert (logs, late[0].parent) == (([], [], []), None)
    assert linear(old) == X


def test_late_body_leaves_its_contacts_and_overlaps_without_events(earth):
    region = zone(position=(0, 1.2, 0))
    snapshot = earth.snapshot()
    late = box(position=(0, 0.5, 0))
    logs = crossings(region), touches(earth.bodies[0])
    earth.step(5)
    earth.restore(snapshot)
    earth.step(5)
    assert logs == ([("enter", late)], [("begin", late)])
    with pytest.raises(StateError):
        late.get_velocity()


def test_old_body_survives_the_disposal_of_a_late_parent(space):
    old, region = box(type="kinematic", position=Y), zone(position=Z)
    snapshot = space.snapshot()
    late = box(position=(5, 0, 0), velocity=X)
    late.attach(old)
    late.attach(region)
    space.step(10)
    space.restore(snapshot)
    space.step()
    assert (late.disposed, old.disposed, region.disposed) == (True, False, False)
    assert (*old.world_position, *region.world_position) == near((*Y, *Z))


def test_half_built_late_body_does_not_stand_in_the_way(space):
    snapshot = space.snapshot()
    hollow = RigidBody()
    space.restore(snapshot)
    assert hollow.disposed
    assert space.update(0.01) == 1


def test_ids_rewind_and_a_reused_id_has_nothing_of_its_last_holder(earth):
    snapshot = earth.snapshot()
    first = box(position=(0, 0.5, 0))
    log = touches(first)
    earth.update(0)
    earth.restore(snapshot)
    second = box(position=(5, 0.5, 0))
    first.dispose()
    earth.step(5)
    assert second.id == first.id
    assert earth.get(second.id) is second
    assert (log, second.disposed, first.position.x) == ([], False, 0)
