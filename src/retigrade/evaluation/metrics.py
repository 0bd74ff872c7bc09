"""Agreement between true and predicted grades."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from retigrade.grades import GRADE_COUNT, REFERABLE_GRADE
from retigrade.models.calibration import Values

Grades = NDArray[np.integer[Any]]

_SQUARED_STEPS = np.subtract.outer(np.arange(GRADE_COUNT), np.arange(GRADE_COUNT)) ** 2


def confusion_matrix(truth: Grades, predicted: Grades) -> Grades:
    counts = np.bincount(truth * GRADE_COUNT + predicted, minlength=GRADE_COUNT**2)
    return counts.reshape(GRADE_COUNT, GRADE_COUNT)


def quadratic_kappa(confusion: Grades | Values) -> float:
    """Always over all five grades. It is 0 where both sides give one grade only."""
    by_chance = np.outer(confusion.sum(axis=1), confusion.sum(axis=0)) / confusion.sum()
    expected = (_SQUARED_STEPS * by_chance).sum()
    return float(1 - (_SQUARED_STEPS * confusion).sum() / expected) if expected else 0.0


def grading_figures(truth: Grades, predicted: Grades, scores: Values) -> dict[str, float]:
    """The referable figures are left out where the labels lie on one side only."""
    figures = {
        "n": len(truth),
        "accuracy": float(np.mean(truth == predicted)),
        "qwk": quadratic_kappa(confusion_matrix(truth, predicted)),
    }
    referable, referred = truth >= REFERABLE_GRADE, predicted >= REFERABLE_GRADE
    if referable.any() and not referable.all():
        figures |= {
            "referable_roc_area": float(roc_auc_score(referable, scores)),
            "referable_sensitivity": float(referred[referable].mean()),
            "referable_specificity": float(1 - referred[~referable].mean()),
        }
    return figures
