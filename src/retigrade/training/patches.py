"""Batches for the mask task: patches of large crops to train on, and whole crops to validate."""

from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from retigrade.datasets.patch_cache import load_planes
from retigrade.errors import RetigradeError
from retigrade.photos.crop import blank_outside, retina_mask
from retigrade.photos.preprocessing import Floats, background_of
from retigrade.training.augmentation import add_dust, recolour, retake, warp
from retigrade.training.batches import Crops, Draw
from retigrade.training.task import Targets

_THUMBNAIL = 160  # about; it is only blurred into a background
_PLACES = 512  # kept of each mask, to centre patches on


class Patches(Crops):
    validation_batch = 1

    def __getitem__(self, draw: Draw) -> tuple[Any, Targets]:
        sample = self.samples[draw.sample]
        pixels, masks = load_planes(sample.crop)
        if draw.number is None:
            image = self.recipe.preprocessing.prepare(pixels)
            planes = None if masks is None else list(masks)
        else:
            random = np.random.default_rng([self.recipe.seed, 1, draw.number])
            placing = self._placing(sample.crop, random)
            image = self._patch(pixels, placing, random)
            side = image.shape[1:]
            planes = None if masks is None else [cv2.warpAffine(m, placing, side) for m in masks]
        empty = np.zeros((len(self.task.class_names), *image.shape[1:]), np.uint8)
        targets = {"masks": empty if planes is None else np.array(planes)}
        return image, {**self.task.targets(sample.example), **targets}

    def weights(self) -> NDArray[np.float64]:
        """Healthy eyes get their share. `balance` evens out sources, and kinds of label."""
        recipe, examples = self.recipe, [sample.example for sample in self.samples]
        kinds = [(e.source, e.drawn & set(self.task.class_names)) for e in examples]
        sizes = Counter(kinds)
        weights = np.array(
            [
                recipe.source_weights.get(kind[0], 1) / sizes[kind] ** recipe.balance
                for kind in kinds
            ]
        )
        healthy = np.array([not drawn for _, drawn in kinds])
        share = recipe.patches.healthy_share
        for part, total in ((healthy, share), (~healthy, 1 - share)):
            if part.any():
                weights[part] *= total / weights[part].sum()
        return np.asarray(weights / weights.sum())

    def require_marks(self, purpose: str) -> None:
        """A mask's file may be blank, and a fovea outside the picture."""
        blank = set(range(len(self.task.class_names)))
        for sample in self.samples:
            if blank and (masks := load_planes(sample.crop)[1]) is not None:
                blank = {index for index in blank if masks[index].max() <= 127}
        if blank:
            name = self.task.class_names[min(blank)]
            raise RetigradeError(f"every {purpose} mask of {name} is blank inside the retina")

    @property
    def _side(self) -> int:
        return min(self.recipe.patches.side, self.recipe.preprocessing.size)

    def _placing(self, cached: Path, random: Generator) -> NDArray[np.float64]:
        """A mirror, a turn, a zoom and a shift, from the crop to the patch."""
        size, side, settings = self.recipe.preprocessing.size, self._side, self.recipe.patches
        places = _places(cached)
        if places and random.random() < settings.focus:
            drawn = places[random.integers(len(places))]
            centre = drawn[random.integers(len(drawn))] + random.uniform(-0.4, 0.4, 2) * side
        else:
            reach = max(size / 2 - side / 4, 0) * np.sqrt(random.random())
            bearing = random.uniform(0, 2 * np.pi)
            centre = size / 2 + reach * np.array([np.cos(bearing), np.sin(bearing)])
        zoom = np.exp(random.uniform(*np.log(settings.zoom)))
        degrees = random.uniform(-settings.degrees, settings.degrees)
        turn = cv2.getRotationMatrix2D((0, 0), degrees, zoom)[:, :2] * random.choice([-1, 1], 2)
        return np.column_stack([turn, side / 2 - turn @ centre])

    def _patch(self, crop: Any, placing: NDArray[np.float64], random: Generator) -> Floats:
        """Its background comes from the whole retina, as it will when the model is used."""
        side = (self._side, self._side)
        pixels, mask = warp(crop, retina_mask(crop), placing, side)
        stride = max(len(crop) // _THUMBNAIL, 1)
        thumbnail = np.ascontiguousarray(crop[stride // 2 :: stride, stride // 2 :: stride])
        if self.recipe.augmentation != "none":
            colours = int(random.integers(2**32))
            tinted = recolour(thumbnail, np.random.default_rng(colours))
            thumbnail = blank_outside(tinted, retina_mask(thumbnail))
            if random.random() < self.recipe.patches.dust:
                pixels = add_dust(pixels, random, len(crop))
            pixels = recolour(pixels, np.random.default_rng(colours))
            pixels = retake(pixels, random, self.recipe.patches.shrink)
        background = background_of(thumbnail)
        scale = len(crop) / len(background)
        from_background = placing @ np.array(
            [[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2], [0, 0, 1]]
        )
        beneath = cv2.warpAffine(background, from_background, side, borderMode=cv2.BORDER_REPLICATE)
        return self.recipe.preprocessing.prepare(
            blank_outside(pixels, mask), np.asarray(beneath, np.float32)
        )


@cache
def _places(cached: Path) -> list[NDArray[np.intp]]:
    """For each structure that is present, some of its pixels, as (x, y)."""
    masks = load_planes(cached)[1]
    found = [] if masks is None else [np.argwhere(mask > 127)[:, ::-1] for mask in masks]
    return [places[:: len(places) // _PLACES + 1].copy() for places in found if len(places)]
