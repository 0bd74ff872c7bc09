"""Bicubic resampling from a box of fractional pixels.

Rounding the box would shift a crop by a pixel from one size of a photograph to the next, and the
score with it.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from retigrade.photos.photograph import Pixels

_SHRINKS_WELL = 1.4  # from this many pixels to one, linear interpolation is fine enough
_UNBLUR = (-1 / 12, 7 / 6, -1 / 12)  # takes back that interpolation's average blur


def resample(pixels: Pixels, box: NDArray[np.float64], size: tuple[int, int]) -> Pixels:
    """`box` is its top left and bottom right corners, each as (x, y)."""
    step = (box[1] - box[0]) / size
    if step.min() < _SHRINKS_WELL:
        left, top, right, bottom = box.ravel().tolist()
        image, corners = Image.fromarray(pixels), (left, top, right, bottom)
        return np.asarray(image.resize(size, Image.Resampling.BICUBIC, corners))
    # Filtering and then sampling gives Pillow's result, to about a grey level, three times as fast.
    if (whole := int(step.min() / 2)) > 1:
        height, width = np.array(pixels.shape[:2]) // whole
        exact = pixels[: height * whole, : width * whole]
        pixels = np.asarray(cv2.resize(exact, (width, height), interpolation=cv2.INTER_AREA))
        box, step = box / whole, step / whole
    smooth = cv2.sepFilter2D(pixels, -1, _kernel(step[0]), _kernel(step[1]))
    placing = np.column_stack([np.diag(step), box[0] + (step - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    sampled = cv2.warpAffine(smooth, placing, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(sampled, np.uint8)


def _kernel(step: float) -> NDArray[np.float32]:
    """Keys's cubic, stretched to the step."""
    reach = math.ceil(2 * step) - 1
    x = np.abs(np.arange(-reach, reach + 1)) / step
    cubic = np.where(x < 1, np.polyval((1.5, -2.5, 0, 1), x), np.polyval((-0.5, 2.5, -4, 2), x))
    kernel = np.convolve(cubic, _UNBLUR, "same")
    return np.asarray(kernel / kernel.sum(), np.float32)
