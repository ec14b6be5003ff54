"""What Vector3, Quaternion and Matrix44 share: their manners as numpy arrays.

A value is plain (writable), frozen (read-only) or bound. A bound value is a read-only snapshot
of an owner's attribute, which passes an assignment to one of its components on to the owner.
"""

# mypy: disable-error-code="override, misc"

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from pyrr.objects.base import NpProxy

from drawcall_physics.errors import ValidationError
from drawcall_physics.math.checks import show, wrong_type
from drawcall_physics.math.foreign import components

Floats: TypeAlias = NDArray[np.float64]
V = TypeVar("V", bound="Value")

if TYPE_CHECKING:
    # pyrr is untyped, and a base class of unknown type would switch off all checks on ours.
    _Array = np.ndarray[Any, np.dtype[np.float64]]

    class PyrrVector3: ...

    class PyrrQuaternion: ...

    class PyrrMatrix44: ...

else:
    import pyrr

    _Array = np.ndarray
    PyrrVector3, PyrrQuaternion, PyrrMatrix44 = pyrr.Vector3, pyrr.Quaternion, pyrr.Matrix44

FLOAT64 = np.dtype(np.float64)
SEQUENCES = (np.ndarray, tuple, list)
_OPERANDS = (*SEQUENCES, float, int, np.floating, np.integer)
_ARITHMETIC = (np.add, np.subtract, np.multiply, np.divide)
_plain = np.asarray


