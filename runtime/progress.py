"""Progress by callback: stages announce it, and whoever listens decides what to show."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send progress to `listener(stage, done, total)`; None silences an inner computation."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def announce(stage: str, done: int = 0, total: int | None = None) -> None:
    """Tell the listener, if there is one, how far `stage` has come."""
    if listener := _listener.get():
        listener(stage, done, total)
