"""Spoil a good photograph as a photographer can, or strain it without spoiling it."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from retigrade.photos import distortions
from retigrade.photos.photograph import Pixels
from retigrade.photos.preprocessing import Floats
from retigrade.training.synthetic.pasting import Point

_MEASURED_AT = 512  # the lengths below are pixels of a crop this wide
_DISTORTION_SHARES = (0.33, 0.07, 0.45, 0.15)  # noise and splash are the hardest to see through


def blur(pixels: Pixels, random: Generator) -> Pixels:
    """Out of focus, shaken, or behind a cloudy lens."""
    scale, choice = len(pixels) / _MEASURED_AT, random.random()
    if choice < 0.4:
        return _bytes(cv2.GaussianBlur(pixels, (0, 0), random.uniform(3, 8) * scale))
    if choice < 0.55:
        side = max(int(random.uniform(14, 30) * scale), 3) | 1
        streak = np.zeros((side, side), np.float32)
        streak[side // 2] = 1
        turn = cv2.getRotationMatrix2D((side // 2,) * 2, random.uniform(0, 180), 1)
        kernel = cv2.warpAffine(streak, turn, (side, side))
        return _bytes(cv2.GaussianBlur(cv2.filter2D(pixels, -1, kernel / kernel.sum()), (5, 5), 0))
    soft = cv2.GaussianBlur(pixels, (0, 0), random.uniform(1.2, 3) * scale)
    veil = _typical(pixels) * random.uniform(0.9, 1.3) + random.uniform(0, 35, 3)
    clear = random.uniform(0.1, 0.3)
    return _bytes(clear * soft + (1 - clear) * veil * (0.8 + 0.4 * _swell(len(pixels), random)))


def darken(pixels: Pixels, random: Generator) -> Pixels:
    """Too little flash, or a pupil that shades most of the retina."""
    if random.random() < 0.5:
        light = np.float32(random.uniform(8, 24) / _typical(pixels).max())
        return _grainy(pixels * light, random)
    swell = _swell(len(pixels), random)
    lit = (swell - np.quantile(swell[::8, ::8], random.uniform(0.55, 0.85))) * 5
    return _grainy(pixels * np.clip(lit, random.uniform(0.02, 0.1), 1), random)


def overexpose(pixels: Pixels, random: Generator) -> Pixels:
    """Too much flash, or glare over much of the retina."""
    if random.random() < 0.4:
        return _bytes(pixels * np.float32(random.uniform(240, 330) / _typical(pixels)[1]))
    swell = _swell(len(pixels), random)
    middle = np.quantile(swell[::8, ::8], random.uniform(0.3, 0.6))
    glare = np.clip(0.8 + (swell - middle) * random.uniform(1, 3), 0, 0.95)
    return _bytes(pixels + glare * (random.uniform(190, 255, 3).astype(np.float32) - pixels))


def shade_macula(pixels: Pixels, random: Generator, fovea: Point) -> Pixels:
    size = len(pixels)
    x, y = fovea + random.uniform(-0.04, 0.04, 2) * size
    down, across = np.ogrid[:size, :size]
    distance = np.hypot(across - x, down - y).astype(np.float32) / size
    light = np.clip((distance - random.uniform(0.1, 0.2)) / random.uniform(0.12, 0.35), 0, 1)
    light += (1 - light) * np.float32(random.uniform(0.04, 0.16))
    return _grainy(pixels * light[..., None], random)


def narrow(pixels: Pixels, random: Generator, fovea: Point, *, in_view: bool) -> Pixels | None:
    """A smaller field that holds the fovea or leaves it out; None if no such field fits."""
    size = len(pixels)
    for _ in range(20):
        radius, bearing = random.uniform(0.26, 0.38) * size, random.uniform(0, 2 * np.pi)
        reach = (size / 2 - radius) * random.uniform(0.3, 1)
        centre = size / 2 + reach * np.array([np.cos(bearing), np.sin(bearing)])
        away = np.linalg.norm(centre - fovea) / radius
        if away < 0.6 if in_view else away > 1.05:
            zoom = size / 2 / radius
            window = np.column_stack([zoom * np.eye(2), size / 2 - zoom * centre])
            return _bytes(cv2.warpAffine(pixels, window, (size, size), flags=cv2.INTER_CUBIC))
    return None


def dim(pixels: Pixels, random: Generator) -> Pixels:
    """Dark, but still readable."""
    return _bytes(pixels * np.float32(min(random.uniform(42, 80) / _typical(pixels).max(), 1)))


def distort(pixels: Pixels, random: Generator) -> Pixels:
    kinds: list[tuple[Callable[[Pixels, Generator, float], Pixels], float, float]] = [
        (distortions.salt_and_pepper, 0.002, 0.03),
        (distortions.gaussian_blur, 1, 1.8),
        (distortions.colour_splash, 0.1, 0.6),
        (distortions.oversaturate, 1.2, 2.2),
    ]
    distortion, weakest, strongest = kinds[random.choice(len(kinds), p=_DISTORTION_SHARES)]
    return distortion(pixels, random, random.uniform(weakest, strongest))


def _typical(pixels: Pixels) -> Floats:
    """The colour of the retina."""
    middle = np.s_[len(pixels) // 4 : -len(pixels) // 4 : 4]
    return np.asarray(np.median(pixels[middle, middle], axis=(0, 1)) + 1, np.float32)


def _swell(size: int, random: Generator) -> Floats:
    """A smooth field of values from about 0 to 1."""
    field = cv2.resize(random.random((3, 3), np.float32), (size, size), None, 0, 0, cv2.INTER_CUBIC)
    return np.asarray(field[..., None], np.float32)


def _grainy(values: Floats, random: Generator) -> Pixels:
    return _bytes(values + random.standard_normal(values.shape, np.float32) * random.uniform(0, 2))


def _bytes(values: cv2.typing.MatLike) -> Pixels:
    return np.asarray(np.clip(values, 0, 255), np.uint8)
