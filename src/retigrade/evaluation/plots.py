"""The evaluation page's charts."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve, roc_curve

from retigrade.evaluation import metrics
from retigrade.evaluation.scorecard import Scorecard
from retigrade.photos.discovery import REPORT_PICTURES

_MOST_CURVES = 8


def new_axes(title: str, across: str, up: str, size: tuple[float, float] = (4.6, 4.4)) -> Axes:
    axes = Figure(size, layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.set_title(title, loc="left", fontweight="bold")
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def literal(text: str) -> str:
    """Matplotlib would read what lies between two dollar signs as a formula."""
    return text.replace("$", r"\$")


def save_chart(axes: Axes, folder: Path, name: str) -> str:
    """Gives the chart's address, relative to the report in `folder`."""
    address = f"{REPORT_PICTURES}/{name}.png"
    (folder / REPORT_PICTURES).mkdir(exist_ok=True)
    save_figure(axes, folder / address)
    return address


def save_figure(axes: Axes, path: Path) -> None:
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(path, dpi=130)


def draw_charts(card: Scorecard) -> dict[str, Axes]:
    charts = _curves(card)
    if card.is_grading:
        return {"confusion": _confusion(card), **charts, "calibration": _reliability(card)}
    return charts


def _confusion(card: Scorecard) -> Axes:
    ones = metrics.once_each(len(card.truth))
    counts = metrics.confusion_matrices(card.truth, card.predicted, ones)[0]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes = new_axes("Confusion matrix", "Model's grade", "Labelled grade")
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        if counts[row, column]:
            text, colour = f"{counts[row, column]:.0f}\n{share:.0%}", "w" if share > 0.55 else "k"
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
    return axes


def _curves(card: Scorecard) -> dict[str, Axes]:
    commonest = np.sort(np.argsort(-card.has.sum(axis=0))[:_MOST_CURVES])
    curves = [(card.class_names[i], card.has[:, i], card.probabilities[:, i]) for i in commonest]
    if card.is_grading:
        curves.append(("referable", card.referable, card.p_referable))
    roc = new_axes("ROC curves", "False positive rate", "Sensitivity")
    precision = new_axes("Precision-recall curves", "Sensitivity", "Precision")
    for name, truth, probability in curves:
        if truth.any() and not truth.all():
            label, colour = literal(name[:30]), "k" if name == "referable" else None
            roc.plot(*roc_curve(truth, probability)[:2], label=label, color=colour)
            precisions, recalls, _ = precision_recall_curve(truth, probability)
            precision.step(recalls, precisions, where="post", color=colour)
    if roc.lines:
        roc.legend(frameon=False, fontsize=8, loc="lower right")
    precision.set_ylim(0, 1.03)
    return {"roc": roc, "precision-recall": precision}


def _reliability(card: Scorecard) -> Axes:
    axes = new_axes("Calibration", "Probability of referable disease", "Share that is referable")
    observed, claimed = calibration_curve(
        card.referable, card.p_referable, pos_label=True, n_bins=metrics.CALIBRATION_BINS
    )
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.plot(claimed, observed, "o-", color="k")
    return axes
