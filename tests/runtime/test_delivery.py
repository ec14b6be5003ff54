"""The order of a step's events, what listeners may do, and what listening costs."""

import pytest
from support import (
    X,
    ball,
    box,
    collect,
    count_work,
    crossings,
    floor,
    linear,
    near,
    pile,
    run,
    state,
    touches,
    zone,
)

from drawcall_physics import StateError

AWAY = (0, 50, 0)
HOOKS = [
    "trigger.on_enter",
    "trigger.on_exit",
    "body.on_contact_begin",
    "body.on_contact_stay",
    "body.on_contact_end",
    "body.on_sleep",
    "body.on_wake",
    "world.on_contact_begin",
]


@pytest.fixture(params=HOOKS)
def subscribe(request, earth):
    """One `on_*` method of a scene in which `play` brings about every kind of event."""
    nodes = {
        "world": earth,
        "trigger": zone(position=(0, 1.2, 0)),
        "body": box(position=(0, 0.5, 0)),
    }
    node, method = request.param.split(".")
    return getattr(nodes[node], method)


def play(world):
    """The box of the `subscribe` fixture falls asleep, and is thrown out of its trigger."""
    run(world, 1)
    if not world.disposed:
        world.bodies[1].set_velocity(linear=(0, 10, 0))
        run(world, 0.5)


def fail(event):
    raise KeyError(event)


def row_on_the_floor(count, **options):
    return [box(position=(2 * i, 0.5, 0), **options) for i in range(count)]


def test_unsubscribing_ends_one_subscription_and_can_be_repeated(earth, subscribe):
    dropped = []
    unsubscribe, kept = subscribe(dropped.append), collect(subscribe)
    unsubscribe()
    unsubscribe()
    play(earth)
    assert kept
    assert not dropped


def test_listener_can_unsubscribe_itself_without_skipping_the_next(earth, subscribe):
    once = []
    unsubscribe = subscribe(lambda event: (once.append(event), unsubscribe()))
    always = collect(subscribe)
    play(earth)
    assert len(once) == 1
    assert always


def test_listener_must_be_callable(subscribe):
    with pytest.raises(TypeError, match="callable"):
        subscribe(None)


def test_listener_cannot_move_time(earth, subscribe):
    refused = []

    def attempt(_):
        for call in (earth.step, earth.reset, lambda: earth.update(0)):
            with pytest.raises(StateError) as caught:
                call()
            refused.append(caught.value)

    subscribe(attempt)
    play(earth)
    assert refused
    assert earth.step_count == 90


def test_listener_can_dispose_the_world_which_silences_the_rest(earth, subscribe):
    subscribe(lambda _: earth.dispose())
    later = collect(subscribe)
    play(earth)
    assert (earth.disposed, later) == (True, [])


def test_exception_lets_the_steps_other_listeners_and_callbacks_run(earth, subscribe):
    unsubscribe = subscribe(fail)
    later, afters = collect(subscribe), collect(earth.on_after_step)
    with pytest.raises(KeyError):
        play(earth)
    assert (len(later), len(afters)) == (1, earth.step_count)
    unsubscribe()
    assert earth.update(1 / 60) == 1


def test_several_exceptions_make_a_group_and_drop_the_remaining_steps(earth):
    trigger, bodies = zone(20), row_on_the_floor(2)
    trigger.on_enter(fail)
    bodies[0].on_contact_begin(fail)
    with pytest.raises(ExceptionGroup) as caught:
        earth.step(5)
    # The trigger sees the floor too.
    assert (len(caught.value.exceptions), earth.step_count) == (4, 1)
    earth.step()
    assert trigger.get_overlapping_bodies() == list(earth.bodies)


def test_exception_from_an_exit_at_disposal_leaves_the_disposal_complete(space):
    first, second, body = zone(), zone(), box()
    first.on_exit(fail)
    log = crossings(second)
    space.step()
    with pytest.raises(KeyError):
        body.dispose()
    assert (body.disposed, list(space.bodies)) == (True, [])
    space.step()
    assert log == [("enter", body), ("exit", body)]


