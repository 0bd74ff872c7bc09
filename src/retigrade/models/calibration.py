"""Turn a network's raw outputs into a score, a grade and probabilities."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from retigrade.grades import GRADE_COUNT, REFERABLE_GRADE
from retigrade.models.gate import Gate
from retigrade.settings import Settings

TaskName = Literal["grading", "findings", "masks"]
Values = NDArray[np.floating[Any]]
RawOutputs = Mapping[str, Values]
"""A network's outputs by name, with the photographs along the first axis."""


class Logistic(Settings):
    slope: float
    intercept: float

    def probability(self, values: Values) -> Values:
        return sigmoid(self.slope * values + self.intercept)


class Detector(Logistic):
    """For an output that refers by itself."""

    threshold: float
    """The probability from which it does."""


class Calibration(Settings):
    """Fitted on validation data, and stored with the weights."""

    cut_points: tuple[float, float, float, float]
    """The scores at which grades 1 to 4 begin."""
    referable: Logistic
    """From the score to the probability of grade 2 or worse."""
    dme: Logistic | None = None
    """From the `dme` output to a probability; None if the labels could not teach it."""
    dme_threshold: float = 0.5
    # Left out where they are None, so that they do not change the title of a model without them.
    other: Detector | None = Field(default=None, exclude_if=lambda value: value is None)
    gate: Gate | None = Field(default=None, exclude_if=lambda value: value is None)
    proliferative_from: float | None = Field(default=None, exclude_if=lambda value: value is None)
    """The probability of grade 4 from which a referable photograph gets it, whatever its score."""

    @field_validator("cut_points")
    @classmethod
    def _rising(cls, cut_points: tuple[float, ...]) -> tuple[float, ...]:
        if any(low > high for low, high in pairwise(cut_points)):
            raise ValueError("must not fall")
        return cut_points

    def grades(self, outputs: RawOutputs) -> NDArray[np.intp]:
        """New vessels can come with few other lesions, and so with a middling score."""
        grades = self.grades_by_score(severity(outputs))
        if self.proliferative_from is not None:
            likely = class_probabilities(outputs, "grading")[:, -1] >= self.proliferative_from
            grades[likely & (grades >= REFERABLE_GRADE)] = GRADE_COUNT - 1
        return grades

    def grades_by_score(self, scores: Values) -> NDArray[np.intp]:
        return np.searchsorted(self.cut_points, scores, side="right")


class MaskThreshold(Settings):
    """As logits. Regions reach out to `edge`, but only in a photograph that reaches `peak`."""

    edge: float
    peak: float


def class_probabilities(outputs: RawOutputs, task: TaskName) -> Values:
    """Grades exclude each other; findings do not."""
    logits = outputs["logits"].astype(np.float64)
    if task == "findings":
        return sigmoid(logits)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def severity(outputs: RawOutputs) -> Values:
    """The mean of the regressed grade and the grade that the class probabilities expect.

    Regression alone shies away from grade 4.
    """
    expected = class_probabilities(outputs, "grading") @ np.arange(GRADE_COUNT)
    return np.asarray(np.clip((outputs.get("score", expected) + expected) / 2, 0, GRADE_COUNT - 1))


def sigmoid(logits: Values) -> Values:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
