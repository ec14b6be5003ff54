"""The packages that only some files need."""

import importlib
from typing import Any

from drawcall_physics.errors import UnsupportedError


def install_advice(extra: str) -> str:
    return f'Run: pip install "drawcall-physics[{extra}]"'


def library(name: str, extra: str, user: str) -> Any:
    """The module, or an error that says what `user` needs installed."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise UnsupportedError(f"{user} needs {name}. {install_advice(extra)}") from error
