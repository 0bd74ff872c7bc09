import numpy as np
from helpers import blurred, diseased, save

from retigrade.datasets.example import Example
from retigrade.faults import FAULTS
from retigrade.photos.crop import read_crop
from retigrade.photos.quality import assess_quality
from retigrade.training.gate_fitting import fit_gate
from retigrade.training.grading import Grading
from retigrade.training.recipe import load_recipe


def test_a_fitted_gate_refuses_what_its_labels_rejected_and_keeps_the_rest(tmp_path):
    def example(seed, gradable):
        pixels = diseased(400, lesions=4, seed=seed)
        pixels = pixels if gradable else blurred(pixels, 0.003)
        return Example(save(pixels, tmp_path / f"{seed}.jpg"), 0, gradable=gradable)

    training = [example(seed, gradable=seed % 2 == 0) for seed in range(60)]
    validation = [example(seed, gradable=True) for seed in range(60, 80)]
    outputs = {"faults": np.full((20, len(FAULTS)), -5.0), "features": np.ones((20, 3))}
    task = Grading.labelled_as(training, load_recipe("shipped"))
    gate = fit_gate(task, training, validation, outputs)

    def kept(unseen):
        measured = assess_quality(read_crop(unseen.path, 512))
        assert not measured.fault  # so the fixed limits do not decide
        return not gate.judge(measured, outputs, diseased=True).fault

    assert sum(kept(example(seed, True)) for seed in range(80, 90)) >= 8
    assert not any(kept(example(seed, False)) for seed in range(90, 100))
    assert fit_gate(task, training[:58], validation, outputs) is None
