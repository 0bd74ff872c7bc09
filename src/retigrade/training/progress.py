"""Tell the user how a run is going: a live bar in a terminal, plain lines in a log."""

from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from retigrade.training.loop import RunState

_LOG_EVERY = 60  # seconds


class TrainingProgress(Progress):
    def __init__(self, console: Console, merit_name: str) -> None:
        super().__init__(
            "Training",
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.description}"),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        self._task = self.add_task("", total=1)
        self._merit_name = merit_name
        self._checks_shown = 0
        self._next_log = 0.0

    def __call__(self, state: RunState) -> None:
        left = timedelta(seconds=round(state.seconds * (1 / state.progress - 1)))
        status = f"step {state.step}, loss {state.loss:.3f}"
        if state.seconds > 1:
            status += f", {left} left"
        self.update(self._task, completed=state.progress, description=status)
        if self.disable and state.seconds >= self._next_log:
            self.console.print(f"Training {state.progress:.0%}: {status}")
            self._next_log = state.seconds + _LOG_EVERY
        for check in state.history[self._checks_shown :]:
            self.console.print(
                f"Validation at step {check['step']}: "
                f"{self._merit_name} {check['merit']:.3f}, loss {check['validation_loss']:.3f}"
            )
        self._checks_shown = len(state.history)
