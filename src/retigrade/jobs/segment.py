"""Outline files' structures, and write the masks and measurements into a folder."""

from collections import Counter
from pathlib import Path

import cv2
from rich.console import Console

from retigrade.jobs.progress import tallied
from retigrade.parallel import map_in_order
from retigrade.photos.crop import crops_of
from retigrade.photos.photograph import Pixels
from retigrade.reports.columns import Cell
from retigrade.reports.csv_tables import keep_earlier_rows, write_rows
from retigrade.reports.output_folder import adding_results
from retigrade.screening.files import Paths, PhotoFile, gather_files
from retigrade.screening.screener import Screener
from retigrade.segmentation.measurements import columns
from retigrade.segmentation.segmenter import Segmenter

MEASUREMENTS_FILE = "measurements.csv"

_LONGEST_NAME = 255  # bytes, on the usual file systems
# Masks are long runs of one value, which this packs both quickest and well.
_PNG = (
    *(cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE),
    *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE),
)


def segment_to_folder(
    segmenter: Segmenter,
    paths: Paths,
    folder: Path,
    *,
    probabilities: bool = False,
    console: Console | None = None,
) -> Counter[str]:
    """Gives the number of photographs with each status."""
    files, gate = gather_files(paths), Screener()
    blank: dict[str, Cell] = dict.fromkeys(columns(segmenter.structures))
    statuses: Counter[str] = Counter()
    expected = [mask_file(file, name) for file in files for name in segmenter.outlined]
    writable = [name for name in expected if _fits(name)]

    with adding_results(folder, [MEASUREMENTS_FILE, *writable], "segment") as staging:

        def segment_file(file: PhotoFile) -> dict[str, Cell]:
            def row(status: str, reason: str) -> dict[str, Cell]:
                return {"path": file.name, "status": status, "reason": reason, **blank}

            if not all(_fits(mask_file(file, name)) for name in segmenter.outlined):
                return row("unreadable", "its name is too long to name a mask after")
            crops = crops_of(file.path)
            seen = gate.examine(crops)
            if not (quality := seen.quality) or not quality.is_fundus:
                return row(seen.finding.status, seen.finding.reason)
            found = segmenter.examine(crops)
            draw = found.probabilities if probabilities else found.mask

            def write(name: str) -> None:
                _save(draw(name), staging / mask_file(file, name))

            list(map_in_order(write, segmenter.outlined))
            return row("poor" if quality.fault else "segmented", quality.fault) | found.measurements

        def counted(row: dict[str, Cell]) -> dict[str, Cell]:
            statuses[str(row["status"])] += 1
            return row

        rows = tallied(map_in_order(segment_file, files), "Segmenting", len(files), console)
        write_rows(staging / MEASUREMENTS_FILE, map(counted, rows))
        if (folder / MEASUREMENTS_FILE).exists():
            keep_earlier_rows(staging / MEASUREMENTS_FILE, folder / MEASUREMENTS_FILE, "path")
    return statuses


def mask_file(file: PhotoFile, structure: str) -> str:
    """A name is absolute only among photographs from several drives."""
    name = file.name.replace(":", "", 1).lstrip("/") if Path(file.name).is_absolute() else file.name
    return f"{name}.{structure}.png"


def _fits(name: str) -> bool:
    return len(Path(name).name.encode()) <= _LONGEST_NAME


def _save(mask: Pixels, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", mask, _PNG)[1].tobytes())
