"""Score a model on a data set, and write the figures, the predictions and a page."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from rich.console import Console

from retigrade.datasets.dataset import DataSet
from retigrade.datasets.example import Example
from retigrade.errors import RetigradeError
from retigrade.evaluation.answers import Answer, Examiner
from retigrade.evaluation.intervals import bootstrap
from retigrade.evaluation.masks.evaluate import evaluate_masks
from retigrade.evaluation.page import write_evaluation_page
from retigrade.evaluation.scorecard import Scorecard
from retigrade.evaluation.selection import METRICS_FILE, PREDICTIONS_FILE, in_split, seen_before
from retigrade.jobs.progress import tallied
from retigrade.models.manifest import Manifest
from retigrade.parallel import map_in_order
from retigrade.photos.distortions import DISTORTIONS
from retigrade.reports.columns import Cell
from retigrade.reports.csv_tables import write_rows
from retigrade.reports.output_folder import replacing_results
from retigrade.reports.page import REPORT_FILE
from retigrade.screening.files import printable


def evaluate(
    dataset: DataSet,
    folder: Path,
    *,
    model: str | Path = "default",
    split: str | None = None,
    distortions: bool = False,
    console: Console | None = None,
) -> dict[str, Any]:
    """Score the test split where there is one, else everything; give what `metrics.json` holds."""
    if dataset.task == "masks":
        if distortions:
            raise RetigradeError("distortions are for grades and findings, not for masks")
        return evaluate_masks(dataset, folder, model=model, split=split, console=console)
    examiner = Examiner(model)
    manifest = examiner.model.manifest
    split, listed = in_split(dataset, split)
    examples = _scorable(listed, split, manifest)
    names = tuple(DISTORTIONS) if distortions else ()

    with replacing_results(folder, (METRICS_FILE, PREDICTIONS_FILE, REPORT_FILE)) as staging:
        answering = map_in_order(lambda example: examiner.answer(example, names), examples)
        answers = list(tallied(answering, "Evaluating", len(examples), console))
        graded, gate_off = (_by_source(answers, manifest, gate=gate) for gate in (True, False))
        summary = {
            "n": graded["all"]["n"],
            **{k: graded["all"].get(k, {}).get("value") for k in ("accuracy", "kappa", "qwk")},
            "model": manifest.title,
            "task": manifest.task,
            "borrowed": examiner.screener.borrowed if examiner.screener else "",
            "split": split,
            "photographs": len(answers),
            "share_ungraded": _share_ungraded(answers),
            "statuses": Counter(answer.finding.status for answer in answers),
            "left_out": {"missing": len(dataset.missing), "unreadable": len(dataset.unreadable)},
            "seen_in_training": seen_before({model: manifest}, dataset, examples),
            "seconds_per_photograph": round(fmean(answer.seconds for answer in answers), 4),
            "youden_thresholds": manifest.youden_thresholds,
            "graded": graded,
            "gate_off": gate_off,
            "distortions": {name: _under_distortion(answers, name, manifest) for name in names},
        }
        (staging / METRICS_FILE).write_text(json.dumps(summary, indent=1, allow_nan=False), "utf-8")
        write_rows(staging / PREDICTIONS_FILE, _prediction_rows(answers, manifest))
        write_evaluation_page(summary, Scorecard(answers, manifest, gate=False), staging)
    return summary


def _scorable(listed: Sequence[Example], split: str, manifest: Manifest) -> list[Example]:
    """The split's examples that have the labels which this model is scored against."""
    if manifest.task == "masks":
        raise RetigradeError(f"the model {manifest.title} draws masks, and this data has none")
    if manifest.task == "grading":
        if examples := [example for example in listed if example.grade is not None]:
            return examples
        raise RetigradeError(f"no photograph in the split {split!r} has a grade")
    examples = [example for example in listed if example.findings is not None]
    if any(name in (e.findings or ()) for e in examples for name in manifest.class_names):
        return examples
    raise RetigradeError(f"no photograph in the split {split!r} has a finding that the model knows")


def _by_source(answers: Sequence[Answer], manifest: Manifest, *, gate: bool) -> dict[str, Any]:
    def summarise(part: Sequence[Answer]) -> dict[str, Any]:
        summary = Scorecard(part, manifest, gate=gate).summary()
        return {**summary, "share_ungraded": _share_ungraded(part)}

    sources = sorted({answer.example.source for answer in answers} - {""})
    parts = {source: [a for a in answers if a.example.source == source] for source in sources}
    return {"all": summarise(answers), "sources": {s: summarise(p) for s, p in parts.items()}}


def _under_distortion(answers: Sequence[Answer], name: str, manifest: Manifest) -> dict[str, Any]:
    """With the gate off, and with its refusals apart."""
    changed = [answer.distorted[name] for answer in answers]
    clean, card = (Scorecard(part, manifest, gate=False) for part in (answers, changed))

    def measure(weights: Any) -> dict[str, Any]:
        figures = card.headline(weights)
        return {**figures, "qwk_change": figures["qwk"] - clean.headline(weights)["qwk"]}

    return {**bootstrap(measure, card.patients), "share_ungraded": _share_ungraded(changed)}


def _share_ungraded(answers: Sequence[Answer]) -> float:
    return round(fmean(not answer.graded for answer in answers), 4)


def _prediction_rows(answers: Sequence[Answer], manifest: Manifest) -> Iterator[dict[str, Cell]]:
    """A refused photograph has its gate-off answer here, beside its status."""
    for answer in answers:
        example, own = answer.example, answer.prediction
        row: dict[str, Cell] = {
            "path": printable(example.path),
            "source": example.source,
            "patient": example.patient,
            "eye": example.eye,
            "status": answer.finding.status,
            "reason": answer.finding.reason,
        }
        if own:
            row |= {
                "true_grade": example.grade,
                "grade": own.grade,
                "score": round(own.score, 4),
                "true_referable": answer.referable,
                "p_referable": round(own.p_referable, 4),
            }
        else:
            row["true_findings"] = ";".join(sorted(example.findings or ()))
        probabilities = zip(
            manifest.class_names, answer.probabilities.round(4).tolist(), strict=True
        )
        yield row | {f"p_{name}": probability for name, probability in probabilities}
