"""Far from the origin, things move and measure as they do near it."""

import copy
import math

import numpy as np
import pytest
from mechanics.rigs import chain, pendulum, record, stack
from support import ball, box, collect, crossings, floor, linear, near, run, settle, state, zone
from sweeps import sweep

from drawcall_physics import (
    BoxGeometry,
    Character,
    PhysicsWarning,
    PlaneCollider,
    Pose,
    PulleyJoint,
    RigidBody,
    Vehicle,
)

FAR = np.array([200_000.3, 1234.5, -20_000.7])


def anywhere(draw):
    return FAR if draw.is_sample else draw.rng.normal(size=3) * draw(1, 100, 1e7)


@sweep(12)
def test_slow_body_covers_its_way(void, draw):
    start, velocity = anywhere(draw), np.array([draw(0.1, 0.1, 1), 0, 0])
    body = ball(position=start, velocity=velocity)
    run(void, 1)
    assert body.position - start == near(velocity, 0.01 * velocity[0])


def busy_scene(at):
    """One of each thing that holds a position. Returns the bodies and the events."""
    floor(position=at)
    bodies = stack(0.3, [1] * 4, at)
    bodies += chain(4, 0.3, 20, 0.5, at + (3, 3, 0))[0]
    bodies.append(pendulum(0.9, 1.1, 0.05, at + (-3, 3, 0))[0])
    pair = [box((0.2,) * 3, mass=m, position=at + (m, 3, 5)) for m in (2, 3)]
    PulleyJoint(*pair, pulley0=at + (2, 9, 5), pulley1=at + (3, 9, 5))
    lift = box(type="kinematic", position=at + (0, 1, -5))
    lift.set_kinematic_target(position=at + (0, 1.001, -5))
    walker = Character(position=at + (-6, 0, 0))
    walker.move((0, 0, 0.3))
    car = Vehicle(position=at + (10, 0.1, 0))
    car.set_input(throttle=0.2)
    flat = box(position=at + (-10, 1, 0), lock_translation="z", lock_rotation="xy")
    stone = ball(0.1, position=at + (0, 2, 10))
    logs = crossings(zone(0.5, position=at + (0, 1, 10))), collect(stone.on_contact_begin)
    return [*bodies, *pair, lift, walker, car, flat, stone], *logs


@sweep(4)
def test_scene_plays_as_it_does_at_the_origin(make_world, draw):
    results = []
    for at in (np.zeros(3), anywhere(draw)):
        world = make_world()
        bodies, crossed, begins = busy_scene(at)
        run(world, 1.5)
        points = [body.position for body in bodies] + [begins[0].points[0].position]
        points += [bodies[0].get_contacts()[0].points[0].position * (0, 1, 0) + at * (1, 0, 1)]
        points += [wheel.world_position for wheel in bodies[-3].wheels]
        results.append((np.array(points) - at, [kind for kind, _ in crossed]))
    assert results[1][0] == near(results[0][0], 0.001)
    assert results[1][1] == results[0][1] == ["enter", "exit"]


@sweep(4)
def test_queries_are_as_exact(void, draw, maybe_prepare):
    at = anywhere(draw)
    cube, start, down = box(position=at), at + (0.1234, 3.0001, 0), (0, -1, 0)
    maybe_prepare()
    top = near(at + (0.1234, 0.5, 0), 1e-4)
    assert void.raycast(start, down).point == top
    assert void.raycast_all(start, down)[0].point == top
    assert void.closest_point(start).point == top
    assert void.raycast_many([start], [down]).distances == near([2.5001], 1e-4)
    probe = BoxGeometry(0.1, 0.1, 0.1)
    assert void.shape_cast(probe, Pose(start), down).distance == near(2.4501, 1e-4)
    for offset, found in ((-0.0002, [cube]), (0.0002, [])):
        assert [hit.body for hit in void.overlap_point(at + (0, 0.5 + offset, 0))] == found
        assert [hit.body for hit in void.overlap(probe, Pose(at + (0, 0.55 + offset, 0)))] == found


def test_commands_and_bulk_reads_are_in_world_space(void):
    body = ball(position=FAR)
    void.step()
    body.apply_impulse((0, 0, 1), point=FAR + (0.001, 0, 0))
    assert body.get_velocity().angular.y == pytest.approx(-0.001 / 0.1, rel=0.02)
    batch = void.batch([body])
    batch.teleport([FAR + 0.001])
    assert body.position == near(FAR + 0.001, 1e-5)
    assert batch.get_positions()[0] == near(FAR, 0.02)
    assert void.render_matrices([body])[0, 3, :3] == near(FAR, 0.02)
    assert void.debug_lines().segments.mean(axis=(0, 1)) == near(FAR, 5)


