"""Serves a page with viser, to this computer only. With the name of an HTML file, it saves one."""

import sys
import time
from pathlib import Path

import viser
from scenery import skittles

from drawcall_physics.adapters import ViserAdapter
from drawcall_rapier import setup_world

server = viser.ViserServer(host="127.0.0.1", port=0)  # any free port; it prints the address
server.initial_camera.position = 6, 4, 7
world = setup_world()
adapter = ViserAdapter(skittles(), world, server)

if sys.argv[1:]:
    world.step(45)
    adapter.sync()
    Path(sys.argv[1]).write_text(server.scene.as_html(), encoding="utf-8")
    server.stop()
else:
    while True:
        if world.time > 4:
            world.reset()
        world.step()
        adapter.sync()
        time.sleep(world.fixed_delta)
