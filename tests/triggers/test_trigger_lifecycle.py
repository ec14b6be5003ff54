"""Building, copying, resetting and disposing triggers."""

import gc
import weakref

import pytest
from support import ZERO, X, box, crossings, cube_mesh, zone

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CollisionGroups,
    Group,
    HeightFieldCollider,
    Mesh,
    MeshCollider,
    PhysicsMaterial,
    StateError,
    Trigger,
    ValidationError,
)


def test_world_lists_live_triggers_in_creation_order_apart_from_bodies(space, maybe_prepare):
    first, body, second, third = zone(), box(), zone(), zone()
    maybe_prepare()
    second.dispose()
    assert (list(space.triggers), list(space.bodies)) == ([first, third], [body])
    assert first.id < body.id < second.id < third.id
    assert space.get(third.id) is third


def test_joins_the_default_world_unless_given_another(space, make_world):
    newer = make_world()
    given, default = zone(world=space), zone()
    assert (list(space.triggers), list(newer.triggers)) == ([given], [default])


def test_needs_a_world(space):
    space.dispose()
    with pytest.raises(StateError, match="setup_world"):
        Trigger()


def test_sees_nothing_until_it_gets_a_collider(space):
    trigger, body = Trigger(), box()
    log = crossings(trigger)
    space.step()
    assert log == []
    trigger.add(BoxCollider())
    space.step()
    trigger.remove(*trigger.children)
    space.step()
    assert log == [("enter", body), ("exit", body)]


def test_meshes_only_draw_it(space):
    trigger, body = Trigger(name="gate").add(Mesh(BoxGeometry(9, 9, 9))), box(position=(3, 0, 0))
    with pytest.raises(ValidationError, match="gate"):
        space.update(0)
    trigger.add(BoxCollider())
    space.step()
    assert not trigger.overlaps(body)


REFUSED = {
    "material": lambda: BoxCollider(material=PhysicsMaterial()),
    "trimesh": lambda: MeshCollider(cube_mesh(), approximation="trimesh"),
    "height field": lambda: HeightFieldCollider([[0, 0], [0, 0]], (1, 1)),
    "body": lambda: box(type="static"),
    "trigger": zone,
}


@pytest.mark.parametrize("make", REFUSED.values(), ids=REFUSED)
def test_what_a_region_cannot_hold_stops_time_until_it_is_removed(space, maybe_prepare, make):
    trigger, body = zone(name="gate"), box(position=X)
    maybe_prepare()
    holder = Group().add(make())
    trigger.add(holder)
    for _ in range(2):
        with pytest.raises(ValidationError, match="gate"):
            space.update(0.01)
    assert space.step_count == 0
    trigger.remove(holder)
    space.step()
    assert trigger.overlaps(body)


def test_scale_changes_its_reach(space, maybe_prepare):
    trigger, inner, outer = zone(), box(), box(position=(3, 0, 0))
    log = crossings(trigger)
    maybe_prepare()
    space.step()
    trigger.scale = 3
    space.step()
    trigger.scale = 1
    space.step()
    assert log == [("enter", inner), ("enter", outer), ("exit", outer)]


@pytest.mark.parametrize(
    "call",
    [
        lambda trigger: Trigger(collision_groups=3),
        lambda trigger: trigger.set_collision_groups((1, 1)),
        lambda trigger: trigger.set_enabled("no"),
        lambda trigger: trigger.overlaps(Group()),
        lambda trigger: trigger.on_enter(None),
        lambda trigger: trigger.on_exit("callback"),
    ],
    ids=["constructor", "groups", "enabled", "overlaps", "on_enter", "on_exit"],
)
def test_wrong_type_is_refused_and_changes_nothing(space, call):
    trigger, body = zone(), box()
    with pytest.raises(TypeError):
        call(trigger)
    space.step()
    assert (list(space.triggers), trigger.get_overlapping_bodies()) == ([trigger], [body])


@pytest.mark.parametrize("name", ["enabled", "collision_groups"])
def test_assigning_a_setting_names_its_method(space, name):
    with pytest.raises(AttributeError, match=f"set_{name}"):
        setattr(zone(), name, None)


def test_body_of_another_world_is_refused(space, make_world):
    trigger = zone()
    make_world()
    with pytest.raises(StateError, match="stranger"):
        trigger.overlaps(box(name="stranger"))


