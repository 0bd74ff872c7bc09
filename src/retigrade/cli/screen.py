from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from retigrade.cli.shared import (
    Cores,
    Model,
    Photographs,
    Policy,
    Results,
    by_status,
    console,
    counted,
    listed,
    resumable,
)


def screen(
    paths: Photographs,
    output: Results,
    model: Model = "default",
    policy: Policy = "ico-high",
    patients: Annotated[
        Path | None, typer.Option(help="A table of path, patient, eye, visit and absent.")
    ] = None,
    name_pattern: Annotated[
        str | None, typer.Option(help="How paths hold identity, such as '{patient}/{eye}*'.")
    ] = None,
    evidence: Annotated[
        Literal["none", "referred", "all"],
        typer.Option(help="Which photographs get outlines and a heat map. With none, no pictures."),
    ] = "referred",
    formats: Annotated[
        list[str] | None, typer.Option("--format", help="Also write: xlsx, pdf, fhir, dicom.")
    ] = None,
    cores: Cores = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None,
) -> None:
    """Grade photographs, and say who needs a specialist and what to retake."""
    with resumable("retigrade.jobs.screen_file"):
        from retigrade.jobs.screen import screen_to_folder
        from retigrade.reports import NOTICE
        from retigrade.reports.page import REPORT_FILE
        from retigrade.screening.cases import DECISIONS
        from retigrade.screening.roster import Roster
        from retigrade.screening.screener import Screener

        roster = Roster(paths, patients, name_pattern)
        screening = screen_to_folder(
            Screener(model, policy),
            roster,
            output,
            evidence=evidence,
            formats=listed(formats),
            cores=cores,
            scheduler=scheduler,
            console=console,
        )

    statuses: Counter[str] = Counter(finding.status for finding in screening.findings)
    decisions = Counter(case.decision for case in screening.cases)
    by_decision = ", ".join(f"{decisions[decision]:,} {decision}" for decision in DECISIONS)
    console.print(f"{counted(len(screening.findings), 'photograph')}: {by_status(statuses)}")
    console.print(f"{counted(len(screening.cases), 'case')}: {by_decision}", style="bold")
    if unnamed := sum(finding.patient == finding.path for finding in screening.findings):
        console.print(
            f"No patient is known for {counted(unnamed, 'photograph')}: "
            "use --patients or --name-pattern to join a patient's eyes."
        )
    if screening.not_found:
        console.print(
            f"Not found, so not screened: {counted(len(screening.not_found), 'photograph')} "
            f"listed in {patients}, such as {screening.not_found[0]}"
        )
    console.print(f"Report: {output / REPORT_FILE}")
    console.print(f"Model {screening.model}. {NOTICE}", style="dim")
