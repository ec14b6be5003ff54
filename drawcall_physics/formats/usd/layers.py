"""Opens a stage once all the files that it would read are known to be allowed."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Ar, Sdf, Tf, Usd, UsdUtils

from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.paths import is_address
from drawcall_physics.formats.stand_ins import missing_content
from drawcall_physics.formats.usd.composition import check_composition

MAX_LAYERS = 10_000
_MAX_NESTING = 1000  # the library's parser recurses, and far more would crash the process
_QUOTED = re.compile(rb""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|#[^\n]*+""")
_NO_BRACKETS = bytes(set(range(256)) - set(b"{[()]}"))
_LAYER = re.compile(r"\.usd[acz]?\]*$", re.IGNORECASE)
_SOURCE_LINE = re.compile(
    r"Error in '.*?' at line \d+ in file \S+ : | matching pxrInternal.*?(?= at )"
)
_HARMLESS = "MaterialBindingAPI is not applied"  # such a binding is read all the same
_LONGEST = 300  # characters of the library's message


@contextmanager
def diagnosed(findings: Findings) -> Iterator[None]:
    """Makes a Flaw of the library's errors, and notes of the warnings that it would print."""
    listener = UsdUtils.CoalescingDiagnosticDelegate()
    try:
        yield
        for warning in listener.TakeUncoalescedDiagnostics():
            if _HARMLESS not in warning.commentary:
                findings.note("USD itself warns", _tidied(warning.commentary))
    except Tf.ErrorException as error:
        raise Flaw(f"it is damaged ({_tidied(error)})") from error
    finally:
        del listener  # a traceback would keep it listening


class Files:
    """The files of one stage."""

    def __init__(self, root: Path, allow_outside_folder: bool, budget: Budget) -> None:
        self._root = os.path.abspath(root)
        self._home = Path(os.path.realpath(Path(self._root).parent))
        self._allow_outside_folder = allow_outside_folder
        self.budget = budget
        self._read = {Path(os.path.realpath(root))}
        self.used: list[Path] = []

    def stage(self, variants: Mapping[str, Mapping[str, str]]) -> Any:
        layers = self.layers()  # held, so that the stage takes these very ones
        with self._searching():
            check_composition(layers[0])
        self.budget.allow_for(sum(map(os.path.getsize, self._read)))
        stage = Usd.Stage.Open(layers[0], Sdf.Layer.CreateAnonymous())
        stage.SetEditTarget(stage.GetSessionLayer())
        # An outer choice may bring the prim of an inner one.
        for path in sorted(variants, key=len):
            _choose(stage, path, variants[path])
        for error in stage.GetCompositionErrors():
            raise Flaw(f"it cannot be composed ({_tidied(error)}). Keep its files with it")
        return stage

    def locate(self, name: str, found: str) -> Path | None:
        """The file on the disk behind an asset, or None if it is missing. `found` is anchored."""
        if is_address(name):
            raise Flaw(f"{name!r} is an address, and those are never fetched")
        if not (found := _resolved(found)):
            return None
        path = Path(os.path.realpath(Ar.SplitPackageRelativePathOuter(found)[0]))
        is_allowed = self._allow_outside_folder or path == Path(os.path.realpath(self._root))
        if not (is_allowed or path.is_relative_to(self._home)):
            raise Flaw(
                f"{name!r} is outside the file's folder. Move it there or, if you trust the "
                "file, pass allow_outside_folder=True"
            )
        if path.exists() and not path.is_file():
            raise Flaw(f"{name!r} is not a regular file")
        return path if path.exists() else None

    def layers(self) -> list[Any]:
        """The root, and then all that any variant would read."""
        with self._searching():
            return self._open_layers()

    def _searching(self) -> Any:
        """In here, a name is also sought in the root's folder, as the stage will seek it."""
        return Ar.ResolverContextBinder(Ar.GetResolver().CreateDefaultContextForAsset(self._root))

    def _open_layers(self) -> list[Any]:
        if not os.path.isfile(self._root) and os.path.exists(self._root):
            raise Flaw("it is not a regular file")
        layers, seen = [_fresh(self._root, Path(self._root), "it")], {self._root}
        for layer in layers:
            composed = set(layer.GetCompositionAssetDependencies())
            for name in sorted(
                composed.union(*UsdUtils.ExtractExternalReferences(layer.identifier))
            ):
                if name.startswith("`") and name in composed and not self._allow_outside_folder:
                    raise Flaw(
                        f"the expression {name} could name any file. If you trust this one, "
                        "pass allow_outside_folder=True"
                    )
                if name and (found := Sdf.ComputeAssetPathRelativeToLayer(layer, name)) not in seen:
                    seen.add(found)
                    if name not in composed and not _LAYER.search(name):
                        self.used.append(Path(found))  # a texture is checked if it is read
                    # One that is missing counts only if the chosen variants need it.
                    elif (path := self.locate(name, found)) is not None:
                        self.used.append(path)
                        self._read.add(path)
                        layers.append(_fresh(found, path, repr(name)))
                if len(layers) > MAX_LAYERS:
                    raise Flaw(f"it is past the limit of {MAX_LAYERS:,} layers. Flatten it")
        return layers


