"""A data set given as a table of paths and labels."""

from pathlib import Path

from retigrade.datasets.example import SPLIT_WORDS, Example, grade_in, parse_findings
from retigrade.photos.identity import EYE_WORDS
from retigrade.tables import (
    EYE_HEADINGS,
    PATH_HEADINGS,
    PATIENT_HEADINGS,
    YES_OR_NO,
    Row,
    plain_word,
    read_table,
)

LABEL_HEADINGS = {
    "path": PATH_HEADINGS,
    "grade": ("grade", "drgrade", "retinopathygrade", "level", "diagnosis", "label"),
    "findings": ("findings",),
    "patient": PATIENT_HEADINGS,
    "eye": EYE_HEADINGS,
    "split": ("split",),
    "dme": ("dme",),
    "source": ("source",),
    "quality": ("quality",),
}
_GRADABLE = {
    **dict.fromkeys(("good", "usable", "gradable"), True),
    **dict.fromkeys(("reject", "ungradable"), False),
}


def read_label_table(table: Path) -> list[Example]:
    rows = read_table(table, LABEL_HEADINGS, ("path", "grade or findings"))
    return [example_in(row) for row in rows]


def example_in(row: Row) -> Example:
    if not row["path"]:
        raise row.error("the path is empty")
    return Example(
        path=row.table.parent / row.path,
        grade=grade_in(row),
        dme=row.choice("dme", YES_OR_NO, "0 or 1"),
        patient=row["patient"],
        eye=row.choice("eye", EYE_WORDS, "left or right"),
        split=row.choice("split", SPLIT_WORDS, "train, val or test"),
        source=row["source"],
        findings=parse_findings(row["findings"]),
        gradable=_GRADABLE.get(plain_word(row["quality"])),
    )
