"""`images.csv` and `patients.csv`."""

import csv
from pathlib import Path

from retigrade.reports.columns import Cell, tables
from retigrade.screening.screener import Screening

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(screening: Screening, folder: Path) -> None:
    for name, header, rows in tables(screening):
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(header)
            writer.writerows([inert(cell) for cell in row] for row in rows)


def inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that begins like a formula; an apostrophe keeps it text."""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
