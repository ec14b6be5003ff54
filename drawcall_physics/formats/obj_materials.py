"""The colours and textures of a Wavefront material library."""

import re
from contextlib import suppress

from drawcall_physics.formats.surfaces import Look, clipped_color

_STATEMENT = re.compile(r"^[ \t]*(newmtl|Kd|map_Kd)[ \t]+(.*\S)", re.IGNORECASE | re.MULTILINE)


def read(data: bytes) -> dict[str, Look]:
    """By name. What cannot be read is passed over, as a look moves nothing."""
    looks, name = dict[str, Look](), ""
    for keyword, rest in _STATEMENT.findall(data.decode("utf-8-sig", "surrogateescape")):
        if keyword.lower() == "newmtl":
            name = " ".join(rest.split())
        elif keyword.lower() == "kd":
            with suppress(ValueError):
                color = clipped_color([float(word) for word in rest.split()[:3]])
                looks[name] = looks.get(name, Look())._replace(color=color)
        else:  # options come before the file's name
            image = rest.split()[-1] if rest.startswith("-") else rest
            looks[name] = looks.get(name, Look())._replace(image=image)
    return looks
