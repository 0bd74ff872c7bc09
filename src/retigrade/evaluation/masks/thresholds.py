"""Choose a structure's thresholds on validation photographs."""

from collections.abc import Iterable

import numpy as np

from retigrade.evaluation.masks.pixels import LEVELS, Counts, dice_by_level, logit_at
from retigrade.models.calibration import MaskThreshold

_CLEAR = 0.9  # of healthy eyes must show nothing
_ENOUGH = 20  # healthy eyes, for a source to be judged by itself


def fit_threshold(drawn: Counts, healthy_by_source: Iterable[Counts]) -> MaskThreshold:
    """The edge maximises Dice. The peak leaves most healthy eyes clear, from every source: a sharp
    camera shows far more specks than a soft one."""
    edge = logit_at(int(np.nanargmax(dice_by_level(drawn))))
    sources = list(healthy_by_source)
    judged = [part for part in sources if len(part) >= _ENOUGH]
    judged += [np.concatenate(sources)] if sources else []
    return MaskThreshold(edge=edge, peak=max([edge, *map(_clearing, judged)]))


def _clearing(healthy: Counts) -> float:
    above_highest = LEVELS - (healthy[:, 0, ::-1] > 0).argmax(axis=1)
    return logit_at(int(np.quantile(above_highest, _CLEAR, method="higher")))
