"""The elements of a PLY file, as columns of numbers. A flaw is a ValueError."""

import codecs
import re
import struct
from array import array
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.errors import printable
from drawcall_physics.formats import mesh_text
from drawcall_physics.formats.mesh_text import Floats, Integers
from drawcall_physics.formats.runs import run_starts, spread

_TYPE_NAMES = (
    "char uchar short ushort int uint float double "
    "int8 uint8 int16 uint16 int32 uint32 float32 float64"
)
_CODES = dict(zip(_TYPE_NAMES.split(), "bBhHiIfd" * 2, strict=True))  # for struct and numpy alike
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_START = re.compile(rb"\s*ply\s", re.IGNORECASE)
_END = re.compile(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\r|\n)", re.IGNORECASE)
_CUT = "it stops before the end of the data that its header promises"
_BATCH = 2**13  # records; their copy then stays in the processor's cache


class Lists(NamedTuple):
    """A list for each record: their lengths, and all their items in a row."""

    sizes: Integers
    items: NDArray[Any]


Columns: TypeAlias = dict[str, NDArray[Any] | Lists]


class _Property(NamedTuple):
    name: str
    code: str  # the type of its number, or of its list's items
    length_code: str | None = None


class _Element(NamedTuple):
    name: str
    size: int
    properties: list[_Property]


def read_tables(data: memoryview) -> dict[str, Columns]:
    """The columns of each element that has records.

    Binary ones are arranged within `data`, as fresh memory is slow to get.
    """
    if bytes(data[:3]) == codecs.BOM_UTF8:
        data = data[3:]
    if not (_START.match(data) and (end := _END.search(data))):
        raise ValueError("it has no header from 'ply' to 'end_header', in ASCII or UTF-8")
    # Where lines end in a carriage return alone, a line feed after the last is data.
    start = end.end() if b"\n" in bytes(data[: end.start(1)]) else end.start(1) + 1
    header = bytes(data[:start]).splitlines()
    order, elements = _parsed_header(header)
    if not order:
        return _text_tables(mesh_text.plain(bytes(data[end.end() :])), elements, len(header) + 1)
    data[: len(data) - start] = data[start:]  # over the header, so that numbers are aligned
    tables, data, start = {}, data[: len(data) - start], 0
    for element in elements:
        tables[element.name], start = _binary_table(data, start, element, order)
    if bytes(data[start:]).strip():
        raise ValueError("it has more data than its header promises")
    return tables


def _parsed_header(lines: list[bytes]) -> tuple[str, list[_Element]]:
    """The byte order, which is empty for text, and the elements. Other lines are free text."""
    order = None
    elements: list[_Element] = []
    for line_number, line in enumerate(lines, 1):
        match line.partition(b"#")[0].lower().decode(errors="replace").split():
            case ["format", name, _] if name in _BYTE_ORDERS:
                order = _BYTE_ORDERS[name]
            case ["element", name, size] if size.isdecimal() and len(size) < 19:
                elements.append(_Element(name, int(size), []))
            case ["property", kind, name] if elements and kind in _CODES:
                elements[-1].properties.append(_Property(name, _CODES[kind]))
            case ["property", "list", length, kind, name] if elements and _are_types(length, kind):
                elements[-1].properties.append(_Property(name, _CODES[kind], _CODES[length]))
            case ["format" | "element" | "property", *_]:
                raise mesh_text.flaw(line_number, line, "is not part of a PLY header")
    if order is None:
        raise ValueError("its header names no format")
    elements = [element for element in elements if element.size and element.properties]
    if len({element.name for element in elements}) < len(elements):
        raise ValueError("its header has two elements of one name")
    return order, elements


def _are_types(length: str, kind: str) -> bool:
    return kind in _CODES and _CODES.get(length, "f") not in "fd"


def _text_tables(text: bytes, elements: list[_Element], first_line: int) -> dict[str, Columns]:
    """Each record is a line."""
    parts = [(np.empty(0), np.empty(0, np.int64))]
    parts += ((w.floats(), w.lines[1]) for w in mesh_text.blocks(text, first_line=first_line))
    numbers, lengths = map(np.concatenate, zip(*parts, strict=True))
    del parts
    if len(lengths) != (total := sum(element.size for element in elements)):
        raise ValueError(f"its header promises {total} lines of data, but it has {len(lengths)}")
    tables, starts, first = {}, run_starts(lengths), 0
    for element in elements:
        lines = slice(first, first + element.size)

        def check(is_bad: NDArray[np.bool_], first: int = first, name: str = element.name) -> None:
            if is_bad.any():
                record = first + int(is_bad.argmax())
                for words in mesh_text.blocks(text, first_line=first_line):
                    if record < len(firsts := words.lines[0]):
                        problem = f"is not a {printable(name)} as in the header"
                        raise words.flaw(firsts[record], problem)
                    record -= len(firsts)

        tables[element.name] = _text_table(numbers, starts[lines], lengths[lines], element, check)
        first = lines.stop
    return tables


