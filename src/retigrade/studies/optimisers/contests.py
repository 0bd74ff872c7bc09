"""Give every optimiser the same problems, seeds and number of evaluations."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, FloatDistribution
from rich.console import Console

from retigrade.jobs.progress import tallied
from retigrade.reports.output_folder import replacing_results
from retigrade.studies.optimisers.functions import FUNCTIONS, Function, shifted
from retigrade.studies.optimisers.results import write_results
from retigrade.studies.optimisers.standings import Contest
from retigrade.studies.results import RESULT_FILES
from retigrade.tuning.optimisers import OPTIMISERS
from retigrade.tuning.optimisers.base import Point
from retigrade.tuning.samplers import SAMPLERS, create_sampler

if TYPE_CHECKING:
    from retigrade.tuning.search import Search

_DIMENSIONS = 10
_BUDGETS = (60, 3000)
_SHORT = 200  # evaluations. Beyond it a population is larger, and TPE, which slows, is left out.
_POPULATIONS = (6, 20)


def compare_on_functions(
    folder: Path, seeds: int = 30, evaluations: int | None = None, console: Console | None = None
) -> dict[str, Any]:
    with replacing_results(folder, RESULT_FILES) as staging:
        budgets = (evaluations,) if evaluations else _BUDGETS
        contests = [_on_functions(budget, seeds, console) for budget in budgets]
        about = f"{len(FUNCTIONS)} shifted test functions in {_DIMENSIONS} dimensions"
        return write_results(contests, about, staging)


def compare_on_recipe(
    search: "Search", folder: Path, seeds: int = 3, console: Console | None = None
) -> dict[str, Any]:
    """Each search is kept under `searches/`, so that the same call goes on after a kill."""
    console = console or Console(quiet=True)
    budget = search.limits.trials
    with replacing_results(folder, RESULT_FILES) as staging:
        values = np.empty((len(SAMPLERS), 1, seeds, budget))
        for seed, (row, name) in product(range(seeds), enumerate(SAMPLERS)):
            console.print(f"{name}, seed {seed}", style="bold")
            own = replace(search, optimiser=name, seed=seed)
            results = own.run(folder / "searches" / f"{name}-seed{seed}", console=console)
            values[row, 0, seed] = [result.value for result in results[:budget]]
        problem = search.recipe.network.name
        contest = Contest(SAMPLERS, (problem,), search.population, values, floor=values.min())
        return write_results([contest], f"Validation error of a {problem} recipe", staging)


def _on_functions(budget: int, seeds: int, console: Console | None) -> Contest:
    names = tuple(name for name in SAMPLERS if name != "tpe" or budget <= _SHORT)
    population = _POPULATIONS[budget > _SHORT]
    runs = list(product(names, FUNCTIONS, range(seeds)))
    searches = (
        _minimise(name, shifted(function, _DIMENSIONS, seed), budget, population, seed)
        for name, function, seed in runs
    )
    values = np.array(list(tallied(searches, f"{budget:,} evaluations", len(runs), console)))
    shape = (len(names), len(FUNCTIONS), seeds, budget)
    return Contest(names, tuple(FUNCTIONS), population, values.reshape(shape), floor=0.0)


def _minimise(name: str, function: Function, budget: int, population: int, seed: int) -> Point:
    if name in OPTIMISERS:
        return OPTIMISERS[name](_DIMENSIONS, budget, population, seed).minimise(function)
    if name == "random":  # needs none of Optuna's bookkeeping
        points = np.random.default_rng([seed, 0]).uniform(-1, 1, (budget, _DIMENSIONS))
        return np.array([function(point) for point in points])
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space: dict[str, BaseDistribution] = {
        f"x{axis}": FloatDistribution(-1, 1) for axis in range(_DIMENSIONS)
    }
    sampler = create_sampler(name, space, budget=budget, population=population, seed=seed)
    study = optuna.create_study(sampler=sampler)
    for _ in range(budget):
        trial = study.ask(space)
        study.tell(trial, function(np.array([trial.params[axis] for axis in space])))
    return np.array([trial.value for trial in study.trials])
