"""A clinic's own list of whose photograph is whose, and of eyes that are absent."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from retigrade.errors import RetigradeError
from retigrade.photos.identity import EYE_WORDS, Eye, Identity
from retigrade.screening.files import PhotoFile, absolute
from retigrade.tables import EYE_HEADINGS, PATH_HEADINGS, PATIENT_HEADINGS, Row, read_table, tidy

_HEADINGS = {
    "patient": PATIENT_HEADINGS,
    "path": PATH_HEADINGS,
    "eye": EYE_HEADINGS,
    "visit": ("visit", "visitid", "visitdate", "date"),
    "absent": ("absent", "absenteye"),
}
_ABSENT_WORDS = {**EYE_WORDS, **dict.fromkeys(("no", "none", "false", "0"))}


@dataclass
class PatientTable:
    identities: dict[Path, Identity] = field(default_factory=dict)
    absent: dict[str, set[Eye]] = field(default_factory=dict)
    """By case-folded patient."""
    not_found: list[str] = field(default_factory=list)
    """Listed paths that are not among the photographs."""


def read_patient_table(path: Path, files: Sequence[PhotoFile]) -> PatientTable:
    table, index = PatientTable(), _index(files)
    for row in read_table(path, _HEADINGS, required=("patient",)):
        if not row["patient"]:
            raise row.error("the patient is empty")
        if absent := row.choice("absent", _ABSENT_WORDS, "left or right: the eye that is absent"):
            table.absent.setdefault(row["patient"].casefold(), set()).add(absent)
        if not row["path"]:
            continue
        if photograph := _look_up(row, index):
            table.identities[photograph] = _identity(row, table.identities.get(photograph))
        else:
            table.not_found.append(row["path"])
    if not table.identities and (table.not_found or not table.absent):
        raise RetigradeError(
            f"{path} names none of these photographs; its 'path' column should hold names "
            f"such as {files[0].name!r}"
        )
    return table


def _identity(row: Row, earlier: Identity | None) -> Identity:
    eye = row.choice("eye", EYE_WORDS, "left or right")
    identity = Identity(row["patient"], frozenset([eye] if eye else []), row["visit"])
    if earlier is None:
        return identity
    if (earlier.patient.casefold(), earlier.visit) != (identity.patient.casefold(), identity.visit):
        raise row.error(f"{row['path']} is already listed for another patient or visit")
    return replace(identity, eyes=identity.eyes | earlier.eyes)


def _index(files: Sequence[PhotoFile]) -> dict[str, list[Path]]:
    """Each file under every tail of its path, with and without its extension."""
    index = defaultdict(list)
    for file in files:
        for form in {file.path, file.path.with_suffix("")}:
            parts = tidy(form.as_posix()).casefold().split("/")
            for depth in range(len(parts)):
                index["/".join(parts[depth:])].append(file.path)
    return index


def _look_up(row: Row, index: dict[str, list[Path]]) -> Path | None:
    """A path is relative to the table, or else the end of one photograph's path."""
    listed = PurePosixPath(row.path)
    for form in (absolute(row.table.parent / listed).as_posix(), str(listed)):
        matches = index.get(tidy(form).casefold(), [])
        if len(matches) > 1:
            raise row.error(f"{row['path']} could be {matches[0]} or {matches[1]}; give its folder")
        if matches:
            return matches[0]
    return None
