"""Draws with pygfx; drag to orbit. With the name of a PNG file, it saves a frame there instead.

The window needs `pip install glfw`.
"""

import sys
import time

import pygfx as gfx
from PIL import Image
from scenery import skittles

from drawcall_physics.adapters import PygfxAdapter
from drawcall_rapier import setup_world

world = setup_world()
sun = gfx.DirectionalLight(intensity=2)
sun.local.position = 4, 10, 6
stage = gfx.Scene().add(gfx.Background.from_color("#1c1f29"), gfx.AmbientLight(intensity=1), sun)
adapter = PygfxAdapter(skittles(), world, stage)

camera = gfx.PerspectiveCamera(40)
camera.local.position = 8, 5, 9
camera.show_pos((0, 1, 0))

if sys.argv[1:]:
    from rendercanvas.offscreen import RenderCanvas

    world.step(45)
    adapter.sync()
    renderer = gfx.WgpuRenderer(RenderCanvas(size=(960, 540)), pixel_ratio=1)
    renderer.render(stage, camera)
    Image.fromarray(renderer.snapshot()).save(sys.argv[1])
else:
    last = time.perf_counter()

    def animate() -> None:
        global last
        now = time.perf_counter()
        world.update(now - last)
        adapter.sync()
        last = now

    gfx.show(stage, camera=camera, before_render=animate)
