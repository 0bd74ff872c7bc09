"""A model folder, loaded and ready to grade crops."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from retigrade.errors import RetigradeError
from retigrade.models.calibration import Values, severity
from retigrade.models.manifest import GRAPH_FILE, model_folder, read_manifest, read_verified
from retigrade.models.runtime import Graph
from retigrade.photos.photograph import Pixels


@dataclass(frozen=True)
class Prediction:
    grade: int
    score: float
    p_referable: float
    p_dme: float | None
    dme: bool | None
    heat_map: Values | None
    """The severity that the network reads at each position of the crop, on a coarse grid."""


class Grader:
    def __init__(self, model: str | Path = "default") -> None:
        folder = model_folder(model)
        self.manifest = read_manifest(folder)
        self._graph = Graph(read_verified(folder, self.manifest, GRAPH_FILE))
        if self._graph.input_size != self.manifest.preprocessing.size:
            raise RetigradeError(f"the model in {folder} is damaged: its two sizes differ")

    def predict(self, crop_pixels: Pixels) -> Prediction:
        calibration = self.manifest.calibration
        outputs = self._graph.run(self.manifest.preprocessing.prepare(crop_pixels))
        scores = severity(outputs)
        if not np.isfinite(scores).all():
            raise RetigradeError(f"the model {self.manifest.title} gives no finite score")
        p_dme = float(calibration.dme.probability(outputs["dme"])[0]) if calibration.dme else None
        return Prediction(
            grade=int(calibration.grades(scores)[0]),
            score=float(scores[0]),
            # Oedema is referable too, so referable disease is at least as likely as oedema.
            p_referable=max(float(calibration.referable.probability(scores)[0]), p_dme or 0.0),
            p_dme=p_dme,
            dme=None if p_dme is None else p_dme >= calibration.dme_threshold,
            heat_map=outputs["heat_map"][0] if "heat_map" in outputs else None,
        )
