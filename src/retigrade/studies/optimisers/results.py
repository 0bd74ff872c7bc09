"""The comparison of optimisers, as a table, charts and a page."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from retigrade.evaluation.plots import new_axes, save_chart
from retigrade.reports.csv_tables import write_rows
from retigrade.reports.page import TEMPLATES
from retigrade.studies.optimisers.standings import CONVERGED, SUCCESS, Contest
from retigrade.studies.results import RESULT_FILES
from retigrade.tuning.samplers import SAMPLERS


def write_results(contests: Sequence[Contest], about: str, folder: Path) -> dict[str, Any]:
    json_file, table_file, page_file = (folder / name for name in RESULT_FILES)
    summaries = [contest.summary() for contest in contests]
    results = {"study": "optimizers", "about": about, "contests": summaries}
    json_file.write_text(json.dumps(results, indent=1, allow_nan=False), "utf-8")
    write_rows(
        table_file,
        ({"evaluations": each["evaluations"], **row} for each in summaries for row in each["rows"]),
    )
    charts = [
        [_convergence(contest, column, folder) for column in range(len(contest.problems))]
        for contest in contests
    ]
    page = TEMPLATES.get_template("optimisers.html").render(
        results, charts=charts, success=SUCCESS, converged=CONVERGED
    )
    page_file.write_text(page, "utf-8")
    return results


def _convergence(contest: Contest, column: int, folder: Path) -> str:
    budget = contest.values.shape[-1]
    axes = new_axes(contest.problems[column], "Evaluations", "Best so far (median of seeds)")
    for name, curves in zip(contest.optimisers, contest.curves[:, column], strict=True):
        width, colour = 2.6 if name == "cop" else 1.2, f"C{SAMPLERS.index(name)}"
        median = np.median(curves, axis=0)
        axes.plot(np.arange(budget) + 1, median, label=name.upper(), color=colour, linewidth=width)
    if contest.floor == 0:
        axes.set_yscale("log")
    axes.legend(frameon=False, fontsize=8, ncols=2)
    return save_chart(axes, folder, f"convergence-{budget}-{column + 1}")
