from typing import Annotated

import typer

from retigrade.cli.shared import Data, Overrides, Results, console, duration_option, read_data


def tune(
    data: Data,
    output: Results,
    recipe: Annotated[str, typer.Option(help="A built-in recipe or a TOML file.")] = "grader",
    optimizer: Annotated[
        str, typer.Option(help="cop, ooa, pso, woa, mfo, hho, tpe or random.")
    ] = "cop",
    population: Annotated[int, typer.Option(min=2, max=1000, help="The optimiser's members.")] = 6,
    trials: Annotated[int, typer.Option(min=1, help="Stop at this many trials.")] = 60,
    trial_time: Annotated[
        float | None,
        duration_option("--trial-time", about="Train each trial for this long.", default="2m"),
    ] = None,
    trial_steps: Annotated[
        int | None, typer.Option(min=1, help="Or for this many steps, if they are sooner done.")
    ] = None,
    time: Annotated[float | None, duration_option("--time", about="Stop within this time.")] = None,
    patience: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many trials without a gain.")
    ] = None,
    target: Annotated[float | None, typer.Option(help="Stop at a value this low.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="For the optimiser.")] = 0,
    storage: Annotated[
        str | None, typer.Option(metavar="URL", help="A database, for workers on many machines.")
    ] = None,
    overrides: Overrides = None,
) -> None:
    """Search for a better recipe. The same command resumes a search, or adds a worker to it."""
    from retigrade.training.recipe import load_recipe
    from retigrade.tuning.results import BEST_FILE, best_of
    from retigrade.tuning.search import Limits, Search
    from retigrade.tuning.trials import TrialBudget

    chosen = load_recipe(recipe, overrides or ())
    dataset = read_data(data, chosen.task)
    budget = TrialBudget(trial_time or TrialBudget.seconds, trial_steps)
    limits = Limits(trials, time, patience, target)
    search = Search(dataset, chosen, optimizer.lower(), population, seed, budget, limits)
    results = search.run(output, storage=storage, console=console)
    if best := best_of(results):
        untuned = f" (untuned: {results[0].value:.4f})" if results[0].trial == 1 else ""
        console.print(f"Best of {len(results)}: trial {best.trial}, {best.value:.4f}{untuned}")
        for key, value in best.settings.items():
            console.print(f"  {key} = {f'{value:.3g}' if isinstance(value, float) else value}")
    console.print(f"Recipe: {output / BEST_FILE}")
