"""The bytes behind a URI. Nothing is ever fetched from a network."""

import base64
import os
import re
import unicodedata
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.formats.stand_ins import missing_content
from drawcall_physics.math.checks import show

# A scheme, but no drive letter; or a Windows share.
_REMOTE = re.compile(r"[a-z][a-z0-9+.-]+:|//", re.IGNORECASE)


def read_uri(entry: Entry, folder: Path, allow_outside_folder: bool) -> bytes:
    """The content that the `uri` of a buffer or an image names."""
    uri = entry.text("uri")
    try:
        if uri[:5].lower() == "data:":
            header, _, payload = uri.partition(",")
            data = unquote_to_bytes(payload)
            if not header.lower().endswith(";base64"):
                return data
            return base64.b64decode(b"".join(data.split()) + b"==")  # some writers do not pad
        data = _locate(entry, uri, folder, allow_outside_folder).read_bytes()
    except (OSError, ValueError) as error:
        raise entry.flaw(f"{show(uri)} cannot be read ({error})", "uri") from error
    if problem := missing_content(data):
        raise entry.flaw(f"{show(uri)} {problem}", "uri")
    return data


def _locate(entry: Entry, uri: str, folder: Path, allow_outside_folder: bool) -> Path:
    home = Path(os.path.realpath(folder))
    # Not every exporter encodes its URIs, so a percent sign may be part of the name.
    for spelling in (unquote(uri), uri):
        name = spelling.replace("\\", "/")
        if _REMOTE.match(name):
            raise entry.flaw(
                f"{show(uri)} is an address, and those are never fetched. "
                "Put the file beside the model and name it by a relative path",
                "uri",
            )
        # macOS stores an accent apart from its letter.
        for form in (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)):
            path = Path(os.path.realpath(home / form))
            if not (allow_outside_folder or path.is_relative_to(home)):
                raise entry.flaw(
                    f"{show(uri)} is outside the model's folder. Move it there or, if you trust "
                    "the model, call load_gltf with allow_outside_folder=True",
                    "uri",
                )
            if path.is_file():
                return path
    raise entry.flaw(f"{show(uri)} is missing. Keep that file with the model", "uri")
