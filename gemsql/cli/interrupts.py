"""Makes Ctrl-C reach a running query."""

from __future__ import annotations

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@contextmanager
def interruptible(con: DuckDBPyConnection) -> Iterator[None]:
    """DuckDB looks for signals only between tasks, and one task can last minutes. So another thread listens."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    listener, sender = socket.socketpair()
    sender.setblocking(False)

    def listen() -> None:
        with listener:
            while signals := listener.recv(64):
                if signal.SIGINT in signals:
                    con.interrupt()

    thread = threading.Thread(target=listen, daemon=True)
    thread.start()
    previous = signal.set_wakeup_fd(sender.fileno())
    try:
        yield
    finally:
        signal.set_wakeup_fd(previous)
        sender.close()
        thread.join()
