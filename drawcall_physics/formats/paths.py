"""The paths that callers give to loaders and savers, and those that files name."""

import os
import re
from collections.abc import Container
from pathlib import Path

from drawcall_physics.errors import ValidationError
from drawcall_physics.files import check_writable
from drawcall_physics.math import checks

_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+:|[/\\]{2}", re.IGNORECASE)


def checked_path(path: object, name: str = "path") -> Path:
    if not isinstance(path, str | os.PathLike):
        raise checks.wrong_type(path, name, "a string or a Path")
    return Path(path)


def checked_target(path: object, suffixes: Container[str], endings: str) -> Path:
    """A file that can be saved. `endings` lists the `suffixes`, for the error."""
    file = checked_path(path)
    if file.suffix.lower() not in suffixes:
        raise ValidationError(f"Cannot save {file}: end its name with {endings}.")
    check_writable(file)
    return file


def is_address(name: str) -> bool:
    """Whether it has a scheme, which a drive letter is not, or names a Windows share."""
    return bool(_ADDRESS.match(name))
