"""The text over the picture."""

import math
from itertools import product

from pyglet.shapes import RoundedRectangle
from pyglet.text import Label

from drawcall_physics.viewer.texts import Texts

_MARGIN, _PADDING, _GAP = 12, 9, 18  # pixels
_HELP_FONT_SIZES, _HELP_BANKS = (10, 9, 8, 7, 6), (1, 2, 3)  # in the order of preference


class Panel:
    """Columns of text on a dark card, in a corner of the window."""

    def __init__(self, *, right: bool, top: bool, scale: float) -> None:
        self._right, self._top, self._scale = right, top, scale
        self._margin, self._padding, self._gap = (
            round(length * scale) for length in (_MARGIN, _PADDING, _GAP)
        )
        self._labels: list[Label] = []
        self._card = RoundedRectangle(0, 0, 40, 40, 6 * scale, color=(22, 27, 36, 185))
        self.width = self.height = 0  # with the margin towards its corner

    def write(self, font_size: float, *columns: str) -> None:
        points = font_size * self._scale
        while len(self._labels) > len(columns):
            self._labels.pop().delete()
        while len(self._labels) < len(columns):
            self._labels.append(Label(font_size=points, multiline=True, width=8192, anchor_y="top"))
        for label, text in zip(self._labels, columns, strict=True):
            if label.text != text:
                label.text = text
            if label.font_size != points:
                label.font_size = points
        self.width = self.height = 0
        if any(columns):
            texts = sum(label.content_width + self._gap for label in self._labels) - self._gap
            self.width = texts + 2 * self._padding + self._margin
            tallest = max(label.content_height for label in self._labels)
            self.height = tallest + self._padding + self._margin

    def draw(self, size: tuple[int, int], taken: int = 0) -> None:
        """`taken` is the pixels between its margin and the top or the bottom."""
        if not self.width:
            return
        width, height = self.width - self._margin, self.height - self._margin
        x = size[0] - self.width if self._right else self._margin
        y = size[1] - taken - self.height if self._top else taken + self._margin
        card = self._card
        if (card.x, card.y, card.width, card.height) != (x, y, width, height):
            card.position, card.width, card.height = (x, y), width, height
        card.draw()
        x += self._padding
        for label in self._labels:
            label.position = x, y + height - self._padding // 2, 0
            label.draw()
            x += label.content_width + self._gap


class Hud:
    """The app's status and help at the top; statistics and the selected body at the bottom.

    floor: the pixels at the bottom that are taken.
    """

    def __init__(self, scale: float, floor: int) -> None:
        self._floor = floor
        self._status = Panel(right=False, top=True, scale=scale)
        self._help = Panel(right=True, top=True, scale=scale)
        self._statistics = Panel(right=False, top=False, scale=scale)
        self._selected = Panel(right=True, top=False, scale=scale)
        self._fitted: object = None  # the rows and the room for which the help is written

    def draw(self, size: tuple[int, int], texts: Texts) -> None:
        self._status.write(13, texts.status)
        self._statistics.write(10, texts.statistics)
        self._selected.write(10, *_columns(texts.selected, 1))
        below_status = size[1] - self._status.height - self._floor
        self._fit_help(texts.help, size[0], below_status - self._statistics.height)
        self._status.draw(size)
        self._statistics.draw(size, self._floor)
        self._help.draw(size, self._status.height)
        if not texts.help or self._help.height + self._selected.height <= below_status:
            self._selected.draw(size, self._floor)

    def _fit_help(self, rows: list[tuple[str, str]], width: int, height: int) -> None:
        """Set its rows side by side, and then in smaller type, until they fit."""
        if self._fitted == (rows, width, height):
            return
        self._fitted = rows, width, height
        for font_size, banks in product(_HELP_FONT_SIZES, _HELP_BANKS):
            self._help.write(font_size, *_columns(rows, banks))
            if self._help.width <= width and self._help.height <= height:
                return


def _columns(rows: list[tuple[str, str]], banks: int) -> list[str]:
    """The text of each column, with the rows dealt into this many banks of two columns."""
    length = max(math.ceil(len(rows) / banks), 1)
    parts = (rows[first : first + length] for first in range(0, len(rows), length))
    return ["\n".join(column) for part in parts for column in zip(*part, strict=True)]