def _text_table(
    numbers: Floats,
    starts: Integers,
    lengths: Integers,
    element: _Element,
    check: Callable[[NDArray[np.bool_]], None],
) -> Columns:
    """`check` is told which records are bad."""
    columns: Columns = {}
    places, ends = starts, starts + lengths
    for name, code, length_code in element.properties:
        check(places >= ends)
        columns[name] = first = numbers[places]
        places = places + 1
        if length_code:
            check(~((first >= 0) & (first <= ends - places) & (first == np.floor(first))))
            sizes = first.astype(np.int64)
            items: NDArray[Any] = numbers[spread(places, sizes)]
            if code not in "fd":
                if (is_bad := ~(np.abs(items) < 2**31) | (items != np.floor(items))).any():
                    check(np.arange(len(sizes)).repeat(sizes)[is_bad][0] == np.arange(len(sizes)))
                items = items.astype(np.int64)
            columns[name], places = Lists(sizes, items), places + sizes
    check(places != ends)
    return columns


def _binary_table(
    data: memoryview, start: int, element: _Element, order: str
) -> tuple[Columns, int]:
    """The columns, and where the next element starts."""
    least = sum(struct.calcsize(length or code) for _, code, length in element.properties)
    if start + least * element.size > len(data):
        raise ValueError(_CUT)
    if alike := _alike_records(data, start, element, order):
        return alike

    def numbers(code: str, places: Integers) -> NDArray[Any]:
        count = len(data) - struct.calcsize(code) + 1
        return np.ndarray(count, order + code, data, strides=1)[places].astype(code)

    columns: Columns = {}
    bounds = _record_bounds(data, start, element, order, element.size)
    places = bounds[:-1]
    for name, code, length_code in element.properties:
        columns[name] = first = numbers(length_code or code, places)
        places = places + first.itemsize
        if length_code:
            sizes, width = first.astype(np.int64), struct.calcsize(code)
            columns[name] = Lists(sizes, numbers(code, spread(places, sizes, width)))
            places += width * sizes
    return columns, int(bounds[-1])


def _alike_records(
    data: memoryview, start: int, element: _Element, order: str
) -> tuple[Columns, int] | None:
    """The same at once, if every record's lists are as long as the first one's."""
    stride = int(_record_bounds(data, start, element, order, 1)[1]) - start
    if (end := start + stride * element.size) > len(data):
        return None
    columns: Columns = {}
    for name, code, length_code in element.properties:
        first: NDArray[Any]
        first = np.ndarray(element.size, order + (length_code or code), data, start, stride)
        columns[name], start = first, start + first.itemsize
        if length_code:
            if (first != (size := int(first[0]))).any():
                return None
            list_bytes = size * struct.calcsize(code)
            lists = np.ndarray(element.size, f"V{list_bytes}", data, start, stride)
            place = end - stride * element.size
            # The lists may take the room of their records if those hold nothing else.
            if size and len(element.properties) == 1 and place % 4 == 0:
                lists = _packed(lists, data[place:])
            else:
                lists = lists.copy()
            items = np.frombuffer(lists, order + code).astype(code, copy=False)
            columns[name] = Lists(np.broadcast_to(np.int64(size), element.size), items)
            start += list_bytes
    return columns, end


def _packed(lists: NDArray[Any], data: memoryview) -> NDArray[Any]:
    """The lists with no gaps, written to the start of `data`, in which they may lie."""
    packed = np.frombuffer(data, np.uint8, lists.nbytes).reshape(len(lists), -1)
    for start in range(0, len(lists), _BATCH):
        rows = slice(start, start + _BATCH)
        packed[rows] = lists[rows, None].copy().view(np.uint8)
    return packed


def _record_bounds(
    data: memoryview, start: int, element: _Element, order: str, count: int
) -> Integers:
    """Where the first `count` records start, and the last ends. Each depends on all before it."""
    lists, skipped = [], 0
    for _, code, length_code in element.properties:
        if length_code:
            head = struct.Struct(f"{order}{skipped}x{length_code.upper()}")  # never negative
            lists.append((head.unpack_from, head.size, struct.calcsize(code)))
        skipped = 0 if length_code else skipped + struct.calcsize(code)
    bounds = array("q", [start])
    try:
        for _ in range(count):
            for read_length, head_bytes, width in lists:
                start += head_bytes + width * read_length(data, start)[0]
            bounds.append(start := start + skipped)
    except struct.error:
        raise ValueError(_CUT) from None
    if start > len(data):
        raise ValueError(_CUT)
    return np.asarray(bounds)