def test_kinds_of_event_come_in_a_fixed_order_whatever_the_ids(earth):
    sleeper, waker, leaver, stayer, comer = row_on_the_floor(5)
    comer.teleport(position=AWAY)
    left, entered = (zone(0.5, position=(x, 0.5, 0)) for x in (4, 8))
    earth.step(3)
    waker.sleep()
    earth.step()
    phases = [
        (entered.on_enter, comer.on_contact_begin),
        (stayer.on_contact_stay,),
        (left.on_exit, leaver.on_contact_end),
        (sleeper.on_sleep, waker.on_wake),
        (earth.on_after_step,),
    ]
    heard = []
    for phase, methods in reversed(list(enumerate(phases))):
        for method in methods:
            method(lambda _, phase=phase: heard.append(phase))
    sleeper.sleep()
    waker.wake()
    leaver.teleport(position=AWAY)
    comer.teleport(position=(8, 0.499, 0))
    earth.step()
    assert heard == [0, 0, 1, 2, 2, 3, 3, 4]


def test_events_of_one_kind_come_by_id_whatever_the_places_and_subscriptions(earth):
    bodies = [box(position=(x, 0.5, 0)) for x in (4, -6, 0, 8, -2)]
    trigger, heard = zone(20, position=(0, 10.2, 0)), {}
    for kind in ("contact_begin", "contact_stay", "contact_end"):
        heard[kind] = []
        for body in reversed(bodies):
            getattr(body, f"on_{kind}")(lambda event, log=heard[kind]: log.append(event.body))
    log = crossings(trigger)
    earth.step(2)
    for body in reversed(bodies):
        body.teleport(position=body.position + AWAY)
    earth.step()
    assert list(heard.values()) == [bodies] * 3
    assert log == [(kind, body) for kind in ("enter", "exit") for body in bodies]


def test_first_listener_sees_the_poses_time_and_overlaps_of_the_whole_step(space):
    first, second, seen = zone(9), zone(9), []
    mover, other = box(velocity=(100, 0, 0)), box(position=(0, 3, 0))

    def look(_):
        seen.append(second.get_overlapping_bodies())
        assert (space.step_count, space.time, mover.position.x) == near((1, 0.01, 1))
        assert space.raycast((1.4, -5, 0), (0, 1, 0)).body is mover

    first.on_enter(look)
    space.step()
    assert seen == [[mover, other]] * 2


def test_listeners_edits_and_creations_count_from_the_next_step(space):
    trigger, body, made = zone(), box(), []

    def react(event):
        if event.body is body:
            body.teleport(position=AWAY)
            body.apply_impulse(X)
            made.append(ball())

    log = crossings(trigger)
    trigger.on_enter(react)
    space.step()
    assert log.take() == [("enter", body)]
    space.step()
    assert log == [("enter", made[0]), ("exit", body)]
    assert (*linear(body), body.position.x) == near((*X, 0.01))


def test_chain_of_disposals_pairs_each_delivered_enter_with_one_exit(space):
    trigger = zone()
    a, b, c = (box(type="static") for _ in range(3))
    log = crossings(trigger)
    trigger.on_enter(lambda event: event.body is a and a.dispose())
    trigger.on_exit(lambda event: event.body is a and b.dispose())
    space.on_after_step(lambda _: log.append(("after", None)))
    space.step()
    assert trigger.get_overlapping_bodies() == list(space.bodies) == [c]
    heard = [[kind for kind, body in log if body is one] for one in (a, b, c)]
    assert heard in ([["enter", "exit"], of_b, ["enter"]] for of_b in ([], ["enter", "exit"]))
    assert log[-1] == ("after", None)


def test_exit_owed_for_a_disposal_in_a_listener_waits_until_that_listener_returns(space):
    trigger, body = zone(), box()
    log = crossings(trigger)
    trigger.on_enter(lambda _: (body.dispose(), log.append("returning")))
    space.step()
    assert log == [("enter", body), "returning", ("exit", body)]


def test_enter_not_yet_delivered_is_dropped_with_its_body(space):
    trigger, first, second = zone(), box(type="static"), box(type="static")
    log = crossings(trigger)
    trigger.on_enter(lambda _: second.dispose())
    space.step(2)
    assert (log, trigger.get_overlapping_bodies()) == ([("enter", first)], [first])


def test_only_triggers_that_heard_the_enter_are_owed_the_exit(space):
    first, second, body = zone(), zone(), box()
    logs = crossings(first), crossings(second)
    first.on_enter(lambda event: event.body.dispose())
    space.step(2)
    assert logs == ([("enter", body), ("exit", body)], [])


