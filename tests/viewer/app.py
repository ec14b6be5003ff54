"""The app that the tests of the window drive. It answers F1 with a line of JSON about itself.

With no gravity, it looks from 10 m along +Z at a red cube and a static post.
"""

import json
from time import perf_counter

from drawcall_physics import BoxGeometry, Mesh, RigidBody, Scene
from drawcall_physics.viewer import Viewer
from drawcall_rapier import load_world, setup_world


def block(color, size=1, **options):
    return RigidBody(**options).add(Mesh(BoxGeometry(size, size, size), color=color))


world = setup_world(gravity=(0, 0, 0), max_substeps=60)
cube = block("#f00", mass=50)
post = block("#444", type="static", position=(-3, 0, 0))
scene = Scene().add(cube, post)
viewer = Viewer(scene, world, title="under test", size=(480, 360), eye=(0, 0, 10), target=(0, 0, 0))
counts = {"frames": 0, "presses": 0, "resets": 0, "fastest_gain": 0.0}
speed = 0.0
WATCHED = "0", "minus", "tab", "lalt", "a", "slash", "equal", "plus"
heard = []


def count(name):
    counts[name] += 1


def watch(delta):
    global speed
    if not cube.disposed:
        last, speed = speed, cube.get_velocity().linear.x
        counts["fastest_gain"] = max(counts["fastest_gain"], abs(speed - last) / delta)


def load():
    global world, cube
    former = world
    former.save("quick.world")
    world = load_world("quick.world")
    cube = world.get(cube.id)
    viewer.show(cube.parent, world)
    former.dispose()


def report():
    facts = {
        "cube": list(cube.position),
        "front": list(cube.local_to_world((0, 0, 0.5))),
        "eye": list(viewer.camera.eye),
        "target": list(viewer.camera.target),
        "ortho_height": viewer.camera.ortho_height,
        "steps": world.step_count,
        "time": world.time,
        "clock": perf_counter(),
        "joints": len(world.joints),
        "selected": viewer.selected and viewer.selected.type,
        "paused": viewer.paused,
        "held": viewer.is_key_down("w"),
        "down": [key for key in WATCHED if viewer.is_key_down(key)],
        "heard": heard,
    }
    print(json.dumps(facts | counts), flush=True)


world.on_after_step(watch)
viewer.on_frame(lambda seconds: count("frames"))
viewer.on_reset(lambda: count("resets"))
viewer.on_key("space", lambda: count("presses"), "count")
viewer.on_key("f1", report)
viewer.on_key("f2", lambda: setattr(viewer, "mouse_pull", False))
viewer.on_key("f9", load)
viewer.on_key("1", lambda: scene.add(block("#0f0", 0.2, position=(3, 2, 0))))
viewer.on_key("2", lambda: setattr(cube, "visible", not cube.visible))
viewer.on_key("3", cube.dispose)
viewer.on_key("4", lambda: (cube.set_velocity(linear=(1, 0, 0)), viewer.camera.follow(cube)))
viewer.on_key("5", lambda: cube.set_velocity(linear=(0, 0, 0)))
viewer.on_key("6", lambda: viewer.on_key("p", lambda: count("presses")))
viewer.on_key("7", lambda: setattr(viewer, "status", "Some words of the app's own"))
viewer.on_key("8", lambda: 1 / 0)
viewer.on_key("9", world.dispose)
for key in WATCHED:
    viewer.on_key(key, lambda key=key: heard.append(key))
viewer.run()
