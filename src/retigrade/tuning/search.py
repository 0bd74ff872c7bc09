"""Search a recipe's space. The same call resumes a killed search, or joins a running one."""

import math
import time
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

import optuna
from optuna.study import Study
from optuna.trial import Trial, TrialState
from rich.console import Console

from retigrade.datasets.dataset import DataSet
from retigrade.errors import RetigradeError
from retigrade.models.manifest import checksum
from retigrade.training.recipe import Recipe
from retigrade.tuning.results import Result, best_of, finished_trials, write_results
from retigrade.tuning.samplers import SAMPLERS, create_sampler, evaluation_number
from retigrade.tuning.space import own_values, search_space, suggest
from retigrade.tuning.storage import folder_lock, open_study, run_again
from retigrade.tuning.trials import TrialBudget, TrialProcess


@dataclass(frozen=True)
class Limits:
    """A search stops at the first that it meets."""

    trials: int = 60
    seconds: float | None = None
    """For this call. No trial is begun that would end after it, unless it is the first."""
    patience: int | None = None
    """Trials in a row without a better value."""
    target: float | None = None

    def reached(self, results: list[Result], spent: float, next_trial: float) -> str:
        best = best_of(results)
        if best and self.target is not None and best.value <= self.target:
            return "the target"
        if len(results) >= self.trials:
            return "the trial count"
        if best and self.patience and len(results) - 1 - results.index(best) >= self.patience:
            return "a plateau"
        if self.seconds and results and spent + next_trial > self.seconds:
            return "the time limit"
        return ""


@dataclass(frozen=True)
class Search:
    dataset: DataSet
    recipe: Recipe
    optimiser: str = "cop"
    population: int = 6
    seed: int = 0
    budget: TrialBudget = TrialBudget()  # noqa: RUF009 (it is frozen)
    limits: Limits = Limits()

    def run(
        self, folder: Path, *, storage: str | None = None, console: Console | None = None
    ) -> list[Result]:
        """Gives every finished trial, whichever worker ran it."""
        console = console or Console(quiet=True)
        if self.optimiser not in SAMPLERS:
            raise RetigradeError(f"no optimiser {self.optimiser!r}; give {', '.join(SAMPLERS)}")
        if folder.is_file():
            raise RetigradeError(f"{folder} is a file; the results need a folder")
        started = time.monotonic()
        with closing(_Worker(self, folder, storage, console)) as worker:
            while True:
                results = worker.publish()
                spent = time.monotonic() - started
                longest = max((result.seconds for result in results), default=0)
                if limit := self.limits.reached(results, spent, longest):
                    console.print(f"Stopped at {limit}.")
                    break
                worker.take_turn()
        if not best_of(results):
            raise RetigradeError(f"every trial failed; the last: {results[-1].reason}")
        return results

    def identity(self) -> dict[str, object]:
        """What makes trials comparable. It names no path, so machines may keep data anywhere."""
        recipe = self.recipe.model_dump(exclude_defaults=True)
        return {
            "recipe": checksum(repr((recipe, self.recipe.search)).encode()),
            "data set": checksum(repr(self.dataset.labels("train", "val")).encode()),
            "optimiser": self.optimiser,
            "population": self.population,
            "seed": self.seed,
            "trial length": asdict(self.budget),
        }


class _Worker:
    def __init__(self, search: Search, folder: Path, storage: str | None, console: Console) -> None:
        self.search, self.folder, self.console = search, folder, console
        self.space = search_space(search.recipe)
        # Bad labels or a failed download must stop the search, not be recorded against a trial.
        search.budget.set_up(search.dataset, search.recipe, console)
        folder.mkdir(parents=True, exist_ok=True)
        self.study = open_study(folder, storage, search.identity(), own_values(search.recipe))
        self.process = TrialProcess()
        self._published: int | None = None

    def publish(self) -> list[Result]:
        with folder_lock(self.folder):
            results = finished_trials(self.study)
            if len(results) != self._published:
                write_results(results, self.search.recipe, self.folder)
        self._published = len(results)
        return results

    def take_turn(self) -> None:
        """Run a trial or, if the last ones are with other workers, wait to see them finish."""
        optuna.storages.fail_stale_trials(self.study)
        if _count(self.study, TrialState.RUNNING, TrialState.COMPLETE) < self.search.limits.trials:
            self.study.optimize(self._objective, n_trials=1)
        else:
            time.sleep(1)

    def close(self) -> None:
        self.process.close()

    def _objective(self, trial: Trial) -> float:
        search, trials = self.search, self.study.get_trials(deepcopy=False)
        number = evaluation_number(trials[trial.number], trials)
        self.study.sampler = create_sampler(
            search.optimiser,
            self.space,
            budget=search.limits.trials,
            population=search.population,
            seed=search.seed,
            trial=number,
        )
        try:
            values = {key: suggest(trial, key, part) for key, part in self.space.items()}
            outcome = self.process.run(search.dataset, search.recipe, values, search.budget)
        except BaseException:  # such as Ctrl-C
            run_again(self.study, self.study.trials[trial.number])
            raise
        trial.set_user_attr("steps", outcome.steps)
        trial.set_user_attr("reason", outcome.reason)
        told = f"{outcome.value:.4f}" if math.isfinite(outcome.value) else outcome.reason
        self.console.print(f"Trial {number + 1} of {search.limits.trials}: {told}")
        return outcome.value


def _count(study: Study, *states: TrialState) -> int:
    return len(study.get_trials(deepcopy=False, states=states))
