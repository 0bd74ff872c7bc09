"""The report's pictures: each retina, its outlines, and the grader's heat map."""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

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
_HEAT_TINT = (205, 190, 255)  # lavender, which no outline has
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


class Drawn(NamedTuple):
    pictures: Pictures
    files: dict[str, bytes]
    """By address."""

    def save(self, folder: Path) -> Pictures:
        save_files(folder, self.files)
        return self.pictures


def draw_photograph(name: str, crop: Crop) -> Drawn:
    address = f"{_stem(name)}.jpg"
    return Drawn(Pictures(address), {address: _encoded(crop.pixels, address)})


def draw_evidence(
    name: str, crop: Crop, heat_map: Values | None, found: Segmentation | None, picture: Crop
) -> Drawn:
    """`picture` is a larger crop, in which a grader can check the outlines."""
    (plain, files), heat, outlines = draw_photograph(name, picture), None, {}
    if heat_map is not None:
        heat = f"{_stem(name)}-heat.png"
        files[heat] = _encoded(heat_layer(crop.pixels, heat_map), heat)
    for structure in found.maps.values() if found else ():
        if layer := draw_layer(structure, picture):
            outlines[structure.name] = f"{_stem(name)}-{structure.name}.svg"
            files[outlines[structure.name]] = layer.encode()
    lesions = describe(found.measurements) if found else None
    return Drawn(Pictures(plain.photograph, heat, outlines, lesions), files)


def _stem(name: str) -> str:
    """Files are named by a hash, so that no two names clash and none reaches an address."""
    return f"{REPORT_PICTURES}/{hashlib.sha256(name.encode()).hexdigest()[:20]}"


def draw_heat(crop: Pixels, heat_map: Values) -> Pixels:
    return _laid_over(crop, heat_layer(crop, heat_map))


def draw_strength(crop: Pixels, strength: Values) -> Pixels:
    return _laid_over(crop, _layer(crop, strength, TINT))


def heat_layer(crop: Pixels, heat_map: Values) -> Pixels:
    peak = max(float(heat_map.max()), _HEAT_FULL)
    floor = _HEAT_FLOOR * peak / _HEAT_FULL
    return _layer(crop, (heat_map - floor) / (peak - floor), _HEAT_TINT)


def _layer(crop: Pixels, strength: Values, tint: tuple[int, int, int]) -> Pixels:
    """RGBA. From 0 to 1, a light tint inside an outline, so that the lesions stay visible."""
    enlarged = cv2.resize(
        strength.astype(np.float32), crop.shape[:2], interpolation=cv2.INTER_CUBIC
    )
    enlarged[retina_mask(crop) == 0] = 0
    opacity = (255 * 0.45 * np.clip(enlarged, 0, 1)).astype(np.uint8)
    outlines, _ = cv2.findContours(
        (enlarged > 0).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )
    cv2.drawContours(opacity, outlines, -1, 255, 1, cv2.LINE_AA)
    return np.dstack([np.full_like(crop, tint), opacity])


def _laid_over(crop: Pixels, layer: Pixels) -> Pixels:
    beneath = Image.fromarray(crop).convert("RGBA")
    return np.asarray(Image.alpha_composite(beneath, Image.fromarray(layer)).convert("RGB"))


def save_picture(folder: Path, address: str, pixels: Pixels) -> str:
    save_files(folder, {address: _encoded(pixels, address)})
    return address


def save_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for address, content in files.items():
        (folder / address).parent.mkdir(exist_ok=True)
        (folder / address).write_bytes(content)


def _encoded(pixels: Pixels, address: str) -> bytes:
    file, kind = io.BytesIO(), "PNG" if address.endswith(".png") else "JPEG"
    Image.fromarray(pixels).save(file, kind, quality=85, compress_level=1)
    return file.getvalue()
