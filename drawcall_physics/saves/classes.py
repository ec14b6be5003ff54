"""What a file says of an object's class, and which class that gives when it is loaded."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from drawcall_physics.errors import FormatError
from drawcall_physics.math import checks


def library_class(kind: type) -> type:
    """The nearest of the library's own among its bases."""
    ours = "drawcall_physics.", "drawcall_rapier."
    return next(base for base in kind.__mro__ if base.__module__.startswith(ours))


def subclass_entry(kind: type) -> dict[str, str]:
    return {} if library_class(kind) is kind else {"subclass": kind.__name__}


class Classes:
    """Looks a file's names up among the user's classes, and the library's. It imports none."""

    def __init__(self, given: Any, library: Callable[[str], Any]) -> None:
        if not isinstance(given, Mapping):
            if not isinstance(given, Iterable) or isinstance(given, str):
                raise checks.wrong_type(given, "classes", "a list of classes, or a dict by name")
            given = {
                checks.instance(kind, "each of classes", type).__name__: kind for kind in given
            }
        for name, kind in given.items():
            checks.instance(kind, f"classes[{name!r}]", type)
        self._given, self.library = given, library

    def chosen(self, base: type, subclass: str | None) -> Any:
        """The class for an object that was a `base`, or of a subclass of that name."""
        name = subclass or base.__name__
        kind = self._given.get(name, None if subclass else base)
        if kind is None:
            raise FormatError(
                f"it has a {name}, a subclass of {base.__name__}. Pass that in classes=[{name}], "
                f"or load it as another with classes={{{name!r}: {base.__name__}}}."
            )
        place = getattr(base, "__place__", None)
        is_plain = place is not None and place is self.library("Node").__place__
        if getattr(kind, "__place__", None) is not place or not (
            is_plain or issubclass(kind, base)
        ):
            raise FormatError(
                f"its {name} is a {base.__name__}, and the class given for it, {kind.__name__}, is "
                "not. Pass the class that it was saved from."
            )
        return kind
