"""The task of grading: its labels, its loss, and how it is judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from retigrade.datasets.example import Example
from retigrade.errors import RetigradeError
from retigrade.evaluation.fitting import UNKNOWN, fit_calibration, fit_youden
from retigrade.evaluation.grade_figures import grade_figures, known, oedema_labels
from retigrade.evaluation.metrics import agreement, once_each
from retigrade.grades import GRADE_COUNT, GRADE_NAMES, REFERABLE_GRADE
from retigrade.models.calibration import RawOutputs, TaskName, class_probabilities, severity
from retigrade.networks import Outputs
from retigrade.training.losses import eml_bce, shifted_class_weight
from retigrade.training.recipe import Recipe
from retigrade.training.task import Fitted, Targets

_SCORE_LOSSES = {"smooth_l1": functional.smooth_l1_loss, "mse": functional.mse_loss}


@dataclass
class Grading:
    """A label is a range of grades, so that a photograph labelled only for oedema still teaches."""

    recipe: Recipe
    state: dict[str, float] = field(default_factory=dict)
    name: TaskName = "grading"
    class_names: tuple[str, ...] = GRADE_NAMES
    merit_name: str = "QWK"

    def require_variety(self, examples: Sequence[Example], purpose: str) -> None:
        if len({e.grade >= REFERABLE_GRADE for e in examples if e.grade is not None}) < 2:
            raise RetigradeError(
                f"the {len(examples)} {purpose} photographs must include both grades 0-1 and "
                "grades 2-4; add photographs, or give a 'split' column"
            )

    def targets(self, example: Example) -> Targets:
        if example.grade is not None:
            lowest = highest = example.grade
        else:  # oedema comes with exudates, which are more than mild disease
            lowest, highest = REFERABLE_GRADE if example.dme else 0, GRADE_COUNT - 1
        return {"lowest": lowest, "highest": highest, "dme": int(oedema_labels([example])[0])}

    def taught_outputs(self, examples: Sequence[Example]) -> set[str]:
        has_dme = {0, 1} <= {self.targets(example)["dme"] for example in examples}
        weights = {
            "logits": self.recipe.class_loss_weight,
            "score": self.recipe.score_loss_weight,
            "dme": self.recipe.dme_loss_weight * has_dme,
        }
        return {name for name, weight in weights.items() if weight}

    def starting_outputs(self, examples: Sequence[Example]) -> dict[str, float]:
        return {"score": float(np.mean([e.grade for e in examples if e.grade is not None]))}

    def loss(self, outputs: Outputs, targets: Mapping[str, Tensor]) -> Tensor:
        lowest, highest = targets["lowest"], targets["highest"]
        class_weight = self.state.get("class_weight", self.recipe.class_loss_weight)
        loss = class_weight * self._class_loss(outputs["logits"], lowest, highest)
        if "score" in outputs:
            nearest = outputs["score"].detach().clamp(lowest, highest)
            score_loss = _SCORE_LOSSES[self.recipe.score_loss](outputs["score"], nearest)
            loss = loss + self.state.get("score_weight", self.recipe.score_loss_weight) * score_loss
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

    def _class_loss(self, logits: Tensor, lowest: Tensor, highest: Tensor) -> Tensor:
        if self.recipe.class_loss == "eml_bce":
            exact = lowest == highest
            if not exact.any():  # this loss has no form for a range
                return logits.sum() * 0
            return eml_bce(logits[exact].softmax(1), functional.one_hot(lowest[exact], GRADE_COUNT))
        grades = torch.arange(GRADE_COUNT, device=logits.device)
        ruled_out = (grades < lowest[:, None]) | (grades > highest[:, None])
        in_range = logits.log_softmax(1).masked_fill(ruled_out, -torch.inf).logsumexp(1)
        return -(logits.new_tensor(self.recipe.grade_weights)[lowest] * in_range).mean()

    def adapt(self, outputs: RawOutputs, examples: Sequence[Example]) -> None:
        """Judge the logits by accuracy and the score by kappa, and shift the weights."""
        if not self.recipe.dynamic_weighting or "score" not in outputs:
            return
        truth = known([example.grade for example in examples])
        graded = truth != UNKNOWN
        accuracy = float(np.mean(outputs["logits"].argmax(1)[graded] == truth[graded]))
        rounded = np.digitize(outputs["score"][graded], np.arange(GRADE_COUNT - 1) + 0.5)
        kappa = float(
            np.nan_to_num(agreement(truth[graded], rounded, once_each(len(rounded)))["qwk"][0])
        )
        weight = self.recipe.class_loss_weight
        if self.state:
            weight = shifted_class_weight(
                self.state["class_weight"],
                (self.state["argmax_accuracy"], accuracy),
                (self.state["rounded_qwk"], kappa),
                self.recipe.dynamic_weighting,
            )
        self.state = {
            "class_weight": weight,
            "score_weight": 1 - weight,
            "argmax_accuracy": accuracy,
            "rounded_qwk": kappa,
        }

    def kept(self, outputs: Outputs, targets: Mapping[str, Tensor]) -> Outputs:
        return outputs

    def merit(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        return self.fit(outputs, examples).figures["all"].get("qwk", 0.0)

    def error(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        """The score's mean squared distance from the grade, which is what QWK weighs."""
        truth = known([example.grade for example in examples])
        return float(np.mean((severity(outputs) - truth)[truth != UNKNOWN] ** 2))

    def fit(self, outputs: RawOutputs, examples: Sequence[Example]) -> Fitted:
        truth, scores = known([example.grade for example in examples]), severity(outputs)
        calibration = fit_calibration(outputs, truth, oedema_labels(examples))
        graded = truth != UNKNOWN
        has = np.eye(GRADE_COUNT, dtype=bool)[truth[graded]]
        youden = fit_youden(GRADE_NAMES, has, class_probabilities(outputs, self.name)[graded])
        sources = np.array([example.source for example in examples])
        parts = {"all": graded} | {
            str(source): graded & (sources == source)
            for source in np.unique(sources[graded])
            if source
        }
        figures = {
            name: grade_figures(truth[part], calibration.grades(scores[part]), scores[part])
            for name, part in parts.items()
        }
        return Fitted(calibration, youden, figures)
