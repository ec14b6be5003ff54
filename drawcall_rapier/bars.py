"""The command's progress bars. They show only on a terminal, and only for what takes a while."""

import sys
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from drawcall_physics import progress
from drawcall_physics.errors import printable

_DELAY = 0.5  # s; what is over by then shows no bar
_REFRESH = 0.1  # s


def steps(count: int) -> Iterable[int]:
    """The numbers of a run's steps."""
    if not _has_terminal():
        return range(count)
    from tqdm import tqdm

    return tqdm(range(count), unit="step", delay=_DELAY, leave=False)


def write(line: str) -> None:
    """One line on standard error, clear of any bar."""
    if _has_terminal():
        from tqdm import tqdm

        tqdm.write(line, file=sys.stderr)
    else:
        print(line, file=sys.stderr)


@contextmanager
def loading(file: Path) -> Iterator[None]:
    """Show how far the reading of a file is, and then the decomposing of its meshes."""
    if not _has_terminal():
        yield
        return
    bar = _LoadingBar(file)
    token = progress.listener.set(bar.advance)
    bar.start()
    try:
        yield
    finally:
        progress.listener.reset(token)
        bar.finished.set()
        bar.join()


def _has_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


class _LoadingBar(threading.Thread):
    """It has a thread, so that its clock runs through a long call that reports nothing."""

    def __init__(self, file: Path) -> None:
        from tqdm import tqdm

        super().__init__(daemon=True)
        self.finished = threading.Event()
        self._tqdm, self._name, self._size = tqdm, printable(file.name), file.stat().st_size
        self._begun = time.time()
        self._work: progress.Work | None = None
        self._done = Counter[progress.Work | None]()

    def advance(self, work: progress.Work, amount: int) -> None:
        self._done[work] += amount
        self._work = work

    def run(self) -> None:
        self.finished.wait(_DELAY)
        while not self.finished.is_set():
            work = self._work
            with self._tqdm(initial=self._done[work], leave=False, **self._look(work)) as bar:
                bar.start_t = self._begun
                while not self.finished.wait(_REFRESH) and self._work == work:
                    bar.n = min(self._done[work], self._size)
                    bar.refresh()

    def _look(self, work: progress.Work | None) -> dict[str, Any]:
        if work == "bytes read":
            layout = "{l_bar}{bar}| [{elapsed}]"
            return {"desc": f"Reading {self._name}", "total": self._size, "bar_format": layout}
        if work == "meshes decomposed":
            layout = "{desc}: {n} done [{elapsed}]"
            return {"desc": f"Decomposing the meshes of {self._name}", "bar_format": layout}
        return {"desc": f"Loading {self._name}", "bar_format": "{desc} [{elapsed}]"}
