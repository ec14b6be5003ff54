"""The text over the picture."""

from pyglet.shapes import RoundedRectangle
from pyglet.text import Label

from drawcall_physics.viewer.texts import Texts

_MARGIN, _PADDING, _GAP = 12, 9, 18  # pixels


class Panel:
    """Columns of text on a dark card, in a corner of the window."""

    def __init__(
        self, *, right: bool, top: bool, font_size: float, scale: float, floor: int = 0
    ) -> None:
        self._right, self._top, self._font_size, self._scale = right, top, font_size, scale
        self._floor = floor
        self._labels: list[Label] = []
        self._card = RoundedRectangle(0, 0, 40, 40, 6 * scale, color=(22, 27, 36, 185))

    def draw(self, size: tuple[int, int], *columns: str) -> None:
        if not any(columns):
            return
        while len(self._labels) < len(columns):
            points = self._font_size * self._scale
            self._labels.append(Label(font_size=points, multiline=True, width=8192, anchor_y="top"))
        for label, text in zip(self._labels, columns, strict=True):
            if label.text != text:
                label.text = text
        margin, padding, gap = (round(length * self._scale) for length in (_MARGIN, _PADDING, _GAP))
        width = sum(label.content_width + gap for label in self._labels) - gap + 2 * padding
        height = max(label.content_height for label in self._labels) + padding
        x = size[0] - margin - width if self._right else margin
        y = size[1] - margin - height if self._top else self._floor + margin
        card = self._card
        if (card.x, card.y, card.width, card.height) != (x, y, width, height):
            card.position, card.width, card.height = (x, y), width, height
        card.draw()
        x += padding
        for label in self._labels:
            label.position = x, y + height - padding // 2, 0
            label.draw()
            x += label.content_width + gap


class Hud:
    """The app's status and help at the top; statistics and the selected body at the bottom.

    floor: the pixels at the bottom that are taken.
    """

    def __init__(self, scale: float, floor: int) -> None:
        self._status = Panel(right=False, top=True, font_size=13, scale=scale)
        self._help = Panel(right=True, top=True, font_size=10, scale=scale)
        self._statistics = Panel(right=False, top=False, font_size=10, scale=scale, floor=floor)
        self._selected = Panel(right=True, top=False, font_size=10, scale=scale, floor=floor)

    def draw(self, size: tuple[int, int], texts: Texts) -> None:
        self._status.draw(size, texts.status)
        self._statistics.draw(size, texts.statistics)
        for panel, rows in (self._help, texts.help), (self._selected, texts.selected):
            panel.draw(size, *("\n".join(column) for column in zip(*rows, strict=True)))
