import math
from pathlib import Path

import numpy as np
import pytest
import torch

from retigrade.datasets.example import Example
from retigrade.errors import RetigradeError
from retigrade.training.grading import Grading
from retigrade.training.losses import eml_bce, shifted_class_weight
from retigrade.training.recipe import Recipe, load_recipe

GRADES = torch.arange(5)
TARGETS = {"lowest": GRADES, "highest": GRADES}


def test_eml_bce_worked_value():
    loss = eml_bce(torch.tensor([0.5, 0.5]), torch.tensor([1, 0]))
    assert loss.item() == pytest.approx(1.07797, abs=1e-5)


@pytest.mark.parametrize("shape", [(7,), (4, 5), (2, 3, 8, 8)])
def test_eml_bce_is_positive_finite_and_near_zero_when_perfect(shape):
    targets = (torch.rand(shape) < 0.3).float()
    assert 0 < eml_bce(torch.rand(shape), targets) < eml_bce(1 - targets, targets) < math.inf
    assert eml_bce(targets, targets).item() == pytest.approx(0, abs=1e-4)


def test_eml_bce_does_not_broadcast():
    with pytest.raises(ValueError, match="targets"):
        eml_bce(torch.rand(3, 1), torch.ones(3))


@pytest.mark.parametrize(
    ("weight", "accuracy", "kappa", "rate", "expected"),
    [
        (0.5, (0.8, 0.84), (0.8, 0.82), 1, 0.525),
        (0.5, (0.8, 0.88), (0.4, 0.44), 1, 0.5),
        (0.5, (0.8, 0.84), (0.8, 0.82), 0, 0.5),
        (0.5, (0.8, 0.8), (0.0, 0.005), 1, 0.45),
        (0.5, (0.8, 0.8), (0.1, 0.9), 1, 0.4),
        (0.85, (0.1, 0.9), (0.8, 0.8), 1, 0.9),
        (0.15, (0.9, 0.1), (0.8, 0.8), 1, 0.1),
        (0.5, (0.8, 0.9), (0.8, math.nan), 1, 0.5),
    ],
)
def test_dynamic_weight(weight, accuracy, kappa, rate, expected):
    assert shifted_class_weight(weight, accuracy, kappa, rate) == pytest.approx(expected)


def test_checks_move_the_weights_from_the_second_on():
    task = Grading(load_recipe("mafnet-paper"))
    examples = [Example(Path(), grade) for grade in range(5)]
    outputs = {"logits": torch.zeros(5, 5), "score": GRADES + 2.0}
    for logits, weight in ((np.zeros((5, 5)), 0.5), (np.eye(5), 0.6)):
        task.adapt({"logits": logits, "score": np.arange(5.0)}, examples)
        expected = weight * math.log(5) + (1 - weight) * 2**2
        assert task.loss(outputs, TARGETS).item() == pytest.approx(expected)


@pytest.mark.parametrize("override", ["class_loss_weight=0.7", "keep_best=loss"])
def test_dynamic_weighting_refuses_what_would_defeat_it(override):
    with pytest.raises(RetigradeError, match="dynamic_weighting"):
        load_recipe("mafnet-paper", [override])


def test_eml_bce_leaves_out_photographs_with_no_exact_grade():
    task, logits = Grading(load_recipe("vcanet-paper")), torch.randn(5, 5)
    loss = task.loss({"logits": logits}, {"lowest": GRADES, "highest": torch.full((5,), 4)})
    assert loss == eml_bce(logits[4].softmax(0), GRADES == 4)


def test_grade_weights_scale_the_cross_entropy():
    task = Grading(Recipe(class_loss_weight=1, grade_weights=(1, 1, 1, 1, 6)))
    loss = task.loss({"logits": torch.zeros(5, 5)}, TARGETS)
    assert loss.item() == pytest.approx(2 * math.log(5))
