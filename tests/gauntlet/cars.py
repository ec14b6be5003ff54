"""The families for cars: random ones, on random ground and on fast platforms."""

import math
from dataclasses import replace

import numpy as np
from gauntlet import things
from gauntlet.things import about_y, any_heading, any_turn, log_uniform, pick, rotation
from gauntlet.trial import G, lean, require

from drawcall_physics import (
    Axle,
    BoxCollider,
    PhysicsMaterial,
    PlaneCollider,
    Quaternion,
    RigidBody,
    Vehicle,
    VehicleDefinition,
)

# The power of the size with which each field grows, so that a model behaves like the real thing.
_POWERS = {
    1: "wheelbase track front_axle_distance center_of_mass_height ground_clearance chassis_size "
    "wheel_radius suspension_travel",
    2: "spring_rate anti_roll_rate drag_area",
    2.5: "bump_damping rebound_damping",
    3: "mass",
    4: "brake_torque handbrake_torque peak_torque",
    5: "inertia wheel_inertia engine_inertia",
    -0.5: "idle_rpm redline_rpm",
}
_CORNERS = things.box(1, 1, 1).corners
_SPOKES = np.array([(0, -math.cos(angle), math.sin(angle)) for angle in np.linspace(-1, 1, 7)])


def scaled(definition, size):
    """The same car, `size` times as large."""
    if isinstance(definition, str):
        definition = VehicleDefinition.preset(definition)
    fields = {
        name: (np.array(getattr(definition, name)) * size**power).tolist()
        for power, names in _POWERS.items()
        for name in names.split()
    }
    axles = definition.axles and [
        replace(axle, offset=axle.offset * size, track=axle.track * size)
        for axle in definition.axles
    ]
    return replace(definition, axles=axles, **fields)


def lorry(count, **fields):
    """With `count` driven axles, 1.3 m apart, each of which bears what the pickup's do."""
    length, pickup = 1.3 * count + 1, VehicleDefinition.preset("pickup")
    offsets = np.linspace(1, -1, count) * (length / 2 - 0.5)
    mass = 1200 * count
    built = {
        "axles": [Axle(x, 1.9, steering=x / offsets[0], torque_share=1) for x in offsets],
        "mass": mass,
        "inertia": (0.5 * mass, mass * length**2 / 12, mass * length**2 / 11),
        "chassis_size": (length, 2, 1),
        "spring_rate": 46_000,
        "peak_torque": 260 * count,
    }
    return replace(pickup, **built | fields)


def any_definition(trial):
    rng = trial.rng
    kind = pick(rng, ("hatchback", "sports", "pickup", "lorry", "trike"))
    size = 1 if rng.random() < 0.5 else log_uniform(rng, 0.2, 3)
    if kind == "lorry":
        count = int(rng.integers(3, 9))
        kind, definition = f"lorry of {count} axles", lorry(count)
    elif kind == "trike":
        axles = Axle(0.7, 1.8, steering=1, torque_share=1), Axle(-1.7, 0)
        definition = VehicleDefinition(axles=axles, chassis_size=(3, 1.6, 0.8))
    else:
        definition = kind
    trial.note(f"{kind} × {size:.3g}")
    return scaled(definition, size), size


