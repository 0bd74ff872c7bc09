"""The task of grading: its labels, its loss, and how it is judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from retigrade.datasets.example import Example
from retigrade.datasets.other_disease import SLOW, only_looks_like_retinopathy, other_disease
from retigrade.errors import RetigradeError
from retigrade.evaluation.fitting import (
    UNKNOWN,
    fit_calibration,
    fit_other,
    fit_proliferative,
    fit_youden,
)
from retigrade.evaluation.grade_figures import grade_figures, known, oedema_labels
from retigrade.evaluation.metrics import agreement, once_each
from retigrade.faults import FAULTS, NOT_FUNDUS, UNGRADABLE
from retigrade.grades import GRADE_COUNT, GRADE_NAMES, REFERABLE_GRADE
from retigrade.models.calibration import (
    Detector,
    RawOutputs,
    TaskName,
    class_probabilities,
    severity,
)
from retigrade.networks import Outputs
from retigrade.training.losses import (
    eml_bce,
    known_cross_entropy,
    lesion_map_loss,
    shifted_class_weight,
)
from retigrade.training.recipe import Recipe
from retigrade.training.task import Fitted, Targets

_SCORE_LOSSES = {"smooth_l1": functional.smooth_l1_loss, "mse": functional.mse_loss}
# Taught as certain, slow diseases lift the normal eyes that resemble them above urgent disease.
_OTHER_TARGETS: dict[str | None, float] = {None: UNKNOWN, "": 0, SLOW: 0.3}


def fault_targets(labels: Mapping[str, int]) -> NDArray[np.int64]:
    """A fault that is not named is unknown."""
    return np.array([labels.get(name, UNKNOWN) for name in FAULTS])


@dataclass
class Grading:
    """A label is a range of grades, so that a photograph labelled only for oedema still teaches."""

    recipe: Recipe
    state: dict[str, float] = field(default_factory=dict)
    name: TaskName = "grading"
    class_names: tuple[str, ...] = GRADE_NAMES
    merit_name: str = "QWK"
    judged_sources: frozenset[str] = frozenset()
    """Those with quality labels. Elsewhere, a photograph that has a grade was gradable."""

    @classmethod
    def labelled_as(cls, examples: Sequence[Example], recipe: Recipe) -> "Grading":
        judged = frozenset(example.source for example in examples if example.gradable is not None)
        return cls(recipe, judged_sources=judged)

    def require_variety(self, examples: Sequence[Example], purpose: str) -> None:
        if len({e.grade >= REFERABLE_GRADE for e in examples if e.grade is not None}) < 2:
            raise RetigradeError(
                f"the {len(examples)} {purpose} photographs must include both grades 0-1 and "
                "grades 2-4; add photographs, or give a 'split' column"
            )

    def targets(self, example: Example) -> Targets:
        dme = int(oedema_labels([example])[0])
        if example.grade is not None:
            lowest = highest = example.grade
        elif only_looks_like_retinopathy(example):
            lowest = highest = dme = 0
        else:  # oedema comes with exudates, which are more than mild disease
            lowest, highest = REFERABLE_GRADE if example.dme else 0, GRADE_COUNT - 1
        other, gradable = other_disease(example), self.gradable(example)
        faults = dict.fromkeys(FAULTS if gradable else [NOT_FUNDUS], 0)
        if gradable is False:
            faults[UNGRADABLE] = 1
        return {
            "lowest": lowest,
            "highest": highest,
            "dme": dme,
            "other": float(_OTHER_TARGETS.get(other, 1)),
            "faults": fault_targets(faults),
        }

    def gradable(self, example: Example) -> bool | None:
        if example.source in self.judged_sources:
            return example.gradable
        return True if example.teaches(self.name) else None

    def taught_outputs(self, examples: Sequence[Example]) -> set[str]:
        targets = [self.targets(example) for example in examples]
        has_dme, has_other = ({0, 1} <= {t[name] for t in targets} for name in ("dme", "other"))
        weights = {
            "logits": self.recipe.class_loss_weight,
            "score": self.recipe.score_loss_weight,
            "dme": self.recipe.dme_loss_weight * has_dme,
            "other": self.recipe.other_loss_weight * has_other,
            "faults": self.teaches_gate,
        }
        return {name for name, weight in weights.items() if weight}

    @property
    def teaches_gate(self) -> bool:
        shares = self.recipe.synthetic
        return bool(self.recipe.fault_loss_weight and shares.spoiled and shares.impostors)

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
        weights = {
            "dme": self.recipe.dme_loss_weight,
            "other": self.recipe.other_loss_weight * ("other" in self.recipe.outputs),
            "faults": self.recipe.fault_loss_weight * self.teaches_gate,
        }
        for name, weight in weights.items():
            if name in outputs:
                loss = loss + weight * known_cross_entropy(outputs[name], targets[name])
        if "lesions" in outputs and "lesions" in targets:
            placed = lesion_map_loss(outputs["lesions"], targets["lesions"])
            loss = loss + self.recipe.lesion_loss_weight * placed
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
        return {name: values for name, values in outputs.items() if values.ndim < 3}

    def merit(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        return self.fit(outputs, examples).figures["all"].get("qwk", 0.0)

    def error(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        """The score's mean squared distance from the grade, which is what QWK weighs."""
        truth = known([example.grade for example in examples])
        return float(np.mean((severity(outputs) - truth)[truth != UNKNOWN] ** 2))

    def fit(self, outputs: RawOutputs, examples: Sequence[Example]) -> Fitted:
        truth, scores = known([example.grade for example in examples]), severity(outputs)
        oedema = oedema_labels(examples)
        calibration = fit_calibration(outputs, truth, oedema, self.recipe.referable_recall)
        recall = self.recipe.proliferative_recall
        further = {
            "other": self._fit_other(outputs, examples),
            "proliferative_from": fit_proliferative(calibration, outputs, truth, recall),
        }
        calibration = calibration.model_copy(update=further)
        graded, grades = truth != UNKNOWN, calibration.grades(outputs)
        has = np.eye(GRADE_COUNT, dtype=bool)[truth[graded]]
        youden = fit_youden(GRADE_NAMES, has, class_probabilities(outputs, self.name)[graded])
        sources = np.array([example.source for example in examples])
        parts = {"all": graded} | {
            str(source): graded & (sources == source)
            for source in np.unique(sources[graded])
            if source
        }
        figures = {
            name: grade_figures(truth[part], grades[part], scores[part])
            for name, part in parts.items()
        }
        return Fitted(calibration, youden, figures)

    def _fit_other(self, outputs: RawOutputs, examples: Sequence[Example]) -> Detector | None:
        if "other" not in outputs or "other" not in self.recipe.outputs:
            return None
        other = np.array([self.targets(example)["other"] for example in examples])
        other = np.where(np.isin(other, (0, 1)), other, UNKNOWN)
        listed = np.array([e.healthy and e.findings is not None for e in examples])
        return fit_other(outputs["other"], other, listed & (other == 0))
