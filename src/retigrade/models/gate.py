"""A network's own verdict on whether a picture can be graded."""

import numpy as np

from retigrade.faults import ADVICE, FAULTS, NOT_FUNDUS, UNGRADABLE
from retigrade.models.calibration import Gate, RawOutputs, sigmoid
from retigrade.photos.quality import GRADABLE, Quality

_LOGITS_PER_STEP = 2  # so that quality does not leap from 1 to 0 about the threshold


def learned_quality(outputs: RawOutputs, gate: Gate) -> Quality:
    logits = dict(zip(FAULTS, outputs["faults"][0], strict=True))
    if logits[NOT_FUNDUS] > gate.not_fundus:
        return Quality(0.0, "it does not look like a colour fundus photograph", is_fundus=False)
    value = float(sigmoid(np.asarray(gate.ungradable - logits[UNGRADABLE]) / _LOGITS_PER_STEP))
    return Quality(value, ADVICE[max(ADVICE, key=logits.__getitem__)] if value < GRADABLE else "")
