"""Makes Ctrl-C reach a running query.

Python handles a signal on its main thread, which DuckDB can keep waiting for as long as a table function lasts, and
`asyncio.run` only takes note of the first one. But the signal itself is written to a socket at once. A query counts
the presses when it starts and as it goes, so one that came before it cannot stop it.
"""

import os
import signal
import socket
import threading
from contextlib import suppress
from functools import cache

_lock = threading.Lock()
_presses = 0


class CtrlC:
    def __init__(self, is_heeded: bool) -> None:
        self._before = _count_presses() if is_heeded else None

    def check(self) -> None:
        if self._before is not None and _count_presses() > self._before and _means_stop():
            raise KeyboardInterrupt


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
    owner = getattr(getattr(handler, "func", None), "__module__", None)
    return handler is signal.default_int_handler or owner == "asyncio.runners"
