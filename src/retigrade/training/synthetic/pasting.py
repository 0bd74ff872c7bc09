"""Give a healthy eye a few real lesions, so that the same eye is met with and without them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from retigrade.photos.photograph import Pixels
from retigrade.structures import LESIONS
from retigrade.training.synthetic.lesion_bank import BANK_SIZE, FLOOR, LesionBank

MARKS_SIDE = 64
Point = NDArray[np.float64]

_BY_THE_FOVEA = 0.11  # of the retina's width; a disc diameter is about 0.14


@dataclass(frozen=True)
class Pasted:
    pixels: Pixels
    marks: NDArray[np.int8]
    """For each kind of lesion, a coarse grid of where it now is."""


def paste_mild(pixels: Pixels, mask: Pixels, bank: LesionBank, random: Generator) -> Pasted:
    return _paste(pixels, mask, bank, random, {"microaneurysms": random.integers(2, 8)})


def paste_moderate(pixels: Pixels, mask: Pixels, bank: LesionBank, random: Generator) -> Pasted:
    """Few lesions, since plain disease is not what a grader misses."""
    counts = {
        "microaneurysms": random.integers(0, 12),
        "haemorrhages": min(random.geometric(0.3), 12),
        "hard_exudates": random.integers(1, 5) * (random.random() < 0.35),
        "soft_exudates": random.integers(1, 3) * (random.random() < 0.15),
    }
    return _paste(pixels, mask, bank, random, counts)


def paste_oedema(
    pixels: Pixels, mask: Pixels, bank: LesionBank, random: Generator, fovea: Point
) -> Pasted:
    counts = {"microaneurysms": random.integers(0, 6), "hard_exudates": random.integers(1, 4)}
    return _paste(pixels, mask, bank, random, counts, fovea)


def _paste(
    pixels: Pixels,
    mask: Pixels,
    bank: LesionBank,
    random: Generator,
    counts: Mapping[str, Any],
    fovea: Point | None = None,
) -> Pasted:
    size = len(pixels)
    change = np.zeros(pixels.shape, np.float32)
    marks = np.zeros((len(LESIONS), MARKS_SIDE, MARKS_SIDE), np.int8)
    places = _open_retina(pixels, mask)
    softness, strength = random.uniform(0.6, 1.3), random.uniform(1.0, 1.7)
    for kind, count in counts.items():
        for _ in range(count):
            if fovea is not None and kind == "hard_exudates":
                bearing, reach = random.uniform(0, 2 * np.pi), random.uniform(0.02, _BY_THE_FOVEA)
                place = fovea + reach * size * np.array([np.cos(bearing), np.sin(bearing)])
            else:
                place = (
                    (places[random.integers(len(places))] + random.random(2)) * size / MARKS_SIDE
                )
            lesion = cv2.GaussianBlur(
                bank[kind][random.integers(len(bank[kind]))], (0, 0), softness
            )
            zoom = random.uniform(0.9, 1.35) * size / BANK_SIZE
            middle = np.array(lesion.shape[1::-1]) / 2
            turn = cv2.getRotationMatrix2D(middle.tolist(), random.uniform(0, 360), zoom)
            side = int(2 * zoom * np.hypot(*middle)) + 2
            x, y = np.clip(place - side / 2, 0, size - side).astype(int)
            turn[:, 2] += side / 2 - middle
            change[y : y + side, x : x + side] += cv2.warpAffine(lesion, turn, (side, side))
            column, row = (np.array([x, y]) + side // 2) * MARKS_SIDE // size
            marks[LESIONS.index(kind), row, column] = 1
    changed = (pixels + np.float32(FLOOR)) * cv2.exp(np.float32(strength) * change) - FLOOR
    return Pasted(np.asarray(np.clip(changed + 0.5, 0, 255), np.uint8), marks)


def _open_retina(pixels: Pixels, mask: Pixels) -> NDArray[np.intp]:
    """Cells, as (x, y), where a lesion would show: not at the rim, in shadow or on the disc."""
    grid = (MARKS_SIDE, MARKS_SIDE)
    inside = cv2.erode(cv2.resize(mask, grid), np.ones((5, 5), np.uint8), borderValue=(0,)) == 255
    green = cv2.resize(cv2.extractChannel(pixels, 1), grid, interpolation=cv2.INTER_AREA)
    if not inside.any():
        return np.full((1, 2), MARKS_SIDE // 2)
    dim, bright = np.percentile(green[inside], (12, 93))
    return np.argwhere(inside & (dim <= green) & (green <= bright))[:, ::-1]
