"""Run a model over labelled photographs, with the quality gate on and off in the same pass."""

import time
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from retigrade.datasets.example import Example
from retigrade.grades import REFERABLE_GRADE
from retigrade.models.calibration import Values, class_probabilities
from retigrade.models.grader import Prediction
from retigrade.models.manifest import model_folder, read_manifest
from retigrade.models.model import Model
from retigrade.photos.crop import Cropper, crops_of
from retigrade.photos.distortions import distort
from retigrade.screening.finding import Finding
from retigrade.screening.screener import Examination, Screener


@dataclass(frozen=True)
class Answer:
    example: Example
    finding: Finding
    """What `screen` gives."""
    probabilities: Values
    prediction: Prediction | None
    """A grader's own answer, with the gate off and nothing borrowed."""
    seconds: float
    distorted: dict[str, "Answer"] = field(default_factory=dict)

    @property
    def graded(self) -> bool:
        return self.finding.status == "graded"

    @property
    def referable(self) -> bool:
        """By the labels."""
        return (self.example.grade or 0) >= REFERABLE_GRADE or bool(self.example.dme)


class Examiner:
    def __init__(self, model: str | Path) -> None:
        is_grader = read_manifest(model_folder(model)).task == "grading"
        self._gate = Screener(model if is_grader else "default")
        self.screener = self._gate if is_grader else None
        self.model = self.screener.grader if self.screener else Model(model)

    def answer(self, example: Example, distortions: tuple[str, ...] = ()) -> Answer:
        crops = crops_of(example.path)
        plain = self._answer(example, crops)
        distorted = {
            name: self._answer(example, _distorted(crops, name, example.path.name))
            for name in distortions
        }
        return replace(plain, distorted=distorted)

    def _answer(self, example: Example, crops: Cropper) -> Answer:
        started = time.perf_counter()
        if self.screener:
            seen = self.screener.examine(crops)
            finding = replace(seen.finding, signature=None)
            own = seen.prediction or self.screener.grader.predict(crops(self.model.size).pixels)
            probabilities, prediction = own.probabilities, replace(own, heat_map=None)
        else:
            finding, prediction = _gate_verdict(self._gate.examine(crops)), None
            outputs = self.model.run(crops(self.model.size).pixels)
            probabilities = class_probabilities(outputs, "findings")[0]
        return Answer(example, finding, probabilities, prediction, time.perf_counter() - started)


def _gate_verdict(seen: Examination) -> Finding:
    return Finding("graded") if seen.finding.status == "graded" else seen.finding


def _distorted(crops: Cropper, name: str, file_name: str) -> Cropper:
    return cache(
        lambda size: replace(crops(size), pixels=distort(crops(size).pixels, name, file_name))
    )
