"""Refit a grader's cut points and probabilities to a site's own labelled photographs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.console import Console

from retigrade.datasets.dataset import DataSet
from retigrade.datasets.example import Example
from retigrade.errors import RetigradeError
from retigrade.evaluation.fitting import fit_calibration, fit_youden
from retigrade.evaluation.grade_figures import grade_figures, known, oedema_labels
from retigrade.evaluation.selection import seen_before
from retigrade.grades import GRADE_COUNT, GRADE_NAMES, REFERABLE_GRADE
from retigrade.jobs.progress import tallied
from retigrade.models.calibration import RawOutputs, class_probabilities, severity
from retigrade.models.manifest import (
    FINGERPRINT_FILES,
    FORMAT_VERSION,
    checksum,
    read_verified,
    write_model_files,
)
from retigrade.parallel import map_in_order
from retigrade.photos.crop import crops_of
from retigrade.photos.likeness import fingerprints
from retigrade.screening.screener import Screener

MIN_OF_EACH_KIND = 20  # referable photographs, and others


@dataclass(frozen=True)
class Recalibration:
    """The figures are on the photographs that were fitted to, so those after flatter."""

    before: dict[str, float]
    after: dict[str, float]
    cut_points: tuple[float, ...]
    trained_on: int


def calibrate(
    dataset: DataSet, folder: Path, *, model: str | Path = "default", console: Console | None = None
) -> Recalibration:
    """On all that `screen` would grade, outside the test split. The weights stay as they are."""
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise RetigradeError(f"{folder} is in the way; give a new folder for the model")
    screener = Screener(model)
    grader = screener.grader

    def run(example: Example) -> RawOutputs | None:
        crops = crops_of(example.path)
        graded = screener.examine(crops).finding.status == "graded"
        return grader.run(crops(grader.size).pixels) if graded else None

    listed = [e for e in dataset.examples if e.split != "test" and e.grade is not None]
    results = tallied(map_in_order(run, listed), "Grading", len(listed), console)
    graded = {example: result for example, result in zip(listed, results, strict=True) if result}
    examples = list(graded)
    truth = known([example.grade for example in examples])
    referable = int((truth >= REFERABLE_GRADE).sum())
    if min(referable, len(truth) - referable) < MIN_OF_EACH_KIND:
        raise RetigradeError(
            f"calibrating needs {MIN_OF_EACH_KIND} gradable photographs of grade 2 or worse and as "
            "many milder, outside any test split; "
            f"there are {referable} and {len(truth) - referable}"
        )
    outputs = {
        name: np.concatenate([result[name] for result in graded.values()])
        for name in graded[examples[0]]
    }
    fitted = fit_calibration(outputs, truth, oedema_labels(examples))
    refitted = {"cut_points": fitted.cut_points, "referable": fitted.referable}
    if fitted.dme and grader.calibration.dme:
        refitted["dme"] = fitted.dme
    fitted = grader.calibration.model_copy(update=refitted)
    scores = severity(outputs)
    before, after = (
        grade_figures(truth, c.grades(outputs), scores) for c in (grader.calibration, fitted)
    )

    files = {
        name: read_verified(grader.folder, grader.manifest, name)
        for name in grader.manifest.checksums
    }
    files[FINGERPRINT_FILES["val"]] += fingerprints(
        np.array([dataset.signatures[e.path] for e in examples])
    )
    has, chances = np.eye(GRADE_COUNT, dtype=bool)[truth], class_probabilities(outputs, "grading")
    changes = {
        "format_version": FORMAT_VERSION,
        "name": folder.resolve().name,
        "calibration": fitted,
        "youden_thresholds": grader.manifest.youden_thresholds
        | fit_youden(GRADE_NAMES, has, chances),
        "figures": {"all": after},
        "checksums": {name: checksum(content) for name, content in files.items()},
    }
    write_model_files(folder, grader.manifest.model_copy(update=changes), files)
    seen = seen_before({model: grader.manifest}, dataset, examples)
    return Recalibration(before, after, fitted.cut_points, seen["train"])
