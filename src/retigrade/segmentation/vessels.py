"""The shape of the vessel tree, from its centre lines."""

from dataclasses import dataclass

import cv2
import numpy as np

from retigrade.models.calibration import Values
from retigrade.photos.photograph import Pixels

_AROUND = np.ones((3, 3), np.uint8)
_SPUR = 0.012  # of the retina's width: a shorter twig is a bump in a vessel's edge
_SHORTEST = 0.03  # over less, a bend is mostly the pixel grid's
_SAME_FORK = 0.008  # thinning parts a crossing into two forks


@dataclass(frozen=True)
class VesselShape:
    calibre: float
    """The mean width, in the mask's pixels."""
    tortuosity: float | None
    """Arc over chord between forks, weighted by length. A straight vessel has 1."""
    branch_points: int
    """Forks and crossings."""


def vessel_shape(mask: Pixels) -> VesselShape | None:
    """Of a square mask of 0 and 1 that spans the retina."""
    lines = _thin(mask)
    if not lines.any():
        return None
    side = len(mask)
    lines = _thin(_without_spurs(lines, _SPUR * side))
    forks = _forks(lines)
    arcs, chords = _pieces(lines & ~forks)
    long = arcs >= _SHORTEST * side
    reach = 2 * round(_SAME_FORK * side / 2) + 1
    merged = cv2.dilate(forks, np.ones((reach, reach), np.uint8))
    length = arcs.sum() + len(arcs) + np.count_nonzero(forks)
    return VesselShape(
        calibre=float(np.count_nonzero(mask) / length),
        tortuosity=float(np.average(arcs[long] / chords[long], weights=arcs[long]))
        if long.any()
        else None,
        branch_points=cv2.connectedComponents(merged)[0] - 1,
    )


def _thin(mask: Pixels) -> Pixels:
    from skimage.morphology import skeletonize

    return np.asarray(skeletonize(mask.view(bool)), np.uint8)


def _neighbours(lines: Pixels) -> Pixels:
    counts = cv2.filter2D(lines, -1, _AROUND, borderType=cv2.BORDER_CONSTANT)
    return np.asarray((counts - 1) * lines, np.uint8)


def _forks(lines: Pixels) -> Pixels:
    return np.asarray(_neighbours(lines) > 2, np.uint8)


def _without_spurs(lines: Pixels, shortest: float) -> Pixels:
    forks = _forks(lines)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(lines & ~forks)
    pieces = np.asarray(labels, np.int32)
    has_tip, has_fork = np.zeros((2, count), bool)
    has_tip[pieces[_neighbours(lines) == 1]] = True
    has_fork[pieces[cv2.dilate(forks, _AROUND) > 0]] = True
    spurs = has_tip & has_fork & (stats[:, cv2.CC_STAT_AREA] < shortest)
    return np.asarray(lines & ~(spurs[pieces] & (pieces > 0)), np.uint8)


def _pieces(lines: Pixels) -> tuple[Values, Values]:
    """Each one's arc and chord. A line's contour runs along it and back."""
    contours, _ = cv2.findContours(lines, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    # Straightened to within a pixel, or a slanting line's steps would count as bends.
    smooth = [cv2.approxPolyDP(contour, 1, closed=True) for contour in contours]
    arcs = np.array([cv2.arcLength(line, closed=True) / 2 for line in smooth])
    chords = np.array([2 * cv2.minEnclosingCircle(line)[1] for line in smooth])
    return arcs, np.minimum(chords, arcs)
