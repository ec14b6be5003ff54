"""What a file says of an object's class, and which class that gives when it is loaded."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from drawcall_physics.errors import FormatError
from drawcall_physics.math import checks


def library_class(kind: type) -> type:
    """The nearest of the library's own among its bases."""
    for base in filter(_is_ours, kind.__mro__):
        return base
    raise TypeError(f"a {kind.__name__} is nothing of the library's")


def subclass_entry(kind: type) -> dict[str, str]:
    if library_class(kind) is kind:
        return {}
    return {"subclass": kind.__name__, "full_name": _full_name(kind)}


class Classes:
    """Looks a file's names up among the user's classes, and the library's. It imports none."""

    def __init__(self, given: Any, library: Callable[[str], Any]) -> None:
        self.library = library
        self._by_key: dict[str, type] = {}
        self._listed: dict[type, None] = {}
        self._stored: dict[str, dict[str, None]] = {}  # the file's full names, by short name
        if isinstance(given, Mapping):
            for key, kind in given.items():
                self._by_key[key] = checks.instance(kind, f"classes[{key!r}]", type)
        elif isinstance(given, Iterable) and not isinstance(given, str):
            self._listed = {checks.instance(x, "each of classes", type): None for x in given}
        else:
            raise checks.wrong_type(given, "classes", "a list of classes, or a dict by name")

    def expect(self, entries: Iterable[Mapping[str, Any]]) -> None:
        """Learn of all the file's subclasses, since a short name means one only if it is alone."""
        for entry in entries:
            if "subclass" in entry:
                self._stored.setdefault(entry["subclass"], {})[entry["full_name"]] = None

    def chosen(self, base: type, entry: Mapping[str, Any]) -> Any:
        """The class for an object that was a `base`, or of the subclass that its entry names."""
        if "subclass" in entry:
            name = entry["subclass"]
            kind = self._for_subclass(base, name, entry["full_name"])
        else:
            name = base.__name__
            usual = base if name in self._stored else self._by_key.get(name, base)
            kind = self._by_key.get(f"{base.__module__.partition('.')[0]}.{name}", usual)
        if not self._suits(kind, base):
            raise FormatError(
                f"its {name} is a {base.__name__}, and the class given for it, {kind.__name__}, is "
                "not. Pass the class that it was saved from."
            )
        return kind

    def _for_subclass(self, base: type, name: str, full_name: str) -> type:
        if full_name in self._by_key:
            return self._by_key[full_name]
        stored = self._stored[name]
        named = [kind for kind in self._listed if kind.__name__ == name and not _is_ours(kind)]
        found = [kind for kind in named if _full_name(kind) == full_name]
        rivals = []
        if not found:  # its module may have been renamed, or run as __main__
            found = [kind for kind in named if _full_name(kind) not in stored]
            found += [self._by_key[name]] if name in self._by_key else []
            placed = {full_name, *self._by_key, *map(_full_name, named)}
            rivals = [other for other in stored if other not in placed]
        found = [kind for kind in found if self._suits(kind, base)] or found[:1]
        if not found:
            key = name if len(stored) == 1 else full_name
            raise FormatError(
                f"it has a {key}, a subclass of {base.__name__}. Pass that in classes=[{name}], "
                f"or load it as another with classes={{{key!r}: {base.__name__}}}."
            )
        if len(found) > 1 or rivals:
            raise FormatError(
                f"several classes are named {name}, so it is unclear which its {full_name} is. "
                f"Say so with classes={{{full_name!r}: ...}}."
            )
        return found[0]

    def _suits(self, kind: type, base: type) -> bool:
        place = getattr(base, "__place__", None)
        is_plain = place is not None and place is self.library("Node").__place__
        return getattr(kind, "__place__", None) is place and (is_plain or issubclass(kind, base))


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith(("drawcall_physics.", "drawcall_rapier."))


def _full_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"
