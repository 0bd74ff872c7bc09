"""A model that grades retinopathy."""

from dataclasses import dataclass, replace
from pathlib import Path

from retigrade.errors import RetigradeError
from retigrade.grades import REFERABLE_GRADE
from retigrade.models.calibration import Values, class_probabilities, severity
from retigrade.models.model import Model
from retigrade.photos.photograph import Pixels
from retigrade.photos.quality import Quality

_PLAIN = 0.9  # the probability at which a poor or strange photograph is graded all the same


@dataclass(frozen=True)
class Prediction:
    grade: int
    score: float
    probabilities: Values
    p_referable: float
    heat_map: Values | None
    """The severity that the network reads at each position of the crop, on a coarse grid."""
    p_dme: float | None = None
    dme: bool | None = None
    p_other: float | None = None
    other: bool | None = None
    quality: Quality | None = None

    @property
    def refer(self) -> bool:
        return self.grade >= REFERABLE_GRADE or bool(self.dme)

    @property
    def plainly_diseased(self) -> bool:
        retinopathy = self.refer and self.p_referable >= _PLAIN
        return retinopathy or bool(self.other and (self.p_other or 0) >= _PLAIN)

    def with_oedema(self, p_dme: float | None, dme: bool | None) -> "Prediction":
        """Oedema is referable too, so referable disease is at least as likely as oedema."""
        return replace(self, p_dme=p_dme, dme=dme, p_referable=max(self.p_referable, p_dme or 0.0))

    def completed_by(self, lent: "Prediction") -> "Prediction":
        """What this model has no output for, it takes from another."""
        whole = self.with_oedema(lent.p_dme, lent.dme) if self.dme is None else self
        if self.other is None:
            whole = replace(whole, p_other=lent.p_other, other=lent.other)
        return replace(whole, quality=self.quality or lent.quality)


class Grader(Model):
    def __init__(self, model: str | Path = "default") -> None:
        super().__init__(model)
        if self.manifest.calibration is None:
            raise RetigradeError(
                f"{model} learned {self.manifest.task} and gives no grade, so it cannot screen"
            )
        self.calibration = self.manifest.calibration

    def predict(self, crop_pixels: Pixels, measured: Quality | None = None) -> Prediction:
        """Given the photograph's `measured` quality, a model with a gate judges that too."""
        calibration, outputs = self.calibration, self.run(crop_pixels)
        scores = severity(outputs)
        prediction = Prediction(
            grade=int(calibration.grades(outputs)[0]),
            score=float(scores[0]),
            probabilities=class_probabilities(outputs, "grading")[0],
            p_referable=float(calibration.referable.probability(scores)[0]),
            heat_map=outputs["heat_map"][0] if "heat_map" in outputs else None,
        )
        if detector := calibration.other:
            p_other = float(detector.probability(outputs["other"])[0])
            prediction = replace(prediction, p_other=p_other, other=p_other >= detector.threshold)
        if calibration.dme:
            p_dme = float(calibration.dme.probability(outputs["dme"])[0])
            prediction = prediction.with_oedema(p_dme, p_dme >= calibration.dme_threshold)
        if calibration.gate and measured:
            quality = calibration.gate.judge(measured, outputs, prediction.plainly_diseased)
            prediction = replace(prediction, quality=quality)
        return prediction