def any_road(trial, definition, length, **options):
    """Ground that the car has the clearance for. It is level behind z = 0, and at most y = 0."""
    rng, radius = trial.rng, definition.wheel_radius
    bump = min(radius / 3, definition.ground_clearance / 2) * rng.uniform(0.1, 1)
    body, kind = RigidBody(**options), pick(rng, ("waves", "slabs", "teeth", "rubble"))
    width, run_up = 2 * length, 2 * definition.chassis_size[0]
    body.add(BoxCollider((width, 1, run_up), position=(0, -0.5, -run_up / 2)))
    if kind == "waves":
        shape = pick(rng, ("mesh", "height field") if options["type"] == "static" else ("mesh",))
        cells = pick(rng, (20, 60, 150))
        heights = rng.uniform(-1, 0, (cells + 1, cells + 1)) * min(bump, 0.2 * width / cells)
        collider = things.ground_of(shape, heights, width)
        collider.position = 0, 0, length
        body.add(collider)
        kind = f"{shape} of {cells}²"
    elif kind == "rubble":
        body.add(BoxCollider((width, 1, length), position=(0, -0.5 - bump, length / 2)))
        for _ in range(150):
            thing, turn = things.any_thing(rng, low=radius / 3, high=3 * radius), any_turn(rng)
            x, z = rng.uniform(-5, 5) * radius, rng.uniform(0, length)
            thing.collider.position = x, -thing.reach(turn, (0, 1, 0)), z
            thing.collider.quaternion = turn
            body.add(thing.collider)
    else:
        pitch, z = log_uniform(rng, 2, 12) * radius, 0
        while z < length:
            if kind == "slabs":
                z, top, tilt = z + rng.uniform(0, 0.6) * radius, -rng.uniform(0, bump), 0
            else:
                top, tilt = 0, math.atan(bump / pitch)
            turn = Quaternion.from_x_rotation(tilt)
            center = (0, top, z) + rotation(turn) @ (0, -radius, pitch / 2)
            body.add(BoxCollider((width, 2 * radius, pitch), position=center, quaternion=turn))
            z += pitch
    trial.note(f"{kind}, {bump / radius:.2g} radii rough")
    return body


def check_clear(car):
    """Neither the chassis nor the lower part of a tyre is in anything."""
    chassis, radius = car.find("chassis"), car.definition.wheel_radius
    turn = rotation(car.quaternion)
    starts = [np.tile(chassis.world_position, (8, 1))]
    ways = [(_CORNERS * chassis.size) @ turn.T]
    for wheel in car.wheels:
        starts.append(np.tile(wheel.world_position, (len(_SPOKES), 1)))
        ways.append(radius * _SPOKES @ (turn @ rotation(about_y(wheel.steering_angle))).T)
    starts, ways = np.vstack(starts), np.vstack(ways)
    hits = car.world.raycast_many(starts, ways, exclude_bodies=[car])
    lengths = np.linalg.norm(ways, axis=1)
    squareness = np.abs(np.sum(hits.normals * ways, axis=1)) / lengths
    depths = np.maximum(lengths - hits.distances, 0) * squareness / radius
    require(depths[:8].max() < 0.1, f"enters the ground by {depths[:8].max():.3g} radii")
    require(depths[8:].max() < 0.1, f"sinks a tyre by {depths[8:].max():.3g} radii")


def standing_loads(definition, offsets):
    """Each wheel's spring rate, and its share of the weight under a rigid chassis."""
    rates = np.where(offsets > 0, *definition.spring_rate)
    terms = np.array([np.ones_like(offsets), offsets])
    line = np.linalg.solve(terms * rates @ terms.T, (definition.mass * G, 0))
    return rates, rates * (line @ terms)


def free_height(car, frame=(0, 0, 0)):
    """Its energy over its weight, seen from a frame that moves so. Tyres, bump stops and anti-roll
    bars are left out."""
    definition, (linear, angular) = car.definition, map(np.asarray, car.get_velocity())
    roll, pitch, yaw = definition.inertia
    spin, linear = rotation(car.quaternion).T @ angular, linear - frame
    energy = car.mass * linear @ linear / 2 + (pitch, yaw, roll) @ spin**2 / 2
    energy += sum(definition.wheel_inertia * wheel.angular_velocity**2 / 2 for wheel in car.wheels)
    _, heights, offsets = np.array([wheel.position for wheel in car.wheels]).T
    rates, loads = standing_loads(definition, offsets)
    forces = np.maximum(loads + rates * (heights - definition.wheel_radius), 0)
    energy += np.sum(forces**2 / rates) / 2
    return energy / (car.mass * G) + car.world_center_of_mass.y - frame[1] * car.world.time


