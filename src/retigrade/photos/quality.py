"""Measures of a crop's light and detail, and the fixed limits that hold whatever a gate learns.

All are taken at one fixed size, so that resizing a photograph leaves the verdict as it is.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike

from retigrade.faults import ADVICE
from retigrade.photos.crop import Crop, retina_mask

QUALITY_CROP = 512
"""The size of crop that the limits here hold for."""
GRADABLE = 0.5
"""From this quality up, a photograph is graded."""
HOPELESS = 0.25
"""Below this quality, not even what looks like disease is believed."""

_SIDE = 256
_BLURS = (0.7, 1.4, 2.8, 5.6)  # their differences are fine, middling and coarse detail


@dataclass(frozen=True)
class Quality:
    value: float
    """From 0 to 1, by the worst measure."""
    fault: str = ""
    """What is wrong and what to do about it, if the value is below `GRADABLE`."""
    is_fundus: bool = True
    measures: Mapping[str, float] = field(default_factory=dict)
    """Logarithms of light and detail, for a learned gate to weigh."""
    weakest: str = ""
    """The fault that it comes nearest to."""


def assess_quality(crop: Crop) -> Quality:
    small = cv2.resize(crop.pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    mask = cv2.resize(retina_mask(crop.pixels), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    # Well inside the edge, whose contrast would pass for detail; every other pixel is plenty.
    inner = cv2.erode(mask, np.ones((21, 21), np.uint8), borderValue=(0,))[::2, ::2] == 255
    if not inner.any():
        return Quality(0.0, "no retina is in the picture", is_fundus=False)
    colours = np.array([plane[::2, ::2][inner] for plane in cv2.split(small)], np.float32)
    brightness = colours.max(axis=0)
    shadow, light, highlight = _percentiles(brightness, 10, 40, 90)
    if highlight < 12:
        return Quality(0.0, ADVICE["dark"])

    green = small[..., 1].astype(np.float32)
    blurred = [cv2.GaussianBlur(green, (0, 0), sigma)[::2, ::2][inner] for sigma in _BLURS]
    details = [np.abs(sharp - soft) / (blurred[-1] + 20) for sharp, soft in pairwise(blurred)]
    fine, middling, coarse = (_percentiles(detail, 90)[0] for detail in details)
    red_level, green_level, blue_level = (_percentiles(plane, 50)[0] + 5 for plane in colours)

    if _percentiles(brightness - colours.min(axis=0), 90)[0] < 6:
        return Quality(0.0, "grey-scale, not a colour photograph", is_fundus=False)
    if crop.retina.arc == 0:
        return Quality(0.0, "no round field of view, as a fundus camera gives", is_fundus=False)
    # Wide-field scanners use a red and a green laser, and no blue one.
    two_lasers = green_level > 4.5 * blue_level and red_level < 1.33 * green_level
    if two_lasers or red_level < 0.6 * max(green_level, blue_level) or max(coarse, fine) > 0.09:
        return Quality(0.0, "its colours or contrast are not a retina's", is_fundus=False)

    focus = fine / max(coarse, 1e-6)
    in_frame = mask.mean() / 255 / (np.pi / 4)
    # Each limit, with its values at quality 0, HOPELESS, GRADABLE and 1.
    limits = [
        ("dark", light, (0, 18, 36, 80)),
        ("overexposed", np.mean(colours[1] <= 240), (0, 0.4, 0.8, 1)),
        ("too small: export it at full size", 2 * max(crop.retina.radii), (0, 100, 180, 400)),
        ("much of the retina is cut off: export the whole frame", in_frame, (0, 0.3, 0.55, 0.7)),
        ("blurred", focus, (0.1, 0.32, 0.37, 0.8)),
        ("blurred", fine, (0, 0.0035, 0.0057, 0.022)),
        ("grainy: raise the flash and lower the gain", -focus, (-4, -2.5, -1.6, -1.1)),
    ]
    values = [
        (float(np.interp(value, marks, (0, HOPELESS, GRADABLE, 1))), fault)
        for fault, value, marks in limits
    ]
    # The first fault is named, since it tends to cause those that follow.
    fault = next((fault for value, fault in values if value < GRADABLE), "")
    typical_green, bright_green = _percentiles(blurred[-1] + 5, 50, 90)
    ratios = {
        "fine_detail": fine,
        "middling_detail": middling / max(coarse, 1e-6),
        "evenness_of_detail": _percentiles(details[0], 50)[0] / max(fine, 1e-6),
        "light": light + 5,
        "evenness_of_light": (shadow + 5) / (highlight + 5),
        "highlights": bright_green / typical_green,
    }
    return Quality(
        min(values)[0],
        ADVICE.get(fault, fault),
        measures={name: float(np.log(ratio + 1e-4)) for name, ratio in ratios.items()},
        weakest=min(entry for entry in values if entry[1] in ADVICE)[1],
    )


def _percentiles(values: ArrayLike, *percents: float) -> list[float]:
    """As NumPy's, in a quarter of the time."""
    ordered = np.sort(values)
    places = np.multiply(percents, (len(ordered) - 1) / 100)
    return list(map(float, np.interp(places, np.arange(len(ordered)), ordered)))
