"""A scene with every kind of state in it, and readers that compare two runs bit for bit."""

import gc
import multiprocessing
import os
import weakref
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from joints.rigs import drive
from support import Log, Y, ball, box, floor, state, zone

from drawcall_physics import (
    Collider,
    ContactEvent,
    GenericJoint,
    PrismaticJoint,
    RevoluteJoint,
    RigidBody,
    Scene,
    SphereCollider,
    SphericalJoint,
    Trigger,
    TriggerEvent,
)
from drawcall_rapier import RapierWorld

PATIENCE = 120  # seconds after which a process counts as hung


def yard(world):
    """A pusher that reaches 20 stacked boxes within 90 steps, among other things that move."""
    here = {"world": world}
    stack = [
        box(name=f"box{i}", position=(2 + i % 2 * 1.05, i // 4 + 0.5, i // 2 % 2 * 1.05), **here)
        for i in range(20)
    ]
    pusher = box((1, 1, 3), name="pusher", mass=50, position=(0, 0.6, 0.3), **here)
    ram = PrismaticJoint(None, pusher, name="ram", axis="x")
    drive(ram, damping=5000, max_force=5000, velocity=1)
    lamp = ball(name="lamp", mass=10, position=(3, 8, 0.5), velocity=(0, 0, 1), **here)
    hook = SphericalJoint(None, lamp, name="hook", position=(3, 9, 0.5), break_force=1000)
    wheel = box(name="wheel", position=(-5, 3, 0), **here)
    axle = RevoluteJoint(None, wheel, name="axle", axis="z")
    drive(axle, damping=10, velocity=8)
    lift = box((3, 0.2, 3), name="lift", type="kinematic", position=(-10, 1, 0), **here)
    return Scene().add(
        floor(**here),
        *stack,
        *(pusher, ram, lamp, hook, wheel, axle),
        lift.add(zone(name="deck", position=Y, **here)),
        box(name="cargo", position=(-10, 1.6, 0), **here),
        box(name="sleeper", position=(-15, 0.5, 0), **here),
        zone(name="goal", position=(5.5, 1, 0.5), **here),
    )


def finish(scene):
    """Run a yard to step 360. At 150 the pusher speeds up, and a blow breaks the lamp's hook."""
    world = scene.find("floor").world
    while world.step_count < 360:
        if world.step_count == 150:
            scene.find("ram").drive.set_target(velocity=2)
            scene.find("lamp").apply_impulse((0, -100, 0))
            scene.find("sleeper").wake()
        scene.find("lift").set_kinematic_target(position=(-10, 1 + world.time / 4, 0))
        world.step()
    return world.checksum(), observe(world)


def listen(world):
    """A log of every event of the world and its present objects, as plain data."""
    log = Log()
    for source in (world, *objects(world)):
        listen_to(source, log, world)
    return log


def listen_to(source, log, world):
    """Subscribe to each of the source's events."""
    id = getattr(source, "id", None)
    for name in dir(source):
        if name.startswith("on_") and not name.endswith("_step"):
            getattr(source, name)(
                lambda event, name=name: log.append((name, id, world.step_count, _plain(event)))
            )


def objects(world):
    """The world's bodies, joints and triggers."""
    return (*world.bodies, *world.joints, *world.triggers)


def observe(world):
    """All that the public reads tell of a world, as plain data. Reprs hold every bit."""
    seen = {"world": _read(world, "time step_count alpha dropped_time gravity stats surfaces")}
    for node in objects(world):
        seen[node.id] = {"settings": settings(node), "state": _state_of(node)}
    return seen


def settings(node):
    """What the node's `set_*` methods, and those of its colliders and drives, can change."""
    names = """
        enabled material collision_groups type center_of_mass inertia principal_axes mass ccd
        prediction_distance linear_damping angular_damping gravity_scale lock_rotation
        lock_translation constant_force constant_torque collide_connected break_force
        break_torque limits swing_limit twist_limits dofs frame0 frame1 mimic pulley0 pulley1 ratio
        gravity pull pull_radius replace_gravity wind density drag flow
    """
    if isinstance(node, GenericJoint):
        drives = [node.get_drive(f"{kind}_{axis}") for kind in ("trans", "rot") for axis in "xyz"]
    else:
        drives = [getattr(node, "drive", None)]
    return (
        _read(node, names),
        [_read(motor, "stiffness damping max_force model target") for motor in drives],
        [_read(child, names) for child in node.children if isinstance(child, Collider)],
    )


def in_another_process(job, *arguments):
    """What `job(*arguments)` gives in a new interpreter."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result(PATIENCE)


def resume(snapshot):
    """The end and the events of a new yard that takes over from the snapshot."""
    with RapierWorld() as world:
        scene = yard(world)
        log = listen(world)
        world.restore(snapshot)
        return finish(scene), list(log)


def listen_and_finish(scene):
    """The end of a yard, and the events on the way there."""
    log = listen(scene.find("floor").world)
    return finish(scene), list(log)


def churn(warm_up, rounds):
    """Make, step and dispose a jointed body in each round.

    Returns the events heard, the objects left alive, and the bytes gained after the warm-up.
    """
    heard, alive = 0, weakref.WeakSet()

    def resident():
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    def one_round(radius):
        def hear(event):
            nonlocal heard
            heard += 1

        collider = SphereCollider(radius)
        body = RigidBody(position=(0, 0.49, 0), world=world).add(collider)
        joint = PrismaticJoint(None, body)
        body.on_contact_begin(hear)
        world.step()
        body.dispose()
        alive.update((body, collider, joint, hear))

    with RapierWorld() as world:
        floor(world=world)
        for index in range(rounds):
            if index == warm_up:
                start = resident()
            one_round(0.5 + index * 1e-6)
        growth = resident() - start
        return heard, len(alive), growth


def _read(source, names):
    return {name: repr(getattr(source, name)) for name in names.split() if hasattr(source, name)}


def _state_of(node):
    if isinstance(node, Trigger):
        return repr(node.world_pose), [body.id for body in node.get_overlapping_bodies()]
    if isinstance(node, RigidBody):
        contacts = [_plain(contact) for contact in node.get_contacts()]
        return state([node]), repr(node.render_matrix.tolist()), node.is_sleeping, contacts
    measured = node.measure or node.break_force or node.break_torque
    coordinate = node.get_state("rot_y") if isinstance(node, GenericJoint) else node.get_state()
    return repr((coordinate, node.get_frames(), node.broken, measured and node.get_reaction()))


def _plain(event):
    if isinstance(event, RigidBody):
        return event.id
    if isinstance(event, TriggerEvent):
        return event.trigger.id, event.body.id
    if isinstance(event, ContactEvent):
        points = [(*p.position, *p.normal, p.depth, p.impulse) for p in event.points]
        numbers = (*event.normal, event.impulse, event.approach_speed, *event.friction_impulse)
        return event.body.id, event.other_body.id, numbers, points
    return event.joint.id, *event.force, *event.torque
