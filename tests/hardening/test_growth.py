"""Work and memory grow no faster than the job, and what is disposed is let go."""

import gc
import pickle
import subprocess
import sys
import weakref
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from support import ball, box, count_work, grid_mesh, point_mass, run, zone

from drawcall_physics import (
    BoxGeometry,
    FixedJoint,
    Group,
    Mesh,
    MeshCollider,
    MeshGeometry,
    RigidBody,
    StateError,
    Trigger,
)


def move_meshes(world, count):
    meshes = [Mesh(BoxGeometry(), position=(x, 0, 0)) for x in range(count)]
    RigidBody().add(*meshes)
    world.step()
    return lambda: [setattr(mesh, "position", (0, 1, 0)) for mesh in meshes]


def ignore_all(world, count):
    *others, newest = (point_mass() for _ in range(count))
    world.step()
    return lambda: [newest.ignore_collisions(other) for other in others]


def kick_and_read(world, count):
    body = box()
    return lambda: [(body.apply_impulse((1, 0, 0)), body.get_velocity()) for _ in range(count)]


def kick_and_teleport(world, count):
    body = box()

    def round(x):
        body.apply_impulse((1, 0, 0))
        body.teleport(position=(x, 0, 0))
        assert body.get_velocity().linear.x == x + 1

    return lambda: [round(x) for x in range(count)]


def nest(world, count):
    bodies = [box() for _ in range(count)]
    return lambda: [above.add(below) for above, below in pairwise(bodies)]


def reset_nested(world, count):
    nest(world, count)()
    world.update(0)
    return world.reset


def restore_nested(world, count):
    nest(world, count)()
    saved = world.snapshot()
    return lambda: world.restore(saved)


def draw_chain(world, count):
    nodes = [Group(position=(1, 0, 0)) for _ in range(count)]
    for above, below in pairwise(nodes):
        above.add(below)
    return lambda: world.render_matrices(nodes[::-1])


JOBS = [move_meshes, ignore_all, kick_and_read, kick_and_teleport]
JOBS += [nest, reset_nested, restore_nested, draw_chain]


@pytest.mark.parametrize("job", JOBS)
def test_ten_times_the_size_is_about_ten_times_the_work(make_world, job):
    small, large = (count_work(job(make_world(), count)) for count in (100, 1000))
    assert large < 12 * small


def test_reads_of_an_unprepared_body_follow_a_long_list_of_commands(space):
    body = box()
    for count in range(1, 100):
        body.apply_impulse((1, 0, 0))
        if count == 70:
            body.set_mass(2)
        assert body.get_velocity().linear.x == count / body.mass
    assert pickle.loads(pickle.dumps(body)).get_velocity().linear.x == 49.5


def cloud():
    points = np.random.default_rng(1).normal(size=(1000, 3))
    return MeshGeometry(points / np.linalg.norm(points, axis=1, keepdims=True))


@pytest.mark.parametrize("kind", ["trimesh", "hull", "trigger"])
def test_shared_shape_is_stored_once_and_replays_exactly(make_world, kind):
    def build(count):
        world, geometry = make_world(), grid_mesh(50) if kind == "trimesh" else cloud()
        for y in range(count):
            place = {"position": (0, -3 * y, 0)}
            owner = Trigger(**place) if kind == "trigger" else RigidBody(type="static", **place)
            owner.add(MeshCollider(geometry, "trimesh" if kind == "trimesh" else "convex_hull"))
        ball(position=(0.1, 2, 0))
        run(world, 0.5)
        return world

    one, many, untouched = build(1), build(100), build(100)
    for world in many, untouched:
        world.bodies[0].teleport(position=(0, 0.01, 0))  # so that the engine has changes waiting
    saved, pickled = many.snapshot(), pickle.dumps(many)
    assert len(pickled) < len(pickle.dumps(one)) + 100 * 3000
    copy, restored = pickle.loads(pickled), build(100)
    restored.restore(saved)
    assert max(len(saved), len(restored.snapshot())) < len(one.snapshot()) + 100 * 2000
    for world in many, untouched, copy, restored:
        run(world, 1)
    assert len({world.checksum() for world in (many, untouched, copy, restored)}) == 1


def test_snapshot_is_small_again_once_the_crowd_has_gone(earth):
    crowd = [box(position=(i % 70 * 1.2 - 40, 0.5, i // 70 * 1.2 - 40)) for i in range(5001)]
    earth.step(2)
    for body in crowd[1:]:
        body.dispose()
    crowd[0].set_velocity((1, 3, 0))
    earth.step()
    saved = earth.snapshot()
    assert len(saved) < 100_000
    earth.step(50)
    ending = earth.checksum()
    earth.restore(saved)
    earth.step(50)
    assert earth.checksum() == ending


def test_geometry_of_a_disposed_collider_is_freed_after_a_snapshot(space):
    collider = MeshCollider(grid_mesh(), "trimesh")
    RigidBody(type="static").add(collider)
    space.snapshot()
    geometry = weakref.ref(collider.geometry)
    collider.dispose()
    del collider
    space.step()
    gc.collect()
    assert geometry() is None


@pytest.mark.parametrize("kind", ["trigger", "joint", "collider", "body"])
def test_disposed_node_that_was_drawn_is_freed(space, kind):
    body = box(inertia=1)
    node = {
        "trigger": zone,
        "joint": lambda: FixedJoint(None, body),
        "collider": lambda: body.children[0],
        "body": box,
    }[kind]()
    space.step()
    space.render_matrices([node, body])
    node.dispose()
    node = weakref.ref(node)
    space.step()
    gc.collect()
    assert node() is None


CAPPED = """
import os, resource, threading
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
from support import *
from drawcall_physics import *
from drawcall_rapier import setup_world
def status(name):
    return int(open("/proc/self/status").read().split(name + ":")[1].split()[0])
{}
assert status("VmHWM") < 1 << 20, status("VmHWM")
"""

SCRIPTS = {
    "boxes at one point": """
world = setup_world()
boxes = [box(position=(i % 7 * 0.2, 0, 0)) for i in range(5000)]
with pytest.raises(StateError, match="RigidBody#.*overlap.*apart"):
    world.step()
for body in boxes[50:]:
    body.dispose()
world.step(3)
""",
    "the most that may overlap": """
world = setup_world()
boxes = [box() for _ in range(580)]
world.step()
""",
    "debris that passes through itself": """
world = setup_world()
boxes = [box(collision_groups=CollisionGroups(1, 2)) for _ in range(5000)]
world.step(2)
""",
    "many worlds": """
worlds = []
for _ in range(60):
    worlds.append(setup_world(threads=2))
    box()
    worlds[-1].step()
assert status("Threads") <= 3
""",
    "many threads": """
world = setup_world()
box()
def come_and_go(count):
    for _ in range(count):
        thread = threading.Thread(target=world.step)
        thread.start()
        thread.join()
    return status("VmRSS")
assert -come_and_go(10) + come_and_go(5000) < 5000
""",
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
def test_small_scene_runs_within_a_gigabyte_and_twenty_seconds(script):
    command = sys.executable, "-c", CAPPED.format(script)
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_crowd_that_is_teleported_to_one_point_stops_time_until_it_is_spread(space):
    crowd = space.batch([box(position=(2 * x, 0, 0)) for x in range(1000)])
    space.step()
    places = crowd.get_positions()
    crowd.teleport(np.zeros((1000, 3)))
    with pytest.raises(StateError, match="overlap") as raised:
        space.step()
    assert (raised.value.node in space.bodies, space.step_count) == (True, 1)
    crowd.teleport(places)
    space.step()
    assert (crowd.get_positions() == places).all()
