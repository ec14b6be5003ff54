"""Each family draws a scene, runs it on the default settings, and judges it by mechanics alone."""

import math
from collections import deque
from functools import cache

import numpy as np
from assemblies.parts import PARTS, bin_geometry
from gauntlet import things, walkers
from gauntlet.cars import drive, ferry
from gauntlet.fabric import drape
from gauntlet.things import (
    Thing,
    about_y,
    any_floor,
    any_heading,
    any_thing,
    any_turn,
    log_uniform,
    pick,
    rotation,
)
from gauntlet.trial import G, clearance, lean, require, speed

from drawcall_physics import (
    BoxCollider,
    MeshCollider,
    MeshGeometry,
    PhysicsMaterial,
    Quaternion,
    RigidBody,
    SphericalJoint,
    load_geometry,
)


def comes_to_rest(trial, body, thing, seconds, edge=math.inf):
    """On a floor at y = 0. What is round may roll on, as far as `edge`."""
    recent = deque(maxlen=60)
    for _ in trial.run(seconds):
        x, y, z = np.asarray(body.position)
        require(y > -thing.radius, "passes through the floor")
        if max(abs(x), abs(z)) > edge - thing.radius:
            return
        recent.append((y, body.quaternion))
    gaps = [y - thing.reach(turn) for y, turn in recent][-1 if body.is_sleeping else 0 :]
    require(np.median(gaps) > -thing.slack, f"sunk by {-np.median(gaps):.3g} m")
    require(min(gaps) < thing.slack, f"floats at {min(gaps):.3g} m")
    require(thing.is_round or speed(body) < 0.03, f"restless at {speed(body):.3g} m/s")


def drop(trial):
    rng = trial.rng
    trial.note(any_floor(rng, 60))
    thing, turn = any_thing(rng), any_turn(rng)
    height = 0 if rng.random() < 0.1 else rng.uniform(0, 50)
    x, z = (0, 0) if rng.random() < 0.3 else rng.uniform(-5, 5, 2)
    body = trial.add(thing, (x, height + thing.reach(turn), z), turn)
    comes_to_rest(trial, body, thing, 25, edge=30)


def throw(trial):
    rng = trial.rng
    trial.note(any_floor(rng, 1000))
    thing, turn = any_thing(rng), any_turn(rng)
    velocity = things.direction(rng) * rng.uniform(1, 50)
    spin = things.direction(rng) * rng.uniform(0, min(30, 15 / thing.radius))
    position = (0, thing.radius + rng.uniform(0.1, 10), 0)
    body = trial.add(thing, position, turn, velocity, spin)
    start, travelled = np.asarray(body.world_center_of_mass), 0
    clear = thing.radius + np.linalg.norm(start - position) + 0.02
    for _ in trial.run(15):
        time = trial.time
        expected = start + velocity * time - (0, G * time**2 / 2, 0)
        if expected[1] < clear + G * time * trial.world.fixed_delta:
            break
        travelled += np.linalg.norm(velocity - (0, G * time, 0)) * trial.world.fixed_delta
        error = np.linalg.norm(np.asarray(body.world_center_of_mass) - expected)
        require(error < 0.02 * travelled + 0.001, f"strays {error:.3g} m from its parabola")
    comes_to_rest(trial, body, thing, 30, edge=500)


def slab(trial):
    """Dropped on a thin slab, or thrown at a thin wall."""
    rng = trial.rng
    thing, turn, thickness = any_thing(rng), any_turn(rng), log_uniform(rng, 0.02, 0.3)
    if rng.random() < 0.35:
        cells = pick(rng, (1, 8, 40))
        collider = things.ground_of("mesh", np.zeros((cells + 1, cells + 1)), 80)
        trial.note(f"mesh of {cells}²")
    else:
        collider = BoxCollider((80, thickness, 80), position=(0, -thickness / 2, 0))
        trial.note(f"slab of {thickness:.3g}")
    is_wall = rng.random() < 0.5
    tilt = Quaternion.from_z_rotation(math.pi / 2 * is_wall)
    RigidBody(type="static", quaternion=tilt).add(collider)
    normal = rotation(tilt)[:, 1]
    distance = thing.reach(turn, -normal) + rng.uniform(0, 5 if is_wall else 30)
    velocity = (things.direction(rng) * 0.4 - normal) * rng.uniform(3, 40) * is_wall
    body = trial.add(thing, normal * distance, turn, velocity)
    trial.lowest = -100 * is_wall
    for _ in trial.run(1.5 if is_wall else 5):
        place = np.asarray(body.world_center_of_mass)
        if np.abs(place).max() > 40 - 2 * thing.radius:
            return
        require(place @ normal > 0, "passes into it")


