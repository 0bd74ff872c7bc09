"""A model that outlines structures."""

import threading
from pathlib import Path

from retigrade.errors import RetigradeError
from retigrade.models.calibration import Values
from retigrade.models.model import Model
from retigrade.parallel import usable_cores
from retigrade.photos.photograph import Pixels

_MOST_THREADS = 4


class MaskModel(Model):
    """One large crop takes several cores, and only as many run at once as there are cores for."""

    def __init__(self, model: str | Path) -> None:
        threads = min(usable_cores(), _MOST_THREADS)
        super().__init__(model, threads)
        if self.manifest.mask_thresholds.keys() != set(self.manifest.class_names):
            raise RetigradeError(f"{model} is a model of {self.manifest.task}, and draws no masks")
        self._turns = threading.Semaphore(usable_cores() // threads)

    def logits(self, crop_pixels: Pixels) -> dict[str, Values]:
        image = self.manifest.preprocessing.prepare(crop_pixels)
        with self._turns:
            masks = self.run_prepared(image)["masks"][0]
        return dict(zip(self.manifest.class_names, masks, strict=True))
