"""Fit a gate to quality labels, and set its limits so that gradable photographs pass."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from retigrade.datasets.example import Example
from retigrade.datasets.other_disease import other_disease
from retigrade.faults import FAULTS, NOT_FUNDUS, UNGRADABLE
from retigrade.models.calibration import RawOutputs
from retigrade.models.gate import Gate
from retigrade.parallel import map_in_order
from retigrade.photos.crop import read_crop
from retigrade.photos.quality import QUALITY_CROP, Quality, assess_quality
from retigrade.training.grading import Grading
from retigrade.training.samples import shuffled_by_source
from retigrade.training.task import Task

_MIN_REJECTS = 30
_GRADABLE_A_SOURCE = 300
_KEPT_BY_MEASURES = 0.98
_KEPT_BY_NETWORK = 0.99
_FAMILIAR = 0.999
_ROOM = 1.25  # for cameras that validation does not have


def fit_gate(
    task: Task, training: Sequence[Example], validation: Sequence[Example], outputs: RawOutputs
) -> Gate | None:
    """`outputs` are for `validation`. With None, screening borrows the shipped model's gate."""
    if not (isinstance(task, Grading) and task.teaches_gate and "features" in outputs):
        return None
    rejects = [example for example in training if example.gradable is False]
    kept = [at for at, example in enumerate(validation) if task.gradable(example)]
    if len(rejects) < _MIN_REJECTS or not kept:
        return None
    measured = _measure([validation[at] for at in kept])
    grades = np.array([validation[at].grade for at in kept])
    faults = dict(zip(FAULTS, outputs["faults"][kept].T, strict=True))
    features = outputs["features"][kept]
    centres = [features[grades == grade].mean(axis=0) for grade in set(grades) - {None}]
    if others := [at for at, example in enumerate(validation) if other_disease(example)]:
        centres.append(outputs["features"][others].mean(axis=0))
    gate = Gate(
        weights=_weights(rejects, _some_of_each_source(list(filter(task.gradable, training)))),
        network_weight=1,  # both give log odds
        measured_limit=0,
        ungradable_limit=max(float(np.quantile(faults[UNGRADABLE], _KEPT_BY_NETWORK)), 0),
        not_fundus_limit=max(float(faults[NOT_FUNDUS].max()), 0),
        centres=Gate.packed(np.array(centres)),
        distance_limit=0,
    )
    judged = zip(measured, faults[UNGRADABLE].tolist(), strict=True)
    poorness = np.array([np.nan if q.fault else gate.poorness(q.measures, n) for q, n in judged])
    limit = float(np.nanquantile(poorness, _KEPT_BY_MEASURES))
    distance = np.quantile([gate.distance(row) for row in features[poorness <= limit]], _FAMILIAR)
    return gate.model_copy(
        update={"measured_limit": limit, "distance_limit": _ROOM * float(distance)}
    )


def _weights(rejects: Sequence[Example], gradable: Sequence[Example]) -> dict[str, float]:
    """What the fixed limits refuse is no example of a gradable photograph, whatever its label."""
    bad = [quality.measures for quality in _measure(rejects) if quality.measures]
    good = [quality.measures for quality in _measure(gradable) if not quality.fault]
    scaler = StandardScaler()
    scaled = scaler.fit_transform([list(measures.values()) for measures in (*bad, *good)])
    fitted = LogisticRegression().fit(scaled, np.arange(len(scaled)) < len(bad))
    return dict(zip(bad[0], (fitted.coef_[0] / scaler.scale_).round(4).tolist(), strict=True))


def _some_of_each_source(examples: Sequence[Example]) -> list[Example]:
    return [e for part in shuffled_by_source(examples) for e in part[:_GRADABLE_A_SOURCE]]


def _measure(examples: Sequence[Example]) -> list[Quality]:
    """Those that the fixed rules take for no retina have no measures."""
    return list(map_in_order(lambda e: assess_quality(read_crop(e.path, QUALITY_CROP)), examples))
