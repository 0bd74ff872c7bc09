"""Pixels and identity from a DICOM file."""

import io
import zlib
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames
from pydicom.filereader import read_dataset, read_preamble
from pydicom.multival import MultiValue
from pydicom.pixels.processing import apply_color_lut

from retigrade.errors import NotFundusError, UnreadableError
from retigrade.photos.identity import Eye, Identity, written_day
from retigrade.photos.photograph import Photograph, decode_image, refuse_oversized

PHOTOGRAPH_CLASSES = (
    uid.OphthalmicPhotography8BitImageStorage,
    uid.OphthalmicPhotography16BitImageStorage,
    uid.VLPhotographicImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
)
_MAX_INFLATED_MEGABYTES = 400
_LOSSLESS_JPEG = (uid.JPEGLossless, uid.JPEGLosslessSV1)
_LATERALITIES: dict[str, tuple[Eye, ...]] = {
    "L": ("left",),
    "R": ("right",),
    "B": ("left", "right"),
}


def read_dicom(file: BinaryIO, **options: Any) -> Dataset:
    """pydicom would inflate a deflated file whole, however large that makes it."""
    read_preamble(file, force=False)
    meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
        for block in iter(partial(file.read, 2**14), b""):
            if (size := size + len(inflater.decompress(block))) > _MAX_INFLATED_MEGABYTES * 1e6:
                raise UnreadableError(f"deflated from over {_MAX_INFLATED_MEGABYTES} MB")
    file.seek(0)
    return pydicom.dcmread(file, **options)


def decode_dicom(file: BinaryIO, min_side: int | None) -> Photograph:
    dataset = read_dicom(file, defer_size="1 MB")
    if dataset.SOPClassUID not in PHOTOGRAPH_CLASSES:
        raise NotFundusError(f"another kind of DICOM object ({dataset.SOPClassUID.name})")
    if dataset.get("SamplesPerPixelUsed") == 2 or dataset.get("ChannelDescriptionCodeSequence"):
        raise NotFundusError("false colour, by its DICOM tags")
    if int(dataset.get("NumberOfFrames") or 1) > 1:
        raise UnreadableError("it holds several frames; export one photograph a file")
    refuse_oversized(dataset.Columns, dataset.Rows)

    syntax, colours = dataset.file_meta.TransferSyntaxUID, dataset.PhotometricInterpretation
    # Pillow can reduce an ordinary JPEG as it decodes, and reads lossless JPEG, for which
    # pydicom's usual plug-in is under the GPL.
    is_ordinary_jpeg = syntax == uid.JPEGBaseline8Bit and colours.startswith("YBR")
    is_lossless_rgb = syntax in _LOSSLESS_JPEG and colours == "RGB" and dataset.BitsStored == 8
    if is_ordinary_jpeg or is_lossless_rgb:
        frame = next(generate_frames(dataset.PixelData, number_of_frames=1))
        return decode_image(io.BytesIO(frame), min_side if is_ordinary_jpeg else None)

    try:
        pixels = dataset.pixel_array  # already RGB, if it was stored as YBR
    except (RuntimeError, NotImplementedError) as error:
        raise UnreadableError(f"its pixels cannot be decoded ({syntax.name})") from error
    if colours == "PALETTE COLOR":
        return Photograph.from_array(apply_color_lut(pixels, dataset))
    return Photograph.from_array((pixels >> max(dataset.BitsStored - 8, 0)).astype(np.uint8))


def dicom_identity(file: BinaryIO) -> Identity:
    dataset = read_dicom(file, stop_before_pixels=True)
    anatomies = [
        anatomy
        for groups in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence")
        for group in dataset.get(groups) or ()
        for anatomy in group.get("FrameAnatomySequence") or ()
    ]
    sides = [
        str(part.get(keyword) or "").strip().upper()
        for part in (dataset, *anatomies)
        for keyword in ("ImageLaterality", "Laterality", "FrameLaterality")
    ]
    return Identity(
        patient=as_written(dataset, "PatientID"),
        eyes=frozenset(eye for side in sides for eye in _LATERALITIES.get(side, ())),
        day=written_day(str(dataset.get("StudyDate") or "")),
        study=str(dataset.get("StudyInstanceUID") or ""),
        instance=str(dataset.get("SOPInstanceUID") or ""),
    )


def as_written(dataset: Dataset, keyword: str) -> str:
    """A backslash parts a DICOM value into several."""
    value = dataset.get(keyword) or ""
    return ("\\".join(map(str, value)) if isinstance(value, MultiValue) else str(value)).strip()
