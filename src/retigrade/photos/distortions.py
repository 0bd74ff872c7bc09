"""The four distortions that VCANet-COP is tested under. The paper names them; the strengths
are ours."""

import os
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from retigrade.photos.crop import blank_outside, retina_mask
from retigrade.photos.photograph import Pixels


def salt_and_pepper(pixels: Pixels, random: Generator, share: float = 0.02) -> Pixels:
    draw = random.random(pixels.shape[:2])
    noisy = pixels.copy()
    noisy[draw < share] = 0
    noisy[draw < share / 2] = 255
    return noisy


def gaussian_blur(pixels: Pixels, _: Generator, sigma: float = 1.5) -> Pixels:
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), sigma), np.uint8)


def colour_splash(pixels: Pixels, random: Generator, share: float = 0.3) -> Pixels:
    """Colour is kept inside random discs. The paper's lesion masks would give the label away."""
    size = len(pixels)
    discs = np.zeros(pixels.shape[:2], np.uint8)
    while discs.mean() < share:
        radius = int(random.uniform(0.04, 0.1) * size) + 1
        cv2.circle(discs, random.integers(size, size=2).tolist(), radius, 1, -1)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return np.where(discs[..., None], pixels, grey[..., None]).astype(np.uint8)


def oversaturate(pixels: Pixels, _: Generator, factor: float = 1.8) -> Pixels:
    hsv = np.asarray(cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2HSV), np.float32)
    hsv[..., 1] = np.minimum(factor * hsv[..., 1], 1)
    return np.asarray(np.rint(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)), np.uint8)


DISTORTIONS: dict[str, Callable[[Pixels, Generator], Pixels]] = {
    "noise": salt_and_pepper,
    "blur": gaussian_blur,
    "splash": colour_splash,
    "saturation": oversaturate,
}


def distort(crop_pixels: Pixels, name: str, file_name: str) -> Pixels:
    """The file's name is the seed, so that every model meets the same distortion."""
    seed = list(os.fsencode(file_name))
    distorted = DISTORTIONS[name](crop_pixels, np.random.default_rng(seed))
    return blank_outside(distorted, retina_mask(crop_pixels))
