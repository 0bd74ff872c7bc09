from typing import Annotated, Any

import typer
from rich.table import Table

from retigrade.cli.shared import Data, Masks, Model, Results, console, counted, interval, read_data
from retigrade.errors import RetigradeError


def evaluate(
    data: Data,
    output: Results,
    model: Model = "default",
    split: Annotated[
        str | None, typer.Option(help="train, val, test or all. By default test, if there is one.")
    ] = None,
    distortions: Annotated[
        bool, typer.Option("--distortions", help="Also score under noise, blur and colour faults.")
    ] = False,
    masks: Masks = False,
) -> None:
    """Score a model against labelled photographs or drawn masks."""
    from retigrade.evaluation.evaluate import evaluate as evaluate_model
    from retigrade.models.manifest import model_folder, read_manifest
    from retigrade.reports.page import REPORT_FILE

    task = None if model == "default" else read_manifest(model_folder(model)).task
    if masks and task not in (None, "masks"):
        raise RetigradeError(f"{model} is a model of {task}, and draws no masks")
    dataset = read_data(data, "masks" if masks else task)
    summary = evaluate_model(
        dataset, output, model=model, split=split, distortions=distortions, console=console
    )
    (_show_masks if summary["task"] == "masks" else _show_classes)(summary)
    if any((seen := summary["seen_in_training"]).values()):
        console.print(
            f"These figures flatter: the model was trained on {seen['train']:,} of these "
            f"photographs, and its thresholds were fitted on {seen['val']:,}.",
            style="bold",
        )
    console.print(f"Report: {output / REPORT_FILE}")


def _show_classes(summary: dict[str, Any]) -> None:
    console.print(f"{summary['n']:,} of {counted(summary['photographs'], 'photograph')} graded")
    for name in ("accuracy", "kappa", "qwk"):
        console.print(f"{name}: {interval(summary['graded']['all'].get(name))}")


def _show_masks(summary: dict[str, Any]) -> None:
    console.print(counted(summary["n"], "photograph"))
    table = Table("structure", "Dice", "average precision", box=None, pad_edge=False)
    notes = []
    for name, figures in summary["structures"].items():
        if "dice" in figures:
            table.add_row(name, interval(figures["dice"]), interval(figures["ap"]))
        if clear := figures.get("share_clear"):
            notes.append(f"Healthy eyes with no {name}: {interval(clear)}")
        if near := figures.get("share_within_half_disc"):
            notes.append(f"Fovea within half a disc diameter: {interval(near)}")
    if summary["lesion_mean_ap"] is not None:
        table.add_row("mean of the lesions", "", f"{summary['lesion_mean_ap']:.3f}")
    for part in [table] * bool(table.rows) + notes:
        console.print(part)
