"""Writes an MP4 through the ffmpeg that imageio-ffmpeg brings.

That package's own writer rescales odd sizes, rounds the frame rate, and overlooks a failure.
"""

import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from PIL.Image import Image

from drawcall_physics.errors import UnsupportedError

# What every browser plays. Without the tags, players guess the colours from the picture's size.
_ENCODING = (
    "-vf scale=out_color_matrix=bt709 -colorspace bt709 -color_primaries bt709 -color_trc bt709 "
    "-pix_fmt yuv420p -c:v libx264 -crf 18 -movflags +faststart"
)


def write_mp4(path: Path, pictures: Iterable[Image], size: tuple[int, int], fps: float) -> None:
    """H.264 needs even sides, so an odd one gets its last column or row twice."""
    width, height = size
    padding = (0, height % 2), (0, width % 2), (0, 0)
    source = f"-f rawvideo -pix_fmt rgb24 -s {width + width % 2}x{height + height % 2} -r {fps!r}"
    command = [_ffmpeg(), *f"-v error {source} -i - {_ENCODING}".split(), str(path)]
    with TemporaryFile() as log:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)
        assert process.stdin is not None
        try:
            for picture in pictures:
                try:
                    process.stdin.write(np.pad(np.asarray(picture), padding, "edge").tobytes())
                except BrokenPipeError:
                    break  # its status says so
        except BaseException:
            process.kill()
            raise
        finally:
            with suppress(BrokenPipeError):
                process.stdin.close()
            process.wait()
        if process.returncode != 0:
            log.seek(0)
            said = " ".join(log.read().decode(errors="replace").split())[-300:]
            raise OSError(f"ffmpeg failed with status {process.returncode}: {said}")


def _ffmpeg() -> str:
    try:
        from imageio_ffmpeg import get_ffmpeg_exe  # type: ignore[import-untyped]

        return str(get_ffmpeg_exe())
    except ImportError:
        raise UnsupportedError(
            'an ".mp4" needs imageio-ffmpeg. Run: pip install "drawcall-physics[video]"'
        ) from None
    except RuntimeError as error:  # it has no ffmpeg for this platform
        raise UnsupportedError(f'an ".mp4" needs ffmpeg. {error}') from None
