"""Losses of the published methods, and for labels that are partly unknown."""

import math

import torch
from torch import Tensor
from torch.nn import functional

_FOCUS = 1.1
_POSITIVE_WEIGHT = 0.48
_MIN_BASELINE = 0.1  # a kappa can be 0 or less
_MAX_SHIFT = 0.1
_MIN_WEIGHT = 0.1
_DICE_SMOOTHING = 50  # pixels
_TYPICAL_LESIONS = 8  # in one picture


def eml_bce(probabilities: Tensor, targets: Tensor) -> Tensor:
    """The Enhance Mixing Loss of Zhou et al.'s D-UNet, plus binary cross-entropy.

    Both arguments have the same shape, whichever it is, and the targets are 0 or 1.
    """
    if probabilities.shape != targets.shape:
        raise ValueError(f"{probabilities.shape} probabilities for {targets.shape} targets")
    predicted, positive = probabilities.float().clamp(1e-6, 1 - 1e-6), targets.bool()
    right = torch.where(positive, predicted, 1 - predicted)
    weight = torch.where(positive, _POSITIVE_WEIGHT, 1 - _POSITIVE_WEIGHT)
    focal = -(weight * (1 - right) ** _FOCUS * right.log()).mean()
    dice = (2 * (predicted * positive).sum() + 1) / (predicted.square().sum() + positive.sum() + 1)
    return focal - dice.log() - right.log().mean()


def shifted_class_weight(
    weight: float, accuracy: tuple[float, float], kappa: tuple[float, float], rate: float
) -> float:
    """MAFNet's dynamic weighting: favour the task whose figure improved more, relatively.

    Each pair is (previous, latest). The regression's weight is 1 less the result.
    """
    lead = _relative_gain(*accuracy) - _relative_gain(*kappa)
    if not math.isfinite(lead):
        return weight
    shift = min(max(rate * lead, -_MAX_SHIFT), _MAX_SHIFT)
    return min(max(weight + shift, _MIN_WEIGHT), 1 - _MIN_WEIGHT)


def _relative_gain(previous: float, latest: float) -> float:
    return (latest - previous) / max(abs(previous), _MIN_BASELINE)


def soft_dice_loss(probabilities: Tensor, targets: Tensor) -> Tensor:
    """Over the whole batch, since most patches hold little or none of a lesion."""
    overlap = 2 * (probabilities * targets).sum() + _DICE_SMOOTHING
    return 1 - overlap / (probabilities.square().sum() + targets.square().sum() + _DICE_SMOOTHING)


def known_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Binary, summed over a picture's labels and averaged over the batch. Below 0 is unknown."""
    total = functional.binary_cross_entropy_with_logits(
        logits, labels.clamp(min=0).float(), weight=(labels >= 0).float(), reduction="sum"
    )
    return total / len(logits)


def lesion_map_loss(logits: Tensor, marks: Tensor) -> Tensor:
    """`marks` may be finer than `logits`. A cell beside a lesion can see it too, so is unknown."""
    cells = functional.adaptive_max_pool2d(marks.float(), logits.shape[2:])
    beside = functional.max_pool2d(cells, 3, stride=1, padding=1) > cells
    return known_cross_entropy(logits, cells.masked_fill(beside, -1)) / _TYPICAL_LESIONS
