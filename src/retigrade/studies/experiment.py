"""Run a study over seeds. The same call goes on from where a killed one stopped."""

from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from rich.console import Console

from retigrade.datasets.dataset import DataSet
from retigrade.datasets.example import Split
from retigrade.errors import RetigradeError
from retigrade.photos.distortions import DISTORTIONS
from retigrade.reports.output_folder import replacing_results
from retigrade.studies.catalogue import Arm, Study
from retigrade.studies.comparison import Comparison
from retigrade.studies.cost import measure_cost
from retigrade.studies.results import RESULT_FILES, write_results
from retigrade.studies.runs import CLEAN, Run, run_folder, scored, trained


def run_study(
    study: Study,
    dataset: DataSet,
    folder: Path,
    *,
    seeds: int = 3,
    seconds: float | None = None,
    console: Console | None = None,
) -> dict[str, Any]:
    """Arms are scored on the test split or, if there is none, on validation data."""
    console = console or Console(quiet=True)
    split: Split = "test" if any(e.grade is not None for e in dataset.split("test")) else "val"
    examples = [example for example in dataset.split(split) if example.grade is not None]
    if not examples:
        raise RetigradeError("a study needs graded photographs to score")
    distortions = list(DISTORTIONS) if study.distortions else []

    with replacing_results(folder, RESULT_FILES) as staging:
        runs: dict[str, list[Run]] = {arm.name: [] for arm in study.arms}
        for seed in range(seeds):
            for arm in study.arms:
                console.print(f"{arm.name}, seed {seed}", style="bold")
                place = run_folder(folder / "runs", arm, seed, seconds, dataset)
                grader = trained(place, arm, seed, seconds, dataset, console)
                scores = {c: scored(grader, examples, c, console) for c in (CLEAN, *distortions)}
                runs[arm.name].append(Run(grader, scores))
        comparison = Comparison(examples)
        results = {
            "study": study.name,
            "question": study.question,
            "split": split,
            "photographs": len(examples),
            "seeds": seeds,
            "sources": list(comparison.sources),
            "distortions": distortions,
            "arms": [_summarise(arm, runs, comparison) for arm in study.arms],
            "friedman": comparison.friedman(runs),
        }
        write_results(results, staging)
    return results


def _summarise(arm: Arm, runs: dict[str, list[Run]], comparison: Comparison) -> dict[str, Any]:
    own = runs[arm.name]
    manifests = [run.grader.manifest for run in own]
    spread = float(np.std(comparison.qwk_by_seed(own), ddof=1)) if len(own) > 1 else np.nan
    return {
        "arm": arm.name,
        "against": arm.against,
        "steps": round(fmean(manifest.training.steps for manifest in manifests)),
        "validation_qwk": round(fmean(manifest.figures["all"]["qwk"] for manifest in manifests), 4),
        "qwk_spread_over_seeds": round(spread, 4) if np.isfinite(spread) else None,
        **measure_cost(own[0].grader),
        "models": [f"runs/{run.grader.folder.name}" for run in own],
        "figures": comparison.figures(own, runs.get(arm.against, [])),
    }
