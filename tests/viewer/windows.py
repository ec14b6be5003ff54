"""A real window on an X server of our own, with keys and a mouse that xdotool works."""

import json
import math
import os
import select
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import ImageGrab

APP = Path(__file__).with_name("app.py")
EXAMPLES = Path(__file__).parents[2] / "examples"
WIDTH, HEIGHT = 480, 360
FOCAL_LENGTH = HEIGHT / 2 / math.tan(math.radians(20))  # pixels, for a view of 40°
PATIENCE = 120  # s


class Window:
    """A running program. Each method returns once the X server has the input."""

    def __init__(self, process, display, title):
        self.process, self.display = process, display
        search = "search", "--onlyvisible", "--name", f"^{title}$"
        self.id = self.wait_for(lambda: self.xdotool(*search, check=False).strip())
        self.xdotool("windowmove", self.id, 0, 0, "windowfocus", "--sync", self.id)
        # A new window is visible before it has asked for input, which is lost until it draws.
        self.wait_for(lambda: self.picture().any())

    def xdotool(self, *words, check=True):
        command, env = ["xdotool", *map(str, words)], os.environ | {"DISPLAY": self.display}
        return subprocess.run(
            command, env=env, check=check, capture_output=True, text=True, timeout=PATIENCE
        ).stdout

    def press(self, *keys):
        self.xdotool("key", *keys)

    def point(self, x, y, depth=10):
        """Put the pointer on a point (m) that is this far in front of the camera."""
        column, row = WIDTH / 2 + x * FOCAL_LENGTH / depth, HEIGHT / 2 - y * FOCAL_LENGTH / depth
        self.xdotool("mousemove", "--window", self.id, round(column), round(row))

    def drag(self, start, end, button=1):
        self.point(*start)
        self.xdotool("mousedown", button)
        self.point(*end)
        self.xdotool("mouseup", button)

    def state(self):
        """What the app says of itself, after all input so far."""
        self.press("F1")
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "it does not answer"
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return SimpleNamespace(**json.loads(line))

    def picture(self):
        return np.asarray(ImageGrab.grab((0, 0, WIDTH, HEIGHT), xdisplay=self.display), int)

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert self.process.poll() is None, self.process.stderr.read()
            assert time.monotonic() < deadline, "it did not happen"
            time.sleep(0.03)
        return result

    def ending(self):
        """The exit status, and what was written to stderr."""
        errors = self.process.communicate(timeout=PATIENCE)[1]
        return self.process.returncode, errors


def middle_of(picture, channel):
    """The column and row of what is red (0) or green (1), or None."""
    others = np.delete(picture, channel, axis=2).max(axis=2)
    rows, columns = np.nonzero(picture[..., channel] > others + 90)
    return (columns.mean(), rows.mean()) if len(rows) else None
