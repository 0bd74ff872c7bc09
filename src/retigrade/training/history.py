"""A run's validation checks, as a table and as curves."""

import csv
import io
from collections.abc import Sequence

from matplotlib.figure import Figure

HISTORY_FILE = "history.csv"
CURVES_FILE = "curves.png"

Check = dict[str, float]

_PANELS = {"_loss": "Loss", "_weight": "Loss weight", "_activity": "Change over input"}
"""By the ending of the columns that each shows."""


def history_files(history: Sequence[Check]) -> dict[str, bytes]:
    table, picture = io.StringIO(), io.BytesIO()
    writer = csv.DictWriter(table, list(history[-1]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(history)
    draw_curves(history).savefig(picture, format="png", dpi=120)
    return {HISTORY_FILE: table.getvalue().encode(), CURVES_FILE: picture.getvalue()}


def draw_curves(history: Sequence[Check]) -> Figure:
    endings = [ending for ending in _PANELS if any(key.endswith(ending) for key in history[0])]
    figure = Figure(figsize=(4.5 * len(endings), 3.5), layout="constrained")
    steps = [check["step"] for check in history]
    for column, ending in enumerate(endings, start=1):
        axes = figure.add_subplot(1, len(endings), column)
        for key in history[0]:
            if key.endswith(ending):
                values = [check[key] for check in history]
                axes.plot(steps, values, marker=".", label=key.removesuffix(ending))
        axes.set(xlabel="Step", ylabel=_PANELS[ending])
        axes.legend()
    return figure
