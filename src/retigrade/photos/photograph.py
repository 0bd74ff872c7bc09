"""Decoded pixels, and what is known about where they came from."""

from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from retigrade.errors import RetigradeError, UnreadableError

Pixels = NDArray[np.uint8]
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM", "WEBP")
MAX_MEGAPIXELS = 100
TOO_LARGE = f"larger than {MAX_MEGAPIXELS} megapixels"
_QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations that swap width and height


@dataclass(frozen=True)
class Photograph:
    pixels: Pixels
    """RGB, upright, and possibly decoded at a reduced scale."""
    original_size: tuple[int, int]
    """Width and height of the upright photograph at full scale."""
    reducible: bool = False
    """Whether its file can be decoded at other scales."""

    @property
    def reduction(self) -> float:
        """Original pixels to one decoded pixel, along a side."""
        return float(self.original_size[0] / self.pixels.shape[1])

    @classmethod
    def from_array(cls, array: NDArray[Any]) -> "Photograph":
        """Take height x width (x RGB or RGBA) of uint8, uint16, or floats from 0 to 1."""
        if array.size == 0 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
            raise RetigradeError(f"expected height x width x RGB, not an array of {array.shape}")
        height, width = array.shape[:2]
        refuse_oversized(width, height)
        if array.dtype.kind == "u" and array.dtype.itemsize == 2:
            array = (array >> 8).astype(np.uint8)
        elif array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1:
            array = np.rint(array * 255).astype(np.uint8)
        elif array.dtype != np.uint8:
            raise RetigradeError(f"expected uint8, uint16 or floats from 0 to 1, not {array.dtype}")
        pixels = array if array.shape[2:] == (3,) else _rgb_pixels(Image.fromarray(array))
        return cls(np.ascontiguousarray(pixels), (width, height))


def decode_image(file: BinaryIO, min_side: int | None) -> Photograph:
    """Any of the formats that Pillow reads for us."""
    with Image.open(file, formats=FORMATS) as image:
        width, height = image.size
        refuse_oversized(width, height)
        if min_side:
            image.draft(None, (min_side, min_side))
        # Pillow turns a TIFF, and reports its size, upright by itself.
        orientation = image.getexif().get(ExifTags.Base.Orientation)
        if orientation in _QUARTER_TURNS and image.format != "TIFF":
            width, height = height, width
        ImageOps.exif_transpose(image, in_place=True)
        return Photograph(_rgb_pixels(image), (width, height), image.format in ("JPEG", "MPO"))


def refuse_oversized(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1_000_000:
        raise UnreadableError(TOO_LARGE)


def _rgb_pixels(image: Image.Image) -> Pixels:
    """8-bit RGB from any mode. What is transparent becomes black, like the usual surround."""
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        translucent = image.convert("RGBA")
        image = Image.new("RGB", image.size)
        image.paste(translucent, mask=translucent)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
