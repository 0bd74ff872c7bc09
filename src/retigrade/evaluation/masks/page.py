"""The mask evaluation's `report.html`: the figures, the curves, and each structure's worst case."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from retigrade.evaluation.masks import pixels
from retigrade.evaluation.masks.scoring import Score, drawn_mask
from retigrade.evaluation.plots import new_axes, save_chart
from retigrade.photos.crop import crops_of
from retigrade.photos.discovery import REPORT_PICTURES
from retigrade.photos.masks import into_crop
from retigrade.reports.page import REPORT_FILE, TEMPLATES
from retigrade.reports.pictures import save_picture
from retigrade.screening.files import printable
from retigrade.segmentation.segmenter import Segmenter

_PICTURE_SIZE = 1024
_FOUND, _MISSED, _FALSE = (255, 255, 255), (0, 229, 255), (255, 77, 240)


def write_mask_page(
    summary: dict[str, Any], scores: Sequence[Score], segmenter: Segmenter, folder: Path
) -> None:
    axes = new_axes("Precision-recall curves", "Sensitivity", "Precision", size=(6.4, 4.4))
    worst = []
    for name in summary["structures"]:
        drawn = [each for each in scores if name in each.overlaps]
        if any(each.overlaps[name].histograms[1].any() for each in drawn):
            pooled = np.sum([each.overlaps[name].histograms for each in drawn], axis=0)
            axes.plot(*pixels.precision_recall(pooled)[::-1], label=name.replace("_", " "))
            worst.append(_worst(drawn, name, segmenter, folder))
    chart = None
    if worst:
        axes.set(xlim=(0, 1), ylim=(0, 1.03))
        axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
        chart = save_chart(axes, folder, "precision-recall")
    page = TEMPLATES.get_template("masks.html").render(summary, chart=chart, worst=worst)
    (folder / REPORT_FILE).write_text(page, "utf-8")


def _worst(
    scores: Sequence[Score], name: str, segmenter: Segmenter, folder: Path
) -> dict[str, Any]:
    """The photograph with the most wrong pixels, as a share of its own."""
    scored = max(
        scores,
        key=lambda s: s.overlaps[name].confusion[1:3].sum() / s.overlaps[name].confusion.sum(),
    )
    crops = crops_of(scored.example.path)
    structure, crop = segmenter.examine(crops, [name]).maps[name], crops(_PICTURE_SIZE)
    drawn, called = (
        into_crop(m, crop) > 127 for m in (drawn_mask(scored.example, structure), structure.mask)
    )
    picture = (crop.pixels * 0.75).astype(np.uint8)
    for part, colour in ((drawn, _MISSED), (called, _FALSE), (drawn & called, _FOUND)):
        picture[part] = colour
    return {
        "structure": name,
        "picture": save_picture(folder, f"{REPORT_PICTURES}/worst-{name}.jpg", picture),
        "name": printable(Path(scored.example.path.name)),
        "dice": scored.overlaps[name].dice,
    }
