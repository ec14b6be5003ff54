"""Small builders and readers that tests share. Bodies go into the default world."""

import gc
import math
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from drawcall_physics import (
    BoxCollider,
    Collider,
    MeshGeometry,
    RigidBody,
    SphereCollider,
    SphereGeometry,
    Trigger,
)

G = 9.81
X, Y, Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)
ZERO = (0, 0, 0)
DATA = Path(__file__).parent / "data"

# For tests that call pyrr's own constructors, which warn on numpy 2.5.
builds_pyrr = pytest.mark.filterwarnings("ignore::DeprecationWarning:pyrr")

SOLVER_LED = ("dynamic", "kinematic_velocity")
SCENE_LED = ("static", "kinematic")
BODY_TYPES = SOLVER_LED + SCENE_LED


def near(expected, tolerance=0.005):
    """Equal to within `tolerance`. The default allows for the depth at which bodies rest."""
    return pytest.approx(expected, abs=tolerance)


def turn(axis, angle):
    """The xyzw quaternion of a right-handed turn about a unit axis."""
    return (*(math.sin(angle / 2) * part for part in axis), math.cos(angle / 2))


def box(size=(1, 1, 1), *, velocity=None, spin=None, **options):
    """A 1 m cube of 1 kg. With `mass=None`, its density decides."""
    return _launch(RigidBody(**{"mass": 1} | options).add(BoxCollider(size)), velocity, spin)


def ball(radius=0.5, *, velocity=None, spin=None, **options):
    """A sphere of 1 kg."""
    return _launch(RigidBody(**{"mass": 1} | options).add(SphereCollider(radius)), velocity, spin)


def point_mass(*, velocity=None, spin=None, **options):
    """A body of 1 kg and 1 kg·m² that has no collider."""
    return _launch(RigidBody(**{"mass": 1, "inertia": (1, 1, 1)} | options), velocity, spin)


def floor(**options):
    """A static slab, 100 m wide, whose top is the body's y = 0."""
    body = RigidBody(**{"type": "static", "name": "floor"} | options)
    return body.add(BoxCollider((100, 1, 100), position=(0, -0.5, 0)))


def zone(side=2, **options):
    """A trigger in the shape of a cube."""
    return Trigger(**options).add(BoxCollider((side, side, side)))


def swap_collider(owner):
    """Replace the owner's one collider with a copy."""
    (old,) = (child for child in owner.children if isinstance(child, Collider))
    owner.add(old.clone()).remove(old)


def pile(count, **options):
    """Tilted boxes in layers of 25 above the origin. They tumble, so any difference grows."""
    return [
        box(
            position=(i % 5 * 1.5 + i // 25 * 0.03, 1 + i // 25 * 1.5, i // 5 % 5 * 1.5),
            quaternion=turn((0.6, 0, 0.8), 0.1 + i % 7 * 0.05),
            **options,
        )
        for i in range(count)
    ]


def cube_mesh(*centers):
    """One closed mesh of unit cubes at `centers` (by default, the origin), wound outwards."""
    corners = np.array(list(product((-0.5, 0.5), repeat=3)))
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    triangles = np.array([half for a, b, c, d in quads for half in ((a, b, c), (a, c, d))])
    centers = centers or [ZERO]
    return MeshGeometry(
        np.concatenate([corners + center for center in centers]),
        np.concatenate([triangles + 8 * i for i in range(len(centers))]),
    )


def grid_mesh(cells=20):
    """A flat, open square of 1 m cells at y = 0, facing up."""
    row = cells + 1
    vertices = [(x - cells / 2, 0, z - cells / 2) for z in range(row) for x in range(row)]
    corners = [z * row + x for z in range(cells) for x in range(cells)]
    halves = ((0, row, 1), (1, row, row + 1))
    return MeshGeometry(vertices, [[i + k for k in half] for i in corners for half in halves])


def run(world, seconds):
    """Simulate the whole number of steps nearest to `seconds`."""
    world.step(round(seconds / world.fixed_delta))


def settle(world, *bodies):
    """Simulate until all of `bodies` sleep."""
    world.run_until(lambda: all(body.is_sleeping for body in bodies), timeout=10)


def linear(body):
    """The velocity of the body's centre of mass."""
    return body.get_velocity().linear


def angular(body):
    """The body's angular velocity."""
    return body.get_velocity().angular


def translation(matrix):
    """Where a 4×4 matrix puts the origin."""
    return np.asarray(matrix)[3, :3]


def heading(node):
    """The direction of the node's X axis in the world. Unlike a quaternion, it has one sign."""
    axis = np.asarray(node.matrix_world)[0, :3]
    return axis / np.linalg.norm(axis)


def state(bodies):
    """The bodies' poses and velocities as bytes, to compare runs bit for bit."""
    rows = [(*body.position, *body.quaternion, *linear(body), *angular(body)) for body in bodies]
    return np.array(rows).tobytes()


class Log(list):
    """What listeners have heard."""

    def take(self):
        """The entries so far, which are then forgotten."""
        entries = self.copy()
        self.clear()
        return entries


def collect(subscribe):
    """A log of all that an `on_*` method sends from now on."""
    log = Log()
    subscribe(log.append)
    return log


def crossings(trigger):
    """A log of ("enter" or "exit", body)."""
    log = Log()
    trigger.on_enter(lambda event: log.append(("enter", event.body)))
    trigger.on_exit(lambda event: log.append(("exit", event.body)))
    return log


def touches(body):
    """A log of ("begin" or "end", the other body)."""
    log = Log()
    body.on_contact_begin(lambda event: log.append(("begin", event.other_body)))
    body.on_contact_end(lambda event: log.append(("end", event.other_body)))
    return log


def count_work(action, *arguments):
    """Python calls made and lines run: a loop over bodies shows in one or the other."""
    events = []

    def note(frame, event, argument):
        events.append(event)
        return note

    tracer, profiler = sys.gettrace(), sys.getprofile()
    gc.disable()  # a collection may run other libraries' finalizers
    sys.settrace(note)
    sys.setprofile(note)
    try:
        action(*arguments)
    finally:
        sys.setprofile(profiler)
        sys.settrace(tracer)
        gc.enable()
    return len(events)


def _finder(query, arguments):
    def find(world, place, **filters):
        answer = getattr(world, query)(*arguments(place), **filters)
        if query == "raycast_many":
            return [world.get(id) for id in answer.body_ids.tolist() if id != -1]
        hits = answer if isinstance(answer, list) else [answer]
        return [getattr(hit, hit.kind) for hit in hits if hit is not None]

    return find


def _drop(place):
    return np.add(tuple(place), (0, 3, 0)), (0, -1, 0), 3


_PROBE = SphereGeometry(0.1)

# Each query as `find(world, place, **filters)`: the bodies and triggers that it finds at a place.
QUERIES = {
    query: _finder(query, arguments)
    for query, arguments in {
        "raycast": _drop,
        "raycast_all": _drop,
        "raycast_many": lambda place: ([_drop(place)[0]], *_drop(place)[1:]),
        "shape_cast": lambda place: (_PROBE, *_drop(place)),
        "shape_cast_all": lambda place: (_PROBE, *_drop(place)),
        "overlap": lambda place: (_PROBE, place),
        "overlap_point": lambda place: (place,),
        "closest_point": lambda place: (place, 1.5),
    }.items()
}


def _launch(body, velocity, spin):
    if velocity is not None:
        body.set_velocity(linear=velocity)
    if spin is not None:
        body.set_velocity(angular=spin)
    return body
