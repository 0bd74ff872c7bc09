"""Cut the retina out as a square, and keep the way back to the original pixels."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from retigrade.photos.decode import read_photograph
from retigrade.photos.photograph import Photograph, Pixels
from retigrade.photos.resampling import resample
from retigrade.photos.retina import Retina, find_retina

CROP_VERSION = 3
"""Part of the crop cache's key: raise it whenever a crop's pixels change."""

_RIM = 0.015  # of the radius is dropped, since it blends with the surround


@dataclass(frozen=True)
class Crop:
    pixels: Pixels
    """A square of RGB. Red is 0 exactly where there is no retina, so it needs no mask."""
    retina: Retina
    """In the original's pixels."""
    origin: tuple[float, float]
    step: tuple[float, float]
    original_size: tuple[int, int]

    def to_original(self, points: ArrayLike) -> NDArray[np.float64]:
        """Map (x, y), measured from the crop's corner, into the upright original."""
        return np.asarray(np.asarray(points, np.float64) * self.step + self.origin)

    def from_original(self, points: ArrayLike) -> NDArray[np.float64]:
        return np.asarray((np.asarray(points, np.float64) - self.origin) / self.step)


Source = str | os.PathLike[str] | NDArray[Any]
Cropper = Callable[[int], Crop]
"""Gives one photograph's crop at any size."""


def crops_of(source: Source) -> Cropper:
    """Models may differ in size. Each gets a crop made just as in training, and made once."""
    if isinstance(source, np.ndarray):
        return cache(lambda size: crop_retina(Photograph.from_array(source), size))
    last: Photograph | None = None

    def decode(path: Path, min_side: int) -> Photograph:
        """A file that has only its full size is decoded once."""
        nonlocal last
        if last is None or last.reducible:
            last = read_photograph(path, min_side)
        return last

    return cache(lambda size: read_crop(Path(source), size, decode))


def read_crop(
    path: Path, size: int, decode: Callable[[Path, int], Photograph] = read_photograph
) -> Crop:
    """Decode no more of a file than a crop of `size` pixels needs."""
    photograph = decode(path, size)
    crop = crop_retina(photograph, size)
    enlargement = photograph.reduction / min(crop.step)
    if enlargement > 1 and photograph.reduction > 1:  # the retina is small in its frame
        min_side = int(min(photograph.pixels.shape[:2]) * enlargement) + 1
        return crop_retina(decode(path, min_side), size)
    return crop


def crop_retina(photograph: Photograph, size: int) -> Crop:
    retina = find_retina(photograph.pixels)
    corner = np.subtract(retina.centre, retina.radii)
    step = 2 * np.array(retina.radii) / size
    start = np.clip(np.ceil((retina.bounds[:2] - corner) / step), 0, size - 1).astype(int)
    end = np.clip(np.floor((retina.bounds[2:] - corner) / step), start + 1, size).astype(int)
    frame = np.array(photograph.pixels.shape[1::-1])
    box = np.clip(corner + np.array([start, end]) * step, 0, frame)
    square = np.zeros((size, size, 3), np.uint8)
    resized = resample(photograph.pixels, box, tuple((end - start).tolist()))
    square[start[1] : end[1], start[0] : end[0]] = resized
    mask = np.zeros((size, size), np.uint8)
    mask[start[1] : end[1], start[0] : end[0]] = 255
    disc = np.zeros_like(mask)
    cv2.circle(disc, (size - 1, size - 1), round(size * (1 - _RIM)), 255, -1, shift=1)

    reduction = photograph.original_size / frame
    return Crop(
        blank_outside(square, mask & disc),
        retina.scaled(*reduction.tolist()),
        origin=tuple((corner * reduction).tolist()),
        step=tuple((step * reduction).tolist()),
        original_size=photograph.original_size,
    )


def blank_outside(pixels: Pixels, mask: Pixels) -> Pixels:
    """Black outside the mask, and never quite without red inside it."""
    blanked = np.asarray(cv2.copyTo(pixels, mask), np.uint8)
    blanked[..., 0] = np.maximum(cv2.extractChannel(blanked, 0), mask & 1)
    return blanked


def retina_mask(crop_pixels: Pixels) -> Pixels:
    """255 on the retina of a crop, 0 elsewhere."""
    red = cv2.extractChannel(crop_pixels, 0)
    return np.asarray(cv2.threshold(red, 0, 255, cv2.THRESH_BINARY)[1], np.uint8)
