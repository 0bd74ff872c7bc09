"""A labelled photograph, and the words that people label it with."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from retigrade.errors import RetigradeError
from retigrade.grades import GRADE_NAMES
from retigrade.models.calibration import TaskName
from retigrade.photos.identity import Eye
from retigrade.structures import FOVEA, LESIONS
from retigrade.tables import Row, plain_word

Split = Literal["train", "val", "test"]

SPLITS: tuple[Split, Split, Split] = ("train", "val", "test")
SPLIT_WORDS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), SPLITS[0]),
    **dict.fromkeys(("val", "valid", "validation", "dev"), SPLITS[1]),
    **dict.fromkeys(("test", "testing"), SPLITS[2]),
}
_GRADE_WORDS = {
    stem + ending: grade
    for grade, stems in enumerate(
        [
            ("none", "no", "noapparent", "normal", "healthy"),
            ("mild", "mildnonproliferative"),
            ("moderate", "moderatenonproliferative"),
            ("severe", "severenonproliferative"),
            ("proliferative", "proliferate", "pdr"),
        ]
    )
    for stem in stems
    for ending in ("", "dr", "npdr", "retinopathy", "diabeticretinopathy")
}
_NUMBERED = re.compile(r"(?:grade|class|level|dr)?[ _]*0*([0-4])(?:[.,]0*)?(?![\d.,])(.*)", re.I)


@dataclass(frozen=True)
class Example:
    path: Path
    grade: int | None
    dme: bool | None = None
    patient: str = ""
    eye: Eye | None = None
    split: Split | None = None
    source: str = ""
    findings: frozenset[str] | None = None
    """Everything that the photograph shows; None if it was not labelled so."""
    masks: tuple[tuple[str, Path | None], ...] = ()
    """By structure. None stands for an empty mask."""
    fovea: tuple[float, float] | None = None
    field_of_view: Path | None = None
    """A mask of the pixels that are scored."""
    gradable: bool | None = None

    @property
    def owner(self) -> str | Path:
        """The patient. A photograph with none known stands for a patient of its own."""
        return self.patient.casefold() or self.path

    @property
    def healthy(self) -> bool:
        return self.grade == 0 and not self.dme

    @property
    def drawn(self) -> frozenset[str]:
        """The structures that someone marked, or looked for and did not find."""
        implied = LESIONS if self.healthy else ()
        return self.shown.union(name for name, _ in self.masks if name not in implied)

    @property
    def shown(self) -> frozenset[str]:
        return frozenset([name for name, file in self.masks if file] + [FOVEA] * bool(self.fovea))

    @property
    def files(self) -> list[Path]:
        masks = (file for _, file in self.masks)
        return [file for file in (self.path, *masks, self.field_of_view) if file]

    def knows(self, structure: str) -> bool:
        return structure in self.drawn or (self.healthy and structure in LESIONS)

    def teaches(self, task: TaskName) -> bool:
        if task == "masks":
            return bool(self.drawn) or self.healthy
        if task == "findings":
            return self.findings is not None
        return self.grade is not None or self.dme is not None


def grade_in(row: Row, column: str = "grade") -> int | None:
    try:
        return parse_grade(row[column]) if row[column] else None
    except RetigradeError as error:
        raise row.error(str(error)) from error


def parse_findings(text: str) -> frozenset[str] | None:
    """Names between semicolons or commas. A photograph with no finding is labelled `none`."""
    names = {name.strip().lower() for name in re.split("[;,|\uff0c]", text)} - {""}
    return frozenset(names - {"none"}) if names else None


def parse_grade(text: str) -> int:
    """Read `2`, `Moderate`, `No_DR` or `4 - Proliferate_DR`."""
    numbered = _NUMBERED.fullmatch(text)
    name = plain_word(numbered[2] if numbered else text)
    named = _GRADE_WORDS.get(name)
    if numbered and not name:
        return int(numbered[1])
    if named is None:
        raise RetigradeError(f"{text!r} is not a grade; use 0 to 4, or {', '.join(GRADE_NAMES)}")
    if numbered and int(numbered[1]) != named:
        raise RetigradeError(
            f"the number and the name in {text!r} disagree: {GRADE_NAMES[named]} is grade {named}"
        )
    return named
