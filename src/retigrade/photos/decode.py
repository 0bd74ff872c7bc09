"""Read a file's pixels and tags, by what it holds and whatever it is called."""

from contextlib import suppress
from pathlib import Path

from PIL import ExifTags, Image, UnidentifiedImageError

from retigrade.errors import RetigradeError, UnreadableError
from retigrade.photos.identity import Identity, written_day
from retigrade.photos.photograph import FORMATS, TOO_LARGE, Photograph, decode_image

SIGNATURE_BYTES = 132


def is_dicom(start: bytes) -> bool:
    return start[128:132] == b"DICM"


def read_photograph(path: Path, min_side: int | None = None) -> Photograph:
    """Decode a file. Given `min_side`, a JPEG is reduced as far as leaves that many pixels."""
    try:
        if path.exists() and not path.is_file():
            raise UnreadableError("a folder that cannot be listed, or not an ordinary file")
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


def read_identity(path: Path) -> Identity:
    """What a file's tags say: DICOM's patient, eye and study, or the day in a camera's EXIF."""
    with suppress(Exception):  # reading the pixels reports any damage
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(SIGNATURE_BYTES)
                file.seek(0)
                if is_dicom(start):
                    from retigrade.photos.dicom import dicom_identity

                    return dicom_identity(file)
                # The base method reads only the header; PNG's own decodes the picture too.
                exif = Image.Image.getexif(Image.open(file, formats=FORMATS))
                taken = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal, "")
                return Identity(day=written_day(taken))
    return Identity()
