from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from retigrade.cli.shared import Overrides, Results, console, duration_option, interval, read_data
from retigrade.errors import RetigradeError


def experiment(
    name: Annotated[
        str,
        typer.Argument(
            help="methods, robustness, backbones, heads, mafnet-losses, refined-ablation, "
            "mafnet-ablation, vcanet-ablation or optimizers."
        ),
    ],
    output: Results,
    data: Annotated[
        Path | None,
        typer.Argument(help="Labelled photographs. optimizers needs them only with --recipe."),
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(min=1, help="Runs of each arm.", show_default="3, or 30 on test functions"),
    ] = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="Use the paper-size recipes, which need a GPU.")
    ] = False,
    time: Annotated[
        float | None,
        duration_option("--time", "--trial-time", about="Fit each run or trial into this time."),
    ] = None,
    recipe: Annotated[
        str | None, typer.Option(help="For optimizers: tune this recipe, not test functions.")
    ] = None,
    trials: Annotated[
        int | None, typer.Option(min=1, help="For optimizers: the evaluations in each search.")
    ] = None,
    overrides: Overrides = None,
) -> None:
    """Run a study of the published methods. After a kill, the same command goes on."""
    from retigrade.reports.page import REPORT_FILE

    if name == "optimizers" and recipe is None:
        from retigrade.studies.optimisers import compare_on_functions

        if data or paper or time or overrides:
            console.print("Without --recipe this runs on test functions, and trains nothing.")
        _show_optimisers(compare_on_functions(output, seeds or 30, trials, console))
    elif data is None:
        raise RetigradeError(f"the study {name} needs DATA")
    elif recipe is not None and name == "optimizers":
        from retigrade.studies.optimisers import compare_on_recipe
        from retigrade.training.recipe import load_recipe
        from retigrade.tuning.search import Limits, Search
        from retigrade.tuning.trials import TrialBudget

        chosen = load_recipe(recipe, overrides or ())
        dataset = read_data(data, chosen.task)
        budget, limits = TrialBudget(time or TrialBudget.seconds), Limits(trials or Limits.trials)
        search = Search(dataset, chosen, budget=budget, limits=limits)
        _show_optimisers(compare_on_recipe(search, output, seeds or 3, console))
    elif recipe or trials:
        raise RetigradeError("--recipe and --trials are only for the study optimizers")
    else:
        from retigrade.studies.catalogue import plan_study
        from retigrade.studies.experiment import run_study

        study = plan_study(name, paper=paper, overrides=overrides or ())
        dataset = read_data(data)
        _show_arms(
            run_study(study, dataset, output, seeds=seeds or 3, seconds=time, console=console)
        )
    console.print(f"Report: {output / REPORT_FILE}")


def _show_arms(results: dict[str, Any]) -> None:
    table = Table("arm", f"{results['split']} QWK", "gain", "over", box=None, pad_edge=False)
    for arm in results["arms"]:
        figures = (interval(arm["figures"].get(name)) for name in ("qwk", "qwk_gain"))
        table.add_row(arm["arm"], *figures, arm["against"])
    console.print(table)


def _show_optimisers(results: dict[str, Any]) -> None:
    for contest in results["contests"]:
        console.print(f"{contest['evaluations']:,} evaluations", style="bold")
        table = Table("optimiser", "mean rank", "success", "COP wins", box=None, pad_edge=False)
        for row in contest["standings"]:
            wins = "" if row["cop_wins"] is None else f"{row['cop_wins']:.0%}"
            table.add_row(
                row["optimiser"], f"{row['mean_rank']:.1f}", f"{row['success_rate']:.0%}", wins
            )
        console.print(table)
