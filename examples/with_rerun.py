"""Records four seconds into the file that you name, or skittles.rrd. Open it with `rerun`."""

import sys

import rerun as rr
from scenery import skittles

from drawcall_physics.adapters import RerunAdapter
from drawcall_rapier import setup_world

path = sys.argv[1] if sys.argv[1:] else "skittles.rrd"
recording = rr.RecordingStream("skittles")
recording.save(path)
world = setup_world()
adapter = RerunAdapter(skittles(), world, recording)

while world.time < 4:
    world.step()
    adapter.sync()
    recording.log("kinetic_energy", rr.Scalars(world.get_energy().kinetic))  # at the same time
recording.disconnect()
print(f"wrote {path}")
