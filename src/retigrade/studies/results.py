"""A study's results, as a table, charts and a page."""

import json
from pathlib import Path
from typing import Any

from retigrade.evaluation.plots import new_axes, save_chart
from retigrade.reports.columns import Cell
from retigrade.reports.csv_tables import write_rows
from retigrade.reports.page import REPORT_FILE, TEMPLATES

RESULT_FILES = ("results.json", "results.csv", REPORT_FILE)


def write_results(results: dict[str, Any], folder: Path) -> None:
    json_file, table_file, page_file = (folder / name for name in RESULT_FILES)
    json_file.write_text(json.dumps(results, indent=1, allow_nan=False), "utf-8")
    rows = [_flat(arm) for arm in results["arms"]]
    header = dict.fromkeys(column for row in rows for column in row)
    write_rows(table_file, (header | row for row in rows))
    titles = {"qwk": "QWK", "qwk_gain": "Gain in QWK over its baseline"}
    titles |= {
        f"qwk_under_{name}_gain": f"Gain in QWK under {name}" for name in results["distortions"]
    }
    charts = [_forest(results["arms"], name, title, folder) for name, title in titles.items()]
    page = TEMPLATES.get_template("study.html").render(results, charts=charts)
    page_file.write_text(page, "utf-8")


def _flat(arm: dict[str, Any]) -> dict[str, Cell]:
    row = {key: value for key, value in arm.items() if not isinstance(value, dict | list)}
    for name, estimate in arm["figures"].items():
        row |= {
            name: estimate["value"],
            f"{name}_low": estimate["low"],
            f"{name}_high": estimate["high"],
        }
    return row


def _forest(arms: list[dict[str, Any]], figure: str, title: str, folder: Path) -> str:
    shown = [arm for arm in arms if arm["figures"].get(figure, {}).get("value") is not None]
    axes = new_axes(title, "with its 95 % interval", "", size=(4.6, 1.3 + 0.32 * len(arms)))
    for place, arm in enumerate(shown):
        estimate = arm["figures"][figure]
        axes.plot([estimate["low"], estimate["high"]], [place, place], color="C0")
        axes.plot(estimate["value"], place, "o", color="C0")
    axes.set_yticks(range(len(shown)), [arm["arm"] for arm in shown])
    axes.set_ylim(len(shown) - 0.5, -0.6)
    if figure.endswith("_gain"):
        axes.axvline(0, color="grey", linestyle=":")
    return save_chart(axes, folder, figure)
