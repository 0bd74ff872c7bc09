"""Count finished items: a live bar in a terminal, and now and then a plain line in a log."""

import time

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

_LOG_EVERY = 30  # seconds


class Tally(Progress):
    def __init__(self, doing: str, total: int, console: Console) -> None:
        columns = (doing, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        super().__init__(*columns, console=console, transient=True, disable=not console.is_terminal)
        self._task = self.add_task(doing, total=total)
        self._last_logged = time.monotonic()

    def count(self) -> None:
        self.advance(self._task)
        if self.disable and time.monotonic() > self._last_logged + _LOG_EVERY:
            task = self.tasks[0]
            self.console.print(f"{task.description}: {task.completed:.0f} of {task.total}")
            self._last_logged = time.monotonic()
