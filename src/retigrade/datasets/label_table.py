"""A data set given as a table of paths and grades."""

from pathlib import Path

from retigrade.datasets.example import SPLIT_WORDS, Example, parse_grade
from retigrade.errors import RetigradeError
from retigrade.photos.identity import EYE_WORDS
from retigrade.tables import EYE_HEADINGS, PATH_HEADINGS, PATIENT_HEADINGS, Row, read_table

_HEADINGS = {
    "path": PATH_HEADINGS,
    "grade": ("grade", "drgrade", "retinopathygrade", "level", "diagnosis", "label"),
    "patient": PATIENT_HEADINGS,
    "eye": EYE_HEADINGS,
    "split": ("split",),
    "dme": ("dme",),
    "source": ("source",),
}
_YES_OR_NO = {
    **dict.fromkeys(("1", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "false", "no", "n"), False),
}


def read_label_table(table: Path) -> list[Example]:
    return [_example(row) for row in read_table(table, _HEADINGS, required=("path", "grade"))]


def _example(row: Row) -> Example:
    if not row["path"]:
        raise row.error("the path is empty")
    try:
        grade = parse_grade(row["grade"]) if row["grade"] else None
    except RetigradeError as error:
        raise row.error(str(error)) from error
    return Example(
        path=row.table.parent / row.path,
        grade=grade,
        dme=row.choice("dme", _YES_OR_NO, "0 or 1"),
        patient=row["patient"],
        eye=row.choice("eye", EYE_WORDS, "left or right"),
        split=row.choice("split", SPLIT_WORDS, "train, val or test"),
        source=row["source"],
    )
