"""Writes a file whole or not at all. Everything that the library saves goes through here."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    """Put `data` at `path`. If that fails, what was there is as it was, and nothing is added.

    A file keeps its permissions, and a symbolic link still leads to it. A pipe, a device or an
    open stream such as /dev/stdout cannot be replaced, so it is written to.
    """
    try:
        old = None
        with suppress(FileNotFoundError):
            old = os.stat(path)
        stream = None if old is None else _descriptor(Path(path))
        if stream is None and (old is None or stat.S_ISREG(old.st_mode)):
            _replace(Path(os.path.realpath(path)), data, old)
        else:
            with open(path if stream is None else stream, "wb", closefd=stream is None) as file:
                file.write(data)
    except OSError as error:  # it would name the partial file, or none
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _descriptor(path: Path) -> int | None:
    """The open stream that the path leads to, if any. Its links must not run in a circle."""
    while (folder := os.path.realpath(path.parent)) != os.path.realpath("/dev/fd"):
        if not path.is_symlink():
            return None
        path = folder / path.readlink()
    return int(path.name) if path.name.isdigit() else None


def _replace(target: Path, data: bytes, old: os.stat_result | None) -> None:
    if old is not None and not os.access(target, os.W_OK):  # a rename would not ask
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    partial = target.with_name(f".{os.urandom(12).hex()}.partial")
    try:
        # Until it has the old file's permissions, nobody else may open it.
        partial.touch(0o666 if old is None else 0o600, exist_ok=False)
        partial.write_bytes(data)
        with partial.open("r+b") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name with no content
        if old is not None:
            _copy_permissions(old, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    """As far as we may: only root gives a file away, and some file systems have no modes."""
    if hasattr(os, "chown"):
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, owner, group)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(old.st_mode))
