from pathlib import Path
from typing import Annotated

import typer

from retigrade.cli.inspect import describe
from retigrade.cli.shared import Data, Overrides, console, duration_option, read_data


def train(
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    recipe: Annotated[str, typer.Option(help="A built-in recipe or a TOML file.")] = "grader",
    start_from: Annotated[
        str | None, typer.Option("--from", help="Fine-tune this model folder, or 'default'.")
    ] = None,
    paste: Annotated[
        Path | None,
        typer.Option(help="Masks whose lesions are pasted into healthy eyes."),
    ] = None,
    time: Annotated[
        float | None, duration_option("--time", about="Fit training into this time.")
    ] = None,
    processes: Annotated[
        int | None, typer.Option(help="Train on this many processes, or GPUs, at once.")
    ] = None,
    overrides: Overrides = None,
) -> None:
    """Train a model. After a kill, the same command goes on where it stopped."""
    from retigrade.training.recipe import load_recipe
    from retigrade.training.train import train as train_model

    shared = [] if processes is None else [f"processes={processes}"]
    chosen = load_recipe(recipe, [*(overrides or ()), *shared])
    dataset = read_data(data, chosen.task)
    describe(dataset)
    lesions = read_data(paste, "masks") if paste else None
    manifest = train_model(
        dataset,
        chosen,
        output,
        seconds=time,
        start_from=start_from,
        lesions=lesions,
        console=console,
    )
    for part, figures in manifest.figures.items():
        measured = ", ".join(
            f"{name} {value:.3f}" for name, value in figures.items() if name != "n"
        )
        console.print(f"Validation, {part} ({figures['n']:.0f}): {measured}")
    console.print(f"Model: {output}")
