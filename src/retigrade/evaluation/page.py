"""The evaluation's `report.html`: the figures, the charts, and the worst mistakes."""

from pathlib import Path
from typing import Any

import numpy as np

from retigrade.evaluation.plots import draw_charts, save_chart
from retigrade.evaluation.scorecard import Scorecard
from retigrade.photos.crop import read_crop
from retigrade.photos.discovery import REPORT_PICTURES
from retigrade.reports.page import REPORT_FILE, TEMPLATES
from retigrade.reports.pictures import save_picture
from retigrade.screening.files import printable

_MISTAKES_SHOWN = 12
_PICTURE_SIZE = 512


def write_evaluation_page(summary: dict[str, Any], card: Scorecard, folder: Path) -> None:
    charts = {name: save_chart(axes, folder, name) for name, axes in draw_charts(card).items()}
    mistakes = []
    for rank, (index, caption) in enumerate(_worst_mistakes(card)):
        answer = card.answers[index]
        pixels = read_crop(answer.example.path, _PICTURE_SIZE).pixels
        picture = save_picture(folder, f"{REPORT_PICTURES}/mistake-{rank + 1}.jpg", pixels)
        name = printable(Path(answer.example.path.name))
        mistakes.append({"picture": picture, "caption": caption, "name": name, "answer": answer})
    page = TEMPLATES.get_template("evaluation.html").render(
        summary, summary=summary, charts=charts, mistakes=mistakes
    )
    (folder / REPORT_FILE).write_text(page, "utf-8")


def _worst_mistakes(card: Scorecard) -> list[tuple[int, str]]:
    """Missed disease comes first, since it costs the most."""
    if card.is_grading:
        gaps = card.truth - card.predicted
        badness = np.abs(gaps) + 0.5 * (gaps > 0) + 4 * (card.referable & ~card.referred)
        captions = [
            f"Labelled {truth}, graded {predicted}"
            for truth, predicted in zip(card.truth, card.predicted, strict=True)
        ]
    else:
        misses = (card.has & ~card.called) * (1 - card.probabilities)
        badness = misses.max(axis=1)
        captions = [f"Missed {card.class_names[index]}" for index in misses.argmax(axis=1)]
    worst = np.argsort(-badness, kind="stable")[:_MISTAKES_SHOWN]
    return [(int(index), captions[index]) for index in worst if badness[index] > 0]
