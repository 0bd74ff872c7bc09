"""`images.csv`, `patients.csv`, and any other table that a spreadsheet may open."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from retigrade.reports.columns import IMAGE_COLUMNS, Cell, header_of, row_of, tables
from retigrade.screening.finding import Finding
from retigrade.screening.screener import Screening

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(screening: Screening, folder: Path) -> None:
    for name, header, rows in tables(screening):
        write_rows(folder / f"{name}.csv", (dict(zip(header, row, strict=True)) for row in rows))


def write_rows(path: Path, rows: Iterable[Mapping[str, Cell]]) -> None:
    """The first row's keys are the header."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        for number, row in enumerate(rows):
            if number == 0:
                writer.writerow(row)
            writer.writerow(map(_inert, row.values()))


@contextmanager
def growing_table(path: Path, model: str) -> Iterator[Callable[[Finding], object]]:
    """Gives what adds a row of `images.csv`, which can then be read at once."""
    with path.open("w", newline="", encoding="utf-8", buffering=1) as file:
        writer = csv.writer(file)
        writer.writerow(header_of(IMAGE_COLUMNS))
        yield lambda finding: writer.writerow(map(_inert, row_of(finding, IMAGE_COLUMNS, model)))


def keep_earlier_rows(table: Path, earlier: Path, key: str) -> None:
    """Add to a table the rows of an earlier one whose `key` it lacks."""
    rows: dict[str, dict[str, str]] = {}
    for path in (earlier, table):
        with path.open(newline="", encoding="utf-8") as file:
            rows |= {row[key]: row for row in csv.DictReader(file)}
    blank = dict.fromkeys(name for row in rows.values() for name in row)
    with table.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(blank))
        writer.writeheader()
        writer.writerows(rows.values())


def csv_text(rows: Iterable[Mapping[str, Cell]], header: Sequence[str]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(map(_inert, row.values()) for row in rows)
    return text.getvalue()


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that begins like a formula; an apostrophe keeps it text."""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