def terrain(trial):
    rng = trial.rng
    thing = things.any_plate(rng) if rng.random() < 0.35 else any_thing(rng)
    kind, cells, width = pick(rng, ("mesh", "height field")), pick(rng, (1, 10, 40, 80)), 40
    x, z = np.meshgrid(*[np.linspace(-width / 2, width / 2, cells + 1)] * 2)
    wave, steepest = rng.uniform(0.3, 1.5), rng.uniform(0, 0.35) * (rng.random() < 0.6)
    heights = steepest / wave * np.sin(wave * x + rng.uniform(0, 6)) * np.cos(wave * z)
    RigidBody(type="static").add(things.ground_of(kind, heights, width))
    trial.note(f"{kind} of {cells}², slope {steepest:.2f}")

    def above(points):
        """Heights over the triangles."""
        u, v = np.clip((points[:, [0, 2]].T / width + 0.5) * cells, 0, cells - 1e-9)
        i, j, u, v = v.astype(int), u.astype(int), u % 1, v % 1
        near = heights[i, j] * (1 - u - v) + heights[i, j + 1] * u + heights[i + 1, j] * v
        far = heights[i + 1, j + 1] * (u + v - 1) + heights[i, j + 1] * (1 - v)
        return points[:, 1] - np.where(u + v < 1, near, far + heights[i + 1, j] * (1 - u))

    trial.lowest = heights.min()
    x, z = rng.uniform(-5, 5, 2)
    body = trial.add(
        thing, (x, heights.max() + thing.radius + rng.uniform(0, 20), z), any_turn(rng)
    )
    for _ in trial.run(25):
        center = np.array([body.world_center_of_mass])
        if np.abs(center[0, [0, 2]]).max() > width / 2 - 2 * thing.radius:
            return
        require(above(center)[0] > 0, "passes through the ground")
    require(thing.is_round or speed(body) < 0.03, f"restless at {speed(body):.3g} m/s")
    corners = thing.corners @ rotation(body.quaternion).T + body.position
    weights = rng.dirichlet(np.full(len(corners), 1 / len(corners)), 2000)
    gap = above(np.vstack([corners, weights @ corners])).min() - thing.skin
    require(gap > -thing.slack, f"sunk by {-gap:.3g} m")
    # It may rest on a ridge between two of the points that were tried, or on a slope's side.
    loose = thing.slack + 0.2 * steepest * thing.radius
    require(gap < loose or not body.is_sleeping, f"floats at {gap:.3g} m")


def upright(trial):
    rng = trial.rng
    trial.note(any_floor(rng, 30))
    width = log_uniform(rng, 0.02, 5)
    height = min(max(width * log_uniform(rng, 0.25, 4), 0.02), 5)
    make = pick(rng, (things.cylinder, things.cone, None, None))
    thing = (
        make(width / 2, height) if make else things.prism(rng.integers(3, 33), width / 2, height)
    )
    x, z = (0, 0) if rng.random() < 0.3 else rng.uniform(-8, 8, 2)
    start = (x, height / 2 + pick(rng, (0, 0, 0.02 * height)), z)
    body = trial.add(thing, start, about_y(any_heading(rng)))
    for _ in trial.run(5):
        require(lean(body) < 5, f"leans by {lean(body):.3g}°")
        require(clearance(body, thing) > -thing.slack, f"dips {-clearance(body, thing):.3g} m")
    drift = math.hypot(body.position.x - x, body.position.z - z)
    require(drift < thing.slack, f"drifts {drift:.3g} m")


def roll(trial):
    rng = trial.rng
    trial.note(any_floor(rng, 120))
    radius, heading = log_uniform(rng, 0.01, 2.5), about_y(any_heading(rng))
    make = pick(rng, (things.ball, things.cylinder, things.capsule))
    length = max(0.02, 2 * radius * log_uniform(rng, 0.5, 2))
    thing = make(radius) if make is things.ball else make(radius, length)
    pace = rng.uniform(0.2, min(20, 80 * radius))
    trial.note(f"{pace:.3g} m/s")
    ahead, _, axle = rotation(heading).T
    turn, start = (
        heading * Quaternion.from_x_rotation(math.pi / 2),
        (0, radius, 0) - 2 * pace * ahead,
    )
    body = trial.add(thing, start, turn, pace * ahead, -axle * pace / radius)
    for _ in trial.run(4):
        off = body.position.y - radius
        require(abs(off) < thing.slack, f"{'hops' if off > 0 else 'dips'} {abs(off):.3g} m")
    error = np.linalg.norm(body.get_velocity().linear - pace * ahead) / pace
    require(error < 0.25, f"velocity is {error:.0%} off")


