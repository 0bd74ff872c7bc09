"""Find the photographs among a folder's files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from retigrade.photos.decode import SIGNATURE_BYTES, is_dicom
from retigrade.structures import OUTLINED

REPORT_PICTURES = "retigrade-pictures"
"""The folder of a report's own pictures, which must not be screened in their turn."""
CASE_FILES = "retigrade-cases"

# Formats that cannot be decoded are here too, so that each such file gets a row and a reason.
_PICTURE_SUFFIX = re.compile(
    r"\.(jpe?g|jpe|jfif|png|tiff?|bmp|p[pgn]m|webp|dcm|dicom"
    r"|gif|hei[cf]|avif|jp2|j2k|jxl|dng|cr[23]|nef|arw)",
    re.IGNORECASE,
)
_PICTURE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|II\*\0|MM\0\*|BM.{4}\0{4}|P[2356]\s+[#\d]|RIFF.{4}WEBP", re.DOTALL
)
_MASK_ENDINGS = tuple(f".{structure}.png" for structure in OUTLINED)  # as `segment` names them
_OURS = ".retigrade"
_PASSED_OVER = (
    REPORT_PICTURES,
    CASE_FILES,
    "__MACOSX",
    "@eaDir",
    ".thumbnails",
    ".Trashes",
    "$RECYCLE.BIN",
)


def find_photographs(folder: Path) -> Iterator[Path]:
    """Every picture below a folder, in natural order, and each folder that cannot be listed."""
    waiting, visited = [folder], set()
    while waiting:
        path = waiting.pop()
        # os.path answers False where Path would raise, as for a link that loops.
        if not os.path.isdir(path):  # noqa: PTH112
            if _is_picture(path):
                yield path
        elif path is not folder and (path.name in _PASSED_OVER or path.name.startswith(_OURS)):
            continue
        elif (real := path.resolve()) not in visited:
            visited.add(real)
            try:
                waiting += sorted(path.iterdir(), key=lambda entry: natural_order(entry.name))[::-1]
            except OSError:
                yield path


def natural_order(name: str) -> str:
    """Sorts 2 before 10, by putting each number's length before it."""
    return re.sub(r"0*([0-9]+)", lambda n: f"\1{len(n[1]):04}{n[1]}", name.casefold())


def _is_picture(path: Path) -> bool:
    if path.name.startswith(("._", _OURS)) or path.name.upper() == "DICOMDIR":
        return False
    if path.name.endswith(_MASK_ENDINGS):
        return False
    if _PICTURE_SUFFIX.fullmatch(path.suffix):
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(SIGNATURE_BYTES)
    except OSError:
        return True  # it may be one, and its row will say why it was not read
    if not start:  # DICOM files often have no extension
        return not path.suffix and not path.name.startswith(".")
    return is_dicom(start) or bool(_PICTURE_START.match(start))