def _coast_stop_and_go(trial, car, ground, size, frame, advance):
    """`advance(seconds)` yields after each frame."""
    definition, rng = car.definition, trial.rng
    car.set_gear("neutral")
    car.set_input(steering=rng.uniform(-0.03, 0.03))
    most, slack = math.inf, 0.1 * definition.suspension_travel  # for what free_height leaves out

    def place():
        return np.asarray(ground.world_to_local(car.position))

    for _ in advance(2.5 * size**0.5):
        check_clear(car)
        height = free_height(car, frame)
        require(height < most, f"gains the energy of a fall of {height - most + slack:.3g} m")
        most = min(most, height + slack)
    car.set_input(brake=1)
    for _ in advance(5 * size**0.5):
        check_clear(car)
    stop = place()
    if lean(car) > 30:
        return
    for _ in advance(size**0.5):
        pass
    creep = np.linalg.norm(place() - stop)
    require(creep < 0.03 * definition.wheel_radius, f"creeps {creep:.3g} m")
    car.set_gear("auto")
    car.set_input(throttle=1)
    for _ in advance(5 * size**0.5):
        check_clear(car)
        if np.linalg.norm(place() - stop) > definition.chassis_size[0]:
            return
    require(False, "sticks")


def _steps(world):
    def advance(seconds):
        for _ in range(round(seconds / world.fixed_delta)):
            world.step()
            yield

    return advance


def _start(trial, definition, size, ground, frame):
    speed = log_uniform(trial.rng, 0.5, 20) * size**0.5
    trial.note(f"at {speed:.3g} m/s")
    heading = Quaternion(ground.quaternion) * about_y(trial.rng.uniform(-0.1, 0.1))
    start = ground.local_to_world((0, 0, -definition.chassis_size[0] / 2))
    car = Vehicle(definition, position=start, quaternion=heading)
    car.set_velocity(linear=frame + speed * np.asarray(car.forward))
    return car


def drive(trial):
    """A car coasts over rough ground, stops on it, and drives off."""
    rng, (definition, size) = trial.rng, any_definition(trial)
    if rng.random() < 0.5:
        definition = replace(definition, drag_area=0, rolling_resistance=0)
    place = things.direction(rng) * pick(rng, (0, 30, 1000))
    turn = about_y(any_heading(rng))
    ground = any_road(trial, definition, 110 * size, type="static", position=place, quaternion=turn)
    car = _start(trial, definition, size, ground, np.zeros(3))
    _coast_stop_and_go(trial, car, ground, size, np.zeros(3), _steps(trial.world))


def ferry(trial):
    """The same on a platform that moves at up to 60 m/s, where the laws are those of its frame."""
    rng, world, (definition, size) = trial.rng, trial.world, any_definition(trial)
    definition = replace(definition, drag_area=0)  # the air does not move with the platform
    frame = things.direction(rng) * log_uniform(rng, 2, 60) * (1, rng.random() < 0.4, 1)
    kind = pick(rng, ("kinematic_velocity", "kinematic", "dynamic", "belt"))
    trial.note(f"{kind} at {np.round(frame, 1)}")
    turn, advance = about_y(any_heading(rng)), _steps(world)
    if kind == "belt":
        frame[1] = 0
        RigidBody(type="static", material=PhysicsMaterial(surface_velocity=frame)).add(
            PlaneCollider()
        )
        ground = RigidBody(type="kinematic_velocity", quaternion=turn)
    elif kind == "dynamic":
        side, mass = 250 * size, 1e7 * definition.mass
        ground = RigidBody(quaternion=turn, mass=mass, gravity_scale=0)
        ground.add(BoxCollider((side, 1, side), position=(0, -0.5, 0)))
    else:
        ground = any_road(trial, definition, 110 * size, type=kind, quaternion=turn)
    car = _start(trial, definition, size, ground, frame)
    if kind == "kinematic":
        delta = world.fixed_delta * pick(rng, (1, 2, 4))
        trial.note(f"{1 / delta:.0f} frames a second")
        world.update(0)

        def advance(seconds):
            for _ in range(round(seconds / delta)):
                ground.position = frame * (world.time + delta)
                world.update(delta)
                yield
    else:
        ground.set_velocity(linear=frame)
    _coast_stop_and_go(trial, car, ground, size, frame, advance)
