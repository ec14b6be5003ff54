"""A signal, a finalizer or a cancellation leaves each call done or not begun."""

import asyncio
import gc
import itertools
import signal
import sys
import threading
import weakref
from functools import partial
from types import SimpleNamespace

import pytest
from fabrics import hang
from formats.figures import Figure, snake
from hardening.observation import describe
from robots import pendulum
from signals import Alarm, cut_short
from state.test_format import from_another_build
from support import ZERO, ball, box, collect, crossings, floor, near, pile, run, zone

from drawcall_physics import (
    Articulation,
    Attachment,
    BoxCollider,
    BoxGeometry,
    Character,
    DistanceJoint,
    FixedJoint,
    Group,
    JointDrive,
    Mesh,
    PhysicsWarning,
    Pose,
    RevoluteJoint,
    RigidBody,
    Scene,
    Vehicle,
    get_default_world,
    load_ragdoll,
)
from drawcall_rapier import setup_world


def stage():
    s = SimpleNamespace(world=setup_world(), floor=floor(), scene=Scene())
    s.crate, s.door = box(position=(0, 0.5, 0)), box(position=(3, 2, 0))
    s.hinge = RevoluteJoint(None, s.door, axis="z", position=(2, 2, 0))
    s.drive = JointDrive(damping=50).set_target(velocity=1)
    s.hinge.set_drive(s.drive)
    s.lift, s.zone = box(type="kinematic", position=(6, 1, 0)), zone(3)
    s.mesh = Mesh(BoxGeometry())
    s.plain = RigidBody(position=(9, 0.5, 0)).add(s.mesh)
    s.hero, s.car = Character(position=(-3, 0, 0)), Vehicle(position=(-9, 0, 0))
    s.shelf = Group(enabled=False)
    s.scene.add(s.crate.add(s.zone), s.lift)
    s.world.step(2)
    s.saved = s.world.snapshot()
    s.world.step(2)
    s.fresh, s.spare = ball(position=(0, 5, 3), velocity=(1, 0, 0)), BoxCollider(position=(1, 0, 0))
    s.fresh.apply_impulse((0, 1, 0))
    load = ball(position=(0, 7, -6))
    s.rig = Group().add(load, DistanceJoint(None, load, limits=(0, 2), position=(0, 9, -6)))
    return s


CALLS = {
    "prepare": lambda s: s.world.update(0),
    "reset": lambda s: s.world.reset(),
    "restore": lambda s: s.world.restore(s.saved),
    "snapshot": lambda s: s.world.snapshot(),
    "shift_origin": lambda s: s.world.shift_origin((5, 0, 0)),
    "explode": lambda s: s.world.explode((0, 0, 0), 20, 5),
    "query": lambda s: s.world.raycast((0, 9, 3), (0, -1, 0)),
    "draw": lambda s: s.world.render_matrices([s.mesh, s.zone]),
    "dispose a body": lambda s: s.door.dispose(),
    "dispose a carrier": lambda s: s.crate.dispose(),
    "dispose a collider": lambda s: s.floor.children[0].dispose(),
    "dispose the world": lambda s: s.world.dispose(),
    "set_type": lambda s: s.door.set_type("kinematic"),
    "set_mass": lambda s: s.door.set_mass(500),
    "set_gravity": lambda s: s.world.set_gravity((1, 0, 0)),
    "ignore": lambda s: s.crate.ignore_collisions(s.floor),
    "position": lambda s: setattr(s.lift, "position", (6, 2, 0)),
    "move a parent": lambda s: setattr(s.scene, "position", (0, 1, 0)),
    "target": lambda s: s.lift.set_kinematic_target(position=(6, 2, 0)),
    "teleport": lambda s: s.fresh.teleport(position=(0, 9, 0)),
    "add": lambda s: s.crate.add(s.spare),
    "add a group": lambda s: s.crate.add(Group().add(BoxCollider(position=(1, 0, 0)))),
    "attach": lambda s: s.door.attach(s.lift),
    "geometry": lambda s: setattr(s.mesh, "geometry", BoxGeometry(2, 2, 2)),
    "clone": lambda s: s.crate.clone(),
    "weld": lambda s: FixedJoint(s.door, s.crate),
    "limits": lambda s: s.hinge.set_limits((-0.01, 0.01)),
    "drive": lambda s: s.drive.set_target(velocity=-3),
    "walk": lambda s: s.hero.move((1, 0, 0)),
    "crouch": lambda s: s.hero.set_height(1),
    "throttle": lambda s: s.car.set_input(throttle=1),
    "disable a trigger": lambda s: s.zone.set_enabled(False),
    "disable a group": lambda s: s.scene.set_enabled(False),
    "disable a carrier": lambda s: s.crate.set_enabled(False),
    "add to what is off": lambda s: s.shelf.add(s.hinge),
    "insert": lambda s: s.scene.add(s.plain, index=0),
    "dispose a group": lambda s: s.scene.dispose(),
    "scale": lambda s: setattr(s.door, "scale", 2),
    "scale a rope": lambda s: setattr(s.rig, "scale", 2),
    "pose a joint": lambda s: s.hinge.set_state(position=1, velocity=2),
    "look": lambda s: s.door.look_at((0, 9, 0)),
    "begin_play": lambda s: s.world.begin_play(),
    "meshes": lambda s: s.world.raycast((9, 9, 0), (0, -1, 0), against="meshes"),
}


