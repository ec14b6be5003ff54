"""Draws with Panda3D. With the name of a PNG file, it saves a frame there instead."""

import sys

from direct.showbase.ShowBase import ShowBase
from panda3d.core import AmbientLight, DirectionalLight, Filename, load_prc_file_data
from scenery import skittles

from drawcall_physics.adapters import PandaAdapter
from drawcall_rapier import setup_world

load_prc_file_data("", "win-size 960 540\naudio-library-name null")
if sys.argv[1:] and sys.platform == "linux":
    load_prc_file_data("", "load-display p3headlessgl")  # which needs no screen
app = ShowBase(windowType="offscreen" if sys.argv[1:] else "onscreen")
world = setup_world()
adapter = PandaAdapter(skittles(), world, app.render)

for light, brightness in (AmbientLight("sky"), 0.5), (DirectionalLight("sun"), 0.6):
    light.color = brightness, brightness, brightness, 1
    lamp = app.render.attach_new_node(light)
    lamp.look_at(-4, 6, -10)
    app.render.set_light(lamp)
app.set_background_color(0.11, 0.12, 0.16)
app.disable_mouse()
app.camera.set_pos(8, -9, 5)  # our (8, 5, 9), since Z is up here
app.camera.look_at(0, 0, 1)


def animate(task):
    world.update(app.clock.dt)
    adapter.sync()
    return task.cont


if sys.argv[1:]:
    world.step(45)
    adapter.sync()
    app.graphicsEngine.render_frame()
    app.win.save_screenshot(Filename.from_os_specific(sys.argv[1]))
else:
    app.task_mgr.add(animate)
    app.run()
