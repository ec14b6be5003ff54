"""When bodies sleep, and what wakes them."""

import pytest
from support import ZERO, X, Y, angular, box, linear, near, run, settle

from drawcall_physics import BoxCollider, CollisionGroups, Group, SleepSettings

WAKING = {
    "velocity": lambda body, **options: body.set_velocity(linear=X, **options),
    "force": lambda body, **options: body.apply_force(X, **options),
    "impulse": lambda body, **options: body.apply_impulse(X, **options),
    "torque": lambda body, **options: body.apply_torque(X, **options),
    "angular impulse": lambda body, **options: body.apply_angular_impulse(X, **options),
    "teleport": lambda body, **options: body.teleport(position=X, **options),
}


def test_sleep_settings_have_their_defaults():
    settings = SleepSettings()
    assert (settings.linear, settings.angular, settings.time) == (0.025, 0.05, 0.5)


@pytest.mark.parametrize("size", [0.1, 1])
@pytest.mark.parametrize(
    ("sleep", "speed", "spin", "sleeps"),
    [
        (True, 0, 0, True),
        (True, 0.02, 0, False),
        (True, 0.03, 0, False),
        (True, 0, 0.02, False),
        (True, 0, 0.06, False),
        (True, 0, 0.2, False),
        (SleepSettings(linear=0.5), 0.4, 0, True),
        (SleepSettings(linear=0.5), 0.6, 0, False),
        (SleepSettings(linear=0.5), 0, 0.06, False),
        (SleepSettings(linear=0.001), 0.002, 0, False),
        (SleepSettings(linear=0.5, angular=0.3), 0, 0.2, True),
        (False, 0, 0, False),
    ],
)
def test_body_sleeps_only_below_both_thresholds(make_world, size, sleep, speed, spin, sleeps):
    world = make_world(gravity=ZERO, sleep=sleep)
    body = box((size,) * 3, velocity=(speed, 0, 0), spin=(0, spin, 0))
    run(world, 2)
    assert body.is_sleeping is sleeps
    assert (linear(body).x, angular(body).y) == near((0, 0) if sleeps else (speed, spin), 1e-4)


@pytest.mark.parametrize(("sleep", "seconds"), [(True, 0.5), (SleepSettings(time=2), 2)])
def test_still_body_sleeps_after_the_set_time(make_world, sleep, seconds):
    world = make_world(gravity=ZERO, fixed_delta=0.01, sleep=sleep)
    settle(world, box())
    assert world.time == near(seconds, 0.035)  # stillness is noticed, and acted on, at whole steps


def test_body_that_cannot_sleep_stays_awake(earth):
    restless, other = box(position=Y, can_sleep=False), box(position=(5, 1, 0))
    run(earth, 3)
    assert (restless.is_sleeping, other.is_sleeping) == (False, True)


def test_sleep_zeroes_velocity_and_holds_until_wake(gravity, maybe_prepare):
    body = box(velocity=X, spin=Y)
    maybe_prepare()
    body.sleep()
    for _ in range(2):
        assert body.is_sleeping
        assert (*body.position, *linear(body), *angular(body)) == (0,) * 9
        run(gravity, 1)
    body.wake()
    assert not body.is_sleeping
    run(gravity, 1)
    assert body.position == near((0, -4.9, 0), 0.1)


@pytest.mark.parametrize("command", WAKING.values(), ids=WAKING)
def test_command_wakes_unless_told_not_to(space, maybe_prepare, command):
    body = box()
    maybe_prepare()
    body.sleep()
    command(body, wake=False)
    assert body.is_sleeping
    command(body)
    assert not body.is_sleeping
    space.step()
    assert not body.is_sleeping


@pytest.mark.parametrize(
    "change",
    [
        lambda body: body.set_constant_force(force=(0, -9.81, 0)),
        lambda body: body.set_gravity_scale(1),
    ],
    ids=["constant force", "gravity scale"],
)
def test_setting_that_starts_a_pull_wakes_the_body(gravity, change):
    body = box(gravity_scale=0)
    settle(gravity, body)
    change(body)
    run(gravity, 1)
    assert body.position.y == near(-4.9, 0.1)


