"""Families for characters: they enter no solid, never stick, and gain no speed from nothing."""

import math

import numpy as np
from gauntlet import things
from gauntlet.things import about_y, any_heading, any_thing, any_turn, log_uniform, pick, rotation
from gauntlet.trial import G, require

from drawcall_physics import (
    BoxCollider,
    CapsuleGeometry,
    Character,
    CollisionGroups,
    CylinderCollider,
    RigidBody,
)

UP, LEVEL = np.array([0, 1, 0]), np.array([1, 0, 1])
SOLID, MOVING = CollisionGroups(1), CollisionGroups(2)
ONLY_SOLID = CollisionGroups(filter=1)
SLACK = 0.01  # m
BRAKING = 10  # m/s², of a skid on the default material


def any_walker(trial, position):
    rng = trial.rng
    radius = log_uniform(rng, 0.15, 0.7)
    size = {"radius": radius, "height": radius * rng.uniform(2.5, 7)}
    gait = {"step_height": radius * rng.uniform(0.3, 1.5), "max_slope": rng.uniform(0.6, 1)}
    trial.note(", ".join(f"{name} {value:.3g}" for name, value in (size | gait).items()))
    return Character(position=position, collision_groups=MOVING, **size, **gait)


def any_walk(rng, fastest):
    return rotation(about_y(any_heading(rng)))[:, 0] * log_uniform(rng, 0.3, fastest)


def middle(hero):
    return np.asarray(hero.position) + UP * hero.height / 2


def stays_out(world, hero, start):
    """It is in no solid, and its middle has crossed none since it was at `start`."""
    for level in np.linspace(hero.radius, hero.height - hero.radius, 4):
        point = hero.position + UP * level
        hit = world.closest_point(point, hero.radius, collision_groups=ONLY_SOLID)
        depth = hero.radius - hit.distance if hit else 0
        require(depth < SLACK, f"enters a solid by {depth:.3g} m")
    path = middle(hero) - start
    # A longer stride may go round a corner.
    if 0 < (length := np.linalg.norm(path)) < 2 * hero.radius:
        require(
            not world.raycast(start, path, length, collision_groups=ONLY_SOLID), "passes through"
        )


def is_free(world, hero, lift, motion):
    """Whether the capsule, raised by `lift` and a little wider, could make this motion."""
    probe = CapsuleGeometry(hero.radius + SLACK, hero.height - 2 * hero.radius)
    start, length = middle(hero) + UP * lift, np.linalg.norm(motion)
    return not world.shape_cast(probe, start, motion, length, exclude_bodies=[hero])


def rough_ground(trial, width, rocks):
    """Hills in a pen, strewn with rocks. Returns the height that nothing reaches."""
    rng = trial.rng
    kind, cells = pick(rng, ("mesh", "height field")), pick(rng, (4, 10, 24))
    relief = width / cells * pick(rng, (0, 0.2, 0.6, 1.5, 3))
    heights = rng.uniform(0, relief, (cells + 1, cells + 1))
    level = RigidBody(type="static", collision_groups=SOLID)
    level.add(things.ground_of(kind, heights, width))
    for side in np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]):
        level.add(BoxCollider(np.where(side, 0.1, 200), position=side * (width / 2 - 0.2)))
    trial.note(f"{kind} of {cells}², {relief:.3g} m high, with {rocks} rocks")
    top = relief
    for _ in range(rocks):
        rock, (x, z) = any_thing(rng, low=0.2, high=3), rng.uniform(-width / 2, width / 2, 2)
        y = rng.uniform(0, relief + 1)
        place = {"position": (x, y, z), "quaternion": any_turn(rng)}
        RigidBody(type="static", collision_groups=SOLID, **place).add(rock.collider)
        top = max(top, y + rock.radius)
    return top


