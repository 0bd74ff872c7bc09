"""A model's logits for one structure, and the mask or point that they give."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from retigrade.models.calibration import MaskThreshold, Values, sigmoid
from retigrade.photos.crop import Crop
from retigrade.photos.masks import out_of_crop
from retigrade.photos.photograph import Pixels
from retigrade.segmentation.regions import Regions
from retigrade.structures import FOVEA, LESIONS, OPTIC_DISC

_NEVER = -16.0  # the logit outside the crop
_GREY_PER_LOGIT = 10
# As the side of a square, in widths of the retina.
_SMALLEST_LESIONS = dict(zip(LESIONS, (0.0015, 0.0032, 0.0013, 0.006), strict=True))
_SMALLEST_DISC = 0.06  # of the retina's width; in a 45 degree field it is about 0.14
_ROUND = 0.35  # of its enclosing circle, so that half a disc at the rim still counts
_FOVEA_SEEN = 0.2  # the probability below which it is taken to be out of view


def thresholds_for(
    logits: Mapping[str, Values], fitted: Mapping[str, MaskThreshold]
) -> dict[str, MaskThreshold]:
    """In an eye with one sure lesion, fainter ones of other kinds are believed. Haemorrhages must
    be sure by themselves, since a reader takes them for worse disease."""
    lesions = [name for name in LESIONS if name in logits]
    diseased = any(logits[name].max() >= fitted[name].peak for name in lesions)
    believed = [name for name in lesions if diseased and name != "haemorrhages"]
    return {
        **fitted,
        **{n: MaskThreshold(edge=fitted[n].edge, peak=fitted[n].edge) for n in believed},
    }


@dataclass(frozen=True)
class StructureMap:
    name: str
    crop: Crop
    logits: Values
    threshold: MaskThreshold

    @cached_property
    def in_crop(self) -> Pixels:
        """The mask at the model's size, as 0 or 1."""
        above = np.asarray(self.logits >= self.threshold.edge).view(np.uint8)
        if self.name == OPTIC_DISC:
            return self._one_disc(above)
        if self.logits.max() < self.threshold.peak:
            return np.zeros_like(above)
        return self._without_specks(above) if self.name in _SMALLEST_LESIONS else above

    @cached_property
    def mask(self) -> Pixels:
        """At the photograph's own size, as 0 or 255. Enlarging the logits keeps edges smooth."""
        inside = self.in_crop.view(bool)
        if not inside.any():
            return np.zeros(self.crop.original_size[::-1], np.uint8)
        grey = ((self.logits - self.threshold.edge) * _GREY_PER_LOGIT + 128).clip(0, 255)
        levels = grey.astype(np.uint8)
        overruled = (levels > 127) != inside
        levels[overruled] = np.where(inside[overruled], 128 + _GREY_PER_LOGIT, 0)
        enlarged = out_of_crop(levels, self.crop, 0)
        return np.asarray(
            cv2.threshold(enlarged, 127, 255, cv2.THRESH_BINARY, enlarged)[1], np.uint8
        )

    @cached_property
    def regions(self) -> Regions:
        return Regions.of(self.mask)

    def full_logits(self) -> Values:
        return out_of_crop(self.logits, self.crop, _NEVER)

    def probabilities(self) -> Pixels:
        """At the photograph's own size, from 0 to 255."""
        return out_of_crop(np.rint(255 * sigmoid(self.logits)).astype(np.uint8), self.crop, 0)

    @cached_property
    def point(self) -> tuple[float, float] | None:
        """The middle of the strongest region, in the photograph's own pixels."""
        assert self.name == FOVEA
        chances = sigmoid(self.logits)
        if chances.max() < _FOVEA_SEEN:
            return None
        region = self._strongest(np.asarray(chances >= chances.max() / 2).view(np.uint8))
        middle = np.average(np.argwhere(region)[:, ::-1] + 0.5, axis=0, weights=chances[region])
        x, y = self.crop.to_original(middle).tolist()
        return x, y

    def _without_specks(self, above: Pixels) -> Pixels:
        # Pixels that touch only at a corner would come apart when enlarged, and count twice.
        _, regions, stats, _ = cv2.connectedComponentsWithStats(above, connectivity=4)
        kept = stats[:, cv2.CC_STAT_AREA] >= (_SMALLEST_LESIONS[self.name] * len(above)) ** 2
        kept[0] = False
        return np.asarray(kept.view(np.uint8)[np.asarray(regions, np.int32)])

    def _one_disc(self, above: Pixels) -> Pixels:
        """There is one, with no holes. A speck, or a sliver of glare at the rim, is none."""
        disc = np.zeros_like(above)
        if above.any():
            outline = cv2.convexHull(cv2.findNonZero(self._strongest(above).view(np.uint8)))
            area, radius = cv2.contourArea(outline), cv2.minEnclosingCircle(outline)[1]
            if 2 * radius >= _SMALLEST_DISC * len(disc) and area >= _ROUND * np.pi * radius**2:
                cv2.fillConvexPoly(disc, outline, 1)
        return disc

    def _strongest(self, above: Pixels) -> NDArray[np.bool_]:
        regions = cv2.connectedComponents(above)[1]
        masses = np.bincount(regions.ravel(), (sigmoid(self.logits) * above).ravel())
        return np.asarray(regions == masses.argmax())
