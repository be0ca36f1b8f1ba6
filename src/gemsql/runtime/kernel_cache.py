"""Keeps compiled kernels on disk for exactly as long as their code, callees and constants stay the same.

Numba's own cache watches only the kernel's file, so it serves stale callees, and it fails where nothing is writable.
"""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, cast

import numpy as np
from numba.core import types
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys


class KernelCache(NullCache):
    """Opened at the kernel's first call, when all its callees are defined."""

    def __init__(self, kernel: Dispatcher) -> None:
        self._kernel = kernel

    @cached_property
    def _disk(self) -> Any:
        try:
            return _DiskCache(self._kernel)
        except RuntimeError:
            # No folder is writable, so each process compiles for itself.
            return NullCache()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            return self._disk.load_overload(sig, target_context)

    def save_overload(self, sig: Any, cres: Any) -> None:
        with suppress(OSError):
            self._disk.save_overload(sig, cres)


class _DiskCache(FunctionCache):
    def __init__(self, kernel: Dispatcher) -> None:
        super().__init__(kernel.py_func)
        stamp = hashlib.sha256(repr([sys.version, *_parts(kernel, (), set())]).encode()).hexdigest()[:16]
        self._prefix = f"{Path(kernel.py_func.__code__.co_filename).stem}.{kernel.py_func.__name__}-"
        self._current = self._prefix + stamp
        self._cache_file = IndexDataCacheFile(self.cache_path, self._current, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first import all that it needs to compile, which takes half a second.

        Code that is already compiled needs only the symbols of its runtime, and those that importing `hashing` adds.
        """
        rtsys.initialize(target_context)
        import_module("numba.cpython.hashing")
        return self._load_overload(sig, target_context)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return repr([*map(_described, getattr(sig, "args", sig))]), codegen.magic_tuple()

    def save_overload(self, sig: Any, data: Any) -> None:
        super().save_overload(sig, data)
        for file in Path(self.cache_path).glob(f"{self._prefix}*.nb[ci]"):
            if not file.name.startswith(self._current):
                file.unlink(missing_ok=True)


def _described(kind: Any) -> Any:
    """An argument's type. Numba's name for a named tuple leaves out its fields."""
    if isinstance(kind, types.BaseTuple):
        return [*_parts(getattr(kind, "instance_class", tuple), (), set()), *map(_described, cast(Any, kind))]
    return str(kind)


def _parts(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
    """All that compiling freezes of `value`. `names` are the globals and attributes that its user mentions."""
    match value:
        case Dispatcher() if value not in seen:
            seen.add(value)
            function, names = value.py_func, _names(value.py_func.__code__)
            yield function.__module__, sorted(value.targetoptions.items())
            closure = tuple(cell.cell_contents for cell in function.__closure__ or ())
            used = tuple(function.__globals__.get(name) for name in names)
            yield from _parts((function.__code__, function.__defaults__, closure, used), names, seen)
        case ModuleType() if (value, names) not in seen:
            seen.add((value, names))
            yield value.__name__
            # A library's attributes come and go as its parts are imported.
            if value.__name__.partition(".")[0] not in ("numpy", "numba"):
                yield from _parts(tuple(map(vars(value).get, names)), names, seen)
        case CodeType():
            yield value.co_code, value.co_names, value.co_varnames
            yield from _parts(value.co_consts, names, seen)
        case tuple():
            yield len(value), getattr(value, "_fields", None)
            for item in value:
                yield from _parts(item, names, seen)
        case np.ndarray():
            yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        case frozenset():
            yield sorted(map(repr, value))
        case int() | float() | complex() | str() | bytes() | slice() | np.generic() | np.dtype() | types.Type():
            yield value
        case _:
            yield [getattr(value, name, None) for name in ("__module__", "__name__", "_fields", "_field_defaults")]


def _names(code: CodeType) -> tuple[str, ...]:
    return sum((_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)), code.co_names)
