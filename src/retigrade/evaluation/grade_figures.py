"""A grader's labels as arrays, and the figures that its model folder records."""

from collections.abc import Sequence

import numpy as np

from retigrade.datasets.example import Example
from retigrade.evaluation.fitting import UNKNOWN
from retigrade.evaluation.metrics import Grades, agreement, detection, once_each, ranking
from retigrade.grades import REFERABLE_GRADE
from retigrade.models.calibration import Values


def grade_figures(truth: Grades, predicted: Grades, scores: Values) -> dict[str, float]:
    """Those that these labels leave undefined are left out."""
    ones, referable = once_each(len(truth)), truth >= REFERABLE_GRADE
    found = detection(referable, predicted >= REFERABLE_GRADE, ones)
    figures = agreement(truth, predicted, ones) | {
        "sensitivity": found["sensitivity"],
        "specificity": found["specificity"],
        "roc_area": ranking(referable, scores, ones)["roc_area"],
    }
    defined = {
        name: round(float(row[0]), 4) for name, row in figures.items() if np.isfinite(row[0])
    }
    return {"n": len(truth), **defined}


def known(labels: Sequence[int | None]) -> Grades:
    return np.array([UNKNOWN if label is None else int(label) for label in labels])


def oedema_labels(examples: Sequence[Example]) -> Grades:
    """Eyes too mild for oedema count as without it; the labelled ones alone are mostly diseased."""
    mild = [example.grade is not None and example.grade < REFERABLE_GRADE for example in examples]
    return known(
        [False if e.dme is None and m else e.dme for e, m in zip(examples, mild, strict=True)]
    )
