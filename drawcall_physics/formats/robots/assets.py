"""Finds the files that a robot's file names, within the folders that it may use."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from drawcall_physics.formats.findings import Flaw
from drawcall_physics.formats.paths import is_address
from drawcall_physics.math.checks import show

_PACKAGE = re.compile(r"(?:package|model)://+([^/]+)/+(.*)", re.IGNORECASE | re.DOTALL)
_FILE = re.compile(r"file://(?:/(?=[a-z]:))?", re.IGNORECASE)


class Assets:
    """A robot may use the folder above its file's, as in "../meshes", and its ROS packages."""

    def __init__(
        self, file: Path, allow_outside_folder: bool, packages: Mapping[str, Path] | None = None
    ) -> None:
        self.folder = Path(os.path.abspath(file)).parent
        self.allow_outside_folder, self._packages = allow_outside_folder, packages or {}
        self._above = self.folder, *self.folder.parents
        own = [folder for folder in self._above if os.path.isfile(folder / "package.xml")]
        # All of a disk is never a robot's own.
        self._allowed: dict[Path, None] = {}
        self._allow(one for one in (*self._above[:2], *own[:1]) if one != one.parent)
        self._allow((self.folder, *self._packages.values()))
        self.used: list[Path] = []

    def locate(self, name: str, *folders: Path) -> Path:
        """The regular file that a name or a URI means, or a Flaw that starts with the name.

        A relative one is sought in `folders`, or else in the robot's.
        """
        text = name.strip().replace("\\", "/")
        if match := _PACKAGE.fullmatch(text):
            roots, rest = self._package_folders(match[1]), match[2]
            advice = "Give its package's folder in `packages` or in ROS_PACKAGE_PATH"
            self._allow(roots)
        elif is_address(rest := _FILE.sub("", text, 1) if _FILE.match(text) else text):
            raise Flaw(f"{show(name)} is an address, and those are never fetched")
        else:
            roots, advice = list(folders) or [self.folder], "Keep that file with the robot"
        paths = [root / spelling for root in roots for spelling in (rest, unquote(rest))]
        if (found := next(filter(os.path.isfile, paths), None)) is None:
            is_other = any(map(os.path.exists, paths))
            problem = "is not a regular file" if is_other else f"is missing. {advice}"
            raise Flaw(f"{_shown(name)} {problem}")
        real = Path(os.path.realpath(found))
        if not (self.allow_outside_folder or any(map(real.is_relative_to, self._allowed))):
            raise Flaw(
                f"{_shown(name)} is outside the robot's folders. Move it there or, if you trust "
                "the file, pass allow_outside_folder=True"
            )
        self.used.append(found)
        return found

    def _allow(self, folders: Iterable[Path]) -> None:
        self._allowed |= dict.fromkeys(Path(os.path.realpath(folder)) for folder in folders)

    def _package_folders(self, name: str) -> list[Path]:
        folders = [self._packages[name]] if name in self._packages else []
        if name.strip(".") and PureWindowsPath(name).name == name:
            listed = filter(None, os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep))
            for folder in *self._above, *map(Path, listed):
                folders += [folder / name, folder] if folder.name == name else [folder / name]
        return list(filter(os.path.isdir, folders))


def _shown(name: str) -> str:
    """The end of a path says the most."""
    return repr(name if len(name) <= 200 else f"...{name[-200:]}")