def tiled_floor(trial, ahead, length, margin, material):
    """Flush tiles along the way from the origin, or one mesh."""
    rng = trial.rng
    kind = pick(rng, ("boxes", "boxes", "one body", "hulls", "meshes", "mesh", "height field"))
    side = max(log_uniform(rng, 0.25, 4), margin / 3)
    trial.note(f"{kind}, cells of {side:.3g}")
    if kind in ("mesh", "height field"):
        cells = 2 * math.ceil((length + margin) / side)
        ground = things.ground_of(kind, np.zeros((cells + 1, cells + 1)), cells * side)
        RigidBody(type="static", material=material).add(ground)
        return
    way, reach = np.arange(0, length + side, side / 2), math.ceil(margin / side)
    under = {tuple(cell) for cell in np.floor(np.outer(way, ahead[[0, 2]]) / side).astype(int)}
    around = range(-reach, reach + 1)
    cells = sorted({(i + di, j + dj) for i, j in under for di in around for dj in around})
    geometry = MeshGeometry(things.box(side, 0.5, side).corners - (0, 0.25, 0), [(0, 1, 2)])
    quad, body = things.grid(np.zeros((2, 2)), side), None
    for i, j in cells:
        x, z = (i + 0.5) * side, (j + 0.5) * side
        if kind == "meshes":
            tile = MeshCollider(quad, "trimesh", position=(x, 0, z))
        elif kind == "hulls":
            tile = MeshCollider(geometry, "convex_hull", position=(x, 0, z))
        else:
            tile = BoxCollider((side, 0.5, side), position=(x, -0.25, z))
        if body is None or kind != "one body":
            body = RigidBody(type="static", material=material)
        body.add(tile)


def any_squat(rng, tallest):
    """A thing that stands on its flat base, at most `tallest` times as high as it is wide."""
    width = log_uniform(rng, 0.02 / tallest, 5)
    height = max(0.02, width * tallest * pick(rng, (1, rng.uniform(0.3, 1))))
    thing = pick(rng, (
        lambda: things.box(width, height, width),
        lambda: things.cylinder(width / 2, height),
        lambda: things.prism(rng.integers(5, 13), width / 2, height),
    ))()  # fmt: skip
    return thing, height


def slide(trial):
    rng = trial.rng
    friction = 0 if rng.random() < 0.4 else rng.uniform(0, 0.3)
    material, pace = PhysicsMaterial(friction=friction), rng.uniform(0.3, 20)
    thing, height = any_squat(rng, 1)
    if friction == 0 and rng.random() < 0.2:
        thing = things.ball(height / 2)
    ahead = rotation(about_y(any_heading(rng)))[:, 0]
    seconds = min(1.5, 0.6 * pace / (friction * G + 1e-9))
    tiled_floor(trial, ahead, pace * (seconds + 0.1), thing.radius * 1.2, material)
    trial.note(f"{pace:.3g} m/s, friction {friction:.2f}")
    turn = about_y(any_heading(rng))
    body = trial.add(thing, (0, height / 2, 0), turn, pace * ahead, material=material)
    for _ in trial.run(seconds):
        off = body.position.y - height / 2
        require(abs(off) < thing.slack, f"{'hops' if off > 0 else 'dips'} {abs(off):.3g} m")
        require(thing.skin or lean(body) < 10, f"leans by {lean(body):.3g}°")
    expected = pace - friction * G * trial.time
    error = np.linalg.norm(body.get_velocity().linear - expected * ahead) / expected
    require(error < 0.15, f"velocity is {error:.0%} off")


def stack(trial):
    rng = trial.rng
    trial.note(any_floor(rng, 20))
    count, width = rng.integers(3, 9), log_uniform(rng, 0.02, 2)
    height, cans = max(0.02, width * pick(rng, (1, rng.uniform(0.35, 1)))), rng.random() < 0.4
    ratio = pick(rng, (1, log_uniform(rng, 1, 100)))
    trial.note(f"{count} high, top {ratio:.3g}:1")
    for level in range(count):
        thing = things.cylinder(width / 2, height) if cans else things.box(width, height, width)
        x, z = rng.uniform(-0.02, 0.02, 2) * width * (rng.random() < 0.5)
        trial.add(thing, (x, (level + 0.5) * height, z), mass=ratio if level == count - 1 else 1)
    deque(trial.run(6), maxlen=0)
    levels = np.array([body.position for body in trial.bodies])
    error = abs(levels[-1, 1] + height / 2 - count * height) / (count * height)
    require(error < 0.05, f"height is {error:.0%} off")
    require(np.abs(levels[:, [0, 2]]).max() < 0.2 * width, "shifts")
    dip = height - np.diff(levels[:, 1], prepend=-height / 2).min()
    require(dip < 2 * thing.slack, f"dips {dip:.3g} m")
    require(max(map(speed, trial.bodies)) < 0.03, "restless")


