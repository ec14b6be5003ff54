"""An app with a history and an orthographic view, for a real window. It answers F1 with JSON.

It starts paused after 8 steps, in each of which a red cube has moved 1 m to the right.
"""

import json

from drawcall_physics import BoxGeometry, Mesh, RigidBody, Scene
from drawcall_physics.viewer import Viewer
from drawcall_rapier import setup_world

world = setup_world(gravity=(0, 0, 0), fixed_delta=0.1)
cube = RigidBody(mass=1, position=(-4, 0, 0)).add(Mesh(BoxGeometry(), color="#f00"))
cube.set_velocity(linear=(10, 0, 0))
view = {"size": (480, 360), "eye": (0, 0, 10), "target": (0, 0, 0), "ortho_height": 9}
viewer = Viewer(Scene().add(cube), world, title="replay", history=60, **view)
world.step(8)
cube.set_velocity(linear=(0, 0, 0))
viewer.paused = True


def report():
    facts = {
        "steps": world.step_count,
        "cube": list(cube.position),
        "paused": viewer.paused,
        "joints": len(world.joints),
        "selected": viewer.selected is cube,
        "debug": viewer.debug and sorted(viewer.debug),
        "shape": viewer.render().shape,
    }
    print(json.dumps(facts), flush=True)


viewer.on_key("f1", report)
viewer.on_key("1", lambda: setattr(viewer, "debug", {"velocities"}))
viewer.on_key("2", lambda: viewer.record("clip.gif", 0.2, fps=10))
viewer.run()
