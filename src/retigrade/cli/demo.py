from pathlib import Path

import typer

from retigrade.cli.shared import Results, console


def demo(output: Results = Path("retigrade-demo")) -> None:
    """Screen a sample photograph and a blurred copy, to check the install."""
    from retigrade.jobs.demo import run_demo
    from retigrade.reports.page import REPORT_FILE

    checks = run_demo(output)
    for check in checks:
        verdict = "as expected" if check.found == check.expected else f"EXPECTED {check.expected}"
        console.print(f"{check.subject}: {check.found} ({verdict})")
    console.print(f"Report: {output / REPORT_FILE}")
    if any(check.found != check.expected for check in checks):
        console.print("The results are not the expected ones. Do not use this install.")
        raise typer.Exit(1)
    console.print("All results are the expected ones.")
