"""The task of grading: its labels, its loss, and how it is judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from retigrade.datasets.example import Example
from retigrade.evaluation.fitting import UNKNOWN, fit_calibration
from retigrade.evaluation.metrics import Grades, grading_figures
from retigrade.grades import GRADE_COUNT, REFERABLE_GRADE
from retigrade.models.calibration import Calibration, RawOutputs, severity
from retigrade.networks import Outputs
from retigrade.training.recipe import Recipe
from retigrade.training.task import Targets


@dataclass(frozen=True)
class Grading:
    """A label is a range of grades, so that a photograph labelled only for oedema still teaches."""

    recipe: Recipe

    def targets(self, example: Example) -> Targets:
        if example.grade is not None:
            lowest = highest = example.grade
        else:  # oedema comes with exudates, which are more than mild disease
            lowest, highest = REFERABLE_GRADE if example.dme else 0, GRADE_COUNT - 1
        dme = example.dme
        if dme is None and highest < REFERABLE_GRADE:
            dme = False
        return {"lowest": lowest, "highest": highest, "dme": UNKNOWN if dme is None else int(dme)}

    def loss(self, outputs: Outputs, targets: Mapping[str, Tensor]) -> Tensor:
        lowest, highest, logits = targets["lowest"], targets["highest"], outputs["logits"]
        grades = torch.arange(GRADE_COUNT, device=logits.device)
        ruled_out = (grades < lowest[:, None]) | (grades > highest[:, None])
        in_range = logits.log_softmax(1).masked_fill(ruled_out, -torch.inf).logsumexp(1)
        loss = -self.recipe.class_loss_weight * in_range.mean()
        if "score" in outputs:
            nearest = outputs["score"].detach().clamp(lowest, highest)
            score_loss = functional.smooth_l1_loss(outputs["score"], nearest)
            loss = loss + self.recipe.score_loss_weight * score_loss
        if "dme" in outputs:
            dme = targets["dme"].float()
            dme_loss = functional.binary_cross_entropy_with_logits(
                outputs["dme"], dme.clamp(min=0), weight=(dme != UNKNOWN).float()
            )
            loss = loss + self.recipe.dme_loss_weight * dme_loss
        return loss

    def answers(self, outputs: Outputs) -> Tensor:
        logits = outputs["logits"]
        expected = (logits.softmax(1) * torch.arange(GRADE_COUNT, device=logits.device)).sum(1)
        return torch.stack([expected, outputs.get("score", expected)], dim=1)

    def merit(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        return self.figures(outputs, examples, self.calibrate(outputs, examples))["all"]["qwk"]

    def calibrate(self, outputs: RawOutputs, examples: Sequence[Example]) -> Calibration:
        dme = _known([example.dme for example in examples])
        return fit_calibration(outputs, _known([example.grade for example in examples]), dme)

    def figures(
        self, outputs: RawOutputs, examples: Sequence[Example], calibration: Calibration
    ) -> dict[str, dict[str, float]]:
        truth, scores = _known([example.grade for example in examples]), severity(outputs)
        sources = np.array([example.source for example in examples])
        graded = truth != UNKNOWN
        parts = {"all": graded} | {
            source: graded & (sources == source) for source in sorted(set(sources[graded]) - {""})
        }
        return {
            str(name): grading_figures(truth[part], calibration.grades(scores[part]), scores[part])
            for name, part in parts.items()
        }


def _known(labels: Sequence[int | None]) -> Grades:
    return np.array([UNKNOWN if label is None else int(label) for label in labels])