class Value(_Array):
    """A float64 array of one shape. Whatever numpy derives from it is a plain array."""

    __slots__ = ("_binding",)
    _binding: tuple[Any, str]
    _shape: ClassVar[tuple[int, ...]]

    def __init_subclass__(cls) -> None:
        # pyrr's descriptors raise when they are read on a class, as help() and hasattr() do.
        for base in cls.__bases__:
            for name, proxy in vars(base).items():
                if isinstance(proxy, NpProxy) and name not in vars(cls):
                    part = _Part(partial(_read_part, proxy), proxy.__set__, doc="")
                    part.__set_name__(cls, name)
                    setattr(cls, name, part)

    @classmethod
    def _build(cls, value: Any, dtype: DTypeLike | None = None) -> Self:
        """A checked copy of `value`."""
        if dtype is not None and np.dtype(dtype) != FLOAT64:
            raise ValidationError(
                f"A {cls.__name__} always holds float64, but dtype is {np.dtype(dtype)}. "
                "Leave dtype out, and call astype() on the result to get a plain array."
            )
        return np.array(cls._checked(value), FLOAT64, order="C").view(cls)

    @classmethod
    def _checked(cls, value: Any) -> NDArray[Any]:
        """`value` as a plain array of this class's shape."""
        given = numeric(value, f"A {cls.__name__}")
        if given.shape != cls._shape:
            wanted = "×".join(map(str, cls._shape))
            raise ValidationError(f"A {cls.__name__} must be {wanted} numbers, got {show(value)}.")
        return given

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return type(self), (self.tolist(),)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.tolist()})"

    def __str__(self) -> str:
        return str(_plain(self))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist() if self.ndim == 1 else _plain(self))

    def __getitem__(self, index: Any) -> Any:
        part = _plain(self)[index]
        if type(part) is not np.ndarray:
            # Before 9.2, pytest's approx indexes by tuples, and needs numpy's own item().
            return part if type(index) is tuple else float(part)
        if not self.flags.writeable:
            part.setflags(write=False)  # an index list makes a copy, in which an edit would be lost
        return part

    def __setitem__(self, index: Any, value: ArrayLike) -> None:
        if type(value) is not float:
            self._check_fits(index, value)
        if self.flags.writeable:
            _plain(self)[index] = value
        elif hasattr(self, "_binding") and isinstance(index, int | np.integer | list):
            owner, attribute = self._binding
            current = np.array(getattr(owner, attribute), FLOAT64)
            current[index] = value
            setattr(owner, attribute, tuple(current.tolist()))
            if isinstance(self.base, np.ndarray):  # else it was read while the solver owned it
                self.base.setflags(write=True)
                self.base[index] = value
        else:
            raise self._read_only()

    if not TYPE_CHECKING:  # to a type checker, this method would make every name assignable

        def __setattr__(self, name, value):
            if not (self.flags.writeable or hasattr(type(self), name)):
                raise AttributeError(f"A {type(self).__name__} has no component {name!r}.")
            object.__setattr__(self, name, value)

    def _check_fits(self, index: Any, value: Any) -> None:
        given = numeric(value, "A component", self._node())  # numpy would store None as NaN
        try:
            if given.ndim:
                np.empty(self.shape)[index] = given
        except ValueError:
            raise ValidationError(
                f"{show(value)} does not fit there. Give one number for each component.",
                self._node(),
            ) from None

    def _node(self) -> Any:
        """The node that this value is bound to, or None."""
        owner = self._binding[0] if hasattr(self, "_binding") else None
        return owner if hasattr(owner, "path") else None

    def _read_only(self) -> ValidationError:
        if not hasattr(self, "_binding"):
            return ValidationError(f"This {type(self).__name__} is read-only. Edit a copy() of it.")
        name = self._binding[1]
        return ValidationError(
            f"{name} is a read-only snapshot, so this edit would be lost. Assign one component "
            f"(node.{name}.x = ...) or a whole new value (node.{name} = ...), or edit a copy().",
            self._node(),
        )

    def __eq__(self, other: object) -> bool:
        """One bool for a whole value; numpy's own answer for a number or a stack of values."""
        other = components(other)
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        try:
            given = _plain(other)
            if given.shape == self.shape:
                return self._same(given.tolist())
            return _plain(self) == given  # type: ignore[no-any-return]
        except ValueError:
            return False

    def __ne__(self, other: object) -> bool:
        equal: Any = self.__eq__(other)
        if equal is NotImplemented:
            return NotImplemented
        return not equal if isinstance(equal, bool) else ~equal

    def _same(self, items: list[Any]) -> bool:
        return bool(self.tolist() == items)

    def _elementwise(self, ufunc: np.ufunc, left: Any, right: Any) -> Any:
        """The operator's result, which is of this class unless it has another shape."""
        if not (isinstance(left, _OPERANDS) and isinstance(right, _OPERANDS)):
            left, right = components(left), components(right)
            if not (isinstance(left, _OPERANDS) and isinstance(right, _OPERANDS)):
                return NotImplemented
        result = ufunc(_plain(left), _plain(right))
        if result.shape == self.shape and result.dtype == FLOAT64:
            return result.view(type(self))
        return result

    def __add__(self, other: ArrayLike) -> Self:
        return self._elementwise(np.add, self, other)  # type: ignore[no-any-return]

    def __radd__(self, other: ArrayLike) -> Self:
        return self._elementwise(np.add, other, self)  # type: ignore[no-any-return]

    def __sub__(self, other: ArrayLike) -> Self:
        return self._elementwise(np.subtract, self, other)  # type: ignore[no-any-return]

    def __rsub__(self, other: ArrayLike) -> Self:
        return self._elementwise(np.subtract, other, self)  # type: ignore[no-any-return]

    def __mul__(self, other: ArrayLike) -> Self:
        return self._elementwise(np.multiply, self, other)  # type: ignore[no-any-return]

    def __rmul__(self, other: ArrayLike) -> Self:
        return self._elementwise(np.multiply, other, self)  # type: ignore[no-any-return]

    def __truediv__(self, other: ArrayLike) -> Self:
        return self._elementwise(np.divide, self, other)  # type: ignore[no-any-return]

    def __rtruediv__(self, other: ArrayLike) -> Self:
        return self._elementwise(np.divide, other, self)  # type: ignore[no-any-return]

    def __neg__(self) -> Self:
        return (-_plain(self)).view(type(self))

    def __pos__(self) -> Self:
        return self.copy()

    def _become(self, result: Any) -> Self:
        """Finish an augmented assignment: in place if writable, else as the new value."""
        if not isinstance(result, type(self)):
            raise wrong_type(result, "The result of this operator", f"a {type(self).__name__}")
        if not self.flags.writeable:
            return result
        _plain(self)[...] = result
        return self

    def __iadd__(self, other: ArrayLike) -> Self:
        return self._become(self + other)

    def __isub__(self, other: ArrayLike) -> Self:
        return self._become(self - other)

    def __imul__(self, other: ArrayLike) -> Self:
        return self._become(self * other)

    def __itruediv__(self, other: ArrayLike) -> Self:
        return self._become(self / other)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        targets = inputs[:1] if method == "at" else options.get("out", ())
        for target in targets:
            if isinstance(target, Value) and not target.flags.writeable:
                raise target._read_only()
        if targets and method != "at":
            options["out"] = _unwrapped(targets)
        elif isinstance(inputs[0], np.generic) and ufunc in _ARITHMETIC and not options:
            # numpy's scalars come here instead of yielding to __rmul__ and its kin.
            return self._elementwise(ufunc, *inputs)
        result = getattr(ufunc, method)(*_unwrapped(inputs), **options)
        return targets[0] if len(targets) == 1 and method != "at" else result

    def __array_function__(
        self, function: Any, types: Any, arguments: Any, options: dict[str, Any]
    ) -> Any:
        plain_options = {name: _unwrapped(value) for name, value in options.items()}
        return _plain(self).__array_function__(
            function, (np.ndarray,), _unwrapped(arguments), plain_options
        )