def test_exit_not_yet_delivered_is_sent_once_though_its_body_is_disposed(space):
    trigger, first, second = zone(), box(type="static"), box(type="static")
    space.step()
    log = crossings(trigger)
    trigger.on_exit(lambda _: second.dispose())
    first.position = second.position = AWAY
    space.step(2)
    assert log == [("exit", first), ("exit", second)]


def test_pickup_that_disposes_itself_is_taken_once(space):
    trigger, first, _ = zone(), box(type="static"), box(type="static")
    log = crossings(trigger)
    trigger.on_enter(lambda event: event.trigger.dispose())
    space.step(2)
    assert log == [("enter", first)]


@pytest.mark.parametrize("doomed", ["older", "younger"])
def test_body_disposed_by_the_first_side_to_hear_a_begin(space, doomed):
    older, younger = ball(), ball(position=(0.9, 0, 0))
    logs = touches(older), touches(younger)
    older.on_contact_begin(lambda _: (older if doomed == "older" else younger).dispose())
    space.step(2)
    owed = [("end", younger)] if doomed == "younger" else []
    assert logs == ([("begin", younger), *owed], [])


def test_no_stay_follows_the_disposal_of_the_other_body(earth):
    ground, (first, second) = earth.bodies[0], row_on_the_floor(2)
    earth.step()
    ground.on_contact_stay(lambda _: second.dispose())
    stays, ends = collect(ground.on_contact_stay), collect(ground.on_contact_end)
    earth.step()
    assert [[event.other_body for event in log] for log in (stays, ends)] == [[first], [second]]


@pytest.mark.parametrize("hook", ["on_before_step", "on_after_step"])
def test_body_disposed_in_a_step_callback_exits_within_that_update(space, hook):
    log, body = crossings(zone()), box()
    space.step()
    getattr(space, hook)(lambda _: body.dispose())
    space.step()
    assert log == [("enter", body), ("exit", body)]


def test_long_chain_of_disposals_does_not_recurse(space):
    trigger = zone(5000)
    bodies = [ball(type="static", position=(2 * i - 2000, 0, 0)) for i in range(2000)]
    waiting = iter(bodies[1:])
    trigger.on_exit(lambda event: next(waiting, event.body).dispose())
    space.step()
    bodies[0].dispose()
    assert list(space.bodies) == []


def run_heard_pile(world, listen):
    floor()
    bodies, log = pile(50), []
    trigger = zone(3, position=(3, 1, 3))

    def note(event):
        log.append((world.step_count, event.body.id, event.other_body.id, event.impulse))

    if listen:
        trigger.on_enter(lambda event: log.append((world.step_count, event.body.id)))
        for body in bodies:
            for method in (body.on_contact_begin, body.on_contact_stay, body.on_contact_end):
                method(note)
    run(world, 2)
    return bodies, log


def test_listening_does_not_change_the_trajectory(make_world):
    (quiet, _), (heard, log) = (run_heard_pile(make_world(), listen) for listen in (False, True))
    assert log
    assert state(quiet) == state(heard)


def test_events_are_the_same_on_any_threads_and_after_a_reset(make_world):
    _, serial = run_heard_pile(make_world(threads=1), listen=True)
    world = make_world(threads=2)
    _, log = run_heard_pile(world, listen=True)
    assert log == serial != []
    log.clear()
    world.reset()
    run(world, 2)
    assert log == serial


@pytest.mark.parametrize("listeners", ["none", "unsubscribed", "elsewhere"])
def test_pairs_that_nobody_listens_to_cost_no_python_work(make_world, listeners):
    def work(count):
        world = make_world()
        floor()
        trigger = zone(100, position=(0, 50.2, 0))
        bodies = [box(position=(i % 20 * 2, 1.5, i // 20 * 2)) for i in range(count)]
        if listeners == "unsubscribed":
            methods = [trigger.on_enter, world.on_contact_begin]
            for body in bodies:
                methods += [body.on_contact_begin, body.on_contact_stay, body.on_sleep]
            for method in methods:
                method(fail)()
        elif listeners == "elsewhere":
            box(position=(-9, 1.5, 0)).on_contact_begin(lambda _: None)
        world.update(0)
        calls = count_work(world.step, 120)
        assert all(body.is_sleeping and body.get_contacts() for body in bodies)
        assert trigger.overlaps(bodies[-1])
        return calls

    work(1)  # the first run may fill caches
    assert work(4) == work(400)
