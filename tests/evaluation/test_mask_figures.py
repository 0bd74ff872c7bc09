import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics

from retigrade.evaluation.masks import pixels
from retigrade.evaluation.masks.thresholds import fit_threshold


def noisy(seed, count=20_000):
    random = np.random.default_rng(seed)
    drawn = random.random(count) < 0.05
    return (random.normal(-3, 2, count) + 5 * drawn).astype(np.float32), drawn


@pytest.mark.parametrize("seed", range(3))
def test_areas_are_scikit_learns(seed):
    logits, drawn = noisy(seed)
    figures = pixels.ranking(pixels.histograms(logits, drawn)[None])
    assert figures["ap"][0] == pytest.approx(
        metrics.average_precision_score(drawn, logits), abs=6e-4
    )
    assert figures["roc_area"][0] == pytest.approx(metrics.roc_auc_score(drawn, logits), abs=1e-4)
    calls = [expit(logits) >= threshold for threshold in np.linspace(0, 1, 11)]
    precision = [metrics.precision_score(drawn, called, zero_division=1) for called in calls]
    recall = [metrics.recall_score(drawn, called) for called in calls]
    assert figures["ap_11"][0] == pytest.approx(metrics.auc(recall, precision), abs=2e-3)


def test_the_edge_has_the_best_dice():
    logits, drawn = noisy(0)
    counts = pixels.histograms(logits, drawn)
    edge = fit_threshold(counts, []).edge
    others = [metrics.f1_score(drawn, logits >= other) for other in np.arange(-2, 4, 0.25)]
    assert metrics.f1_score(drawn, logits >= edge) >= max(others)


@given(st.lists(st.floats(-6, 9), min_size=20, max_size=40))
def test_the_peak_leaves_nine_healthy_eyes_in_ten_clear_from_each_camera(highest):
    drawn = pixels.histograms(np.array([-4, 1.0]), np.array([False, True]))
    healthy = [pixels.histograms(np.array([-9, top]), np.zeros(2, bool)) for top in highest]
    soft_camera = [pixels.histograms(np.array([-9.0]), np.zeros(1, bool))] * 100
    threshold = fit_threshold(drawn, [np.array(healthy), np.array(soft_camera)])
    assert np.mean(np.array(highest) < threshold.peak) >= 0.9
    assert threshold.edge <= threshold.peak <= max(*highest, threshold.edge) + 0.01
