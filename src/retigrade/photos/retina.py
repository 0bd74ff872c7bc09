"""Find the camera's circular field of view in a photograph."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from retigrade.photos.photograph import Pixels

Points = NDArray[np.float64]

_SEARCH_SIDE = 320
# Steps away from the surround's colour, likeliest first. Dim edges need a low one, glare a high.
_THRESHOLDS = (24, 12, 5, 48, 2)
_TOLERANCE = 1.5  # pixels, at the search scale, between the outline and a fitted edge
_CONVINCING_SHARE = 0.9  # of the outline on the fitted edge: no other threshold is tried
_MIN_ARC = 0.04  # of the full circle: a tight crop leaves only four corners of it
_MAX_SQUASH = 1.7  # a 3:2 photograph resized to a square has 1.5
_SQUASH_GAIN = 1.3  # an ellipse must explain this much more of the outline than a circle
_GUESSES = np.random.default_rng(0).random((160, 4))


@dataclass(frozen=True)
class Retina:
    """In pixels from the top left corner. The radii differ only in a squashed photograph."""

    centre: tuple[float, float]
    radii: tuple[float, float]
    bounds: tuple[float, float, float, float]
    """Left, top, right and bottom of what is visible: many cameras clip the circle."""
    arc: float
    """The share of the circle's edge that was seen; 0 if there is no such edge."""

    def scaled(self, across: float, down: float) -> "Retina":
        left, top, right, bottom = self.bounds
        return replace(
            self,
            centre=(self.centre[0] * across, self.centre[1] * down),
            radii=(self.radii[0] * across, self.radii[1] * down),
            bounds=(left * across, top * down, right * across, bottom * down),
        )


def find_retina(pixels: Pixels) -> Retina:
    """Without a round edge, the answer is the circle around the whole frame, with `arc` 0."""
    height, width = pixels.shape[:2]
    scale = _SEARCH_SIDE / max(height, width)
    radius = float(np.hypot(width, height)) / 2
    whole = Retina((width / 2, height / 2), (radius, radius), (0, 0, width, height), arc=0.0)
    if min(height, width) * scale < 20:
        return whole
    # By a factor, not to a size: rounding the sides would turn the circle into an ellipse.
    small = cv2.blur(cv2.resize(pixels, None, fx=scale, fy=scale), (3, 3))
    size = (small.shape[1], small.shape[0])
    contrast = _contrast_with_surround(np.asarray(small, np.uint8))
    best: Retina | None = None
    for threshold in _THRESHOLDS:
        found = _fit_outline(_largest_outline(contrast > threshold), size)
        if found is None:
            continue
        retina, share_of_outline = found
        if best is None or retina.arc > 1.2 * best.arc:
            best = retina
        if share_of_outline >= _CONVINCING_SHARE:
            break
    if best is None:
        return whole
    retina = best.scaled(1 / scale, 1 / scale)
    left, top, right, bottom = retina.bounds
    return replace(retina, bounds=(left, top, min(right, width), min(bottom, height)))


def _contrast_with_surround(small: Pixels) -> Pixels:
    """How far each pixel is from black and from the corners' grey or white, whichever is less."""
    ends = [0, 1, 2, -3, -2, -1]
    corners = small.take(ends, axis=0, mode="wrap").take(ends, axis=1, mode="wrap")
    surround = np.median(corners.reshape(-1, 3), axis=0)
    if np.ptp(surround) > 24:  # coloured corners are retina
        surround = np.zeros(3)
    planes = np.array(cv2.split(small), np.int16)
    from_surround = np.abs(planes - surround.astype(np.int16)[:, None, None]).max(axis=0)
    return np.asarray(np.minimum(from_surround, planes.max(axis=0)), np.uint8)


