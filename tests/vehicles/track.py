"""A proving ground: manoeuvres that measure a car, and what mechanics predicts for each.

Run as a script, it prints the table of docs/guide/vehicle-model.md.
"""

import math

import numpy as np
from support import G, X, Z, linear, run, turn

from drawcall_physics import (
    BoxCollider,
    PhysicsMaterial,
    PlaneCollider,
    RigidBody,
    Vehicle,
    VehicleDefinition,
    get_default_world,
)
from drawcall_rapier import setup_world

PRESETS = ("hatchback", "sports", "pickup")
HIGHWAY = 100 / 3.6
SLOPE = math.atan(0.3)
HALF_AIR = 0.6125


def world_for(make_world, draw, **options):
    """At 60 steps a second for the sample, and else at any usual rate."""
    return make_world(fixed_delta=1 / round(draw(60, 30, 240)), **options)


def road(surface=None, **options):
    """Endless static ground."""
    material = PhysicsMaterial(surface=surface)
    return RigidBody(type="static", name="road", material=material, **options).add(PlaneCollider())


def deck(**options):
    """A large slab that can move, whose top is the body's y = 0."""
    return RigidBody(**options).add(BoxCollider((60, 1, 120), position=(0, -0.5, 0)))


def slalom(world, cars, seconds):
    for _ in range(round(seconds / world.fixed_delta)):
        for car in cars:
            car.set_input(throttle=0.4, steering=0.05 * math.sin(2 * world.time))
        world.step()


def rolling(speed, definition="hatchback", **options):
    """A car that moves along +Z."""
    car = Vehicle(definition, **options)
    car.set_velocity(linear=(0, 0, speed))
    return car


def loads(car):
    return [wheel.load for wheel in car.wheels]


def lever_loads(definition):
    rear = definition.front_axle_distance / definition.wheelbase
    return [definition.mass * G * share / 2 for share in (1 - rear, 1 - rear, rear, rear)]


def parked_on_slope(preset, surface=None, sideways=False):
    tilt = turn(Z if sideways else X, SLOPE)
    road(surface, quaternion=tilt)
    return Vehicle(preset, quaternion=tilt, can_sleep=False)


def creep(car):
    """How far it moves in a minute, after 5 s to settle."""
    run(car.world, 5)
    start = np.array(car.position)
    run(car.world, 60)
    return np.linalg.norm(car.position - start)


def braking_distance(preset, surface=None, *, anti_lock, watch=lambda car: None):
    road(surface)
    car = rolling(HIGHWAY, preset, anti_lock_brakes=anti_lock)
    car.set_input(brake=1)
    car.world.run_until(lambda: watch(car) or car.speed < 0.05, timeout=40)
    return car.position.z


def ideal_braking_distance(preset, surface, share_of_peak):
    """With constant friction and quadratic drag."""
    car, ground = VehicleDefinition.preset(preset), get_default_world().surfaces[surface]
    friction = 1.1 * np.mean(car.tyre_friction) * ground.grip * share_of_peak + ground.ploughing
    drag = HALF_AIR * car.drag_area
    return car.mass / (2 * drag) * math.log1p(drag * HIGHWAY**2 / (car.mass * G * friction))


def sprint_time(preset):
    """From rest to 100 km/h."""
    road()
    car = Vehicle(preset)
    car.set_input(throttle=1)
    return car.world.run_until(lambda: car.speed >= HIGHWAY, timeout=20)


def skidpad_grip(preset, radius=40):
    """The most lateral g held for a second, within 1 m of a circle, as speed rises by 0.1 m/s²."""
    road()
    speed = 12
    car = rolling(speed, preset, position=(-radius, 0, 0))
    world, definition = car.world, car.definition
    dt, trim, pedal, held = world.fixed_delta, 0, 0, []
    while speed < 25:
        speed += 0.1 * dt
        place, velocity = np.array(car.position)[::2], np.array(linear(car))[::2]
        distance = np.linalg.norm(place)
        wide, outwards = distance - radius, velocity @ place / distance
        if abs(wide) > 1:
            break
        trim += 0.02 * wide * dt
        angle = definition.wheelbase / radius + 0.04 * wide + 0.04 * outwards + trim
        lag = speed - np.linalg.norm(velocity)
        pedal = np.clip(pedal + 0.1 * lag * dt, 0, 1)
        car.set_input(
            throttle=np.clip(pedal + 0.3 * lag, 0, 1),
            steering=np.clip(angle / definition.max_steering_angle, -1, 1),
        )
        world.step()
        (x, z), (new_x, new_z) = velocity, np.array(linear(car))[::2]
        held.append((z * new_x - x * new_z) / math.hypot(x, z) / dt / G)
    second = round(1 / dt)
    return np.convolve(held, np.ones(second) / second, "valid").max()


def coasting_force(preset):
    """The force that slows the car and its wheels, in neutral at 100 km/h."""
    road()
    car = rolling(HIGHWAY + 1, preset)
    car.set_gear("neutral")
    car.world.run_until(lambda: car.speed < HIGHWAY + 0.1, timeout=10)
    before, definition = car.speed, car.definition
    run(car.world, 0.5)
    mass = definition.mass + 4 * definition.wheel_inertia / definition.wheel_radius**2
    return mass * (before - car.speed) / 0.5


def ideal_coasting_force(preset):
    car = VehicleDefinition.preset(preset)
    return car.rolling_resistance * car.mass * G + HALF_AIR * car.drag_area * HIGHWAY**2


def _print_table():
    def measure(manoeuvre, *arguments, **options):
        with setup_world():
            return manoeuvre(*arguments, **options)

    def parked(preset):
        car = parked_on_slope(preset)
        car.set_input(handbrake=1)
        return creep(car) * 1e3

    def standing(preset):
        road()
        car = Vehicle(preset)
        run(car.world, 2)
        return loads(car)[::2]

    for preset in PRESETS:
        print(preset)
        for manoeuvre in (standing, parked, sprint_time, skidpad_grip, coasting_force):
            print(f"  {manoeuvre.__name__}: {np.round(measure(manoeuvre, preset), 3)}")
        for surface in measure(lambda: get_default_world().surfaces):
            for name, share in (("locked", 0.8), ("anti-lock", 1)):
                ours = measure(braking_distance, preset, surface, anti_lock=share == 1)
                ideal = measure(ideal_braking_distance, preset, surface, share)
                print(f"  braking on {surface}, {name}: {ours:.1f} m; ideal {ideal:.1f} m")


if __name__ == "__main__":
    _print_table()