def _unwrapped(item: Any) -> Any:
    """The argument with each of our values in it replaced by a plain view."""
    if isinstance(item, Value):
        return _plain(item)
    if type(item) is tuple or type(item) is list:
        return type(item)([_unwrapped(part) for part in item])
    return item


def _plain_method(name: str, *, in_place: bool) -> Callable[..., Any]:
    def method(self: Value, *arguments: Any, **options: Any) -> Any:
        if in_place and not self.flags.writeable:
            raise self._read_only()
        return getattr(_plain(self), name)(*_unwrapped(arguments), **options)

    method.__name__ = name
    method.__doc__ = getattr(np.ndarray, name).__doc__
    return method


# numpy would keep our class on these methods' results, whatever their shape or dtype.
for _name in (
    *("argmax", "argmin", "argpartition", "argsort", "astype", "compress", "diagonal", "dot"),
    *("flatten", "ravel", "repeat", "reshape", "round", "take", "trace"),
):
    setattr(Value, _name, _plain_method(_name, in_place=False))
for _name in ("fill", "partition", "put", "sort"):
    setattr(Value, _name, _plain_method(_name, in_place=True))

set_binding = vars(Value)["_binding"].__set__

# (class, shape, dtype, bytes): the quickest way to a value, and one that stays read-only for good.
frozen: Callable[[type[V], int | tuple[int, int], np.dtype[Any], bytes], V] = np.ndarray.__new__


def numeric(value: Any, name: str, node: object = None) -> NDArray[Any]:
    """`value` as a plain array of real numbers, of any shape and range."""
    try:
        given = _plain(components(value))
    except ValueError:
        raise ValidationError(f"{name} has rows of unequal length: {show(value)}.", node) from None
    if given.dtype.kind not in "iuf":
        raise wrong_type(value, name, "numeric", node)
    return given


def as_pyrr(values: ArrayLike, kind: type[Floats]) -> Floats:
    """A copy, as one of pyrr's classes. Their constructors warn on numpy 2.5."""
    return np.array(values, FLOAT64).view(kind)


class _Part(property):
    """A named part of a value, such as `x` or `m41`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.__objclass__ = owner  # keeps help() from looking the name up on pyrr's class


def _read_part(proxy: NpProxy, value: Value) -> Any:
    part = proxy.__get__(value, None)
    return part if isinstance(part, np.ndarray) else float(part)


def component(index: int) -> Any:
    """The property for one component of a vector or quaternion."""
    return _Part(lambda self: self.item(index), lambda self, new: self.__setitem__(index, new))


def bound(values: ArrayLike, kind: type[V], owner: object, attribute: str) -> V:
    """A snapshot of the owner's attribute, unchecked."""
    result = np.array(values, FLOAT64).view(kind)
    result.setflags(False)  # as a keyword it costs a third more
    set_binding(result, (owner, attribute))
    return result
