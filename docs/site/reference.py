"""A Sphinx extension that has autodoc show only the public API, with a page for each name."""

import inspect
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from public_api import MODULES, Entry, call_form, exports, public_base
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.logging import getLogger

# In the entry page's order, each with the parts of the source whose names it lists.
SECTIONS = {
    "Setting up (`drawcall_rapier`)": ["drawcall_rapier.world"],
    "World": ["world", "runtime"],
    "Scene graph": ["scene"],
    "Bodies, colliders and triggers": ["bodies", "shapes", "triggers"],
    "Joints": ["joints"],
    "Characters, vehicles and ragdolls": ["characters", "vehicles", "ragdolls"],
    "Ropes, cloth and soft bodies": ["deformables"],
    "Robots": ["articulations", "sensors"],
    "Learning environments (`drawcall_rapier.gym`)": ["drawcall_rapier.gym"],
    "Files": ["formats"],
    "Rendering": ["render"],
    "Adapters (`drawcall_physics.adapters`)": ["adapters"],
    "Viewer (`drawcall_physics.viewer`)": ["viewer"],
    "Math": ["math"],
    "Errors": ["errors"],
}
# The entry page explains the constants.
EXPORTS = {
    f"{module}.{entry.name}": entry
    for module in MODULES
    for entry in exports(module)
    if callable(entry.value)
}
ENTRIES = EXPORTS | {
    f"{path}.{member.name}": member for path, entry in EXPORTS.items() for member in entry.members
}
PATHS = {entry.name: path for path, entry in EXPORTS.items()}

_NAMES = r"[a-z_0-9]+(?:, [a-z_0-9]+)*"
_ARGUMENT = re.compile(rf"(?:^|(?<=\.) )({_NAMES}): ", re.MULTILINE)
# Code, a public name that cannot be a plain word, or a sign that reStructuredText would take up.
_MARKUP = re.compile(r"`([^`]+)`|\b([A-Z]\w+|[a-z]+_\w+)\b|([*|\\])")


def write_pages(source: Path) -> None:
    """Add the tables of names to the entry page, and a page for each name beside it."""
    sections = defaultdict(list)
    (source / "docs" / "api").mkdir()
    for path, entry in EXPORTS.items():
        sections[_section_of(entry)].append(path)
        page = source / "docs" / "api" / f"{entry.name}.rst"
        page.write_text(_page(path, entry), encoding="utf-8")
    with open(source / "docs" / "api.md", "a", encoding="utf-8") as page:
        for title in SECTIONS:
            rows = "".join(f"   ~{path}\n" for path in sections[title])
            table = f".. autosummary::\n   :signatures: none\n\n{rows}"
            page.write(f"\n## {title}\n\n```{{eval-rst}}\n{table}```\n")
        names = "".join(f"api/{name}\n" for name in sorted(PATHS, key=str.lower))
        page.write(f"\n```{{toctree}}\n:hidden:\n{names}```\n")


def _section_of(entry: Entry) -> str:
    part = ".".join(entry.value.__module__.split(".")[:2]).removeprefix("drawcall_physics.")
    for title, parts in SECTIONS.items():
        if part in parts:
            return title
    raise LookupError(f"{entry.name} has no section. Add {part!r} to SECTIONS in {__file__}.")


def _page(path: str, entry: Entry) -> str:
    module = path.rpartition(".")[0]
    lines = [entry.name, "=" * len(entry.name), "", f"``from {module} import {entry.name}``", ""]
    lines.append(f".. auto{'class' if inspect.isclass(entry.value) else 'function'}:: {path}")
    if entry.members:
        lines.append("   :members: " + ", ".join(member.name for member in entry.members))
        lines.append("   :undoc-members:")
    return "\n".join(lines) + "\n"


def _signature(
    app: Sphinx, what: str, path: str, value: Any, options: Any, found: str | None, returns: Any
) -> tuple[str, None] | None:
    """With `**options` spelled out, and no parameters for what only the library makes."""
    entry = ENTRIES[path]
    if entry.parameters is None and not found:
        return None
    return call_form(entry).removeprefix(entry.name).replace(repr(1 / 60), "1/60"), None


def _docstring(app: Sphinx, what: str, path: str, _: Any, options: Any, lines: list[str]) -> None:
    """Docstrings are plain text with `code`, lists of "argument: meaning" and `>>>` examples."""
    value = ENTRIES[path].value
    text = "" if value is None else inspect.cleandoc(value.__doc__ or "")
    paragraphs = [_paragraph(one, path) for one in text.split("\n\n")]
    if inspect.isclass(value):
        base = public_base(value)
        bases = [f":class:`~{PATHS[base.__name__]}`"] if base else []
        bases += [f"``{one.__name__}``" for one in value.__bases__ if _is_pythons_error(one)]
        if bases:
            paragraphs.insert(1, f"Extends {' and '.join(bases)}.")
    lines[:] = [*"\n\n".join(paragraphs).splitlines(), ""]


def _is_pythons_error(kind: type) -> bool:
    return kind.__module__ == "builtins" and issubclass(kind, Exception)


def _paragraph(text: str, path: str) -> str:
    if text.startswith(">>>"):
        return text
    if not _ARGUMENT.match(text):
        return _inline(" ".join(text.split()), path)
    _, *parts = _ARGUMENT.split(re.sub(r"\n +", " ", text))
    return "\n".join(
        f"- ``{names.replace(', ', '``, ``')}``: {_inline(' '.join(meaning.split()), path)}"
        for names, meaning in zip(parts[::2], parts[1::2], strict=True)
    )


def _inline(text: str, path: str) -> str:
    """As reStructuredText, with links to the other public names."""

    def convert(match: re.Match[str]) -> str:
        code, word, sign = match.groups()
        if sign:
            return "\\" + sign
        name, owner = code or word, path if path in EXPORTS else path.rpartition(".")[0]
        target = PATHS.get(name) or ("_" in name and f"{owner}.{name}")
        is_link = target in ENTRIES and target not in (path, owner) and (code or match.start())
        if is_link and (code or not text[: match.start()].endswith(". ")):
            return rf"\ :py:obj:`~{target}`\ "
        return rf"\ ``{code}``\ " if code else word

    return _MARKUP.sub(convert, text).removeprefix("\\ ").removesuffix("\\ ")


def _check_complete(app: Sphinx, env: BuildEnvironment) -> None:
    """Autodoc leaves some kinds of member out without a word."""
    objects = env.domains.python_domain.objects
    shown = {path for path, one in objects.items() if not one.aliased}
    for path in sorted(shown ^ set(ENTRIES)):
        fault = "is not public" if path in shown else "is missing from the reference"
        getLogger(__name__).warning("%s %s", path, fault)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("autodoc-process-signature", _signature)
    app.connect("autodoc-process-docstring", _docstring)
    app.connect("env-check-consistency", _check_complete)
    return {"parallel_read_safe": True}
