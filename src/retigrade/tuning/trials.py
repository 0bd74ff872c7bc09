"""A trial is a short run of the training loop, in a process that may die without harm."""

import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any

import torch
from rich.console import Console

from retigrade.datasets.dataset import DataSet
from retigrade.errors import RetigradeError
from retigrade.training.loop import as_arrays
from retigrade.training.recipe import Recipe
from retigrade.training.run import Run

_VALIDATION_BUDGET = 5  # times that of a run as long, which checks several times to a trial's once


@dataclass(frozen=True)
class Outcome:
    value: float
    steps: int | None = None
    reason: str = ""
    """Why it failed."""


@dataclass(frozen=True)
class TrialBudget:
    seconds: float = 120
    steps: int | None = None

    def set_up(self, dataset: DataSet, recipe: Recipe, console: Console) -> Run:
        short = recipe.model_copy(update={"checks": 1, "steps": self.steps or recipe.steps})
        return Run(dataset, short, self.seconds, console, check_budget=_VALIDATION_BUDGET)


def run_trial(
    dataset: DataSet, recipe: Recipe, values: Mapping[str, Any], budget: TrialBudget
) -> Outcome:
    quiet = Console(quiet=True)
    try:
        run = budget.set_up(dataset, recipe.with_values(values), quiet)
        state = run.learn(None, quiet)
    except RetigradeError as error:
        return Outcome(math.inf, reason=str(error))
    except Exception as error:  # raised again on resuming, it would block the search for good
        # On a CPU, PyTorch's allocator raises a plain RuntimeError.
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or "alloc" in str(error):
            return Outcome(math.inf, reason="out of memory")
        return Outcome(math.inf, reason=f"{type(error).__name__}: {error}".splitlines()[0])
    return Outcome(run.task.error(as_arrays(state.best_outputs), run.held_out), state.step)


class TrialProcess:
    """When memory runs out the system may kill a process outright; that costs one trial."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    def run(
        self, dataset: DataSet, recipe: Recipe, values: Mapping[str, Any], budget: TrialBudget
    ) -> Outcome:
        if self._pool is None:
            spawn = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(1, spawn, initializer=_serve_parent)
            self._process_id = self._pool.submit(os.getpid).result()
        try:
            return self._pool.submit(run_trial, dataset, recipe, values, budget).result()
        except BrokenProcessPool:
            self._pool = None
            return Outcome(math.inf, reason="its process died, most likely for want of memory")

    def close(self) -> None:
        if self._pool:
            for child in multiprocessing.active_children():
                if child.pid == self._process_id:
                    child.kill()
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def _serve_parent() -> None:
    """Leave Ctrl-C to the search, and do not outlive a search that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def die_with_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()
