"""Slow and uneven frames, dropped time, and what is drawn between two steps."""

import itertools
import math

import numpy as np
import pytest
from support import ZERO, X, Y, ball, box, crossings, floor, linear, near, run, translation, zone
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    Character,
    DistanceJoint,
    PrismaticJoint,
    RigidBody,
    SphereCollider,
    Vehicle,
)


@sweep(20)
def test_frames_of_up_to_a_quarter_second_lose_no_time(make_world, draw):
    world = make_world(gravity=ZERO, fixed_delta=draw(1 / 240, 1e-3, 0.3))
    body, frames = ball(velocity=X), [0.25, *draw.rng.uniform(0, 0.25, 20), 0.25]
    for frame in frames:
        world.update(frame)
    assert world.dropped_time == 0
    assert body.position.x + world.alpha * world.fixed_delta == near(sum(frames), 2e-3)


def lead(world, body, velocity, frames, how, each=lambda: None):
    """Move a kinematic body by the program's clock. It takes a second to get up to speed."""
    place = np.array(body.position)
    for index, frame in enumerate([1 / 60] * 70 + frames):
        place = place + np.multiply(velocity, frame * min(index / 60, 1))
        if how == "position":
            body.position = place
        else:
            body.set_kinematic_target(position=place)
        world.update(frame)
        each()


@sweep(12)
@pytest.mark.parametrize("how", ["position", "target"])
def test_slow_frame_neither_throws_nor_drops_a_lifts_cargo(make_world, draw, how):
    world = make_world(max_substeps=None if draw(0, -1, 1) <= 0 else 5)
    velocity = draw(0, -2, 2), draw(2, -3, 3), draw(0, -2, 2)
    lift = RigidBody(type="kinematic").add(BoxCollider((20, 0.2, 20), position=(0, -0.1, 0)))
    cargo = [box(position=(0, 0.5, 0)), box(position=(0, 1.5, 0)), Character(position=(3, 0, 0))]
    cargo += [Vehicle(position=(-4, 0, 0)), ball(position=(0, -2, 0), linear_damping=0)]
    cargo[3].set_input(brake=1)
    PrismaticJoint(lift, cargo[4], limits=(0, 0))
    heights, worst = [body.position.y for body in cargo], []

    def watch():
        if world.time > 1.1:
            gaps = [b.position.y - lift.position.y - h for b, h in zip(cargo, heights, strict=True)]
            worst.append((max(map(abs, gaps)), (linear(cargo[1]) - velocity).length))

    lead(world, lift, velocity, [draw(0.5, 0.3, 5)] + [1 / 60] * 60, how, watch)
    assert world.dropped_time > 0.04
    gap, slip = np.max(worst, axis=0)
    assert (gap, slip) == near((0, 0), 0.1)
    assert (cargo[1].position - lift.position).xz == near((0, 0), 0.1)


def test_dropped_time_leaves_alone_what_a_lift_only_brushes(earth):
    lift = box((1, 20, 1), type="kinematic")
    bystander = box(mass=100, position=(1, 0.5, 0))
    lead(earth, lift, Y, [2] + [1 / 60] * 10, "position")
    assert bystander.position == near((1, 0.5, 0), 0.01)


def test_dropped_time_does_not_tear_a_crank_from_its_mechanism(gravity):
    crank, slider = RigidBody(type="kinematic", position=(0, 0, 2)), box(position=(4, 0, 0))
    PrismaticJoint(None, slider, axis="x")
    DistanceJoint(crank, slider)
    lead(gravity, crank, (0, 0, -0.5), [1], "target")
    assert slider.position.z == near(0)
    lead(gravity, crank, ZERO, [], "target")
    assert (slider.position - crank.position).length == near(math.hypot(4, 2))


@sweep(8)
@pytest.mark.parametrize("how", ["position", "target"])
def test_trigger_on_a_wagon_keeps_what_rides_in_it(void, draw, how):
    speed, frame = draw(20, 5, 40), 1 / draw(30, 8, 50)
    wagon, bay = RigidBody(type="kinematic"), zone(0.2)
    wagon.add(bay)
    parcel, log = box((0.1, 0.1, 0.1), velocity=(speed, 0, 0)), crossings(bay)
    void.update(0)
    for index in range(1, 60):
        if how == "position":
            wagon.position = speed * frame * index, 0, 0
        else:
            wagon.set_kinematic_target(position=(speed * frame * index, 0, 0))
        void.update(frame)
    assert log == [("enter", parcel)]


