"""Every figure for one set of answers, each with its interval."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from retigrade.evaluation import metrics
from retigrade.evaluation.answers import Answer
from retigrade.evaluation.intervals import bootstrap, numbered
from retigrade.evaluation.metrics import Figures, Flags, Grades
from retigrade.models.calibration import Values
from retigrade.models.manifest import Manifest

Nested = dict[tuple[str, ...], Values]


class Scorecard:
    """With `gate`, only graded photographs count, and they refer exactly as in `screen`."""

    def __init__(self, answers: Sequence[Answer], manifest: Manifest, *, gate: bool) -> None:
        self.answers = answers = [answer for answer in answers if answer.graded or not gate]
        self.class_names = names = manifest.class_names
        self.is_grading = manifest.task == "grading"
        shape = (len(answers), len(names))
        self.probabilities = np.reshape([answer.probabilities for answer in answers], shape)
        self.thresholds = np.array([manifest.youden_thresholds.get(name, 0.5) for name in names])
        if self.is_grading:
            own = [answer.prediction for answer in answers if answer.prediction]
            self.truth: Grades = np.array([answer.example.grade for answer in answers], int)
            self.predicted: Grades = np.array([prediction.grade for prediction in own], int)
            self.has, self.called = np.eye(len(names), dtype=bool)[[self.truth, self.predicted]]
            referring = [answer.finding for answer in answers] if gate else own
            self.referable: Flags = np.array([answer.referable for answer in answers], bool)
            self.referred: Flags = np.array([result.refer for result in referring], bool)
            self.p_referable: Values = np.array([result.p_referable for result in referring])
        else:
            has = [[name in (a.example.findings or ()) for name in names] for a in answers]
            self.has = np.reshape(has, shape).astype(bool)
            self.called = self.probabilities >= self.thresholds

    def headline(self, weights: Values) -> Figures:
        """For findings these are means over the findings, where the two kappas are one."""
        if self.is_grading:
            return metrics.agreement(self.truth, self.predicted, weights)
        means = self._classes(weights)
        accuracy, kappa = (means["classes", "mean", name] for name in ("accuracy", "kappa"))
        return {"accuracy": accuracy, "kappa": kappa, "qwk": kappa}

    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = {"n": len(self.answers)}
        if not self.has.any():
            return summary
        for (*parents, name), estimate in bootstrap(self._measure, self.patients).items():
            branch = summary
            for parent in parents:
                branch = branch.setdefault(parent, {})
            branch[name] = estimate
        counts = dict(zip(self.class_names, self.has.sum(axis=0).tolist(), strict=True))
        summary["class_counts"] = counts
        if self.is_grading:
            ones = metrics.once_each(len(self.answers))
            confusion = metrics.confusion_matrices(self.truth, self.predicted, ones)[0]
            summary["confusion"] = confusion.astype(int).tolist()
        return summary

    @property
    def patients(self) -> list[Hashable]:
        return [answer.example.owner for answer in self.answers]

    def _measure(self, weights: Values) -> Nested:
        nested = _under((), self.headline(weights)) | self._classes(weights)
        if self.is_grading:
            likeliest = self.probabilities.argmax(axis=1)
            nested |= _under(("argmax",), metrics.agreement(self.truth, likeliest, weights))
            nested |= self._referable(weights)
        return nested

    def _classes(self, weights: Values) -> Nested:
        """One against the rest. A class that the labels lack is left out, of the mean too."""
        by_class = {}
        for index in np.flatnonzero(self.has.any(axis=0)):
            has, probability = self.has[:, index], self.probabilities[:, index]
            youden = metrics.detection(has, probability >= self.thresholds[index], weights)
            by_class[self.class_names[index]] = {
                **metrics.detection(has, self.called[:, index], weights),
                **metrics.ranking(has, probability, weights),
                "youden_sensitivity": youden["sensitivity"],
                "youden_specificity": youden["specificity"],
            }
        present = list(by_class.values())
        by_class["mean"] = {
            name: metrics.mean_of_defined([figures[name] for figures in present])
            for name in present[0]
        }
        return {
            ("classes", label, name): row
            for label, f in by_class.items()
            for name, row in f.items()
        }

    def _referable(self, weights: Values) -> Nested:
        """An eye or a patient is as bad as the worst of their photographs."""
        levels: dict[str, Sequence[Hashable]] = {
            "photograph": range(len(self.answers)),
            "eye": [(a.example.owner, a.example.eye or a.example.path) for a in self.answers],
            "patient": self.patients,
        }
        nested: Nested = {}
        for level, keys in levels.items():
            units = numbered(keys)
            first = np.unique(units, return_index=True)[1]
            truth, called, probability = (
                _worst(values, units)
                for values in (self.referable, self.referred, self.p_referable)
            )
            figures = metrics.detection(truth, called, weights[:, first])
            figures |= metrics.ranking(truth, probability, weights[:, first])
            figures |= metrics.calibration(truth, probability, weights[:, first])
            nested |= _under(("referable", level), figures)
        return nested


def _under(parents: tuple[str, ...], figures: Figures) -> Nested:
    return {(*parents, name): row for name, row in figures.items()}


def _worst(values: Any, units: Grades) -> Any:
    worst = np.zeros(units.max() + 1, values.dtype)
    np.maximum.at(worst, units, values)
    return worst
