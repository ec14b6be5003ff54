"""Lines and numbers of the text mesh formats. A flaw is a ValueError that says where it is."""

import codecs
import math
from collections.abc import Iterator

from drawcall_physics.math.checks import show


def without_mark(data: bytes) -> bytes:
    """The file without its byte-order mark, and in UTF-8 if the mark said UTF-16."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def statements(data: bytes) -> Iterator[tuple[int, list[bytes]]]:
    """The number and words of each line that has any. A final backslash joins two lines.

    Words stay bytes, because names and comments come in any encoding and are never needed.
    """
    words: list[bytes] = []
    for line_number, line in enumerate([*data.rstrip(b"\x1a").splitlines(), b""], 1):
        text = line.partition(b"#")[0].rstrip()
        words += text.removesuffix(b"\\").split()
        if words and not text.endswith(b"\\"):
            yield line_number, words
            words = []


def flaw(line_number: int, words: list[bytes], problem: str) -> ValueError:
    """The error for a line."""
    text = b" ".join(words).decode(errors="replace")
    return ValueError(f"line {line_number}, {show(text)}, {problem}")


def coordinates(line_number: int, words: list[bytes], least: int) -> list[float]:
    """The finite numbers after a line's keyword, of which there must be `least` or more."""
    try:
        numbers = list(map(float, words[1:]))
    except ValueError:
        numbers = []
    if len(numbers) < least or not all(map(math.isfinite, numbers)):
        raise flaw(line_number, words, f"needs {least} finite numbers, written like -1.5")
    return numbers
