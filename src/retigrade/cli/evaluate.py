from typing import Annotated

import typer

from retigrade.cli.shared import Data, Model, Results, console, counted, interval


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
) -> None:
    """Score a model against labelled photographs."""
    from retigrade.datasets.dataset import load_dataset
    from retigrade.evaluation.evaluate import evaluate as evaluate_model
    from retigrade.reports.page import REPORT_FILE

    dataset = load_dataset(data, console)
    summary = evaluate_model(
        dataset, output, model=model, split=split, distortions=distortions, console=console
    )
    console.print(f"{summary['n']:,} of {counted(summary['photographs'], 'photograph')} graded")
    for name in ("accuracy", "kappa", "qwk"):
        console.print(f"{name}: {interval(summary['graded']['all'].get(name))}")
    if any((seen := summary["seen_in_training"]).values()):
        console.print(
            f"These figures flatter: the model was trained on {seen['train']:,} of these "
            f"photographs, and its thresholds were fitted on {seen['val']:,}.",
            style="bold",
        )
    console.print(f"Report: {output / REPORT_FILE}")
