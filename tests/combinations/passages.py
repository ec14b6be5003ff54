"""What may be done to a running scene. Each takes a trial after LEAD, and a folder for files."""

import copy
import warnings

from combinations.scenes import robot
from combinations.trials import FAR

from drawcall_physics import (
    Attachment,
    PhysicsWarning,
    Rope,
    load_gltf,
    load_usd,
    save_gltf,
    save_usd,
)
from drawcall_rapier import load_world

LEAD = 0.3  # s, in which nothing has settled yet


def restore(trial, folder):
    moment = trial.world.snapshot()
    trial.assert_law(LEAD)
    trial.world.shift_origin(FAR)
    trial.stage.set_enabled(False)
    trial.world.step()
    trial.world.restore(moment)


def restore_elsewhere(trial, folder):
    other = trial.rebuild()
    other.world.restore(trial.world.snapshot())
    trial.move_to(other.world)


def reset(trial, folder):
    trial.world.reset()
    trial.run(LEAD)


def saved_world(trial, folder):
    trial.world.save(folder / "trial.world")
    trial.move_to(load_world(folder / "trial.world"))


def deep_copy(trial, folder):
    trial.move_to(copy.deepcopy(trial.world))


def shift_and_back(trial, folder):
    trial.world.shift_origin(FAR)
    trial.world.update(0)
    trial.world.shift_origin([-part for part in FAR])


def shift(trial, folder):
    trial.world.shift_origin(FAR)


def clone(trial, folder):
    old, trial.stage = trial.stage, trial.stage.clone()
    old.dispose()


def clone_elsewhere(trial, folder):
    trial.world = trial.make_world()
    trial.stage = trial.stage.clone(world=trial.world)


def pause(trial, folder):
    trial.stage.set_enabled(False)
    trial.run(LEAD)
    trial.stage.set_enabled(True)


def blink(trial, folder):
    for node in trial.stage.children:
        node.set_enabled(False)
        trial.world.update(0)
        node.set_enabled(True)


def edit(trial, folder):
    trial.world.begin_play()
    trial.world.end_play()
    trial.stage.position += (30, 5, -20)


def neighbours(trial, folder):
    """A robot gives its whole world finer steps, and a deformable gives each link a double."""
    place = trial.stage.local_to_world
    robot(2, place((0, 50, 0)), is_fixed=True).clear_targets()
    Attachment(None, Rope([place((5, 50, 0)), place((6, 50, 0))], segments=2), 0)


def gltf(trial, folder):
    _through_file(trial, save_gltf, load_gltf, folder / "trial.glb")


def usd(trial, folder):
    _through_file(trial, save_usd, load_usd, folder / "trial.usdc")


def _through_file(trial, save, load, path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PhysicsWarning)  # of what other programs will miss
        save(trial.stage, path)
    trial.world = trial.make_world()
    loaded = load(path)
    trial.stage = loaded.find("stage") or loaded


# After these the run goes on bit for bit.
EXACT = [restore, restore_elsewhere, reset, saved_world, deep_copy, shift_and_back]
# These keep the places and velocities, but contacts may be found anew.
FAITHFUL = [shift, clone, clone_elsewhere, pause, blink, edit, neighbours, gltf, usd]
