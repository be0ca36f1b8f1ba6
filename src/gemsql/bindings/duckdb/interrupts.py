"""Makes Ctrl-C reach a running query.

Python handles a signal on its main thread, which DuckDB can keep waiting for as long as a table function lasts, and
`asyncio.run` only takes note of the first one. But the signal itself is written to a socket at once. A query counts
the presses when it starts and as it goes, so one that came before it cannot stop it.
"""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from duckdb import DuckDBPyConnection

WATCH_SECONDS = 0.2

# A signal's handler can run while its own thread holds this.
_lock = threading.RLock()
_presses = 0


class CtrlC:
    def __init__(self, is_heeded: bool) -> None:
        self._before = _count_presses() if is_heeded else None

    def check(self) -> None:
        if self._before is not None and _count_presses() > self._before and _means_stop():
            raise KeyboardInterrupt


@contextmanager
def stopping_any_query(con: DuckDBPyConnection) -> Iterator[None]:
    """Also stops a query that calls none of our functions. It takes over the signal, so it is not for a library."""
    if threading.current_thread() is not threading.main_thread() or not _means_stop():
        yield
        return
    ended, handled = threading.Event(), _count_presses()

    def handle(*_: object) -> None:
        nonlocal handled
        handled = _count_presses()
        # DuckDB stops waiting for a query at KeyboardInterrupt, but lets its running task finish.
        con.interrupt()
        raise KeyboardInterrupt

    def watch() -> None:
        # While a press is unhandled, the main thread is still in the query that it was meant for.
        while not ended.wait(WATCH_SECONDS):
            if _count_presses() > handled:
                con.interrupt()

    previous, watcher = signal.signal(signal.SIGINT, handle), threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
        signal.signal(signal.SIGINT, previous)


def listen_for_ctrl_c() -> None:
    if threading.current_thread() is not threading.main_thread():
        return
    ours = _sockets()[1].fileno()
    # A program that listens for signals itself keeps them.
    if (theirs := signal.set_wakeup_fd(ours, warn_on_full_buffer=False)) not in (-1, ours):
        signal.set_wakeup_fd(theirs)


@cache
def _sockets() -> tuple[socket.socket, socket.socket]:
    listener, sender = socket.socketpair()
    listener.setblocking(False)
    sender.setblocking(False)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_forget_parent)
    return listener, sender


def _forget_parent() -> None:
    signal.set_wakeup_fd(-1)
    _sockets.cache_clear()


def _count_presses() -> int:
    global _presses
    with _lock, suppress(BlockingIOError):
        while signals := _sockets()[0].recv(4096):
            _presses += signals.count(signal.SIGINT)
    return _presses


def _means_stop() -> bool:
    """A program with a handler of its own decides for itself."""
    handler = signal.getsignal(signal.SIGINT)
    owner = getattr(getattr(handler, "func", handler), "__module__", None)
    return handler is signal.default_int_handler or owner in ("asyncio.runners", __name__)
