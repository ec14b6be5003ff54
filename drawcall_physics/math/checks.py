"""Turns arguments into plain floats and tuples, or says what is wrong with them.

Each check takes the value, the argument's name, and the node to blame.
"""

import math
import reprlib
from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drawcall_physics.errors import ValidationError, named
from drawcall_physics.math.foreign import components
from drawcall_physics.math.limits import LARGEST, MAX_COORDINATE, MAX_ROWS, MAX_SIZE, MIN_SIZE
from drawcall_physics.math.transform import Quat, Vec


class Indexable(Protocol):
    """A sequence of numbers, or another library's vector."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> float: ...


VectorLike: TypeAlias = Indexable | NDArray[Any]
T = TypeVar("T")

# A length below this loses digits, so its vector is first divided by this, which is exact.
TINY = 2.0**-500

_PLAIN = (float, int)
_brief = reprlib.Repr()
_brief.maxother = _brief.maxstring = 80


def show(value: object) -> str:
    """A value for an error message, cut short if it is long."""
    return _brief.repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)


def wrong_type(value: object, name: str, wanted: str, node: object = None) -> TypeError:
    """The error for an argument that is not `wanted`."""
    got = f"{show(value)} ({type(value).__name__})"
    return TypeError(named(f"{name} must be {wanted}, got {got}.", node))


def number(
    value: Any,
    name: str,
    node: object = None,
    low: float = -LARGEST,
    high: float = LARGEST,
    *,
    infinite: bool = False,
) -> float:
    """A number from `low` to `high`; with `infinite`, also math.inf."""
    if type(value) not in _PLAIN:
        if not _is_number(value):
            raise wrong_type(value, name, "a number", node)
        value = _widened(value)
    if low <= value <= high or (infinite and value == math.inf):
        return float(value)
    allowed = f"from {low:g} to {high:g}" + (", or math.inf" if infinite else "")
    raise ValidationError(f"{name} must be {allowed}, got {show(value)}.", node)


def length(value: Any, name: str, node: object = None) -> float:
    """A shape's dimension, in metres."""
    return number(value, name, node, MIN_SIZE, MAX_SIZE)


def integer(value: Any, name: str, node: object = None, low: int = 0, high: int = 10**15) -> int:
    """A whole number from `low` to `high`."""
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise wrong_type(value, name, "an integer", node)
    if not low <= int(value) <= high:
        raise ValidationError(f"{name} must be from {low} to {high}, got {show(value)}.", node)
    return int(value)


def flag(value: Any, name: str, node: object = None) -> bool:
    """True or False."""
    if value is True or value is False or isinstance(value, np.bool_):
        return bool(value)
    raise wrong_type(value, name, "True or False", node)


def choice(value: T, name: str, options: Collection[object], node: object = None) -> T:
    """One of a few strings, or of the other constants among `options`."""
    if any(value is option for option in options) or (isinstance(value, str) and value in options):
        return value
    wanted = "one of " + ", ".join(map(repr, options))
    if value is None or isinstance(value, str | bool):
        raise ValidationError(f"{name} must be {wanted}; got {show(value)}.", node)
    raise wrong_type(value, name, wanted, node)


def instance(value: Any, name: str, kind: type[T], node: object = None) -> T:
    """An instance of `kind`."""
    if not isinstance(value, kind):
        article = "an" if kind.__name__[0] in "AEIOU" else "a"
        raise wrong_type(value, name, f"{article} {kind.__name__}", node)
    return value


def numbers(value: Any, count: int, name: str, node: object = None) -> Sequence[Any]:
    """A sequence of `count` numbers, whose range the caller checks."""
    items = value.tolist() if isinstance(value, np.ndarray) else components(value)
    if not isinstance(items, Sequence) or isinstance(items, str | bytes):
        raise wrong_type(value, name, f"{count} numbers", node)
    if len(items) != count or any(isinstance(item, list | tuple) for item in items):
        raise ValidationError(f"{name} must be {count} numbers, got {show(value)}.", node)
    if all(type(item) in _PLAIN for item in items):
        return items
    if not all(map(_is_number, items)):
        raise wrong_type(value, name, f"{count} numbers", node)
    return [_widened(item) for item in items]


def is_table(value: Any) -> bool:
    """Whether it is meant as rows of numbers, as an empty sequence is too."""
    try:
        return hasattr(value[0], "__len__") and not isinstance(value, str)
    except (TypeError, KeyError):
        return False
    except IndexError:
        return not isinstance(value, np.generic)


