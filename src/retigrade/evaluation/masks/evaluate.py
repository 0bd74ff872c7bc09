"""Score mask models on a data set, and write the figures, the predictions and a page."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from rich.console import Console

from retigrade.datasets.dataset import DataSet
from retigrade.datasets.example import Example
from retigrade.errors import RetigradeError
from retigrade.evaluation.masks.page import write_mask_page
from retigrade.evaluation.masks.scoring import Score, score, summarise
from retigrade.evaluation.selection import METRICS_FILE, PREDICTIONS_FILE, in_split, seen_before
from retigrade.jobs.progress import tallied
from retigrade.models.manifest import model_folder, read_manifest
from retigrade.parallel import map_in_order
from retigrade.photos.crop import crops_of
from retigrade.reports.columns import Cell
from retigrade.reports.csv_tables import write_rows
from retigrade.reports.output_folder import replacing_results
from retigrade.reports.page import REPORT_FILE
from retigrade.screening.files import printable
from retigrade.segmentation.segmenter import Segmenter
from retigrade.structures import FOVEA, LESIONS, OPTIC_DISC


def evaluate_masks(
    dataset: DataSet,
    folder: Path,
    *,
    model: str | Path = "default",
    split: str | None = None,
    console: Console | None = None,
) -> dict[str, Any]:
    """By default the shipped models, on the structures that the data has. No gate stands before."""
    split, listed = in_split(dataset, split)
    own = (
        Segmenter().structures
        if model == "default"
        else read_manifest(model_folder(model)).class_names
    )
    known = {name for example in listed for name in own if example.knows(name)}
    structures = [name for name in own if name in known]
    if not structures:
        raise RetigradeError(f"no photograph in the split {split!r} has a mask of {', '.join(own)}")
    # The fovea's error is measured in disc diameters.
    segmenter = Segmenter(model, only=[*structures, *[OPTIC_DISC] * (FOVEA in structures)])
    examples = [example for example in listed if any(map(example.knows, structures))]

    def score_one(example: Example) -> Score:
        wanted = [name for name in structures if example.knows(name)]
        if FOVEA in wanted and OPTIC_DISC not in wanted:
            wanted.append(OPTIC_DISC)
        return score(example, segmenter.examine(crops_of(example.path), wanted))

    with replacing_results(folder, (METRICS_FILE, PREDICTIONS_FILE, REPORT_FILE)) as staging:
        scores = list(
            tallied(map_in_order(score_one, examples), "Evaluating", len(examples), console)
        )
        figures = summarise(scores, structures)
        sources = sorted({example.source for example in examples} - {""})
        summary = {
            "n": len(scores),
            **dict.fromkeys(("accuracy", "kappa", "qwk")),
            "task": "masks",
            "model": segmenter.title,
            "split": split,
            "lesion_mean_ap": _lesion_mean(figures, "ap"),
            "lesion_mean_ap_11": _lesion_mean(figures, "ap_11"),
            "left_out": {"missing": len(dataset.missing), "unreadable": len(dataset.unreadable)},
            "seen_in_training": seen_before(segmenter.models, dataset, examples),
            "structures": figures,
            "sources": {
                source: summarise([s for s in scores if s.example.source == source], structures)
                for source in sources
            },
        }
        (staging / METRICS_FILE).write_text(json.dumps(summary, indent=1, allow_nan=False), "utf-8")
        write_rows(staging / PREDICTIONS_FILE, (_row(each, structures) for each in scores))
        write_mask_page(summary, scores, segmenter, staging)
    return summary


def _lesion_mean(figures: dict[str, Any], name: str) -> float | None:
    """Only of all four."""
    values = [figures.get(lesion, {}).get(name, {}).get("value") for lesion in LESIONS]
    return None if None in values else round(fmean(values), 4)


def _row(scored: Score, structures: Sequence[str]) -> dict[str, Cell]:
    def shown(value: float | None) -> float | None:
        return None if value is None or math.isnan(value) else round(value, 4)

    row: dict[str, Cell] = {"path": printable(scored.example.path), "source": scored.example.source}
    for name in structures:
        if name == FOVEA:
            row["fovea_error_dd"] = shown(scored.fovea_error)
            continue
        row[f"{name}_dice"] = shown(scored.overlaps[name].dice) if name in scored.overlaps else None
        if name in LESIONS:
            row[f"{name}_clear"] = scored.clear.get(name)
    return row
