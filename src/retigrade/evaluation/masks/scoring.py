"""One photograph's masks against the drawn ones, and many photographs' figures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from retigrade.datasets.example import Example
from retigrade.evaluation.intervals import bootstrap
from retigrade.evaluation.masks import pixels
from retigrade.evaluation.metrics import Figures, ratio
from retigrade.models.calibration import Values
from retigrade.photos.masks import read_mask
from retigrade.segmentation.segmenter import Segmentation
from retigrade.segmentation.structure_map import StructureMap
from retigrade.structures import FOVEA, OPTIC_DISC

FOVEA_WITHIN = 0.5  # disc diameters


@dataclass(frozen=True)
class Overlap:
    histograms: pixels.Counts
    confusion: pixels.Counts
    """True negatives, false positives, false negatives and true positives."""

    @property
    def dice(self) -> float:
        return float(_dice(self.confusion[None] * 1.0)[0])


@dataclass
class Score:
    example: Example
    overlaps: dict[str, Overlap] = field(default_factory=dict)
    clear: dict[str, bool] = field(default_factory=dict)
    """For a healthy eye with no drawn mask: whether nothing was outlined."""
    fovea_error: float | None = None
    """In diameters of the disc that was found; infinite if it or the fovea was not."""


def score(example: Example, found: Segmentation) -> Score:
    scored = Score(example)
    for name, structure in found.maps.items():
        if name == FOVEA and example.fovea:
            diameter = found.measurements["disc_diameter"] if OPTIC_DISC in found.maps else None
            point = structure.point
            scored.fovea_error = (
                math.dist(point, example.fovea) / diameter if point and diameter else math.inf
            )
        elif name in example.drawn:
            scored.overlaps[name] = _overlap(example, structure)
        elif example.knows(name):
            scored.clear[name] = not structure.mask.any()
    return scored


def drawn_mask(example: Example, structure: StructureMap) -> Any:
    size, file = structure.crop.original_size, dict(example.masks)[structure.name]
    return read_mask(file, size, structure.name) if file else np.zeros(size[::-1], np.uint8)


def _overlap(example: Example, structure: StructureMap) -> Overlap:
    drawn, logits, called = (
        drawn_mask(example, structure) > 0,
        structure.full_logits(),
        structure.mask > 0,
    )
    if example.field_of_view:
        inside = read_mask(example.field_of_view, structure.crop.original_size) > 0
        drawn, logits, called = drawn[inside], logits[inside], called[inside]
    hits, in_drawn, in_called = map(np.count_nonzero, (drawn & called, drawn, called))
    missed, false = in_drawn - hits, in_called - hits
    confusion = np.array([drawn.size - hits - missed - false, false, missed, hits])
    return Overlap(pixels.histograms(logits, drawn), confusion)


def summarise(scores: Sequence[Score], structures: Sequence[str]) -> dict[str, Any]:
    """By structure, whichever of the three kinds of figure the labels allow."""
    summary = {}
    for name in structures:
        figures: dict[str, Any] = {}
        if drawn := [each for each in scores if name in each.overlaps]:
            figures |= {"n": len(drawn), **_pixel_figures(drawn, name)}
        if healthy := [each for each in scores if name in each.clear]:
            clear = _share(healthy, [each.clear[name] for each in healthy])
            figures |= {"healthy_eyes": len(healthy), "share_clear": clear}
        errors = {each.example: each.fovea_error for each in scores if each.fovea_error is not None}
        if name == FOVEA and errors:
            marked = [each for each in scores if each.example in errors]
            near = _share(marked, [error <= FOVEA_WITHIN for error in errors.values()])
            median = float(np.median(list(errors.values())))
            figures |= {
                "n": len(marked),
                "share_within_half_disc": near,
                "median_error_dd": round(median, 3) if math.isfinite(median) else None,
            }
        if figures:
            summary[name] = figures
    return summary


def _pixel_figures(scores: Sequence[Score], name: str) -> dict[str, Any]:
    """Over all the photographs' pixels together."""
    histograms = np.array([each.overlaps[name].histograms.ravel() for each in scores], float)
    confusions = np.array([each.overlaps[name].confusion for each in scores], float)

    def measure(weights: Values) -> Figures:
        confusion = weights @ confusions
        clear, false, missed, hits = confusion.T
        return {
            "dice": _dice(confusion),
            **pixels.ranking((weights @ histograms).reshape(-1, 2, pixels.LEVELS)),
            "false_positive_rate": ratio(false, false + clear),
            "false_negative_rate": ratio(missed, missed + hits),
        }

    return bootstrap(measure, [each.example.owner for each in scores], decimals=6)


def _share(scores: Sequence[Score], flags: Sequence[bool]) -> Any:
    def measure(weights: Values) -> Figures:
        return {"share": weights @ np.array(flags, float) / weights.sum(axis=1)}

    return bootstrap(measure, [each.example.owner for each in scores])["share"]


def _dice(confusion: Values) -> Values:
    _, false, missed, hits = confusion.T
    return ratio(2 * hits, 2 * hits + false + missed)
