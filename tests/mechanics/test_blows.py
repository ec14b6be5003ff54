"""Blows between moving bodies, and steps that are cut into pieces."""

import math

import numpy as np
import pytest
from mechanics.rigs import record
from support import G, ball, box, collect, linear, near, point_mass, run
from sweeps import sweep

from drawcall_physics import DistanceJoint, FixedJoint, PhysicsMaterial

STEEL = PhysicsMaterial(restitution=1, friction=0)


@sweep(10)
@pytest.mark.parametrize("gap", [0.001, 0])
def test_blow_runs_down_a_row_of_balls(void, draw, gap):
    radius, speed, count = draw(0.05, 0.01, 0.5), draw(2, 0.1, 8), draw.count(6, 3, 8)
    row = [
        ball(radius, position=(i * (2 * radius + gap), 0, 0), material=STEEL) for i in range(count)
    ]
    row[0].position.x -= draw(0.3, 0.05, 0.4) * speed
    row[0].set_velocity((speed, 0, 0))
    run(void, 0.7)
    assert [linear(one).x for one in row] == near([0] * (count - 1) + [speed], 0.05 * speed)


@sweep(6)
def test_newtons_cradle_swings_out_and_back(gravity, draw):
    radius, angle = draw(0.05, 0.012, 0.1), draw(0.6, 0.3, 0.9)
    length, balls = radius * draw(12, 8, 20), []
    for index in range(6):
        x, swing = index * (2 * radius + 0.001), angle * (index == 0)
        position = (x - length * math.sin(swing), -length * math.cos(swing), 0)
        balls.append(ball(radius, position=position, material=STEEL))
        DistanceJoint(None, balls[-1], position=(x, 0, 0))
    rest = np.arange(6) * (2 * radius + 0.001)
    period = math.tau * math.sqrt(length / G)
    aside = record(gravity, 1.2 * period, lambda: [one.position.x for one in balls]) - rest
    reach = length * math.sin(angle)
    assert aside[:, -1].max() == pytest.approx(reach, rel=0.1)
    assert -aside[len(aside) // 2 :, 0].min() == pytest.approx(reach, rel=0.1)
    assert np.abs(aside[:, 1:-1]).max() < 0.1 * reach


@pytest.mark.parametrize(("restitution", "count"), [(0.7, 4), (1, 10)])
def test_every_bounce_keeps_the_same_share(earth, restitution, count):
    body = ball(0.2, position=(0, 3.2, 0), material=PhysicsMaterial(restitution=restitution))
    heights = record(earth, 17, lambda: body.position.y - 0.2)
    peaks = heights[1:-1][(heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:])]
    expected = 3 * restitution ** (2 * np.arange(1, count + 1))
    assert peaks[:count] == pytest.approx(expected, rel=0.02)


@sweep(5)
@pytest.mark.parametrize("ccd", [False, True])
def test_loose_wall_stops_a_bolt_and_takes_its_momentum(void, draw, ccd):
    speed = draw(350, 100, 400)
    wall = box((0.04, 1, 1), mass=draw(20, 5, 100))
    bolt = box((0.1, 0.01, 0.01), mass=0.08, position=(-draw(9, 1, 12), 0, 0), ccd=ccd)
    bolt.set_velocity((speed, 0, 0))
    run(void, 0.3)
    assert bolt.position.x < wall.position.x
    assert void.get_momentum().linear.x == pytest.approx(0.08 * speed, rel=0.01)


@sweep(20)
def test_cut_shot_leaves_along_the_line_of_centres(void, draw):
    radius, speed, angle = 0.03, draw(3, 0.5, 8), draw(0.8, 0.1, 1.1)
    start = (-draw(0.5, 0.3, 0.6), 0, -2 * radius * math.sin(angle))
    ball(radius, position=start, velocity=(speed, 0, 0), material=STEEL)
    struck = ball(radius, material=STEEL)
    run(void, 1.3)
    x, _, z = linear(struck)
    assert math.degrees(math.atan2(z, x) - angle) == near(0, 4)


@sweep(10)
def test_struck_ball_does_not_pass_a_thin_loose_wall(void, draw):
    ball(0.1, position=(-draw(3, 1, 4), 0, 0), velocity=(draw(40, 20, 80), 0, 0), material=STEEL)
    struck = ball(0.1, material=STEEL)
    wall = box((0.02, 2, 2), mass=50, position=(draw(0.3, 0.15, 0.5), 0, 0))
    run(void, 0.3)
    assert struck.position.x < wall.position.x


def measured_joint():
    FixedJoint(None, point_mass(position=(0, 100, 0), can_sleep=False), measure=True)


@sweep(8)
@pytest.mark.parametrize("restitution", [0, 0.8])
def test_contacts_of_a_step_in_pieces_hold_the_whole_blow(void, draw, restitution):
    measured_joint()
    wall = box(type="static", position=(1 + draw(0.3, 0.2, 0.4), 0, 0))
    body = ball(velocity=(10, 0, 0), material=PhysicsMaterial(restitution=restitution))
    begins = collect(body.on_contact_begin)
    void.run_until(lambda: begins, 1)
    for one, other in ((body, wall), (wall, body)):
        (contact,) = one.get_contacts()
        assert contact.other_body is other
        assert contact.impulse == pytest.approx(begins[0].impulse, rel=1e-5)
    assert begins[0].impulse == pytest.approx(10 - linear(body).x, rel=1e-4)


def test_resting_contact_reads_the_same_whatever_the_pieces_were(earth):
    crate, loads = box(mass=10, position=(0, 0.5, 0)), []
    earth.on_after_step(lambda dt: loads.append(crate.get_contacts()[0].impulse / dt))
    measured_joint()
    run(earth, 1)
    assert crate.is_sleeping
    earth.joints[0].dispose()
    run(earth, 0.2)
    crate.wake()
    run(earth, 0.2)
    assert loads[10:] == pytest.approx([10 * G] * len(loads[10:]), rel=0.05)


@pytest.mark.parametrize("damping", [0.5, 10, 1000])
def test_damping_is_the_same_in_pieces(make_world, damping):
    speeds = []
    for build in (lambda: None, measured_joint):
        world, _ = make_world(gravity=(0, 0, 0), sleep=False), build()
        body = ball(velocity=(1, 0, 0), spin=(0, 1, 0), linear_damping=damping)
        body.set_angular_damping(damping / 2)
        world.step(15)
        speeds.append(np.ravel(body.get_velocity()))
    assert speeds[1] == pytest.approx(speeds[0], rel=1e-4)