@sweep(8)
def test_each_gate_sees_a_body_that_is_moved_once_a_frame_when_it_is_there(void, draw):
    speed, frame = draw(18, 5, 40), 1 / draw(15, 8, 50)
    runner, times = box((0.2, 0.2, 0.2), type="kinematic"), []
    places = 1 + 0.53 * np.arange(20)
    for x in places:
        zone(0.2, position=(x, 0, 0)).on_enter(lambda event: times.append(void.time))
    void.update(0)
    while runner.position.x < 15:
        runner.position += (speed * frame, 0, 0)
        void.update(frame)
    assert times == near(list((places - 0.2) / speed + 1 / 120), 1 / 120 + 1e-4)


@sweep(8)
@pytest.mark.parametrize("type", ["kinematic", "kinematic_velocity"])
def test_thin_fast_bat_hits_a_small_ball(void, draw, type):
    speed = draw(20, 5, 50)
    target = ball(0.03, mass=0.1)
    bat = box((0.03, 1, 1), type=type, position=(-draw(2, 1, 3), 0, 0))
    if type == "kinematic_velocity":
        bat.set_velocity((speed, 0, 0))
    for _ in range(60):
        if type == "kinematic":
            bat.position += (speed / 60, 0, 0)
        void.update(1 / 60)
    assert target.position.x > bat.position.x
    assert linear(target).x == pytest.approx(speed, rel=0.05)


@sweep(8)
def test_fast_spin_is_drawn_the_way_that_it_turns(void, draw):
    spin, alpha = draw(200, 20, 2000), draw(0.25, 0.05, 0.95)
    body = ball(spin=(0, spin, 0))
    void.update((3 + alpha) / 60)
    angle = spin * (2 + alpha) / 60
    for matrix in body.render_matrix, void.render_matrices([body])[0]:
        assert np.asarray(matrix)[0, :3] == near((math.cos(angle), 0, -math.sin(angle)), 0.02)


@sweep(8)
@pytest.mark.parametrize("type", ["dynamic", "kinematic_velocity"])
def test_body_that_spins_far_from_its_origin_is_drawn_on_its_spot(void, draw, type):
    offset = draw.turn() * (draw(5, 1, 10), 0, 0)
    shape = SphereCollider(position=offset)
    RigidBody(type=type).add(shape).set_velocity(angular=(0, draw(30, 5, 300), 0))
    run(void, 0.1)
    void.update(0.5 / 60)
    assert translation(shape.render_matrix) == near(offset)
    assert translation(void.render_matrices([shape])[0]) == near(offset)


def hold_back(Cargo):
    belt = box((40, 0.2, 4), type="kinematic", position=(0, -0.1, 0))
    box((0.1, 3, 4), type="static", position=(0.36, 1.5, 0))
    return belt, (2, 0, 0), Cargo(), lambda: None


def hop(Cargo):
    lift, cargo = box((4, 0.2, 4), type="kinematic", position=(0, -0.1, 0)), Cargo()
    return lift, (0, 2, 0), cargo, lambda: cargo.apply_impulse((0, 2.5 * cargo.mass, 0))


def push(Cargo):
    floor()
    return (
        box((0.2, 2, 4), type="kinematic", position=(-2.5, 1, 0)),
        (2, 0, 0),
        Cargo(),
        lambda: None,
    )


def sink(Cargo):
    floor(position=(0, -2.2, 0))
    return (
        box((4, 0.2, 4), type="kinematic", position=(0, -0.1, 0)),
        (0, -2, 0),
        Cargo(),
        lambda: None,
    )


@pytest.mark.parametrize("scene", [hold_back, hop, push, sink])
@pytest.mark.parametrize("Cargo", [lambda: box((0.6,) * 3, position=(0, 0.3, 0)), Character])
@pytest.mark.parametrize("frames", [30, 60, 120])
def test_dropped_time_takes_nothing_through_a_solid(make_world, scene, Cargo, frames):
    def ending(stall):
        world = make_world()
        leader, velocity, cargo, act = scene(Cargo)
        count = itertools.count()
        lead(
            world,
            leader,
            velocity,
            stall + [1 / 60] * 60,
            "position",
            lambda: next(count) == 69 and act(),
        )
        return cargo.position

    assert ending([frames / 60]) == near(ending([1 / 60] * frames), 0.05)
