"""Runs the Draco decoder in a process of its own, under limits on memory and time.

It allocates by counts that lie too deep in its data to check first. This file is that process's
program too, and so imports nothing of the library.
"""

import atexit
import importlib
import math
import os
import pickle
import subprocess
import sys
import threading
from typing import Any

_SPARE_BYTES, _SPARE_SECONDS, _SECONDS_PER_BYTE = 100_000_000, 2, 1e-7
_PROGRAM = "import runpy, sys; sys.path[:] = sys.argv[2:]; runpy.run_path(sys.argv[1])['serve']()"

_lock = threading.Lock()
_process: "subprocess.Popen[bytes] | None" = None

Decoded = tuple[Any, dict[int, Any]]


def decode(data: bytes, memory: int) -> Decoded:
    """The faces, and the attributes by id. Raises ValueError if that takes far over `memory`."""
    global _process
    if getattr(sys, "frozen", False):  # a packaged app has no interpreter to start
        return _decoded(data)
    with _lock:
        if _process is None:
            command = [sys.executable, "-c", _PROGRAM, __file__, *map(str, sys.path)]
            pipe = subprocess.PIPE
            _process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert _process.stdin
        assert _process.stdout
        try:
            pickle.dump((data, memory), _process.stdin)
            _process.stdin.flush()
            answer: Decoded | str = pickle.load(_process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            _stop()
            answer = "it takes far more memory or time than its header promises"
        except BaseException:  # its answer would be taken for that of the next call
            _stop()
            raise
    if isinstance(answer, str):
        raise ValueError(answer)
    return answer


def serve() -> None:
    importlib.import_module("DracoPy")  # before there is a limit

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        data, memory = pickle.load(sys.stdin.buffer)
        _limit(memory)
        try:
            answer: Decoded | str = _decoded(data)
        except Exception as error:  # of its own kinds, and whatever C++ throws
            answer = str(error) or type(error).__name__
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _decoded(data: bytes) -> Decoded:
    mesh = importlib.import_module("DracoPy").decode(data)
    return mesh.faces, {each["unique_id"]: each["data"] for each in mesh.attributes}


def _limit(memory: int) -> None:
    """Beyond what the process has taken so far. Only Linux holds it to both."""
    if sys.platform != "linux":
        return
    import resource

    with open("/proc/self/statm", "rb") as file:
        taken = int(file.read().split()[0]) * resource.getpagesize()
    seconds = sum(os.times()[:2]) + _SPARE_SECONDS + memory * _SECONDS_PER_BYTE
    for kind, most in (
        (resource.RLIMIT_AS, taken + _SPARE_BYTES + 4 * memory),
        (resource.RLIMIT_CPU, math.ceil(seconds)),
        (resource.RLIMIT_CORE, 0),
    ):
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most if hard < 0 else min(most, hard), hard))


@atexit.register
def _stop() -> None:
    global _process
    process, _process = _process, None
    if process is not None:
        process.kill()
        process.communicate()


def _forget() -> None:
    """A forked child must not talk to its parent's decoder."""
    global _lock, _process
    _inherited.append(_process)  # to collect it would warn that it still runs
    _lock, _process = threading.Lock(), None


_inherited: list[object] = []
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget)