def test_clone_has_the_region_and_settings_but_no_listeners_or_overlaps(space):
    groups = CollisionGroups(1, 2)
    trigger, body = zone(collision_groups=groups), box()
    log = crossings(trigger)
    space.step()
    trigger.set_enabled(False)
    copy = trigger.clone()
    assert (copy.collision_groups, copy.enabled, copy.overlaps(body)) == (groups, False, False)
    assert list(space.triggers) == [trigger, copy]
    copy.set_enabled(True)
    space.step()
    assert copy.get_overlapping_bodies() == [body]
    assert log == [("enter", body), ("exit", body)]


def test_clone_of_a_carrier_has_a_trigger_of_its_own(space):
    original = box().add(zone(4, name="aura"))
    space.step()
    copy = original.clone()
    copy.teleport(position=(2, 0, 0))
    space.step()
    assert original.find("aura").get_overlapping_bodies() == [copy]
    assert copy.find("aura").get_overlapping_bodies() == [original]


def test_reset_forgets_overlaps_in_silence(space):
    trigger, body = zone(), box()
    log = crossings(trigger)
    space.step()
    space.reset()
    space.update(0)
    assert (log.take(), trigger.get_overlapping_bodies()) == ([("enter", body)], [])
    space.step()
    assert log == [("enter", body)]


def test_disposed_body_exits_at_once_and_can_still_be_looked_at(space):
    triggers, body, seen = (zone(), zone()), box(name="coin", position=X), []
    body.worth = 5

    def look(event):
        left = event.body
        seen.append((event.trigger, left.disposed, left.name, left.worth, left.position.x))
        assert event.trigger.get_overlapping_bodies() == []

    for trigger in triggers:
        trigger.on_exit(look)
    space.step()
    body.dispose()
    assert seen == [(trigger, True, "coin", 5, 1) for trigger in triggers]
    body.dispose()
    space.step()
    assert len(seen) == 2


def test_body_disposed_before_any_step_owes_nothing(space, maybe_prepare):
    log, body = crossings(zone()), box()
    maybe_prepare()
    body.dispose()
    space.step()
    assert log == []


def test_body_disabled_and_then_disposed_exits_once(space):
    log, body = crossings(zone()), box()
    space.step()
    body.set_enabled(False)
    space.update(0)
    body.dispose()
    assert log.take() == [("enter", body), ("exit", body)]
    space.step()
    assert log == []


@pytest.mark.parametrize("doomed", ["trigger", "carrier", "world"])
def test_disposed_trigger_hears_nothing_more(space, doomed):
    trigger, body = zone(), box()
    carrier = box(position=(9, 0, 0)).add(trigger)
    trigger.position = (-9, 0, 0)
    log = crossings(trigger)
    space.step()
    {"trigger": trigger, "carrier": carrier, "world": space}[doomed].dispose()
    body.dispose()
    if not space.disposed:
        space.step()
        assert list(space.triggers) == []
    assert (trigger.disposed, log) == (True, [("enter", body)])


def test_disposed_trigger_keeps_its_identity_and_refuses_the_rest(space, maybe_prepare):
    trigger, body = zone(name="gate", position=X), box()
    id, unsubscribe = trigger.id, trigger.on_enter(print)
    maybe_prepare()
    trigger.dispose()
    trigger.dispose()
    unsubscribe()
    assert (trigger.id, trigger.name, trigger.position.x) == (id, "gate", 1)
    for call in (
        trigger.get_overlapping_bodies,
        lambda: trigger.overlaps(body),
        lambda: trigger.set_enabled(True),
        lambda: trigger.set_collision_groups(None),
    ):
        with pytest.raises(StateError, match="gate"):
            call()


def test_stays_in_the_world_when_removed_from_its_parent(space):
    trigger, body = zone(), box()
    parent = Group().add(trigger)
    space.step()
    parent.remove(trigger)
    space.step()
    assert trigger.overlaps(body)


def test_disposed_triggers_bodies_and_their_listeners_are_freed(space):
    def live_and_die():
        trigger, bodies = zone(), [box(position=position) for position in (ZERO, (0.9, 0, 0))]

        def listener(event):
            pass

        for subscribe in (trigger.on_enter, bodies[0].on_contact_stay, bodies[1].on_sleep):
            subscribe(listener)
        space.step(2)
        for node in (trigger, *bodies):
            node.dispose()
        return [weakref.ref(item) for item in (trigger, *bodies, listener)]

    references = live_and_die()
    space.step()
    gc.collect()
    assert [reference() for reference in references] == [None] * 4
