"""What a worker does with one photograph for `screen`, and what it sends back."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from retigrade.errors import RetigradeError
from retigrade.photos.crop import Cropper, crops_of
from retigrade.photos.decode import read_identity
from retigrade.photos.identity import Identity
from retigrade.reports.outlines import COLOURS
from retigrade.reports.pictures import Drawn, Pictures, draw_evidence, draw_photograph
from retigrade.screening.files import PhotoFile
from retigrade.screening.finding import Finding
from retigrade.screening.screener import Examination, Screener
from retigrade.segmentation.segmenter import Segmenter
from retigrade.structures import LESIONS

Evidence = Literal["none", "referred", "all"]


class Order(NamedTuple):
    file: PhotoFile
    key: str
    exists: bool
    """On the machine that gave the order."""


class Screened(BaseModel):
    """All that depends on the file alone. Whose eye it is, each run settles anew."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    finding: Finding
    tags: Identity = Identity()
    pictures: Pictures | None = None
    picture_sizes: dict[str, int] = {}
    settled: bool = True
    """False if another try might do better."""


@dataclass(frozen=True)
class ScreenFile:
    model: str | Path
    checksum: str
    """Of the models that the run began with."""
    evidence: Evidence

    def __call__(self, order: Order) -> tuple[Screened, dict[str, bytes]]:
        path = order.file.path
        if order.exists and not os.access(path, os.F_OK):
            raise RetigradeError(f"a worker cannot see {path}; is its disk connected?")
        crops = crops_of(path)
        seen = _screener(self.model, self.checksum).examine(crops)
        pictures, files = self._draw(order.key, seen, crops) or (None, {})
        screened = Screened(
            finding=seen.finding,
            tags=read_identity(path),
            pictures=pictures,
            picture_sizes={address: len(content) for address, content in files.items()},
            settled=seen.finding.status != "unreadable",
        )
        return screened, files

    def _draw(self, key: str, seen: Examination, crops: Cropper) -> Drawn | None:
        if self.evidence == "none" or not seen.crop:
            return None
        referred = seen.finding.refer or seen.finding.other
        explained = seen.finding.status == "graded" if self.evidence == "all" else referred
        if not (explained and seen.prediction):
            return draw_photograph(key, seen.crop)
        found = outliner().examine(crops)
        picture = found.maps[LESIONS[0]].crop
        return draw_evidence(key, seen.crop, seen.prediction.heat_map, found, picture)


@cache
def outliner() -> Segmenter:
    return Segmenter(only=COLOURS)


@cache
def _screener(model: str | Path, checksum: str) -> Screener:
    screener = Screener(model)
    if screener.checksum != checksum:
        raise RetigradeError(f"a worker finds another model at {model} than the run began with")
    return screener
