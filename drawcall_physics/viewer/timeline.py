"""The bar along the bottom of the window, which shows where in the record the picture is."""

from pyglet.shapes import Circle, Rectangle

_HEIGHT, _INSET, _TRACK, _KNOB = 24, 20, 4, 7  # pixels


class Timeline:
    """Its positions are the pointer's: in pixels from the bottom left."""

    def __init__(self, scale: float) -> None:
        self.height, self._inset = round(_HEIGHT * scale), _INSET * scale
        track = self._inset, (_HEIGHT - _TRACK) / 2 * scale, 1, _TRACK * scale
        self._card = Rectangle(0, 0, 1, self.height, color=(22, 27, 36, 215))
        self._track = Rectangle(*track, color=(105, 113, 126))
        self._passed = Rectangle(*track, color=(244, 185, 66))
        self._knob = Circle(0, self.height / 2, _KNOB * scale, color=(255, 255, 255))

    def share_at(self, x: float, width: int) -> float:
        """It is 0 at the track's left end and 1 at its right."""
        return (x - self._inset) / self._length(width)

    def draw(self, width: int, share: float) -> None:
        self._card.width, self._track.width = width, self._length(width)
        self._passed.width = share * self._length(width)
        self._knob.x = self._inset + self._passed.width
        for shape in self._card, self._track, self._passed, self._knob:
            shape.draw()

    def _length(self, width: int) -> float:
        return max(width - 2 * self._inset, 1)