def roam(trial):
    """Runs and jumps over hills, pits and rocks."""
    rng, world, dt = trial.rng, trial.world, trial.world.fixed_delta
    top = rough_ground(trial, 12, pick(rng, (0, 10, 40)))
    hero = any_walker(trial, (rng.uniform(-4, 4), top + 0.1, rng.uniform(-4, 4)))
    ceiling = hero.position.y  # the height that its energy is good for
    hung = stalled = 0
    for _ in range(16):
        walk = any_walk(rng, 12) * (rng.random() < 0.85)
        hero.move(walk)
        pace, leap = np.linalg.norm(walk), rng.uniform(2, 7)
        if rng.random() < 0.3 and hero.is_grounded:
            has_room, height = is_free(world, hero, 10 * SLACK, UP * leap * dt), hero.position.y
            require(hero.jump(leap), "sticks: it cannot jump")
            hero.move((0, 0, 0))
            world.step()
            hero.move(walk)
            rise = hero.position.y - height
            require(rise > 0.05 * leap * dt or not has_room or hero.wall_body, "sticks in a jump")
            ceiling += leap**2 / (2 * G)
        for _ in range(round(0.5 / dt)):
            start, was_grounded = middle(hero), hero.is_grounded
            spare = max(ceiling - hero.position.y, 0)
            world.step()
            stays_out(world, hero, start)
            moved, y = (middle(hero) - start) / dt, hero.position.y
            if was_grounded:  # its legs take it up and down, and the ground brakes a skid
                skid = max(math.sqrt(2 * G * spare) - BRAKING * dt * hero.is_grounded, 0)
                ceiling = y + skid**2 / (2 * G)
            elif hero.is_grounded or hero.wall_body:  # so they do as it meets a slope
                ceiling += max(moved[1] * dt, 0) + pace * dt * math.tan(hero.max_slope)
            thrown = math.sqrt(2 * G * max(ceiling - y, spare))
            speed, most = np.linalg.norm(moved * LEVEL), pace + thrown + G * dt
            require(speed < 1.05 * most + 0.3, f"gains speed: {speed:.3g} m/s, not {most:.3g}")

            hung = (hung + dt) * (np.linalg.norm(moved) < 0.01 and not hero.is_grounded)
            require(hung < 0.2, "hangs without ground")
            is_slow = hero.is_grounded and moved @ walk < 0.2 * pace * (pace - 5 * thrown) > 0
            is_slow = is_slow and is_free(world, hero, 3 * SLACK, walk / pace * 5 * SLACK)
            stalled = (stalled + 1) * is_slow
            require(stalled < 4, "sticks on open ground")


