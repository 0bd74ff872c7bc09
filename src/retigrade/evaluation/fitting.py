"""Fit cut points, probabilities and thresholds to validation data."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

from retigrade.evaluation.metrics import Flags, Grades, kappa
from retigrade.grades import GRADE_COUNT, REFERABLE_GRADE
from retigrade.models.calibration import (
    Calibration,
    Detector,
    Logistic,
    RawOutputs,
    Values,
    class_probabilities,
    severity,
)

UNKNOWN = -1
"""Stands for a missing grade or oedema label."""

_HALFWAY = np.arange(GRADE_COUNT - 1) + 0.5
_SOFTNESS = 0.1  # of a grade
_PULL_TO_HALFWAY = 2.0  # in photographs' worth of kappa, for a cut point one grade away
# In kappa, for missing all of each grade and worse: referable and proliferative disease count.
_MISS_PENALTIES = np.array([0, 0.12, 0, 0.02])
_MIN_LABELS = 10  # of each kind
_NORMAL_SPARED = 0.98
_PROLIFERATIVE_RANGE = 0.1, 0.5


def fit_calibration(
    outputs: RawOutputs, grades: Grades, dme: Grades, referable_recall: float = 0
) -> Calibration:
    graded, dme_known = grades != UNKNOWN, dme != UNKNOWN
    scores = severity(outputs)[graded]
    cut_points = fit_cut_points(scores, grades[graded])
    if referable_recall:
        highest = np.quantile(scores[grades[graded] >= REFERABLE_GRADE], 1 - referable_recall)
        cut_points[:REFERABLE_GRADE] = np.minimum(cut_points[:REFERABLE_GRADE], highest)
    has_dme = "dme" in outputs and min((dme == 0).sum(), (dme == 1).sum()) >= _MIN_LABELS
    return Calibration.model_validate(
        {
            "cut_points": cut_points.round(4).tolist(),
            "referable": fit_logistic(scores, grades[graded] >= REFERABLE_GRADE),
            "dme": fit_logistic(outputs["dme"][dme_known], dme[dme_known] == 1)
            if has_dme
            else None,
        }
    )


def fit_other(logits: Values, other: Grades, normal: Flags) -> Detector | None:
    """The threshold spares nearly all `normal` eyes. None if there are too few labels."""
    if min((other == 1).sum(), normal.sum()) < _MIN_LABELS:
        return None
    logistic = fit_logistic(logits[other != UNKNOWN], other[other != UNKNOWN] == 1)
    threshold = np.quantile(logistic.probability(logits[normal]), _NORMAL_SPARED)
    return Detector(**logistic.model_dump(), threshold=round(float(threshold), 4))


def fit_proliferative(
    calibration: Calibration, outputs: RawOutputs, grades: Grades, recall: float
) -> float | None:
    """The highest probability of grade 4 by which a share `recall` of it is named."""
    has = grades == GRADE_COUNT - 1
    if not recall or has.sum() < _MIN_LABELS:
        return None
    by_score = calibration.grades_by_score(severity(outputs))
    chances = class_probabilities(outputs, "grading")[:, -1] * (by_score >= REFERABLE_GRADE)
    chances[by_score == GRADE_COUNT - 1] = 1
    threshold = np.quantile(chances[has], 1 - recall, method="lower")
    return float(np.clip(threshold, *_PROLIFERATIVE_RANGE))


def fit_cut_points(scores: Values, grades: Grades) -> Values:
    """Maximise a smoothed quadratic kappa, less a penalty for missed disease.

    Kappa is nearly flat around its best, so the penalty buys sensitivity at little cost.
    Smoothing keeps a cut point from chasing single photographs, and a slight pull keeps it
    halfway between two grades where the data says little.
    """
    truth = np.eye(GRADE_COUNT)[grades].T
    should_reach = grades[:, None] > _HALFWAY

    def cost(cut_points: Values) -> float:
        reached = expit((scores[:, None] - np.sort(cut_points)) / _SOFTNESS)
        memberships = -np.diff(reached, prepend=1, append=0)
        pull = _PULL_TO_HALFWAY * np.sum((cut_points - _HALFWAY) ** 2) / len(scores)
        missed = (should_reach * (1 - reached)).sum(axis=0) / np.maximum(
            should_reach.sum(axis=0), 1
        )
        return float(pull + _MISS_PENALTIES @ missed - kappa(truth @ memberships, quadratic=True))

    bounds = [(0.05, GRADE_COUNT - 1.05)] * len(_HALFWAY)
    # From halfway, the cost is flat towards scores that a camera has shifted far away.
    matching_shares = np.quantile(scores, 1 - should_reach.mean(axis=0)).clip(*bounds[0])
    fits = (minimize(cost, start, bounds=bounds) for start in (_HALFWAY, matching_shares))
    return np.sort(min(fits, key=lambda fit: fit.fun).x)


def fit_logistic(values: Values, positive: Flags) -> Logistic:
    """Platt scaling."""
    fitted = LogisticRegression(C=10).fit(values[:, None].astype(np.float64), positive)
    return Logistic(slope=round(fitted.coef_[0, 0], 4), intercept=round(fitted.intercept_[0], 4))


def fit_youden(names: Sequence[str], has: Flags, probabilities: Values) -> dict[str, float]:
    """For each class, the probability at which sensitivity plus specificity is highest."""
    thresholds = {}
    for name, truth, probability in zip(names, has.T, probabilities.T, strict=True):
        if truth.any() and not truth.all():
            false, hits, candidates = (part[1:] for part in roc_curve(truth, probability))
            thresholds[name] = float(candidates[np.argmax(hits - false)])
    return thresholds
