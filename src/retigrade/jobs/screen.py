"""Screen files and write the results into a folder. A run that was cut short goes on."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from retigrade.errors import RetigradeError
from retigrade.jobs.journal import Journal, open_journal
from retigrade.jobs.progress import tally
from retigrade.jobs.screen_file import Evidence, Order, Screened, ScreenFile, outliner
from retigrade.jobs.workers import CRASHED, Processes, Workers, alone, as_they_finish
from retigrade.photos.decode import read_identity
from retigrade.photos.discovery import REPORT_PICTURES
from retigrade.photos.identity import Identity
from retigrade.reports.case_files import CASE_FORMATS, require_libraries, write_case_files
from retigrade.reports.csv_tables import growing_table, write_csv
from retigrade.reports.output_folder import replacing_results
from retigrade.reports.page import REPORT_FILE, write_page
from retigrade.reports.pictures import Pictures, save_files
from retigrade.reports.workbook import WORKBOOK_FILE, write_workbook
from retigrade.screening.files import PhotoFile
from retigrade.screening.finding import Finding
from retigrade.screening.roster import Roster
from retigrade.screening.screener import Screener, Screening
from retigrade.spool import Spool

MAX_PHOTOGRAPHS = 1_000_000  # a worksheet holds little more
GROWING_FILE = "images.unfinished.csv"

_JOURNAL_FILE = ".retigrade-journal.sqlite"
_ALWAYS_WRITTEN = {"csv": ("images.csv", "patients.csv"), "html": (REPORT_FILE,)}
_ON_REQUEST = {"xlsx": (WORKBOOK_FILE, write_workbook)}


def screen_to_folder(
    screener: Screener,
    roster: Roster,
    folder: Path,
    *,
    evidence: Evidence = "referred",
    formats: Collection[str] = (),
    cores: int | None = None,
    scheduler: str | None = None,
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
    outlined_by = "" if evidence == "none" else outliner().title
    work = ScreenFile(screener.grader.folder.absolute(), screener.checksum, evidence)
    settings = screener.checksum, evidence, outlined_by

    with ExitStack() as held:
        workers = held.enter_context(_workers(len(roster.files), cores, scheduler))
        with replacing_results(folder, expected) as staging:
            journal = held.enter_context(open_journal(folder / _JOURNAL_FILE, Screened, settings))
            with (
                growing_table(folder / GROWING_FILE, screener.grader.manifest.title) as write_row,
                tally("Screening", len(roster.files), console) as advance,
            ):

                def show(file: PhotoFile, result: Screened) -> None:
                    write_row(roster.identify(file, result.finding, result.tags))
                    advance()

                reused = _fill(journal, roster, work, workers, folder, show)
            if reused and console:
                console.print(f"Unchanged since an earlier run, so not graded again: {reused:,}")

            def pictures(name: str) -> Pictures | None:
                return journal[name].pictures if outlined_by else None

            screening = _conclude(screener, roster, journal)
            write_csv(screening, staging)
            write_page(screening, pictures, outlined_by, staging)
            for write in extras.values():
                write(screening, staging)
            if by_case:
                write_case_files(screening, by_case, roster.files, pictures, folder, staging)
        for outdated in journal.drop_outdated():  # only now does no report show their pictures
            _remove_pictures(outdated, folder)
        with suppress(OSError):  # a spreadsheet may hold it open
            (folder / GROWING_FILE).unlink()
    return screening


def _workers(
    files: int, cores: int | None, scheduler: str | None
) -> AbstractContextManager[Workers]:
    if scheduler is None:
        return closing(Processes(files, cores))
    from retigrade.jobs.cluster import connected

    return connected(scheduler)


def _fill(
    journal: Journal[Screened],
    roster: Roster,
    work: ScreenFile,
    workers: Workers,
    folder: Path,
    show: Callable[[PhotoFile, Screened], None],
) -> int:
    """Give every file a result in the journal, and say how many already had one."""

    def orders() -> Iterator[Order]:
        for file in roster.files:
            key, earlier = journal.enter(file, roster.unused_tags(file)), journal.get(file.name)
            if earlier and earlier.settled and _has_pictures(earlier, folder):
                show(file, earlier)
            else:
                yield Order(file, key, os.access(file.path, os.F_OK))

    def unreadable(order: Order) -> tuple[Screened, dict[str, bytes]]:
        tags = alone(workers, read_identity, order.file.path, lambda _: Identity())
        return Screened(finding=Finding("unreadable", CRASHED), tags=tags), {}

    def without_pictures(order: Order) -> tuple[Screened, dict[str, bytes]]:
        """Outlining takes the most memory, and a grade must not be lost to it."""
        if work.evidence == "none":
            result, _ = unreadable(order)
        else:
            result, _ = alone(workers, replace(work, evidence="none"), order, unreadable)
        return result.model_copy(update={"settled": False}), {}

    reused = len(roster.files)
    for order, (result, files) in as_they_finish(workers, work, orders(), without_pictures):
        save_files(folder, files)
        tags = replace(result.tags, **roster.unused_tags(order.file))
        journal.add(order.key, result.model_copy(update={"tags": tags}))
        show(order.file, result)
        reused -= 1
    return reused


def _conclude(screener: Screener, roster: Roster, journal: Journal[Screened]) -> Screening:
    def finding(file: PhotoFile) -> Finding:
        result = journal[file.name]
        return roster.identify(file, result.finding, result.tags)

    return screener.conclude(roster, Spool(map(finding, roster.files)), Spool)


def _has_pictures(result: Screened, folder: Path) -> bool:
    return all(_size(folder, address) for address in result.picture_sizes)


def _remove_pictures(result: Screened, folder: Path) -> None:
    """One that has been edited is the user's."""
    for address, size in result.picture_sizes.items():
        if _size(folder, address) == size:
            _picture(folder, address).unlink()


def _picture(folder: Path, address: str) -> Path:
    return folder / REPORT_PICTURES / Path(address).name


def _size(folder: Path, address: str) -> int:
    path = _picture(folder, address)
    return path.stat().st_size if path.is_file() else 0
