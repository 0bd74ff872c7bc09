"""Folders of any size and format, made from one folder of originals."""

import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

import pydicom
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from retigrade import Finding, Screener
from retigrade.parallel import map_in_order
from retigrade.photos.discovery import find_photographs

FEW = 100
_CONVERTED = 20


class Inputs:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.originals, self._scratch = list(find_photographs(folder.absolute())), scratch
        if len(self.originals) < FEW:
            sys.exit(f"{folder} holds fewer than {FEW} photographs")

    def folder(self, count: int, files: Sequence[Path] | None = None) -> tuple[Path, list[Path]]:
        """Links to the files in turn, named as the two eyes of each patient."""
        folder, links = self._new_folder(), []
        for number, file in enumerate(islice(cycle(files or self.originals), count)):
            links.append(folder / f"{number // 2}_{('left', 'right')[number % 2]}{file.suffix}")
            links[-1].symlink_to(file)
        return folder, links

    @cached_property
    def findings(self) -> dict[Path, Finding]:
        some = self.originals[:FEW]
        return dict(zip(some, map_in_order(Screener().grade, some), strict=True))

    @cached_property
    def one_in_five_referred(self) -> list[Path]:
        """The first is referred."""
        referred = [path for path, found in self.findings.items() if found.refer or found.other]
        others = [path for path in self.findings if path not in referred]
        if not (referred and others):
            sys.exit("the folder needs photographs that refer, and some that do not")
        turns = [cycle(referred), *[cycle(others)] * 4]
        return [next(turns[number % 5]) for number in range(FEW)]

    @cached_property
    def formats(self) -> dict[str, list[Path]]:
        some = self.originals[:_CONVERTED]
        return {
            "JPEG": self.originals[:FEW],
            "PNG": self._converted(some, ".png", _save_png),
            "DICOM": self._converted(self.originals[:FEW], ".dcm", _save_dicom),
        }

    @cached_property
    def shrunk(self) -> list[Path]:
        return self._converted(self.one_in_five_referred, ".jpg", _save_shrunk)

    def _converted(
        self, files: Iterable[Path], suffix: str, save: Callable[[Path, Path], None]
    ) -> list[Path]:
        folder = self._new_folder()
        pairs = [(file, folder / f"{number}{suffix}") for number, file in enumerate(files)]
        list(map_in_order(lambda pair: save(*pair), pairs))
        return [copy for _, copy in pairs]

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))


def _save_png(original: Path, copy: Path) -> None:
    Image.open(original).save(copy, compress_level=1)


def _save_shrunk(original: Path, copy: Path) -> None:
    image = Image.open(original)
    image.thumbnail((800, 800))
    image.save(copy, quality=92)


def _save_dicom(original: Path, copy: Path) -> None:
    """The JPEG is wrapped as it is, as cameras do."""
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.VLPhotographicImageStorage, uid.generate_uid()
    dataset.Columns, dataset.Rows = Image.open(original).size
    dataset.PhotometricInterpretation, dataset.BitsAllocated = "YBR_FULL_422", 8
    dataset.PixelData = encapsulate([original.read_bytes()])
    dataset.save_as(copy, enforce_file_format=True)