@pytest.mark.parametrize("way", [(30_000.3, 0, 0), (0, 0, -777_777.7)])
def test_level_is_as_it_was_when_the_action_comes_back(make_world, way):
    earth, _ = make_world(solver_iterations=4), floor()  # so that the stack's sag stays as it is
    cubes = stack(0.1, [1] * 4, (0.123, 0, 0.456))
    bob, hinge = pendulum(1, 0, 0.1, np.array([3.21, 2, 0]))
    settle(earth, *cubes, bob)
    places, wakes = [body.position.copy() for body in (*cubes, bob)], collect(cubes[0].on_wake)
    probe = ball(position=way, velocity=(0, 0.1, 0), gravity_scale=0)
    run(earth, 1)
    assert probe.position == near(np.add(way, (0, 0.1, 0)), 0.001)
    assert [body.position for body in (*cubes, bob)] == near(np.array(places), 1e-5)
    assert wakes == []
    probe.dispose()
    cubes[0].wake(), bob.wake()
    run(earth, 0.3)
    assert [body.position for body in (*cubes, bob)] == near(np.array(places), 3e-4)
    assert hinge.get_state().position == near(0, 1e-4)


def test_plane_at_the_origin_bears_a_distant_stack(make_world):
    tops = []
    for at in (np.zeros(3), FAR * (1, 0, 1)):
        world, _ = make_world(), RigidBody(type="static").add(PlaneCollider())
        cubes = stack(0.05, [1] * 4, at)
        settle(world, *cubes)
        tops.append(cubes[-1].position - at)
    assert tops[1] == near(tops[0], 1e-4)


def test_body_that_falls_out_of_the_level_does_not_take_the_origin_along(earth):
    box(position=(0.123456, 0.5, 0))
    lost = ball(position=(200, 0, 0))
    run(earth, 120)
    assert lost.position.y < -50_000
    hit = earth.raycast((3, 0.5, 0), (-1, 0, 0))
    assert hit.distance == near(3 - 0.623456, 1e-5)


def test_long_drive_is_smooth_across_every_move_of_the_origin(gravity):
    RigidBody(type="static").add(PlaneCollider())
    wagon = box((4, 0.2, 4), type="kinematic_velocity", position=(0, 0.3, 0), velocity=(40, 0, 0))
    cubes = stack(0.4, [1] * 3, (0, 0.4, 0), velocity=(40, 0, 0))
    run(gravity, 2)
    offsets = record(gravity, 150, lambda: cubes[-1].position - wagon.position)
    assert wagon.position.x == pytest.approx(40 * 152, rel=1e-4)
    assert np.ptp(offsets, axis=0).max() < 0.005
    assert linear(cubes[-1]) == near((40, 0, 0), 0.05)


def test_distant_run_repeats_after_a_restore_a_copy_and_a_reset(gravity):
    bodies, *_ = busy_scene(FAR)
    gravity.step(20)
    saved, twin = gravity.snapshot(), copy.deepcopy(gravity)
    gravity.step(40), twin.step(40)
    ending = state(bodies), gravity.checksum()
    assert twin.checksum() == ending[1]
    gravity.restore(saved)
    gravity.step(40)
    assert (state(bodies), gravity.checksum()) == ending


def test_queries_before_the_first_step_do_not_change_the_run(make_world):
    endings = []
    for asks in (False, True):
        world = make_world()
        other = ball(position=(1e6, 0, 0))
        if asks:
            world.raycast((0, 0, 0), (1, 0, 0))
        other.dispose()
        bob, _ = pendulum(0.9, 1.1, 0.05, FAR)
        world.step(30)
        endings.append(state([bob]))
    assert endings[0] == endings[1]


def test_another_build_takes_in_distant_poses_exactly(gravity, monkeypatch):
    bob, _ = pendulum(0.9, math.pi / 2, 0.05, FAR)
    gravity.step(20)
    saved, place = gravity.snapshot(), bob.position.copy()
    gravity.step(20)
    monkeypatch.setattr(gravity._drawcall, "build", "another")
    with pytest.warns(PhysicsWarning, match="another build"):
        gravity.restore(saved)
    assert bob.position == near(place, 1e-5)


def test_only_the_first_body_that_is_left_far_behind_gets_a_warning(void):
    for x in range(3):
        ball(position=(2 * x, 0, 0), velocity=(0, 0.1, 0))
    ball(name="bullet", position=(0, 0, 9900), velocity=(0, 0, 1000))
    run(void, 1)
    ball(name="probe", position=(20_000, 0, 0), velocity=(0.1, 0, 0))
    ball(position=(-20_000, 0, 0), velocity=(0.1, 0, 0))
    with pytest.warns(PhysicsWarning, match="probe.*10 km") as caught:
        run(void, 1)
    assert len(caught) == 1


def test_distant_body_may_be_disposed_before_its_first_step(void):
    stays, leaves = ball(position=FAR, velocity=(1, 0, 0)), ball(position=-FAR)
    void.update(0)
    leaves.dispose()
    ball(position=FAR + (0, 100, 0), velocity=(9, 0, 0))
    run(void, 1)
    assert stays.position - FAR == near((1, 0, 0), 0.01)
