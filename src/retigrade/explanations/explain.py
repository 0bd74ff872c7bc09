"""Write a page of explanations for a few photographs."""

import re
from pathlib import Path

from rich.console import Console

from retigrade.errors import NotFundusError, RetigradeError, UnreadableError
from retigrade.explanations.panels import draw_panels
from retigrade.jobs.progress import tallied
from retigrade.photos.discovery import REPORT_PICTURES
from retigrade.reports.output_folder import replacing_results
from retigrade.reports.page import REPORT_FILE, TEMPLATES
from retigrade.reports.pictures import save_picture
from retigrade.screening.files import Paths, gather_files
from retigrade.training.model_folder import load_network

MAX_PHOTOGRAPHS = 1000


def explain(
    paths: Paths, folder: Path, *, model: str | Path = "default", console: Console | None = None
) -> None:
    files = gather_files(paths)
    if len(files) > MAX_PHOTOGRAPHS:
        raise RetigradeError(f"explain takes {MAX_PHOTOGRAPHS:,} photographs at most, for one page")
    network, manifest = load_network(model)
    if manifest.task == "masks":
        raise RetigradeError(f"{model} draws masks, which need no explaining; use segment")
    network.eval()
    with replacing_results(folder, [REPORT_FILE]) as staging:
        sections = []
        for number, file in enumerate(tallied(files, "Explaining", len(files), console), start=1):
            stem = (
                f"{REPORT_PICTURES}/{number}-{re.sub(r'[^A-Za-z0-9]+', '_', file.path.stem)[:60]}"
            )
            try:
                panels = {
                    save_picture(staging, f"{stem}.{panel.name}.png", panel.pixels): panel.caption
                    for panel in draw_panels(file.path, network, manifest)
                }
                sections.append({"name": file.name, "panels": panels, "problem": ""})
            except (UnreadableError, NotFundusError) as error:
                sections.append({"name": file.name, "panels": {}, "problem": str(error)})
        page = TEMPLATES.get_template("explanation.html")
        (staging / REPORT_FILE).write_text(
            page.render(model=manifest.title, sections=sections), "utf-8"
        )