ROBOT_CALLS = {
    "set_state": lambda robot: robot.set_state((1, 2), 3),
    "set_targets": lambda robot: robot.set_targets(efforts=(5, 6)),
    "set_dynamics": lambda robot: robot.joints["hinge0"].set_dynamics(damping=9),
    "sleep": lambda robot: robot.links["rod0"].sleep(),
    "disable": lambda robot: robot.set_enabled(False),
    "dispose": lambda robot: robot.dispose(),
    "prepare": lambda robot: robot.world.update(0),
}


def outcome(s):
    if not s.world.disposed:
        s.world.step(5)
    seen = describe(vars(s))
    s.world.dispose()
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_call_that_a_signal_cuts_short_is_done_or_not_begun(call):
    not_begun, s = outcome(stage()), stage()
    call(s)
    done, moment = outcome(s), 0
    while cut_short(
        partial(call, s := stage()), moment, (signal.SIGINT, signal.SIGTERM)[moment % 2]
    ):
        assert outcome(s) in (done, not_begun), moment
        moment += 1 + moment // 40
    s.world.dispose()
    assert moment > 2


@pytest.mark.slow
@pytest.mark.parametrize("is_prepared", [False, True])
@pytest.mark.parametrize("call", ROBOT_CALLS.values(), ids=ROBOT_CALLS)
def test_call_on_a_robot_is_done_or_not_begun(call, is_prepared):
    def stage():
        s = SimpleNamespace(world=setup_world(), robot=pendulum(2))
        s.world.step(2) if is_prepared else s.robot.set_state(velocities=1)
        return s

    not_begun, s = outcome(stage()), stage()
    call(s.robot)
    done, moment = outcome(s), 0
    while cut_short(partial(call, (s := stage()).robot), moment):
        assert outcome(s) in (done, not_begun), moment
        moment += 1 + moment // 10
    s.world.dispose()
    assert moment > 2


@pytest.mark.slow
@pytest.mark.parametrize("is_prepared", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        lambda s: s.rope.set_wind((3, 0, 0)),
        lambda s: s.rope.apply_impulses((0.1, 0, 0)),
        lambda s: s.rope.set_enabled(False),
        lambda s: s.rope.dispose(),
        lambda s: s.pin.set_enabled(False),
        lambda s: Attachment(None, s.rope, 2),
        lambda s: s.world.update(0),
    ],
)
def test_call_on_a_rope_is_done_or_not_begun(call, is_prepared):
    def stage():
        s = SimpleNamespace(world=setup_world())
        s.rope, s.pin, _ = hang(1, segments=3)
        s.world.step(2 * is_prepared)
        return s

    not_begun, s = outcome(stage()), stage()
    call(s)
    done, moment = outcome(s), 0
    while cut_short(partial(call, s := stage()), moment):
        assert outcome(s) in (done, not_begun), moment
        moment += 1 + moment // 10
    s.world.dispose()
    assert moment > 2


def test_articulation_that_a_signal_cuts_short_is_listed_or_absent(void):
    for moment in itertools.count():
        was_cut = cut_short(Articulation, moment)
        joined = [void.get(id) for id in range(1, moment + 2) if void.get(id)]
        assert list(void.articulations) == joined, moment
        if not was_cut:
            break
    assert moment > 2


def test_pose_that_a_signal_cuts_short_moves_all_limbs_or_none(void, tmp_path):
    ragdoll = load_ragdoll(Figure(tmp_path, snake(3)).write())
    rest, moment = ragdoll.get_skin_matrices(), 0
    while cut_short(partial(ragdoll.set_pose, rest @ Pose((0, 1, 0)).matrix), moment):
        assert [body.position.y for body in void.bodies] in (near([0] * 3), near([1] * 3)), moment
        ragdoll.set_pose(rest)
        moment += 1 + moment // 40
    assert moment > 2


def test_step_that_a_signal_cuts_short_loses_no_event(make_world):
    def entering():
        world = make_world(gravity=ZERO)
        log = crossings(zone(9))
        for z in (-2, 0, 2):
            ball(position=(-5.01, 0, z), velocity=(1, 0, 0))
        world.update(0)
        return world, log

    for moment in itertools.count():
        world, log = entering()
        if not cut_short(world.step, moment, spared=["<lambda>"]):
            break
        world.step(3 - world.step_count)
        assert log == [("enter", body) for body in world.bodies], moment
        assert world.bodies[0].position.x == near(-5.01 + 3 / 60, 1e-5)
    assert moment > 20


def test_signal_stops_a_stuck_listener(space):
    def stuck(dt):
        signal.raise_signal(signal.SIGTERM)
        pytest.fail("the handler has not run")

    def handler(number, frame):
        raise Alarm

    space.on_after_step(stuck)
    earlier = signal.signal(signal.SIGTERM, handler)
    try:
        with pytest.raises(Alarm):
            space.step(5)
    finally:
        signal.signal(signal.SIGTERM, earlier)


