"""Read a mask, and carry it between a photograph's own pixels and its crop's."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from retigrade.errors import RetigradeError
from retigrade.photos.crop import Crop
from retigrade.photos.photograph import FORMATS, Pixels, refuse_oversized
from retigrade.structures import OUTLINED


def read_mask(path: Path, size: tuple[int, int], structure: str = "") -> Pixels:
    """255 where the file is over half as bright as its brightest: so 0/1, 0/255, a palette, a
    colour and JPEG's ringing all read alike. `size` is the photograph's width and height."""
    try:
        with Image.open(path, formats=(*FORMATS, "GIF")) as file:
            refuse_oversized(*file.size)
            image = ImageOps.exif_transpose(file)
            if image.mode == "P" or len(image.getbands()) > 1:
                *colours, opacity = cv2.split(np.asarray(image.convert("RGBA")))
                values = np.maximum.reduce(colours) * (opacity > 127)
                if not values.any() and opacity.min() == 0:  # drawn in black on a clear layer
                    values = opacity
            else:
                values = np.asarray(image)
    except Exception as error:  # decoders meet damage with almost any exception
        raise RetigradeError(f"cannot read the mask {path}: {error}") from error
    if image.size != size:
        shapes = "{} x {} px, but its photograph is {} x {}".format(*image.size, *size)
        raise RetigradeError(f"the mask {path} is {shapes}")
    marked = np.asarray(values > values.max() / 2)
    if structure in OUTLINED and np.count_nonzero(marked) > marked.size / 2:
        raise RetigradeError(f"the mask {path} marks most of the picture; draw light on black")
    return marked.view(np.uint8) * np.uint8(255)


def into_crop(mask: Pixels, crop: Crop) -> Pixels:
    """From 0 to 255, how much of each of the crop's pixels the mask covers."""
    return _resample(mask, np.array(crop.origin), np.array(crop.step), crop.pixels.shape[:2], 0)


def out_of_crop(values: NDArray[Any], crop: Crop, outside: float) -> NDArray[Any]:
    """A map of the crop, at the photograph's own size."""
    step = 1 / np.array(crop.step)
    return _resample(values, -np.array(crop.origin) * step, step, crop.original_size, outside)


def _resample(
    values: NDArray[Any], origin: NDArray[Any], step: NDArray[Any], size: Any, outside: float
) -> NDArray[Any]:
    """`origin` and `step` place the result's corner and pixels in `values`."""
    if step.min() > 1:  # a warp alone would skip thin things
        across, down = 1 / step
        values = cv2.resize(values, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)
        origin, step = origin / step, np.ones(2)
    placing = np.column_stack([np.diag(step), origin + (step - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values, placing, size, flags=flags, borderValue=(outside,))
