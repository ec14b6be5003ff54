"""Writes docs/api.md from the signatures and docstrings of the public names."""

import inspect
import re
import sys
from collections import defaultdict
from pathlib import Path

from public_api import MODULES, Entry, call_form, exports, public_base

PAGE = Path(__file__).with_name("api.md")
_INTRODUCTION = """\
# API reference

`make docs` writes this page from the docstrings. Only what it lists is public: later releases keep
these names and arguments working, and may change anything else, the packages' inner modules
included. Units are m, kg, s and rad. An argument whose default is `KEEP` keeps its value when it is
omitted. One shown with `...` is passed on to a base class, or is an option of every query.
`ALL` is the mask of all 32 collision groups.
"""
# By the part of the source that a name is from, in the page's order.
_SECTIONS = {
    "drawcall_rapier": "Setting up (`drawcall_rapier`)",
    "world": "World",
    "scene": "Scene graph",
    "bodies": "Bodies, colliders and triggers",
    "joints": "Joints",
    "articulations": "Robots",
    "gym": "Learning environments (`drawcall_rapier.gym`)",
    "vehicles": "Vehicles",
    "formats": "Files",
    "render": "Rendering",
    "adapters": "Adapters (`drawcall_physics.adapters`)",
    "viewer": "Viewer (`drawcall_physics.viewer`)",
    "math": "Math",
    "errors": "Errors",
}
_ARGUMENT = re.compile(r"^([a-z_0-9]+(?:, [a-z_0-9]+)*): ", re.MULTILINE)
_NEXT_ARGUMENT = re.compile(r"(?<=\.) (?=[a-z_0-9]+(?:, [a-z_0-9]+)*: )")


def reference() -> str:
    """The whole page."""
    sections: dict[str, list[Entry]] = defaultdict(list)
    for module in MODULES:
        for entry in exports(module):
            if callable(entry.value):
                sections[_section_of(entry.value.__module__)].append(entry)
    contents = [
        f"- {title}: " + ", ".join(f"[{e.name}](#{e.name.lower()})" for e in sections[key])
        for key, title in _SECTIONS.items()
    ]
    blocks = [_INTRODUCTION.strip(), "\n".join(contents)]
    for key, title in _SECTIONS.items():
        blocks += [f"## {title}", *map(_described, sections[key])]
    return "\n\n".join(blocks) + "\n"


def _section_of(module: str) -> str:
    package, part, *_ = module.split(".")
    part = "bodies" if part in ("shapes", "triggers", "characters") else part
    part = "articulations" if part == "sensors" else part
    part = "joints" if part == "ragdolls" else part
    if package in _SECTIONS and part != "gym":
        return package
    return part if part in _SECTIONS else "world"


def _described(entry: Entry) -> str:
    blocks = [f"### {entry.name}"]
    if entry.parameters is not None:
        blocks.append(f"`{call_form(entry)}`".replace(repr(1 / 60), "1/60"))
    if inspect.isclass(entry.value) and (base := public_base(entry.value)):
        blocks.append(f"Extends [{base.__name__}](#{base.__name__.lower()}).")
    blocks.append(_markdown(entry.value.__doc__))
    rows = [
        f"| `{call_form(member)}` | {_cell(member.value.__doc__)} |"
        for member in entry.members
        if member.value is not None and member.value.__doc__
    ]
    if rows:
        blocks.append("\n".join(["| Member | |", "|-|-|", *rows]))
    return "\n\n".join(blocks)


def _markdown(docstring: str) -> str:
    """Each argument's description becomes an item of a list."""
    paragraphs = inspect.cleandoc(docstring).replace("<", "&lt;").split("\n\n")
    return "\n\n".join(map(_listed, paragraphs))


def _listed(paragraph: str) -> str:
    if not _ARGUMENT.match(paragraph):
        return paragraph
    lines = _NEXT_ARGUMENT.sub("\n", paragraph.replace("\n    ", " "))
    return _ARGUMENT.sub(r"- `\1`: ", lines)


def _cell(docstring: str) -> str:
    text = (
        _markdown(docstring).replace("|", "\\|").replace("\n- ", "<br>").replace("\n<br>", "<br>")
    )
    return text.replace("\n\n", "<br>").replace("\n", " ")


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
    print(f"Wrote {PAGE.name}.", file=sys.stderr)
