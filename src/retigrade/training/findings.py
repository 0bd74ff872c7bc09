"""The task of naming findings, of which a photograph may have several."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from torch import Tensor
from torch.nn import functional

from retigrade.datasets.example import Example
from retigrade.errors import RetigradeError
from retigrade.evaluation.metrics import Flags, mean_of_defined, once_each, ranking
from retigrade.models.calibration import RawOutputs, TaskName, class_probabilities
from retigrade.networks import Outputs
from retigrade.training.recipe import Recipe
from retigrade.training.task import Targets

_MIN_EXAMPLES = 5  # of a finding among the training photographs


@dataclass(frozen=True)
class Findings:
    name: ClassVar[TaskName] = "findings"
    recipe: Recipe
    class_names: tuple[str, ...]

    @classmethod
    def common_in(cls, examples: Sequence[Example], recipe: Recipe) -> "Findings":
        counts = Counter(name for example in examples for name in example.findings or ())
        names = sorted(name for name, count in counts.items() if count >= _MIN_EXAMPLES)
        if not names:
            raise RetigradeError(f"no finding is in {_MIN_EXAMPLES} or more training photographs")
        return cls(recipe, tuple(names))

    def require_variety(self, examples: Sequence[Example], purpose: str) -> None:
        has = self.memberships(examples)
        if not (has.any(axis=0) & ~has.all(axis=0)).any():
            raise RetigradeError(f"the {purpose} photographs do not differ in any finding")

    def memberships(self, examples: Sequence[Example]) -> Flags:
        has = [[name in (e.findings or ()) for name in self.class_names] for e in examples]
        return np.array(has, bool).reshape(len(examples), len(self.class_names))

    def targets(self, example: Example) -> Targets:
        return {"has": self.memberships([example])[0].astype(np.float32)}

    def loss(self, outputs: Outputs, targets: Mapping[str, Tensor]) -> Tensor:
        return functional.binary_cross_entropy_with_logits(outputs["logits"], targets["has"])

    def answers(self, outputs: Outputs) -> Tensor:
        return outputs["logits"].sigmoid()

    def merit(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        return self.figures(outputs, examples)["mean_roc_area"]

    def calibrate(self, outputs: RawOutputs, examples: Sequence[Example]) -> None:
        return None

    def figures(self, outputs: RawOutputs, examples: Sequence[Example]) -> dict[str, float]:
        pairs = zip(
            self.memberships(examples).T, class_probabilities(outputs, self.name).T, strict=True
        )
        areas = [ranking(*pair, once_each(len(examples)))["roc_area"] for pair in pairs]
        return {"n": len(examples), "mean_roc_area": float(mean_of_defined(areas)[0])}
