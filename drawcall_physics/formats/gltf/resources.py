"""The bytes behind a URI. Nothing is ever fetched from a network."""

import base64
import os
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote, unquote_to_bytes

from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.formats.paths import is_address
from drawcall_physics.formats.stand_ins import missing_content
from drawcall_physics.math.checks import show


class Resources:
    """Reads each file once, however many entries, spellings and links name it."""

    def __init__(self, folder: Path, allow_outside_folder: bool, budget: Budget) -> None:
        self._home = Path(os.path.realpath(folder))
        self._allow_outside_folder, self._budget = allow_outside_folder, budget
        self._files: dict[object, bytes] = {}
        self._contents: dict[Entry, bytes] = {}

    def content(self, entry: Entry) -> bytes:
        """The bytes that the `uri` of a buffer or an image names."""
        if entry not in self._contents:
            self._contents[entry] = self._read(entry, entry.text("uri"))
        return self._contents[entry]

    def _read(self, entry: Entry, uri: str) -> bytes:
        try:
            if uri[:5].lower() == "data:":
                return _embedded(uri)
            data = self._file(self._locate(entry, uri))
        except (OSError, ValueError) as error:
            raise entry.flaw(f"{show(uri)} cannot be read ({error})", "uri") from error
        if problem := missing_content(data):
            raise entry.flaw(f"{show(uri)} {problem}", "uri")
        return data

    def _file(self, path: Path) -> bytes:
        status = path.stat()
        key = (status.st_dev, status.st_ino) if status.st_ino else path  # some systems have none
        if key not in self._files:
            self._files[key] = path.read_bytes()
            self._budget.allow_for(len(self._files[key]))
        return self._files[key]

    def _locate(self, entry: Entry, uri: str) -> Path:
        if is_address(name := file_name(uri)):
            raise entry.flaw(
                f"{show(uri)} is an address, and those are never fetched. "
                "Put the file beside the model and name it by a relative path",
                "uri",
            )
        path = Path(os.path.realpath(self._home / name))
        if found := path.is_file():
            # At a loop of links, the lenient call gives up and leaves the rest unresolved.
            path = Path(os.path.realpath(path, strict=True))
        if not (self._allow_outside_folder or path.is_relative_to(self._home)):
            raise entry.flaw(
                f"{show(uri)} is outside the model's folder. Move it there or, if you trust "
                "the model, pass allow_outside_folder=True",
                "uri",
            )
        if not found:
            raise entry.flaw(f"{show(uri)} is missing. Keep that file with the model", "uri")
        return path


def file_name(uri: str) -> str:
    """The path that a URI means."""
    return PureWindowsPath(unquote(uri)).as_posix()


def _embedded(uri: str) -> bytes:
    header, _, payload = uri.partition(",")
    data = unquote_to_bytes(payload)
    if not header.lower().endswith(";base64"):
        return data
    return base64.b64decode(b"".join(data.split()) + b"==")  # some writers do not pad
