"""Show a crop as another camera might have taken it, so that none of that is read as disease."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from retigrade.photos.crop import blank_outside, retina_mask
from retigrade.photos.photograph import Pixels

_LUMA = np.array([0.299, 0.587, 0.114])
_FLIPS = {(-1, 1): 1, (1, -1): 0, (-1, -1): -1}


Augmentation = Literal["camera", "tilt", "colour", "zoom", "none"]


def augment(crop: Pixels, random: Generator, kind: Augmentation = "camera") -> Pixels:
    return _AUGMENTATIONS[kind](crop, random)


@dataclass(frozen=True)
class _Light:
    """A mirror and a turn, as the papers use. Each number is the most either way."""

    degrees: float
    zoom: float = 0.0
    brightness: float = 0.0
    tint: float = 0.0

    def __call__(self, crop: Pixels, random: Generator) -> Pixels:
        mirrored = np.asarray(cv2.flip(crop, 1), np.uint8) if random.random() < 0.5 else crop
        angle, zoom, brightness, *tints = random.uniform(-1, 1, 6)
        turn = _turn(crop, angle * self.degrees, 1 + zoom * self.zoom)
        pixels, mask = warp(mirrored, retina_mask(mirrored), turn)
        gain = (1 + brightness * self.brightness) * (1 + np.array(tints) * self.tint)
        return blank_outside(np.asarray(cv2.transform(pixels, np.diag(gain)), np.uint8), mask)


def _as_another_camera(crop: Pixels, random: Generator) -> Pixels:
    pixels, mask, _ = reframe(crop, random)
    return blank_outside(retake(recolour(pixels, random), random), mask)


def retake(pixels: Pixels, random: Generator, shrink: float = 1) -> Pixels:
    """Focus, grain and compression, on a sensor up to `shrink` times as coarse."""
    side = pixels.shape[:2]
    if shrink > 1 and random.random() < 0.4:
        scale = 1 / random.uniform(1, shrink)
        coarse = (round(side[0] * scale),) * 2
        small = np.asarray(cv2.resize(pixels, coarse, interpolation=cv2.INTER_AREA), np.uint8)
        enlarged = cv2.resize(retake(small, random), side, interpolation=cv2.INTER_CUBIC)
        return np.asarray(enlarged, np.uint8)
    pixels = _refocus(pixels, random)
    if random.random() < 0.3:
        pixels = _add_grain(pixels, random)
    return _recompress(pixels, random) if random.random() < 0.2 else pixels


def add_dust(pixels: Pixels, random: Generator, retina_width: int) -> Pixels:
    """Specks in the camera. Unlike blood, they darken all colours about alike."""
    dusty, side = pixels.astype(np.float32), len(pixels)
    for _ in range(random.integers(1, 4)):
        radius = random.uniform(0.004, 0.016) * retina_width
        reach = min(int(2 * radius) + 1, side // 2 - 1)
        y, x = random.integers(reach, side - reach, 2)
        down, across = np.ogrid[-reach : reach + 1, -reach : reach + 1]
        speck = np.exp(-((np.hypot(down, across) / radius) ** random.uniform(2, 5)))
        shade = random.uniform(0.06, 0.3) * random.uniform((0.75, 1, 0.9), (1, 1, 1.2))
        dusty[y - reach : y + reach + 1, x - reach : x + reach + 1] *= 1 - speck[..., None] * shade
    return np.asarray(dusty + 0.5, np.uint8)


def resave(crop: Pixels, random: Generator) -> Pixels:
    """The same crop as it would come from a copy in another size and format."""
    shift = np.column_stack([np.eye(2), random.uniform(-1, 1, 2)])
    pixels = cv2.warpAffine(crop, shift, crop.shape[:2], flags=cv2.INTER_CUBIC)
    mask = cv2.erode(retina_mask(crop), np.ones((3, 3), np.uint8))
    if random.random() < 0.7:
        scale = random.uniform(1, 1.6)
        larger = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        saved = _recompress(np.asarray(larger, np.uint8), random)
        pixels = cv2.resize(saved, crop.shape[:2], interpolation=cv2.INTER_CUBIC)
    return blank_outside(np.asarray(pixels, np.uint8), np.asarray(mask, np.uint8))


def reframe(crop: Pixels, random: Generator) -> tuple[Pixels, Pixels, NDArray[np.float64]]:
    """Mirror, turn, zoom, and clip the circle as cameras do; with the mask, and where points go."""
    size = len(crop)
    across, down = random.choice([-1, 1], 2).tolist()
    pixels = (
        np.asarray(cv2.flip(crop, _FLIPS[across, down]), np.uint8) if -1 in (across, down) else crop
    )
    placing = np.array([[across, 0, size * (across < 0)], [0, down, size * (down < 0)]], float)
    mask = retina_mask(pixels)
    # Resampling softens a picture, so some are left as sharp as those that screening sees.
    if random.random() < 0.8:
        turn = _turn(crop, random.uniform(0, 360), random.uniform(0.9, 1.12))
        turn[:, 2] += random.uniform(-0.02, 0.02, 2) * size
        pixels, mask = warp(pixels, mask, turn)
        placing = turn @ np.vstack([placing, (0, 0, 1)])
    for sides, chance in ((mask, 0.35), (mask.T, 0.1)):
        if random.random() < chance:
            margin = int(random.uniform(0.02, 0.12) * size)
            sides[:margin] = sides[size - margin :] = 0
    return pixels, mask, placing


def _turn(crop: Pixels, degrees: float, zoom: float) -> NDArray[np.float64]:
    return np.asarray(cv2.getRotationMatrix2D((len(crop) / 2,) * 2, degrees, zoom), np.float64)


def warp(
    pixels: Pixels, mask: Pixels, turn: NDArray[np.float64], size: tuple[int, int] | None = None
) -> tuple[Pixels, Pixels]:
    warped = cv2.warpAffine(pixels, turn, size or mask.shape, flags=cv2.INTER_CUBIC)
    whole = cv2.warpAffine(mask, turn, size or mask.shape) == 255
    return np.asarray(warped, np.uint8), np.asarray(whole, np.uint8) * 255


def recolour(pixels: Pixels, random: Generator) -> Pixels:
    """Saturation, then exposure, white balance, gamma and the haze of a cloudy lens."""
    saturation = random.uniform(0.7, 1.25)
    mixed = cv2.transform(pixels, saturation * np.eye(3) + (1 - saturation) * _LUMA)
    gain = random.uniform(0.7, 1.15) * random.uniform(0.85, 1.15, 3)
    gamma = np.exp(random.uniform(-0.35, 0.35))
    haze = random.uniform(0, 0.25) * (random.random() < 0.3)
    levels = gain * np.linspace(0, 1, 256)[:, None] ** gamma
    curve = np.clip(255 * ((1 - haze) * levels + haze * 0.4), 0, 255).round().astype(np.uint8)
    return np.asarray(cv2.LUT(mixed, curve[None]), np.uint8)


def _refocus(pixels: Pixels, random: Generator) -> Pixels:
    """Blur, sharpen, or neither."""
    choice = random.random()
    if choice > 0.6:
        return pixels
    blurred = cv2.GaussianBlur(pixels, (0, 0), random.uniform(0.4, 1.2))
    amount = -1.0 if choice < 0.25 else random.uniform(0.3, 1.6)
    return np.asarray(cv2.addWeighted(pixels, 1 + amount, blurred, -amount, 0), np.uint8)


def _add_grain(pixels: Pixels, random: Generator) -> Pixels:
    grain = random.standard_normal((*pixels.shape[:2], 1), np.float32) * random.uniform(0.3, 2.5)
    return np.asarray(np.clip(pixels + grain + 0.5, 0, 255), np.uint8)


def _recompress(pixels: Pixels, random: Generator) -> Pixels:
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(60, 96))]
    encoded = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), quality)[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB), np.uint8)


_AUGMENTATIONS: dict[Augmentation, Callable[[Pixels, Generator], Pixels]] = {
    "camera": _as_another_camera,
    "tilt": _Light(degrees=15),
    "colour": _Light(degrees=180, brightness=0.1, tint=0.05),
    "zoom": _Light(degrees=180, zoom=0.1, brightness=0.2),
    "none": lambda crop, _: crop,
}