def _fresh(identifier: str, path: Path, subject: str) -> Any:
    """The layer as it is on the disk. The library keeps it while any stage of the program does."""
    with path.open("rb") as file:
        if problem := missing_content(file.read(64)):
            raise Flaw(f"{subject} {problem}")
    try:
        if _nesting(_text_of(identifier)) > _MAX_NESTING:
            raise Flaw(f"{subject} is past the limit of {_MAX_NESTING:,} levels of brackets")
        if (layer := Sdf.Layer.Find(identifier)) is None:
            layer = Sdf.Layer.FindOrOpen(identifier)
        elif layer.dirty:
            raise Flaw(f"{subject} is open in this program, with unsaved edits. Save() it first")
        else:
            layer.Reload(True)
    except Tf.ErrorException as error:
        raise Flaw(f"{subject} is damaged ({_tidied(error)})") from error
    if layer is None:
        raise Flaw(f"{subject} is no USD file")
    return layer


def _resolved(identifier: str) -> str:
    """Its path, without the arguments for its file format. Empty if a relative one is missing."""
    path = Sdf.Layer.SplitIdentifier(identifier)[0]
    return str(Ar.GetResolver().Resolve(path)) or (path if os.path.isabs(path) else "")


def _text_of(identifier: str) -> bytes:
    """The text of a layer, which may be in a package. Empty if it is binary or missing."""
    path = _resolved(identifier)
    while path.rstrip("]").lower().endswith(".usdz"):  # a package stands for its first file
        if not ((package := Sdf.ZipFile.Open(path)) and (names := package.GetFileNames())):
            return b""
        path = Ar.JoinPackageRelativePath(path, names[0])
    if not (asset := Ar.GetResolver().OpenAsset(Ar.ResolvedPath(path))):
        return b""
    with asset:
        is_text = (size := asset.GetSize()) and b"#usda" in asset.Read(min(size, 64), 0)
        return bytes(asset.Read(size, 0)) if is_text else b""


def _nesting(text: bytes) -> int:
    signs = np.frombuffer(_QUOTED.sub(b"", text).translate(None, _NO_BRACKETS), np.uint8)
    steps = np.where(np.isin(signs, tuple(b"{[(")), np.int32(1), np.int32(-1))
    return int(steps.cumsum(dtype=np.int32).max(initial=0))


def _choose(stage: Any, path: str, choices: Mapping[str, str]) -> None:
    prim = stage.GetPrimAtPath(path) if Sdf.Path.IsValidPathString(path) else None
    if not prim or prim.IsInstanceProxy():
        raise Flaw(f"`variants` names {path!r}, which is no prim of it outside an instance")
    left, sets = dict(choices), prim.GetVariantSets()
    while left:  # a choice may bring further sets
        name = next((name for name in left if sets.HasVariantSet(name)), None)
        if name is None:
            raise Flaw(f"{path} has no variant set {min(left)!r}, only {sets.GetNames()}")
        known = sets.GetVariantSet(name).GetVariantNames()
        if (choice := left.pop(name)) not in known:
            raise Flaw(f"the set {name!r} of {path} has no variant {choice!r}, only {known}")
        sets.SetSelection(name, choice)


def _tidied(message: object) -> str:
    return " ".join(_SOURCE_LINE.sub("", str(message)).split())[:_LONGEST].rstrip(".")
