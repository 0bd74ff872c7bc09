"""Choose a structure's thresholds on validation photographs."""

import numpy as np

from retigrade.evaluation.masks.pixels import LEVELS, Counts, dice_by_level, logit_at
from retigrade.models.calibration import MaskThreshold

_CLEAR = 0.9  # of healthy eyes must show nothing


def fit_threshold(drawn: Counts, healthy: Counts) -> MaskThreshold:
    """The edge maximises Dice over the drawn masks. The peak leaves most healthy eyes clear."""
    edge = logit_at(int(np.nanargmax(dice_by_level(drawn))))
    if not len(healthy):
        return MaskThreshold(edge=edge, peak=edge)
    above_highest = LEVELS - (healthy[:, 0, ::-1] > 0).argmax(axis=1)
    peak = logit_at(int(np.quantile(above_highest, _CLEAR, method="higher")))
    return MaskThreshold(edge=edge, peak=max(peak, edge))
