"""Count finished items: a live bar in a terminal, and now and then a plain line in a log."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

Item = TypeVar("Item")

_LOG_EVERY = 30  # seconds


def tallied(
    items: Iterable[Item], doing: str, total: int, console: Console | None
) -> Iterator[Item]:
    if console and console.is_terminal:
        columns = (doing, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        with Progress(*columns, console=console, transient=True) as progress:
            yield from progress.track(items, total)
        return
    last_logged = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if console and time.monotonic() > last_logged + _LOG_EVERY:
            console.print(f"{doing}: {done:,} of {total:,}")
            last_logged = time.monotonic()
