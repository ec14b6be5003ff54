"""Draws with ursina. With the name of a PNG file, it saves a frame there instead."""

import sys

from panda3d.core import Filename, load_prc_file_data
from scenery import skittles
from ursina import AmbientLight, DirectionalLight, Ursina, Vec3, camera, color, time

from drawcall_physics.adapters import UrsinaAdapter
from drawcall_rapier import setup_world

load_prc_file_data("", "audio-library-name null")
if sys.argv[1:] and sys.platform == "linux":
    load_prc_file_data("", "load-display p3headlessgl")  # which needs no screen
app = Ursina(window_type="offscreen" if sys.argv[1:] else "onscreen", size=(960, 540))
world = setup_world()
adapter = UrsinaAdapter(skittles(), world)

AmbientLight(color=color.gray)
DirectionalLight(shadows=False, color=color.gray).look_at(Vec3(-4, -10, 6))
camera.position = 8, 5, -9  # our (8, 5, 9), since ursina is left-handed
camera.rotation, camera.fov = (18, -42, 0), 50


def update() -> None:  # ursina calls it in each frame
    world.update(time.dt)
    adapter.sync()


if sys.argv[1:]:
    world.step(45)
    adapter.sync()
    app.graphicsEngine.render_frame()
    app.win.save_screenshot(Filename.from_os_specific(sys.argv[1]))
else:
    app.run()
