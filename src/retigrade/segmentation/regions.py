"""A mask's separate regions, and where they lie about the fovea."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retigrade.photos.photograph import Pixels

Point = tuple[float, float]

QUADRANTS = ("superotemporal", "superonasal", "inferotemporal", "inferonasal")


@dataclass(frozen=True)
class Regions:
    outlines: list[NDArray[Any]]
    """One for each 8-connected region, as the middles of its edge pixels."""
    area: int
    mask: Pixels

    @classmethod
    def of(cls, mask: Pixels) -> "Regions":
        x, y, width, height = cv2.boundingRect(mask)  # most of a full-size mask is empty
        if not width:
            return cls([], 0, mask)
        part = mask[y : y + height, x : x + width]
        found, family = cv2.findContours(part, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE, offset=(x, y))
        outer = [line[:, 0] + 0.5 for at, line in enumerate(found) if family[0, at, 3] < 0]
        return cls(outer, cv2.countNonZero(part), mask)

    @property
    def centres(self) -> NDArray[np.float64]:
        return np.array([outline.mean(axis=0) for outline in self.outlines]).reshape(-1, 2)

    def distance_from(self, point: Point) -> float | None:
        """To the nearest pixel of any region."""
        if not self.outlines:
            return None
        column, row = np.clip(point, 0, np.array(self.mask.shape[::-1]) - 1).astype(int)
        if self.mask[row, column]:
            return 0.0
        return float(np.linalg.norm(np.concatenate(self.outlines) - point, axis=1).min())

    def by_quadrant(self, fovea: Point, disc: Point) -> dict[str, int]:
        """The axes cross at the fovea. One runs through the disc, which lies to the nasal side."""
        nasal = np.subtract(disc, fovea)
        upward = np.array([nasal[1], -nasal[0]]) * (1 if nasal[0] >= 0 else -1)
        offsets = self.centres - fovea
        counts = np.bincount(2 * (offsets @ upward < 0) + (offsets @ nasal > 0), minlength=4)
        return dict(zip(QUADRANTS, counts.tolist(), strict=True))
