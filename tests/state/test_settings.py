"""A restore undoes, and redoes, every setter: in what is read and in what is simulated."""

import pickle

import pytest
from joints.rigs import drive
from state.rigs import listen, objects, observe
from support import X, Y, ball, box, floor, linear, near, point_mass, zone

from drawcall_physics import (
    BoxCollider,
    CollisionGroups,
    DistanceJoint,
    ForceField,
    GenericJoint,
    JointDrive,
    PhysicsMaterial,
    Pose,
    PrismaticJoint,
    PulleyJoint,
    RevoluteJoint,
    Scene,
    SnapshotError,
    SoftLimits,
    SphereCollider,
    SphericalJoint,
    Surface,
    Vehicle,
    Water,
)

ICE = PhysicsMaterial(friction=0.01, static_friction=0.02, density=300, surface="ice")
GHOST = CollisionGroups(2, 0)

# Each as "node.method", with the arguments of the call.
EDITS = [
    ("world.set_gravity", {"gravity": (1, -3, 0)}),
    ("world.set_surfaces", {"surfaces": {"mud": Surface(grip=0.3)}}),
    *(("crate.set_type", {"type": type}) for type in ("static", "kinematic", "kinematic_velocity")),
    ("lift.set_type", {"type": "dynamic"}),
    ("crate.set_mass", {"mass": 5}),
    ("crate.set_mass", {"mass": 2, "center_of_mass": (0.3, 0, 0), "inertia": (1, 2, 2.5)}),
    ("crate.set_mass", {"mass": 2, "inertia": (1, 2, 2.5), "principal_axes": (0.6, 0, 0, 0.8)}),
    ("crate.set_material", {"material": ICE}),
    ("floor.set_material", {"material": PhysicsMaterial(rolling_friction=0.1, restitution=0.9)}),
    ("crate.set_collision_groups", {"collision_groups": GHOST}),
    ("crate.set_linear_damping", {"linear_damping": 2}),
    ("crate.set_angular_damping", {"angular_damping": 2}),
    ("crate.set_gravity_scale", {"gravity_scale": -1}),
    ("crate.set_ccd", {"mode": "swept"}),
    ("crate.set_ccd", {"mode": "speculative", "prediction_distance": 0.5}),
    ("crate.set_locks", {"translation": "x", "rotation": "yz"}),
    ("crate.set_constant_force", {"force": (0, 0, 50), "torque": Y}),
    ("crate.set_enabled", {"enabled": False}),
    ("spare.set_enabled", {"enabled": True}),
    ("hinged.set_enabled", {"enabled": False}),
    ("crate.set_velocity", {"linear": Y, "angular": X}),
    ("lift.set_kinematic_target", {"position": (0, 2, 9)}),
    ("crate.ignore_collisions", {"other": "floor"}),
    ("marble.ignore_collisions", {"other": "crate", "ignore": False}),
    ("knob.set_material", {"material": ICE}),
    ("knob.set_collision_groups", {"collision_groups": GHOST}),
    ("knob.set_enabled", {"enabled": False}),
    ("region.set_enabled", {"enabled": False}),
    ("region.set_collision_groups", {"collision_groups": GHOST}),
    ("breeze.set_field", {"pull": 3, "pull_radius": 2, "wind": (9, 0, 0), "gravity": X}),
    ("breeze.set_field", {"replace_gravity": True, "wind": None}),
    ("breeze.set_enabled", {"enabled": False}),
    ("pond.set_fluid", {"density": 3000, "drag": 90, "flow": X}),
    ("floor.set_material", {"material": PhysicsMaterial(surface_velocity=X)}),
    ("floor.set_material", {"material": PhysicsMaterial(one_way=(0, -1, 0))}),
    ("bulge.set_enabled", {"enabled": False}),
    ("bulge.set_collision_groups", {"collision_groups": GHOST}),
    ("hinge.set_enabled", {"enabled": False}),
    ("hinge.set_collide_connected", {"collide_connected": True}),
    ("hinge.set_frames", {"frame0": Pose((10, 3.2, 0)), "frame1": Pose((-0.5, 0, 0))}),
    ("hinge.set_break_thresholds", {"force": 1e4, "torque": 1e4}),
    ("hinge.set_break_thresholds", {"force": 1}),
    ("hinge.set_limits", {"limits": (-0.1, 0.1)}),
    ("hinge.set_drive", {"drive": None}),
    ("slider.set_limits", {"limits": SoftLimits(-0.1, 0.1, 100, 1)}),
    ("slider.set_drive", {"drive": "new"}),
    ("slider.set_mimic", {"leader": "hinge", "multiplier": 0.2, "offset": 0.1}),
    ("hoist.set_pulleys", {"pulley1": (12, 5, 20), "ratio": 2}),
    ("rope.set_limits", {"limits": (0.5, 0.8)}),
    ("rope.set_limits", {"limits": None}),
    ("rope.set_drive", {"drive": "new"}),
    ("socket.set_limits", {"swing_limit": 0.2, "twist_limits": (-0.1, 0.1)}),
    ("generic.set_limits", {"dof": "trans_y", "limits": (-0.3, 0)}),
    ("generic.set_limits", {"dof": ("trans_x", "trans_z"), "limits": (0, 0.3)}),
    ("generic.set_drive", {"dof": "rot_y", "drive": "new"}),
    ("motor.set_target", {"position": 9, "velocity": 1, "effort": 2}),
    ("motor.set_gains", {"stiffness": 1, "damping": 9, "max_force": 3}),
    ("motor.clear_target", {}),
]
every_edit = pytest.mark.parametrize(("call", "arguments"), EDITS, ids=[call for call, _ in EDITS])


