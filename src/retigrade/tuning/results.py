"""A search's trials, as a table, a convergence plot and the best recipe."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from optuna.study import Study
from optuna.trial import TrialState

from retigrade.evaluation.plots import new_axes, save_figure
from retigrade.reports.columns import Cell
from retigrade.reports.csv_tables import write_rows
from retigrade.reports.output_folder import adding_results
from retigrade.training.recipe import Recipe
from retigrade.tuning.samplers import CANDIDATE, evaluation_number

TRIALS_FILE = "trials.csv"
PLOT_FILE = "convergence.png"
BEST_FILE = "best.toml"

_PLOTTED_ABOVE_MEDIAN = 3  # times the median's distance from the best


@dataclass(frozen=True)
class Result:
    trial: int
    """From 1, which is the recipe as it stands."""
    value: float
    """Infinite if the trial failed."""
    settings: dict[str, Any]
    move: str
    steps: int | None
    seconds: float
    reason: str


def finished_trials(study: Study) -> list[Result]:
    trials = study.get_trials(deepcopy=False)
    results = [
        Result(
            trial=evaluation_number(trial, trials) + 1,
            value=trial.values[0],
            settings=trial.params,
            move=trial.system_attrs.get(CANDIDATE, {}).get("move", ""),
            steps=trial.user_attrs["steps"],
            seconds=round(trial.duration.total_seconds(), 1),
            reason=trial.user_attrs["reason"],
        )
        for trial in trials
        if trial.state == TrialState.COMPLETE and trial.duration is not None
    ]
    return sorted(results, key=lambda result: result.trial)


def best_of(results: list[Result]) -> Result | None:
    succeeded = (result for result in results if math.isfinite(result.value))
    return min(succeeded, key=lambda result: result.value, default=None)


def write_results(results: list[Result], recipe: Recipe, folder: Path) -> None:
    with adding_results(folder, (TRIALS_FILE, PLOT_FILE, BEST_FILE), "tune") as staging:
        if results:
            write_rows(staging / TRIALS_FILE, (_row(result, recipe) for result in results))
        if best := best_of(results):
            tuned = recipe.with_values(best.settings)
            (staging / BEST_FILE).write_text(tuned.to_toml(), "utf-8")
            _plot(results, best, staging / PLOT_FILE)


def _row(result: Result, recipe: Recipe) -> dict[str, Cell]:
    return {
        "trial": result.trial,
        "value": result.value,
        **{key: result.settings[key] for key in recipe.search},
        "move": result.move,
        "steps_taken": result.steps,
        "seconds": result.seconds,
        "failure": result.reason,
    }


def _plot(results: list[Result], best: Result, path: Path) -> None:
    trials, values = np.array([(result.trial, result.value) for result in results]).T
    finite = np.isfinite(values)
    # One wild trial must not flatten the rest.
    reach = _PLOTTED_ABOVE_MEDIAN * (np.median(values[finite]) - best.value)
    ceiling = min(values[finite].max(), best.value + reach)
    axes = new_axes("Convergence", "Trial", "Validation error", size=(7, 4.2))
    for shown, marker, colour, label in (
        (values <= ceiling, "o", "grey", "a trial"),
        (finite & (values > ceiling), "^", "grey", "off the scale"),
        (~finite, "x", "C3", "failed"),
    ):
        if shown.any():
            heights = np.minimum(values[shown], ceiling)
            axes.plot(trials[shown], heights, marker, color=colour, markersize=4, label=label)
    lowest = np.minimum(np.minimum.accumulate(values), ceiling)
    axes.step(trials, lowest, where="post", color="C0", label="best so far")
    if results[0].trial == 1 and values[0] <= ceiling:
        axes.axhline(values[0], color="k", linestyle=":", linewidth=1, label="untuned")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    save_figure(axes, path)