def pen(trial):
    rng = trial.rng
    tossed = [any_thing(rng, high=2) for _ in range(rng.integers(1, 6))]
    pitch = 2 * max(thing.radius for thing in tossed)
    half = pitch + rng.uniform(0, 2)
    material = PhysicsMaterial(restitution=rng.uniform(0, 0.9))
    trial.note(f"{any_floor(rng, 20)}, e {material.restitution:.2f}")
    for side in range(4):
        wall = BoxCollider((0.5, 100, 2 * half + 1), position=(half + 0.25, 50, 0))
        RigidBody(type="static", quaternion=about_y(side * math.pi / 2)).add(wall)
    for level, thing in enumerate(tossed):
        velocity, spin = (things.direction(rng) * rng.uniform(0, 10) for _ in range(2))
        position = (0, (level + 0.6) * 1.1 * pitch, 0)
        trial.add(thing, position, any_turn(rng), velocity, spin, material=material)
    deque(trial.run(6), maxlen=0)
    # A body may be pressed into the floor by one that is ten thousand times as heavy.
    for body, thing in zip(trial.bodies, tossed, strict=True):
        x, y, z = body.world_center_of_mass
        require(y > -thing.width / 2 and max(abs(x), abs(z)) < half, "passes out of the pen")


def bounce(trial):
    rng = trial.rng
    trial.note(any_floor(rng, 20))
    thing = things.ball(log_uniform(rng, 0.01, 2.5))
    height, restitution = log_uniform(rng, 0.5, 30), rng.uniform(0.4, 0.95)
    trial.note(f"from {height:.3g} m, e {restitution:.2f}")
    x, z = (0, 0) if rng.random() < 0.3 else rng.uniform(-5, 5, 2)
    material, peak = PhysicsMaterial(restitution=restitution), 0
    body = trial.add(thing, (x, height + thing.skin, z), material=material)
    for _ in trial.run(6):
        if body.get_velocity().linear.y > 0:
            peak = max(peak, clearance(body, thing))
        elif peak:
            break
    share = peak / (restitution**2 * height)
    require(abs(share - 1) < 0.2, f"rebounds to {share:.0%} of e²h")


def slope(trial):
    rng = trial.rng
    friction, holds = rng.uniform(0.1, 0.9), rng.random() < 0.5
    angle = math.atan(friction * (rng.uniform(0.1, 0.8) if holds else rng.uniform(1.4, 2)))
    tilt = about_y(any_heading(rng)) * Quaternion.from_z_rotation(angle)
    material = PhysicsMaterial(friction=friction)
    trial.note(any_floor(rng, 60, quaternion=tilt, material=material))
    trial.note(f"{math.degrees(angle):.3g}°, friction {friction:.2f}")
    thing, height = any_squat(rng, 0.5)
    uphill, up, _ = rotation(tilt).T
    turn, trial.lowest = tilt * about_y(any_heading(rng)), -30 * math.sin(angle) * (not holds)
    body = trial.add(thing, up * height / 2, turn, material=material)
    for _ in trial.run(2):
        require(lean(body, up) < 10, f"leans by {lean(body, up):.3g}°")
        require(np.asarray(body.position) @ up > 0, "passes through the slope")
    way = -np.asarray(body.position) @ uphill
    expected = 0 if holds else 2 * G * (math.sin(angle) - friction * math.cos(angle))
    require(abs(way - expected) < max(0.25 * expected, thing.slack), f"slides {way:.3g} m")


