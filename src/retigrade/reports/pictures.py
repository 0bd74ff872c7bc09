"""The report's pictures: each retina, its outlines, and the grader's heat map."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from retigrade.models.calibration import Values
from retigrade.photos.crop import Crop, retina_mask
from retigrade.photos.discovery import REPORT_PICTURES
from retigrade.photos.photograph import Pixels
from retigrade.reports.outlines import draw_layer
from retigrade.segmentation.measurements import describe
from retigrade.segmentation.segmenter import Segmentation

TINT = (0, 229, 255)  # cyan, which no retina has
_HEAT_FLOOR = 3.0  # severity; below it nothing is drawn, so that a healthy eye stays clear
_HEAT_FULL = 7.0


@dataclass(frozen=True, slots=True)
class Pictures:
    """Addresses relative to the report."""

    photograph: str
    heat_map: str | None = None
    outlines: dict[str, str] = field(default_factory=dict)
    """By structure."""
    lesions: str | None = None
    """A sentence, which is empty if none was found; None if none was looked for."""


def save_pictures(folder: Path, name: str, crop: Crop) -> Pictures:
    return Pictures(save_picture(folder, f"{_stem(name)}.jpg", crop.pixels))


def save_evidence(
    folder: Path, name: str, crop: Crop, heat_map: Values | None, found: Segmentation
) -> Pictures:
    """The photograph is saved as large as the lesion model saw it, so that a grader can check."""
    stem, largest = (
        _stem(name),
        max((m.crop for m in found.maps.values()), key=lambda c: c.pixels.size),
    )
    photograph = save_picture(folder, f"{stem}.jpg", largest.pixels)
    heat = None
    if heat_map is not None:
        heat = save_picture(folder, f"{stem}-heat.jpg", draw_heat(crop.pixels, heat_map))
    outlines = {}
    for structure in found.maps.values():
        if layer := draw_layer(structure, largest):
            outlines[structure.name] = f"{stem}-{structure.name}.svg"
            (folder / outlines[structure.name]).write_text(layer, "utf-8")
    return Pictures(photograph, heat, outlines, describe(found.measurements))


def _stem(name: str) -> str:
    """Files are named by a hash, so that no two names clash and none reaches an address."""
    return f"{REPORT_PICTURES}/{hashlib.sha256(name.encode()).hexdigest()[:20]}"


def draw_heat(crop: Pixels, heat_map: Values) -> Pixels:
    peak = max(float(heat_map.max()), _HEAT_FULL)
    floor = _HEAT_FLOOR * peak / _HEAT_FULL
    return draw_strength(crop, (heat_map - floor) / (peak - floor))


def draw_strength(crop: Pixels, strength: Values) -> Pixels:
    """From 0 to 1, a light tint inside an outline, so that the lesions beneath stay visible."""
    enlarged = cv2.resize(
        strength.astype(np.float32), crop.shape[:2], interpolation=cv2.INTER_CUBIC
    )
    enlarged[retina_mask(crop) == 0] = 0
    opacity = 0.45 * np.clip(enlarged, 0, 1)
    tint = np.tile(np.array(TINT, np.uint8), (*crop.shape[:2], 1))
    drawn = cv2.blendLinear(crop, tint, 1 - opacity, opacity)
    outlines, _ = cv2.findContours(
        (enlarged > 0).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )
    return np.asarray(cv2.drawContours(drawn, outlines, -1, TINT, 1, cv2.LINE_AA), np.uint8)


def save_picture(folder: Path, address: str, pixels: Pixels) -> str:
    (folder / address).parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(folder / address, quality=85, compress_level=1)
    return address
