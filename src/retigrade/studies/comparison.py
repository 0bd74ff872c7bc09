"""Compare arms on the same resamples of patients, so that a gain has an interval of its own."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from retigrade.datasets.example import Example
from retigrade.evaluation import metrics
from retigrade.evaluation.intervals import bootstrap
from retigrade.grades import REFERABLE_GRADE
from retigrade.models.calibration import Values
from retigrade.studies.friedman import friedman_test
from retigrade.studies.runs import CLEAN, Run

_MIN_BLOCK = 20  # photographs, for a source's kappa to mean anything


class Comparison:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.truth = np.array([example.grade for example in examples])
        self.patients = [example.owner for example in examples]
        sources = np.array([example.source for example in examples])
        parts = {str(source): sources == source for source in np.unique(sources) if source}
        self.sources = {name: part for name, part in parts.items() if part.sum() >= _MIN_BLOCK}

    def figures(self, runs: Sequence[Run], baseline: Sequence[Run]) -> dict[str, Any]:
        """Each figure is the mean over seeds. With a baseline, each has its `_gain` too."""

        def measure(weights: Values) -> metrics.Figures:
            own = self._mean(runs, weights)
            other = self._mean(baseline, weights) if baseline else {}
            return own | {f"{name}_gain": own[name] - row for name, row in other.items()}

        return bootstrap(measure, self.patients)

    def qwk_by_seed(self, runs: Sequence[Run]) -> list[float]:
        return [float(self._one(run, self._ones)["qwk"][0]) for run in runs]

    def friedman(self, runs: Mapping[str, Sequence[Run]]) -> dict[str, Any] | None:
        """Ranks arms by QWK within each source or, where there is only one, within each seed."""
        by_source = len(self.sources) > 1
        if by_source:
            means = [self._mean(seeds, self._ones) for seeds in runs.values()]
            table = np.array([[mean[f"qwk_in_{s}"][0] for s in self.sources] for mean in means])
        else:
            table = np.array([self.qwk_by_seed(seeds) for seeds in runs.values()])
        test = friedman_test(table)
        return test and {**test, "blocks_are": "sources" if by_source else "seeds"}

    @property
    def _ones(self) -> Values:
        return metrics.once_each(len(self.truth))

    def _mean(self, runs: Sequence[Run], weights: Values) -> metrics.Figures:
        each = [self._one(run, weights) for run in runs]
        return {name: np.mean([figures[name] for figures in each], axis=0) for name in each[0]}

    def _one(self, run: Run, weights: Values) -> metrics.Figures:
        grades = {name: run.grader.calibration.grades_by_score(s) for name, s in run.scores.items()}
        clean = grades.pop(CLEAN)
        figures = metrics.agreement(self.truth, clean, weights)
        ranked = metrics.ranking(self.truth >= REFERABLE_GRADE, run.scores[CLEAN], weights)
        figures["referable_roc_area"] = ranked["roc_area"]
        for source, part in self.sources.items():
            figures[f"qwk_in_{source}"] = metrics.agreement(self.truth, clean, weights * part)[
                "qwk"
            ]
        for name, distorted in grades.items():
            figures[f"qwk_under_{name}"] = metrics.agreement(self.truth, distorted, weights)["qwk"]
        return figures
