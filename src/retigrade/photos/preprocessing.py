"""The one way from a crop to a network's input, for training, evaluation and screening alike."""

from typing import Literal

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray
from pydantic import Field

from retigrade.photos.crop import retina_mask
from retigrade.photos.photograph import Pixels
from retigrade.settings import Settings

Floats = NDArray[np.float32]

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255
_BACKGROUND_SIDE = 64
_BACKGROUND_SIGMA = 3.0
_COLOUR_SIGMA = 1.3
_SHADOW_FLOOR = 20  # keeps the noise of dark regions from being amplified without bound
_CONTRAST_GAIN = 12  # brings the result near the unit variance that pretrained backbones expect
_CONTRAST_LIMIT = 6


class Preprocessing(Settings):
    """These settings travel with a model."""

    size: int = Field(default=512, ge=32, le=2048)
    enhancement: Literal["illumination", "clahe", "none"] = "illumination"

    def prepare(self, crop_pixels: Pixels, background: Floats | None = None) -> Floats:
        """Channels x height x width, as a view of channels-last memory.

        A patch of a crop needs its part of the whole crop's `background`.
        """
        if self.enhancement == "illumination":
            values = divide_out_illumination(crop_pixels, background)
        elif self.enhancement == "clahe":
            values = equalise_and_denoise(crop_pixels).astype(np.float32) / 127.5 - 1
        else:
            values = (crop_pixels - _IMAGENET_MEAN) / _IMAGENET_SPREAD
        return values.transpose(2, 0, 1)


def background_of(crop_pixels: Pixels) -> Floats:
    """A small, wide blur. Dividing by the mask's keeps the surround from darkening the edge."""
    coverage = np.maximum(_wide_blur(retina_mask(crop_pixels)) / 255, 1e-3)
    return np.asarray(_wide_blur(crop_pixels) / coverage[..., None], np.float32)


def divide_out_illumination(crop_pixels: Pixels, background: Floats | None = None) -> Floats:
    """Local contrast, (pixel - background) / (background + 20), and 0 outside the retina."""
    mask = retina_mask(crop_pixels)
    if background is None:
        background = background_of(crop_pixels)
    # Blue is often almost black; its noise must not be amplified more than green's.
    gain = _CONTRAST_GAIN / (np.maximum(background, background[..., 1:2]) + _SHADOW_FLOOR)
    difference = crop_pixels.astype(np.float32)
    difference -= cv2.resize(background, mask.shape)
    contrast = _soften_colour(cv2.copyTo(difference, mask))
    contrast *= cv2.resize(gain, mask.shape)
    np.clip(contrast, -_CONTRAST_LIMIT, _CONTRAST_LIMIT, out=contrast)
    return np.asarray(cv2.copyTo(contrast, mask), np.float32)


def _soften_colour(pixels: MatLike) -> Floats:
    """JPEG keeps colour at half resolution. Blurring it for all makes every format look alike."""
    soft = cv2.GaussianBlur(pixels, (5, 5), _COLOUR_SIGMA)
    fine_luma = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) - cv2.cvtColor(soft, cv2.COLOR_RGB2GRAY)
    cv2.add(soft, cv2.cvtColor(fine_luma, cv2.COLOR_GRAY2RGB), dst=soft)
    return np.asarray(soft, np.float32)


def equalise_and_denoise(crop_pixels: Pixels) -> Pixels:
    """VCANet's enhancement: CLAHE on lightness, then a bilateral filter."""
    lab = cv2.cvtColor(crop_pixels, cv2.COLOR_RGB2LAB)
    lightness = cv2.extractChannel(lab, 0)
    lab[..., 0] = cv2.createCLAHE(clipLimit=2, tileGridSize=(8, 8)).apply(lightness)
    equalised = cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)
    denoised = cv2.bilateralFilter(equalised, d=5, sigmaColor=25, sigmaSpace=5)
    return np.asarray(cv2.copyTo(denoised, retina_mask(crop_pixels)), np.uint8)


def _wide_blur(pixels: Pixels) -> Floats:
    small = cv2.resize(pixels, (_BACKGROUND_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    blurred = cv2.GaussianBlur(small.astype(np.float32), (0, 0), _BACKGROUND_SIGMA)
    return np.asarray(blurred, np.float32)
