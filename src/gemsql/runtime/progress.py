"""Progress and notices on stderr. Bars appear only on a terminal; elsewhere a long job names each stage."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from gemsql.runtime.background import on_pause

# A job that ends sooner than this shows no bar, and never pays for importing rich.
QUIET_SECONDS = 0.5
# In a log, a job says nothing of its stages until it has run this long.
LOGGED_SECONDS = 30.0

_thread = threading.local()


def notice(message: str) -> None:
    print(f"gemsql: {message}", file=sys.stderr, flush=True)


class _Bar:
    def __init__(self, description: str) -> None:
        self.description, self.follows_chunks = description, False
        self.started, self._shown, self._rich = time.monotonic(), ExitStack(), None

    def show(self, done: int, total: int | None) -> None:
        if self._rich is None and time.monotonic() - self.started > QUIET_SECONDS and sys.stderr.isatty():
            self._rich = self._shown.enter_context(_rich_bar())
        if self._rich is not None:
            self._rich.update(self._rich.task_ids[0], description=self.description, completed=done, total=total)

    def hide(self) -> None:
        self._rich = None
        self._shown.close()


@contextmanager
def job(description: str) -> Iterator[_Bar]:
    """One bar for all that this thread does meanwhile."""
    if (bar := getattr(_thread, "bar", None)) is not None:
        yield bar
        return
    bar = _thread.bar = _Bar(description)
    on_pause(bar.hide)
    try:
        yield bar
    finally:
        bar.hide()
        _thread.bar = None


def stage(description: str, follows_chunks: bool = True) -> None:
    """Names what this thread's job does next, if it has one."""
    if (bar := getattr(_thread, "bar", None)) is not None:
        bar.description, bar.follows_chunks = description, follows_chunks
        bar.show(0, 1)
        if (seconds := time.monotonic() - bar.started) > LOGGED_SECONDS and not sys.stderr.isatty():
            notice(f"{description}, after {seconds:.0f} s.")


def chunk_done(done: int, total: int) -> None:
    if (bar := getattr(_thread, "bar", None)) is not None and bar.follows_chunks:
        bar.show(done, total)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """A stage that counts its own steps. Yields `advance(steps)`."""
    done = 0
    with job(description) as bar:
        stage(description, follows_chunks=False)

        def advance(steps: int) -> None:
            nonlocal done
            done += steps
            bar.show(done, total)

        yield advance


def _rich_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    bar = Progress(*columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task("")
    return bar