def ride(trial):
    """Walks and jumps on a railed deck that flies, shakes and turns at up to 60 m/s."""
    rng, world, dt = trial.rng, trial.world, trial.world.fixed_delta
    velocity, sway = things.direction(rng) * log_uniform(rng, 1, 60), things.direction(rng)
    is_steady, kind = rng.random() < 0.5, pick(rng, ("kinematic", "kinematic_velocity"))
    spin, beat = (0, 0) if is_steady else (rng.uniform(-3, 3), rng.uniform(1, 6))
    deck = RigidBody(type=kind, collision_groups=SOLID)
    thickness = log_uniform(rng, 0.02, 1)
    deck.add(BoxCollider((9, thickness, 9), position=(0, -thickness / 2, 0)))
    for side in np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]):
        place = side * (4 + thickness / 2) + UP * 4
        deck.add(BoxCollider(np.where(side, thickness, 9), position=place))
    posts = rng.uniform(-4, 4, (pick(rng, (0, 12)), 3)) * LEVEL
    posts = posts[np.linalg.norm(posts, axis=1) > 1]
    deck.add(*(CylinderCollider(0.2, 16, position=post) for post in posts))
    trial.note(f"{kind} deck at {np.round(velocity, 1)} m/s, {spin:.2g} and {beat:.2g} rad/s")
    hero = any_walker(trial, (0, 0, 0))

    def steer(_):
        time = world.time + dt
        goal = velocity * time + sway * math.sin(beat * time)
        if kind == "kinematic":
            deck.set_kinematic_target(position=goal, quaternion=about_y(spin * time))
        else:
            deck.set_velocity(linear=(goal - deck.position) / dt, angular=UP * spin)

    world.on_before_step(steer)
    world.step(2)
    skid = 0  # the most that is left of the speed at which it came down on the deck
    for _ in range(8):
        walk = any_walk(rng, 8) * (rng.random() < 0.7)
        hero.move(walk)
        pace, leap = np.linalg.norm(walk), rng.uniform(2, 5)
        is_jumping = (rng.random() < 0.3 and hero.jump(leap)) or not hero.is_grounded
        for _ in range(round(0.6 / dt)):
            before = np.asarray(deck.world_to_local(hero.position))
            world.step()
            x, y, z = now = np.asarray(deck.world_to_local(hero.position))
            if y > 4:
                return  # the deck has dropped away under a jump
            to_posts = np.linalg.norm(posts - now * LEVEL, axis=1).min(initial=9) - 0.2
            gap = min(4 - abs(x), 4 - abs(z), to_posts) - hero.radius
            depth = -min(y, gap)
            require(depth < SLACK, f"enters the deck by {depth:.3g} m")
            require(not hero.is_crushed, "is crushed with room to spare")
            require(hero.is_grounded or is_jumping, "loses its ground")
            moved = rotation(deck.quaternion) @ (now - before) / dt
            speed, error = (np.linalg.norm(v * LEVEL) for v in (moved, moved - walk))
            # In float32, a step's rounding grows with the distance from the start.
            slack = skid + 0.02 * pace + 0.02 + 4e-7 * deck.position.length / dt
            if is_steady or not is_jumping:
                is_clear = gap > SLACK + pace * dt
                require(speed < pace + slack, f"gains speed: {speed:.3g} m/s, not {pace:.3g}")
                require(error < slack or not is_clear, f"sticks or slips by {error:.3g} m/s")
                skid = max(skid - BRAKING * dt, 0)
            else:
                skid = 2 * beat + 6 * abs(spin) + pace
            is_jumping = not hero.is_grounded


def jostle(trial):
    """Among thrown things and kinematic pushers, which may crush it but not put it in a wall."""
    rng, world, dt = trial.rng, trial.world, trial.world.fixed_delta
    top = rough_ground(trial, 8, pick(rng, (0, 6)))
    hero = any_walker(trial, (0, top + 0.1, 0))
    fastest = math.sqrt(2 * G * (top + hero.height + 6))
    for _ in range(8):
        thing, pace = any_thing(rng, low=0.2, high=2), log_uniform(rng, 1, 25)
        way = things.direction(rng)
        start = middle(hero) - way * (thing.radius + hero.height / 2 + 0.1)
        kind = "dynamic" if rng.random() < 0.6 else "kinematic_velocity"
        options = {"type": kind, "mass": log_uniform(rng, 1, 2000), "collision_groups": MOVING}
        body = RigidBody(position=start, quaternion=any_turn(rng), **options).add(thing.collider)
        body.set_velocity(linear=way * pace)
        hero.move(any_walk(rng, 4) * (rng.random() < 0.5))
        fastest = max(fastest, pace)
        if world.overlap(CapsuleGeometry(thing.radius, 0), start, exclude_bodies=[body]):
            body.dispose()
        for _ in range(round(0.7 / dt)):
            start = middle(hero)
            world.step()
            stays_out(world, hero, start)
            # A wedge squeezes it out at up to four times the speed at which it closes.
            speed = np.linalg.norm(hero.get_velocity().linear * LEVEL)
            require(speed < 4 * fastest + 4, f"gains speed: {speed:.3g} m/s from {fastest:.3g}")
        if kind != "dynamic":
            body.dispose()