def workshop(make_world):
    """A world in motion with one of everything, and its parts by name."""
    world = make_world()
    crate = box(name="crate", mass=None, position=(0, 0.5, 0), velocity=(3, 0, 0), spin=Y)
    marble = ball(name="marble", position=(1.5, 0.5, 0), spin=X)
    marble.ignore_collisions(crate)
    scene = Scene().add(
        floor(),
        crate.add(SphereCollider(0.3, name="knob", position=(0, 0.5, 0))),
        marble,
        box(name="lift", type="kinematic", position=(0, 1, 9)),
        box(name="spare", enabled=False, position=(0, 3, -9)),
        zone(name="region", position=Y).add(SphereCollider(1, name="bulge", position=X)),
        ForceField(name="breeze", wind=(0, 0, 1)),
        Water(name="pond", density=5, position=(0, 0.3, 0)).add(BoxCollider((9, 1, 9))),
    )
    kinds = {
        "hinge": (RevoluteJoint, {"axis": "z"}),
        "slider": (PrismaticJoint, {"limits": (-1, 1)}),
        "rope": (DistanceJoint, {"limits": (0, 1)}),
        "socket": (SphericalJoint, {}),
        "generic": (GenericJoint, {"dofs": {"rot_y": "free"}}),
        "hoist": (PulleyJoint, {"pulley0": (10, 5, 20), "pulley1": (10.5, 5, 20)}),
    }
    for index, (name, (Kind, options)) in enumerate(kinds.items()):
        load = box(name=f"{name}d", position=(10.5, 3, 4 * index), spin=Y)
        scene.add(load, Kind(None, load, name=name, position=(10, 3, 4 * index), **options))
    motor = drive(scene.find("hinge"), stiffness=20, damping=2, position=1)
    world.step(5)
    return world, {node.name: node for node in scene.traverse()} | {"world": world, "motor": motor}


def edit(parts, call, arguments):
    for name in arguments.keys() & {"other", "leader"}:
        arguments = arguments | {name: parts[arguments[name]]}
    if arguments.get("drive"):
        arguments = arguments | {"drive": JointDrive(50, 5).set_target(position=0.4)}
    name, method = call.split(".")
    getattr(parts[name], method)(**arguments)


def future(world, log):
    """What is read now, and what is read and heard over the next 30 steps."""
    now = observe(world)
    log.clear()
    world.step(30)
    return now, observe(world), log.take()


def test_every_setter_is_covered(make_world):
    _, parts = workshop(make_world)
    calls = [call.split(".") for call, _ in EDITS]
    covered = {getattr(type(parts[name]), method) for name, method in calls}
    classes = {type(part) for part in parts.values()}
    missing = {
        getattr(Class, name).__qualname__
        for Class in classes
        for name in dir(Class)
        if name.startswith("set_") and getattr(Class, name) not in covered
    }
    # The first moves bodies, and is no setting. The second is tested with articulations.
    assert missing == {"_AxisJoint.set_state", "_AxisJoint.set_dynamics"}


