"""Large crops and their masks, kept uncompressed so that a patch is read without the rest."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from retigrade.datasets.crop_cache import cache_folder, cache_name, written_whole
from retigrade.datasets.example import Example
from retigrade.photos.crop import Crop, read_crop
from retigrade.photos.masks import into_crop, read_mask
from retigrade.photos.photograph import Pixels
from retigrade.structures import FOVEA

_FOVEA_RADIUS = 0.045  # of the retina's width: a little over half an optic disc's radius


class PatchCache:
    def __init__(self, size: int, structures: Sequence[str]) -> None:
        self.size = size
        self.structures = structures
        self.folder = cache_folder("patches", size)

    def store(self, example: Example) -> Path:
        """Where `load_planes` finds the example."""
        drawn = [name for name in self.structures if name in example.drawn]
        files = {name: file for name, file in example.masks if file and name in drawn}
        about = repr((self.structures, drawn, list(files), example.fovea)) if drawn else ""
        cached = self.folder / f"{cache_name(example.path, *files.values(), about=about)}.npy"
        if not cached.exists():
            crop = read_crop(example.path, self.size)
            if drawn:
                with written_whole(_masks_beside(cached)) as file:
                    np.save(file, [self._mask(example, name, crop) for name in self.structures])
            with written_whole(cached) as file:
                np.save(file, crop.pixels)
        return cached

    def _mask(self, example: Example, structure: str, crop: Crop) -> Pixels:
        if file := dict(example.masks).get(structure):
            return into_crop(read_mask(file, crop.original_size, structure), crop)
        mask = np.zeros((self.size, self.size), np.uint8)
        if structure == FOVEA and example.fovea:
            centre = np.rint(16 * (crop.from_original(example.fovea) - 0.5)).astype(int).tolist()
            cv2.circle(mask, centre, round(16 * _FOVEA_RADIUS * self.size), 255, -1, shift=4)
        return mask


def load_planes(cached: Path) -> tuple[Pixels, Pixels | None]:
    """The crop and, unless nothing is drawn, a mask for each structure."""
    masks = _masks_beside(cached)
    return np.load(cached, "r"), np.load(masks, "r") if masks.exists() else None


def _masks_beside(cached: Path) -> Path:
    return cached.with_suffix(".masks.npy")
