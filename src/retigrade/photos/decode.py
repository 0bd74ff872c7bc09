"""Turn a file into a Photograph, by what it holds and whatever it is called."""

from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from retigrade.errors import RetigradeError, UnreadableError
from retigrade.photos.photograph import TOO_LARGE, Photograph, refuse_oversized, rgb_pixels

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM", "WEBP")
SIGNATURE_BYTES = 132
_QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations that swap width and height


def is_dicom(start: bytes) -> bool:
    return start[128:132] == b"DICM"


def read_photograph(path: Path, min_side: int | None = None) -> Photograph:
    """Decode a file. Given `min_side`, a JPEG is reduced as far as leaves that many pixels."""
    try:
        with path.open("rb") as file:
            start = file.read(SIGNATURE_BYTES)
            if not start:
                raise UnreadableError("the file is empty")
            file.seek(0)
            if is_dicom(start):
                from retigrade.photos.dicom import decode_dicom

                return decode_dicom(file, min_side)
            return decode_image(file, min_side)
    except RetigradeError:
        raise
    except UnidentifiedImageError as error:
        raise UnreadableError(
            "damaged, or not a JPEG, PNG, TIFF, BMP, PPM, WebP or DICOM file"
        ) from error
    except Image.DecompressionBombError as error:
        raise UnreadableError(TOO_LARGE) from error
    except Exception as error:  # decoders meet damage with almost any exception
        if isinstance(error, OSError) and error.strerror:
            raise UnreadableError(f"cannot be opened: {error.strerror}") from error
        raise UnreadableError("the file is cut off or damaged") from error


def decode_image(file: BinaryIO, min_side: int | None) -> Photograph:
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
        return Photograph(rgb_pixels(image), (width, height))
