"""The result for one photograph."""

from dataclasses import dataclass, field
from typing import Literal

from retigrade.photos.identity import Eye

Status = Literal["graded", "ungradable", "not_fundus", "unreadable"]

DECIMALS = 4
OEDEMA = "possible macular oedema"
OTHER = "possible other retinal abnormality"


@dataclass(frozen=True, slots=True)
class Finding:
    """A row of `images.csv`. Only a graded photograph has a grade, a score or `refer`."""

    status: Status
    reason: str = ""
    grade: int | None = None
    score: float | None = None
    p_referable: float | None = None
    p_dme: float | None = None
    p_other: float | None = None
    quality: float | None = None
    refer: bool | None = None
    dme: bool | None = None
    """Whether `p_dme` reaches the model's threshold."""
    other: bool | None = None
    """Whether `p_other` does. It refers the case, though `refer` is for retinopathy alone."""

    path: str = ""
    patient: str = ""
    """The path, where no source names a patient."""
    visit: str = ""
    eye: Eye | None = None
    eye_disputed: bool = False
    """Whether sources disagree on the eye, which is then None."""
    signature: bytes | None = field(default=None, repr=False, compare=False)


def graded_reason(dme: bool | None, other: bool | None, fault: str = "") -> str:
    return "; ".join(note for note in (dme and OEDEMA, other and OTHER, fault) if note)
