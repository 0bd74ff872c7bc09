"""Pictures that are no colour fundus photograph, though they may come in its frame and colours."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from skimage import data

from retigrade.models.calibration import Values
from retigrade.photos.photograph import Pixels

# All come with scikit-image. Its cat, motorcycle and rocket are kept for testing.
_EVERYDAY = (
    *("astronaut", "brick", "camera", "cell", "coffee", "coins", "grass", "gravel"),
    *("hubble_deep_field", "immunohistochemistry", "moon", "page", "text"),
)


def impostor(fundus: Pixels, random: Generator) -> Pixels:
    """A square of the size of `fundus`, from which some kinds are made."""
    kinds: list[Callable[[Pixels, Generator], Pixels]] = [
        *(_everyday, _everyday, _outer_eye, _outer_eye),
        *(_angiogram, _wide_field, _wide_field, _shapes),
    ]
    return kinds[random.integers(len(kinds))](fundus, random)


@cache
def _picture(name: str) -> Pixels:
    picture = getattr(data, name)()
    return np.asarray(picture if picture.ndim == 3 else np.dstack([picture] * 3), np.uint8)


def _everyday(fundus: Pixels, random: Generator) -> Pixels:
    picture = _picture(_EVERYDAY[random.integers(len(_EVERYDAY))])
    side = int(min(picture.shape[:2]) * random.uniform(0.25, 1))
    y, x = (random.integers(length - side + 1) for length in picture.shape[:2])
    part = cv2.resize(picture[y : y + side, x : x + side], fundus.shape[:2])
    if random.random() < 0.5:
        return np.asarray(part, np.uint8)
    return _in_colours(part.mean(axis=2), _retinal(random), contrast=random.uniform(0.15, 1))


def _shapes(fundus: Pixels, random: Generator) -> Pixels:
    """Blots and strokes, or nothing at all, in a retina's colours."""
    size = len(fundus)
    grey = np.full((size, size), 128, np.uint8)
    for _ in range(random.integers(0, 40)):
        start, end = random.integers(size, size=(2, 2)).tolist()
        if random.random() < 0.5:
            cv2.line(grey, start, end, int(random.integers(256)), int(random.integers(1, 8)))
        else:
            cv2.circle(
                grey, start, int(random.integers(size // 5 + 1)), int(random.integers(256)), -1
            )
    soft = cv2.GaussianBlur(grey, (0, 0), random.uniform(0.5, 3))
    return _in_colours(soft, _retinal(random), contrast=random.uniform(0.1, 0.8))


def _angiogram(fundus: Pixels, random: Generator) -> Pixels:
    """Bright vessels on a dark ground."""
    green = fundus[..., 1].astype(np.float32)
    vessels = cv2.GaussianBlur(green, (0, 0), len(fundus) / 50) - green
    tint = np.full(3, 110.0) if random.random() < 0.5 else random.uniform(60, 160, 3)
    return _in_colours(128 + random.uniform(6, 14) * vessels, tint, contrast=1)


def _wide_field(fundus: Pixels, random: Generator) -> Pixels:
    """A small disc in a wide retina, in a red and a green laser's colours, behind lashes."""
    size = len(fundus)
    zoom = random.uniform(0.25, 0.45)
    middle = fundus[size // 6 : -size // 6, size // 6 : -size // 6, 1]
    small = cv2.resize(middle, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    pad = (size - len(small)) // 2 + 1
    wide = cv2.copyMakeBorder(small, pad, pad, pad, pad, cv2.BORDER_REFLECT)[:size, :size]
    down, across = np.ogrid[:size, :size]
    outer = np.clip(np.hypot(across - size / 2, down - size / 2) / len(small) - 0.4, 0, 0.85)
    grey = wide + outer * (np.median(small) - wide)
    colour = np.array([random.uniform(50, 150), random.uniform(70, 140), random.uniform(0, 25)])
    picture = _in_colours(grey * 128 / (np.median(small) + 1), colour, random.uniform(1, 2))
    _lashes(picture, random, random.uniform(0, 0.3) * size, random.integers(0, 200, 3).tolist())
    return picture


def _outer_eye(fundus: Pixels, random: Generator) -> Pixels:
    size = len(fundus)
    skin = np.array([225, 170, 140]) * random.uniform(0.3, 1.1) * random.uniform(0.9, 1.1, 3)
    picture = _in_colours(cv2.resize(_picture("gravel")[..., 0], (size, size)), skin, contrast=0.2)
    centre = (size * random.uniform(0.35, 0.65, 2)).astype(int).tolist()
    width = int(size * random.uniform(0.3, 0.8))
    height, iris = int(width * random.uniform(0.35, 0.6)), int(width * random.uniform(0.35, 0.5))
    eye = np.empty_like(picture)
    eye[:] = np.minimum(random.uniform(150, 240) * np.array([1.05, 1, 0.95]), 255)
    cv2.circle(eye, centre, iris, (random.uniform(20, 130, 3) * [1, 0.8, 0.8]).tolist(), -1)
    for bearing in random.uniform(0, 2 * np.pi, 120):
        end = centre + iris * np.array([np.cos(bearing), np.sin(bearing)])
        cv2.line(eye, centre, end.astype(int).tolist(), random.uniform(20, 120, 3).tolist(), 1)
    pupils = [(8, 8, 8), (200, 70, 25), (170, 170, 170)]  # plain, red reflex, cataract
    cv2.circle(eye, centre, int(iris * random.uniform(0.25, 0.8)), pupils[random.integers(3)], -1)
    glint = (centre + random.uniform(-0.5, 0.5, 2) * iris).astype(int).tolist()
    cv2.circle(eye, glint, iris // 10 + 1, (255, 255, 255), -1)
    opening = np.zeros((size, size), np.uint8)
    cv2.ellipse(opening, centre, (width, height), random.uniform(-10, 10), 0, 360, 255, -1)
    cv2.copyTo(eye, opening, picture)
    _lashes(picture, random, centre[1] - height, (20, 15, 10))
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), random.uniform(0.6, 5)), np.uint8)


def _lashes(picture: Pixels, random: Generator, row: float, colour: cv2.typing.Scalar) -> None:
    size = len(picture)
    for _ in range(random.integers(0, 50)):
        root = np.array([random.uniform(0, size), row + random.uniform(-0.1, 0.02) * size])
        tip = root + size * np.array([random.uniform(-0.06, 0.06), random.uniform(0.04, 0.2)])
        start, end = np.array([root, tip]).astype(int).tolist()
        cv2.line(picture, start, end, colour, int(random.integers(1, 4)), cv2.LINE_AA)


def _retinal(random: Generator) -> Values:
    return np.asarray(random.uniform(110, 230) * random.uniform((1, 0.35, 0), (1, 0.7, 0.4)))


def _in_colours(grey: cv2.typing.MatLike, colour: Values, contrast: float) -> Pixels:
    """Middle grey becomes `colour`."""
    shade = 1 + contrast * (np.asarray(grey, np.float32) / 128 - 1)
    return np.asarray(np.clip(shade[..., None] * colour, 0, 255), np.uint8)
