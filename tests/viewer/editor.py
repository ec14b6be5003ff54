"""An app that edits its scene at random in every frame, and then draws it afresh into fresh.png.

Each thing keeps to a cell of a grid, so the order of drawing cannot change the picture.
"""

import random

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    ConeGeometry,
    Group,
    Mesh,
    RigidBody,
    Scene,
    SphereCollider,
    SphereGeometry,
)
from drawcall_physics.viewer import Viewer, save_image
from drawcall_rapier import setup_world

VIEW = {"size": (480, 360), "eye": (0, 0, 20), "target": (0, 0, 0)}
GEOMETRIES = BoxGeometry(1, 0.6, 1), SphereGeometry(0.5), ConeGeometry(0.5, 1)
FRAMES = 25

rng = random.Random(1)
world = setup_world(gravity=(0, 0, 0))
shelves = Group(), Group(), Group()
scene = Scene().add(*shelves)
viewer = Viewer(scene, world, title="editor", **VIEW)


def make(place):
    return RigidBody(position=place).add(rng.choice([BoxCollider(), SphereCollider(0.3)]))


def edit(body):
    collider, *meshes = body.children
    match rng.randrange(8), meshes:
        case 0, _:
            bodies[bodies.index(body)] = new = make(body.position)
            body.dispose()
            rng.choice(shelves).add(new)
        case 1, _:
            rng.choice([*shelves, Group()]).add(body)  # the last is not in the scene
        case 2, _:
            body.visible = rng.random() < 0.7
        case 3, [] if isinstance(collider, SphereCollider):
            collider.resize(radius=rng.uniform(0.2, 0.7))
        case 4, []:
            body.add(Mesh(rng.choice(GEOMETRIES)))
        case 4, [mesh]:
            body.remove(mesh)
        case 5, [mesh]:
            mesh.color = rng.random(), rng.random(), rng.random(), rng.choice([0.5, 1])
        case 6, [mesh]:
            mesh.geometry = rng.choice(GEOMETRIES)
        case 7, [mesh]:
            mesh.position = rng.uniform(-0.2, 0.2), rng.uniform(-0.2, 0.2), 0


def edit_some(seconds):
    frame = next(frames)
    shelves[0].visible = frame % 3 != 1
    for body in rng.sample(bodies, 12):
        edit(body)
    if frame == FRAMES - 1:
        viewer.paused = True


def draw_afresh():
    if viewer.paused:
        save_image(scene, "fresh.png", world=world, **VIEW)
    print(f'{{"done": {int(viewer.paused)}}}', flush=True)


bodies = [make((x, y, 0)) for x in range(-7, 8, 2) for y in range(-4, 5, 2)]
shelves[0].add(*bodies)
frames = iter(range(FRAMES))
viewer.on_frame(edit_some)
viewer.on_key("f1", draw_afresh)
viewer.run()
