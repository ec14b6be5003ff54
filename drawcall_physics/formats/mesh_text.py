"""Words and numbers of the text mesh formats, a block at a time, since files have millions.

A flaw is a ValueError that says where it is. Text stays bytes, because names and comments come in
any encoding and are never needed.
"""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drawcall_physics import progress
from drawcall_physics.formats.runs import spread
from drawcall_physics.math.checks import show

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

JOINED = b"\v"  # stands for the end of a line that goes on in the next
NO_INTEGER = -(2**62)

_BLOCK_BYTES = 2**18  # the arrays of a block then stay in the processor's cache
_FEW_WORDS = 50  # below which a loop is quicker than numpy
_MARGIN = b" " * 8  # so that eight bytes can be read on each side of any word
_LOST_SECTOR = bytes(256)  # as a failed copy leaves
_LINE_END = re.compile(rb"\n")
# Microsoft's C library prints what is not finite as 1.#INF00, -1.#IND00 or -nan(ind).
_COMMENT = re.compile(rb"#(?!(?<=\.#)(?i:INF|IND|[QS]NAN))[^\n]*")
_NOT_FINITE = re.compile(rb"[-+]?(?:1\.#(?:INF|IND|[QS]NAN)[-+\w]*|nan\(\w*\))", re.IGNORECASE)
_INTEGER = re.compile(rb"[-+]?\d{1,18}")

_EACH_BYTE = 0x0101010101010101
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)] + [0], np.uint64)
_LAST_BYTES = ~_FIRST_BYTES[8::-1]
_TENS = np.array([float(10**power) for power in range(23)])  # all that a float holds exactly


def plain(data: bytes) -> bytes:
    """A file's text without its comments, and with a line feed at the end of each line."""
    text = data.removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a")
    if b"\0" in text:
        if b"\0" in text[:4] or _LOST_SECTOR in text:
            raise ValueError("it holds zero bytes, so it is damaged or not text in ASCII or UTF-8")
        text = text.rstrip(b"\0").replace(b"\0", b"?")  # they may pad a name, but are no spaces
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return _COMMENT.sub(b"", text) if b"#" in text else text


def flaw(line_number: int, line: bytes, problem: str) -> ValueError:
    """The error for a line."""
    text = b" ".join(line[:200].split()).decode(errors="replace")
    return ValueError(f"line {line_number}, {show(text)}, {problem}")


def blocks(
    text: bytes,
    end: re.Pattern[bytes] = _LINE_END,
    first_line: int = 1,
    edit: Callable[[bytes], bytes] = bytes,
) -> Iterator["Words"]:
    """The text in parts that each stop at an `end`. An `edit` must keep their lines."""
    start = 0
    while start < len(text):
        found = end.search(text, start + _BLOCK_BYTES)
        stop = found.end() if found else len(text)
        yield Words(edit(text[start:stop]), (text, start, first_line))
        progress.advance("bytes read", stop - start)
        start = stop


