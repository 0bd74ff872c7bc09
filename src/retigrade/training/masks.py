"""The task of outlining structures: its loss, and how it is judged."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from retigrade.datasets.example import Example
from retigrade.errors import RetigradeError
from retigrade.evaluation.masks import pixels
from retigrade.evaluation.masks.thresholds import fit_threshold
from retigrade.models.calibration import RawOutputs, TaskName
from retigrade.networks import Outputs
from retigrade.structures import STRUCTURES
from retigrade.training.losses import eml_bce, soft_dice_loss
from retigrade.training.recipe import Recipe
from retigrade.training.task import Fitted, Targets


@dataclass
class Masks:
    """A photograph teaches only the structures that are known for it."""

    recipe: Recipe
    class_names: tuple[str, ...]
    state: dict[str, float] = field(default_factory=dict)
    name: TaskName = "masks"
    merit_name: str = "mean average precision"

    @classmethod
    def drawn_in(cls, examples: Sequence[Example], recipe: Recipe) -> "Masks":
        """The recipe's structures, or all, as far as the photographs show them."""
        shown = {name for example in examples for name in example.shown}
        wanted = recipe.patches.structures or (*STRUCTURES, *sorted(shown - set(STRUCTURES)))
        if names := tuple(dict.fromkeys(name for name in wanted if name in shown)):
            return cls(recipe, names)
        raise RetigradeError(
            f"no training photograph has a mask of {' or '.join(wanted)}"
            + (f"; there are: {', '.join(sorted(shown))}" if shown else "")
        )

    def require_variety(self, examples: Sequence[Example], purpose: str) -> None:
        for name in self.class_names:
            if not any(name in example.shown for example in examples):
                raise RetigradeError(
                    f"no {purpose} photograph has a mask of {name}; add one, give a 'split' "
                    "column, or leave it out of the recipe's structures"
                )

    def targets(self, example: Example) -> Targets:
        """The masks themselves come with each patch."""
        return {"known": np.array([example.knows(name) for name in self.class_names], np.float32)}

    def taught_outputs(self, examples: Sequence[Example]) -> set[str]:
        return {"masks"}

    def starting_outputs(self, examples: Sequence[Example]) -> dict[str, float]:
        return {}

    def loss(self, outputs: Outputs, targets: Mapping[str, Tensor]) -> Tensor:
        """Each structure weighs the same, however few pixels it has."""
        losses = []
        for index, known in enumerate(targets["known"].bool().T):
            if known.any():
                logits, drawn = outputs["masks"][known, index], targets["masks"][known, index] / 255
                if self.recipe.class_loss == "eml_bce":
                    losses.append(eml_bce(logits.sigmoid(), drawn > 0.5))
                else:
                    entropy = functional.binary_cross_entropy_with_logits(logits, drawn)
                    overlap = soft_dice_loss(logits.sigmoid(), drawn)
                    losses.append(entropy + self.recipe.dice_loss_weight * overlap)
        return torch.stack(losses).mean()

    def answers(self, outputs: Outputs) -> Tensor:
        return outputs["masks"].sigmoid()

    def kept(self, outputs: Outputs, targets: Mapping[str, Tensor]) -> Outputs:
        """Whole maps would not fit in memory; every figure can be had from their histograms."""
        logits, drawn = outputs["masks"].cpu().numpy(), targets["masks"].cpu().numpy() > 127
        counts = [list(map(pixels.histograms, *pair)) for pair in zip(logits, drawn, strict=True)]
        return {"histograms": torch.from_numpy(np.array(counts))}

    def merit(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        parts = (self._drawn(outputs, examples, name) for name in self.class_names)
        return float(np.mean([pixels.ranking(part.sum(0)[None])["ap"][0] for part in parts]))

    def error(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        return 1 - self.merit(outputs, examples)

    def fit(self, outputs: RawOutputs, examples: Sequence[Example]) -> Fitted:
        thresholds, figures = {}, {}
        for index, name in enumerate(self.class_names):
            drawn = self._drawn(outputs, examples, name)
            healthy = defaultdict(list)
            for example, histograms in zip(examples, outputs["histograms"], strict=True):
                if example.knows(name) and name not in example.drawn:
                    healthy[example.source].append(histograms[index])
            pooled = drawn.sum(0)
            thresholds[name] = fit_threshold(pooled, map(np.array, healthy.values()))
            figures[name] = {
                "n": len(drawn),
                "ap": round(float(pixels.ranking(pooled[None])["ap"][0]), 4),
                "dice": round(float(np.nanmax(pixels.dice_by_level(pooled))), 4),
            }
        return Fitted(None, {}, figures, thresholds)

    def adapt(self, outputs: RawOutputs, examples: Sequence[Example]) -> None:
        """The loss stays as it is."""

    def _drawn(self, outputs: RawOutputs, examples: Sequence[Example], name: str) -> pixels.Counts:
        chosen = [name in example.drawn for example in examples]
        return outputs["histograms"][chosen, self.class_names.index(name)]
