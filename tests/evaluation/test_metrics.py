"""Each figure, under any weights, against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from retigrade.evaluation import metrics
from retigrade.evaluation.fitting import fit_youden
from retigrade.evaluation.intervals import bootstrap

SEEDS = st.integers(0, 10_000)


def first(figures):
    return {name: row[0] for name, row in figures.items()}


@given(SEEDS)
def test_agreement(seed):
    truth, predicted, weights = np.random.default_rng(seed).integers(5, size=(3, 60))
    options = {"sample_weight": weights, "labels": range(5)}
    assert first(metrics.agreement(truth, predicted, weights[None] * 1.0)) == pytest.approx(
        {
            "accuracy": reference.accuracy_score(truth, predicted, sample_weight=weights),
            "kappa": reference.cohen_kappa_score(truth, predicted, **options),
            "qwk": reference.cohen_kappa_score(truth, predicted, weights="quadratic", **options),
        }
    )


@given(SEEDS)
def test_detection_ranking_and_brier_score_with_ties(seed):
    random = np.random.default_rng(seed)
    truth, weights = random.random(80) < 0.4, random.integers(4, size=80)
    probability = np.clip(0.2 * truth + random.random(80), 0, 1).round(1)
    called, options = probability > 0.5, {"sample_weight": weights}
    rows = weights[None] * 1.0
    figures = first(
        metrics.detection(truth, called, rows)
        | metrics.ranking(truth, probability, rows)
        | metrics.calibration(truth, probability, rows)
    )
    expected = {
        "sensitivity": reference.recall_score(truth, called, **options),
        "specificity": reference.recall_score(~truth, ~called, **options),
        "false_negative_rate": reference.recall_score(truth, ~called, **options),
        "false_positive_rate": reference.recall_score(~truth, called, **options),
        "precision": reference.precision_score(truth, called, **options),
        "f1": reference.f1_score(truth, called, **options),
        "kappa": reference.cohen_kappa_score(truth, called, **options),
        "roc_area": reference.roc_auc_score(truth, probability, **options),
        "pr_area": reference.average_precision_score(truth, probability, **options),
        "brier": reference.brier_score_loss(truth, probability, **options),
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_calibration_error_of_a_worked_example():
    truth, probability = np.array([0, 0, 1, 0], bool), np.array([0.15, 0.15, 0.85, 0.85])
    error = metrics.calibration(truth, probability, metrics.once_each(4))["calibration_error"]
    assert error == pytest.approx([(0.15 + 0.35) / 2])


def test_youden_threshold_of_a_worked_example():
    has = np.array([[0, 0], [0, 0], [1, 0], [0, 0], [1, 0], [1, 0], [1, 0]], bool)
    probabilities = np.tile(np.arange(1, 8)[:, None] / 10, 2)
    assert fit_youden(["present", "absent"], has, probabilities) == {"present": 0.5}


@pytest.mark.parametrize("photographs_each", [1, 4])
def test_an_interval_counts_patients_not_photographs(photographs_each):
    right = np.repeat(np.arange(400) < 200, photographs_each)
    patients = np.repeat(np.arange(400), photographs_each).tolist()
    estimate = bootstrap(lambda weights: {"share": weights @ right / weights.sum(1)}, patients)
    margin = 1.96 * (0.25 / 400) ** 0.5
    expected = {"value": 0.5, "low": 0.5 - margin, "high": 0.5 + margin}
    assert estimate["share"] == pytest.approx(expected, abs=0.006)