def vector(value: Any, name: str, node: object = None, limit: float = MAX_COORDINATE) -> Vec:
    """Three numbers, none beyond ±`limit`."""
    try:
        x, y, z = value if type(value) is tuple else value.tolist()
        if type(x) is type(y) is type(z) is float and x * x + y * y + z * z < limit * limit:
            return value if type(value) is tuple else (x, y, z)
        plain = type(x) in _PLAIN and type(y) in _PLAIN and type(z) in _PLAIN
    except (AttributeError, TypeError, ValueError):
        plain = False
    if not plain:
        x, y, z = numbers(value, 3, name, node)
    if -limit <= x <= limit and -limit <= y <= limit and -limit <= z <= limit:
        return float(x), float(y), float(z)
    raise ValidationError(f"{name} must be finite and within ±{limit:g}, got {show(value)}.", node)


def direction(value: Any, name: str, node: object = None) -> Vec:
    """A vector of any length but zero, made unit length."""
    x, y, z = vector(value, name, node, LARGEST)
    norm = math.hypot(x, y, z)
    if norm == 0:
        raise ValidationError(f"{name} must point somewhere, got {show(value)}.", node)
    if norm < TINY:
        return direction((x / TINY, y / TINY, z / TINY), name, node)
    return x / norm, y / norm, z / norm


def rotation(value: Any, name: str, node: object = None) -> Quat:
    """An xyzw quaternion of any length but zero, made unit length."""
    x, y, z, w = (number(item, name, node) for item in numbers(value, 4, name, node))
    norm = math.hypot(x, y, z, w)
    if norm == 0:
        raise ValidationError(
            f"{name} must not be zero, got {show(value)}. No rotation is (0, 0, 0, 1).", node
        )
    if norm < TINY:
        return rotation((x / TINY, y / TINY, z / TINY, w / TINY), name, node)
    if abs(norm - 1) < 1e-15:  # assigning a quaternion that was read must not change its bits
        return x, y, z, w
    return x / norm, y / norm, z / norm, w / norm


def rows(count: int, name: str, node: object = None) -> None:
    """Raise if an array is longer than any that the library takes."""
    if count > MAX_ROWS:
        raise ValidationError(
            f"there may be at most {MAX_ROWS:,} {name}, got {count:,}. Split them up.", node
        )


def array(
    value: ArrayLike,
    name: str,
    shape: tuple[int | None, ...],
    node: object = None,
    limit: float = MAX_COORDINATE,
) -> NDArray[np.float64]:
    """A float64 array of `shape` (None: any length), which may share `value`'s data.

    It is contiguous and aligned, as native code needs.
    """
    wanted = "an array of shape " + str(shape).replace("None", "N")
    if isinstance(value, list | tuple) and value and components(value[0]) is not value[0]:
        value = list(map(components, value))
    try:
        given = np.asarray(components(value))
    except ValueError:
        raise ValidationError(f"{name} must be {wanted}, but its rows differ.", node) from None
    if given.dtype.kind not in "iuf":
        raise wrong_type(value, name, f"{wanted} of numbers", node)
    if given.shape == (0,) and shape[0] in (None, 0):
        given = given.reshape([size or 0 for size in shape])
    if given.ndim != len(shape) or any(
        size not in (None, actual) for size, actual in zip(shape, given.shape, strict=True)
    ):
        raise ValidationError(f"{name} must be {wanted}, got shape {given.shape}.", node)
    if given.size > MAX_ROWS:  # before the copy, which might not fit in memory
        rows(given.size // math.prod(filter(None, shape)), name, node)
    result = np.ascontiguousarray(given, dtype=np.float64)
    if not result.flags.aligned:
        result = result.copy()
    if result.size and not (-limit <= result.min() and result.max() <= limit):
        row = int(np.argwhere(~(np.abs(result) <= limit))[0][0])
        wanted = "finite" if limit == math.inf else f"finite and within ±{limit:g}"
        raise ValidationError(
            f"{name} must be {wanted}, but row {row} is {show(result[row])}.", node
        )
    return result


def _widened(value: Any) -> Any:
    """NumPy would round a limit to a scalar's own type, in which it may be infinite."""
    return float(value) if isinstance(value, np.floating) else value


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
