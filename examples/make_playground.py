"""Writes playground.glb, a small scene for `drawcall view`: dominoes, a seesaw and a pendulum."""

import sys
from pathlib import Path

from scenery import BLUE, GRASS, ORANGE, TEAL, WHITE, YELLOW

from drawcall_physics import BoxGeometry, Mesh, RevoluteJoint, RigidBody, Scene, save_gltf
from drawcall_rapier import setup_world

CUBE = BoxGeometry()  # one geometry for all, which keeps the file small


def box(name, size, position, color, **settings):
    mesh = Mesh(CUBE, scale=size, color=color)
    return RigidBody(name=name, position=position, **settings).add(mesh)


setup_world()
scene = Scene(name="playground").add(box("ground", (14, 1, 9), (0, -0.5, 0), GRASS, type="static"))

hammer = box("hammer", (0.5, 0.5, 0.5), (-5.2, 2.9, 0), ORANGE, mass=10)
hammer.add(Mesh(CUBE, scale=(2, 0.06, 0.06), position=(1, 0, 0), color=WHITE, collide=False))
scene.add(hammer, RevoluteJoint(None, hammer, name="pivot", axis="z", position=(-3.2, 2.9, 0)))
scene.add(box("post", (0.2, 3.1, 0.2), (-3.2, 1.55, -0.4), WHITE, type="static"))

for index in range(5):
    scene.add(box("domino", (0.15, 1.2, 0.6), (0.8 * index - 2.6, 0.6, 0), BLUE, mass=5))

plank = box("plank", (3, 0.1, 0.8), (3.5, 0.5, 2), YELLOW, mass=10)
scene.add(plank, RevoluteJoint(None, plank, name="fulcrum", axis="z"))
scene.add(box("trestle", (0.15, 0.38, 0.8), (3.5, 0.19, 2), WHITE, type="static"))
scene.add(box("crate", (0.5, 0.5, 0.5), (2.3, 0.8, 2), TEAL, mass=2))
scene.add(box("weight", (0.6, 0.6, 0.6), (4.6, 3, 2), ORANGE, mass=20))

save_gltf(scene, sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("playground.glb"))
