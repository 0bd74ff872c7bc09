"""Screen files and write the results into a folder."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

from rich.console import Console

from retigrade.errors import RetigradeError
from retigrade.jobs.progress import tallied
from retigrade.parallel import map_in_order
from retigrade.photos.crop import crops_of
from retigrade.reports.case_files import CASE_FORMATS, require_libraries, write_case_files
from retigrade.reports.csv_tables import write_csv
from retigrade.reports.outlines import COLOURS
from retigrade.reports.output_folder import replacing_results
from retigrade.reports.page import REPORT_FILE, write_page
from retigrade.reports.pictures import Pictures, save_evidence, save_pictures
from retigrade.reports.workbook import WORKBOOK_FILE, write_workbook
from retigrade.screening.files import PhotoFile
from retigrade.screening.finding import Finding
from retigrade.screening.roster import Roster
from retigrade.screening.screener import Screener, Screening
from retigrade.segmentation.segmenter import Segmenter
from retigrade.structures import LESIONS

Evidence = Literal["none", "referred", "all"]

MAX_PHOTOGRAPHS = 1_000_000  # a worksheet holds little more
_ALWAYS_WRITTEN = {"csv": ("images.csv", "patients.csv"), "html": (REPORT_FILE,)}
_ON_REQUEST = {"xlsx": (WORKBOOK_FILE, write_workbook)}


def screen_to_folder(
    screener: Screener,
    roster: Roster,
    folder: Path,
    *,
    evidence: Evidence = "referred",
    formats: Collection[str] = (),
    console: Console | None = None,
) -> Screening:
    optional = [*_ON_REQUEST, *CASE_FORMATS]
    if unknown := set(formats) - {*_ALWAYS_WRITTEN, *optional}:
        raise RetigradeError(f"no format {min(unknown)!r}; there are: {', '.join(optional)}")
    by_case = [name for name in CASE_FORMATS if name in formats]
    require_libraries(by_case)
    if len(roster.files) > MAX_PHOTOGRAPHS:
        raise RetigradeError(f"one run takes at most {MAX_PHOTOGRAPHS:,} photographs")
    extras = dict(_ON_REQUEST[name] for name in formats if name in _ON_REQUEST)
    expected = [*(file for files in _ALWAYS_WRITTEN.values() for file in files), *extras]

    segmenter = None if evidence == "none" else Segmenter(only=COLOURS)

    with replacing_results(folder, expected) as staging:
        pictures: dict[str, Pictures] = {}

        def screen_file(file: PhotoFile) -> Finding:
            crops = crops_of(file.path)
            seen = screener.examine(crops)
            referred = seen.finding.refer or seen.finding.other
            explained = seen.finding.status == "graded" if evidence == "all" else referred
            if segmenter and seen.crop and seen.prediction and explained:
                heat_map, found = seen.prediction.heat_map, segmenter.examine(crops)
                pictures[file.name] = save_evidence(
                    staging, file.name, seen.crop, heat_map, found, found.maps[LESIONS[0]].crop
                )
            elif segmenter and seen.crop:
                pictures[file.name] = save_pictures(staging, file.name, seen.crop)
            return roster.identify(file, seen.finding)

        findings = map_in_order(screen_file, roster.files)
        screening = screener.conclude(
            roster, tallied(findings, "Screening", len(roster.files), console)
        )
        write_csv(screening, staging)
        write_page(screening, pictures, segmenter.title if segmenter else "", staging)
        for write in extras.values():
            write(screening, staging)
        if by_case:
            originals = {file.name: file.path for file in roster.files}
            write_case_files(screening, by_case, originals, pictures, staging)
    return screening
