"""The task of naming findings, of which a photograph may have several."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from torch import Tensor
from torch.nn import functional

from retigrade.datasets.example import Example
from retigrade.errors import RetigradeError
from retigrade.evaluation.fitting import fit_youden
from retigrade.evaluation.metrics import Flags, mean_of_defined, once_each, ranking
from retigrade.models.calibration import RawOutputs, TaskName, class_probabilities
from retigrade.networks import Outputs
from retigrade.training.losses import eml_bce
from retigrade.training.recipe import Recipe
from retigrade.training.task import Fitted, Targets

_MIN_EXAMPLES = 5  # of a finding among the training photographs


@dataclass
class Findings:
    recipe: Recipe
    class_names: tuple[str, ...]
    state: dict[str, float] = field(default_factory=dict)
    name: TaskName = "findings"
    merit_name: str = "mean ROC area"

    @classmethod
    def common_in(cls, examples: Sequence[Example], recipe: Recipe) -> "Findings":
        counts = Counter(name for example in examples for name in example.findings or ())
        names = sorted(name for name, count in counts.items() if count >= _MIN_EXAMPLES)
        if not names:
            raise RetigradeError(f"no finding is in {_MIN_EXAMPLES} or more training photographs")
        return cls(recipe, tuple(names))

    def require_variety(self, examples: Sequence[Example], purpose: str) -> None:
        has = self._memberships(examples)
        if not (has.any(axis=0) & ~has.all(axis=0)).any():
            raise RetigradeError(f"the {purpose} photographs do not differ in any finding")

    def _memberships(self, examples: Sequence[Example]) -> Flags:
        has = [[name in (e.findings or ()) for name in self.class_names] for e in examples]
        return np.array(has, bool).reshape(len(examples), len(self.class_names))

    def targets(self, example: Example) -> Targets:
        return {"has": self._memberships([example])[0].astype(np.float32)}

    def taught_outputs(self, examples: Sequence[Example]) -> set[str]:
        return {"logits"}

    def starting_outputs(self, examples: Sequence[Example]) -> dict[str, float]:
        return {}

    def loss(self, outputs: Outputs, targets: Mapping[str, Tensor]) -> Tensor:
        if self.recipe.class_loss == "eml_bce":
            return eml_bce(self.answers(outputs), targets["has"])
        return functional.binary_cross_entropy_with_logits(outputs["logits"], targets["has"])

    def answers(self, outputs: Outputs) -> Tensor:
        return outputs["logits"].sigmoid()

    def kept(self, outputs: Outputs, targets: Mapping[str, Tensor]) -> Outputs:
        return outputs

    def merit(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        has, probabilities = self._memberships(examples), class_probabilities(outputs, self.name)
        ones = once_each(len(examples))
        areas = [
            ranking(*pair, ones)["roc_area"] for pair in zip(has.T, probabilities.T, strict=True)
        ]
        return float(mean_of_defined(areas)[0])

    def error(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        """Brier's score."""
        gaps = class_probabilities(outputs, self.name) - self._memberships(examples)
        return float(np.mean(gaps**2))

    def fit(self, outputs: RawOutputs, examples: Sequence[Example]) -> Fitted:
        has, probabilities = self._memberships(examples), class_probabilities(outputs, self.name)
        figures = {"n": len(examples), "mean_roc_area": round(self.merit(outputs, examples), 4)}
        return Fitted(None, fit_youden(self.class_names, has, probabilities), {"all": figures})

    def adapt(self, outputs: RawOutputs, examples: Sequence[Example]) -> None:
        """There is one loss, so no weight to move."""