@pytest.mark.parametrize("Stop", [asyncio.CancelledError, SystemExit, KeyboardInterrupt])
def test_listener_that_exits_costs_the_others_nothing(space, Stop):
    trigger, bodies = zone(9), [ball(position=(2 * x, 0, 0)) for x in range(3)]

    def leave(event):
        raise Stop if event.body is bodies[0] else ValueError

    trigger.on_enter(leave)
    log, steps = crossings(trigger), collect(space.on_after_step)
    with pytest.raises(Stop) as raised:
        space.step()
    assert (log, len(steps)) == ([("enter", body) for body in bodies], 1)
    assert len(raised.value.__context__.exceptions) == 2


@pytest.mark.parametrize("exact", [True, False])
def test_snapshot_in_a_listener_keeps_the_events_that_are_owed(gravity, exact):
    trigger, ground, saved = zone(20), floor(position=(0, -0.5, 0)), []
    bodies = [ball(position=(2 * x, 0, 0)) for x in range(3)]
    trigger.on_enter(lambda event: saved.append(gravity.snapshot()))
    log, begins = crossings(trigger), collect(ground.on_contact_begin)
    gravity.step()
    impulses = [event.impulse for event in begins.take()]
    log.clear()
    if exact:
        gravity.restore(saved[1])
    else:
        with pytest.warns(PhysicsWarning, match="another build"):
            gravity.restore(from_another_build(saved[1]))
    assert log == []
    gravity.step()
    assert log == [("enter", body) for body in bodies[1:]]
    assert [event.impulse for event in begins] == impulses
    assert [event.points[0].other_collider.parent for event in begins] == bodies


def test_snapshot_in_a_listener_keeps_the_exit_of_a_disposed_body(space):
    trigger, victim, saved = zone(9), ball(), []
    log = crossings(trigger)
    space.step()
    newcomer = ball(position=(3, 0, 0))
    stop = trigger.on_enter(lambda event: (victim.dispose(), saved.append(space.snapshot())))
    space.step()
    stop()
    assert log.take()[1:] == [("enter", newcomer), ("exit", victim)]
    space.restore(saved[0])
    space.step()
    assert log == [("exit", victim)]


READS = {
    "update": lambda world, bodies: world.update(1 / 60),
    "snapshot": lambda world, bodies: world.snapshot(),
    "reset": lambda world, bodies: world.reset(),
    "bodies": lambda world, bodies: world.bodies,
    "contacts": lambda world, bodies: bodies[0].get_contacts(),
    "overlap": lambda world, bodies: world.overlap(BoxGeometry(9, 9, 9), ZERO),
    "dispose": lambda world, bodies: bodies[2].dispose(),
}


@pytest.mark.parametrize("call", READS.values(), ids=READS)
def test_disposal_by_a_finalizer_waits_for_the_call_to_end(make_world, call):
    for moment in itertools.count():
        world, left = make_world(), itertools.count(moment, -1)
        bodies = [floor(), box(position=(0, 0.5, 0)), box(position=(0, 1.5, 0))]
        ends = collect(bodies[0].on_contact_end)
        bodies[1].on_contact_stay(lambda event: None)
        world.step(2)
        owner = [set()]
        weakref.finalize(owner[0], bodies[1].dispose)

        def collect_garbage(frame, event, argument):
            if event != "c_call" and next(left) == 0:  # noqa: B023
                owner.clear()  # noqa: B023

        sys.setprofile(collect_garbage)
        try:
            call(world, bodies)
        finally:
            sys.setprofile(None)
        if owner:
            break
        world.step()
        assert bodies[1].disposed
        assert call is READS["reset"] or [end.other_body for end in ends] == [bodies[1]]
        world.dispose()
    assert moment > 5


def test_finalizers_of_cycles_dispose_bodies_during_a_run(earth):
    class Owner:
        def __init__(self, body):
            self.cycle = self
            weakref.finalize(self, body.dispose)
            body.on_contact_stay(lambda event: [[] for _ in range(9)])

    for _ in range(30):
        for body in pile(5):
            Owner(body)
        run(earth, 0.2)
        earth.snapshot()
    gc.collect()
    earth.step()
    assert len(earth.bodies) == 1


@pytest.mark.parametrize("in_block", [True, False])
def test_each_threads_bodies_join_its_own_world(space, in_block):
    barrier, results = threading.Barrier(4, timeout=60), []

    def build():
        world = setup_world()
        if in_block:
            world.__enter__()
        barrier.wait()
        bodies = tuple(ball() for _ in range(30))
        barrier.wait()
        results.append(world.bodies == bodies)
        world.dispose()
        results.append(get_default_world() is space)

    threads = [threading.Thread(target=build) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [True] * 8
    assert ball().world is space


def test_each_tasks_bodies_join_the_world_of_its_block():
    async def build():
        with setup_world() as world:
            await asyncio.sleep(0)
            return ball().world is world

    async def both():
        return await asyncio.gather(build(), build())

    assert asyncio.run(both()) == [True, True]
