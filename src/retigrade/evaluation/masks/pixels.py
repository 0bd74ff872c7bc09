"""Pixel figures. A test set has hundreds of millions of pixels, so they are counted by level."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from retigrade.evaluation.metrics import Figures, Flags, ranked_areas, ratio
from retigrade.models.calibration import Values

Counts = NDArray[Any]
"""On the last two axes: background then structure, and levels from the lowest logit up."""

LEVELS = 4096

_REACH = 16  # logits either way
_PER_LOGIT = LEVELS / (2 * _REACH)
_ELEVEN = np.linspace(0, 1, 11)


def histograms(logits: Values, drawn: Flags) -> Counts:
    levels = ((logits + _REACH) * _PER_LOGIT).clip(0, LEVELS - 1).astype(np.uint16)
    everywhere, within = (
        np.bincount(part, minlength=LEVELS) for part in (levels.ravel(), levels[drawn])
    )
    return np.array([everywhere - within, within], np.int32)


def logit_at(level: int) -> float:
    """Where a level begins."""
    return float(level / _PER_LOGIT - _REACH)


def dice_by_level(counts: Counts) -> Values:
    """With the threshold where each level begins."""
    false, hits = _at_or_above(counts)
    return ratio(2 * hits, hits + false + hits[0])


def ranking(counts: Counts) -> Figures:
    """For each row of counts. `ap_11` is the IDRiD challenge's measure: the area under straight
    lines through the precision and recall at the probabilities 0, 0.1, ... 1."""
    areas = ranked_areas(counts[:, 1, ::-1] * 1.0, counts[:, 0, ::-1] * 1.0)
    inner = np.log(_ELEVEN[1:-1] / (1 - _ELEVEN[1:-1]))
    levels = [0, *np.rint((inner + _REACH) * _PER_LOGIT).astype(int)]
    false, hits = np.moveaxis(_at_or_above(counts)[..., levels], 1, 0)
    # At a probability of 1 nothing is called, and precision is taken to be perfect.
    precision = np.pad(
        np.nan_to_num(ratio(hits, hits + false), nan=1), ((0, 0), (0, 1)), constant_values=1
    )
    recall = np.pad(ratio(hits, hits[:, :1]), ((0, 0), (0, 1)))
    return {
        "ap": areas["pr_area"],
        "ap_11": -np.asarray(np.trapezoid(precision, recall)),
        "roc_area": areas["roc_area"],
    }


def precision_recall(counts: Counts) -> tuple[Values, Values]:
    false, hits = _at_or_above(counts)
    return ratio(hits, hits + false), ratio(hits, np.full_like(hits, hits[0]))


def _at_or_above(counts: Counts) -> Values:
    return counts[..., ::-1].cumsum(axis=-1, dtype=np.float64)[..., ::-1]
