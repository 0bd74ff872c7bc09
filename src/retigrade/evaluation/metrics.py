"""Figures of merit, each computed for many weightings of the photographs at once.

A row of `weights` counts how often each photograph is drawn: ones for the figure itself, and a
resample for each row of a bootstrap. A figure that a row leaves undefined is NaN.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from retigrade.grades import GRADE_COUNT
from retigrade.models.calibration import Values

Grades = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Figures = dict[str, Values]

CALIBRATION_BINS = 10
_STEPS = np.subtract.outer(np.arange(GRADE_COUNT), np.arange(GRADE_COUNT))


def ratio(above: Values, below: Values) -> Values:
    return np.asarray(above / np.where(below > 0, below, np.nan))


def confusion_matrices(truth: Grades, predicted: Grades, weights: Values) -> Values:
    """[rows of weights, true grade, predicted grade], always over all five grades."""
    cells = np.eye(GRADE_COUNT**2)[truth * GRADE_COUNT + predicted]
    return np.asarray(weights @ cells).reshape(-1, GRADE_COUNT, GRADE_COUNT)


def kappa(confusion: Values, *, quadratic: bool) -> Values:
    costs = _STEPS**2 if quadratic else _STEPS != 0
    by_chance = confusion.sum(axis=-1, keepdims=True) * confusion.sum(axis=-2, keepdims=True)
    observed = (costs * confusion).sum(axis=(-2, -1)) * confusion.sum(axis=(-2, -1))
    return 1 - ratio(observed, (costs * by_chance).sum(axis=(-2, -1)))


def agreement(truth: Grades, predicted: Grades, weights: Values) -> Figures:
    confusion = confusion_matrices(truth, predicted, weights)
    return {
        "accuracy": ratio(weights @ (truth == predicted), weights.sum(axis=1)),
        "kappa": kappa(confusion, quadratic=False),
        "qwk": kappa(confusion, quadratic=True),
    }


def detection(truth: Flags, called: Flags, weights: Values) -> Figures:
    hit, missed = weights @ (truth & called), weights @ (truth & ~called)
    false, clear = weights @ (~truth & called), weights @ (~truth & ~called)
    margins = (hit + false) * (false + clear) + (hit + missed) * (missed + clear)
    return {
        "sensitivity": ratio(hit, hit + missed),
        "specificity": ratio(clear, clear + false),
        "precision": ratio(hit, hit + false),
        "f1": ratio(2 * hit, 2 * hit + false + missed),
        "false_positive_rate": ratio(false, clear + false),
        "false_negative_rate": ratio(missed, hit + missed),
        "accuracy": ratio(hit + clear, weights.sum(axis=1)),
        "kappa": ratio(2 * (hit * clear - missed * false), margins),
    }


def ranking(truth: Flags, probability: Values, weights: Values) -> Figures:
    """The ROC area, and the precision-recall area as exact average precision."""
    order = np.argsort(-probability)
    ties = np.flatnonzero(np.diff(probability[order], prepend=np.inf))
    positives = np.add.reduceat((weights * truth)[:, order], ties, axis=1)
    negatives = np.add.reduceat((weights * ~truth)[:, order], ties, axis=1)
    return ranked_areas(positives, negatives)


def ranked_areas(positives: Values, negatives: Values) -> Figures:
    """From how many of each there are at each probability, the highest first."""
    hits, false = positives.cumsum(axis=1), negatives.cumsum(axis=1)
    in_order = (negatives * (hits - positives / 2)).sum(axis=1)
    return {
        "roc_area": ratio(in_order, hits[:, -1] * false[:, -1]),
        "pr_area": ratio((positives * hits / np.maximum(hits + false, 1)).sum(axis=1), hits[:, -1]),
    }


def calibration(truth: Flags, probability: Values, weights: Values) -> Figures:
    """The Brier score, and the mean gap between probability and frequency over equal bins."""
    bins = np.minimum((probability * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    gaps = (weights * (probability - truth)) @ np.eye(CALIBRATION_BINS)[bins]
    total = weights.sum(axis=1)
    return {
        "brier": ratio(weights @ (probability - truth) ** 2, total),
        "calibration_error": ratio(np.abs(gaps).sum(axis=1), total),
    }


def mean_of_defined(rows: list[Values]) -> Values:
    defined = np.isfinite(rows)
    return ratio(np.where(defined, rows, 0).sum(axis=0), defined.sum(axis=0))


def once_each(count: int) -> Values:
    return np.ones((1, count))
