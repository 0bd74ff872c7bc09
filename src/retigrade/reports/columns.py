"""The columns of the two tables, which CSV and the workbook share."""

from collections.abc import Iterator

from retigrade.screening.screener import Screening

Cell = str | float | bool | None

IMAGE_COLUMNS = (
    "path",
    "patient",
    "visit",
    "eye",
    "status",
    "reason",
    "grade",
    "score",
    "p_referable",
    "p_dme",
    "p_other",
    "quality",
    "refer",
)
PATIENT_COLUMNS = (
    "patient",
    "visit",
    "grade_left",
    "grade_right",
    "grade",
    "decision",
    "recall",
    "reason",
)


def tables(screening: Screening) -> Iterator[tuple[str, tuple[str, ...], Iterator[list[Cell]]]]:
    """Each table's name, header and rows."""
    for name, columns, records in (
        ("patients", PATIENT_COLUMNS, screening.cases),
        ("images", IMAGE_COLUMNS, screening.findings),
    ):
        yield name, header_of(columns), (row_of(r, columns, screening.model) for r in records)


def header_of(columns: tuple[str, ...]) -> tuple[str, ...]:
    """Every row ends with the model that made it."""
    return (*columns, "model")


def row_of(record: object, columns: tuple[str, ...], model: str) -> list[Cell]:
    return [*(getattr(record, column) for column in columns), model]
