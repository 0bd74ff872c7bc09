"""Read a table as spreadsheets save it: any common separator, a title above it, empty rows."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from retigrade.errors import RetigradeError

Value = TypeVar("Value")

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls")
MAX_MEGABYTES = 200
PATH_HEADINGS = ("path", "file", "filename", "filepath", "image", "imagepath", "imagename", "photo")
PATIENT_HEADINGS = ("patient", "patientid")
EYE_HEADINGS = ("eye", "laterality")
YES_OR_NO = {
    **dict.fromkeys(("1", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "false", "no", "n"), False),
}
_HEADER_WITHIN = 50  # rows
_INVISIBLE = "\0\x1a\u200b\u200e\u200f\ufeff"
_NO_VALUE = frozenset({"na", "n/a", "#n/a", "nan", "null", "-", "?", "unknown"})


class NoHeaderError(RetigradeError):
    """The file is readable, but is not the table that was asked for."""


@dataclass(frozen=True)
class Row:
    table: Path
    number: int
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        """The cell's text; empty where there is no value or no such column."""
        text = tidy(self.cells.get(column, ""))
        return "" if text.lower() in _NO_VALUE else text

    @property
    def path(self) -> str:
        return self.path_in("path")

    def path_in(self, column: str) -> str:
        """The cell letter for letter, since a file's name can hold anything."""
        return self.cells.get(column, "").replace("\\", "/").lstrip(_INVISIBLE)

    def error(self, problem: str) -> RetigradeError:
        return RetigradeError(f"{self.table}, row {self.number}: {problem}")

    def choice(self, column: str, meanings: Mapping[str, Value], expected: str) -> Value | None:
        """What the cell means, given meanings by `plain_word`; None if it is empty."""
        text = self[column]
        if not text:
            return None
        if plain_word(text) not in meanings:
            raise self.error(f"{column} is {text!r}; expected {expected}")
        return meanings[plain_word(text)]


def tidy(text: str) -> str:
    """Text that looks the same becomes the same."""
    visible = re.sub(f"[{_INVISIBLE}]", "", unicodedata.normalize("NFC", text))
    return " ".join(visible.split())


def plain_word(text: str) -> str:
    """One spelling for `No_DR` and `no dr`, and for `2` and `2,0`."""
    if number := re.fullmatch(r"\+?0*(\d+)(?:[.,]0*)?", text):
        return number[1]
    if re.fullmatch(r"[-+.,\d\s]+", text):
        return text
    return re.sub(r"[\W_]+", "", text.lower())


def read_table(
    path: Path, headings: Mapping[str, Sequence[str]], required: Sequence[str]
) -> list[Row]:
    """The rows under the first header that has every required column.

    `headings` gives, for each column, the plain words that may head it, the preferred one first.
    A requirement may give a choice of columns, as in "grade or findings".
    """
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1_000_000:
            raise RetigradeError(f"{path} is larger than {MAX_MEGABYTES} MB")
        is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
        for grid in _sheets(path) if is_workbook else _separations(path):
            numbered = enumerate(grid, start=1)
            for _, header in islice(numbered, _HEADER_WITHIN):
                places = _locate(header, headings)
                if all(places.keys() & choice.split(" or ") for choice in required):
                    return list(_rows(path, header, places, numbered))
    except OSError as error:
        raise RetigradeError(f"cannot read {path}: {error.strerror or error}") from error
    except csv.Error as error:
        raise RetigradeError(f"{path} is not a readable table: {error}") from error
    wanted = " and ".join(required)
    raise NoHeaderError(f"{path} has no header row with the columns {wanted}")


def _separations(path: Path) -> Iterator[Iterator[list[str]]]:
    """The file's cells under each separator in turn; only the right one shows the header."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    for separator in ",;\t|":
        lines = io.StringIO(text, newline="")
        yield csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _sheets(path: Path) -> Iterator[Iterator[list[str]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
                rows = sheet.to_python(skip_empty_area=False)
                # A patient's id is often merged down over the rows of both eyes.
                for (top, left), (bottom, _) in sheet.merged_cell_ranges:
                    for row in rows[top + 1 : bottom + 1]:
                        row[left : left + 1] = rows[top][left : left + 1]
                yield ([_cell_text(cell) for cell in row] for row in rows)
    except CalamineError as error:
        raise RetigradeError(f"{path} is not a readable workbook: {error}") from error


def _cell_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _locate(header: list[str], headings: Mapping[str, Sequence[str]]) -> dict[str, int]:
    words = [plain_word(cell) for cell in header]
    return {
        column: words.index(name)
        for column, names in headings.items()
        for name in reversed(names)
        if name in words
    }


def _rows(
    path: Path, header: list[str], places: dict[str, int], lines: Iterator[tuple[int, list[str]]]
) -> Iterator[Row]:
    words = [plain_word(cell) for cell in header]
    for column, place in places.items():
        if words.count(words[place]) > 1:
            raise RetigradeError(f"{path} has two columns for {column!r}; remove one")
    for number, line in lines:
        cells = {name: line[place].strip() for name, place in places.items() if place < len(line)}
        row = Row(path, number, cells)
        if any(cell.strip() for cell in line[len(header) :]):
            raise row.error("it has more cells than the header; quote text that holds a separator")
        if any("\n" in cell for cell in cells.values()):
            raise row.error("a cell runs over several lines; is a quotation mark left open?")
        if any(map(tidy, cells.values())) and line != header:
            yield row
