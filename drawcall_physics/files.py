"""Writes a file whole or not at all. Everything that the library saves goes through here."""

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def write_whole(path: str | os.PathLike[str], data: bytes | Iterable[bytes]) -> None:
    """Put `data`, or its pieces, at `path`. If that fails, all is as it was.

    A file keeps its permissions, and a symbolic link still leads to it. A pipe, a device or an
    open stream such as /dev/stdout cannot be replaced, so it is written to.
    """
    pieces = [data] if isinstance(data, bytes | bytearray) else data
    try:
        old = None
        with suppress(FileNotFoundError):
            old = os.stat(path)
        stream = None if old is None else _descriptor(Path(path))
        if stream is None and (old is None or stat.S_ISREG(old.st_mode)):
            _replace(Path(os.path.realpath(path)), pieces, old)
        else:
            with open(path if stream is None else stream, "wb", closefd=stream is None) as file:
                file.writelines(pieces)
    except OSError as error:  # it would name the partial file, or none
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise what `write_whole` is sure to, before the work of making the data."""
    target, fault = Path(os.path.realpath(path)), None
    if target.is_dir():
        fault = errno.EISDIR
    elif not target.parent.is_dir():
        fault = errno.ENOENT
    elif target.is_file() or not os.path.exists(path):
        needed = (target.parent, target) if target.exists() else (target.parent,)
        fault = None if all(os.access(one, os.W_OK) for one in needed) else errno.EACCES
    if fault is not None:
        raise OSError(fault, os.strerror(fault), os.fspath(path))


def _descriptor(path: Path) -> int | None:
    """The open stream that the path leads to, if any. Its links must not run in a circle."""
    while (folder := os.path.realpath(path.parent)) != os.path.realpath("/dev/fd"):
        if not path.is_symlink():
            return None
        path = folder / path.readlink()
    return int(path.name) if path.name.isdigit() else None


def _replace(target: Path, pieces: Iterable[bytes], old: os.stat_result | None) -> None:
    if old is not None and not os.access(target, os.W_OK):  # a rename would not ask
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    partial = target.with_name(f".{os.urandom(12).hex()}.partial")
    try:
        # Until it has the old file's permissions, nobody else may open it.
        partial.touch(0o666 if old is None else 0o600, exist_ok=False)
        with partial.open("wb") as file:
            file.writelines(pieces)
            file.flush()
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
