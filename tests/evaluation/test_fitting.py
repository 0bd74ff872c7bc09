import numpy as np
import pytest
from scipy.special import expit

from retigrade.evaluation.fitting import (
    fit_calibration,
    fit_cut_points,
    fit_logistic,
    fit_proliferative,
)
from retigrade.models.calibration import Calibration, Logistic, severity


def test_cut_points_follow_a_shifted_and_shrunken_scale():
    random = np.random.default_rng(0)
    grades = random.integers(5, size=2000)
    scores = 0.8 + 0.6 * grades + random.normal(0, 0.12, 2000)
    assert fit_cut_points(scores, grades) == pytest.approx([1.1, 1.7, 2.3, 2.9], abs=0.07)


def test_where_grades_overlap_the_referral_cut_point_leans_towards_referring():
    random = np.random.default_rng(0)
    grades = random.integers(5, size=4000)
    cut_points = fit_cut_points(grades + random.normal(0, 0.5, 4000), grades)
    assert 1.5 - cut_points[1] > cut_points[2] - 2.5 + 0.1


def test_the_referral_cut_point_falls_until_a_recall_is_reached():
    random = np.random.default_rng(0)
    grades = random.integers(5, size=2000)
    outputs = {"logits": np.zeros((2000, 5)), "score": grades + random.normal(0, 1, 2000)}
    fitted = fit_calibration(outputs, grades, np.full(2000, -1), referable_recall=0.99)
    assert np.mean(fitted.grades(outputs)[grades >= 2] >= 2) == pytest.approx(0.99, abs=0.002)


def test_a_grade_that_validation_lacks_can_still_be_given():
    grades = np.repeat([0, 1, 2, 3], 30)
    assert 3.3 < fit_cut_points(grades.astype(float), grades)[3] < 3.8


def test_probabilities_recover_the_curve_that_drew_the_labels():
    random = np.random.default_rng(0)
    scores = random.uniform(0, 4, 5000)
    truth = expit(3 * scores - 4.5)
    fitted = fit_logistic(scores, random.random(5000) < truth)
    assert fitted.probability(scores) == pytest.approx(truth, abs=0.03)


def test_severity_is_the_mean_of_the_score_and_the_expected_grade():
    logits = np.log([[0.1, 0.1, 0.1, 0.2, 0.5]])  # expects 2.9
    assert severity({"logits": logits}) == pytest.approx([2.9])
    assert severity({"logits": logits, "score": np.array([3.5])}) == pytest.approx([3.2])


def test_a_referable_photograph_can_be_proliferative_by_its_probability_alone():
    plain = Calibration(cut_points=(0.5, 1.5, 2.5, 3.5), referable=Logistic(slope=1, intercept=0))
    fours = np.linspace(0.05, 0.41, 10)
    chances = np.array([[0, 0, 1 - p, 0, p] for p in fours] + [[0.7, 0, 0, 0, 0.3]])
    outputs, truth = {"logits": np.log(chances + 1e-12)}, np.array([4] * 10 + [0])
    threshold = fit_proliferative(plain, outputs, truth, recall=0.65)
    assert threshold == pytest.approx(0.17)
    fitted = plain.model_copy(update={"proliferative_from": threshold})
    assert fitted.grades(outputs).tolist() == [2, 2, 2, 4, 4, 4, 4, 4, 4, 4, 1]
    assert plain.grades(outputs).max() == 3
