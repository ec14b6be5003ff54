"""Makes a mistaken assignment raise, and name the call that was meant."""

from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, Final, NoReturn

from drawcall_physics.errors import StateError


class Keep(Enum):
    """The default of an argument that keeps its value when it is omitted."""

    KEEP = "keep"

    def __repr__(self) -> str:
        return "KEEP"


KEEP: Final = Keep.KEEP
PASS_TO_CONSTRUCTOR: Final = "Pass it to the constructor."
_ADVICE: dict[type, Mapping[str, str]] = {}


class AssignmentError(StateError, AttributeError):
    """Either base catches it."""


class Guarded:
    """Gives the library's read-only properties, and some near misses, a setter that explains.

    A class's `_ADVICE` maps a name to what to do instead. Without an entry, a `set_<name>` is
    suggested. The table is taken off the class, so that subclasses may use the name.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not cls.__module__.startswith(("drawcall_physics.", "drawcall_rapier.")):
            return
        advice = _ADVICE[cls] = vars(cls).get("_ADVICE", {})
        if advice:
            delattr(cls, "_ADVICE")
        for name in dict.fromkeys([*vars(cls), *advice]):
            member = getattr(cls, name, None)
            if name in advice and member is None:
                setattr(cls, name, _NearMiss(name, advice[name]))
            elif isinstance(member, property) and (member.fset is None or name in advice):
                setter = f"Call set_{name}(...)." if hasattr(cls, f"set_{name}") else ""
                problem = f"{name} is read-only. {advice.get(name, setter)}"
                setattr(cls, name, member.setter(_refusal(problem.strip())))


def unknown_keyword(cls: type, name: str) -> TypeError:
    """The error for a constructor's keyword that was probably meant as something else."""
    tables = (_ADVICE.get(kind, {}) for kind in cls.__mro__)
    advice = next((table[name] for table in tables if name in table), None)
    if advice in (None, PASS_TO_CONSTRUCTOR):
        advice = f"help({cls.__name__}) lists those that it does."
    return TypeError(f"{cls.__name__}() takes no keyword {name!r}. {advice}")


class _NearMiss:
    def __init__(self, name: str, advice: str) -> None:
        self._refuse = _refusal(f"there is no attribute {name!r}. {advice}")

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else self._refuse(instance, None)

    def __set__(self, instance: object, value: object) -> None:
        self._refuse(instance, value)


def _refusal(message: str) -> Callable[[Any, Any], NoReturn]:
    def refuse(instance: Any, value: Any) -> NoReturn:
        raise AssignmentError(message, instance if hasattr(instance, "path") else None)

    return refuse
