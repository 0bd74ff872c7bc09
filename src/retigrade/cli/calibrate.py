from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from retigrade.cli.shared import Data, Model, console, counted, read_data


def calibrate(
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    model: Model = "default",
) -> None:
    """Refit a grader's cut points and probabilities to your own labelled photographs."""
    from retigrade.evaluation.calibrate import calibrate as refit

    done = refit(read_data(data, "grading"), output, model=model, console=console)
    console.print(f"Fitted to {counted(int(done.after['n']), 'photograph')}. On those same ones:")
    table = Table("", "before", "after", box=None, pad_edge=False)
    for name in ("qwk", "sensitivity", "specificity"):
        table.add_row(name, f"{done.before[name]:.3f}", f"{done.after[name]:.3f}")
    console.print(table)
    if done.trained_on:
        console.print(
            f"The model was trained on {done.trained_on:,} of them, which makes the fit too sure.",
            style="bold",
        )
    console.print(f"Grades 1 to 4 begin at {', '.join(f'{cut:.2f}' for cut in done.cut_points)}.")
    console.print(f"Model: {output}")
