"""What a world is and what becomes of it, to compare it with a saved or a replayed one."""

import atexit
import multiprocessing
import pickle
import warnings
from functools import cache

from hardening.observation import check_allowed, describe, objects_of, plain

from drawcall_rapier import load_world


def future_of_copy(world):
    """That of a copy, which has no listeners."""
    return _future(pickle.loads(pickle.dumps(world)), False)


def futures_of_saved(world, path):
    """Those of a copy of the world, and of its file in another process."""
    loaded = _other_process().apply_async(_future_of_file, (path,))
    return _future(pickle.loads(pickle.dumps(world)), True), loaded.get(120)


@cache
def _other_process():
    """Unlike an executor's, a pool's process ends if this one is killed for hanging."""
    pool = multiprocessing.get_context("spawn").Pool(1)
    atexit.register(pool.terminate)
    return pool


def _future_of_file(path):
    return _future(load_world(path), True)


def _future(world, is_saved):
    seen = {}
    with world, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for node, label in objects_of({"world": world}).items() if is_saved else ():
            if cargo := getattr(node, "cargo", None):
                seen[label] = plain(
                    [None if not cargo[0] or cargo[0].disposed else cargo[0], *cargo[1:]], label
                )
        for moment, call in enumerate((int, lambda: world.step(15), world.reset, world.step)):
            try:
                call()
            except Exception as error:
                check_allowed(error)
                seen[moment] = str(error)
            if moment != 2:
                reads = describe({"world": world}).items()
                seen |= {(moment, *key): value for key, value in reads if key[1] != "playing"}
    return seen