@every_edit
@pytest.mark.parametrize("steps", [0, 10], ids=["fresh", "stepped"])
@pytest.mark.slow
def test_edit_made_since_is_undone(make_world, call, arguments, steps):
    world, parts = workshop(make_world)
    log = listen(world)
    snapshot = world.snapshot()
    expected = future(world, log)
    world.restore(snapshot)
    edit(parts, call, arguments)
    world.step(steps)
    world.restore(snapshot)
    assert future(world, log) == expected


@every_edit
@pytest.mark.parametrize("where", ["here", "elsewhere", "pickled"])
@pytest.mark.slow
def test_edit_made_before_comes_back(make_world, call, arguments, where):
    world, parts = workshop(make_world)
    log = listen(world)
    before = world.snapshot()
    unedited = future(world, log)
    world.restore(before)
    edit(parts, call, arguments)
    after, pickled = world.snapshot(), pickle.dumps(world)
    edited = future(world, log)
    assert edited != unedited
    if where == "pickled":
        world = pickle.loads(pickled)
    else:
        world = world if where == "here" else workshop(make_world)[0]
        world.restore(before)
        world.restore(after)
    assert future(world, listen(world)) == edited


@every_edit
@pytest.mark.slow
def test_undone_edit_does_not_return_with_a_reset(make_world, call, arguments):
    world, parts = workshop(make_world)
    snapshot = world.snapshot()
    edit(parts, call, arguments)
    world.step()
    world.restore(snapshot)
    untouched, _ = workshop(make_world)
    world.reset()
    untouched.reset()
    assert future(world, listen(world)) == future(untouched, listen(untouched))


@every_edit
def test_undone_edit_can_be_made_again(make_world, call, arguments):
    world, parts = workshop(make_world)
    log = listen(world)
    snapshot, nodes = world.snapshot(), objects(world)
    futures = []
    for _ in range(2):
        edit(parts, call, arguments)
        futures.append(future(world, log))
        world.restore(snapshot)
    assert futures[0] == futures[1]
    assert objects(world) == nodes


def test_replaced_drive_comes_back_as_the_same_object(space):
    slider = PrismaticJoint(None, point_mass())
    first = drive(slider, effort=1)
    snapshot = space.snapshot()
    second = drive(slider, effort=5)
    space.restore(snapshot)
    assert (slider.drive, first.joint, second.joint) == (first, slider, None)
    first.set_target(effort=10)
    second.set_target(effort=-3)
    space.step()
    assert linear(slider.body1) == near((0, 0.1, 0))


@pytest.mark.parametrize("late", [False, True], ids=["old joint", "late joint"])
def test_drive_moved_to_another_joint_goes_back(space, late):
    home, other = PrismaticJoint(None, point_mass()), point_mass()
    away = None if late else PrismaticJoint(None, other)
    motor = drive(home, effort=10)
    snapshot = space.snapshot()
    home.set_drive(None)
    (away or PrismaticJoint(None, other)).set_drive(motor)
    space.step()
    space.restore(snapshot)
    space.step()
    assert (home.drive, motor.joint) == (motor, home)
    assert (linear(home.body1).y, linear(other).y) == near((0.1, 0))


@pytest.mark.parametrize("type", ["dynamic", "static", "kinematic", "kinematic_velocity"])
def test_restore_brings_back_a_cars_input_whatever_its_type(earth, type):
    car = Vehicle()
    car.set_type(type)
    idle = earth.snapshot()
    car.set_input(throttle=1)
    earth.restore(idle)
    car.set_input(throttle=1)
    car.set_type("dynamic")
    earth.step(60)
    assert car.speed > 1


def test_restore_notices_that_a_disabled_collider_has_moved(space):
    spare = BoxCollider()
    spare.set_enabled(False)
    box().add(spare)
    data = space.snapshot()
    spare.position = (5, 0, 0)
    with pytest.raises(SnapshotError, match="its colliders differ"):
        space.restore(data)
