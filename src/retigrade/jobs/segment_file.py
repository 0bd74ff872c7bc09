"""What a worker does with one photograph for `segment`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
from pydantic import BaseModel

from retigrade.parallel import map_in_order
from retigrade.photos.crop import crops_of
from retigrade.photos.photograph import Pixels
from retigrade.screening.files import PhotoFile
from retigrade.screening.screener import Screener
from retigrade.segmentation.segmenter import Segmenter

_LONGEST_NAME = 255  # bytes, on the usual file systems
# Masks are long runs of one value, which this packs both quickest and well.
_PNG = (
    *(cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE),
    *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE),
)


class Segmented(BaseModel):
    status: str
    reason: str
    measurements: dict[str, int | float | None] = {}
    masks: list[str] = []
    """Their names in the folder."""


@dataclass(frozen=True)
class SegmentFile:
    models: tuple[str | Path, ...]
    structures: tuple[str, ...]
    probabilities: bool
    folder: Path

    def __call__(self, order: tuple[PhotoFile, str]) -> Segmented:
        file, (segmenter, gate) = order[0], _loaded(self.models, self.structures)
        masks = {structure: mask_file(file, structure) for structure in segmenter.outlined}
        if not all(map(fits, masks.values())):
            return Segmented(
                status="unreadable", reason="its name is too long to name a mask after"
            )
        crops = crops_of(file.path)
        seen = gate.examine(crops)
        if not (quality := seen.quality) or not quality.is_fundus:
            return Segmented(status=seen.finding.status, reason=seen.finding.reason)
        found = segmenter.examine(crops)
        draw = found.probabilities if self.probabilities else found.mask
        list(map_in_order(lambda name: _save(draw(name), self.folder / masks[name]), masks))
        return Segmented(
            status="poor" if quality.fault else "segmented",
            reason=quality.fault,
            measurements=found.measurements,
            masks=list(masks.values()),
        )


def mask_file(file: PhotoFile, structure: str) -> str:
    """A name is absolute only among photographs from several drives."""
    name = file.name.replace(":", "", 1).lstrip("/") if Path(file.name).is_absolute() else file.name
    return f"{name}.{structure}.png"


def fits(name: str) -> bool:
    return len(Path(name).name.encode()) <= _LONGEST_NAME


@cache
def _loaded(
    models: tuple[str | Path, ...], structures: tuple[str, ...]
) -> tuple[Segmenter, Screener]:
    return Segmenter(*models, only=structures), Screener()


def _save(mask: Pixels, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", mask, _PNG)[1].tobytes())
