"""Recording a clip: running a world at a fixed frame rate, and writing its pictures to a file."""

import math
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.files import check_writable, write_whole
from drawcall_physics.math import checks
from drawcall_physics.viewer import display, studio
from drawcall_physics.viewer.playback import Playback
from drawcall_physics.viewer.sight import Sight
from drawcall_physics.viewer.staging import Stage
from drawcall_physics.world.stepping import claim

_LONGEST = 86_400  # s
_SLOWEST, _FASTEST = 0.01, 1000  # frames a second
_FASTEST_GIF = 50  # browsers stretch a delay of less than 2 cs to 10
_PIECE = 2**20  # bytes


class Recorder:
    def __init__(self, sight: Sight, playback: Playback) -> None:
        self._sight, self._playback = sight, playback
        self._is_busy = False

    def record(self, path: str | os.PathLike[str], seconds: float, fps: float) -> None:
        suffix = display.checked_suffix(path, ".gif", ".mp4")
        seconds = checks.number(seconds, "seconds", None, 0, _LONGEST)
        fps = checks.number(fps, "fps", None, _SLOWEST, _FASTEST)
        if suffix == ".gif" and fps > _FASTEST_GIF:
            raise ValidationError(
                f"a GIF plays at most {_FASTEST_GIF} frames a second, got fps={fps:g}. "
                'Lower it, or record an ".mp4".'
            )
        if round(seconds * fps) == 0:
            raise ValidationError(f"{seconds:g} s at fps={fps:g} make no frame. Record for longer.")
        if self._is_busy:
            raise StateError("the viewer is recording already. Wait for record() to return.")
        claim(self._playback.world, "record")
        check_writable(path)
        display.load_opengl()
        from drawcall_physics.viewer.gif import write_gif
        from drawcall_physics.viewer.mp4 import write_mp4

        sight, was_filming = self._sight, self._sight.is_filming
        write = write_gif if suffix == ".gif" else write_mp4
        try:
            self._is_busy = sight.is_filming = True
            with TemporaryDirectory() as folder, studio.sitting(sight.size) as draw:
                draft = Path(folder, f"clip{suffix}")
                write(draft, map(draw, self._stages(seconds, fps)), sight.size, fps)
                with draft.open("rb") as file:
                    write_whole(path, iter(partial(file.read, _PIECE), b""))
        finally:
            self._is_busy, sight.is_filming = False, was_filming

    def _stages(self, seconds: float, fps: float) -> Iterator[Stage]:
        playback, camera, count = self._playback, self._sight.camera, round(seconds * fps)
        playback.seek(None)
        camera._advance(math.inf)
        for index in range(count):
            yield self._sight.stage()
            duration = 1 / fps if index < count - 1 else seconds - index / fps
            # One update would drop the time beyond `max_substeps` steps.
            updates = math.ceil(duration / playback.longest_frame)
            for _ in range(updates):
                playback.advance(duration / updates)
                playback.world._drawcall.check_usable()
                camera._advance(duration / updates)
