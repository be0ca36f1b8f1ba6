"""Fitting under a cap on memory."""

import os
from contextlib import suppress


def spare_capped_memory() -> None:
    """Arrow's allocator reserves a gigabyte at its first use, and `ulimit` counts that though it is never touched."""
    with suppress(ImportError):
        import resource

        if any(
            resource.getrlimit(cap)[0] != resource.RLIM_INFINITY for cap in (resource.RLIMIT_DATA, resource.RLIMIT_AS)
        ):
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
