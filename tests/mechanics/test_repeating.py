"""What the world decides about its own effort is part of a run that repeats bit for bit."""

import copy

import numpy as np
import pytest
from mechanics.rigs import chain, four_bar, pendulum, place, spring, stack
from support import ball, box, floor, point_mass

from drawcall_physics import PhysicsMaterial, PrismaticJoint, PulleyJoint, RevoluteJoint


def workshop(bystanders):
    floor(position=(0, -2, 0))
    stack(0.01, [1] * 4, (2, -2, 0))
    box(position=(4, -1.5, 0)), box(mass=300, position=(4, 0.5, 0))
    chain(8, 0.2, 200, 1, np.array([-3, 2, 0]), measure=not bystanders)
    pendulum(0.5, 2, 0.05, np.array([-6, 0, 0]))
    four_bar(0.5)
    spring(PrismaticJoint(None, point_mass(position=(0, 5, 5))), 1, 4)
    box((0.2, 0.4, 0.08), position=(0, 30, 0), spin=(6, 60, 6))
    box((1, 0.4, 0.2), position=(5, 30, 0), spin=(2, 3, 0), lock_rotation="z")
    steel = PhysicsMaterial(restitution=1, friction=0)
    row = [ball(0.05, position=(0.1 * i - (i == 0), 0, 9), material=steel) for i in range(4)]
    row[0].set_velocity((3, 0, 0))
    gears = [RevoluteJoint(None, point_mass(position=(i, 0, -5), spin=(0, i, 0))) for i in (1, 2)]
    gears[1].set_mimic(gears[0], -3)
    weights = [box(mass=m, position=(2 * m, 0, -9)) for m in (2, 3)]
    PulleyJoint(*weights, pulley0=(4, 9, -9), pulley1=(6, 9, -9))
    crowd = [box(position=(i % 35 * 1.1, -1.5, i // 35 * 1.1)) for i in range(bystanders)]
    place(crowd, position=(10, 0, 10))


@pytest.mark.parametrize("cut", [0, 1, 7, 18, 33, 61])
@pytest.mark.parametrize("bystanders", [0, 1100])
@pytest.mark.slow
def test_restored_run_is_the_same(make_world, cut, bystanders):
    world = make_world(threads=1, sleep=not bystanders)
    workshop(bystanders)
    world.step(cut)
    saved, twin = world.snapshot(), copy.deepcopy(world)
    other = make_world(threads=2, sleep=not bystanders)
    workshop(bystanders)
    other.step(3)
    other.restore(saved)
    for one in (world, twin, other):
        one.step(80 - cut)
    assert twin.checksum() == other.checksum() == world.checksum()


def test_reset_run_is_the_same(gravity):
    workshop(0)
    gravity.step(80)
    ending = gravity.checksum()
    gravity.reset()
    gravity.step(80)
    assert gravity.checksum() == ending
