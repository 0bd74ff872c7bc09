"""Count finished items: a live bar in a terminal, and now and then a plain line in a log."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

Item = TypeVar("Item")

_LOG_EVERY = 30  # seconds


@contextmanager
def tally(doing: str, total: int, console: Console | None) -> Iterator[Callable[[], None]]:
    """Gives what to call after each item."""
    if console and console.is_terminal:
        columns = (doing, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        with Progress(*columns, console=console, transient=True) as progress:
            task = progress.add_task(doing, total=total)
            yield lambda: progress.advance(task)
        return
    numbers, last_logged = count(1), time.monotonic()

    def advance() -> None:
        nonlocal last_logged
        done = next(numbers)
        if console and time.monotonic() > last_logged + _LOG_EVERY:
            console.print(f"{doing}: {done:,} of {total:,}")
            last_logged = time.monotonic()

    yield advance


def tallied(
    items: Iterable[Item], doing: str, total: int, console: Console | None
) -> Iterator[Item]:
    with tally(doing, total, console) as advance:
        for item in items:
            yield item
            advance()
