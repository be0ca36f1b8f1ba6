"""Work on a thread of its own, so that whoever waits for it can be interrupted."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import Any

TURN_SECONDS = 0.2
PAUSED_SECONDS = 1.0

_thread = threading.local()


class Background:
    """The work pauses at its next `checkpoint` while nobody waits, and ends there once nothing refers to this."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self._future: Future[Any] = Future()
        self._awaited = threading.Event()
        threading.Thread(target=_run, args=[work, self._future, self._awaited], daemon=True).start()
        weakref.finalize(self, _cancel, self._future, self._awaited)

    def wait(self) -> bool:
        """Waits one short turn, and says whether the work has ended."""
        self._awaited.set()
        try:
            return bool(wait([self._future], TURN_SECONDS).done)
        finally:
            self._awaited.clear()

    def result(self) -> Any:
        return self._future.result()


def checkpoint() -> None:
    if awaited := getattr(_thread, "awaited", None):
        if not awaited.wait(PAUSED_SECONDS):
            for hide in _thread.on_pause:
                hide()
            awaited.wait()
        if _thread.future.cancelled():
            raise CancelledError


def on_pause(hide: Callable[[], None]) -> None:
    """Calls `hide` whenever this thread's work is left waiting: nothing else tells it that its query was stopped."""
    getattr(_thread, "on_pause", []).append(hide)


def _run(work: Callable[[], Any], future: Future[Any], awaited: threading.Event) -> None:
    _thread.awaited, _thread.future, _thread.on_pause = awaited, future, []
    try:
        result = work()
    except BaseException as error:
        if future.set_running_or_notify_cancel():
            future.set_exception(error)
    else:
        if future.set_running_or_notify_cancel():
            future.set_result(result)


def _cancel(future: Future[Any], awaited: threading.Event) -> None:
    future.cancel()
    awaited.set()