def _largest_outline(foreground: NDArray[np.bool_]) -> Points:
    """Opening first wipes out stamped text and thin frames."""
    solid = cv2.morphologyEx(foreground.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return np.empty((0, 2))
    return np.asarray(max(contours, key=cv2.contourArea).reshape(-1, 2) + 0.5, np.float64)


def _fit_outline(outline: Points, size: tuple[int, int]) -> tuple[Retina, float] | None:
    """The edge through most of an outline, and the share of the outline that lies on it."""
    if len(outline) < 60:
        return None
    low, high = outline.min(axis=0), outline.max(axis=0)
    # Where the circle is clipped, the outline runs along its own bounding box.
    curved = outline[((outline > low + 2) & (outline < high - 2)).all(axis=1)]
    if len(curved) < 20:
        return None
    fits = [_consensus(curved, outline, squashed=False)]
    if fits[0][2] * _SQUASH_GAIN < 1:
        fits.append(_consensus(curved, outline, squashed=True))
    squashed = fits[-1][2] > max(fits[0][2] * _SQUASH_GAIN, 0.7)
    centre, radii, share = fits[-1] if squashed else fits[0]
    on_edge = np.abs(_distances(outline, centre[None], radii[None])) < _TOLERANCE
    arc = on_edge.sum() / (4 * np.hypot(*radii))  # the steps round an 8-connected ellipse
    if arc < _MIN_ARC or share < 0.25:
        return None
    # The blur spreads a clipped side by a pixel, unless the frame ends there.
    left, top = np.where(low < 1, 0, low + 1.5)
    right, bottom = np.where(high > np.subtract(size, 1), np.inf, high - 1.5)
    retina = Retina(
        (float(centre[0]), float(centre[1])),
        (float(radii[0]), float(radii[1])),
        (float(left), float(top), float(right), float(bottom)),
        min(float(arc), 1.0),
    )
    return retina, share


def _consensus(curved: Points, outline: Points, squashed: bool) -> tuple[Points, Points, float]:
    """RANSAC: centre, radii and inlier share of the circle or upright ellipse that fits best.

    Notches and shadows are outliers. An edge that leaves much of the outline outside is no edge.
    """
    middle, extent = outline.mean(axis=0), np.ptp(outline, axis=0).max()
    points = (curved - middle) / extent
    x, y = points.T
    terms = np.stack([x * x, y * y, x, y] if squashed else [x * x + y * y, x, y], axis=1)
    picks = (_GUESSES[:, : terms.shape[1]] * len(points)).astype(int)
    systems = terms[picks]
    systems = systems[np.abs(np.linalg.det(systems)) > 1e-9]
    guesses = np.linalg.solve(systems, np.ones((*systems.shape[:2], 1)))[..., 0]
    centres, radii = _plausible_ellipses(guesses)

    tolerance = _TOLERANCE / extent
    near = np.abs(_distances(points[::3], centres, radii)) < tolerance
    outside = _distances((outline[::8] - middle) / extent, centres, radii) > 0.04
    votes = near.mean(axis=1) * (outside.mean(axis=1) < 0.1)
    if not votes.any():
        return middle, np.ones(2), 0.0
    centres, radii = centres[[votes.argmax()]], radii[[votes.argmax()]]
    for _ in range(2):
        inliers = np.abs(_distances(points, centres, radii)[0]) < tolerance
        refit = np.linalg.lstsq(terms[inliers], np.ones(inliers.sum()))[0]
        refined = _plausible_ellipses(refit[None])
        if len(refined[0]):
            centres, radii = refined
    return centres[0] * extent + middle, radii[0] * extent, float(inliers.mean())


def _plausible_ellipses(coefficients: Points) -> tuple[Points, Points]:
    """Centres and radii from rows of a x² + b y² + c x + d y = 1; a circle has no column b."""
    coefficients = coefficients[(coefficients[:, :-2] > 0).all(axis=1)]
    squares, linear = coefficients[:, [0, -3]], coefficients[:, -2:]
    centres = -linear / (2 * squares)
    radii = np.sqrt((1 + (squares * centres**2).sum(axis=1, keepdims=True)) / squares)
    longest = radii.max(axis=1)
    plausible = (longest < 0.8) & (longest < _MAX_SQUASH * radii.min(axis=1))
    return centres[plausible], radii[plausible]


def _distances(points: Points, centres: Points, radii: Points) -> Points:
    """Roughly how far each point (columns) lies outside each ellipse (rows)."""
    across = (points[:, 0] - centres[:, :1]) / radii[:, :1]
    down = (points[:, 1] - centres[:, 1:]) / radii[:, 1:]
    reach = np.sqrt(across * across + down * down)
    return np.asarray((reach - 1) * radii.mean(axis=1, keepdims=True))
