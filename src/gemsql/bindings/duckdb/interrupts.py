"""Makes Ctrl-C reach a running query.

Python handles signals on its main thread, which DuckDB can keep waiting for as long as one task lasts. So another
thread listens, and interrupts the main thread's connections if that thread stays where it is.
"""

from __future__ import annotations

import os
import signal
import socket
import sys
import threading
import time
import weakref
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

STUCK_SECONDS = 0.2

_connections: weakref.WeakValueDictionary[int, DuckDBPyConnection] = weakref.WeakValueDictionary()


def interrupt_on_ctrl_c(con: DuckDBPyConnection) -> None:
    if threading.current_thread() is not threading.main_thread():
        return
    _connections[id(con)] = con
    # A program that listens for signals itself keeps them.
    if (theirs := signal.set_wakeup_fd(_sender().fileno())) != -1:
        signal.set_wakeup_fd(theirs)


@cache
def _sender() -> socket.socket:
    listener, sender = socket.socketpair()
    sender.setblocking(False)
    threading.Thread(target=_listen, args=[listener], daemon=True).start()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_forget_parent)
    return sender


def _forget_parent() -> None:
    signal.set_wakeup_fd(-1)
    _connections.clear()
    _sender.cache_clear()


def _listen(listener: socket.socket) -> None:
    while signals := listener.recv(64):
        if signal.SIGINT in signals and signal.getsignal(signal.SIGINT) is signal.default_int_handler and _is_stuck():
            _interrupt_all()


def _interrupt_all() -> None:
    import duckdb

    for reference in _connections.valuerefs():
        with suppress(duckdb.ConnectionException):
            if (con := reference()) is not None:
                con.interrupt()


def _is_stuck() -> bool:
    def place() -> tuple[object, int]:
        frame = sys._current_frames().get(threading.main_thread().ident or 0)
        return frame, frame.f_lasti if frame else 0

    before = place()
    time.sleep(STUCK_SECONDS)
    return place() == before
