"""Machines that the tests of mechanics share. They go into the default world."""

import math

import numpy as np
from support import ball, box, turn

from drawcall_physics import Group, JointDrive, PrismaticJoint, RevoluteJoint, SphericalJoint


def energy(world):
    return sum(world.get_energy())


def record(world, seconds, read):
    """What `read` gives after each step."""
    values = []
    for _ in range(round(seconds / world.fixed_delta)):
        world.step()
        values.append(read())
    return np.array(values)


def place(nodes, **pose):
    Group(**pose).add(*nodes)


def stack(size, masses, at=(0, 0, 0), **options):
    return [
        box((size,) * 3, mass=mass, position=np.add(at, (0, (level + 0.5) * size, 0)), **options)
        for level, mass in enumerate(masses)
    ]


def chain(count, link, ratio, angle, at=(0, 0, 0), **options):
    """Hung from `at`, and drawn aside by `angle` towards X. Returns its links and joints."""
    down, links, joints = link * np.array([math.sin(angle), -math.cos(angle), 0]), [], []
    for index in range(count):
        body = box(
            (link / 5, link, link / 5),
            mass=ratio if index == count - 1 else 1,
            position=at + down * (index + 0.5),
            quaternion=turn((0, 0, 1), angle),
        )
        above = links[-1] if links else None
        joints.append(SphericalJoint(above, body, position=at + down * index, **options))
        links.append(body)
    return links, joints


def chain_gaps(links, link, at=(0, 0, 0)):
    ends = [[body.local_to_world((0, y, 0)) for y in (link / 2, -link / 2)] for body in links]
    tops, bottoms = np.array(ends).transpose(1, 0, 2)
    return np.linalg.norm(tops - np.vstack([at, bottoms[:-1]]), axis=1)


def pendulum(length, angle, radius, at=(0, 0, 0), **options):
    offset = length * np.array([math.sin(angle), -math.cos(angle), 0])
    bob = ball(radius, position=at + offset, **options)
    return bob, RevoluteJoint(None, bob, position=at, axis="z")


def bar(start, end, mass, depth):
    """A rod between two points of the XY plane."""
    (x, y), middle = np.subtract(end, start), np.add(start, end) / 2
    length, angle = math.hypot(x, y), math.atan2(y, x)
    size = (length, length / 15, length / 15)
    return box(size, mass=mass, position=(*middle, depth), quaternion=turn((0, 0, 1), angle))


def pin(body0, body1, point):
    return RevoluteJoint(body0, body1, position=(*point, 0), axis="z")


def four_bar(scale):
    """A crank and a rocker, at rest with the crank up. Returns the crank's hinge."""
    a, b, c, d = scale * np.array([(0, 0), (0.1, 0.28), (0.9, 0.7), (1, 0)])
    crank, coupler, rocker = bar(a, b, 1, 0), bar(b, c, 2, 0.1 * scale), bar(c, d, 1.5, 0)
    pin(crank, coupler, b), pin(coupler, rocker, c), pin(None, rocker, d)
    return pin(None, crank, a)


def slider_crank(radius, rod, spin):
    """At top dead centre, where the piston stands still. Returns the crank's hinge."""
    wheel = box((2.4 * radius, 2.4 * radius, radius / 5), mass=2, spin=(0, 0, spin))
    link = bar((radius, 0), (radius + rod, 0), 0.3, radius / 2)
    link.set_velocity((0, spin * radius / 2, 0), (0, 0, -spin * radius / rod))
    piston = box((radius / 2,) * 3, mass=0.5, position=(radius + rod, 0, radius))
    pin(wheel, link, (radius, 0)), pin(link, piston, (radius + rod, 0))
    PrismaticJoint(None, piston, axis="x")
    return pin(None, wheel, (0, 0))


def spring(joint, inertia, hertz, ratio=0):
    """Gives the joint a drive towards 0, and returns its stiffness."""
    stiffness = inertia * (math.tau * hertz) ** 2
    damping = 2 * ratio * math.sqrt(stiffness * inertia)
    joint.set_drive(JointDrive(stiffness, damping).set_target(position=0))
    return stiffness
