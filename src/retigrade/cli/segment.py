from typing import Annotated

import typer

from retigrade.cli.shared import (
    Cores,
    Photographs,
    Results,
    by_status,
    console,
    counted,
    listed,
    resumable,
)


def segment(
    paths: Photographs,
    output: Results,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="vessels, microaneurysms, haemorrhages, hard_exudates, soft_exudates, "
            "optic_disc or fovea; or lesions, for all four.",
        ),
    ] = None,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Write 0 to 255 in place of 0 or 255.")
    ] = False,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", help="A model folder, to take over its own structures."),
    ] = None,
    cores: Cores = None,
) -> None:
    """Outline lesions, vessels and the optic disc, and measure them."""
    with resumable("retigrade.jobs.segment_file"):
        from retigrade.jobs.segment import MEASUREMENTS_FILE, segment_to_folder
        from retigrade.reports import NOTICE
        from retigrade.segmentation.segmenter import Segmenter

        segmenter = Segmenter(*models or (), only=listed(only))
        statuses = segment_to_folder(
            segmenter, paths, output, probabilities=probabilities, cores=cores, console=console
        )
    console.print(f"{counted(statuses.total(), 'photograph')}: {by_status(statuses)}")
    console.print(f"Masks and measurements: {output / MEASUREMENTS_FILE}")
    console.print(f"Models {segmenter.title}. {NOTICE}", style="dim")
