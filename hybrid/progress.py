"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 1.0
"""Work that ends sooner shows nothing."""
LOG_SECONDS = 5.0
"""The time between lines where standard error is a file or a pipe."""

Watcher = Callable[[str, float, float | None], None]
"""Takes a stage's description, the amount done and the total. It stops the work by raising."""
_WATCHER: ContextVar[Watcher] = ContextVar("watcher", default=lambda *_: None)


@contextmanager
def watched(watcher: Watcher) -> Iterator[None]:
    """Tell `watcher` of all progress that this thread makes meanwhile."""
    token = _WATCHER.set(watcher)
    try:
        yield
    finally:
        _WATCHER.reset(token)


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount done so far, and show it as a bar or as lines."""
    due = time.monotonic() + QUIET_SECONDS
    draw: Callable[[float], None] | None = None
    watcher = _WATCHER.get()
    watcher(description, 0, total)

    with ExitStack() as stack:

        def update(done: float) -> None:
            nonlocal due, draw
            watcher(description, done, total)
            if time.monotonic() < due:
                return
            if sys.stderr.isatty():
                draw = draw or stack.enter_context(_bar(description, total))
                draw(done)
            else:
                share = f"{done / total:.0%}" if total else f"{done:g}"
                print(f"{description}: {share}", file=sys.stderr, flush=True)
                due = time.monotonic() + LOG_SECONDS

        yield update


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, showing how many have been dealt with."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    with progress(description, total) as update:
        for done, item in enumerate(items, 1):
            yield item
            update(done)


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda done: bar.update(task, completed=done)
