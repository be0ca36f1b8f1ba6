"""Progress and notices on stderr. Bars appear only on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from gemsql.runtime.background import on_pause

# A job that ends sooner than this shows no bar, and never pays for importing rich.
QUIET_SECONDS = 0.5


def notice(message: str) -> None:
    print(f"gemsql: {message}", file=sys.stderr, flush=True)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields `advance(steps)`."""
    started, done = time.monotonic(), 0
    show: Callable[[int], None] | None = None
    with ExitStack() as stack:

        def advance(steps: int) -> None:
            nonlocal done, show
            done += steps
            if show is None and time.monotonic() - started > QUIET_SECONDS and sys.stderr.isatty():
                show = _open_bar(stack, description, total)
            if show is not None:
                show(done)

        def hide() -> None:
            nonlocal show
            show = None
            stack.close()

        on_pause(hide)
        yield advance


def _open_bar(stack: ExitStack, description: str, total: int) -> Callable[[int], None]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True, redirect_stdout=False))
    task = bar.add_task(escape(description), total=total)
    return lambda done: bar.update(task, completed=done)
