"""Imports that wait until they are needed, so that connecting stays quick."""

import threading
from functools import cache
from importlib import import_module
from typing import Any

from gemsql.runtime.background import Background

# Two threads that enter one package through different modules can each wait for the other.
_lock = threading.Lock()


@cache
def late(module: str, name: str) -> Any:
    def load() -> Any:
        with _lock:
            return getattr(import_module(module), name)

    # Ctrl-C lands on the main thread, where it would leave an import half done for good.
    return Background(load).result()