class Words:
    """The words of a block, which are known by their numbers.

    origin: the whole text, where the block starts in it, and the number of its first line.
    """

    def __init__(self, block: bytes, origin: tuple[bytes, int, int]) -> None:
        self._origin = origin
        self._text = b"".join((_MARGIN, block, _MARGIN))
        self._bytes = np.frombuffer(self._text, np.uint8)
        # The eight bytes from each place on, as one number.
        self._eights: NDArray[np.uint64] = np.ndarray(len(self._text) - 7, "<u8", self._text, 0, 1)
        is_ink = self._bytes > ord(" ")
        edges = np.flatnonzero(is_ink[1:] != is_ink[:-1]) + 1
        self.starts, self.ends = edges[::2].copy(), edges[1::2].copy()

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, word: int) -> bytes:
        return self._text[self.starts[word] : self.ends[word]]

    @cached_property
    def lines(self) -> tuple[Integers, Integers]:
        """The first word of each line that has any, and how many it has."""
        is_first = np.zeros(len(self) + 1, bool)
        is_first[[0, -1]] = is_first[np.searchsorted(self.starts, self.places_of(b"\n"))] = True
        bounds = np.flatnonzero(is_first)
        return bounds[:-1], np.diff(bounds)

    def places_of(self, character: bytes) -> Integers:
        return np.flatnonzero(self._bytes == ord(character))

    def kinds(self, keywords: list[bytes], words: Integers | slice) -> NDArray[np.int8]:
        """The place of each word among `keywords` of up to 8 letters, in any case; else -1."""
        starts = self.starts[words]
        lower_case = self._eights[starts] | np.uint64(0x20 * _EACH_BYTE)
        keys = lower_case & _FIRST_BYTES.take(self.ends[words] - starts, mode="clip")
        kinds = np.full(len(keys), -1, np.int8)
        for kind, keyword in enumerate(keywords):
            kinds[keys == np.uint64(int.from_bytes(keyword, "little"))] = kind
        return kinds

    def floats(self, words: Integers | None = None) -> Floats:
        """The values of these words, which are in order, or of all. They may not be finite."""
        words = np.arange(len(self)) if words is None else words
        if len(words) < _FEW_WORDS:
            return np.array([self._float(word) for word in words.tolist()], float)
        values, is_read = self._short_floats(self.starts[words], self.ends[words])
        if not is_read.all():
            values[~is_read] = self._any_floats(words[~is_read])
        return values

    def _short_floats(self, starts: Integers, ends: Integers) -> tuple[Floats, NDArray[np.bool_]]:
        """Values, and which are right: those written like -1.5 or 1.5e+03, as most files do.

        Their digits and their power of ten are exact in a float, so one division rounds rightly.
        """
        is_negative = self._bytes[starts] == ord("-")
        starts = starts + is_negative
        powers, is_read = np.zeros_like(starts), np.ones(len(starts), bool)
        if (has_power := (self._bytes[ends - 4] | 0x20 == ord("e")) & (ends - starts > 4)).any():
            signs = (ord(",") - self._bytes[ends - 3].astype(np.int64)) * has_power  # + , - in turn
            powers, is_read = self._digits(ends, 2 * has_power)
            is_read &= np.abs(signs) == has_power
            powers, ends = powers * signs, ends - 4 * has_power
        points = np.append(self.places_of(b"."), len(self._text))
        if len(points) != len(starts) + 1 or ((points[:-1] < starts) | (points[:-1] >= ends)).any():
            points = points[np.searchsorted(points, starts)]
        points = np.minimum(points[: len(starts)], ends)
        before, after = points - starts, np.maximum(ends - points - 1, 0)
        (whole, is_whole), (part, is_part) = self._digits(points, before), self._digits(ends, after)
        shifts, digits = after - powers, before + after
        is_read &= is_whole & is_part & (digits > 0) & (digits < 16)
        is_read &= (shifts >= 0) & (shifts < len(_TENS))
        values = (whole * _TENS.take(after, mode="clip") + part) / _TENS.take(shifts, mode="clip")
        return values * (1.0 - 2.0 * is_negative), is_read

    def _any_floats(self, words: Integers) -> Floats:
        starts = self.starts[words]
        characters = self._bytes[spread(starts, self.ends[words] - starts + 1)]
        with suppress(ValueError):
            line = np.maximum(characters, ord(" ")).tobytes().decode("ascii")
            return np.loadtxt([line], comments=None, ndmin=1)
        return np.array([self._float(word) for word in words.tolist()])

    def _float(self, word: int) -> float:
        text = self[word]
        if b"_" not in text:
            with suppress(ValueError):
                return float(text)
        if _NOT_FINITE.fullmatch(text):
            return np.nan
        shown = show(text[:40].decode(errors="replace"))
        raise self.flaw(word, f"has {shown} where it needs a number, written like -1.5")

    def integers(self, starts: Integers, ends: Integers) -> Integers:
        """The values of these stretches of text: 0 if empty, and NO_INTEGER for anything else."""
        is_negative = self._bytes[starts] == ord("-")
        digits = ends - starts - is_negative
        numbers, is_read = self._digits(ends, digits)
        np.negative(numbers, out=numbers, where=is_negative)
        for odd in np.flatnonzero(~is_read | (digits < is_negative)):
            text = self._text[starts[odd] : ends[odd]]
            numbers[odd] = int(text) if _INTEGER.fullmatch(text) else NO_INTEGER
        return numbers

    def _digits(self, ends: Integers, counts: Integers) -> tuple[Integers, NDArray[np.bool_]]:
        """The value of so many bytes before each end, and whether they are up to eight digits."""
        # All eight are checked, and then added up in pairs, within one 64-bit number.
        values = self._eights[ends - 8] ^ np.uint64(ord("0") * _EACH_BYTE)
        values &= _LAST_BYTES.take(counts, mode="clip")
        over_nine = (values + np.uint64(0x76 * _EACH_BYTE) | values) & np.uint64(0x80 * _EACH_BYTE)
        for width, mask in (1, 0x00FF00FF00FF00FF), (2, 0x0000FFFF0000FFFF), (4, 0xFFFFFFFF):
            values *= np.uint64(10**width * 256**width + 1)
            values >>= np.uint64(8 * width)
            values &= np.uint64(mask)
        return values.view(np.int64), (over_nine == 0) & (counts <= 8)

    def check(self, is_bad: NDArray[np.bool_], words: NDArray[Any], problem: str) -> None:
        """Raise for the first of the words that is bad."""
        if is_bad.any():
            raise self.flaw(words[is_bad.argmax()], problem)

    def flaw(self, word: int, problem: str) -> ValueError:
        """The error for a word's line. Of a long line, it shows the part from the word on."""
        (whole, start, line_number), text, place = self._origin, self._text, self.starts[word]
        for line_end in b"\n", JOINED:
            line_number += whole.count(line_end, 0, start) + text.count(line_end, 0, place)
        first = text.rfind(b"\n", 0, place) + 1
        line = text[first if place - first < 80 else place :].partition(b"\n")[0]
        return flaw(line_number, line, problem)
