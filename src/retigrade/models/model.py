"""A model folder, loaded and ready to run on crops."""

from pathlib import Path

import numpy as np

from retigrade.errors import RetigradeError
from retigrade.models.calibration import RawOutputs
from retigrade.models.manifest import GRAPH_FILE, model_folder, read_manifest, read_verified
from retigrade.models.runtime import Graph
from retigrade.photos.photograph import Pixels
from retigrade.photos.preprocessing import Floats


class Model:
    def __init__(self, model: str | Path = "default", threads: int = 1) -> None:
        self.folder = model_folder(model)
        self.manifest = read_manifest(self.folder)
        self._graph = Graph(read_verified(self.folder, self.manifest, GRAPH_FILE), threads)
        if self._graph.input_size != self.size:
            raise RetigradeError(f"the model in {self.folder} is damaged: its two sizes differ")

    @property
    def size(self) -> int:
        return self.manifest.preprocessing.size

    def run(self, crop_pixels: Pixels) -> RawOutputs:
        return self.run_prepared(self.manifest.preprocessing.prepare(crop_pixels))

    def run_prepared(self, image: Floats) -> RawOutputs:
        outputs = self._graph.run(image)
        if not all(np.isfinite(values).all() for values in outputs.values()):
            raise RetigradeError(
                f"the model {self.manifest.title} gives results that are no numbers"
            )
        return outputs
