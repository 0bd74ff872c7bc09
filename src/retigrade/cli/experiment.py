from typing import Annotated

import typer
from rich.table import Table

from retigrade.cli.shared import Budget, Data, Overrides, Results, console, interval


def experiment(
    name: Annotated[
        str,
        typer.Argument(
            help="methods, robustness, backbones, heads, mafnet-losses, refined-ablation, "
            "mafnet-ablation or vcanet-ablation."
        ),
    ],
    data: Data,
    output: Results,
    seeds: Annotated[int, typer.Option(min=1, help="How many times each arm is trained.")] = 3,
    paper: Annotated[
        bool, typer.Option("--paper", help="Use the paper-size recipes, which need a GPU.")
    ] = False,
    time: Budget = None,
    overrides: Overrides = None,
) -> None:
    """Run a study of the published methods. After a kill, the same command goes on."""
    from retigrade.datasets.dataset import load_dataset
    from retigrade.reports.page import REPORT_FILE
    from retigrade.studies.catalogue import plan_study
    from retigrade.studies.experiment import run_study

    study = plan_study(name, paper=paper, overrides=overrides or ())
    dataset = load_dataset(data, console)
    results = run_study(study, dataset, output, seeds=seeds, seconds=time, console=console)
    table = Table("arm", f"{results['split']} QWK", "gain", "over", box=None, pad_edge=False)
    for arm in results["arms"]:
        figures = (interval(arm["figures"].get(name)) for name in ("qwk", "qwk_gain"))
        table.add_row(arm["arm"], *figures, arm["against"])
    console.print(table)
    console.print(f"Report: {output / REPORT_FILE}")
