"""Vectors that were computed before, by a hash of their text, in a file that only its owner can read."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import batched
from pathlib import Path

# The oldest give way beyond this many, which take about a gigabyte.
MOST_VECTORS = 2_000_000
_KEYS_AT_ONCE = 10_000


def cached_vectors(keys: Sequence[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    with suppress(OSError, sqlite3.Error), _opened() as cache:
        for some in batched(keys, _KEYS_AT_ONCE, strict=False):
            found.update(
                cache.execute(f"SELECT key, vector FROM vectors WHERE key IN ({','.join('?' * len(some))})", some)
            )
    return found


def cache_vectors(vectors: Mapping[bytes, bytes]) -> None:
    """Where nothing can be written, they are computed again next time."""
    with suppress(OSError, sqlite3.Error), _opened() as cache:
        cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())
        cache.execute("DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [MOST_VECTORS])


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    folder = Path(HF_ASSETS_CACHE, "gemsql", "vectors")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "vectors.sqlite")) as cache, cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB)")
        yield cache