def test_blow_wakes_a_sleeping_body(space):
    body = box()
    settle(space, body)
    striker = box(position=(-2, 0, 0), velocity=(2, 0, 0))
    run(space, 1)
    assert linear(body).x > 0.9
    assert linear(body).x + linear(striker).x == near(2)


def swap_for_thinner(slab, part, cargo):
    slab.remove(part)
    slab.add(BoxCollider((4, 0.2, 4)))


NOTHING = CollisionGroups(0, 0)
LOSSES = {  # of a slab whose top is y = 2.5, with the height at which its cargo ends
    "disposed": (lambda slab, part, cargo: slab.dispose(), 0.5),
    "teleported": (lambda slab, part, cargo: slab.teleport(position=(10, 2, 0)), 0.5),
    "lowered": (lambda slab, part, cargo: setattr(slab.position, "y", 1), 2),
    "parent lowered": (lambda slab, part, cargo: setattr(slab.parent.position, "y", -1), 2),
    "disabled": (lambda slab, part, cargo: slab.set_enabled(False), 0.5),
    "made dynamic": (lambda slab, part, cargo: slab.set_type("dynamic"), 1.5),
    "filtered": (lambda slab, part, cargo: slab.set_collision_groups(NOTHING), 0.5),
    "ignored": (lambda slab, part, cargo: slab.ignore_collisions(cargo), 0.5),
    "cargo filtered": (
        lambda slab, part, cargo: cargo.set_collision_groups(CollisionGroups(filter=2)),
        0.5,
    ),
    "collider filtered": (lambda slab, part, cargo: part.set_collision_groups(NOTHING), 0.5),
    "collider disabled": (lambda slab, part, cargo: part.set_enabled(False), 0.5),
    "collider removed": (lambda slab, part, cargo: slab.remove(part), 0.5),
    "collider disposed": (lambda slab, part, cargo: part.dispose(), 0.5),
    "collider moved": (lambda slab, part, cargo: setattr(part.position, "x", 10), 0.5),
    "collider resized": (lambda slab, part, cargo: part.resize(size=(4, 0.2, 4)), 2.6),
    "collider swapped": (swap_for_thinner, 2.6),
}


@pytest.mark.parametrize("type", ["static", "kinematic"])
@pytest.mark.parametrize(("loss", "height"), LOSSES.values(), ids=LOSSES)
def test_sleeping_box_wakes_when_it_loses_its_support(earth, type, loss, height):
    slab = box((4, 1, 4), type=type, position=(0, 2, 0), collision_groups=CollisionGroups(1))
    Group().add(slab)
    cargo = box(position=(0, 3, 0))
    settle(earth, cargo)
    loss(slab, *slab.get_colliders(), cargo)
    run(earth, 3)
    assert cargo.position.y == near(height)


@pytest.mark.parametrize("loss", ["disposed", "teleported", "disabled"])
def test_sleeping_stack_drops_when_its_lowest_box_goes(earth, loss):
    stack = [box(position=(0, 0.5 + level, 0)) for level in range(3)]
    settle(earth, *stack)
    LOSSES[loss][0](stack[0], None, None)
    run(earth, 3)
    assert [body.position.y for body in stack[1:]] == near([0.5, 1.5])


def test_platform_slower_than_the_threshold_still_lifts_its_cargo(gravity):
    platform, cargo = box((4, 1, 4), type="kinematic_velocity"), box(position=Y)
    settle(gravity, cargo)
    platform.set_velocity(linear=(0, 0.02, 0))
    run(gravity, 5)
    assert (platform.position.y, cargo.position.y) == near((0.1, 1.1))


@pytest.mark.parametrize("steps_before", [0, 3])
def test_new_stack_that_is_put_to_sleep_stays_asleep(earth, steps_before):
    earth.step(steps_before)
    stack = [box(position=(0, 0.5 + level, 0)) for level in range(3)]
    for body in stack:
        body.sleep()
    earth.step(3)
    assert all(body.is_sleeping for body in stack)
