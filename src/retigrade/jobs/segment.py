"""Outline files' structures into a folder, with measurements. A run that was cut short goes on."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from rich.console import Console

from retigrade.jobs.journal import open_journal
from retigrade.jobs.progress import tally
from retigrade.jobs.segment_file import Segmented, SegmentFile, fits, mask_file
from retigrade.jobs.workers import CRASHED, Processes, as_they_finish
from retigrade.reports.columns import Cell
from retigrade.reports.csv_tables import keep_earlier_rows, write_rows
from retigrade.reports.output_folder import adding_results, files_below
from retigrade.screening.files import Paths, PhotoFile, gather_files
from retigrade.segmentation.measurements import columns
from retigrade.segmentation.segmenter import Segmenter

MEASUREMENTS_FILE = "measurements.csv"

_JOURNAL_FILE = ".retigrade-segment-journal.sqlite"


def segment_to_folder(
    segmenter: Segmenter,
    paths: Paths,
    folder: Path,
    *,
    probabilities: bool = False,
    cores: int | None = None,
    console: Console | None = None,
) -> Counter[str]:
    """Gives the number of photographs with each status."""
    files = gather_files(paths)
    blank: dict[str, Cell] = dict.fromkeys(columns(segmenter.structures))
    statuses: Counter[str] = Counter()
    masks = (mask_file(file, name) for file in files for name in segmenter.outlined)
    expected = chain([MEASUREMENTS_FILE], filter(fits, masks))
    settings = list(segmenter.models.values()), segmenter.structures, probabilities
    wanted = {MEASUREMENTS_FILE}

    with adding_results(folder, expected, "segment", resumes=True) as at:
        work = SegmentFile(segmenter.given, segmenter.structures, probabilities, at)
        with (
            open_journal(folder / _JOURNAL_FILE, Segmented, settings) as journal,
            closing(Processes(len(files), cores)) as workers,
            tally("Segmenting", len(files), console) as advance,
        ):

            def orders() -> Iterator[tuple[PhotoFile, str]]:
                for file in files:
                    key, earlier = journal.enter(file), journal.get(file.name)
                    if earlier and earlier.masks and all((at / m).exists() for m in earlier.masks):
                        advance()
                    else:
                        journal.forget(file)  # its masks are about to be replaced
                        yield file, key

            def row(file: PhotoFile) -> dict[str, Cell]:
                result = journal[file.name]
                statuses[result.status] += 1
                wanted.update(result.masks)
                verdict = {"path": file.name, "status": result.status, "reason": result.reason}
                return {**verdict, **blank, **result.measurements}

            crashed = Segmented(status="unreadable", reason=CRASHED)
            for (_, key), result in as_they_finish(workers, work, orders(), lambda _: crashed):
                journal.add(key, result)
                advance()
            write_rows(at / MEASUREMENTS_FILE, map(row, files))
        if (folder / MEASUREMENTS_FILE).exists():
            keep_earlier_rows(at / MEASUREMENTS_FILE, folder / MEASUREMENTS_FILE, "path")
        for staged in files_below(at):
            if staged not in wanted:  # another run left it unfinished
                (at / staged).unlink()
        wanted.clear()
    (folder / _JOURNAL_FILE).unlink(missing_ok=True)
    return statuses
