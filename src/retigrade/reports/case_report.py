"""One case, as the PDF, FHIR and DICOM forms all need it."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from uuid import UUID, uuid5

from retigrade.grades import GRADE_NAMES
from retigrade.photos.identity import Eye
from retigrade.screening.cases import Case
from retigrade.screening.finding import Finding


@dataclass(frozen=True)
class Photo:
    finding: Finding
    """As it stands, after any review."""
    by_model: Finding
    original: Path
    picture: Path | None = None
    lesions: str | None = None


@dataclass(frozen=True)
class CaseReport:
    case: Case
    photos: list[Photo]
    model: str
    policy: str
    issued: datetime
    identity: UUID
    """The case's own, from which its documents' identifiers are drawn."""
    version: int = 1
    signed_by: str = ""
    note: str = ""
    identified: bool = True
    """Whether `case.patient` is a patient's id, and not just a file's name."""
    amends: bool = False
    """Whether an earlier version was signed."""

    def uuid(self, part: str) -> UUID:
        """The same whenever this version is written, so that sending it twice files it once."""
        return uuid5(self.identity, f"{self.version} {part}")

    @property
    def day(self) -> date | None:
        """Of the visit, where its name holds one."""
        found = re.search(r"\d{4}-\d\d-\d\d", self.case.visit)
        try:
            return date.fromisoformat(found[0]) if found else None
        except ValueError:
            return None

    @property
    def conclusion(self) -> str:
        recall = f" ({self.case.recall})" if self.case.recall else ""
        return f"{self.case.decision.capitalize()}{recall}: {self.case.reason}."

    def oedema(self, eye: Eye) -> bool | None:
        known = [finding.dme for finding in self.case.of_eye(eye) if finding.dme is not None]
        return any(known) if known else None


def eye_in_words(case: Case, eye: Eye | None) -> str:
    if (grade := case.grade_of(eye)) is not None:
        return f"{GRADE_NAMES[grade].capitalize()} retinopathy" if grade else "No retinopathy"
    if eye in case.absent:
        return "Absent"
    if eye in case.impossible:
        return "Impossible to photograph"
    return "Not gradable" if case.of_eye(eye) else "No photograph"
