"""The optimisers as Optuna samplers."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, RandomSampler, TPESampler
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from retigrade.errors import RetigradeError
from retigrade.tuning.encoding import decode, encode
from retigrade.tuning.optimisers import OPTIMISERS, Candidate, Optimiser
from retigrade.tuning.optimisers.base import START

Space = Mapping[str, BaseDistribution]

SAMPLERS = (*OPTIMISERS, "tpe", "random")
CANDIDATE = "candidate"
"""The system attribute in which a trial keeps the move that made it."""

_RETRIED = "failed_trial"  # Optuna's attribute on a trial that repeats an interrupted one
_REDRAWS = 20
_NUDGE = 0.05


class PopulationSampler(BaseSampler):
    """Holds no state: each trial rebuilds the population from the study's storage, so that a
    search resumes, and workers share it."""

    def __init__(
        self, name: str, space: Space, *, budget: int, population: int = 6, seed: int = 0
    ) -> None:
        if name not in OPTIMISERS:
            raise RetigradeError(f"no optimiser {name!r}; there are: {', '.join(OPTIMISERS)}")
        self._kind = OPTIMISERS[name]
        self._space = dict(space)
        self._settings = (len(space), budget, population, seed)

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return self._space

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        self._raise_error_if_multi_objective(study)
        trials = study.get_trials(deepcopy=False)
        optimiser = self._rebuild(trials, study.direction)
        tried = [other.params for other in trials]
        # A child may be its parent's clone, and no trial is worth running twice.
        number = evaluation_number(trial, trials)
        for redraw in range(2 * _REDRAWS):
            candidate = optimiser.ask(number, redraw)
            # A member that has come to rest has no other move, so it is nudged.
            spread = _NUDGE * max(redraw - _REDRAWS, 0)
            nudge = np.random.default_rng([number, redraw]).normal(0, spread, len(self._space))
            point = (candidate.point + nudge).clip(-1, 1).tolist()
            values = dict(zip(self._space, map(decode, point, self._space.values()), strict=True))
            if values not in tried:
                break
        kept = asdict(candidate) | {"point": point}
        study._storage.set_trial_system_attr(trial._trial_id, CANDIDATE, kept)
        return values

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        raise RetigradeError(f"{param_name} = {param_distribution} is not in the sampler's space")

    def _rebuild(self, trials: list[FrozenTrial], direction: StudyDirection) -> Optimiser:
        optimiser = self._kind(*self._settings)
        sign = -1 if direction == StudyDirection.MAXIMIZE else 1
        for trial in trials:
            if kept := trial.system_attrs.get(CANDIDATE):
                candidate = Candidate(np.array(kept["point"]), kept["move"], kept["member"])
            elif trial.params.keys() >= self._space.keys():  # one that the user enqueued
                point = [encode(trial.params[key], part) for key, part in self._space.items()]
                candidate = Candidate(np.array(point), START, trial.number % optimiser.population)
            else:
                continue
            if trial.state == TrialState.PRUNED:
                optimiser.tell(candidate, math.inf)
            elif trial.value is not None:
                optimiser.tell(candidate, sign * trial.value)
        return optimiser


def evaluation_number(trial: FrozenTrial, trials: list[FrozenTrial]) -> int:
    """A trial that repeats an interrupted one takes its number."""
    first: int = trial.system_attrs.get(_RETRIED, trial.number)
    return first - sum(_RETRIED in other.system_attrs for other in trials[:first])


def create_sampler(
    name: str, space: Space, *, budget: int, population: int, seed: int, trial: int = 0
) -> BaseSampler:
    """Optuna's own keep their random state in memory. Seeding them for each `trial` stops a second
    worker, or a resumed one, from drawing the same points again."""
    if name in OPTIMISERS:
        return PopulationSampler(name, space, budget=budget, population=population, seed=seed)
    own_seed = int(np.random.SeedSequence([seed, trial]).generate_state(1)[0])
    return TPESampler(seed=own_seed) if name == "tpe" else RandomSampler(own_seed)
