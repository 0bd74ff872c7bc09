"""The learned verdict on whether a picture is a fundus photograph that can be graded."""

import base64
import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from retigrade.faults import ADVICE, FAULTS, NOT_FUNDUS, UNGRADABLE
from retigrade.photos.quality import GRADABLE, Quality
from retigrade.settings import Settings

_LOGITS_PER_STEP = 2  # so that quality does not leap from 1 to 0 about a limit
_SUSPECTED = -2  # the logit from which the network names the fault, and not the measures
_STRANGE = Quality(0.0, "it does not look like a colour fundus photograph", is_fundus=False)


class Gate(Settings):
    """A picture is refused beyond any of the limits."""

    weights: dict[str, float]
    """For the measures of light and detail, which a network's evened-out input hides."""
    network_weight: float = Field(default=0, exclude_if=lambda value: not value)
    """For the network's own verdict, beside those."""
    measured_limit: float
    ungradable_limit: float
    not_fundus_limit: float
    """This and the last are logits of the network's `faults`."""
    centres: str
    """The mean features of each grade and of other diseases, as float16 in base64."""
    distance_limit: float

    @staticmethod
    def packed(centres: NDArray[np.floating]) -> str:
        return base64.b64encode(centres.astype("<f2").tobytes()).decode()

    def poorness(self, measures: Mapping[str, float], ungradable: float) -> float:
        measured = sum(weight * measures[name] for name, weight in self.weights.items())
        return measured + self.network_weight * ungradable

    def distance(self, features: NDArray[np.floating]) -> float:
        """The cosine distance to the nearest centre."""
        centres = self._centres.reshape(-1, len(features))
        lengths = np.linalg.norm(centres, axis=1) * np.linalg.norm(features)
        return float(1 - (centres @ features / lengths).max())

    def judge(
        self, measured: Quality, outputs: Mapping[str, NDArray[np.floating]], diseased: bool
    ) -> Quality:
        """A very poor photograph is strange too, and so is a plainly `diseased` eye."""
        logits = dict(zip(FAULTS, outputs["faults"][0].tolist(), strict=True))
        if logits[NOT_FUNDUS] > self.not_fundus_limit and not diseased:
            return _STRANGE
        poorness = self.poorness(measured.measures, logits[UNGRADABLE])
        margin = min(self.measured_limit - poorness, self.ungradable_limit - logits[UNGRADABLE])
        likeliest = max(ADVICE, key=logits.__getitem__)
        fault = likeliest if logits[likeliest] > _SUSPECTED else measured.weakest
        value = min(measured.value, 0.5 + 0.5 * math.tanh(margin / _LOGITS_PER_STEP / 2))
        if value < GRADABLE:
            return Quality(value, measured.fault or ADVICE[fault])
        strange = self.distance(outputs["features"][0]) > self.distance_limit
        return _STRANGE if strange and not diseased else Quality(value)

    @cached_property
    def _centres(self) -> NDArray[np.float32]:
        return np.frombuffer(base64.b64decode(self.centres), "<f2").astype(np.float32)