def chain(trial):
    rng = trial.rng
    count, link = rng.integers(3, 16), log_uniform(rng, 0.1, 1)
    ratio, angle = pick(rng, (1, log_uniform(rng, 1, 100))), rng.uniform(0, math.pi / 2)
    trial.note(f"{count} links, end {ratio:.3g}:1, from {math.degrees(angle):.3g}°")
    turn, trial.lowest = Quaternion.from_z_rotation(angle), -count * link * 1.05
    down, last = -rotation(turn)[:, 1] * link, None
    for index in range(count):
        thing, mass = things.box(link / 5, link, link / 5), ratio if index == count - 1 else 1
        body = trial.add(thing, down * (index + 0.5), turn, mass=mass)
        SphericalJoint(last, body, position=down * index)
        last = body
    for _ in trial.run(4):
        ends = [
            [body.local_to_world((0, y, 0)) for y in (link / 2, -link / 2)] for body in trial.bodies
        ]
        tops, bottoms = np.array(ends).transpose(1, 0, 2)
        gaps = np.linalg.norm(tops - np.vstack([(0, 0, 0), bottoms[:-1]]), axis=1)
        require(gaps.sum() < 0.05 * count * link, f"stretches by {gaps.sum() / count / link:.0%}")
        require(gaps.max() < link / 4, f"gapes by {gaps.max():.3g} m")


@cache
def centred(source):
    """A file's mesh, or one of our own by name, about the origin and 1 m long."""
    geometry = PARTS.get(source) or load_geometry(source)
    low, high = geometry.vertices.min(axis=0), geometry.vertices.max(axis=0)
    return MeshGeometry(
        (geometry.vertices - (low + high) / 2) / (high - low).max(), geometry.indices
    )


def part_of(source, size, approximation):
    geometry = centred(source)
    collider, corners = MeshCollider(geometry, approximation, scale=size), geometry.vertices * size
    label = f"{str(source).rpartition('/')[2]} of {size:.3g} m as {approximation}"
    return Thing(label, collider, corners.astype(float), np.ptp(corners, axis=0).min())


def any_part(trial, low, high):
    """`trial.meshes` pairs each file with its length, or with None for any."""
    rng = trial.rng
    source, size = pick(rng, trial.meshes or [(name, None) for name in PARTS])
    approximation = pick(rng, ("convex_hull", "convex_decomposition"))
    return source, size or log_uniform(rng, low, high), approximation


def part(trial):
    """A concave part, dropped on a floor or into a closed thin shell."""
    rng = trial.rng
    thing = part_of(*any_part(trial, 0.05, 3))
    if rng.random() < 0.3:
        shell = bin_geometry(8 * thing.radius + 2, 8 * thing.radius + 2, 0.005)
        RigidBody(type="static").add(MeshCollider(shell, "trimesh"))
        trial.note("shell")
    else:
        trial.note(any_floor(rng, 40, ("plane", "box")))
    body = trial.add(thing, (0, thing.radius + rng.uniform(0, 1.5), 0), any_turn(rng, 0.1))
    for _ in trial.run(20):
        require(body.position.y > -thing.radius, "passes through the floor")
    gap = clearance(body, thing)
    require(abs(gap) < 0.001, f"{'floats at' if gap > 0 else 'sunk by'} {abs(gap):.3g} m")
    require(body.is_sleeping, f"restless at {speed(body):.3g} m/s")


def pour(trial):
    """Sixty parts fall from up to 1.5 m into a bin with walls of 5 mm."""
    rng = trial.rng
    recipes = [any_part(trial, 0.05, 0.13) for _ in range(2)]
    parts = [part_of(*recipes[index % 2]) for index in range(60)]
    pitch = max(2.05 * max(thing.radius for thing in parts), 0.14)
    width = 3 * pitch + 0.05
    RigidBody(type="static").add(MeshCollider(bin_geometry(width, 1.5, 0.005), "trimesh"))
    for index, thing in enumerate(parts):
        x, z = (index % 3 - 1) * pitch, (index // 3 % 3 - 1) * pitch
        trial.add(thing, (x, 1.5 - index // 9 * pitch, z), any_turn(rng, 0))
    del trial.notes[2:]
    deque(trial.run(10), maxlen=0)
    for x, y, z in (body.world_center_of_mass for body in trial.bodies):
        require(max(-y, abs(x) - width / 2, abs(z) - width / 2) < 0.005, "passes out of the bin")
    fastest = max(map(speed, trial.bodies))
    require(fastest < 0.03, f"restless at {fastest:.3g} m/s")
    for contact in (contact for body in trial.bodies for contact in body.get_contacts()):
        deep = [point.normal for point in contact.points if point.depth > 0.005]
        require(all(a.dot(b) > -0.9 for a in deep for b in deep), "wedged, one part in another")


# These ask no more of an engine than `Trial.run` does, so that other engines can run them.
RIGID = drop, throw, slab, terrain, upright, roll, slide, pen, bounce, slope, stack, chain

FAMILIES = {
    family.__name__: family
    for family in (
        *RIGID,
        *(part, pour),
        *(drive, ferry),
        *(walkers.roam, walkers.ride, walkers.jostle),
        drape,
    )
}
