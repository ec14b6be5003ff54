"""Reads a large binary file quickly."""

import os
from pathlib import Path

import numpy as np


def read_buffer(path: Path) -> memoryview:
    """The file's bytes, in a writable block that a geometry may keep, which saves it a copy."""
    with path.open("rb") as file:
        data = np.empty(os.fstat(file.fileno()).st_size, np.uint8).data
        data = data[: file.readinto(data)]
        if rest := file.read():  # a pipe has no size
            return memoryview(bytearray(data) + rest)
    return data
